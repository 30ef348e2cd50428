package rdb

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/minium/minium/listpack"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb/internal/checksum"
	"github.com/minium/minium/stream"
)

// The buffer starts small, for small files.
const firstBufferSize, bufferSize = 4 << 10, 256 << 10

// An input reads the format's numbers and strings. It keeps the first error and
// returns zeros after it, so a caller checks once, when it has read a whole value.
// Returned bytes are valid until the next read.
type input struct {
	src        io.Reader // nil once there is nothing beyond buf
	buf        []byte
	pos        int   // buf[pos:] is unread
	base       int64 // the offset of buf[0]
	sum        checksum.Digest
	beforeRead func() error // runs before each read of src, and may stop it

	expanded   []byte // a string that was an integer, or compressed
	firstError *Error

	container                   *input // the compressed file that src decompresses, if any
	expandedBytes, maxExpansion int64  // see [input.addExpansion]
}

func (in *input) offset() int64 { return in.base + int64(in.pos) }

func (in *input) ok() bool { return in.firstError == nil }

// fail records err unless it is nil, or there is an earlier error.
func (in *input) fail(err error) {
	if err != nil && in.firstError == nil {
		in.firstError = &Error{Offset: in.offset(), Err: err}
		in.src, in.buf = nil, in.buf[:in.pos]
	}
}

// check records err, if any, as corruption.
func (in *input) check(err error) {
	if err != nil {
		in.fail(newCorruptError("%w", err))
	}
}

// canRead reports whether n more bytes are there, and reads them if necessary.
func (in *input) canRead(n int) bool { return n <= len(in.buf)-in.pos || in.fill(n) }

func (in *input) fill(n int) bool {
	const maxEmptyReads = 100
	for empty := 0; in.src != nil && len(in.buf)-in.pos < n; {
		in.fail(in.beforeRead())
		if !in.ok() {
			break
		}
		in.ensureCapacity(n)
		free := in.buf[len(in.buf):cap(in.buf)]
		got, err := in.src.Read(free[:min(len(free), bufferSize)])
		in.sum.Add(free[:got])
		in.buf = in.buf[:len(in.buf)+got]
		switch {
		case errors.Is(err, io.EOF):
			in.src = nil
		case err != nil:
			in.fail(err)
		case got > 0:
			empty = 0
		case empty == maxEmptyReads:
			in.fail(io.ErrNoProgress)
		default:
			empty++
		}
	}
	return n <= len(in.buf)-in.pos
}

// ensureCapacity prepares the buffer for a read towards n unread bytes. However large n
// is, the buffer grows only once bytes actually read have filled it.
func (in *input) ensureCapacity(n int) {
	if len(in.buf) < cap(in.buf) {
		return
	}
	const growth = 4
	in.sum.Wait()
	unread, buf := in.buf[in.pos:], in.buf[:0]
	have := int64(cap(buf))
	usual := min(max(2*growth*have, firstBufferSize), bufferSize)
	if size := max(min(int64(n), growth*int64(len(unread))), usual); size > have || size < have/growth {
		buf = make([]byte, 0, size)
	}
	in.base += int64(in.pos)
	in.buf, in.pos = buf[:copy(buf[:len(unread)], unread)], 0
}

// readBytes returns the next n bytes, or nil.
func (in *input) readBytes(n int) []byte {
	if n > len(in.buf)-in.pos && !in.ensureBuffered(n) {
		return nil
	}
	in.pos += n
	return in.buf[in.pos-n : in.pos : in.pos]
}

func (in *input) ensureBuffered(n int) bool {
	if in.fill(n) {
		return true
	}
	in.pos = len(in.buf)
	in.fail(errTruncated)
	return false
}

var zeros [rawIDSize]byte

// readFixed is take for a number, which is zero after an error.
func (in *input) readFixed(n int) []byte {
	if b := in.readBytes(n); b != nil {
		return b
	}
	return zeros[:n]
}

func (in *input) readByte() byte {
	if in.pos == len(in.buf) && !in.ensureBuffered(1) {
		return 0
	}
	in.pos++
	return in.buf[in.pos-1]
}

func (in *input) readUint64() uint64   { return binary.LittleEndian.Uint64(in.readFixed(8)) }
func (in *input) readInt32() int32     { return int32(binary.LittleEndian.Uint32(in.readFixed(4))) }
func (in *input) readMillis() int64    { return int64(in.readUint64()) }
func (in *input) readFloat64() float64 { return math.Float64frombits(in.readUint64()) }

func (in *input) readLength() uint64 { return in.decodeLength(in.readByte()) }

func (in *input) decodeLength(head byte) uint64 {
	switch {
	case head < length14:
		return uint64(head)
	case head < length32:
		return uint64(head-length14)<<8 | uint64(in.readByte())
	case head == length32:
		return uint64(binary.BigEndian.Uint32(in.readFixed(4)))
	case head == length64:
		return binary.BigEndian.Uint64(in.readFixed(8))
	}
	in.fail(newCorruptError("no length starts with %#02x", head))
	return 0
}

// readCount reads a length that only says how much will follow.
func (in *input) readCount() int { return int(min(in.readLength(), math.MaxInt)) }

// repeatUntilError yields n times, or until an error.
func (in *input) repeatUntilError(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && in.ok() && yield(i); {
			i++
		}
	}
}

func (in *input) readID() stream.ID { return stream.ID{Ms: in.readLength(), Seq: in.readLength()} }

func (in *input) readRawID() stream.ID { return parseRawID(in.readFixed(rawIDSize)) }

func parseRawID(raw []byte) stream.ID {
	return stream.ID{Ms: binary.BigEndian.Uint64(raw), Seq: binary.BigEndian.Uint64(raw[8:])}
}

// readText reads a key, a value or an element.
func (in *input) readText() []byte {
	if rest := in.buf[in.pos:]; len(rest) >= length14 && rest[0] < length14 {
		end := 1 + int(rest[0])
		in.pos += end
		return rest[1:end:end]
	}
	return in.readTextWithin(object.MaxLen)
}

// readBlob reads a string that packs several elements.
func (in *input) readBlob() []byte { return in.readTextWithin(listpack.MaxSize) }

func (in *input) readTextWithin(limit uint64) []byte {
	var n int64
	switch head := in.readByte(); head {
	case textInt8:
		n = int64(int8(in.readByte()))
	case textInt16:
		n = int64(int16(binary.LittleEndian.Uint16(in.readFixed(2))))
	case textInt32:
		n = int64(in.readInt32())
	case textLZF:
		return in.readCompressed(limit)
	default:
		return in.readBytes(in.checkStringSize(in.decodeLength(head), limit))
	}
	in.expanded = strconv.AppendInt(in.expanded[:0], n, 10)
	return in.expanded
}

func (in *input) checkStringSize(size, limit uint64) int {
	if size > limit {
		in.fail(newCorruptError("a string of %d bytes is %w", size, object.ErrTooLarge))
		return 0
	}
	return int(size)
}

func (in *input) readCompressed(limit uint64) []byte {
	packedSize, size := in.checkStringSize(in.readLength(), limit), in.checkStringSize(in.readLength(), limit)
	packed := in.readBytes(packedSize)
	if size/maxLZFRatio <= len(packed) && in.addExpansion(int64(size)) {
		in.expanded = slices.Grow(in.expanded[:0], size)[:size]
		if expandLZF(in.expanded, packed) {
			return in.expanded
		}
	}
	in.fail(newCorruptError("%d compressed bytes do not make a string of %d", packedSize, size))
	return nil
}
