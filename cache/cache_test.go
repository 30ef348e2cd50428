package cache_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func newDB(tb testing.TB, options keyspace.Options) *keyspace.DB {
	options.Seed = 1
	db, err := keyspace.New(options)
	require.NoError(tb, err)
	return db
}

func newCache[V any](tb testing.TB, db *keyspace.DB, load cache.Loader[V], options cache.Options[V]) *cache.Cache[V] {
	c, err := cache.New(db, load, options)
	require.NoError(tb, err)
	return c
}

// loadKeyAsValue finds every key but "none", with itself as its value.
func loadKeyAsValue(_ context.Context, key string) (string, bool, error) {
	return key, key != "none", nil
}

func newConstantLoader[V any](value V) cache.Loader[V] {
	return func(context.Context, string) (V, bool, error) { return value, true, nil }
}

func mustGet[V any](tb testing.TB, c *cache.Cache[V], key string) V {
	value, found, err := c.Get(tb.Context(), key)
	require.NoError(tb, err)
	require.True(tb, found, key)
	return value
}

func isCached[V any](tb testing.TB, c *cache.Cache[V], key string) bool {
	_, found, err := c.Peek(key)
	require.NoError(tb, err)
	return found
}

func TestNew_NamesTheInvalidOption(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	for expected, options := range map[string]cache.Options[string]{
		"TTL is -1s": {TTL: -time.Second}, "MissTTL is -1ns": {MissTTL: -1}, "LoadTimeout is -1ns": {LoadTimeout: -1},
		"Jitter is 1": {Jitter: 1}, "Jitter is -0.1": {Jitter: -0.1}, "Jitter is NaN": {Jitter: math.NaN()},
	} {
		_, err := cache.New(db, loadKeyAsValue, options)
		assert.ErrorIs(t, err, object.ErrArgument)
		assert.ErrorContains(t, err, expected)
	}
	_, err := cache.New(nil, loadKeyAsValue, cache.Options[string]{})
	assert.ErrorIs(t, err, object.ErrArgument)
	_, err = cache.New(db, nil, cache.Options[string]{})
	assert.ErrorIs(t, err, object.ErrArgument)
}

func TestCache_SharesValuesWithTheKeyspace(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	c := newCache(t, db, loadKeyAsValue, cache.Options[string]{Prefix: "p:"})
	assert.Equal(t, "a", mustGet(t, c, "a"))
	stored, _, err := db.Str("p:a").Get()
	require.NoError(t, err)
	assert.Equal(t, "a", stored)

	require.NoError(t, db.Str("p:a").Set("\xff\xd8 a JPEG"))
	assert.Equal(t, "\xff\xd8 a JPEG", mustGet(t, c, "a"))
	require.NoError(t, c.Set("a", "set"))
	assert.Equal(t, "set", mustGet(t, c, "a"))
	require.NoError(t, c.Delete("a"))
	assert.False(t, isCached(t, c, "a"))
	assert.Equal(t, cache.Stats{Hits: 2, Misses: 1, Loads: 1}, c.Stats())
}

func TestGet_ReturnsValuesThatBeginWithTheMarker(t *testing.T) {
	const marker = "\xff\x00mc"
	for _, value := range []string{"", marker[:3], marker, marker + "m", marker + "l123456789012", marker + "v", marker + "n", marker + "t12345678x", marker + "v" + marker + "m"} {
		for _, codec := range []cache.Codec[string]{cache.String{}, overwritingCodec{}} {
			c := newCache(t, newDB(t, keyspace.Options{}), newConstantLoader(value), cache.Options[string]{Codec: codec, MissTTL: time.Hour, Sliding: true})
			require.NoError(t, c.Set("set", value))
			require.NoError(t, c.SetEx("own TTL", value, time.Hour))
			for _, key := range []string{"loaded", "loaded", "set", "set", "own TTL", "own TTL"} {
				assert.Equal(t, value, mustGet(t, c, key))
			}
			assert.EqualValues(t, 1, c.Stats().Loads)
		}
	}
}

