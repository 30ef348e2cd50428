package keyspace_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// storeMembers adds members to the set "set", and to the sorted set "zset" with a score of zero.
func storeMembers(db *keyspace.DB, expiry object.Expiry, members ...string) error {
	entries := make([]object.Scored, len(members))
	for i, member := range members {
		entries[i].Member = member
	}
	return errors.Join(getError(db.Set("set").AddEx(expiry, object.Always, members...)), getError(db.ZSet("zset").AddEx(expiry, object.Always, entries...)))
}

func listResults(results ...any) []any { return results }

func collectResults[T any](seq func(func(T, error) bool)) (results []any) {
	for element, err := range seq {
		results = append(results, element, err)
	}
	return results
}

func marshalKey(db *keyspace.DB, key string) (results []any) {
	_, err := db.Key(key).View(func(value object.Value) error {
		results = slices.Concat(listResults(value.MarshalBinary()), listResults(value.MarshalJSON()))
		return nil
	})
	return append(results, err)
}

// Each reader is the first call after the deadline, and must answer as if the expired members
// had never been added. The model test covers the other calls on one key.
func TestExpire_HidesMembersFromEveryReader(t *testing.T) {
	testenv.SkipUnderRace(t)
	everywhere := object.AroundMember("live").Within(50_000 * object.Kilometer)
	readers := map[string]func(db *keyspace.DB) []any{
		"SCARD":        func(db *keyspace.DB) []any { return listResults(db.Set("set").Len()) },
		"SRANDMEMBER":  func(db *keyspace.DB) []any { return listResults(db.Set("set").Draw(20)) },
		"SSCAN":        func(db *keyspace.DB) []any { return collectResults(db.Set("set").All()) },
		"SUNION":       func(db *keyspace.DB) []any { return listResults(db.Set("none").Union("set")) },
		"SINTERCARD":   func(db *keyspace.DB) []any { return listResults(db.Set("set").IntersectLen(0, "set")) },
		"SDIFFSTORE":   func(db *keyspace.DB) []any { return listResults(db.Set("to").StoreDiff("set")) },
		"SMOVE":        func(db *keyspace.DB) []any { return listResults(db.Set("set").Move("to", "expired0")) },
		"SUNIONCARD":   func(db *keyspace.DB) []any { return listResults(db.Set("none").UnionLen(0, "set")) },
		"SDIFFCARD":    func(db *keyspace.DB) []any { return listResults(db.Set("set").DiffLen(0, "none")) },
		"ZMOVE":        func(db *keyspace.DB) []any { return listResults(db.ZSet("zset").MoveN(object.Front, "to", 2)) },
		"SORT":         func(db *keyspace.DB) []any { return listResults(db.Key("set").Sort(keyspace.SortOptions{Alpha: true})) },
		"ZCARD":        func(db *keyspace.DB) []any { return listResults(db.ZSet("zset").Len()) },
		"ZCOUNT":       func(db *keyspace.DB) []any { return listResults(db.ZSet("zset").Count(object.Range{})) },
		"ZRANK":        func(db *keyspace.DB) []any { return listResults(db.ZSet("zset").Rank("live")) },
		"ZRANGE":       func(db *keyspace.DB) []any { return collectResults(db.ZSet("zset").All()) },
		"ZUNION":       func(db *keyspace.DB) []any { return listResults(db.ZSet("zset").Union(object.Combine{}, "set")) },
		"BZPOPMIN":     func(db *keyspace.DB) []any { return listResults(db.ZSet("zset").WaitPop(t.Context(), object.Front)) },
		"GEOSEARCH":    func(db *keyspace.DB) []any { return listResults(db.Geo("zset").Search(everywhere)) },
		"GEOPOS":       func(db *keyspace.DB) []any { return listResults(db.Geo("zset").Position("expired0")) },
		"marshal set":  func(db *keyspace.DB) []any { return marshalKey(db, "set") },
		"marshal zset": func(db *keyspace.DB) []any { return marshalKey(db, "zset") },
		"ZMOVEMEMBER": func(db *keyspace.DB) []any {
			return listResults(db.ZSet("zset").MoveMembers("to", object.Always, "expired0"))
		},
		"MOVE": func(db *keyspace.DB) []any {
			destination := openDB(t, keyspace.Options{Now: db.Now})
			return slices.Concat(listResults(db.Key("set").MoveTo(destination.Key("set"), object.Always)), listResults(destination.Set("set").Members()))
		},
	}
	for _, expiredCount := range []int{2, 100, testenv.Choose(600, 3000)} { // inline, a listpack on the heap, and the large encoding
		expired := make([]string, expiredCount)
		for i := range expired {
			expired[i] = "expired" + strconv.Itoa(i)
		}
		for name, read := range readers {
			var clock atomic.Int64
			clock.Store(1000)
			db, plain := openDB(t, keyspace.Options{Now: func() time.Time { return time.UnixMilli(clock.Load()) }}), openDB(t, keyspace.Options{})
			require.NoError(t, errors.Join(
				storeMembers(plain, object.Never(), "live"), storeMembers(db, object.Never(), "live"), storeMembers(db, object.After(time.Second), expired...)))
			clock.Add(1000)
			assert.Equal(t, read(plain), read(db), "%s with %d expired members", name, expiredCount)
			require.NoError(t, db.Validate())
		}
	}
}

