package stream

import (
	"encoding/binary"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/listpack"
)

// An entry's head is one varint: a step from the previous ID, shifted left by
// one bit for the flag ownNames.
const (
	ownNames = 1 // the entry's names are not the block's, and are interleaved with its values

	stepSeq      = 0 // the next Seq in the same millisecond
	stepExplicit = 1 // two varints follow: the Ms delta, then Seq (its delta, if Ms is the same)
	// Any other step is one more than the Ms delta, with Seq zero.
	maxStepDelta = 1 << 60

	maxShortStep = 0x7f >> 1 // the largest in a head of one byte
)

// A block packs consecutive entries. It holds at least one.
type block struct {
	data []byte // the count of shared names, the names, then the entries; or see compressedMark
	base ID     // the first entry's step starts here
	last ID     // of the last entry
	len  uint16

	// The rest describes the block as if nothing had been deleted from it.
	// That is what decides where blocks end, and so what approximate trimming removes.
	added          uint16
	redisNodeBytes uint32 // the size of its node in Redis's format
	newest         ID
}

var blockBytes = alloc.Of[block]()

// newBlock returns a block in an empty buffer. The caller must append this entry to it.
func newBlock(id ID, fields []string, buffer []byte) *block {
	base, _ := id.Prev()
	data := binary.AppendUvarint(buffer, uint64(len(fields)/2))
	nodeBytes := nodeOverheadBytes + nodeIntBytes(uint64(len(fields)/2))
	for name := range Fields(fields).All() {
		data = appendText(data, name)
		nodeBytes += listpack.EncodedSize(name)
	}
	return &block{data: data, base: base, last: base, redisNodeBytes: addNodeBytes(0, nodeBytes)}
}

func (b *block) heapBytes() int { return blockBytes + cap(b.data) }

// sharesNames reports whether fields has the block's names, in their order.
func (b *block) sharesNames(fields []string) bool {
	count, pos := uvarint(b.data, 0)
	if int(count) != len(fields)/2 {
		return false
	}
	for i := 0; i < len(fields); i += 2 {
		var start int
		start, pos = textBounds(b.data, pos)
		if string(b.data[start:pos]) != fields[i] {
			return false
		}
	}
	return true
}

// append adds an entry whose ID is greater than b.last.
func (b *block) append(id ID, fields []string) {
	var buf [4 * binary.MaxVarintLen64]byte
	shared, pairs := b.sharesNames(fields), len(fields)/2
	head := appendHead(buf[:0], b.last, id, shared)
	first, stride := 1, 2 // the values alone
	if !shared {
		head = binary.AppendUvarint(head, uint64(pairs))
		first, stride = 0, 1
	}
	data := append(alloc.Grow(b.data, len(head)+packedLen(fields, first, stride)), head...)
	origin, _ := b.base.Next()
	nodeBytes := nodeEntryBytes(origin, id, pairs, shared)
	for name, value := range Fields(fields).All() {
		if !shared {
			data, nodeBytes = appendText(data, name), nodeBytes+listpack.EncodedSize(name)
		}
		if n, ok := number.ParseInt(value); ok {
			data, nodeBytes = appendInt(data, n), nodeBytes+packentry.IntSize(n)
		} else {
			data, nodeBytes = appendText(data, value), nodeBytes+packentry.StringSize(len(value))
		}
	}
	b.data, b.redisNodeBytes = data, addNodeBytes(b.redisNodeBytes, nodeBytes)
	b.last, b.newest = id, id
	b.len++
	b.added++
}

// encodeStep returns the step from prev to a greater ID.
func encodeStep(prev, id ID) uint64 {
	switch msDelta := id.Ms - prev.Ms; {
	case msDelta == 0 && id.Seq-prev.Seq == 1:
		return stepSeq
	case id.Seq == 0 && msDelta <= maxStepDelta:
		return msDelta + 1
	}
	return stepExplicit
}

func appendHead(dst []byte, prev, id ID, shared bool) []byte {
	var flag uint64
	if !shared {
		flag = ownNames
	}
	step := encodeStep(prev, id)
	dst = binary.AppendUvarint(dst, step<<1|flag)
	if step != stepExplicit {
		return dst
	}
	return appendExplicitStep(dst, prev, id)
}

