package stream

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIndex_MatchesSortedSlice(t *testing.T) {
	const tailBound, stepCount = 1 << 20, 6000
	random := rand.New(rand.NewPCG(1, 2))
	tail := uint64(tailBound)
	actual, expected := index[ID, uint64]{tail: &tail}, []uint64{tail} // a block holds its bound
	for step := range stepCount {
		key := random.Uint64N(tailBound)
		if step < 2*maxChunkSlots+2 {
			key = uint64(step) // in order, which fills whole chunks
		}
		position, found := slices.BinarySearch(expected, key)
		owner := findSlot(&actual, ID{Ms: key})
		require.Equal(t, expected[position], *owner.block)
		switch isGrowing := step < stepCount/3; {
		case isGrowing && !found:
			addSealedBlock(&actual, ID{Ms: key}, &key)
			expected = slices.Insert(expected, position, key)
		case !isGrowing && len(expected) > 1:
			unindexBlock(&actual, owner)
			expected = slices.Delete(expected, position, position+1)
			*actual.tail, expected[len(expected)-1] = tailBound, tailBound
		}
		require.Equal(t, len(expected), countBlocks(&actual))
		if step%50 == 0 {
			requireIndexContents(t, &actual, expected, key)
		}
	}
	require.Zero(t, measureIndex(&actual))
}

func requireIndexContents(t *testing.T, actual *index[ID, uint64], expected []uint64, key uint64) {
	t.Helper()
	position, _ := slices.BinarySearch(expected, key)
	var after, before []uint64
	for s := range iterateSlots(actual, ID{Ms: key}) {
		after = append(after, *s.block)
	}
	for block := range iterateBlocksDown(actual, ID{Ms: key}) {
		before = append(before, *block)
	}
	slices.Reverse(before)
	require.Equal(t, expected[position:], after)
	require.Equal(t, expected[:position+1], before)
	require.Equal(t, expected[0], *getFirstBlock(actual))
	if actual.sealed == nil {
		return
	}
	require.Equal(t, expected[0], *getBlockFromLast(actual, len(expected)-1))
	chunkBytes := 0
	for _, chunk := range actual.sealed.chunks {
		chunkBytes += measureSlice(chunk)
	}
	require.Equal(t, chunkBytes, actual.sealed.chunkBytes)
}
