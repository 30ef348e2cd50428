package intset_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/intset"
)

func TestSet_AnswersOrderQueries(t *testing.T) {
	expected := []int64{math.MinInt64, -1, 7, 70_000, math.MaxInt64}
	s := intset.Of(7, math.MaxInt64, -1, 7, 70_000, math.MinInt64)
	for _, n := range append([]int64{0, 8}, expected...) {
		expectedRank, expectedFound := slices.BinarySearch(expected, n)
		rank, found := s.Rank(n)
		assert.Equal(t, []any{expectedRank, expectedFound}, []any{rank, found})
		assert.Equal(t, expected[rank:], slices.Collect(s.Between(n, math.MaxInt64)))
	}
	assert.Equal(t, []int64{-1, 7}, slices.Collect(s.Between(-1, 7)))
	assert.Empty(t, slices.Collect(s.Between(7, -1)))
	lowest, hasLowest := s.Min()
	highest, hasHighest := s.Max()
	assert.Equal(t, []any{expected[0], true, expected[4], true}, []any{lowest, hasLowest, highest, hasHighest})

	s.Reset()
	_, hasLowest = s.Min()
	_, hasHighest = s.Max()
	assert.False(t, hasLowest || hasHighest)
	s.Add(1)
	require.NoError(t, s.Validate())
	assert.Equal(t, []int64{1}, slices.Collect(s.All()))
}

func TestSet_MarshalsACopy(t *testing.T) {
	original, decoded := intset.Of(1, 2), intset.Of(9)
	data, err := original.MarshalBinary()
	require.NoError(t, err)
	original.Remove(1)
	require.NoError(t, decoded.UnmarshalBinary(data))
	require.ErrorIs(t, decoded.UnmarshalBinary(data[1:]), intset.ErrCorrupt)
	assert.Equal(t, []int64{1, 2}, slices.Collect(decoded.All()))
}
