package scorelist

import (
	"errors"
	"fmt"
	"math"

	"github.com/minium/minium/internal/alloc"
)

// Validate checks the list's invariants in O(n). An error means a bug in this
// package, a data race, or a write to a borrowed member.
func (l *List) Validate() error {
	for h := range l.levels {
		if err := l.levels[h].validate(); err != nil {
			return fmt.Errorf("skiplist: level %d: %w", h, err)
		}
	}
	a := validator{list: l, nodes: make([]int, len(l.levels))}
	if top := len(l.levels) - 1; top >= 0 {
		if top > 0 && l.node(top, 0).n < 2 {
			return errors.New("skiplist: the root has one child")
		}
		if err := a.visit(top, 0); err != nil {
			return fmt.Errorf("skiplist: %w", err)
		}
	}
	for h, lv := range l.levels {
		if a.nodes[h] != len(lv.nodes) || h > 0 && len(lv.childTables) != len(lv.nodes) {
			return fmt.Errorf("skiplist: level %d has %d nodes and %d childTables, and %d are in use",
				h, len(lv.nodes), len(lv.childTables), a.nodes[h])
		}
	}
	a.tableBytes = l.countTables()
	if recorded := (totals{l.length, l.memberBytes, l.blocks, l.tableBytes}); a.totals != recorded {
		return fmt.Errorf("skiplist: recorded %+v, found %+v", recorded, a.totals)
	}
	return nil
}

// validate checks that each node has one block, and that each block has one node.
func (lv *level) validate() error {
	blocks := len(lv.heapBlocks)
	if lv.arena != nil {
		overhead := 0
		for k, s := range lv.arena.pools {
			for i, id := range s.owners {
				if lv.isHeapBlock(uint32(id)) || uint(id) >= uint(len(lv.nodes)) || lv.nodes[id].slabSlot() != (slabSlot{s.addressOf(uint32(i)), uint8(k)}) {
					return fmt.Errorf("leaf %d is not in its slab slot", id)
				}
			}
			blocks, overhead = blocks+len(s.owners), overhead+s.overhead()
		}
		if overhead != lv.arena.overhead {
			return fmt.Errorf("the arena takes %d bytes, recorded as %d", overhead, lv.arena.overhead)
		}
	}
	if blocks != len(lv.nodes) || lv.long != nil && len(lv.long) != len(lv.nodes) {
		return fmt.Errorf("%d nodes have %d blocks and %d slots for long members", len(lv.nodes), blocks, len(lv.long))
	}
	return nil
}

type totals struct {
	entries, memberBytes int
	blocks               blockTotals
	tableBytes           int
}

// A validator visits the entries and bounds of a list in order.
type validator struct {
	totals
	list     *List
	nodes    []int // visited so far on each level
	last     key
	mayEqual bool // last is a bound, which the next entry may equal
}

func (a *validator) visit(h int, id uint32) error {
	n := a.list.block(new(block), h, id)
	if err := n.validate(); err != nil {
		return fmt.Errorf("node %d of level %d: %w", id, h, err)
	}
	if h > 0 && n.key(0) != (key{}) {
		return fmt.Errorf("node %d of level %d: the first bound is not empty", id, h)
	}
	a.nodes[h]++
	a.blocks.add(n, 1)
	for i := range n.len() {
		if h == 0 || i > 0 {
			if order := n.key(i).compare(a.last); order < 0 || order == 0 && !a.mayEqual {
				return fmt.Errorf("node %d of level %d: item %d is out of order", id, h, i)
			}
			a.last, a.mayEqual = n.key(i), h > 0
		}
		if h == 0 {
			a.entries++
			a.memberBytes += len(a.last.member)
		} else if err := a.visitChild(h, id, i); err != nil {
			return err
		}
	}
	return nil
}

func (a *validator) visitChild(h int, id uint32, slot int) error {
	f, below, before := a.list.childTable(h, id), a.list.levels[h-1].nodes, a.entries
	child := f.children[slot]
	if uint(child) >= uint(len(below)) || below[child].parent != id || int(below[child].slot) != slot {
		return fmt.Errorf("node %d of level %d: child %d does not link back", id, h, slot)
	}
	if err := a.visit(h-1, child); err != nil {
		return err
	}
	if found := a.entries - before; found != int(f.counts[slot]) {
		return fmt.Errorf("node %d of level %d: child %d has %d entries, not %d", id, h, slot, found, f.counts[slot])
	}
	return nil
}

func (b *block) validate() error {
	if b.n == 0 || b.n >= nodeWidth || b.n > b.slots || b.rowsStart() > len(b.data) {
		return fmt.Errorf("%d items in %d slots and %d bytes", b.n, b.slots, len(b.data))
	}
	if b.offset(0) != 0 || b.rowsStart()+b.offset(b.len()) > len(b.data) {
		return fmt.Errorf("rows at offsets %d to %d are outside the block of %d bytes", b.rowsStart()+b.offset(0), b.rowsStart()+b.offset(b.len()), len(b.data))
	}
	for i := range b.len() {
		if size := b.offset(i+1) - b.offset(i) - int(b.scoreSize); size < 0 || size > maxInline || size > 0 && b.isLong(i) {
			return fmt.Errorf("row %d has a member of %d bytes", i, size)
		}
	}
	for i := range b.len() {
		if score := b.score(i); score != 0 && (math.IsNaN(score.float()) || toSortable(score.float()) != score) {
			return fmt.Errorf("row %d has the score %v", i, score.float())
		}
	}
	if b.long == nil {
		return nil
	}
	bytes := 0
	for i, member := range b.long.members {
		if member != "" && (i >= b.len() || len(member) <= maxInline) {
			return fmt.Errorf("stray long member %d", i)
		}
		bytes += alloc.Size(len(member))
	}
	if bytes == 0 || bytes != b.long.bytes {
		return fmt.Errorf("long members take %d bytes, recorded as %d", bytes, b.long.bytes)
	}
	return nil
}
