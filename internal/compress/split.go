package compress

import "encoding/binary"

// A split block is a prefix, which is stored as it is, and two parts that were compressed
// apart. It is a little larger than one part, and a read or an edit in either part
// converts only that part.
//
//	offset of the head (1) | offset of the tail (4) | prefix | head | tail
const splitHeaderSize = 5

// SplitCodec decodes all of a result of [EncodeSplit].
var SplitCodec = Codec{isSplit: true}

// A Part is one of the two compressed parts of a split block.
type Part bool

// The parts, in order.
const (
	Head Part = false
	Tail Part = true
)

// EncodeSplit is [Codec.Encode] for src in a prefix of at most 250 bytes, a head from
// headOffset on, and a tail from tailOffset on.
func EncodeSplit(src []byte, headOffset, tailOffset int, goal Goal) []byte {
	return encode(len(src), goal, func(b *encodeBuffers) bool {
		b.encoded = appendS2(beginSplit(b.encoded, src[:headOffset]), src[headOffset:tailOffset])
		// Giving up here halves the time spent on incompressible data.
		if goal == SaveQuarter && tailOffset > len(src)/3 && len(b.encoded) > tailOffset-tailOffset/16 {
			return false
		}
		b.encoded = appendS2(beginTail(b.encoded), src[tailOffset:])
		return true
	})
}

// ReplacePart returns a copy of a split block with a new prefix, and src for one part.
// It returns nil if the result, which decodes to size bytes, misses goal.
func ReplacePart(block, prefix []byte, part Part, src []byte, size int, goal Goal) []byte {
	return encode(size, goal, func(b *encodeBuffers) bool {
		b.encoded = beginSplit(b.encoded, prefix)
		if part == Head {
			b.encoded = append(beginTail(appendS2(b.encoded, src)), GetPart(block, Tail)...)
		} else {
			b.encoded = appendS2(beginTail(append(b.encoded, GetPart(block, Head)...)), src)
		}
		return true
	})
}

func beginSplit(dst, prefix []byte) []byte {
	return append(append(dst, byte(splitHeaderSize+len(prefix)), 0, 0, 0, 0), prefix...)
}

func beginTail(dst []byte) []byte {
	binary.LittleEndian.PutUint32(dst[1:], uint32(len(dst)))
	return dst
}

// GetPart returns a part of a split block, for the zero [Codec] to decode.
func GetPart(block []byte, part Part) []byte {
	tailOffset := binary.LittleEndian.Uint32(block[1:])
	if part == Head {
		return block[block[0]:tailOffset]
	}
	return block[tailOffset:]
}

func decodeSplit(dst, block []byte) []byte {
	prefix, head, tail := block[splitHeaderSize:block[0]], GetPart(block, Head), GetPart(block, Tail)
	tailOffset := len(prefix) + getDecodedLen(head)
	dst = resize(dst, tailOffset+getDecodedLen(tail))
	decodeS2(dst[copy(dst, prefix):tailOffset:tailOffset], head)
	decodeS2(dst[tailOffset:], tail)
	return dst
}
