package object

import (
	"fmt"
	"math"
	"strconv"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
)

// decimalBufferSize is the size of a stack buffer for the text of a typical sum.
const decimalBufferSize = 48

func addInt(text []byte, delta int64) (int64, error) {
	n, ok := number.ParseInt(text)
	if !ok {
		return 0, ErrNotInteger
	}
	if addOverflows(n, delta) {
		return 0, ErrOverflow
	}
	return n + delta, nil
}

func addOverflows(a, b int64) bool { return a+b < a != (b < 0) }

func parseExtended(text string) (number.Extended, error) {
	n, ok := number.ParseExtended(text)
	if !ok {
		return n, ErrNotFloat
	}
	return n, nil
}

func addExtended(text []byte, delta number.Extended) (number.Extended, error) {
	n, err := parseExtended(unsafeconv.String(text))
	n = n.Add(delta)
	if err == nil && n.IsInf() {
		err = ErrOverflow
	}
	return n, err
}

// parseStoredFloat reads back the text of a sum, so that 0.1 + 0.2 is the 0.3 that was stored.
func parseStoredFloat(text []byte) float64 {
	if len(text) == 0 {
		return 0
	}
	f, _ := strconv.ParseFloat(unsafeconv.String(text), 64) // too large a sum is an infinity
	return f
}

func (s *String) setInt(n int64) {
	var buf [number.MaxIntLen]byte
	_ = s.Set(unsafeconv.String(strconv.AppendInt(buf[:0], n, 10))) // a number is never too large
}

func (s *String) setExtended(n number.Extended) {
	var buf [decimalBufferSize]byte
	_ = s.Set(unsafeconv.String(n.Append(buf[:0]))) // a number is never too large
}

// Bounds limit a counter, whose numbers are int64, float64 or decimal text.
// The zero Bounds are those of the type.
type Bounds[N int64 | float64 | string] struct {
	Min, Max Optional[N]
	// Saturate clamps a sum to the bound that it exceeds. Otherwise such a sum is rejected.
	Saturate bool
}

// A Step is the outcome of a bounded increment.
type Step[N int64 | float64 | string] struct {
	Value   N    // the counter afterwards
	Applied N    // what was added to it
	Stored  bool // false if the sum was rejected
}

func (b Bounds[N]) newInvertedError() error {
	return fmt.Errorf("%w: Bounds.Min %.64s is above Bounds.Max %.64s", ErrArgument, fmt.Sprint(b.Min.Value), fmt.Sprint(b.Max.Value))
}

// IncrWithin adds delta to the string's integer unless the sum is out of
// bounds, which is no error. INCREX, O(1).
func (s *String) IncrWithin(delta int64, bounds Bounds[int64]) (Step[int64], error) {
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	if bounds.Min.OK {
		low = bounds.Min.Value
	}
	if bounds.Max.OK {
		high = bounds.Max.Value
	}
	if low > high {
		return Step[int64]{}, bounds.newInvertedError()
	}
	old, err := addInt(s.data, 0)
	if err != nil {
		return Step[int64]{}, err
	}

	sum := min(max(old+delta, low), high)
	overflows := addOverflows(old, delta)
	if overflows && delta > 0 {
		sum = high
	} else if overflows {
		sum = low
	}
	if (overflows || sum != old+delta) && !bounds.Saturate {
		return Step[int64]{Value: old}, nil
	}
	if sum-old < 0 != (sum < old) {
		return Step[int64]{}, ErrOverflow
	}
	s.setInt(sum)
	return Step[int64]{sum, sum - old, true}, nil
}

// IncrFloatWithin is [String.IncrDecimalWithin] for a float64. INCREX BYFLOAT, O(1).
func (s *String) IncrFloatWithin(delta float64, bounds Bounds[float64]) (Step[float64], error) {
	text := func(f float64) string { return strconv.FormatFloat(f, 'g', -1, 64) }
	step, err := s.IncrDecimalWithin(text(delta), Bounds[string]{
		Min:      Optional[string]{text(bounds.Min.Value), bounds.Min.OK},
		Max:      Optional[string]{text(bounds.Max.Value), bounds.Max.OK},
		Saturate: bounds.Saturate,
	})
	return Step[float64]{parseStoredFloat(unsafeconv.Bytes(step.Value)), parseStoredFloat(unsafeconv.Bytes(step.Applied)), step.Stored}, err
}

// IncrDecimalWithin is [String.IncrWithin] with the arithmetic of
// [String.IncrByDecimal]. INCREX BYFLOAT, O(1).
func (s *String) IncrDecimalWithin(delta string, bounds Bounds[string]) (Step[string], error) {
	var change, low, high, old number.Extended
	for _, operand := range [...]struct {
		parsed *number.Extended
		text   Optional[string]
	}{{&change, Some(delta)}, {&low, bounds.Min}, {&high, bounds.Max}, {&old, Some(unsafeconv.String(s.data))}} {
		var err error
		if *operand.parsed, err = parseExtended(operand.text.Value); operand.text.OK && err != nil {
			return Step[string]{}, err
		}
	}
	if bounds.Min.OK && bounds.Max.OK && low.Cmp(high) > 0 {
		return Step[string]{}, bounds.newInvertedError()
	}
	if change.IsInf() || old.IsInf() {
		return Step[string]{}, ErrOverflow
	}

	sum, within := old.Add(change), false
	switch {
	case bounds.Min.OK && sum.Cmp(low) < 0:
		sum = low
	case bounds.Max.OK && sum.Cmp(high) > 0:
		sum = high
	default:
		within = !sum.IsInf()
	}
	if !within && !bounds.Saturate {
		return Step[string]{Value: string(old.Append(nil)), Applied: "0"}, nil
	}
	applied := sum.Sub(old)
	if applied.IsInf() {
		return Step[string]{}, ErrOverflow
	}
	s.setExtended(sum)
	return Step[string]{s.Get(), string(applied.Append(nil)), true}, nil
}
