package keyspace_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestSetBytes_KeepsNoReferenceToItsArgument(t *testing.T) {
	db := openSmallDB(t, keyspace.EvictNone)
	for _, length := range []int{0, 1, 100, 8 << 10, 50 << 10} {
		value := bytes.Repeat([]byte("v"), length)
		require.NoError(t, db.Str("plain").SetBytes(value))
		require.NoError(t, db.Str("timed").SetBytesEx(value, time.Minute))
		clear(value)
		assert.Equal(t, strings.Repeat("v", length), getString(t, db.Scope, "plain"))
		assert.Equal(t, strings.Repeat("v", length), getString(t, db.Scope, "timed"))
	}
	ttl, _ := db.Key("timed").TTL()
	assert.Equal(t, time.Minute, ttl)
	assert.ErrorIs(t, db.Str("new").SetBytesEx(nil, 0), object.ErrExpiry)
	assert.False(t, db.Key("new").Exists())
}

func TestSetBytes_AllocatesNothingForAnOverwrite(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	value := make([]byte, 1000)
	text := openDB(t, keyspace.Options{}).Str("key")
	assert.Zero(t, testenv.CountAllocs(100, func() { require.NoError(t, text.SetBytes(value)) }))
}
