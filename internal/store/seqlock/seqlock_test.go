package seqlock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newLock() *Lock {
	l := new(Lock)
	l.Init(0, make([]Slot, MaxSlots))
	return l
}

func TestValidate_RejectsReadThatOverlapsWrite(t *testing.T) {
	l := newLock()
	before := l.Version()
	require.True(t, l.Validate(before))
	l.Lock()
	during := l.AwaitVersion()
	require.False(t, l.Validate(before))
	require.False(t, l.Validate(during))
	require.False(t, l.Validate(l.Version()))
	l.Unlock()
	require.False(t, l.Validate(before))
	require.False(t, l.Validate(during))
	require.True(t, l.Validate(l.AwaitVersion()))
}

func TestInspect_KeepsVersion(t *testing.T) {
	l := newLock()
	version := l.Inspect()
	require.True(t, l.Validate(version))
	require.False(t, l.TryInspect(version), "the mutex is held")
	l.EndInspect()
	require.True(t, l.TryInspect(version))
	l.EndInspect()

	l.Lock()
	require.False(t, l.TryInspect(version))
	l.Unlock()
	require.False(t, l.TryInspect(version), "the version is stale")
	require.True(t, l.TryInspect(l.Version()))
	l.EndInspect()
}

func TestRegister_RejectsStaleVersionAndUsedSlot(t *testing.T) {
	l, other := newLock(), new(Lock)
	other.Init(1, l.slots)
	version := l.Version()
	l.Lock()
	require.False(t, l.Register(3, l.Version()))
	l.Unlock()
	require.False(t, l.Register(3, version))

	require.True(t, other.Register(3, other.Version()), "a rejected reader must free its slot")
	require.False(t, l.Register(3, l.Version()))
	l.Lock() // must not wait for the other lock's reader
	other.Unregister(3)
	l.Unlock()
	require.True(t, l.Register(3, l.Version()))
}

func TestLock_WaitsForRegisteredReader(t *testing.T) {
	l := newLock()
	for _, slot := range []int{0, 0, 33, MaxSlots - 1} {
		version := l.Version()
		require.True(t, l.Register(slot, version))
		var hasWritten atomic.Bool
		var writer sync.WaitGroup
		writer.Go(func() {
			l.Lock()
			hasWritten.Store(true)
			l.Unlock()
		})
		for l.Validate(version) {
			runtime.Gosched()
		}
		for range 100 {
			runtime.Gosched()
		}
		require.False(t, hasWritten.Load())
		l.Unregister(slot)
		writer.Wait()
		require.True(t, hasWritten.Load())
	}
}

func TestRegister_ExcludesConcurrentWriters(t *testing.T) {
	const roundCount = 500
	l := newLock()
	var counter int // odd during a write; not atomic, so that the race detector checks the exclusion
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			for range roundCount {
				l.Lock()
				counter++
				runtime.Gosched()
				counter++
				l.Unlock()
				runtime.Gosched()
			}
		})
		group.Go(func() {
			for range roundCount {
				slot := GoroutineHash()
				for !l.Register(slot, l.Version()) {
					runtime.Gosched()
				}
				first := counter
				runtime.Gosched()
				assert.Equal(t, []int{0, first}, []int{first % 2, counter})
				l.Unregister(slot)
			}
		})
	}
	group.Wait()
	require.Equal(t, 4*roundCount, counter)
}
