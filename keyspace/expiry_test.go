package keyspace_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func setFields(t *testing.T, db *keyspace.DB, key string, expiry object.Expiry, fields []string) {
	var pairs []string
	for _, field := range fields {
		pairs = append(pairs, field, "v")
	}
	assert.NoError(t, getError(db.Hash(key).SetEx(expiry, object.Always, pairs...)))
}

func TestExpire_HidesTheKeyBeforeAnySweep(t *testing.T) {
	for name, isVisible := range map[string]func(db *keyspace.DB) bool{
		"Get":       func(db *keyspace.DB) bool { return getString(t, db.Scope, "k") == "v" },
		"GetEach":   func(db *keyspace.DB) bool { values, _ := db.GetEach("k", "k"); return values[0].OK },
		"Exists":    func(db *keyspace.DB) bool { return db.Exists("k", "k") > 0 },
		"Delete":    func(db *keyspace.DB) bool { return db.Key("k").Delete() },
		"Len":       func(db *keyspace.DB) bool { return db.Len() > 0 },
		"RandomKey": func(db *keyspace.DB) bool { _, ok := db.RandomKey(); return ok },
		"All":       func(db *keyspace.DB) bool { return len(slices.Collect(db.All(keyspace.KeyFilter{}))) > 0 },
		"PushBack":  func(db *keyspace.DB) bool { return getError(db.List("k").PushBack("a")) != nil },
	} {
		for wait, visible := range map[time.Duration]bool{99 * time.Millisecond: true, 100 * time.Millisecond: false} {
			runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
				require.NoError(t, db.Str("k").SetEx("v", 100*time.Millisecond))
				time.Sleep(wait)
				require.EqualValues(t, 1, db.Stats().Keys, "no sweep has come")
				assert.Equal(t, visible, isVisible(db), "%s after %v", name, wait)
			})
		}
	}
}

func TestExpire_FreesKeysThatAreNeverAccessed(t *testing.T) {
	var removed atomic.Int64
	options := keyspace.Options{OnRemove: func(_ string, reason keyspace.Reason) {
		assert.Equal(t, keyspace.Expired, reason)
		removed.Add(1)
	}}
	runInBubble(t, options, func(t *testing.T, db *keyspace.DB) {
		empty := db.Stats().Bytes
		ttls := []time.Duration{time.Hour, time.Minute, 10 * time.Millisecond} // each comes before the last
		for i, ttl := range ttls {
			setKeys(t, db, i*5000, 5000, object.After(ttl))
		}
		began := time.Now()
		for i, ttl := range slices.Backward(ttls) {
			time.Sleep(time.Until(began.Add(ttl + time.Second)))
			synctest.Wait()
			assert.EqualValues(t, i*5000, db.Stats().Keys, ttl)
		}
		assert.EqualValues(t, 15000, removed.Load())
		assert.Less(t, db.Stats().Bytes, 2*empty)
	})
}

func TestHashExpire_FreesFieldsThatAreNeverAccessed(t *testing.T) {
	for _, n := range []int{3, 100, 2000} { // inline, in a listpack of its own, in a table
		runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
			hashBytes := func() int64 { return db.Stats().Types[object.TypeHash].Bytes }
			setFields(t, db, "h", object.After(time.Hour), []string{"last"})
			setFields(t, db, "h", object.After(time.Second), padding[:n])
			full := hashBytes()

			time.Sleep(3 * time.Second)
			assert.Less(t, hashBytes(), full/2, n)
			assert.EqualValues(t, 1, db.Stats().Keys)
			time.Sleep(time.Hour)
			assert.Zero(t, db.Stats().Keys)
		})
	}
}

func TestHashRandom_ReturnsNoExpiredField(t *testing.T) {
	for _, thresholds := range []object.Thresholds{{}, object.NeverCompact} {
		runInBubble(t, keyspace.Options{Thresholds: thresholds}, func(t *testing.T, db *keyspace.DB) {
			setFields(t, db, "h", object.After(time.Millisecond), padding[10:100])
			setFields(t, db, "h", object.Never(), padding[:10])
			time.Sleep(time.Millisecond)
			fields, err := db.Hash("h").Sample(20)
			require.NoError(t, err)
			var names []string
			for _, field := range fields {
				names = append(names, field.Name)
			}
			assert.ElementsMatch(t, padding[:10], names)
		})
	}
}

func TestExpire_StopsTheSweepTimerWhenNoKeyHasADeadline(t *testing.T) {
	var readings atomic.Int64
	options := keyspace.Options{Now: func() time.Time { readings.Add(1); return time.Now() }}
	runInBubble(t, options, func(t *testing.T, db *keyspace.DB) {
		require.NoError(t, errors.Join(db.Str("brief").SetEx("v", time.Second), db.Str("saved").SetEx("v", time.Hour)))
		db.Key("saved").Persist()
		time.Sleep(time.Minute)
		before := readings.Load()
		time.Sleep(24 * time.Hour)
		assert.Equal(t, before, readings.Load())
		assert.EqualValues(t, 1, db.Stats().Keys)
	})
}

func TestDB_IsCollectedWhenUnreachable(t *testing.T) {
	dropped := func() weak.Pointer[keyspace.DB] {
		db := openDB(t, keyspace.Options{})
		require.NoError(t, db.Str("k").SetEx("v", time.Hour))
		return weak.Make(db)
	}()
	runtime.GC()
	runtime.GC()
	assert.True(t, dropped.Value() == nil)
}

func TestExpire_AcceptsExtremeTTLs(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		require.NoError(t, db.Str("k").SetEx("old", math.MaxInt64))
		for _, ttl := range []time.Duration{0, -2, math.MinInt64} {
			assert.ErrorIs(t, db.Str("k").SetEx("new", ttl), object.ErrExpiry)
		}
		time.Sleep(time.Hour)
		ttl, _ := db.Key("k").TTL()
		assert.Greater(t, ttl, 290*365*24*time.Hour)

		assert.True(t, db.Key("k").ExpireAt(time.Unix(1<<60, 0)))
		assert.Equal(t, "old", getString(t, db.Scope, "k"))
		assert.True(t, db.Key("k").Expire(math.MinInt64))
		assert.False(t, db.Key("k").Exists())
	})
}

// Sweeps, purges and long reads run concurrently here. The race detector and Validate check
// the result.
func TestExpire_RunsConcurrentlyWithReadsAndWrites(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		var all sync.WaitGroup
		for worker := range uint64(6) {
			all.Go(func() {
				r := rand.New(rand.NewPCG(worker, 1))
				for range scaleDownIfQuick(80) {
					key, ttl := counterKeys[r.IntN(2)], time.Duration(1+r.IntN(8))*time.Second/2
					switch hash := db.Hash(key); r.IntN(8) {
					case 0, 1:
						setFields(t, db, key, object.After(ttl), padding[r.IntN(len(padding)):])
					case 2:
						assert.NoError(t, getError(hash.Entries()))
					case 3:
						assert.NoError(t, getError(hash.Has(padding[0])))
					case 4:
						db.Key(key).Expire(ttl)
					case 5:
						assert.NoError(t, getError(db.Key(key).Copy("copy", object.Always)))
					case 6:
						assert.LessOrEqual(t, db.Len(), 3)
					default:
						assert.NoError(t, db.Validate())
					}
					time.Sleep(time.Duration(r.IntN(2)) * time.Second / 2) // so that all wake at the time of the sweep
				}
			})
		}
		all.Wait()
		time.Sleep(time.Minute)
		assert.Zero(t, db.Stats().Keys)
	})
}
