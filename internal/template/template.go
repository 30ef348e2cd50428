// Package template lets small hashes share their field names.
//
// A template is a list of names. A hash whose fields are among them, in the same order, is
// stored as the template's number and one entry for each name, up to its last field:
//
//	template 3   "name" "email" "age" "city"
//	listpack     header "name" "ann" "age" 41 end
//	body         3 | "ann" | absent | 41
//
// The entries are those of a listpack without their back-lengths. Removing a field keeps
// the template, so it never makes a body longer.
package template

import (
	"bytes"
	"encoding/binary"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/packentry"
)

const (
	// MaxPack is the size of the largest listpack that may use a template.
	MaxPack = 1 << 10

	// absent is the head of no listpack entry.
	absent = packentry.HeadInt64 + 1

	numberSize     = 1 // at the start of a body
	packHeaderSize = packentry.HeaderSize
	// Entries are copied and compared a chunk at a time, at offsets that are masked so that
	// they need no bounds check. A [Buffer] and a template's names have padding for that.
	chunkSize  = 16
	offsetMask = MaxPack - 1
)

// A Buffer holds a listpack or a body.
type Buffer [MaxPack + chunkSize]byte

type chunk = [chunkSize]byte

func (b *Buffer) chunkAt(offset int) *chunk { return (*chunk)(b[offset&offsetMask:]) }

// A Template is immutable, except for what its [Table] keeps in it.
type Template struct {
	namePack  []byte // a listpack of the names
	signature uint64 // covers that of any hash that can use it
	hashCount int32  // of the hashes that use it
	nameCount uint16
	number    uint8
	format    inline.Format
}

var templateBytes = alloc.Of[Template]()

func newTemplate(names []byte, number uint8, format inline.Format) *Template {
	pack, nameCount := alloc.Bytes(packHeaderSize+len(names)+chunkSize), countEntries(names)
	pack = append(append(pack[:packHeaderSize], names...), packentry.Terminator)
	packentry.PutHeader(pack, nameCount)
	return &Template{namePack: pack, signature: computeSignature(names, false), nameCount: uint16(nameCount), number: number, format: format}
}

// maxPackSize bounds the size of the listpack of a body whose values take up to valueBytes.
func (t *Template) maxPackSize(valueBytes int) int {
	return len(t.namePack) + valueBytes + int(t.nameCount) + valueBytes/maxOneByteBacklen
}

// Format returns the format of the hashes that use t.
func (t *Template) Format() inline.Format { return t.format }

// computeSignature sets one bit for each name, by its length and its first and last bytes.
func computeSignature(entries []byte, hasValues bool) (signature uint64) {
	for len(entries) > 0 {
		size := entrySize(entries)
		signature |= 1 << ((uint32(entries[0])<<16 | uint32(entries[1])<<8 | uint32(entries[size-2])) * 0x9e3779b1 >> 26)
		entries = entries[size:]
		if hasValues {
			entries = entries[entrySize(entries):]
		}
	}
	return signature
}

func (t *Template) heapBytes() int { return templateBytes + cap(t.namePack) }

func entriesOf(pack []byte) []byte { return pack[packHeaderSize : len(pack)-1] }

func lastFieldOf(pack []byte) []byte {
	end := len(pack) - 1
	valueStart := end - packentry.SizeBefore(pack, end)
	return pack[valueStart-packentry.SizeBefore(pack, valueStart) : end]
}

func countFields(pack []byte) int { return int(binary.LittleEndian.Uint16(pack[4:])) / 2 }

// entrySize is [packentry.SizeAt] with the common case inlined.
func entrySize(entries []byte) int {
	if size := packentry.ShortSizes[entries[0]]; size != 0 {
		return int(size)
	}
	return packentry.SizeAt(entries, 0)
}

func appendNames(dst, pack []byte) []byte {
	for entries := entriesOf(pack); len(entries) > 0; {
		nameEnd := entrySize(entries)
		dst, entries = append(dst, entries[:nameEnd]...), entries[nameEnd+entrySize(entries[nameEnd:]):]
	}
	return dst
}

// maxOneByteBacklen is the size of the largest entry whose back-length takes one byte.
const maxOneByteBacklen = 128

// backlenSize returns the size of the back-length in an entry of up to [MaxPack] bytes.
func backlenSize(entrySize int) int {
	if entrySize <= maxOneByteBacklen {
		return 1
	}
	return 2
}

// copyEntry copies whole chunks, and so may overwrite some bytes after the entry.
func copyEntry(dst *Buffer, dstOffset int, src *Buffer, srcOffset int, size uint8) {
	*dst.chunkAt(dstOffset) = *src.chunkAt(srcOffset)
	for done := chunkSize; done < int(size); done += chunkSize {
		*dst.chunkAt(dstOffset + done) = *src.chunkAt(srcOffset + done)
	}
}

