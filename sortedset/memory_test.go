package sortedset

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

// scoreDistributions give the score of the i-th member to arrive.
var scoreDistributions = []struct {
	name  string
	score func(i int) float64
}{
	{"random", func(i int) float64 { return rand.New(rand.NewPCG(uint64(i), 1)).Float64() }},
	{"integer", func(i int) float64 { return float64(rand.NewPCG(uint64(i), 1).Uint64() % 1000) }},
	{"evenly spread", func(i int) float64 { return float64(uint32(i) * 2654435769) }},
	{"equal", func(int) float64 { return 0 }},
	{"ascending", func(i int) float64 { return float64(i) }},
}

var manyMembers = sync.OnceValue(func() []string { return heaptest.Members(testenv.Choose(125_000, 500_000)) })

func newFilledSet(members []string, score func(int) float64) *Set {
	s := New(1)
	for i, member := range members {
		s.Add(member, score(i))
	}
	return s
}

func bytesPerMember(s *Set) float64 { return float64(s.HeapBytes()) / float64(s.Len()) }

// The cost of a member oscillates as leaves and segments split. It peaks just
// after the leaves move into slabs, near 180,000. BenchmarkMemory goes further.
func TestHeapBytes_PerMemberAtEverySize(t *testing.T) {
	testenv.SkipUnderRace(t)
	members, shapes := manyMembers(), scoreDistributions
	if !testenv.IsFull() {
		shapes = shapes[:1]
	}
	for i, shape := range shapes {
		if i == 2 {
			members = members[:200_000] // to save time
		}
		t.Run(shape.name, func(t *testing.T) {
			assert.LessOrEqual(t, bytesPerMember(newFilledSet(members[:129], shape.score)), 45.0)
			peak := 0.0
			s, heap := heaptest.Measure(func() (s *Set) {
				s, peak = fillAndMeasurePeak(members, shape.score)
				return s
			})
			assert.LessOrEqual(t, peak, 26.0)
			assert.InEpsilon(t, heap, s.HeapBytes(), 0.01)
		})
	}
}

// fillAndMeasurePeak also returns the most bytes per member at any size from 100,000 on.
func fillAndMeasurePeak(members []string, score func(int) float64) (s *Set, peak float64) {
	s = New(1)
	for i, member := range members {
		s.Add(member, score(i))
		if s.Len() >= 100_000 {
			peak = max(peak, bytesPerMember(s))
		}
	}
	return s, peak
}

func TestHeapBytes_OfSmallSets(t *testing.T) {
	testenv.SkipUnderRace(t)
	members := manyMembers()
	for _, n := range []int{0, 1, 129, 1000} {
		sets := make([]*Set, 100_000/(n+20))
		_, heap := heaptest.Measure(func() []*Set {
			for i := range sets {
				sets[i] = newFilledSet(members[:n], scoreDistributions[0].score)
			}
			return sets
		})
		assert.InEpsilon(t, heap, len(sets)*sets[0].HeapBytes(), 0.02, "%d members", n)
	}
}

func TestRemove_ReleasesMemory(t *testing.T) {
	testenv.SkipUnderRace(t)
	const n, remaining = 100_000, 1000
	members := manyMembers()[:n]
	full := newFilledSet(members, scoreDistributions[0].score)
	fresh := newFilledSet(members[:remaining], scoreDistributions[0].score)
	removeEach := func(s *Set, members []string) {
		for _, member := range members {
			s.Remove(member)
		}
	}
	for name, removeMost := range map[string]func(*Set){
		"at random":     func(s *Set) { removeEach(s, members[remaining:]) },
		"in scan order": func(s *Set) { removeEach(s, scanOrder(s)[:n-remaining]) },
		"the middle":    func(s *Set) { s.RemoveRanks(remaining/2, n-remaining/2) },
		"evenly": func(s *Set) {
			for rank := range remaining {
				s.RemoveRanks(rank+1, rank+n/remaining)
			}
		},
		"the lowest": func(s *Set) {
			for s.Len() > remaining {
				s.RemoveRanks(0, 1)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, heap := heaptest.Measure(func() *Set {
				s := full.Clone()
				removeMost(s)
				return s
			})
			require.NoError(t, s.Validate())
			require.Equal(t, remaining, s.Len())
			assert.LessOrEqual(t, int(heap), 2*fresh.HeapBytes())

			s.RemoveRanks(1, remaining)
			member, _, _ := s.At(0)
			s.Remove(member)
			assert.Equal(t, new(Set).HeapBytes(), s.HeapBytes())
		})
	}
}

