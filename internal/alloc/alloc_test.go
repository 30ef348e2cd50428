package alloc

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSize_MatchesRuntime(t *testing.T) {
	for n := 1; n < 100<<10; n += 1 + n/200 {
		require.Equal(t, cap(slices.Grow([]byte(nil), n)), Size(n), "%d bytes", n)
	}
}

func TestPointerSize_MatchesRuntime(t *testing.T) {
	width := SizeOf[*int]()
	for n := 1; n < 10_000; n += 1 + n/200 {
		usable := cap(slices.Grow([]*int(nil), n)) * width
		require.Equal(t, Size(usable), PointerSize(n*width), "%d pointers", n)
	}
}

func TestClone_CapacityEqualsHeapSize(t *testing.T) {
	for n := 1; n < 100<<10; n += 1 + n/20 {
		require.Equal(t, Size(max(n, tinyBlock)), cap(Clone(make([]byte, n))), "%d bytes", n)
	}
}

func TestGrowAndShrink_BoundUnusedCapacity(t *testing.T) {
	var b []byte
	moves := 0
	for i := range 1 << 20 {
		before := cap(b)
		b = append(Grow(b, 1), byte(i))
		if cap(b) != before {
			moves++
			require.LessOrEqual(t, cap(b), len(b)*4/3+32)
		}
	}
	require.Less(t, moves, 120)
	for len(b) > 0 {
		b = Shrink(b[:len(b)*9/10])
		require.LessOrEqual(t, cap(b), len(b)*3/2+33)
		if len(b) > 0 {
			require.Equal(t, byte(len(b)-1), b[len(b)-1])
		}
	}
}