// An overwritingCodec overwrites the bytes that it decodes, as one that decrypts in place would.
type overwritingCodec struct{ cache.String }

func (overwritingCodec) Decode(data []byte) (string, error) {
	defer clear(data)
	return string(data), nil
}

func TestGet_IsolatesStoredBytesFromTheCodec(t *testing.T) {
	value := strings.Repeat("v", 4000)
	c := newCache(t, newDB(t, keyspace.Options{}), newConstantLoader(value), cache.Options[string]{Codec: overwritingCodec{}})
	for range 3 {
		assert.Equal(t, value, mustGet(t, c, "key"))
	}
}

func TestGet_ReloadsAfterTheTTL(t *testing.T) {
	const s = time.Second
	for name, test := range map[string]struct {
		options cache.Options[string]
		key     string
		delays  []time.Duration // before each Get but the first
		loads   int64
	}{
		"just before the default TTL":   {key: "k", delays: []time.Duration{cache.DefaultTTL - time.Millisecond}, loads: 1},
		"at the default TTL":            {key: "k", delays: []time.Duration{cache.DefaultTTL}, loads: 2},
		"a hit does not extend the TTL": {cache.Options[string]{TTL: 3 * s}, "k", []time.Duration{2 * s, 2 * s}, 2},
		"sliding extends the TTL":       {cache.Options[string]{TTL: 3 * s, Sliding: true}, "k", []time.Duration{2 * s, 2 * s, 2 * s}, 1},
		"sliding ends":                  {cache.Options[string]{TTL: 3 * s, Sliding: true}, "k", []time.Duration{2 * s, 3 * s}, 2},
		"the longest TTL":               {cache.Options[string]{TTL: math.MaxInt64, Jitter: 0.5}, "k", []time.Duration{24 * time.Hour}, 1},
		"a miss is not cached":          {key: "none", delays: []time.Duration{0}, loads: 2},
		"a miss is cached":              {cache.Options[string]{MissTTL: 3 * s}, "none", []time.Duration{2 * s}, 1},
		"a miss does not slide":         {cache.Options[string]{MissTTL: 3 * s, Sliding: true}, "none", []time.Duration{2 * s, s}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCache(t, newDB(t, keyspace.Options{}), loadKeyAsValue, test.options)
				for _, delay := range append([]time.Duration{0}, test.delays...) {
					time.Sleep(delay)
					_, found, err := c.Get(t.Context(), test.key)
					require.NoError(t, err)
					assert.Equal(t, test.key != "none", found)
				}
				assert.Equal(t, test.loads, c.Stats().Loads)
			})
		})
	}
}

func TestPeek_DoesNotRefreshTheTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, newDB(t, keyspace.Options{}), loadKeyAsValue, cache.Options[string]{Sliding: true})
		require.NoError(t, c.SetEx("k", "v", 100*time.Millisecond))
		assert.ErrorIs(t, c.SetEx("k", "w", 0), object.ErrExpiry)
		time.Sleep(99 * time.Millisecond)
		assert.True(t, isCached(t, c, "k"))
		time.Sleep(time.Millisecond)
		assert.False(t, isCached(t, c, "k"))
		assert.Zero(t, c.Stats())
	})
}

func TestGet_JitterSpreadsDeadlinesBelowTheTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newDB(t, keyspace.Options{})
		c := newCache(t, db, loadKeyAsValue, cache.Options[string]{TTL: 100 * time.Second, Jitter: 0.2})
		shortest, longest := time.Hour, time.Duration(0)
		for _, key := range heaptest.Members(1000) {
			mustGet(t, c, key)
			ttl, _ := db.Key(key).TTL()
			shortest, longest = min(shortest, ttl), max(longest, ttl)
		}
		assert.InDelta(t, 81, shortest.Seconds(), 1)
		assert.InDelta(t, 99, longest.Seconds(), 1)
	})
}

