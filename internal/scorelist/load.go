package scorelist

import (
	"math"
	"slices"
	"strings"

	"github.com/minium/minium/internal/unsafeconv"
)

// A Loader fills an empty list with entries in ascending or in descending order.
// It does no searches, and allocates each leaf once, full and at its final size.
// The list must not be used until [Loader.Finish].
type Loader struct {
	list       *List
	direction  direction // 0 until there are two entries
	pending    []record  // the next leaf's entries, in order of arrival
	text       []byte    // which their inline members alias
	needsArena bool
}

// SetSizeHint sets the expected number of entries. If the list will then have an
// arena, it starts with one, so that no leaf is allocated twice.
func (ld *Loader) SetSizeHint(entryCount int) {
	ld.needsArena = entryCount/(nodeWidth-1) > arenaStartLeaves
}

// Load returns a Loader for the list, which it clears.
func (l *List) Load() Loader {
	l.Clear()
	return Loader{list: l}
}

// Add adds an entry if it continues the order so far, and reports whether it
// did. The tag is that of [List.InsertInto].
func (ld *Loader) Add(member string, score float64, tag byte) bool {
	k := key{toSortable(score), member}
	if math.IsNaN(score) || !ld.continuesOrder(k) {
		return false
	}
	if len(ld.pending) == nodeWidth-1 {
		ld.flush(nodeWidth - 1)
	}
	r := newRecord(k, tag)
	if ld.pending == nil {
		ld.pending, ld.text = make([]record, 0, nodeWidth-1), make([]byte, 0, nodeWidth*len(r.inline))
	}
	ld.text = append(ld.text, r.inline...)
	r.inline = unsafeconv.String(ld.text[len(ld.text)-len(r.inline):])
	ld.pending = append(ld.pending, r)
	return true
}

func (ld *Loader) continuesOrder(k key) bool {
	if len(ld.pending) == 0 {
		return ld.list.length == 0
	}
	last, d := &ld.pending[len(ld.pending)-1], up
	switch {
	case k.score < last.score:
		d = down
	case k.score == last.score:
		d = direction(strings.Compare(k.member, last.key().member))
	}
	if ld.direction == 0 {
		ld.direction = d
	}
	return d != 0 && d == ld.direction
}

// Finish completes the list, and reports whether its entries were in descending order.
func (ld *Loader) Finish() (descending bool) {
	if n := len(ld.pending); n > 0 {
		ld.flush(addHeadroom(n))
	}
	return ld.direction == down
}

// flush makes the pending entries a leaf, with the given capacity.
func (ld *Loader) flush(capacity int) {
	l, records := ld.list, ld.pending
	if ld.direction == down {
		slices.Reverse(records)
	}
	if l.length == 0 {
		l.levels = make([]level, 1)
		if ld.needsArena {
			l.levels[0].arena = new(arena)
		}
	} else if l.isRoot(0) {
		l.addRoot()
	}
	id, stats := l.levels[0].add(true), newRowStats()
	for i := range records {
		stats.addRecord(&records[i])
	}
	l.rebuild(0, id, stats.planBlock(l.packing, nil), capacity)
	b := l.open(new(block), Leaf(id))
	l.blocks.add(b, -1)
	b.fill(records)
	l.levels[0].save(id, b)
	l.blocks.add(b, 1)
	l.memberBytes += b.memberBytes(0, b.len())
	l.attach(id, ld.direction)
	l.updateTableBytes()
	ld.pending, ld.text = ld.pending[:0], ld.text[:0]
}

// attach puts a new leaf beyond all others, and counts its entries.
func (l *List) attach(id uint32, d direction) {
	n := l.node(0, id).len()
	if l.length == 0 {
		l.length = n
		return
	}
	outermost, side := l.lastLeaf(), 1
	low, high := outermost, Leaf(id)
	if d == down {
		outermost, side = l.firstLeaf(), 0
		low, high = Leaf(id), outermost
	}
	bound := l.boundBetween(low, high)
	parent, slot := l.leaf(outermost).parent, int(l.leaf(outermost).slot)+side
	l.link(1, parent, slot, id, bound)
	l.updateCounts(l.node(0, id), n)
	l.splitIfFull(1, parent, slot, nil)
}
