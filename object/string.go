package object

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
)

// A String is a byte string, which may hold a number.
type String struct {
	data     []byte
	factory  *Factory
	borrowed bool
	shared   atomic.Bool // Get has returned an alias of data; atomic, because reads may be concurrent
}

var stringBytes = alloc.Of[String]()

// NewString returns an empty String. Nil thresholds mean the defaults.
func NewString(thresholds *Thresholds) *String {
	return &String{factory: newPrivateFactory(thresholds)}
}

// Type returns [TypeString].
func (*String) Type() Type { return TypeString }

// Encoding returns raw past [Thresholds.StringValue], and otherwise int for an
// integer and embstr for other text.
func (s *String) Encoding() Encoding {
	if len(s.data) > s.factory.limits().StringValue {
		return EncodingRaw
	}
	if _, ok := number.ParseInt(s.data); ok {
		return EncodingInt
	}
	return EncodingEmbstr
}

// Len returns the length in bytes. STRLEN, O(1).
func (s *String) Len() int { return len(s.data) }

// HeapBytes returns the heap that the string holds. O(1).
func (s *String) HeapBytes() int { return stringBytes + cap(s.data) + s.factory.heapBytes() }

// Memory reports what the string costs. MEMORY USAGE, O(1).
func (s *String) Memory() Usage {
	usage := newUsage(s, len(s.data))
	usage.Elements = 1
	return usage
}

// Validate checks the string's invariants.
func (s *String) Validate() error {
	if !s.borrowed && cap(s.data) != alloc.Size(cap(s.data)) {
		return fmt.Errorf("object: a string has the capacity %d, expected its allocation's size %d", cap(s.data), alloc.Size(cap(s.data)))
	}
	return nil
}

func (s *String) clone() Value { return &String{data: alloc.Clone(s.data), factory: s.factory} }

func (s *String) viewInline() (inline.Format, []byte, bool) {
	return inline.FormatString, s.data, s.factory.fitsInline(len(s.data))
}

// fitsInline reports whether a String of this length can be stored inline.
func (f *Factory) fitsInline(length int) bool {
	return length <= inline.MaxStringSize && f.limits().StringValue >= 0
}

// Get returns the text. Past 500 bytes it is not copied now: the next edit,
// if one comes, works on a copy. GET, O(1).
func (s *String) Get() string {
	if len(s.data) <= inline.MaxEmbstrSize || s.borrowed {
		return string(s.data)
	}
	if !s.isShared() {
		s.shared.Store(true)
	}
	return unsafeconv.String(s.data)
}

// isShared reports whether the next edit must copy the text, which a result of [String.Get]
// aliases. O(1).
func (s *String) isShared() bool { return s.shared.Load() }

// AppendValue appends the text to dst. GET, O(n).
func (s *String) AppendValue(dst []byte) []byte { return append(dst, s.data...) }

// View returns the text without copying. It is valid until the next write, and must not be
// changed. O(1).
func (s *String) View() []byte { return slices.Clip(s.data) }

// Set replaces the text. SET, O(n).
func (s *String) Set(value string) error {
	if err := checkLen(value); err != nil {
		return err
	}
	switch {
	case s.canReuseBuffer(len(value)):
		s.data = append(s.data[:0], value...)
	case string(s.data) != value: // storing back what Get returned costs nothing
		s.setBuffer(alloc.Clone(value))
	}
	return nil
}

// canReuseBuffer reports whether a new text of n bytes may overwrite the current one.
func (s *String) canReuseBuffer(n int) bool {
	return n <= cap(s.data) && (s.borrowed || !s.isShared() && !alloc.ShouldShrink(n, cap(s.data)))
}

// setBuffer replaces the text by data, a new allocation from package alloc.
func (s *String) setBuffer(data []byte) {
	s.data, s.borrowed = data, false
	if s.isShared() {
		s.shared.Store(false)
	}
}

