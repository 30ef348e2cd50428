package object

import (
	"fmt"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/bitmap"
)

// A BitOp is a bitwise operation.
type BitOp uint8

// The operations. BitDiff, BitDiff1 and BitAndOr need at least two sources.
const (
	BitAnd   = BitOp(bitmap.And)   // set in all
	BitOr    = BitOp(bitmap.Or)    // set in any
	BitXor   = BitOp(bitmap.Xor)   // set in an odd number
	BitNot   = BitOp(bitmap.Not)   // not set in the only source
	BitDiff  = BitOp(bitmap.Diff)  // set in the first and in no other
	BitDiff1 = BitOp(bitmap.Diff1) // set in another and not in the first
	BitAndOr = BitOp(bitmap.AndOr) // set in the first and in another
	BitOne   = BitOp(bitmap.One)   // set in exactly one
)

// check returns an error unless op works on that many sources.
func (op BitOp) check(sources int) error {
	if !bitmap.Op(op).AcceptsSourceCount(sources) {
		return fmt.Errorf("%w: BitOp %d does not accept %d sources", ErrArgument, op, sources)
	}
	return nil
}

// Store replaces the bits by those that op makes of the sources, among which b
// may be. It returns the length in bytes, which is that of the longest source.
// BITOP, O(length × sources).
func (b Bitmap) Store(op BitOp, sources ...Bitmap) (int, error) {
	if err := op.check(len(sources)); err != nil {
		return 0, err
	}
	texts, n := make([][]byte, len(sources)), 0
	for i, source := range sources {
		texts[i], n = source.s.data, max(n, source.s.Len())
	}
	if !b.s.canReuseBuffer(n) {
		b.s.setBuffer(alloc.Bytes(n))
	}
	b.s.data = b.s.data[:n]
	bitmap.Combine(bitmap.Op(op), b.s.data, texts)
	return n, nil
}