func TestWaitPop_WaitsIfEveryMemberHasExpired(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		require.NoError(t, storeMembers(db, object.After(time.Millisecond), "a", "b"))
		time.Sleep(time.Millisecond)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, getError(db.ZSet("zset").WaitPop(ctx, object.Front)), context.DeadlineExceeded)
	})
}

func TestGeoStoreSearch_KeepsDeadlines(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		require.NoError(t, storeMembers(db, object.After(time.Hour), "a"))
		require.NoError(t, getError(db.Geo("found").StoreSearch("zset", object.AroundMember("a").Within(object.Meter))))
		assert.Equal(t, listResults(time.Hour, true, nil), listResults(db.ZSet("found").TTL("a")))
	})
}

func TestExpire_FreesMembersThatNobodyAccesses(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		members := heaptest.Members(20_000)
		require.NoError(t, storeMembers(db, object.After(time.Hour), "last"))
		smallBytes := db.Stats().Bytes
		require.NoError(t, storeMembers(db, object.After(time.Minute), members...))
		fullBytes := db.Stats().Bytes

		time.Sleep(time.Minute + 2*time.Second)
		synctest.Wait()
		stats := db.Stats()
		assert.EqualValues(t, 2*len(members), stats.ExpiredFields)
		assert.EqualValues(t, 2, stats.KeysWithExpiringFields)
		assert.Less(t, stats.Bytes-smallBytes, (fullBytes-smallBytes)/20)

		time.Sleep(time.Hour)
		synctest.Wait()
		assert.Zero(t, db.Stats().KeysWithExpiringFields)
	})
}

func TestSubscription_ReportsMemberDeadlines(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		subscription := db.NewSubscription(keyspace.EventFilter{})
		defer subscription.Close()
		set, zset := db.Set("set"), db.ZSet("zset")
		expect := func(expected string, errs ...error) {
			t.Helper()
			require.NoError(t, errors.Join(errs...))
			// The order of a sweep depends on the keys' hashes.
			require.ElementsMatch(t, strings.Split(expected, ", "), strings.Split(drainEvents(subscription), ", "))
		}
		expire := func(ttl time.Duration, member string) error {
			return errors.Join(getError(set.Expire(object.After(ttl), object.Always, member)), getError(zset.Expire(object.After(ttl), object.Always, member)))
		}
		expect("set set sadd, set set sexpire, zset zset zadd, zset zset zexpire", storeMembers(db, object.After(time.Hour), "a", "b", "c", "d", "e"))
		expect("", storeMembers(db, object.After(time.Hour), "a"), expire(time.Minute, "missing"))
		expect("set set spersist, zset zset zpersist", getError(set.Persist("a")), getError(zset.Persist("a")))
		expect("set set sexpire, zset zset zexpire", expire(time.Minute, "a"))
		expect("set set srem, zset zset zrem", expire(0, "b"))
		expect("set set srem, zset zset zrem", storeMembers(db, object.At(time.Now()), "c"))

		time.Sleep(2 * time.Minute)
		expect("set set sexpired, zset zset zexpired")
		time.Sleep(time.Hour)
		expect("set set sexpired, set set del, zset zset zexpired, zset zset del")
	})
}

