package resp

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func TestServerSubscribe_OmitsMessagesThatFollowTheCancellation(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	require.NoError(t, s.SetKeyspaceEvents("K$"))
	ctx, cancel := context.WithCancel(t.Context())
	messages := s.Subscribe(ctx, "a", "__keyspace@0__:k")
	s.Publish("a", "before")
	require.NoError(t, s.db.Str("k").Set("v"))
	cancel()
	require.Zero(t, s.Publish("a", "after"))

	var payloads []string
	for m, err := range messages {
		require.NoError(t, err)
		payloads = append(payloads, m.Payload)
	}
	require.Equal(t, []string{"before", "set"}, payloads)
}

func TestServerSubscribe_EndsIfItsSequenceIsDropped(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	require.NoError(t, s.SetKeyspaceEvents("K$"))
	s.Subscribe(t.Context(), "__keyspace@0__:k")
	require.Eventually(t, func() bool {
		runtime.GC()
		return s.db.Str("k").Set("v") == nil && s.broker.countTopics(channelTopic) == 0 && !s.feed.isActive.Load()
	}, time.Minute, time.Millisecond)
}
