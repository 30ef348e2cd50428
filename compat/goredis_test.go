package compat_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
)

func (e embeddedServer) newGoRedisClient(t *testing.T, options redis.Options) *redis.Client {
	options.Dialer = e.Dial
	return openGoRedis(t, options)
}

func openGoRedis(t *testing.T, options redis.Options) *redis.Client {
	options.ReadTimeout = cmp.Or(options.ReadTimeout, time.Minute) // a busy machine can exceed the default
	client := redis.NewClient(&options)
	t.Cleanup(func() { client.Close() })
	return client
}

func runWithEachProtocol(t *testing.T, test func(t *testing.T, protocol int)) {
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("RESP", protocol), func(t *testing.T) { test(t, protocol) })
	}
}

// runTypedCommands makes the calls whose replies go-redis parses most strictly.
func runTypedCommands(ctx context.Context, c *redis.Client) []redis.Cmder {
	deadline := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	return []redis.Cmder{
		c.Set(ctx, "s", "ohmytext", 0), c.SetArgs(ctx, "t", "mynewtext", redis.SetArgs{ExpireAt: deadline}), c.ExpireTime(ctx, "t"),
		c.LCS(ctx, &redis.LCSQuery{Key1: "s", Key2: "t", Idx: true, WithMatchLen: true}), c.MGet(ctx, "s", "none"), c.IncrByFloat(ctx, "n", 0.1),
		c.HSet(ctx, "h", "f", 1), c.HGetAll(ctx, "h"), c.HRandFieldWithValues(ctx, "h", -2), c.HExpireAt(ctx, "h", deadline, "f", "g"),
		c.RPush(ctx, "l", 3, 1, 2), c.Sort(ctx, "l", &redis.Sort{Order: "DESC"}), c.LMPop(ctx, "left", 2, "none", "l"), c.BLPop(ctx, 0, "l"),
		c.SAdd(ctx, "set", 2, 1), c.SMembers(ctx, "set"), c.SMIsMember(ctx, "set", 1, 3),
		c.ZAdd(ctx, "z", redis.Z{Score: 1.5, Member: "a"}, redis.Z{Score: 2, Member: "b"}, redis.Z{Score: 3, Member: "c"}),
		c.ZRangeWithScores(ctx, "z", 0, -1), c.ZRankWithScore(ctx, "z", "b"), c.ZPopMin(ctx, "z"), c.BZPopMax(ctx, 0, "z"), c.ZMPop(ctx, "min", 5, "z"),
		c.XAdd(ctx, &redis.XAddArgs{Stream: "x", ID: "1-1", Values: []string{"f", "v"}}), c.XGroupCreate(ctx, "x", "g", "0"),
		c.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "g", Consumer: "a", Streams: []string{"x", ">"}}), c.XPending(ctx, "x", "g"),
		c.XAutoClaim(ctx, &redis.XAutoClaimArgs{Stream: "x", Group: "g", Consumer: "b", Start: "0"}), c.XInfoGroups(ctx, "x"),
		c.ConfigGet(ctx, "zset-max-listpack-entries"), c.ObjectEncoding(ctx, "set"), c.DBSize(ctx),
	}
}

func TestGoRedis_ParsesTypedReplies(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, protocol int) {
		ctx := t.Context() // a result keeps its context, so both sides share one
		local := runTypedCommands(ctx, newEmbeddedServer(t).newGoRedisClient(t, redis.Options{Protocol: protocol}))
		for _, call := range local {
			assert.NoError(t, call.Err(), call.Name())
		}
		t.Run("as from Redis", func(t *testing.T) {
			client := openGoRedis(t, redis.Options{Network: "unix", Addr: redistest.Start(t, redistest.Redis).Socket, Protocol: protocol})
			for i, call := range runTypedCommands(ctx, client) {
				assert.Equal(t, call, local[i])
			}
		})
	})
}

func TestGoRedis_SharesTheKeyspace(t *testing.T) {
	e, ctx := newEmbeddedServer(t), t.Context()
	client := e.newGoRedisClient(t, redis.Options{ClientName: "app"})
	assert.Equal(t, "app", client.ClientGetName(ctx).Val())
	assert.ErrorIs(t, client.Get(ctx, "k").Err(), redis.Nil)

	require.NoError(t, e.db.Str("k").Set("from Go"))
	assert.Equal(t, "from Go", client.Get(ctx, "k").Val())
	assert.True(t, redis.HasErrorPrefix(client.LPush(ctx, "k", "a").Err(), "WRONGTYPE"))
	assert.EqualValues(t, 1, client.Command(ctx).Val()["get"].FirstKeyPos)
}

func TestGoRedis_LongPipelines(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, protocol int) {
		// A deadline covers a whole pipeline, which the race detector slows.
		client := newEmbeddedServer(t).newGoRedisClient(t, redis.Options{Protocol: protocol, ReadTimeout: time.Minute})
		for key, pipeline := range map[string]redis.Pipeliner{"plain": client.Pipeline(), "transaction": client.TxPipeline()} {
			for range longPipelineLength {
				pipeline.Incr(t.Context(), key)
			}
			results, err := pipeline.Exec(t.Context())
			require.NoError(t, err)
			require.Len(t, results, longPipelineLength)
			for i, result := range results {
				if n := result.(*redis.IntCmd).Val(); n != int64(i+1) {
					t.Fatalf("%s: reply %d is %d", key, i+1, n)
				}
			}
		}
	})
}

