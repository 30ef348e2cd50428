package intblock

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

// A distribution generates the i-th value to insert.
type distribution struct {
	name     string
	generate func(random *rand.Rand, i int64) int64
	// maxBytes bounds the heap for each of 100,000 inserted values.
	maxBytes float64
}

var distributions = []distribution{
	{"ascending", func(_ *rand.Rand, i int64) int64 { return i }, 1.4},
	{"descending", func(_ *rand.Rand, i int64) int64 { return -i }, 1.4},
	{"outward", func(_ *rand.Rand, i int64) int64 { return i / 2 * (1 - i%2*2) }, 1.4},
	{"inward", func(_ *rand.Rand, i int64) int64 { return (1<<40 - i/2) * (1 - i%2*2) }, 1.8},
	{"interleaved sequences", func(_ *rand.Rand, i int64) int64 { return i%50<<40 + i/50 }, 1.8},
	{"dense", func(r *rand.Rand, _ int64) int64 { return r.Int64N(100_000) }, 1.5},
	{"7 digits", func(r *rand.Rand, _ int64) int64 { return 1_000_000 + r.Int64N(9_000_000) }, 2.8},
	{"negative", func(r *rand.Rand, _ int64) int64 { return -r.Int64N(9_000_000) }, 2.8},
	{"32 bits", func(r *rand.Rand, _ int64) int64 { return int64(r.Uint32()) }, 3.6},
	{"64 bits", func(r *rand.Rand, _ int64) int64 { return int64(r.Uint64()) }, 8.4},
	{"mixed widths", func(r *rand.Rand, _ int64) int64 { return int64(r.Uint64()) >> r.IntN(64) }, 5.3},
	{"clustered", func(r *rand.Rand, _ int64) int64 { return r.Int64N(300)<<50 + r.Int64N(2000) }, 3.8},
	{"int64 limits", func(r *rand.Rand, i int64) int64 { return math.MaxInt64 - i/2 + r.Int64N(i+2) }, 1.8},
}

func (d distribution) generateValues(count int, seed uint64) []int64 {
	random, values := rand.New(rand.NewPCG(seed, 1)), make([]int64, count)
	for i := range values {
		values[i] = d.generate(random, int64(i))
	}
	return values
}

func buildSet(blockEntries int, values []int64) *Set {
	s := New(blockEntries)
	for _, value := range values {
		s.Add(value)
	}
	return s
}

func listMembers(s *Set) (members []int64) {
	reader, buffer := s.NewReader(), make([]int64, 50)
	for batch := reader.Read(buffer); len(batch) > 0; batch = reader.Read(buffer) {
		members = append(members, batch...)
	}
	return members
}

func sortUnique(values []int64) []int64 { return slices.Compact(slices.Sorted(slices.Values(values))) }

func shuffle(random *rand.Rand, values []int64) {
	random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
}

// forEachCase runs test with enough values for several pages.
func forEachCase(t *testing.T, test func(t *testing.T, blockEntries int, values []int64)) {
	for _, d := range distributions {
		for _, blockEntries := range []int{1, 2, 20, 128, MaxBlockEntries} {
			if blockEntries > 20 && (!testenv.IsFull() || d.name != "clustered" && d.name != "descending") {
				continue
			}
			t.Run(fmt.Sprintf("%s/%d", d.name, blockEntries), func(t *testing.T) {
				test(t, blockEntries, d.generateValues(300+160*blockEntries, uint64(blockEntries)))
			})
		}
	}
}

