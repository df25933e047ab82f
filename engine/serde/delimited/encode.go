package delimited

import (
	"encoding/base64"

	"flowd/engine/column"
	"flowd/engine/types"
)

// Append appends the line of a row, without a line end. The batch has a vector for each column.
func (c *Codec) Append(dst []byte, batch []*column.Vector, row int) []byte {
	return c.appendFields(dst, batch, row, 0)
}

func (c *Codec) appendFields(dst []byte, fields []*column.Vector, row, level int) []byte {
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, c.separators[level])
		}
		dst = c.appendValue(dst, field, row, level+1)
	}
	return dst
}

func (c *Codec) appendValue(dst []byte, v *column.Vector, row, level int) []byte {
	switch kind := v.Type.Kind; {
	case v.Nulls[row]:
		return append(dst, c.null...)
	case kind == types.Struct:
		return c.appendFields(dst, v.Children, row, level)
	case kind == types.Array || kind == types.Map:
		return c.appendEntries(dst, v, row, level)
	case kind == types.Binary:
		return base64.StdEncoding.AppendEncode(dst, []byte(v.Strings[row]))
	case c.escaped && kind == types.Char:
		return c.appendEscaped(dst, v.Text(row))
	case c.escaped && v.Type.IsText():
		return c.appendEscaped(dst, v.Strings[row])
	}
	return v.Print(dst, row)
}

func (c *Codec) appendEntries(dst []byte, v *column.Vector, row, level int) []byte {
	start, end := v.Span(row)
	for i := start; i < end; i++ {
		if i > start {
			dst = append(dst, c.separators[level])
		}
		if v.Type.Kind == types.Map {
			dst = c.appendFields(dst, v.Children, i, level+1)
		} else {
			dst = c.appendValue(dst, v.Children[0], i, level+1)
		}
	}
	return dst
}

func (c *Codec) appendEscaped(dst []byte, text string) []byte {
	for _, b := range []byte(text) {
		if c.needsEscape[b] {
			dst = append(dst, c.escape, c.escapes[b])
		} else {
			dst = append(dst, b)
		}
	}
	return dst
}
