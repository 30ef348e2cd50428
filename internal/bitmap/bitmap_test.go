package bitmap

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

// generateBytes returns n bytes in runs of zeros, ones and random bytes.
func generateBytes(rng *rand.Rand, n int) []byte {
	b := make([]byte, 0, n)
	for len(b) < n {
		kind := rng.IntN(3)
		for range min(1+rng.IntN(300), n-len(b)) {
			b = append(b, [...]byte{0, 0xff, byte(rng.Uint32())}[kind])
		}
	}
	return b
}

func scaleRounds(n int) int {
	return testenv.Choose(n/5, n)
}

func TestSet_MatchesPackageDoc(t *testing.T) {
	b := make([]byte, 2)
	for _, offset := range []int64{0, 1, 7, 8} {
		require.False(t, Set(b, offset, true))
	}
	require.True(t, Set(b, 0, false))
	require.True(t, Set(b, 1, true))
	require.Equal(t, []byte{0x41, 0x80}, b)
	require.False(t, Get(b, 16))
}

func TestCountAndIndex_MatchGet(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range scaleRounds(2000) {
		b := generateBytes(rng, 1+rng.IntN(700))
		first := rng.Int64N(8 * int64(len(b)))
		last := first + rng.Int64N(8*int64(len(b))-first)>>rng.IntN(10)
		var row []bool
		var ones int64
		for offset := first; offset <= last; offset++ {
			row = append(row, Get(b, offset))
			if Get(b, offset) {
				ones++
			}
		}
		require.Equal(t, ones, Count(b, first, last))
		for _, bit := range []bool{false, true} {
			expected := slices.Index(row, bit)
			actual, found := Index(b, bit, first, last)
			require.Equal(t, expected >= 0, found)
			require.True(t, !found || actual == first+int64(expected))
		}
	}
}

// rules say whether a bit is set, given that of the first source, and how many
// of all the sources have it.
var rules = map[Op]func(first bool, ones, sources int) bool{
	And:   func(_ bool, ones, sources int) bool { return ones == sources },
	Or:    func(_ bool, ones, _ int) bool { return ones > 0 },
	Xor:   func(_ bool, ones, _ int) bool { return ones%2 == 1 },
	Not:   func(first bool, _, _ int) bool { return !first },
	Diff:  func(first bool, ones, _ int) bool { return first && ones == 1 },
	Diff1: func(first bool, ones, _ int) bool { return !first && ones > 0 },
	AndOr: func(first bool, ones, _ int) bool { return first && ones > 1 },
	One:   func(_ bool, ones, _ int) bool { return ones == 1 },
}

func combineByBit(op Op, n int, sources [][]byte) []byte {
	result, rule := make([]byte, n), rules[op]
	for offset := range 8 * int64(n) {
		ones := 0
		for _, source := range sources {
			if Get(source, offset) {
				ones++
			}
		}
		Set(result, offset, rule(Get(sources[0], offset), ones, len(sources)))
	}
	return result
}

func TestCombine_MatchesBitwiseModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	lengths := []int{0, 1, 9, 127, 300, blockSize, blockSize + 200}
	for round := range scaleRounds(400) {
		op, sources, n := Op(round%len(rules)), make([][]byte, 1+rng.IntN(4)), 0
		if op == Not {
			sources = sources[:1]
		}
		if !op.AcceptsSourceCount(len(sources)) {
			continue
		}
		for i := range sources {
			length := lengths[rng.IntN(len(lengths))]
			sources[i], n = generateBytes(rng, lengths[len(lengths)-1])[:length], max(n, length)
		}
		expected, dst := combineByBit(op, n, sources), generateBytes(rng, n)
		if rng.IntN(2) == 0 { // the result replaces a source
			dst = sources[rng.IntN(len(sources))][:n]
		}
		Combine(op, dst, sources)
		require.True(t, slices.Equal(expected, dst), "round %d", round)
	}
}

func TestAcceptsSourceCount(t *testing.T) {
	for op := range One + 2 {
		require.False(t, op.AcceptsSourceCount(0))
		require.Equal(t, op <= Not || op == One, op.AcceptsSourceCount(1))
		require.Equal(t, op != Not && op <= One, op.AcceptsSourceCount(2))
	}
}

// forEachField calls fn with fields of every width, at every bit offset in a byte.
func forEachField(fn func(Field)) {
	for width := 1; width <= 64; width++ {
		for offset := range int64(17) {
			fn(Field{offset, width, true})
			if width < 64 {
				fn(Field{offset, width, false})
			}
		}
	}
}

func TestField_SetChangesOnlyItsBits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	forEachField(func(f Field) {
		value, b := int64(rng.Uint64()), generateBytes(rng, int(f.End())+1)
		expected := slices.Clone(b)
		for i := range f.Width {
			Set(expected, f.Offset+int64(i), value>>(f.Width-1-i)&1 != 0)
		}
		f.Set(b, value)
		require.Equal(t, expected, b, "%+v", f)
		require.Equal(t, f.Wrap(value), f.Get(b), "%+v", f)

		clear(b[1:])
		require.Equal(t, f.Get(b), f.Get(b[:1]), "%+v past the end", f)
	})
}

func TestField_AddSaturates(t *testing.T) {
	forEachField(func(f Field) {
		if f.Offset > 0 {
			return
		}
		lowest, highest := f.Bounds()
		require.Equal(t, uint64(math.MaxUint64)>>(64-f.Width), uint64(highest-lowest))
		require.Equal(t, lowest, f.Wrap(highest+1))
		for _, a := range []int64{lowest, 0, highest} {
			for _, b := range []int64{math.MinInt64, lowest, -1, 0, 1, highest, math.MaxInt64} {
				exact := new(big.Int).Add(big.NewInt(a), big.NewInt(b))
				expected, expectedFits := exact.Int64(), false
				switch {
				case exact.Cmp(big.NewInt(lowest)) < 0:
					expected = lowest
				case exact.Cmp(big.NewInt(highest)) > 0:
					expected = highest
				default:
					expectedFits = true
				}
				actual, fits := f.Add(a, b)
				require.True(t, actual == expected && fits == expectedFits, "%+v: %d + %d", f, a, b)
			}
		}
	})
}
