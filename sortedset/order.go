package sortedset

import (
	"iter"
	"math"

	"github.com/minium/minium/internal/scorelist"
)

// At returns a copy of the member of a rank, counted from 0, and its score, in
// O(log n). ok is false for a rank outside the set.
func (s *Set) At(rank int) (member string, score float64, ok bool) { return s.list.At(rank) }

// ViewAt is [Set.At] with a borrowed member, which is valid until the set changes. It
// allocates only for a member that is stored in binary.
func (s *Set) ViewAt(rank int) (member []byte, score float64, ok bool) { return s.list.ViewAt(rank) }

// ScoreAt is [Set.At] without the member.
func (s *Set) ScoreAt(rank int) (score float64, ok bool) { return s.list.ScoreAt(rank) }

// PopMin removes and returns the lowest member in O(log n). ok is false if s is empty.
func (s *Set) PopMin() (member string, score float64, ok bool) { return s.popAt(0) }

// PopMax removes and returns the highest member in O(log n). ok is false if s is empty.
func (s *Set) PopMax() (member string, score float64, ok bool) { return s.popAt(s.Len() - 1) }

func (s *Set) popAt(rank int) (member string, score float64, ok bool) {
	if member, score, ok = s.At(rank); ok {
		s.RemoveRanks(rank, rank+1)
	}
	return member, score, ok
}

// All yields every member and its score, lowest first, as [Set.Ascend] does.
func (s *Set) All() iter.Seq2[string, float64] { return s.Ascend(0) }

// Backward yields every member and its score, highest first, as [Set.Descend] does.
func (s *Set) Backward() iter.Seq2[string, float64] { return s.Descend(math.MaxInt) }

// Ascend yields copies of the members whose rank is from or more, lowest first, with
// their scores. If the loop's body changes the set, the loop continues with whichever
// member then has the next rank. O(log n + members yielded).
func (s *Set) Ascend(from int) iter.Seq2[string, float64] {
	return scorelist.CopyMembers(s.ViewAscend(from))
}

// Descend yields the members whose rank is from or less, highest first. It is
// otherwise like [Set.Ascend].
func (s *Set) Descend(from int) iter.Seq2[string, float64] {
	return scorelist.CopyMembers(s.ViewDescend(from))
}

// ViewAscend is [Set.Ascend] with borrowed members, and does not allocate.
func (s *Set) ViewAscend(from int) iter.Seq2[[]byte, float64] { return s.list.ViewAscend(from) }

// ViewDescend is [Set.Descend] with borrowed members, and does not allocate.
func (s *Set) ViewDescend(from int) iter.Seq2[[]byte, float64] { return s.list.ViewDescend(from) }

// An Entry is any struct of just a member and a score.
type Entry interface {
	~struct {
		Member string
		Score  float64
	}
}

// Copy returns copies of the members with ranks from from up to, but not including,
// to. It is faster than a loop over [Set.Ascend].
func Copy[E Entry](s *Set, from, to int) []E { return scorelist.Copy[E](&s.list, from, to) }

// CountBelow returns the number of members whose score is less than score, or
// with orEqual no greater, in O(log n).
func (s *Set) CountBelow(score float64, orEqual bool) int { return s.list.CountBelow(score, orEqual) }

// CountBefore returns the number of members that would come before member if it
// had this score, in O(log n). With orEqual, it counts too if it does have it.
func (s *Set) CountBefore(member string, score float64, orEqual bool) int {
	return s.list.CountBefore(member, score, orEqual)
}

// CountBeforeMember returns the number of members that are less than member, or with orEqual no
// greater. It assumes that the members are in order, as they are when all scores are equal, and
// then costs O(log n). With differing scores it is a binary search over ranks, in O(log² n).
func (s *Set) CountBeforeMember(member string, orEqual bool) int {
	return s.list.CountBeforeMember(member, orEqual)
}
