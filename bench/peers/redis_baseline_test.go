package peers

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bits-and-blooms/bloom/v3"
	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A redisBaseline is a Redis server on a Unix socket, reached through go-redis.
type redisBaseline struct {
	ctx context.Context
	*redis.Client
}

func startKeyspaceAndRedis(b *testing.B) (*keyspace.DB, redisBaseline) {
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: redistest.Start(b, redistest.Redis).Socket})
	b.Cleanup(func() { client.Close() })
	return abtest.Must(keyspace.New(keyspace.Options{})), redisBaseline{b.Context(), client}
}

// sendPipelined sends n commands, a hundred at a time.
func (r redisBaseline) sendPipelined(n int, command func(i int) []any) {
	for i := 0; i < n; {
		pipeline := r.Pipeline()
		for end := min(i+100, n); i < end; i++ {
			pipeline.Do(r.ctx, command(i)...)
		}
		abtest.Must(pipeline.Exec(r.ctx))
	}
}

// measureServerTime returns the time that INFO commandstats reports for n calls of a command.
func (r redisBaseline) measureServerTime(n int, command ...any) time.Duration {
	return r.measureServerTimeEach(n, func(int) []any { return command })
}

// measureServerTimeEach is measureServerTime for calls whose arguments differ.
func (r redisBaseline) measureServerTimeEach(n int, command func(i int) []any) time.Duration {
	abtest.Must(r.ConfigResetStat(r.ctx).Result())
	r.sendPipelined(n, command)
	stats := abtest.Must(r.InfoMap(r.ctx, "commandstats").Result())["Commandstats"]["cmdstat_"+command(0)[0].(string)]
	_, micros, _ := strings.Cut(stats, ",usec=")
	micros, _, _ = strings.Cut(micros, ",")
	return time.Duration(abtest.Must(strconv.Atoi(micros))) * time.Microsecond
}

// shortCommandCallCount is the number of calls in a round, for a command of well under a millisecond.
const shortCommandCallCount = 200

// compareServerTime times rounds of calls on a keyspace beside the server's own time for command.
func (r redisBaseline) compareServerTime(b *testing.B, name string, calls int, candidate func(), command ...any) {
	b.Run(name, func(b *testing.B) {
		abtest.RunTimed(b, calls,
			func() time.Duration {
				return abtest.Time(func() {
					for range calls {
						candidate()
					}
				})
			},
			func() time.Duration { return r.measureServerTime(calls, command...) })
	})
}

// BenchmarkBitmapOf1MiB has Redis's own time for the command as the peer.
func BenchmarkBitmapOf1MiB(b *testing.B) {
	db, baseline := startKeyspaceAndRedis(b)
	random := rand.NewChaCha8([32]byte{})
	for _, key := range []string{"a", "b", "c", "last"} {
		bits := make([]byte, 1<<20)
		if bits[len(bits)-1] = 1; key != "last" {
			abtest.Must(random.Read(bits))
		}
		abtest.Must(key, db.Str(key).Set(string(bits)))
		abtest.Must(baseline.Set(baseline.ctx, key, bits, 0).Result())
	}
	store := func(op object.BitOp, sources ...string) func() {
		return func() { abtest.Must(db.Bitmap("out").Store(op, sources...)) }
	}
	baseline.compareServerTime(b, "BITCOUNT", shortCommandCallCount, func() { abtest.Must(db.Bitmap("a").Count(object.BitRange{})) }, "bitcount", "a")
	baseline.compareServerTime(b, "BITPOS", shortCommandCallCount, func() { abtest.Found(db.Bitmap("last").Index(true, object.BitRange{})) }, "bitpos", "last", 1)
	baseline.compareServerTime(b, "BITOP_NOT", shortCommandCallCount, store(object.BitNot, "a"), "bitop", "not", "out", "a")
	baseline.compareServerTime(b, "BITOP_AND_of_2", shortCommandCallCount, store(object.BitAnd, "a", "b"), "bitop", "and", "out", "a", "b")
	baseline.compareServerTime(b, "BITOP_ONE_of_3", shortCommandCallCount, store(object.BitOne, "a", "b", "c"), "bitop", "one", "out", "a", "b", "c")
}

