// Package packed converts canonical integers and lower-case UUIDs, which are most
// real members and keys, between text and a shorter binary form. Any other spelling,
// such as "007", "+7", "-0" or an upper-case UUID, stays text, so that a round trip
// is exact and each text has exactly one binary form.
package packed

import (
	"encoding/binary"
	"math/bits"

	"github.com/minium/minium/internal/number"
)

// A Kind says how to read an element's bytes. It fits in [KindBits] bits.
type Kind uint8

// The kinds.
const (
	Text     Kind = iota // the bytes are the text
	Uint                 // n, little-endian, in the fewest bytes and at least one
	Negative             // -n-1, as for Uint
	UUID                 // [UUIDSize] bytes, in the order of the text
)

// Sizes, in bytes unless named otherwise.
const (
	KindBits    = 2
	UUIDSize    = 16
	UUIDTextLen = 36
)

// A Buffer holds one element, in either form.
type Buffer [UUIDTextLen]byte

// Encode returns the binary form of text, which aliases buffer. If text has
// none, it returns [Text] and nil.
func Encode(buffer *Buffer, text string) (Kind, []byte) {
	if n, ok := number.ParseInt(text); ok {
		kind, magnitude, size := SplitInt(n)
		binary.LittleEndian.PutUint64(buffer[:], magnitude)
		return kind, buffer[:size]
	}
	if len(text) == UUIDTextLen && ParseUUID((*[UUIDSize]byte)(buffer[:]), text) {
		return UUID, buffer[:UUIDSize]
	}
	return Text, nil
}

// Decode returns the text of an element: data itself for [Text], and otherwise bytes
// in buffer, which must not overlap data.
func Decode(buffer *Buffer, kind Kind, data []byte) []byte {
	switch kind {
	case Uint, Negative:
		return number.FormatInt((*[number.MaxIntLen]byte)(buffer[:]), DecodeInt(kind, data))
	case UUID:
		FormatUUID(buffer, (*[UUIDSize]byte)(data))
		return buffer[:]
	default:
		return data
	}
}

// SplitInt returns the binary form of n, which is the low size bytes of magnitude.
func SplitInt(n int64) (kind Kind, magnitude uint64, size int) {
	sign := n >> 63
	magnitude = uint64(n ^ sign)
	return Uint + Kind(sign&1), magnitude, (bits.Len64(magnitude|1) + 7) / 8
}

// DecodeInt returns the integer of an element whose kind is [Uint] or [Negative].
func DecodeInt(kind Kind, data []byte) int64 {
	var n int64
	if size := len(data); size >= 4 { // two words, which overlap unless there are eight bytes
		n = int64(binary.LittleEndian.Uint32(data)) | int64(binary.LittleEndian.Uint32(data[size-4:]))<<(8*(size-4)&63)
	} else {
		for i, b := range data {
			n |= int64(b) << (8 * i & 63)
		}
	}
	if kind == Negative {
		return ^n
	}
	return n
}
