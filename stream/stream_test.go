package stream_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/stream"
)

var epoch = time.UnixMilli(1_700_000_000_000)

func id(ms uint64) stream.ID { return stream.ID{Ms: ms} }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func addAt(s *stream.Stream, id stream.NewID) (stream.ID, error) {
	added, err := s.AddWith(epoch, stream.AddOptions{ID: id}, "f", "v")
	return added.ID, err
}

// newNumberedStream returns a stream with the IDs 1-0 to n-0, and a group "g" at its start.
func newNumberedStream(n int, limits stream.Limits) (*stream.Stream, stream.Group) {
	s := new(stream.Stream)
	s.SetLimits(limits)
	for i := range n {
		must(addAt(s, stream.Exactly(id(uint64(i+1)))))
	}
	s.Group("g").Create(stream.Start{})
	return s, s.Group("g")
}

func TestParseID(t *testing.T) {
	for text, expected := range map[string]stream.ID{
		"7": id(7), "7-10": {Ms: 7, Seq: 10}, "0-0": {}, "18446744073709551615-18446744073709551615": stream.MaxID(),
	} {
		assert.Equal(t, expected, must(stream.ParseID(text)))
		var back stream.ID
		require.NoError(t, back.UnmarshalText(must(expected.MarshalText())))
		assert.Equal(t, expected, back)
	}
	for _, text := range []string{"", "-", "1-", "-1", "1-2-3", "1-*", "a", "1_0", "18446744073709551616"} {
		_, err := stream.ParseID(text)
		assert.ErrorIs(t, err, stream.ErrIDSyntax, text)
	}
}

func TestNewID_ResolvesAgainstLastID(t *testing.T) {
	const top = math.MaxUint64
	now := uint64(epoch.UnixMilli())
	var s stream.Stream
	for i, step := range []struct {
		newID    stream.NewID
		expected stream.ID
		err      error
	}{
		{newID: stream.Exactly(stream.ID{}), err: stream.ErrZeroID},
		{newID: stream.InMillisecond(0), expected: stream.ID{Seq: 1}},
		{newID: stream.InMillisecond(5), expected: id(5)},
		{newID: stream.InMillisecond(4), err: stream.ErrIDTooSmall},
		{newID: stream.Exactly(id(5)), err: stream.ErrIDTooSmall},
		{newID: stream.Exactly(stream.ID{Ms: 5, Seq: top}), expected: stream.ID{Ms: 5, Seq: top}},
		{newID: stream.InMillisecond(5), err: stream.ErrIDTooSmall},
		{expected: id(now)},
		{expected: stream.ID{Ms: now, Seq: 1}},
		{newID: stream.Exactly(stream.ID{Ms: now + 9, Seq: top}), expected: stream.ID{Ms: now + 9, Seq: top}},
		{expected: id(now + 10)}, // the clock is behind
		{newID: stream.Exactly(stream.MaxID()), expected: stream.MaxID()},
		{err: stream.ErrIDsExhausted},
	} {
		actual, err := addAt(&s, step.newID)
		require.ErrorIs(t, err, step.err, i)
		require.Equal(t, step.expected, actual, i)
		require.Equal(t, err == nil, s.Has(actual), i)
	}
	require.NoError(t, s.Validate())
	assert.Empty(t, s.Range(stream.After(stream.MaxID())))
	assert.Empty(t, s.Range(stream.Range{}.Before(stream.ID{})))
	assert.Equal(t, s.Range(stream.Range{}.Reverse()), slices.Collect(s.Backward()))
}

func errorOf[T any](_ T, err error) error { return err }