func TestCache_CopiesValuesAndReportsEncodingErrors(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	c := newCache(t, db, newConstantLoader([]float64{1, 2}), cache.Options[[]float64]{})
	mustGet(t, c, "k")[0] = 9
	assert.Equal(t, []float64{1, 2}, mustGet(t, c, "k"))

	assert.ErrorContains(t, c.Set("k", []float64{math.NaN()}), `cache: encoding key "k"`)
	assert.Zero(t, db.Len(), "the old value is stale")
	_, _, err := newCache(t, db, newConstantLoader([]float64{math.NaN()}), cache.Options[[]float64]{}).Get(t.Context(), "k")
	assert.ErrorContains(t, err, `cache: encoding key "k"`)
	assert.Zero(t, db.Len())
}

// An aliasingCodec returns the caller's bytes instead of appending them.
type aliasingCodec struct{ cache.Bytes }

func (aliasingCodec) Append(_, value []byte) ([]byte, error) { return value, nil }

func TestSet_DoesNotModifyTheSliceOfACodec(t *testing.T) {
	c := newCache(t, newDB(t, keyspace.Options{}), newConstantLoader([]byte("other")), cache.Options[[]byte]{Codec: aliasingCodec{}})
	callerBytes := []byte("my own bytes")
	require.NoError(t, c.Set("a", callerBytes))
	mustGet(t, c, "b")
	assert.Equal(t, "my own bytes", string(callerBytes))
}

func TestCache_DoesNotStoreAValueOverTheLimit(t *testing.T) {
	db, oversized := newDB(t, keyspace.Options{MaxBytes: 1 << 20}), strings.Repeat("x", 2<<20)
	c := newCache(t, db, newConstantLoader(oversized), cache.Options[string]{})
	require.NoError(t, c.Set("small", "v"))
	assert.Len(t, mustGet(t, c, "k"), len(oversized))
	assert.Equal(t, cache.Stats{Misses: 1, Loads: 1, Refused: 1}, c.Stats())
	assert.Equal(t, []string{"small"}, db.Keys(keyspace.KeyFilter{}))

	assert.ErrorIs(t, c.Set("small", oversized), keyspace.ErrFull)
	assert.False(t, isCached(t, c, "small"), "the old value is stale")
}

func TestGet_KeepsTheHeapAtTheLimitAndEvictsNoOtherKey(t *testing.T) {
	const limit, size = 4 << 20, 1000
	db, heapBytes := heaptest.Measure(func() *keyspace.DB {
		db := newDB(t, keyspace.Options{MaxBytes: limit})
		require.NoError(t, db.Str("permanent").Set("v"))
		c := newCache(t, db, newConstantLoader(strings.Repeat("x", size)), cache.Options[string]{})
		for i := range 10 * limit / size {
			mustGet(t, c, strconv.Itoa(i))
		}
		assert.Zero(t, c.Stats().Refused+c.Stats().Superseded)
		return db
	})
	assert.InDelta(t, 0.965, float64(heapBytes)/limit, 0.065)
	assert.True(t, db.Key("permanent").Exists())
	require.NoError(t, db.Validate())
}

func TestGet_ScanDoesNotEvictHotKeys(t *testing.T) {
	c := newCache(t, newDB(t, keyspace.Options{MaxBytes: 1 << 20}), loadKeyAsValue, cache.Options[string]{})
	hot := heaptest.Members(2000)
	for range 3 {
		for _, key := range hot {
			mustGet(t, c, key)
		}
	}
	for i := range 50_000 {
		mustGet(t, c, fmt.Sprintf("scanned:%08d", i))
	}
	cachedCount := 0
	for _, key := range hot {
		if isCached(t, c, key) {
			cachedCount++
		}
	}
	assert.Greater(t, cachedCount, len(hot)*9/10)
}

func TestCache_AllowsWritesFromOnRemove(t *testing.T) {
	var c *cache.Cache[string]
	db := newDB(t, keyspace.Options{MaxBytes: keyspace.MinBytes, OnRemove: func(key string, _ keyspace.Reason) {
		assert.NoError(t, c.Delete(key))
		assert.NoError(t, c.Set("last", key))
	}})
	c = newCache(t, db, newConstantLoader(strings.Repeat("x", 1000)), cache.Options[string]{})
	for _, key := range heaptest.Members(500) {
		mustGet(t, c, key)
	}
	assert.Positive(t, db.Stats().Evictions)
}

