package listpack

import (
	"iter"

	"github.com/minium/minium/internal/packentry"
)

// A Pos is the position of an element in a pack, or of the pack's end. It comes from
// a method such as [Pack.Seek], which converts an index. The zero value is invalid.
//
// An edit keeps the positions up to its own valid, and invalidates the others. An
// invalid position, or one from another pack, may cause a panic or corrupt the pack.
type Pos struct {
	offset int // in the encoding
}

// Less reports whether pos precedes other.
func (pos Pos) Less(other Pos) bool { return pos.offset < other.offset }

// Sub returns the distance from other to pos, in bytes of the encoding.
func (pos Pos) Sub(other Pos) int { return pos.offset - other.offset }

// First returns the position of the first element, or End if there is none.
func (p *Pack) First() Pos { return Pos{headerSize} }

// End returns the position after the last element.
func (p *Pack) End() Pos { return Pos{p.Size() - 1} }

// Next returns the position after pos. After End comes End.
func (p *Pack) Next(pos Pos) Pos {
	if pos.offset >= p.End().offset {
		return pos
	}
	return Pos{pos.offset + packentry.SizeAt(p.buf, int(p.start)+pos.offset)}
}

// Prev returns the position before pos. Before First comes End, so that a walk
// in either direction stops there.
func (p *Pack) Prev(pos Pos) Pos {
	if pos.offset <= headerSize {
		return p.End()
	}
	return Pos{pos.offset - packentry.SizeBefore(p.buf, int(p.start)+pos.offset)}
}

// At returns a view of the element at pos, which is not End. [Elem.String] copies it.
func (p *Pack) At(pos Pos) Elem {
	elem, _ := read(p.buf[p.start:], pos.offset)
	return elem
}

// Read is [Pack.At], and also returns the next position.
func (p *Pack) Read(pos Pos) (Elem, Pos) {
	elem, next := read(p.buf[p.start:], pos.offset)
	return elem, Pos{next}
}

// Seek returns the position of the element with the given index, or End if
// there is none. It walks from the nearer end.
func (p *Pack) Seek(index int) Pos {
	count := p.Len()
	switch {
	case index < 0 || index >= count:
		return p.End()
	case index <= count/2:
		return Pos{skipForward(p.data(), headerSize, index)}
	default:
		return Pos{skipBackward(p.data(), p.End().offset, count-index)}
	}
}

// skipPairs returns the position n pairs of elements after pos, or End. It is
// faster than Next when the pairs have equal sizes.
func (p *Pack) skipPairs(pos Pos, n int) Pos {
	data, offset, end := p.data(), pos.offset, p.End().offset
	if offset >= end {
		return pos
	}
	key, value := predictSize(data[offset]), predictSize(data[offset+packentry.SizeAt(data, offset)])
	for ; n > 0 && offset < end; n-- {
		if data[offset] == key.head {
			offset += key.size
		} else {
			offset += packentry.SizeAt(data, offset)
		}
		if data[offset] == value.head {
			offset += value.size
		} else if offset < end {
			offset += packentry.SizeAt(data, offset)
		}
	}
	return Pos{offset}
}

// A sizePrediction is a first byte that entries are likely to have, and their size.
type sizePrediction struct {
	head byte
	size int
}

// predictSize falls back on a small integer if head does not determine the size.
func predictSize(head byte) sizePrediction {
	if packentry.ShortSizes[head] == 0 {
		head = packentry.HeadUint7
	}
	return sizePrediction{head, int(packentry.ShortSizes[head])}
}

// skipForward skips n entries, which must exist.
func skipForward(data []byte, offset, n int) int {
	// Each step of a walk waits for the load before it. While entries are of one
	// size the processor can execute ahead, so that case has its own loop.
	head := data[offset]
	if size := int(packentry.ShortSizes[head]); size != 0 {
		for ; n > 0 && data[offset] == head; n-- {
			offset += size
		}
	}
	for ; n > 0; n-- {
		size := packentry.ShortSize(data[offset])
		if size == 0 {
			size = packentry.SizeAt(data, offset)
		}
		offset += size
	}
	return offset
}

// skipBackward is skipForward in the other direction.
func skipBackward(data []byte, offset, n int) int {
	if backlen := data[offset-1]; backlen < 0x80 {
		for size := int(backlen) + 1; n > 0 && data[offset-1] == backlen; n-- {
			offset -= size
		}
	}
	for ; n > 0; n-- {
		offset -= packentry.SizeBefore(data, offset)
	}
	return offset
}

// A span measures a run of entries.
type span struct {
	size, count, payload int
}

func (s span) add(t span) span {
	return span{size: s.size + t.size, count: s.count + t.count, payload: s.payload + t.payload}
}

// walk measures the entries from one position to another, or the first limit
// of them.
func (p *Pack) walk(from, to Pos, limit int) span {
	data, offset := p.data(), from.offset
	var count, payload int
	for ; offset < to.offset && count < limit; count++ {
		if head := data[offset]; packentry.IsShortString(head) {
			length := int(head - packentry.HeadString6)
			offset, payload = offset+length+2, payload+length
			continue
		}
		elem, next := read(data, offset)
		offset, payload = next, payload+elem.Len()
	}
	return span{size: offset - from.offset, count: count, payload: payload}
}

// measure is walk without a limit. It does not walk a whole pack.
func (p *Pack) measure(from, to Pos) span {
	if from == p.First() && to == p.End() && !p.Borrowed() {
		return span{size: to.Sub(from), count: p.Len(), payload: int(p.payload)}
	}
	return p.walk(from, to, MaxSize)
}

// All yields a view of each element in order; [Pack.Values] yields copies. Like every
// loop over a pack, it must not edit the pack.
func (p *Pack) All() iter.Seq[Elem] { return p.From(p.First()) }

// Backward yields the elements, last first.
func (p *Pack) Backward() iter.Seq[Elem] { return p.Before(p.End()) }

// From yields the element at pos and those after it.
func (p *Pack) From(pos Pos) iter.Seq[Elem] {
	return func(yield func(Elem) bool) {
		for data, offset := p.data(), pos.offset; offset < len(data)-1; {
			var elem Elem
			if packentry.IsShortString(data[offset]) {
				elem, offset = readShortString(data, offset)
			} else {
				elem, offset = read(data, offset)
			}
			if !yield(elem) {
				return
			}
		}
	}
}

// Before yields the elements before pos, nearest first.
func (p *Pack) Before(pos Pos) iter.Seq[Elem] {
	return func(yield func(Elem) bool) {
		for data, offset := p.data(), pos.offset; offset > headerSize; {
			offset -= packentry.SizeBefore(data, offset)
			if elem, _ := read(data, offset); !yield(elem) {
				return
			}
		}
	}
}
