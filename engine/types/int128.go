package types

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
)

// Int128 is a two's complement integer: the unscaled value of a decimal.
type Int128 struct {
	Low  uint64
	High int64
}

// Int128Of widens an int64.
func Int128Of(n int64) Int128 { return Int128{Low: uint64(n), High: n >> 63} }

// Int128FromBig narrows n, and reports whether it fits.
func Int128FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	var bytes [16]byte
	n.FillBytes(bytes[:])
	size := Int128{Low: binary.BigEndian.Uint64(bytes[8:]), High: int64(binary.BigEndian.Uint64(bytes[:8]))}
	return size.negateIf(n.Sign() < 0), true
}

// Int64 narrows n, and reports whether it fits.
func (n Int128) Int64() (int64, bool) { return int64(n.Low), n.High == int64(n.Low)>>63 }

// Big widens n.
func (n Int128) Big() *big.Int {
	result := big.NewInt(n.High)
	return result.Add(result.Lsh(result, 64), new(big.Int).SetUint64(n.Low))
}

// Sign is -1, 0 or 1.
func (n Int128) Sign() int { return n.Compare(Int128{}) }

// Compare orders two values.
func (n Int128) Compare(other Int128) int {
	if n.High != other.High {
		return cmp.Compare(n.High, other.High)
	}
	return cmp.Compare(n.Low, other.Low)
}

// Neg returns -n.
func (n Int128) Neg() Int128 {
	low, borrow := bits.Sub64(0, n.Low, 0)
	return Int128{Low: low, High: -n.High - int64(borrow)}
}

// Abs returns |n|.
func (n Int128) Abs() Int128 { return n.negateIf(n.High < 0) }

func (n Int128) negateIf(negative bool) Int128 {
	if negative {
		return n.Neg()
	}
	return n
}

// Add returns n + other, wrapping around on overflow.
func (n Int128) Add(other Int128) Int128 {
	low, carry := bits.Add64(n.Low, other.Low, 0)
	return Int128{Low: low, High: n.High + other.High + int64(carry)}
}

// Mul returns n * other, and reports whether it fits.
func (n Int128) Mul(other Int128) (Int128, bool) {
	a, b := n.Abs(), other.Abs()
	if b.High != 0 {
		a, b = b, a
	}
	carry, low := bits.Mul64(a.Low, b.Low)
	lost, high := bits.Mul64(uint64(a.High), b.Low)
	high, overflow := bits.Add64(high, carry, 0)
	fits := b.High == 0 && lost == 0 && overflow == 0 && int64(high) >= 0
	return Int128{Low: low, High: int64(high)}.negateIf(n.High < 0 != (other.High < 0)), fits
}

// DivMod divides by a positive number, cutting towards zero. The remainder is that of |n|.
func (n Int128) DivMod(divisor uint64) (quotient Int128, remainder uint64) {
	size := n.Abs()
	high, remainder := uint64(size.High)/divisor, uint64(size.High)%divisor
	low, remainder := bits.Div64(remainder, size.Low, divisor)
	return Int128{Low: low, High: int64(high)}.negateIf(n.High < 0), remainder
}
