package object

import (
	"iter"
	"slices"

	"github.com/minium/minium/internal/unsafeconv"
)

// Store replaces the members of z by entries, and returns how many there are. Of duplicate
// members the last applies, and an invalid entry changes nothing. O(n) if entries are
// sorted, and otherwise O(n log n).
func (z *ZSet) Store(entries []Scored) (int, error) {
	result := &ZSet{factory: z.factory}
	if err := result.AddAll(asStrings(viewScored(entries))); err != nil {
		return 0, err
	}
	*z = *result
	return z.Len(), nil
}

// StoreUnion replaces the members of z by the [Union] of sources, among which z
// may be, and returns how many there are. A member gets the latest of the deadlines
// that it has in them. ZUNIONSTORE.
func (z *ZSet) StoreUnion(how Combine, sources ...Scorer) (int, error) {
	entries, err := Union(how, sources...)
	if err != nil {
		return 0, err
	}
	return z.storeSorted(len(entries), viewScored(entries), IfGreater, sources...), nil
}

// StoreIntersect is like [ZSet.StoreUnion] for [Intersect]. A member gets the earliest
// of its deadlines. ZINTERSTORE.
func (z *ZSet) StoreIntersect(how Combine, sources ...Scorer) (int, error) {
	entries, err := Intersect(how, sources...)
	if err != nil {
		return 0, err
	}
	return z.storeSorted(len(entries), viewScored(entries), IfLess, sources...), nil
}

// StoreDiff is like [ZSet.StoreUnion] for [Diff]. Members keep their deadlines. ZDIFFSTORE.
func (z *ZSet) StoreDiff(sources ...Scorer) int {
	entries := Diff(sources...)
	return z.storeSorted(len(entries), viewScored(entries), Always, sources[:min(len(sources), 1)]...)
}

// storeSorted replaces the members of z by n that are unique and in order, so
// that none needs a search. It may read them more than once. They get the deadlines
// that [inheritDeadlines] chooses.
func (z *ZSet) storeSorted(n int, members iter.Seq2[[]byte, float64], choice When, sources ...Scorer) int {
	result := ZSet{factory: z.factory}
	if n > 0 && (n > z.factory.limits().ZSetEntries || !result.packAll(n, members)) {
		result.large = z.newLarge()
		result.large.AddAll(asStrings(members))
	}
	if slices.ContainsFunc(sources, hasDeadlines) {
		timed := result // so that result escapes to the heap only here
		inheritDeadlines(&timed, choice, sources)
		result = timed
	}
	*z = result
	return n
}

func viewScored(entries []Scored) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		for _, entry := range entries {
			if !yield(unsafeconv.Bytes(entry.Member), entry.Score) {
				return
			}
		}
	}
}

func asStrings(members iter.Seq2[[]byte, float64]) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		members(func(member []byte, score float64) bool { return yield(unsafeconv.String(member), score) })
	}
}
