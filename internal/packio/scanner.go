// Package packio reads and writes a listpack in one pass, for the codecs of Redis's
// formats.
package packio

import (
	"encoding/binary"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/listpack"
)

var packOps = listpack.Internal(access.Token{})

// A Scanner reads untrusted bytes once, from front to back, and copies nothing.
// It accepts the same input as [listpack.Decode]. It keeps the first error and
// returns zeros after it, so a caller may check once, with [Scanner.Close].
type Scanner struct {
	data        []byte
	offset, end int
	count       int
	err         error
}

// Scan returns a Scanner of data, which must not change meanwhile.
func Scan(data []byte) Scanner {
	s := Scanner{data: data, offset: packentry.HeaderSize, end: len(data) - 1}
	if len(data) < listpack.EmptySize || uint64(len(data)) > listpack.MaxSize ||
		binary.LittleEndian.Uint32(data) != uint32(len(data)) || data[s.end] != packentry.Terminator {
		_, err := packOps.Check(data) // for the precise error
		s.fail(err)
	}
	return s
}

func (s *Scanner) fail(err error) {
	s.end = s.offset
	if s.err == nil {
		s.err = err
	}
}

// More reports whether there is an element to read, and no error so far.
func (s *Scanner) More() bool { return s.offset < s.end }

// Next returns the next element. An integer is returned as text, if it was stored so.
func (s *Scanner) Next() listpack.Elem {
	if !s.More() {
		s.fail(packOps.NewCorruptError(s.offset, "too few elements (%d)", s.count))
		return listpack.Elem{}
	}
	s.count++
	if head := s.data[s.offset]; packentry.IsShortString(head) {
		if last := s.offset + packentry.ShortSize(head) - 1; last < s.end && int(s.data[last]) == last-s.offset {
			elem, next := packOps.ReadShortString(s.data, s.offset)
			s.offset = next
			return elem
		}
	}
	elem, size, err := packOps.CheckEntry(s.data, s.offset)
	s.offset += size
	if err != nil {
		s.fail(err)
	}
	return elem
}

// Int returns the next element, which must be an integer.
func (s *Scanner) Int() int64 {
	if offset := s.offset; offset+1 < s.end {
		// A head below 0x80, and a back-length of 1.
		if n := binary.LittleEndian.Uint16(s.data[offset:]) - 1<<8; n < packentry.HeadString6 {
			s.Skip(packentry.SmallIntSize, 1)
			return int64(n)
		}
	}
	if n, size, ok := s.Peek().Int(); ok {
		s.Skip(size, 1)
		return n
	}
	return s.nextAsInt()
}

func (s *Scanner) nextAsInt() int64 {
	offset := s.offset
	elem := s.Next()
	n, ok := elem.Int()
	if !ok {
		if n, ok = number.ParseInt(elem.View(nil)); !ok {
			s.fail(packOps.NewCorruptError(offset, "text %.32q instead of an integer", elem.View(nil)))
		}
	}
	return n
}

// invalidWindow holds no entry.
var invalidWindow = packentry.Window{packentry.Terminator}

// Peek returns the window at the next entry, read-only. Near the end, and after an error,
// it returns one whose methods all report false.
func (s *Scanner) Peek() *packentry.Window {
	if s.end-s.offset < packentry.WindowSize {
		return &invalidWindow
	}
	return packentry.WindowAt(s.data, s.offset)
}

// Skip skips count entries, of size bytes in all, that the caller has validated in [Scanner.Peek].
func (s *Scanner) Skip(size, count int) { s.offset, s.count = s.offset+size, s.count+count }

// Err returns the first error so far.
func (s *Scanner) Err() error { return s.err }

// Close returns the first error. Unread elements are an error.
func (s *Scanner) Close() error {
	if s.err == nil && s.More() {
		s.fail(packOps.NewCorruptError(s.offset, "too many elements (expected %d)", s.count))
	}
	if s.err == nil {
		if count := int(binary.LittleEndian.Uint16(s.data[packentry.CountOffset:])); count != s.count && count != packentry.UnknownCount {
			s.fail(packOps.NewCorruptError(packentry.CountOffset, "wrong count (%d, expected %d)", count, s.count))
		}
	}
	return s.err
}

// IsCanonical reports whether untrusted bytes are a listpack in the one encoding that
// this package writes, and so are safe to [listpack.Borrow].
func IsCanonical(data []byte) bool {
	canonical, err := packOps.Check(data)
	return canonical && err == nil
}
