package duck

import (
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"flowd/engine/types"
)

// primitiveTypes must agree with functions.DuckType.
var primitiveTypes = [...]api.Type{
	types.Void: api.TypeBoolean, types.Boolean: api.TypeBoolean,
	types.TinyInt: api.TypeTinyInt, types.SmallInt: api.TypeSmallInt, types.Int: api.TypeInteger, types.BigInt: api.TypeBigInt,
	types.Float: api.TypeFloat, types.Double: api.TypeDouble,
	types.String: api.TypeVarchar, types.Varchar: api.TypeVarchar, types.Char: api.TypeVarchar, types.Binary: api.TypeBlob,
	types.Date: api.TypeDate, types.Timestamp: api.TypeHugeInt, types.YearMonthInterval: api.TypeInteger, types.DayTimeInterval: api.TypeHugeInt,
}

func logicalType(t types.Type) api.LogicalType {
	parts, names := make([]api.LogicalType, len(t.Fields)), make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i], names[i] = logicalType(field.Type), field.Name
	}
	defer destroyTypes(parts...)
	switch t.Kind {
	case types.Decimal:
		return api.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	case types.Array:
		return api.CreateListType(parts[0])
	case types.Map:
		return api.CreateMapType(parts[0], parts[1])
	case types.Struct:
		return api.CreateStructType(parts, names)
	default:
		return api.CreateLogicalType(primitiveTypes[t.Kind])
	}
}

func destroyTypes(list ...api.LogicalType) {
	for i := range list {
		api.DestroyLogicalType(&list[i])
	}
}

// integerBits is the width of the integers in which DuckDB keeps a type of the layout Ints or Decimals.
func integerBits(t types.Type) int {
	switch {
	case t.IsInteger():
		return t.Bits()
	case t.Kind == types.Void || t.Kind == types.Boolean:
		return 8
	case t.Kind != types.Decimal:
		return 32
	case t.Precision <= 4:
		return 16
	case t.Precision <= 9:
		return 32
	case t.Precision <= 18:
		return 64
	}
	return 128
}

// cells is the memory of a flat vector.
func cells[T any](vector api.Vector, rows int) []T {
	if rows == 0 {
		return nil
	}
	return unsafe.Slice((*T)(api.VectorGetData(vector)), rows)
}

// maxInline is the longest string that DuckDB keeps inside its cell.
const maxInline = 12

// textCell is a string. Past maxInline, the last eight bytes of the content are the address of all of it.
type textCell struct {
	length  uint32
	content [maxInline]byte
}

func (c *textCell) address() **byte { return (**byte)(unsafe.Pointer(&c.content[4])) }

func (c *textCell) bytes() []byte {
	if c.length <= maxInline {
		return c.content[:c.length]
	}
	return unsafe.Slice(*c.address(), c.length)
}

// listCell is a list: a range of the child vector.
type listCell struct{ offset, length uint64 }

// partsOf returns the vectors that hold the parts of a complex type. A map is a list of structs.
func partsOf(vector api.Vector, t types.Type) []api.Vector {
	if t.Kind != types.Struct {
		vector = api.ListVectorGetChild(vector)
	}
	if t.Kind == types.Array {
		return []api.Vector{vector}
	}
	parts := make([]api.Vector, len(t.Fields))
	for i := range parts {
		parts[i] = api.StructVectorGetChild(vector, api.IdxT(i))
	}
	return parts
}
