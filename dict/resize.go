package dict

import (
	"math/bits"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
)

// Two halves merge at half of what an arena holds after a split, so that a size that
// oscillates does not split and merge in turn.
const maxMergeBytes = maxArenaBytes / 4

func (d *Dict) createFirstSegment() {
	if d.hasher == (hashtab.Hasher{}) {
		d.hasher = hashtab.NewHasher(0)
	}
	first := new(segment) // with no capacity, so the first entry decides its layout
	first.index.Reset(0)
	d.directory.Init(first)
	d.addSegment(first)
}

// ensureCapacity returns a segment that owns hash and has capacity for an entry of shape sh.
func (d *Dict) ensureCapacity(hash uint64, sh shape) *segment {
	for {
		switch s := d.directory.At(hash); {
		case s.hasCapacity(sh):
			return s
		case s.isInline() && !s.format.accepts(sh) && s.canOverflow(sh):
			return d.growChain(d.ensureNext(s, sh), sh)
		case s.isInline():
			d.growInline(s, sh)
		case s.next != nil:
			return d.growChain(s, sh)
		case !s.canAppend(sh.size()) && d.directory.CanSplit(s.span()):
			d.split(s)
		case s.len() < int(s.replanLen) || !d.tryInline(s, sh):
			return d.growChain(s, sh)
		}
	}
}

// growInline takes one step towards capacity for sh: it resizes, converts or splits s.
func (d *Dict) growInline(s *segment, sh shape) {
	canSplit := d.directory.CanSplit(s.span())
	if entryCount := s.format.addHeadroom(s.len() + 1); s.format.accepts(sh) {
		if s.format.fitsSegment(entryCount) || !canSplit {
			d.updateSegment(s, func() { s.resizeSlots(entryCount, d.hasher) })
		} else {
			d.split(s)
		}
		return
	}
	var stats entryStats
	stats.addSegment(s)
	if s.next != nil {
		stats.addSegment(s.next)
	}
	stats.add(sh, 1)
	if plan := stats.planSegment(d.limits); plan.fitsSegment() || !canSplit {
		d.convert(s, plan)
	} else {
		d.split(s)
	}
}

// tryInline converts the arena s to inline slots, if they suit its entries and sh.
func (d *Dict) tryInline(s *segment, sh shape) bool {
	var stats entryStats
	stats.addSegment(s)
	stats.add(sh, 1)
	plan := stats.planSegment(d.limits)
	if plan.format.width == 0 {
		s.deferReplan(stats.count)
		return false
	}
	d.convert(s, plan)
	return true
}

// growChain makes capacity for sh in the arena s or, if that is full, in its overflow chain.
func (d *Dict) growChain(s *segment, sh shape) *segment {
	for !s.canAppend(sh.size()) {
		s = d.ensureNext(s, sh)
	}
	d.updateSegment(s, func() { s.growArena(sh.size(), d.hasher) })
	return s
}

// ensureNext returns s.next, which it creates for an entry of shape sh if needed.
func (d *Dict) ensureNext(s *segment, sh shape) *segment {
	if s.next == nil {
		s.next = segmentPlan{arenaBytes: sh.size()}.createSegment(s.span())
		d.addSegment(s.next)
	}
	return s.next
}

// shrink merges s if it can, and otherwise releases its unused memory. An arena keeps
// capacity for reservedBytes more.
func (d *Dict) shrink(s *segment, reservedBytes int) {
	switch {
	case d.unlinkEmpty(s) || d.merge(s):
	case !s.isInline():
		d.updateSegment(s, func() { s.shrinkArena(reservedBytes, d.hasher) })
	case s.tags.Slots() > minShrinkSlots:
		d.updateSegment(s, func() { s.resizeSlots(s.format.addHeadroom(s.len()), d.hasher) })
	}
}

// convert replaces s by a segment with another layout.
func (d *Dict) convert(s *segment, plan segmentPlan) {
	converted := plan.createSegment(s.span())
	d.directory.Replace(s.span(), converted)
	d.removeSegment(s)
	d.addSegment(converted)
	d.moveEntries(s)
	d.moveOverflow(s)
}

