// Package roaring converts Roaring's portable 64-bit format to the bytes of package bitmap.
// All its integers are little-endian.
//
//	bitmap   u64 bucket count | buckets
//	bucket   u32 high half of its values | cookie | run flags | headers | offsets | containers
//	header   u16 bits 16 to 31 of the values | u16 cardinality - 1
//
// It allocates nothing, whereas a Roaring library allocates by the counts that its input declares.
package roaring

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/minium/minium/internal/bitmap"
	"github.com/minium/minium/internal/simd"
)

const (
	cookieWithoutRuns = 12346 // a u32 container count follows
	cookieWithRuns    = 12347 // in the low 16 bits; the others are the count - 1

	minCountWithOffsets = 4 // of containers, if the cookie is cookieWithRuns
	maxArrayCardinality = 4096
	containerBits       = 1 << 16
)

// Validate returns an error unless data is a bitmap whose values are all offsets of
// bits in size bytes. O(len(data)).
func Validate(data []byte, size uint64) error { return (&decoder{data: data, size: size}).decode() }

// Expand sets the bit of dst at each value of data, and checks it as [Validate] does.
// O(len(data) + len(dst)).
func Expand(dst, data []byte) error {
	return (&decoder{data: data, size: uint64(len(dst)), dst: dst}).decode()
}

// A decoder keeps its first error, and reads nothing after it.
type decoder struct {
	data []byte // unread
	size uint64
	dst  []byte // nil to validate only
	err  error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.data, d.err = nil, err
	}
}

func (d *decoder) readBytes(size int) (b []byte) {
	if size > len(d.data) {
		d.fail(fmt.Errorf("a Roaring bitmap is truncated: %d bytes remain, expected %d", len(d.data), size))
		return nil
	}
	b, d.data = d.data[:size], d.data[size:]
	return b
}

func (d *decoder) readUint(size int) uint64 {
	var word [8]byte
	copy(word[:], d.readBytes(size))
	return binary.LittleEndian.Uint64(word[:])
}

func getUint16(b []byte, index int) int { return int(binary.LittleEndian.Uint16(b[2*index:])) }

func (d *decoder) decode() error {
	var minHigh uint64
	for count := d.readUint(8); count > 0 && d.err == nil; count-- {
		high := d.readUint(4)
		if high < minHigh {
			d.fail(fmt.Errorf("a Roaring bitmap has bucket %d after %d", high, minHigh-1))
		}
		minHigh = high + 1
		d.decodeBucket(high << 32)
	}
	if len(d.data) > 0 {
		d.fail(fmt.Errorf("%d more bytes follow a Roaring bitmap", len(d.data)))
	}
	return d.err
}

func (d *decoder) decodeBucket(base uint64) {
	var count int
	var runFlags []byte
	switch cookie := d.readUint(4); {
	case cookie == cookieWithoutRuns:
		count = int(min(d.readUint(4), containerBits+1)) // so many cannot be in order
	case uint16(cookie) == cookieWithRuns:
		count = int(cookie>>16) + 1
		runFlags = d.readBytes((count + 7) / 8)
	default:
		d.fail(fmt.Errorf("a Roaring bitmap has the unknown cookie %d", cookie))
	}
	headers := d.readBytes(4 * count)
	if runFlags == nil || count >= minCountWithOffsets {
		d.readBytes(4 * count) // only random access needs the offsets
	}
	for i := 0; i < count && d.err == nil; i++ {
		key, cardinality := getUint16(headers, 2*i), getUint16(headers, 2*i+1)+1
		if i > 0 && key <= getUint16(headers, 2*i-2) {
			d.fail(fmt.Errorf("a Roaring bitmap has container %d after %d", key, getUint16(headers, 2*i-2)))
		}
		switch first := base | uint64(key)<<16; {
		case runFlags != nil && runFlags[i/8]>>(i%8)&1 != 0:
			d.checkCardinality(d.decodeRuns(first), cardinality)
		case cardinality <= maxArrayCardinality:
			d.decodeArray(first, cardinality)
		default:
			d.checkCardinality(d.decodeBitset(first), cardinality)
		}
	}
}

func (d *decoder) checkCardinality(actual, declared int) {
	if actual != declared {
		d.fail(fmt.Errorf("a Roaring container of %d values declares %d", actual, declared))
	}
}

func (d *decoder) decodeArray(base uint64, cardinality int) {
	values, end := d.readBytes(2*cardinality), 0
	for i := range len(values) / 2 {
		end = d.addRun(base, end, getUint16(values, i), 1)
	}
}

func (d *decoder) decodeRuns(base uint64) (cardinality int) {
	runs, end := d.readBytes(4*int(d.readUint(2))), 0
	for i := 0; i < len(runs)/4 && d.err == nil; i++ {
		length := getUint16(runs, 2*i+1) + 1
		end, cardinality = d.addRun(base, end, getUint16(runs, 2*i), length), cardinality+length
	}
	return cardinality
}

// addRun adds length values from base+start on, and returns their end within the container.
func (d *decoder) addRun(base uint64, previousEnd, start, length int) (end int) {
	end = start + length
	if start < previousEnd || end > containerBits {
		d.fail(fmt.Errorf("a Roaring container has %d values from %d on, out of order or past its end", length, start))
	}
	if last := base + uint64(end-1); d.checkOffset(last) {
		bitmap.Fill(d.dst, int64(base)+int64(start), int64(last))
	}
	return end
}

func (d *decoder) decodeBitset(base uint64) (cardinality int) {
	bitset := d.readBytes(containerBits / 8)
	for len(bitset) > 0 && bitset[len(bitset)-1] == 0 {
		bitset = bitset[:len(bitset)-1]
	}
	if size := uint64(len(bitset)); size > 0 && d.checkOffset(base+8*(size-1)+uint64(bits.Len8(bitset[size-1])-1)) {
		for i, b := range bitset {
			d.dst[base/8+uint64(i)] = bits.Reverse8(b)
		}
	}
	return int(simd.OnesCount(bitset))
}

// checkOffset fails if offset is past the size, and reports whether to write up to it.
func (d *decoder) checkOffset(offset uint64) (writes bool) {
	if offset/8 >= d.size {
		d.fail(fmt.Errorf("a Roaring bitmap of %d bytes has bit %d", d.size, offset))
	}
	return d.err == nil && d.dst != nil
}
