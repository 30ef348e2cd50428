package dict

import (
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
)

const (
	// A large segment grows in steps of 8 KiB up to this size. That is the allocator's page,
	// so a segment fragments no span, and a step is at most a quarter.
	maxInlineBytes = 80 << 10

	// maxInlineSlots bounds the pause of a rebuild, and the number of steps between two
	// splits, if the slots are narrow.
	maxInlineSlots = 8 << 10

	// This many slots are kept, however few are in use.
	minShrinkSlots = 4 * hashtab.GroupSize

	// The maximum load factor. It is higher than that of an arena's index, because an
	// empty slot costs a whole entry, and a long probe reads only tags.
	maxLoadNumerator   = 29
	maxLoadDenominator = 32
)

// A slotFormat describes the slots of an inline segment. The zero value means an arena.
type slotFormat struct {
	shape      shape // of every entry, unless hasHeaders
	width      uint8
	hasHeaders bool // each slot has an entry as an arena stores it, then padding
}

func (f slotFormat) getOffset(slot hashtab.Slot) int { return int(slot) * int(f.width) }

// accepts reports whether a slot can hold an entry of shape sh.
func (f slotFormat) accepts(sh shape) bool {
	if f.hasHeaders {
		return sh.size() <= int(f.width) && !sh.classes().hasSpill()
	}
	return sh == f.shape
}

// canOverflow reports whether the inline segment s should keep its format, and store an
// entry of shape sh in its overflow arena. A few outliers then cost only their own size,
// where a conversion would add memory for every entry.
func (s *segment) canOverflow(sh shape) bool {
	const minLen, entriesPerOutlier = 1024, 32
	return s.len() >= minLen && (s.next == nil || s.next.len() < s.len()/entriesPerOutlier && s.next.canAppend(sh.size()))
}

// countGroups returns the fewest groups of slots that can hold entryCount entries.
func countGroups(entryCount int) int {
	return entryCount*maxLoadDenominator/maxLoadNumerator/hashtab.GroupSize + 1
}

// addHeadroom returns the number of entries to allocate slots for if entryCount are
// present. Rounding up to a size class adds about as much again.
func (f slotFormat) addHeadroom(entryCount int) int {
	// Narrow slots save enough over an arena to grow as fast as its index while they are few.
	const maxNarrowWidth, maxFewEntries = 9, 2000
	if f.width <= maxNarrowWidth && entryCount <= maxFewEntries {
		return entryCount + entryCount/5
	}
	return entryCount + entryCount/12
}

// fitsSegment reports whether one segment may have slots for entryCount entries.
func (f slotFormat) fitsSegment(entryCount int) bool {
	slotCount := countGroups(entryCount) * hashtab.GroupSize
	return slotCount <= maxInlineSlots && slotCount*int(f.width) <= maxInlineBytes
}

// allocateSlots gives s empty slots for at least entryCount entries.
func (s *segment) allocateSlots(entryCount int) {
	groupBytes := hashtab.GroupSize * int(s.format.width)
	data := alloc.Bytes(countGroups(entryCount) * groupBytes)
	groupCount := cap(data) / groupBytes
	s.data = data[:groupCount*groupBytes]
	s.tags.Allocate(groupCount, groupCount*hashtab.GroupSize*maxLoadNumerator/maxLoadDenominator)
}
