package bench

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// Here a large collection is reached through a keyspace, and its peer through a sync.RWMutex.

const (
	roundOps  = 1 << 17
	batchSize = 64
	rangeSize = 100
)

// sink keeps the compiler from eliminating the baseline's work.
var sink float64

func consumeBool(ok bool) {
	if ok {
		sink++
	}
}

func newDB() *keyspace.DB { return abtest.Must(keyspace.New(keyspace.Options{})) }

func fillHash(members []string) keyspace.Hash {
	hash := newDB().Hash("h")
	for _, member := range members {
		abtest.Must(hash.Set(member, "1"))
	}
	return hash
}

func fillHashBaseline(members []string) *lockedMap[string] {
	baseline := newLockedMap[string]()
	for _, member := range members {
		baseline.set(member, strings.Clone("1"))
	}
	return baseline
}

func fillSet(members []string) keyspace.Set {
	set := newDB().Set("s")
	for _, member := range members {
		abtest.Must(set.Add(member))
	}
	return set
}

func fillSetBaseline(members []string) *lockedMap[struct{}] {
	baseline := newLockedMap[struct{}]()
	for _, member := range members {
		baseline.set(member, struct{}{})
	}
	return baseline
}

// drawScores returns random scores about 1 apart.
func drawScores(members []string) []float64 {
	return abtest.Scores(len(members), float64(len(members)))
}

func fillZSet(members []string, scores []float64) keyspace.ZSet {
	zset := newDB().ZSet("z")
	for i, member := range members {
		abtest.Must(zset.Add(member, scores[i]))
	}
	return zset
}

func fillZSetBaseline(members []string, scores []float64) *treeSet {
	var mu sync.RWMutex
	baseline := newTreeSet()
	for i, member := range members {
		mu.Lock()
		baseline.add(member, scores[i])
		mu.Unlock()
	}
	return baseline
}

// compareFills times filling each side from empty.
func compareFills(b *testing.B, n int, candidate, baseline func()) {
	abtest.RunFresh(b, n, func() func() { return candidate }, func() func() { return baseline })
}

// forEach returns a round that calls op with each input.
func forEach[T any](inputs []T, op func(T)) func() {
	return func() {
		for _, input := range inputs {
			op(input)
		}
	}
}

func BenchmarkKeyspaceHash(b *testing.B) {
	members := heaptest.Members(abtest.Large())
	b.Run("insert", func(b *testing.B) {
		compareFills(b, len(members), func() { fillHash(members) }, func() { fillHashBaseline(members) })
	})
	getFilled := sync.OnceValues(func() (keyspace.Hash, *lockedMap[string]) { return fillHash(members), fillHashBaseline(members) })
	queries := abtest.Queries(members, roundOps)
	b.Run("look-up", func(b *testing.B) {
		hash, baseline := getFilled()
		var buf []byte
		abtest.Run(b, roundOps,
			forEach(queries, func(field string) { buf = abtest.Found(hash.AppendValue(buf[:0], field)) }),
			forEach(queries, func(field string) {
				value, _ := baseline.get(field)
				buf = append(buf[:0], value...)
			}))
	})
	b.Run("64-look-ups", func(b *testing.B) {
		hash, baseline := getFilled()
		batches := slices.Collect(slices.Chunk(queries, batchSize))
		optional := func(value string, ok bool) object.Optional[string] {
			return object.Optional[string]{Value: value, OK: ok}
		}
		abtest.Run(b, len(batches),
			forEach(batches, func(fields []string) { consumeBool(abtest.Must(hash.GetEach(fields...))[0].OK) }),
			forEach(batches, func(fields []string) { consumeBool(getEach(baseline, fields, optional)[0].OK) }))
	})
}

