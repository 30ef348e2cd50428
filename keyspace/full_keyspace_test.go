package keyspace_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

const (
	smallLimit        = 256 << 10
	smallLimitCeiling = smallLimit * 103 / 100
)

// chooseFillThresholds returns the thresholds of a keyspace that a test fills with lists or
// streams. A quick run turns compression off, so that far fewer elements reach MaxBytes.
func chooseFillThresholds() object.Thresholds {
	return testenv.Choose(object.Thresholds{ListCompressDepth: -1, StreamCompressDepth: -1}, object.Thresholds{})
}

func openSmallDB(t *testing.T, evict keyspace.Evict) *keyspace.DB {
	now := time.UnixMilli(1_700_000_000_000)
	return openDB(t, keyspace.Options{
		MaxBytes: smallLimit, Evict: evict, Thresholds: chooseFillThresholds(), Now: func() time.Time { return now },
	})
}

// writeCacheTraffic stores evictable keys of several times smallLimit in all.
func writeCacheTraffic(t *testing.T, db *keyspace.DB) {
	for i := range 20_000 {
		require.NoError(t, getError(db.Str(formatCacheKey(i)).SetWith(value32, keyspace.SetOptions{Expiry: object.After(time.Hour), Evictable: true})))
	}
	require.Greater(t, db.Stats().Evictions, int64(10_000))
}

func formatJob(index int) string { return fmt.Sprintf("%0100d", index) }

// fillJobList pushes jobs to "todo" until ErrFull, and returns how many fit.
func fillJobList(t *testing.T, db *keyspace.DB) (jobCount int) {
	for ; ; jobCount++ {
		if _, err := db.List("todo").PushBack(formatJob(jobCount)); err != nil {
			require.ErrorIs(t, err, keyspace.ErrFull)
			return jobCount
		}
	}
}

func requireCount(t *testing.T, count func() (int, error)) int {
	n, err := count()
	require.NoError(t, err)
	return n
}

func TestEvictCached_KeepsLocksAndRateLimits(t *testing.T) {
	db := openSmallDB(t, keyspace.Options{}.Evict)
	acquireLock := func(owner string) bool {
		locked, err := db.Str("lock").SetWith(owner, keyspace.SetOptions{When: object.IfAbsent, Expiry: object.After(time.Minute)})
		require.NoError(t, err)
		return locked
	}
	require.True(t, acquireLock("first"))
	for i := range 200 {
		require.NoError(t, getError(db.Str("rate:"+strconv.Itoa(i)).IncrBy(10)))
		require.True(t, db.Key("rate:"+strconv.Itoa(i)).Expire(time.Minute))
	}
	writeCacheTraffic(t, db)
	assert.False(t, acquireLock("second"))
	for i := range 200 {
		assert.Equal(t, "10", getString(t, db.Scope, "rate:"+strconv.Itoa(i)))
	}
}

func TestPin_ExemptsAKeyUnderEveryPolicy(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, evict := range []keyspace.Evict{keyspace.EvictCached, keyspace.EvictExpiring, keyspace.EvictAny, keyspace.EvictNone} {
		db, keys := openSmallDB(t, evict), []string{"small", "large", "list"}
		require.NoError(t, db.Str("small").Set("v"))
		require.NoError(t, db.Str("large").Set(strings.Repeat("v", 20_000)))
		pushValues(t, db, "list", generateKeys(1000)...)
		for _, key := range keys {
			require.True(t, db.Key(key).Expire(time.Hour) && db.Key(key).SetEvictable(true) && db.Key(key).Pin())
		}
		if evict == keyspace.EvictNone {
			fillToLimit(t, db)
		} else {
			writeCacheTraffic(t, db)
		}
		require.NoError(t, db.SetMaxBytes(keyspace.MinBytes))
		assert.Equal(t, len(keys), db.Exists(keys...), evict)
		require.NoError(t, db.Validate())
	}
}

func TestUnpin_MakesAKeyEvictableAgain(t *testing.T) {
	db, value := openSmallDB(t, keyspace.EvictCached), strings.Repeat("v", smallLimit*6/10)
	require.NoError(t, getError(db.Str("old").SetWith(value, keyspace.SetOptions{Evictable: true})))
	require.True(t, db.Key("old").Pin())
	require.ErrorIs(t, db.Str("new").Set(value), keyspace.ErrFull)
	require.True(t, db.Key("old").Unpin())
	require.NoError(t, db.Str("new").Set(value))
	assert.False(t, db.Key("old").Exists())
}

