package cache

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/minium/minium/internal/cacheformat"
	"github.com/minium/minium/object"
)

const (
	// DefaultMinCompressedBytes is the default of [Compressed.MinBytes].
	DefaultMinCompressedBytes = 256
	// DefaultMaxCompressedBytes is the default of [Compressed.MaxBytes].
	DefaultMaxCompressedBytes = 16 << 20
)

// Compressed is the [Codec] that compresses what another writes, with S2. A value that is
// outside its bounds, or would not shrink by an eighth, is stored as the other codec wrote
// it, so entries from before the wrapper was added still decode. The zero value works.
type Compressed[V any] struct {
	// Codec encodes the values. The default is that of [KeyedOptions.Codec].
	Codec Codec[V]
	// MinBytes is the shortest encoding that is compressed. The default is
	// [DefaultMinCompressedBytes].
	MinBytes int
	// MaxBytes is the longest encoding that is compressed. An entry that declares a greater length
	// is refused before any memory is allocated. The default is [DefaultMaxCompressedBytes].
	MaxBytes int

	isResolved bool
}

// resolve returns c with its defaults set.
func (c Compressed[V]) resolve() (_ Compressed[V], err error) {
	if c.isResolved {
		return c, nil
	}
	c.MinBytes, c.MaxBytes, c.isResolved = cmp.Or(c.MinBytes, DefaultMinCompressedBytes), cmp.Or(c.MaxBytes, DefaultMaxCompressedBytes), true
	if c.MinBytes < 0 || c.MinBytes > c.MaxBytes || c.MaxBytes > object.MaxLen {
		return c, argumentError("Compressed.MinBytes is %d and MaxBytes is %d, and they must rise from 0 to at most %d", c.MinBytes, c.MaxBytes, object.MaxLen)
	}
	switch c.Codec.(type) {
	case Compressed[V], *Compressed[V]:
		return c, argumentError("Compressed.Codec is %T, and must not compress too", c.Codec)
	}
	c.Codec, err = resolveCodec(c.Codec)
	return c, err
}

// unwrapCodec returns the codec that codec compresses, or else codec.
func unwrapCodec[V any](codec Codec[V]) Codec[V] {
	if compressed, ok := codec.(Compressed[V]); ok {
		return compressed.Codec
	}
	return codec
}

// Append implements [Codec].
func (c Compressed[V]) Append(dst []byte, value V) ([]byte, error) {
	c, err := c.resolve()
	if err != nil {
		return dst, err
	}
	s := getScratch()
	defer s.release()
	data, err := c.Codec.Append(s.data[:0], value)
	if err != nil {
		return dst, err
	}
	looksCompressed := bytes.HasPrefix(data, []byte(cacheformat.CompressedPrefix))
	switch {
	case looksCompressed && len(data) > c.MaxBytes:
		return dst, fmt.Errorf("an encoding of %d bytes begins with %q, so it must be compressed, but exceeds Compressed.MaxBytes=%d", len(data), cacheformat.CompressedPrefix, c.MaxBytes)
	case looksCompressed || len(data) >= c.MinBytes && len(data) <= c.MaxBytes:
		start := len(dst) + len(cacheformat.CompressedPrefix)
		dst = slices.Grow(dst, len(cacheformat.CompressedPrefix)+s2.MaxEncodedLen(len(data)))
		frame := dst[:start]
		copy(frame[len(dst):], cacheformat.CompressedPrefix)
		frame = append(frame, s2.EncodeBetter(frame[start:cap(frame)], data)...)
		if looksCompressed || len(frame)-len(dst) <= len(data)-len(data)/8 {
			return frame, nil
		}
	}
	return append(dst, data...), nil
}

// Decode implements [Codec].
func (c Compressed[V]) Decode(data []byte) (zero V, err error) {
	if c, err = c.resolve(); err != nil {
		return zero, err
	}
	block, isCompressed := bytes.CutPrefix(data, []byte(cacheformat.CompressedPrefix))
	if !isCompressed {
		return c.Codec.Decode(data)
	}
	length, err := s2.DecodedLen(block)
	if err != nil {
		return zero, err
	}
	if length > c.MaxBytes {
		return zero, fmt.Errorf("the entry would decompress to %d bytes, above Compressed.MaxBytes=%d", length, c.MaxBytes)
	}
	s := getScratch()
	defer s.release()
	s.data = slices.Grow(s.data[:0], length)[:length]
	if data, err = s2.Decode(s.data, block); err != nil {
		return zero, err
	}
	return c.Codec.Decode(data)
}
