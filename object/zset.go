package object

import (
	"iter"
	"math"

	"github.com/minium/minium/internal/unsafeconv"
)

// A Scored is a member of a ZSet, with its score.
type Scored struct {
	Member string
	Score  float64
}

// A Standing is a member's rank and score in a ZSet.
type Standing struct {
	Rank        int // from zero, lowest score first
	ReverseRank int // from zero, highest score first
	Score       float64
}

// NewZSet returns an empty ZSet. Nil thresholds mean the defaults.
func NewZSet(thresholds *Thresholds) *ZSet { return &ZSet{factory: newPrivateFactory(thresholds)} }

func checkScored(member string, score float64) error {
	if math.IsNaN(score) {
		return ErrNaN
	}
	return checkLen(member)
}

// Add sets a member's score and reports whether the member is new. ZADD, O(log n).
func (z *ZSet) Add(member string, score float64) (added bool, err error) {
	if err := checkScored(member, score); err != nil {
		return false, err
	}
	_, found := z.swapScore(member, score)
	return !found, nil
}

// AddEach sets scores where the conditions allow; [IfGreater] and [IfLess] do not prevent
// adding a new member. It returns how many members are new, and how many others changed.
// ZADD, O(log n) for each.
func (z *ZSet) AddEach(when When, entries ...Scored) (added, updated int, err error) {
	if err := when.check(); err != nil {
		return 0, 0, err
	}
	for _, entry := range entries {
		if err := checkScored(entry.Member, entry.Score); err != nil {
			return 0, 0, err
		}
	}
	for _, entry := range entries {
		switch old, found, stored := z.swapScoreIf(when, entry); {
		case stored && !found:
			added++
		case stored && old != entry.Score:
			updated++
		}
	}
	return added, updated, nil
}

func (z *ZSet) swapScoreIf(when When, entry Scored) (old float64, found, stored bool) {
	if when == Always {
		old, found = z.swapScore(entry.Member, entry.Score)
		return old, found, true
	}
	z.updateScore(entry.Member, func(score float64, present bool) (float64, bool) {
		old, found = score, present
		stored = when.allows(found) && (!found || allowsChange(when, old, entry.Score))
		return entry.Score, stored
	})
	return old, found, stored
}

// AddAll is [ZSet.Add] for each entry up to the first invalid one. It is the fast way to
// fill an empty sorted set from entries in rising or falling order.
func (z *ZSet) AddAll(entries iter.Seq2[string, float64]) error { return z.addAllSized(0, entries) }

// addAllSized takes the number of entries, which must then be distinct, or zero if it is unknown.
func (z *ZSet) addAllSized(entryCount int, entries iter.Seq2[string, float64]) (err error) {
	if z.isTimed() { // only convertToSkiplist copies deadlines to the large encoding
		for member, score := range entries {
			if _, err := z.Add(member, score); err != nil {
				return err
			}
		}
		return nil
	}
	// The large encoding takes its entries in one run, the packed ones first.
	large := z.large
	if large == nil {
		large = z.newLarge()
	}
	z.applyPacking(large)
	if z.Len() == 0 && entryCount > z.factory.limits().ZSetEntries {
		*z = ZSet{large: large, factory: z.factory}
	}
	large.AddAllSized(entryCount, func(yield func(string, float64) bool) {
		for member, score := range entries {
			if err = checkScored(member, score); err != nil {
				return
			}
			if z.isCompact() {
				if z.fitsInPack(member) || z.Has(member) {
					z.swapScore(member, score)
					continue
				}
				z.walkRanks(0, z.Len(), z.precedesPack(Scored{member, score}), func(member []byte, score float64) bool {
					return yield(unsafeconv.String(member), score)
				})
				*z = ZSet{large: large, factory: z.factory}
			}
			yield(member, score)
		}
	})
	return err
}

// IncrBy adds delta to a member's score, or to zero. ZINCRBY, O(log n).
func (z *ZSet) IncrBy(member string, delta float64) (score float64, err error) {
	score, _, err = z.IncrIf(Always, member, delta)
	return score, err
}

// IncrIf is [ZSet.IncrBy] if the conditions allow. ZADD INCR, O(log n).
func (z *ZSet) IncrIf(when When, member string, delta float64) (score float64, ok bool, err error) {
	step, err := z.IncrStep(when, member, delta)
	return step.Value, step.Stored, err
}

