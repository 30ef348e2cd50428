package scorelist

import (
	"iter"
	"sync"

	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

// ViewAscend yields the entries whose rank is from or more, lowest first. A member is
// valid until the next iteration or change. If the loop's body changes the list, the
// loop continues with whichever entry then has the next rank.
func (l *List) ViewAscend(from int) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) { l.walk(from, up, yield) }
}

// ViewDescend yields the entries whose rank is from or less, highest first. It is
// otherwise like [List.ViewAscend].
func (l *List) ViewDescend(from int) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) { l.walk(from, down, yield) }
}

// CopyMembers yields entries with copies of their members, which may share allocations
// of up to 4 KiB.
func CopyMembers(entries iter.Seq2[[]byte, float64]) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		var copier unsafeconv.Copier
		entries(func(member []byte, score float64) bool { return yield(copier.String(member), score) })
	}
}

func (l *List) walk(from int, d direction, yield func([]byte, float64) bool) {
	var lazy lazyBuffer
	defer lazy.release()
	c := cursor{list: l, rank: from, direction: d}
	for c.nextLeaf() {
		if !c.yieldLeaf(lazy.getFor(&c.block), yield) {
			return
		}
	}
}

// A lazyBuffer is the decoding buffer of an iterator. Bytes passed to a yield function
// escape to the heap, so the buffer comes from a pool, when a leaf first needs it.
type lazyBuffer struct{ buffer *packed.Buffer }

var bufferPool = sync.Pool{New: func() any { return new(packed.Buffer) }}

func (z *lazyBuffer) getFor(b *block) *packed.Buffer {
	if z.buffer == nil && b.kind != kindText {
		z.buffer = bufferPool.Get().(*packed.Buffer)
	}
	return z.buffer
}

func (z *lazyBuffer) release() {
	if z.buffer != nil {
		bufferPool.Put(z.buffer)
	}
}

// A cursor is an iterator's position. Its rank is always valid; the other fields
// are valid until the list is edited.
type cursor struct {
	Pos
	list      *List
	block     block
	rank      int
	direction direction
	editCount uint
}

// nextLeaf moves to the leaf that holds the cursor's rank, if there is one.
func (c *cursor) nextLeaf() bool {
	l := c.list
	if c.direction == up {
		c.rank = max(c.rank, 0)
	} else {
		c.rank = min(c.rank, l.length-1)
	}
	switch {
	case c.rank < 0 || c.rank >= l.length:
		return false
	case c.block.data == nil || c.editCount != l.editCount:
		c.Pos, c.editCount = l.locate(c.rank), l.editCount
		l.prefetch(c.Leaf)
	default:
		c.Leaf, _ = l.neighbour(0, uint32(c.Leaf), c.direction)
		l.prefetch(c.Leaf)
		l.prefetchBeyond(c.Leaf, c.direction) // a loop that has crossed into a second leaf is likely to continue
		c.index = 0
		if c.direction == down {
			c.index = l.leaf(c.Leaf).len() - 1
		}
	}
	l.open(&c.block, c.Leaf)
	return true
}

// yieldLeaf yields entries until the end of the leaf or an edit, and reports whether to continue.
func (c *cursor) yieldLeaf(buffer *packed.Buffer, yield func([]byte, float64) bool) bool {
	var batch [16]decodedRow
	b, step := &c.block, int(c.direction)
	isInline := b.kind == kindText && b.long == nil
	for uint(c.index) < uint(b.n) {
		first, end := c.index, min(c.index+len(batch), b.len())
		if c.direction == down {
			first, end = max(c.index+1-len(batch), 0), c.index+1
		}
		rows := batch[:end-first]
		b.decodeRows(rows, first)
		for i := c.index - first; uint(i) < uint(len(rows)); i += step {
			row := &rows[i]
			member := b.data[row.start:row.end:row.end]
			if !isInline {
				member = b.member(buffer, first+i)
			}
			if !yield(member, row.score) {
				return false
			}
			if c.editCount != c.list.editCount {
				c.rank += first + i + step - c.index
				return true
			}
		}
		c.index, c.rank = c.index+step*len(rows), c.rank+step*len(rows)
	}
	return true
}
