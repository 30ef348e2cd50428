package libraries

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp"
)

const (
	waitTimeout  = time.Minute
	pollInterval = 10 * time.Millisecond
)

// A dialFunc connects to a server, whatever the network and address.
type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func startMinium(tb testing.TB) dialFunc {
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(tb, err)
	return resp.NewServer(db).Dial
}

func startRedis(tb testing.TB) dialFunc {
	socket := redistest.Start(tb, redistest.Redis).Socket
	return func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
}

// runOnEachServer gives test an empty minium, and then an empty Redis.
func runOnEachServer(t *testing.T, test func(t *testing.T, dial dialFunc)) {
	t.Parallel()
	t.Run("minium", func(t *testing.T) { test(t, startMinium(t)) })
	t.Run("Redis", func(t *testing.T) {
		if testing.Short() {
			t.Skip("live Redis is skipped under -short")
		}
		test(t, startRedis(t))
	})
}

func (dial dialFunc) openGoRedis(tb testing.TB) *redis.Client {
	client := redis.NewClient(&redis.Options{Dialer: dial, ReadTimeout: waitTimeout})
	tb.Cleanup(func() { client.Close() })
	return client
}

func (dial dialFunc) newRueidisOption() rueidis.ClientOption {
	return rueidis.ClientOption{
		InitAddress: []string{"server"},
		DialCtxFn: func(ctx context.Context, address string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
			return dial(ctx, "", address)
		},
	}
}

func runConcurrently(goroutineCount int, work func()) {
	var workers sync.WaitGroup
	for range goroutineCount {
		workers.Go(work)
	}
	workers.Wait()
}

func receiveValue[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(waitTimeout):
		t.Fatalf("received nothing in %v", waitTimeout)
	}
	return value
}
