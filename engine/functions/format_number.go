package functions

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"flowd/engine/column"
	"flowd/engine/types"
)

func formatFunctions() []Function {
	style := bigintParam.or(types.Type.IsText)
	style.wanted = "an integer or a string"
	return []Function{
		scalar("format_number(x, places or pattern) - x with commas and so many decimals, or by a pattern of Java's DecimalFormat", bindFormatNumber,
			param{wanted: "a number", accepts: types.Type.IsNumeric, null: doubleType}, style),
		scalar("printf(format, x, ...) - the values printed by a format of Java's String.format", bindPrintf, stringParam, optional(repeated(primitiveParam))),
	}
}

// numberFormat is java.text.DecimalFormat in the US locale.
type numberFormat struct {
	prefix, suffix          [2]string // for positive and negative numbers
	leastWhole, mostWhole   int
	leastPlaces, mostPlaces int
	group, exponentDigits   int
	shift                   int // 2 for a percentage
	alwaysPoint             bool
}

func bindFormatNumber(_ Call, params []types.Type) (Impl, error) {
	const mostPlaces = 340 // of a double, in Java
	formats := memoize(parseNumberFormat)
	return Impl{Result: stringType, Kernel: printRows(func(dst []byte, r row) ([]byte, error) {
		if params[1].IsText() {
			format, err := formats.get(r.text(1))
			if err != nil {
				return dst, err
			}
			return format.append(dst, r.args[0], r.at), nil
		}
		places := min(r.int(1), mostPlaces)
		if places < 0 {
			return dst, fmt.Errorf("Argument 2 of function FORMAT_NUMBER must be >= 0, but \"%d\" was found", places)
		}
		format := numberFormat{prefix: [2]string{"", "-"}, leastWhole: 1, leastPlaces: places, mostPlaces: places, group: 3}
		return format.append(dst, r.args[0], r.at), nil
	})}, nil
}

func parseNumberFormat(pattern string) (*numberFormat, error) {
	f := &numberFormat{}
	var digits, rest string
	f.prefix[0], rest = f.cutAffix(pattern, "#0,.;")
	digits, rest = cutAny(rest, "#0,.")
	if exponent, ok := strings.CutPrefix(rest, "E"); ok {
		zeros, after := cutAny(exponent, "0")
		if f.exponentDigits = len(zeros); zeros != "" {
			rest = after
		} else {
			digits = "E"
		}
	}
	f.suffix[0], rest = f.cutAffix(rest, ";")
	if rest = strings.TrimPrefix(rest, ";"); rest != "" {
		f.prefix[1], rest = f.cutAffix(rest, "#0,.")
		_, rest = cutAny(rest, "#0,.E")
		f.suffix[1], _ = f.cutAffix(rest, ";")
	}
	if f.prefix[1]+f.suffix[1] == "" || f.prefix[1] == f.prefix[0] && f.suffix[1] == f.suffix[0] {
		f.prefix[1], f.suffix[1] = "-"+f.prefix[0], f.suffix[0]
	}
	if !f.readDigits(digits) {
		return nil, fmt.Errorf("format_number: Malformed pattern %q; one that works is '#,##0.00'", pattern)
	}
	return f, nil
}

// cutAny cuts off the longest start of text that has only the given characters.
func cutAny(text, characters string) (start, rest string) {
	rest = strings.TrimLeft(text, characters)
	return text[:len(text)-len(rest)], rest
}

func (f *numberFormat) cutAffix(text, ends string) (affix, rest string) {
	var built strings.Builder
	quoted, doubled := false, false
	for at, c := range text {
		switch {
		case doubled:
			doubled = false
		case c == '\'':
			doubled = strings.HasPrefix(text[at:], "''")
			quoted = quoted == doubled
			continue
		case quoted:
		case strings.ContainsRune(ends, c):
			return built.String(), text[at:]
		case c == '%':
			f.shift = 2
		case c == '‰':
			f.shift = 3
		case c == '¤':
			c = '$'
		}
		built.WriteRune(c)
	}
	return built.String(), ""
}

