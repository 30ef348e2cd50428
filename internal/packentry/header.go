package packentry

import (
	"encoding/binary"
	"math"
)

// The header precedes the entries: the listpack's size in 32 bits, then its count in 16.
const (
	HeaderSize  = 6
	CountOffset = 4
	// UnknownCount in the header means that the entries must be counted.
	UnknownCount = math.MaxUint16
)

// MaxOverhead is the most bytes that an entry takes besides its text.
const MaxOverhead = 10

// PutHeader writes the header of data, a whole listpack of count elements.
func PutHeader(data []byte, count int) { (*Header)(data).Set(len(data), count) }

// A Header is the start of a listpack.
type Header [HeaderSize]byte

// Set describes a listpack of size bytes and count elements.
func (h *Header) Set(size, count int) {
	binary.LittleEndian.PutUint16(h[CountOffset:], uint16(min(count, UnknownCount)))
	binary.LittleEndian.PutUint32(h[:], uint32(size))
}
