package keyspace_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
)

func fillZSet(t *testing.T, db *keyspace.DB, memberCount int) keyspace.ZSet {
	zset := db.ZSet("k")
	for i := range memberCount {
		require.NoError(t, getError(zset.Add(strconv.Itoa(i), float64(i))))
	}
	return zset
}

func TestZSetAll_YieldsEachMemberOnceWhileScoresChange(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, memberCount := range []int{10, 256, 5000} {
		for _, delta := range []float64{+1e6, -1e6} {
			for _, backward := range []bool{false, true} {
				zset := fillZSet(t, openDB(t, keyspace.Options{}), memberCount)
				entries, visited := zset.All(), map[string]bool{}
				if backward {
					entries = zset.Backward()
				}
				for entry, err := range entries {
					require.NoError(t, err)
					require.False(t, visited[entry.Member], entry.Member)
					visited[entry.Member] = true
					require.NoError(t, getError(zset.IncrBy(entry.Member, delta)))
					require.NoError(t, getError(zset.IncrBy(strconv.Itoa(len(visited)*7%memberCount), -2*delta)))
				}
				assert.Len(t, visited, memberCount)
			}
		}
	}
}

func TestZSetAll_EndsIfTheLoopKeepsAddingMembers(t *testing.T) {
	zset, visitCount := fillZSet(t, openDB(t, keyspace.Options{}), 300), 0
	for _, err := range zset.All() {
		require.NoError(t, err)
		visitCount++
		require.Less(t, visitCount, 10_000)
		require.NoError(t, getError(zset.Add("new"+strconv.Itoa(visitCount), float64(300+visitCount))))
	}
	assert.GreaterOrEqual(t, visitCount, 300)
}

func TestZSetAll_EndsWithAnErrorIfTheKeyChangesType(t *testing.T) {
	for _, changeAt := range []int{1, 300} { // before the next read of ranks, and of scores
		db := openDB(t, keyspace.Options{})
		var lastErr error
		visitCount := 0
		for _, lastErr = range fillZSet(t, db, 1000).All() {
			if visitCount++; visitCount == changeAt {
				require.NoError(t, db.Str("k").Set("text"))
			}
		}
		require.ErrorIs(t, lastErr, keyspace.ErrWrongType)
		assert.Less(t, visitCount, 1000)
	}
}
