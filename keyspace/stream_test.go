package keyspace_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

func makeEntryID(ms int) stream.ID { return stream.ID{Ms: uint64(ms)} }

// addEntries adds the entries first-0 to last-0.
func addEntries(t *testing.T, s keyspace.Stream, first, last int) {
	for ms := first; ms <= last; ms++ {
		if _, err := s.AddWith(stream.AddOptions{ID: stream.Exactly(makeEntryID(ms))}, "field", "m0000001"); err != nil {
			require.NoError(t, err)
		}
	}
}

// openGroup returns group "g" at the start of stream "s", which has n entries.
func openGroup(t *testing.T, db *keyspace.DB, n int) keyspace.Group {
	g := db.Stream("s").Group("g")
	require.NoError(t, getError(g.Create(stream.Start{})))
	addEntries(t, db.Stream("s"), 1, n)
	return g
}

func TestStream_KeyLifetime(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	s, g := db.Stream("s"), db.Stream("s").Group("g")
	for i, err := range []error{
		getError(s.AddIfPresent(stream.AddOptions{}, "f", "v")), getError(s.Info()), getError(s.Groups()), getError(s.Report(1)),
		s.SetLastID(makeEntryID(1), object.StreamHistory{}), s.SetIdempotence(stream.Idempotence{PerProducer: 1}),
		getError(g.CreateIfPresent(stream.Start{})), getError(g.Destroy()), getError(g.Ack()), getError(g.Consumers()),
	} {
		assert.ErrorIs(t, err, keyspace.ErrNoKey, i)
	}
	assert.ErrorIs(t, getError(g.Read("c", stream.ReadOptions{})), stream.ErrNoGroup)
	assert.ErrorIs(t, getError(s.Add("odd")), stream.ErrFields)
	assert.ErrorIs(t, getError(s.AddWith(stream.AddOptions{ID: stream.Exactly(stream.ID{})}, "f", "v")), stream.ErrZeroID)
	require.NoError(t, getError(s.Trim(stream.MaxLen(0))))
	assert.False(t, db.Key("s").Exists(), "nothing so far creates the key")

	require.NoError(t, getError(s.AddWith(stream.AddOptions{Trim: stream.MaxLen(0)}, "f", "v")))
	assert.True(t, db.Key("s").Exists(), "a stream outlasts its entries")
	err := getError(g.Info())
	assert.ErrorIs(t, err, stream.ErrNoGroup)
	assert.NotErrorIs(t, err, keyspace.ErrNoKey)

	require.NoError(t, db.Str("s").Set("v"))
	assert.ErrorIs(t, getError(g.Create(stream.Start{})), keyspace.ErrWrongType)
}

func TestStreamAdd_IDsIncreaseWhenTheClockStepsBack(t *testing.T) {
	now := time.UnixMilli(5000)
	s := openDB(t, keyspace.Options{Now: func() time.Time { return now }}).Stream("s")
	require.NoError(t, getError(s.Add("f", "v")))
	now = time.UnixMilli(1000)
	id, err := s.Add("f", "v")
	require.NoError(t, err)
	assert.Equal(t, stream.ID{Ms: 5000, Seq: 1}, id)
}

func TestStreamAddWith_TrimsManyEntries(t *testing.T) {
	for _, trim := range []stream.Trim{stream.MaxLen(1), stream.MinID(makeEntryID(5001))} {
		s := openDB(t, keyspace.Options{}).Stream("s")
		addEntries(t, s, 1, 5000)
		added, err := s.AddWith(stream.AddOptions{ID: stream.InMillisecond(5001), Trim: trim}, "f", "v")
		require.NoError(t, err)
		assert.Equal(t, stream.Added{ID: makeEntryID(5001), Trimmed: 5000}, added)
	}
}

func TestStreamAll_LoopMayWrite(t *testing.T) {
	const n = 1000
	s := openDB(t, keyspace.Options{}).Stream("s")
	addEntries(t, s, 1, n)
	seen := 0
	for entry, err := range s.All() {
		seen++
		require.NoError(t, err)
		require.Equal(t, makeEntryID(seen), entry.ID)
		require.NoError(t, getError(s.Remove(entry.ID)))
		addEntries(t, s, n+seen, n+seen)
	}
	require.Equal(t, n, seen, "the loop ends at the last ID that it began with")
	for entry, err := range s.Backward() {
		require.NoError(t, err)
		require.Equal(t, makeEntryID(n+seen), entry.ID)
		seen--
	}
	assert.Zero(t, seen)
}

func TestReadStreams_ResolvesEachOrigin(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	addEntries(t, db.Stream("s"), 1, 4)
	require.NoError(t, getError(db.Stream("s").Remove(makeEntryID(4))))
	batches, err := db.ReadStreams(1,
		keyspace.StreamRead{Key: "none"}, keyspace.StreamRead{Key: "s", After: makeEntryID(1)},
		keyspace.StreamRead{Key: "s", From: keyspace.FromEnd}, keyspace.StreamRead{Key: "s", From: keyspace.FromLast})
	require.NoError(t, err)
	assert.Equal(t, "[{s 1 [{2-0 [field m0000001]}]} {s 3 [{3-0 [field m0000001]}]}]", fmt.Sprint(batches))
	assert.ErrorIs(t, getError(db.ReadStreams(1, keyspace.StreamRead{From: 9})), object.ErrArgument)
	assert.ErrorIs(t, getError(db.WaitReadStreams(t.Context(), 1)), object.ErrArgument)
}

