package intset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/minium/minium/internal/alloc"
)

// ErrCorrupt matches every error about bytes that are not an intset.
var ErrCorrupt = errors.New("corrupt intset")

func newCorruptError(offset int, format string, args ...any) error {
	return fmt.Errorf("%w: %s at byte %d", ErrCorrupt, fmt.Sprintf(format, args...), offset)
}

// Decode checks every byte of data and returns a set that holds a copy.
func Decode(data []byte) (Set, error) {
	if err := check(data); err != nil {
		return Set{}, err
	}
	return Set{data: alloc.Clone(data)}, nil
}

// MarshalBinary returns a copy of the encoding. The error is always nil.
func (s Set) MarshalBinary() ([]byte, error) { return bytes.Clone(s.Bytes()), nil }

// UnmarshalBinary replaces the set with the result of [Decode], unless that returns an error.
func (s *Set) UnmarshalBinary(data []byte) error {
	decoded, err := Decode(data)
	if err == nil {
		*s = decoded
	}
	return err
}

// Validate checks the set's encoding.
func (s *Set) Validate() error { return check(s.Bytes()) }

func check(data []byte) error {
	if len(data) < headerSize {
		return newCorruptError(len(data), "truncated header")
	}
	width, count := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[countOffset:])
	switch {
	case width != 2 && width != 4 && width != 8:
		return newCorruptError(0, "unknown width %d", width)
	case count > MaxLen:
		return newCorruptError(countOffset, "count %d exceeds MaxLen", count)
	case int(count*width) != len(data)-headerSize:
		return newCorruptError(countOffset, "wrong count (%d, for %d bytes of width %d)", count, len(data)-headerSize, width)
	}
	s := Borrow(data)
	for i := 1; i < int(count); i++ {
		if s.At(i-1) >= s.At(i) {
			return newCorruptError(headerSize+i*int(width), "member %d follows %d", s.At(i), s.At(i-1))
		}
	}
	return nil
}
