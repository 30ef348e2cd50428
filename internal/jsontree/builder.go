package jsontree

import (
	"encoding/binary"
	"sync"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/unsafeconv"
)

// A builder encodes values for a new document, or for an edit of one.
type builder struct {
	doc       *Document // gets the nodes
	created   Document
	data      []byte
	names     nameSet // the own names of doc, once hasNames is set
	hasNames  bool
	unindexed []*node // objects, whose names cannot be read until doc has its list
	payload   int
}

var builderPool = sync.Pool{New: func() any { return new(builder) }}

// maxPooledBytes is the capacity up to which a buffer is reused.
const maxPooledBytes = 256 << 10

// newBuilder starts a document.
func newBuilder(shared *SharedNames) *builder {
	b := builderPool.Get().(*builder)
	b.doc, b.created.shared = &b.created, shared
	return b
}

// finish returns the document whose root has been appended, and releases b.
func (b *builder) finish() Document {
	b.loadNames()
	d := b.doc
	d.data = append(alloc.Bytes(1+b.names.listSize()+len(b.data)), d.shared.getNumber())
	d.data = append(b.names.appendList(d.data), b.data...)
	d.isBorrowed = d.shared != nil
	if d.heap != nil {
		d.heap.payload = b.payload
		b.indexObjects()
	}
	defer b.release()
	return *d
}

func (b *builder) indexObjects() {
	for _, n := range b.unindexed {
		b.doc.updateIndex(n, 0)
	}
	b.unindexed = nil
}

func (b *builder) release() {
	if cap(b.data) <= maxPooledBytes {
		b.doc, b.created, b.data, b.hasNames, b.unindexed, b.payload = nil, Document{}, b.data[:0], false, nil, 0
		builderPool.Put(b)
	}
}

func (b *builder) loadNames() {
	if b.hasNames {
		return
	}
	b.hasNames = true
	b.names.reset()
	if !b.doc.IsEmpty() {
		b.names.addList(b.doc.ownNames())
	}
}

func (b *builder) appendTag(tag byte) {
	b.data = append(b.data, tag)
	b.payload++
}

func (b *builder) appendNumber(n Number) {
	b.data = appendNumber(b.data, n)
	b.payload += numberPayload
}

func (b *builder) appendString(text []byte) {
	b.payload += 1 + len(text)
	data, isPacked := appendPackedString(b.data, text)
	switch length := len(text); {
	case isPacked:
		b.data = data
	case length < tagString:
		b.data = append(append(b.data, tagShortString+byte(length)), text...)
	case length <= maxPackedSize:
		b.data = append(append(b.data, tagString+byte(length>>8), byte(length)), text...)
	default:
		b.data = b.doc.appendReference(b.data, newNode(String, text))
	}
}

// appendName starts the member at an index of an object, and returns the code of its name.
func (b *builder) appendName(name string, index int) (code int) {
	// The names of a larger object are probably data, which would fill the list.
	const maxSchemaMembers = 64
	b.loadNames()
	b.payload += 1 + len(name)
	hash := hashName(name)
	own := b.names.find(name, hash)
	if own < 0 {
		code = b.doc.shared.find(name, hash)
		if code < 0 && index < maxSchemaMembers {
			own = b.names.add(name, hash)
		}
	}
	if own >= 0 {
		code = firstOwnCode + own
	}
	if code < 0 {
		b.data = append(binary.AppendUvarint(append(b.data, literalCode), uint64(len(name))), name...)
		return literalCode
	}
	b.data = append(b.data, byte(code))
	return code
}

// beginContainer returns the argument of endContainer.
func (b *builder) beginContainer(kind Kind) (offset int) {
	b.data = append(b.data, tagArray+byte(kind-Array)<<4, 0)
	b.payload++
	return len(b.data) - headerSize
}

func (b *builder) endContainer(offset int) {
	content := b.data[offset+headerSize:]
	if len(content) <= maxPackedSize {
		writeContentSize(b.data[offset:], len(content))
		return
	}
	n := newNode(tagKinds[b.data[offset]], content)
	b.data = b.doc.appendReference(b.data[:offset], n)
	if n.kind == Object {
		b.unindexed = append(b.unindexed, n)
	}
}

// appendValue copies a value of any document.
func (b *builder) appendValue(v Value) {
	switch kind := v.Kind(); {
	case kind.IsContainer():
		b.appendContainer(v, b.appendValue)
	case v.data[0] == tagReference:
		b.appendString(v.Text())
	default:
		b.data = append(b.data, v.data[:sizeOf(v.data)]...)
		b.payload += v.Payload()
	}
}

func (b *builder) appendContainer(v Value, appendEntry func(Value)) {
	offset := b.beginContainer(v.Kind())
	for c, index := v.Iterate(), 0; c.Next(); index++ {
		if c.kind == Object {
			b.appendName(c.Name(), index)
		}
		appendEntry(c.Value())
	}
	b.endContainer(offset)
}

// FromNumber returns a document whose root is n.
func FromNumber(n Number) Document {
	var buffer [16]byte
	return Document{data: alloc.Clone(appendNumber(buffer[:2], n))}
}

// FromString returns a document whose root is a string, which must be valid UTF-8.
func FromString(text string) Document {
	b := newBuilder(nil)
	b.appendString(unsafeconv.Bytes(text))
	return b.finish()
}

// NewLiteral returns true or false for a Boolean, and otherwise null or an empty container.
func NewLiteral(kind Kind, isTrue bool) Value {
	offset := [...]int{Null: 0, Boolean: 1, Array: 3, Object: 5}[kind]
	if isTrue {
		offset++
	}
	return Value{&noDocument, literals[offset:]}
}

var literals = []byte{tagNull, tagFalse, tagTrue, tagArray, 0, tagObject, 0}

// noDocument is the document of the literals, which have no names and no nodes.
var noDocument Document

// MapNumericArrays returns a copy of d in which each array of only numbers has the floats that
// convert returns.
func (d *Document) MapNumericArrays(convert func(float64) float64) Document {
	b := newBuilder(nil)
	var appendMapped func(Value)
	appendMapped = func(v Value) {
		switch {
		case isNumericArray(v):
			b.appendContainer(v, func(element Value) { b.appendNumber(NewFloat(convert(element.Number().Float()))) })
		case v.Kind().IsContainer():
			b.appendContainer(v, appendMapped)
		default:
			b.appendValue(v)
		}
	}
	appendMapped(d.Root())
	return b.finish()
}

func isNumericArray(v Value) bool {
	if v.Kind() != Array {
		return false
	}
	for c := v.Iterate(); c.Next(); {
		if !c.Value().Kind().IsNumber() {
			return false
		}
	}
	return true
}
