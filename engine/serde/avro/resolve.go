package avro

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"flowd/engine/column"
	"flowd/engine/serde/value"
	"flowd/engine/types"
)

// decoder appends one value to a vector.
type decoder func(c *cursor, v *column.Vector)

// resolver makes the decoders that read what a file's schema wrote as what the table's schema expects.
type resolver struct {
	zone      *time.Location
	proleptic bool
}

func decodeNull(_ *cursor, v *column.Vector) { v.AppendNull() }

func (r resolver) resolve(written, expected *schema, t types.Type) (decoder, error) {
	switch core := expected.core(); {
	case written.kind == nullKind:
		return decodeNull, nil
	case written.kind == unionKind:
		return r.union(written, expected, t)
	case written.kind == recordKind && core.kind == recordKind:
		read, err := r.record(written, core, t.Fields, nil)
		return func(c *cursor, v *column.Vector) {
			read(c, v.Children)
			v.EndRow()
		}, err
	case written.kind == core.kind && t.IsComplex():
		return r.collection(written, core, t)
	default:
		if decode := r.primitive(written, core, t); decode != nil {
			return decode, nil
		}
		return nil, fmt.Errorf("the file has the type %s where the table expects %s", written.kind, t)
	}
}

// union fails on a branch that the table cannot hold only when a value takes it, as Avro does.
func (r resolver) union(written, expected *schema, t types.Type) (decoder, error) {
	branches := make([]decoder, len(written.parts))
	for i, part := range written.parts {
		var err error
		if branches[i], err = r.resolve(part, expected, t); err != nil {
			branches[i] = func(c *cursor, _ *column.Vector) { c.fail(err) }
		}
	}
	return func(c *cursor, v *column.Vector) {
		if branch := c.index(len(branches)); branch >= 0 {
			branches[branch](c, v)
		}
	}, nil
}

func (r resolver) collection(written, expected *schema, t types.Type) (decoder, error) {
	last := len(t.Fields) - 1
	item, err := r.resolve(written.parts[0], expected.parts[0], t.Fields[last].Type)
	return func(c *cursor, v *column.Vector) {
		c.items(func() {
			if written.kind == mapKind {
				v.Children[0].AppendString(types.ValidText(c.bytes()))
			}
			item(c, v.Children[last])
		})
		v.EndRow()
	}, err
}

// step handles one field: it decodes it into a vector or, without a decoder, skips it.
type step struct {
	written *schema
	decode  decoder
	vector  int
}

// record fills a vector for each of the projected fields, or for all if the projection is nil.
func (r resolver) record(written, expected *schema, fields []types.Field, projection []int) (func(*cursor, []*column.Vector), error) {
	steps, places := make([]step, len(written.fields)), map[string]int{}
	for i, f := range written.fields {
		steps[i].written, places[strings.ToLower(f.name)] = f.schema, i
	}
	for i, f := range written.fields {
		places[f.name] = i
	}
	if projection == nil {
		for i := range fields {
			projection = append(projection, i)
		}
	}
	for vector, index := range projection {
		f, t := expected.fields[index], fields[index].Type
		names := slices.Concat([]string{f.name}, f.aliases, []string{fields[index].Name})
		found := slices.IndexFunc(names, func(name string) bool {
			place, exists := places[name]
			return exists && steps[place].decode == nil
		})
		var err error
		if found >= 0 {
			s := &steps[places[names[found]]]
			s.vector = vector
			s.decode, err = r.resolve(s.written, f.schema, t)
		} else {
			s := step{vector: vector}
			s.decode, err = r.fallback(f, t)
			steps = append(steps, s)
		}
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.name, err)
		}
	}
	return func(c *cursor, vectors []*column.Vector) {
		for i := range steps {
			if s := &steps[i]; s.decode != nil {
				s.decode(c, vectors[s.vector])
			} else {
				c.skip(s.written, 0)
			}
		}
	}, nil
}

