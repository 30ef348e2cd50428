package dict

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGrow_KeepsEveryEntry(t *testing.T) {
	for _, n := range []int{-1, 0, 3000, 6001, 100_000} {
		d := New(1)
		d.Grow(n)
		for i := range 3000 {
			text := strconv.Itoa(i) + strings.Repeat("x", i%7*i%600) // some spill
			d.Set(text, text)
		}
		d.Delete("0")
		expected := collectEntries(d)
		d.Grow(n)
		require.NoError(t, d.Validate())
		assert.Equal(t, expected, collectEntries(d))
	}
}

func TestGrow_AvoidsLaterReallocation(t *testing.T) {
	const n = 100_000
	d, stepwise := New(1), New(1)
	var heap, segments int
	for i := range n {
		if i == n/16 {
			d.Grow(n)
			heap, segments = d.HeapBytes(), len(d.segments)
		}
		key := strconv.Itoa(1e7 + i)
		d.Set(key, "")
		stepwise.Set(key, "")
	}
	require.NoError(t, d.Validate())
	assert.Equal(t, segments, len(d.segments))
	assert.InEpsilon(t, heap, d.HeapBytes(), 0.01)
	assert.Less(t, d.HeapBytes(), stepwise.HeapBytes()*110/100)
}