// haveEqualPrefix compares the first size bytes, from 1 to chunkSize.
func haveEqualPrefix(a, b *chunk, size uint8) bool {
	low := binary.LittleEndian.Uint64(a[:]) ^ binary.LittleEndian.Uint64(b[:])
	high := binary.LittleEndian.Uint64(a[8:]) ^ binary.LittleEndian.Uint64(b[8:])
	if size <= 8 {
		high, low = low, 0
	}
	return low|high<<((128-8*size)&63) == 0
}

// A cursor has the offsets of one field in a template's names, a listpack and a body.
type cursor struct{ name, pack, body int }

// encode writes the body of the listpack in pack[:packSize], and returns its length. That
// is zero if the hash's fields are not the template's, or if the body would be no shorter.
func (t *Template) encode(body, pack *Buffer, packSize int) int {
	names := entriesOf(t.namePack)
	body[0] = t.number
	for c := (cursor{0, packHeaderSize, numberSize}); ; {
		c = encodeShortFields(body, pack, names, c)
		if c.pack == packSize-1 && c.body < packSize {
			return c.body
		}
		if c.name == len(names) || c.body+packSize-c.pack >= MaxPack {
			return 0
		}
		name := names[c.name:][:entrySize(names[c.name:])]
		c.name += len(name)
		if !bytes.HasPrefix(pack[c.pack:], name) {
			body[c.body] = absent
			c.body++
			continue
		}
		value := pack[c.pack+len(name):]
		size := entrySize(value)
		c.pack, c.body = c.pack+len(name)+size, c.body+copy(body[c.body:], value[:size-backlenSize(size)])
	}
}

// encodeShortFields advances past the fields that match, and whose entries are both in
// [packentry.ShortSizes].
func encodeShortFields(body, pack *Buffer, names []byte, c cursor) cursor {
	for c.name < len(names) {
		name := (*chunk)(names[c.name : c.name+chunkSize])
		nameSize := packentry.ShortSizes[name[0]]
		valueSize := packentry.ShortSizes[pack.chunkAt(c.pack + int(nameSize))[0]]
		if nameSize == 0 || valueSize == 0 {
			break
		}
		if nameSize <= chunkSize {
			if !haveEqualPrefix(name, pack.chunkAt(c.pack), nameSize) {
				break
			}
		} else if !bytes.HasPrefix(pack[c.pack:], names[c.name:][:nameSize]) {
			break
		}
		copyEntry(body, c.body, pack, c.pack+int(nameSize), valueSize)
		c = cursor{c.name + int(nameSize), c.pack + int(nameSize) + int(valueSize), c.body + int(valueSize) - 1}
	}
	return c
}

// Decode returns the listpack of a body that was encoded with t, in dst. Both must have at
// least the capacity of a [Buffer].
func (t *Template) Decode(dst, body []byte) []byte {
	return dst[:t.decode((*Buffer)(dst[:len(Buffer{})]), (*Buffer)(body[:len(Buffer{})]), len(body))]
}

func (t *Template) decode(pack, body *Buffer, bodySize int) int {
	names := entriesOf(t.namePack)
	c, absentCount := cursor{0, packHeaderSize, numberSize}, 0
	body[bodySize] = absent // ends the last run
	for {
		c = decodeShortFields(pack, body, names, c)
		if c.body == bodySize {
			break
		}
		name := names[c.name:][:entrySize(names[c.name:])]
		c.name += len(name)
		if body[c.body] == absent {
			c.body, absentCount = c.body+1, absentCount+1
			continue
		}
		c.pack += copy(pack[c.pack:], name)
		size := entrySize(body[c.body:])
		storedSize := copy(pack[c.pack:], body[c.body:][:size-backlenSize(size)])
		packentry.PutBacklen(pack[c.pack+storedSize:c.pack+size], storedSize)
		c.pack, c.body = c.pack+size, c.body+storedSize
	}
	fieldCount := int(t.nameCount) - absentCount
	for ; c.name < len(names); fieldCount-- {
		c.name += entrySize(names[c.name:])
	}
	pack[c.pack] = packentry.Terminator
	packentry.PutHeader(pack[:c.pack+1], 2*fieldCount)
	return c.pack + 1
}

// decodeShortFields advances past the fields that are present, and whose entries are both in
// [packentry.ShortSizes].
func decodeShortFields(pack, body *Buffer, names []byte, c cursor) cursor {
	for {
		name, value := (*chunk)(names[c.name:c.name+chunkSize]), body.chunkAt(c.body)
		nameSize, valueSize := packentry.ShortSizes[name[0]], packentry.ShortSizes[value[0]]
		if nameSize == 0 || valueSize == 0 {
			return c
		}
		*pack.chunkAt(c.pack) = *name
		for done := chunkSize; done < int(nameSize); done += chunkSize {
			*pack.chunkAt(c.pack + done) = chunk(names[c.name+done : c.name+done+chunkSize])
		}
		copyEntry(pack, c.pack+int(nameSize), body, c.body, valueSize)
		c = cursor{c.name + int(nameSize), c.pack + int(nameSize) + int(valueSize), c.body + int(valueSize) - 1}
		pack[(c.pack-1)&offsetMask] = valueSize - 1
	}
}
