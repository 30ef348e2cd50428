package vectorset

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUvarintQueue_KeepsOrderAcrossPages(t *testing.T) {
	const valueCount = maxPageBytes
	var queue uvarintQueue
	for i := range valueCount {
		queue.push(uint64(math.MaxUint64) >> (i % 65))
	}
	for i := range valueCount {
		require.Equal(t, uint64(math.MaxUint64)>>(i%65), queue.pop())
	}
	require.Empty(t, queue.pages)
}