func TestStream_InvalidInputChangesNothing(t *testing.T) {
	s, g := newNumberedStream(3, stream.Limits{})
	s.Remove(id(2))
	before, groups := s.Info(epoch), s.Groups()
	add := func(opts stream.AddOptions) error { return errorOf(s.AddWith(epoch, opts, "f", "v")) }
	huge := slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 1026)
	none := s.Group("none")

	for expected, errs := range map[error][]error{
		stream.ErrFields:   {errorOf(s.Add(epoch)), errorOf(s.Add(epoch, "f", "v", "odd"))},
		stream.ErrTooLarge: {errorOf(s.Add(epoch, huge...))},
		stream.ErrOption: {
			add(stream.AddOptions{Trim: stream.MaxLen(-1)}),
			add(stream.AddOptions{Token: "t"}),
			add(stream.AddOptions{Producer: "p", ID: stream.InMillisecond(9)}),
			errorOf(s.Trim(stream.MaxLen(0).Limit(-1))),
			errorOf(s.RemoveWith(9, id(1))),
			errorOf(g.Pending(time.Time{}, stream.PendingQuery{Range: stream.Range{}.Reverse()})),
			errorOf(g.Reread(time.Time{}, "c", stream.Range{}.Reverse())),
			errorOf(g.AckRemove(9, id(1))),
			errorOf(g.Release(stream.ReleaseOptions{Deliveries: stream.SetCount(-1)})),
			errorOf(g.Claim(epoch, "c", stream.ClaimOptions{Deliveries: stream.SetCount(-1)})),
			s.SetIdempotence(stream.Idempotence{Lifetime: time.Millisecond}),
			s.SetIdempotence(stream.Idempotence{PerProducer: -1}),
		},
		stream.ErrBelowDeleted: {
			s.SetCounters(stream.Counters{LastID: id(5), MaxDeletedID: id(6), EntriesAdded: 3}),
			s.SetCounters(stream.Counters{LastID: id(1), EntriesAdded: 3}),
		},
		stream.ErrIDTooSmall:   {s.SetCounters(stream.Counters{LastID: id(2), EntriesAdded: 3})},
		stream.ErrEntriesAdded: {s.SetCounters(stream.Counters{LastID: id(3), EntriesAdded: 1})},
		stream.ErrNoGroup: {
			none.Seek(stream.Start{}), errorOf(none.Info()), errorOf(none.Ack()), errorOf(none.Consumers()),
			errorOf(none.Read(epoch, "c", stream.ReadOptions{})), errorOf(none.CreateConsumer(epoch, "c")),
		},
	} {
		for i, err := range errs {
			assert.ErrorIs(t, err, expected, i)
		}
	}
	assert.Equal(t, before, s.Info(epoch))
	assert.Equal(t, groups, s.Groups())
}

// The counts in this file's remaining tests are those that Redis 8.8.0 gives.

func TestTrim_ApproxMatchesRedis(t *testing.T) {
	s, g := newNumberedStream(20, stream.Limits{BlockEntries: 3})
	require.NoError(t, g.Seek(stream.StartAtEnd()))
	for i, step := range []struct {
		trim     stream.Trim
		expected int
	}{
		{stream.MaxLen(18).Approx(), 0},
		{stream.MaxLen(19).Approx().Refs(stream.RemoveRefs), 1},
		{stream.MaxLen(15).Approx(), 2},
		{stream.MinID(id(12)).Approx(), 6},
		{stream.MaxLen(0).Limit(2), 0},
		{stream.MaxLen(0).Limit(7).Refs(stream.OnlyAcked), 6},
	} {
		require.Equal(t, step.expected, must(s.Trim(step.trim)), i)
	}

	s, _ = newNumberedStream(1000, stream.Limits{BlockEntries: 3})
	assert.Equal(t, 300, must(s.Trim(stream.MaxLen(0).Approx())))
	assert.Equal(t, 700, must(s.Trim(stream.MaxLen(0).Limit(0))))
}

func TestRemove_DeletedEntriesCountTowardsBlockLimit(t *testing.T) {
	s, _ := newNumberedStream(3, stream.Limits{BlockEntries: 3})
	s.Remove(id(3))
	must(addAt(s, stream.Exactly(id(4))))
	assert.Equal(t, 2, s.Info(epoch).Blocks)
	assert.Zero(t, must(s.Trim(stream.MinID(id(3)).Approx())))
}

func TestGroup_InfoReportsLag(t *testing.T) {
	s, g := newNumberedStream(3, stream.Limits{})
	check := func(read, lag int64, known bool) {
		t.Helper()
		info := must(g.Info())
		assert.Equal(t, []any{read, lag, known}, []any{info.EntriesRead, info.Lag, info.LagKnown})
	}
	check(stream.Unknown, 3, true)
	must(g.Read(epoch, "c", stream.ReadOptions{Count: 1}))
	check(1, 2, true)
	s.Remove(id(2))
	check(1, 0, false)
	must(g.Read(epoch, "c", stream.ReadOptions{}))
	check(3, 0, true)
	require.NoError(t, g.Seek(stream.Start{}.EntriesRead(100)))
	check(3, 0, false)
	must(s.Trim(stream.MaxLen(1)))
	check(3, 1, true)
}

