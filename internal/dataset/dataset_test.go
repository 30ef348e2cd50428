package dataset

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/packed"
)

func TestWrites_AreReproducibleAndStopEarly(t *testing.T) {
	files := []SourceFile{{"a.go", "package a\n\nvar b = c\n"}}
	all := Combine("all", "", slices.Concat(ContentSite(), ShortMembers(), Variants(), Unsuited(), GoSource(files)))
	writes := slices.Collect(all.Writes(0.0002))
	assert.Equal(t, writes, slices.Collect(all.Writes(0.0002)))
	for limit := 0; limit < len(writes); limit += 37 {
		count := 0
		for range all.Writes(0.0002) { // the runtime panics if the iterator continues
			count++
			if count > limit {
				break
			}
		}
	}
}

func TestContentSite_HasTheDescribedCounts(t *testing.T) {
	expected := map[string]struct{ keyCount, argCount int }{
		"hashes": {1500, 30_000}, "tokens": {4000, 4000}, "json": {1200, 1200}, "id-sets": {200, 17_548},
		"uuid-set": {1, 5000}, "ranking": {1, 12_000}, "id-lists": {1500, 38_250}, "log": {1, 3000}, "events": {1, 54_000},
	}
	require.Len(t, ContentSite(), len(expected))
	for _, row := range ContentSite() {
		keys, argCount := map[string]bool{}, 0
		for w := range row.Writes(0.01) {
			keys[w.Key], argCount = true, argCount+len(w.Args)
		}
		assert.Len(t, keys, expected[row.Name].keyCount, row.Name)
		assert.InEpsilon(t, expected[row.Name].argCount, argCount, 0.03, row.Name)
	}
}

func TestSource_ValuesHaveTheirFormats(t *testing.T) {
	source := NewSource("formats")
	var buffer packed.Buffer
	for range 1000 {
		assert.Regexp(t, `^[1-9]\d{6}$`, source.ID())
		_, data := packed.Encode(&buffer, source.UUID())
		assert.Len(t, data, 16)
		article := source.Article()
		assert.Len(t, article, 170)
		assert.True(t, json.Valid([]byte(article)), article)
	}
}
