package skiplist_test

import (
	"maps"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/skiplist"
)

// Package scorelist has the tests of the structure.

func TestList_Empty(t *testing.T) {
	var l skiplist.List
	for _, read := range []func() (string, float64, bool){l.PopMin, l.PopMax, func() (string, float64, bool) { return l.At(0) }} {
		_, _, ok := read()
		assert.False(t, ok)
	}
	assert.False(t, l.Insert("a", math.NaN()))
	assert.Zero(t, l.Len()+l.HeapBytes())
	assert.NoError(t, l.Validate())
}

func TestList_EqualScoresAreInTextOrder(t *testing.T) {
	var l skiplist.List
	expected := map[string]float64{}
	for i := range 200 {
		require.True(t, l.Insert(strconv.Itoa(i), 1))
		expected[strconv.Itoa(i)] = 1
	}
	forward, backward, clone := maps.Collect(l.All()), maps.Collect(l.Backward()), l.Clone()
	l.Clear()
	assert.Equal(t, expected, forward)
	assert.Equal(t, expected, backward)

	rank, _ := clone.Rank("100", 1)
	assert.Equal(t, 3, rank)
	assert.Equal(t, 4, clone.CountBefore("100", 1, true))
	assert.Equal(t, 4, clone.CountBeforeMember("100x", false))
	highest, _, _ := clone.PopMax()
	assert.Equal(t, "99", highest)
	assert.True(t, clone.Remove("98", 1))
	assert.False(t, clone.Has("98", 1) || clone.Has("97", 2) || clone.Has("097", 1))
	assert.True(t, clone.Has("97", 1))
	assert.NoError(t, clone.Validate())
}
