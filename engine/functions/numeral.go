package functions

import (
	"bytes"
	"math"
	"strconv"

	"flowd/engine/types"
)

// rounding says what happens to the digits that are dropped.
type rounding uint8

const (
	halfUp rounding = iota
	halfEven
	towardZero
	towardFloor
	towardCeiling
)

// roundsAway decides from the first dropped digit, whether more that are not 0 follow, and the last kept digit.
func (mode rounding) roundsAway(dropped byte, more, odd, negative bool) bool {
	switch mode {
	case halfUp:
		return dropped >= 5
	case halfEven:
		return dropped > 5 || dropped == 5 && (more || odd)
	case towardZero:
		return false
	}
	return (dropped > 0 || more) && negative == (mode == towardFloor)
}

// numeral is a number in decimal digits, which is the form in which Java rounds and formats.
type numeral struct {
	negative bool
	store    [40]byte
	count    int // of digits in store, of which the first and last are not 0
	point    int // how many digits stand before the decimal point; may be out of range
}

// parseNumeral reads what strconv and AppendDecimal print.
func parseNumeral(text []byte) (n numeral) {
	text, n.negative = bytes.CutPrefix(text, []byte("-"))
	if at := bytes.IndexByte(text, 'e'); at >= 0 {
		n.point, _ = strconv.Atoi(string(text[at+1:]))
		text = text[:at]
	}
	whole := true
	for _, c := range text {
		switch {
		case c == '.':
			whole = false
			continue
		case c == '0' && n.count == 0:
			n.point--
		case n.count < len(n.store):
			n.store[n.count] = c
			n.count++
		}
		if whole {
			n.point++
		}
	}
	n.trim()
	return n
}

// shortest returns the digits with which a finite double prints.
func shortest(x float64) numeral {
	var buffer [32]byte
	return parseNumeral(strconv.AppendFloat(buffer[:0], x, 'e', -1, 64))
}

func decimalNumeral(unscaled types.Int128, scale int) numeral {
	var buffer [48]byte
	return parseNumeral(types.AppendDecimal(buffer[:0], unscaled, scale))
}

func (n *numeral) trim() {
	for n.count > 0 && n.store[n.count-1] == '0' {
		n.count--
	}
	if n.count == 0 {
		n.point = 0
	}
}

func (n *numeral) digit(at int) byte {
	if at < 0 || at >= n.count {
		return '0'
	}
	return n.store[at]
}

// round keeps so many places after the point.
func (n *numeral) round(places int, mode rounding) {
	kept := n.point + places
	if kept >= n.count || n.count == 0 {
		return
	}
	away := mode.roundsAway(n.digit(kept)-'0', kept+1 < n.count, n.digit(kept-1)%2 == 1, n.negative)
	if n.count = max(kept, 0); !away {
		n.trim()
		return
	}
	for n.count > 0 && n.store[n.count-1] == '9' {
		n.count--
	}
	if n.count == 0 {
		n.store[0], n.count, n.point = '0', 1, max(n.point, -places)+1
	}
	n.store[n.count-1]++
}

func (n *numeral) float() float64 {
	if n.count == 0 {
		return 0
	}
	var buffer [64]byte
	text := strconv.AppendInt(append(append(buffer[:0], n.store[:n.count]...), 'e'), int64(n.point-n.count), 10)
	x, _ := strconv.ParseFloat(string(text), 64) // an overflow gives infinity
	if n.negative {
		return -x
	}
	return x
}

// appendWhole prints at least so many digits before the point, with a comma between groups of a positive size.
func (n *numeral) appendWhole(dst []byte, least, group int) []byte {
	for left := max(n.point, least); left > 0; left-- {
		if dst = append(dst, n.digit(n.point-left)); group > 0 && left > 1 && (left-1)%group == 0 {
			dst = append(dst, ',')
		}
	}
	return dst
}

// appendFraction prints the point and so many digits, or nothing for none.
func (n *numeral) appendFraction(dst []byte, places int) []byte {
	if places > 0 {
		dst = append(dst, '.')
	}
	for i := range places {
		dst = append(dst, n.digit(n.point+i))
	}
	return dst
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
