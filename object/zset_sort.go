package object

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

func compareScored(a, b Scored) int {
	if a.Score != b.Score {
		return cmp.Compare(a.Score, b.Score)
	}
	return strings.Compare(a.Member, b.Member)
}

// sortScored returns entries in the order of a ZSet. It may reuse their slice.
//
// Integers sort several times as fast as structs under a comparison function. So it sorts
// words that hold a quantized score above an index, and compares entries only where the
// quantized scores are equal.
func sortScored(entries []Scored) []Scored {
	const minQuantizedLen = 32
	if len(entries) < minQuantizedLen || slices.IsSortedFunc(entries, compareScored) {
		slices.SortFunc(entries, compareScored)
		return entries
	}
	lowest, highest := math.MaxFloat64, -math.MaxFloat64
	for _, entry := range entries {
		if !math.IsInf(entry.Score, 0) {
			lowest, highest = min(lowest, entry.Score), max(highest, entry.Score)
		}
	}
	// Each step of the scaling keeps the order, though it may make scores equal.
	indexBits := bits.Len(uint(len(entries)))
	span, words := highest/2-lowest/2, make([]uint64, len(entries))
	for i, entry := range entries {
		words[i] = uint64(i)
		if span > 0 {
			fraction := (min(max(entry.Score, lowest), highest)/2 - lowest/2) / span
			words[i] |= uint64(fraction*float64(int64(1)<<(62-indexBits))) << indexBits
		}
	}
	slices.Sort(words)
	ordered, first := make([]Scored, len(entries)), 0
	for i, word := range words {
		ordered[i] = entries[word&(1<<indexBits-1)]
		if i+1 == len(words) || words[i+1]>>indexBits != word>>indexBits {
			if first < i {
				slices.SortFunc(ordered[first:i+1], compareScored)
			}
			first = i + 1
		}
	}
	return ordered
}
