package jsontree

import (
	"encoding/binary"

	"github.com/minium/minium/internal/unsafeconv"
)

// The first byte of a member is the code of its name. Codes below firstOwnCode are shared.
const (
	firstOwnCode = 128
	literalCode  = 255
)

// The limits of a list of names. Any other name is stored in each member that has it.
const (
	maxNameCount = 127
	maxNameLen   = 64
	maxNameBytes = 2 << 10
)

// A nameList is a count, the 16-bit offset of the end of each name, and the names.
type nameList []byte

func (l nameList) count() int { return int(l[0]) }

// findStart returns the offset of a name, or the size of the list for the index count.
func (l nameList) findStart(index int) int {
	if index == 0 {
		return 1 + 2*l.count()
	}
	return l.findEnd(index - 1)
}

func (l nameList) size() int { return l.findStart(l.count()) }

func (l nameList) get(index int) []byte { return l[l.findStart(index):l.findEnd(index)] }

func (l nameList) findEnd(index int) int { return int(l[2*index+1]) | int(l[2*index+2])<<8 }

// sizeOfName returns the size of the name that a member starts with.
func sizeOfName(member []byte) int {
	if member[0] != literalCode {
		return 1
	}
	_, size := readLiteralName(member)
	return size
}

func readLiteralName(member []byte) (name []byte, size int) {
	length, width := binary.Uvarint(member[1:])
	size = 1 + width + int(length)
	return member[1+width : size], size
}

func (d *Document) readName(member []byte) (name []byte, size int) {
	switch code := int(member[0]); {
	case code < firstOwnCode:
		return d.shared.list.get(code), 1
	case code < literalCode:
		return d.ownNames().get(code - firstOwnCode), 1
	}
	return readLiteralName(member)
}

// hashName needs no seed, because a collision costs at most [maxNameCount] comparisons.
func hashName(name string) uint32 {
	const multiplier = 0x9e3779b97f4a7c15
	text, hash := unsafeconv.Bytes(name), uint64(len(name))
	switch length := len(text); {
	case length >= 8:
		for offset := 0; offset < min(length-8, maxNameLen); offset += 8 {
			hash = (hash ^ binary.LittleEndian.Uint64(text[offset:])) * multiplier
			hash ^= hash >> 32
		}
		hash ^= binary.LittleEndian.Uint64(text[length-8:])
	case length >= 4:
		hash += uint64(binary.LittleEndian.Uint32(text))<<32 | uint64(binary.LittleEndian.Uint32(text[length-4:]))
	case length > 0:
		hash |= uint64(text[0])<<8 | uint64(text[length/2])<<16 | uint64(text[length-1])<<24
	}
	hash *= multiplier
	return uint32((hash ^ hash>>32) * multiplier >> 32)
}

// nameSlots is a hash table of the indexes of names, plus one.
type nameSlots [256]uint8

func (slots *nameSlots) insert(hash uint32, index int) {
	slot := uint8(hash)
	for slots[slot] != 0 {
		slot++
	}
	slots[slot] = uint8(index + 1)
}

// A nameSet collects the names of a list.
type nameSet struct {
	text  []byte
	ends  [maxNameCount + 1]uint16 // after a zero
	count int
	slots nameSlots
}

func (s *nameSet) reset() { s.text, s.count, s.slots = s.text[:0], 0, nameSlots{} }

func (s *nameSet) get(index int) []byte { return s.text[s.ends[index]:s.ends[index+1]] }

// find returns the index of a name, or -1.
func (s *nameSet) find(name string, hash uint32) int {
	for slot := uint8(hash); s.slots[slot] != 0; slot++ {
		if index := int(s.slots[slot]) - 1; string(s.get(index)) == name {
			return index
		}
	}
	return -1
}

// add returns the index of a new name, or -1 if it exceeds a limit.
func (s *nameSet) add(name string, hash uint32) int {
	if s.count == maxNameCount || len(name) > maxNameLen || len(s.text)+len(name) > maxNameBytes {
		return -1
	}
	s.slots.insert(hash, s.count)
	s.text = append(s.text, name...)
	s.count++
	s.ends[s.count] = uint16(len(s.text))
	return s.count - 1
}

func (s *nameSet) addList(list nameList) {
	for index := range list.count() {
		name := unsafeconv.String(list.get(index))
		s.add(name, hashName(name))
	}
}

func (s *nameSet) listSize() int { return 1 + 2*s.count + len(s.text) }

func (s *nameSet) appendList(dst []byte) []byte {
	dst = append(dst, byte(s.count))
	for _, end := range s.ends[1 : s.count+1] {
		dst = binary.LittleEndian.AppendUint16(dst, uint16(1+2*s.count)+end)
	}
	return append(dst, s.text...)
}
