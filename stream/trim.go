package stream

import (
	"fmt"
	"math"
)

// A Trim selects which of the oldest entries to remove. The zero value removes none.
//
//	stream.MaxLen(1000).Approx().Refs(stream.OnlyAcked)
type Trim struct {
	minID   ID
	maxLen  int
	limit   int
	by      trimBy
	refs    RefPolicy
	approx  bool
	limited bool
	// savesMemory puts memory before Redis's block boundaries, for an addition that must
	// not grow the stream.
	savesMemory bool
}

type trimBy uint8

const (
	byNothing trimBy = iota
	byLen
	byID
)

// MaxLen removes the oldest entries until n are left.
func MaxLen(n int) Trim { return Trim{by: byLen, maxLen: n} }

// MinID removes the entries whose IDs are less than id.
func MinID(id ID) Trim { return Trim{by: byID, minID: id} }

// Approx lets the trim stop early, to save work. It removes at most 100 times
// [Limits].BlockEntries entries at a time and, under [KeepRefs], only whole
// blocks. Under [OnlyAcked] it skips a few hundred pending entries at most, and
// the next trim resumes after them.
func (t Trim) Approx() Trim {
	t.approx = true
	return t
}

// Limit is [Trim.Approx] with another bound on the entries removed at a time:
// the trim stops at the block that could take it past n. Zero sets no bound.
func (t Trim) Limit(n int) Trim {
	t.approx, t.limited, t.limit = true, true, n
	return t
}

// Refs sets the trim's policy for entries that groups reference. Under
// [OnlyAcked] it skips them, and so may leave gaps and a longer stream.
func (t Trim) Refs(policy RefPolicy) Trim {
	t.refs = policy
	return t
}

func (t *Trim) check() error {
	if t.maxLen < 0 {
		return fmt.Errorf("%w: MaxLen is %d, and must not be negative", ErrOption, t.maxLen)
	}
	if t.limit < 0 {
		return fmt.Errorf("%w: Trim.Limit is %d, and must not be negative", ErrOption, t.limit)
	}
	return t.refs.check()
}

// Trim removes old entries, and returns how many (XTRIM). O(entries examined).
func (s *Stream) Trim(t Trim) (int, error) {
	if err := t.check(); err != nil {
		return 0, err
	}
	return s.trim(t), nil
}

func (s *Stream) trim(t Trim) int {
	if t.by == byNothing {
		return 0
	}
	limit := t.maxRemovals(s.Limits())
	if t.refs != OnlyAcked || s.groups == nil || limit == math.MaxInt {
		removed, _ := s.trimFrom(trimCursor{}, t, limit, math.MaxInt)
		return removed
	}
	cursor := &s.groups.trimCursor
	resumed := *cursor != trimCursor{}
	var removed int
	removed, *cursor = s.trimFrom(*cursor, t, limit, maxSkippedPerTrim)
	if resumed && *cursor == (trimCursor{}) {
		var more int
		more, *cursor = s.trimFrom(trimCursor{}, t, limit-removed, maxSkippedPerTrim)
		removed += more
	}
	return removed
}

// maxSkippedPerTrim is the number of pending entries after which an approximate
// trim under [OnlyAcked] stops, at the end of a block.
const maxSkippedPerTrim = 200

// A trimCursor is where the next such trim resumes, so that a long run of pending
// entries neither slows every addition nor keeps the entries after it.
type trimCursor struct {
	from         ID
	skippedCount int // at least the number of entries before from
}

// trimFrom removes at most limit entries from start on. If it stops because it has
// skipped maxSkipped entries, it returns where to resume; otherwise the zero cursor.
func (s *Stream) trimFrom(start trimCursor, t Trim, limit, maxSkipped int) (removed int, resume trimCursor) {
	before, end, skippedCount := s.len, s.lastToTrim(t.refs), 0
	// The entries before start do not count towards the length: they may have been
	// acknowledged since, and newer entries must not be removed instead.
	for from := start.from; t.shouldRemove(from, s.len-start.skippedCount) && !end.Less(from); {
		if skippedCount >= maxSkipped {
			resume = trimCursor{from, start.skippedCount + skippedCount}
			break
		}
		slot := findSlot(&s.blocks, from)
		b, isTail := slot.block, slot.block == s.blocks.tail
		if b == nil || int(b.len) > limit-(before-s.len) {
			break
		}
		remaining := s.len - start.skippedCount
		whole := t.shouldRemove(b.newest, remaining-int(b.len)+1)
		if !whole && t.approx && t.refs == KeepRefs && !t.savesMemory {
			break
		}
		if b.isCompressed() && (!t.shouldRemove(b.firstID(), remaining) || end.Less(b.firstID())) {
			break // as the filter would, but without a decode
		}
		s.deleteFromBlock(slot, func(id ID) filterAction {
			switch {
			case !t.shouldRemove(id, remaining), end.Less(id):
				return keepRest
			case !s.applyRefPolicy(id, t.refs):
				return keep
			}
			remaining--
			return drop
		})
		if isTail || !whole && t.by == byLen {
			break
		}
		skippedCount += int(b.len)
		from, _ = slot.bound.Next()
	}
	return before - s.len, resume
}

// lastToTrim returns an ID after which the policy keeps every entry, so that a
// group that has stopped reading does not make each trim walk all that follows.
func (s *Stream) lastToTrim(refs RefPolicy) ID {
	last := MaxID()
	if refs == OnlyAcked && s.groups != nil {
		for _, g := range iterateRecords(&s.groups.byName) {
			if g.lastDelivered.Less(last) {
				last = g.lastDelivered
			}
		}
	}
	return last
}

// shouldRemove reports whether the trim selects id in a stream of this length.
func (t *Trim) shouldRemove(id ID, length int) bool {
	if t.by == byLen {
		return length > t.maxLen
	}
	return id.Less(t.minID)
}

func (t *Trim) maxRemovals(l Limits) int {
	const blocks, maxCount = 100, 1_000_000
	switch {
	case t.limited:
		return limitFromCount(t.limit)
	case t.approx:
		return min(blocks*l.BlockEntries, maxCount)
	}
	return math.MaxInt
}
