package cache

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minium/minium/internal/cacheformat"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/store/clock"
)

// A flight is one key of a load, shared by the callers that wait for that key.
type flight[K comparable, V any] struct {
	key   K
	name  string
	lease store.Lease
	load  *load[K, V] // nil unless the flight has been registered

	// These may be read once the load has ended without an error.
	result entry
	err    error
}

// A load is one call of a loader.
type load[K comparable, V any] struct {
	ctx       loadContext
	flights   []*flight[K, V]
	since     *invalidation // the last one before the load was created
	isBatch   bool
	isRefresh bool

	// The loader's goroutine sets these before the handoff.
	value     V
	found     bool
	values    map[K]V
	loaderErr error

	handoff  atomic.Int32  // see [starterWaits]
	returned chan struct{} // closed once the loader has returned or timed out, if the starter waits
	isFailed atomic.Bool   // counted in Stats.Failures

	// The table's mutex guards these. Err may be read once hasEnded is set.
	waiterCount    int
	done           chan struct{} // made by the first waiter that needs it
	hasEnded       atomic.Bool
	err            error
	previous, next *load[K, V]

	// The load of one key needs no further allocation.
	onlyFlight  flight[K, V]
	onlyPointer [1]*flight[K, V]
}

// A flightTable has the flights that callers may join, at most one for each key. One that
// is replaced continues for the callers that have joined it.
//
// With mu held, the keyspace is called only for leases: any other call may wait for an
// Atomic, or run a callback that uses the cache.
type flightTable[K comparable, V any] struct {
	timeout  time.Duration
	counters *counters

	mu      sync.Mutex
	byName  map[string]*flight[K, V]
	isLarge bool // byName has outgrown maxIdleFlights
	// All loads have one timeout, so one timer serves the oldest, and most loads set none.
	// It references the table, which when idle references neither the cache nor the DB.
	oldest, newest *load[K, V]
	hasTimer       bool
}

const maxIdleFlights = 64

// join replaces each of flights by the one in progress for its key, or else registers it
// as part of l. It replaces it by nil if the key has been cached since the caller's miss.
func (t *flightTable[K, V]) join(c *Keyed[K, V], l *load[K, V], flights []*flight[K, V]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, f := range flights {
		// A loader that began before a write or an invalidation may have read a stale value.
		// The tags of that value are not known yet: see [Keyed.takeResult].
		switch other := t.byName[f.name]; {
		case other != nil && other.lease.IsValid() && !c.invalidator.isInvalidatedBetween(other.load.since, l.since, f.name, cacheformat.Miss):
			f.lease.Release()
			flights[i] = other
			other.load.waiterCount++
		case !l.isRefresh && f.lease.Acquire(c.store, f.name): // a refresh has its leases
			f.lease.Release()
			flights[i] = nil
		default:
			t.register(l, f)
		}
	}
}

func (t *flightTable[K, V]) register(l *load[K, V], f *flight[K, V]) {
	if len(l.flights) == 0 {
		t.link(l)
	}
	f.load, l.flights = l, append(l.flights, f)
	l.waiterCount++
	if t.byName == nil {
		t.byName = map[string]*flight[K, V]{}
	}
	t.byName[f.name] = f
	t.isLarge = t.isLarge || len(t.byName) > maxIdleFlights
}

func (t *flightTable[K, V]) link(l *load[K, V]) {
	l.previous, t.newest = t.newest, l
	if l.previous == nil {
		t.oldest = l
	} else {
		l.previous.next = l
	}
	if !t.hasTimer && t.timeout < math.MaxInt64 {
		t.hasTimer = true
		time.AfterFunc(t.timeout, t.endTimedOutLoads)
	}
}

func (t *flightTable[K, V]) unlink(l *load[K, V]) {
	if l.previous == nil {
		t.oldest = l.next
	} else {
		l.previous.next = l.next
	}
	if l.next == nil {
		t.newest = l.previous
	} else {
		l.next.previous = l.previous
	}
	l.previous, l.next = nil, nil
}

// wait returns the error of ctx, or nil once l has ended.
func (t *flightTable[K, V]) wait(ctx context.Context, l *load[K, V]) error {
	if l.hasEnded.Load() {
		return nil
	}
	t.mu.Lock()
	if l.hasEnded.Load() {
		t.mu.Unlock()
		return nil
	}
	if l.done == nil {
		l.done = make(chan struct{})
	}
	t.mu.Unlock()
	select {
	case <-l.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// leave undoes join. The last waiter of a load ends it, and cancels the loader.
func (t *flightTable[K, V]) leave(flights []*flight[K, V]) {
	for _, f := range flights {
		if f == nil || f.load.hasEnded.Load() {
			continue
		}
		t.mu.Lock()
		f.load.waiterCount--
		isLast := f.load.waiterCount == 0 && t.endLocked(f.load, context.Canceled)
		t.mu.Unlock()
		if isLast {
			f.load.ctx.cancel()
		}
	}
}

// end releases the waiters of l with err, unless it has ended already.
func (t *flightTable[K, V]) end(l *load[K, V], err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endLocked(l, err)
}

func (t *flightTable[K, V]) endLocked(l *load[K, V], err error) (wasInProgress bool) {
	if l.hasEnded.Load() {
		return false
	}
	t.unlink(l)
	for _, f := range l.flights {
		if t.byName[f.name] == f {
			delete(t.byName, f.name)
		}
	}
	if t.isLarge && len(t.byName) == 0 { // a map never shrinks
		t.byName, t.isLarge = nil, false
	}
	l.err = err
	l.hasEnded.Store(true)
	if l.done != nil {
		close(l.done)
	}
	return true
}

// endTimedOutLoads releases the waiters even if a loader ignores its context.
func (t *flightTable[K, V]) endTimedOutLoads() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for l := t.oldest; l != nil; l = t.oldest {
		if remaining := t.timeout - (clock.Monotonic() - l.ctx.startedAt); remaining > 0 {
			time.AfterFunc(remaining, t.endTimedOutLoads)
			return
		}
		t.countFailure(l)
		t.endLocked(l, t.newTimeoutError())
		if l.handoff.CompareAndSwap(starterWaits, starterLeft) {
			close(l.returned)
		}
	}
	t.hasTimer = false
}

func (t *flightTable[K, V]) newTimeoutError() error {
	return fmt.Errorf("%w after Options.LoadTimeout=%v", context.DeadlineExceeded, t.timeout)
}

// countFailure counts l once, although it may time out and then fail.
func (t *flightTable[K, V]) countFailure(l *load[K, V]) {
	if !l.isFailed.Swap(true) {
		t.counters.failures.Add(1)
	}
}
