package stream

import (
	"fmt"
	"math"
)

// A Range selects entries by ID, and may limit their number. The zero Range
// selects all, oldest first, and each bound narrows it:
//
//	stream.Range{}.After(seen).Before(stream.IDAt(noon)).Limit(100)
type Range struct {
	first   ID
	last    ID // if bounded
	limit   int
	bounded bool
	limited bool
	reverse bool
}

// Between returns the range from first to last, both included.
func Between(first, last ID) Range { return Range{}.From(first).Through(last) }

// After returns the range of all IDs greater than id.
func After(id ID) Range { return Range{}.After(id) }

// From excludes the IDs less than id.
func (r Range) From(id ID) Range {
	if r.first.Less(id) {
		r.first = id
	}
	return r
}

// Through excludes the IDs greater than id.
func (r Range) Through(id ID) Range {
	if id.Less(r.end()) {
		r.last, r.bounded = id, true
	}
	return r
}

// After excludes id and all that are less.
func (r Range) After(id ID) Range {
	if next, ok := id.Next(); ok {
		return r.From(next)
	}
	return r.Limit(0)
}

// Before excludes id and all that are greater.
func (r Range) Before(id ID) Range {
	if prev, ok := id.Prev(); ok {
		return r.Through(prev)
	}
	return r.Limit(0)
}

// Limit keeps only the first n entries in the direction of reading, and none
// if n is zero or less.
func (r Range) Limit(n int) Range {
	r.limit, r.limited = min(max(n, 0), r.MaxElements()), true
	return r
}

// Reverse reads from the newest entry back (XREVRANGE).
func (r Range) Reverse() Range {
	r.reverse = true
	return r
}

// MaxElements returns the range's limit, or [math.MaxInt] if it has none.
func (r Range) MaxElements() int {
	if r.limited {
		return r.limit
	}
	return math.MaxInt
}

func (r Range) checkForward() error {
	if r.reverse {
		return fmt.Errorf("%w: Range.Reverse is not supported for pending entries", ErrOption)
	}
	return nil
}

func (r Range) end() ID {
	if r.bounded {
		return r.last
	}
	return MaxID()
}

// limitFromCount converts a Count option, for which zero or less means no limit.
func limitFromCount(count int) int {
	if count <= 0 {
		return math.MaxInt
	}
	return count
}
