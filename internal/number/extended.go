package number

import (
	"cmp"
	"math"
	"math/bits"
)

// An Extended is an x87 long double, the type in which Redis on x86-64 computes
// INCRBYFLOAT. It gives the same results on every platform. It has one zero,
// which is its zero value, and no NaN: an infinity replaces it.
type Extended struct {
	significand uint64 // its top bit is set, unless the number is zero
	exponent    int32  // the magnitude is significand × 2^exponent
	negative    bool
}

const (
	minExponent = -16445 // of the smallest subnormal number
	infExponent = 16384 - 63
)

func infinity(negative bool) Extended { return Extended{1 << 63, infExponent, negative} }

func extendedOfInt(n int64) Extended {
	if n == 0 {
		return Extended{}
	}
	magnitude := uint64(max(n, -n)) // the lowest int64 is its own negation, and its magnitude
	zeros := bits.LeadingZeros64(magnitude)
	return Extended{magnitude << zeros, int32(-zeros), n < 0}
}

// roundExtended returns the Extended nearest to x × 2^exponent.
func roundExtended(x uint128, exponent int, negative bool) Extended {
	zeros := x.leadingZeros()
	x, exponent = x.shiftLeft(zeros), exponent-zeros+64
	if exponent < minExponent {
		x, exponent = x.shiftRight(minExponent-exponent), minExponent
	}
	significand, carry := x.roundHigh()
	if significand >= 1<<63 && exponent < infExponent { // the common case
		return Extended{significand, int32(exponent), negative}
	}
	zeros = uint128{carry, significand}.leadingZeros()
	significand, exponent = uint128{carry, significand}.shiftLeft(zeros).hi, exponent-zeros+64
	switch {
	case significand == 0:
		return Extended{}
	case exponent >= infExponent:
		return infinity(negative)
	}
	return Extended{significand, int32(exponent), negative}
}

// IsInf reports whether x is not a finite number.
func (x Extended) IsInf() bool { return x.exponent == infExponent }

// Add returns x + y. It is infinite if either is.
func (x Extended) Add(y Extended) Extended {
	if x.cmpMagnitude(y) < 0 {
		x, y = y, x
	}
	if x.IsInf() || y.significand == 0 {
		return x
	}
	if sum, ok := x.addSameExponent(y); ok {
		return sum
	}
	// The top bit is reserved for a carry.
	larger := uint128{hi: x.significand}.shiftRight(1)
	smaller := uint128{hi: y.significand}.shiftRight(1 + int(x.exponent-y.exponent))
	if x.negative == y.negative {
		return roundExtended(larger.add(smaller), int(x.exponent)-63, x.negative)
	}
	return roundExtended(larger.sub(smaller), int(x.exponent)-63, x.negative)
}

// addSameExponent is the fast path of Add, which a running total takes: y is no
// larger than x, has its sign, and does not change its exponent.
func (x Extended) addSameExponent(y Extended) (Extended, bool) {
	gap := uint(x.exponent - y.exponent)
	if x.negative != y.negative || gap-1 >= 63 {
		return x, false
	}
	sum, carry := bits.Add64(x.significand, y.significand>>gap, 0)
	sum, roundingCarry := uint128{sum, y.significand << (64 - gap)}.roundHigh()
	x.significand = sum
	return x, carry|roundingCarry == 0
}

// Sub returns x - y. It is infinite if either is.
func (x Extended) Sub(y Extended) Extended {
	y.negative = !y.negative && y.significand != 0
	return x.Add(y)
}

// Cmp returns -1, 0 or +1 as x is less than, equal to or greater than y.
func (x Extended) Cmp(y Extended) int {
	order := 1
	if x.negative == y.negative {
		order = x.cmpMagnitude(y)
	}
	if x.negative {
		return -order
	}
	return order
}

func (x Extended) cmpMagnitude(y Extended) int {
	if x.exponent == y.exponent || x.significand == 0 || y.significand == 0 {
		return cmp.Compare(x.significand, y.significand)
	}
	return cmp.Compare(x.exponent, y.exponent)
}

// Float64 rounds x to a float64, which is infinite if x is beyond its range.
func (x Extended) Float64() float64 {
	f := math.Ldexp(float64(x.significand), int(x.exponent))
	if x.negative {
		return -f
	}
	return f
}
