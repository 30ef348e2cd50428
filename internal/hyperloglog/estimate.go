package hyperloglog

import (
	"encoding/binary"
	"math"

	"github.com/minium/minium/internal/simd"
)

// A histogram counts the registers of each value.
type histogram simd.Histogram

// Count estimates the number of distinct strings.
func (s Sketch) Count() int64 {
	switch {
	case !IsCountStale(s):
		return int64(binary.LittleEndian.Uint64(s[cacheOffset:]))
	case s.isDense():
		return Count(s)
	}
	return s.countSparse()
}

func (s Sketch) countSparse() int64 {
	var h histogram
	for offset := headerSize; offset < len(s); {
		r := s.runAt(offset)
		h[r.rank] += r.len
		offset += r.size
	}
	return h.estimate()
}

func (u *union) count() int64 {
	h := histogram(simd.HistogramOf(u.registers[:]))
	return h.estimate()
}

// estimate is Otmar Ertl's improved estimator, which needs no table of biases.
// The conversions keep a compiler from fusing a product with a sum, so that every
// platform gives the same count.
func (h *histogram) estimate() int64 {
	const m, alpha = registerCount, 1 / (2 * math.Ln2)
	z := m * tau(1-float64(h[maxRank])/m)
	for rank := maxRank - 1; rank > 0; rank-- {
		z = (z + float64(h[rank])) / 2
	}
	z += float64(m * sigma(float64(h[0])/m))
	if count := math.Round(alpha * m * m / z); count < 1<<63 {
		return int64(count)
	}
	return math.MaxInt64
}

// sigma corrects for the registers that are still zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight, before := 1.0, -1.0; sum != before; weight *= 2 {
		x *= x
		before, sum = sum, sum+float64(x*weight)
	}
	return sum
}

// tau corrects for the registers that are at maxRank.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight, before := 0.5, -1.0; sum != before; weight /= 2 {
		x = math.Sqrt(x)
		before, sum = sum, sum-float64((1-x)*(1-x)*weight)
	}
	return sum / 3
}
