package rdb_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

func TestLoad_StoresLargeIntegerSetsInBlocks(t *testing.T) {
	testenv.SkipUnderRace(t)
	integerCount := testenv.Choose(9000, 30_000)
	for _, textCount := range []int{0, 100, integerCount * 2 / 3} {
		members := append(heaptest.Members(textCount), "007", "+7", "-0", "-9223372036854775808", "9223372036854775807")
		for i := range integerCount {
			members = append(members, strconv.Itoa(37*i-1000))
		}
		slices.Sort(members)
		built := must(keyspace.New(keyspace.Options{}))
		must(built.Set("set").Add(members...))
		builtUsage, _ := built.Key("set").Memory()
		// A file from a dict has the integers in no order, like one from Redis.
		unordered := must(keyspace.New(keyspace.Options{Thresholds: object.Thresholds{IntBlockEntries: -1}}))
		must(unordered.Set("set").Add(members...))

		for _, source := range []*keyspace.DB{built, unordered} {
			loaded := mustLoad(t, saveToBytes(t, source, 0), rdb.LoadOptions{})
			require.NoError(t, loaded.Validate())
			require.True(t, slices.Equal(members, slices.Sorted(slices.Values(must(loaded.Set("set").Members())))))
			usage, _ := loaded.Key("set").Memory()
			assert.Equal(t, object.LayoutIntBlocks, usage.Layout)
			assert.Less(t, float64(usage.Bytes), 1.25*float64(builtUsage.Bytes), "textCount=%d", textCount)
		}
	}
}