// primitive returns nil if the types do not go together.
func (r resolver) primitive(written, expected *schema, t types.Type) decoder {
	is := func(kinds ...kind) bool { return slices.Contains(kinds, written.kind) }
	switch {
	case t.Kind == types.Boolean && is(booleanKind):
		return func(c *cursor, v *column.Vector) { v.AppendInt(column.Bool(c.littleEndian(1) != 0)) }
	case t.Kind == types.Int && is(intKind), t.Kind == types.Date && is(intKind) && !r.proleptic:
		return func(c *cursor, v *column.Vector) { v.AppendInt(int64(int32(c.long()))) }
	case t.Kind == types.Date && is(intKind):
		return func(c *cursor, v *column.Vector) { v.AppendInt(value.FromProleptic(int64(int32(c.long())))) }
	case t.Kind == types.BigInt && is(intKind, longKind):
		return func(c *cursor, v *column.Vector) { v.AppendInt(c.long()) }
	case t.Kind == types.Timestamp && is(longKind):
		return r.timestamp(written.logical)
	case t.Kind == types.Float && is(intKind, longKind):
		return func(c *cursor, v *column.Vector) { v.AppendFloat(float64(float32(c.long()))) }
	case t.Kind == types.Double && is(intKind, longKind):
		return func(c *cursor, v *column.Vector) { v.AppendFloat(float64(c.long())) }
	case t.IsFloating() && is(floatKind):
		return func(c *cursor, v *column.Vector) { v.AppendFloat(c.float()) }
	case t.Kind == types.Double && is(doubleKind):
		return func(c *cursor, v *column.Vector) { v.AppendFloat(c.double()) }
	case t.Kind == types.Decimal && is(bytesKind, fixedKind):
		return decimal(written, expected)
	case t.IsText() && is(enumKind):
		return func(c *cursor, v *column.Vector) {
			if symbol := c.index(len(written.symbols)); symbol >= 0 {
				value.Parse(v, written.symbols[symbol])
			}
		}
	case (t.IsText() || t.Kind == types.Binary) && is(stringKind, bytesKind, fixedKind):
		return func(c *cursor, v *column.Vector) { value.Parse(v, c.content(written)) }
	}
	return nil
}

// content reads a string, bytes or a fixed.
func (c *cursor) content(written *schema) string {
	if written.kind == fixedKind {
		return c.take(int64(written.size))
	}
	return c.bytes()
}

// timestamp takes a long without a logical type for milliseconds.
func (r resolver) timestamp(logical string) decoder {
	unit := time.Millisecond
	if strings.HasSuffix(logical, "-micros") {
		unit = time.Microsecond
	} else if strings.HasSuffix(logical, "-nanos") {
		unit = time.Nanosecond
	}
	if strings.HasPrefix(logical, "local-") {
		r.zone = time.UTC
	}
	perSecond := int64(time.Second / unit)
	return func(c *cursor, v *column.Vector) {
		count := c.long()
		at := types.TimeOf(count/perSecond, count%perSecond*int64(unit)).WallClock(r.zone)
		if r.proleptic {
			at = value.TimeFromProleptic(at)
		}
		v.AppendTime(at)
	}
}

// decimal reads a big-endian two's complement number. One that the table's type cannot hold is NULL.
func decimal(written, expected *schema) decoder {
	scale := written.scale
	if written.logical != "decimal" {
		scale = expected.scale
	}
	return func(c *cursor, v *column.Vector) {
		digits := c.content(written)
		var n types.Int128
		if digits != "" && digits[0] >= 0x80 {
			n = types.Int128Of(-1)
		}
		fits := true
		for _, b := range []byte(digits) {
			fits = fits && n.High>>55 == n.High>>63
			n = types.Int128{Low: n.Low<<8 | uint64(b), High: n.High<<8 | int64(n.Low>>56)}
		}
		if n, ok := types.Rescale(n, scale, v.Type); ok && fits {
			v.AppendDecimal(n)
		} else {
			v.AppendNull()
		}
	}
}
