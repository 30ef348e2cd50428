package scorelist

import "github.com/minium/minium/internal/simd"

// exceedsCache reports whether a leaf is unlikely to be in the CPU cache.
func (l *List) exceedsCache() bool { return l.blocks.heapBytes > 256<<10 }

// prefetch starts to load a leaf, where a search would wait for its cache lines
// one after another.
func (l *List) prefetch(id Leaf) {
	if l.exceedsCache() {
		l.levels[0].prefetch(uint32(id))
	}
}

// prefetchBeyond starts to load the leaf that a walk will reach after this one.
func (l *List) prefetchBeyond(id Leaf, d direction) {
	if next, ok := l.neighbour(0, uint32(id), d); ok {
		l.prefetch(next)
	}
}

func (lv *level) prefetch(id uint32) { lv.nodes[id].prefetch(lv.bytes(id)) }

func (s *blockLayout) prefetch(data []byte) {
	// Above this size, loading every row takes longer than missing the few that a search reads.
	const maxPrefetchBytes = 1536
	if len(data) > maxPrefetchBytes {
		data = data[:s.rowsStart()]
	} else if s.stride != 0 {
		data = data[:s.rowsStart()+s.len()*int(s.stride)]
	}
	simd.PrefetchBytes(data)
}

// prefetchRun starts to load the first few leaves that n entries from p on span.
func (l *List) prefetchRun(p Pos, n int) {
	if !l.exceedsCache() || l.isRoot(0) {
		return
	}
	const maxLeaves = 4
	leaf := l.leaf(p.Leaf)
	f, slot := l.childTable(1, leaf.parent), int(leaf.slot)
	limit := min(slot+maxLeaves, l.node(1, leaf.parent).len())
	for n += p.index; n > 0 && slot < limit; slot++ {
		l.levels[0].prefetch(f.children[slot])
		n -= int(f.counts[slot])
	}
}

// PrefetchTagged starts to load what a [List.Find] in each leaf, with the tag of
// the same index, is likely to read. A few dozen at a time is best.
func (l *List) PrefetchTagged(ids []Leaf, tags []byte) {
	if !l.exceedsCache() {
		return
	}
	leaves := &l.levels[0]
	for _, id := range ids {
		simd.PrefetchBytes(leaves.bytes(uint32(id))[:max(l.leaf(id).rowsStart(), nodeWidth)])
	}
	var b block
	for i, id := range ids {
		leaves.open(&b, uint32(id))
		start, end := b.memberSpan(min(b.matchTag(tags[i]).first(), b.len()-1))
		simd.PrefetchBytes(b.data[start-wordSize : end])
	}
}