func TestExpire_MemberDeadlinesCountAgainstMaxBytes(t *testing.T) {
	testenv.SkipUnderRace(t)
	const maxBytes = 1 << 20
	inAnHour := object.After(time.Hour)
	for name, c := range map[string]struct {
		add, expire func(db *keyspace.DB, member string) error
	}{
		"set": {
			func(db *keyspace.DB, member string) error { return getError(db.Set("k").Add(member)) },
			func(db *keyspace.DB, member string) error {
				return getError(db.Set("k").Expire(inAnHour, object.Always, member))
			},
		},
		"zset": {
			func(db *keyspace.DB, member string) error { return getError(db.ZSet("k").Add(member, 1)) },
			func(db *keyspace.DB, member string) error {
				return getError(db.ZSet("k").Expire(inAnHour, object.Always, member))
			},
		},
		"AddEx": {
			func(db *keyspace.DB, member string) error { return storeMembers(db, object.Never(), member) },
			func(db *keyspace.DB, member string) error { return storeMembers(db, inAnHour, member) },
		},
	} {
		db, members := openDB(t, keyspace.Options{MaxBytes: maxBytes}), heaptest.Members(maxBytes/8)
		for _, write := range []func(*keyspace.DB, string) error{c.add, c.expire} {
			var err error
			for i := 0; i < len(members) && err == nil; i++ {
				err = write(db, members[i])
			}
			require.ErrorIs(t, err, keyspace.ErrFull, name)
		}
		t.Logf("%s: %.3f of the limit", name, float64(db.Stats().Bytes)/maxBytes)
		assert.LessOrEqual(t, db.Stats().Bytes, int64(maxBytes+maxBytes/25), name)
		require.NoError(t, storeMembers(db, object.At(time.Now()), members[0]), "a deadline that has passed needs no capacity")
	}
}

// Readers that share the keys' locks find expired members, and must purge them under an
// exclusive lock.
func TestUnion_RunsConcurrentlyWithExpiry(t *testing.T) {
	startWatchdog(t)
	var clock atomic.Int64
	clock.Store(1)
	db := openDB(t, keyspace.Options{Now: func() time.Time { return time.UnixMilli(clock.Load()) }})
	lastDeadline := int64(scaleDownIfQuick(1200))
	for deadline := int64(2); deadline <= lastDeadline; deadline++ {
		require.NoError(t, storeMembers(db, object.At(time.UnixMilli(deadline)), fmt.Sprint("m", deadline)))
	}
	var readers sync.WaitGroup
	for i := range 4 {
		readers.Go(func() {
			for before := clock.Load(); before < lastDeadline; before = clock.Add(1) {
				count, err := db.ZSet("zset").IntersectLen(0, "zset")
				if i%2 == 0 {
					var members []string
					members, err = db.Set("set").Union("none")
					count = len(members)
				}
				assert.NoError(t, err)
				assert.LessOrEqual(t, int64(count), lastDeadline-before)
				assert.GreaterOrEqual(t, int64(count), lastDeadline-clock.Load())
			}
		})
	}
	readers.Wait()
	require.NoError(t, db.Validate())
}
