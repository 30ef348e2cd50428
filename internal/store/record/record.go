// Package record lays a key, its deadline and its value out as bytes.
//
//	header | key | deadline   | body
//	4      | n   | 0, 6 or 8  | 0 to 16,383
//
// The header is a little-endian word:
//
//	marks | body length | key length | form | has deadline | epoch | frequency
//	2     | 14          | 8          | 4    | 1            | 1     | 2
//
// A key of 254 bytes or more starts with its length, and a UUID in a key may be stored in
// binary. A deadline takes six bytes until the year 6429; after that the top one of those
// 48 bits says that two more bytes follow.
package record

import (
	"encoding/binary"

	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/object"
)

// A Header is the first word of a record.
type Header uint32

// Marks override the eviction policy for one key.
type Marks uint8

// The marks. Pinned overrides Evictable.
const (
	Evictable Marks = 1 << iota
	Pinned
)

const (
	// HeaderSize is the size of the smallest record.
	HeaderSize = 4
	// MaxBody is the length of the longest body.
	MaxBody = 1<<14 - 1
	// MaxFrequency is the value at which the access counter saturates.
	MaxFrequency = 3
	// MaxOverhead bounds the bytes of a record beyond its key and body.
	MaxOverhead = HeaderSize + longKeyLengthSize + farDeadlineSize

	epochBit    = 1 << 2
	deadlineBit = 1 << 3
	formShift   = 4
	keyShift    = 8
	bodyShift   = 16
	marksShift  = 30

	nearDeadlineSize = 6
	farDeadlineSize  = 8
	farDeadline      = 1 << 47
)

// The forms that extend those of package object.
const (
	// FormHeap is the form of a record whose value is stored on the Go heap.
	FormHeap inline.Format = 13 + iota
	formGap
	formPadding // a gap of one byte
)

const _ = FormHeap - inline.FormatCount // stops compiling if the forms outgrow their bits

// NewHeader returns the header of a record with a frequency of zero.
func NewHeader(form inline.Format, keyLength, bodyLength int, deadline object.Instant, marks Marks, epoch bool) Header {
	h := Header(form)<<formShift | keyFieldFor(keyLength) | Header(bodyLength)<<bodyShift | Header(marks)<<marksShift
	if deadline != object.NoDeadline {
		h |= deadlineBit
	}
	if epoch {
		h |= epochBit
	}
	return h
}

// Form says what the body holds.
func (h Header) Form() inline.Format { return inline.Format(h >> formShift & 15) }

// HasDeadline reports whether the key expires.
func (h Header) HasDeadline() bool { return h&deadlineBit != 0 }

// Marks returns the key's marks.
func (h Header) Marks() Marks { return Marks(h >> marksShift) }

// Epoch returns the bit that tells a snapshot whether it has saved the record.
func (h Header) Epoch() bool { return h&epochBit != 0 }

// Frequency returns the number of recent accesses, up to [MaxFrequency].
func (h Header) Frequency() int { return int(h & MaxFrequency) }

// WithFrequency returns h with a frequency from zero to [MaxFrequency].
func (h Header) WithFrequency(frequency int) Header { return h&^MaxFrequency | Header(frequency) }

// BodyLength returns the length of the body.
func (h Header) BodyLength() int { return int(h >> bodyShift & MaxBody) }

// SetFrequency changes the frequency of the record that data starts with.
func SetFrequency(data []byte, frequency int) { data[0] = data[0]&^MaxFrequency | byte(frequency) }

// FlipEpoch inverts the epoch of the record that data starts with.
func FlipEpoch(data []byte) { data[0] ^= epochBit }

// A Layout locates the parts of a record. The zero value stands for no record.
type Layout struct {
	Header
	Deadline          object.Instant
	keyEnd, bodyStart int
}

// NewLayout returns the layout of a record that is yet to be written.
func NewLayout(header Header, keyLength int, deadline object.Instant) Layout {
	keyEnd := header.keyEndFor(keyLength)
	switch {
	case deadline == object.NoDeadline:
		return Layout{header, deadline, keyEnd, keyEnd}
	case deadline < farDeadline:
		return Layout{header, deadline, keyEnd, keyEnd + nearDeadlineSize}
	}
	return Layout{header, deadline, keyEnd, keyEnd + farDeadlineSize}
}

