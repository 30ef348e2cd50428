package scorelist

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

func TestArena_LeavesMoveInAndOut(t *testing.T) {
	testenv.SkipUnderRace(t)
	const n = arenaStartLeaves * nodeWidth * 9 / 8
	padding := strings.Repeat("x", 2*maxInline)
	member := func(i int) string {
		if i%1000 == 0 {
			return padding
		}
		return padding[:i/5000%3+i%2]
	}
	l, heap := heaptest.Measure(func() *List { return loadList(n, member) })
	require.Empty(t, l.levels[0].heapBlocks, "the collector must find no pointer for each leaf")
	assert.InEpsilon(t, heap, l.HeapBytes(), 0.002)
	l, heap = heaptest.Measure(l.Clone)
	assert.InEpsilon(t, heap, l.HeapBytes(), 0.002)

	// Scores move by a multiple of n, so each still determines what its member must be.
	check := func() {
		require.NoError(t, l.Validate())
		for actual, score := range l.ViewAscend(0) {
			if expected := member(int(score) % n); string(actual) != expected {
				t.Fatalf("score %v has the member %q, not %q", score, actual, expected)
			}
		}
	}
	rng := rand.New(rand.NewPCG(7, 8))
	for step := range 40_000 {
		p := l.locate(rng.IntN(n / 20))
		k := l.open(new(block), p.Leaf).key(p.index)
		score := float64(int(k.score.float())%n+n*(1+step%3)) + float64(step+1)/(1<<16)
		l.Rescore(p, l.Seek(k.member, score), strings.Clone(k.member), score, nil)
	}
	check()
	for l.Leaves() > arenaStopLeaves-10 {
		from := rng.IntN(l.Len())
		l.RemoveRanks(from, from+rng.IntN(100), nil)
		if rng.IntN(5000) == 0 {
			check()
		}
	}
	assert.Nil(t, l.levels[0].arena)
	check()
}

func TestArena_RemovesLeavesWhileFilling(t *testing.T) {
	testenv.SkipUnderRace(t)
	const n = (arenaStartLeaves + 100) * (nodeWidth - 1)
	l := loadList(n, func(int) string { return "" })
	require.NotEmpty(t, l.levels[0].heapBlocks)
	l = l.Clone()
	for _, keep := range []int{n - 3000, n - 20_000, n / 10} {
		l.RemoveRanks(0, l.Len()-keep, nil)
		require.NoError(t, l.Validate())
		expected := n - keep
		for _, score := range l.ViewAscend(0) {
			require.True(t, int(score) == expected)
			expected++
		}
	}
	assert.Nil(t, l.levels[0].arena)
}
