package listpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/internal/unsafeconv"
)

// ErrCorrupt matches every error about bytes that are not a listpack.
var ErrCorrupt = errors.New("corrupt listpack")

func newCorruptError(offset int, format string, args ...any) error {
	return fmt.Errorf("%w: %s at byte %d", ErrCorrupt, fmt.Sprintf(format, args...), offset)
}

// Decode checks every byte of data and returns a pack that holds a copy.
//
// It also accepts what other writers may produce: entries wider than necessary,
// integers stored as text, a count left at 65535, and the back-lengths that Redis 7.4
// pads with a zero. The result has the canonical encoding that this package writes.
func Decode(data []byte) (Pack, error) {
	p, isView, err := decodeView(data)
	if isView {
		p.buf = alloc.Clone(data)
	}
	return p, err
}

// decodeView is [Decode], but returns a view of data if that is canonical.
func decodeView(data []byte) (p Pack, isView bool, err error) {
	all, canonical, err := check(data)
	if err != nil {
		return Pack{}, false, err
	}
	if canonical {
		return Pack{buf: data, payload: uint32(all.payload)}, true, nil
	}
	var buf [MaxIntLen]byte
	p.initEmpty(all.size) // no entry grows
	for offset := headerSize; offset < len(data)-1; {
		elem, size, _ := checkEntry(data, offset) // checked above
		p.Append(unsafeconv.String(elem.View(&buf)))
		offset += size
	}
	p.Clip()
	return p, false, nil
}

// MarshalBinary returns a copy of the encoding. The error is always nil.
func (p Pack) MarshalBinary() ([]byte, error) { return bytes.Clone(p.Bytes()), nil }

// UnmarshalBinary replaces the pack with the result of [Decode], unless that fails.
func (p *Pack) UnmarshalBinary(data []byte) error {
	decoded, err := Decode(data)
	if err == nil {
		*p = decoded
	}
	return err
}

// Validate checks the pack's encoding and its counters.
func (p *Pack) Validate() error {
	all, canonical, err := check(p.Bytes())
	switch {
	case err != nil:
		return err
	case !canonical:
		return fmt.Errorf("%w: the encoding is not canonical", ErrCorrupt)
	case all.payload != p.Payload():
		return fmt.Errorf("%w: payload is %d, recomputed %d", ErrCorrupt, p.Payload(), all.payload)
	}
	return nil
}

// check validates and measures untrusted bytes, and reports whether they are in
// the canonical encoding.
func check(data []byte) (all span, canonical bool, err error) {
	end := len(data) - 1
	switch {
	case len(data) < EmptySize:
		return all, false, newCorruptError(len(data), "truncated header")
	case uint64(len(data)) > MaxSize:
		return all, false, newCorruptError(0, "size %d exceeds MaxSize", len(data))
	case binary.LittleEndian.Uint32(data) != uint32(len(data)):
		return all, false, newCorruptError(0, "wrong total size (%d, expected %d)", binary.LittleEndian.Uint32(data), len(data))
	case data[end] != packentry.Terminator:
		return all, false, newCorruptError(end, "wrong terminator (%#02x, expected 0xff)", data[end])
	}
	canonical = true
	for headerSize+all.size < end {
		run := checkRun(data[headerSize+all.size : end])
		if run.count == 0 {
			elem, size, err := checkEntry(data, headerSize+all.size)
			if err != nil {
				return all, false, err
			}
			canonical = canonical && isCanonical(elem, size)
			run = span{size: size, count: 1, payload: elem.Len()}
		}
		all = all.add(run)
	}
	count := int(binary.LittleEndian.Uint16(data[countOffset:]))
	if count != all.count && count != unknownCount {
		return all, false, newCorruptError(countOffset, "wrong count (%d, expected %d)", count, all.count)
	}
	return all, canonical && count <= all.count, nil
}

// checkEntry reads the untrusted entry at data[offset] and returns its size.
func checkEntry(data []byte, offset int) (Elem, int, error) {
	head, remaining := data[offset], len(data)-1-offset
	body := int(packentry.ShortSizes[head]) - 1
	if body < 0 {
		if head > packentry.HeadString32 {
			return Elem{}, 0, newCorruptError(offset, "unknown entry head %#02x", head)
		}
		body = remaining // too long, unless the head shows otherwise
		if head != packentry.HeadString32 || remaining > 5 {
			if skip, length := packentry.LongString(data, offset); uint(length) < uint(remaining) {
				body = skip + length
			}
		}
	}
	if body >= remaining || packentry.WithBacklen(body) > remaining {
		return Elem{}, 0, newCorruptError(offset, "entry overruns the end")
	}
	elem, next := read(data, offset)
	size := next - offset
	if body < 0x80 && int(data[offset+body]) == body {
		return elem, size, nil
	}

	// Redis 7.4 uses one more byte for the largest length of each width but the first.
	if body > 0x7f && packentry.WithBacklen(body+1) > size+1 && data[offset+body] == 0 {
		size++
	}
	var expected [5]byte
	packentry.PutBacklen(expected[:size-body], body)
	if !bytes.HasPrefix(data[offset+body:offset+remaining], expected[:size-body]) {
		return Elem{}, 0, newCorruptError(offset+body, "wrong back-length (expected %d)", body)
	}
	return elem, size, nil
}

func isCanonical(elem Elem, size int) bool {
	if n, ok := elem.Int(); ok {
		return size == packentry.IntSize(n)
	}
	_, isInt := number.ParseInt(elem.text)
	return !isInt && size == packentry.StringSize(len(elem.text))
}