func TestSet_MatchesMapModel(t *testing.T) {
	forEachCase(t, func(t *testing.T, blockEntries int, values []int64) {
		s, model, random := New(blockEntries), map[int64]bool{}, rand.New(rand.NewPCG(2, 3))
		compare := func(s *Set) {
			require.NoError(t, s.Validate())
			require.True(t, slices.Equal(slices.Sorted(maps.Keys(model)), listMembers(s)))
			found := make([]bool, len(values))
			s.HasEach(values, found)
			for i, value := range values {
				if found[i] != model[value] || s.Has(value+1) != model[value+1] {
					t.Fatalf("wrong look-up of %d or its successor", value)
				}
			}
		}
		update := func(value int64, isAdd bool) {
			apply := s.Remove
			if isAdd {
				apply = s.Add
			}
			if isChanged := apply(value); isChanged != (model[value] != isAdd) {
				t.Fatalf("update(%d, isAdd=%t) returned %t", value, isAdd, isChanged)
			}
			delete(model, value)
			if isAdd {
				model[value] = true
			}
		}
		for _, reorder := range []func([]int64){func(v []int64) { shuffle(random, v) }, slices.Sort[[]int64], slices.Reverse[[]int64]} {
			for i, value := range values {
				update(value, true)
				if i%5 == 0 {
					update(values[random.IntN(i+1)], false)
				}
			}
			compare(s)
			clone, cloned := s.Clone(), listMembers(s)
			removals := slices.Clone(values)
			reorder(removals)
			for i, value := range removals {
				update(value, false)
				if i == len(values)/2 || i == len(values)*9/10 {
					compare(s)
				}
			}
			require.Equal(t, New(blockEntries), s)
			require.NoError(t, clone.Validate())
			require.True(t, slices.Equal(cloned, listMembers(clone)))
		}
	})
}

func TestSet_NilIsEmpty(t *testing.T) {
	var s *Set
	assert.Zero(t, s.Len()+s.Payload()+s.HeapBytes())
	assert.False(t, s.Has(0) || s.Remove(0))
	assert.Nil(t, s.Clone())
	assert.Empty(t, listMembers(s))
	assert.Empty(t, s.Filter([]int64{1}, true))
	assert.Equal(t, []int64{1}, s.Filter([]int64{1}, false))
	assert.Zero(t, s.Scan(FirstCursor, 1, func(value int64) { t.Errorf("visited %d", value) }))
	assert.NoError(t, s.Validate())
}

func TestAddEach_MergesRunsInAnyOrder(t *testing.T) {
	forEachCase(t, func(t *testing.T, blockEntries int, values []int64) {
		s, half := New(blockEntries), len(values)/2
		for _, batch := range [][]int64{sortUnique(values[half:]), values[:half/2], sortUnique(values[:half+100])} {
			s.AddEach(batch)
			require.NoError(t, s.Validate())
		}
		require.True(t, slices.Equal(sortUnique(values), listMembers(s)))
	})
}

func TestFilter_MatchesLookups(t *testing.T) {
	forEachCase(t, func(t *testing.T, blockEntries int, values []int64) {
		shuffle(rand.New(rand.NewPCG(4, 5)), values)
		s := buildSet(blockEntries, values[:len(values)/2])
		for _, candidates := range [][]int64{values, values[len(values)*2/5:], values[len(values)/2-40:][:80]} {
			candidates = sortUnique(append([]int64{math.MinInt64, math.MaxInt64}, candidates...))
			for _, isMember := range []bool{true, false} {
				expected := slices.DeleteFunc(slices.Clone(candidates), func(v int64) bool { return s.Has(v) != isMember })
				require.True(t, slices.Equal(expected, s.Filter(slices.Clone(candidates), isMember)))
			}
		}
	})
}

func TestScan_VisitsStableMembersOnceUnderWrites(t *testing.T) {
	forEachCase(t, func(t *testing.T, blockEntries int, values []int64) {
		random := rand.New(rand.NewPCG(6, 7))
		values = sortUnique(values)
		isSmall := values[0] > -1<<53 && values[len(values)-1] < 1<<53
		shuffle(random, values)
		s, stable, volatile := buildSet(blockEntries, values), values[:len(values)/3], values[len(values)/3:]
		var visited []int64
		for cursor := uint64(FirstCursor); cursor != 0; {
			before, count := len(visited), 1+random.IntN(20)
			cursor = s.Scan(cursor, count, func(value int64) { visited = append(visited, value) })
			if len(visited)-before > count+maxExtraVisits+3 || cursor > math.MaxInt64 || isSmall && cursor >= 1<<53 {
				t.Fatalf("a step with count %d visited %d members and returned cursor %d", count, len(visited)-before, cursor)
			}
			for range 10 {
				if value := volatile[random.IntN(len(volatile))]; !s.Remove(value) {
					s.Add(value)
				}
			}
		}
		require.True(t, slices.Equal(sortUnique(visited), visited), "ascending, with no duplicate")
		for _, value := range stable {
			if _, found := slices.BinarySearch(visited, value); !found {
				t.Fatalf("member %d was not visited", value)
			}
		}
	})
}