func (f *numberFormat) readDigits(digits string) bool {
	whole, fraction, pointed := strings.Cut(digits, ".")
	if at := strings.LastIndexByte(whole, ','); at >= 0 {
		if f.group = len(whole) - at - 1; f.group == 0 {
			return false
		}
	}
	whole = strings.ReplaceAll(whole, ",", "")
	zeros, optional := cutAny(fraction, "0")
	required := strings.TrimLeft(whole, "#")
	f.leastWhole, f.mostWhole, f.leastPlaces, f.mostPlaces = len(required), len(whole), len(zeros), len(fraction)
	if f.alwaysPoint = pointed && fraction == ""; pointed && required+zeros == "" {
		if whole == "" {
			f.leastPlaces = min(len(fraction), 1)
		} else {
			f.leastWhole = 1
		}
	}
	return strings.Trim(required, "0") == "" && strings.Trim(optional, "#") == ""
}

func (f *numberFormat) append(dst []byte, v *column.Vector, at int) []byte {
	var n numeral
	switch {
	case v.Type.IsInteger():
		n = decimalNumeral(types.Int128Of(v.Ints[at]), 0)
		n.point += f.shift
	case v.Type.Kind == types.Decimal:
		n = decimalNumeral(v.Decimals[at], v.Type.Scale)
		n.point += f.shift
	default:
		x := v.Floats[at] * math.Pow10(f.shift)
		if sign := column.Bool(x < 0); math.IsNaN(x) {
			return append(dst, "\uFFFD"...)
		} else if math.IsInf(x, 0) {
			return append(dst, f.prefix[sign]+"∞"+f.suffix[sign]...)
		}
		// Unlike round and printf, this decides a seeming tie by the exact binary value.
		if n = shortest(x); f.exponentDigits == 0 && n.count-n.point > f.mostPlaces {
			var buffer [64]byte
			n = parseNumeral(strconv.AppendFloat(buffer[:0], x, 'f', f.mostPlaces, 64))
		}
	}
	n.trim()
	sign := column.Bool(n.negative)
	if dst = append(dst, f.prefix[sign]...); f.exponentDigits > 0 {
		dst = f.appendScientific(dst, &n)
	} else {
		n.round(f.mostPlaces, halfEven)
		dst = f.appendPlain(dst, &n, f.leastWhole, f.leastPlaces, f.group)
	}
	return append(dst, f.suffix[sign]...)
}

func (f *numberFormat) appendPlain(dst []byte, n *numeral, leastWhole, leastPlaces, group int) []byte {
	places := max(n.count-n.point, leastPlaces)
	if places == 0 {
		leastWhole = max(leastWhole, 1)
	}
	if dst = n.appendFraction(n.appendWhole(dst, leastWhole, group), places); places == 0 && f.alwaysPoint {
		dst = append(dst, '.')
	}
	return dst
}

func (f *numberFormat) appendScientific(dst []byte, n *numeral) []byte {
	n.round(f.mostWhole+f.mostPlaces-n.point, halfEven)
	exponent, leastWhole := n.point-f.leastWhole, f.leastWhole
	if f.mostWhole > 1 && f.mostWhole > f.leastWhole { // engineering notation
		exponent, leastWhole = int(types.FloorDiv(int64(n.point-1), int64(f.mostWhole)))*f.mostWhole, 1
	}
	if n.count == 0 {
		exponent = 0
	}
	n.point -= exponent
	leastPlaces := max(f.leastWhole+f.leastPlaces-max(n.point, leastWhole), 0)
	if dst = append(f.appendPlain(dst, n, leastWhole, leastPlaces, 0), 'E'); exponent < 0 {
		dst = append(dst, '-')
	}
	return fmt.Appendf(dst, "%0*d", f.exponentDigits, max(exponent, -exponent))
}
