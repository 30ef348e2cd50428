package jsontree

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sort"

	"github.com/minium/minium/internal/alloc"
)

// A chunk is split when it exceeds one of these, and merged with a neighbour if together they
// are within three quarters of both.
const (
	maxChunkEntries = 64
	maxChunkSize    = 2 << 10
)

// A node is a string or a container that is too large to be packed in its parent.
type node struct {
	kind       Kind
	text       []byte
	chunks     []chunk // none is empty
	index      *memberIndex
	chunkBytes int // the capacity of all entries
	heapBytes  int // as last added to the nodeHeap
}

// A chunk holds consecutive entries of a container.
type chunk struct {
	entries []byte
	start   int32 // the index of the first entry
	count   int32
	id      uint32 // in the memberIndex, or zero if its names are not indexed yet
}

// A nodeHeap holds the nodes of a document.
type nodeHeap struct {
	nodes       []*node
	freeIndexes []uint32
	nodeBytes   int
	payload     int
}

var (
	nodeStructBytes = alloc.Of[node]()
	nodeHeapBytes   = alloc.Of[nodeHeap]()
)

func (h *nodeHeap) heapBytes() int {
	return nodeHeapBytes + alloc.PointerSize(cap(h.nodes)*alloc.SizeOf[*node]()) + 4*cap(h.freeIndexes) + h.nodeBytes
}

func (n *node) computeHeapBytes() int {
	return nodeStructBytes + cap(n.text) + alloc.PointerSize(cap(n.chunks)*alloc.SizeOf[chunk]()) + n.chunkBytes + n.index.heapBytes()
}

// updateBytes follows any change of n.
func (h *nodeHeap) updateBytes(n *node) {
	bytes := n.computeHeapBytes()
	h.nodeBytes += bytes - n.heapBytes
	n.heapBytes = bytes
}

// newNode copies the text of a string or the entries of a container. An object then needs
// [Document.updateIndex].
func newNode(kind Kind, content []byte) *node {
	n := &node{kind: kind}
	if kind == String {
		n.text = alloc.Clone(content)
		return n
	}
	n.chunks = slices.Clone(n.appendSplit(nil, content))
	n.renumber(0)
	return n
}

// appendReference adds n to the document, and appends a reference to it.
func (d *Document) appendReference(dst []byte, n *node) []byte {
	if d.heap == nil {
		d.heap = new(nodeHeap)
	}
	h := d.heap
	index := uint32(len(h.nodes))
	if last := len(h.freeIndexes) - 1; last >= 0 {
		index, h.freeIndexes = h.freeIndexes[last], h.freeIndexes[:last]
		h.nodes[index] = n
	} else {
		h.nodes = append(h.nodes, n)
	}
	h.updateBytes(n)
	return binary.LittleEndian.AppendUint32(append(dst, tagReference), index)
}

// freeNodes removes the nodes in v from the document.
func (d *Document) freeNodes(v Value) {
	if d.heap == nil {
		return
	}
	if v.Kind().IsContainer() {
		for c := v.Iterate(); c.Next(); {
			d.freeNodes(c.Value())
		}
	}
	if n := v.findNode(); n != nil {
		h, index := d.heap, binary.LittleEndian.Uint32(v.data[1:])
		h.nodes[index], h.freeIndexes = nil, append(h.freeIndexes, index)
		h.nodeBytes -= n.heapBytes
		*n = node{} // an Editor may still refer to it
	}
}

func (n *node) countEntries() int {
	if len(n.chunks) == 0 {
		return 0
	}
	last := &n.chunks[len(n.chunks)-1]
	return int(last.start + last.count)
}

// findChunk returns the index of the chunk that has an entry, or of the last one.
func (n *node) findChunk(index int) int {
	return sort.Search(len(n.chunks)-1, func(i int) bool { return int(n.chunks[i+1].start) > index })
}

func (c *chunk) isOversized() bool {
	return c.count > maxChunkEntries || c.count > 1 && len(c.entries) > maxChunkSize
}

// appendSplit appends full chunks that hold copies of entries.
func (n *node) appendSplit(chunks []chunk, entries []byte) []chunk {
	for len(entries) > 0 {
		size, count := 0, int32(0)
		for ; count < maxChunkEntries && size < len(entries); count++ {
			end := size + skipEntries(entries[size:], n.kind, 1)
			if end > maxChunkSize && count > 0 {
				break
			}
			size = end
		}
		c := chunk{count: count}
		n.setEntries(&c, alloc.Clone(entries[:size]))
		chunks, entries = n.appendChunk(chunks, c), entries[size:]
	}
	return chunks
}

