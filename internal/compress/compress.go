// Package compress compresses the cold blocks of lists and streams, with S2.
//
// A compressed block is immutable. A reader decodes it into a [Scratch], so reads never
// write to a value. A writer replaces it with a decoded copy, which an [EditSet] keeps
// uncompressed while further edits are likely.
package compress

import (
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/minium/minium/internal/alloc"
)

// MaxBlockSize is the size of the largest block that is compressed. It bounds the time of
// one decode, and the memory that one decompression adds.
const MaxBlockSize = 64 << 10

// A Goal is the saving for which a block is compressed.
type Goal uint8

const (
	// SaveQuarter requires a saving that justifies a decode on every read: a quarter of
	// the block's heap, and at least 256 bytes.
	SaveQuarter Goal = iota
	// SaveAny accepts any saving, for a caller that is out of memory.
	SaveAny
)

// maxHeapBytes returns the most heap that a block of size bytes may take when compressed.
func (g Goal) maxHeapBytes(size int) int {
	const minSavedBytes = 256
	heapBytes := alloc.Size(size)
	if g == SaveAny {
		return heapBytes - 1
	}
	return heapBytes - max(heapBytes/4, minSavedBytes)
}

// A Codec compresses one kind of block. The zero value is S2 alone.
type Codec struct {
	// Filter, if set, converts src to a form that compresses better, and Unfilter converts
	// that back. Each returns its result in the memory of dst if it fits.
	Filter, Unfilter func(dst, src []byte) []byte

	isSplit bool
}

type encodeBuffers struct{ filtered, encoded []byte }

var encodeBufferPool = sync.Pool{New: func() any { return new(encodeBuffers) }}

// Encode returns header followed by the compressed form of src, in a slice whose capacity
// is the heap that it takes. It returns nil if the result misses goal, or if src exceeds
// [MaxBlockSize].
func (c Codec) Encode(header, src []byte, goal Goal) []byte {
	return encode(len(src), goal, func(b *encodeBuffers) bool {
		if c.Filter != nil {
			b.filtered = c.Filter(b.filtered, src)
			src = b.filtered
		}
		b.encoded = appendS2(append(b.encoded, header...), src)
		return true
	})
}

// encode returns a copy of what fill appends to b.encoded for a block of size bytes, unless
// fill reports false.
func encode(size int, goal Goal, fill func(b *encodeBuffers) bool) []byte {
	maxHeapBytes := goal.maxHeapBytes(size)
	if maxHeapBytes <= 0 || size > MaxBlockSize {
		return nil
	}
	b := encodeBufferPool.Get().(*encodeBuffers)
	defer encodeBufferPool.Put(b)
	b.encoded = b.encoded[:0]
	if !fill(b) || alloc.Size(len(b.encoded)) > maxHeapBytes {
		return nil
	}
	return alloc.Clone(b.encoded)
}

// decode decodes block into dst if it fits. Filtered is a buffer for the intermediate form.
func (c Codec) decode(dst, block []byte, filtered *[]byte) []byte {
	switch {
	case c.isSplit:
		return decodeSplit(dst, block)
	case c.Unfilter == nil:
		return decodeS2(dst, block)
	}
	*filtered = decodeS2(*filtered, block)
	return c.Unfilter(dst, *filtered)
}

func appendS2(dst, src []byte) []byte {
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
	return dst[:len(dst)+len(s2.Encode(dst[len(dst):cap(dst)], src))]
}

func decodeS2(dst, block []byte) []byte {
	dst, err := s2.Decode(resize(dst, getDecodedLen(block)), block)
	checkBlock(block, err)
	return dst
}

func getDecodedLen(block []byte) int {
	size, err := s2.DecodedLen(block)
	checkBlock(block, err)
	return size
}

// checkBlock panics on an error, because blocks never come from outside the process.
func checkBlock(block []byte, err error) {
	if err != nil {
		panic(fmt.Errorf("compress: block of %d bytes is corrupt: %w", len(block), err))
	}
}

// resize returns a slice of size bytes with any contents, which is buffer if that fits.
func resize(buffer []byte, size int) []byte {
	if cap(buffer) < size {
		buffer = alloc.Bytes(size)
	}
	return buffer[:size]
}
