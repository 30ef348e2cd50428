package bench

import (
	"slices"
	"strings"
	"testing"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/object"
)

// Here neither side takes a lock.

// smallSize is the size of a collection that fits the processor's cache.
const smallSize = 1000

// runAtBothSizes runs compare with a thousand members and with a million.
func runAtBothSizes(b *testing.B, name string, compare func(b *testing.B, members []string)) {
	b.Run(name+" at 1k", func(b *testing.B) { compare(b, heaptest.Members(smallSize)) })
	b.Run(name+" at 1M", func(b *testing.B) { compare(b, heaptest.Members(abtest.Large())) })
}

// compareInserts fills each side as often as it takes to make a round of roundOps inserts.
func compareInserts[Candidate, Baseline any](candidate func([]string) Candidate, baseline func([]string) Baseline) func(*testing.B, []string) {
	return func(b *testing.B, members []string) {
		fills := slices.Repeat([][]string{members}, max(1, roundOps/len(members)))
		compareFills(b, len(fills)*len(members), forEach(fills, func(m []string) { candidate(m) }), forEach(fills, func(m []string) { baseline(m) }))
	}
}

func fillObjectHash(fields []string) *object.Hash {
	hash := object.NewHash(nil)
	for _, field := range fields {
		abtest.Must(hash.Set(field, "1"))
	}
	return hash
}

func fillMapHash(fields []string) map[string]string {
	hash := map[string]string{}
	for _, field := range fields {
		hash[strings.Clone(field)] = strings.Clone("1")
	}
	return hash
}

func fillObjectSet(members []string) *object.Set {
	set := object.NewSet(nil)
	for _, member := range members {
		abtest.Must(set.Add(member))
	}
	return set
}

func fillMapSet(members []string) map[string]struct{} {
	set := map[string]struct{}{}
	for _, member := range members {
		set[strings.Clone(member)] = struct{}{}
	}
	return set
}

func BenchmarkObjectHash(b *testing.B) {
	runAtBothSizes(b, "insert", compareInserts(fillObjectHash, fillMapHash))
	runAtBothSizes(b, "look-up", func(b *testing.B, fields []string) {
		hash, baseline, queries := fillObjectHash(fields), fillMapHash(fields), abtest.Queries(fields, roundOps)
		var buf []byte
		abtest.Run(b, roundOps,
			forEach(queries, func(field string) { buf, _ = hash.AppendValue(buf[:0], field) }),
			forEach(queries, func(field string) { buf = append(buf[:0], baseline[field]...) }))
	})
}

func BenchmarkObjectSet(b *testing.B) {
	runAtBothSizes(b, "insert", compareInserts(fillObjectSet, fillMapSet))
	runAtBothSizes(b, "look-up", func(b *testing.B, members []string) {
		set, baseline, queries := fillObjectSet(members), fillMapSet(members), abtest.Queries(members, roundOps)
		abtest.Run(b, roundOps,
			forEach(queries, func(member string) { consumeBool(set.Has(member)) }),
			forEach(queries, func(member string) {
				_, ok := baseline[member]
				consumeBool(ok)
			}))
	})
}

func BenchmarkObjectZSet(b *testing.B) {
	members := heaptest.Members(smallSize)
	var (
		zset     *object.ZSet
		baseline *treeSet
	)
	fill := func(scores []float64) {
		zset = object.NewZSet(nil)
		for i, member := range members {
			abtest.Must(zset.Add(member, scores[i]))
		}
	}
	fillBaseline := func(scores []float64) {
		baseline = newTreeSet()
		for i, member := range members {
			baseline.add(member, scores[i])
		}
	}
	// Each fill has its own scores, or the processor would learn its branches.
	fills := slices.Collect(slices.Chunk(abtest.Scores(64*smallSize, smallSize), smallSize))
	b.Run("add", func(b *testing.B) {
		abtest.Run(b, len(fills)*smallSize, forEach(fills, fill), forEach(fills, fillBaseline))
	})

	fill(fills[0])
	fillBaseline(fills[0])
	queries := abtest.Queries(members, roundOps)
	b.Run("score", func(b *testing.B) {
		abtest.Run(b, roundOps,
			forEach(queries, func(member string) {
				score, _ := zset.Score(member)
				sink += score
			}),
			forEach(queries, func(member string) { sink += baseline.scores[member] }))
	})
	b.Run("increment", func(b *testing.B) {
		abtest.Run(b, roundOps,
			forEach(queries, func(member string) { abtest.Must(zset.IncrBy(member, 1)) }),
			forEach(queries, func(member string) { baseline.incrBy(member, 1) }))
	})
	b.Run("new-score", func(b *testing.B) {
		scores := abtest.Scores(roundOps, smallSize)
		rescore := func(add func(string, float64)) func() {
			return func() {
				for i, member := range queries {
					add(member, scores[i])
				}
			}
		}
		abtest.Run(b, roundOps, rescore(func(member string, score float64) { abtest.Must(zset.Add(member, score)) }), rescore(baseline.add))
	})
}
