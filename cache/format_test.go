package cache_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
)

// The fixtures hold entries that users have stored, so never change one. Commit
// 2d21e62 saved 2d21e62.rdb while "string:lease" was loading. Each line of
// entries.txt has a key and a quoted entry of a kind that was added later.

type fixtureUser struct {
	Name    string   `json:"name"`
	Tags    []string `json:"tags,omitempty"`
	Created time.Time
}

func newFixtureCache[V any](t *testing.T, db *keyspace.DB, name string) (_ *cache.Cache[V], key string) {
	var zero V
	prefix, key, _ := strings.Cut(name, ":")
	return newCache(t, db, newConstantLoader(zero), cache.Options[V]{Prefix: prefix + ":", Sliding: true}), key
}

func assertDecodes[V any](t *testing.T, db *keyspace.DB, name string, expected V) {
	t.Helper()
	c, key := newFixtureCache[V](t, db, name)
	assert.Equal(t, expected, mustGet(t, c, key))
	assert.Equal(t, cache.Stats{Hits: 1}, c.Stats())
}

func TestGet_DecodesTheReleasedFormat(t *testing.T) {
	db, _, err := rdb.LoadFile(t.Context(), "testdata/2d21e62.rdb", rdb.LoadOptions{})
	require.NoError(t, err)
	assertDecodes(t, db, "string:plain", "text")
	assertDecodes(t, db, "string:escaped", "\xff\x00mcl123456789012")
	assertDecodes(t, db, "bytes:plain", []byte{0, 255})
	assertDecodes(t, db, "bytes:empty", []byte{})
	assertDecodes(t, db, "id:plain", userID("a<b"))
	assertDecodes(t, db, "user:plain", fixtureUser{"Ann", []string{"x"}, time.Date(2020, 1, 2, 3, 4, 5, 6, time.UTC)})

	c, key := newFixtureCache[string](t, db, "string:miss")
	_, found, err := c.Get(t.Context(), key)
	require.NoError(t, err)
	assert.False(t, found)
	assert.Equal(t, cache.Stats{Hits: 1}, c.Stats())
}

func TestGet_TreatsAReleasedLeaseAsAMiss(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	c := newCache(t, db, loadKeyAsValue, cache.Options[string]{})
	for _, key := range []string{"k", "none"} {
		require.NoError(t, db.Str(key).Set("\xff\x00mcl123456789012"))
		assert.False(t, isCached(t, c, key))
		_, found, err := c.Get(t.Context(), key)
		require.NoError(t, err)
		assert.Equal(t, key == "k", found)
		assert.Equal(t, found, db.Key(key).Exists())
	}
	assert.Equal(t, "k", mustGet(t, c, "k"))
	assert.Equal(t, cache.Stats{Hits: 1, Misses: 2, Loads: 2}, c.Stats())
}

// assertFormat checks that the entry under name decodes to value, and that SetEx writes it.
func assertFormat[V any](t *testing.T, db *keyspace.DB, name string, value V, ttl time.Duration) {
	t.Helper()
	expected, _, err := db.Str(name).Get()
	require.NoError(t, err)
	assertDecodes(t, db, name, value)
	c, key := newFixtureCache[V](t, db, name)
	require.NoError(t, c.SetEx(key, value, ttl))
	actual, _, err := db.Str(name).Get()
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}

func TestCache_ReadsAndWritesEachEntryKind(t *testing.T) {
	fixture, err := os.ReadFile("testdata/entries.txt")
	require.NoError(t, err)
	db := newDB(t, keyspace.Options{})
	for line := range strings.Lines(string(fixture)) {
		var name, entry string
		_, err := fmt.Sscanf(line, "%s %q", &name, &entry)
		require.NoError(t, err)
		require.NoError(t, db.Str(name).Set(entry))
	}
	assertFormat(t, db, "bytes:nil", []byte(nil), cache.DefaultTTL)
	assertFormat(t, db, "id:binary", userID("\xfe\x00"), cache.DefaultTTL)
	assertFormat(t, db, "raw:spaced", json.RawMessage("[1, 2]\n"), cache.DefaultTTL)
	assertFormat(t, db, "string:escaped-ttl", "\xff\x00mcm", 10*time.Second)
	assertFormat(t, db, "string:ttl", "text", 10*time.Second)
	assertFormat(t, db, "user:empty-tags", fixtureUser{Name: "Ann", Tags: []string{}}, cache.DefaultTTL)
}

func TestGet_DecodesTheReleasedFormatWithTheNewerCodecs(t *testing.T) {
	db, _, err := rdb.LoadFile(t.Context(), "testdata/2d21e62.rdb", rdb.LoadOptions{})
	require.NoError(t, err)
	texts := newKeyed(t, db, cache.Options[string]{Prefix: "string:", Codec: cache.Compressed[string]{}})
	assert.Equal(t, map[string]string{"plain": "text", "escaped": "\xff\x00mcl123456789012"}, mustGetEach(t, texts, "plain", "escaped", "miss"))
	users := newKeyed(t, db, cache.Options[fixtureUser]{Prefix: "user:", Codec: cache.CBOR[fixtureUser]{}})
	assert.Equal(t, "Ann", mustGet(t, users, "plain").Name)
}

// headers.rdb has each entry kind and header field of CBOR, Compressed, RefreshAfter and
// Tags. It was saved while DeletePrefix("deleted") and DeleteTag("deleted") were pending.
func TestGet_DecodesHeadersFramesAndPendingInvalidations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, _, err := rdb.LoadFile(t.Context(), "testdata/headers.rdb", rdb.LoadOptions{})
		require.NoError(t, err)
		require.Equal(t, 7, db.Len())
		c := newHeaderFixtureCache(t, db)
		created := time.Date(2020, 1, 2, 3, 4, 5, 6, time.UTC)
		assert.Equal(t, map[string]fixtureUser{
			"cbor":         {"Ann", []string{"kept"}, created},
			"compressed":   {Name: strings.Repeat("Ann", 100)},
			"own TTL":      {Name: "Bob"},
			"deleted, set": {Name: "Eve", Tags: []string{"deleted"}},
		}, mustGetEach(t, c, "cbor", "compressed", "own TTL", "deleted, set", "deleted by prefix", "by tag"))
		waitForSweep()
		assert.Equal(t, cache.Stats{Hits: 4, Misses: 2, Loads: 1}, c.Stats())
		assert.Equal(t, 4, db.Len())

		time.Sleep(time.Minute)
		assert.Equal(t, "Ann", mustGet(t, c, "cbor").Name)
		require.NoError(t, c.DeleteTag("other"))
		waitForSweep()
		assert.EqualValues(t, 1, c.Stats().Refreshes)
	})
}

func newHeaderFixtureCache(t *testing.T, db *keyspace.DB) *cache.Cache[fixtureUser] {
	return newKeyed(t, db, cache.Options[fixtureUser]{
		Prefix: "user:", Sliding: true, RefreshAfter: time.Minute,
		Codec:     cache.Compressed[fixtureUser]{Codec: cache.CBOR[fixtureUser]{}},
		Tags:      func(_ string, user fixtureUser) []string { return user.Tags },
		LoadBatch: func(context.Context, []string) (map[string]fixtureUser, error) { return nil, nil },
	})
}
