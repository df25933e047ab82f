// Package value holds what every file format does to the values it decodes: parsing text,
// converting a file's type to the table's, and keeping map keys unique.
package value

import (
	"strings"

	"flowd/engine/column"
	"flowd/engine/types"
	"flowd/internal/java/number"
)

// Parse appends the value of the vector's primitive type that the text spells. If there is none,
// it appends NULL and returns false. Binary is taken as it is.
func Parse(v *column.Vector, text string) (ok bool) {
	switch t := &v.Type; t.Kind {
	case types.String:
		v.AppendString(types.ValidText(text))
		return true
	case types.Varchar, types.Char:
		v.AppendString(types.FitText(types.ValidText(text), *t))
		return true
	case types.Binary:
		v.AppendString(text)
		return true
	case types.Boolean:
		truth := strings.EqualFold(text, "true")
		v.AppendInt(column.Bool(truth))
		ok = truth || strings.EqualFold(text, "false")
	case types.TinyInt, types.SmallInt, types.Int, types.BigInt:
		var n int64
		n, ok = types.ParseInteger(text, t.Bits())
		v.AppendInt(n)
		ok = ok && text != "."
	case types.Float, types.Double:
		var f float64
		f, ok = number.Parse(text, floatBits(t.Kind))
		v.AppendFloat(f)
	case types.Decimal:
		var n types.Int128
		n, ok = types.ParseDecimal(text, *t)
		v.AppendDecimal(n)
		ok = ok && text[0] > ' ' && text[len(text)-1] > ' ' // unlike a cast, a file's reader takes no blanks
	case types.Date:
		var date int64
		date, ok = types.ParseDate(text)
		v.AppendInt(date)
	case types.Timestamp:
		var at types.Time
		at, ok = types.ParseTimestamp(number.Trim(text))
		v.AppendTime(at)
	default:
		v.AppendNull()
	}
	v.Nulls[len(v.Nulls)-1] = !ok
	return ok
}

func floatBits(kind types.Kind) int {
	if kind == types.Float {
		return 32
	}
	return 64
}
