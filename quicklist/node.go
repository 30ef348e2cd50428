package quicklist

import (
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/listpack"
)

// A node is a listpack, which may be compressed.
type node struct {
	pack       listpack.Pack // empty while the node is compressed
	compressed *compressedPack
}

// totals are sums over nodes. All but the last two ignore compression, which therefore
// never moves a boundary between nodes.
type totals struct {
	count, size, payload, capacity int
	compressedCount, savedBytes    int
}

// add adds a node to the totals, or with a sign of -1 subtracts it.
func (t *totals) add(n *node, sign int) {
	t.count += sign * n.len()
	t.size += sign * n.size()
	if c := n.compressed; c != nil {
		t.payload += sign * int(c.payload)
		t.capacity += sign * int(c.capacity)
		t.compressedCount += sign
		t.savedBytes += sign * (int(c.capacity) - cap(c.data) - compressedPackBytes)
	} else {
		t.payload += sign * n.pack.Payload()
		t.capacity += sign * n.pack.HeapBytes()
	}
}

func (t *totals) heapBytes() int { return t.capacity - t.savedBytes }

func (n *node) len() int {
	if n.compressed != nil {
		return int(n.compressed.count)
	}
	return n.pack.Len()
}

// size returns the size of the listpack, uncompressed.
func (n *node) size() int {
	if n.compressed != nil {
		return int(n.compressed.size)
	}
	return n.pack.Size()
}

// view returns the listpack, read-only and valid until the next use of scratch.
func (n node) view(scratch *compress.Scratch) listpack.Pack {
	if n.compressed != nil {
		return listpack.Borrow(scratch.Decode(compress.SplitCodec, n.compressed.data))
	}
	return n.pack
}

// viewAt returns an element, which is valid until the next use of scratch.
func (n node) viewAt(index int, scratch *compress.Scratch) listpack.Elem {
	if n.compressed == nil {
		return n.pack.At(n.pack.Seek(index))
	}
	return n.compressed.viewAt(index, scratch)
}

// mayContain searches a compressed node for value, so that a removal does not
// decompress it needlessly. For any other node it returns true.
func (n *node) mayContain(value *searchedValue) bool {
	if n.compressed == nil || !value.mayBeIn(*n) {
		return n.compressed == nil
	}
	var scratch compress.Scratch
	defer scratch.Release()
	pack := n.view(&scratch)
	_, found := pack.Find(pack.First(), value.text, 0)
	return found
}

// appendTo adds the node's elements at the end of dst.
func (n *node) appendTo(dst *listpack.Pack) {
	var scratch compress.Scratch
	defer scratch.Release()
	pack := n.view(&scratch)
	dst.AppendRange(&pack, pack.First(), pack.End())
}

// decompress restores a compressed node, with the capacity that it had.
func (n *node) decompress() {
	var pack listpack.Pack
	pack.Reserve(int(n.compressed.capacity) - listpack.EmptySize)
	n.appendTo(&pack)
	*n = node{pack: pack}
}

func (n *node) clone() node {
	if n.compressed == nil {
		return node{pack: n.pack.Clone()}
	}
	clone := *n.compressed
	clone.data, clone.capacity = alloc.Clone(clone.data), int32(alloc.Size(n.size()))
	return node{compressed: &clone}
}
