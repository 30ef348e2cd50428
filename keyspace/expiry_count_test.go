package keyspace_test

import (
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

// A sweep causes compaction, which moves expired keys into pages that it has passed.
func TestLen_CountsNoExpiredKeyThatCompactionMoves(t *testing.T) {
	const keyCount, hourCount = 30_000, 4
	var elapsed atomic.Int64
	start, random := time.Now(), rand.New(rand.NewPCG(1, 2))
	db := openDB(t, keyspace.Options{MaxBytes: 4 << 20, Now: func() time.Time { return start.Add(time.Duration(elapsed.Load())) }})
	for i := range keyCount {
		hour := random.IntN(hourCount)
		require.NoError(t, db.Str(strconv.Itoa(i)).SetEx(value32, time.Duration(hour+1)*time.Hour))
	}
	for i := range keyCount / 3 { // gaps in pages that the sweep has yet to reach
		db.Key(strconv.Itoa(3 * i)).Persist()
	}
	for range hourCount {
		elapsed.Add(int64(time.Hour))
		expected := 0
		for range db.All(keyspace.KeyFilter{}) {
			expected++
		}
		require.Equal(t, expected, db.Len())
	}
	require.Equal(t, keyCount/3, db.Len())
}
