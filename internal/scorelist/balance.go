package scorelist

import "slices"

// Here a node is identified by its level h, with the leaves at 0, and its number
// id. A pointer to a node is valid only until its level gains or loses a node.

const (
	// A node of at most maxSparseEntries entries merges with a sibling, if together they have
	// at most maxMergedEntries. The gap to nodeWidth keeps them from splitting again soon.
	maxSparseEntries = nodeWidth * 3 / 8
	maxMergedEntries = nodeWidth * 3 / 4
)

func (l *List) node(h int, id uint32) *node             { return &l.levels[h].nodes[id] }
func (l *List) childTable(h int, id uint32) *childTable { return &l.levels[h].childTables[id] }
func (l *List) isRoot(h int) bool                       { return h == len(l.levels)-1 }

func (l *List) block(b *block, h int, id uint32) *block { return l.levels[h].open(b, id) }

// packingAt returns the packing of level h.
func (l *List) packingAt(h int) Packing {
	if h > 0 {
		return noPacking
	}
	return l.packing
}

// rebuild gives a node a new block for capacity entries, and fills it with runs.
func (l *List) rebuild(h int, id uint32, p blockPlan, capacity int, runs ...run) {
	lv := &l.levels[h]
	if lv.nodes[id].slots > 0 {
		l.blocks.add(lv.open(new(block), id), -1)
	}
	data, slot := lv.allocate(id, p.blockSize(capacity))
	b := block{data: data}
	b.init(p)
	for _, r := range runs {
		b.appendRun(r)
	}
	lv.install(id, &b, slot)
	l.blocks.add(&b, 1)
	l.updateTableBytes()
}

// A run is the items of a block from first up to end.
type run struct {
	block      *block
	first, end int
}

func (b *block) allRows() run { return run{b, 0, b.len()} }

// repack gives a node a new block that holds runs, in the smallest format for them.
func (l *List) repack(h int, id uint32, runs ...run) {
	stats := newRowStats(runs...)
	l.rebuild(h, id, stats.planBlock(l.packingAt(h), runs[0].block), addHeadroom(stats.n), runs...)
}

// widen converts a node's block, which b views, to a format for stats, and reopens b.
func (l *List) widen(b *block, h int, id uint32, stats *rowStats) {
	capacity := addHeadroom(stats.n)
	if b.slots > 0 {
		stats.forbidNarrowing(b.format)
		if b.stride != 0 { // otherwise slots may be far more than the rows have space for
			capacity = max(stats.n, int(b.slots))
		}
	}
	l.rebuild(h, id, stats.planBlock(l.packingAt(h), b), capacity, b.allRows())
	l.block(b, h, id)
}

// insertInto and removeFrom edit a node's block, which b views, and update the totals.
func (l *List) insertInto(b *block, h int, id uint32, i int, r *record) {
	var buffer binaryMember
	member, ok := b.encodeRecord(&buffer, r)
	if !ok || b.kind != kindText && !l.packing.allowsMember(len(r.inline)) {
		stats := newRowStats(b.allRows())
		stats.addRecord(r)
		l.widen(b, h, id, &stats)
		member, _ = b.encodeRecord(&buffer, r)
	}
	if rowSize := int(b.scoreSize) + len(member); !b.hasCapacity(rowSize) {
		p := b.currentPlan()
		p.n, p.rowBytes = p.n+1, p.rowBytes+rowSize
		l.rebuild(h, id, p, addHeadroom(p.n), b.allRows())
		l.block(b, h, id)
	}
	l.blocks.add(b, -1)
	b.insert(i, r, member)
	l.blocks.add(b, 1)
	l.levels[h].save(id, b)
	if r.long != "" {
		l.updateTableBytes()
	}
}

func (l *List) removeFrom(b *block, h int, id uint32, first, end int) {
	l.blocks.add(b, -1)
	b.remove(first, end)
	l.blocks.add(b, 1)
	l.levels[h].save(id, b)
}

