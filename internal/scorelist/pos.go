package scorelist

import (
	"iter"
	"math"

	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

// A Leaf is the number of a node that holds entries. The numbers in use run
// from 0 up to [List.Leaves].
type Leaf uint32

// NoLeaf is the destination of a [Move] of entries that are removed.
const NoLeaf Leaf = math.MaxUint32

// A Pos is the position of an entry. It is valid until the list next changes, as
// is a result of [List.Seek]; a method may panic on an invalid one.
type Pos struct {
	Leaf  Leaf
	index int
}

// A Move is a run of entries that change leaves.
type Move struct {
	From, To Leaf

	block      block
	first, end int
}

// MaxMove is the most entries in a [Move], or in a leaf.
const MaxMove = nodeWidth

// Len returns the number of entries.
func (m *Move) Len() int { return m.end - m.first }

// ViewMember returns the i-th member, which aliases the list or buffer.
func (m *Move) ViewMember(buffer *packed.Buffer, i int) []byte {
	return m.block.member(buffer, m.first+i)
}

// A MoveFunc is called for each [Move] that an edit causes. It is called in the
// middle of the edit, and must not use the list. A nil MoveFunc does nothing.
type MoveFunc func(Move)

// notifyMove calls onMove for the entries from first up to end, in the leaf where they now are.
func (l *List) notifyMove(onMove MoveFunc, from, to Leaf, first, end int) {
	if onMove == nil {
		return
	}
	m := Move{From: from, To: to, first: first, end: end}
	if to == NoLeaf {
		to = from
	}
	l.open(&m.block, to)
	onMove(m)
}

// Leaves returns the number of leaves.
func (l *List) Leaves() int {
	if l.length == 0 {
		return 0
	}
	return len(l.levels[0].nodes)
}

// Contents returns the entries of a leaf, as a move from [NoLeaf] into it.
func (l *List) Contents(id Leaf) Move {
	leaf := l.open(new(block), id)
	return Move{NoLeaf, id, *leaf, 0, leaf.len()}
}

// Find looks in one leaf for a member that was inserted with the given tag, and
// returns its position and its score.
func (l *List) Find(id Leaf, tag byte, member string) (p Pos, score float64, ok bool) {
	var (
		b       block
		encoded binaryMember
	)
	l.open(&b, id)
	if l.exceedsCache() {
		b.prefetch(b.data)
	}
	stored := unsafeconv.Bytes(member)
	if b.kind != kindText {
		if !b.encodeMember(&encoded, member) {
			return Pos{}, 0, false
		}
		stored = encoded[:b.memberSize()]
	}
	rowsStart := b.rowsStart()
	for set := b.matchTag(tag); set != 0; set = set.rest() {
		i := set.first()
		start, end := b.rowSpan(i)
		start += rowsStart + int(b.scoreSize)
		current := b.data[start : rowsStart+end]
		if len(current) == 0 {
			current = b.member(nil, i)
		}
		if string(current) == string(stored) {
			return Pos{id, i}, b.codec().decode(loadWord(b.data, start)).float(), true
		}
	}
	return Pos{}, 0, false
}

// ViewTagged yields the member and the score of each entry in a leaf that was inserted
// with the given tag, in no order. A member is valid until the next iteration.
func (l *List) ViewTagged(id Leaf, tag byte) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		var buffer lazyBuffer
		leaf := l.open(new(block), id)
		for set := leaf.matchTag(tag); set != 0; set = set.rest() {
			if i := set.first(); leaf.data[i] == tag && !yield(leaf.member(buffer.getFor(leaf), i), leaf.score(i).float()) {
				break
			}
		}
		buffer.release()
	}
}

// RankAt returns the number of entries before p. It compares nothing.
func (l *List) RankAt(p Pos) int {
	rank, n := p.index, l.leaf(p.Leaf)
	for h := 1; h < len(l.levels); h++ {
		lv := &l.levels[h]
		rank += lv.childTables[n.parent].countBefore(int(n.slot))
		n = &lv.nodes[n.parent]
	}
	return rank
}

// Seek returns the leaf where an entry belongs, in O(log n), and prefetches it.
// The score is not NaN.
func (l *List) Seek(member string, score float64) Leaf {
	if l.length == 0 {
		return 0
	}
	return l.descend(key{toSortable(score), member})
}

// SeekFrom is [List.Seek] for an entry that probably belongs in the given leaf.
func (l *List) SeekFrom(id Leaf, member string, score float64) Leaf {
	k, leaf := key{toSortable(score), member}, l.open(new(block), id)
	if leaf.score(0) < k.score && k.score < leaf.score(leaf.len()-1) {
		return id
	}
	return l.descend(k)
}

// InsertInto adds an entry, which must be new, to the leaf that [List.Seek]
// returned for it. The tag is any byte that helps [List.Find] distinguish
// members. onMove is called for the new entry only if it moves out of that leaf.
func (l *List) InsertInto(id Leaf, member string, score float64, tag byte, onMove MoveFunc) {
	k, p := key{toSortable(score), member}, Pos{Leaf: id}
	var b block
	if l.length > 0 {
		p.index = l.open(&b, id).search(k, equalIsAfter)
	}
	l.insert(&b, p, new(newRecord(k, tag)), onMove)
}

// RemoveAt deletes the entry at p. onMove is called only for other entries.
func (l *List) RemoveAt(p Pos, onMove MoveFunc) {
	l.removeEntries(p, p.index+1)
	l.shrink(0, uint32(p.Leaf), onMove)
}

// Rescore gives member, the entry at from, a new score, and moves it to the leaf
// that [List.Seek] returned for that score. onMove is called for this entry only
// if it moves out of that leaf. member must not alias the list.
func (l *List) Rescore(from Pos, id Leaf, member string, score float64, onMove MoveFunc) {
	leaf, target := l.open(new(block), from.Leaf), l.open(new(block), id)
	k := key{toSortable(score), member}
	to := Pos{id, target.search(k, equalIsAfter)}
	if from.Leaf == to.Leaf {
		if !leaf.acceptsScore(k.score) {
			stats := newRowStats(leaf.allRows())
			stats.addScore(k.score)
			l.widen(leaf, 0, uint32(id), &stats)
		}
		l.editCount++
		leaf.setScore(from.index, k.score)
		leaf.moveEntry(from.index, to.index)
		return
	}
	r := record{score: k.score, inline: member, tag: leaf.data[from.index]}
	if leaf.isLong(from.index) {
		r.inline, r.long = "", leaf.long.members[from.index]
	}
	l.insertEntry(target, to, &r)
	l.removeEntries(from, from.index+1)
	l.splitIfFull(0, uint32(to.Leaf), to.index, onMove) // renumbers no leaf, so it goes first
	l.shrink(0, uint32(from.Leaf), onMove)
}
