package stream_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/stream"
)

func ackBetween(g stream.Group, first, last uint64) {
	for ms := first; ms <= last; ms++ {
		must(g.Ack(id(ms)))
	}
}

func TestTrim_ApproxOnlyAckedResumesAfterPendingEntries(t *testing.T) {
	s, g := newNumberedStream(3000, stream.Limits{})
	must(g.Read(epoch, "c", stream.ReadOptions{}))
	ackBetween(g, 2001, 3000)
	trim := stream.MaxLen(100).Approx().Refs(stream.OnlyAcked)
	for range 10 {
		require.Zero(t, must(s.Trim(trim)), "each trim skips 200 pending entries")
	}
	assert.Equal(t, 900, must(s.Trim(trim)))

	ackBetween(g, 1, 2000)
	assert.Equal(t, 2000, must(s.Trim(trim)))
	assert.Equal(t, id(2901), s.FirstID(), "the newest entries stay")
}

func TestTrim_OnlyAckedWithNoLimitSkipsEveryPendingEntry(t *testing.T) {
	for _, trim := range []stream.Trim{stream.MaxLen(0), stream.MaxLen(0).Limit(0)} {
		s, g := newNumberedStream(3000, stream.Limits{})
		must(g.Read(epoch, "c", stream.ReadOptions{}))
		ackBetween(g, 2001, 3000)
		assert.Equal(t, 1000, must(s.Trim(trim.Refs(stream.OnlyAcked))))
	}
}
