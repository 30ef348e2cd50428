package bench

import (
	"context"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// BenchmarkScaling times operations beside state that must not add to their cost.
// The peer is minium without that state, so a speedup near 1 is expected.
func BenchmarkScaling(b *testing.B) {
	b.Run("evicting SetEx beside 500k permanent keys", func(b *testing.B) {
		const writeCount = 5000
		abtest.Run(b, writeCount, prepareEvictingWrites(abtest.Large()/2, writeCount), prepareEvictingWrites(0, writeCount))
	})
	b.Run("push with 100k blocked callers", func(b *testing.B) {
		pushCount := abtest.Large() / 500
		abtest.RunTimed(b, pushCount,
			func() time.Duration { return timePushes(abtest.Large()/10, pushCount) },
			func() time.Duration { return timePushes(pushCount, pushCount) })
	})
	b.Run("Atomic on 10k evictable keys past the limit", func(b *testing.B) {
		keyCount := abtest.Large() / 100
		abtest.RunFresh(b, keyCount, func() func() { return prepareAtomicWrites(keyCount, keyspace.MinBytes) },
			func() func() { return prepareAtomicWrites(keyCount, 0) })
	})
	b.Run("Flush of 250k keys with a Watch", func(b *testing.B) {
		abtest.RunTimed(b, 1,
			func() time.Duration { return timeFlush(abtest.Large()/4, "watched") },
			func() time.Duration { return timeFlush(abtest.Large() / 4) })
	})
}

// prepareAtomicWrites returns a round that writes keyCount evictable keys in one transaction.
func prepareAtomicWrites(keyCount int, maxBytes int64) (round func()) {
	db, keys := abtest.Must(keyspace.New(keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictAny})), heaptest.Members(keyCount)
	return func() {
		abtest.Must(0, db.Atomic(keys, func(tx *keyspace.Tx) error {
			for _, key := range keys {
				abtest.Must(0, tx.Str(key).Set(key))
			}
			return nil
		}))
	}
}

func newPermanentKeys(keyCount int) *keyspace.DB {
	db := abtest.Must(keyspace.New(keyspace.Options{Evict: keyspace.EvictExpiring}))
	for i := range keyCount {
		abtest.Must(0, db.Str("p"+strconv.Itoa(i)).Set("1"))
	}
	return db
}

// prepareEvictingWrites returns a round that writes new keys into about 256 KiB
// that the permanent keys leave free.
func prepareEvictingWrites(permanentCount, writeCount int) (round func()) {
	db := newPermanentKeys(permanentCount)
	ghostBytes := int64(2 * permanentCount) // a limit adds eviction history, sized by the keys
	abtest.Must(0, db.SetMaxBytes(db.Stats().Bytes+ghostBytes+256<<10))
	value, keyCount := strings.Repeat("x", 2000), 0
	round = func() {
		for range writeCount {
			keyCount++
			abtest.Must(0, db.Str("t"+strconv.Itoa(keyCount)).SetEx(value, time.Hour))
		}
	}
	round()
	abtest.Found(0, db.Stats().Evictions > 0, nil)
	return round
}

// timePushes times pushCount pushes to a list on which callerCount callers are blocked.
func timePushes(callerCount, pushCount int) time.Duration {
	list, db := "jobs", newDB()
	var callers sync.WaitGroup
	for range callerCount {
		callers.Go(func() { abtest.Must(db.List(list).WaitPop(context.Background(), object.Front)) })
	}
	for db.Stats().Blocked < int64(callerCount) {
		time.Sleep(time.Millisecond)
	}
	push := func(count int) {
		for range count {
			abtest.Must(db.List(list).PushBack("job"))
		}
	}
	runtime.GC() // so that no scan of the callers' stacks is timed
	elapsed := abtest.Time(func() { push(pushCount) })
	push(callerCount - pushCount)
	callers.Wait()
	return elapsed
}

func timeFlush(keyCount int, watchedKeys ...string) time.Duration {
	db := newPermanentKeys(keyCount)
	defer db.Watch(watchedKeys...).Close()
	runtime.GC()
	return abtest.Time(db.Flush)
}
