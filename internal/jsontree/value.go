package jsontree

import (
	"bytes"
	"encoding/binary"

	"github.com/minium/minium/internal/unsafeconv"
)

// A Kind is the type of a value.
type Kind uint8

// The kinds. Missing is that of the zero [Value].
const (
	Missing Kind = iota
	Null
	Boolean
	Integer
	Float
	String
	Array
	Object
)

// IsNumber reports whether k is Integer or Float.
func (k Kind) IsNumber() bool { return k == Integer || k == Float }

// IsContainer reports whether k is Array or Object.
func (k Kind) IsContainer() bool { return k >= Array }

// A Value is a view of a part of a document. It is valid until the document changes.
type Value struct {
	doc  *Document
	data []byte // starts with the value, and may extend past it
}

// Exists reports whether v is not the zero Value.
func (v Value) Exists() bool { return len(v.data) > 0 }

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if !v.Exists() {
		return Missing
	}
	if n := v.findNode(); n != nil {
		return n.kind
	}
	return tagKinds[v.data[0]]
}

func (v Value) findNode() *node {
	if v.data[0] != tagReference {
		return nil
	}
	return v.doc.heap.nodes[binary.LittleEndian.Uint32(v.data[1:])]
}

// Bool returns the value of a Boolean.
func (v Value) Bool() bool { return v.data[0] == tagTrue }

// Number returns the value of an Integer or a Float.
func (v Value) Number() Number { return readNumber(v.data) }

// Text returns a String's bytes, which must not be changed.
func (v Value) Text() []byte {
	switch tag := v.data[0]; {
	case tag < tagString:
		return v.data[1:][:tag]
	case tag == tagReference:
		return v.findNode().text
	case isPackedString(tag):
		return appendUnpacked(make([]byte, 0, measurePackedString(tag)), v.data)
	}
	return viewContent(v.data)
}

// Len returns the number of bytes in a String, or of entries in a container.
func (v Value) Len() int {
	kind := v.Kind()
	if isPackedString(v.data[0]) {
		return measurePackedString(v.data[0])
	}
	if kind == String {
		return len(v.Text())
	}
	if n := v.findNode(); n != nil {
		return n.countEntries()
	}
	return countEntries(viewContent(v.data), kind)
}

// Element returns the element of an Array at an index, or the zero Value.
func (v Value) Element(index int) Value {
	if index < 0 {
		return Value{}
	}
	elements, _ := v.seek(index)
	return Value{v.doc, elements}
}

// seek returns the elements of an Array from an index to the end of their chunk, and the
// chunks that follow.
func (v Value) seek(index int) (elements []byte, chunks []chunk) {
	if n := v.findNode(); n == nil {
		elements = viewContent(v.data)
	} else if len(n.chunks) > 0 {
		i := n.findChunk(index)
		elements, chunks, index = n.chunks[i].entries, n.chunks[i+1:], index-int(n.chunks[i].start)
	}
	offset := 0
	for ; index > 0 && offset < len(elements); index-- {
		offset += sizeAt(elements, offset)
	}
	return elements[offset:], chunks
}

// Member returns the member of an Object that has a name and its index. If there is none, it
// returns the zero Value and an argument for [Value.CountScanned].
func (v Value) Member(name string) (_ Value, index int) {
	if n := v.findNode(); n != nil {
		return v.doc.lookupMember(n, name)
	}
	return v.doc.scanMembers(viewContent(v.data), name)
}

func (d *Document) scanMembers(entries []byte, name string) (_ Value, index int) {
	sharedCode := -1
	if d.shared != nil {
		sharedCode = d.shared.find(name, hashName(name))
	}
	for offset := 0; offset < len(entries); index++ {
		code := int(entries[offset])
		isMatch, size := code == sharedCode, 1
		if code >= firstOwnCode {
			var other []byte
			other, size = d.readName(entries[offset:])
			isMatch = string(other) == name
		}
		offset += size
		if isMatch {
			return Value{d, entries[offset:]}, index
		}
		offset += sizeAt(entries, offset)
	}
	return Value{}, index
}

// A Cursor visits the entries of a container in order.
type Cursor struct {
	doc    *Document
	entry  []byte // starts with the current entry
	rest   []byte // of the current chunk
	chunks []chunk
	offset int // of the value in entry
	kind   Kind
}

// Iterate returns a Cursor that is before the first entry of a container.
func (v Value) Iterate() Cursor { return v.IterateFrom(0) }

