package orc

import (
	"fmt"
	"slices"

	"flowd/engine/column"
	"flowd/engine/serde/value"
	"flowd/engine/types"
)

// columnReader appends a column's next rows, at most column.BatchSize, to a vector.
type columnReader func(v *column.Vector, rows int)

// maxElements is the most that the arrays or maps of one batch may hold together.
const maxElements = 1 << 27

// column makes the reader that gives a node's values the wanted type. A nil node gives NULLs.
func (s *stripe) column(n *node, want types.Type) (read columnReader, err error) {
	switch {
	case n == nil:
		return func(v *column.Vector, rows int) {
			for range rows {
				v.AppendNull()
			}
		}, nil
	case n.typ.Kind == want.Kind && want.Kind == types.Struct:
		read, err = s.structs(n, want)
	case n.typ.Kind == want.Kind && want.IsComplex():
		read, err = s.lists(n, want)
	default:
		read, err = s.converted(n, want)
	}
	if _, hasNulls := s.streams[streamID{n.id, presentStream}]; hasNulls {
		read = s.withNulls(n, read)
	}
	return read, err
}

func (s *stripe) withNulls(n *node, read columnReader) columnReader {
	presence := newRunReader(s.stream(n, presentStream), decodeBits, false)
	var present []int64
	return func(v *column.Vector, rows int) {
		present = presence.appendTo(present[:0], rows)
		values := 0
		for _, bit := range present {
			values += int(bit)
		}
		start := v.Len()
		if read(v, values); values < rows && s.err == nil {
			spread(v, start, present)
		}
	}
}

// spread moves apart the rows from start on, to put a NULL wherever present has a zero. A file stores nothing there.
func spread(v *column.Vector, start int, present []int64) {
	v.Nulls = spreadValues(v.Nulls, start, present, true)
	switch column.LayoutOf(v.Type) {
	case column.Ints:
		v.Ints = spreadValues(v.Ints, start, present, 0)
	case column.Floats:
		v.Floats = spreadValues(v.Floats, start, present, 0)
	case column.Decimals:
		v.Decimals = spreadValues(v.Decimals, start, present, types.Int128{})
	case column.Times:
		v.Times = spreadValues(v.Times, start, present, types.Time{})
	case column.Strings:
		v.Strings = spreadValues(v.Strings, start, present, "")
	case column.Structs:
		for _, child := range v.Children {
			spread(child, start, present)
		}
	case column.Lists:
		v.Offsets = spreadValues(v.Offsets, start+1, present, 0)
		for i := start + 1; i < len(v.Offsets); i++ {
			v.Offsets[i] = max(v.Offsets[i], v.Offsets[i-1])
		}
	}
}

func spreadValues[T any](values []T, start int, present []int64, gap T) []T {
	from := len(values)
	values = slices.Grow(values, start+len(present)-from)[:start+len(present)]
	for i, bit := range slices.Backward(present) {
		if bit == 0 {
			values[start+i] = gap
		} else {
			from--
			values[start+i] = values[from]
		}
	}
	return values
}

// markPresent adds the entries of Nulls for rows whose values are appended apart.
func markPresent(v *column.Vector, rows int) { v.Nulls = append(v.Nulls, make([]bool, rows)...) }

func (s *stripe) structs(n *node, want types.Type) (columnReader, error) {
	match := n.matcher(!n.hasRealNames())
	fields := make([]columnReader, len(want.Fields))
	for i, field := range want.Fields {
		var err error
		if fields[i], err = s.column(match(i, field.Name), field.Type); err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return func(v *column.Vector, rows int) {
		markPresent(v, rows)
		for i, read := range fields {
			read(v.Children[i], rows)
		}
	}, nil
}

func (s *stripe) lists(n *node, want types.Type) (columnReader, error) {
	parts := make([]columnReader, len(want.Fields))
	for i, part := range want.Fields {
		var err error
		if parts[i], err = s.column(n.children[i], part.Type); err != nil {
			return nil, err
		}
	}
	lengthReader := s.integers(n, lengthStream, false)
	var lengths []int64
	return func(v *column.Vector, rows int) {
		markPresent(v, rows)
		lengths = lengthReader.appendTo(lengths[:0], rows)
		start := v.Offsets[len(v.Offsets)-1]
		end := start
		for _, length := range lengths {
			if length < 0 || length > int64(maxElements-end) {
				s.fail(fmt.Errorf("the arrays or maps of a few rows claim more than %d elements", maxElements))
				return
			}
			end += int(length)
			v.Offsets = append(v.Offsets, end)
		}
		// In steps, so that a damaged length runs out of data before it takes memory.
		for ; start < end && s.err == nil; start += column.BatchSize {
			for i, read := range parts {
				read(v.Children[i], min(end-start, column.BatchSize))
			}
		}
	}, nil
}

// converted reads a primitive column, and converts it if the table has another type than the file.
func (s *stripe) converted(n *node, want types.Type) (columnReader, error) {
	have := n.typ
	if have.Kind == types.Void {
		return nil, fmt.Errorf("the file's type is a union or unknown, and cannot be read as %s", want)
	}
	convert := value.Converter(have, want)
	if convert == nil {
		return nil, fmt.Errorf("ORC does not support type conversion from file type %s to reader type %s", have.Kind, want)
	}
	read, err := s.primitives(n)
	if have.Equal(want) || have.Kind == types.Decimal && want.Kind == types.Decimal ||
		have.IsInteger() && want.IsInteger() && have.Kind < want.Kind {
		return read, err
	}
	stored := column.New(have)
	return func(v *column.Vector, rows int) {
		stored.Reset()
		read(stored, rows)
		for row := 0; row < rows && s.err == nil; row++ {
			convert(v, stored, row)
		}
	}, err
}
