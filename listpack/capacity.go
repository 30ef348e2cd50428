package listpack

import (
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/packentry"
)

// maxCheapMoveBytes is the size up to which moving a whole pack costs no more
// than avoiding the move.
const maxCheapMoveBytes = 128

// Reserve allocates capacity to append n bytes of entries.
func (p *Pack) Reserve(n int) {
	if n > 0 && p.fitsMaxSize(0, n) {
		p.moveTo(p.bufferFor(p.Size()+n), 0)
	}
}

// ReserveFront allocates capacity to insert n bytes of entries at First. It does
// nothing to a borrowed pack, which has no capacity in front.
func (p *Pack) ReserveFront(n int) {
	if n > 0 && p.fitsMaxSize(0, n) && !p.Borrowed() {
		buf := p.bufferFor(p.Size() + n)
		p.moveTo(buf, cap(buf)-p.Size())
	}
}

// Shrink moves the pack to a smaller allocation if a third or more is unused.
func (p *Pack) Shrink() {
	if alloc.ShouldShrink(p.Size(), p.HeapBytes()) {
		p.moveTo(alloc.Bytes(alloc.WithHeadroom(p.Size())), 0)
	}
}

// Clip moves the pack to the smallest allocation that holds it, if it is not
// there already. It suits a pack that will not grow again.
func (p *Pack) Clip() {
	const smallest = 16
	if p.HeapBytes() > max(alloc.Size(p.Size()), smallest) {
		*p = p.Clone()
	}
}

// bufferFor returns the pack's buffer if it holds size bytes, or else a new
// one, which the caller must move the pack to.
func (p *Pack) bufferFor(size int) []byte {
	if size <= cap(p.buf) {
		return p.buf
	}
	return p.newBuffer(size)
}

// newBuffer ends any borrowing: the caller must move the pack to the result.
func (p *Pack) newBuffer(size int) []byte {
	p.payload = uint32(p.Payload())
	return alloc.Bytes(size)
}

func (p *Pack) moveTo(buf []byte, start int) {
	buf = append(buf[:start], p.Bytes()...)
	p.buf, p.start = buf, uint32(start)
}

// initEmpty writes the encoding of an empty pack, with capacity for n more bytes.
func (p *Pack) initEmpty(n int) { p.moveTo(p.bufferFor(EmptySize+n), 0) }

// resize replaces the oldGap bytes at offset by newGap bytes of arbitrary contents.
func (p *Pack) resize(offset, oldGap, newGap int) {
	start, growth := int(p.start), newGap-oldGap
	before, after := offset-headerSize, p.Size()-1-offset-oldGap
	switch owned := !p.Borrowed(); {
	case owned && before <= after && growth <= start:
		if before > 0 { // the caller rewrites the header
			copy(p.buf[start-growth+headerSize:], p.buf[start+headerSize:start+offset])
		}
		p.start = uint32(start - growth)
	case growth <= cap(p.buf)-len(p.buf) && (!owned || before > 0 || after <= maxCheapMoveBytes):
		end := len(p.buf)
		p.buf = p.buf[:end+growth]
		if after > 0 {
			copy(p.buf[start+offset+newGap:], p.buf[start+offset+oldGap:end])
		}
		p.buf[end+growth-1] = packentry.Terminator
	default:
		p.relocate(offset, oldGap, newGap)
	}
}

// relocate is resize for a pack that has no free capacity on the side that needs it.
func (p *Pack) relocate(offset, oldGap, newGap int) {
	old := p.data()
	size := len(old) + newGap - oldGap
	atFront, atBack := offset == headerSize, offset+oldGap == len(old)-1
	buf, start := p.buf, 0

	// A move must free capacity for many more edits at that end, or a nearly full
	// queue would move on every push.
	switch freeBytes := cap(buf) - size; {
	case freeBytes < 0, (atFront || atBack) && size > maxCheapMoveBytes && freeBytes < size/32:
		buf = p.newBuffer(max(size, alloc.WithHeadroom(len(old))))
		if atFront {
			start = cap(buf) - size
		}
	case atFront:
		start = freeBytes - freeBytes/4
	case atBack:
		start = freeBytes / 4
	}

	buf = buf[:start+size]
	head, tail := old[:offset], old[offset+oldGap:]
	if start <= int(p.start) { // in one buffer, neither part may overwrite the other
		copy(buf[start:], head)
		copy(buf[start+offset+newGap:], tail)
	} else {
		copy(buf[start+offset+newGap:], tail)
		copy(buf[start:], head)
	}
	p.buf, p.start = buf, uint32(start)
}
