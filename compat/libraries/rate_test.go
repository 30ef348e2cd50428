package libraries

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/throttled/throttled/v2"
	throttledstore "github.com/throttled/throttled/v2/store/goredisstore.v9"
	"github.com/ulule/limiter/v3"
	limiterstore "github.com/ulule/limiter/v3/drivers/store/redis"
)

// Each limiter allows a burst of requestLimit, in a period that is far longer than the test.
const (
	requestLimit = 10
	limitPeriod  = 24 * time.Hour
)

func countAllowedRequests(t *testing.T, allow func() (bool, error)) int {
	var count atomic.Int64
	runConcurrently(4, func() {
		for range requestLimit {
			isAllowed, err := allow()
			if assert.NoError(t, err) && isAllowed {
				count.Add(1)
			}
		}
	})
	return int(count.Load())
}

func TestRedisRate(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, dial dialFunc) {
		rates, ctx := redis_rate.NewLimiter(dial.openGoRedis(t)), t.Context()
		limit := redis_rate.Limit{Rate: requestLimit, Burst: requestLimit, Period: limitPeriod}
		assert.Equal(t, requestLimit, countAllowedRequests(t, func() (bool, error) {
			result, err := rates.Allow(ctx, "user", limit)
			return err == nil && result.Allowed == 1, err
		}))
		result, err := rates.Allow(ctx, "user", limit)
		require.NoError(t, err)
		assert.Positive(t, result.RetryAfter)

		require.NoError(t, rates.Reset(ctx, "user"))
		result, err = rates.AllowAtMost(ctx, "user", limit, 3)
		require.NoError(t, err)
		assert.Equal(t, 3, result.Allowed)
	})
}

func TestUluleLimiter(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, dial dialFunc) {
		store, err := limiterstore.NewStore(dial.openGoRedis(t))
		require.NoError(t, err)
		rates, ctx := limiter.New(store, limiter.Rate{Limit: requestLimit, Period: limitPeriod}), t.Context()
		assert.Equal(t, requestLimit, countAllowedRequests(t, func() (bool, error) {
			state, err := rates.Get(ctx, "user")
			return !state.Reached, err
		}))
		state, err := rates.Peek(ctx, "user")
		require.NoError(t, err)
		assert.True(t, state.Reached)

		_, err = rates.Reset(ctx, "user")
		require.NoError(t, err)
		state, err = rates.Get(ctx, "user")
		require.NoError(t, err)
		assert.EqualValues(t, requestLimit-1, state.Remaining)
	})
}

func TestThrottled(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, dial dialFunc) {
		store, err := throttledstore.NewCtx(dial.openGoRedis(t), "throttled:")
		require.NoError(t, err)
		quota := throttled.RateQuota{MaxRate: throttled.PerDuration(requestLimit, limitPeriod), MaxBurst: requestLimit - 1}
		rates, err := throttled.NewGCRARateLimiterCtx(store, quota)
		require.NoError(t, err)
		rates.SetMaxCASAttemptsLimit(2 * requestLimit)
		assert.Equal(t, requestLimit, countAllowedRequests(t, func() (bool, error) {
			isLimited, _, err := rates.RateLimitCtx(t.Context(), "user", 1)
			return !isLimited, err
		}))
	})
}
