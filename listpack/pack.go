package listpack

import (
	"encoding/binary"
	"math"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/packentry"
)

const (
	// EmptySize is the size of a pack with no elements.
	EmptySize = headerSize + 1
	// MaxSize is the size of the largest pack.
	MaxSize = math.MaxInt32

	headerSize   = packentry.HeaderSize
	countOffset  = packentry.CountOffset
	unknownCount = packentry.UnknownCount

	// borrowed marks a pack whose bytes belong to the caller. No payload reaches it:
	// an element's text is at most twice as long as its entry.
	borrowed = math.MaxUint32
)

var emptyPack = [EmptySize]byte{0: EmptySize, headerSize: packentry.Terminator}

// A Pack is a sequence of strings and integers. The zero value is empty.
// Assigning a Pack moves it; [Pack.Clone] makes a second one.
type Pack struct {
	buf     []byte // the encoding is buf[start:], or nothing for an empty pack
	start   uint32 // free capacity in front, so that edits there do not move the rest
	payload uint32 // or borrowed
}

// Borrow returns a pack over data, which is empty or holds what [Pack.Bytes]
// once returned. It checks nothing and copies nothing.
//
// Edits happen in place, and the encoding always starts at data[0]. Only an
// edit that outgrows cap(data) allocates; the pack then owns its new bytes.
func Borrow(data []byte) Pack { return Pack{buf: data, payload: borrowed} }

// Borrowed reports whether the pack is still stored in the bytes given to [Borrow].
func (p *Pack) Borrowed() bool { return p.payload == borrowed }

// data returns the encoding, which may be missing if the pack is empty.
func (p *Pack) data() []byte { return p.buf[p.start:] }

// Bytes returns a view of the encoding, which must not be changed and is valid
// until the next edit. [Pack.MarshalBinary] returns a copy.
func (p *Pack) Bytes() []byte {
	if len(p.buf) == 0 {
		return emptyPack[:]
	}
	return p.buf[p.start:len(p.buf):len(p.buf)]
}

// Size returns the length of the encoding.
func (p *Pack) Size() int { return max(len(p.buf)-int(p.start), EmptySize) }

// Len returns the number of elements. From 65535 on, it has to count them.
func (p *Pack) Len() int {
	if len(p.buf) == 0 {
		return 0
	}
	if count := binary.LittleEndian.Uint16(p.buf[p.start+countOffset:]); count != unknownCount {
		return int(count)
	}
	return p.walkAll().count
}

// Payload returns the total length of the elements' text. A borrowed pack has to compute it.
func (p *Pack) Payload() int {
	if p.Borrowed() {
		return p.walkAll().payload
	}
	return int(p.payload)
}

func (p *Pack) walkAll() span { return p.walk(p.First(), p.End(), MaxSize) }

// HeapBytes returns the heap that the pack holds, which is none while it is
// borrowed.
func (p *Pack) HeapBytes() int {
	if p.Borrowed() {
		return 0
	}
	return cap(p.buf)
}

// Clone returns a copy that owns its bytes and has no spare capacity.
func (p *Pack) Clone() Pack {
	if p.Size() == EmptySize {
		return Pack{}
	}
	return Pack{buf: alloc.Clone(p.data()), payload: uint32(p.Payload())}
}
