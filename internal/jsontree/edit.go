package jsontree

import (
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/unsafeconv"
)

// An Editor changes a document that has a root. Its methods cannot fail: the caller checks
// positions, kinds and limits first. Their values must belong to other documents.
//
// Each edit takes O(log n) for each level, moves at most a few KiB, and visits what it adds or
// removes. One that changes the length of a node also renumbers the chunks that follow.
type Editor struct {
	*builder
	wasFlat      bool
	removedNames bool
	// overgrown has the nodes with a chunk that is oversized. Splitting each at once would
	// renumber the node for each of many replacements.
	overgrown map[*node]bool
}

// Edit returns an Editor, which needs [Editor.Finish].
func (d *Document) Edit() Editor {
	b := newBuilder(nil)
	b.doc = d
	return Editor{builder: b, wasFlat: d.heap == nil}
}

// Finish ends the edits.
func (e *Editor) Finish() {
	const maxFlatPayload = maxPackedSize / 4 // no document this small needs a node
	d := e.doc
	for n := range e.overgrown {
		d.splitOversizedChunks(n)
	}
	if d.heap != nil {
		d.heap.payload += e.payload
	}
	e.release()
	switch {
	case d.heap == nil && e.removedNames:
		*d = d.rebuild(d.shared)
		if d.heap != nil && d.shared != nil {
			*d = d.rebuild(nil)
		}
	case d.heap != nil && (e.wasFlat || d.heap.payload <= maxFlatPayload):
		*d = d.rebuild(nil)
	}
}

// A location is an offset in the document's data, or in a chunk of a node.
type location struct {
	node       *node // nil for the document's data
	chunkIndex int
	offset     int
	// headers has the offsets of the packed containers around offset, outermost first.
	headers     [MaxDepth]int32
	headerCount int
}

func (e *Editor) viewBuffer(l *location) []byte {
	if l.node == nil {
		return e.doc.data
	}
	return l.node.chunks[l.chunkIndex].entries
}

func (e *Editor) viewValue(l *location) Value { return Value{e.doc, e.viewBuffer(l)[l.offset:]} }

// locate moves a zero location to the value at a position.
func (e *Editor) locate(l *location, position Position) {
	l.offset = e.doc.findRoot()
	for _, index := range position {
		if e.enter(l, int(index)) == Object {
			l.offset += sizeOfName(e.viewBuffer(l)[l.offset:])
		}
	}
}

// enter moves l from a container to its entry at an index, or to its end.
func (e *Editor) enter(l *location, index int) Kind {
	container := e.viewValue(l)
	kind := container.Kind()
	if n := container.findNode(); n != nil {
		if len(n.chunks) == 0 {
			n.chunks = append(n.chunks, chunk{})
		}
		l.node, l.chunkIndex, l.offset, l.headerCount = n, n.findChunk(index), 0, 0
		index -= int(n.chunks[l.chunkIndex].start)
	} else {
		l.headers[l.headerCount] = int32(l.offset)
		l.headerCount++
		l.offset += headerSize
	}
	l.offset += skipEntries(e.viewBuffer(l)[l.offset:], kind, index)
	return kind
}

// View returns the value at a position, until the next edit.
func (e *Editor) View(position Position) Value {
	var l location
	e.locate(&l, position)
	return e.viewValue(&l)
}

// spliceBytes replaces size bytes at an offset of buffer.
func spliceBytes(buffer []byte, offset, size int, replacement []byte) []byte {
	if growth := len(replacement) - size; growth > 0 {
		buffer = alloc.Grow(buffer, growth)
	}
	return slices.Replace(buffer, offset, offset+size, replacement...)
}

// splice replaces size bytes at l, where its container gains addedCount entries.
func (e *Editor) splice(l *location, size int, replacement []byte, addedCount int) {
	d := e.doc
	buffer, growth := spliceBytes(e.viewBuffer(l), l.offset, size, replacement), len(replacement)-size
	if growth == 0 && addedCount == 0 {
		return
	}
	for _, offset := range slices.Backward(l.headers[:l.headerCount]) {
		header := buffer[offset:]
		size := readContentSize(header) + growth
		if size <= maxPackedSize {
			writeContentSize(header, size)
			continue
		}
		var reference [referenceSize]byte
		n := newNode(tagKinds[header[0]], header[headerSize:][:size])
		buffer = spliceBytes(buffer, int(offset), headerSize+size, d.appendReference(reference[:0], n))
		growth += referenceSize - headerSize - size
		e.unindexed = append(e.unindexed, n)
	}
	if l.node != nil || !d.isBorrowed {
		buffer = alloc.Shrink(buffer)
	}
	if n := l.node; n == nil {
		d.data = buffer
	} else {
		c := &n.chunks[l.chunkIndex]
		n.setEntries(c, buffer)
		if l.headerCount == 0 && addedCount != 0 {
			c.count += int32(addedCount)
			d.rebalance(n, l.chunkIndex, l.chunkIndex)
		} else if c.isOversized() {
			if e.overgrown == nil {
				e.overgrown = map[*node]bool{}
			}
			e.overgrown[n] = true
		}
		d.heap.updateBytes(n)
	}
	e.indexObjects()
}

