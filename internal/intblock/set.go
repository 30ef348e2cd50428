package intblock

import (
	"math"
	"math/rand/v2"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/number"
)

// MaxBlockEntries is the largest number of members in a block.
const MaxBlockEntries = math.MaxUint8

// A Set is a sorted set of integers. Create one with [New]. A nil Set is empty, and
// supports every method that does not add.
type Set struct {
	pages        directory[*page, uint32]
	count        int
	payload      int
	pageBytes    int // the heap of all pages
	blockEntries int
}

var (
	setBytes       = alloc.Of[Set]()
	pageEntryBytes = alloc.SizeOf[entry[*page]]()
)

// New returns an empty Set whose blocks hold up to blockEntries members, which it clamps
// to the range from 1 to [MaxBlockEntries].
func New(blockEntries int) *Set {
	return &Set{blockEntries: min(max(blockEntries, 1), MaxBlockEntries)}
}

// Len returns the number of members.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return s.count
}

// Payload returns the total length of the members in decimal. O(1).
func (s *Set) Payload() int {
	if s == nil {
		return 0
	}
	return s.payload
}

// HeapBytes returns the heap that s holds, its own fields included. O(1).
func (s *Set) HeapBytes() int {
	if s == nil {
		return 0
	}
	return setBytes + alloc.PointerSize(cap(s.pages.entries)*pageEntryBytes) + 4*cap(s.pages.slots) + s.pageBytes
}

// Clone returns an independent copy. O(n).
func (s *Set) Clone() *Set {
	if s == nil {
		return nil
	}
	clone := *s
	clone.pages, clone.pageBytes = s.pages.clone(), 0
	for i, source := range s.pages.entries {
		p := *source.item
		p.blocks, p.data = p.blocks.clone(), alloc.Clone(p.data)
		clone.pages.entries[i].item = &p
		clone.pageBytes += p.getHeapBytes()
	}
	return &clone
}

// A location identifies a block until the next write.
type location struct {
	page                  *page
	pageIndex, blockIndex int
}

func (l location) getBlock() *entry[block] { return &l.page.blocks.entries[l.blockIndex] }

// locate returns the block that owns value, or the first block if value is below its
// base. The set must not be empty.
func (s *Set) locate(value int64) location {
	pages, pageIndex := s.pages.entries, 0
	value = max(value, pages[0].base)
	if len(pages) > 1 {
		pageIndex = s.pages.find(value)
	}
	p := pages[pageIndex].item
	return location{p, pageIndex, p.blocks.find(value)}
}

// search returns the position of the block's first member that is at least value, and
// whether they are equal.
func (l location) search(value int64) (position int, found bool) {
	b := l.getBlock()
	if value < b.base {
		return int(b.item.start), false
	}
	return b.item.search(l.page.data, getDistance(b.base, value))
}

// getNext returns the block after l, if there is one.
func (s *Set) getNext(l location) (next location, ok bool) {
	switch {
	case l.blockIndex+1 < len(l.page.blocks.entries):
		return location{l.page, l.pageIndex, l.blockIndex + 1}, true
	case l.pageIndex+1 < len(s.pages.entries):
		return location{s.pages.entries[l.pageIndex+1].item, l.pageIndex + 1, 0}, true
	}
	return l, false
}

func (l location) isFirst() bool { return l.pageIndex == 0 && l.blockIndex == 0 }

func (s *Set) isLast(l location) bool {
	_, hasNext := s.getNext(l)
	return !hasNext
}

// Has reports whether value is a member.
func (s *Set) Has(value int64) bool {
	if s.Len() == 0 || value < s.pages.entries[0].base {
		return false
	}
	// This is locate and search without their calls, which the compiler does not inline.
	p := s.pages.entries[0].item
	if len(s.pages.entries) > 1 {
		p = s.pages.entries[s.pages.find(value)].item
	}
	b := &p.blocks.entries[p.blocks.find(value)]
	_, found := b.item.search(p.data, getDistance(b.base, value))
	return found
}

// Add adds value and reports whether it is new.
func (s *Set) Add(value int64) bool {
	if s.count == 0 {
		s.addFirst(value)
		return true
	}
	l := s.locate(value)
	position, found := l.search(value)
	if found {
		return false
	}
	p, b := l.page, l.getBlock()
	offset, width := getDistance(b.base, value), int(b.item.width)
	if int(b.item.count) == s.blockEntries || value < b.base || offset > getMaxOffset(width) {
		s.mergeIntoBlock(l, []int64{value})
		return true
	}
	if p.getCapacity(l.blockIndex) < b.item.getSize()+width {
		s.pageBytes -= cap(p.data)
		position -= int(b.item.start)
		p.reserve(l.blockIndex, width)
		position += int(b.item.start)
		s.pageBytes += cap(p.data)
	}
	b.item.insert(p.data, position, offset)
	p.usedBytes += int32(width)
	s.countAdded(value)
	return true
}

func (s *Set) countAdded(value int64) {
	s.count++
	s.payload += number.IntLen(value)
}

// addFirst adds value to an empty set. Its offset is zero, as new data is.
func (s *Set) addFirst(value int64) {
	first := newPage([]blockRef{{newBlock(value, []int64{value}), []byte{0}}})
	s.replacePages(0, 0, first)
	s.pageBytes = first.item.getHeapBytes()
	s.countAdded(value)
}

// Remove removes value and reports whether it was a member.
func (s *Set) Remove(value int64) bool {
	if s.Len() == 0 {
		return false
	}
	l := s.locate(value)
	position, found := l.search(value)
	if !found {
		return false
	}
	s.count--
	if s.count == 0 {
		*s = Set{blockEntries: s.blockEntries}
		return true
	}
	s.payload -= number.IntLen(value)
	p, b := l.page, &l.getBlock().item
	b.remove(p.data, position)
	p.usedBytes -= int32(b.width)
	if int(b.count) < s.getMinEntries(l) {
		s.mergeWithNeighbor(l)
	} else if p.isOversized() {
		s.pageBytes -= cap(p.data)
		p.shrink()
		s.pageBytes += cap(p.data)
	}
	return true
}

// Random returns a member, each as likely as any other, in O(1) expected. The set must
// not be empty.
func (s *Set) Random(source rand.Source) int64 {
	// Draw positions as if every page and block were full, until one is in use.
	pages, blockLimit, entryLimit := s.pages.entries, maxPageBlocks, min(s.blockEntries, s.count)
	if len(pages) == 1 {
		blockLimit = len(pages[0].item.blocks.entries)
	}
	for random := rand.New(source); ; {
		draw := random.Uint64N(uint64(len(pages)) * uint64(blockLimit*entryLimit))
		p, position := pages[draw/uint64(blockLimit*entryLimit)].item, uint32(draw%uint64(blockLimit*entryLimit))
		blockIndex, index := int(position/uint32(entryLimit)), int(position%uint32(entryLimit))
		if blocks := p.blocks.entries; blockIndex < len(blocks) && index < int(blocks[blockIndex].item.count) {
			return blocks[blockIndex].base + int64(blocks[blockIndex].item.getOffset(p.data, index))
		}
	}
}
