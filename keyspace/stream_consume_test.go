package keyspace_test

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

var errHandler = errors.New("handler failed")

type messageHandler = func(context.Context, stream.Message) error

func succeed(context.Context, stream.Message) error    { return nil }
func failAlways(context.Context, stream.Message) error { return errHandler }

// An attempt is one call of a handler. Its offset is on synctest's fake clock.
type attempt struct {
	consumer   string
	id         stream.ID
	deliveries int64
	offset     time.Duration
}

// A consumeFixture runs workers on group "g" of stream "s", and records what they do.
type consumeFixture struct {
	t      *testing.T
	db     *keyspace.DB
	stream keyspace.Stream
	group  keyspace.Group
	start  time.Time

	mu       sync.Mutex
	attempts []attempt
	errors   []error
}

func runConsumeTest(t *testing.T, options keyspace.Options, test func(t *testing.T, f *consumeFixture)) {
	synctest.Test(t, func(t *testing.T) {
		db := openDB(t, options)
		test(t, &consumeFixture{t: t, db: db, stream: db.Stream("s"), group: db.Stream("s").Group("g"), start: time.Now()})
		require.NoError(t, db.Validate())
	})
}

// startWorker returns a function that cancels the worker and returns its error.
func (f *consumeFixture) startWorker(consumer string, options keyspace.ConsumeOptions, handler messageHandler) (stop func() error) {
	options.OnError = func(err error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.errors = append(f.errors, err)
	}
	ctx, cancel := context.WithCancel(f.t.Context())
	result := make(chan error, 1)
	go func() {
		result <- f.group.Consume(ctx, consumer, options, func(ctx context.Context, m stream.Message) error {
			f.mu.Lock()
			f.attempts = append(f.attempts, attempt{consumer, m.ID, m.Deliveries, time.Since(f.start)})
			f.mu.Unlock()
			return handler(ctx, m)
		})
	}()
	stop = sync.OnceValue(func() error { cancel(); return <-result })
	f.t.Cleanup(func() { _ = stop() })
	synctest.Wait()
	return stop
}

func (f *consumeFixture) advanceClock(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *consumeFixture) getAttempts() []attempt {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.attempts)
}

func (f *consumeFixture) joinErrors() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(f.errors...)
}

func (f *consumeFixture) countPending() int {
	info, err := f.group.Info()
	require.NoError(f.t, err)
	return info.Pending
}

func (f *consumeFixture) getEntries(key string) []stream.Entry {
	entries, err := f.db.Stream(key).Range(stream.Range{})
	require.NoError(f.t, err)
	return entries
}

// readAsDeadWorker makes every entry pending with a consumer that never returns.
func (f *consumeFixture) readAsDeadWorker() {
	require.NoError(f.t, getError(f.group.Create(stream.Start{})))
	require.NoError(f.t, getError(f.group.Read("dead", stream.ReadOptions{})))
}

// fillStream adds to the stream at key until the keyspace is full, and returns how many.
func (f *consumeFixture) fillStream(key string) (count int) {
	for ; ; count++ {
		if _, err := f.db.Stream(key).Add("field", value32); err != nil {
			require.ErrorIs(f.t, err, keyspace.ErrFull)
			return count
		}
	}
}

func makeSmallOptions() keyspace.Options {
	return keyspace.Options{MaxBytes: 512 << 10, Evict: keyspace.EvictNone, Thresholds: chooseFillThresholds()}
}

func TestConsume_CreatesTheGroupAtTheStart(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 1)
		stop := f.startWorker("a", keyspace.ConsumeOptions{}, succeed)
		addEntries(t, f.stream, 2, 2)
		f.advanceClock(time.Hour)
		assert.Equal(t, []attempt{{"a", makeEntryID(1), 1, 0}, {"a", makeEntryID(2), 1, 0}}, f.getAttempts())
		assert.Zero(t, f.countPending())
		assert.Len(t, f.getEntries("s"), 2)
		assert.ErrorIs(t, stop(), context.Canceled)
		assert.NoError(t, f.joinErrors())
	})
}