// takeEncoded returns what has been appended to the builder, until the next append, and gives
// the document the names that it needs. That moves the root, so it precedes locate.
func (e *Editor) takeEncoded() (encoded []byte) {
	d, size := e.doc, len(e.data)
	if e.hasNames && e.names.count > d.ownNames().count() {
		e.data = e.names.appendList(e.data)
		d.data = spliceBytes(d.data, 1, d.ownNames().size(), e.data[size:])
	}
	e.indexObjects()
	encoded, e.data = e.data[:size], e.data[:0]
	return encoded
}

// Replace stores a copy of v at a position.
func (e *Editor) Replace(position Position, v Value) {
	e.appendValue(v)
	e.replaceByEncoded(position)
}

// SetNumber stores n at a position.
func (e *Editor) SetNumber(position Position, n Number) {
	e.appendNumber(n)
	e.replaceByEncoded(position)
}

func (e *Editor) replaceByEncoded(position Position) {
	encoded := e.takeEncoded()
	var l location
	e.locate(&l, position)
	old := e.viewValue(&l)
	e.payload -= old.Payload()
	e.removedNames = e.removedNames || old.Kind().IsContainer()
	e.doc.freeNodes(old)
	e.splice(&l, sizeOf(old.data), encoded, 0)
}

// AppendText appends text to the String at a position.
func (e *Editor) AppendText(position Position, text string) {
	v := e.View(position)
	n := v.findNode()
	if n == nil {
		e.appendString(slices.Concat(v.Text(), unsafeconv.Bytes(text)))
		e.replaceByEncoded(position)
		return
	}
	n.text = append(alloc.Grow(n.text, len(text)), text...)
	e.payload += len(text)
	e.doc.heap.updateBytes(n)
}

// Insert inserts copies of one or more values before an index of the Array at a position.
func (e *Editor) Insert(position Position, index int, values ...Value) {
	for _, v := range values {
		e.appendValue(v)
	}
	encoded := e.takeEncoded()
	var l location
	e.locate(&l, position)
	e.enter(&l, index)
	e.splice(&l, 0, encoded, len(values))
}

// AddMember appends a member with a new name to the Object at a position, and returns its index.
func (e *Editor) AddMember(position Position, name string, v Value) (index int) {
	index = e.View(position).Len()
	e.appendName(name, index)
	e.appendValue(v)
	encoded := e.takeEncoded()
	var l location
	e.locate(&l, position)
	e.enter(&l, index)
	if n := l.node; n != nil && l.headerCount == 0 {
		if c := &n.chunks[l.chunkIndex]; c.id != 0 && n.index.hasCapacity(1) {
			n.index.insert(name, c.id)
		} else {
			c.id = 0
		}
	}
	e.splice(&l, 0, encoded, 1)
	return index
}

// A Range is the indexes from Start up to, but not including, End.
type Range struct{ Start, End int }

// Remove removes entries from the container at a position. The ranges must be in order, disjoint
// and not empty, and there must be at least one.
func (e *Editor) Remove(position Position, ranges ...Range) {
	e.removedNames = true
	var l location
	e.locate(&l, position)
	container := e.viewValue(&l)
	kind, n := container.Kind(), container.findNode()
	if n == nil {
		entries := viewContent(container.data)
		kept, _ := e.filterEntries(entries, kind, 0, ranges)
		e.enter(&l, 0)
		e.splice(&l, len(entries), kept, 0)
		return
	}
	first := n.findChunk(ranges[0].Start)
	last := first
	for len(ranges) > 0 {
		c := &n.chunks[last]
		if end := int(c.start + c.count); ranges[0].Start < end {
			kept, count := e.filterEntries(c.entries, kind, int(c.start), ranges)
			n.setEntries(c, alloc.Shrink(append(c.entries[:0], kept...)))
			c.count = int32(count)
			for len(ranges) > 0 && ranges[0].End <= end {
				ranges = ranges[1:]
			}
		}
		last++
	}
	e.doc.rebalance(n, first, last-1)
}

// filterEntries frees the entries that are in ranges, and returns a copy of the others, until
// the next append. The first entry has that index.
func (e *Editor) filterEntries(entries []byte, kind Kind, index int, ranges []Range) (kept []byte, keptCount int) {
	for c := (Cursor{doc: e.doc, rest: entries, kind: kind}); c.Next(); index++ {
		if len(ranges) > 0 && ranges[0].End <= index {
			ranges = ranges[1:]
		}
		if len(ranges) > 0 && ranges[0].Start <= index {
			e.payload -= c.measureEntry()
			e.doc.freeNodes(c.Value())
		} else {
			e.data = append(e.data, c.entry[:len(c.entry)-len(c.rest)]...)
			keptCount++
		}
	}
	kept, e.data = e.data, e.data[:0]
	return kept, keptCount
}
