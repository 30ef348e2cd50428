package quicklist

import (
	"math"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/listpack"
)

var (
	nodeListBytes = alloc.Of[nodeList]()
	nodeSize      = alloc.SizeOf[node]()
	intSize       = alloc.SizeOf[int]()
	nodeOverhead  = nodeSize + intSize
)

// A nodeList holds the nodes of a list that is not packed. No node is empty.
type nodeList struct {
	nodes deque[node]
	// firstIndexes has the running index of each node's first element. They may wrap
	// around, so only their differences are meaningful.
	firstIndexes deque[int]
	total        totals
	spare        listpack.Pack         // an emptied end node, kept for the next push
	edited       compress.EditSet[int] // indexes of nodes
	settings
	backoff     compress.Backoff
	editClock   uint16 // counts the calls of setInPlace, and wraps around
	neverPacked bool   // never to be packed
}

func (c *nodeList) heapBytes() int {
	return nodeListBytes + c.total.heapBytes() + c.spare.HeapBytes() + c.edited.HeapBytes() +
		alloc.PointerSize(len(c.nodes.slots)*nodeSize) + alloc.Size(len(c.firstIndexes.slots)*intSize)
}

func (c *nodeList) clone() *nodeList {
	clone := &nodeList{settings: c.settings, neverPacked: c.neverPacked, editClock: c.editClock}
	clone.nodes, clone.firstIndexes = c.nodes.clone(), c.firstIndexes.clone()
	nodes := clone.nodes.items()
	for k := range nodes {
		nodes[k] = nodes[k].clone()
		clone.total.add(&nodes[k], +1)
	}
	for _, k := range c.edited {
		clone.edited.Add(k)
	}
	clone.resizeSpare(0)
	return clone
}

// locate returns the node that holds element i, and the index within it.
func (c *nodeList) locate(i int) (k, offset int) {
	firstIndexes := c.firstIndexes.items()
	origin := firstIndexes[0]
	k, exact := slices.BinarySearchFunc(firstIndexes, i, func(first, i int) int { return first - origin - i })
	if !exact {
		k--
	}
	return k, i - (firstIndexes[k] - origin)
}

// edit changes node k and updates the totals. The caller updates firstIndexes.
func (c *nodeList) edit(k int, change func(pack *listpack.Pack)) {
	pack, n := c.openForEdit(k), &c.nodes.items()[k]
	c.total.add(n, -1)
	change(pack)
	c.total.add(n, +1)
}

// link makes n the k-th node, with the running index first.
func (c *nodeList) link(k int, n node, first int) {
	c.shiftEdited(k, math.MaxInt, +1)
	c.total.add(&n, +1)
	c.nodes.insert(k, n)
	c.firstIndexes.insert(k, first)
}

// discard subtracts node k from the totals. The caller must overwrite or unlink it.
func (c *nodeList) discard(k int) {
	c.total.add(&c.nodes.items()[k], -1)
	c.edited.Remove(k)
}

// unlink drops nodes that are discarded or have moved.
func (c *nodeList) unlink(from, to int) {
	c.shiftEdited(to, math.MaxInt, from-to)
	c.nodes.remove(from, to)
	c.firstIndexes.remove(from, to)
}

// rebalance follows edits to the nodes in [from, to), the first of which has kept
// its running index. It removes empty nodes, merges sparse neighbours and renumbers.
func (c *nodeList) rebalance(from, to int) {
	nodes := c.nodes.items()
	from, to = max(from-1, 0), min(to+1, len(nodes))
	kept := from
	for k := from; k < to; k++ {
		switch n := &nodes[k]; {
		case n.len() == 0:
			c.discard(k)
		case kept > from && c.limit.shouldMerge(&nodes[kept-1], n):
			c.discard(k)
			c.edit(kept-1, n.appendTo)
			c.markEdited(kept - 1)
		default:
			nodes[kept] = *n
			c.shiftEdited(k, k+1, kept-k)
			kept++
		}
	}
	c.unlink(kept, to)
	c.renumber(from, kept)
	c.trimEndCapacity()
}

