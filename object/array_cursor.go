package object

import (
	"cmp"
	"fmt"

	"github.com/minium/minium/internal/sparse"
	"github.com/minium/minium/internal/unsafeconv"
)

// Cursor returns the index at which [Array.Insert] will write. It starts at zero
// whatever [Array.Set] wrote, and is above [MaxIndex] once the indexes are exhausted.
// ARNEXT, O(1).
func (a *Array) Cursor() uint64 { return a.cursor }

// SetCursor moves the cursor. ARSEEK, O(1).
func (a *Array) SetCursor(index uint64) { a.cursor = index }

var errNoValues = fmt.Errorf("%w: values must not be empty", ErrArgument)

// Insert is [Array.Set] at the cursor, which it moves past the values. It
// returns the last index written. ARINSERT, O(1) for each.
func (a *Array) Insert(values ...string) (last uint64, err error) {
	if len(values) == 0 {
		return 0, errNoValues
	}
	if _, err := a.Set(a.cursor, values...); err != nil {
		return 0, err
	}
	a.cursor += uint64(len(values))
	return a.cursor - 1, nil
}

// Ring is [Array.Insert] within the indexes below size, wrapping around to
// overwrite the oldest values. A new size first moves the newest values that fit,
// up to the first empty slot, to the start. ARRING, O(1) for each, or O(size) to resize.
func (a *Array) Ring(size uint64, values ...string) (last uint64, err error) {
	switch {
	case size == 0:
		return 0, fmt.Errorf("%w: size must be positive, got 0", ErrArgument)
	case len(values) == 0:
		return 0, errNoValues
	}
	if err := checkLen(values...); err != nil {
		return 0, err
	}
	if a.needsResize(size) {
		a.linearizeRing(size)
	}
	for _, value := range values {
		last = a.cursor % size
		a.elements.Set(last, value)
		a.cursor = last + 1
	}
	return last, nil
}

// MeasureOverwritten returns the number and the total length of the values that
// [Array.Ring] overwrites if it needs no resize, those among values included. O(values).
func (internalOps) MeasureOverwritten(a *Array, size uint64, values []string) (count int, bytes int64) {
	for i := uint64(0); i < uint64(len(values)) && size > 0; i++ {
		if i >= size {
			count, bytes = count+1, bytes+int64(len(values[i-size]))
		} else if old, ok := a.elements.Get((a.cursor%size + i) % size); ok {
			count, bytes = count+1, bytes+int64(len(old))
		}
	}
	return count, bytes
}

// needsResize reports whether [Array.Ring] would have to move the elements: the ring
// is to shrink, or to grow after it has wrapped around. O(1).
func (a *Array) needsResize(size uint64) bool {
	extent := a.Extent()
	return size < extent || size > extent && 0 < a.cursor && a.cursor < extent
}

// linearizeRing keeps only the newest elements, at most size, oldest first from index 0.
func (a *Array) linearizeRing(size uint64) {
	extent := a.Extent()
	var newest [][]byte
	for index := (cmp.Or(a.cursor, extent) - 1) % extent; uint64(len(newest)) < min(size, extent); index = cmp.Or(index, extent) - 1 {
		value, ok := a.elements.Get(index)
		if !ok {
			break
		}
		newest = append(newest, value)
	}
	var kept sparse.Array
	for i := range newest {
		kept.Set(uint64(i), unsafeconv.String(newest[len(newest)-1-i]))
	}
	*a = Array{kept, uint64(len(newest))}
}

// Last returns the count slots before the cursor, oldest first, wrapping around
// as a ring does. With the cursor at zero they are the array's last slots. There
// are never more slots than elements. ARLASTITEMS, O(result).
func (a *Array) Last(count int) ([]Optional[string], error) {
	if err := checkCount(count); err != nil {
		return nil, err
	}
	slots := make([]Optional[string], min(count, a.Len()))
	for rest, end := slots, a.cursor; len(rest) > 0; end = 0 {
		end = cmp.Or(end, a.Extent())
		run := min(uint64(len(rest)), end)
		older := len(rest) - int(run)
		a.fillSlots(rest[older:], end-run, end-1)
		rest = rest[:older]
	}
	return slots, nil
}
