package cache

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"github.com/minium/minium/internal/cacheformat"
	"github.com/minium/minium/internal/unsafeconv"
)

// An entry is the string that a key holds. The package comment shows each kind.
type entry string

const ttlHeaderBytes = len(cacheformat.TTLPrefix) + 8

var errUnknownEntry = errors.New("the entry's kind is unknown")

// isPlain reports whether e is only what a codec wrote.
func (e entry) isPlain() bool { return !strings.HasPrefix(string(e), cacheformat.Marker) }

// split returns the header and the sliding TTL of e, each zero if it has none, and the rest.
func (e entry) split() (header cacheformat.Header, ttl time.Duration, body entry) {
	header, rest := cacheformat.CutHeader(string(e))
	if len(rest) < ttlHeaderBytes || !strings.HasPrefix(rest, cacheformat.TTLPrefix) {
		return header, 0, entry(rest)
	}
	ttl = time.Duration(binary.BigEndian.Uint64(unsafeconv.Bytes(rest[len(cacheformat.TTLPrefix):ttlHeaderBytes])))
	return header, ttl, entry(rest[ttlHeaderBytes:])
}

func appendTTL(dst []byte, ttl time.Duration) []byte {
	return binary.BigEndian.AppendUint64(append(dst, cacheformat.TTLPrefix...), uint64(ttl))
}

// isFrame reports whether data is of a kind that [CBOR] or [Compressed] writes.
func isFrame(data string) bool {
	return strings.HasPrefix(data, cacheformat.CBORPrefix) || strings.HasPrefix(data, cacheformat.CompressedPrefix)
}

// An entryCodec converts values to the bodies of entries and back.
type entryCodec[V any] struct {
	codec      Codec[V]
	fromString func(text string) V // nil unless the codec is String
	isNilBytes func(value V) bool  // nil unless the codec cannot represent a nil byte slice
	// writesFrames is for CBOR and Compressed. Their frames are stored unescaped, so that
	// any other codec sees an unknown kind of entry and not a value.
	writesFrames bool
}

func newEntryCodec[V any](codec Codec[V]) (entryCodec[V], error) {
	codec, err := resolveCodec(codec)
	if err != nil {
		return entryCodec[V]{}, err
	}
	_, isCBOR := codec.(CBOR[V])
	_, isCompressed := codec.(Compressed[V])
	return entryCodec[V]{codec, newStringConverter(codec), newNilBytesCheck(codec), isCBOR || isCompressed}, nil
}

// appendBody appends the body of the entry of value to dst.
func (c *entryCodec[V]) appendBody(dst []byte, value V) ([]byte, error) {
	if c.isNilBytes != nil && c.isNilBytes(value) {
		return append(dst, cacheformat.NilBytes...), nil
	}
	data, err := c.codec.Append(dst[len(dst):], value)
	if err != nil {
		return dst, err
	}
	// A codec may return its own slice, which must not be modified or pooled.
	start := len(dst)
	dst = append(dst, data...)
	if head := string(data[:min(len(data), len(cacheformat.ValuePrefix))]); !entry(head).isPlain() && (!c.writesFrames || !isFrame(head)) {
		dst = append(dst, cacheformat.ValuePrefix...)
		copy(dst[start+len(cacheformat.ValuePrefix):], dst[start:])
		copy(dst[start:], cacheformat.ValuePrefix)
	}
	return dst, nil
}

// decode returns the value in e, which the codec may overwrite: see [entryCodec.copyEntry].
func (c *entryCodec[V]) decode(e entry) (zero V, found bool, err error) {
	if !e.isPlain() {
		_, _, e = e.split()
		switch unescaped, isEscaped := strings.CutPrefix(string(e), cacheformat.ValuePrefix); {
		case e == cacheformat.Miss:
			return zero, false, nil
		case e == cacheformat.NilBytes && c.isNilBytes != nil:
			return zero, true, nil
		case isEscaped && (!c.writesFrames || !isFrame(unescaped)):
			e = entry(unescaped)
		case !e.isPlain() && (!c.writesFrames || !isFrame(string(e))):
			return zero, false, errUnknownEntry
		}
	}
	if c.fromString != nil {
		return c.fromString(string(e)), true, nil
	}
	value, err := c.codec.Decode(unsafeconv.Bytes(string(e)))
	if err != nil {
		return zero, false, err
	}
	return value, true, nil
}

// copyEntry returns e in memory that the codec may overwrite.
func (c *entryCodec[V]) copyEntry(s *scratch, e entry) entry {
	if c.fromString != nil {
		return e
	}
	s.data = append(s.data[:0], e...)
	return s.borrowEntry()
}
