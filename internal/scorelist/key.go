package scorelist

import (
	"cmp"
	"math"
	"strings"
)

// A key is a position in the order of entries.
type key struct {
	score  sortable
	member string
}

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.score, other.score), strings.Compare(k.member, other.member))
}

// A sortable is a score in a form that compares as an unsigned integer. Zero is below every score.
type sortable uint64

const signBit = 1 << 63

func toSortable(score float64) sortable {
	bits := math.Float64bits(score)
	if bits == signBit { // -0
		bits = 0
	}
	return sortable(bits ^ (uint64(int64(bits)>>63) | signBit))
}

func (s sortable) float() float64 {
	return math.Float64frombits(uint64(s) ^ (uint64(int64(^s)>>63) | signBit))
}

// A tie selects the side of a key on which an equal entry is counted: an entry
// is before the key if their comparison is less than the tie.
type tie int

const (
	equalIsAfter  tie = 0
	equalIsBefore tie = 1
)