// IterateFrom returns a Cursor that is before the element of an Array at an index.
func (v Value) IterateFrom(index int) (c Cursor) {
	c.doc, c.kind = v.doc, v.Kind()
	c.rest, c.chunks = v.seek(index)
	return c
}

// Next advances to the next entry, and reports whether there is one.
func (c *Cursor) Next() bool {
	if len(c.rest) == 0 {
		if len(c.chunks) == 0 {
			return false
		}
		c.rest, c.chunks = c.chunks[0].entries, c.chunks[1:]
	}
	if c.kind == Object {
		c.offset = sizeOfName(c.rest)
	}
	c.entry, c.rest = c.rest, c.rest[c.offset+sizeOf(c.rest[c.offset:]):]
	return true
}

// Value returns the value of the current entry.
func (c *Cursor) Value() Value { return Value{c.doc, c.entry[c.offset:]} }

// Name returns a view of the name of the current member of an Object.
func (c *Cursor) Name() string {
	name, _ := c.doc.readName(c.entry)
	return unsafeconv.String(name)
}

// Equal reports whether two values are deeply equal. Numbers compare by value, and the order
// of members is ignored. It adds its work to stepCount, in units of one compared value.
func Equal(a, b Value, stepCount *int) bool {
	*stepCount++
	switch kind := a.Kind(); {
	case kind.IsNumber():
		return b.Kind().IsNumber() && a.Number().Compare(b.Number()) == 0
	case kind != b.Kind() || kind == Missing:
		return false
	case isPackedString(a.data[0]) || isPackedString(b.data[0]):
		return bytes.Equal(a.data[:sizeOf(a.data)], b.data[:sizeOf(b.data)])
	case kind == String:
		*stepCount += min(a.Len(), b.Len()) / BytesPerStep
		return bytes.Equal(a.Text(), b.Text())
	case !kind.IsContainer():
		return kind != Boolean || a.Bool() == b.Bool()
	}
	left, right := a.Iterate(), b.Iterate()
	for left.Next() {
		if !right.Next() {
			return false
		}
		other := right.Value()
		if left.kind == Object {
			name := left.Name()
			*stepCount += len(name) / BytesPerStep
			if name != right.Name() {
				var index int
				other, index = b.Member(name)
				*stepCount += b.CountScanned(index) / EntriesPerStep
			}
		}
		if !Equal(left.Value(), other, stepCount) {
			return false
		}
	}
	return !right.Next()
}

// In a limit on work, these count as much as one value.
const (
	BytesPerStep   = 64 // of a string or a name
	EntriesPerStep = 16 // that a look-up skips
)

// Depth returns how many containers are nested in v, itself included.
func (v Value) Depth() (depth int) {
	if !v.Kind().IsContainer() {
		return 0
	}
	for c := v.Iterate(); c.Next(); {
		depth = max(depth, c.Value().Depth())
	}
	return depth + 1
}

// numberPayload makes the text of any value at most 8 times its payload.
const numberPayload = 4

// Payload returns the size that [MaxPayload] limits: the bytes of the names and strings in v,
// 4 for each number, and 1 for each name and each other value. O(n).
func (v Value) Payload() int {
	payload := 1
	switch kind := v.Kind(); {
	case kind == Missing:
		return 0
	case kind.IsNumber():
		return numberPayload
	case kind == String:
		payload += v.Len()
	case kind.IsContainer():
		for c := v.Iterate(); c.Next(); {
			payload += c.measureEntry()
		}
	}
	return payload
}

func (c *Cursor) measureEntry() (payload int) {
	if c.kind == Object {
		payload = 1 + len(c.Name())
	}
	return payload + c.Value().Payload()
}

// HasNodes reports whether v is a node or contains one. If not, it takes at most 4 KiB.
func (v Value) HasNodes() bool {
	if !v.Exists() || v.doc.heap == nil {
		return false
	}
	if v.data[0] == tagReference {
		return true
	}
	if v.Kind().IsContainer() {
		for c := v.Iterate(); c.Next(); {
			if c.Value().HasNodes() {
				return true
			}
		}
	}
	return false
}

// CountScanned bounds the entries that are skipped to reach an index of a container.
func (v Value) CountScanned(index int) int {
	if v.findNode() != nil {
		return min(index, maxChunkEntries/2)
	}
	return min(index, readContentSize(v.data))
}