func (l *List) insertBound(h int, id uint32, i int, bound key) {
	l.insertInto(l.block(new(block), h, id), h, id, i, new(newRecord(bound, 0)))
}

func (l *List) removeBound(h int, id uint32, i int) {
	l.removeFrom(l.block(new(block), h, id), h, id, i, i+1)
}

// insert adds an entry at p, whose leaf b views, unless the list is empty and so is b.
func (l *List) insert(b *block, p Pos, r *record, onMove MoveFunc) {
	if l.length == 0 {
		l.levels = make([]level, 1)
		l.levels[0].add(true)
	}
	l.insertEntry(b, p, r)
	l.splitIfFull(0, uint32(p.Leaf), p.index, onMove)
}

// insertEntry may leave its leaf full.
func (l *List) insertEntry(b *block, p Pos, r *record) {
	l.insertInto(b, 0, uint32(p.Leaf), p.index, r)
	l.memberBytes += len(r.inline) + len(r.long)
	l.updateCounts(l.leaf(p.Leaf), 1)
}

// removeEntries deletes from p up to end, and may leave the leaf sparse or empty.
func (l *List) removeEntries(p Pos, end int) {
	b := l.open(new(block), p.Leaf)
	l.memberBytes -= b.memberBytes(p.index, end)
	l.removeFrom(b, 0, uint32(p.Leaf), p.index, end)
	l.updateCounts(l.leaf(p.Leaf), p.index-end)
}

// updateCounts records that a leaf has gained delta entries.
func (l *List) updateCounts(n *node, delta int) {
	l.length += delta
	l.editCount++
	for h := 1; h < len(l.levels); h++ {
		lv := &l.levels[h]
		lv.childTables[n.parent].counts[n.slot%nodeWidth] += uint32(delta)
		n = &lv.nodes[n.parent]
	}
}

// count returns the number of entries under a node.
func (l *List) count(h int, id uint32) uint32 {
	if h == 0 {
		return uint32(l.node(0, id).n)
	}
	return uint32(l.childTable(h, id).countBefore(l.node(h, id).len()))
}

// updateReferences records that the items of node to, from index first on, came
// from node from. It calls onMove for a leaf, and updates the children of a branch.
func (l *List) updateReferences(h int, from, to uint32, first int, onMove MoveFunc) {
	n := l.node(h, to)
	if h == 0 {
		l.notifyMove(onMove, Leaf(from), Leaf(to), first, n.len())
		return
	}
	children, below := &l.childTable(h, to).children, l.levels[h-1].nodes
	for slot := first; slot < n.len(); slot++ {
		child := &below[children[slot]]
		child.parent, child.slot = to, uint8(slot)
	}
}

// splitIfFull divides a node that its newest item has filled.
func (l *List) splitIfFull(h int, id uint32, newest int, onMove MoveFunc) {
	if l.node(h, id).n == nodeWidth {
		l.split(h, id, newest, onMove)
		l.drainedEnd = 0
	}
}

func (l *List) split(h int, id uint32, newest int, onMove MoveFunc) {
	if l.isRoot(h) {
		l.addRoot()
	}
	lv := &l.levels[h]
	rightID := lv.add(h == 0)
	l.divide(h, id, rightID, newest)
	left := &lv.nodes[id]
	var bound key
	if h == 0 {
		bound = l.boundBetween(Leaf(id), Leaf(rightID))
	} else {
		bound = lv.open(new(block), rightID).key(0)
		lv.childTables[rightID].copyFrom(0, &lv.childTables[id], left.len(), nodeWidth)
	}
	l.updateReferences(h, id, rightID, 0, onMove)

	slot := int(left.slot) + 1
	l.link(h+1, left.parent, slot, rightID, bound)
	counts := &l.childTable(h+1, left.parent).counts
	counts[slot] = l.count(h, rightID)
	counts[slot-1] -= counts[slot]
	if h > 0 {
		l.setFirstBound(h, rightID, key{})
	}
	l.splitIfFull(h+1, left.parent, slot, nil)
}

