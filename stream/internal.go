package stream

import (
	"iter"
	"math"
	"time"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/compress"
)

// Internal gives this module's other packages access to a stream's RDB form and to
// estimates of cost. Only they can name its parameter, and its result may change in any
// release.
func Internal(access.Token) internalOps { return internalOps{} } //nolint:revive // the type is hidden on purpose

type internalOps struct{}

// NewBuilder returns an empty builder.
func (internalOps) NewBuilder() *builder { return new(builder) }

// ViewBlocks yields the blocks in order, for a writer of Redis's format. The stream must
// not change meanwhile.
//
// With [Stream.Info], [Stream.Groups], [Group.Consumers], [Group.Pending],
// [Group.Released] and [Stream.Producers] it gives all that a builder takes.
func (internalOps) ViewBlocks(s *Stream) iter.Seq[blockView] {
	return func(yield func(blockView) bool) {
		for slot := range iterateSlots(&s.blocks, ID{}) {
			if !yield(blockView{slot.block}) {
				return
			}
		}
	}
}

// EstimateRDBSize returns about the size of the stream in Redis's format. O(blocks).
func (internalOps) EstimateRDBSize(s *Stream) int {
	const nodeFrameBytes, maxEntryOverhead = 24, 32
	var nodeBytes int64
	for slot := range iterateSlots(&s.blocks, ID{}) {
		nodeBytes += int64(slot.block.redisNodeBytes)
	}
	// The nodes' sizes include deleted entries, and the payload includes shared names.
	size := min(nodeBytes, int64(s.payload)+maxEntryOverhead*int64(s.len)) + nodeFrameBytes*int64(s.Blocks())
	if s.groups != nil {
		size += 2 * int64(s.groups.heap)
	}
	if s.tokens != nil {
		size += int64(s.tokens.heap)
	}
	return int(min(size, math.MaxInt/2))
}

// PendingBytes returns about the most heap that idCount pending IDs take, for a caller
// that reserves memory before a read.
func (internalOps) PendingBytes(idCount int) int64 {
	const bytesPerID = 24
	return int64(idCount) * bytesPerID
}

// LimitFromCount converts a Count option, for which zero or less means no limit.
func (internalOps) LimitFromCount(count int) int { return limitFromCount(count) }

// CountNewPending returns at most how many IDs [Group.Read] would now add to the pending
// list. O(log n + count/100).
func (internalOps) CountNewPending(h Group, opts ReadOptions) int {
	g := h.find()
	if g == nil || opts.NoAck {
		return 0
	}
	return h.stream.countAtMost(After(g.lastDelivered).Limit(limitFromCount(opts.Count)))
}

// These reads end after the first entry for which hasCapacity, unless it is nil, returns false.

// RangeWhile is [Stream.Range].
func (internalOps) RangeWhile(s *Stream, r Range, hasCapacity func(Message) bool) []Entry {
	if hasCapacity == nil {
		return s.Range(r)
	}
	var list entryList
	list.setSizeHint(s, r)
	s.walk(r, compress.Scratch{}, func(v View) bool {
		return list.add(v) && hasCapacity(Message{Entry: list.entries[len(list.entries)-1]})
	})
	return list.entries
}

// ReadWhile is [Group.Read].
func (internalOps) ReadWhile(h Group, now time.Time, consumer string, opts ReadOptions, hasCapacity func(Message) bool) ([]Message, error) {
	return h.read(now, consumer, opts, hasCapacity)
}

// RereadWhile is [Group.Reread].
func (internalOps) RereadWhile(h Group, now time.Time, consumer string, r Range, hasCapacity func(Message) bool) ([]Message, error) {
	return h.reread(now, consumer, r, hasCapacity)
}

// MeasureRange returns about the heap that copies of the entries in r would take:
// in all, and for the largest. It copies nothing. O(log n) plus the entries in r.
func (internalOps) MeasureRange(s *Stream, r Range) (totalBytes, largestBytes int64) {
	s.walk(r, compress.Scratch{}, func(v View) bool {
		bytes := v.copyBytes()
		totalBytes, largestBytes = totalBytes+bytes, max(largestBytes, bytes)
		return true
	})
	return totalBytes, largestBytes
}

// TrimMayExceed reports whether t may have to examine more than n entries, for a
// caller that locks differently for long operations. O(log n + groups).
func (internalOps) TrimMayExceed(s *Stream, t Trim, n int) bool {
	switch {
	case t.by == byID:
		return s.countAtMost(Range{}.Before(t.minID).Limit(n+1)) > n
	case t.by != byLen || s.len < t.maxLen:
		return false
	}
	// It scans each entry that is pending, however few it removes.
	pendingCount := 0
	if t.refs == OnlyAcked && s.groups != nil {
		for _, g := range iterateRecords(&s.groups.byName) {
			pendingCount += g.pending.len
		}
	}
	return s.len-t.maxLen+pendingCount > n
}

// SaveMemory returns t for a caller that is out of memory. Even if approximate, it removes
// single entries, and an addition with it reuses the space of a short stream's only block.
func (internalOps) SaveMemory(t Trim) Trim {
	t.savesMemory = true
	return t
}

// MeasureDisplaced measures the entries that t selects once one more is added, among the
// oldest maxCount: their names and values, and overhead for each of those. An approximate
// t may defer their removal. O(log n + entries examined).
func (internalOps) MeasureDisplaced(s *Stream, t Trim, overhead, maxCount int) (bytes int64) {
	length, maxRemovals := s.len+1, t.maxRemovals(s.Limits())
	s.walk(Range{}.Through(s.lastToTrim(t.refs)).Limit(maxCount), compress.Scratch{}, func(v View) bool {
		if !t.shouldRemove(v.ID, length) || int(v.block.len) >= maxRemovals {
			return false
		}
		if t.refs != OnlyAcked || s.applyRefPolicy(v.ID, OnlyAcked) {
			bytes, length = bytes+int64(v.payload()+2*v.count*overhead), length-1
		}
		return true
	})
	return bytes
}
