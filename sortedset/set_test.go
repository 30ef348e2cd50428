package sortedset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/unsafeconv"
)

// newNumberedSet returns a seeded set in which each of members has its index as its score.
func newNumberedSet(members []string) *Set {
	s := New(1)
	for i, member := range members {
		s.Add(member, float64(i))
	}
	return s
}

func scanOrder(s *Set) []string {
	var members []string
	s.ViewScan(0, math.MaxInt, func(member []byte, _ float64) { members = append(members, string(member)) })
	return members
}

func TestSet_ReadsDoNotModifyZeroValue(t *testing.T) {
	var s Set
	_, found := s.Score("a")
	assert.False(t, found)
	_, _, found = s.Rank("a")
	assert.False(t, found)
	assert.False(t, s.Remove("a"))
	assert.Empty(t, scanOrder(&s))
	s.ScoreEach([]string{"a"}, func(int, float64) { t.Error("found a member") })
	s.Update("a", func(float64, bool) (float64, bool) { return 1, false })
	requireSame(t, model{}, &s)
	requireSame(t, model{}, s.Clone())
	assert.Equal(t, Set{}, s)
}

func TestSet_IgnoresNaN(t *testing.T) {
	var s Set
	nan := func(float64, bool) (float64, bool) { return math.NaN(), true }
	assert.False(t, s.Add("a", math.NaN()))
	s.Update("a", nan)
	requireSame(t, model{}, &s)

	s.AddAll(iterateEntries([]entry{{"x", math.NaN()}, {"a", 1}, {"y", math.NaN()}, {"b", 2}}))
	assert.False(t, s.Add("a", math.NaN()))
	s.Update("a", nan)
	s.Update("c", nan)
	requireSame(t, model{"a": 1, "b": 2}, &s)
}

func TestAdd_StoresNegativeZeroAsZero(t *testing.T) {
	s := newNumberedSet([]string{"was zero", "was one"})
	for _, member := range []string{"was zero", "was one", "new"} {
		s.Add(member, math.Copysign(0, -1))
		score, _ := s.Score(member)
		assert.False(t, math.Signbit(score), member)
	}
}

func TestAdd_CopiesMember(t *testing.T) {
	for _, size := range []int{5, 500, 1 << 20} {
		var s Set
		buffer := []byte(strings.Repeat("a", size))
		s.Add(unsafeconv.String(buffer), 1)
		clear(buffer)
		requireSame(t, model{strings.Repeat("a", size): 1}, &s)
		assert.Equal(t, size+8, s.Payload())
	}
}

func TestAddAll_StaysConsistentIfIteratorPanics(t *testing.T) {
	var s Set
	assert.Panics(t, func() {
		s.AddAll(func(yield func(string, float64) bool) {
			yield("a", 1)
			yield("b", 2)
			panic("bad source")
		})
	})
	requireSame(t, model{"a": 1, "b": 2}, &s)
}

func TestAddAll_FillsLeavesInEitherOrder(t *testing.T) {
	const n = 300 * 63
	sorted := collectEntries(newNumberedSet(heaptest.Members(n)))
	descending := slices.Clone(sorted)
	slices.Reverse(descending)
	for _, entries := range [][]entry{sorted, descending} {
		var s Set
		s.AddAll(iterateEntries(entries))
		require.NoError(t, s.Validate())
		assert.True(t, slices.Equal(sorted, collectEntries(&s)))
		assert.Equal(t, 300, s.list.Leaves())
	}
}

func TestScoreEach_InLargeSet(t *testing.T) {
	members := heaptest.Members(40_000)
	s, next := newNumberedSet(members[:30_000]), 0
	s.ScoreEach(members, func(i int, score float64) {
		require.True(t, i == next && score == float64(i))
		next++
	})
	assert.Equal(t, 30_000, next)
}

