package listpack

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

// Runs end within entries of every kind, and the copies outlive the pack's bytes.
func TestCopyTo_CrossesRunBoundaries(t *testing.T) {
	var p Pack
	var expected []string
	for i := range 1200 {
		expected = append(expected, strings.Repeat(string(rune('a'+i%26)), i*i%(maxRunElementLen+40)))
		if i%7 == 0 {
			expected = append(expected, strconv.Itoa(i*i*(600-i)))
		}
	}
	expected = append(expected, strings.Repeat("x", 2*maxRunBytes), "last")
	p.Append(expected...)

	for _, from := range []int{0, 1, 333, len(expected) - 5} {
		for _, count := range []int{0, 1, 500, len(expected)} {
			clone, actual := p.Clone(), make([]string, count)
			actual = actual[:clone.CopyTo(actual, from)]
			clear(clone.buf)
			require.True(t, slices.Equal(expected[from:min(from+count, len(expected))], actual), "%d from %d", count, from)
		}
	}
	require.Zero(t, p.CopyTo(make([]string, 1), -1))
	require.Zero(t, p.CopyTo(make([]string, 1), len(expected)))
}

func TestCopyTo_ShortStringsShareOneAllocation(t *testing.T) {
	var p Pack
	p.Append(slices.Repeat([]string{"ann", "bob"}, 100)...)
	dst := make([]string, p.Len())
	require.InDelta(t, 1, testenv.CountAllocs(10, func() { p.CopyTo(dst, 0) }), 0)
}
