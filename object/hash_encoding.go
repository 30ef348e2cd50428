package object

import (
	"errors"
	"fmt"

	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/template"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

// A Hash maps fields to values. A field may have a deadline; see [Hash.Purge].
type Hash struct {
	// pack holds field, value, ... in insertion order, until it becomes a [timedPack].
	pack    listpack.Pack
	table   *hashTable // nil or a marker while the hash is compact
	factory *Factory
}

// A hashTable is the large encoding of a Hash.
type hashTable struct {
	isMarker       bool             // the hash is compact, and the table only says in which form
	isSorted       bool             // see [Hash.Import]
	templateFields *template.Fields // of a marker; see hash_template.go
	dict.Dict
	deadlines deadlineIndex
}

// timedHashMarker marks a pack as timed, and is never written to. A flag of its own
// would put every Hash in the next size class.
var timedHashMarker = &hashTable{isMarker: true}

var (
	hashBytes      = alloc.Of[Hash]()
	hashTableBytes = alloc.Of[hashTable]() - alloc.Of[dict.Dict]() // the Dict counts itself
)

func (f *Factory) newHashTable() *hashTable { return &hashTable{Dict: *f.newTable()} }

// borrow makes a zero Hash a view of inline bytes.
func (h *Hash) borrow(f *Factory, form inline.Format, data []byte) {
	h.pack, h.factory = listpack.Borrow(data), f
	switch form {
	case inline.FormatTimedHash:
		h.table = timedHashMarker
	case inline.FormatSortedHash:
		h.table = sortedHashMarker
	}
}

func (h *Hash) isCompact() bool { return h.table == nil || h.table.isMarker }
func (h *Hash) isTimed() bool   { return h.table == timedHashMarker }

// Type returns [TypeHash].
func (*Hash) Type() Type { return TypeHash }

// Encoding returns listpack, listpackex once fields were given deadlines, or hashtable.
// After [Hash.Import] it returns template-listpack or template-array.
func (h *Hash) Encoding() Encoding {
	switch {
	case h.sortsOnRead():
		return EncodingTemplateArray
	case h.isSorted():
		return EncodingTemplateListpack
	case !h.isCompact():
		return EncodingHashtable
	case h.isTimed():
		return EncodingListpackEx
	}
	return EncodingListpack
}

// Len returns the number of fields. HLEN, O(1).
func (h *Hash) Len() int {
	switch {
	case !h.isCompact():
		return h.table.Len()
	case h.isTimed():
		return h.pack.Len() / 3
	case h.hasTemplate():
		return h.table.templateFields.Len()
	}
	return h.pack.Len() / 2
}

// stride returns the number of the pack's elements for each field.
func (h *Hash) stride() int {
	if h.isTimed() {
		return 3
	}
	return 2
}

// HeapBytes returns the heap that the hash holds. O(1).
func (h *Hash) HeapBytes() int {
	bytes := hashBytes + h.factory.heapBytes()
	if h.isCompact() {
		return bytes + h.pack.HeapBytes()
	}
	return bytes + hashTableBytes + h.table.HeapBytes() + h.table.deadlines.getHeapBytes()
}

// Memory reports what the hash costs. MEMORY USAGE, O(1).
func (h *Hash) Memory() Usage {
	if !h.isCompact() {
		usage := newUsage(h, h.table.Payload())
		usage.Layout = getTableLayout(&h.table.Dict)
		return usage
	}
	if h.isTimed() {
		return newUsage(h, h.asTimedPack().getPayload())
	}
	return newUsage(h, h.pack.Payload())
}

// Validate checks the hash's invariants. O(n).
func (h *Hash) Validate() error {
	switch {
	case !h.isCompact():
		return errors.Join(h.table.Validate(), h.table.deadlines.validate(h.Has))
	case h.pack.Len()%h.stride() != 0:
		return fmt.Errorf("object: a hash's listpack has %d elements, expected a multiple of %d", h.pack.Len(), h.stride())
	case h.isTimed():
		return errors.Join(h.pack.Validate(), h.asTimedPack().validate(), validateNames(h))
	}
	return errors.Join(h.pack.Validate(), validateNames(h))
}

func (h *Hash) clone() Value {
	if h.isCompact() {
		return &Hash{pack: h.pack.Clone(), table: h.table, factory: h.factory}
	}
	return &Hash{table: &hashTable{Dict: *h.table.Clone(), deadlines: h.table.deadlines.clone(), isSorted: h.table.isSorted}, factory: h.factory}
}

func (h *Hash) viewInline() (inline.Format, []byte, bool) {
	switch {
	case !h.isCompact():
		return 0, nil, false
	case h.isTimed():
		return inline.FormatTimedHash, h.pack.Bytes(), true
	case h.isSorted():
		return inline.FormatSortedHash, h.pack.Bytes(), true
	case h.hasTemplate():
		return inline.FormatTemplateHash, h.table.templateFields.Body(), true
	}
	return inline.FormatHash, h.pack.Bytes(), true
}

func (h *Hash) find(field string) (listpack.Pos, bool) {
	return h.pack.Find(h.pack.First(), field, h.stride()-1)
}

// lookup returns a view of a field's value, which may alias buf.
func (h *Hash) lookup(field string, buf *valueBuffer) ([]byte, bool) {
	if !h.isCompact() {
		return h.table.ViewValue(field, buf[:])
	}
	value, ok := h.lookupCompact(field)
	if !ok {
		return nil, false
	}
	return value.View(buf.asIntBuffer()), true
}

func (h *Hash) lookupCompact(field string) (value listpack.Elem, ok bool) {
	if h.hasTemplate() {
		return h.table.templateFields.Get(field)
	}
	pos, ok := h.find(field)
	if !ok {
		return value, false
	}
	return h.pack.At(h.pack.Next(pos)), true
}

// A valueBuffer holds the text of a value that is stored in binary.
type valueBuffer packed.Buffer

func (b *valueBuffer) asIntBuffer() *[number.MaxIntLen]byte { return (*[number.MaxIntLen]byte)(b[:]) }

// put sets a field. Its deadline may be [keepDeadline].
func (h *Hash) put(field, value string, deadline Instant) (added bool) {
	if h.hasTemplate() {
		if added, ok := h.tryPutInTemplate(field, value); ok {
			return added
		}
	}
	if h.isCompact() {
		limits := h.factory.limits()
		pos, found := h.find(field)
		if (found || h.Len() < limits.HashEntries) && fitsInPack(&h.pack, limits.HashValue, field, value) {
			h.putPacked(pos, found, field, value, deadline)
			return !found
		}
		h.convertToHashtable()
	}
	if deadline > NoDeadline {
		h.table.deadlines.set(h.factory, field, deadline)
	} else if deadline == NoDeadline && h.hasTableDeadlines() {
		h.table.deadlines.remove(field)
	}
	return h.table.Set(field, value)
}

// putPacked needs a timed pack if deadline is a real one. Pos is End unless the field was found.
func (h *Hash) putPacked(pos listpack.Pos, found bool, field, value string, deadline Instant) {
	switch {
	case found:
		h.pack.Replace(h.pack.Next(pos), value)
	case h.isSorted():
		h.pack.Insert(h.findSortedPos(field), field, value)
	case h.isTimed():
		h.pack.Append(field, value, "0") // NoDeadline
	default:
		h.pack.Append(field, value)
	}
	if timed := h.asTimedPack(); h.isTimed() && (deadline > NoDeadline || deadline == NoDeadline && timed.getDeadlineAt(pos) != NoDeadline) {
		timed.setDeadlineAt(pos, deadline)
	}
}

func (h *Hash) remove(field string) bool {
	if !h.isCompact() {
		h.clearDeadline(field)
		return h.table.Delete(field)
	}
	if h.hasTemplate() {
		return h.table.templateFields.Remove(field)
	}
	pos, found := h.find(field)
	if found {
		h.pack.RemoveAt(pos, h.stride())
	}
	return found
}

func (h *Hash) convertToHashtable() {
	large := Hash{table: h.factory.newHashTable(), factory: h.factory}
	large.table.isSorted = h.isSorted()
	for field, value := range h.forEach {
		large.table.Set(unsafeconv.String(field), unsafeconv.String(value))
	}
	for field, deadline := range h.forEachDeadline {
		large.table.deadlines.set(h.factory, unsafeconv.String(field), deadline)
	}
	*h = large
}

func (h *Hash) forEach(yield func(field, value []byte) bool) {
	if !h.isCompact() {
		h.table.ViewAll()(yield)
		return
	}
	var bufs [2][listpack.MaxIntLen]byte
	for pos, end := h.pack.First(), h.pack.End(); pos != end; {
		var field, value listpack.Elem
		field, pos = h.pack.Read(pos)
		value, pos = h.pack.Read(pos)
		if h.isTimed() {
			pos = h.pack.Next(pos)
		}
		if !yield(field.View(&bufs[0]), value.View(&bufs[1])) {
			return
		}
	}
}

func (*Hash) copyElement(c *unsafeconv.Copier, field, value []byte) Field {
	return Field{c.String(field), c.String(value)}
}

func (h *Hash) textLen() int {
	switch {
	case !h.isCompact():
		return h.table.Payload()
	case h.hasTemplate():
		return 2 * len(h.table.templateFields.Body()) // as if the names were as long as the values
	}
	return h.pack.Size()
}

func (h *Hash) copyAll() []Field {
	fields, c := make([]Field, h.Len()), packOps.NewCopier(&h.pack, h.pack.First(), h.pack.End())
	for i := range fields {
		fields[i] = Field{c.Next(), c.Next()}
		if h.isTimed() {
			c.Skip()
		}
	}
	return fields
}

func (h *Hash) readPackedAt(i int) (field, value listpack.Elem) {
	field, next := h.pack.Read(h.pack.Seek(i * h.stride()))
	return field, h.pack.At(next)
}

func (h *Hash) copyAt(c *unsafeconv.Copier, i int) Field {
	field, value := h.readPackedAt(i)
	return Field{copyElem(c, field), copyElem(c, value)}
}

func (h *Hash) randomElement() (field, value []byte) {
	field, value, _ = h.table.Random(h.factory)
	return field, value
}

func (h *Hash) scanTable(cursor uint64, count int, visit func(field, value []byte)) uint64 {
	return h.table.ScanViews(cursor, count, visit)
}