func TestMarks_FollowWrites(t *testing.T) {
	const both = keyspace.Evictable | keyspace.Pinned
	for name, test := range map[string]struct {
		write    func(db *keyspace.DB) error
		key      string
		expected keyspace.Marks
	}{
		"Set":     {func(db *keyspace.DB) error { return db.Str("k").Set("2") }, "k", keyspace.Pinned},
		"SetEach": {func(db *keyspace.DB) error { return db.SetEach("k", "2", "other", "3") }, "k", keyspace.Pinned},
		"SetWith Evictable": {func(db *keyspace.DB) error {
			return getError(db.Str("k").SetWith("2", keyspace.SetOptions{Evictable: true}))
		}, "k", both},
		"Append":          {func(db *keyspace.DB) error { return getError(db.Str("k").Append(strings.Repeat("v", 20_000))) }, "k", both},
		"SetRange":        {func(db *keyspace.DB) error { return getError(db.Str("k").SetRange(0, "2")) }, "k", both},
		"GetEx":           {func(db *keyspace.DB) error { _, _, err := db.Str("k").GetEx(object.After(time.Hour)); return err }, "k", both},
		"Rename":          {func(db *keyspace.DB) error { return db.Key("k").Rename("to") }, "to", both},
		"Copy":            {func(db *keyspace.DB) error { return getError(db.Key("k").Copy("to", object.Always)) }, "to", both},
		"Delete then Set": {func(db *keyspace.DB) error { db.Delete("k"); return db.Str("k").Set("2") }, "k", 0},
	} {
		for _, length := range []int{1, 1000, 20_000} {
			db := openDB(t, keyspace.Options{})
			require.NoError(t, getError(db.Str("k").SetWith(strings.Repeat("1", length), keyspace.SetOptions{Evictable: true})))
			require.True(t, db.Key("k").Pin())
			require.NoError(t, test.write(db))
			marks, exists := db.Key(test.key).Marks()
			assert.Equal(t, []any{test.expected, true}, []any{marks, exists}, "%s of %d bytes", name, length)
			require.NoError(t, db.Validate())
		}
	}
}

func TestMarks_SurviveEditsOfCountersAndCollections(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	edits := map[string]func(key, member string, index int) error{
		"counter": func(key, _ string, index int) error { return getError(db.Str(key).IncrBy(int64(index))) },
	}
	for _, kind := range collectionKinds {
		edits[kind.name] = func(key, member string, index int) error { return kind.add(db, key, member, index) }
	}
	for key, edit := range edits {
		require.NoError(t, edit(key, "first", 0))
		require.True(t, db.Key(key).SetEvictable(true) && db.Key(key).Pin())
		for index, member := range generateKeys(1000) { // through every encoding
			require.NoError(t, edit(key, member, index+1))
		}
		marks, _ := db.Key(key).Marks()
		assert.Equal(t, keyspace.Evictable|keyspace.Pinned, marks, key)
	}
}

func TestRename_DoesNotInheritEvictableFromTheDestination(t *testing.T) {
	testenv.SkipUnderRace(t)
	for name, replace := range map[string]func(keyspace.Key) error{
		"Rename": func(key keyspace.Key) error { return key.Rename("cached") },
		"Copy":   func(key keyspace.Key) error { return getError(key.Copy("cached", object.Always)) },
	} {
		db := openSmallDB(t, keyspace.EvictCached)
		require.NoError(t, db.Str("permanent").Set("data"))
		require.NoError(t, getError(db.Str("cached").SetWith("entry", keyspace.SetOptions{Evictable: true})))
		require.NoError(t, replace(db.Key("permanent")))
		writeCacheTraffic(t, db)
		assert.Equal(t, "data", getString(t, db.Scope, "cached"), name)
	}
}

