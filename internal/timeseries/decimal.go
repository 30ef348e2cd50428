package timeseries

import (
	"encoding/binary"
	"math"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

const (
	// maxCorrection, in zigzag form, covers the rounding errors of a few additions.
	maxCorrection = 15
	// maxProbedInteger is low enough that a value seldom looks decimal by chance.
	maxProbedInteger = 1 << 44
	maxInteger       = 1 << 53
	probeStride      = 7 // odd, so that alternating values are all probed
	exceptionSize    = 1 + 8
)

// restoreBits must stay free of any multiplication, which could be fused with an addition.
func restoreBits(integer int64, power float64) uint64 {
	return math.Float64bits(float64(integer) / power)
}

// scaleValue reports false if value is not close to an integer below limit, divided by power.
func scaleValue(value, power, limit float64) (integer int64, correction uint64, ok bool) {
	scaled := value * power
	if !(math.Abs(scaled) < limit) { // also for NaN, whose conversion is not portable
		return 0, 0, false
	}
	integer = int64(math.RoundToEven(scaled))
	correction = encodeZigzag(int64(math.Float64bits(value) - restoreBits(integer, power)))
	return integer, correction, correction <= maxCorrection
}

// selectExponent returns the second highest exponent that the probed values need, because
// one exception is cheaper than a digit for all. It reports false if most are not decimal.
func selectExponent(samples []Sample) (exponent int, ok bool) {
	highest, decimalCount, probeCount := 0, 0, 0
	for i := 0; i < len(samples); i += probeStride {
		probeCount++
		for needed := exponent; needed < len(powersOfTen); needed++ {
			if _, _, ok := scaleValue(samples[i].Value, powersOfTen[needed], maxProbedInteger); ok {
				exponent, highest = max(exponent, min(highest, needed)), max(highest, needed)
				decimalCount++
				break
			}
		}
	}
	return exponent, 2*decimalCount > probeCount
}

// convertToDecimal fills c.integers, c.correction and c.exceptions. It reports false if the
// exceptions are too many.
func (c *codec) convertToDecimal(samples []Sample, exponent int) bool {
	c.exceptions = c.exceptions[:0]
	var previous int64
	power, integers, corrections := powersOfTen[exponent], c.integers[:len(samples)], c.correction[:len(samples)]
	for i, sample := range samples {
		integer, correction, ok := scaleValue(sample.Value, power, maxInteger)
		if !ok {
			c.exceptions = binary.LittleEndian.AppendUint64(append(c.exceptions, byte(i)), math.Float64bits(sample.Value))
			if correction == 0 { // it has no nearby integer
				integer = previous
			}
			correction = 0
		}
		integers[i], corrections[i], previous = integer, correction, integer
	}
	return len(c.exceptions)/exceptionSize <= len(samples)/2
}

// convertFromDecimal takes the integers' offsets from c.primary, and the rest from data.
func (c *codec) convertFromDecimal(samples []Sample, base int64, exponent int, data []byte) {
	exceptions, power := c.correction.decode(data, len(samples)), powersOfTen[exponent]
	offsets, corrections := c.primary[:len(samples)], c.correction[:len(samples)]
	for i := range samples {
		samples[i].Value = math.Float64frombits(restoreBits(base+int64(offsets[i]), power) + uint64(decodeZigzag(corrections[i])))
	}
	for ; len(exceptions) > 0; exceptions = exceptions[exceptionSize:] {
		samples[exceptions[0]].Value = math.Float64frombits(binary.LittleEndian.Uint64(exceptions[1:]))
	}
}
