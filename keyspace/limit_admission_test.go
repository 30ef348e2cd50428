package keyspace_test

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestStrSet_ConcurrentWritesStayWithinMaxBytes(t *testing.T) {
	startWatchdog(t)
	const maxBytes = 32 << 20
	value := strings.Repeat("x", 8<<20)
	for range 3 { // the overlap of the writes depends on scheduling
		db := openDB(t, keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictExpiring})
		start := make(chan struct{})
		var storedCount atomic.Int64
		var writers sync.WaitGroup
		for i := range 64 {
			writers.Go(func() {
				<-start
				if err := db.Str("k" + strconv.Itoa(i)).Set(value); err != nil {
					assert.ErrorIs(t, err, keyspace.ErrFull)
				} else {
					storedCount.Add(1)
				}
			})
		}
		close(start)
		writers.Wait()
		require.EqualValues(t, 3, storedCount.Load())
		require.Equal(t, 3, db.Len())
		require.LessOrEqual(t, db.Stats().Bytes, int64(maxBytes))
	}
}

func TestHashExpire_ReturnsErrFullAtTheHeadroom(t *testing.T) {
	testenv.SkipUnderRace(t)
	const fieldsPerHash = 2000
	maxBytes := testenv.Choose(1<<20, 4<<20)
	db := openDB(t, keyspace.Options{MaxBytes: int64(maxBytes), Evict: keyspace.EvictExpiring, Seed: 1})
	getHash := func(i int) keyspace.Hash { return db.Hash("h" + strconv.Itoa(i/fieldsPerHash)) }
	fieldCount := 0
	for ; ; fieldCount++ {
		if _, err := getHash(fieldCount).Set("field-"+strconv.Itoa(fieldCount), "1"); err != nil {
			require.ErrorIs(t, err, keyspace.ErrFull)
			break
		}
		if fieldCount > maxBytes {
			t.Fatalf("Hash.Set stored %d fields under MaxBytes=%d", fieldCount, maxBytes)
		}
	}

	refusedCount := 0
	for i := range fieldCount {
		field := "field-" + strconv.Itoa(i)
		_, err := getHash(i).Expire(object.After(time.Hour), object.Always, field)
		if err == nil {
			continue
		}
		if refusedCount++; refusedCount%1000 == 1 {
			require.ErrorIs(t, err, keyspace.ErrFull)
			deadlines, err := getHash(i).Deadlines(field)
			require.NoError(t, err)
			require.True(t, deadlines[0].OK, "a refused Expire removed %s", field)
			require.Zero(t, deadlines[0].Value, "a refused Expire set the deadline of %s", field)
		}
	}
	assert.Positive(t, refusedCount)
	assert.LessOrEqual(t, float64(db.Stats().Bytes)/float64(maxBytes), 1.04, "Bytes / MaxBytes, with 3% of headroom and 1% of tolerance")
	require.NoError(t, db.Validate())
}
