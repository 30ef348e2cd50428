package cacheformat_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/internal/cacheformat"
)

func TestCutHeader_ReturnsWhatWasAppendedOrNothing(t *testing.T) {
	tags := []string{"a", "", strings.Repeat("t", 200)}
	list := cacheformat.NewTagList(tags)
	assert.Equal(t, tags, slices.Collect(list.All()))
	assert.True(t, list.Contains(""))
	assert.False(t, list.Contains("t"))

	for _, expected := range []cacheformat.Header{{}, {WrittenAt: 1}, {Generation: 2}, {HasTags: true}, {WrittenAt: -1, Generation: 1 << 63, Tags: list, HasTags: true}} {
		encoded := string(expected.Append(nil))
		actual, rest := cacheformat.CutHeader(encoded + "value")
		assert.Equal(t, expected, actual)
		assert.Equal(t, "value", rest)
		for length := range len(encoded) {
			actual, rest := cacheformat.CutHeader(encoded[:length])
			assert.Zero(t, actual)
			assert.Equal(t, encoded[:length], rest)
		}
	}
	for _, malformed := range []string{"\x08value", "\x04\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"} {
		_, rest := cacheformat.CutHeader(cacheformat.HeaderPrefix + malformed)
		assert.Equal(t, cacheformat.HeaderPrefix+malformed, rest)
	}
}
