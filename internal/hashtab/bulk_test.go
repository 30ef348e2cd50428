package hashtab

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImport_MatchesInsert(t *testing.T) {
	for _, hashMask := range []uint64{1<<64 - 1, 1<<63 | 0xff} { // the second makes groups overflow
		rng, items := rand.New(rand.NewPCG(1, 2)), make([]Item[int], 500)
		var inserted, imported Index[int]
		inserted.Reset(len(items))
		imported.Reset(len(items))
		for i := range items {
			items[i] = Item[int]{rng.Uint64() & hashMask, i}
			inserted.Insert(items[i].Hash, i)
		}
		imported.Import(items[:100])
		imported.Import(items[100:])
		require.Equal(t, inserted, imported)
	}
}

func TestExport_SkipsDeletedSlots(t *testing.T) {
	var x Index[int]
	x.Reset(500)
	rng, expected, actual := rand.New(rand.NewPCG(1, 2)), map[int]uint64{}, map[int]uint64{}
	for i := range 500 {
		hash := rng.Uint64()
		if slot := x.Insert(hash, i); i%3 == 0 {
			x.Delete(slot)
		} else {
			expected[i] = uint64(Tag(hash))
		}
	}
	batch := make([]Item[int], GroupSize)
	for items, next := x.Export(batch, 0); len(items) > 0; items, next = x.Export(batch, next) {
		for _, item := range items {
			actual[item.Value] = item.Hash
		}
	}
	require.Equal(t, expected, actual)
}