func TestErrFull_GivesTheBytesNeededUsedAndEvictable(t *testing.T) {
	db := openSmallDB(t, keyspace.EvictCached)
	require.NoError(t, db.Str("permanent").Set(strings.Repeat("v", 128<<10)))
	require.NoError(t, getError(db.Str("cached").SetWith(strings.Repeat("v", 32<<10), keyspace.SetOptions{Evictable: true})))
	err := db.Str("refused").Set(strings.Repeat("v", 160<<10))
	require.ErrorIs(t, err, keyspace.ErrFull)
	require.ErrorContains(t, err, `"refused"`)

	var neededBytes, usedBytes, evictableBytes int64
	_, details, _ := strings.Cut(err.Error(), "the write needs ")
	require.NoError(t, getError(fmt.Sscanf(details, "%d bytes, %d of Options.MaxBytes=262144 are used, and Options.Evict=EvictCached can free %d",
		&neededBytes, &usedBytes, &evictableBytes)), err)
	assert.InEpsilon(t, 160<<10, neededBytes, 0.1)
	assert.Equal(t, db.Stats().Bytes, usedBytes)
	assert.InEpsilon(t, 32<<10, evictableBytes, 0.3)
	assert.True(t, db.Key("cached").Exists(), "a refused write evicts nothing")
}

func TestAtomic_DoesAllOrNothingWithBoundedExcess(t *testing.T) {
	const payloadBytes = 2000
	db := openSmallDB(t, keyspace.EvictCached)
	jobCount, committedCount, refusedCount := fillJobList(t, db), 0, 0
	for i := range 200 {
		resultKey := "result:" + strconv.Itoa(i)
		err := db.Atomic([]string{"todo", resultKey}, func(tx *keyspace.Tx) error {
			_, _, _ = tx.List("todo").PopFront() // Atomic must report ErrFull even if fn ignores it
			_ = tx.Str(resultKey).Set(strings.Repeat("v", payloadBytes))
			return nil
		})
		if err == nil {
			committedCount++
		} else {
			require.ErrorIs(t, err, keyspace.ErrFull)
			refusedCount++
		}
		require.Equal(t, err == nil, db.Key(resultKey).Exists())
		require.Equal(t, jobCount-committedCount, requireCount(t, db.List("todo").Len))
		// One payload may open a page, which is allocated whole.
		require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimitCeiling+4*payloadBytes))
	}
	assert.Positive(t, committedCount)
	assert.Positive(t, refusedCount)
}

func TestAtomic_RefusesEveryWriteAfterErrFull(t *testing.T) {
	db := openSmallDB(t, keyspace.EvictCached)
	jobCount := fillJobList(t, db)
	err := db.Atomic([]string{"todo", "result"}, func(tx *keyspace.Tx) error {
		assert.ErrorIs(t, tx.Str("result").Set(strings.Repeat("v", 50_000)), keyspace.ErrFull)
		_, _, err := tx.List("todo").PopFront()
		assert.ErrorIs(t, err, keyspace.ErrFull)
		assert.False(t, tx.Key("todo").Delete())
		return nil
	})
	require.ErrorIs(t, err, keyspace.ErrFull)
	assert.Equal(t, jobCount, requireCount(t, db.List("todo").Len))
}

func TestAtomic_DrainsAFullKeyspace(t *testing.T) {
	for _, limit := range []int64{smallLimit, keyspace.MinBytes} {
		db := openSmallDB(t, keyspace.EvictCached)
		jobCount := fillJobList(t, db)
		require.NoError(t, db.SetMaxBytes(limit))
		for i := range jobCount {
			require.NoError(t, db.Atomic([]string{"todo", "done"}, func(tx *keyspace.Tx) error {
				job, _, err := tx.List("todo").PopFront()
				require.NoError(t, err, "job %d under MaxBytes=%d", i, limit)
				require.Equal(t, formatJob(i), job)
				return getError(tx.Str("done").IncrBy(1))
			}))
		}
		assert.Equal(t, strconv.Itoa(jobCount), getString(t, db.Scope, "done"))
		assert.NoError(t, db.Str("k").Set(value32))
	}
}

func TestWaitPop_DrainsAKeyspacePastItsHeadroom(t *testing.T) {
	db := openSmallDB(t, keyspace.EvictCached)
	jobCount := fillJobList(t, db)
	require.NoError(t, db.Atomic([]string{"todo", "result"}, func(tx *keyspace.Tx) error {
		_, _, _ = tx.List("todo").PopBack()
		return tx.Str("result").Set(strings.Repeat("v", 100_000))
	}))
	require.Greater(t, db.Stats().Bytes, int64(smallLimitCeiling))
	for i := range jobCount - 1 {
		job, err := db.List("todo").WaitPop(t.Context(), object.Front)
		require.NoError(t, err)
		require.Equal(t, formatJob(i), job)
	}
	assert.NoError(t, db.Atomic([]string{"k"}, func(tx *keyspace.Tx) error { return tx.Str("k").Set(value32) }))
}

func TestAtomic_RefusesWritesAfterAnUndeclaredRead(t *testing.T) {
	for name, read := range map[string]func(*keyspace.Tx){
		"Exists":  func(tx *keyspace.Tx) { tx.Key("undeclared").Exists() },
		"TTL":     func(tx *keyspace.Tx) { tx.Key("undeclared").TTL() },
		"Get":     func(tx *keyspace.Tx) { _, _, _ = tx.Str("undeclared").Get() },
		"GetEach": func(tx *keyspace.Tx) { _, _ = tx.GetEach("old", "undeclared") },
	} {
		db := openDB(t, keyspace.Options{})
		require.NoError(t, db.SetEach("undeclared", "1", "old", "1"))
		err := db.Atomic([]string{"new", "old"}, func(tx *keyspace.Tx) error {
			read(tx)
			assert.ErrorIs(t, tx.Str("new").Set("2"), keyspace.ErrUndeclared, name)
			assert.ErrorIs(t, tx.SetEach("new", "2", "old", "2"), keyspace.ErrUndeclared, name)
			assert.False(t, tx.Key("old").Delete(), name)
			assert.Zero(t, tx.Delete("old"), name)
			assert.False(t, tx.Key("old").Expire(0), name)
			return nil
		})
		require.ErrorIs(t, err, keyspace.ErrUndeclared, name)
		assert.False(t, db.Key("new").Exists(), name)
		assert.Equal(t, "1", getString(t, db.Scope, "old"), name)
	}
}

func TestGroupRead_ReturnsErrFullAtTheHeadroom(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, count := range []int{0, 1, 100} {
		db := openSmallDB(t, keyspace.EvictCached)
		jobs := db.Stream("jobs")
		group := jobs.Group("g")
		require.NoError(t, getError(group.Create(stream.Start{})))
		require.NoError(t, getError(group.CreateConsumer("claimer")))
		for getError(jobs.Add("n", "12345678")) == nil {
			continue
		}
		entryCount, ackedCount, refusedCount := requireCount(t, jobs.Len), 0, 0
		for ackedCount < entryCount {
			var ids []stream.ID
			for {
				messages, err := group.Read("reader", stream.ReadOptions{Count: count})
				if err != nil {
					require.ErrorIs(t, err, keyspace.ErrFull)
					refusedCount++
				}
				if len(messages) == 0 {
					break
				}
				for _, message := range messages {
					ids = append(ids, message.ID)
				}
			}
			require.NotEmpty(t, ids)
			// A pending list allocates a block at a time.
			require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimitCeiling+smallLimit/100))

			claimed, err := group.Claim("claimer", stream.ClaimOptions{}, ids...)
			require.NoError(t, err)
			require.Len(t, claimed, len(ids))
			require.Equal(t, len(ids), requireCount(t, func() (int, error) { return group.Ack(ids...) }))
			ackedCount += len(ids)
		}
		assert.Equal(t, entryCount, ackedCount)
		assert.Positive(t, refusedCount)
	}
}

func TestAtomic_EvictsAfterWritingMoreKeysThanFit(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: keyspace.MinBytes, Evict: keyspace.EvictAny})
	keys := heaptest.Members(20_000)
	require.NoError(t, db.Atomic(keys, func(tx *keyspace.Tx) error {
		for _, key := range keys {
			require.NoError(t, tx.Str(key).Set(key))
		}
		require.Equal(t, len(keys), tx.Exists(keys...))
		return nil
	}))
	require.LessOrEqual(t, db.Stats().Bytes, int64(keyspace.MinBytes+keyspace.MinBytes/100))
	require.Positive(t, db.Len())
}
