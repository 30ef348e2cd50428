package libraries

import (
	"slices"
	"testing"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
)

// compareWithRedis times an operation on minium and on Redis over a Unix socket, in
// alternating rounds. It reports the median of each, and Redis's time over minium's.
func compareWithRedis(b *testing.B, newOperation func(*redis.Client) func() error) {
	const operationsPerRound = 1000
	timeRound := func(operation func() error) float64 {
		start := time.Now()
		for range operationsPerRound {
			if err := operation(); err != nil {
				b.Fatal(err)
			}
		}
		return float64(time.Since(start)) / operationsPerRound
	}
	onMinium, onRedis := newOperation(startMinium(b).openGoRedis(b)), newOperation(startRedis(b).openGoRedis(b))
	var miniumTimes, redisTimes []float64
	for b.Loop() {
		miniumTimes, redisTimes = append(miniumTimes, timeRound(onMinium)), append(redisTimes, timeRound(onRedis))
	}
	slices.Sort(miniumTimes)
	slices.Sort(redisTimes)
	miniumTime, redisTime := miniumTimes[len(miniumTimes)/2], redisTimes[len(redisTimes)/2]
	b.ReportMetric(miniumTime, "ns/op")
	b.ReportMetric(redisTime, "peer-ns/op")
	b.ReportMetric(redisTime/miniumTime, "speedup")
}

func BenchmarkRedsync_LockAndUnlock(b *testing.B) {
	compareWithRedis(b, func(client *redis.Client) func() error {
		mutex := redsync.New(goredis.NewPool(client)).NewMutex("lock")
		return func() error {
			if err := mutex.Lock(); err != nil {
				return err
			}
			_, err := mutex.Unlock()
			return err
		}
	})
}

// The limit is never reached, so each check reads the clock and the key, and writes the key.
func BenchmarkRedisRate_Allow(b *testing.B) {
	compareWithRedis(b, func(client *redis.Client) func() error {
		rates, limit := redis_rate.NewLimiter(client), redis_rate.Limit{Rate: 1000, Burst: 1e9, Period: time.Second}
		return func() error {
			_, err := rates.Allow(b.Context(), "user", limit)
			return err
		}
	})
}
