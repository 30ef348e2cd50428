package compat_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (e embeddedServer) newRueidisClient(t *testing.T, options rueidis.ClientOption) rueidis.Client {
	return newRueidisClient(t, e.Dial, options)
}

func TestRueidis_LongPipelines(t *testing.T) {
	for _, options := range []rueidis.ClientOption{{}, {AlwaysRESP2: true, DisableCache: true}, {AlwaysPipelining: true}} {
		t.Run(fmt.Sprintf("RESP2 %t, always pipelining %t", options.AlwaysRESP2, options.AlwaysPipelining), func(t *testing.T) {
			options.ConnWriteTimeout = 5 * time.Minute // it covers the whole pipeline, which is slow under the race detector
			client := newEmbeddedServer(t).newRueidisClient(t, options)
			assert.Equal(t, rueidis.ClientModeStandalone, client.Mode())
			commands := make(rueidis.Commands, longPipelineLength)
			for i := range commands {
				commands[i] = client.B().Incr().Key("n").Build()
			}
			results := client.DoMulti(t.Context(), commands...)
			require.Len(t, results, longPipelineLength)
			for i, result := range results {
				if n, err := result.AsInt64(); n != int64(i+1) {
					t.Fatalf("reply %d is %d, %v", i+1, n, err)
				}
			}
		})
	}
}

// Concurrent calls share a connection, with a reader and a writer of its own.
func TestRueidis_AutoPipelining(t *testing.T) {
	client := newEmbeddedServer(t).newRueidisClient(t, rueidis.ClientOption{AlwaysPipelining: true})
	var workers sync.WaitGroup
	for worker := range 32 {
		workers.Go(func() {
			for i := range 200 {
				score, err := client.Do(t.Context(), client.B().Zincrby().Key("z").Increment(0.5).Member(fmt.Sprint(worker)).Build()).AsFloat64()
				assert.NoError(t, err)
				assert.Equal(t, float64(i+1)/2, score)
			}
		})
	}
	workers.Wait()
}

func TestRueidis_Watch(t *testing.T) {
	e, ctx := newEmbeddedServer(t), t.Context()
	client, release := e.newRueidisClient(t, rueidis.ClientOption{}).Dedicate()
	defer release()
	increment := func(beforeWrite func()) ([]int64, error) {
		require.NoError(t, client.Do(ctx, client.B().Watch().Key("n").Build()).Error())
		beforeWrite()
		return client.DoMulti(ctx, client.B().Multi().Build(), client.B().Incr().Key("n").Build(), client.B().Exec().Build())[2].AsIntSlice()
	}
	_, err := increment(func() { require.NoError(t, e.db.Str("n").Set("5")) })
	assert.ErrorIs(t, err, rueidis.Nil)
	results, err := increment(func() {})
	require.NoError(t, err)
	assert.Equal(t, []int64{6}, results)
}

func TestRueidis_BlockingPool(t *testing.T) {
	const readerCount = 3
	e, ctx := newEmbeddedServer(t), t.Context()
	client := e.newRueidisClient(t, rueidis.ClientOption{BlockingPoolSize: readerCount})
	var workers sync.WaitGroup
	for range readerCount {
		workers.Go(func() {
			actual, err := client.Do(ctx, client.B().Xread().Block(0).Streams().Key("x").Id("$").Build()).AsXRead()
			assert.NoError(t, err)
			assert.Equal(t, map[string][]rueidis.XRangeEntry{"x": {{ID: "1-1", FieldValues: map[string]string{"f": "v"}}}}, actual)
		})
	}
	e.waitUntilBlocked(t, readerCount)
	require.NoError(t, client.Do(ctx, client.B().Xadd().Key("x").Id("1-1").FieldValue().FieldValue("f", "v").Build()).Error())
	workers.Wait()
}

func TestRueidis_Timeouts(t *testing.T) {
	e, ctx := newEmbeddedServer(t), t.Context()
	client := e.newRueidisClient(t, rueidis.ClientOption{})
	pop := func(ctx context.Context, seconds float64) error {
		return client.Do(ctx, client.B().Blpop().Key("q").Timeout(seconds).Build()).Error()
	}
	assert.ErrorIs(t, pop(ctx, 0.01), rueidis.Nil)

	short, stop := context.WithTimeout(ctx, 10*time.Millisecond)
	defer stop()
	assert.ErrorIs(t, pop(short, 0), context.DeadlineExceeded)
	e.waitUntilBlocked(t, 0)

	cancelled, cancel := context.WithCancel(ctx)
	popped := make(chan error)
	go func() { popped <- pop(cancelled, 0) }()
	e.waitUntilBlocked(t, 1)
	cancel()
	assert.ErrorIs(t, <-popped, context.Canceled)
	e.waitUntilBlocked(t, 0)

	// The calls that timed out or were cancelled must not pop an element.
	require.NoError(t, client.Do(ctx, client.B().Rpush().Key("q").Element("kept").Build()).Error())
	assert.NoError(t, pop(ctx, 1))
}