// moveOverflow removes the overflow arena of a segment that d no longer lists, if it
// has one, and moves its entries.
func (d *Dict) moveOverflow(s *segment) {
	if s.next != nil {
		d.removeSegment(s.next)
		d.moveEntries(s.next)
	}
}

// moveEntries moves every entry of a segment that d no longer lists.
func (d *Dict) moveEntries(from *segment) {
	for _, e := range from.entries() {
		d.moveEntry(from, e, from.getHash(e, d.hasher))
	}
}

// merge joins s with its buddy, and the result with its own, while they are small.
func (d *Dict) merge(s *segment) (merged bool) {
	for s.span().Depth > 0 {
		span := s.span()
		buddy := d.directory.At(span.Buddy().First)
		if buddy.span().Depth != span.Depth || s.liveBytes()+buddy.liveBytes() >= maxMergeBytes ||
			buddy.next != nil || d.directory.At(span.First).next != nil {
			break
		}
		var stats entryStats
		stats.addSegment(s)
		stats.addSegment(buddy)
		parent := stats.planSegment(d.limits).createSegment(span.Parent())
		d.directory.Merge(span.Parent(), parent)
		d.removeSegment(s)
		d.removeSegment(buddy)
		d.addSegment(parent)
		d.moveEntries(s)
		d.moveEntries(buddy)
		s, merged = d.directory.At(span.First), true
	}
	return merged
}

// unlinkEmpty drops s if it is empty and shares its span with other segments.
func (d *Dict) unlinkEmpty(s *segment) bool {
	span := s.span()
	previous := d.directory.At(span.First)
	if s.len() > 0 || previous.next == nil {
		return false
	}
	if previous == s {
		d.directory.Replace(span, s.next)
	} else {
		for previous.next != s {
			previous = previous.next
		}
		previous.next = s.next
	}
	d.removeSegment(s)
	d.merge(d.directory.At(span.First))
	return true
}

// updateSegment accounts for a change to the capacity of s.
func (d *Dict) updateSegment(s *segment, change func()) {
	d.heapBytes -= s.heapBytes()
	change()
	d.heapBytes += s.heapBytes()
	d.updateMaxIndexSlots(s)
}

func (d *Dict) addSegment(s *segment) {
	s.listIndex = int32(len(d.segments))
	d.segments = append(d.segments, s)
	d.heapBytes += s.heapBytes()
	d.inlineLen += s.tags.Len()
	d.updateMaxIndexSlots(s)
	d.updateListBytes()
}

func (d *Dict) removeSegment(s *segment) {
	last := len(d.segments) - 1
	d.segments[last].listIndex = s.listIndex
	d.segments[s.listIndex] = d.segments[last]
	d.segments = slices.Delete(d.segments, last, last+1)
	if len(d.segments) < cap(d.segments)/4 {
		d.segments = slices.Clone(d.segments)
	}
	d.heapBytes -= s.heapBytes()
	d.inlineLen -= s.tags.Len()
	d.updateListBytes()
}

// updateListBytes must follow a change to the directory or the list of segments.
func (d *Dict) updateListBytes() {
	d.listBytes = int32(d.directory.HeapBytes() + alloc.PointerSize(cap(d.segments)*bits.UintSize/8))
}

// updateMaxIndexSlots keeps d.maxIndexSlots at or above the size of every index. It finds
// the true maximum once in as many calls as there are segments: O(1) amortized.
func (d *Dict) updateMaxIndexSlots(changed *segment) {
	d.maxIndexSlots = max(d.maxIndexSlots, int32(changed.slotCount()))
	d.maxIndexSlotsAge++
	if int(d.maxIndexSlotsAge) < len(d.segments) {
		return
	}
	d.maxIndexSlots, d.maxIndexSlotsAge = 0, 0
	for _, s := range d.segments {
		d.maxIndexSlots = max(d.maxIndexSlots, int32(s.slotCount()))
	}
}
