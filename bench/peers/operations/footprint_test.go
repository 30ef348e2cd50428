package operations

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/tidwall/btree"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A footprint is one type, filled in minium, in Redis and in plain Go.
type footprint struct {
	name, command string
	add           func(db *keyspace.DB, in *input)
	plain         func(members []string) any
}

func newPlainMapBuilder[V any](value V) func([]string) any {
	return func(members []string) any {
		m := map[string]V{}
		for _, member := range members {
			m[member] = value
		}
		return m
	}
}

var footprints = []footprint{
	{"set", "SADD key fresh", func(db *keyspace.DB, in *input) { must2(db.Set(in.key).Add(in.fresh)) }, newPlainMapBuilder(struct{}{})},
	{"hash", "HSET key fresh 1", func(db *keyspace.DB, in *input) { must2(db.Hash(in.key).Set(in.fresh, "1")) }, newPlainMapBuilder("1")},
	{"sorted set", "ZADD key newscore fresh", func(db *keyspace.DB, in *input) { must2(db.ZSet(in.key).Add(in.fresh, in.newScore)) }, buildPlainSortedSet},
	{"list", "RPUSH key fresh", func(db *keyspace.DB, in *input) { must2(db.List(in.key).PushBack(in.fresh)) }, func(members []string) any { return members }},
}

// BenchmarkFootprint reports bytes per 8-byte element, keys included, and the
// time to add one. Ten million elements are measured only in minium.
func BenchmarkFootprint(b *testing.B) {
	sizes := []int{10, 30, 100, 300, 1000, 10_000, 100_000, 1_000_000, 10_000_000}
	if testing.Short() {
		sizes = sizes[:1]
	}
	for _, f := range footprints {
		b.Run(f.name, func(b *testing.B) {
			for _, size := range sizes {
				b.Run(formatSize(size), func(b *testing.B) { f.measure(b, size) })
			}
		})
	}
}

func (f footprint) measure(b *testing.B, size int) {
	abtest.Once(b)
	keys, order := max(50_000/size, 1), rand.New(rand.NewPCG(1, 2)).Perm(size)
	elements, member := float64(keys*size), func(n int) string { return fmt.Sprintf("m%07d", n) }
	inBatches := func(apply func([]input)) {
		batch := make([]input, 0, 1000)
		for i := range keys * size {
			n := order[i%size]
			batch = append(batch, input{key: formatKey(mainPrefix, i/size), fresh: member(n), newScore: float64(n)})
			if len(batch) == cap(batch) || i+1 == keys*size {
				apply(batch)
				batch = batch[:0]
			}
		}
	}
	db, elapsed := abtest.Must(keyspace.New(keyspace.Options{})), 0.0
	_, heap := heaptest.Measure(func() *keyspace.DB {
		inBatches(func(batch []input) {
			elapsed += float64(abtest.Time(func() {
				for i := range batch {
					f.add(db, &batch[i])
				}
			}))
		})
		return db
	})
	b.ReportMetric(elapsed/elements, "ns/op")
	b.ReportMetric(float64(heap)/elements, "B/element")
	if size > 1_000_000 {
		return
	}

	_, heap = heaptest.Measure(func() map[string]any {
		all := map[string]any{}
		for keyIndex := range keys {
			var members []string
			for _, n := range order {
				members = append(members, member(n))
			}
			all[formatKey(mainPrefix, keyIndex)] = f.plain(members)
		}
		return all
	})
	b.ReportMetric(float64(heap)/elements, "go-B/element")
	if server := startRedis(b); server != nil {
		before := server.readUsedMemory()
		inBatches(func(batch []input) { server.load(f.command, batch) })
		server.closeLoader()
		b.ReportMetric(float64(server.readUsedMemory()-before)/elements, "redis-B/element")
	}
	runtime.KeepAlive(order)
}

func buildPlainSortedSet(members []string) any {
	type sortedSet struct {
		scores map[string]float64
		order  *btree.BTreeG[object.Scored]
	}
	less := func(a, b object.Scored) bool { return a.Member < b.Member } // as the scores are
	s := sortedSet{map[string]float64{}, btree.NewBTreeG(less)}
	for _, member := range members {
		s.scores[member] = 1
		s.order.Set(object.Scored{Member: member, Score: 1})
	}
	return s
}