// BenchmarkDenseHyperLogLog has Redis's own time for the command as the peer.
func BenchmarkDenseHyperLogLog(b *testing.B) {
	db, baseline := startKeyspaceAndRedis(b)
	for i, members := range slices.Collect(slices.Chunk(heaptest.Members(abtest.Large()), abtest.Large()/2)) {
		key := []string{"a", "b"}[i]
		abtest.Must(db.HyperLogLog(key).Add(members...))
		abtest.Must(baseline.Set(baseline.ctx, key, abtest.Found(db.Str(key).Get()), 0).Result())
	}
	baseline.compareServerTime(b, "PFCOUNT_of_2", shortCommandCallCount, func() { abtest.Must(db.HyperLogLog("a").Count("b")) }, "pfcount", "a", "b")
	baseline.compareServerTime(b, "PFMERGE_of_2", shortCommandCallCount, func() { abtest.Must(0, db.HyperLogLog("out").Merge("a", "b")) }, "pfmerge", "out", "a", "b")
}

// comparePipelined times n keyspace calls beside go-redis, which pipelines the commands.
func (r redisBaseline) comparePipelined(b *testing.B, name string, n int, candidate func(i int), command func(i int) []any) {
	b.Run(name, func(b *testing.B) {
		var candidateIndex, baselineIndex int // each round uses different arguments
		abtest.Run(b, n,
			func() {
				for range n {
					candidate(candidateIndex)
					candidateIndex = (candidateIndex + 1) % abtest.Large()
				}
			},
			func() {
				r.sendPipelined(n, func(i int) []any { return command((baselineIndex + i) % abtest.Large()) })
				baselineIndex += n
			})
	})
}

// BenchmarkArrayOf1M has go-redis, pipelined to Redis, as the peer.
func BenchmarkArrayOf1M(b *testing.B) {
	db, baseline := startKeyspaceAndRedis(b)
	const batchSize = 1000
	array, values := db.Array("a"), heaptest.Members(abtest.Large())
	abtest.Must(array.Set(0, values...))
	baseline.sendPipelined(len(values)/batchSize, func(i int) []any {
		command := []any{"arset", "a", i * batchSize}
		for _, value := range values[i*batchSize:][:batchSize] {
			command = append(command, value)
		}
		return command
	})
	indexes, buf := abtest.Scores(len(values), float64(len(values))), make([]byte, 0, 8)
	baseline.comparePipelined(b, "ARGET", 20_000,
		func(i int) { abtest.Found(array.AppendValue(buf, uint64(indexes[i]))) },
		func(i int) []any { return []any{"arget", "a", uint64(indexes[i])} })
	baseline.comparePipelined(b, "ARSET", 20_000,
		func(i int) { abtest.Must(array.Set(uint64(indexes[i]), values[i])) },
		func(i int) []any { return []any{"arset", "a", uint64(indexes[i]), values[i]} })
}

// BenchmarkHyperLogLog has go-redis, pipelined to Redis, as the peer.
func BenchmarkHyperLogLog(b *testing.B) {
	db, baseline := startKeyspaceAndRedis(b)
	members := heaptest.Members(abtest.Large())
	baseline.comparePipelined(b, "PFADD", 20_000,
		func(i int) { abtest.Must(db.HyperLogLog("h").Add(members[i])) },
		func(i int) []any { return []any{"pfadd", "h", members[i]} })
}

