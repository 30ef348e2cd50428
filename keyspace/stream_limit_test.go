package keyspace_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/stream"
)

// truncateBatches is the model of a limit: it cuts a whole result.
func truncateBatches[T any](batches []keyspace.Batch[T], limit keyspace.ReadLimit, getFields func(T) stream.Fields) (kept []keyspace.Batch[T]) {
	count, bytes := 0, int64(0)
	isSpent := func() bool {
		return limit.MaxCount > 0 && count >= limit.MaxCount || limit.MaxBytes > 0 && bytes >= limit.MaxBytes
	}
	for _, batch := range batches {
		if isSpent() {
			break
		}
		length := 0
		for ; length < len(batch.Items) && !isSpent(); length++ {
			count, bytes = count+1, bytes+keyspace.MinEntryBytes+int64(len(strings.Join(getFields(batch.Items[length]), "")))
		}
		batch.Items = batch.Items[:length]
		kept = append(kept, batch)
	}
	return kept
}

// openStreams returns streams "a" to "c" whose group has read some entries.
func openStreams(t *testing.T, seed uint64) *keyspace.DB {
	random, db := rand.New(rand.NewPCG(seed, 1)), openDB(t, keyspace.Options{Now: func() time.Time { return time.UnixMilli(1000) }})
	for _, key := range []string{"a", "b", "c"} {
		require.NoError(t, getError(db.Stream(key).Group("g").Create(stream.Start{})))
		for range random.IntN(8) {
			require.NoError(t, getError(db.Stream(key).Add("f", strings.Repeat("v", random.IntN(40)))))
		}
		require.NoError(t, getError(db.Stream(key).Group("g").Read("ann", stream.ReadOptions{Count: 1 + random.IntN(4)})))
	}
	return db
}

func countDeliveries(t *testing.T, db *keyspace.DB) (count int) {
	for _, key := range []string{"a", "b", "c"} {
		pending, err := db.Stream(key).Group("g").Pending(stream.PendingQuery{})
		require.NoError(t, err)
		for _, p := range pending {
			count += int(p.Deliveries)
		}
	}
	return count
}

func TestReadLimit_TruncatesTheWholeResult(t *testing.T) {
	for seed := range uint64(300) {
		random, whole, limited := rand.New(rand.NewPCG(seed, 2)), openStreams(t, seed), openStreams(t, seed)
		limit, count := keyspace.ReadLimit{MaxCount: random.IntN(12) - 3, MaxBytes: random.Int64N(400) - 100}, random.IntN(6)

		reads := []keyspace.StreamRead{{Key: "a"}, {Key: "missing"}, {Key: "b"}, {Key: "c"}}
		all, err := whole.ReadStreams(count, reads...)
		require.NoError(t, err)
		entries, err := limited.ReadStreamsWithin(limit, count, reads...)
		require.NoError(t, err)
		require.Equal(t, truncateBatches(all, limit, func(e stream.Entry) stream.Fields { return e.Fields }), entries, "seed %d", seed)

		options := stream.ReadOptions{Count: count, Claim: seed%2 == 0, MinIdle: stream.ClaimImmediately}
		groupReads := []keyspace.GroupRead{{Key: "a", Again: seed%3 == 0}, {Key: "b"}, {Key: "c", Again: seed%5 == 0}}
		expectedDeliveries := countDeliveries(t, limited)
		allMessages, err := whole.ReadGroups("g", "ann", options, groupReads...)
		require.NoError(t, err)
		messages, err := limited.ReadGroupsWithin(limit, "g", "ann", options, groupReads...)
		require.NoError(t, err)
		require.Equal(t, truncateBatches(allMessages, limit, func(m stream.Message) stream.Fields { return m.Fields }), messages, "seed %d", seed)
		for _, batch := range messages {
			expectedDeliveries += len(batch.Items)
		}
		require.Equal(t, expectedDeliveries, countDeliveries(t, limited), "seed %d", seed)
	}
}
