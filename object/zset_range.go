package object

import (
	"iter"
	"math"
	"slices"

	"github.com/minium/minium/listpack"
	"github.com/minium/minium/sortedset"
)

// A Range selects members of a ZSet. Its ends are included unless said otherwise.
// The zero Range is all members.
//
//	ByRank(0, 9).Reverse()                         the ten highest
//	ByScore(5, math.Inf(1)).ExcludeMin()           scores above 5
//	ByMember("a", "b").ExcludeMax().Limit(0, 20)   twenty that start with "a"
type Range struct {
	min, max               Scored
	start, stop            int
	offset, count          int
	kind                   rangeKind
	excludeMin, excludeMax bool
	reverse, limited       bool
}

// RangeKind reports what r selects by. If it is neither, it selects by score.
func (internalOps) RangeKind(r Range) (isByRank, isByMember bool) {
	return r.kind == byRank, r.kind == byMember || r.kind == fromMember
}

type rangeKind uint8

const (
	byRank rangeKind = iota + 1
	byScore
	byMember
	fromMember
	afterEntry
)

// ByRank selects the ranks from start to stop, negative from the end.
func ByRank(start, stop int) Range { return Range{kind: byRank, start: start, stop: stop} }

// ByScore selects the scores from lowest to highest, which may be infinite.
func ByScore(lowest, highest float64) Range {
	return Range{kind: byScore, min: Scored{Score: lowest}, max: Scored{Score: highest}}
}

// ByMember selects the members from lowest to highest in byte order, for a sorted
// set whose scores are all equal (BYLEX). No member is below "".
func ByMember(lowest, highest string) Range {
	return Range{kind: byMember, min: Scored{Member: lowest}, max: Scored{Member: highest}}
}

// FromMember is [ByMember] with no upper end.
func FromMember(lowest string) Range { return Range{kind: fromMember, min: Scored{Member: lowest}} }

// Beyond selects what comes after an entry, or before it when reversed, whether or not the
// entry is still there. While no score changes, it resumes an iteration with no gap or
// duplicate.
func Beyond(entry Scored) Range { return Range{kind: afterEntry, min: entry} }

// ExcludeMin excludes the lowest score or member.
func (r Range) ExcludeMin() Range {
	r.excludeMin = true
	return r
}

// ExcludeMax excludes the highest score or member.
func (r Range) ExcludeMax() Range {
	r.excludeMax = true
	return r
}

// Reverse goes from the highest score down, and counts ranks from there (REV).
// Scores and members are still given lowest first.
func (r Range) Reverse() Range {
	r.reverse = true
	return r
}

// Limit skips offset members and keeps at most count of the rest (LIMIT).
func (r Range) Limit(offset, count int) Range {
	r.offset, r.count, r.limited = offset, count, true
	return r
}

// maxElements returns the most members that the range can select from any sorted set.
func (r Range) maxElements() int {
	count := math.MaxInt
	if r.kind == byRank {
		count = maxElements(r.start, r.stop)
	}
	if r.limited {
		count = min(count, r.count)
	}
	return count
}

// maxElements returns the most elements from start to stop in any sequence.
func maxElements(start, stop int) int {
	switch {
	case start < 0:
		return -max(start, -math.MaxInt)
	case stop < 0:
		return math.MaxInt
	}
	return min(stop-start, math.MaxInt-1) + 1
}

