package object

import (
	"fmt"
	"math"
	"slices"

	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

// A Scorer is a source for sorted-set algebra: a *ZSet, or a *Set, whose members
// all score 1.
type Scorer interface {
	Value
	lookupScore(member string) (float64, bool)
	forEachScored(yield func(member []byte, score float64) bool)
	textLen() int
	isCompact() bool
	// prefetch loads the members of a large encoding into the CPU cache.
	prefetch(members []string)
}

func (z *ZSet) lookupScore(member string) (float64, bool)      { return z.Score(member) }
func (z *ZSet) forEachScored(yield func([]byte, float64) bool) { z.forEach(yield) }
func (s *Set) lookupScore(member string) (float64, bool)       { return 1, s.Has(member) }

func (s *Set) forEachScored(yield func([]byte, float64) bool) {
	s.forEach(func(member, _ []byte) bool { return yield(member, 1) })
}

func (z *ZSet) prefetch(members []string) { z.large.ScoreEach(members, func(int, float64) {}) }
func (s *Set) prefetch(members []string)  { s.findEach(members, make([]bool, dict.BatchSize)) }

// forEachPrefetched is forEachScored for members that will be looked up in others. If those
// exceed the CPU cache it prefetches a batch at a time, so that the misses overlap.
func forEachPrefetched[S Scorer](source Scorer, others []S, yield func([]byte, float64) bool) {
	const cacheBytes = 2 << 20
	isCold := func(other S) bool { return !other.isCompact() && other.HeapBytes() > cacheBytes }
	cold := slices.IndexFunc(others, isCold) // the first excludes most members
	if cold < 0 || source.isCompact() {
		source.forEachScored(yield)
		return
	}
	var members [dict.BatchSize]string
	var copies [dict.BatchSize]packed.Buffer
	var scores [dict.BatchSize]float64
	n, left := 0, source.Len()
	for member, score := range source.forEachScored {
		if len(member) <= len(copies[n]) { // it may be decoded into a buffer that the next member reuses
			member = append(copies[n][:0], member...)
		}
		members[n], scores[n] = unsafeconv.String(member), score
		n, left = n+1, left-1
		if n < len(members) && left > 0 {
			continue
		}
		others[cold].prefetch(members[:n])
		for i := range n {
			if !yield(unsafeconv.Bytes(members[i]), scores[i]) {
				return
			}
		}
		n = 0
	}
}

// An Aggregate combines the weighted scores that one member has in several sources.
type Aggregate uint8

// The aggregates. A sum that is not a number, such as that of both infinities, is zero.
const (
	AggregateSum Aggregate = iota
	AggregateMin
	AggregateMax
	AggregateCount // the sum of the weights alone
)

// Combine says how a union or an intersection is scored. The zero value adds scores up.
type Combine struct {
	Weights   []float64 // a factor for each source, or none
	Aggregate Aggregate
}

type weightedSource struct {
	Scorer
	weight float64
}

// applyWeights returns the sources smallest first, the order in which Redis adds
// their scores, so that sums round as they do there.
func (c Combine) applyWeights(sources []Scorer) ([]weightedSource, error) {
	switch {
	case c.Aggregate > AggregateCount:
		return nil, fmt.Errorf("%w: Combine.Aggregate is %d, which is not a defined aggregate", ErrArgument, c.Aggregate)
	case len(c.Weights) != 0 && len(c.Weights) != len(sources):
		return nil, fmt.Errorf("%w: Combine.Weights has %d weights for %d sources", ErrArgument, len(c.Weights), len(sources))
	case slices.ContainsFunc(c.Weights, math.IsNaN):
		return nil, ErrNaN
	}
	all := make([]weightedSource, len(sources))
	for i, source := range sources {
		all[i] = weightedSource{source, 1}
		if len(c.Weights) > 0 {
			all[i].weight = c.Weights[i]
		}
	}
	slices.SortStableFunc(all, compareByLen)
	return all, nil
}

func (a Aggregate) weightScore(source weightedSource, score float64) float64 {
	if a == AggregateCount {
		return source.weight
	}
	return float64(source.weight * score) // the conversion forbids a fused multiply-add
}

func (a Aggregate) combineScores(total, term float64) float64 {
	switch {
	case a == AggregateSum || a == AggregateCount:
		return normalizeScore(total + term)
	case a == AggregateMin && term < total, a == AggregateMax && term > total:
		return term
	}
	return total
}

// normalizeScore turns NaN and -0 into 0.
func normalizeScore(score float64) float64 {
	if math.IsNaN(score) || score == 0 {
		return 0
	}
	return score
}

// Union returns the members of any source, in order. ZUNION, O(n log n).
func Union(how Combine, sources ...Scorer) ([]Scored, error) {
	all, err := how.applyWeights(sources)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, nil
	}
	largest := all[len(all)-1].Len()
	c := newSizedCopier(all[len(all)-1].textLen(), largest, largest+largest/2)
	entries, indexes := make([]Scored, 0, largest+largest/2), make(map[string]int, all[max(len(all)-2, 0)].Len())
	for i, source := range all {
		last := i == len(all)-1 // nothing will look its members up
		for member, score := range source.forEachScored {
			term := normalizeScore(how.Aggregate.weightScore(source, score))
			if index, ok := indexes[string(member)]; ok {
				entries[index].Score = how.Aggregate.combineScores(entries[index].Score, term)
				continue
			}
			entries = append(entries, Scored{c.String(member), term})
			if !last {
				indexes[entries[len(entries)-1].Member] = len(entries) - 1
			}
		}
	}
	return sortScored(entries), nil
}

