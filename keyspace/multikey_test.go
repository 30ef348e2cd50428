package keyspace_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// Small values move under shard locks only. Larger ones, and the eviction that the copies cause,
// make a command switch to key locks partway.
func TestKeyMoveTo_IsAtomicWhicheverLocksItUses(t *testing.T) {
	const roundCount = 150
	options := keyspace.Options{MaxBytes: 512 << 10}
	dbs := []*keyspace.DB{openDB(t, options), openDB(t, options)}
	keys := []string{"a", "b"}
	for _, length := range []int{10, 4000, 20000} {
		value := strings.Repeat("x", length)
		require.NoError(t, dbs[0].Str("a").Set(value))
		checkKeyCount := func(txs []*keyspace.Tx) error {
			if count := txs[0].Exists(keys...) + txs[1].Exists(keys...); count != 1 {
				return fmt.Errorf("%d keys exist, expected 1", count)
			}
			return nil
		}
		var group sync.WaitGroup
		for i, db := range dbs {
			other := dbs[1-i]
			for j, key := range keys {
				group.Go(func() {
					for round := range roundCount {
						_, err := db.Key(key).MoveTo(other.Key(key), object.IfAbsent)
						assert.NoError(t, err)
						if err := other.Key(key).Rename(keys[1-j]); !errors.Is(err, keyspace.ErrNoKey) {
							assert.NoError(t, err)
						}
						assert.LessOrEqual(t, db.Exists(keys...), 1)
						_, err = db.Str("filler"+key).SetWith(value[:min(length, 1900)], keyspace.SetOptions{Evictable: true})
						assert.NoError(t, err)
						_, err = db.Key("filler"+key).CopyTo(other.Key(key+strconv.Itoa(round)), object.Always)
						assert.NoError(t, err)
					}
				})
			}
			group.Go(func() {
				for range roundCount / 5 {
					assert.NoError(t, keyspace.AtomicAcross([]keyspace.Locks{{DB: db, Keys: keys}, {DB: other, Keys: keys, AllKeys: i == 0}}, checkKeyCount))
				}
			})
		}
		requireReturns(t, "the moves", func() error { group.Wait(); return errors.Join(dbs[0].Validate(), dbs[1].Validate()) })
		require.Equal(t, 1, dbs[0].Delete(keys...)+dbs[1].Delete(keys...))
	}
}

// A transaction takes the general path, so it is the reference for the fast one.
func TestKey_TransfersGiveTheSameResultInsideAndOutsideATransaction(t *testing.T) {
	transfers := map[string]func(from, to keyspace.Scope, key, target string, when object.When) (bool, error){
		"RenameIf": func(from, _ keyspace.Scope, key, target string, when object.When) (bool, error) {
			return from.Key(key).RenameIf(target, when)
		},
		"CopyTo": func(from, to keyspace.Scope, key, target string, when object.When) (bool, error) {
			return from.Key(key).CopyTo(to.Key(target), when)
		},
		"MoveTo": func(from, to keyspace.Scope, key, target string, when object.When) (bool, error) {
			return from.Key(key).MoveTo(to.Key(target), when)
		},
	}
	runTransfers := func(t *testing.T, name string, usesTransaction bool) (history []string) {
		random := rand.New(rand.NewPCG(1, 2))
		options := keyspace.Options{Seed: 1, MaxBytes: 4 << 20} // few shards, so that keys often share one
		dbs := []*keyspace.DB{openDB(t, options), openDB(t, options)}
		var subscriptions []*keyspace.Subscription
		for _, db := range dbs {
			subscriptions = append(subscriptions, db.NewSubscription(keyspace.EventFilter{}))
		}
		for range 400 {
			i, j := random.IntN(2), random.IntN(2)
			key, target := strconv.Itoa(random.IntN(40)), strconv.Itoa(random.IntN(40))
			writeRandomValue(t, dbs[i], key, random)
			time.Sleep(time.Duration(random.IntN(2)) * time.Millisecond) // too little in all for the sweeper to run
			when := []object.When{object.Always, object.IfAbsent, object.IfPresent}[random.IntN(3)]
			runTransfer := func(from, to keyspace.Scope) {
				done, err := transfers[name](from, to, key, target, when)
				history = append(history, fmt.Sprint(key, " ", target, done, err))
			}
			if usesTransaction {
				require.NoError(t, keyspace.AtomicAcross([]keyspace.Locks{{DB: dbs[i], Keys: []string{key, target}}, {DB: dbs[j], Keys: []string{target}}},
					func(txs []*keyspace.Tx) error { runTransfer(txs[0].Scope, txs[1].Scope); return nil }))
			} else {
				runTransfer(dbs[i].Scope, dbs[j].Scope)
			}
			for k, db := range dbs {
				for event, ok, _ := subscriptions[k].TryNext(); ok; event, ok, _ = subscriptions[k].TryNext() {
					history = append(history, fmt.Sprint(k, event))
				}
				marks, _ := db.Key(target).Marks()
				deadline, _ := db.Key(target).Deadline()
				history = append(history, fmt.Sprint(marks, deadline))
				_, err := db.Key(target).View(func(value object.Value) error {
					history = append(history, dumpKeyState(keyspace.Item{Value: value}, time.Now()))
					return nil
				})
				require.NoError(t, err)
			}
		}
		for k, db := range dbs {
			subscriptions[k].Close()
			require.NoError(t, db.Validate())
			history = append(history, fmt.Sprint(db.Stats().Hits, db.Stats().Misses))
		}
		return history
	}
	for name := range transfers {
		var expected, actual []string
		synctest.Test(t, func(t *testing.T) { expected = runTransfers(t, name, true) })
		synctest.Test(t, func(t *testing.T) { actual = runTransfers(t, name, false) })
		require.Equal(t, expected, actual, name)
	}
}

