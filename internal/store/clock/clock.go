// Package clock gives a keyspace the time, at less than the cost of [time.Now].
//
// The time is the monotonic clock plus an offset to the wall clock that is at most a
// millisecond old. A suspend lasts longer than that even on the monotonic clock, so
// neither it nor a step of the wall clock can shorten a deadline.
package clock

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/minium/minium/object"
)

// A Clock is safe for concurrent use. The zero value reads the system's clock.
type Clock struct {
	// Injected, unless nil, replaces the system's clock and is never cached.
	Injected func() time.Time

	offset      atomic.Int64 // Unix nanoseconds, less [Monotonic]
	offsetUntil atomic.Int64 // the value of Monotonic at which offset is too old

	// coarse has the Unix time in seconds above the tick at which it was read. One word
	// keeps a preempted writer from pairing an old time with a new tick.
	coarse atomic.Uint64
	// sawBubble stops the use of coarse: in a synctest bubble hours pass within one tick.
	sawBubble atomic.Bool
}

const (
	maxOffsetAge = time.Millisecond
	// maxReadGap bounds an offset's error: a goroutine may be preempted between the two clocks.
	maxReadGap = 50 * time.Microsecond
)

var (
	processStart = time.Now()
	readWall     = time.Now // a variable, so that a test can step it
)

// Monotonic returns the real time since the process started.
func Monotonic() time.Duration { return time.Since(processStart) }

// Now returns the time.
func (c *Clock) Now() object.Instant {
	if c.Injected != nil {
		return object.InstantOf(c.Injected())
	}
	elapsed := int64(Monotonic())
	if uint64(c.offsetUntil.Load()-elapsed-1) < uint64(maxOffsetAge) { // a bubble's time may also be earlier
		return object.Instant(uint64(c.offset.Load()+elapsed) / uint64(time.Millisecond))
	}
	now := readWall()
	if now == now.Round(0) { //nolint:staticcheck // == also compares the monotonic reading, which a bubble omits
		c.sawBubble.Store(true)
	} else if now.Unix() > 0 && int64(Monotonic())-elapsed < int64(maxReadGap) {
		c.offset.Store(now.UnixNano() - elapsed)
		c.offsetUntil.Store(elapsed + int64(maxOffsetAge))
	}
	return object.InstantOf(now)
}

// Passed reports whether a deadline has come. It reads the time only if the deadline is
// near, or the cycle counter says that the coarse time is about a millisecond old.
func (c *Clock) Passed(deadline object.Instant) bool {
	if c.Injected != nil || c.sawBubble.Load() {
		return deadline <= c.Now()
	}
	const marginSeconds = 2 // the coarse time is rounded down, and a little old
	tick, coarse := readTick(), c.coarse.Load()
	if uint32(coarse) == tick && deadline > object.Instant(coarse>>32+marginSeconds)*1000 {
		return false
	}
	now := c.Now()
	if seconds := uint64(now / 1000); uint32(coarse) != tick && seconds <= math.MaxUint32 {
		c.coarse.Store(seconds<<32 | uint64(tick))
	}
	return deadline <= now
}