// appendChunk merges c into the last chunk if both are small, and drops it if it is empty.
func (n *node) appendChunk(chunks []chunk, c chunk) []chunk {
	if c.count > 0 {
		if len(chunks) == 0 {
			return append(chunks, c)
		}
		last := &chunks[len(chunks)-1]
		if last.count+c.count > maxChunkEntries*3/4 || len(last.entries)+len(c.entries) > maxChunkSize*3/4 {
			return append(chunks, c)
		}
		n.setEntries(last, append(alloc.Grow(last.entries, len(c.entries)), c.entries...))
		last.count, last.id = last.count+c.count, 0
	}
	n.setEntries(&c, nil)
	return chunks
}

func (n *node) setEntries(c *chunk, entries []byte) {
	n.chunkBytes += cap(entries) - cap(c.entries)
	c.entries = entries
}

func (n *node) renumber(first int) {
	start := int32(0)
	if first > 0 {
		start = n.chunks[first-1].start + n.chunks[first-1].count
	}
	for i := first; i < len(n.chunks); i++ {
		n.chunks[i].start = start
		start += n.chunks[i].count
	}
}

// rebalance restores the invariants of n after edits of the chunks from first to last.
func (d *Document) rebalance(n *node, first, last int) {
	first, end := max(first-1, 0), min(last+2, len(n.chunks))
	balanced := make([]chunk, 0, 4)
	for _, c := range n.chunks[first:end] {
		if c.isOversized() {
			balanced = n.appendSplit(balanced, c.entries)
			n.setEntries(&c, nil)
		} else {
			balanced = n.appendChunk(balanced, c)
		}
	}
	n.chunks = slices.Replace(n.chunks, first, end, balanced...)
	if len(n.chunks) < cap(n.chunks)/4 {
		n.chunks = append([]chunk(nil), n.chunks...)
	}
	n.renumber(first)
	d.updateIndex(n, first)
	d.heap.updateBytes(n)
}

func (d *Document) splitOversizedChunks(n *node) {
	first, last := len(n.chunks), -1
	for i := range n.chunks {
		if n.chunks[i].isOversized() {
			first, last = min(first, i), i
		}
	}
	if last >= 0 {
		d.rebalance(n, first, last)
	}
}

func (h *nodeHeap) clone() *nodeHeap {
	clone := &nodeHeap{nodes: slices.Clone(h.nodes), freeIndexes: slices.Clone(h.freeIndexes), payload: h.payload}
	for index, original := range h.nodes {
		if original == nil {
			continue
		}
		n := &node{kind: original.kind, text: alloc.Clone(original.text), chunks: slices.Clone(original.chunks), index: original.index.clone()}
		for i := range n.chunks {
			n.chunks[i].entries = alloc.Clone(n.chunks[i].entries)
			n.chunkBytes += cap(n.chunks[i].entries)
		}
		clone.nodes[index] = n
		clone.updateBytes(n)
	}
	return clone
}

func (h *nodeHeap) validate(reachableCount int) error {
	if count := len(h.nodes) - len(h.freeIndexes); count != reachableCount {
		return fmt.Errorf("jsontree: %d nodes are in use, but %d are reachable", count, reachableCount)
	}
	nodeBytes := 0
	for index, n := range h.nodes {
		if n == nil {
			continue
		}
		start, chunkBytes := 0, 0
		for i, c := range n.chunks {
			count := countEntries(c.entries, n.kind)
			if count == 0 || c.isOversized() || int(c.count) != count || int(c.start) != start {
				return fmt.Errorf("jsontree: chunk %d of node %d has start %d, count %d and size %d; recomputed start %d and count %d",
					i, index, c.start, c.count, len(c.entries), start, count)
			}
			start, chunkBytes = start+count, chunkBytes+cap(c.entries)
		}
		nodeBytes += n.computeHeapBytes() - n.chunkBytes + chunkBytes
	}
	if nodeBytes != h.nodeBytes {
		return fmt.Errorf("jsontree: nodeBytes is %d, recomputed %d", h.nodeBytes, nodeBytes)
	}
	return nil
}
