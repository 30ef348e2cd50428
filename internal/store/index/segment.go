package index

import "github.com/minium/minium/internal/hashtab"

// A segment holds the addresses for one span of hashes. Its groups and span never
// change, so a concurrent reader that has the pointer stays in bounds.
type segment struct {
	// slots is set only in the root of several segments. It is the directory's slice,
	// which a reader could see torn if it were not behind a pointer.
	slots  []*segment
	groups []byte
	span   hashtab.Span

	count              int
	minCount, maxCount int // at which it is resized
	mapped             bool
}

// emptySegment is shared by all empty indexes. Its maxCount of zero keeps it unwritten.
var emptySegment = &segment{groups: make([]byte, groupSize)}

// home returns the offset of a group. It rises with hash, which gives scans their order.
func (s *segment) home(hash uint64) int {
	return int(hash<<(s.span.Depth&63)>>32*uint64(len(s.groups)/groupSize)>>32) * groupSize
}

func (s *segment) groupAt(offset int) *Group { return (*Group)(s.groups[offset : offset+groupSize]) }

func (s *segment) next(offset int) int {
	offset += groupSize
	if offset == len(s.groups) {
		return 0
	}
	return offset
}

func (s *segment) insert(hash uint64, address uint32) {
	s.count++
	for offset := s.home(hash); ; offset = s.next(offset) {
		g := s.groupAt(offset)
		if empty := g.match(emptyTag); empty != 0 {
			slot := empty.first()
			g[slot] = tagOf(hash)
			g.setAddress(slot, address)
			return
		}
		g.addOverflow(hash, +1)
	}
}

func (s *segment) locate(hash uint64, address uint32) (offset, slot int) {
	offset = s.home(hash)
	for left := len(s.groups); left > 0; offset, left = s.next(offset), left-groupSize {
		g := s.groupAt(offset)
		for slots := g.Match(hash); slots != 0; slots = slots.rest() {
			slot = slots.first()
			if g.address(slot) == address {
				return offset, slot
			}
		}
	}
	panic("index: the address is not in the index")
}

func (s *segment) remove(hash uint64, address uint32) {
	s.count--
	found, slot := s.locate(hash, address)
	s.groupAt(found)[slot] = emptyTag
	for offset := s.home(hash); offset != found; offset = s.next(offset) {
		s.groupAt(offset).addOverflow(hash, -1)
	}
}

func (s *segment) free(owner Owner) {
	if s != emptySegment {
		owner.FreeBlock(s.groups, s.mapped)
	}
}
