package intset

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

func TestReserve_CapacityIsUsedAndReleased(t *testing.T) {
	var s Set
	s.Reserve(1000)
	reserved := s.HeapBytes()
	for n := range int64(100) {
		s.Add(n << 40)
	}
	require.NoError(t, s.Validate())
	require.Equal(t, reserved, s.HeapBytes())

	s.Reserve(10_000)
	s.Shrink()
	require.NoError(t, s.Validate())
	require.Equal(t, 100, s.Len())
	require.LessOrEqual(t, s.HeapBytes(), reserved)
}

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may still choose another
		panic(err)
	}
	m.Run()
}

var members = rapid.OneOf(
	rapid.Int64Range(-12, 12),
	rapid.Int64Range(-1100, 1100),
	rapid.SampledFrom([]int64{
		math.MinInt16, math.MaxInt16, math.MaxInt16 + 1, 1 << 16, math.MinInt32, math.MinInt32 - 1, math.MaxInt32,
		1 << 32, 1e18 - 1, 1e18, -1e18, math.MinInt64, math.MaxInt64,
	}),
)

func TestSet_MatchesSortedSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s Set
		var expected []int64
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				for _, n := range rapid.SliceOfN(members, 1, 4).Draw(t, "members") {
					i, found := slices.BinarySearch(expected, n)
					require.Equal(t, found, s.Has(n))
					require.Equal(t, !found, s.Add(n))
					if !found {
						expected = slices.Insert(expected, i, n)
					}
				}
			},
			"remove": func(t *rapid.T) {
				n := rapid.SampledFrom(append([]int64{members.Draw(t, "other")}, expected...)).Draw(t, "member")
				require.Equal(t, slices.Contains(expected, n), s.Remove(n))
				expected = slices.DeleteFunc(expected, func(m int64) bool { return m == n })
			},
			"borrow": func(t *rapid.T) {
				spareBytes := rapid.IntRange(0, 40).Draw(t, "spareBytes")
				s = Borrow(append(make([]byte, 0, s.Size()+spareBytes), s.Bytes()...))
			},
			"clone": func(*rapid.T) { s = s.Clone() },
			"": func(t *rapid.T) {
				require.NoError(t, s.Validate())
				require.Equal(t, len(expected), s.Len())
				backward := slices.Collect(s.Backward())
				slices.Reverse(backward)
				require.True(t, slices.Equal(expected, backward) && slices.Equal(expected, slices.Collect(s.All())))
				payload := 0
				for _, n := range expected {
					payload += len(strconv.FormatInt(n, 10))
				}
				require.Equal(t, payload, s.Payload())
			},
		})
	})
}

func TestSet_WidthGrowsAndNeverShrinks(t *testing.T) {
	var s Set
	assertBytes := func(expected string) {
		t.Helper()
		assert.Equal(t, expected, fmt.Sprintf("%x %x %x", s.Bytes()[:4], s.Bytes()[4:8], s.Bytes()[8:]))
	}
	assertBytes("02000000 00000000 ")
	s.Add(-32768)
	assertBytes("02000000 01000000 0080")
	s.Add(32768)
	assertBytes("04000000 02000000 0080ffff00800000")
	s.Add(-1 << 32)
	assertBytes("08000000 03000000 00000000ffffffff0080ffffffffffff0080000000000000")
	s.Remove(-1 << 32)
	s.Remove(32768)
	assertBytes("08000000 01000000 0080ffffffffffff")
}

var corruptions = map[string]string{
	"\x02\x00\x00\x00\x00\x00\x00":                     "truncated header at byte 7",
	"\x03\x00\x00\x00\x00\x00\x00\x00":                 "unknown width 3 at byte 0",
	"\x02\x01\x00\x00\x00\x00\x00\x00":                 "unknown width 258 at byte 0",
	"\x08\x00\x00\x00\x00\x00\x00\x20":                 "count 536870912 exceeds MaxLen at byte 4",
	"\x02\x00\x00\x00\x02\x00\x00\x00\x01\x00":         "wrong count (2, for 2 bytes of width 2) at byte 4",
	"\x02\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00":     "wrong count (1, for 3 bytes of width 2) at byte 4",
	"\x02\x00\x00\x00\x02\x00\x00\x00\x01\x00\x01\x00": "member 1 follows 1 at byte 10",
	"\x02\x00\x00\x00\x02\x00\x00\x00\x01\x00\xff\xff": "member -1 follows 1 at byte 10",
}

func TestDecode_ReportsProblemAndOffset(t *testing.T) {
	for data, problem := range corruptions {
		_, err := Decode([]byte(data))
		assert.ErrorIs(t, err, ErrCorrupt)
		assert.EqualError(t, err, "corrupt intset: "+problem)
	}
}

// Whatever Decode accepts must be a copy that is safe to read and edit.
func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x02\x00\x00\x00\x02\x00\x00\x00\xff\xff\x01\x00"), int64(1<<40))
	for data := range corruptions {
		f.Add([]byte(data), int64(1))
	}
	f.Fuzz(func(t *testing.T, data []byte, n int64) {
		input := slices.Clone(data)
		s, err := Decode(input)
		if err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
			return
		}
		clear(input)
		require.Equal(t, data, s.Bytes())
		before := slices.Collect(s.All())
		require.Equal(t, !slices.Contains(before, n), s.Add(n))
		for _, member := range before {
			require.True(t, s.Remove(member))
		}
		require.NoError(t, s.Validate())
	})
}

func TestBorrow_EditsDoNotAllocate(t *testing.T) {
	scratch := make([]byte, 0, 1024)
	var size int
	assert.Zero(t, testenv.CountAllocs(10, func() {
		s := Borrow(scratch)
		for n := range int64(100) {
			s.Add(n << n)
		}
		for s.Len() > 1 {
			s.Remove(s.At(0))
		}
		size = s.Size()
	}))
	assert.Equal(t, 16, size)
}

func TestHeapBytes_IsProportionalToSize(t *testing.T) {
	sets := make([]Set, 1000)
	reported, heapBytes := heaptest.Measure(func() (total int) {
		for i := range sets {
			for n := range int64(i) {
				sets[i].Add(n)
			}
			total += sets[i].HeapBytes()
		}
		return total
	})
	assert.InEpsilon(t, heapBytes, reported, 0.01)

	for s := &sets[999]; s.Len() > 0; s.Remove(s.At(0)) {
		require.LessOrEqual(t, s.HeapBytes(), s.Size()*3/2+32)
	}
}

func BenchmarkHas(b *testing.B) {
	for _, width := range []int{2, 4, 8} {
		b.Run(fmt.Sprintf("width=%d", width), func(b *testing.B) {
			var s Set
			r := rand.New(rand.NewPCG(1, 2))
			for s.Len() < 512 {
				s.Add(int64(r.Uint64()) >> (64 - 8*width))
			}
			var queries [4096]int64
			for i := range queries {
				queries[i] = s.At(r.IntN(s.Len()))
			}
			for i := 0; b.Loop(); i++ {
				s.Has(queries[i%len(queries)])
			}
		})
	}
}
