package object

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/quicklist"
)

// A List is a sequence of strings.
type List struct {
	items quicklist.List // which switches between the two encodings itself
}

var (
	listBytes = alloc.Of[List]()
	listOps   = quicklist.Internal(access.Token{})
)

// NewList returns an empty List. Nil thresholds mean the defaults.
func NewList(thresholds *Thresholds) *List { return newPrivateFactory(thresholds).newList() }

func (f *Factory) newList() *List {
	limit, compact := f.limits().listLimit()
	if !compact {
		return new(f.adoptList(listOps.NewUnpacked(limit)))
	}
	return new(f.adoptList(quicklist.New(limit)))
}

func (f *Factory) borrowList(data []byte) List {
	limit, compact := f.limits().listLimit()
	if !compact && len(data) == 0 {
		return f.adoptList(listOps.NewUnpacked(limit))
	}
	return f.adoptList(listOps.Borrow(data, limit))
}

func (f *Factory) adoptList(items quicklist.List) List {
	items.SetCompressDepth(f.limits().ListCompressDepth)
	return List{items}
}

func (l *List) isBorrowed() bool { return listOps.IsBorrowed(&l.items) }

// Type returns [TypeList].
func (*List) Type() Type { return TypeList }

// Encoding returns listpack or quicklist.
func (l *List) Encoding() Encoding {
	if l.items.Packed() {
		return EncodingListpack
	}
	return EncodingQuicklist
}

// Len returns the number of elements. LLEN, O(1).
func (l *List) Len() int { return l.items.Len() }

// HeapBytes returns the heap that the list holds. O(1).
func (l *List) HeapBytes() int { return listBytes + l.items.HeapBytes() }

// Memory reports what the list costs. MEMORY USAGE, O(1).
func (l *List) Memory() Usage {
	usage := newUsage(l, l.items.Payload())
	if l.items.CompressedNodes() > 0 {
		usage.Layout = LayoutCompressed
	}
	return usage
}

// Compress is [quicklist.List.Compress].
func (l *List) Compress() { l.items.Compress() }

// Validate checks the list's invariants. O(n).
func (l *List) Validate() error { return l.items.Validate() }

func (l *List) clone() Value { return &List{l.items.Clone()} }

func (l *List) viewInline() (inline.Format, []byte, bool) {
	return inline.FormatList, listOps.ViewBytes(&l.items), l.items.Packed()
}

// Push adds each value in turn at one end, and returns the new length. LPUSH and
// RPUSH, O(1) for each.
func (l *List) Push(end End, values ...string) (int, error) {
	if err := checkLen(values...); err != nil {
		return 0, err
	}
	for _, value := range values {
		if end == Front {
			l.items.PushFront(value)
		} else {
			l.items.PushBack(value)
		}
	}
	return l.Len(), nil
}

// PushFront is [List.Push] at the front, so the last value comes first. LPUSH.
func (l *List) PushFront(values ...string) (int, error) { return l.Push(Front, values...) }

// PushBack is [List.Push] at the back. RPUSH.
func (l *List) PushBack(values ...string) (int, error) { return l.Push(Back, values...) }

// GetListItems returns the list's elements, for [quicklist.Internal].
func (internalOps) GetListItems(l *List) *quicklist.List { return &l.items }

// Pop removes and returns the element at one end. LPOP and RPOP, O(1).
func (l *List) Pop(end End) (value string, ok bool) {
	if end == Front {
		return l.items.PopFront()
	}
	return l.items.PopBack()
}

// PopFront is [List.Pop] at the front. LPOP.
func (l *List) PopFront() (value string, ok bool) { return l.Pop(Front) }

// PopBack is [List.Pop] at the back. RPOP.
func (l *List) PopBack() (value string, ok bool) { return l.Pop(Back) }

// PopN removes and returns up to count elements from one end, outermost first.
// LPOP and RPOP with a count, O(count).
func (l *List) PopN(end End, count int) ([]string, error) {
	if err := checkCount(count); err != nil {
		return nil, err
	}
	n := l.Len()
	count = min(count, n)
	var values []string
	if end == Front {
		values = l.items.Copy(0, count)
		l.items.RemoveFront(count)
	} else {
		values = l.items.Copy(n-count, n)
		slices.Reverse(values)
		l.items.RemoveBack(count)
	}
	return values, nil
}

