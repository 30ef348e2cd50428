package main

import (
	"math"
	"strconv"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A quota is a number of requests in a period. Both are positive.
type quota struct {
	requests int
	period   time.Duration
}

// A limiter counts a request of the client at key, and returns zero. If the client
// is over its quota, it counts nothing and returns how long the client must wait.
// Each is safe for concurrent use, and an idle client's key expires.
type limiter func(db *keyspace.DB, key string, q quota) (wait time.Duration, err error)

// fixedWindow counts from a client's first request until the period is over. It
// is the cheapest, but allows nearly twice the quota around a window's end.
func fixedWindow(db *keyspace.DB, key string, q quota) (time.Duration, error) {
	step, err := db.Str(key).IncrWithin(1, keyspace.IncrOptions[int64]{
		Bounds:     object.Bounds[int64]{Max: object.Some(int64(q.requests))},
		Expiry:     object.After(q.period),
		ExpireWhen: object.IfAbsent,
	})
	if err != nil || step.Stored {
		return 0, err
	}
	remaining, _ := db.Key(key).TTL()
	return max(remaining, time.Millisecond), nil // the window may have ended just now
}

// slidingWindow lists when each allowed request stops counting. No interval of
// one period exceeds the quota, at the cost of an element for each request.
func slidingWindow(db *keyspace.DB, key string, q quota) (wait time.Duration, err error) {
	err = db.Atomic([]string{key}, func(tx *keyspace.Tx) error {
		log, now := tx.List(key), tx.Now()
		oldest, err := parseTime(log.Get(-q.requests))
		if err != nil {
			return err
		}
		if oldest.After(now) {
			wait = oldest.Sub(now)
			return nil
		}
		if _, err := log.PushBack(formatTime(now.Add(q.period))); err != nil {
			return err
		}
		tx.Key(key).Expire(q.period)
		_, err = log.Trim(-q.requests, math.MaxInt)
		return err
	})
	return wait, err
}

// gcra is the generic cell rate algorithm: a burst of the whole quota, and then
// requests at even intervals. It keeps only the time at which the client would
// have made all its requests so far, at that rate.
func gcra(db *keyspace.DB, key string, q quota) (wait time.Duration, err error) {
	err = db.Atomic([]string{key}, func(tx *keyspace.Tx) error {
		now := tx.Now()
		arrivalTime, err := parseTime(tx.Str(key).Get())
		if err != nil {
			return err
		}
		ahead := max(arrivalTime.Sub(now), 0) + q.period/time.Duration(q.requests)
		if ahead > q.period {
			wait = ahead - q.period
			return nil
		}
		return tx.Str(key).SetEx(formatTime(now.Add(ahead)), ahead)
	})
	return wait, err
}

func formatTime(t time.Time) string { return strconv.FormatInt(t.UnixNano(), 10) }

// parseTime takes the results of a read. A missing value is the zero time.
func parseTime(text string, ok bool, err error) (time.Time, error) {
	if !ok {
		return time.Time{}, err
	}
	nanos, err := strconv.ParseInt(text, 10, 64)
	return time.Unix(0, nanos), err
}
