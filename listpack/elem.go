package listpack

import (
	"encoding/binary"
	"strings"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/internal/unsafeconv"
)

// MaxIntLen is the length of the longest integer's text.
const MaxIntLen = number.MaxIntLen

// An Elem is one element of a pack: an integer, or a view of the pack's bytes
// that is valid until the next edit. The zero value is the integer 0.
type Elem struct {
	text []byte // nil for an integer
	n    int64
}

// Int returns the element's value if it is an integer.
func (e Elem) Int() (int64, bool) { return e.n, e.text == nil }

// View returns the element's text, which must not be changed. An integer is
// formatted into buf.
func (e Elem) View(buf *[MaxIntLen]byte) []byte {
	if e.text != nil {
		return e.text
	}
	return number.FormatInt(buf, e.n)
}

// AppendTo appends the element's text to dst.
func (e Elem) AppendTo(dst []byte) []byte {
	var buf [MaxIntLen]byte
	return append(dst, e.View(&buf)...)
}

// String returns a copy of the element's text.
func (e Elem) String() string {
	var buf [MaxIntLen]byte
	return string(e.View(&buf))
}

// Len returns the length of the element's text.
func (e Elem) Len() int {
	if e.text != nil {
		return len(e.text)
	}
	return number.IntLen(e.n)
}

// Equal reports whether the element's text is value.
func (e Elem) Equal(value string) bool {
	if e.text != nil {
		return string(e.text) == value
	}
	n, ok := number.ParseInt(value)
	return ok && n == e.n
}

// Compare orders the element's text against value, as [strings.Compare] does.
// Integers too are ordered as text, so 10 comes before 9.
func (e Elem) Compare(value string) int {
	var buf [MaxIntLen]byte
	return strings.Compare(unsafeconv.String(e.View(&buf)), value)
}

// readShortString is read for the commonest kind of entry. It inlines.
func readShortString(data []byte, offset int) (Elem, int) {
	end := offset + 1 + int(data[offset]-packentry.HeadString6)
	return Elem{text: data[offset+1 : end : end]}, end + 1
}

// read returns the element at data[offset] and where the next one starts.
func read(data []byte, offset int) (Elem, int) {
	switch head := data[offset]; {
	case head < packentry.HeadString6:
		return Elem{n: int64(head)}, offset + 2
	case head < packentry.HeadInt13:
		return readShortString(data, offset)
	case head < packentry.HeadString12:
		return Elem{n: (int64(head)<<8 | int64(data[offset+1])) << 51 >> 51}, offset + 3
	case head <= packentry.HeadString32:
		skip, length := packentry.LongString(data, offset)
		end := offset + skip + length
		return Elem{text: data[offset+skip : end : end]}, offset + packentry.WithBacklen(skip+length)
	case head == packentry.HeadInt16:
		return Elem{n: int64(int16(binary.LittleEndian.Uint16(data[offset+1:])))}, offset + 4
	case head == packentry.HeadInt24:
		return Elem{n: int64(int32(binary.LittleEndian.Uint32(data[offset:])) >> 8)}, offset + 5
	case head == packentry.HeadInt32:
		return Elem{n: int64(int32(binary.LittleEndian.Uint32(data[offset+1:])))}, offset + 6
	default:
		return Elem{n: int64(binary.LittleEndian.Uint64(data[offset+1:]))}, offset + 10
	}
}