func TestReadGroups_DeliversNothingOnError(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	g := openGroup(t, db, 1)
	_, err := db.ReadGroups("g", "c", stream.ReadOptions{}, keyspace.GroupRead{Key: "s"}, keyspace.GroupRead{Key: "none"})
	require.ErrorIs(t, err, stream.ErrNoGroup)
	assert.ErrorContains(t, err, `"none"`)
	info, err := g.Info()
	require.NoError(t, err)
	assert.Equal(t, stream.GroupInfo{Name: "g", EntriesRead: stream.Unknown, Lag: 1, LagKnown: true}, info)
}

func TestGroup_DrainsAFullKeyspace(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: 1 << 20, Evict: keyspace.EvictNone, Thresholds: chooseFillThresholds()})
	g := openGroup(t, db, 0)
	var err error
	for err == nil {
		_, err = db.Stream("s").Add("field", value32)
	}
	require.ErrorIs(t, err, keyspace.ErrFull)

	for ackedCount := 0; ackedCount < 5000; {
		messages, err := g.Read("c", stream.ReadOptions{Count: 5000 - ackedCount})
		require.NoError(t, err)
		require.NotEmpty(t, messages)
		require.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes()*104/100)
		for _, m := range messages {
			require.NoError(t, getError(g.AckRemove(stream.OnlyAcked, m.ID)))
		}
		ackedCount += len(messages)
	}
	require.NoError(t, getError(db.Stream("s").Add("field", value32)))
	require.NoError(t, db.Validate())
}

func TestGroup_BoundsNewConsumersInAFullKeyspace(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: 1 << 20, Evict: keyspace.EvictNone, Thresholds: chooseFillThresholds()})
	g, other := openGroup(t, db, 0), db.Stream("other")
	require.NoError(t, errors.Join(getError(other.Group("g").Create(stream.Start{})), getError(other.Add("f", "v"))))
	for getError(db.Stream("s").Add("field", value32)) == nil {
		continue
	}
	one := stream.ReadOptions{Count: 1}
	require.ErrorIs(t, getError(g.Read(strings.Repeat("c", 40_000), one)), keyspace.ErrFull)
	consumerCount := 0
	for getError(g.Read(strconv.Itoa(consumerCount), one)) == nil {
		consumerCount++
	}
	for getError(g.CreateConsumer(strconv.Itoa(consumerCount))) == nil { // which needs less than a read
		consumerCount++
	}
	assert.Greater(t, consumerCount, 50)
	assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes()*104/100)
	name := strings.Repeat("n", 200) // so that each call needs more than the read that was refused
	for _, err := range []error{
		getError(g.Read(name, one)), getError(g.Reread(name, stream.Range{})),
		getError(g.Claim(name, stream.ClaimOptions{})), getError(g.AutoClaim(name, stream.AutoClaimOptions{})),
		getError(db.ReadGroups("g", name, one, keyspace.GroupRead{Key: "other"}, keyspace.GroupRead{Key: "s"})),
	} {
		require.ErrorIs(t, err, keyspace.ErrFull)
	}
	info, err := other.Group("g").Info()
	require.NoError(t, err)
	assert.Zero(t, info.Pending, "a refused read delivers nothing")
	require.NoError(t, getError(g.Reread("0", stream.Range{})))

	require.NoError(t, getError(db.Stream("s").Trim(stream.MaxLen(1000))))
	require.NoError(t, getError(g.Read(name, one)))
}

func TestStreamMemory_BytesPerEntry(t *testing.T) {
	testenv.SkipUnderRace(t)
	n := testenv.Choose(100_000, 1_000_000)
	db := openDB(t, keyspace.Options{})
	s, g := db.Stream("s"), openGroup(t, db, 0)
	before := heaptest.Live()
	check := func(tolerance float64) float64 {
		held := heaptest.Live() - before
		usage, _ := db.Key("s").Memory()
		t.Logf("%d bytes held, %d reported", held, usage.Bytes)
		assert.InEpsilon(t, held, usage.Bytes, tolerance)
		return float64(held) / float64(n)
	}
	for range n {
		if _, err := s.Add("field", "m0000001"); err != nil {
			require.NoError(t, err)
		}
	}
	assert.LessOrEqual(t, check(0.03), 12.0)

	// The pending list outlives the entries, and the report must show it.
	for i := range n / 100 {
		require.NoError(t, getError(g.Read(strconv.Itoa(i%4), stream.ReadOptions{Count: 100})))
	}
	check(0.03)
	require.NoError(t, getError(s.Trim(stream.MaxLen(10))))
	assert.InDelta(t, 16.0, check(0.03), 8.0, "8 to 24 bytes for each pending ID")
}

func TestStreamAdd_AllocatesOnlyForBlocks(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	s := openDB(t, keyspace.Options{}).Stream("s")
	addEntries(t, s, 1, 1000)
	assert.LessOrEqual(t, testenv.CountAllocs(200, func() {
		for range stream.DefaultBlockEntries {
			_, _ = s.Add("field", "m0000001")
		}
	}), 2.0)
}

func ExampleGroup_WaitRead() {
	db, _ := keyspace.New(keyspace.Options{})
	jobs := db.Stream("jobs")
	workers := jobs.Group("workers")
	_, _ = workers.Create(stream.Start{})
	go func() { _, _ = jobs.Add("resize", "cat.png") }()

	// One read takes over what a dead worker left, then what is new.
	options := stream.ReadOptions{Count: 10, Claim: true, MinIdle: time.Minute}
	messages, _ := workers.WaitRead(context.Background(), "worker-1", options)
	for _, m := range messages {
		fmt.Println(m.Fields, "delivery", m.Deliveries)
		_, _ = workers.Ack(m.ID)
	}
	// Output: [resize cat.png] delivery 1
}