// link gives a branch a new child, with a count of zero. The bound is between
// that and the child before it, or after it if it is the first.
func (l *List) link(h int, id uint32, slot int, child uint32, bound key) {
	f := l.childTable(h, id)
	f.copyFrom(slot+1, f, slot, l.node(h, id).len())
	f.children[slot], f.counts[slot] = child, 0
	l.insertBound(h, id, max(slot, 1), bound)
	l.updateReferences(h, id, id, slot, nil)
}

// divide moves the upper items of a full node to a new one. It splits near the middle,
// unless the node is at an end of the list and grows there. More is then likely to
// follow, so the inner part is left as full as possible, with no spare capacity.
func (l *List) divide(h int, id, rightID uint32, newest int) {
	const endMargin = nodeWidth / 8
	left := l.block(new(block), h, id)
	// With evenly spread scores, equal halves would all fill, grow and split
	// together, and the list's spare capacity would peak with them.
	const jitter = nodeWidth / 10
	splitIndex := nodeWidth/2 - jitter + int(id%(2*jitter+1))
	var growth direction
	switch {
	case newest >= nodeWidth-endMargin && l.isOutermost(h, id, up):
		splitIndex, growth = newest, up
	case newest < endMargin && l.isOutermost(h, id, down):
		splitIndex, growth = newest+1, down
	}
	if growth != 0 && growth == l.drainedEnd { // or alternating pushes and pops would split on each push
		splitIndex = nodeWidth/2 + int(growth)*nodeWidth/4
	}
	low, high := run{left, 0, splitIndex}, run{left, splitIndex, nodeWidth}
	lowStats, highStats := newRowStats(low), newRowStats(high)
	leftCapacity, rightCapacity := addHeadroom(splitIndex), addHeadroom(nodeWidth-splitIndex)
	switch growth {
	case up:
		leftCapacity, rightCapacity = splitIndex, l.capacityAtEnd(h, nodeWidth-splitIndex)
		highStats.extrapolate(&lowStats, up)
	case down:
		leftCapacity, rightCapacity = l.capacityAtEnd(h, splitIndex), nodeWidth-splitIndex
		lowStats.extrapolate(&highStats, down)
	}
	l.rebuild(h, rightID, highStats.planBlock(l.packingAt(h), left), rightCapacity, high)
	p := lowStats.planBlock(l.packingAt(h), left)
	if p.format == left.format && p.base == left.base() && p.blockSize(leftCapacity) == len(left.data) {
		l.removeFrom(left, h, id, splitIndex, nodeWidth) // a list that grows in order makes no garbage
	} else {
		l.rebuild(h, id, p, leftCapacity, low)
	}
}

func (l *List) isOutermost(h int, id uint32, d direction) bool {
	_, found := l.neighbour(h, id, d)
	return !found
}

// hasManyNodes reports whether spare capacity at the ends of level h is negligible. An
// end node then keeps its capacity, so that a queue does not reallocate it repeatedly.
func (l *List) hasManyNodes(h int) bool { return len(l.levels[h].nodes) > 12 }

func (l *List) capacityAtEnd(h, n int) int {
	if l.hasManyNodes(h) {
		return nodeWidth
	}
	return addHeadroom(n)
}

func (l *List) keepsCapacity(h int, id uint32) bool {
	return l.hasManyNodes(h) && (l.isOutermost(h, id, down) || l.isOutermost(h, id, up))
}

func (l *List) boundBetween(low, high Leaf) key {
	return shortestBound(l.open(new(block), low).key(l.leaf(low).len()-1), l.open(new(block), high).key(0))
}

// shortestBound returns the shortest key that is after low and not after high.
func shortestBound(low, high key) key {
	if low.score != high.score {
		return key{score: high.score}
	}
	shared := 0
	for shared < len(low.member) && low.member[shared] == high.member[shared] {
		shared++
	}
	return key{high.score, high.member[:shared+1]}
}

func (l *List) setFirstBound(h int, id uint32, bound key) {
	l.removeBound(h, id, 0)
	l.insertBound(h, id, 0, bound)
}

