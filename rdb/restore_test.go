package rdb_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// newBitmapPayload returns a Roaring bitmap of size bytes in which only bit 9 is set.
func newBitmapPayload(size uint64) []byte {
	return buildPayload(encodeKey(33, encodeLength(size), bitNine), 17)
}

func TestRestoreKey_AllocatesNoBitmapBeyondTheFreeCapacity(t *testing.T) {
	db := must(keyspace.New(keyspace.Options{MaxBytes: 16 << 20}))
	stored, err := rdb.RestoreKey(db.Key("first"), newBitmapPayload(12<<20), object.Never(), object.Always)
	require.NoError(t, err)
	require.True(t, stored)

	for _, size := range []uint64{12 << 20, object.MaxLen} {
		require.Less(t, testenv.MeasureAllocatedBytes(func() {
			_, err := rdb.RestoreKey(db.Key("second"), newBitmapPayload(size), object.Never(), object.Always)
			require.ErrorIs(t, err, keyspace.ErrFull)
		}), int64(3<<20))
	}
	require.False(t, db.Key("second").Exists())
}

func TestRestoreKey_ReplacesEveryByteOfAString(t *testing.T) {
	for _, size := range []int{2, 300, 100_000} {
		db := must(keyspace.New(newOptionsAt(epoch)))
		key, payload := db.Key("k"), newBitmapPayload(uint64(size))
		require.NoError(t, db.Str("k").Set(strings.Repeat("\xff", size)))
		require.False(t, must(rdb.RestoreKey(key, payload, object.Never(), object.IfAbsent)))
		require.True(t, must(rdb.RestoreKey(key, payload, object.After(time.Hour), object.Always)))

		text, _, err := db.Str("k").Get()
		require.NoError(t, err)
		require.Equal(t, "\x00\x40"+strings.Repeat("\x00", size-2), text)
		ttl, _ := key.TTL()
		require.Equal(t, time.Hour, ttl)
		require.NoError(t, db.Validate())
	}
}

func TestRestoreKey_KeepsTheKeyIfThePayloadIsInvalid(t *testing.T) {
	db := must(keyspace.New(keyspace.Options{}))
	require.NoError(t, db.Str("k").Set("old"))
	_, err := rdb.RestoreKey(db.Key("k"), newBitmapPayload(1), object.Never(), object.Always) // bit 9 is out of range
	require.ErrorIs(t, err, rdb.ErrCorrupt)
	text, _, _ := db.Str("k").Get()
	require.Equal(t, "old", text)
}