// IncrStep is [ZSet.IncrIf], and also says by how much the score moved: not at
// all if it is infinite, or so large that delta is lost in rounding.
func (z *ZSet) IncrStep(when When, member string, delta float64) (step Step[float64], err error) {
	if err := when.check(); err != nil {
		return step, err
	}
	if err := checkScored(member, delta); err != nil {
		return step, err
	}
	z.updateScore(member, func(old float64, found bool) (float64, bool) {
		switch sum := old + delta; {
		case !when.allows(found):
		case math.IsNaN(sum):
			err = ErrNaN
		case !found || allowsChange(when, old, sum):
			step.Value, step.Stored = sum, true
			if sum != old {
				step.Applied = sum - old
			}
		}
		return step.Value, step.Stored
	})
	return step, err
}

// Has reports whether member is in the sorted set. O(1).
func (z *ZSet) Has(member string) bool {
	_, ok := z.Score(member)
	return ok
}

// ScoreEach returns the score of each member. ZMSCORE, O(1) for each.
func (z *ZSet) ScoreEach(members ...string) []Optional[float64] {
	scores := make([]Optional[float64], len(members))
	if !z.isCompact() {
		z.large.ScoreEach(members, func(i int, score float64) { scores[i] = Some(score) })
		return scores
	}
	for i, member := range members {
		scores[i].Value, scores[i].OK = z.Score(member)
	}
	return scores
}

// Rank returns the number of members before member. ZRANK, O(log n).
func (z *ZSet) Rank(member string) (rank int, ok bool) {
	standing, ok := z.Standing(member)
	return standing.Rank, ok
}

// Remove removes members and returns how many there were. ZREM, O(log n) for each.
func (z *ZSet) Remove(members ...string) (removed int) {
	for _, member := range members {
		if z.remove(member) {
			removed++
		}
	}
	return removed
}

// Pop removes and returns the member at one end, where the front has the lowest
// score. ZPOPMIN and ZPOPMAX, O(log n).
func (z *ZSet) Pop(end End) (entry Scored, ok bool) {
	if z.Len() == 0 {
		return Scored{}, false
	}
	rank := 0
	if end == Back {
		rank = z.Len() - 1
	}
	entry = z.copyEntryAt(rank)
	z.removeRanks(rank, rank+1)
	return entry, true
}

func (z *ZSet) copyEntryAt(rank int) Scored {
	if !z.isCompact() {
		member, score, _ := z.large.At(rank)
		return Scored{member, score}
	}
	member, score, _ := z.readPackedAt(z.pack.Seek(2 * rank))
	return Scored{member.String(), score}
}

// PopMin is [ZSet.Pop] for the lowest score. ZPOPMIN.
func (z *ZSet) PopMin() (Scored, bool) { return z.Pop(Front) }

// PopMax is [ZSet.Pop] for the highest score. ZPOPMAX.
func (z *ZSet) PopMax() (Scored, bool) { return z.Pop(Back) }

// PopN removes and returns up to count members from one end, outermost first.
// ZPOPMIN and ZPOPMAX with a count, O(log n + count).
func (z *ZSet) PopN(end End, count int) ([]Scored, error) {
	if err := checkCount(count); err != nil {
		return nil, err
	}
	outermost := selectOutermost(end, count)
	from, to, err := z.resolveRanks(outermost)
	entries := z.copyRanks(from, to, outermost.reverse)
	z.removeRanks(from, to)
	return entries, err
}

// Scan is like [Hash.Scan]. ZSCAN, O(count).
func (z *ZSet) Scan(cursor uint64, options ScanOptions) (step []Scored, next uint64) {
	return scanElements(z, cursor, options)
}

// Random returns a member, chosen uniformly at random. ZRANDMEMBER, O(log n).
func (z *ZSet) Random() (Scored, bool) {
	if z.Len() == 0 {
		return Scored{}, false
	}
	return z.copyEntryAt(z.factory.intN(z.Len())), true
}

// Sample returns count distinct members at random, or all. ZRANDMEMBER,
// O(log n) for each.
func (z *ZSet) Sample(count int) ([]Scored, error) { return sampleElements(z, z.factory, count) }

// Draw returns count members at random, with replacement, unless the result would exceed
// 512 MiB. ZRANDMEMBER with a negative count, O(log n) for each.
func (z *ZSet) Draw(count int) ([]Scored, error) { return sampleWithReplacement(z, z.factory, count) }
