package sparse

import (
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may still choose another
		panic(err)
	}
	m.Run()
}

// indexes cluster at the boundaries of nodes at every level.
var indexes = rapid.Custom(func(t *rapid.T) uint64 {
	near := rapid.SampledFrom([]uint64{0, 64, 4096, 1 << 18, 1 << 40, 1 << 60, 1 << 63}).Draw(t, "near")
	return near + uint64(rapid.Int64Range(-70, 70).Draw(t, "offset"))
})

var values = rapid.Custom(func(t *rapid.T) string {
	length := rapid.SampledFrom([]int{0, 1, 8, 9, 40, maxPacked, maxPacked + 1, 1000}).Draw(t, "length")
	return strings.Repeat(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "letter"), length)
})

// stateMachine applies the same operations to an array and to a map.
type stateMachine struct {
	array    Array
	expected map[uint64]string
}

func (m *stateMachine) SetRun(t *rapid.T) {
	start := indexes.Draw(t, "start")
	run := slices.Repeat(rapid.SliceOfN(values, 1, 3).Draw(t, "values"), rapid.IntRange(0, 50).Draw(t, "repeats"))
	run = run[:min(uint64(len(run)), math.MaxUint64-start)]
	m.array.SetRun(start, run)
	for i, value := range run {
		m.expected[start+uint64(i)] = value
	}
}

func (m *stateMachine) Set(t *rapid.T) {
	start, value := indexes.Draw(t, "start"), values.Draw(t, "value")
	stride := rapid.SampledFrom([]uint64{1, 3, 64}).Draw(t, "stride")
	for i := range rapid.Uint64Range(1, 70).Draw(t, "count") {
		_, had := m.expected[start+i*stride]
		require.Equal(t, !had, m.array.Set(start+i*stride, value))
		m.expected[start+i*stride] = value
	}
}

func (m *stateMachine) Remove(t *rapid.T) {
	first, before := indexes.Draw(t, "first"), len(m.expected)
	last := rapid.OneOf(indexes, rapid.Just(first), rapid.Just(first+5)).Draw(t, "last")
	maps.DeleteFunc(m.expected, func(index uint64, _ string) bool { return first <= index && index <= last })
	require.Equal(t, before-len(m.expected), m.array.Remove(first, last))
}

func (m *stateMachine) Between(t *rapid.T) {
	start, stop := indexes.Draw(t, "start"), indexes.Draw(t, "stop")
	expected := slices.DeleteFunc(slices.Sorted(maps.Keys(m.expected)), func(i uint64) bool { return i < min(start, stop) || i > max(start, stop) })
	if start > stop {
		slices.Reverse(expected)
	}
	actual := expected[:0:0]
	for index, value := range m.array.Between(start, stop) {
		require.True(t, m.expected[index] == string(value))
		actual = append(actual, index)
	}
	require.Equal(t, expected, actual)
	require.Equal(t, len(expected), m.array.Count(start, stop))
}

func (m *stateMachine) Clone(*rapid.T) {
	original := m.array
	m.array = original.Clone()
	original.Remove(1, math.MaxUint64)
	original.Set(0, "changed")
}

func (m *stateMachine) Check(t *rapid.T) {
	require.NoError(t, m.array.Validate())
	require.Equal(t, len(m.expected), m.array.Len())
	var highest uint64
	for index, expected := range m.expected {
		_, expectedNext := m.expected[index+1]
		_, actualNext := m.array.Get(index + 1)
		if actual, ok := m.array.Get(index); !ok || string(actual) != expected || actualNext != expectedNext {
			t.Fatalf("at %d: got %q, expected %q", index, actual, expected)
		}
		highest = max(highest, index)
	}
	last, ok := m.array.Last()
	require.Equal(t, len(m.expected) > 0, ok)
	require.True(t, !ok || last == highest)
}

func TestArray_MatchesMapModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { t.Repeat(rapid.StateMachineActions(&stateMachine{expected: map[uint64]string{}})) })
}

func TestArray_MatchesPackageDoc(t *testing.T) {
	var a Array
	a.Set(2, "you")
	a.Set(0, "hi")
	a.Set(1<<40, "")
	require.Equal(t, Layout{Branches: 1, Sparse: SliceCount{2, 3}}, a.Layout())
	require.Equal(t, uint64(36), a.root.shift())
	require.Equal(t, slotSet(1|1<<16), a.root.linked)
	require.Equal(t, "\x02\x00\x05\x00hiyou", string(a.root.children[0].data))
}

func TestSetRun_AllocatesEachSliceOnce(t *testing.T) {
	const count = 1024
	run := slices.Repeat([]string{"m0000001"}, count*SliceLen)
	require.Less(t, testenv.CountAllocs(1, func() { new(Array).SetRun(0, run) }), 1.15*count)
}

func TestHeapBytes_IsProportionalToElements(t *testing.T) {
	testenv.SkipUnderRace(t)
	const n = 200_000
	shuffled := rand.New(rand.NewPCG(1, 2)).Perm(n)
	for _, c := range []struct {
		name        string
		n, maxBytes int
		index       func(i int) uint64
	}{
		{"in order", n, 13, func(i int) uint64 { return uint64(i) }},
		{"shuffled", n, 13, func(i int) uint64 { return uint64(shuffled[i]) }},
		{"every tenth", n / 10, 28, func(i int) uint64 { return 1<<50 + 10*uint64(i) }},
		{"scattered", n / 10, 160, func(i int) uint64 { return uint64(i) * 0x9e3779b97f4a7c15 }},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := heaptest.Live()
			var a Array
			for i := range c.n {
				a.Set(c.index(i), "m0000001")
			}
			heapBytes := heaptest.Live() - before
			t.Logf("%.1f bytes for each element", float64(heapBytes)/float64(c.n))
			require.LessOrEqual(t, heapBytes, int64(c.n*c.maxBytes))
			require.InEpsilon(t, heapBytes, a.HeapBytes(), 0.03)

			for i := 10; i < c.n; i++ {
				a.Remove(c.index(i), c.index(i))
			}
			require.Less(t, heaptest.Live()-before, int64(32<<10))
			require.Less(t, a.HeapBytes(), 3000)
			require.NoError(t, a.Validate())
		})
	}
}
