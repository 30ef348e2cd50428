package keyspace_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/layouts"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// A streamOutcome is what a call returned.
type streamOutcome struct {
	value any
	err   error
}

func newStreamOutcome[T any](value T, err error) streamOutcome { return streamOutcome{value, err} }

// runStreamStep makes one random call on a handle and on a bare stream, whose rules
// package stream tests against a model of its own.
func runStreamStep(rng *rand.Rand, now time.Time, s keyspace.Stream, standalone *object.Stream) (got, expected streamOutcome) {
	group, consumer := strconv.Itoa(rng.IntN(2)), strconv.Itoa(rng.IntN(3))
	g, h := s.Group(group), standalone.Group(group)
	id := stream.IDAt(now.Add(-time.Duration(rng.IntN(60)) * time.Millisecond))
	n, refs, idle := rng.IntN(20), stream.RefPolicy(rng.IntN(3)), time.Duration(rng.IntN(30))*time.Millisecond
	r := stream.After(id).Limit(n)

	switch rng.IntN(22) {
	case 0:
		return newStreamOutcome(g.Create(stream.StartAfter(id))), newStreamOutcome(h.Create(stream.StartAfter(id)), nil)
	case 1:
		return newStreamOutcome(s.Range(r)), newStreamOutcome(standalone.Range(r), nil)
	case 2:
		return newStreamOutcome(s.Range(r.Reverse())), newStreamOutcome(standalone.Range(r.Reverse()), nil)
	case 3:
		return newStreamOutcome(s.RemoveWith(refs, id)), newStreamOutcome(standalone.RemoveWith(refs, id))
	case 4:
		trim := stream.MaxLen(2 * n).Refs(refs)
		return newStreamOutcome(s.Trim(trim)), newStreamOutcome(standalone.Trim(trim))
	case 5, 6:
		options := stream.ReadOptions{Count: n, Claim: n%2 == 0, MinIdle: idle}
		return newStreamOutcome(g.Read(consumer, options)), newStreamOutcome(h.Read(now, consumer, options))
	case 7:
		return newStreamOutcome(g.Reread(consumer, r)), newStreamOutcome(h.Reread(now, consumer, r))
	case 8:
		return newStreamOutcome(g.Ack(id)), newStreamOutcome(h.Ack(id))
	case 9:
		return newStreamOutcome(g.AckRemove(refs, id)), newStreamOutcome(h.AckRemove(refs, id))
	case 10:
		options := stream.ReleaseOptions{Force: n%2 == 0}
		return newStreamOutcome(g.Release(options, id)), newStreamOutcome(h.Release(options, id))
	case 11:
		options := stream.ClaimOptions{MinIdle: idle}
		return newStreamOutcome(g.Claim(consumer, options, id)), newStreamOutcome(h.Claim(now, consumer, options, id))
	case 12:
		options := stream.AutoClaimOptions{MinIdle: idle, Count: n}
		return newStreamOutcome(g.AutoClaim(consumer, options)), newStreamOutcome(h.AutoClaim(now, consumer, options))
	case 13:
		q := stream.PendingQuery{Range: r, MinIdle: idle}.Of(consumer)
		var pending []stream.Pending
		seq, err := h.Pending(now, q)
		if err == nil {
			pending = slices.Collect(seq)
		}
		return newStreamOutcome(g.Pending(q)), newStreamOutcome(pending, err)
	case 14:
		return newStreamOutcome(g.RemoveConsumer(consumer)), newStreamOutcome(h.RemoveConsumer(consumer))
	case 15:
		return newStreamOutcome(g.Report(n)), newStreamOutcome(h.Report(n))
	case 16:
		return newStreamOutcome(s.Report(n)), newStreamOutcome(standalone.Report(now, n), nil)
	case 17:
		options := stream.AddOptions{Producer: consumer, Token: strconv.Itoa(n)}
		return newStreamOutcome(s.AddWith(options, "f", "v")), newStreamOutcome(standalone.AddWith(now, options, "f", "v"))
	}
	// Large values take the path that locks the key.
	value := string(make([]byte, []int{1, 10, 300, 20_000}[rng.IntN(4)]))
	return newStreamOutcome(s.Add("f", value)), newStreamOutcome(standalone.Add(now, "f", value))
}

func TestStream_MatchesAStandaloneStream(t *testing.T) {
	for seed := range uint64(8) {
		rng, now := rand.New(rand.NewPCG(seed, 1)), time.UnixMilli(1000)
		thresholds := layouts.Vary(object.Thresholds{StreamEntries: int(seed)}, seed)
		db := openDB(t, keyspace.Options{Thresholds: thresholds, Now: func() time.Time { return now }})
		bareThresholds := layouts.DisableAll(thresholds)
		standalone := object.NewStream(&bareThresholds)
		require.NoError(t, getError(db.Stream("s").Group("0").Create(stream.Start{})))
		standalone.Group("0").Create(stream.Start{})

		for step := range 600 {
			now = now.Add(time.Millisecond)
			var got, expected streamOutcome
			if step%3 == 0 {
				require.NoError(t, db.Atomic([]string{"s"}, func(tx *keyspace.Tx) error {
					got, expected = runStreamStep(rng, now, tx.Stream("s"), standalone)
					return nil
				}))
			} else {
				got, expected = runStreamStep(rng, now, db.Stream("s"), standalone)
			}
			require.Equal(t, expected, streamOutcome{got.value, errors.Unwrap(got.err)}, "seed %d, step %d", seed, step)

			if step%50 == 0 {
				require.NoError(t, getError(db.Key("s").Copy("copy", object.Always)))
				require.NoError(t, db.Key("copy").Rename("s"))
				require.NoError(t, db.Validate())
			}
		}
	}
}
