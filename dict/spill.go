package dict

import (
	"encoding/binary"
	"iter"

	"github.com/minium/minium/internal/alloc"
)

// getSpill follows the reference at offset ref of the arena.
func (s *segment) getSpill(ref int) *[]byte {
	return &s.spills[binary.LittleEndian.Uint16(s.data[ref:])]
}

func (s *segment) addSpill(ref int, spill []byte) {
	binary.LittleEndian.PutUint16(s.data[ref:], uint16(len(s.spills)))
	s.spills = append(s.spills, spill)
	s.spillCount++
}

// deleteSpills releases the spills of e, and the list with the last one. It returns the
// heap bytes that this frees.
func (s *segment) deleteSpills(e entry) (freedBytes int) {
	freedBytes = s.heapBytes()
	for ref := range e.spillRefs() {
		freedBytes += alloc.Size(len(*s.getSpill(ref)))
		*s.getSpill(ref) = nil
		s.spillCount--
	}
	if s.spillCount == 0 {
		s.spills = nil
	}
	return freedBytes - s.heapBytes()
}

// spillRefs yields the offset of each of the entry's references to a spill.
func (e entry) spillRefs() iter.Seq[int] {
	return func(yield func(int) bool) {
		if e.classes.key() == classSpilled && !yield(e.key) {
			return
		}
		if e.classes.value() == classSpilled {
			yield(e.value)
		}
	}
}

// takeSpills renumbers the references of e, which are still indexes in oldSpills.
func (s *segment) takeSpills(e entry, oldSpills [][]byte) {
	for ref := range e.spillRefs() {
		s.addSpill(ref, oldSpills[binary.LittleEndian.Uint16(s.data[ref:])])
	}
}

// writeSpilled fills an entry whose key or value is spilled, and returns the heap bytes
// that this allocates.
func (s *segment) writeSpilled(e entry, key hashedKey, value element) (allocatedBytes int) {
	oldBytes := s.heapBytes()
	s.writeElement(e.key, key.element)
	if key.class == classSpilled {
		binary.LittleEndian.PutUint64(s.data[e.key+spillRefSize:], key.hash)
	}
	s.writeElement(e.value, value)
	for ref := range e.spillRefs() {
		allocatedBytes += alloc.Size(len(*s.getSpill(ref)))
	}
	return allocatedBytes + s.heapBytes() - oldBytes
}

func (s *segment) writeElement(offset int, el element) {
	if el.class != classSpilled {
		copy(s.data[offset:], el.data)
		return
	}
	spill := make([]byte, len(el.data))
	copy(spill, el.data)
	s.addSpill(offset, spill)
}

// takeAllSpills is takeSpills for every entry, into a new list.
func (s *segment) takeAllSpills(oldSpills [][]byte) {
	if len(oldSpills) == 0 {
		return
	}
	s.spills, s.spillCount = nil, 0
	for _, e := range s.entries() {
		s.takeSpills(e, oldSpills)
	}
}
