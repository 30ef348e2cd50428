package cache_test

import (
	"context"
	"encoding"
	"io"
	"math"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func newKeyed[K comparable, V any](tb testing.TB, db *keyspace.DB, options cache.KeyedOptions[K, V]) *cache.Keyed[K, V] {
	c, err := cache.NewKeyed(db, options)
	require.NoError(tb, err)
	return c
}

// A color has one text for all its values.
type color uint8

func (color) MarshalText() ([]byte, error) { return []byte("unknown"), nil }

// A pairKey has its method on the pointer, and fails for its zero value.
type pairKey struct{ tenant, id string }

func (k *pairKey) MarshalText() ([]byte, error) {
	if k.id == "" {
		return nil, io.EOF
	}
	return []byte(k.tenant + "/" + k.id), nil
}

func assertKeyName[K comparable](t *testing.T, key K, expected string) {
	t.Helper()
	db := newDB(t, keyspace.Options{})
	c := newKeyed(t, db, cache.KeyedOptions[K, string]{Prefix: "p:", Load: func(_ context.Context, actual K) (string, bool, error) {
		return "loaded", actual == key, nil
	}})
	values, err := c.GetEach(t.Context(), []K{key})
	require.NoError(t, err)
	assert.Equal(t, map[K]string{key: "loaded"}, values)
	assert.Equal(t, []string{expected}, db.Keys(keyspace.KeyFilter{}))
	require.NoError(t, c.Delete(key))
	for _, prefix := range []string{"", "p:", strings.Repeat("p", 100)} {
		texts := newKeyed(t, newDB(t, keyspace.Options{}), cache.KeyedOptions[K, string]{Prefix: prefix})
		require.NoError(t, texts.Set(key, "value"))
		value, _, err := texts.Get(t.Context(), key)
		require.NoError(t, err)
		assert.Equal(t, "value", value)
	}
	assert.Zero(t, db.Len())
}

func TestNewKeyed_NamesKeysByTheirText(t *testing.T) {
	assertKeyName(t, int64(math.MinInt64), "p:-9223372036854775808")
	assertKeyName(t, uint64(math.MaxUint64), "p:18446744073709551615")
	assertKeyName(t, int8(-7), "p:-7")
	assertKeyName(t, color(3), "p:3")
	assertKeyName(t, "", "p:")
	assertKeyName(t, userID("a\xff*"), "p:a\xff*")
	assertKeyName(t, netip.MustParseAddr("192.0.2.1"), "p:192.0.2.1")
	assertKeyName(t, pairKey{"a", "b"}, "p:a/b")
}

func assertKeyTypeRefused[K comparable](t *testing.T, expected string) {
	t.Helper()
	err := cache.CheckKeyType[K]()
	assert.ErrorIs(t, err, object.ErrArgument)
	assert.ErrorContains(t, err, "the key type is "+expected)
}

func TestNewKeyed_RefusesAnUnsupportedKeyType(t *testing.T) {
	_, err := cache.NewKeyed(newDB(t, keyspace.Options{}), cache.KeyedOptions[float64, int]{})
	assert.ErrorIs(t, err, object.ErrArgument)
	assert.ErrorContains(t, err, "the key type is float64")
	assertKeyTypeRefused[point](t, "cache_test.point")
	assertKeyTypeRefused[*big.Int](t, "*big.Int")
	assertKeyTypeRefused[encoding.TextMarshaler](t, "encoding.TextMarshaler")
}

func TestNewKeyed_RefusesThePrefixOfAnotherKeyType(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	first := newKeyed(t, db, cache.KeyedOptions[int, string]{})
	_, err := cache.NewKeyed(db, cache.KeyedOptions[color, string]{})
	assert.ErrorIs(t, err, object.ErrArgument)
	assert.Zero(t, first.Stats())
}

func TestNewKeyed_NamesTheInvalidOption(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	for expected, options := range map[string]cache.Options[string]{
		"RefreshAfter is -1ns":                      {Load: loadKeyAsValue, RefreshAfter: -1},
		"RefreshAfter is 1h0m0s, and must be below": {Load: loadKeyAsValue, RefreshAfter: time.Hour},
		"Load and LoadBatch are nil":                {RefreshAfter: time.Second},
		"RefreshConcurrency is -1":                  {RefreshConcurrency: -1},
		"MinBytes is -1":                            {Codec: cache.Compressed[string]{MinBytes: -1}},
		"MaxBytes is 10,":                           {Codec: &cache.Compressed[string]{MaxBytes: 10}},
		"must not compress too":                     {Codec: cache.Compressed[string]{Codec: cache.Compressed[string]{}}},
	} {
		_, err := cache.NewKeyed(db, options)
		assert.ErrorIs(t, err, object.ErrArgument)
		assert.ErrorContains(t, err, expected)
	}
	_, err := cache.New(db, loadKeyAsValue, cache.Options[string]{Load: loadKeyAsValue})
	assert.ErrorContains(t, err, "Options.Load must be nil")
}

func TestKeyed_ReportsAKeyThatDoesNotMarshal(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	c := newKeyed(t, db, cache.KeyedOptions[pairKey, string]{})
	_, _, getErr := c.Get(t.Context(), pairKey{})
	_, _, peekErr := c.Peek(pairKey{})
	_, batchErr := c.GetEach(t.Context(), []pairKey{{"a", "b"}, {}})
	for _, err := range []error{getErr, peekErr, batchErr, c.Set(pairKey{}, "value"), c.Delete(pairKey{})} {
		assert.ErrorIs(t, err, io.EOF)
		assert.ErrorIs(t, err, object.ErrArgument)
	}
	assert.Zero(t, db.Len())
}

func TestKeyed_WorksWithoutALoader(t *testing.T) {
	c := newKeyed(t, newDB(t, keyspace.Options{}), cache.KeyedOptions[int, string]{MissTTL: time.Hour})
	require.NoError(t, c.Set(1, "one"))
	_, found, err := c.Get(t.Context(), 2)
	require.NoError(t, err)
	assert.False(t, found)
	assert.Equal(t, map[int]string{1: "one"}, mustGetEach(t, c, 1, 2))
	assert.Equal(t, cache.Stats{Hits: 1, Misses: 2}, c.Stats())
}

func TestGet_GivesTheLoaderACopyOfTheKey(t *testing.T) {
	var loadedKey userID
	c := newKeyed(t, newDB(t, keyspace.Options{}), cache.KeyedOptions[userID, string]{Load: func(_ context.Context, key userID) (string, bool, error) {
		loadedKey = key
		return "", true, nil
	}})
	buffer := []byte("key")
	_, _, err := c.Get(t.Context(), userID(unsafeconv.String(buffer)))
	require.NoError(t, err)
	clear(buffer)
	assert.EqualValues(t, "key", loadedKey)
}
