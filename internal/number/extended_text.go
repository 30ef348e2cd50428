package number

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// maxExtendedLen is the longest text that Redis reads as a long double.
const maxExtendedLen = 5119

// ParseExtended reads a number as INCRBYFLOAT does: a decimal or hexadecimal
// number, or an infinity. It rejects NaN, spaces and numbers out of range.
func ParseExtended(text string) (Extended, bool) {
	if n, ok := ParseInt(text); ok {
		return extendedOfInt(n), true
	}
	if len(text) > maxExtendedLen {
		return Extended{}, false
	}
	l, ok := scanLiteral(text)
	switch {
	case !ok || l.isZero():
		return Extended{}, ok
	case l.infinite:
		return infinity(l.negative), true
	}
	if x, ok := l.shortExtended(); ok {
		return x, true
	}
	return l.longExtended()
}

// ExtendedOf parses the shortest decimal text of f, so that 0.1 in Go equals
// "0.1" in Redis. NaN gives an infinity.
func ExtendedOf(f float64) Extended {
	if math.IsNaN(f) {
		return infinity(false)
	}
	var buf [MaxScoreLen]byte
	x, _ := ParseExtended(string(AppendScore(buf[:0], f)))
	return x
}

// shortExtended rounds a short decimal in machine words: one whose digits fit in
// two words, and whose power of five fits in one.
func (l *literal) shortExtended() (Extended, bool) {
	const maxDigits, maxPowerOfFive = 38, 27
	scale := l.scale()
	if l.hex || len(l.whole)+len(l.fraction)+max(scale, 0) > maxDigits || scale < -maxPowerOfFive {
		return Extended{}, false
	}
	var n uint128
	for _, digits := range [...]string{l.whole, l.fraction} {
		for i := range len(digits) {
			n = n.mul(10).add(uint128{lo: uint64(digits[i] - '0')})
		}
	}
	for ; scale > 0; scale-- {
		n = n.mul(10)
	}
	divisor := uint64(1) // 10^k is 5^k × 2^k
	for range -scale {
		divisor *= 5
	}

	// Normalize both, the dividend to just below the divisor, for a quotient of 127 bits or more.
	shift, divisorShift := n.leadingZeros()-1, bits.LeadingZeros64(divisor)
	n, divisor = n.shiftLeft(shift), divisor<<divisorShift
	hi, rest := bits.Div64(n.hi, n.lo, divisor)
	lo, rest := bits.Div64(rest, 0, divisor)
	return roundExtended(uint128{hi, lo}.withStickyBit(rest != 0), scale+divisorShift-shift-64, l.negative), true
}

// longExtended rounds any literal but zero and infinity.
func (l *literal) longExtended() (Extended, bool) {
	scale := l.scale()
	digits := strings.TrimLeft(l.whole+l.fraction, "0")
	const maxDecimalExponent = 5000 // a decimal exponent, of either sign
	if decimalExponent := len(digits) + scale; !l.hex && max(decimalExponent, -decimalExponent) > maxDecimalExponent {
		return Extended{}, false
	}
	n, _ := new(big.Int).SetString(digits, int(l.base()))
	divisor := big.NewInt(1)
	if !l.hex {
		power := new(big.Int).Exp(big.NewInt(5), big.NewInt(int64(max(scale, -scale))), nil)
		if scale > 0 {
			n.Mul(n, power)
		} else {
			divisor = power
		}
	}

	shift := 127 - n.BitLen() + divisor.BitLen() // for a quotient of 127 or 128 bits
	n.Lsh(n, uint(max(shift, 0)))
	divisor.Lsh(divisor, uint(max(-shift, 0)))
	n, rest := n.QuoRem(n, divisor, new(big.Int))
	hi, lo := n.QuoRem(n, new(big.Int).Lsh(big.NewInt(1), 64), new(big.Int))
	x := roundExtended(uint128{hi.Uint64(), lo.Uint64()}.withStickyBit(rest.Sign() != 0), scale-shift, l.negative)
	if x.IsInf() || x.significand == 0 {
		return Extended{}, false
	}
	return x, true
}

// Append appends the text that INCRBYFLOAT stores: x rounded to 17 decimals,
// with no trailing zeros and never an exponent.
func (x Extended) Append(dst []byte) []byte {
	const one = 1e17 // in the last decimal's units
	if x.exponent > 0 {
		return x.appendLargeInteger(dst)
	}
	point := int(-x.exponent)
	whole := x.significand >> point
	fraction := uint128{lo: x.significand - whole<<point}.mul(one)
	fraction = fraction.shiftLeft(max(64-point, 0)).shiftRight(max(point-64, 0))
	decimals, _ := fraction.roundHigh()
	if decimals == one {
		whole, decimals = whole+1, 0
	}

	if x.negative && whole|decimals != 0 {
		dst = append(dst, '-')
	}
	dst = strconv.AppendUint(dst, whole, 10)
	if decimals == 0 {
		return dst
	}
	// Adding one pads the decimals with zeros, and its digit is replaced by the point.
	var buf [MaxIntLen]byte
	text := strconv.AppendUint(buf[:0], one+decimals, 10)
	text[0] = '.'
	return append(dst, bytes.TrimRight(text, "0")...)
}

func (x Extended) appendLargeInteger(dst []byte) []byte {
	if x.negative {
		dst = append(dst, '-')
	}
	if x.IsInf() {
		return append(dst, "inf"...)
	}
	n := new(big.Int).SetUint64(x.significand)
	return append(dst, n.Lsh(n, uint(x.exponent)).String()...)
}