func (l *List) resolveIndex(index int) int {
	if index < 0 {
		return index + l.Len()
	}
	return index
}

// Get returns the element at an index. LINDEX, O(log n).
func (l *List) Get(index int) (value string, ok bool) { return l.items.At(l.resolveIndex(index)) }

// AppendValue appends the element at an index to dst. LINDEX, O(log n).
func (l *List) AppendValue(dst []byte, index int) (_ []byte, ok bool) {
	return l.items.AppendAt(dst, l.resolveIndex(index))
}

// Set replaces the element at an index, or returns [ErrIndex]. LSET, O(log n).
func (l *List) Set(index int, value string) error {
	if err := checkLen(value); err != nil {
		return err
	}
	if !l.items.Set(l.resolveIndex(index), value) {
		return fmt.Errorf("%w: index %d in a list of length %d", ErrIndex, index, l.Len())
	}
	return nil
}

// Insert adds value on one side of the first element that equals pivot: Front
// is before it. It returns the list's length, and whether pivot was found.
// LINSERT, O(n).
func (l *List) Insert(side End, pivot, value string) (length int, found bool, err error) {
	if err := checkLen(value); err != nil {
		return 0, false, err
	}
	index, found := l.Index(pivot)
	if side == Back {
		index++
	}
	if found {
		l.items.Insert(index, value)
	}
	return l.Len(), found, nil
}

// Remove removes every element that equals value, and returns how many. LREM 0, O(n).
func (l *List) Remove(value string) int { return l.items.Remove(value, math.MaxInt) }

// RemoveN removes up to count elements that equal value, the nearest to one
// end, and returns how many. LREM, O(n).
func (l *List) RemoveN(from End, count int, value string) (int, error) {
	if err := checkCount(count); err != nil {
		return 0, err
	}
	if from == Front {
		return l.items.Remove(value, count), nil
	}
	return l.items.RemoveBackward(value, count), nil
}

// Trim keeps only the elements from start to stop, and returns how many it removed.
// LTRIM, O(removed).
func (l *List) Trim(start, stop int) (removed int) {
	n := l.Len()
	from, to := resolveRange(start, stop, n)
	l.items.RemoveBack(n - to)
	l.items.RemoveFront(from)
	return n - l.Len()
}

// Range returns the elements from start to stop. LRANGE, O(log n + result).
func (l *List) Range(start, stop int) []string {
	return l.items.Copy(resolveRange(start, stop, l.Len()))
}

// Index returns the index of the first element that equals value. LPOS, O(n).
func (l *List) Index(value string) (index int, ok bool) {
	for index := range l.items.Indexes(value, math.MaxInt) {
		return index, true
	}
	return 0, false
}

// A Search narrows [List.Indexes]. The zero Search finds every match, in order.
type Search struct {
	From   End // where to start
	Skip   int // how many matches to skip
	Count  int // the most matches to return, unless zero
	Within int // the most elements to compare, unless zero
}

// Indexes returns the index of each element that equals value. LPOS, O(n).
func (l *List) Indexes(value string, search Search) ([]int, error) {
	if err := checkCount(min(search.Skip, search.Count, search.Within)); err != nil {
		return nil, err
	}
	matches := l.items.Indexes
	if search.From == Back {
		matches = l.items.IndexesBackward
	}
	var indexes []int
	for index := range matches(value, cmp.Or(search.Within, math.MaxInt)) {
		if search.Skip > 0 {
			search.Skip--
			continue
		}
		indexes = append(indexes, index)
		if len(indexes) == search.Count {
			break
		}
	}
	return indexes, nil
}

// viewPacks yields the elements in order as listpacks, each valid until the next iteration.
func (l *List) viewPacks() iter.Seq[[]byte] { return listOps.ViewPacks(&l.items) }

// MeasurePacks returns the number of listpacks that viewPacks yields, the size of the
// largest, and the size of all. It decompresses none. O(nodes).
func (internalOps) MeasurePacks(l *List) (count, maxSize, totalSize int) {
	return listOps.MeasurePacks(&l.items)
}
