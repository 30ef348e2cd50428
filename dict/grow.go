package dict

import (
	"math"

	"github.com/minium/minium/internal/hashtab"
)

// Grow allocates capacity for n entries in all, like those that d has. Adding them then
// moves nothing and leaves no garbage, whereas growing in steps copies each entry
// several times.
//
// It rebuilds the whole table in O(n), so it suits a bulk load and not a Dict in use.
// It does nothing if d is empty, or has half of n entries already.
func (d *Dict) Grow(n int) {
	if d.len == 0 || d.len >= n/2 {
		return
	}
	var stats entryStats
	oldSegments := d.segments
	for _, s := range oldSegments {
		stats.addSegment(s)
		d.heapBytes -= s.heapBytes()
	}
	plan, depth := stats.planTable(n, d.limits)
	d.segments, d.inlineLen = make([]*segment, 0, 1<<depth), 0
	d.directory.Init(nil)
	d.createSegments(hashtab.Span{}, depth, plan)
	for _, s := range oldSegments {
		d.moveEntries(s)
	}
}

// planTable plans 2^depth equal segments for n entries like those in st. Each has two
// standard deviations of headroom, so that few overflow.
func (st *entryStats) planTable(n int, l limits) (plan segmentPlan, depth uint8) {
	format, meanSize := st.chooseFormat(l), float64(st.totalSize)/float64(st.count)
	for mean := float64(n); ; depth, mean = depth+1, mean/2 {
		if mean > maxArenaBytes {
			continue // too many for any layout, and the sizes below could overflow
		}
		upperBound := mean + 2*math.Sqrt(mean)
		plan = segmentPlan{entryCount: int(mean), arenaBytes: int(upperBound * meanSize)}
		if format.width != 0 {
			plan = segmentPlan{format: format, entryCount: int(upperBound)}
		}
		if plan.fitsSegment() {
			return plan, depth
		}
	}
}

// createSegments divides span among empty segments of the given depth.
func (d *Dict) createSegments(span hashtab.Span, depth uint8, plan segmentPlan) {
	if span.Depth < depth {
		d.directory.Split(span, nil, nil)
		low, high := span.Halves()
		d.createSegments(low, depth, plan)
		d.createSegments(high, depth, plan)
		return
	}
	s := plan.createSegment(span)
	d.directory.Replace(span, s)
	d.addSegment(s)
}

// Shrink releases capacity that [Dict.Grow] allocated and entries did not fill, in O(n).
// Deleting entries releases memory without it.
func (d *Dict) Shrink() {
	// A merge shortens the list, and moves only its last segments.
	for i := len(d.segments) - 1; i >= 0; i = min(i, len(d.segments)) - 1 {
		s := d.segments[i]
		if s.wouldBeSparse(0) || s.index.Sparse() || !s.isInline() && s.liveBytes() < cap(s.data)*3/4 {
			d.shrink(s, 0)
		}
	}
}
