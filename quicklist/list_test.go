package quicklist

import (
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

// newFilledList returns an uncompressed list.
func newFilledList(limit Limit, n int, value string) *List {
	l := New(limit)
	l.SetCompressDepth(-1)
	for range n {
		l.PushBack(value)
	}
	return &l
}

func nodeLens(l *List) (lens []int) {
	for k := range l.nodeCount() {
		n := l.node(k)
		lens = append(lens, n.len())
	}
	return lens
}

func TestLimit_BoundsSizeAndCount(t *testing.T) {
	for limit, size := range map[Limit]int{
		-1: 4 << 10, -2: 8 << 10, -3: 16 << 10, -4: 32 << 10, -5: 64 << 10, math.MinInt32: 64 << 10, 0: 8 << 10, 9: 8 << 10,
	} {
		assert.True(t, limit.fits(size, 9), limit)
		assert.False(t, limit.fits(size+1, 9), limit)
		assert.Equal(t, limit <= 0, limit.fits(size, 10), limit)
	}
}

// The figures are those of Redis 8.8.
func TestPacked_ChangesWhereRedisDoes(t *testing.T) {
	for _, c := range []struct {
		limit             Limit
		value             string
		longest, packedAt int
	}{
		{0, repeatX(20), 372, 185},
		{0, repeatX(8), 818, 408},
		{-1, repeatX(8), 409, 204},
		{128, "1", 128, 64},
		{5, "1", 5, 2},
	} {
		l := newFilledList(c.limit, c.longest, c.value)
		assert.True(t, l.Packed(), c)
		l.PushBack(c.value)
		assert.False(t, l.Packed(), c)
		assert.Nil(t, ops.ViewBytes(l))
		for !l.Packed() {
			l.RemoveBack(1)
		}
		assert.Equal(t, c.packedAt, l.Len(), c)
	}
}

func TestList_LargeElementHasItsOwnNode(t *testing.T) {
	l, large := newFilledList(0, 10, "a"), repeatX(1<<20)
	l.Insert(4, large)
	l.PushFront(large)
	l.Set(9, large)
	assert.Equal(t, []int{1, 4, 1, 3, 1, 2}, nodeLens(l))
	assert.Less(t, l.HeapBytes(), 3*len(large)*101/100)

	assert.Equal(t, 3, l.Remove(large, math.MaxInt))
	assert.True(t, l.Packed())
	assert.Less(t, l.HeapBytes(), 100)
}

func TestList_RejectsMoreThanMaxElementLen(t *testing.T) {
	testenv.SkipUnlessFull(t) // it reserves 512 MiB
	l, huge := newFilledList(0, 2, "a"), unsafeconv.String(make([]byte, MaxElementLen+1))
	assert.False(t, l.PushFront(huge) || l.PushBack(huge) || l.Insert(1, huge) || l.Set(1, huge))
	assert.Equal(t, []string{"a", "a"}, slices.Collect(l.All()))
	assert.True(t, l.Packed())
}

func TestRemoveRange_MergesSparseNodes(t *testing.T) {
	l := newFilledList(8, 32, "a")
	l.RemoveRange(9, 14)
	assert.Equal(t, []int{8, 3, 8, 8}, nodeLens(l))
	l.RemoveRange(12, 17)
	assert.Equal(t, []int{8, 6, 8}, nodeLens(l))
	l.Insert(2, "b")
	assert.Equal(t, []int{3, 6, 6, 8}, nodeLens(l))
}

func TestList_RunningIndexesMayWrapAround(t *testing.T) {
	l := newFilledList(2, 6, "a")
	for k := range l.nodeList.firstIndexes.items() {
		l.nodeList.firstIndexes.items()[k] += math.MaxInt - 3
	}
	l.Set(5, "b")
	l.Insert(3, "c")
	require.NoError(t, l.Validate())
	assert.Equal(t, []string{"c", "a", "a", "b"}, collectTexts(l.ViewRange(3, 7)))
}

func firstOf[T any](seq iter.Seq[T]) (first T) {
	for first = range seq {
		break
	}
	return first
}

func TestList_IteratorsStopEarly(t *testing.T) {
	l := newFilledList(2, 5, "a")
	l.PushBack("z")
	assert.Equal(t, "a", firstOf(l.All()))
	assert.Equal(t, "z", firstOf(l.Backward()))
	assert.Equal(t, 0, firstOf(l.Indexes("a", math.MaxInt)))
	assert.Equal(t, 4, firstOf(l.IndexesBackward("a", math.MaxInt)))
	assert.Len(t, firstOf(ops.ViewPacks(l)), listpack.EmptySize+6)
}

func TestValidate_DetectsCorruption(t *testing.T) {
	for problem, corrupt := range map[string]func(c *nodeList){
		"its running index is 3": func(c *nodeList) { c.firstIndexes.items()[1]++ },
		"totals":                 func(c *nodeList) { c.total.payload++ },
		"exceed the limit":       func(c *nodeList) { c.nodes.items()[2].pack.Append("a") },
		"empty":                  func(c *nodeList) { c.nodes.items()[2].pack.Reset() },
		"spare":                  func(c *nodeList) { c.spare.Append("a") },
		"unused": func(c *nodeList) {
			c.nodes.slots = append(slices.Clip(c.nodes.slots), c.nodes.items()[0])
		},
	} {
		l := newFilledList(2, 6, "a")
		corrupt(l.nodeList)
		assert.ErrorContains(t, l.Validate(), problem)
	}
}