func TestConsume_RetriesAFailedHandler(t *testing.T) {
	for message, fail := range map[string]func() error{
		"attempt 1: handler failed":     func() error { return errHandler },
		"handler panicked: bad message": func() error { panic("bad message") },
		"handler called runtime.Goexit": func() error { runtime.Goexit(); return nil },
	} {
		runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
			const failureCount = 80
			addEntries(t, f.stream, 1, 2)
			f.startWorker("a", keyspace.ConsumeOptions{}, func(_ context.Context, m stream.Message) error {
				if m.ID == makeEntryID(1) && m.Deliveries <= failureCount {
					return fail()
				}
				return nil
			})
			assert.Equal(t, 1, f.countPending())
			f.advanceClock(2 * time.Hour)

			expected := []attempt{{"a", makeEntryID(1), 1, 0}, {"a", makeEntryID(2), 1, 0}}
			offset, delay := time.Duration(0), 100*time.Millisecond
			for i := range int64(failureCount) {
				offset, delay = offset+delay, min(2*delay, time.Minute)
				expected = append(expected, attempt{"a", makeEntryID(1), i + 2, offset})
			}
			assert.Equal(t, expected, f.getAttempts())
			assert.Zero(t, f.countPending())
			assert.ErrorContains(t, f.joinErrors(), message)
		})
	}
}

func TestConsume_LogsErrorsByDefault(t *testing.T) {
	var output strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&output, nil)))
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, f.group.Consume(ctx, "a", keyspace.ConsumeOptions{}, failAlways), context.DeadlineExceeded)
	})
	assert.Contains(t, output.String(), "message 1-0, attempt 1: handler failed")
}

func TestConsume_TakesOverFromADeadWorker(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 2)
		f.readAsDeadWorker()
		require.NoError(t, getError(f.group.Release(stream.ReleaseOptions{}, makeEntryID(2))))
		f.startWorker("a", keyspace.ConsumeOptions{}, succeed)
		f.advanceClock(time.Hour)
		assert.Equal(t, []attempt{{"a", makeEntryID(2), 2, 0}, {"a", makeEntryID(1), 2, time.Minute}}, f.getAttempts())
		assert.Zero(t, f.countPending())
	})
}

func TestConsume_KeepsTheMessageOfASlowHandler(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 1)
		f.startWorker("slow", keyspace.ConsumeOptions{Concurrency: 2}, func(context.Context, stream.Message) error {
			time.Sleep(time.Hour)
			return nil
		})
		f.startWorker("other", keyspace.ConsumeOptions{}, succeed)
		f.advanceClock(2 * time.Hour)
		assert.Equal(t, []attempt{{"slow", makeEntryID(1), 1, 0}}, f.getAttempts())
		assert.Zero(t, f.countPending())
	})
}

func TestConsume_LeavesAMessageThatWasTakenOver(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 1)
		f.startWorker("a", keyspace.ConsumeOptions{MaxAttempts: 1, DeadLetter: "dead"}, func(context.Context, stream.Message) error {
			time.Sleep(30 * time.Second)
			return errHandler
		})
		require.NoError(t, getError(f.group.Claim("b", stream.ClaimOptions{}, makeEntryID(1))))
		f.advanceClock(40 * time.Second)
		pending, err := f.group.Pending(stream.PendingQuery{}.Of("b"))
		require.NoError(t, err)
		assert.Len(t, pending, 1)
		assert.Empty(t, f.getEntries("dead"))
	})
}

func TestConsume_ClearsPendingIDsOfDeletedEntries(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 1000)
		f.readAsDeadWorker()
		require.NoError(t, getError(f.stream.Trim(stream.MaxLen(500))))
		f.startWorker("a", keyspace.ConsumeOptions{}, succeed)
		assert.Equal(t, 500, f.countPending())
		require.NoError(t, getError(f.stream.Trim(stream.MaxLen(0))))
		f.advanceClock(time.Minute)
		assert.Zero(t, f.countPending())
		assert.Empty(t, f.getAttempts())
	})
}

func TestConsume_LimitsConcurrency(t *testing.T) {
	for concurrency, expected := range map[int]int{0: 1, 4: 4} {
		runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
			addEntries(t, f.stream, 1, 20)
			proceed := make(chan struct{})
			f.startWorker("a", keyspace.ConsumeOptions{Concurrency: concurrency}, func(context.Context, stream.Message) error {
				<-proceed
				return nil
			})
			assert.Len(t, f.getAttempts(), expected)
			assert.Equal(t, expected, f.countPending())
			close(proceed)
			synctest.Wait()
			assert.Len(t, f.getAttempts(), 20)
			assert.Zero(t, f.countPending())
		})
	}
}

func TestConsume_MovesToTheDeadLetterStream(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 1)
		f.startWorker("a", keyspace.ConsumeOptions{MaxAttempts: 3, DeadLetter: "dead"}, func(_ context.Context, m stream.Message) error {
			m.Fields[1] = "overwritten"
			return errHandler
		})
		entries, err := f.db.Stream("dead").WaitRead(t.Context(), stream.ID{}, 0)
		require.NoError(t, err)
		assert.Zero(t, f.countPending(), "the addition and the acknowledgement are one transaction")
		assert.Equal(t, stream.Fields{"field", "m0000001", "source-id", "1-0", "error", "handler failed"}, entries[0].Fields)
		f.advanceClock(time.Hour)
		assert.Len(t, f.getAttempts(), 3)
		assert.Len(t, f.getEntries("dead"), 1)
	})
}

func TestConsume_KeepsADeadLetterPendingWhileFull(t *testing.T) {
	runConsumeTest(t, makeSmallOptions(), func(t *testing.T, f *consumeFixture) {
		value := strings.Repeat("x", 100<<10)
		require.NoError(t, getError(f.stream.Add("field", value)))
		require.NoError(t, getError(f.group.Create(stream.Start{})))
		f.fillStream("filler")
		f.startWorker("a", keyspace.ConsumeOptions{MaxAttempts: 1, DeadLetter: "dead", TrimAcked: true}, failAlways)
		f.advanceClock(time.Hour)
		assert.Equal(t, 1, f.countPending())
		assert.Empty(t, f.getEntries("dead"))
		assert.ErrorIs(t, f.joinErrors(), keyspace.ErrFull)

		f.db.Delete("filler")
		f.advanceClock(time.Hour)
		require.Len(t, f.getEntries("dead"), 1)
		assert.Equal(t, value, f.getEntries("dead")[0].Fields[1])
		assert.Empty(t, f.getEntries("s"))
		assert.Len(t, f.getAttempts(), 1)
	})
}

func TestConsume_DrainsAFullKeyspaceAfterAnOutage(t *testing.T) {
	runConsumeTest(t, makeSmallOptions(), func(t *testing.T, f *consumeFixture) {
		require.NoError(t, getError(f.group.Create(stream.Start{})))
		entryCount, handled := f.fillStream("s"), map[stream.ID]bool{}
		stop := f.startWorker("a", keyspace.ConsumeOptions{TrimAcked: true}, func(_ context.Context, m stream.Message) error {
			if time.Since(f.start) < 50*time.Millisecond {
				return errHandler
			}
			handled[m.ID] = true
			return nil
		})
		f.advanceClock(time.Hour)
		require.ErrorIs(t, stop(), context.Canceled)
		assert.Len(t, handled, entryCount)
		assert.Empty(t, f.getEntries("s"))
	})
}

func TestConsume_BacksOffWhileReadsGetErrFull(t *testing.T) {
	runConsumeTest(t, makeSmallOptions(), func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 1)
		require.NoError(t, getError(f.group.Create(stream.Start{})))
		f.fillStream("filler")
		f.startWorker(strings.Repeat("n", 100<<10), keyspace.ConsumeOptions{}, succeed) // the name does not fit
		f.advanceClock(time.Minute)
		assert.Empty(t, f.getAttempts())
		assert.ErrorIs(t, f.joinErrors(), keyspace.ErrFull)

		f.db.Delete("filler")
		f.advanceClock(time.Second)
		assert.Len(t, f.getAttempts(), 1)
		assert.Zero(t, f.countPending())
	})
}

