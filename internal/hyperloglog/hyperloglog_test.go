package hyperloglog

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func newSketch(from, to int) Sketch {
	s := Sketch(Empty)
	for i := from; i <= to; i++ {
		s.Add(fmt.Sprintf("m%07d", i))
	}
	return s
}

func newUnion(sketches ...Sketch) *union {
	u := new(union)
	u.include(sketches...)
	return u
}

func TestSketch_MatchesRedis(t *testing.T) {
	require.Equal(t, uint64(0x53d2470a9b43b1a7), murmurHash64A([]byte("a")))
	s := Sketch(Empty)
	require.Zero(t, s.Count())
	require.True(t, s.Add("a"))
	require.False(t, s.Add("a"))
	require.Equal(t, "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x71\xa6\x84\x4e\x57", string(s))

	for n, expected := range map[int]int64{1000: 998, 10_000: 10069, 100_000: 98691} {
		require.Equal(t, expected, newSketch(1, n).Count())
	}
	require.False(t, newSketch(1, 1675).isDense())
	require.True(t, newSketch(1, 1676).isDense())
}

func TestSketch_RegistersMatchArrayModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		// Few registers and few ranks make neighbours that must be split and merged.
		width, ranks := []int{20, 300, registerCount}[round%3], []int{2, maxSparseRank, maxRank, 3}[round%4]
		s, expected := Sketch(Empty), [registerCount]byte{}
		for range 30 * round {
			index, rank := (registerCount-width/2+rng.IntN(width))%registerCount, byte(1+rng.IntN(ranks))
			var changed bool
			if s.isDense() {
				changed = s.raiseDense(index, rank)
			} else {
				_, changed = s.raiseSparse(firstRun, index, rank)
			}
			require.Equal(t, rank > expected[index], changed)
			expected[index] = max(expected[index], rank)
		}
		_, err := Open(s)
		require.NoError(t, err)
		u := newUnion(s)
		require.True(t, expected == u.registers)
		require.Equal(t, u.count(), s.Count())

		copied := Sketch(Empty)
		copied.Merge(s)
		require.True(t, expected == newUnion(copied).registers)
	}
}

func TestMerge_EqualsSketchOfAllElements(t *testing.T) {
	for _, sizes := range [][2]int{{10, 20}, {1000, 2000}, {10, 5000}, {0, 5000}, {5000, 5010}, {5000, 20_000}} {
		a, b, all := newSketch(1, sizes[0]), newSketch(max(sizes[0]-5, 1), sizes[1]), newSketch(1, sizes[1])
		a.CacheCount(a.Count())
		a.Merge(a, b)
		require.Equal(t, all.Count(), a.Count())
		require.Equal(t, all.isDense(), a.isDense())
		require.True(t, newUnion(all).registers == newUnion(a).registers)
	}
}

// Other writers may split a run of zeros anywhere, and a long run's second byte
// may look like a first one.
func TestRaiseSparse_HandlesAdjacentLongRuns(t *testing.T) {
	for index := range 400 {
		s := Sketch(Empty[:headerSize])
		for range registerCount / 128 {
			s = appendRun(s, 0, 128)
		}
		_, err := Open(s)
		require.NoError(t, err)
		var expected [registerCount]byte
		for _, index := range []int{41 * index, 128 * (index % 128), 41*index + 1} {
			s.raiseSparse(firstRun, index, 1)
			expected[index] = 1
		}
		_, err = Open(s)
		require.NoError(t, err)
		require.True(t, expected == newUnion(s).registers)
	}
}

func TestCount_Saturates(t *testing.T) {
	for _, rank := range []byte{maxRank, 1<<registerBits - 1} {
		u := union{registers: [registerCount]byte(slices.Repeat([]byte{rank}, registerCount))}
		require.Equal(t, int64(math.MaxInt64), u.count())
	}
}

func TestOpen_RejectsCorruptInput(t *testing.T) {
	dense := string(newSketch(1, 2000))
	for text, expected := range map[string]error{
		"":                            ErrInvalid,
		"HYLX" + Empty[4:]:            ErrInvalid,
		"HYLL\x02" + Empty[5:]:        ErrInvalid,
		dense[:denseSize-1]:           ErrInvalid,
		dense + "x":                   ErrInvalid,
		Empty[:headerSize]:            ErrCorrupt,
		Empty[:headerSize+1]:          ErrCorrupt,
		Empty + "\x00":                ErrCorrupt,
		Empty + "\x40":                ErrCorrupt,
		Empty[:headerSize+1] + "\xfe": ErrCorrupt,
	} {
		_, err := Open([]byte(text))
		require.Equal(t, expected, err)
	}
}

// Whatever Open accepts must be safe to count, add to and merge.
func FuzzOpen(f *testing.F) {
	for _, n := range []int{0, 1, 50, 1675, 1676} {
		f.Add([]byte(newSketch(1, n)), "element")
	}
	f.Fuzz(func(t *testing.T, data []byte, element string) {
		s, err := Open(slices.Clone(data))
		if err != nil {
			require.ErrorIs(t, err, ErrInvalid)
			return
		}
		require.GreaterOrEqual(t, s.Count(), int64(0))
		u := newUnion(s, newSketch(1, 9))
		s.Merge(newSketch(1, 9))
		require.True(t, u.registers == newUnion(s).registers)
		require.Equal(t, u.count(), s.Count())
		s.Add(element)
		require.False(t, s.Add(element))
		_, err = Open(s)
		require.NoError(t, err)
	})
}
