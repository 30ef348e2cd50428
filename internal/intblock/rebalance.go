package intblock

import "math"

// A mergeBuffer holds the members of two blocks.
type mergeBuffer [2 * MaxBlockEntries]int64

// getMinEntries returns the number of members below which a block merges with a neighbor.
// The first and the last block may be nearly empty, so that a sequence fills the others.
func (s *Set) getMinEntries(l location) int {
	if l.isFirst() || s.isLast(l) {
		return 1
	}
	return max(s.blockEntries/6, 1)
}

// mergeIntoBlock adds at most s.blockEntries ascending values, for which [Set.locate]
// returns l. It changes the block's base and width, and splits it, as needed.
func (s *Set) mergeIntoBlock(l location, values []int64) {
	// The members are decoded after space for the values, so the merge can be in place.
	var buffer mergeBuffer
	members := l.page.appendMembers(buffer[len(values):len(values)], l.blockIndex)
	isAppend := values[0] > members[len(members)-1] && s.isLast(l)
	isPrepend := values[len(values)-1] < members[0] && l.isFirst()
	merged := buffer[:0]
	for _, value := range values {
		for ; len(members) > 0 && members[0] < value; members = members[1:] {
			merged = append(merged, members[0])
		}
		if len(members) == 0 || members[0] != value {
			merged = append(merged, value)
			s.countAdded(value)
		}
	}
	merged = append(merged, members...)

	// A sequence leaves its blocks almost full. The few members that move to the new
	// block keep one insert and one removal from splitting and merging in turn.
	cut, almostFull := len(merged)/2, s.blockEntries-s.blockEntries/16
	if isAppend {
		cut = almostFull
	} else if isPrepend {
		cut = len(merged) - almostFull
	}
	cut = s.chooseCut(merged, cut)
	base := merged[0]
	if isPrepend {
		base = lowerBase(merged[:cut])
	}
	s.replaceBlocks(l, 1, base, merged, cut)
}

// lowerBase returns a base a little below values that does not widen their offsets, so
// that a descending sequence does not re-encode its block on every insert.
func lowerBase(values []int64) int64 {
	span := getDistance(values[0], values[len(values)-1])
	return values[0] - int64(min(span/8, getMaxOffset(getWidth(span))-span, getDistance(math.MinInt64, values[0])))
}

// mergeWithNeighbor joins the block at l with an adjacent one, or divides their members
// between the two if they do not fit in one.
func (s *Set) mergeWithNeighbor(l location) {
	l.blockIndex = min(l.blockIndex, len(l.page.blocks.entries)-2)
	var buffer mergeBuffer
	members := l.page.appendMembers(l.page.appendMembers(buffer[:0], l.blockIndex), l.blockIndex+1)
	s.replaceBlocks(l, 2, members[0], members, s.chooseCut(members, len(members)/2))
}

// chooseCut returns how many of values go in the first of two blocks: all if they fit,
// and otherwise about preferred, unless a cut at the largest gap saves memory.
func (s *Set) chooseCut(values []int64, preferred int) int {
	count := len(values)
	if count <= s.blockEntries {
		return count
	}
	lowest := count - s.blockEntries
	preferred = min(max(preferred, lowest), s.blockEntries)
	lowest = max(lowest, s.blockEntries/4)
	atGap, largestGap := preferred, uint64(0)
	for cut := lowest; cut <= count-lowest; cut++ {
		if gap := getDistance(values[cut-1], values[cut]); gap > largestGap {
			atGap, largestGap = cut, gap
		}
	}
	getSize := func(cut int) int {
		return cut*getWidth(getDistance(values[0], values[cut-1])) +
			(count-cut)*getWidth(getDistance(values[cut], values[count-1]))
	}
	if getSize(atGap)+count/2 < getSize(preferred) {
		return atGap
	}
	return preferred
}

// replaceBlocks is [page.replaceBlocks] for blockCount blocks from l on. It then splits,
// merges or shrinks the page as needed.
func (s *Set) replaceBlocks(l location, blockCount int, base int64, values []int64, cut int) {
	p := l.page
	s.pageBytes -= p.getHeapBytes()
	p.replaceBlocks(l.blockIndex, l.blockIndex+blockCount, base, values, cut)
	if p.isOversized() {
		p.shrink()
	}
	s.pageBytes += p.getHeapBytes()
	if l.blockIndex == 0 && s.pages.entries[l.pageIndex].base != base {
		s.replacePages(l.pageIndex, l.pageIndex+1, entry[*page]{base, p})
	}

	switch pageCount := len(s.pages.entries); {
	case len(p.blocks.entries) > maxPageBlocks:
		s.rebuildPages(l.pageIndex, l.pageIndex+1)
	case len(p.blocks.entries) < minPageBlocks && pageCount > 1:
		from := min(l.pageIndex, pageCount-2)
		s.rebuildPages(from, from+2)
	}
}

// rebuildPages replaces the pages in [from, to) by one, or by two if their blocks do not fit.
func (s *Set) rebuildPages(from, to int) {
	blocks := make([]blockRef, 0, maxPageBlocks+minPageBlocks)
	for _, old := range s.pages.entries[from:to] {
		blocks = old.item.appendBlockRefs(blocks)
		s.pageBytes -= old.item.getHeapBytes()
	}
	pages := make([]entry[*page], 0, 2)
	if len(blocks) > maxPageBlocks {
		half := len(blocks) / 2
		pages, blocks = append(pages, newPage(blocks[:half])), blocks[half:]
	}
	pages = append(pages, newPage(blocks))
	for _, created := range pages {
		s.pageBytes += created.item.getHeapBytes()
	}
	s.replacePages(from, to, pages...)
}

func (s *Set) replacePages(from, to int, pages ...entry[*page]) {
	s.pages.replace(from, to, pages...)
	s.pages.updateSlots()
}
