package clock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
)

// stepWall shifts the wall clock by step, and outwaits the cached offset.
func stepWall(t *testing.T, step time.Duration) {
	t.Cleanup(func() { readWall = time.Now })
	readWall = func() time.Time { return time.Now().Add(step) }
	time.Sleep(maxOffsetAge)
}

// waitForTick outwaits the coarse time of [Clock.Passed].
func waitForTick() {
	for tick := readTick(); readTick() == tick; {
		time.Sleep(100 * time.Microsecond)
	}
}

func TestNow_FollowsWallClockSteps(t *testing.T) {
	var c Clock
	for _, step := range []time.Duration{0, 2 * time.Hour, 0, -2 * time.Hour, 0} {
		stepWall(t, step)
		// The bounds are far apart, so that no scheduling delay can cross them.
		lower, upper := object.InstantOf(readWall().Add(-time.Hour)), object.InstantOf(readWall().Add(time.Hour))
		for range 3 { // the first call refreshes the offset, and the others use it
			now := c.Now()
			require.Greater(t, now, lower, "step %v", step)
			require.Less(t, now, upper, "step %v", step)
		}
	}
	require.False(t, c.sawBubble.Load())
}

func TestPassed_FollowsWallClockSteps(t *testing.T) {
	var c Clock
	future, past := object.InstantOf(time.Now().Add(time.Hour)), object.InstantOf(time.Now().Add(-time.Hour))
	for _, step := range []time.Duration{0, 2 * time.Hour, 0, -2 * time.Hour, 0} {
		stepWall(t, step)
		waitForTick()
		for range 3 {
			require.Equal(t, step > 0, c.Passed(future), "step %v", step)
			require.Equal(t, step >= 0, c.Passed(past), "step %v", step)
		}
	}
}

func TestNow_IsExactInBubble(t *testing.T) {
	for _, isUsedOutside := range []bool{false, true} {
		var c Clock
		if isUsedOutside {
			require.True(t, c.Passed(1))
		}
		for range 2 { // the second bubble starts earlier than the first ended
			synctest.Test(t, func(t *testing.T) {
				for _, delay := range []time.Duration{0, 999 * time.Microsecond, time.Microsecond, time.Millisecond, time.Hour, 900 * time.Hour} {
					time.Sleep(delay)
					now := object.InstantOf(time.Now())
					require.True(t, c.Passed(now))
					require.False(t, c.Passed(now+1))
					require.Equal(t, now, c.Now())
				}
			})
		}
		require.True(t, c.Passed(object.InstantOf(time.Now().Add(-time.Hour))), "after the bubble")
	}
}

func TestNow_DoesNotCacheInjectedClock(t *testing.T) {
	var now object.Instant
	c := Clock{Injected: func() time.Time { return now.Time() }}
	for _, now = range []object.Instant{5000, 1 << 50, 7} {
		require.Equal(t, now, c.Now())
		require.True(t, c.Passed(now))
		require.False(t, c.Passed(now+1))
	}
}
