package skiplist

import (
	"iter"
	"math"

	"github.com/minium/minium/internal/scorelist"
)

// A List is an ordered set of entries, each a member and its score. The same
// member may be present with several scores. It holds fewer than 2³² entries.
//
// The zero value is an empty list. A List must not be copied: use [List.Clone].
type List struct{ entries scorelist.List }

// Len returns the number of entries. O(1).
func (l *List) Len() int { return l.entries.Len() }

// HeapBytes returns the heap that the list holds, apart from the List itself. O(1).
func (l *List) HeapBytes() int { return l.entries.HeapBytes() }

// Clone returns a copy that shares no memory with l. O(n).
func (l *List) Clone() *List { return &List{*l.entries.Clone()} }

// Validate checks the list's invariants in O(n). An error means a bug in this
// package, a data race, or a write to a borrowed member.
func (l *List) Validate() error { return l.entries.Validate() }

// Insert adds an entry in O(log n). It reports false, and changes nothing, if
// the entry is present or score is NaN.
func (l *List) Insert(member string, score float64) bool { return l.entries.Insert(member, score) }

// Remove deletes an entry in O(log n), and reports whether it was present.
func (l *List) Remove(member string, score float64) bool { return l.entries.Remove(member, score) }

// RemoveRanks deletes the entries with ranks from from up to, but not including, to.
// Ranks outside the list are ignored. It costs one search for each leaf that it touches.
func (l *List) RemoveRanks(from, to int) { l.entries.RemoveRanks(from, to, nil) }

// PopMin removes and returns the lowest entry in O(log n). ok is false if l is empty.
func (l *List) PopMin() (member string, score float64, ok bool) { return l.popAt(0) }

// PopMax removes and returns the highest entry in O(log n). ok is false if l is empty.
func (l *List) PopMax() (member string, score float64, ok bool) { return l.popAt(l.Len() - 1) }

func (l *List) popAt(rank int) (member string, score float64, ok bool) {
	member, score, ok = l.At(rank)
	l.RemoveRanks(rank, rank+1)
	return member, score, ok
}

// Clear deletes every entry. O(1).
func (l *List) Clear() { l.entries.Clear() }

// Has reports whether an entry is present. O(log n).
func (l *List) Has(member string, score float64) bool {
	_, ok := l.Rank(member, score)
	return ok
}

// Rank returns the number of entries before the given one, and whether that is
// present. O(log n).
func (l *List) Rank(member string, score float64) (rank int, ok bool) {
	return l.entries.Rank(member, score)
}

// At returns a copy of the entry of a rank, counted from 0. ok is false for a rank
// outside the list. O(log n).
func (l *List) At(rank int) (member string, score float64, ok bool) { return l.entries.At(rank) }

// All yields every entry, lowest first, as [List.Ascend] does.
func (l *List) All() iter.Seq2[string, float64] { return l.Ascend(0) }

// Backward yields every entry, highest first, as [List.Descend] does.
func (l *List) Backward() iter.Seq2[string, float64] { return l.Descend(math.MaxInt) }

// Ascend yields copies of the entries whose rank is from or more, lowest first. If
// the loop's body changes the list, the loop continues with whichever entry then has
// the next rank. O(log n + entries yielded).
func (l *List) Ascend(from int) iter.Seq2[string, float64] {
	return scorelist.CopyMembers(l.ViewAscend(from))
}

// Descend yields copies of the entries whose rank is from or less, highest first. It
// is otherwise like [List.Ascend].
func (l *List) Descend(from int) iter.Seq2[string, float64] {
	return scorelist.CopyMembers(l.ViewDescend(from))
}

// ViewAscend is [List.Ascend] with borrowed members, and does not allocate.
func (l *List) ViewAscend(from int) iter.Seq2[[]byte, float64] { return l.entries.ViewAscend(from) }

// ViewDescend is [List.Descend] with borrowed members, and does not allocate.
func (l *List) ViewDescend(from int) iter.Seq2[[]byte, float64] { return l.entries.ViewDescend(from) }

// CountBelow returns the number of entries whose score is less than score, or
// with orEqual no greater. O(log n).
func (l *List) CountBelow(score float64, orEqual bool) int {
	return l.entries.CountBelow(score, orEqual)
}

// CountBefore returns the number of entries that precede the given one, which need
// not be present. With orEqual it counts that entry too. O(log n).
func (l *List) CountBefore(member string, score float64, orEqual bool) int {
	return l.entries.CountBefore(member, score, orEqual)
}

// CountBeforeMember returns the number of entries whose member is less than member,
// or with orEqual no greater. It assumes that the members are in order, as they are
// when all scores are equal, and then costs O(log n). With differing scores it is a
// binary search over ranks, in O(log² n).
func (l *List) CountBeforeMember(member string, orEqual bool) int {
	return l.entries.CountBeforeMember(member, orEqual)
}
