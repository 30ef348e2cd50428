package bench

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// measureLongestWrite returns how long work takes, and the longest that a write to
// other keys, in every shard, takes during it.
func measureLongestWrite(db *keyspace.DB, work func()) (elapsed, longest time.Duration) {
	keys := make([]string, 1000)
	for i := range keys {
		keys[i] = "other" + strconv.Itoa(i)
		abtest.Must(db.Str(keys[i]).IncrBy(1000))
	}
	var done atomic.Bool
	var writer sync.WaitGroup
	started := make(chan struct{})
	writer.Go(func() {
		close(started)
		for i := 0; !done.Load(); i++ {
			longest = max(longest, abtest.Time(func() { abtest.Must(db.Str(keys[i%len(keys)]).IncrBy(0)) }))
		}
	})
	<-started
	elapsed = abtest.Time(work)
	done.Store(true)
	writer.Wait()
	return elapsed, longest
}

func reportStalls(b *testing.B, round func() (elapsed, longest time.Duration)) {
	var elapsed, longest []time.Duration
	for b.Loop() {
		t, l := round()
		elapsed, longest = append(elapsed, t), append(longest, l)
	}
	b.ReportMetric(float64(abtest.Median(elapsed)), "ns/op")
	b.ReportMetric(float64(abtest.Median(longest)), "longest-write-ns")
}

// BenchmarkStall works on one large hash, beside a writer of other keys.
func BenchmarkStall(b *testing.B) {
	template := object.NewHash(nil)
	for _, member := range heaptest.Members(abtest.Large()) {
		abtest.Must(template.Set(member, "1"))
	}
	for _, c := range []struct {
		name string
		work func(db *keyspace.DB, clock *atomic.Int64)
	}{
		{"read whole", func(db *keyspace.DB, _ *atomic.Int64) { abtest.Must(db.Hash("h").GetAll()) }},
		{"delete", func(db *keyspace.DB, _ *atomic.Int64) { abtest.Found(0, db.Key("h").Delete(), nil) }},
		{"expire", func(db *keyspace.DB, clock *atomic.Int64) {
			clock.Add(time.Hour.Milliseconds())
			db.Len()
			abtest.Found(0, db.Stats().Expirations == 1, nil)
		}},
		{"evict", func(db *keyspace.DB, _ *atomic.Int64) {
			err := db.SetMaxBytes(256 << 10)
			abtest.Found(0, db.Stats().Evictions == 1, err)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			reportStalls(b, func() (elapsed, longest time.Duration) {
				var clock atomic.Int64
				db := abtest.Must(keyspace.New(keyspace.Options{
					Evict: keyspace.EvictExpiring,
					Now:   func() time.Time { return time.UnixMilli(1e12 + clock.Load()) },
				}))
				abtest.Must(db.Key("h").Adopt(object.Clone(template), object.After(time.Hour), object.Always))
				heaptest.Live()
				return measureLongestWrite(db, func() { c.work(db, &clock) })
			})
		})
	}
}

// BenchmarkMassExpiry times the timer's freeing of keys that share one deadline,
// from that deadline on.
func BenchmarkMassExpiry(b *testing.B) {
	keys, value := heaptest.Members(abtest.Large()), strings.Repeat("v", 32)
	reportStalls(b, func() (elapsed, longest time.Duration) {
		db := newDB()
		deadline := time.Now().Add(time.Duration(len(keys)) * 2 * time.Microsecond)
		for _, key := range keys {
			abtest.Must(db.Str(key).SetWith(value, keyspace.SetOptions{Expiry: object.At(deadline)}))
		}
		time.Sleep(time.Until(deadline))
		return measureLongestWrite(db, func() {
			for db.Stats().ExpiringKeys > 0 {
				time.Sleep(5 * time.Millisecond)
			}
		})
	})
}