// resolveRanks returns the half-open range of ranks that r selects.
func (z *ZSet) resolveRanks(r Range) (from, to int, err error) {
	if math.IsNaN(r.min.Score) || math.IsNaN(r.max.Score) {
		return 0, 0, ErrNaN
	}
	if err := checkCount(min(r.offset, r.count)); err != nil {
		return 0, 0, err
	}
	n := z.Len()
	from, to = 0, n
	switch r.kind {
	case byRank:
		from, to = resolveRange(r.start, r.stop, n)
		if r.reverse {
			from, to = n-to, n-from
		}
	case byScore:
		from, to = z.countBelow(r.min.Score, r.excludeMin), z.countBelow(r.max.Score, !r.excludeMax)
	case byMember:
		to = z.countBeforeMember(r.max.Member, !r.excludeMax)
		fallthrough
	case fromMember:
		from = z.countBeforeMember(r.min.Member, r.excludeMin)
	case afterEntry:
		if r.reverse {
			to = z.countBefore(r.min, false)
		} else {
			from = z.countBefore(r.min, true)
		}
	}
	to = max(from, to)
	if r.limited {
		skipped := min(r.offset, to-from)
		kept := min(r.count, to-from-skipped)
		if r.reverse {
			return to - skipped - kept, to - skipped, nil
		}
		return from + skipped, from + skipped + kept, nil
	}
	return from, to, nil
}

func (z *ZSet) countBelow(bound float64, orEqual bool) int {
	if !z.isCompact() {
		return z.large.CountBelow(bound, orEqual)
	}
	count, _ := z.countPacked(func(_ listpack.Elem, score float64) bool { return score < bound || orEqual && score == bound })
	return count
}

func (z *ZSet) countBeforeMember(bound string, orEqual bool) int {
	if !z.isCompact() {
		return z.large.CountBeforeMember(bound, orEqual)
	}
	count, _ := z.countPacked(func(member listpack.Elem, _ float64) bool { return precedes(member, 0, Scored{Member: bound}, orEqual) })
	return count
}

func (z *ZSet) countBefore(bound Scored, orEqual bool) int {
	if !z.isCompact() {
		return z.large.CountBefore(bound.Member, bound.Score, orEqual)
	}
	count, _ := z.countPacked(func(member listpack.Elem, score float64) bool { return precedes(member, score, bound, orEqual) })
	return count
}

// Count returns the number of members in a range. ZCOUNT and ZLEXCOUNT, O(log n).
func (z *ZSet) Count(r Range) (int, error) {
	from, to, err := z.resolveRanks(r)
	return to - from, err
}

// Range returns the members in a range. ZRANGE, O(log n + result).
func (z *ZSet) Range(r Range) ([]Scored, error) {
	from, to, err := z.resolveRanks(r)
	return z.copyRanks(from, to, r.reverse), err
}

func (z *ZSet) copyRanks(from, to int, reverse bool) []Scored {
	var entries []Scored
	if !z.isCompact() {
		entries = sortedset.Copy[Scored](&z.large.Set, from, to)
	} else {
		entries = make([]Scored, to-from)
		c := packOps.NewCopier(&z.pack, z.pack.Seek(2*from), z.pack.Seek(2*to))
		for i := range entries {
			entries[i] = Scored{c.Next(), decodeScore(c.Skip())}
		}
	}
	if reverse {
		slices.Reverse(entries)
	}
	return entries
}

// ViewRange yields the members in a range without copying. A member is valid until the next
// iteration. O(log n + result).
func (z *ZSet) ViewRange(r Range) (iter.Seq2[[]byte, float64], error) {
	from, to, err := z.resolveRanks(r)
	return func(yield func([]byte, float64) bool) { z.walkRanks(from, to, r.reverse, yield) }, err
}

// RemoveRange removes the members in a range and returns how many there were.
// ZREMRANGEBYRANK, ZREMRANGEBYSCORE and ZREMRANGEBYLEX, O(log n + removed).
func (z *ZSet) RemoveRange(r Range) (int, error) {
	from, to, err := z.resolveRanks(r)
	z.removeRanks(from, to)
	return to - from, err
}

// StoreRange replaces the members of z by a range of source, which may be z, and
// returns how many there are. They keep their deadlines. ZRANGESTORE, O(log n + result).
func (z *ZSet) StoreRange(source *ZSet, r Range) (int, error) {
	from, to, err := source.resolveRanks(r)
	if err != nil {
		return 0, err
	}
	members := func(yield func([]byte, float64) bool) { source.walkRanks(from, to, false, yield) }
	return z.storeSorted(to-from, members, Always, source), nil
}
