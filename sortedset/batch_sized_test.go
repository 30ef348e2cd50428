package sortedset_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/sortedset"
)

func TestAddAllSized_AcceptsFewerEntriesThanHint(t *testing.T) {
	for _, entryCount := range []int{0, 1, 100, 5000} {
		var s sortedset.Set
		s.AddAllSized(1_000_000, func(yield func(string, float64) bool) {
			for i := 0; i < entryCount && yield(strconv.Itoa(i), float64(i)); {
				i++
			}
		})
		require.Equal(t, entryCount, s.Len())
		require.NoError(t, s.Validate())
		s.Add("extra", 0.5)
		for i := range entryCount {
			s.Remove(strconv.Itoa(i))
		}
		require.Equal(t, 1, s.Len())
		require.NoError(t, s.Validate())
	}
}
