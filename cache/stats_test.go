package cache_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
)

func TestLoadTimes_CountsEachLoadInCumulativeBuckets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newKeyed(t, newDB(t, keyspace.Options{}), cache.KeyedOptions[time.Duration, int]{
			Load: func(_ context.Context, delay time.Duration) (int, bool, error) {
				time.Sleep(delay)
				return 0, false, io.EOF
			},
		})
		for _, delay := range []time.Duration{time.Millisecond, 3 * time.Millisecond, 40 * time.Second} {
			_, _, err := c.Get(t.Context(), delay)
			require.ErrorIs(t, err, io.EOF)
		}
		times := c.LoadTimes()
		assert.EqualValues(t, 3, times.Count)
		assert.Equal(t, 40004*time.Millisecond, times.Sum)
		assert.Subset(t, times.Buckets, []cache.Bucket{
			{UpperBound: 500 * time.Microsecond}, {UpperBound: time.Millisecond, Count: 1},
			{UpperBound: 5 * time.Millisecond, Count: 2}, {UpperBound: 30 * time.Second, Count: 2},
		})
	})
}

func TestStats_CountsARefusedSet(t *testing.T) {
	c := newKeyed(t, newDB(t, keyspace.Options{MaxBytes: 1 << 20}), cache.Options[string]{})
	assert.ErrorIs(t, c.Set("k", strings.Repeat("x", 2<<20)), keyspace.ErrFull)
	assert.Equal(t, cache.Stats{Refused: 1}, c.Stats())
}
