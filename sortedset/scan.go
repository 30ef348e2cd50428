package sortedset

import (
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/unsafeconv"
)

// Scan visits about count members, in the order of their hashes, and returns the
// cursor for the next call. A scan starts at cursor 0 and ends when it returns
// 0. However the set changes between calls, it visits no member twice, and every
// member that exists for the whole scan. Cursors are less than 2⁴⁸.
//
// visit gets copies of the members, and must not change the set.
func (s *Set) Scan(cursor uint64, count int, visit func(member string, score float64)) (next uint64) {
	var copier unsafeconv.Copier
	return s.ViewScan(cursor, count, func(member []byte, score float64) { visit(copier.String(member), score) })
}

// ViewScan is [Set.Scan] with borrowed members, and does not allocate.
func (s *Set) ViewScan(cursor uint64, count int, visit func(member []byte, score float64)) (next uint64) {
	if s.Len() == 0 {
		return 0
	}
	for count = max(count, 1); ; {
		g := s.index.At(hashtab.CursorHash(cursor))
		first, last, next := g.ScanRange(cursor, count)
		for slot, r := range g.Between(first, last) {
			if prefix := g.prefix(r); first <= prefix && prefix <= last {
				count -= s.visitSlot(g, slot, visit)
			}
		}
		cursor = next
		if count <= 0 || cursor == 0 {
			return cursor
		}
	}
}

// visitSlot visits the members of a slot, and returns their number. That is one,
// except that the first of several equal slots represents them all.
func (s *Set) visitSlot(g *segment, slot hashtab.Slot, visit func([]byte, float64)) (visited int) {
	r := *g.Value(slot)
	tag, _ := g.Tag(slot)
	hash, leaf := g.prefix(r)|uint64(tag), g.leaf(r)
	if g.slotOf(hash, leaf) != slot {
		return 0
	}
	for member, score := range s.list.ViewTagged(leaf, tag) {
		if s.hash(unsafeconv.String(member))&prefixMask == g.prefix(r) {
			visit(member, score)
			visited++
		}
	}
	return visited
}
