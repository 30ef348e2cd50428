package compat_test

import (
	"context"
	"crypto/tls"
	"net"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// runOnMiniumAndRedis runs a test on a new server of each kind.
func runOnMiniumAndRedis(t *testing.T, test func(t *testing.T, dial dialFunc)) {
	t.Run("minium", func(t *testing.T) { test(t, newEmbeddedServer(t).Dial) })
	t.Run("redis", func(t *testing.T) {
		server := redistest.Start(t, redistest.Redis)
		test(t, func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", server.Socket)
		})
	})
}

// newRueidisClient sets no option but those that name the server.
func newRueidisClient(t *testing.T, dial dialFunc, options rueidis.ClientOption) rueidis.Client {
	options.InitAddress = []string{"minium"}
	options.DialCtxFn = func(ctx context.Context, address string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
		return dial(ctx, "", address)
	}
	client, err := rueidis.NewClient(options)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func getCached(ctx context.Context, client rueidis.Client, key string) (value string, isHit bool) {
	result := client.DoCache(ctx, client.B().Get().Key(key).Cache(), time.Hour)
	value, _ = result.ToString() // empty for a missing key
	return value, result.IsCacheHit()
}

func waitForCachedValue(t *testing.T, client rueidis.Client, key, expected string) {
	t.Helper()
	require.Eventually(t, func() bool {
		value, isHit := getCached(t.Context(), client, key)
		return isHit && value == expected
	}, 20*time.Second, time.Millisecond)
}

func TestRueidisDoCache_IsInvalidated(t *testing.T) {
	for name, trackingOptions := range map[string][]string{"default": nil, "broadcast": {"PREFIX", "k", "BCAST"}} {
		t.Run(name, func(t *testing.T) {
			runOnMiniumAndRedis(t, func(t *testing.T, dial dialFunc) {
				ctx, writer := t.Context(), newRueidisClient(t, dial, rueidis.ClientOption{})
				reader := newRueidisClient(t, dial, rueidis.ClientOption{ClientTrackingOptions: trackingOptions})
				waitForCachedValue(t, reader, "k", "")
				require.NoError(t, writer.Do(ctx, writer.B().Set().Key("k").Value("other").Build()).Error())
				waitForCachedValue(t, reader, "k", "other")
				require.NoError(t, reader.Do(ctx, reader.B().Set().Key("k").Value("own").Build()).Error())
				waitForCachedValue(t, reader, "k", "own")
				require.NoError(t, writer.Do(ctx, writer.B().Flushall().Build()).Error())
				waitForCachedValue(t, reader, "k", "")

				values, err := rueidis.MGetCache(reader, ctx, time.Hour, []string{"k1", "k2"})
				require.NoError(t, err)
				assert.Len(t, values, 2)
			})
		})
	}
}

func TestRueidisDoCache_EndsWithTheLastWriteOfAGoCaller(t *testing.T) {
	e := newEmbeddedServer(t)
	client := newRueidisClient(t, e.Dial, rueidis.ClientOption{})
	for round := range 100 {
		var workers sync.WaitGroup
		for range 3 {
			workers.Go(func() {
				for range 20 {
					getCached(t.Context(), client, "n")
				}
			})
		}
		for range 10 {
			_, err := e.db.Str("n").IncrBy(1)
			require.NoError(t, err)
		}
		workers.Wait()
		waitForCachedValue(t, client, "n", strconv.Itoa(10*(round+1)))
	}
}

func TestRueidisReceive(t *testing.T) {
	runOnMiniumAndRedis(t, func(t *testing.T, dial dialFunc) {
		client := newRueidisClient(t, dial, rueidis.ClientOption{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		ctx = rueidis.WithOnSubscriptionHook(ctx, func(rueidis.PubSubSubscription) {
			go client.Do(t.Context(), client.B().Publish().Channel("news").Message("hello").Build())
		})
		var received rueidis.PubSubMessage
		err := client.Receive(ctx, client.B().Psubscribe().Pattern("n*").Build(), func(m rueidis.PubSubMessage) {
			received = m
			cancel()
		})
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, rueidis.PubSubMessage{Pattern: "n*", Channel: "news", Message: "hello"}, received)
	})
}

func TestGoRedisPubSub_ReceivesMessagesAndNotifications(t *testing.T) {
	runOnMiniumAndRedis(t, func(t *testing.T, dial dialFunc) {
		for _, protocol := range []int{2, 3} {
			ctx, client := t.Context(), redis.NewClient(&redis.Options{Dialer: dial, Protocol: protocol})
			defer client.Close()
			require.NoError(t, client.ConfigSet(ctx, "notify-keyspace-events", "Ex").Err())
			subscription := client.Subscribe(ctx, "news", "__keyevent@0__:expired")
			_, err := subscription.Receive(ctx)
			require.NoError(t, err)
			require.NoError(t, subscription.Ping(ctx))
			require.NoError(t, client.Publish(ctx, "news", "hello").Err())
			require.NoError(t, client.Set(ctx, "session", "v", time.Millisecond).Err())
			for _, expected := range []string{"hello", "session"} {
				message, err := subscription.ReceiveMessage(ctx)
				require.NoError(t, err)
				assert.Equal(t, expected, message.Payload)
			}
			require.NoError(t, subscription.Close())
		}
	})
}

func TestGoRedisClientKill_TheClientAuthenticatesAgain(t *testing.T) {
	e, ctx := newEmbeddedServer(t), t.Context()
	e.Password = "example"
	killed, admin := redis.NewClient(&redis.Options{Dialer: e.Dial, Password: e.Password}), redis.NewClient(&redis.Options{Dialer: e.Dial, Password: e.Password})
	defer killed.Close()
	defer admin.Close()
	info, err := killed.ClientInfo(ctx).Result()
	require.NoError(t, err)
	require.NoError(t, admin.ClientKill(ctx, info.Addr).Err())
	assert.Greater(t, killed.ClientID(ctx).Val(), info.ID)
}
