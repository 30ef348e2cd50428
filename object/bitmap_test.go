package object_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
)

// formatBinary is the model of a bitmap: a "0" or a "1" for each bit.
func formatBinary(s *object.String) string {
	digits := make([]byte, 0, 8*s.Len())
	for _, b := range s.View() {
		for bit := 7; bit >= 0; bit-- {
			digits = append(digits, '0'+b>>bit&1)
		}
	}
	return string(digits)
}

// generateRandomBits has long runs of zeros and of ones, between noise.
func generateRandomBits(t *testing.T, rng *rand.Rand, maxLen int) *object.String {
	text, filler := make([]byte, rng.IntN(maxLen+1)), byte(0xff*rng.IntN(2))
	for i, noiseInterval := 0, 1+rng.IntN(2)*300; i < len(text); i++ {
		if text[i] = filler; rng.IntN(noiseInterval) == 0 {
			text[i] = byte(rng.Uint32())
		}
	}
	s := object.NewString(nil)
	require.NoError(t, s.Set(string(text)))
	return s
}

func TestBitmap_CountAndIndexMatchModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		s := generateRandomBits(t, rng, []int{3, 700}[rng.IntN(2)])
		at, bit, before := rng.IntN(8*s.Len()+20), rng.IntN(2), formatBinary(s)
		before += strings.Repeat("0", max(at/8*8+8-len(before), 0))
		old, err := s.Bitmap().Set(int64(at), bit == 1)
		require.NoError(t, err)
		require.Equal(t, before[at] == '1', old)
		digits := before[:at] + "01"[bit:bit+1] + before[at+1:]
		require.Equal(t, digits, formatBinary(s))

		first := rng.IntN(len(digits))
		last := first + rng.IntN(len(digits)-first)
		r := object.ByBit(int64(first), int64(last-len(digits)))
		if rng.IntN(2) == 0 {
			r, first, last = object.ByByte(int64(first/8-s.Len()), int64(last/8)), first&^7, last|7
		}
		require.Equal(t, int64(strings.Count(digits[first:last+1], "1")), s.Bitmap().Count(r))
		expected := strings.IndexByte(digits[first:last+1], "01"[bit])
		got, ok := s.Bitmap().Index(bit == 1, r)
		require.Equal(t, expected >= 0, ok)
		require.True(t, !ok || got == int64(first+expected))
	}
}

func TestBitmapStore_MatchesTruthTables(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	// Each rule gets the first source's bit, and how many of the other n have theirs set.
	for op, rule := range map[object.BitOp]func(first, others, n int) bool{
		object.BitAnd:   func(first, others, n int) bool { return first+others == 1+n },
		object.BitOr:    func(first, others, _ int) bool { return first+others > 0 },
		object.BitXor:   func(first, others, _ int) bool { return (first+others)%2 == 1 },
		object.BitNot:   func(first, _, _ int) bool { return first == 0 },
		object.BitDiff:  func(first, others, _ int) bool { return first == 1 && others == 0 },
		object.BitDiff1: func(first, others, _ int) bool { return first == 0 && others > 0 },
		object.BitAndOr: func(first, others, _ int) bool { return first == 1 && others > 0 },
		object.BitOne:   func(first, others, _ int) bool { return first+others == 1 },
	} {
		for round := range 24 {
			var sources []object.Bitmap
			var digits []string
			result, longest, maxLen := generateRandomBits(t, rng, 100), 0, []int{5, 300, 300, 300, 20_000}[round%5]
			for i := range 1 + round%4 {
				s := generateRandomBits(t, rng, maxLen)
				sources, digits, longest = append(sources, s.Bitmap()), append(digits, formatBinary(s)), max(longest, s.Len())
				if i == round%3 {
					result = s
				}
			}
			n, err := result.Bitmap().Store(op, sources...)
			if objectOps.CheckBitOp(op, len(sources)) != nil {
				require.ErrorIs(t, err, object.ErrArgument)
				continue
			}
			require.Equal(t, []int{longest, longest}, []int{n, result.Len()})
			require.NoError(t, result.Validate())
			for i, got := range []byte(formatBinary(result)) {
				var set [2]int
				for source, d := range digits {
					if i < len(d) && d[i] == '1' {
						set[min(source, 1)]++
					}
				}
				if rule(set[0], set[1], len(sources)-1) != (got == '1') {
					t.Fatalf("operation %d of %d sources: bit %d is wrong", op, len(sources), i)
				}
			}
		}
	}
}

func TestBitmapApply_MatchesBigIntegerArithmetic(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		s, signed, offset := generateRandomBits(t, rng, 12), rng.IntN(2), rng.IntN(40)
		width, overflow := 1+rng.IntN(63+signed), object.Overflow(rng.IntN(3))
		field := []func(int, int64) object.BitField{object.Unsigned, object.Signed}[signed](width, int64(offset)).OnOverflow(overflow)
		delta := []int64{math.MinInt64, math.MaxInt64, int64(rng.Uint64()) >> rng.IntN(64)}[min(rng.IntN(6), 2)]

		digits := formatBinary(s)
		digits += strings.Repeat("0", max((offset+width+7)/8*8-len(digits), 0))
		size := new(big.Int).Lsh(big.NewInt(1), uint(width))
		lowest := big.NewInt(int64(-signed) << (width - 1))
		wrap := func(n *big.Int) int64 { m := new(big.Int).Sub(n, lowest); return m.Add(m.Mod(m, size), lowest).Int64() }
		raw, _ := new(big.Int).SetString(digits[offset:offset+width], 2)
		old := wrap(raw)
		sum := new(big.Int).Add(big.NewInt(old), big.NewInt(delta))
		expected, stored := object.Some(wrap(sum)), wrap(sum)
		switch {
		case overflow == object.Wrap || sum.Cmp(big.NewInt(stored)) == 0:
		case overflow == object.Fail:
			expected, stored = object.Optional[int64]{}, old
		case delta < 0:
			expected, stored = object.Some(lowest.Int64()), lowest.Int64()
		default:
			expected, stored = object.Some(lowest.Int64()-1+int64(1)<<width), lowest.Int64()-1+int64(1)<<width
		}
		grows := len(digits) > 8*s.Len()
		got, changed, err := objectOps.ApplySteps(s.Bitmap(), field.Get(), field.IncrBy(delta), field.Set(old))
		require.NoError(t, err)
		require.Equal(t, []object.Optional[int64]{object.Some(old), expected, object.Some(stored)}, got)
		require.Equal(t, grows || stored != old, changed)
		require.Equal(t, digits, formatBinary(s))
	}
}

func TestBitmapApply_InvalidStepsChangeNothing(t *testing.T) {
	for step, expected := range map[object.BitStep]error{
		object.Unsigned(64, 0).Get():              object.ErrArgument,
		object.BitField{}.Get():                   object.ErrArgument,
		object.Signed(8, 0).OnOverflow(9).Get():   object.ErrArgument,
		object.Signed(8, -1).Get():                object.ErrIndex,
		object.Signed(8, math.MaxInt64).Set(1):    object.ErrIndex,
		object.Signed(8, object.MaxBits-1).Set(1): object.ErrTooLarge,
	} {
		s := object.NewString(nil)
		_, err := s.Bitmap().Apply(object.Signed(8, 0).Set(1), step)
		require.ErrorIs(t, err, expected)
		require.Zero(t, s.Len())
	}
}
