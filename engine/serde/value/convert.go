package value

import (
	"fmt"
	"math"
	"strings"
	"time"

	"flowd/engine/column"
	"flowd/engine/types"
)

// Convert appends a row of one vector, which is not NULL, to a vector of another type.
type Convert func(to, from *column.Vector, row int)

// Converter returns how Hive reads a primitive value that a file holds as another type than the table's,
// or nil if it cannot. Unlike a cast it gives NULL for a number out of range.
func Converter(from, to types.Type) Convert {
	countable := func(t types.Type) bool { return t.IsNumeric() || t.Kind == types.Boolean }
	switch {
	case from.IsComplex() || to.IsComplex():
		return nil
	case from.Equal(to):
		return (*column.Vector).AppendFrom
	case to.IsText():
		return func(to, from *column.Vector, row int) { Parse(to, textOf(from, row)) }
	case from.IsText() && to.Kind == types.Binary:
		return func(to, from *column.Vector, row int) { to.AppendString(from.Text(row)) }
	case from.IsText():
		return func(to, from *column.Vector, row int) { ParseStrictly(to, from.Strings[row]) }
	case from.Kind == types.Date && to.Kind == types.Timestamp:
		return func(to, from *column.Vector, row int) { to.AppendTime(types.Midnight(from.Ints[row])) }
	case from.Kind == types.Timestamp && to.Kind == types.Date:
		return func(to, from *column.Vector, row int) { to.AppendInt(from.Times[row].Date()) }
	case !countable(from) || !countable(to):
		return nil
	case to.IsFloating():
		return toFloat
	case to.Kind == types.Decimal:
		return toDecimal
	}
	return toInteger
}

func textOf(v *column.Vector, row int) string {
	switch v.Type.Kind {
	case types.String, types.Varchar, types.Char:
		return v.Strings[row]
	case types.Binary:
		return fmt.Sprintf("% x", v.Strings[row])
	case types.Boolean:
		return strings.ToUpper(v.Text(row))
	case types.Float:
		return column.Of(types.Of(types.Double), v.Floats[row]).Text(0)
	case types.Decimal:
		return string(types.AppendTrimmedDecimal(nil, v.Decimals[row], v.Type.Scale))
	}
	return v.Text(row)
}

func toFloat(to, from *column.Vector, row int) {
	var f float64
	switch column.LayoutOf(from.Type) {
	case column.Floats:
		f = from.Floats[row]
	case column.Decimals:
		f = types.DecimalToFloat(from.Decimals[row], from.Type.Scale, 64)
	default:
		f = float64(from.Ints[row])
	}
	if to.Type.Kind == types.Float {
		f = float64(float32(f))
	}
	to.AppendFloat(f)
}

func toDecimal(to, from *column.Vector, row int) {
	var n types.Int128
	var ok bool
	switch column.LayoutOf(from.Type) {
	case column.Floats:
		n, ok = types.DecimalFromFloat(from.Floats[row], 64, to.Type)
	case column.Decimals:
		n, ok = types.Rescale(from.Decimals[row], from.Type.Scale, to.Type)
	default:
		n, ok = types.Rescale(types.Int128Of(from.Ints[row]), 0, to.Type)
	}
	to.AppendDecimal(n)
	to.Nulls[to.Len()-1] = !ok
}

func toInteger(to, from *column.Vector, row int) {
	var n int64
	ok := true
	switch layout := column.LayoutOf(from.Type); {
	case layout == column.Floats:
		n, ok = int64(from.Floats[row]), math.Abs(from.Floats[row]) < 1<<63
	case layout == column.Decimals && to.Type.Kind == types.Boolean:
		n = int64(from.Decimals[row].Sign())
	case layout == column.Decimals:
		n, ok = types.DropDigits(from.Decimals[row], from.Type.Scale).Int64()
	default:
		n = from.Ints[row]
	}
	if to.Type.Kind == types.Boolean {
		n = column.Bool(n != 0)
	} else {
		ok = ok && n == types.Wrap(n, to.Type.Bits())
	}
	to.AppendInt(n)
	to.Nulls[to.Len()-1] = !ok
}

// FromProleptic renumbers a date that a file counts in the Gregorian calendar even before 1582.
func FromProleptic(date int64) int64 {
	const firstCommonDay = -141427 // 1582-10-15
	if date >= firstCommonDay {
		return date
	}
	year, month, day := time.Unix(date*types.SecondsPerDay, 0).UTC().Date()
	return types.DaysOf(year, int(month), day)
}

// TimeFromProleptic is FromProleptic for a timestamp.
func TimeFromProleptic(at types.Time) types.Time {
	date := at.Date()
	at.Seconds += (FromProleptic(date) - date) * types.SecondsPerDay
	return at
}
