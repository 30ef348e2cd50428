package dict

import (
	"cmp"
	"math"

	"github.com/minium/minium/internal/packed"
)

// The defaults of [Options].
const (
	DefaultInlineBytes  = 32
	DefaultPackedLength = 4 // packing a shorter text saves less than its header costs
)

// Options configure a Dict. Only Seed can affect results, and then only their order.
type Options struct {
	// Seed, unless zero, makes the order the same in every process. That suits tests,
	// but lets an attacker choose keys that collide.
	Seed uint64

	// InlineBytes is the stored size of the largest entry, key and value together, that
	// may be in an inline slot. Zero means [DefaultInlineBytes], and a negative number
	// turns inline slots off.
	InlineBytes int

	// PackedLength is the length of the shortest canonical integer or lower-case UUID
	// that is stored in binary. Zero means [DefaultPackedLength], and a negative number
	// turns packing off.
	PackedLength int
}

// limits holds the thresholds of [Options] in two bytes. Zero is the default.
type limits struct{ inlineBytes, packedLength int8 }

func makeLimits(options Options) limits {
	const neverPacked = packed.UUIDTextLen + 1
	if options.PackedLength < 0 {
		options.PackedLength = neverPacked
	}
	return limits{
		inlineBytes:  int8(min(max(options.InlineBytes, -1), math.MaxInt8)),
		packedLength: int8(min(options.PackedLength, neverPacked)),
	}
}

func (l limits) getInlineBytes() int { return int(cmp.Or(l.inlineBytes, DefaultInlineBytes)) }

func (l limits) getPackedLength() int {
	if l.packedLength == 0 {
		return DefaultPackedLength
	}
	return int(l.packedLength)
}
