package sparse

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/unsafeconv"
)

const (
	maxPacked = 255 // the longest value in a pack
	endSize   = 2
)

// A slotSet has a bit for each of a node's 64 slots.
type slotSet uint64

func (s slotSet) has(slot uint) bool { return s>>(slot%SliceLen)&1 != 0 }

func (s slotSet) len() int { return bits.OnesCount64(uint64(s)) }

// rank counts the members below slot.
func (s slotSet) rank(slot uint) int { return (s & (1<<(slot%SliceLen) - 1)).len() }

func (s slotSet) first() uint { return uint(bits.TrailingZeros64(uint64(s))) }

func (s slotSet) last() uint { return uint(bits.Len64(uint64(s)) - 1) }

// pop removes and returns the first member, or the last.
func (s *slotSet) pop(last bool) (slot uint) {
	slot = s.first()
	if last {
		slot = s.last()
	}
	*s &^= 1 << (slot % SliceLen)
	return slot
}

// slotsBetween includes both ends.
func slotsBetween(first, last uint) slotSet { return 2<<last - 1<<first }

// A pack holds the short values of a slice: their end offsets, then their text.
// A removed value keeps its space until a third of the allocation is unused.
type pack struct {
	filled slotSet // the slots that have a value
	stored slotSet // those, and the ones whose removed value is still in data
	data   []byte
}

func isLong(value string) bool { return len(value) > maxPacked }

// newPack returns a pack of short values in consecutive slots from slot on.
func newPack(slot uint, values []string) pack {
	table, textLen := endSize*len(values), 0
	for _, value := range values {
		textLen += len(value)
	}
	data := alloc.Bytes(table + textLen)[:table]
	for rank, value := range values {
		data = append(data, value...)
		binary.LittleEndian.PutUint16(data[endSize*rank:], uint16(len(data)-table))
	}
	slots := slotsBetween(slot, slot+uint(len(values))-1)
	return pack{slots, slots, data}
}

// text returns the stored values, concatenated.
func (p *pack) text() []byte { return p.data[endSize*p.stored.len():] }

// textLen returns the length of the values in some stored slots.
func (p *pack) textLen(slots slotSet) (n int) {
	for ; slots != 0; slots &= slots - 1 {
		rank := p.stored.rank(slots.first())
		n += p.start(rank+1) - p.start(rank)
	}
	return n
}

// size returns the bytes that the pack would take with no removed values.
func (p *pack) size() int {
	removed := p.stored &^ p.filled
	return len(p.data) - endSize*removed.len() - p.textLen(removed)
}

// start returns the length of the values before a rank.
func (p *pack) start(rank int) int {
	if rank == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint16(p.data[endSize*(rank-1):]))
}

// valueAt returns the borrowed value of a stored slot.
func (p *pack) valueAt(slot uint) []byte {
	count, rank := p.stored.len(), p.stored.rank(slot)
	text, start, end := p.data[endSize*count:], p.start(rank), p.start(rank+1)
	// Values often have one length. This branch lets the processor fetch the text
	// speculatively while the table loads.
	if width := int(uint32(len(text)) / uint32(count)); start == rank*width && end == start+width {
		return slices.Clip(text[rank*width:][:width])
	}
	return slices.Clip(text[start:end])
}

func (p *pack) set(slot uint, value string) {
	rank := p.stored.rank(slot)
	if !p.stored.has(slot) {
		var end [endSize]byte
		binary.LittleEndian.PutUint16(end[:], uint16(p.start(rank)))
		p.data = slices.Insert(alloc.Grow(p.data, endSize+len(value)), endSize*rank, end[:]...)
	}
	p.filled, p.stored = p.filled|1<<slot, p.stored|1<<slot

	table, start, end := endSize*p.stored.len(), p.start(rank), p.start(rank+1)
	growth := len(value) - (end - start)
	if growth == 0 { // as when a removed value had the same length
		copy(p.data[table+start:], value)
		return
	}
	p.data = slices.Replace(alloc.Grow(p.data, growth), table+start, table+end, unsafeconv.Bytes(value)...)
	for ends := p.data[endSize*rank : table]; len(ends) > 0; ends = ends[endSize:] {
		binary.LittleEndian.PutUint16(ends, binary.LittleEndian.Uint16(ends)+uint16(growth))
	}
	p.shrink()
}

// remove empties slots, and returns the length of the values that they had.
func (p *pack) remove(slots slotSet) (textLen int) {
	textLen = p.textLen(slots & p.filled)
	p.filled &^= slots
	if p.filled == 0 {
		*p = pack{}
	} else {
		p.shrink()
	}
	return textLen
}

// shrink moves the values to a smaller allocation, if too much of theirs is unused.
func (p *pack) shrink() {
	size := p.size()
	if !alloc.ShouldShrink(size, cap(p.data)) {
		return
	}
	table := endSize * p.filled.len()
	data := alloc.Bytes(alloc.WithHeadroom(size))[:table]
	for slots, rank := p.filled, 0; slots != 0; slots, rank = slots&(slots-1), rank+1 {
		data = append(data, p.valueAt(slots.first())...)
		binary.LittleEndian.PutUint16(data[endSize*rank:], uint16(len(data)-table))
	}
	*p = pack{p.filled, p.filled, data}
}