// Append adds text at the end and returns the new length. APPEND, O(1) amortized.
func (s *String) Append(text string) (int, error) { return s.SetRange(len(s.data), text) }

// SetRange overwrites the bytes from offset on, padding with zeros up to it, and
// returns the new length. Empty text changes nothing. SETRANGE, O(len(text)).
func (s *String) SetRange(offset int, text string) (int, error) {
	switch {
	case offset < 0:
		return 0, fmt.Errorf("offset %d: %w", offset, ErrIndex)
	case text == "":
		return len(s.data), nil
	case offset > MaxLen-len(text):
		return 0, fmt.Errorf("%d bytes at offset %d are %w", len(text), offset, ErrTooLarge)
	}
	copy(s.editBytes(offset + len(text))[offset:], text)
	return len(s.data), nil
}

// bytesToGrow returns the heap that lengthening the string to n bytes would add. O(1).
func (s *String) bytesToGrow(n int) int {
	if n <= cap(s.data) {
		return 0
	}
	return alloc.Size(max(n, alloc.WithHeadroom(len(s.data)))) - cap(s.data)
}

// editBytes returns the text to be changed in place, padded with zeros to at least n bytes.
func (s *String) editBytes(n int) []byte {
	switch old := len(s.data); {
	case n > cap(s.data):
		s.setBuffer(alloc.Grow(s.data, n-old)[:n])
	case s.isShared():
		s.setBuffer(alloc.Reallocate(s.data, cap(s.data))[:max(n, old)])
	case n > old:
		s.data = s.data[:n]
		clear(s.data[old:])
	}
	return s.data
}

// editAs is [String.editBytes] for text in a format. It does not copy text that open rejects.
func editAs[Format any](s *String, open func([]byte) (Format, error)) (Format, error) {
	if opened, err := open(s.data); err != nil || !s.isShared() {
		return opened, err
	}
	return open(s.editBytes(0))
}

// finishEdit ends an edit that may have changed the text's length, or moved it to a
// larger allocation from package alloc.
func (s *String) finishEdit(data []byte) {
	s.data, s.borrowed = data, s.borrowed && cap(data) == cap(s.data)
}

// Range returns the bytes from start to stop. As in Redis, and unlike a list,
// a stop before the first byte counts as the first byte. GETRANGE, O(result).
func (s *String) Range(start, stop int) string {
	if start < 0 && stop < start {
		return ""
	}
	from, to := resolveRange(start, max(stop, -len(s.data)), len(s.data))
	return string(s.data[from:to])
}

// Digest returns the XXH3 hash of the text, for [DigestEquals]. DIGEST, O(n).
func (s *String) Digest() uint64 { return xxh3.Hash(s.data) }

// IncrBy adds delta to the integer that the string holds. INCRBY, O(1).
func (s *String) IncrBy(delta int64) (int64, error) {
	sum, err := addInt(s.data, delta)
	if err == nil {
		s.setInt(sum)
	}
	return sum, err
}

// IncrByFloat is [String.IncrByDecimal] for a float64. INCRBYFLOAT, O(1).
func (s *String) IncrByFloat(delta float64) (float64, error) {
	sum, err := s.incrByExtended(number.ExtendedOf(delta))
	return parseStoredFloat(sum), err
}

// IncrByDecimal adds delta to the number that the string holds, and returns the
// new text. It is the text that Redis gives on x86-64: a sum with 64 bits of
// precision, rounded to 17 decimals. INCRBYFLOAT, O(1).
func (s *String) IncrByDecimal(delta string) (string, error) {
	parsed, err := parseExtended(delta)
	if err == nil {
		_, err = s.incrByExtended(parsed)
	}
	if err != nil {
		return "", err
	}
	return s.Get(), nil
}

// incrByExtended returns a view of the new text.
func (s *String) incrByExtended(delta number.Extended) ([]byte, error) {
	sum, err := addExtended(s.data, delta)
	if err != nil {
		return nil, err
	}
	s.setExtended(sum)
	return s.data, nil
}