func TestClaim_AppliesOptions(t *testing.T) {
	_, g := newNumberedStream(3, stream.Limits{})
	claim := func(opts stream.ClaimOptions) stream.Pending {
		require.Len(t, must(g.Claim(epoch, "c", opts, id(1))), 1)
		return slices.Collect(must(g.Pending(epoch, stream.PendingQuery{})))[0]
	}
	assert.EqualValues(t, 2, claim(stream.ClaimOptions{Force: true}).Deliveries)
	assert.EqualValues(t, 2, claim(stream.ClaimOptions{IDsOnly: true}).Deliveries)
	assert.EqualValues(t, 0, claim(stream.ClaimOptions{Deliveries: stream.SetCount(0)}).Deliveries)
	assert.Equal(t, epoch.Add(-time.Hour), claim(stream.ClaimOptions{Idle: time.Hour}).Delivered)
	assert.Equal(t, epoch, claim(stream.ClaimOptions{Delivered: epoch.Add(time.Hour), LastDelivered: id(2)}).Delivered)
	assert.Equal(t, id(2), must(g.Info()).LastDelivered)
}

func TestNextClaimTime(t *testing.T) {
	s, g := newNumberedStream(2, stream.Limits{})
	next := func() time.Time {
		claimTime, ok, err := g.NextClaimTime(1500 * time.Microsecond)
		require.NoError(t, err)
		require.Equal(t, ok, !claimTime.IsZero())
		return claimTime
	}
	assert.Zero(t, next())
	must(g.Read(epoch, "c", stream.ReadOptions{Count: 1}))
	must(g.Read(epoch.Add(time.Second), "c", stream.ReadOptions{Count: 1}))
	assert.Equal(t, epoch.Add(2*time.Millisecond), next())
	s.Remove(id(1))
	assert.Equal(t, epoch.Add(1002*time.Millisecond), next())
	must(g.Release(stream.ReleaseOptions{}, id(2)))
	assert.True(t, next().Before(epoch))
}

func TestAddWith_DerivesTokenFromFields(t *testing.T) {
	var s stream.Stream
	duplicate := func(fields ...string) bool {
		return must(s.AddWith(epoch, stream.AddOptions{Producer: "p"}, fields...)).Duplicate
	}
	assert.False(t, duplicate("a", "1", "b", "2"))
	assert.True(t, duplicate("b", "2", "a", "1"))
	assert.False(t, duplicate("a1", "", "b", "2"))

	require.NoError(t, s.SetIdempotence(stream.Idempotence{PerProducer: stream.DefaultTokensPerProducer}))
	assert.True(t, duplicate("a", "1", "b", "2"), "the same setting keeps the tokens")
	require.NoError(t, s.SetIdempotence(stream.Idempotence{PerProducer: 5}))
	assert.False(t, duplicate("a", "1", "b", "2"))
}

func TestTrimMayExceed_CountsPendingEntries(t *testing.T) {
	s := newFilledStream(1000, time.Millisecond)
	trim := stream.MaxLen(999).Refs(stream.OnlyAcked)
	s.Group("g").Create(stream.Start{})
	assert.False(t, internal.TrimMayExceed(s, trim, 500))
	must(s.Group("g").Read(epoch, "c", stream.ReadOptions{}))
	assert.True(t, internal.TrimMayExceed(s, trim, 500))
	assert.False(t, internal.TrimMayExceed(s, trim.Refs(stream.KeepRefs), 500))
}

func TestGroup_EntriesReadNeverExceedsEntriesAdded(t *testing.T) {
	check := func(g stream.Group, entriesAdded int64) {
		t.Helper()
		info := must(g.Info())
		assert.Equal(t, []int64{entriesAdded, 0}, []int64{info.EntriesRead, info.Lag})
	}
	s, g := newNumberedStream(6, stream.Limits{})
	require.NoError(t, g.Seek(stream.StartAfter(id(1)).EntriesRead(5)))
	must(g.Read(epoch, "c", stream.ReadOptions{}))
	check(g, 6)

	must(s.Trim(stream.MaxLen(2)))
	require.NoError(t, s.SetCounters(stream.Counters{LastID: id(6), EntriesAdded: 2}))
	check(g, 2)

	var b stream.Builder
	require.NoError(t, b.AddNode(id(5), newNode(oneEntry)))
	require.NoError(t, b.AddGroup("g", id(5), 6))
	check(must(b.Finish()).Group("g"), 1)
}