func BenchmarkKeyspaceSet(b *testing.B) {
	members := heaptest.Members(abtest.Large())
	b.Run("insert", func(b *testing.B) {
		compareFills(b, len(members), func() { fillSet(members) }, func() { fillSetBaseline(members) })
	})
	getFilled := sync.OnceValues(func() (keyspace.Set, *lockedMap[struct{}]) { return fillSet(members), fillSetBaseline(members) })
	queries := abtest.Queries(members, roundOps)
	b.Run("look-up", func(b *testing.B) {
		set, baseline := getFilled()
		abtest.Run(b, roundOps,
			forEach(queries, func(member string) { consumeBool(abtest.Must(set.Has(member))) }),
			forEach(queries, func(member string) {
				_, ok := baseline.get(member)
				consumeBool(ok)
			}))
	})
	b.Run("64-look-ups", func(b *testing.B) {
		set, baseline := getFilled()
		batches := slices.Collect(slices.Chunk(queries, batchSize))
		found := func(_ struct{}, ok bool) bool { return ok }
		abtest.Run(b, len(batches),
			forEach(batches, func(members []string) { consumeBool(abtest.Must(set.HasEach(members...))[0]) }),
			forEach(batches, func(members []string) { consumeBool(getEach(baseline, members, found)[0]) }))
	})
}

func BenchmarkKeyspaceZSet(b *testing.B) {
	members := heaptest.Members(abtest.Large())
	scores := drawScores(members)
	b.Run("add", func(b *testing.B) {
		compareFills(b, len(members), func() { fillZSet(members, scores) }, func() { fillZSetBaseline(members, scores) })
	})
	getFilled := sync.OnceValues(func() (keyspace.ZSet, *treeSet) { return fillZSet(members, scores), fillZSetBaseline(members, scores) })
	queries := abtest.Queries(members, roundOps)
	var mu sync.RWMutex
	b.Run("score", func(b *testing.B) {
		zset, baseline := getFilled()
		abtest.Run(b, roundOps,
			forEach(queries, func(member string) { sink += abtest.Found(zset.Score(member)) }),
			forEach(queries, func(member string) {
				mu.RLock()
				sink += baseline.scores[member]
				mu.RUnlock()
			}))
	})
	b.Run("range-of-100", func(b *testing.B) {
		zset, baseline := getFilled()
		starts := abtest.Scores(roundOps/8, float64(len(members)-2*rangeSize))
		abtest.Run(b, len(starts),
			forEach(starts, func(from float64) {
				sink += abtest.Must(zset.Range(object.ByScore(from, math.Inf(1)).Limit(0, rangeSize)))[rangeSize-1].Score
			}),
			forEach(starts, func(from float64) {
				mu.RLock()
				sink += baseline.rangeFrom(from, rangeSize)[rangeSize-1].Score
				mu.RUnlock()
			}))
	})
	b.Run("increment", func(b *testing.B) {
		zset, baseline := getFilled()
		abtest.Run(b, roundOps,
			forEach(queries, func(member string) { abtest.Must(zset.IncrBy(member, 1)) }),
			forEach(queries, func(member string) {
				mu.Lock()
				baseline.incrBy(member, 1)
				mu.Unlock()
			}))
	})
}

// BenchmarkGC times one full collection while only one side's data is live. The
// peer of the sorted set is its map alone.
func BenchmarkGC(b *testing.B) {
	newGCTimer := func(fill func(members []string) any) func() time.Duration {
		return func() time.Duration {
			data := fill(heaptest.Members(abtest.Large()))
			defer runtime.KeepAlive(data)
			heaptest.Live()
			return abtest.Median([]time.Duration{abtest.Time(runtime.GC), abtest.Time(runtime.GC), abtest.Time(runtime.GC)})
		}
	}
	plainSet := newGCTimer(func(members []string) any { return fillSetBaseline(members) })
	b.Run("hash", func(b *testing.B) {
		abtest.RunTimed(b, 1, newGCTimer(func(members []string) any { return fillHash(members) }),
			newGCTimer(func(members []string) any { return fillHashBaseline(members) }))
	})
	b.Run("set", func(b *testing.B) {
		abtest.RunTimed(b, 1, newGCTimer(func(members []string) any { return fillSet(members) }), plainSet)
	})
	b.Run("sorted-set", func(b *testing.B) {
		abtest.RunTimed(b, 1, newGCTimer(func(members []string) any { return fillZSet(members, drawScores(members)) }), plainSet)
	})
}