// BenchmarkGeoOf1M has go-redis, pipelined to Redis, as the peer. The points fill
// ten degrees by ten, which puts about one in each square kilometre.
func BenchmarkGeoOf1M(b *testing.B) {
	db, baseline := startKeyspaceAndRedis(b)
	const batchSize = 1000
	rng, members := rand.New(rand.NewPCG(1, 2)), heaptest.Members(abtest.Large())
	drawPoint := func() object.Point {
		return object.Point{Longitude: 10 * rng.Float64(), Latitude: 40 + 10*rng.Float64()}
	}
	baseline.sendPipelined(len(members)/batchSize, func(i int) []any {
		command := []any{"geoadd", "g"}
		for _, member := range members[i*batchSize:][:batchSize] {
			point := drawPoint()
			abtest.Must(db.Geo("g").Add(member, point))
			command = append(command, point.Longitude, point.Latitude, member)
		}
		return command
	})
	centers := make([]object.Point, len(members))
	for i := range centers {
		centers[i] = drawPoint()
	}
	for _, km := range []int{2, 10} {
		baseline.comparePipelined(b, "GEOSEARCH_within_"+strconv.Itoa(km)+"_km", 2000/km,
			func(i int) {
				abtest.Must(db.Geo("g").Search(object.Around(centers[i]).Within(object.Distance(km) * object.Kilometer)))
			},
			func(i int) []any {
				return []any{"geosearch", "g", "fromlonlat", centers[i].Longitude, centers[i].Latitude, "byradius", km, "km"}
			})
	}
}

// A bloomFuncs is the two calls of a Bloom filter.
type bloomFuncs struct{ add, has func(item string) bool }

// BenchmarkBloomOf1M has bits-and-blooms as the peer, at an error rate of 1%. On both sides add
// reports whether the item is new. In the keyspace rows the peer takes a lock.
func BenchmarkBloomOf1M(b *testing.B) {
	options := object.BloomOptions{ErrorRate: 0.01, Capacity: abtest.Large(), Expansion: -1}
	newBaseline := func() bloomFuncs {
		f := bloom.NewWithEstimates(uint(options.Capacity), options.ErrorRate)
		return bloomFuncs{func(item string) bool { return !f.TestAndAddString(item) }, f.TestString}
	}
	b.Run("object", func(b *testing.B) {
		compareBloomFilters(b, newBaseline, func() bloomFuncs {
			f := object.NewString(nil).Bloom()
			abtest.Must(0, f.Reserve(options))
			return bloomFuncs{func(item string) bool { return abtest.Must(f.Add(item)) }, func(item string) bool { return abtest.Must(f.Has(item)) }}
		})
	})
	b.Run("keyspace", func(b *testing.B) {
		var mu sync.Mutex
		locked := func(call func(string) bool) func(string) bool {
			return func(item string) bool { mu.Lock(); defer mu.Unlock(); return call(item) }
		}
		compareBloomFilters(b, func() bloomFuncs { f := newBaseline(); return bloomFuncs{locked(f.add), locked(f.has)} }, func() bloomFuncs {
			f := abtest.Must(keyspace.New(keyspace.Options{})).Bloom("f")
			abtest.Must(0, f.Reserve(options))
			return bloomFuncs{func(item string) bool { return abtest.Must(f.Add(item)) }, func(item string) bool { return abtest.Must(f.Has(item)) }}
		})
	})
}

func compareBloomFilters(b *testing.B, newBaseline, newCandidate func() bloomFuncs) {
	all := heaptest.Members(2 * abtest.Large())
	added, queries := all[:abtest.Large()], abtest.Queries(all, abtest.Large()/4)
	newRound := func(items []string, call func(string) bool) func() {
		return func() {
			for _, item := range items {
				call(item)
			}
		}
	}
	b.Run("add", func(b *testing.B) {
		abtest.RunFresh(b, len(added), func() func() { return newRound(added, newCandidate().add) }, func() func() { return newRound(added, newBaseline().add) })
	})
	b.Run("test_half_present", func(b *testing.B) {
		candidate, baseline := newCandidate(), newBaseline()
		newRound(added, candidate.add)()
		newRound(added, baseline.add)()
		abtest.Run(b, len(queries), newRound(queries, candidate.has), newRound(queries, baseline.has))
	})
}
