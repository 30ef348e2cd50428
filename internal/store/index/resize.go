package index

import (
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/pagealloc"
	"github.com/minium/minium/internal/store/seqlock"
)

// Load factors, in percent. The small step from a new segment to a full one keeps
// the index near 7 bytes a key, at the price of hashing each key about four times.
const (
	minLoad     = 40
	initialLoad = 70
	maxLoad     = 90
	// firstSegmentLoad is higher because a small shard loses more to its open pages.
	firstSegmentLoad = 87
)

// maxSegmentSize bounds the pause of a resize to about 5,000 hashes.
const maxSegmentSize = 32 << 10

// sizeFor returns the bytes in which count addresses give a load factor.
func sizeFor(count, load int) int {
	slotsPerGroup := slotCount * int64(load)
	return max(int((int64(count)*100+slotsPerGroup-1)/slotsPerGroup), 1) * groupSize
}

func countAt(size, load int) int { return int(int64(size/groupSize*slotCount) * int64(load) / 100) }

func newSegment(owner Owner, span hashtab.Span, size int) *segment {
	block, mapped := owner.AllocBlock((size + groupSize - 1) &^ (groupSize - 1))
	s := &segment{groups: block, mapped: mapped, span: span, minCount: countAt(len(block), minLoad), maxCount: countAt(len(block), maxLoad)}
	if len(block) == groupSize {
		s.minCount = 0
	}
	seqlock.StoreBarrier() // a reader must not get the pointer before the fields
	return s
}

// grow replaces s by one or two segments that hold count addresses.
func (x *Index) grow(owner Owner, s *segment, count int) {
	size := sizeFor(count, initialLoad)
	if s.span.Depth == 0 && size > maxSegmentSize/4 {
		size = sizeFor(count, firstSegmentLoad)
	}
	if size <= maxSegmentSize || !x.directory.CanSplit(s.span) {
		x.rebuild(owner, s.span, size, s)
		return
	}
	x.split(owner, s, size/2)
}

// split replaces s by two segments of at least size bytes.
func (x *Index) split(owner Owner, s *segment, size int) {
	lowSpan, highSpan := s.span.Halves()
	halves := [2]*segment{newSegment(owner, lowSpan, size), newSegment(owner, highSpan, size)}
	x.directory.Split(s.span, halves[0], halves[1])
	x.publish()
	// Insert grows a half that gets far more than its share.
	s.forEachEntry(owner, 0, len(s.groups), func(hash uint64, address uint32) { x.Insert(owner, hash, address) })
	s.free(owner)
}

// rebuild replaces one segment, or the two halves of span, by one of size bytes.
func (x *Index) rebuild(owner Owner, span hashtab.Span, size int, sources ...*segment) {
	rebuilt := newSegment(owner, span, size)
	for _, source := range sources {
		source.forEachEntry(owner, 0, len(source.groups), rebuilt.insert)
		source.free(owner)
	}
	if len(sources) == 1 {
		x.directory.Replace(span, rebuilt)
	} else {
		x.directory.Merge(span, rebuilt)
	}
	x.publish()
}

func (x *Index) shrink(owner Owner, s *segment) {
	merged := false
	for s.span.Depth > 0 {
		buddy := x.directory.At(s.span.Buddy().First)
		size := sizeFor(s.count+buddy.count, initialLoad)
		if buddy.span.Depth != s.span.Depth || size > maxSegmentSize/2 {
			break
		}
		x.rebuild(owner, s.span.Parent(), size, s, buddy)
		s, merged = x.directory.At(s.span.First), true
	}
	switch {
	case s.count == 0 && s.span.Depth == 0:
		x.Clear(owner)
	case !merged:
		x.rebuild(owner, s.span, sizeFor(s.count, initialLoad), s)
	}
}

// reservedLoad leaves a margin for the variance of each segment's share.
const reservedLoad = 80

// Reserve makes capacity for count addresses in all.
func (x *Index) Reserve(owner Owner, count int) {
	for hash := uint64(0); ; {
		s := x.directory.At(hash)
		share := count >> s.span.Depth
		switch size := sizeFor(share, reservedLoad); {
		case size > maxSegmentSize && x.directory.CanSplit(s.span):
			x.split(owner, s, min(size/2, max(len(s.groups), groupSize)))
			continue
		case share > s.maxCount:
			x.rebuild(owner, s.span, size, s)
		}
		hash = s.span.Last() + 1
		if hash == 0 {
			return
		}
	}
}

// ShrinkToFit rebuilds each segment that would then be smaller.
func (x *Index) ShrinkToFit(owner Owner) {
	for hash := uint64(0); ; {
		s := x.directory.At(hash)
		if size := sizeFor(s.count+1, maxLoad-1); size+min(size/8, pagealloc.Unit) < len(s.groups) {
			x.rebuild(owner, s.span, size, s)
		}
		hash = s.span.Last() + 1
		if hash == 0 {
			return
		}
	}
}
