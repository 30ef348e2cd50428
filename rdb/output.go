package rdb

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/rdb/internal/checksum"
	"github.com/minium/minium/stream"
)

// An output writes the format's numbers and strings. It keeps the first error and
// discards all after it.
type output struct {
	dst            io.Writer // nil to keep everything in buf
	buf            []byte
	spare          []byte // the last buffer written, which the checksum may still be reading
	checksummedLen int    // bytes of buf that sum has been given, if dst is nil
	written        int64
	sum            checksum.Digest
	afterWrite     func() error // runs after each write to dst, and may stop the next
	err            error
}

const (
	flushSize = 112 << 10
	// headroom takes the numbers and the short string that exceed flushSize.
	headroom = 1 << 10
)

func newBuffer() []byte { return make([]byte, 0, flushSize+headroom) }

// fail records err unless it is nil, or there is an earlier error.
func (out *output) fail(err error) {
	if out.err == nil {
		out.err = err
	}
}

// ok flushes a full buffer, and reports whether there has been no error.
// Loops call it for each element.
func (out *output) ok() bool {
	if len(out.buf)-out.checksummedLen >= flushSize {
		out.flush()
	}
	return out.err == nil
}

func (out *output) flush() {
	full := out.buf
	if out.dst == nil {
		out.sum.Add(full[out.checksummedLen:])
		out.checksummedLen = len(full)
		return
	}
	if out.err != nil {
		out.buf = full[:0]
		return
	}
	out.sum.Add(full)
	out.buf, out.spare = out.spare[:0], full
	n, err := out.dst.Write(full)
	out.written += int64(n)
	if err == nil && n < len(full) {
		err = io.ErrShortWrite
	}
	out.fail(err)
	if err == nil {
		out.fail(out.afterWrite())
	}
}

// writeChecksum ends the output.
func (out *output) writeChecksum() {
	out.writeUint64(checksum.Update(out.sum.Wait(), out.buf[out.checksummedLen:]))
}

func (out *output) writeByte(b byte)       { out.buf = append(out.buf, b) }
func (out *output) writeUint64(n uint64)   { out.buf = binary.LittleEndian.AppendUint64(out.buf, n) }
func (out *output) writeMillis(n int64)    { out.writeUint64(uint64(n)) }
func (out *output) writeFloat64(f float64) { out.writeUint64(math.Float64bits(f)) }

func (out *output) writeLength(n uint64) {
	switch {
	case n < length14:
		out.writeByte(byte(n))
	case n < 1<<14:
		out.buf = append(out.buf, length14|byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		out.buf = binary.BigEndian.AppendUint32(append(out.buf, length32), uint32(n))
	default:
		out.buf = binary.BigEndian.AppendUint64(append(out.buf, length64), n)
	}
}

func (out *output) writeCount(n int) { out.writeLength(uint64(n)) }

func (out *output) writeID(id stream.ID) {
	out.writeLength(id.Ms)
	out.writeLength(id.Seq)
}

func (out *output) writeRawID(id stream.ID) {
	out.buf = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(out.buf, id.Ms), id.Seq)
}

// writeText writes a key, a value or an element.
func (out *output) writeText(b []byte) {
	var n int64
	var isInt bool
	if len(b) <= len("-2147483648") {
		n, isInt = number.ParseInt(b)
	}
	switch {
	case isInt && n == int64(int8(n)):
		out.buf = append(out.buf, textInt8, byte(n))
	case isInt && n == int64(int16(n)):
		out.buf = binary.LittleEndian.AppendUint16(append(out.buf, textInt16), uint16(n))
	case isInt && n == int64(int32(n)):
		out.buf = binary.LittleEndian.AppendUint32(append(out.buf, textInt32), uint32(n))
	case len(b) < length14:
		out.buf = append(append(out.buf, byte(len(b))), b...)
	default:
		out.writeBlob(b)
	}
}

// writeBlob writes a string as it is. However long, it is copied through the buffer in chunks.
func (out *output) writeBlob(b []byte) {
	out.writeCount(len(b))
	for out.ok() && len(b) > flushSize-(len(out.buf)-out.checksummedLen) {
		piece := flushSize - (len(out.buf) - out.checksummedLen)
		out.buf, b = append(out.buf, b[:piece]...), b[piece:]
	}
	if out.err == nil {
		out.buf = append(out.buf, b...)
	}
}