func TestHeapBytes_IsStableUnderQueueChurn(t *testing.T) {
	testenv.SkipUnderRace(t)
	const length = 5000
	s, peak := New(1), 0.0
	for i, member := range manyMembers()[:100_000] {
		s.Add(member, float64(i))
		if s.Len() > length {
			s.RemoveRanks(0, 1)
			peak = max(peak, bytesPerMember(s))
		}
	}
	require.NoError(t, s.Validate())
	assert.Less(t, peak, 24.0)
}

func TestSet_HasFewHeapObjects(t *testing.T) {
	objects := func() int {
		heaptest.Live()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapObjects)
	}
	testenv.SkipUnlessFull(t)
	members := manyMembers()
	before := objects()
	s := newFilledSet(members, scoreDistributions[0].score)
	assert.Less(t, objects()-before, s.Len()/100)
}

func TestSet_Allocations(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	members := slices.Clone(manyMembers()[:20_000])
	members[0] = fmt.Sprintf("%0500d", 0)
	s, next := newNumberedSet(members), 0
	member := func() string {
		next++
		return members[next%len(members)]
	}
	add := func(step float64) func(float64, bool) (float64, bool) {
		return func(old float64, _ bool) (float64, bool) { return old + step, true }
	}
	incrementSlightly := add(0.001)
	for range members { // the first fraction in a leaf of integers converts it
		s.Update(member(), incrementSlightly)
	}
	for name, op := range map[string]func(){
		"Score":             func() { s.Score(member()) },
		"Rank":              func() { s.Rank(member()) },
		"ViewAt":            func() { s.ViewAt(1234) },
		"CountBefore":       func() { s.CountBefore(member(), 7, true) },
		"CountBeforeMember": func() { s.CountBeforeMember(member(), true) },
		"ScoreEach":         func() { s.ScoreEach(members[:40], func(int, float64) {}) },
		"Scan":              func() { s.ViewScan(0, 10, func([]byte, float64) {}) },
		"Ascend": func() {
			for range s.ViewAscend(len(members) - 100) {
				next++
			}
		},
		"a score that keeps its rank": func() { s.Update(member(), incrementSlightly) },
		"a move within a leaf":        func() { s.Add(members[0], float64(len(member())+next%40)) },
	} {
		assert.Zero(t, countAllocations(1000, op), name)
	}

	// Leaves resize as members move between them, but seldom.
	rng := rand.New(rand.NewPCG(1, 2))
	move := func() { s.Add(members[1+rng.IntN(len(members)-1)], rng.Float64()*float64(len(members))) }
	assert.Less(t, countAllocations(50_000, move), 50_000/25)
}

// countAllocations returns the total for n calls, after as many to warm up. An
// average would be rounded down to zero.
func countAllocations(n int, op func()) int {
	return int(testenv.CountAllocs(1, func() {
		for range n {
			op()
		}
	}))
}

func TestAddAll_AllocatesLittleGarbage(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	for _, step := range []int{1, -1} {
		var s Set
		members := manyMembers()[:100_000]
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.AddAll(func(yield func(string, float64) bool) {
			for i, member := range members {
				yield(member, float64(i*step))
			}
		})
		runtime.ReadMemStats(&after)
		assert.Less(t, float64(after.TotalAlloc-before.TotalAlloc), 1.25*float64(s.HeapBytes()))
	}
}
