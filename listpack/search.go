package listpack

import (
	"encoding/binary"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
)

const wordSize = 8

// A searchKey is a value prepared for comparison with entries. Most entries
// differ in their first byte, and nearly all others in their last eight, where
// numbered keys and keys with a shared prefix differ.
type searchKey struct {
	value string
	size  int    // of its entry
	head  byte   // the first byte of its entry, or the terminator for a long string
	tail  uint64 // the last eight bytes of its entry,
	mask  uint64 // or those of them that are set here
}

// prepare fills in the rest from the value. Setting the value here too would
// make it escape to the heap.
func (key *searchKey) prepare() {
	value, length := key.value, len(key.value)
	integer, isInt := number.ParseInt(value)
	switch {
	case isInt:
		var entry [2 * wordSize]byte
		key.size = packentry.PutInt(entry[headerSize:], integer)
		key.head, key.tail = entry[headerSize], wordBefore(entry[:], headerSize+key.size)
		key.mask = ^uint64(0) << (8 * max(wordSize-key.size, 0))
	case length > packentry.MaxString6:
		key.size, key.head = packentry.StringSize(length), packentry.Terminator
		backlen := key.size - length - packentry.LongHeadSize(length)
		key.tail = binary.LittleEndian.Uint64([]byte(value[length-wordSize:])) >> (8 * backlen)
		key.mask = ^uint64(0) >> (8 * backlen)
	default:
		var text uint64
		if length >= wordSize {
			text = binary.LittleEndian.Uint64([]byte(value[length-wordSize:]))
		} else {
			for i := range length {
				text = text>>8 | uint64(value[i])<<56
			}
		}
		key.size, key.head, key.tail = length+2, packentry.HeadString6|byte(length), text>>8|uint64(length+1)<<56
		key.mask = ^uint64(0) << (8 * max(wordSize-1-length, 0))
	}
}

// wordBefore returns the eight bytes before data[end]. After the header and the
// shortest entry, they are always there.
func wordBefore(data []byte, end int) uint64 {
	return binary.LittleEndian.Uint64(data[end-wordSize : end])
}

// equalsAt completes the comparison with an entry that has the key's size and tail.
func (key *searchKey) equalsAt(data []byte, offset int) bool {
	switch {
	case key.size <= wordSize+1:
		return data[offset] == key.head
	case packentry.IsShortString(key.head):
		return data[offset] == key.head && string(data[offset+1:offset+key.size-1]) == key.value
	default:
		elem, _ := read(data, offset)
		return elem.Equal(key.value)
	}
}

// find returns the offset of the first match from data[offset] on, or -1, and the
// number of entries that it compared before that.
func (key *searchKey) find(data []byte, offset, skip int) (found, skipped int) {
	for end := len(data) - 1; ; skipped++ {
		var scanned int
		switch {
		case key.head == packentry.Terminator:
		case skip <= 0:
			offset, scanned = key.scan(data, offset)
		case skip == 1:
			offset, scanned = key.scanPairs(data, offset)
		default:
			offset, scanned = key.scanGroups(data, offset, skip)
		}
		skipped += scanned
		if offset >= end {
			return -1, skipped
		}
		size := key.size
		if data[offset] != key.head {
			size = packentry.SizeAt(data, offset)
		}
		if size == key.size && wordBefore(data, offset+size)&key.mask == key.tail && key.equalsAt(data, offset) {
			return offset, skipped
		}
		offset += size
		for i := skip; i > 0 && offset < end; i-- {
			offset += packentry.SizeAt(data, offset)
		}
	}
}

// scan skips the entries whose head or tail differs from the key's, and counts
// them. It leaves the rest to find, long strings included.
//
// A walk is a chain of dependent loads. Wherever a branch can determine an
// entry's size, branch prediction lets the processor execute ahead. The loop
// makes no calls, which keeps it in registers.
func (key *searchKey) scan(data []byte, offset int) (next, skipped int) {
	head, size, tail, mask := key.head, key.size, key.tail, key.mask
	for ; uint(offset) < uint(len(data)); skipped++ {
		if first := data[offset]; first != head {
			other := packentry.ShortSize(first)
			if other == 0 {
				break
			}
			offset += other
		} else if wordBefore(data, offset+size)&mask != tail {
			offset += size
		} else {
			break
		}
	}
	return offset, skipped
}

// scanPairs is scan for every other entry. It predicts that the entries between
// have the size of the first of them.
func (key *searchKey) scanPairs(data []byte, offset int) (next, skipped int) {
	head, size, tail, mask := key.head, key.size, key.tail, key.mask
	var predictedHead byte
	predictedSize := int(packentry.ShortSizes[predictedHead])
	for ; uint(offset) < uint(len(data)); skipped++ {
		value := offset + size
		if first := data[offset]; first != head {
			value = offset + packentry.ShortSize(first)
			if value == offset {
				break
			}
		} else if wordBefore(data, value)&mask == tail {
			break
		}
		first := data[value]
		if first == predictedHead {
			offset = value + predictedSize
			continue
		}
		other := packentry.ShortSize(first)
		if other == 0 {
			break
		}
		offset = value + other
		if skipped == 0 {
			predictedHead, predictedSize = first, other
		}
	}
	return offset, skipped
}

// scanGroups is scan for the first of every skip+1 entries.
func (key *searchKey) scanGroups(data []byte, offset, skip int) (next, skipped int) {
	head, size, tail, mask := key.head, key.size, key.tail, key.mask
	for ; uint(offset) < uint(len(data)); skipped++ {
		if data[offset] == head && wordBefore(data, offset+size)&mask == tail {
			break
		}
		next = offset
		for i := skip; i >= 0; i-- {
			entrySize := int(packentry.ShortSizes[data[next]])
			if entrySize == 0 {
				return offset, skipped
			}
			next += entrySize
		}
		offset = next
	}
	return offset, skipped
}

// findBefore is find for the last match that ends at or before data[offset].
func (key *searchKey) findBefore(data []byte, offset int) (found, skipped int) {
	size, tail, mask := key.size, key.tail, key.mask
	for ; offset > headerSize; skipped++ {
		if other := packentry.SizeBefore(data, offset); other != size {
			offset -= other
			continue
		}
		offset -= size
		if wordBefore(data, offset+size)&mask == tail && key.equalsAt(data, offset) {
			return offset, skipped
		}
	}
	return -1, skipped
}
