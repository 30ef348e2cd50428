// Package snippets tests the manual's snippets. TestSnippets_Run generates its other file.
package snippets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/stream"
)

var (
	pages        = map[string]func() error{}
	errEndOfPage = errors.New("the page ran to its end")
	errHandler   = errors.New("the handler failed")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// resetGlobals gives the snippets a new keyspace and context.
func resetGlobals(t *testing.T, maxBytes int64) (cancel context.CancelFunc) {
	db = must(keyspace.New(keyspace.Options{MaxBytes: maxBytes, Seed: 1}))
	ctx, cancel = context.WithCancel(t.Context())
	return cancel
}

func repeatUntilFull(t *testing.T, write func(text string) error) (successCount int) {
	for ; ; successCount++ {
		if err := write(fmt.Sprintf("%0100d", successCount)); err != nil {
			require.ErrorIs(t, err, keyspace.ErrFull)
			return successCount
		}
	}
}

func TestPages_RunWithoutError(t *testing.T) {
	for name, runPage := range pages {
		t.Run(name, func(t *testing.T) {
			cancel := resetGlobals(t, 0)
			runExclusively = func(context.Context) error { return nil }
			handleJob = func(context.Context, stream.Message) error { cancel(); return nil }
			switch name {
			case "types.md":
				must(db.List("jobs").PushBack("job"))
				must(db.Set("online").Add("ann"))
			case "snapshots.md":
				t.Chdir(t.TempDir())
				must(db.Set("online").Add("ann"))
				must(rdb.SaveFile(ctx, "other.rdb", db, rdb.SaveOptions{}))
			}
			require.ErrorIs(t, runPage(), errEndOfPage)
		})
	}
}

func TestTransactionSnippet_LosesNoJobInAFullKeyspace(t *testing.T) {
	resetGlobals(t, 256<<10)
	jobCount := repeatUntilFull(t, func(job string) error { _, err := db.List("todo").PushBack(job); return err })
	for range jobCount {
		if err := runTransactionSnippet(); err != nil {
			require.ErrorIs(t, err, keyspace.ErrFull)
		}
		require.Equal(t, jobCount, must(db.List("todo").Len())+must(db.Set("done").Len()))
	}
	assert.Positive(t, must(db.Set("done").Len()))
}

func TestTransactionSnippet_LosesNoJobIfDoneHasAnotherType(t *testing.T) {
	resetGlobals(t, 0)
	must(db.List("todo").PushBack("job"))
	require.NoError(t, db.Str("done").Set("text"))
	require.ErrorIs(t, runTransactionSnippet(), keyspace.ErrWrongType)
	assert.Equal(t, 1, must(db.List("todo").Len()))
}

func TestLockSnippet_HasOneOwnerUnderCacheTraffic(t *testing.T) {
	resetGlobals(t, 256<<10)
	ownerCount := 0
	runExclusively = func(context.Context) error {
		ownerCount++
		require.Equal(t, 1, ownerCount)
		for i := range 20_000 {
			must(db.Str(strconv.Itoa(i)).SetWith(fmt.Sprintf("%0100d", i), keyspace.SetOptions{Evictable: true}))
		}
		require.Positive(t, db.Stats().Evictions)
		require.NoError(t, runLockSnippet())
		return errHandler
	}
	require.ErrorIs(t, runLockSnippet(), errHandler)
	assert.False(t, db.Key("lock").Exists())
}

func TestLockSnippet_ReleasesTheLockInAFullKeyspace(t *testing.T) {
	resetGlobals(t, 512<<10)
	runExclusively = func(context.Context) error {
		repeatUntilFull(t, func(key string) error { return db.Str(key).SetEx("v", time.Hour) })
		require.NoError(t, db.SetMaxBytes(256<<10))
		require.True(t, db.Key("lock").Exists())
		panic(errHandler)
	}
	require.PanicsWithValue(t, errHandler, func() { _ = runLockSnippet() })
	assert.False(t, db.Key("lock").Exists())
	assert.ErrorIs(t, runLockSnippet(), keyspace.ErrFull)
}

func TestWorkerSnippet_DrainsAFullKeyspaceWithFailingHandlers(t *testing.T) {
	log.SetOutput(io.Discard) // Consume logs each failure
	synctest.Test(t, func(t *testing.T) {
		cancel := resetGlobals(t, 256<<10)
		jobs := db.Stream("jobs")
		jobCount := repeatUntilFull(t, func(job string) error { _, err := jobs.Add("resize", job); return err })
		attemptCounts, handledCount := map[stream.ID]int{}, 0
		handleJob = func(_ context.Context, message stream.Message) error {
			switch attemptCounts[message.ID]++; {
			case attemptCounts[message.ID] == 1:
				return errHandler
			case attemptCounts[message.ID] == 2 && message.ID.Seq%500 == 0:
				panic(errHandler)
			}
			handledCount++
			return nil
		}
		time.AfterFunc(10*time.Minute, cancel)
		require.ErrorIs(t, runWorkerSnippet(), context.Canceled)
		assert.Equal(t, []int{jobCount, jobCount}, []int{len(attemptCounts), handledCount})
		assert.Zero(t, must(jobs.Len()))
		assert.Empty(t, must(jobs.Group("workers").Pending(stream.PendingQuery{})))
	})
}