const maxExplicitStepLen = 2 * binary.MaxVarintLen64

func appendExplicitStep(dst []byte, prev, id ID) []byte {
	msDelta, seq := id.Ms-prev.Ms, id.Seq
	if msDelta == 0 {
		seq -= prev.Seq
	}
	return binary.AppendUvarint(binary.AppendUvarint(dst, msDelta), seq)
}

// applyStep inverts encodeStep, for any step but stepExplicit.
func applyStep(prev ID, step uint64) ID {
	if step == stepSeq {
		return ID{prev.Ms, prev.Seq + 1}
	}
	return ID{prev.Ms + step - 1, 0}
}

// applyExplicitStep reads the two varints at pos.
func applyExplicitStep(prev ID, data []byte, pos int) (id ID, next int) {
	msDelta, pos := uvarint(data, pos)
	seq, pos := uvarint(data, pos)
	if msDelta == 0 {
		seq += prev.Seq
	}
	return ID{prev.Ms + msDelta, seq}, pos
}

// A filterAction is what [block.deleteFunc] does with an entry.
type filterAction uint8

const (
	keep filterAction = iota
	drop
	keepRest // keep this entry and all after it
)

// deleteFunc deletes the entries for which filter returns drop, and returns their
// payload. It works in place on an uncompressed block: a head that spans a gap is
// never longer than the two heads and the one or more values that it replaces.
func (b *block) deleteFunc(filter func(ID) filterAction) (payload int) {
	c := newCursor(b, b.data)
	out, prev, before := b.data[:c.end], b.base, b.len
	for c.next() {
		v := filter(c.id)
		if v == drop {
			payload += c.view().payload()
			b.len--
			continue
		}
		end := c.end
		if v == keepRest {
			end, c.end = len(b.data), len(b.data)
		}
		if b.len == before {
			out = b.data[:end]
		} else {
			out = append(appendHead(out, prev, c.id, c.shared), b.data[c.body:end]...)
		}
		prev = c.id
		if v == keepRest {
			prev = b.last
		}
	}
	if b.len < before {
		b.data, b.last = out, prev
	}
	return payload
}

// A cursor reads a block's entries in order. It starts before the first.
type cursor struct {
	block    *block
	data     []byte
	count    int // of shared names
	names    int // their offset
	namesEnd int
	position
}

// A position is a cursor's current entry.
type position struct {
	id        ID
	body, end int // what follows the head
	shared    bool
}

// cursor returns a cursor that is valid until the next use of scratch.
func (b *block) cursor(scratch *compress.Scratch) cursor {
	data := b.data
	if b.isCompressed() {
		_, compressed := b.splitCompressed()
		data = scratch.Decode(blockCodec, compressed)
	}
	return newCursor(b, data)
}

func newCursor(b *block, data []byte) cursor {
	count, names := uvarint(data, 0)
	end := skipStrings(data, names, int(count))
	return cursor{b, data, int(count), names, end, position{id: b.base, end: end}}
}

func (b *block) firstID() ID {
	if b.isCompressed() {
		first, _ := b.splitCompressed()
		return first
	}
	c := newCursor(b, b.data)
	c.next()
	return c.id
}

func (c *cursor) next() bool {
	if c.end == len(c.data) {
		return false
	}
	head, pos := uvarint(c.data, c.end)
	if step := head >> 1; step != stepExplicit {
		c.id = applyStep(c.id, step)
	} else {
		c.id, pos = applyExplicitStep(c.id, c.data, pos)
	}
	c.body, c.shared = pos, head&ownNames == 0
	strings := c.count
	if !c.shared {
		var pairs uint64
		pairs, pos = uvarint(c.data, pos)
		strings = 2 * int(pairs)
	}
	c.end = skipStrings(c.data, pos, strings)
	return true
}

// seek advances to the first entry whose ID is id or greater.
func (c *cursor) seek(id ID) bool {
	for c.next() {
		if !c.id.Less(id) {
			return true
		}
	}
	return false
}

func (c *cursor) view() View {
	if c.shared {
		return View{c.id, c.block, c.count, c.data[c.names:c.namesEnd], c.data[c.body:c.end]}
	}
	pairs, pos := uvarint(c.data, c.body)
	return View{c.id, c.block, int(pairs), nil, c.data[pos:c.end]}
}
