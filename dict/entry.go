package dict

import "encoding/binary"

// maxArenaElement is the length of the longest key or value that is not spilled.
const maxArenaElement = 1<<9 - 1

// An arena is a sequence of items, distinguished by their first byte:
//
//	0kkkkkvv                     key, value    an entry of text with short lengths
//	10KKVVkv  kkkkkkkk vvvvvvvv  key, value    an entry with classes and 9-bit lengths
//	11nnnnnn                                   a gap of n bytes
//	11000000  nnnnnnnn nnnnnnnn                a longer gap
//
// A spilled element is stored as its index in the segment's spills, followed for a
// key by its hash, which is then computed only once.
const (
	longHeader = 0x80
	gapHeader  = 0xc0

	maxShortKey   = 1<<5 - 1
	maxShortValue = 1<<2 - 1
	maxShortGap   = 1<<6 - 1

	longHeaderSize = 3
	spillRefSize   = 2
	spilledKeySize = spillRefSize + 8
)

// A classPair is the class of a key and that of its value. Zero means both are text.
type classPair uint8

func (p classPair) key() class     { return class(p >> classBits) }
func (p classPair) value() class   { return class(p & classMask) }
func (p classPair) hasSpill() bool { return p&(p>>1)&0b0101 != 0 }

// countPacked returns 1 if the key or the value is packed, and otherwise 0.
func (p classPair) countPacked() int { return int(min((p^p>>1)&0b0101, 1)) }

// A shape is what an entry's header records: its classes and two stored lengths.
// It is one word, so that comparing two takes one instruction.
type shape uint32

func makeShape(classes classPair, keyLen, valueLen int) shape {
	return shape(classes)<<24 | shape(keyLen)<<12 | shape(valueLen)
}

// getShape returns the shape of an entry for key and value.
func getShape(key, value element) shape {
	keyLen, valueLen := len(key.data), len(value.data)
	if key.class == classSpilled {
		keyLen = spilledKeySize
	}
	if value.class == classSpilled {
		valueLen = spillRefSize
	}
	return makeShape(classPair(key.class<<classBits|value.class), keyLen, valueLen)
}

func (sh shape) classes() classPair { return classPair(sh >> 24) }
func (sh shape) keyLen() int        { return int(sh >> 12 & maxArenaElement) }
func (sh shape) valueLen() int      { return int(sh & maxArenaElement) }
func (sh shape) dataSize() int      { return sh.keyLen() + sh.valueLen() }

// hasTextKey reports whether the key is text of keyLen bytes.
func (sh shape) hasTextKey(keyLen int) bool { return int(sh&^(classMask<<24)>>12) == keyLen }

// size returns the bytes of an entry with its header.
func (sh shape) size() int { return sh.headerSize() + sh.dataSize() }

func (sh shape) headerSize() int {
	if sh&^(maxShortKey<<12|maxShortValue) == 0 {
		return 1
	}
	return longHeaderSize
}

// locate returns the entry of this shape whose key starts at keyOffset.
func (sh shape) locate(keyOffset int) entry {
	valueOffset := keyOffset + sh.keyLen()
	return entry{keyOffset, valueOffset, valueOffset + sh.valueLen(), sh.classes()}
}

// An entry is the offsets of one entry's parts in its segment's data.
type entry struct {
	key, value, end int
	classes         classPair
}

func (e entry) shape() shape { return makeShape(e.classes, e.value-e.key, e.end-e.value) }

// headerClasses has the classes for each first byte of a header.
var headerClasses = func() (table [256]classPair) {
	for header := longHeader; header < gapHeader; header++ {
		table[header] = classPair((header - longHeader) >> 2)
	}
	return table
}()

// readHeader is on every path. headerClasses keeps it small enough to inline.
func readHeader(data []byte, start int) entry {
	header := int(data[start])
	key, keyLen, valueLen := start+1, header>>2, header&maxShortValue
	if header >= longHeader {
		key, keyLen, valueLen = key+2, header&2<<7|int(data[key]), header&1<<8|int(data[key+1])
	}
	return entry{key, key + keyLen, key + keyLen + valueLen, headerClasses[header]}
}

// writeHeader starts an entry of shape sh at start.
func writeHeader(data []byte, start int, sh shape) entry {
	keyLen, valueLen := sh.keyLen(), sh.valueLen()
	if sh.headerSize() == 1 {
		data[start] = byte(keyLen<<2 | valueLen)
		return sh.locate(start + 1)
	}
	data[start] = longHeader | byte(sh.classes())<<2 | byte(keyLen>>8<<1|valueLen>>8)
	data[start+1], data[start+2] = byte(keyLen), byte(valueLen)
	return sh.locate(start + longHeaderSize)
}

// skipGaps returns the start of the first entry from offset on, or the arena's length.
func skipGaps(arena []byte, offset int) int {
	for offset < len(arena) && arena[offset] >= gapHeader {
		if size := int(arena[offset] & maxShortGap); size > 0 {
			offset += size
		} else {
			offset += int(binary.LittleEndian.Uint16(arena[offset+1:]))
		}
	}
	return offset
}

// writeGap makes all of gap one gap.
func writeGap(gap []byte) {
	switch {
	case len(gap) > maxShortGap:
		gap[0] = gapHeader
		binary.LittleEndian.PutUint16(gap[1:], uint16(len(gap)))
	case len(gap) > 0:
		gap[0] = gapHeader | byte(len(gap))
	}
}