func TestConsume_TrimsWhatEveryGroupHasAcknowledged(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		other := f.stream.Group("other")
		require.NoError(t, getError(other.Create(stream.StartAfter(makeEntryID(2)))))
		addEntries(t, f.stream, 1, 4)
		f.startWorker("a", keyspace.ConsumeOptions{TrimAcked: true}, succeed)
		assert.Len(t, f.getEntries("s"), 2)

		require.NoError(t, getError(other.Read("b", stream.ReadOptions{})))
		require.NoError(t, getError(other.Ack(makeEntryID(4))))
		f.advanceClock(time.Minute)
		require.Len(t, f.getEntries("s"), 1)
		assert.Equal(t, makeEntryID(3), f.getEntries("s")[0].ID)
	})
}

func TestConsume_WaitsForHandlersWhenCancelled(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 3)
		options := keyspace.ConsumeOptions{Concurrency: 2, MaxAttempts: 1, DeadLetter: "dead"}
		stop := f.startWorker("a", options, func(ctx context.Context, m stream.Message) error {
			if <-ctx.Done(); m.ID == makeEntryID(2) {
				return ctx.Err()
			}
			time.Sleep(time.Second)
			return nil
		})
		require.ErrorIs(t, stop(), context.Canceled)
		f.startWorker("b", options, succeed)
		assert.ElementsMatch(t, []attempt{
			{"a", makeEntryID(1), 1, 0}, {"a", makeEntryID(2), 1, 0}, {"b", makeEntryID(2), 1, time.Second}, {"b", makeEntryID(3), 1, time.Second},
		}, f.getAttempts())
		assert.Zero(t, f.countPending())
		assert.Empty(t, f.getEntries("dead"))
	})
}

func TestConsume_RecreatesADeletedStream(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		f.startWorker("a", keyspace.ConsumeOptions{}, succeed)
		require.Equal(t, 1, f.db.Delete("s"))
		addEntries(t, f.stream, 1, 1)
		synctest.Wait()
		assert.Equal(t, []attempt{{"a", makeEntryID(1), 1, 0}}, f.getAttempts())
	})
}

func TestConsume_TrimsNothingWhileItsGroupIsDestroyed(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		addEntries(t, f.stream, 1, 2)
		f.startWorker("a", keyspace.ConsumeOptions{TrimAcked: true}, func(context.Context, stream.Message) error {
			time.Sleep(90 * time.Second)
			return nil
		})
		require.NoError(t, getError(f.group.Destroy()))
		f.advanceClock(time.Hour)
		assert.Equal(t, []attempt{
			{"a", makeEntryID(1), 1, 0}, {"a", makeEntryID(1), 1, 90 * time.Second}, {"a", makeEntryID(2), 1, 180 * time.Second},
		}, f.getAttempts())
	})
}

func TestConsume_ReturnsErrorsThatNoRetryFixes(t *testing.T) {
	runConsumeTest(t, keyspace.Options{}, func(t *testing.T, f *consumeFixture) {
		for _, options := range []keyspace.ConsumeOptions{
			{Concurrency: -1}, {MaxAttempts: -1, DeadLetter: "dead"}, {MaxAttempts: 1}, {DeadLetter: "dead"},
			{MaxAttempts: 1, DeadLetter: "s"}, {RetryDelay: -1}, {ClaimAfter: time.Millisecond},
		} {
			assert.ErrorIs(t, f.group.Consume(t.Context(), "a", options, succeed), object.ErrArgument, "%+v", options)
		}
		assert.ErrorIs(t, f.group.Consume(t.Context(), "a", keyspace.ConsumeOptions{}, nil), object.ErrArgument)
		assert.ErrorIs(t, f.db.AtomicAll(func(tx *keyspace.Tx) error {
			return tx.Stream("s").Group("g").Consume(t.Context(), "a", keyspace.ConsumeOptions{}, succeed)
		}), keyspace.ErrWouldBlock)
		assert.Zero(t, f.db.Len())

		require.NoError(t, f.db.Str("text").Set("v"))
		assert.ErrorIs(t, f.db.Stream("text").Group("g").Consume(t.Context(), "a", keyspace.ConsumeOptions{}, succeed), keyspace.ErrWrongType)
		addEntries(t, f.stream, 1, 1)
		options := keyspace.ConsumeOptions{Concurrency: 2, MaxAttempts: 1, DeadLetter: "text", OnError: func(error) {}}
		assert.ErrorIs(t, f.group.Consume(t.Context(), "a", options, failAlways), keyspace.ErrWrongType)
		assert.Equal(t, 1, f.countPending())
	})
}
