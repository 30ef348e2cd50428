package dict

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCursor_StartsAScanAtItsKey(t *testing.T) {
	require.Zero(t, new(Dict).Cursor("key"))
	d, cursors := New(0), map[string]uint64{}
	for i := range 2000 {
		for _, format := range []string{"key:%d", "%d", "123e4567-e89b-12d3-a456-%012d"} {
			key := fmt.Sprintf(format, i)
			cursors[key] = d.Cursor(key) // before the table has grown
			d.Set(key, "")
		}
	}
	isVisitedFrom := func(cursor uint64, key string) (visited bool) {
		d.Scan(cursor, 1, func(other, _ []byte) { visited = visited || string(other) == key })
		return visited
	}
	for key, cursor := range cursors {
		require.True(t, isVisitedFrom(cursor, key), key)
		require.False(t, isVisitedFrom(cursor+1, key), key)
	}
}