// Decode returns the layout of the record that data starts with. Data may be
// arbitrary and may change during the call: the result is then meaningless, but
// it is either zero or within len(data).
func Decode(data []byte) Layout {
	if len(data) < HeaderSize {
		return Layout{}
	}
	header := Header(binary.LittleEndian.Uint32(data))
	keyEnd := HeaderSize + header.keyField()
	switch {
	case header.keyField() < packedKey:
	case len(data) < restStart:
		return Layout{}
	case header.HasPackedKey():
		keyEnd = restStart + min(int(data[HeaderSize]), maxRestLength)
	default:
		keyEnd = HeaderSize + longKeyLengthSize + int(min(binary.LittleEndian.Uint32(data[HeaderSize:]), object.MaxLen))
	}
	return header.decodeAfterKey(data, keyEnd)
}

// decodeAfterKey is [Decode] for a record whose key ends at keyEnd.
func (h Header) decodeAfterKey(data []byte, keyEnd int) Layout {
	bodyStart, deadline := keyEnd, object.NoDeadline
	if h.HasDeadline() {
		bodyStart += nearDeadlineSize
		if bodyStart > len(data) {
			return Layout{}
		}
		deadline = readNearDeadline(data[:bodyStart])
		if deadline >= farDeadline {
			bodyStart = keyEnd + farDeadlineSize
			if bodyStart > len(data) {
				return Layout{}
			}
			deadline += (object.Instant(binary.LittleEndian.Uint16(data[bodyStart-2:])) - 1) * farDeadline
		}
	}
	if bodyStart+h.BodyLength() > len(data) {
		return Layout{}
	}
	return Layout{h, deadline, keyEnd, bodyStart}
}

// Valid reports whether the layout is that of a record.
func (l Layout) Valid() bool { return l.bodyStart != 0 }

// Size returns the size of the whole record.
func (l Layout) Size() int { return l.bodyStart + l.BodyLength() }

// Body aliases the body of the record that data starts with.
func (l Layout) Body(data []byte) []byte { return data[l.bodyStart:l.Size():l.Size()] }

// WriteValue writes the header, the deadline and the body, which may alias data.
func (l Layout) WriteValue(data, body []byte) {
	copy(data[l.bodyStart:], body)
	binary.LittleEndian.PutUint32(data, uint32(l.Header))
	switch field := data[l.keyEnd:l.bodyStart]; len(field) {
	case nearDeadlineSize:
		putNearDeadline(field, l.Deadline)
	case farDeadlineSize:
		putNearDeadline(field, l.Deadline|farDeadline)
		binary.LittleEndian.PutUint16(field[nearDeadlineSize:], uint16(l.Deadline/farDeadline))
	}
}

// readNearDeadline takes a record up to the end of those six bytes.
func readNearDeadline(data []byte) object.Instant {
	return object.Instant(binary.LittleEndian.Uint64(data[len(data)-8:]) >> 16)
}

func putNearDeadline(field []byte, deadline object.Instant) {
	binary.LittleEndian.PutUint16(field[4:], uint16(deadline>>32))
	binary.LittleEndian.PutUint32(field, uint32(deadline))
}

// CanOverwrite reports whether a new value needs the same header and a near deadline, if any.
func (l Layout) CanOverwrite(form inline.Format, bodyLength int, deadline object.Instant, marks Marks) bool {
	return l.BodyLength() == bodyLength && l.Form() == form && l.Marks() == marks &&
		l.HasDeadline() == (deadline != object.NoDeadline) && l.Deadline|deadline < farDeadline
}

// Overwrite stores a value for which [Layout.CanOverwrite] is true.
func (l Layout) Overwrite(data, body []byte, deadline object.Instant) {
	copy(data[l.bodyStart:], body)
	if deadline != object.NoDeadline {
		putNearDeadline(data[l.keyEnd:], deadline)
	}
}
