// Package jsontree stores a JSON document as a compact binary tree that keeps the order of
// members, and edits it in place.
//
//	document   number of its shared names | list of its own names | root value
//	value      tag | content
//	array      tag and 12-bit size | value ...
//	object     tag and 12-bit size | name value ...
//	name       index of a shared name, index of an own name, or 255 | uvarint length | text
//
// A string or a container of more than 4095 bytes is a node on the heap, and its parent has a
// reference to it. A node splits its entries into chunks, so an edit moves a few KiB at most.
// A document without nodes is flat: it is one byte slice, and may use the names of a [Table].
//
// The encoding may change from release to release: never write it to a file.
package jsontree

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/minium/minium/internal/packed"
)

// The tags. A range of tags has a length, a width or a value in its low bits.
const (
	tagShortString = 0x00 // + length
	tagString      = 0x40 // + the top 4 bits of the size, as for an array and an object
	tagArray       = 0x50
	tagObject      = 0x60
	tagNull        = 0x70
	tagFalse       = 0x71
	tagTrue        = 0x72
	tagReference   = 0x73 // the index of a node
	tagFloat32     = 0x74
	tagFloat64     = 0x75
	tagUint64      = 0x76 // above math.MaxInt64
	tagUUID        = 0x77
	tagInt         = 0x78 // + width - 1
	tagDecimal     = 0x80 // + scale<<3 + width - 1: a float that equals an integer / 10^scale
	tagSmallInt    = 0xc0 // + value
	tagNibbles     = 0xe0 // + length - minNibbleLen

	headerSize    = 2
	referenceSize = 5
	maxPackedSize = 1<<12 - 1 // of the content after a header
)

var powersOfTen = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// tagSizes has the size of a value, or zero if that is in its header.
var tagSizes, tagKinds = func() (sizes [256]uint8, kinds [256]Kind) {
	for tag := range 256 {
		size, kind := 1, Integer
		switch {
		case tag < tagString:
			size, kind = 1+tag, String
		case tag < tagNull:
			size, kind = 0, String+Kind((tag-tagString)>>4)
		case tag == tagNull:
			kind = Null
		case tag <= tagTrue:
			kind = Boolean
		case tag == tagReference:
			size, kind = referenceSize, Missing
		case tag == tagFloat32:
			size, kind = 5, Float
		case tag == tagFloat64:
			size, kind = 9, Float
		case tag == tagUint64:
			size = 9
		case tag == tagUUID:
			size, kind = 1+packed.UUIDSize, String
		case tag >= tagNibbles:
			size, kind = 1+(measurePackedString(byte(tag))+1)/2, String
		case tag < tagDecimal:
			size = 2 + tag&7
		case tag < tagSmallInt:
			size, kind = 2+tag&7, Float
		}
		sizes[tag], kinds[tag] = uint8(size), kind
	}
	return sizes, kinds
}()

// sizeOf returns the size of the value that data starts with.
func sizeOf(data []byte) int { return sizeAt(data, 0) }

// sizeAt is [sizeOf] for loops, in which slicing would cost as much as the rest.
func sizeAt(data []byte, offset int) int {
	tag := data[offset]
	if size := tagSizes[tag]; size != 0 {
		return int(size)
	}
	return headerSize + (int(tag&15)<<8 | int(data[offset+1]))
}

func readContentSize(header []byte) int { return int(header[0]&15)<<8 | int(header[1]) }

func writeContentSize(header []byte, size int) {
	header[0], header[1] = header[0]&^15|byte(size>>8), byte(size)
}

func viewContent(data []byte) []byte { return data[headerSize:][:readContentSize(data)] }

// skipEntries returns the offset that follows the first count entries of a container.
func skipEntries(entries []byte, kind Kind, count int) (offset int) {
	for range count {
		if kind == Object {
			offset += sizeOfName(entries[offset:])
		}
		offset += sizeAt(entries, offset)
	}
	return offset
}

func countEntries(entries []byte, kind Kind) (count int) {
	for ; len(entries) > 0; count++ {
		entries = entries[skipEntries(entries, kind, 1):]
	}
	return count
}

// appendSigned appends tag + width - 1, and n in that many bytes.
func appendSigned(dst []byte, tag byte, n int64) []byte {
	width := bits.Len64(uint64(n^n>>63))/8 + 1
	end := len(dst) + 1 + width
	return binary.LittleEndian.AppendUint64(append(dst, tag+byte(width-1)), uint64(n))[:end]
}

func readSigned(data []byte) int64 {
	width := int(data[0]&7) + 1
	n := int64(int8(data[width]))
	for i := width - 1; i > 0; i-- {
		n = n<<8 | int64(data[i])
	}
	return n
}

func appendNumber(dst []byte, n Number) []byte {
	switch {
	case n.form == formFloat:
		return appendFloat(dst, n.Float())
	case n.form == formUint:
		return binary.LittleEndian.AppendUint64(append(dst, tagUint64), n.bits)
	case n.bits < tagNibbles-tagSmallInt:
		return append(dst, tagSmallInt+byte(n.bits))
	}
	return appendSigned(dst, tagInt, int64(n.bits))
}

// appendFloat chooses the shortest form that decodes to the same bits.
func appendFloat(dst []byte, f float64) []byte {
	const maxDigits = 1 << 47
	for scale, power := range powersOfTen {
		scaled := math.RoundToEven(f * power)
		if math.Abs(scaled) >= maxDigits {
			break
		}
		if digits := int64(scaled); math.Float64bits(float64(digits)/power) == math.Float64bits(f) {
			return appendSigned(dst, tagDecimal+byte(scale)<<3, digits)
		}
	}
	if narrow := float32(f); float64(narrow) == f {
		return binary.LittleEndian.AppendUint32(append(dst, tagFloat32), math.Float32bits(narrow))
	}
	return binary.LittleEndian.AppendUint64(append(dst, tagFloat64), math.Float64bits(f))
}

func readNumber(data []byte) Number {
	switch tag := data[0]; {
	case tag >= tagSmallInt:
		return NewInt(int64(tag - tagSmallInt))
	case tag >= tagDecimal:
		return NewFloat(float64(readSigned(data)) / powersOfTen[tag>>3&7])
	case tag >= tagInt:
		return NewInt(readSigned(data))
	case tag == tagUint64:
		return NewUint(binary.LittleEndian.Uint64(data[1:]))
	case tag == tagFloat32:
		return NewFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(data[1:]))))
	}
	return NewFloat(math.Float64frombits(binary.LittleEndian.Uint64(data[1:])))
}
