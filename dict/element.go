package dict

import (
	"slices"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

// A class says how a key or a value is stored.
type class uint8

const (
	classText     class = iota
	classUnsigned       // a packed integer, or a UUID if it has [packed.UUIDSize] bytes
	classNegative
	classSpilled // text in an allocation of its own

	classBits = 2
	classMask = 1<<classBits - 1
)

func (c class) isPacked() bool { return c == classUnsigned || c == classNegative }

// getKind returns the kind of a packed element of size bytes.
func (c class) getKind(size int) packed.Kind {
	switch {
	case c == classNegative:
		return packed.Negative
	case size == packed.UUIDSize:
		return packed.UUID
	}
	return packed.Uint
}

// An element is a key or a value in its stored form. In one Dict a text has only one
// form, so keys are hashed and compared without decoding.
type element struct {
	data  string
	class class
}

// mayPack inlines, and rejects most text. It tests three bytes at once, because a branch
// on the first alone is unpredictable for random keys.
func mayPack(text string) bool {
	const firstLetter = 0x40 // above every digit and the minus sign
	n := len(text)
	return n == packed.UUIDTextLen || n > 0 && text[0]|text[n/2]|text[n-1] < firstLetter
}

// needsEncoding reports false only for text that is its own stored form.
func needsEncoding(text string) bool { return mayPack(text) || len(text) > maxArenaElement }

// encode returns the stored form of text, which may alias buffer.
func (d *Dict) encode(buffer *packed.Buffer, text string) element {
	if len(text) > maxArenaElement {
		return element{text, classSpilled}
	}
	if mayPack(text) && len(text) >= d.limits.getPackedLength() {
		switch kind, data := packed.Encode(buffer, text); kind {
		case packed.Uint, packed.UUID:
			return element{unsafeconv.String(data), classUnsigned}
		case packed.Negative:
			return element{unsafeconv.String(data), classNegative}
		}
	}
	return element{text, classText}
}

// getTextLen returns the length of the text of a stored element.
func getTextLen(data []byte, c class) int {
	switch {
	case !c.isPacked():
		return len(data)
	case len(data) == packed.UUIDSize:
		return packed.UUIDTextLen
	}
	return number.IntLen(packed.DecodeInt(c.getKind(len(data)), data))
}

// appendText appends the text of a stored element to dst.
func appendText(dst, data []byte, c class) []byte {
	if !c.isPacked() {
		return append(dst, data...)
	}
	var buffer packed.Buffer
	return append(dst, packed.Decode(&buffer, c.getKind(len(data)), data)...)
}

// copyText returns the text of a stored element as a new string.
func copyText(data []byte, c class) string {
	if !c.isPacked() {
		return string(data)
	}
	var buffer packed.Buffer
	return string(packed.Decode(&buffer, c.getKind(len(data)), data))
}

// A decoder returns the text of stored elements. It never reuses the memory of a
// packed element's text, so that text stays valid as long as that of any other element.
// The zero value is ready to use.
type decoder struct {
	chunk []byte
	// With buffers, decodeEntry instead overwrites its previous result.
	buffers *[2]packed.Buffer
	unused  classPair // the bits of the key or the value, if decodeEntry may leave that packed
}

// The bits of a [classPair].
const (
	keyClassBits   classPair = classMask << classBits
	valueClassBits classPair = classMask
)

// newViewDecoder returns a decoder that allocates nothing for each entry.
func (d *Dict) newViewDecoder(unused classPair) decoder {
	dec := decoder{unused: unused}
	if d.packedLen > 0 {
		dec.buffers = new([2]packed.Buffer)
	}
	return dec
}

func (dec *decoder) decode(data []byte, c class) []byte {
	if c.isPacked() {
		return dec.unpack(data, c)
	}
	return data
}

func (dec *decoder) unpack(data []byte, c class) []byte {
	var buffer packed.Buffer
	text := packed.Decode(&buffer, c.getKind(len(data)), data)
	if len(text) > cap(dec.chunk)-len(dec.chunk) {
		dec.chunk = make([]byte, 0, min(4*cap(dec.chunk)+len(text), unsafeconv.MaxSharedBytes))
	}
	start := len(dec.chunk)
	dec.chunk = append(dec.chunk, text...)
	return dec.chunk[start:len(dec.chunk):len(dec.chunk)]
}

// decodeEntry returns the text of the key and the value of e.
func (dec *decoder) decodeEntry(s *segment, e entry) (key, value []byte) {
	if e.classes == 0 {
		return s.data[e.key:e.value:e.value], s.data[e.value:e.end:e.end]
	}
	key, value = s.getKey(e), s.getValue(e)
	classes := e.classes &^ dec.unused
	if dec.buffers == nil {
		return dec.decode(key, classes.key()), dec.decode(value, classes.value())
	}
	if c := classes.key(); c.isPacked() {
		key = slices.Clip(packed.Decode(&dec.buffers[0], c.getKind(len(key)), key))
	}
	if c := classes.value(); c.isPacked() {
		value = slices.Clip(packed.Decode(&dec.buffers[1], c.getKind(len(value)), value))
	}
	return key, value
}
