package stream

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/minium/minium/internal/number"
)

// A name or a value is packed as a varint, then its bytes. The varint is their
// number, shifted left by one bit for the flag packedInt.
const packedInt = 1 // the bytes are a signed integer, most significant first; never set for a name

// packedLen bounds the bytes that fields[first], fields[first+stride] and so on
// take when packed: an integer never takes more than its text.
func packedLen(fields []string, first, stride int) (n int) {
	for i := first; i < len(fields); i += stride {
		n += uvarintLen(uint(len(fields[i]))<<1) + len(fields[i])
	}
	return n
}

func appendText[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))<<1), text...)
}

// maxPackedInt is the most that an integer takes.
const maxPackedInt = 9

// putInt packs n at the start of dst, and returns its size. It overwrites the rest of dst.
func putInt(buffer *[maxPackedInt]byte, n int64) int {
	width := bits.Len64(uint64(n^n>>63)|1)/8 + 1
	buffer[0] = byte(width<<1 | packedInt)
	binary.BigEndian.PutUint64(buffer[1:], uint64(n)<<((64-8*width)&63))
	return 1 + width
}

// appendInt may write past the end of its result, within dst's capacity.
func appendInt(dst []byte, n int64) []byte {
	if buffer := dst[len(dst):cap(dst)]; len(buffer) >= maxPackedInt {
		return dst[:len(dst)+putInt((*[maxPackedInt]byte)(buffer), n)]
	}
	var buffer [maxPackedInt]byte
	return append(dst, buffer[:putInt(&buffer, n)]...)
}

// decodeInt reads the bytes of a packed integer.
func decodeInt(packed []byte) int64 {
	if cap(packed) >= 8 {
		return int64(binary.BigEndian.Uint64(packed[:8])) >> ((64 - 8*len(packed)) & 63)
	}
	n := int64(int8(packed[0]))
	for _, b := range packed[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

func formatInt(digits *[number.MaxIntLen]byte, packed []byte) []byte {
	return number.FormatInt(digits, decodeInt(packed))
}

// packedAt returns the bytes of what is packed at pos, and the position after them.
func packedAt(data []byte, pos int) (packed []byte, isInt bool, next int) {
	head, start := uvarint(data, pos)
	next = start + int(head>>1)
	return data[start:next], head&packedInt != 0, next
}

// textBounds returns where the bytes of what is packed at pos start and end.
func textBounds(data []byte, pos int) (start, end int) {
	head, start := uvarint(data, pos)
	return start, start + int(head>>1)
}

// skipStrings returns the position after n packed names or values.
func skipStrings(data []byte, pos, n int) int {
	for range n {
		_, pos = textBounds(data, pos)
	}
	return pos
}

// cutText splits off the text of the first of some packed names and values.
func cutText(packed []byte, digits *[number.MaxIntLen]byte) (text, rest []byte) {
	text, isInt, next := packedAt(packed, 0)
	if isInt {
		text = formatInt(digits, text)
	}
	return slices.Clip(text), packed[next:]
}

// textLen returns the length of some packed names and values, as text.
func textLen(packed []byte) (n int) {
	for pos := 0; pos < len(packed); {
		text, isInt, next := packedAt(packed, pos)
		pos = next
		if isInt {
			n += number.IntLen(decodeInt(text))
		} else {
			n += len(text)
		}
	}
	return n
}

// uvarint reads the varint at pos, and returns the position after it. Unlike
// [binary.Uvarint] it trusts its input, and is small enough to inline.
func uvarint(data []byte, pos int) (n uint64, next int) {
	for shift := uint(0); ; shift += 7 {
		b := data[pos]
		pos++
		n |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return n, pos
		}
	}
}

func uvarintLen(n uint) int { return (bits.Len(n|1) + 6) / 7 }
