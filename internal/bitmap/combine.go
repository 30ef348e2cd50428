package bitmap

import (
	"bytes"
	"slices"

	"github.com/minium/minium/internal/simd"
)

// An Op is a bitwise operation on bitmaps.
type Op uint8

// The operations, as BITOP names them.
const (
	And Op = iota
	Or
	Xor
	Not
	Diff
	Diff1
	AndOr
	One
)

// AcceptsSourceCount reports whether op is defined, and valid for that number of sources.
func (op Op) AcceptsSourceCount(sources int) bool {
	switch op {
	case And, Or, Xor, One:
		return sources >= 1
	case Not:
		return sources == 1
	case Diff, Diff1, AndOr:
		return sources >= 2
	}
	return false
}

// blockSize keeps partial results in the first-level cache.
const blockSize = 8 << 10

var (
	zeros [blockSize]byte
	ones  = bytes.Repeat([]byte{0xff}, blockSize)
)

// Combine fills dst from sources, which read as zeros past their ends. A source
// may start where dst does.
func Combine(op Op, dst []byte, sources [][]byte) {
	b := block{sources: sources}
	for ; b.from < len(dst); b.from = b.to {
		// Ending a block where a source ends means that none needs padding.
		b.to = min(b.from+blockSize, len(dst))
		for _, source := range sources {
			if len(source) > b.from {
				b.to = min(b.to, len(source))
			}
		}
		b.combine(op, dst[b.from:b.to])
	}
}

// A block is the same byte range of every source. Only its last step writes to dst.
type block struct {
	sources  [][]byte
	from, to int
	scratch  []byte   // for a partial result
	parts    [][]byte // for the range of each source
}

func (b *block) source(i int) []byte {
	if len(b.sources[i]) < b.to {
		return zeros[:b.to-b.from]
	}
	return b.sources[i][b.from:b.to]
}

// combineRest applies op to all the sources but the first.
func (b *block) combineRest(op simd.Op) []byte {
	result := b.source(1)
	for i := 2; i < len(b.sources); i++ {
		b.scratch = slices.Grow(b.scratch[:0], len(result))[:len(result)]
		op.Apply(b.scratch, result, b.source(i))
		result = b.scratch
	}
	return result
}

func (b *block) combine(op Op, dst []byte) {
	switch first := b.source(0); {
	case op == Not:
		simd.Xor.Apply(dst, first, ones)
	case len(b.sources) == 1:
		copy(dst, first)
	case op == And:
		simd.And.Apply(dst, first, b.combineRest(simd.And))
	case op == Or:
		simd.Or.Apply(dst, first, b.combineRest(simd.Or))
	case op == Xor:
		simd.Xor.Apply(dst, first, b.combineRest(simd.Xor))
	case op == Diff:
		simd.AndNot.Apply(dst, first, b.combineRest(simd.Or))
	case op == Diff1:
		simd.AndNot.Apply(dst, b.combineRest(simd.Or), first)
	case op == AndOr:
		simd.And.Apply(dst, first, b.combineRest(simd.Or))
	default:
		b.parts = slices.Grow(b.parts[:0], len(b.sources))
		for i := range b.sources {
			b.parts = append(b.parts, b.source(i))
		}
		simd.ExactlyOne(dst, b.parts)
	}
}
