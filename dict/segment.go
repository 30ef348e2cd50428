package dict

import (
	"encoding/binary"
	"iter"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/unsafeconv"
)

// A segment holds the entries whose hashes are in one span, in one of two layouts.
// The fields of the other layout are zero, except that both indexes have the span.
type segment struct {
	data []byte // the slots or the arena
	// next is an overflow arena for the same span. It holds the outliers of an inline
	// segment, or what an arena cannot if colliding hashes prevent a split.
	next *segment

	format slotFormat
	tags   hashtab.Index[struct{}] // a slot's number locates its entry

	index        hashtab.Index[uint16] // offsets in the arena
	spills       [][]byte              // long keys and values; nil where one was deleted
	spillCount   int32                 // those that are not nil
	deletedBytes int32
	replanLen    uint16 // the length from which inline slots are considered again
	resizeCount  uint16 // values that have changed size; see [Dict.replanAfterResize]

	listIndex int32 // in Dict.segments
}

var (
	segmentBytes    = alloc.Of[segment]()
	spillHeaderSize = alloc.SizeOf[[]byte]()
)

func (s *segment) isInline() bool     { return s.format.width != 0 }
func (s *segment) isUniform() bool    { return s.isInline() && !s.format.hasHeaders }
func (s *segment) span() hashtab.Span { return s.index.Span }
func (s *segment) len() int           { return s.tags.Len() + s.index.Len() }
func (s *segment) slotCount() int     { return s.tags.Slots() + s.index.Slots() }

// heapBytes excludes the spilled bytes, which the Dict counts.
func (s *segment) heapBytes() int {
	return segmentBytes + cap(s.data) + s.tags.HeapBytes() + s.index.HeapBytes() + alloc.PointerSize(cap(s.spills)*spillHeaderSize)
}

// liveBytes returns the bytes of data that entries occupy.
func (s *segment) liveBytes() int {
	if s.isInline() {
		return s.tags.Len() * int(s.format.width)
	}
	return len(s.data) - int(s.deletedBytes)
}

// hasCapacity reports whether an entry of shape sh can be added with no rebuild.
func (s *segment) hasCapacity(sh shape) bool {
	if s.isInline() {
		return !s.tags.Full() && s.format.accepts(sh)
	}
	return !s.index.Full() && sh.size() <= cap(s.data)-len(s.data)
}

// wouldBeSparse reports whether data would be worth shrinking with addedBytes more in use.
func (s *segment) wouldBeSparse(addedBytes int) bool {
	if s.isInline() {
		return s.tags.Slots() > minShrinkSlots && s.tags.Len() < s.tags.Slots()/2
	}
	return cap(s.data) > minShrinkBytes && alloc.ShouldShrink(s.liveBytes()+addedBytes, cap(s.data))
}

// getOffset returns the start of the entry in a slot that is in use.
func (s *segment) getOffset(slot hashtab.Slot) int {
	if s.isInline() {
		return s.format.getOffset(slot)
	}
	return int(*s.index.Value(slot))
}

func (s *segment) readEntry(start int) entry {
	if s.isUniform() {
		return s.format.shape.locate(start)
	}
	return readHeader(s.data, start)
}

// entries yields each entry and its start, in the order of data.
func (s *segment) entries() iter.Seq2[int, entry] {
	return func(yield func(int, entry) bool) {
		if s.isInline() {
			s.tags.All()(func(slot hashtab.Slot, _ *struct{}) bool { // a range loop here would allocate
				start := s.format.getOffset(slot)
				return yield(start, s.readEntry(start))
			})
			return
		}
		for start := skipGaps(s.data, 0); start < len(s.data); {
			e := readHeader(s.data, start)
			if !yield(start, e) {
				return
			}
			start = skipGaps(s.data, e.end)
		}
	}
}

// getKey returns the stored form of the key of e.
func (s *segment) getKey(e entry) []byte {
	if e.classes.key() == classSpilled {
		return *s.getSpill(e.key)
	}
	return s.data[e.key:e.value:e.value]
}

// getValue returns the stored form of the value of e.
func (s *segment) getValue(e entry) []byte {
	if e.classes.value() == classSpilled {
		return *s.getSpill(e.value)
	}
	return s.data[e.value:e.end:e.end]
}

// getTextLen returns the length of the key and the value of e, as text.
func (s *segment) getTextLen(e entry) int {
	return getTextLen(s.getKey(e), e.classes.key()) + getTextLen(s.getValue(e), e.classes.value())
}

func (s *segment) getHash(e entry, hasher hashtab.Hasher) uint64 {
	if e.classes.key() == classSpilled {
		return binary.LittleEndian.Uint64(s.data[e.key+spillRefSize:])
	}
	return hasher.Hash(unsafeconv.String(s.data[e.key:e.value]))
}