func TestScan_CursorsOfSparse64BitMembersFitFloat64(t *testing.T) {
	random, s := rand.New(rand.NewPCG(8, 9)), New(128)
	for range 2000 {
		first := int64(random.Uint64())
		s.AddEach([]int64{first, first + 1, first + 9})
	}
	for cursor := uint64(FirstCursor); cursor != 0; {
		cursor = s.Scan(cursor, 10, func(int64) {})
		require.Less(t, cursor, uint64(1<<53))
	}
}

func TestRandom_IsUniformOverUnevenBlocks(t *testing.T) {
	const drawsPerMember = 100
	for _, count := range []int64{1, 20, 3000} {
		s, source := New(24), rand.NewPCG(10, 11)
		for value := range count {
			s.Add(value)
		}
		for value := range count / 2 {
			if value%4 != 0 {
				s.Remove(value)
			}
		}
		drawCounts := map[int64]float64{}
		for range drawsPerMember * s.Len() {
			drawCounts[s.Random(source)]++
		}
		require.Equal(t, listMembers(s), slices.Sorted(maps.Keys(drawCounts)))
		chiSquare, degrees := 0.0, float64(s.Len()-1)
		for _, drawCount := range drawCounts {
			chiSquare += (drawCount - drawsPerMember) * (drawCount - drawsPerMember) / drawsPerMember
		}
		assert.InDelta(t, degrees, chiSquare, 4*math.Sqrt(2*degrees))
	}
}

func TestHeapBytes_IsBoundedAndMatchesTheHeap(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, d := range distributions {
		t.Run(d.name, func(t *testing.T) {
			values := d.generateValues(100_000, 1)
			// The clones far exceed the few kilobytes that the runtime may allocate meanwhile.
			sets, heapBytes := heaptest.Measure(func() []*Set {
				s := buildSet(128, values)
				return []*Set{s, s.Clone(), s.Clone(), s.Clone(), s.Clone()}
			})
			s := sets[0]
			assert.InEpsilon(t, heapBytes, s.HeapBytes()+4*sets[1].HeapBytes(), 0.03)
			bytesPerMember := float64(s.HeapBytes()) / float64(s.Len())
			assert.Less(t, bytesPerMember, d.maxBytes)

			fullBytes := s.HeapBytes()
			for i, value := range listMembers(s) {
				if i%20 != 0 {
					s.Remove(value)
				}
			}
			t.Logf("%.2f bytes for each member, and %.2f after removing 95%%", bytesPerMember, float64(s.HeapBytes())/float64(s.Len()))
			assert.Less(t, s.HeapBytes(), fullBytes/5)
		})
	}
}

func TestAdd_AlternatingWithRemoveDoesNotRebalance(t *testing.T) {
	for _, d := range distributions {
		s := New(128)
		for _, value := range d.generateValues(6000, 1) {
			if !s.Add(value) {
				continue
			}
			s.Remove(value) // the first removal may shrink a page that a split made narrower
			s.Add(value)
			l := s.locate(value)
			blockCount, data := len(l.page.blocks.entries), &l.page.data[0]
			s.Remove(value)
			s.Add(value)
			l = s.locate(value)
			if s.Len() > 1 && (len(l.page.blocks.entries) != blockCount || &l.page.data[0] != data) {
				t.Fatalf("%s: removing and adding %d rebuilt its page", d.name, value)
			}
		}
	}
}
