// Package packentry is the format of one listpack entry: a head, the data and a back-length.
// Package listpack concatenates entries, and package stream reads and writes them in bulk.
package packentry

import (
	"encoding/binary"
	"math/bits"

	"github.com/minium/minium/internal/number"
)

// The first byte of each kind of entry. In the first four, the low bits start
// the value or the length.
const (
	HeadUint7    = 0x00 // 0xxxxxxx
	HeadString6  = 0x80 // 10llllll
	HeadInt13    = 0xc0 // 110xxxxx xxxxxxxx
	HeadString12 = 0xe0 // 1110llll llllllll
	HeadString32 = 0xf0
	HeadInt16    = 0xf1
	HeadInt24    = 0xf2
	HeadInt32    = 0xf3
	HeadInt64    = 0xf4
	Terminator   = 0xff

	MaxString6  = 1<<6 - 1
	maxString12 = 1<<12 - 1
)

// ShortSizes gives the size of each entry whose first byte decides it, and
// zero for the rest.
var ShortSizes = func() (sizes [256]uint8) {
	for head := range uint8(HeadString12) {
		switch {
		case head < HeadString6:
			sizes[head] = 2
		case head < HeadInt13:
			sizes[head] = 2 + head - HeadString6
		default:
			sizes[head] = 3
		}
	}
	sizes[HeadInt16], sizes[HeadInt24], sizes[HeadInt32], sizes[HeadInt64] = 4, 5, 6, 10
	return sizes
}()

// ShortSize is ShortSizes[head], without the load for the commonest kind.
func ShortSize(head byte) int {
	if IsShortString(head) {
		return int(head) - HeadString6 + 2
	}
	return int(ShortSizes[head])
}

// IsShortString reports whether head starts a string of up to [MaxString6] bytes.
func IsShortString(head byte) bool { return head&^MaxString6 == HeadString6 }

// Size returns the bytes of the entry for value.
func Size(value string) int {
	if n, ok := number.ParseInt(value); ok {
		return IntSize(n)
	}
	return StringSize(len(value))
}

// IntSize is [Size] for an integer.
func IntSize(n int64) int {
	switch unsigned := uint64(n ^ n>>63); {
	case uint64(n) < HeadString6:
		return 2
	case unsigned < 1<<12:
		return 3
	case unsigned < 1<<31:
		return 3 + bits.Len64(unsigned)/8
	default:
		return 10
	}
}

// StringSize is [Size] for text of this length that is not an integer.
func StringSize(length int) int {
	if length <= MaxString6 {
		return length + 2
	}
	return WithBacklen(LongHeadSize(length) + length)
}

// LongHeadSize returns the size of the head of a string longer than [MaxString6].
func LongHeadSize(length int) int {
	if length <= maxString12 {
		return 2
	}
	return 5
}

// WithBacklen returns the size of an entry whose head and data take body bytes.
func WithBacklen(body int) int {
	return body + int(uint(bits.Len(uint(body))+6)/7)
}

// Put writes the entry for value at the start of dst and returns its size.
func Put(dst []byte, value string) int {
	if n, ok := number.ParseInt(value); ok {
		return PutInt(dst, n)
	}
	head := 1
	switch length := len(value); {
	case length <= MaxString6:
		dst[0] = HeadString6 | byte(length)
	case length <= maxString12:
		dst[0], dst[1], head = HeadString12|byte(length>>8), byte(length), 2
	default:
		dst[0], head = HeadString32, 5
		binary.LittleEndian.PutUint32(dst[1:], uint32(length))
	}
	body := head + copy(dst[head:], value)
	size := WithBacklen(body)
	PutBacklen(dst[body:size], body)
	return size
}

// PutInt is [Put] for an integer.
func PutInt(dst []byte, n int64) int {
	size := IntSize(n)
	switch size {
	case 2:
		dst[0] = HeadUint7 | byte(n)
	case 3:
		dst[0], dst[1] = HeadInt13|byte(n>>8)&0x1f, byte(n)
	case 10:
		dst[0] = HeadInt64
		binary.LittleEndian.PutUint64(dst[1:], uint64(n))
	default:
		dst[0] = byte(HeadInt16 + size - 4)
		// The low and the high 16 bits overlap unless there are 32.
		binary.LittleEndian.PutUint16(dst[1:3], uint16(n))
		binary.LittleEndian.PutUint16(dst[size-3:size-1], uint16(n>>(8*(size-4)&63)))
	}
	dst[size-1] = byte(size - 1)
	return size
}

// PutBacklen fills dst with body in groups of seven bits. A set top bit means
// that more groups precede it.
func PutBacklen(dst []byte, body int) {
	for i := len(dst) - 1; i > 0; i-- {
		dst[i], body = byte(body)|0x80, body>>7
	}
	dst[0] = byte(body)
}

// LongString returns the sizes of the head and the text of the entry at
// data[offset], which is a string of more than MaxString6 bytes.
func LongString(data []byte, offset int) (head, length int) {
	if data[offset] == HeadString32 {
		return 5, int(binary.LittleEndian.Uint32(data[offset+1:]))
	}
	return 2, int(data[offset]-HeadString12)<<8 | int(data[offset+1])
}

// SizeAt returns the size of the entry at data[offset].
func SizeAt(data []byte, offset int) int {
	if size := ShortSize(data[offset]); size != 0 {
		return size
	}
	head, length := LongString(data, offset)
	return WithBacklen(head + length)
}

// SizeBefore returns the size of the entry that ends just before data[offset].
func SizeBefore(data []byte, offset int) int {
	group := data[offset-1]
	body, width := int(group&0x7f), 1
	for ; group >= 0x80; width++ {
		group = data[offset-1-width]
		body |= int(group&0x7f) << (7 * uint(width))
	}
	return body + width
}