func TestCache_NeverModifiesAKeyOfAnotherType(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	_, err := db.Hash("k").Set("field", "value")
	require.NoError(t, err)
	c := newCache(t, db, newConstantLoader(1.0), cache.Options[float64]{})
	_, _, getErr := c.Get(t.Context(), "k")
	_, _, peekErr := c.Peek("k")
	for _, err := range []error{getErr, peekErr, c.Set("k", 1), c.SetEx("k", 1, time.Second), c.Delete("k")} {
		assert.ErrorIs(t, err, keyspace.ErrWrongType)
	}
	assert.Error(t, c.Set("k", math.NaN()))
	assert.Equal(t, object.TypeHash, db.Key("k").Type())
}

func TestSetEx_SlidesByItsOwnTTL(t *testing.T) {
	for _, ttl := range []time.Duration{10 * time.Second, 30 * time.Minute, 2 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			c := newCache(t, newDB(t, keyspace.Options{}), newConstantLoader(0), cache.Options[int]{TTL: 30 * time.Minute, Sliding: true})
			require.NoError(t, c.SetEx("k", 7, ttl))
			for range 3 {
				time.Sleep(ttl - time.Millisecond)
				assert.Equal(t, 7, mustGet(t, c, "k"))
			}
			time.Sleep(ttl)
			assert.False(t, isCached(t, c, "k"))
		})
	}
}

func TestGet_ReloadsAValueThatDoesNotDecode(t *testing.T) {
	type address struct{ City string }
	type user struct {
		Name      string
		Addresses []address
	}
	expected := user{"Ann", []address{{"Oslo"}}}
	for name, stored := range map[string]string{
		"not JSON":             "text",
		"empty":                "",
		"changed field type":   `{"Name":7,"Addresses":[]}`,
		"renamed field":        `{"FullName":"Ann","Addresses":[]}`,
		"added field":          `{"Name":"Ann"}`,
		"removed field":        `{"Name":"Ann","Age":7,"Addresses":[]}`,
		"renamed nested field": `{"Name":"Ann","Addresses":[{"Town":"Oslo"}]}`,
		"null":                 `null`,
		"nil bytes":            "\xff\x00mcn",
		"unknown entry kind":   "\xff\x00mc?",
		"truncated TTL header": "\xff\x00mct1",
	} {
		t.Run(name, func(t *testing.T) {
			for _, sliding := range []bool{false, true} {
				db := newDB(t, keyspace.Options{})
				require.NoError(t, db.Str("k").Set(stored))
				c := newCache(t, db, newConstantLoader(expected), cache.Options[user]{Sliding: sliding})
				assert.False(t, isCached(t, c, "k"))
				assert.Equal(t, expected, mustGet(t, c, "k"))
				assert.Equal(t, expected, mustGet(t, c, "k"))
				assert.Equal(t, cache.Stats{Hits: 1, Misses: 1, Loads: 1, DecodeFailures: 1}, c.Stats())
			}
		})
	}
}

// A failingCodec overwrites its input and decodes nothing.
type failingCodec struct{ cache.String }

func (failingCodec) Decode(data []byte) (string, error) {
	clear(data)
	return "", io.ErrUnexpectedEOF
}

func TestGet_ReportsALoadedValueThatDoesNotDecode(t *testing.T) {
	c := newCache(t, newDB(t, keyspace.Options{}), loadKeyAsValue, cache.Options[string]{Codec: failingCodec{}})
	for range 2 {
		_, _, err := c.Get(t.Context(), "k")
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.ErrorContains(t, err, `cache: decoding key "k"`)
	}
	assert.Equal(t, cache.Stats{Misses: 2, Loads: 2, DecodeFailures: 1}, c.Stats())
}
