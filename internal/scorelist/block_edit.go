package scorelist

import (
	"cmp"
	"strings"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

// init divides a new block's bytes between slots and rows, so that both run out
// together if its entries have the plan's average size.
func (b *block) init(p blockPlan) {
	b.format = p.format
	b.slots = uint8(min((len(b.data)-p.headerSize())*p.n/p.entryBytes(), nodeWidth))
	le.PutUint16(b.offsetsFrom(0), 0)
	le.PutUint64(b.data[b.rowsStart()-wordSize:], uint64(p.base))
}

// currentPlan describes the block as it is.
func (b *block) currentPlan() blockPlan {
	return blockPlan{b.format, b.base(), b.len(), b.offset(b.len())}
}

// appendRun appends entries that the block accepts and has capacity for.
func (b *block) appendRun(r run) {
	src, n, count := r.block, b.len(), r.end-r.first
	if count == 0 {
		return
	}
	copy(b.data[n:], src.data[r.first:r.end])
	if b.format == src.format && b.base() == src.base() {
		used, start := b.offset(n), src.offset(r.first)
		copy(b.data[b.rowsStart()+used:], src.data[src.rowsStart():][start:src.offset(r.end)])
		if b.stride == 0 {
			copyOffsets(b.offsetsFrom(n+1), src.offsetsFrom(r.first+1), count, used-start)
		}
	} else {
		b.convertRows(r)
	}
	b.n += uint8(count)
	if src.long != nil {
		for i, member := range src.long.members[r.first:r.end] {
			b.setLong(n+i, member)
		}
	}
}

// convertRows writes the rows and offsets of a run in another format after the block's own.
func (b *block) convertRows(r run) {
	var (
		src             = r.block
		srcCodec, codec = src.codec(), b.codec()
		srcRows, rows   = src.rowsStart(), b.rowsStart()
		sameMembers     = b.kind == src.kind && (b.kind == kindText || b.memberSize() == src.memberSize())
		buffer          packed.Buffer
		encoded         binaryMember
	)
	used, srcEnd := b.offset(b.len()), srcRows+src.offset(r.first)
	for i := r.first; i < r.end; i++ {
		srcStart := srcEnd + int(src.scoreSize)
		srcEnd = srcRows + src.offset(i+1)
		member := src.data[srcStart:srcEnd]
		if !sameMembers {
			if src.kind != kindText {
				member = src.decodeMember(&buffer, src.data, srcEnd)
			}
			if b.kind != kindText {
				b.encodeMember(&encoded, unsafeconv.String(member))
				member = encoded[:b.memberSize()]
			}
		}
		used += int(b.scoreSize)
		codec.store(b.data, rows+used, srcCodec.decode(loadWord(src.data, srcStart)))
		used += copy(b.data[rows+used:], member)
		b.setEndOffset(b.len()+i-r.first, used)
	}
}

// setEndOffset records where row i ends, if the block has offsets.
func (b *block) setEndOffset(i, end int) {
	if b.stride == 0 {
		le.PutUint16(b.offsetsFrom(i+1), uint16(end))
	}
}

func (b *block) offsetsFrom(i int) []byte { return b.data[int(b.slots)+i*offsetSize:] }

// copyOffsets copies n offsets and adds delta to each. It may overwrite three more.
func copyOffsets(dst, src []byte, n, delta int) {
	add := uint64(delta) * eachOffset
	for i := 0; i < n*offsetSize; i += 8 {
		le.PutUint64(dst[i:i+8], le.Uint64(src[i:i+8])+add)
	}
}

// setLong fills an unused index, unless member is empty.
func (b *block) setLong(i int, member string) {
	if member == "" {
		return
	}
	if b.long == nil {
		b.long = new(longMembers)
	}
	b.long.members[i] = member
	b.long.bytes += alloc.Size(len(member))
}

// A record is an entry to be inserted into a block.
type record struct {
	score  sortable
	inline string // borrowed
	long   string // owned
	tag    byte
}

func newRecord(k key, tag byte) record {
	if len(k.member) > maxInline {
		return record{score: k.score, long: strings.Clone(k.member), tag: tag}
	}
	return record{score: k.score, inline: k.member, tag: tag}
}

func (r *record) key() key { return key{r.score, cmp.Or(r.long, r.inline)} }

// encodeRecord returns r's member as the block would store it, in r or in buffer, and
// whether the block's format can represent r. The block may be the zero value.
func (b *block) encodeRecord(buffer *binaryMember, r *record) (member []byte, ok bool) {
	switch {
	case b.slots == 0 || !b.acceptsScore(r.score):
		return nil, false
	case b.kind != kindText:
		return buffer[:b.memberSize()], b.encodeMember(buffer, r.inline)
	}
	return unsafeconv.Bytes(r.inline), b.stride == 0 || len(r.inline) == int(b.memberSize())
}

func (b *block) hasCapacity(rowSize int) bool {
	return b.n < b.slots && b.rowsStart()+b.offset(b.len())+rowSize <= len(b.data)
}

// insert makes r entry i. member is from [block.encodeRecord], and the block has capacity.
func (b *block) insert(i int, r *record, member []byte) {
	n, size := b.len(), int(b.scoreSize)+len(member)
	rowsStart, start := b.rowsStart(), b.offset(i)

	rows := b.data[rowsStart+start:]
	copy(rows[size:], rows[:b.offset(n)-start])
	b.codec().store(b.data, rowsStart+start+int(b.scoreSize), r.score)
	copy(rows[b.scoreSize:], member)

	if b.stride == 0 {
		// Each word of offsets moves up by one, and takes the last of the word before.
		offsets, carry, add := b.offsetsFrom(i+1), uint64(start), uint64(size)*eachOffset
		for offset := 0; offset <= (n-i)*offsetSize; offset += 8 {
			word := le.Uint64(offsets[offset : offset+8])
			le.PutUint64(offsets[offset:offset+8], (word<<16|carry)+add)
			carry = word >> 48
		}
	}

	copy(b.data[i+1:], b.data[i:n])
	b.data[i] = r.tag
	b.n++

	if b.long != nil {
		copy(b.long.members[i+1:], b.long.members[i:n])
		b.long.members[i] = ""
	}
	b.setLong(i, r.long)
}

// fill writes records, which the format was planned for, to an empty block.
func (b *block) fill(records []record) {
	var encoded binaryMember
	codec, rowsStart, used := b.codec(), b.rowsStart(), 0
	for i := range records {
		r := &records[i]
		member := unsafeconv.Bytes(r.inline)
		if b.kind != kindText {
			member, _ = b.encodeRecord(&encoded, r)
		}
		used += int(b.scoreSize)
		codec.store(b.data, rowsStart+used, r.score)
		used += copy(b.data[rowsStart+used:], member)
		b.setEndOffset(i, used)
		b.data[i] = r.tag
		b.setLong(i, r.long)
	}
	b.n = uint8(len(records))
}

// remove deletes the entries from first up to end, and keeps their capacity.
func (b *block) remove(first, end int) {
	n, start, stop := b.len(), b.offset(first), b.offset(end)
	rows := b.data[b.rowsStart():]
	copy(rows[start:], rows[stop:b.offset(n)])
	if b.stride == 0 {
		copyOffsets(b.offsetsFrom(first+1), b.offsetsFrom(end+1), n-end, start-stop)
	}
	copy(b.data[first:], b.data[end:n])
	b.n -= uint8(end - first)
	if b.long == nil {
		return
	}
	for _, member := range b.long.members[first:end] {
		b.long.bytes -= alloc.Size(len(member))
	}
	copy(b.long.members[first:], b.long.members[end:n])
	clear(b.long.members[b.n:n])
	if b.long.bytes == 0 {
		b.long = nil
	}
}

// shouldShrink reports whether a block, which is not empty, should move to a smaller allocation.
func (b *block) shouldShrink() bool {
	p := b.currentPlan()
	used := p.entryBytes() + p.headerSize()
	return alloc.ShouldShrink(used+used/8, len(b.data)) && p.blockSize(addHeadroom(p.n)) < len(b.data)*3/4
}

// moveEntry moves entry from to just before the entry that is now at index to.
func (b *block) moveEntry(from, to int) {
	if to > from {
		to--
	}
	if to == from {
		return
	}
	var saved [wordSize + maxInline]byte
	rows, offsets := b.data[b.rowsStart():], b.offsetsFrom(0)
	size := copy(saved[:], rows[b.offset(from):b.offset(from+1)])
	if from < to {
		start, end := b.offset(from), b.offset(to+1)
		copy(rows[start:], rows[start+size:end])
		copy(rows[end-size:], saved[:size])
		for i := from + 1; b.stride == 0 && i <= to; i++ {
			le.PutUint16(offsets[i*offsetSize:], le.Uint16(offsets[(i+1)*offsetSize:])-uint16(size))
		}
	} else {
		start, end := b.offset(to), b.offset(from)
		copy(rows[start+size:], rows[start:end])
		copy(rows[start:], saved[:size])
		for i := from; b.stride == 0 && i > to; i-- {
			le.PutUint16(offsets[i*offsetSize:], le.Uint16(offsets[(i-1)*offsetSize:])+uint16(size))
		}
	}
	moveItem(b.data, from, to)
	if b.long != nil {
		moveItem(b.long.members[:], from, to)
	}
}

// moveItem gives an item a new index, and shifts those in between.
func moveItem[T any](items []T, from, to int) {
	item := items[from]
	if from < to {
		copy(items[from:to], items[from+1:])
	} else {
		copy(items[to+1:], items[to:from])
	}
	items[to] = item
}