func TestScan_VisitsStableMembersOnce(t *testing.T) {
	members := heaptest.Members(20_000)
	stable, transient := members[:1000], members[1000:]
	s, seen := newNumberedSet(stable), map[string]int{}
	rng := rand.New(rand.NewPCG(1, 2))
	for step, cursor := 0, uint64(0); step == 0 || cursor != 0; step++ {
		visits := 0
		cursor = s.ViewScan(cursor, 50, func(member []byte, _ float64) {
			seen[string(member)]++
			visits++
		})
		require.Less(t, visits, 150)
		require.Less(t, cursor, uint64(1)<<hashtab.CursorBits)
		for _, member := range transient {
			switch step {
			case 3, 60:
				s.Add(member, rng.Float64()*1000)
			case 50, 100:
				s.Remove(member)
			}
		}
		s.Add(stable[rng.IntN(len(stable))], rng.Float64()*1000)
	}
	for _, member := range stable {
		require.Equal(t, 1, seen[member], member)
	}
	for member, times := range seen {
		require.Equal(t, 1, times, member)
	}
	assert.Equal(t, len(stable), s.Len(), "the scan should outlast the changes")
}

func TestScan_AcceptsAnyCursorAndCount(t *testing.T) {
	s := newNumberedSet(heaptest.Members(100))
	for _, cursor := range []uint64{1, 1 << 47, 1<<48 - 1, 1 << 63, math.MaxUint64} {
		for _, count := range []int{math.MinInt, 0, 1, math.MaxInt} {
			next := s.ViewScan(cursor, count, func([]byte, float64) {})
			assert.True(t, next == 0 || next > cursor%(1<<48), "cursor %d, count %d", cursor, count)
		}
	}
}

func TestNew_SeedDeterminesScanOrder(t *testing.T) {
	members := heaptest.Members(200)
	assert.Equal(t, scanOrder(newNumberedSet(members)), scanOrder(newNumberedSet(members)))
	var a, b Set
	a.AddAll(iterateEntries(collectEntries(newNumberedSet(members))))
	b.AddAll(iterateEntries(collectEntries(&a)))
	assert.NotEqual(t, scanOrder(&a), scanOrder(&b))
}

// Deleting in scan order empties whole spans while the leaves stay many. Their
// segments merge until they are too shallow for the leaves' numbers.
func TestAdd_SplitsShallowSegmentForHighLeaf(t *testing.T) {
	s := newNumberedSet(heaptest.Members(80_000))
	removed := slices.DeleteFunc(scanOrder(s), func(member string) bool { return s.hash(member)>>63 == 1 })
	for _, member := range removed {
		s.Remove(member)
	}
	require.EqualValues(t, 1, s.index.At(0).Span.Depth)
	require.Greater(t, s.list.Leaves(), 512)

	s.Add(removed[0], -1)
	s.Add(removed[0], math.Inf(1))
	for i, member := range removed[:300] {
		s.Add(member, float64(i*250))
	}
	assert.Greater(t, s.index.At(0).Span.Depth, uint8(1))
	require.NoError(t, s.Validate())

	s.RemoveRanks(10, s.Len())
	require.NoError(t, s.Validate())
	assert.Less(t, s.HeapBytes(), 4<<10)
}

func TestSet_HandlesCollidingHashes(t *testing.T) {
	s := &Set{hasher: hashtab.Hasher{Factor: 1 << 63}}
	expected := model{}
	for i := range 800 {
		s.Add(fmt.Sprint(i), float64(i%7))
		expected[fmt.Sprint(i)] = float64(i % 7)
	}
	requireSame(t, expected, s)
	assert.Len(t, scanOrder(s), 800)
}

func TestSet_AllowsConcurrentReaders(t *testing.T) {
	members := heaptest.Members(3000)
	s := newNumberedSet(members)
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			assert.NoError(t, s.Clone().Validate())
			assert.NoError(t, s.Validate())
			assert.Len(t, scanOrder(s), len(members))
			s.ScoreEach(members, func(i int, score float64) { assert.Equal(t, i, s.CountBelow(score, false)) })
		})
	}
	readers.Wait()
}

func TestValidate_DetectsCorruption(t *testing.T) {
	s := newNumberedSet(heaptest.Members(500))
	s.index.move(s.hash("m0000001"), s.list.Seek("m0000001", mustScore(t, s, "m0000001")), 100)
	require.ErrorContains(t, s.Validate(), "do not match")

	s = newNumberedSet([]string{"a", "b"})
	s.index.insert(s.hash("a"), 0)
	s.list.InsertInto(0, "a", 5, hashtab.Tag(s.hash("a")), nil)
	require.ErrorContains(t, s.Validate(), "does not lead")
}

func mustScore(t *testing.T, s *Set, member string) float64 {
	t.Helper()
	score, ok := s.Score(member)
	require.True(t, ok)
	return score
}
