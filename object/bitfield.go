package object

import (
	"fmt"

	"github.com/minium/minium/internal/bitmap"
)

// A BitField is an integer at any bit offset of a Bitmap, highest bit first. Its
// methods make the steps of [Bitmap.Apply].
//
//	Unsigned(4, 100).OnOverflow(Saturate).IncrBy(1)
type BitField struct {
	field    bitmap.Field
	overflow Overflow
}

// Signed returns a field of 1 to 64 bits.
func Signed(width int, offset int64) BitField {
	return BitField{field: bitmap.Field{Offset: offset, Width: width, Signed: true}}
}

// Unsigned returns a field of 1 to 63 bits.
func Unsigned(width int, offset int64) BitField {
	return BitField{field: bitmap.Field{Offset: offset, Width: width}}
}

// An Overflow says how to handle a number that does not fit its BitField.
type Overflow uint8

// The choices. Wrap is the default.
const (
	Wrap     Overflow = iota // its low bits are kept
	Saturate                 // it is clamped to the field's minimum or maximum
	Fail                     // the step writes nothing and has no result
)

// OnOverflow returns the field with another choice of [Overflow].
func (f BitField) OnOverflow(overflow Overflow) BitField {
	f.overflow = overflow
	return f
}

// A BitStep is one read or write of a BitField.
type BitStep struct {
	target  BitField
	action  bitAction
	operand int64
}

type bitAction uint8

const (
	actionGet bitAction = iota
	actionSet
	actionIncrBy
)

// Get is the step whose result is the field's number.
func (f BitField) Get() BitStep { return BitStep{target: f} }

// Set is the step that stores n, and whose result is the old number. As in Redis,
// a negative n is too high for an unsigned field, not too low.
func (f BitField) Set(n int64) BitStep { return BitStep{f, actionSet, n} }

// IncrBy is the step that adds delta, and whose result is the new number.
func (f BitField) IncrBy(delta int64) BitStep { return BitStep{f, actionIncrBy, delta} }

// checkSteps returns the length in bytes that the steps' writes reach, which is
// zero if they only read, or the error that [Bitmap.Apply] would give.
func checkSteps(steps ...BitStep) (length int, err error) {
	for _, step := range steps {
		f := step.target.field
		switch err := checkBitOffset(f.Offset); {
		case err != nil:
			return 0, err
		case f.Width < 1 || f.Width > 64 || f.Width == 64 && !f.Signed:
			return 0, fmt.Errorf("%w: width is %d, and must be 1 to 64, or to 63 if unsigned", ErrArgument, f.Width)
		case step.target.overflow > Fail:
			return 0, fmt.Errorf("%w: overflow is %d, and must be Wrap, Saturate or Fail", ErrArgument, step.target.overflow)
		case step.action == actionGet:
		case f.End() > MaxLen:
			return 0, fmt.Errorf("the field at bit %d ends %w", f.Offset, ErrTooLarge)
		default:
			length = max(length, int(f.End()))
		}
	}
	return length, nil
}

// Apply runs the steps in order, and returns the result of each. The string first
// grows to hold every field that is to be written. BITFIELD, O(1) for each.
func (b Bitmap) Apply(steps ...BitStep) ([]Optional[int64], error) {
	results, _, err := b.applySteps(steps...)
	return results, err
}

// applySteps is [Bitmap.Apply], and also reports whether the string grew or any step
// changed its field.
func (b Bitmap) applySteps(steps ...BitStep) (results []Optional[int64], changed bool, err error) {
	length, err := checkSteps(steps...)
	if err != nil {
		return nil, false, err
	}
	changed = length > b.s.Len()
	if length > 0 { // read-only steps may run concurrently
		b.s.editBytes(length)
	}
	results = make([]Optional[int64], len(steps))
	for i, step := range steps {
		var wrote bool
		results[i], wrote = step.apply(b.s.data)
		changed = changed || wrote
	}
	return results, changed, nil
}

func (step BitStep) apply(data []byte) (result Optional[int64], changed bool) {
	f := step.target.field
	old := f.Get(data)
	var base int64
	switch step.action {
	case actionGet:
		return Some(old), false
	case actionIncrBy:
		base = old
	}
	n, fits := f.Add(base, step.operand)
	switch {
	case fits:
	case step.target.overflow == Fail:
		return Optional[int64]{}, false
	case step.target.overflow == Wrap:
		n = f.Wrap(base + step.operand)
	case step.action == actionSet && !f.Signed:
		_, n = f.Bounds()
	}
	f.Set(data, n)
	if step.action == actionSet {
		return Some(old), n != old
	}
	return Some(n), n != old
}