// writeRandomValue leaves key missing, or in one of the forms of a record.
func writeRandomValue(t *testing.T, db *keyspace.DB, key string, random *rand.Rand) {
	db.Key(key).Delete()
	text := strconv.Itoa(random.Int())
	switch random.IntN(7) {
	case 0:
		require.NoError(t, db.Str(key).Set(text))
	case 1:
		require.NoError(t, getError(db.List(key).PushBack(strings.Repeat(text, 100)))) // on the heap
	case 2:
		require.NoError(t, getError(db.Set(key).Add(text)))
	case 3:
		require.NoError(t, getError(db.Hash(key).SetEx(object.After(5*time.Millisecond), object.Always, "field", text)))
	case 4, 5: // these come to share a template
		require.NoError(t, getError(db.Hash(key).SetEach("first-name", text, "last-name", text, "email", text)))
	}
	switch random.IntN(5) {
	case 0:
		db.Key(key).Expire(time.Duration(1+random.IntN(20)) * time.Millisecond)
	case 1:
		db.Key(key).Pin()
	case 2:
		db.Key(key).SetEvictable(true)
	}
}

func TestKeyCopy_EvictsToTheLimit(t *testing.T) {
	const limit = 512 << 10
	db := openDB(t, keyspace.Options{MaxBytes: limit, Evict: keyspace.EvictAny})
	require.NoError(t, db.Str("0").Set(strings.Repeat("x", 500)))
	for i := range 2000 {
		copied, err := db.Key(strconv.Itoa(i)).Copy(strconv.Itoa(i+1), object.IfAbsent)
		require.NoError(t, err)
		require.True(t, copied)
	}
	assert.LessOrEqual(t, db.Stats().Bytes, int64(limit+limit/100))
	require.NoError(t, db.Validate())
}

func TestKeyMoveTo_ServesAWaiterOfTheDestination(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := newKeyspacePair(t, keyspace.Options{})
		for _, dbs := range [][2]*keyspace.DB{{a, b}, {b, a}} {
			var group sync.WaitGroup
			group.Go(func() {
				value, err := dbs[1].List("l").WaitPop(t.Context(), object.Front)
				assert.NoError(t, err)
				assert.Equal(t, "job", value)
			})
			synctest.Wait()
			_, err := dbs[0].List("l").PushBack("job")
			require.NoError(t, err)
			moved, err := dbs[0].Key("l").MoveTo(dbs[1].Key("l"), object.Always)
			require.NoError(t, err)
			assert.True(t, moved)
			assert.Zero(t, a.Len()+b.Len())
			group.Wait()
		}
	})
}

func TestScope_CommandsOnFewKeysAllocateOnlyTheirResults(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	db, other := newKeyspacePair(t, keyspace.Options{})
	ctx := context.Background()
	require.NoError(t, db.SetEach("a", "value", "b", "value"))
	require.NoError(t, other.Str("a").Set("value"))
	for range 1000 {
		_, err := db.List("list").PushBack("element")
		require.NoError(t, err)
	}
	for name, c := range map[string]struct {
		maxAllocs int
		call      func() error
	}{
		"SetEach":      {0, func() error { return db.SetEach("a", "value", "b", "value") }},
		"Copy":         {0, func() error { return getError(db.Key("a").Copy("b", object.Always)) }},
		"CopyTo":       {0, func() error { _, err := db.Key("a").CopyTo(other.Key("a"), object.Always); return err }},
		"WaitMove":     {1, func() error { _, err := db.List("list").WaitMove(ctx, object.Back, "list", object.Back); return err }},
		"WaitPopLists": {2, func() error { _, err := db.WaitPopLists(ctx, object.Back, 1, "missing", "list"); return err }},
	} {
		var err error
		assert.LessOrEqual(t, int(testenv.CountAllocs(20, func() { err = errors.Join(err, c.call()) })), c.maxAllocs, name)
		require.NoError(t, err, name)
	}
}