// addRoot puts a branch above the root, which is its only child.
func (l *List) addRoot() {
	var top level
	top.add(false)
	top.childTables[0].counts[0] = uint32(l.length)
	l.levels = append(append(make([]level, 0, len(l.levels)+1), l.levels...), top)
	l.insertInto(new(block), len(l.levels)-1, 0, 0, new(record))
}

// shrink rebalances after a node has lost items.
func (l *List) shrink(h int, id uint32, onMove MoveFunc) {
	n := l.node(h, id)
	switch {
	case l.length == 0:
		l.Clear()
	case n.n == 0:
		for _, end := range [...]direction{up, down} {
			if l.isOutermost(h, id, end) {
				l.drainedEnd = end
			}
		}
		l.unlink(h, id, onMove)
	case n.n <= maxSparseEntries && !l.isRoot(h) && l.mergeWithSibling(h, n, onMove):
	case n.n == 1 && h > 0 && l.isRoot(h):
		l.removeRoot()
	case n.stride != 0 && n.len() > int(n.slots)*2/3: // too full for shouldShrink
	default:
		if b := l.block(new(block), h, id); b.shouldShrink() && !l.keepsCapacity(h, id) {
			l.repack(h, id, b.allRows())
		}
	}
}

// removeRoot drops each top level that has only one child.
func (l *List) removeRoot() {
	for h := len(l.levels) - 1; h > 0 && l.node(h, 0).n == 1; h-- {
		l.blocks.add(l.block(new(block), h, 0), -1)
		l.levels = slices.Delete(l.levels, h, h+1)
	}
	l.updateTableBytes()
}

func (l *List) mergeWithSibling(h int, n *node, onMove MoveFunc) bool {
	siblings := l.childTable(h+1, n.parent).children[:l.node(h+1, n.parent).n]
	for slot := max(int(n.slot), 1); slot <= int(n.slot)+1 && slot < len(siblings); slot++ {
		if left, right := siblings[slot-1], siblings[slot]; l.node(h, left).n+l.node(h, right).n <= maxMergedEntries {
			l.merge(h, left, right, onMove)
			return true
		}
	}
	return false
}

// merge moves the items of a node into the sibling before it.
func (l *List) merge(h int, leftID, rightID uint32, onMove MoveFunc) {
	left, right := l.node(h, leftID), l.node(h, rightID)
	first := left.len()
	if h > 0 {
		l.setFirstBound(h, rightID, l.block(new(block), h+1, right.parent).key(int(right.slot)))
		l.childTable(h, leftID).copyFrom(first, l.childTable(h, rightID), 0, right.len())
	}
	l.repack(h, leftID, l.block(new(block), h, leftID).allRows(), l.block(new(block), h, rightID).allRows())
	l.updateReferences(h, rightID, leftID, first, onMove)
	counts := &l.childTable(h+1, left.parent).counts
	counts[left.slot] += counts[right.slot]
	l.unlink(h, rightID, onMove)
}

// unlink deletes a node that has no items of its own any more.
func (l *List) unlink(h int, id uint32, onMove MoveFunc) {
	n := l.node(h, id)
	parentID, slot := n.parent, int(n.slot)
	l.blocks.add(l.block(new(block), h, id), -1)
	parent, f := l.node(h+1, parentID), l.childTable(h+1, parentID)
	f.copyFrom(slot, f, slot+1, parent.len())
	l.removeBound(h+1, parentID, min(max(slot, 1), parent.len()-1)) // the empty bound is removed last
	l.updateReferences(h+1, parentID, parentID, slot, nil)

	lv := &l.levels[h]
	lv.remove(id)
	l.updateTableBytes()
	if last := uint32(len(lv.nodes)); id != last {
		moved := &lv.nodes[id]
		l.childTable(h+1, moved.parent).children[moved.slot] = id
		l.updateReferences(h, last, id, 0, onMove)
	}
	l.shrink(h+1, parentID, nil)
}
