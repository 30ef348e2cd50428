package stream

import (
	"fmt"

	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/internal/packio"
)

// A node is a block as Redis keeps and saves it: a base ID, and a listpack of
//
//	live count, deleted count, number of names, names..., 0, entries...
//
// An entry is
//
//	flags, ms - base ms, seq - base seq, values..., number of elements so far
//
// or, if it has other names than the node, has a count and pairs for its values.
const (
	flagDeleted   = 1
	flagSameNames = 2

	flagsAndID = 3 // elements
)

// nodeElements returns the number that ends an entry.
func nodeElements(pairs int, shared bool) int {
	if shared {
		return flagsAndID + pairs
	}
	return flagsAndID + 1 + 2*pairs
}

// Node returns the block's entries as a node of a Redis stream, which it writes in buf's
// memory if that has the capacity. It fails only if the listpack would exceed 2 GiB.
func (b blockView) Node(buf []byte) (base ID, node []byte, err error) {
	var scratch compress.Scratch
	defer scratch.Release()
	c := b.block.cursor(&scratch)
	node = packio.Begin(buf, min(b.NodeSize(), 8*len(c.data)))
	node = packio.AppendInt(node, int64(b.block.len))
	node = packio.AppendInt(node, 0) // deleted entries are omitted
	node = packio.AppendInt(node, int64(c.count))
	node, _ = appendElements(node, c.data, c.names, c.count)
	node = packio.AppendInt(node, 0)
	elements := 4 + c.count
	for data, pos, id := c.data, c.namesEnd, c.id; pos < len(data); {
		var head uint64
		head, pos = uvarint(data, pos)
		if step := head >> 1; step != stepExplicit {
			id = applyStep(id, step)
		} else {
			id, pos = applyExplicitStep(id, data, pos)
		}
		if base.IsZero() {
			base = id
		}
		shared, flags := head&ownNames == 0, int64(0)
		if shared {
			flags = flagSameNames
		}
		node = packio.AppendInt(node, flags)
		node = packio.AppendInt(node, int64(id.Ms-base.Ms))
		node = packio.AppendInt(node, int64(id.Seq-base.Seq))
		pairs, stringCount := c.count, c.count
		if !shared {
			ownPairs, next := uvarint(data, pos)
			pairs, stringCount, pos = int(ownPairs), 2*int(ownPairs), next
			node = packio.AppendInt(node, int64(pairs))
		}
		node, pos = appendElements(node, data, pos, stringCount)
		n := nodeElements(pairs, shared)
		node, elements = packio.AppendInt(node, int64(n)), elements+n+1
	}
	node, ok := packio.End(node, elements)
	if !ok {
		return base, nil, fmt.Errorf("the block at %v: %w", base, ErrTooLarge)
	}
	return base, node, nil
}

const maxShortEntrySize = packentry.MaxString6 + 2

// appendElements appends the count packed strings at pos, and returns the position after them.
func appendElements(node, data []byte, pos, count int) (_ []byte, next int) {
	for range count {
		// Both forms of a short text have a head of one byte, so the head is copied with it.
		if head, end := data[pos], len(node); isPatternHead(head) && pos+windowSize <= len(data) && end+maxShortEntrySize <= cap(node) {
			if length := int(head >> 1); data[pos+1] > '9' || length > number.MaxIntLen {
				copyWindow(node[:cap(node)], end, data, pos, 1+length)
				node = node[:end+length+2]
				node[end], node[end+length+1] = packentry.HeadString6|byte(length), byte(length+1)
				pos += 1 + length
				continue
			}
		}
		head, start := uvarint(data, pos)
		pos = start + int(head>>1)
		if head&packedInt != 0 {
			node = packio.AppendInt(node, decodeInt(data[start:pos]))
		} else {
			node = packio.AppendText(node, data[start:pos])
		}
	}
	return node, pos
}