// incrementWithWatch increments a counter optimistically, and calls beforeWrite between its read and its write.
func incrementWithWatch(ctx context.Context, client *redis.Client, beforeWrite func()) error {
	return client.Watch(ctx, func(tx *redis.Tx) error {
		n, err := tx.Get(ctx, "n").Int()
		if err != nil && !errors.Is(err, redis.Nil) {
			return err
		}
		beforeWrite()
		_, err = tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, "n", n+1, 0).Err() })
		return err
	}, "n")
}

func TestGoRedis_Watch(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, protocol int) {
		e, ctx := newEmbeddedServer(t), t.Context()
		client := e.newGoRedisClient(t, redis.Options{Protocol: protocol})
		assert.ErrorIs(t, incrementWithWatch(ctx, client, func() { client.Set(ctx, "n", 5, 0) }), redis.TxFailedErr)
		assert.ErrorIs(t, incrementWithWatch(ctx, client, func() { e.db.Key("n").Delete() }), redis.TxFailedErr)

		var workers sync.WaitGroup
		for range 8 {
			workers.Go(func() {
				for done := 0; done < 100; {
					if err := incrementWithWatch(ctx, client, runtime.Gosched); !errors.Is(err, redis.TxFailedErr) {
						assert.NoError(t, err)
						done++
					}
				}
			})
		}
		workers.Wait()
		assert.Equal(t, "800", client.Get(ctx, "n").Val())
	})
}

func TestGoRedis_BlockedClientsWakeInFIFOOrder(t *testing.T) {
	e, ctx := newEmbeddedServer(t), t.Context()
	client := e.newGoRedisClient(t, redis.Options{})
	var workers sync.WaitGroup
	for i := range 3 {
		workers.Go(func() { assert.Equal(t, []string{"jobs", strconv.Itoa(i)}, client.BLPop(ctx, 0, "jobs").Val()) })
		e.waitUntilBlocked(t, int64(i+1))
	}
	assert.Equal(t, "3", client.InfoMap(ctx, "clients").Item("Clients", "blocked_clients"))
	_, err := e.db.List("jobs").PushBack("0", "1", "2")
	require.NoError(t, err)
	workers.Wait()
}

func TestGoRedis_Timeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, ctx := newEmbeddedServer(t), t.Context()
		client := e.newGoRedisClient(t, redis.Options{ReadTimeout: time.Second, ContextTimeoutEnabled: true, MaxRetries: -1})
		assertDuration := func(expected time.Duration, call func() error) error {
			start := time.Now()
			err := call()
			assert.Equal(t, expected, time.Since(start))
			return err
		}
		assert.ErrorIs(t, assertDuration(time.Hour, func() error { return client.BLPop(ctx, time.Hour, "q").Err() }), redis.Nil)
		assert.ErrorIs(t, assertDuration(time.Second, func() error { return client.Do(ctx, "BLPOP", "q", 0).Err() }), os.ErrDeadlineExceeded)
		short, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		assert.Error(t, assertDuration(time.Millisecond, func() error { return client.BLPop(short, 0, "q").Err() }))

		// The calls that timed out must not pop an element.
		synctest.Wait()
		require.NoError(t, client.RPush(ctx, "q", "kept").Err())
		require.NoError(t, client.Expire(ctx, "q", time.Minute).Err())
		assert.Equal(t, []string{"kept"}, client.LRange(ctx, "q", 0, -1).Val())
		time.Sleep(time.Minute + time.Millisecond)
		assert.EqualValues(t, 0, client.LLen(ctx, "q").Val())
	})
}

func TestGoRedis_Pool(t *testing.T) {
	e, ctx := newEmbeddedServer(t), t.Context()
	client := e.newGoRedisClient(t, redis.Options{PoolSize: 4, PoolTimeout: time.Minute})
	var workers sync.WaitGroup
	for range 32 {
		workers.Go(func() {
			for range 200 {
				assert.NoError(t, client.Incr(ctx, "n").Err())
			}
		})
	}
	workers.Wait()
	assert.Equal(t, "6400", client.Get(ctx, "n").Val())
	assert.Zero(t, client.PoolStats().StaleConns, "the pool's health check must accept the connections of Dial")
	assert.LessOrEqual(t, client.PoolStats().TotalConns, uint32(4))

	observer := e.newGoRedisClient(t, redis.Options{PoolSize: 1})
	require.NoError(t, client.Close())
	assert.Equal(t, "1", observer.InfoMap(ctx, "clients").Item("Clients", "connected_clients"))
}

func TestGoRedis_ExhaustedPool(t *testing.T) {
	e, ctx := newEmbeddedServer(t), t.Context()
	client := e.newGoRedisClient(t, redis.Options{PoolSize: 1, PoolTimeout: time.Millisecond, MaxRetries: -1})
	popped := make(chan error)
	go func() { popped <- client.BLPop(ctx, 0, "q").Err() }()
	e.waitUntilBlocked(t, 1)
	assert.ErrorIs(t, client.Ping(ctx).Err(), redis.ErrPoolTimeout)

	require.NoError(t, client.Close())
	assert.Error(t, <-popped)
	e.waitUntilBlocked(t, 0)
}
