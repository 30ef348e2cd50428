package store

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minium/minium/internal/store/clock"
)

// A SlowCall is an operation that took longer than the threshold.
type SlowCall struct {
	ID       int64
	Time     time.Time
	Duration time.Duration
	Command  string
	Keys     []string
}

const (
	slowLogLength  = 128
	maxSlowLogKeys = 32
)

// The slowLog sees only operations that lock their keys, so it costs short ones nothing.
type slowLog struct {
	threshold atomic.Int64
	mu        sync.Mutex
	calls     []SlowCall // newest first
	nextID    int64
}

// SlowLog returns a copy of the last slow operations, newest first.
func (st *Store) SlowLog() []SlowCall {
	st.slowLog.mu.Lock()
	defer st.slowLog.mu.Unlock()
	calls := slices.Clone(st.slowLog.calls)
	for i := range calls {
		calls[i].Keys = slices.Clone(calls[i].Keys)
	}
	return calls
}

// ResetSlowLog empties the slow log.
func (st *Store) ResetSlowLog() {
	st.slowLog.mu.Lock()
	defer st.slowLog.mu.Unlock()
	st.slowLog.calls = nil
}

// SlowThreshold returns how long an operation must take to be logged.
func (st *Store) SlowThreshold() time.Duration { return time.Duration(st.slowLog.threshold.Load()) }

// SetSlowThreshold changes the threshold. A negative one turns the log off.
func (st *Store) SetSlowThreshold(threshold time.Duration) {
	st.slowLog.threshold.Store(int64(threshold))
}

func (st *Store) logIfSlow(command string, started time.Duration, keys ...string) {
	duration := clock.Monotonic() - started
	if threshold := st.SlowThreshold(); threshold < 0 || duration < threshold {
		return
	}
	call := SlowCall{Time: st.clock.Now().Time(), Duration: duration, Command: strings.Clone(command)}
	for _, key := range keys[:min(len(keys), maxSlowLogKeys)] {
		call.Keys = append(call.Keys, TruncateKey(key))
	}
	log := &st.slowLog
	log.mu.Lock()
	defer log.mu.Unlock()
	call.ID = log.nextID
	log.nextID++
	log.calls = slices.Insert(log.calls[:min(len(log.calls), slowLogLength-1)], 0, call)
}

func (tx *Tx) beginTimedCommand(keyCount int) {
	tx.inCommand = true
	if keyCount > len(tx.inlineHashes) || tx.store.SlowThreshold() < time.Millisecond {
		tx.scope().startTiming()
	}
}

// startTiming notes that the running command, if any, may be slow. One on a few small
// keys takes microseconds, and would spend a tenth of that on reading the clock.
func (sc Scope) startTiming() {
	if tx := sc.tx; tx != nil && tx.inCommand && !tx.isTiming {
		tx.isTiming, tx.started = true, clock.Monotonic()
	}
}

func (tx *Tx) endTimedCommand(name string, keys []string) {
	wasTiming := tx.isTiming
	tx.inCommand, tx.isTiming = false, false
	if wasTiming {
		tx.store.logIfSlow(name, tx.started, keys...)
	}
}
