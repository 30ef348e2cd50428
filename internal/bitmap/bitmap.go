// Package bitmap treats bytes as an array of bits. As in Redis, bit 0 is the
// highest bit of the first byte, and the bits past the end read as zero.
//
//	      0x41            0x80
//	0 1 0 0 0 0 0 1   1 0 0 0 0 0 0 0    bits 1, 7 and 8
//
// Offsets must not be negative, and writes must be within the slice.
package bitmap

import (
	"iter"
	"math/bits"

	"github.com/minium/minium/internal/simd"
)

// Get returns one bit.
func Get(b []byte, offset int64) bool {
	return offset/8 < int64(len(b)) && b[offset/8]&(0x80>>(offset%8)) != 0
}

// Set sets the bit at offset, and returns its old value.
func Set(b []byte, offset int64, bit bool) (old bool) {
	old = Get(b, offset)
	if old != bit {
		b[offset/8] ^= 0x80 >> (offset % 8)
	}
	return old
}

// sliceBits returns the bytes that hold the bits from first to last, and masks
// of the bits outside that range in its first and last byte.
func sliceBits(b []byte, first, last int64) (part []byte, before, after byte) {
	return b[first/8 : last/8+1], ^(0xff >> (first % 8)), 0x7f >> (last % 8)
}

// Fill sets the bits from first to last, which must be within b.
func Fill(b []byte, first, last int64) {
	b, before, after := sliceBits(b, first, last)
	if len(b) == 1 {
		b[0] |= ^(before | after)
		return
	}
	b[0], b[len(b)-1] = b[0]|^before, b[len(b)-1]|^after
	for i := 1; i < len(b)-1; i++ {
		b[i] = 0xff
	}
}

// Count returns the number of ones from first to last, which must be within b.
func Count(b []byte, first, last int64) int64 {
	b, before, after := sliceBits(b, first, last)
	return simd.OnesCount(b) - int64(bits.OnesCount8(b[0]&before)+bits.OnesCount8(b[len(b)-1]&after))
}

// Index returns the first offset from first to last that has the value bit. The
// range must be within b.
func Index(b []byte, bit bool, first, last int64) (int64, bool) {
	b, before, _ := sliceBits(b, first, last)
	var filler byte
	if !bit {
		filler = 0xff
	}
	i, matches := 0, (b[0]^filler)&^before
	if matches == 0 {
		i = 1 + simd.CountPrefix(b[1:], filler)
		if i == len(b) {
			return 0, false
		}
		matches = b[i] ^ filler
	}
	offset := (first/8+int64(i))*8 + int64(bits.LeadingZeros8(matches))
	return offset, offset <= last
}

// Offsets yields each offset from first to last that has the value bit. The
// range must be within b.
func Offsets(b []byte, bit bool, first, last int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for offset := first; offset <= last; offset++ {
			if found := Get(b, offset) == bit; !found {
				offset, found = Index(b, bit, offset, last)
				if !found {
					return
				}
			}
			if !yield(offset) {
				return
			}
		}
	}
}
