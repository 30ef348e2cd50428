package store

import (
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/minium/minium/object"
)

// A sweeper frees what has expired and is not accessed. It has a timer only while
// something can expire. What callers see never depends on it.
type sweeper struct {
	shardExpiry []atomic.Int64 // nothing in a shard expires before its element
	pausedAt    atomic.Int64   // see [evictionRun.freeExpired]

	requestedAt atomic.Int64 // the earliest deadline for which a sweep is outstanding
	scheduledAt atomic.Int64 // when the timer fires; written under mu
	mu          sync.Mutex

	store weak.Pointer[Store] // the timer must not keep a dropped store alive
}

const (
	sweepInterval = object.Instant(time.Second / time.Millisecond)
	maxTimerDelay = 60 * sweepInterval // in case the wall clock steps
)

func (w *sweeper) init(st *Store, shardCount int) {
	w.store = weak.Make(st)
	w.shardExpiry = make([]atomic.Int64, shardCount)
	for i := range w.shardExpiry {
		w.shardExpiry[i].Store(int64(never))
	}
	w.requestedAt.Store(int64(never))
	w.scheduledAt.Store(int64(never))
}

func (w *sweeper) earliestExpiry() object.Instant {
	earliest := int64(never)
	for i := range w.shardExpiry {
		earliest = min(earliest, w.shardExpiry[i].Load())
	}
	return object.Instant(earliest)
}

// requestSweep must be followed by [Store.scheduleSweep].
func (w *sweeper) requestSweep(deadline object.Instant) {
	for old := w.requestedAt.Load(); int64(deadline) < old && !w.requestedAt.CompareAndSwap(old, int64(deadline)); {
		old = w.requestedAt.Load()
	}
}

// isScheduled reports whether the timer serves a deadline. A timer that is long
// overdue, or too far ahead, counts as lost: it may belong to a synctest bubble that
// has ended.
func (w *sweeper) isScheduled(deadline, now object.Instant) bool {
	at := object.Instant(w.scheduledAt.Load())
	return at-sweepInterval <= max(deadline, now) && now-2*sweepInterval < at && at <= now+maxTimerDelay+sweepInterval
}

// scheduleSweep sets the timer, if need be, for the whole second after the earliest
// deadline that was requested. RecentTime saves it reading the clock.
func (st *Store) scheduleSweep(recentTime object.Instant) {
	w := &st.sweeper
	deadline := object.Instant(w.requestedAt.Load())
	if deadline == never || st.clock.Injected == nil && w.isScheduled(deadline, recentTime) {
		return
	}
	now := object.InstantOf(time.Now())
	if st.clock.Injected != nil { // it may jump at any moment, so poll it in real time
		deadline = now
	}
	if !w.isScheduled(deadline, now) {
		w.setTimer(deadline, now)
	}
}

func (w *sweeper) setTimer(deadline, now object.Instant) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isScheduled(deadline, now) {
		return
	}
	at := min(max(deadline, now), now+maxTimerDelay)/sweepInterval*sweepInterval + sweepInterval
	w.scheduledAt.Store(int64(at))
	// A superseded timer fires unused, because a bubble's cannot be stopped from outside.
	pointer := w.store
	time.AfterFunc(at.Remaining(now), func() {
		if st := pointer.Value(); st != nil && st.sweeper.scheduledAt.CompareAndSwap(int64(at), int64(never)) {
			st.sweepOnTimer()
		}
	})
}

func (st *Store) sweepOnTimer() {
	w := &st.sweeper
	w.requestedAt.Store(int64(never))
	var work deferredWork
	run := sweepRun{scope: st.Scope(), now: st.clock.Now(), collectsKeys: true}
	for run.step(&work) {
		for _, key := range run.keysToPurge { // any access purges the fields; a locked key waits for the next sweep
			_ = st.Scope().View(&Op{Key: key, Flags: Inspects | NoWait, Cost: Cost{Elements: 1}}, func(*Entry) error { return nil })
		}
		run.keysToPurge = run.keysToPurge[:0]
	}
	w.requestSweep(w.earliestExpiry())
	st.scheduleSweep(0)
	st.runDeferred(&work)
}
