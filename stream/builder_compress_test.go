package stream

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/compress/compresstest"
)

// One builder takes streams of several batches, of less than one, and of incompressible data.
func TestFinish_CompressesTheSameBlocksAsAdd(t *testing.T) {
	var b builder
	source := compresstest.NewSource()
	newRandomFields := func() []string { return []string{"data", source.NewRandomBytes()} }
	for _, c := range []struct {
		length    int
		newFields func() []string
	}{{15_000, source.NewEvent}, {500, source.NewEvent}, {3000, newRandomFields}} {
		var expected Stream
		for i := range c.length {
			_, err := expected.Add(time.UnixMilli(int64(i+1)), c.newFields()...)
			require.NoError(t, err)
		}
		for view := range (internalOps{}).ViewBlocks(&expected) {
			base, node, err := view.Node(nil)
			require.NoError(t, err)
			require.NoError(t, b.AddNode(base, node))
			require.Equal(t, expected.FirstID(), b.FirstID())
		}
		actual, err := b.Finish()
		require.NoError(t, err)
		require.NoError(t, actual.Validate())
		require.Equal(t, expected.Blocks(), actual.Blocks())
		for slot := range iterateSlots(&expected.blocks, ID{}) {
			require.Equal(t, slot.block.data, findSlot(&actual.blocks, slot.block.last).block.data)
		}
	}
}
