package scorelist

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLoader_AcceptsEitherOrder(t *testing.T) {
	for _, n := range []int{0, 1, 2, nodeWidth - 1, nodeWidth, 2*nodeWidth - 1, 9000} {
		sorted := ascendingEntries(n)
		for i := range sorted {
			sorted[i].member += strings.Repeat("x", i*i%(maxInline+10))
		}
		for descending, entries := range map[bool][]entry{false: sorted, true: reversed(sorted)} {
			l := newList(ascendingEntries(5))
			load := l.Load()
			for _, e := range entries {
				require.True(t, load.Add(e.member, e.score, 0))
				require.False(t, load.Add(e.member, e.score, 0), "a repeat")
			}
			if n > 1 {
				require.False(t, load.Add(entries[n-2].member, entries[n-2].score, 0), "a step back")
			}
			assert.Equal(t, descending && n > 1, load.Finish())
			requireEntries(t, l, sorted)
			assert.Equal(t, (n+nodeWidth-2)/(nodeWidth-1), l.Leaves())

			require.True(t, l.Insert("", -1))
			require.True(t, l.Insert("", float64(n)))
			require.False(t, load.Add("", float64(n+1), 0), "after the finish")
			require.NoError(t, l.Validate())
		}
	}
}
