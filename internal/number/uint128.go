package number

import "math/bits"

// A uint128 holds a significand before it is rounded to 64 bits.
type uint128 struct{ hi, lo uint64 }

func (x uint128) add(y uint128) uint128 {
	lo, carry := bits.Add64(x.lo, y.lo, 0)
	return uint128{x.hi + y.hi + carry, lo}
}

func (x uint128) sub(y uint128) uint128 {
	lo, borrow := bits.Sub64(x.lo, y.lo, 0)
	return uint128{x.hi - y.hi - borrow, lo}
}

func (x uint128) mul(y uint64) uint128 {
	hi, lo := bits.Mul64(x.lo, y)
	return uint128{x.hi*y + hi, lo}
}

func (x uint128) leadingZeros() int {
	if x.hi == 0 {
		return 64 + bits.LeadingZeros64(x.lo)
	}
	return bits.LeadingZeros64(x.hi)
}

func (x uint128) shiftLeft(n int) uint128 {
	if n >= 64 {
		return uint128{x.lo << (n - 64), 0}
	}
	return uint128{x.hi<<n | x.lo>>(64-n), x.lo << n}
}

// shiftRight sets the sticky bit if it drops any set bit.
func (x uint128) shiftRight(n int) uint128 {
	shifted := uint128{0, x.hi >> max(n-64, 0)}
	if n < 64 {
		shifted = uint128{x.hi >> n, x.lo>>n | x.hi<<(64-n)}
	}
	return shifted.withStickyBit(shifted.shiftLeft(n) != x)
}

// withStickyBit sets the lowest bit if the exact value is slightly more than x,
// so that rounding can distinguish a tie from a near tie.
func (x uint128) withStickyBit(isInexact bool) uint128 {
	if isInexact {
		x.lo |= 1
	}
	return x
}

// roundHigh returns x / 2^64 to the nearest integer, a tie going to the even one.
func (x uint128) roundHigh() (n, carry uint64) {
	const half = 1 << 63
	if x.lo > half || x.lo == half && x.hi&1 == 1 {
		return bits.Add64(x.hi, 1, 0)
	}
	return x.hi, 0
}
