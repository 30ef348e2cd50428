package scorelist

import (
	"math"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/packed"
)

// A List is an ordered set of entries, each a member and its score. The same
// member may be present with several scores. It holds fewer than 2³² entries.
//
// The zero value is an empty list. A List must not be copied: use [List.Clone].
type List struct {
	levels      []level // the leaves first; the last has one node, the root
	length      int
	memberBytes int
	blocks      blockTotals
	tableBytes  int  // the heap that the levels hold besides; see updateTableBytes
	editCount   uint // a modification count, which makes an iterator find its position again
	packing     Packing
	drainedEnd  direction // where an outermost leaf has emptied since the last split, or zero
}

// blockTotals holds sums over the blocks of all nodes.
type blockTotals struct {
	heapBytes                   int
	packedScores, packedMembers uint32 // numbers of entries
}

// add adds b to the totals if sign is 1, and subtracts it if sign is -1.
func (t *blockTotals) add(b *block, sign int) {
	t.heapBytes += sign * b.heapBytes()
	if b.scoreSize != wordSize {
		t.packedScores += uint32(sign * b.len())
	}
	if b.kind != kindText {
		t.packedMembers += uint32(sign * b.len())
	}
}

// SetPacking sets the limits for the leaves that are formatted from now on.
func (l *List) SetPacking(p Packing) { l.packing = p }

// CountPacked returns the numbers of entries whose score, and whose member, is packed.
func (l *List) CountPacked() (scores, members int) {
	return int(l.blocks.packedScores), int(l.blocks.packedMembers)
}

// Len returns the number of entries.
func (l *List) Len() int { return l.length }

// Payload returns the bytes of all members, and eight for each score.
func (l *List) Payload() int { return l.memberBytes + l.length*wordSize }

// HeapBytes returns the heap that the list holds, apart from the List itself.
func (l *List) HeapBytes() int { return l.blocks.heapBytes + l.tableBytes }

// updateTableBytes must follow a change to the levels' tables.
func (l *List) updateTableBytes() { l.tableBytes = l.countTables() }

func (l *List) countTables() int {
	total := alloc.PointerSize(cap(l.levels) * levelSize)
	for i := range l.levels {
		total += l.levels[i].heapBytes()
	}
	return total
}

// Clone returns a copy that shares no memory with l.
func (l *List) Clone() *List {
	c := *l
	c.levels = make([]level, len(l.levels))
	for h := range l.levels {
		c.levels[h] = l.levels[h].clone()
	}
	c.updateTableBytes()
	return &c
}

// Insert adds an entry in O(log n). It reports false, and changes nothing, if
// the entry is present or the score is NaN.
func (l *List) Insert(member string, score float64) bool {
	p, found := l.findEntry(member, score)
	if found || math.IsNaN(score) {
		return false
	}
	l.InsertInto(p.Leaf, member, score, 0, nil)
	return true
}

// Remove deletes an entry in O(log n), and reports whether it was present.
func (l *List) Remove(member string, score float64) bool {
	p, found := l.findEntry(member, score)
	if found {
		l.RemoveAt(p, nil)
	}
	return found
}

// RemoveRanks deletes the entries with ranks from from up to, but not including,
// to. Ranks outside the list are ignored. It costs one search for each leaf
// that it touches. onMove, which may be nil, is called for the deleted entries too.
func (l *List) RemoveRanks(from, to int, onMove MoveFunc) {
	from, to = max(from, 0), min(to, l.length)
	for from < to {
		p := l.locate(from)
		end := p.index + min(to-from, l.leaf(p.Leaf).len()-p.index)
		l.notifyMove(onMove, p.Leaf, NoLeaf, p.index, end)
		l.removeEntries(p, end)
		l.shrink(0, uint32(p.Leaf), onMove)
		to -= end - p.index
	}
}

// Clear deletes every entry in O(1).
func (l *List) Clear() { *l = List{editCount: l.editCount + 1, packing: l.packing} }

// Rank returns the number of entries before the given one, in O(log n), and
// whether that is present.
func (l *List) Rank(member string, score float64) (rank int, ok bool) {
	p, found := l.findEntry(member, score)
	if !found {
		return 0, false
	}
	return l.RankAt(p), true
}

// At returns a copy of the entry of a rank, counted from 0, in O(log n). ok is false
// for a rank outside the list.
func (l *List) At(rank int) (member string, score float64, ok bool) {
	var leaf block
	i, ok := l.openRank(&leaf, rank)
	if !ok {
		return "", 0, false
	}
	return string(leaf.member(new(packed.Buffer), i)), leaf.score(i).float(), true
}

// ViewAt is [List.At] with a member that is valid until the list changes. It allocates
// only for a member that is stored in binary.
func (l *List) ViewAt(rank int) (member []byte, score float64, ok bool) {
	var leaf block
	i, ok := l.openRank(&leaf, rank)
	if !ok {
		return nil, 0, false
	}
	return leaf.viewMember(i), leaf.score(i).float(), true
}

// ScoreAt is [List.At] without the member.
func (l *List) ScoreAt(rank int) (score float64, ok bool) {
	var leaf block
	i, ok := l.openRank(&leaf, rank)
	if !ok {
		return 0, false
	}
	return leaf.score(i).float(), true
}

// openRank makes leaf a view of the block that holds rank, and returns the index in it.
func (l *List) openRank(leaf *block, rank int) (index int, ok bool) {
	if rank < 0 || rank >= l.length {
		return 0, false
	}
	p := l.locate(rank)
	l.open(leaf, p.Leaf)
	return p.index, true
}

func (l *List) leaf(id Leaf) *node { return &l.levels[0].nodes[id] }

// open is [level.open] for a leaf.
func (l *List) open(b *block, id Leaf) *block { return l.levels[0].open(b, uint32(id)) }
