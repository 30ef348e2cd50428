package packentry

import "encoding/binary"

const (
	// WindowSize is more than any integer's entry takes.
	WindowSize = 16
	// MaxSmallInt is the largest small integer. The smallest is zero.
	MaxSmallInt = HeadString6 - 1
	// SmallIntSize is the size of a small integer's entry.
	SmallIntSize = 2
	// MaxWindowText is the longest string whose back-length is one byte.
	MaxWindowText = 125
)

// A Window is the bytes at the start of an entry, for loops that read many entries.
// Its methods handle the common kinds and inline, so such a loop runs in registers. They
// validate their input, but may reject a valid entry: pass that to a packio.Scanner.
type Window [WindowSize]byte

// WindowAt returns the window at data[offset], which must have [WindowSize] bytes.
func WindowAt(data []byte, offset int) *Window {
	return (*Window)(data[offset : offset+WindowSize : offset+WindowSize])
}

// IsSmallInt reports whether the entry is n, and n is from zero to [MaxSmallInt].
func (w *Window) IsSmallInt(n int) bool {
	return uint(n) <= MaxSmallInt && binary.LittleEndian.Uint16(w[:]) == uint16(n)|1<<8
}

// SmallInts reads three entries, if all are small integers.
func (w *Window) SmallInts() (a, b, c int64, ok bool) {
	word := binary.LittleEndian.Uint64(w[:])
	return int64(byte(word)), int64(byte(word >> 16)), int64(byte(word >> 32)), word&0xff80_ff80_ff80 == 0x0100_0100_0100
}

// ShortText reports whether the entry is a string that ends within the window, and returns
// its length. The text starts at w[1], and the entry takes length+2 bytes.
func (w *Window) ShortText() (length int, ok bool) {
	backlen := w[0] - HeadString6 + 1
	return int(backlen) - 1, backlen-1 < WindowSize-1 && w[backlen%WindowSize] == backlen
}

// Int reads an integer of any width.
func (w *Window) Int() (n int64, size int, ok bool) {
	kind, word := &intKinds[w[0]], binary.LittleEndian.Uint64(w[1:])
	if w[0] < HeadString12 {
		word = uint64(binary.BigEndian.Uint16(w[:]))
	}
	return int64(word<<(kind.left&63)) >> (kind.right & 63), int(kind.body) + 1, w[kind.body%WindowSize] == kind.body
}

// An intKind has an integer's back-length, and the shifts that extract it from a word.
type intKind struct{ body, left, right, _ uint8 }

// intKinds are indexed by head. Other heads have a body of zero, so Int compares
// them with zero and rejects them.
var intKinds = func() (kinds [256]intKind) {
	for head := range HeadString6 {
		kinds[head] = intKind{body: 1, left: 48, right: 56}
	}
	for head := HeadInt13; head < HeadString12; head++ {
		kinds[head] = intKind{body: 2, left: 51, right: 51}
	}
	for head := HeadInt16; head <= HeadInt64; head++ {
		body := ShortSizes[head] - 1
		unused := 64 - 8*(body-1)
		kinds[head] = intKind{body: body, left: unused, right: unused}
	}
	return kinds
}()

// Text reads the head of a string of up to [MaxWindowText] bytes, and returns the
// offsets of the text in the entry. The entry is valid only if [HasTextEnd] is true.
func (w *Window) Text() (start, end int, ok bool) {
	if IsShortString(w[0]) {
		return 1, 1 + int(w[0]-HeadString6), true
	}
	return 2, 2 + int(w[1]), w[0] == HeadString12 && w[1] <= MaxWindowText
}

// HasTextEnd reports whether the entry at data[offset] is complete, given the end
// from [Window.Text]. Its size is then end+1.
func HasTextEnd(data []byte, offset, end int) bool {
	return end < len(data)-offset && int(data[offset+end]) == end
}
