package intblock

import "fmt"

// Validate checks the set's invariants. O(n).
func (s *Set) Validate() error {
	if s == nil {
		return nil
	}
	var recomputed Set
	var buffer [MaxBlockEntries]int64
	var last int64
	for pageIndex, root := range s.pages.entries {
		p := root.item
		if err := s.validatePage(pageIndex); err != nil {
			return fmt.Errorf("intblock: page %d: %w", pageIndex, err)
		}
		recomputed.pageBytes += p.getHeapBytes()
		for blockIndex, b := range p.blocks.entries {
			for i, value := range p.appendMembers(buffer[:0], blockIndex) {
				if value < b.base || recomputed.count > 0 && (value <= last || i == 0 && b.base <= last) {
					return fmt.Errorf("intblock: page %d, block %d: member %d with base %d follows member %d",
						pageIndex, blockIndex, value, b.base, last)
				}
				last = value
				recomputed.countAdded(value)
			}
		}
	}
	if s.count != recomputed.count || s.payload != recomputed.payload || s.pageBytes != recomputed.pageBytes {
		return fmt.Errorf("intblock: count, payload and pageBytes are %d, %d and %d, recomputed %d, %d and %d",
			s.count, s.payload, s.pageBytes, recomputed.count, recomputed.payload, recomputed.pageBytes)
	}
	return nil
}

func (s *Set) validatePage(pageIndex int) error {
	root, minBlocks := s.pages.entries[pageIndex], minPageBlocks
	p, blocks := root.item, root.item.blocks.entries
	if len(s.pages.entries) == 1 {
		minBlocks = 1
	}
	if len(blocks) < minBlocks || len(blocks) > maxPageBlocks {
		return fmt.Errorf("block count is %d, expected %d to %d", len(blocks), minBlocks, maxPageBlocks)
	}
	if root.base != blocks[0].base {
		return fmt.Errorf("base is %d, but the first block's is %d", root.base, blocks[0].base)
	}
	usedBytes := 0
	for i := range blocks {
		b, minEntries := &blocks[i].item, s.getMinEntries(location{p, pageIndex, i})
		if count := int(b.count); count < minEntries || count > s.blockEntries {
			return fmt.Errorf("block %d: count is %d, expected %d to %d", i, count, minEntries, s.blockEntries)
		}
		if b.getSize() > p.getCapacity(i) {
			return fmt.Errorf("block %d: size %d exceeds capacity %d", i, b.getSize(), p.getCapacity(i))
		}
		usedBytes += b.getSize()
	}
	if usedBytes != int(p.usedBytes) {
		return fmt.Errorf("usedBytes is %d, recomputed %d", p.usedBytes, usedBytes)
	}
	return nil
}
