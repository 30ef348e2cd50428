package object_test

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
)

// forEachEncoding runs test with thresholds that keep small values compact, and with
// thresholds that do not.
func forEachEncoding(t *testing.T, test func(t *testing.T, thresholds *object.Thresholds)) {
	t.Run("compact", func(t *testing.T) { test(t, nil) })
	t.Run("large", func(t *testing.T) { test(t, &object.NeverCompact) })
}

func TestHashViewAll_YieldsEachFieldOnce(t *testing.T) {
	forEachEncoding(t, func(t *testing.T, thresholds *object.Thresholds) {
		hash, expected := object.NewHash(thresholds), map[string]string{"": "empty", "12345": "-67890", "name": ""}
		for field, value := range expected {
			require.NoError(t, getError(hash.Set(field, value)))
		}
		actual := map[string]string{}
		for field, value := range hash.ViewAll() {
			require.NotContains(t, actual, string(field))
			actual[string(field)] = string(value)
		}
		require.Equal(t, expected, actual)
	})
}

func TestZSetViewRange_MatchesRange(t *testing.T) {
	forEachEncoding(t, func(t *testing.T, thresholds *object.Thresholds) {
		zset := object.NewZSet(thresholds)
		for i := range 20 {
			require.NoError(t, getError(zset.Add(strconv.Itoa(1000+i), float64(i/2))))
		}
		for _, r := range []object.Range{{}, object.ByRank(3, 7).Reverse(), object.ByScore(2, 6).ExcludeMin().Limit(1, 3), object.ByScore(50, 60)} {
			expected, err := zset.Range(r)
			require.NoError(t, err)
			members, err := zset.ViewRange(r)
			require.NoError(t, err)
			actual := []object.Scored{}
			for member, score := range members {
				actual = append(actual, object.Scored{Member: string(member), Score: score})
			}
			require.Equal(t, append([]object.Scored{}, expected...), actual)
		}
		require.ErrorIs(t, getError(zset.ViewRange(object.ByScore(math.NaN(), 1))), object.ErrNaN)
	})
}

func TestZSetStore_ReplacesAllMembersOrNone(t *testing.T) {
	forEachEncoding(t, func(t *testing.T, thresholds *object.Thresholds) {
		zset := object.NewZSet(thresholds)
		require.NoError(t, getError(zset.Add("old", 0)))
		count, err := zset.Store([]object.Scored{{Member: "b", Score: 1}, {Member: "a", Score: 2}, {Member: "b", Score: 3}})
		require.NoError(t, err)
		require.Equal(t, 2, count)
		require.ErrorIs(t, getError(zset.Store([]object.Scored{{Member: "c"}, {Member: "d", Score: math.NaN()}})), object.ErrNaN)

		entries, err := zset.Range(object.Range{})
		require.NoError(t, err)
		require.Equal(t, []object.Scored{{Member: "a", Score: 2}, {Member: "b", Score: 3}}, entries)
		require.NoError(t, zset.Validate())
	})
}

func TestDecimalFloat64_ParsesEveryResultOfSum(t *testing.T) {
	sum := func(values ...string) float64 {
		array := object.NewArray()
		require.NoError(t, getError(array.Set(0, values...)))
		result, ok := array.Sum(0, object.MaxIndex)
		require.True(t, ok)
		return result.Float64()
	}
	require.Equal(t, -2.5, sum("1.25", "-3.75"))
	require.Equal(t, math.Inf(+1), sum("1e308", "1e308"))
	require.Equal(t, math.Inf(-1), sum("-inf"))
	require.True(t, math.Signbit(sum("-0")))
	require.True(t, math.IsNaN(sum("inf", "-inf")))
}

func TestErrors_NameTheInvalidValue(t *testing.T) {
	counter, hash := object.NewString(nil), object.NewHash(nil)
	inverted := object.Bounds[int64]{Min: object.Some[int64](9), Max: object.Some[int64](3)}
	require.EqualError(t, getError(counter.IncrWithin(1, inverted)), "invalid argument: Bounds.Min 9 is above Bounds.Max 3")

	err := getError(hash.GetEx(fixtureTime, object.After(-5*time.Millisecond), "field"))
	require.ErrorIs(t, err, object.ErrExpiry)
	require.ErrorContains(t, err, "got -5 ms")
}