// Intersect returns the members of all sources, in order. ZINTER,
// O(smallest source × sources + result log result).
func Intersect(how Combine, sources ...Scorer) ([]Scored, error) {
	all, err := how.applyWeights(sources)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, nil
	}
	result := newMemberBatch(all[0])
	how.Aggregate.intersect(all, result.add)
	return sortScored(result.entries), nil
}

// IntersectLen counts the members of [Intersect], and stops at limit unless
// that is zero. ZINTERCARD, O(smallest source × sources).
func IntersectLen(limit int, sources ...Scorer) (int, error) {
	if err := checkCount(limit); err != nil || len(sources) == 0 {
		return 0, err
	}
	all, _ := Combine{}.applyWeights(sources) // the zero Combine is valid
	count := 0
	AggregateSum.intersect(all, func([]byte, float64) bool { count++; return count != limit })
	return count, nil
}

func (a Aggregate) intersect(all []weightedSource, yield func([]byte, float64) bool) {
	forEachPrefetched(all[0].Scorer, all[1:], func(member []byte, score float64) bool {
		total := normalizeScore(a.weightScore(all[0], score))
		for _, other := range all[1:] {
			score, ok := other.lookupScore(unsafeconv.String(member))
			if !ok {
				return true
			}
			total = a.combineScores(total, a.weightScore(other, score))
		}
		return yield(member, normalizeScore(total))
	})
}

// Diff returns the members of the first source that are in no other, in order.
// ZDIFF, O(all members + result log result).
func Diff(sources ...Scorer) []Scored {
	if len(sources) == 0 {
		return nil
	}
	first, others := sources[0], sources[1:]
	if shouldMerge(first, others) {
		merged := new(Set)
		for _, other := range others {
			for member := range other.forEachScored {
				merged.add(unsafeconv.String(member))
			}
		}
		others = []Scorer{merged}
	}
	result := newMemberBatch(first)
	forEachPrefetched(first, others, func(member []byte, score float64) bool {
		holds := func(other Scorer) bool {
			_, ok := other.lookupScore(unsafeconv.String(member))
			return ok
		}
		return slices.ContainsFunc(others, holds) || result.add(member, score)
	})
	return sortScored(result.entries)
}

// A memberBatch is copies of some members of a source.
type memberBatch struct {
	entries []Scored
	copier  unsafeconv.Copier
}

// newMemberBatch preallocates for all of a small source, and grows the result of a large
// one, which may be short.
func newMemberBatch(source Scorer) *memberBatch {
	expected := min(source.Len(), maxPreallocatedResults)
	return &memberBatch{make([]Scored, 0, expected), *newSizedCopier(source.textLen(), source.Len(), expected)}
}

func (g *memberBatch) add(member []byte, score float64) (more bool) {
	g.entries = append(g.entries, Scored{g.copier.String(member), score})
	return true
}
