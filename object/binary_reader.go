package object

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/minium/minium/internal/unsafeconv"
)

// A binaryReader reads the body of an untrusted binary form. It keeps the first
// error and returns zero values after it, so a decoder checks once, with finish.
type binaryReader struct {
	valueType Type
	data      []byte // without the checksum
	offset    int
	err       error
}

// newBinaryReader verifies the header and the checksum of data.
func newBinaryReader(valueType Type, data []byte) *binaryReader {
	r := &binaryReader{valueType: valueType}
	if err := checkBinaryFrame(valueType, data); err != nil {
		r.err = newCorruptError(valueType, err)
	} else {
		r.data, r.offset = data[:len(data)-binaryChecksumSize], binaryHeaderSize
	}
	return r
}

func checkBinaryFrame(valueType Type, data []byte) error {
	if len(data) < binaryHeaderSize+binaryChecksumSize {
		return fmt.Errorf("length is %d bytes, expected at least %d", len(data), binaryHeaderSize+binaryChecksumSize)
	}
	if data[0] != binaryVersion {
		return fmt.Errorf("format version is %d, expected %d", data[0], binaryVersion)
	}
	end := len(data) - binaryChecksumSize
	if stored, computed := binary.LittleEndian.Uint32(data[end:]), computeChecksum(data[:end]); stored != computed {
		return fmt.Errorf("checksum is %#08x, computed %#08x", stored, computed)
	}
	if data[1] == types[valueType].binaryTag {
		return nil
	}
	for storedType := TypeString; storedType < TypeCount; storedType++ {
		if data[1] == types[storedType].binaryTag {
			return fmt.Errorf("stored type is %v", storedType)
		}
	}
	return fmt.Errorf("unknown type tag %#02x", data[1])
}

func newCorruptError(valueType Type, cause error) error {
	return fmt.Errorf("%w for type %v: %w", ErrCorrupt, valueType, cause)
}

// fail records err, unless it is nil or an error is recorded already.
func (r *binaryReader) fail(err error) {
	if err != nil && r.err == nil {
		r.err = newCorruptError(r.valueType, fmt.Errorf("at offset %d: %w", r.offset, err))
		r.offset = len(r.data)
	}
}

// finish returns the first error. Unread bytes are one.
func (r *binaryReader) finish() error {
	if unread := len(r.data) - r.offset; unread > 0 {
		r.fail(fmt.Errorf("%d trailing bytes", unread))
	}
	return r.err
}

var errInvalidVarint = errors.New("varint is truncated or exceeds 64 bits")

func (r *binaryReader) readUint() uint64 {
	n, size := binary.Uvarint(r.data[r.offset:])
	if size <= 0 {
		r.fail(errInvalidVarint)
		return 0
	}
	r.offset += size
	return n
}

// readInt reads what [binary.AppendVarint] writes.
func (r *binaryReader) readInt() int64 {
	n := r.readUint()
	return int64(n>>1) ^ -int64(n&1)
}

// readBytes returns a view of the next length bytes, or nil if there are fewer.
func (r *binaryReader) readBytes(length uint64) []byte {
	if unread := len(r.data) - r.offset; length > uint64(unread) {
		r.fail(fmt.Errorf("length %d exceeds the %d remaining bytes", length, unread))
		return nil
	}
	start := r.offset
	r.offset += int(length)
	return r.data[start:r.offset]
}

// readText returns a string that aliases the input.
func (r *binaryReader) readText() string {
	text := unsafeconv.String(r.readBytes(r.readUint()))
	if err := checkLen(text); err != nil {
		r.fail(err)
		return ""
	}
	return text
}

func (r *binaryReader) readFloat() float64 {
	data := r.readBytes(8)
	if data == nil {
		return 0
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(data))
}

// readList reads a count, and yields each index below it until there is an error.
// The loop's body reads at least one byte, so a false count costs no more than the
// input's length.
func (r *binaryReader) readList() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for index := range r.readUint() {
			if r.err != nil || !yield(index) {
				return
			}
		}
	}
}
