package keyspace_test

import (
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func TestSetEx_SweepsContinueAfterASynctestBubble(t *testing.T) {
	const keyCount = 100
	var expiredCount atomic.Int64
	db := openDB(t, keyspace.Options{OnRemove: func(key string, reason keyspace.Reason) {
		if key != "inside" && reason == keyspace.Expired {
			expiredCount.Add(1)
		}
	}})
	synctest.Test(t, func(t *testing.T) { require.NoError(t, db.Str("inside").SetEx("v", time.Hour)) })
	for i := range keyCount {
		require.NoError(t, db.Str("outside"+strconv.Itoa(i)).SetEx("v", 50*time.Millisecond))
	}
	// Polling the keyspace itself would remove the expired keys.
	require.Eventually(t, func() bool { return expiredCount.Load() == keyCount }, deadlockTimeout, 10*time.Millisecond,
		"no sweep removed the %d expired keys", keyCount)
}
