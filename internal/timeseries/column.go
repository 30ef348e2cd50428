package timeseries

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A column is a byte that is 0 if all its integers are zero. Otherwise groups follow, each
// a bit width and groupLength integers of that width, so that an outlier widens one group.
const (
	groupLength = 16
	// A wider integer could span nine bytes, so it is stored in 64 bits.
	maxUnalignedWidth = 56
)

// A column holds one integer for each sample of a block.
type column [blockLength]uint64

func getGroupWidth(g *[groupLength]uint64) uint {
	union := g[0] | g[1] | g[2] | g[3] | g[4] | g[5] | g[6] | g[7] | g[8] | g[9] | g[10] | g[11] | g[12] | g[13] | g[14] | g[15]
	if width := uint(bits.Len64(union)); width <= maxUnalignedWidth {
		return width
	}
	return 64
}

// sumWidths returns a number that is proportional to the size of the first count integers. It
// clears the rest of their last group.
func (c *column) sumWidths(count int) (sum uint) {
	clear(c[count:min(count+groupLength, blockLength)])
	for start := 0; start < count; start += groupLength {
		sum += getGroupWidth((*[groupLength]uint64)(c[start:]))
	}
	return sum
}

// encode appends the first count integers. It may clear some that follow.
func (c *column) encode(dst []byte, count int) []byte {
	if c.sumWidths(count) == 0 {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	for start := 0; start < count; start += groupLength {
		group := (*[groupLength]uint64)(c[start:])
		width := getGroupWidth(group)
		dst = slices.Grow(append(dst, byte(width)), len(groupWindow{}))
		if width > 0 {
			packGroup((*groupWindow)(dst[len(dst):cap(dst)]), group, width)
			dst = dst[:len(dst)+int(width)*groupLength/8]
		}
	}
	return dst
}

// packGroup stores a whole word for each integer, because that needs no branch.
func packGroup(packed *groupWindow, group *[groupLength]uint64, width uint) {
	if width == 64 {
		for i, n := range group {
			binary.LittleEndian.PutUint64(packed[8*i:], n)
		}
		return
	}
	var word uint64
	var offset uint
	for _, n := range group {
		start, pendingBits := offset/8%(groupLength*8), offset%8
		word |= n << pendingBits
		binary.LittleEndian.PutUint64(packed[start:start+8], word)
		word >>= (pendingBits + width) & maxUnalignedWidth // the bytes that are complete
		offset += width
	}
}

// decode reads count integers, and returns the bytes that follow them.
func (c *column) decode(data []byte, count int) (rest []byte) {
	if data[0] == 0 {
		clear(c[:count])
		return data[1:]
	}
	data = data[1:]
	for start := 0; start < count; start += groupLength {
		width := uint(data[0])
		size := int(width) * groupLength / 8
		group, packed := (*[groupLength]uint64)(c[start:]), data[1:]
		data = packed[size:]
		if len(packed) >= len(groupWindow{}) {
			unpackGroup(group, (*groupWindow)(packed), width)
			continue
		}
		var padded groupWindow
		copy(padded[:], packed[:size])
		unpackGroup(group, &padded, width)
	}
	return data
}

// A groupWindow has the widest group and a word of padding, so that accesses need no bounds check.
type groupWindow [groupLength*8 + 8]byte

func unpackGroup(group *[groupLength]uint64, packed *groupWindow, width uint) {
	mask, offset := uint64(1)<<width-1, uint(0)
	for i := range group {
		start := offset / 8 % (groupLength * 8)
		group[i] = binary.LittleEndian.Uint64(packed[start:start+8]) >> (offset % 8) & mask
		offset += width
	}
}

func encodeZigzag(n int64) uint64 { return uint64(n<<1 ^ n>>63) }
func decodeZigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }
