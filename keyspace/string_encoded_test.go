package keyspace_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestEncodedStrings_RejectAndKeepOtherText(t *testing.T) {
	for _, text := range []string{"", "text", "HYLL" + strings.Repeat("\x01", 600), "BLOM\x01\x00\x00\x00" + strings.Repeat("\x01", 60)} {
		db := openDB(t, keyspace.Options{})
		require.NoError(t, db.Str("k").Set(text))
		h, other, b := db.HyperLogLog("k"), db.HyperLogLog("other"), db.Bloom("k")
		for _, err := range []error{getError(h.Add("a")), getError(h.Count()), h.Merge(), other.Merge("k"), getError(other.Count("k"))} {
			require.ErrorIs(t, err, object.ErrNotHyperLogLog)
			require.ErrorContains(t, err, `key "k"`)
		}
		for _, err := range []error{
			b.Reserve(object.BloomOptions{}), getError(b.Add("a")), getError(b.AddEach("a")), getError(b.Has("a")),
			getError(b.HasEach("a")), getError(b.Count()), getError(b.Info()),
		} {
			require.ErrorIs(t, err, object.ErrNotBloom)
		}
		kept, _, _ := db.Str("k").Get()
		require.Equal(t, text, kept)
		require.Equal(t, 1, db.Len())
	}
}

// A string moves from its key's record to the heap as it grows, with no change in results.
func TestEncodedStrings_GrowLikeStandaloneValues(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	standalone := map[string]*object.String{"bits": {}, "count": {}, "filter": {}}
	for i := range 3000 {
		item := strconv.Itoa(i % 2500)
		same := func(expected bool, err error) func(bool, error) {
			require.NoError(t, err)
			return func(got bool, err error) {
				require.NoError(t, err)
				require.Equal(t, expected, got)
			}
		}
		same(standalone["bits"].Bitmap().Set(int64(i*i%(9*i+1)), i%3 > 0))(db.Bitmap("bits").Set(int64(i*i%(9*i+1)), i%3 > 0))
		same(standalone["count"].HyperLogLog().Add(item))(db.HyperLogLog("count").Add(item))
		same(standalone["filter"].Bloom().Add(item))(db.Bloom("filter").Add(item))
	}
	for key, expected := range standalone {
		got, _, _ := db.Str(key).Get()
		require.True(t, expected.Get() == got, key)
		require.NoError(t, expected.Validate())
	}
	require.NoError(t, db.Validate())
}

func TestEncodedStrings_RejectGrowthPastMaxBytes(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: 2 * mebibyte})
	require.ErrorIs(t, getError(db.Bitmap("k").Set(1<<30, true)), keyspace.ErrFull)
	require.ErrorIs(t, getError(db.Bitmap("k").Apply(object.Signed(8, 1<<30).Set(1))), keyspace.ErrFull)
	require.ErrorIs(t, db.Bloom("k").Reserve(object.BloomOptions{Capacity: 10_000_000}), keyspace.ErrFull)
	require.Zero(t, db.Len())

	filter := db.Bloom("filter")
	require.NoError(t, filter.Reserve(object.BloomOptions{ErrorRate: 1e-6, Capacity: 100, Expansion: object.MaxExpansion}))
	require.NoError(t, getError(filter.AddEach(heaptest.Members(100)...)))
	require.ErrorIs(t, getError(filter.Add("needs a layer")), keyspace.ErrFull)
	info, _ := filter.Info()
	require.Equal(t, 1, info.Layers)

	require.NoError(t, getError(db.Bitmap("k").Set(10*mebibyte, true)))
	require.ErrorIs(t, getError(db.Bitmap("copy").Store(object.BitNot, "k")), keyspace.ErrFull)
	require.NoError(t, getError(db.Bitmap("k").Store(object.BitNot, "k")))
	require.NoError(t, db.Validate())
}

func TestBitmapStore_ReplacesAKeyOfAnyType(t *testing.T) {
	for _, length := range []int{3, 400, 50_000} {
		db, source := openDB(t, keyspace.Options{}), strings.Repeat("\x0f", length)
		require.NoError(t, getError(db.List("list").PushBack("x")))
		require.NoError(t, db.Str("timed").SetEx(strings.Repeat("x", 1000), time.Hour))
		require.NoError(t, db.Str("source").Set(source))
		for _, key := range []string{"new", "list", "timed", "source"} {
			require.NoError(t, getError(db.Bitmap(key).Store(object.BitNot, "source")))
			got, _, _ := db.Str(key).Get()
			require.True(t, strings.Repeat("\xf0", length) == got, key)
			require.False(t, db.Key(key).Persist())
		}
		require.NoError(t, db.Validate())
	}
}

func TestEncodedStrings_PointOperationsDoNotAllocate(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	db, buf := openDB(t, keyspace.Options{}), make([]byte, 0, 8)
	require.NoError(t, getError(db.HyperLogLog("h").Add(heaptest.Members(5000)...)))
	require.NoError(t, db.Bloom("f").Reserve(object.BloomOptions{Capacity: 5000}))
	i := 0
	for _, c := range []struct {
		name string
		call func() error
	}{
		{"SETBIT in 1 MiB", func() error { return getError(db.Bitmap("b").Set(8*mebibyte, i%2 == 0)) }},
		{"BITCOUNT", func() error { return getError(db.Bitmap("b").Count(object.BitRange{})) }},
		{"ARSET", func() error { return getError(db.Array("a").Set(7, "value")) }},
		{"ARGET", func() error { _, _, err := db.Array("a").AppendValue(buf, 7); return err }},
		{"PFADD", func() error { return getError(db.HyperLogLog("h").Add(strconv.Itoa(i % 100))) }},
		{"PFCOUNT", func() error { return getError(db.HyperLogLog("h").Count()) }},
		{"BF.ADD", func() error { return getError(db.Bloom("f").Add(strconv.Itoa(i % 100))) }},
		{"BF.EXISTS", func() error { return getError(db.Bloom("f").Has("item")) }},
		{"GEOADD", func() error { return getError(db.Geo("g").Add("here", object.Point{})) }},
	} {
		var err error
		require.Zero(t, testenv.CountAllocs(100, func() { i++; err = c.call() }), c.name)
		require.NoError(t, err)
	}
}
