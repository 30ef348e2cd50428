package rdb

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Ziplists came before listpacks, and zipmaps before ziplists. Only files have them.
const (
	zipEnd      = 0xff
	zipLongSize = 0xfe // four bytes of size follow
)

// A zipReader returns zeros once it has run past the end.
type zipReader struct {
	rest    []byte
	overrun bool
}

func (r *zipReader) readBytes(n uint32) []byte {
	if uint64(n) > uint64(len(r.rest)) {
		r.rest, r.overrun = nil, true
		return zeros[:min(n, uint32(len(zeros)))]
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *zipReader) readByte() byte     { return r.readBytes(1)[0] }
func (r *zipReader) readUint32() uint32 { return binary.LittleEndian.Uint32(r.readBytes(4)) }

func (r *zipReader) readSize() uint32 {
	if size := r.readByte(); size < zipLongSize {
		return uint32(size)
	}
	return r.readUint32()
}

// readInt reads a signed integer of width bytes.
func (r *zipReader) readInt(width uint32) int64 {
	var word [8]byte
	copy(word[8-width:], r.readBytes(width))
	return int64(binary.LittleEndian.Uint64(word[:])) >> (64 - 8*width)
}

func (r *zipReader) hasEntries() bool { return len(r.rest) > 0 && r.rest[0] != zipEnd }

// isAtEndMark reports whether only the end mark is left.
func (r *zipReader) isAtEndMark() bool { return len(r.rest) == 1 && !r.overrun }

// The heads of a ziplist's integers. Below them, a head starts a string's length.
const (
	zipInt16 = 0xc0
	zipInt32 = 0xd0
	zipInt64 = 0xe0
	zipInt24 = 0xf0
	zipZero  = 0xf1 // and so on up to twelve
	zipInt8  = 0xfe
)

var zipIntWidths = map[byte]uint32{zipInt8: 1, zipInt16: 2, zipInt24: 3, zipInt32: 4, zipInt64: 8}

// unpackZiplist reads
//
//	total size | offset of the last entry | count | entries | ff
//
// where an entry is the size of the one before it, a head, and data.
func unpackZiplist(b *batch, blob []byte) error {
	r := zipReader{rest: blob}
	offset := func() uint32 { return uint32(len(blob) - len(r.rest)) }
	total, declaredLast, declaredCount := r.readUint32(), r.readUint32(), int(binary.LittleEndian.Uint16(r.readBytes(2)))
	last, count := offset(), 0
	for ; r.hasEntries(); count++ {
		start := offset()
		if r.readSize() != start-last {
			return fmt.Errorf("a ziplist's entry at byte %d has the wrong size for the one before it", start)
		}
		last = start
		switch head := r.readByte(); {
		case head < length14:
			b.add(r.readBytes(uint32(head)))
		case head < length32:
			b.add(r.readBytes(uint32(head-length14)<<8 | uint32(r.readByte())))
		case head < zipInt16:
			b.add(r.readBytes(binary.BigEndian.Uint32(r.readBytes(4))))
		case zipZero <= head && head < zipInt8:
			b.addInt(int64(head - zipZero))
		case zipIntWidths[head] != 0:
			b.addInt(r.readInt(zipIntWidths[head]))
		default:
			return fmt.Errorf("a ziplist's entry at byte %d has the unknown head %#02x", start, head)
		}
	}
	if !r.isAtEndMark() || total != uint32(len(blob)) || declaredLast != last || declaredCount != count && declaredCount != math.MaxUint16 {
		return fmt.Errorf("a ziplist has %d bytes and %d entries, the last at %d; its header declares %d, %d and %d, or its end mark is missing",
			len(blob), count, last, total, declaredCount, declaredLast)
	}
	return nil
}

// unpackZipmap reads
//
//	count | size, field, size, number of spare bytes, value, spare bytes ... | ff
func unpackZipmap(b *batch, blob []byte) error {
	r := zipReader{rest: blob}
	declaredCount, count := int(r.readByte()), 0
	for ; r.hasEntries(); count++ {
		b.add(r.readBytes(r.readSize()))
		size, spare := r.readSize(), r.readByte()
		b.add(r.readBytes(size))
		r.readBytes(uint32(spare))
	}
	if !r.isAtEndMark() || declaredCount != count && declaredCount < zipLongSize {
		return fmt.Errorf("a zipmap has %d entries; its header declares %d, or its end mark is missing", count, declaredCount)
	}
	return nil
}
