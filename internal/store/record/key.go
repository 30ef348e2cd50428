package record

import (
	"encoding/binary"
	"strings"

	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/object"
)

// The header has a key's length, or one of two values that say what follows it:
//
//	longKey     length (4) | key
//	packedKey   length of the rest (1) | index of the UUID (1) | UUID (16) | rest of the key
const (
	packedKey = 254
	longKey   = 255

	longKeyLengthSize = 4
	uuidStart         = HeaderSize + 2
	restStart         = uuidStart + packed.UUIDSize
	maxRestLength     = len(KeyBuffer{}) - packed.UUIDTextLen
)

// A KeyBuffer holds the text of a packed key.
type KeyBuffer [128]byte

// CanPack reports whether key contains a lower-case UUID, and is short enough to be packed.
func CanPack(key string) bool {
	var id [packed.UUIDSize]byte
	return len(key) >= packed.UUIDTextLen && len(key) <= len(KeyBuffer{}) && findUUID(&id, key) >= 0
}

// findUUID returns the index of the first UUID in key, which it writes to id, or -1.
func findUUID(id *[packed.UUIDSize]byte, key string) int {
	const firstDash = 8
	for index := 0; index+packed.UUIDTextLen <= len(key); index++ {
		skipped := strings.IndexByte(key[index+firstDash:len(key)-packed.UUIDTextLen+firstDash+1], '-')
		if skipped < 0 {
			break
		}
		index += skipped
		if packed.ParseUUID(id, key[index:index+packed.UUIDTextLen]) {
			return index
		}
	}
	return -1
}

func keyFieldFor(keyLength int) Header {
	if keyLength >= packedKey {
		keyLength = longKey
	}
	return Header(keyLength) << keyShift
}

func (h Header) keyField() int { return int(byte(h >> keyShift)) }

// WithPackedKey returns h for a key that [CanPack].
func (h Header) WithPackedKey() Header { return h&^(0xff<<keyShift) | packedKey<<keyShift }

// HasPackedKey reports whether the key's UUID is stored in binary.
func (h Header) HasPackedKey() bool { return h.keyField() == packedKey }

func (h Header) keyEndFor(keyLength int) int {
	switch h.keyField() {
	case longKey:
		return HeaderSize + longKeyLengthSize + keyLength
	case packedKey:
		return restStart + keyLength - packed.UUIDTextLen
	}
	return HeaderSize + keyLength
}

// Key returns the key of the record that data starts with. It aliases data or buffer.
func (l Layout) Key(data []byte, buffer *KeyBuffer) []byte {
	if l.keyField() < packedKey {
		return data[HeaderSize:l.keyEnd]
	}
	return l.decodeKey(data, buffer)
}

func (l Layout) decodeKey(data []byte, buffer *KeyBuffer) []byte {
	if l.keyField() == longKey {
		return data[HeaderSize+longKeyLengthSize : l.keyEnd]
	}
	rest := data[restStart:l.keyEnd]
	index := min(int(data[uuidStart-1]), len(rest)) // data may be arbitrary
	copy(buffer[:], rest[:index])
	packed.FormatUUID((*packed.Buffer)(buffer[index:]), (*[packed.UUIDSize]byte)(data[uuidStart:]))
	if index < len(rest) {
		copy(buffer[index+packed.UUIDTextLen:], rest[index:])
	}
	return buffer[:len(rest)+packed.UUIDTextLen]
}

// Match is [Decode] for a record that has key. Otherwise the layout is zero.
func Match(data []byte, key string) Layout {
	if len(data) < HeaderSize {
		return Layout{}
	}
	header, keyEnd := Header(binary.LittleEndian.Uint32(data)), HeaderSize+len(key)
	if header.keyField() >= packedKey {
		return header.matchEncodedKey(data, key)
	}
	// Most reads come here, so a near deadline is decoded without a call.
	layout := Layout{header, object.NoDeadline, keyEnd, keyEnd}
	if header.HasDeadline() {
		layout.bodyStart += nearDeadlineSize
	}
	if header.keyField() != len(key) || layout.Size() > len(data) {
		return Layout{}
	}
	if header.HasDeadline() {
		layout.Deadline = readNearDeadline(data[:layout.bodyStart])
	}
	switch {
	case string(data[HeaderSize:keyEnd]) != key:
		return Layout{}
	case layout.Deadline >= farDeadline:
		return header.decodeAfterKey(data, keyEnd)
	}
	return layout
}

// matchEncodedKey is [Match] for a packed or a long key.
func (h Header) matchEncodedKey(data []byte, key string) Layout {
	keyEnd := h.keyEndFor(len(key))
	if keyEnd < restStart || keyEnd > len(data) {
		return Layout{}
	}
	var matches bool
	if h.HasPackedKey() {
		matches = matchesPackedKey(data[:keyEnd], key)
	} else {
		matches = matchesLongKey(data[:keyEnd], key)
	}
	if !matches {
		return Layout{}
	}
	return h.decodeAfterKey(data, keyEnd)
}

// matchesPackedKey takes a record up to where key would end. Its bytes may be arbitrary.
func matchesPackedKey(data []byte, key string) bool {
	rest, index := data[restStart:], int(data[uuidStart-1])
	if len(rest) != int(data[HeaderSize]) || len(rest) > maxRestLength || index > len(rest) ||
		index > 0 && string(rest[:index]) != key[:index] ||
		index < len(rest) && string(rest[index:]) != key[index+packed.UUIDTextLen:] {
		return false
	}
	var id [packed.UUIDSize]byte
	return packed.ParseUUID(&id, key[index:index+packed.UUIDTextLen]) && id == [packed.UUIDSize]byte(data[uuidStart:])
}

// matchesLongKey is [matchesPackedKey] for a long key.
func matchesLongKey(data []byte, key string) bool {
	return binary.LittleEndian.Uint32(data[HeaderSize:]) == uint32(len(key)) && string(data[HeaderSize+longKeyLengthSize:]) == key
}

// WriteKey writes the part of a new record that later changes leave in place.
func (l Layout) WriteKey(data []byte, key string) {
	switch l.keyField() {
	case longKey:
		binary.LittleEndian.PutUint32(data[HeaderSize:], uint32(len(key)))
		copy(data[HeaderSize+longKeyLengthSize:], key)
	case packedKey:
		index := findUUID((*[packed.UUIDSize]byte)(data[uuidStart:]), key)
		data[HeaderSize], data[HeaderSize+1] = byte(len(key)-packed.UUIDTextLen), byte(index)
		copy(data[restStart:], key[:index])
		copy(data[restStart+index:], key[index+packed.UUIDTextLen:])
	default:
		copy(data[HeaderSize:], key)
	}
}
