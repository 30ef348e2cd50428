package rdb

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"sync"
)

// Redis keeps an array's element as a number if printing the number gives the text
// back. It prints by Grisu2 (Loitsch, 2010), whose digits are not always the
// shortest, so only the same method restores every such element byte for byte.

// appendArrayFloat appends a finite number as a plain decimal, with a point.
func appendArrayFloat(dst []byte, f float64) []byte {
	if f == math.Trunc(f) && math.Abs(f) <= 1<<62 {
		return strconv.AppendFloat(dst, f, 'f', 1, 64)
	}
	if f < 0 {
		dst = append(dst, '-')
	}
	significand, exponent := grisu2(math.Abs(f))
	var buf [20]byte
	digits := strconv.AppendUint(buf[:0], significand, 10)
	point := len(digits) + exponent
	for i := min(point-1, 0); i < max(point+1, len(digits)); i++ {
		if i == point {
			dst = append(dst, '.')
		}
		if 0 <= i && i < len(digits) {
			dst = append(dst, digits[i])
		} else {
			dst = append(dst, '0')
		}
	}
	return dst
}

// A cachedPower is 10^decimal, which is about fraction × 2^binary.
type cachedPower struct {
	fraction        uint64
	binary, decimal int
}

const firstPower, lastPower, powerStep = -348, 340, 8

var getCachedPowers = sync.OnceValue(func() (table []cachedPower) {
	for k := firstPower; k <= lastPower; k += powerStep {
		exact, _ := new(big.Rat).SetString("1e" + strconv.Itoa(k))
		var fraction big.Float
		binary := new(big.Float).SetPrec(64).SetRat(exact).MantExp(&fraction) - 64
		word, _ := fraction.SetMantExp(&fraction, 64).Uint64()
		table = append(table, cachedPower{word, binary, k})
	}
	return table
})

// findCachedPower returns a power that leaves 32 to 60 bits after the point, when it
// multiplies a word times 2^binary.
func findCachedPower(binary int) (p cachedPower, point int) {
	for i := (int(-float64(binary+87)*(math.Ln2/math.Ln10)) - firstPower) / powerStep; ; {
		p = getCachedPowers()[i]
		point = -(binary + p.binary + 64)
		switch {
		case point > 60:
			i++
		case point < 32:
			i--
		default:
			return p, point
		}
	}
}

func (p cachedPower) multiply(x uint64) uint64 {
	high, low := bits.Mul64(x, p.fraction)
	return high + low>>63
}

// grisu2 returns digits × 10^exponent that read back as f, which is positive.
func grisu2(f float64) (digits uint64, exponent int) {
	const hidden = 1 << 52
	word := math.Float64bits(f)
	mantissa, binary := word%hidden, max(int(word/hidden), 1)-1075
	if word >= hidden {
		mantissa += hidden
	}
	// Anything between low and high rounds to f.
	low, mid, high := 4*mantissa-2, 4*mantissa, 4*mantissa+2
	if mantissa == hidden {
		low++
	}
	shift := bits.LeadingZeros64(high)
	p, point := findCachedPower(binary - 2 - shift)
	low, mid, high = p.multiply(low<<shift)+1, p.multiply(mid<<shift), p.multiply(high<<shift)-1

	// Take the digits of high until what is omitted is within the interval.
	width, target := high-low, high-mid
	whole, unit := high>>point, uint64(1)<<point
	digits, rest := whole, high%unit
	for scale, dropped := uint64(1e9), 9; scale > 0; scale, dropped = scale/10, dropped-1 {
		if left := whole%scale<<point + rest; left <= width {
			return roundTowardTarget(whole/scale, left, scale<<point, target, width), dropped - p.decimal
		}
	}
	for exponent = -p.decimal; rest >= width; exponent-- {
		rest, width, target = 10*rest, 10*width, 10*target
		digits, rest = 10*digits+rest>>point, rest%unit
	}
	return roundTowardTarget(digits, rest, unit, target, width), exponent
}

// roundTowardTarget lowers digits while that keeps them in the interval and brings them closer
// to the number. Rest, target and width are how far below the interval's top the
// digits, the number and the bottom lie.
func roundTowardTarget(digits, rest, unit, target, width uint64) uint64 {
	for rest < target && width-rest >= unit && (rest+unit < target || target-rest > rest+unit-target) {
		digits, rest = digits-1, rest+unit
	}
	return digits
}
