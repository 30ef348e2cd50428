package keyspace

import (
	"cmp"
	"time"
)

// A SlowCall is an operation that took longer than [Options.SlowOver].
type SlowCall struct {
	ID       int64 // counts up from zero
	Time     time.Time
	Duration time.Duration // without the wait for its keys
	Command  string        // Redis's name for it
	Keys     []string      // the first 32, each truncated to 1 KiB
}

// SlowLog returns the last 128 slow operations, newest first. SLOWLOG GET.
func (db *DB) SlowLog() (calls []SlowCall) {
	for _, call := range db.store.SlowLog() {
		calls = append(calls, SlowCall(call))
	}
	return calls
}

// ResetSlowLog empties the slow log. SLOWLOG RESET.
func (db *DB) ResetSlowLog() { db.store.ResetSlowLog() }

// SlowOver returns the slow log's threshold, which is negative if it is off.
func (db *DB) SlowOver() time.Duration { return db.store.SlowThreshold() }

// SetSlowOver changes [Options.SlowOver]. CONFIG SET slowlog-log-slower-than.
func (db *DB) SetSlowOver(over time.Duration) {
	db.store.SetSlowThreshold(cmp.Or(over, 10*time.Millisecond))
}
