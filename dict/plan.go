package dict

import (
	"math"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
)

// entryStats summarize the entries that a new segment will hold.
type entryStats struct {
	count       int
	totalSize   int // with headers, as in an arena
	maxSize     int
	maxDataSize int // without the header
	// The bits that any shape has, and that any lacks. All shapes are equal if these are disjoint.
	setBits, clearBits shape
	hasSpill           bool
}

// add adds count entries of shape sh.
func (st *entryStats) add(sh shape, count int) {
	dataSize := sh.dataSize()
	size := dataSize + sh.headerSize()
	st.count += count
	st.totalSize += count * size
	st.maxSize, st.maxDataSize = max(st.maxSize, size), max(st.maxDataSize, dataSize)
	st.setBits, st.clearBits = st.setBits|sh, st.clearBits|^sh
	st.hasSpill = st.hasSpill || sh.classes().hasSpill()
}

func (st *entryStats) addSegment(s *segment) {
	if s.isUniform() && s.len() > 0 {
		st.add(s.format.shape, s.len())
		return
	}
	for _, e := range s.entries() {
		st.add(e.shape(), 1)
	}
}

// getStats summarizes the listed entries of s.
func (s *segment) getStats(list entryList) (st entryStats) {
	if s.isUniform() {
		st.add(s.format.shape, len(list.offsets))
		return st
	}
	for _, start := range list.offsets {
		st.add(readHeader(s.data, int(start)).shape(), 1)
	}
	return st
}

// chooseFormat returns the format of inline slots for the entries, or the zero format
// if they are not allowed, or could take more memory than an arena.
func (st *entryStats) chooseFormat(l limits) slotFormat {
	if st.count == 0 || st.hasSpill || st.maxDataSize > l.getInlineBytes() {
		return slotFormat{}
	}
	format := slotFormat{shape: st.setBits, width: uint8(max(st.maxDataSize, 1))}
	if st.setBits&st.clearBits != 0 {
		format = slotFormat{width: uint8(st.maxSize), hasHeaders: true}
	}
	// Bytes for each entry: a slot and its tag just after growth, when the load factor
	// is lowest, against an arena with its usual headroom and its index.
	const minLoad, arenaHeadroom, indexBytes = 0.755, 1.1, 4.2
	if float64(format.width+1)/minLoad > float64(st.totalSize)/float64(st.count)*arenaHeadroom+indexBytes {
		return slotFormat{}
	}
	return format
}

// A segmentPlan is the layout and the capacity of a new segment.
type segmentPlan struct {
	format     slotFormat
	entryCount int
	arenaBytes int
}

// planSegment plans a segment for the entries, with headroom.
func (st *entryStats) planSegment(l limits) segmentPlan {
	if format := st.chooseFormat(l); format.width != 0 {
		return segmentPlan{format: format, entryCount: format.addHeadroom(st.count)}
	}
	return st.planArena()
}

func (st *entryStats) planArena() segmentPlan {
	return segmentPlan{entryCount: st.count, arenaBytes: alloc.WithHeadroom(st.totalSize)}
}

// fitsSegment reports whether the plan is within the limits of one segment.
func (p segmentPlan) fitsSegment() bool {
	if p.format.width != 0 {
		return p.format.fitsSegment(p.entryCount)
	}
	return p.arenaBytes <= maxArenaBytes
}

// deferReplan keeps the arena s from being converted until its entryCount has doubled.
func (s *segment) deferReplan(entryCount int) {
	s.replanLen, s.resizeCount = uint16(min(2*entryCount, math.MaxUint16)), 0
}

// createSegment returns an empty segment. An arena may be smaller than planned, and
// then splits or overflows as it is filled.
func (p segmentPlan) createSegment(span hashtab.Span) *segment {
	s := &segment{format: p.format}
	s.index.Span, s.tags.Span = span, span
	if s.isInline() {
		s.allocateSlots(p.entryCount)
		return s
	}
	s.data = alloc.Bytes(min(p.arenaBytes, maxArenaBytes))
	s.index.Reset(p.entryCount)
	// Waiting for the length to double keeps a wide entry that is added and removed
	// repeatedly from converting the segment each time.
	s.deferReplan(p.entryCount)
	return s
}