// renumber recomputes the running indexes of the nodes in [from, to), and then
// shifts those on whichever side has fewer.
func (c *nodeList) renumber(from, to int) {
	nodes, firstIndexes := c.nodes.items(), c.firstIndexes.items()
	if from == to {
		return
	}
	next := firstIndexes[from]
	for k := from; k < to; k++ {
		firstIndexes[k] = next
		next += nodes[k].len()
	}
	if to == len(firstIndexes) || next == firstIndexes[to] {
		return
	}
	side, shift := firstIndexes[to:], next-firstIndexes[to]
	if to < len(side) {
		side, shift = firstIndexes[:to], -shift
	}
	for k := range side {
		side[k] += shift
	}
}

// insert adds value before element i.
func (c *nodeList) insert(i int, value string) {
	k, offset := c.locate(i)
	node := c.openForEdit(k)
	pos := node.Seek(offset)
	if c.limit.accepts(node, value) {
		c.edit(k, func(node *listpack.Pack) { node.Insert(pos, value) })
		c.renumber(k, k+1)
		return
	}
	c.split(k, pos, pos, value)
}

// set overwrites element i.
func (c *nodeList) set(i int, value string) {
	k, offset := c.locate(i)
	n := &c.nodes.items()[k]
	oldSize := n.size()
	if !c.setInPlace(k, offset, value) {
		pack := c.openForEdit(k)
		pos := pack.Seek(offset)
		next := pack.Next(pos)
		if growth := listpack.EncodedSize(value) - next.Sub(pos); growth > 0 && oldSize+growth > c.limit.bytes() {
			c.split(k, pos, next, value)
			return
		}
		c.edit(k, func(pack *listpack.Pack) { pack.Replace(pos, value) })
	}
	if n.size() < oldSize {
		c.rebalance(k, k+1)
	}
}

// split replaces the entries of node k in [from, to) by a value that does not
// fit there. It makes three nodes and lets rebalance merge them.
//
//	[ a b c d ]  ->  [ a b ] [ value ] [ c d ]  ->  [ a b value ] [ c d ]
func (c *nodeList) split(k int, from, to listpack.Pos, value string) {
	var middle, right listpack.Pack
	middle.Append(value)
	c.edit(k, func(node *listpack.Pack) {
		if to == node.First() { // avoids a copy of what may be one huge element
			right, *node = *node, listpack.Pack{}
			return
		}
		right.AppendRange(node, to, node.End())
		node.RemoveRange(from, node.End())
	})
	c.link(k+1, node{pack: middle}, 0)
	c.link(k+2, node{pack: right}, 0)
	for part := k; part < k+3; part++ {
		c.markEdited(part)
	}
	c.rebalance(k, k+3)
	for _, at := range [...]end{front, back} { // up to two new nodes have moved others inward
		c.compressCold(at, c.depth()+1)
		c.compressCold(at, c.depth()+2)
	}
}

// removeRange removes count elements from element i on.
func (c *nodeList) removeRange(i, count int) {
	first, offset := c.locate(i)
	k := first
	for ; count > 0; k, offset = k+1, 0 {
		n := &c.nodes.items()[k]
		removedCount := min(count, n.len()-offset)
		count -= removedCount
		if removedCount == n.len() {
			c.discard(k)
			*n = node{}
			c.total.add(n, +1)
		} else {
			c.edit(k, func(pack *listpack.Pack) { pack.RemoveAt(pack.Seek(offset), removedCount) })
		}
	}
	c.rebalance(first, k)
}

// remove deletes up to limit elements that equal value, starting at one end.
func (c *nodeList) remove(from end, value string, limit int) int {
	nodes, remaining, seen := len(c.nodes.items()), limit, 0
	searched := searchedValue{text: value}
	for ; seen < nodes && remaining > 0; seen++ {
		if k := from.nth(seen, nodes); c.nodes.items()[k].mayContain(&searched) {
			c.edit(k, func(pack *listpack.Pack) { remaining -= from.remove(pack, value, remaining) })
		}
	}
	switch {
	case remaining == limit:
	case from == front:
		c.rebalance(0, seen)
	default:
		c.rebalance(nodes-seen, nodes)
	}
	return limit - remaining
}
