// Package column holds values in columns: the form in which file formats, functions and DuckDB exchange them.
package column

import (
	"slices"

	"flowd/engine/types"
)

// BatchSize is the most rows that are exchanged at a time.
const BatchSize = 2048

// Vector is a column of values of one type. Of the value slices only the type's own is in use.
// It has an entry for every row, whose content is unspecified where the row is NULL.
type Vector struct {
	Type  types.Type
	Nulls []bool // one entry a row

	Ints     []int64        // boolean (0 or 1), integers, date (days), year-month interval (months)
	Floats   []float64      // float (already rounded to 32 bits) and double
	Decimals []types.Int128 // unscaled
	Times    []types.Time   // timestamp and day-time interval
	Strings  []string       // binary, and text: valid UTF-8, a char without trailing spaces

	// Children hold the parts that Type.Fields describes. A struct's have a row for each of its rows.
	// Row i of an array or map owns the children's rows from Offsets[i] up to Offsets[i+1].
	Children []*Vector
	Offsets  []int
}

// Scalar is what the value slices of a Vector hold.
type Scalar interface {
	int64 | float64 | types.Int128 | types.Time | string
}

// Layout says which fields of a Vector hold its values.
type Layout uint8

// The layouts, named after the fields that they use.
const (
	Ints Layout = iota
	Floats
	Decimals
	Times
	Strings
	Lists // Offsets and Children
	Structs
)

var layouts = [...]Layout{
	types.Decimal: Decimals, types.Float: Floats, types.Double: Floats,
	types.String: Strings, types.Varchar: Strings, types.Char: Strings, types.Binary: Strings,
	types.Timestamp: Times, types.DayTimeInterval: Times,
	types.Array: Lists, types.Map: Lists, types.Struct: Structs,
}

// LayoutOf tells how values of a type are held.
func LayoutOf(t types.Type) Layout { return layouts[t.Kind] }

// New makes an empty vector.
func New(t types.Type) *Vector {
	v := &Vector{Type: t}
	for _, field := range t.Fields {
		v.Children = append(v.Children, New(field.Type))
	}
	if layouts[t.Kind] == Lists {
		v.Offsets = []int{0}
	}
	return v
}

// NewBatch makes an empty vector for each field.
func NewBatch(fields []types.Field) []*Vector { return New(types.StructOf(fields...)).Children }

// Of makes a vector of one value.
func Of[T Scalar](t types.Type, value T) *Vector {
	v := New(t)
	Resize[T](v, 1)[0] = value
	return v
}

// Null makes a vector of one NULL.
func Null(t types.Type) *Vector {
	v := New(t)
	v.AppendNull()
	return v
}

// Len is the number of rows.
func (v *Vector) Len() int { return len(v.Nulls) }

// Span gives the children's rows that belong to a row of an array or map.
func (v *Vector) Span(row int) (start, end int) { return v.Offsets[row], v.Offsets[row+1] }

// Reset empties the vector and keeps its memory.
func (v *Vector) Reset() {
	v.Nulls, v.Ints, v.Floats, v.Decimals = v.Nulls[:0], v.Ints[:0], v.Floats[:0], v.Decimals[:0]
	v.Times, v.Strings, v.Offsets = v.Times[:0], v.Strings[:0], v.Offsets[:min(len(v.Offsets), 1)]
	for _, child := range v.Children {
		child.Reset()
	}
}

// Values returns the slice that holds the values of a primitive vector.
func Values[T Scalar](v *Vector) []T { return *slot[T](v) }

// Resize gives a primitive vector so many rows, none of them NULL, and returns their values for the caller to set.
func Resize[T Scalar](v *Vector, rows int) []T {
	v.Nulls = slices.Grow(v.Nulls[:0], rows)[:rows]
	clear(v.Nulls)
	values := slot[T](v)
	*values = slices.Grow((*values)[:0], rows)[:rows]
	return *values
}

func slot[T Scalar](v *Vector) *[]T {
	var values *[]T
	switch target := any(&values).(type) {
	case **[]int64:
		*target = &v.Ints
	case **[]float64:
		*target = &v.Floats
	case **[]types.Int128:
		*target = &v.Decimals
	case **[]types.Time:
		*target = &v.Times
	case **[]string:
		*target = &v.Strings
	}
	return values
}

// Bool is how a boolean is held in Ints.
func Bool(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
