package functions

import (
	"fmt"
	"slices"

	"flowd/engine/types"
)

func accessors() []Function {
	return []Function{
		{Name: "index", Usage: "a[i] - an array's element, counted from 0, or a map's value; NULL if there is none", MinArgs: 2, MaxArgs: 2, Scalar: bindIndex},
	}
}

func bindIndex(call Call) (Impl, error) {
	base, index := call.Args[0].Type, call.Args[1].Type
	switch {
	case base.Kind == types.Array && (index.IsInteger() || index.Kind == types.Void):
		// DuckDB counts from 1, finds nothing at 0, and takes a negative index from the end.
		return Impl{Params: []types.Type{base, intType}, Result: base.Element(), SQL: "list_extract($1, greatest(CAST($2 AS BIGINT) + 1, 0))"}, nil
	case base.Kind == types.Array:
		return Impl{}, call.wrongType(1, "an integer")
	case base.Kind != types.Map:
		return Impl{}, fmt.Errorf("%w: [] not valid on non-collection types, such as %s", ErrArgumentType, base)
	}
	if _, ok := types.Common(base.Key(), index); !ok {
		return Impl{}, call.wrongType(1, "of the map's key type, "+base.Key().String())
	}
	return Impl{Params: []types.Type{base, base.Key()}, Result: base.Value(), SQL: "map_extract_value($1, $2)"}, nil
}

// Field reads a field of a struct, or of each struct in an array.
func Field(base types.Type, name string) (Impl, error) {
	record := base
	if base.Kind == types.Array {
		record = base.Element()
	}
	if record.Kind != types.Struct {
		return Impl{}, fmt.Errorf(". Operator is only supported on struct or list of struct types, not %s", base)
	}
	at := slices.IndexFunc(record.Fields, func(f types.Field) bool { return f.Name == name })
	if at < 0 {
		return Impl{}, fmt.Errorf("No such struct field %s in %s", name, record)
	}
	impl := Impl{Params: []types.Type{base}, Result: record.Fields[at].Type, SQL: "struct_extract($1, " + QuoteText(name) + ")"}
	if base.Kind == types.Array {
		impl.Result, impl.SQL = types.ArrayOf(impl.Result), "list_transform($1, lambda s: struct_extract(s, "+QuoteText(name)+"))"
	}
	return impl, nil
}
