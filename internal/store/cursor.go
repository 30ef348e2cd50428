package store

import "github.com/minium/minium/internal/store/record"

// A cursor visits the records of a page. The caller may free or move the current one.
type cursor struct {
	entry
	page       *page
	nextOffset int
}

// findRecord returns the offset of the first record from an offset on, or -1.
func (p *page) findRecord(offset int) int {
	for p.liveBytes > 0 && offset < int(p.usedBytes) { // a page with no record has been freed
		gap := record.GapSize(p.data[offset:])
		if gap == 0 {
			return offset
		}
		offset += gap
	}
	return -1
}

func (e *entry) moveTo(p *page, offset int) {
	data := p.data[offset:]
	e.Layout, e.data, e.page, e.address = record.Decode(data), data, p, p.address+uint32(offset)
}

// next moves to the next record, and leaves its hash unset.
func (c *cursor) next() bool {
	offset := c.page.findRecord(c.nextOffset)
	if offset < 0 {
		return false
	}
	c.moveTo(c.page, offset)
	c.nextOffset = offset + c.Size()
	return true
}

// A hashingCursor is a [cursor] for a caller that will update the index for most
// records. It hashes them ahead and prefetches their groups, so that the misses overlap.
// The zero value is at the start of a page.
type hashingCursor struct {
	entry
	hashes        [32]uint64
	offsets       [32]uint16
	taken, filled uint8
	nextOffset    int
}

func (c *hashingCursor) next(s *shard, p *page) bool {
	if c.taken == c.filled && !c.fill(s, p) {
		return false
	}
	c.moveTo(p, int(c.offsets[c.taken]))
	c.hash = c.hashes[c.taken]
	c.taken++
	return true
}

func (c *hashingCursor) fill(s *shard, p *page) bool {
	filled, prefetches := 0, s.store.exceedsCache()
	for offset := p.findRecord(c.nextOffset); offset >= 0 && filled < len(c.hashes); offset = p.findRecord(c.nextOffset) {
		data := p.data[offset:]
		layout := record.Decode(data)
		hash := s.hashKey(layout, data)
		if prefetches {
			s.prefetch(hash)
		}
		c.hashes[filled], c.offsets[filled], c.nextOffset = hash, uint16(offset), offset+layout.Size()
		filled++
	}
	c.taken, c.filled = 0, uint8(filled)
	return filled > 0
}

// exceedsCache reports whether the indexes may be too large for the processor's cache.
func (st *Store) exceedsCache() bool { return st.usage.queues[permanentQueue].Load() > 512<<10 }

// prefetch starts the cache misses that adding or removing a key will incur. It needs
// no lock where reads are optimistic.
func (s *shard) prefetch(hash uint64) {
	s.index.Prefetch(hash)
	if g := s.ghost; g != nil {
		g.prefetch(hash)
	}
}
