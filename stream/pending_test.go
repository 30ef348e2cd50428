package stream_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/stream"
)

func TestGroup_HeapPerPendingID(t *testing.T) {
	testenv.SkipUnderRace(t)
	n := testenv.Choose(25_000, 250_000)
	for name, c := range map[string]struct {
		interval                 time.Duration
		consumerCount, batchSize int
		ackedPercent             int
		claimed, rebuilt         bool
	}{
		"one consumer":           {interval: time.Microsecond, consumerCount: 1, batchSize: 100},
		"one consumer, slow":     {interval: time.Second, consumerCount: 1, batchSize: 1},
		"ten consumers":          {interval: time.Microsecond, consumerCount: 10, batchSize: 100},
		"interleaved":            {interval: 300 * time.Microsecond, consumerCount: n / 250, batchSize: 1},
		"interleaved, slow":      {interval: 20 * time.Millisecond, consumerCount: n / 250, batchSize: 1},
		"mostly acknowledged":    {interval: time.Millisecond, consumerCount: 10, batchSize: 1, ackedPercent: 90},
		"claimed at random":      {interval: time.Millisecond, consumerCount: 10, batchSize: 1, claimed: true},
		"claimed, then reloaded": {interval: time.Millisecond, consumerCount: 10, batchSize: 1, claimed: true, rebuilt: true},
	} {
		t.Run(name, func(t *testing.T) {
			pendingCount := n
			heapBytes := measureHeap(t, 0.03, func() *stream.Stream {
				s, rng, now := newFilledStream(n, c.interval), rand.New(rand.NewPCG(1, 2)), epoch
				g := s.Group("g")
				g.Create(stream.Start{})
				var ids []stream.ID
				for len(ids) < n {
					now = now.Add(time.Duration(c.batchSize) * c.interval)
					for _, m := range must(g.Read(now, strconv.Itoa(rng.IntN(c.consumerCount)), stream.ReadOptions{Count: c.batchSize})) {
						ids = append(ids, m.ID)
					}
				}
				rng.Shuffle(n, func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
				pendingCount -= must(g.Ack(ids[:n/100*c.ackedPercent]...))
				for i := 0; c.claimed && i < n; i++ {
					now = now.Add(c.interval)
					must(g.Claim(now, strconv.Itoa(rng.IntN(c.consumerCount)), stream.ClaimOptions{}, ids[i]))
				}
				must(s.Trim(stream.MaxLen(0)))
				if c.rebuilt {
					s = rebuildStream(t, s, now)
				}
				require.NoError(t, s.Validate())
				return s
			})
			t.Logf("%.1f bytes for each pending ID", heapBytes/float64(pendingCount))
			assert.LessOrEqual(t, heapBytes/float64(pendingCount), 24.0)
		})
	}
}

func TestGroup_CountNewPendingBoundsARead(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	_, g := newNumberedStream(5000, stream.Limits{})
	for range 100 {
		options := stream.ReadOptions{Count: 1 + rng.IntN(1<<rng.IntN(8)), NoAck: rng.IntN(4) == 0}
		before, bound := must(g.Info()).Pending, internal.CountNewPending(g, options)
		must(g.Read(epoch, "c", options))
		require.LessOrEqual(t, must(g.Info()).Pending-before, bound)
		require.LessOrEqual(t, bound, options.Count)
	}
	must(g.Read(epoch, "c", stream.ReadOptions{}))
	assert.Zero(t, internal.CountNewPending(g, stream.ReadOptions{}))
}

func TestRead_ClaimsAnEntryThatReusesATrimmedPendingID(t *testing.T) {
	s, g := newNumberedStream(2, stream.Limits{})
	must(g.Read(epoch, "dead", stream.ReadOptions{}))
	must(g.Release(stream.ReleaseOptions{}, id(2), id(1)))
	must(s.Trim(stream.MaxLen(0)))
	claiming := stream.ReadOptions{Claim: true, MinIdle: time.Minute}
	require.Empty(t, must(g.Read(epoch, "c", claiming)))
	assert.Equal(t, []stream.ID{id(2), id(1)}, slices.Collect(must(g.Released())))

	require.NoError(t, s.SetCounters(stream.Counters{EntriesAdded: 2}))
	must(addAt(s, stream.Exactly(id(1))))
	require.NoError(t, s.Validate())
	assert.Len(t, must(g.Read(epoch, "c", claiming)), 1)
}

func TestGroup_ClaimsFromALiveConsumerOnlyOnRequest(t *testing.T) {
	for name, claim := range map[string]func(stream.Group, time.Time, time.Duration) []stream.Message{
		"Read": func(g stream.Group, now time.Time, minIdle time.Duration) []stream.Message {
			return must(g.Read(now, "b", stream.ReadOptions{Claim: true, MinIdle: minIdle}))
		},
		"AutoClaim": func(g stream.Group, now time.Time, minIdle time.Duration) []stream.Message {
			return must(g.AutoClaim(now, "b", stream.AutoClaimOptions{MinIdle: minIdle})).Messages
		},
	} {
		_, g := newNumberedStream(1, stream.Limits{})
		must(g.Read(epoch, "a", stream.ReadOptions{}))
		claimTime, _, err := g.NextClaimTime(0)
		require.NoError(t, err)
		assert.Equal(t, epoch.Add(stream.DefaultMinIdle), claimTime)
		assert.Empty(t, claim(g, claimTime.Add(-time.Millisecond), 0), name)
		assert.Len(t, claim(g, claimTime, 0), 1, name)
		assert.Len(t, claim(g, claimTime, stream.ClaimImmediately), 1, name)
	}
}
