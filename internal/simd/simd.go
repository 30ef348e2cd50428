// Package simd has the loops over long byte slices, and the prefetch instruction.
//
// Each loop is written in Go, a word at a time. On amd64 with AVX2, and without
// the purego tag, a kernel in assembly processes the whole blocks first, and
// returns their size. The Go loop does the rest.
package simd

import (
	"encoding/binary"
	"math/bits"
)

const wordSize = 8

var littleEndian = binary.LittleEndian

// OnesCount returns the number of bits set in b.
func OnesCount(b []byte) int64 {
	count, done := onesCountBlocks(b)
	for b = b[done:]; len(b) >= wordSize; b = b[wordSize:] {
		count += int64(bits.OnesCount64(littleEndian.Uint64(b)))
	}
	for _, last := range b {
		count += int64(bits.OnesCount8(last))
	}
	return count
}

// CountPrefix returns the number of leading bytes of b that equal filler.
func CountPrefix(b []byte, filler byte) int {
	n, word := countPrefixBlocks(b, filler), uint64(filler)*0x0101010101010101
	for len(b)-n >= wordSize && littleEndian.Uint64(b[n:]) == word {
		n += wordSize
	}
	for n < len(b) && b[n] == filler {
		n++
	}
	return n
}

// An Op is a bitwise operator.
type Op uint8

// The operators.
const (
	And Op = iota
	Or
	Xor
	AndNot
)

func (op Op) apply(a, b uint64) uint64 {
	switch op {
	case And:
		return a & b
	case Or:
		return a | b
	case Xor:
		return a ^ b
	}
	return a &^ b
}

// Apply fills dst with a op b. Each operand must be at least as long as dst,
// and must either start where dst does or not overlap it.
func (op Op) Apply(dst, a, b []byte) {
	a, b = a[:len(dst)], b[:len(dst)]
	i := applyBlocks(op, dst, a, b)
	for ; i+wordSize <= len(dst); i += wordSize {
		littleEndian.PutUint64(dst[i:], op.apply(littleEndian.Uint64(a[i:]), littleEndian.Uint64(b[i:])))
	}
	for ; i < len(dst); i++ {
		dst[i] = byte(op.apply(uint64(a[i]), uint64(b[i])))
	}
}

// ExactlyOne fills dst with the bits that are set in exactly one of the sources,
// of which there must be two or more. Each is as an operand of [Op.Apply].
func ExactlyOne(dst []byte, sources [][]byte) {
	_ = sources[1] // the kernel checks no bounds
	for _, source := range sources {
		_ = source[:len(dst)]
	}
	i := exactlyOneBlocks(dst, sources)
	for ; i+wordSize <= len(dst); i += wordSize {
		littleEndian.PutUint64(dst[i:], exactlyOne(sources, func(source []byte) uint64 { return littleEndian.Uint64(source[i:]) }))
	}
	for ; i < len(dst); i++ {
		dst[i] = byte(exactlyOne(sources, func(source []byte) uint64 { return uint64(source[i]) }))
	}
}

func exactlyOne(sources [][]byte, load func(source []byte) uint64) uint64 {
	var seen, repeated uint64
	for _, source := range sources {
		word := load(source)
		seen, repeated = seen|word, repeated|seen&word
	}
	return seen &^ repeated
}
