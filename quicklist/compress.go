package quicklist

import (
	"cmp"
	"math"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/listpack"
)

// DefaultCompressDepth is the depth of a list for which none was set.
const DefaultCompressDepth = 1

// SetCompressDepth sets the number of nodes at each end that stay uncompressed as the
// list grows, as Redis's list-compress-depth does. Zero means [DefaultCompressDepth], and
// a negative depth turns compression off. Existing nodes are not converted. O(1).
func (l *List) SetCompressDepth(depth int) {
	l.compressDepth = int32(min(max(depth, -1), math.MaxInt32/2))
	if l.nodeList != nil {
		l.nodeList.compressDepth = l.compressDepth
	}
}

// CompressedNodes returns the number of nodes that are compressed. O(1).
func (l *List) CompressedNodes() int {
	if l.nodeList == nil {
		return 0
	}
	return l.nodeList.total.compressedCount
}

// Compress gives up the memory that the list keeps for speed. It frees unused capacity at
// the ends and, unless compression is off, compresses the nodes there and those edited
// last. It suits a list that will be idle, or a caller that is out of memory. O(depth).
func (l *List) Compress() {
	c := l.nodeList
	if c == nil {
		l.pack.Clip()
		return
	}
	nodes := c.nodes.items()
	for distance := range min(c.depth()+1, len(nodes)) {
		c.compress(front.nth(distance, len(nodes)), compress.SaveAny)
		c.compress(back.nth(distance, len(nodes)), compress.SaveAny)
	}
	if c.depth() > 0 {
		for _, k := range c.edited {
			c.compress(k, compress.SaveAny)
		}
	}
	c.edited = nil
	for _, at := range [...]end{front, back} {
		if k := at.nth(0, len(nodes)); len(nodes) > 0 && nodes[k].compressed == nil {
			c.edit(k, (*listpack.Pack).Clip)
		}
	}
	c.resizeSpare(0)
}

func (c *nodeList) depth() int { return cmp.Or(int(c.compressDepth), DefaultCompressDepth) }

// isInterior reports whether node k is far enough from both ends to be compressed.
func (c *nodeList) isInterior(k int) bool {
	depth := c.depth()
	return depth > 0 && k >= depth && k < len(c.nodes.items())-depth
}

// compress reports whether node k is compressed afterwards.
func (c *nodeList) compress(k int, goal compress.Goal) bool {
	n := &c.nodes.items()[k]
	if n.compressed == nil {
		if compressed := compressPack(&n.pack, goal); compressed != nil {
			c.setCompressed(k, compressed)
		}
	}
	return n.compressed != nil
}

func (c *nodeList) setCompressed(k int, compressed *compressedPack) {
	n := &c.nodes.items()[k]
	c.total.add(n, -1)
	*n = node{compressed: compressed}
	c.total.add(n, +1)
}

// setInPlace overwrites an element of node k and leaves the node compressed, which for
// scattered edits is a third of the work. It does nothing and reports false unless the node
// is compressed, interior and not edited recently, or if [compressedPack.replace] fails.
func (c *nodeList) setInPlace(k, offset int, value string) bool {
	n := &c.nodes.items()[k]
	p := n.compressed
	if p == nil || !c.isInterior(k) || p.editTime != 0 && c.editClock-p.editTime < compress.MaxEdited {
		return false
	}
	c.editClock++
	p.editTime = c.editClock
	c.total.add(n, -1)
	defer c.total.add(n, +1)
	return p.replace(offset, value, c.limit.bytes())
}

// openForEdit returns the listpack of node k, which it decompresses if needed.
func (c *nodeList) openForEdit(k int) *listpack.Pack {
	n := &c.nodes.items()[k]
	if n.compressed != nil {
		c.decompress(k)
	}
	return &n.pack
}

func (c *nodeList) decompress(k int) {
	n := &c.nodes.items()[k]
	c.total.add(n, -1)
	n.decompress()
	c.total.add(n, +1)
	c.markEdited(k)
}

// markEdited defers the compression of node k until several others have been edited.
func (c *nodeList) markEdited(k int) {
	if !c.isInterior(k) {
		return
	}
	if oldest, ok := c.edited.Add(k); ok && c.isInterior(oldest) {
		c.compress(oldest, compress.SaveQuarter)
	}
}

// shiftEdited adds delta to the indexes in c.edited that are at least from and less than to.
func (c *nodeList) shiftEdited(from, to, delta int) {
	for i, k := range c.edited {
		if k >= from && k < to {
			c.edited[i] += delta
		}
	}
}

// compressCold compresses the node at a distance from an end, unless it is exempt. It
// returns the empty listpack that this frees, for its capacity.
//
// Callers leave one node more than the depth at an end that grows, so that pushes and
// pops that alternate across a boundary between nodes compress nothing.
func (c *nodeList) compressCold(at end, distance int) listpack.Pack {
	nodes := c.nodes.items()
	k := at.nth(distance, len(nodes))
	if !c.isInterior(k) || nodes[k].compressed != nil || slices.Contains(c.edited, k) {
		return listpack.Pack{}
	}
	freed := nodes[k].pack
	if !c.backoff.Try(func() bool { return c.compress(k, compress.SaveQuarter) }) {
		return listpack.Pack{}
	}
	freed.Reset()
	return freed
}

// resizeSpare frees a spare node of more than maxBytes, with one exception. A list that
// shrinks to half of its limit is packed, and so decompressed. The spare keeps a
// compressed list at that size, so that a removal never needs memory that it cannot free.
func (c *nodeList) resizeSpare(maxBytes int) {
	minBytes := 0
	if c.total.compressedCount > 0 {
		minBytes = alloc.Size(max(c.limit.bytes()/2-c.total.heapBytes(), 0))
	}
	if bytes := c.spare.HeapBytes(); bytes < minBytes || bytes > max(minBytes, maxBytes) {
		c.spare = listpack.Pack{}
		c.spare.Reserve(minBytes - listpack.EmptySize)
	}
}
