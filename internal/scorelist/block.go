package scorelist

import (
	"slices"
	"strings"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

const (
	// nodeWidth is the number of entries at which a node splits.
	nodeWidth = 64

	// maxInline is the length of the longest member stored in a block. Longer ones
	// would make every edit near them move too many bytes.
	maxInline = 128

	offsetSize = 2

	// The offsets are followed by the end of the last row, and by padding to edit
	// them a whole word at a time.
	offsetsTail = offsetSize + wordSize

	// eachOffset times a number adds it to all four offsets in a word.
	eachOffset = 0x0001_0001_0001_0001
)

// A block packs the entries of one node, in order, into a single allocation:
//
//	| tag ... | offset ... end | base | delta member | delta member | ... | free |
//	  slots      slots + 1              rows
//
// Offsets count from the first row. A block whose rows have one size has none.
type block struct {
	data []byte
	long *longMembers // nil unless a member is longer than maxInline
	blockLayout
}

// A blockLayout locates the parts of a block.
type blockLayout struct {
	n     uint8
	slots uint8
	format
}

// longMembers holds the members whose rows have only a score.
type longMembers struct {
	members [nodeWidth]string
	bytes   int // the heap that they take
}

var longMembersSize = alloc.Of[longMembers]()

func (m *longMembers) clone() *longMembers {
	if m == nil {
		return nil
	}
	c := *m
	for i, member := range c.members {
		c.members[i] = strings.Clone(member)
	}
	return &c
}

// slotSize returns the bytes that each entry takes outside its row.
func (f *format) slotSize() int {
	if f.stride != 0 {
		return 1
	}
	return 1 + offsetSize
}

// headerSize returns the bytes that a block takes regardless of its capacity.
func (f *format) headerSize() int {
	if f.stride != 0 {
		return wordSize
	}
	return offsetsTail + wordSize
}

func (s *blockLayout) len() int { return int(s.n) }

func (s *blockLayout) rowsStart() int {
	if s.stride != 0 {
		return int(s.slots) + wordSize
	}
	return int(s.slots)*(1+offsetSize) + offsetsTail + wordSize
}

func (b *block) offset(i int) int {
	if b.stride != 0 {
		return i * int(b.stride)
	}
	return int(le.Uint16(b.data[int(b.slots)+i*offsetSize:]))
}

// rowSpan returns the offsets at which row i starts and ends.
func (b *block) rowSpan(i int) (start, end int) {
	if b.stride != 0 {
		return i * int(b.stride), (i + 1) * int(b.stride)
	}
	both := le.Uint32(b.data[int(b.slots)+i*offsetSize:])
	return int(both & 0xffff), int(both >> 16)
}

// memberSpan returns the indexes in data at which the stored member of row i starts
// and ends. The row's delta ends at start.
func (b *block) memberSpan(i int) (start, end int) {
	rowsStart := b.rowsStart()
	start, end = b.rowSpan(i)
	return rowsStart + start + int(b.scoreSize), rowsStart + end
}

func (b *block) base() sortable { return sortable(le.Uint64(b.data[b.rowsStart()-wordSize:])) }

func (b *block) codec() scoreCodec { return b.newCodec(b.base()) }

// deltaEnd returns the index in data at which the delta of row i ends.
func (b *block) deltaEnd(i int) int { return b.rowsStart() + b.offset(i) + int(b.scoreSize) }

func (b *block) score(i int) sortable { return b.codec().decode(loadWord(b.data, b.deltaEnd(i))) }

// A decodedRow is a row's score, and its result of [block.memberSpan].
type decodedRow struct {
	score      float64
	start, end uint16
}

// decodeRows fills dst with the rows from first on. A loop that calls a function for each
// row spills the codec, so it is faster to decode a batch first.
func (b *block) decodeRows(dst []decodedRow, first int) {
	data, codec := b.data, b.codec()
	rowsStart, scoreSize, stride := uint16(b.rowsStart()), uint16(b.scoreSize), uint16(b.stride)
	end := rowsStart + uint16(b.offset(first))
	if stride != 0 {
		for i := range dst {
			start := end + scoreSize
			end += stride
			dst[i] = decodedRow{codec.decode(loadWord(data, int(start))).float(), start, end}
		}
		return
	}
	for i, offset := 0, uint(b.slots)+uint(uint8(first+1))*offsetSize; i < len(dst); i, offset = i+1, offset+offsetSize {
		start := end + scoreSize
		end = rowsStart + le.Uint16(data[offset:offset+offsetSize:offset+offsetSize])
		dst[i] = decodedRow{codec.decode(loadWord(data, int(start))).float(), start, end}
	}
}

// acceptsScore reports whether the block's format and base can represent score.
func (b *block) acceptsScore(score sortable) bool {
	base := b.base()
	return score >= base && uint64(score-base)&^(b.maxDelta()<<(b.scoreShift%64)) == 0
}

// setScore requires a score that the block accepts.
func (b *block) setScore(i int, score sortable) { b.codec().store(b.data, b.deltaEnd(i), score) }

func (b *block) isLong(i int) bool { return b.long != nil && b.long.members[i] != "" }

// member returns the text of member i. It aliases the block if the kind is kindText,
// and otherwise buffer.
func (b *block) member(buffer *packed.Buffer, i int) []byte {
	if b.isLong(i) {
		return slices.Clip(unsafeconv.Bytes(b.long.members[i]))
	}
	start, end := b.memberSpan(i)
	if b.kind != kindText {
		return slices.Clip(b.decodeMember(buffer, b.data, end))
	}
	return b.data[start:end:end]
}

// viewMember is [block.member], and allocates the buffer if one is needed.
func (b *block) viewMember(i int) []byte {
	if b.kind == kindText {
		return b.member(nil, i)
	}
	return b.member(new(packed.Buffer), i)
}

// key returns entry i, which may alias the block.
func (b *block) key(i int) key { return key{b.score(i), unsafeconv.String(b.viewMember(i))} }

// storedMemberBytes returns the size of the rows from first up to end, without their deltas.
func (b *block) storedMemberBytes(first, end int) int {
	return b.offset(end) - b.offset(first) - (end-first)*int(b.scoreSize)
}

// memberBytes returns the total text length of the members from first up to end.
func (b *block) memberBytes(first, end int) (total int) {
	switch b.kind {
	case kindText:
		total = b.storedMemberBytes(first, end)
	case kindUUID:
		total = (end - first) * packed.UUIDTextLen
	case kindUint, kindInt:
		for i := first; i < end; i++ {
			total += number.IntLen(b.decodeInt(b.data, b.rowsStart()+b.offset(i+1)))
		}
	}
	if b.long != nil {
		for _, member := range b.long.members[first:end] {
			total += len(member)
		}
	}
	return total
}

func (b *block) heapBytes() int {
	if b.long == nil {
		return cap(b.data)
	}
	return cap(b.data) + longMembersSize + b.long.bytes
}
