package rdb

import (
	"cmp"
	"fmt"
)

// DefaultMaxExpansion is the default of [ReadOptions.MaxExpansion].
const DefaultMaxExpansion = 1 << 30

// freeExpansionRatio is above what LZF or LZ4 can reach, so only Zstandard, templates
// and bitmaps can exceed the limit.
const freeExpansionRatio = 256

// addExpansion accounts for bytes that the input describes and does not contain, and fails if
// their total is out of proportion to the source. Call it before allocating them.
func (in *input) addExpansion(bytes int64) bool {
	in.expandedBytes += bytes
	limit := cmp.Or(in.maxExpansion, DefaultMaxExpansion)
	if sourceBytes := in.sourceOffset(); in.expandedBytes-freeExpansionRatio*sourceBytes > limit {
		in.fail(fmt.Errorf("%w: %d bytes expand to %d, which is over %d times as many plus MaxExpansion (%d); raise MaxExpansion if you trust the input",
			ErrExpansion, sourceBytes, in.expandedBytes, freeExpansionRatio, limit))
	}
	return in.ok()
}

// sourceOffset is the offset in the file, which is not that of the input if the file is compressed.
func (in *input) sourceOffset() int64 {
	if in.container != nil {
		return in.container.offset()
	}
	return in.offset()
}
