package keylock

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

// A fixture is a table with its mutex, and a log of the requests that have returned.
type fixture struct {
	t       *testing.T
	mu      sync.Mutex
	table   Table
	results []string
}

func runWithFixture(t *testing.T, test func(f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t}
		test(f)
		require.False(t, f.table.AnyHeld())
		require.Nil(t, f.table.overflow)
		require.Zero(t, f.table.exclusiveFilter)
	})
}

// startRequest returns once request has returned or blocked.
func (f *fixture) startRequest(name string, request func(context.Context, sync.Locker) error) context.CancelFunc {
	ctx, cancel := context.WithCancel(f.t.Context())
	go func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if err := request(ctx, &f.mu); err != nil {
			name += ": " + err.Error()
		}
		f.results = append(f.results, name)
	}()
	synctest.Wait()
	return cancel
}

func (f *fixture) startAcquire(name string, hash uint64, mode Mode) context.CancelFunc {
	return f.startRequest(name, func(ctx context.Context, mu sync.Locker) error { return f.table.Acquire(ctx, mu, hash, mode) })
}

func (f *fixture) runLocked(fn func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fn()
}

func (f *fixture) releaseKey(hash uint64) { f.runLocked(func() { f.table.Release(hash) }) }

func (f *fixture) requireResults(expected ...string) {
	f.t.Helper()
	synctest.Wait()
	require.ElementsMatch(f.t, expected, f.results)
	f.results = nil
}

func TestAcquire_GrantsInArrivalOrder(t *testing.T) {
	runWithFixture(t, func(f *fixture) {
		f.startAcquire("reader 1", 7, Shared)
		f.startAcquire("writer 1", 7, Exclusive)
		f.startAcquire("reader 2", 7, Shared)
		f.startAcquire("reader 3", 7, Shared)
		f.startAcquire("writer 2", 7, Exclusive)
		f.requireResults("reader 1")
		require.False(f.t, f.table.TryAcquire(7, Shared), "a reader must not overtake a queued writer")
		for _, expected := range [][]string{{"writer 1"}, {"reader 2", "reader 3"}, {}, {"writer 2"}} {
			f.releaseKey(7)
			f.requireResults(expected...)
			if f.table.Mode(7) == Exclusive {
				require.True(f.t, f.table.MayBeExclusive(7))
			}
		}
		f.releaseKey(7)
	})
}

func TestAcquire_CancellationUnblocksLaterRequests(t *testing.T) {
	runWithFixture(t, func(f *fixture) {
		f.startAcquire("reader 1", 7, Shared)
		cancel := f.startAcquire("writer", 7, Exclusive)
		f.startAcquire("reader 2", 7, Shared)
		f.requireResults("reader 1")
		cancel()
		f.requireResults("writer: context canceled", "reader 2")
		f.releaseKey(7)
		f.releaseKey(7)
	})
}

func TestAcquire_KeepsGrantThatRacesWithCancellation(t *testing.T) {
	runWithFixture(t, func(f *fixture) {
		require.True(f.t, f.table.TryAcquire(7, Exclusive))
		cancel := f.startAcquire("writer", 7, Exclusive)
		f.runLocked(func() {
			cancel()
			f.table.Release(7)
		})
		f.requireResults("writer")
		require.Equal(f.t, Exclusive, f.table.Mode(7))
		f.releaseKey(7)
	})
}

func TestAcquireAll_WaitsForHoldersAndBlocksNewOnes(t *testing.T) {
	runWithFixture(t, func(f *fixture) {
		require.True(f.t, f.table.TryAcquire(1, Shared))
		f.startRequest("all", f.table.AcquireAll)
		f.startAcquire("reader", 2, Shared)
		f.requireResults()
		f.releaseKey(1)
		f.requireResults("all")
		require.True(f.t, f.table.AllHeld())
		require.Equal(f.t, Exclusive, f.table.Mode(3))
		require.True(f.t, f.table.MayBeExclusive(3))
		f.runLocked(f.table.ReleaseAll)
		f.requireResults("reader")
		f.releaseKey(2)
	})
}

func TestAcquireAll_CancellationUnblocksLaterRequests(t *testing.T) {
	runWithFixture(t, func(f *fixture) {
		require.True(f.t, f.table.TryAcquire(1, Shared))
		cancel := f.startRequest("all", f.table.AcquireAll)
		f.startAcquire("writer", 2, Exclusive)
		cancel()
		f.requireResults("all: context canceled", "writer")
		f.releaseKey(1)
		f.releaseKey(2)
	})
}

func TestWaitForAny_ReturnsAfterReleaseAndHoldsNothing(t *testing.T) {
	runWithFixture(t, func(f *fixture) {
		for hash := range uint64(3) {
			require.True(f.t, f.table.TryAcquire(hash, Exclusive))
		}
		f.releaseKey(0)
		f.releaseKey(1) // only the overflow map still has a lock
		f.startRequest("any", f.table.WaitForAny)
		f.startRequest("turn", func(ctx context.Context, mu sync.Locker) error { return f.table.WaitForTurn(ctx, mu, 2) })
		f.requireResults()
		f.releaseKey(2)
		f.requireResults("any", "turn")
	})
}

func TestMayBeExclusive_HasNoFalseNegative(t *testing.T) {
	const keyCount, filterShift = 6, 10
	var table Table
	var modes [keyCount]Mode
	var holderCounts [keyCount]int
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		i, mode := random.IntN(keyCount), Shared+Mode(random.IntN(2))
		if hash := uint64(i) << filterShift; holderCounts[i] > 0 && random.IntN(4) > 0 {
			table.Release(hash)
			if holderCounts[i]--; holderCounts[i] == 0 {
				modes[i] = None
			}
		} else {
			isAdmitted := modes[i] == None || modes[i] == Shared && mode == Shared
			require.Equal(t, isAdmitted, table.TryAcquire(hash, mode))
			if isAdmitted {
				modes[i] = mode
				holderCounts[i]++
			}
		}
		for i, mode := range modes {
			hash := uint64(i) << filterShift
			require.Equal(t, mode, table.Mode(hash))
			if mode == Exclusive || table.overflow == nil { // then the filter is exact
				require.Equal(t, mode == Exclusive, table.MayBeExclusive(hash))
			}
		}
	}
}
