package quicklist

import (
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/listpack"
)

// An end is the front or the back, of a list or of a node.
type end bool

const (
	front end = false
	back  end = true
)

// nth returns the index of the i-th of n items, counting from this end.
func (e end) nth(i, n int) int {
	if e == front {
		return i
	}
	return n - 1 - i
}

func (e end) pos(node *listpack.Pack) listpack.Pos {
	if e == front {
		return node.First()
	}
	return node.End()
}

func (e end) reserve(node *listpack.Pack, n int) {
	if e == front {
		node.ReserveFront(n)
	} else {
		node.Reserve(n)
	}
}

func (e end) drop(node *listpack.Pack, n int) {
	if e == front {
		node.RemoveFront(n)
	} else {
		node.RemoveBack(n)
	}
}

func (e end) remove(node *listpack.Pack, value string, limit int) int {
	if e == front {
		return node.Remove(value, limit)
	}
	return node.RemoveBackward(value, limit)
}

// push and drop update the totals themselves, which is faster than edit.
func (c *nodeList) push(at end, value string) {
	k := c.ensureEndCapacity(at, value)
	node := &c.nodes.items()[k].pack
	size, heap := node.Size(), node.HeapBytes()
	node.Insert(at.pos(node), value)
	c.total.count++
	c.total.payload += len(value)
	c.total.size += node.Size() - size
	c.total.capacity += node.HeapBytes() - heap
	if at == front {
		c.firstIndexes.items()[0]--
	}
}

// ensureEndCapacity returns the end node that is to store value, which may be a new one.
func (c *nodeList) ensureEndCapacity(at end, value string) int {
	nodes := c.nodes.items()
	if len(nodes) == 0 {
		return c.addNode(at, listpack.EncodedSize(value))
	}
	k := at.nth(0, len(nodes))
	node := c.openForEdit(k)
	accepts, free := c.limit.accepts(node, value), node.HeapBytes()-node.Size()
	if accepts && free >= len(value)+entryOverhead {
		return k
	}
	switch entry := listpack.EncodedSize(value); {
	case accepts && free >= entry:
	case accepts && node.Size()+entry <= c.limit.fullSize(entry):
		c.edit(k, func(pack *listpack.Pack) { at.reserve(pack, c.bytesToReserve(pack, entry)) })
	default:
		c.edit(k, (*listpack.Pack).Clip)
		k = c.addNode(at, entry)
	}
	return k
}

// addNode adds an empty node at one end, with capacity for an entry of the given size.
func (c *nodeList) addNode(at end, entry int) int {
	freed := c.compressCold(at, c.depth())
	k := c.extend(at, c.spare)
	c.spare = listpack.Pack{}
	c.edit(k, func(pack *listpack.Pack) {
		reservedBytes := c.bytesToReserve(pack, entry)
		// Any other capacity would change how many large entries the node takes.
		if pack.HeapBytes() == 0 && freed.HeapBytes() == alloc.Size(pack.Size()+reservedBytes) {
			*pack = freed
		}
		at.reserve(pack, reservedBytes)
	})
	return k
}

// extend links pack at one end, where it must be empty if that is the front.
func (c *nodeList) extend(at end, pack listpack.Pack) int {
	nodes, first := len(c.nodes.items()), 0
	if nodes > 0 {
		first = c.firstIndexes.items()[0]
	}
	if at == back {
		first += c.total.count
	}
	k := at.nth(0, nodes+1)
	c.link(k, node{pack: pack}, first)
	return k
}

// bytesToReserve returns the capacity to add to an end node for entries of the given
// size. A long list reserves a full node at once; a short one takes a few steps.
func (c *nodeList) bytesToReserve(pack *listpack.Pack, entry int) int {
	reservedBytes := min(c.limit.fullSize(entry)-pack.Size(), c.maxSpareBytes()/2)
	if slots := c.limit.count() - pack.Len(); slots < reservedBytes/entry {
		reservedBytes = slots * entry
	}
	return max(reservedBytes, entry)
}

// maxSpareBytes returns the unused bytes that an end node or the spare may keep.
func (c *nodeList) maxSpareBytes() int { return c.total.size / 4 }

// drop removes n elements at one end. There must be that many.
func (c *nodeList) drop(at end, n int) {
	for n > 0 {
		nodes := c.nodes.items()
		k := at.nth(0, len(nodes))
		count := nodes[k].len()
		if n < count {
			pack := c.openForEdit(k)
			size, payload := pack.Size(), pack.Payload()
			at.drop(pack, n)
			c.total.count -= n
			c.total.size -= size - pack.Size()
			c.total.payload -= payload - pack.Payload()
			if at == front {
				c.firstIndexes.items()[0] += n
			}
			break
		}
		n -= count
		c.discard(k)
		if pack := &nodes[k].pack; n == 0 && pack.HeapBytes() <= c.limit.bytes() {
			pack.Reset()
			c.spare = *pack
		}
		c.unlink(k, k+1)
		if n == 0 && len(nodes) > 1 {
			c.openForEdit(at.nth(0, len(nodes)-1)) // so that a read at the end decodes nothing
		}
	}
	c.trimEndCapacity()
}

// trimEndCapacity releases the unused capacity at the ends that exceeds maxSpareBytes.
func (c *nodeList) trimEndCapacity() {
	maxSpareBytes := c.maxSpareBytes()
	if c.spare.HeapBytes() > maxSpareBytes || c.total.compressedCount > 0 && c.total.heapBytes() < c.limit.bytes() {
		c.resizeSpare(maxSpareBytes)
	}
	if c.total.capacity-c.total.size <= maxSpareBytes {
		return
	}
	nodes := c.nodes.items()
	for _, k := range [...]int{0, len(nodes) - 1} {
		if pack := &nodes[k].pack; pack.HeapBytes()-pack.Size() > maxSpareBytes {
			c.edit(k, (*listpack.Pack).Shrink)
		}
	}
}
