package intblock

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// wordSize is the size of the load that reads an offset of any width.
const wordSize = 8

// windowLength is the number of offsets around an estimate that a search tries first. They
// contain the result for more than nine in ten look-ups among evenly distributed members.
const windowLength = 16

// A block describes count ascending offsets in the data of its page. Its methods take
// that data, and the base is in the enclosing [entry]. A position is an index in the data.
type block struct {
	start uint32 // position of the first offset
	slope uint16 // the index that an offset of 256^width would have, by extrapolation
	count uint8
	width uint8 // bytes in each offset
}

// toInt compiles to a flag instruction, so that a search has no branch to mispredict.
func toInt(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// clampNegative returns max(n, 0) with no branch.
func clampNegative(n int) int { return n &^ (n >> (bits.UintSize - 1)) }

// getWidth returns the number of bytes that offset needs.
func getWidth(offset uint64) int { return (bits.Len64(offset|1) + 7) / 8 }

// getDistance returns high-low, which can exceed math.MaxInt64.
func getDistance(low, high int64) uint64 { return uint64(high - low) }

// getMaxOffset returns the largest offset that has width bytes.
func getMaxOffset(width int) uint64 { return ^uint64(0) >> (-8 * width & 63) }

func loadWord(data []byte, position int) uint64 {
	return binary.LittleEndian.Uint64(data[position : position+wordSize : position+wordSize])
}

func storeWord(data []byte, position int, word uint64) {
	binary.LittleEndian.PutUint64(data[position:position+wordSize], word)
}

// newBlock returns the header for values, which are ascending, not empty and not below base.
func newBlock(base int64, values []int64) entry[block] {
	span := getDistance(base, values[len(values)-1])
	b := block{count: uint8(len(values)), width: uint8(getWidth(span))}
	b.updateSlope(span)
	return entry[block]{base, b}
}

// toFraction returns offset divided by 256^width, times 2^64.
func (b *block) toFraction(offset uint64) uint64 { return offset << (-8 * int(b.width) & 63) }

func (b *block) updateSlope(lastOffset uint64) {
	const precision = 24 // bits, so that a 32-bit division suffices
	slope := uint32(b.count-1) << precision / uint32(b.toFraction(lastOffset)>>(64-precision)|1)
	b.slope = uint16(min(slope, math.MaxUint16))
}

func (b *block) getSize() int { return int(b.count) * int(b.width) }

func (b *block) getEnd() int { return int(b.start) + b.getSize() }

func (b *block) getOffset(data []byte, index int) uint64 {
	return loadWord(data, int(b.start)+index*int(b.width)) & getMaxOffset(int(b.width))
}

// encode writes the offsets of values from base.
func (b *block) encode(data []byte, base int64, values []int64) {
	position, width := int(b.start), int(b.width)
	following := loadWord(data, b.getEnd()) // the last store overlaps it
	for _, value := range values {
		storeWord(data, position, getDistance(base, value))
		position += width
	}
	storeWord(data, position, following)
}

// decode fills values with the members from position on.
func (b *block) decode(data []byte, base int64, position int, values []int64) {
	width := int(b.width)
	mask := getMaxOffset(width)
	for i := range values {
		values[i] = base + int64(loadWord(data, position)&mask)
		position += width
	}
}

// countFrom returns the number of offsets from position on.
func (b *block) countFrom(position int) int {
	return int(uint32(b.getEnd()-position) / uint32(b.width))
}

// estimateWindow returns the position of the windowLength offsets around the one at which
// interpolation expects offset.
func (b *block) estimateWindow(offset uint64) int {
	index, _ := bits.Mul64(b.toFraction(offset), uint64(b.slope))
	// The compiler would branch for min and max here, because a load depends on the result.
	lastStart := int(b.count) - windowLength
	start := clampNegative(lastStart - clampNegative(lastStart-int(index)+(windowLength/2-1)))
	return int(b.start) + start*int(b.width)
}

// search returns the position of the first offset that is at least offset, and whether
// they are equal.
func (b *block) search(data []byte, offset uint64) (position int, found bool) {
	width := int(b.width)
	mask := getMaxOffset(width)
	advance := func(step int) { position += step & -toInt(loadWord(data, position+step)&mask <= offset) }
	if b.count >= windowLength {
		window := b.estimateWindow(offset)
		position = window
		advance(8 * width)
		advance(4 * width)
		advance(2 * width)
		advance(width)
		nearest := loadWord(data, position) & mask
		if nearest == offset {
			return position, true
		}
		position += width
		if nearest < offset && (position < window+windowLength*width || position == b.getEnd()) {
			return position, false
		}
	}
	position = int(b.start)
	for count := int(b.count); count > 1; count -= count >> 1 {
		advance(count >> 1 * width)
	}
	nearest := loadWord(data, position) & mask
	return position + width*toInt(nearest < offset), nearest == offset
}

// insert adds offset at position. It must fit the width, and the block must be followed
// by that many free bytes.
func (b *block) insert(data []byte, position int, offset uint64) {
	width, end := int(b.width), b.getEnd()
	mask := getMaxOffset(width)
	// Loading before the copy avoids a stall on its stores.
	lastOffset := max(loadWord(data, end-width)&mask, offset)
	copy(data[position+width:], data[position:end])
	storeWord(data, position, loadWord(data, position)&^mask|offset)
	b.count++
	b.updateSlope(lastOffset)
}

func (b *block) remove(data []byte, position int) {
	copy(data[position:], data[position+int(b.width):b.getEnd()])
	b.count--
	if b.count > 0 {
		b.updateSlope(b.getOffset(data, int(b.count)-1))
	}
}
