package layouts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/object"
)

func TestVary_CoversOnOffAndEdges(t *testing.T) {
	base := object.Thresholds{SetEntries: 2}
	assert.Equal(t, base, Vary(DisableAll(base), 4))
	assert.Equal(t, DisableAll(base), Vary(base, 5))
	blockLengths := map[int]bool{}
	for seed := range uint64(200) {
		blockLengths[Vary(base, seed).IntBlockEntries] = true
	}
	assert.Len(t, blockLengths, 9)
}

func TestElementFormats_AreDistinct(t *testing.T) {
	const count = 3000
	for index, format := range ElementFormats {
		elements := map[string]bool{}
		for i := range count {
			elements[format(i)] = true
		}
		assert.Len(t, elements, count, "format %d", index)
	}
}

func TestListExamples_CoversEveryLayout(t *testing.T) {
	isCovered := map[object.Layout]bool{}
	for _, example := range ListExamples() {
		isCovered[example.Layout] = true
	}
	for _, layout := range All() {
		assert.True(t, isCovered[layout], layout)
	}
}
