package object

import (
	"fmt"
	"iter"
	"math"
	"strconv"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/sparse"
	"github.com/minium/minium/internal/unsafeconv"
)

const (
	// MaxIndex is the highest index of an Array.
	MaxIndex uint64 = math.MaxUint64 - 1
	// MaxSlots is the most slots that [Array.Range] returns.
	MaxSlots = 1_000_000
)

// An Array holds strings at indexes from 0 to [MaxIndex], with empty slots between them that
// use no memory. Unlike a List's, its elements never shift, and no index counts from the
// end. A range runs backward if it starts above its stop.
//
// It also has a cursor, at which [Array.Insert] and [Array.Ring] write.
type Array struct {
	elements sparse.Array
	cursor   uint64
}

// An Indexed is an element of an Array, with its index.
type Indexed struct {
	Index uint64
	Value string
}

// An IndexRange is the indexes from Start to Stop, both included.
type IndexRange struct{ Start, Stop uint64 }

// maxElements returns the number of indexes in the range, or [math.MaxInt] if more.
func (r IndexRange) maxElements() int {
	return int(min(max(r.Start, r.Stop)-min(r.Start, r.Stop), math.MaxInt-1)) + 1
}

var arrayBytes = alloc.Of[Array]()

// NewArray returns an empty Array.
func NewArray() *Array { return new(Array) }

// Type returns [TypeArray].
func (*Array) Type() Type { return TypeArray }

// Encoding returns sliced-array.
func (*Array) Encoding() Encoding { return EncodingSlicedArray }

// Len returns the number of elements. ARCOUNT, O(1).
func (a *Array) Len() int { return a.elements.Len() }

// Extent returns one more than the highest index in use, or zero. ARLEN, O(1).
func (a *Array) Extent() uint64 {
	if last, ok := a.elements.Last(); ok {
		return last + 1
	}
	return 0
}

// HeapBytes returns the heap that the array holds. O(1).
func (a *Array) HeapBytes() int { return arrayBytes + a.elements.HeapBytes() }

// Memory reports what the array costs. MEMORY USAGE, O(1).
func (a *Array) Memory() Usage { return newUsage(a, a.elements.Payload()) }

// Validate checks the array's invariants.
func (a *Array) Validate() error { return a.elements.Validate() }

func (a *Array) clone() Value { return &Array{a.elements.Clone(), a.cursor} }

func (*Array) viewInline() (inline.Format, []byte, bool) { return 0, nil, false }

// checkConsecutive validates values for consecutive indexes starting at index.
func checkConsecutive(index uint64, values ...string) error {
	if uint64(len(values)) > math.MaxUint64-index {
		return fmt.Errorf("%d values starting at index %d: %w", len(values), index, ErrIndex)
	}
	return checkLen(values...)
}

// Set stores values from an index on, and returns how many of their slots were
// empty. ARSET, O(1) for each.
func (a *Array) Set(index uint64, values ...string) (added int, err error) {
	if err := checkConsecutive(index, values...); err != nil {
		return 0, err
	}
	before := a.Len()
	a.elements.SetRun(index, values)
	return a.Len() - before, nil
}

// SetEach is [Array.Set] for elements at arbitrary indexes. ARMSET, O(1) for each.
func (a *Array) SetEach(elements ...Indexed) (added int, err error) {
	for _, element := range elements {
		if err := checkConsecutive(element.Index, element.Value); err != nil {
			return 0, err
		}
	}
	before := a.Len()
	for _, element := range elements {
		a.elements.Set(element.Index, element.Value)
	}
	return a.Len() - before, nil
}

// Get returns the value at an index. ARGET, O(1).
func (a *Array) Get(index uint64) (string, bool) {
	value, ok := a.elements.Get(index)
	return string(value), ok
}

// AppendValue appends the value at an index to dst. ARGET, O(1).
func (a *Array) AppendValue(dst []byte, index uint64) ([]byte, bool) {
	value, ok := a.elements.Get(index)
	return append(dst, value...), ok
}

func (a *Array) newCopier(count int) *unsafeconv.Copier {
	return newSizedCopier(a.elements.Payload(), a.Len(), min(count, a.Len()))
}

// GetEach returns the value at each index. ARMGET, O(1) for each.
func (a *Array) GetEach(indexes ...uint64) []Optional[string] {
	values, c := make([]Optional[string], len(indexes)), a.newCopier(len(indexes))
	for i, index := range indexes {
		if value, ok := a.elements.Get(index); len(value) > unsafeconv.MaxSmall {
			values[i] = Some(c.StringForName(strconv.FormatUint(index, 10), value))
		} else {
			values[i] = Optional[string]{c.String(value), ok}
		}
	}
	return values
}

// Range returns every slot from start to stop, empty or not, unless there are
// more than [MaxSlots]. ARGETRANGE, O(result).
func (a *Array) Range(start, stop uint64) ([]Optional[string], error) {
	count := IndexRange{start, stop}.maxElements()
	if count > MaxSlots {
		return nil, fmt.Errorf("%w: the range from start %d to stop %d has more than %d slots", ErrArgument, start, stop, MaxSlots)
	}
	slots := make([]Optional[string], count)
	a.fillSlots(slots, start, stop)
	return slots, nil
}

func (a *Array) fillSlots(slots []Optional[string], start, stop uint64) {
	c := a.newCopier(len(slots))
	for index, value := range a.elements.Between(start, stop) {
		slots[max(index, start)-min(index, start)] = Some(c.String(value))
	}
}

// Scan returns the elements from start to stop, and stops at limit unless that
// is zero. ARSCAN, O(result).
func (a *Array) Scan(start, stop uint64, limit int) ([]Indexed, error) {
	return a.Search(min(start, MaxIndex), min(stop, MaxIndex), ArraySearch{Limit: limit})
}

// ViewRange yields the elements from start to stop without copying. They are valid until the
// next write. O(result).
func (a *Array) ViewRange(start, stop uint64) iter.Seq2[uint64, []byte] {
	return a.elements.Between(start, stop)
}

// Remove empties slots, and returns how many were filled. ARDEL, O(1) for each.
func (a *Array) Remove(indexes ...uint64) (removed int) {
	for _, index := range indexes {
		removed += a.RemoveRanges(IndexRange{index, index})
	}
	return removed
}

// RemoveRanges is [Array.Remove] for ranges. Removing the last element resets the cursor.
// ARDELRANGE, O(ranges + removed).
func (a *Array) RemoveRanges(ranges ...IndexRange) (removed int) {
	for _, r := range ranges {
		removed += a.elements.Remove(min(r.Start, r.Stop), max(r.Start, r.Stop))
	}
	if a.Len() == 0 {
		a.cursor = 0
	}
	return removed
}

// ArrayInfo describes an Array and its layout. Elements are stored in slices of adjacent
// indexes, which are the leaves of a tree of branches.
type ArrayInfo struct {
	Len            int
	Extent, Cursor uint64

	SliceLen, Branches int
	// A dense slice is at least half full, and a sparse one is not.
	DenseSlices, DenseElements   int
	SparseSlices, SparseElements int
}

// Info describes the array. ARINFO, O(1).
func (a *Array) Info() ArrayInfo {
	layout := a.elements.Layout()
	return ArrayInfo{
		Len: a.Len(), Extent: a.Extent(), Cursor: a.cursor,
		SliceLen: sparse.SliceLen, Branches: layout.Branches,
		DenseSlices: layout.Dense.Slices, DenseElements: layout.Dense.Elements,
		SparseSlices: layout.Sparse.Slices, SparseElements: layout.Sparse.Elements,
	}
}
