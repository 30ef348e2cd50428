package simd

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// lengths straddle every block size, and the bound on one call of a kernel.
var lengths = []int{0, 1, 7, 8, 9, 32, 36, 40, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1000, 16384, 600_001}

// randomBytes returns an unaligned slice.
func randomBytes(n int, seed byte) []byte {
	b := make([]byte, n+1)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b[1:]
}

func TestOnesCount(t *testing.T) {
	for _, n := range lengths {
		b, expected := randomBytes(n, 1), int64(0)
		for _, x := range b {
			expected += int64(bits.OnesCount8(x))
		}
		require.Equal(t, expected, OnesCount(b), n)
		require.Equal(t, int64(8*n), OnesCount(bytes.Repeat([]byte{0xff}, n)), n)
	}
}

func TestCountPrefix(t *testing.T) {
	for _, filler := range []byte{0, 0xff} {
		b := bytes.Repeat([]byte{filler}, 700_000)
		for _, n := range lengths {
			require.Equal(t, n, CountPrefix(b[:n], filler))
			b[n] ^= 0x10
			require.Equal(t, n, CountPrefix(b, filler))
			b[n] = filler
		}
	}
}

func TestApply(t *testing.T) {
	for op, apply := range map[Op]func(a, b byte) byte{
		And:    func(a, b byte) byte { return a & b },
		Or:     func(a, b byte) byte { return a | b },
		Xor:    func(a, b byte) byte { return a ^ b },
		AndNot: func(a, b byte) byte { return a &^ b },
	} {
		for _, n := range lengths {
			a, b := randomBytes(n+64, 1), randomBytes(n, 2)
			expected := slices.Clone(a)
			for i := range n {
				expected[i] = apply(a[i], b[i])
			}
			op.Apply(a[:n], a, b)
			require.True(t, bytes.Equal(expected, a), "operator %d on %d bytes", op, n)
		}
	}
}

func TestPackSextetsAndMaxSextets(t *testing.T) {
	for _, n := range lengths {
		n &^= 3
		sextets, raised, packed := randomBytes(n, 1), randomBytes(n+32, 2), randomBytes(n/4*3+32, 3)
		expectedRaised, expectedPacked := slices.Clone(raised), slices.Clone(packed)
		clear(expectedPacked[:n/4*3])
		for i := range sextets {
			sextets[i] &= sextetMask
			expectedRaised[i] = max(raised[i], sextets[i])
			for bit := range 6 {
				expectedPacked[(6*i+bit)/8] |= sextets[i] >> bit & 1 << ((6*i + bit) % 8)
			}
		}
		PackSextets(packed, sextets)
		require.True(t, bytes.Equal(expectedPacked, packed), n)
		MaxSextets(raised[:n], packed)
		require.True(t, bytes.Equal(expectedRaised, raised), n)
	}
}

func TestExactlyOne(t *testing.T) {
	for _, n := range lengths {
		a, b, c := randomBytes(n+64, 1), randomBytes(n, 2), randomBytes(n, 3)
		expected := slices.Clone(a)
		for i := range n {
			expected[i] = (a[i] ^ b[i] ^ c[i]) &^ (a[i] & b[i] & c[i])
		}
		ExactlyOne(a[:n], [][]byte{a, b, c})
		require.True(t, bytes.Equal(expected, a), n)
	}
}

func TestHistogramOf(t *testing.T) {
	for _, mask := range []byte{0, 7, sextetMask} {
		for _, n := range lengths {
			var expected Histogram
			sextets := randomBytes(n, 1)
			for i := range sextets {
				sextets[i] &= mask
				expected[sextets[i]]++
			}
			require.Equal(t, expected, HistogramOf(sextets), n)
		}
	}
}

func TestSumRuns(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 3000 {
		var codes []byte
		expected, long := 0, false
		for range rng.IntN(200) {
			// Only some rounds have long runs adjacent, which the kernel does not process.
			switch length := 1 + rng.IntN(64); {
			case rng.IntN(3) == 0 && (!long || round%4 == 0):
				length = 1 + rng.IntN(1<<(7+rng.IntN(8)))
				codes, expected, long = append(codes, LongZerosCode+byte((length-1)>>8), byte(length-1)), expected+length, true
			case rng.IntN(2) == 0:
				codes, expected, long = append(codes, byte(length-1)), expected+length, false
			default:
				length = 1 + length%4
				codes, expected, long = append(codes, ValueCode+byte(4*rng.IntN(32)+length-1)), expected+length, false
			}
		}
		for _, incompleteCode := range []string{"", "\x7f"} {
			registers, size := SumRuns(append(codes, incompleteCode...))
			require.Equal(t, [2]int{expected, len(codes)}, [2]int{registers, size}, "% x", codes)
		}
	}
}

func TestMaxPacked(t *testing.T) {
	for _, n := range lengths {
		n = n / groupLen * packedGroup
		for count := 1; count <= 3; count++ {
			sources := [][]byte{randomBytes(n+64, 1), randomBytes(n, 2), randomBytes(n, 3)}[:count]
			expected, sextets := slices.Clone(sources[0]), make([]byte, n/packedGroup*groupLen)
			for _, source := range sources {
				MaxSextets(sextets, source)
			}
			PackSextets(expected, sextets)
			for _, dst := range [][]byte{slices.Concat(randomBytes(n, 4), expected[n:]), sources[0]} {
				MaxPacked(dst[:n], sources)
				require.True(t, bytes.Equal(expected, dst), n)
			}
		}
	}
}
