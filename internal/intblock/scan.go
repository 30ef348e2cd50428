package intblock

import "math"

// A cursor encodes the lowest value that a scan has yet to visit. Some clients
// parse cursors as int64 and some as float64, so it drops low bits of that value,
// and a step ends only where a value with those bits clear is between two members:
//
//   - A coarse cursor drops coarseShift bits, and is always below 2^53.
//   - A fine cursor drops fineShift bits. It is always below 2^63, and below 2^53 for
//     values within ±2^53.
const (
	// FirstCursor starts a scan. Lower cursors are free for the caller's own use.
	FirstCursor = 1 << (64 - coarseShift)

	firstFineCursor = 2 * FirstCursor
	coarseShift     = 14
	fineShift       = 2

	maxExactCursor = 1 << 53 // in a float64
	// maxExtraVisits bounds how far a step continues to end at an exact cursor.
	maxExtraVisits = 32
)

// encodeCursor returns a cursor for a value in (last, next], if there is one.
func encodeCursor(last, next int64) (cursor uint64, ok bool) {
	if last>>coarseShift != next>>coarseShift {
		return FirstCursor + getDistance(math.MinInt64, next)>>coarseShift, true
	}
	position := next >> fineShift
	zigzag := uint64(position<<1 ^ position>>63)
	return firstFineCursor + zigzag, last>>fineShift != position
}

func decodeCursor(cursor uint64) int64 {
	if cursor < firstFineCursor {
		return math.MinInt64 + int64((cursor-FirstCursor)<<coarseShift)
	}
	zigzag := cursor - firstFineCursor
	return (int64(zigzag>>1) ^ -int64(zigzag&1)) << fineShift
}

// Max returns the highest member, or the lowest int64 if the set is nil or empty.
func (s *Set) Max() int64 {
	if s.Len() == 0 {
		return math.MinInt64
	}
	l := s.locate(math.MaxInt64)
	last := l.getBlock()
	return last.base + int64(last.item.getOffset(l.page.data, int(last.item.count)-1))
}

// IsPast reports whether a scan at cursor has visited all members up to value.
func IsPast(cursor uint64, value int64) bool {
	return cursor >= FirstCursor && decodeCursor(cursor) > value
}

// Scan visits about count members in ascending order, and returns the cursor for the next
// call. A scan starts at [FirstCursor] and is over when it returns zero. Whatever is written
// between calls, it visits each member that exists for the whole scan exactly once.
func (s *Set) Scan(cursor uint64, count int, visit func(value int64)) (next uint64) {
	var buffer [maxExtraVisits]int64
	var last int64
	count = max(count, 1)
	reader := s.newReaderFrom(decodeCursor(cursor))
	for batch := reader.Read(buffer[:]); len(batch) > 0; batch = reader.Read(buffer[:]) {
		for _, value := range batch {
			if count <= 0 {
				if next, ok := encodeCursor(last, value); ok && (next < maxExactCursor || count <= -maxExtraVisits) {
					return next
				}
			}
			visit(value)
			last = value
			count--
		}
	}
	return 0
}
