package stream

import (
	"iter"
	"slices"
	"sync"
)

// A packedTable is an ordered map of rows of integers, stored in [packedPage]s.
// Appending the greatest key and removing the least move no other row.
type packedTable struct {
	pages            index[ID, packedPage]
	recent           *packedPage // the last that seek searched for, or nil
	heapBytesCounter *int        // tracks the heap that the table holds
	maxKey           ID          // no key exceeds it
	len              int
	columns          uint8
}

// A rowRef is the position of a row. It is valid until the table changes.
type rowRef struct {
	page  *packedPage
	index int
}

func (ref rowRef) load(r *row) { ref.page.load(ref.index, r) }

type rowBuffer [maxPageRows]row

var rowBuffers = sync.Pool{New: func() any { return new(rowBuffer) }}

// find returns the position that key has, or would have. It writes nothing.
func (t *packedTable) find(key ID) (rowRef, bool) {
	p := t.recent
	if p != nil {
		if first := p.key(0); first == key {
			return rowRef{p, 0}, true
		} else if key.Less(first) || p.lastKey().Less(key) {
			p = nil
		}
	}
	if p == nil {
		p = findSlot(&t.pages, key).block
		if p == nil {
			return rowRef{}, false
		}
	}
	i, found := p.search(key)
	return rowRef{p, i}, found
}

// seek is find for a writer: it caches the page for the next call.
func (t *packedTable) seek(key ID) (rowRef, bool) {
	ref, found := t.find(key)
	t.recent = ref.page
	return ref, found
}

func (t *packedTable) has(key ID) bool {
	_, found := t.find(key)
	return found
}

// isAfterLast reports whether key exceeds every key in the table.
func (t *packedTable) isAfterLast(key ID) bool {
	return t.maxKey.Less(key) || t.pages.tail == nil || t.pages.tail.lastKey().Less(key)
}

// insert adds a row whose key the table does not have.
func (t *packedTable) insert(r *row) {
	if t.isAfterLast(r.key()) {
		t.maxKey = r.key()
		if t.pages.tail != nil && t.pages.tail.tryAppend(r) {
			t.len++
		} else {
			t.append(r)
		}
		return
	}
	ref, _ := t.seek(r.key())
	if ref.page.len == maxPageRows {
		t.split(ref.page)
		ref, _ = t.seek(r.key())
	}
	t.insertAt(ref, r)
}

// append adds a row whose key exceeds all others.
func (t *packedTable) append(r *row) {
	tail := t.pages.tail
	if tail != nil && tail.len < maxPageRows {
		t.insertAt(rowRef{tail, int(tail.len)}, r)
		return
	}
	if tail != nil {
		t.seal(tail)
	}
	t.pages.tail = t.newPage([]row{*r})
	t.len++
}

func (t *packedTable) insertAt(ref rowRef, r *row) {
	p := ref.page
	*t.heapBytesCounter -= cap(p.data)
	if p.fits(r) {
		p.insert(ref.index, r)
	} else {
		buffer := rowBuffers.Get().(*rowBuffer)
		*p = packRows(slices.Insert(p.appendRows(buffer[:0]), ref.index, *r), t.columns)
		rowBuffers.Put(buffer)
	}
	*t.heapBytesCounter += cap(p.data)
	t.len++
}

// update overwrites the row at ref with r, which has the same key.
func (t *packedTable) update(ref rowRef, r *row) {
	if ref.page.fits(r) {
		ref.page.store(ref.index, r)
		return
	}
	buffer := rowBuffers.Get().(*rowBuffer)
	defer rowBuffers.Put(buffer)
	rows := ref.page.appendRows(buffer[:0])
	rows[ref.index] = *r
	t.replacePage(ref.page, packRows(rows, t.columns))
}

func (t *packedTable) newPage(rows []row) *packedPage {
	p := packRows(rows, t.columns)
	*t.heapBytesCounter += p.heapBytes()
	return &p
}

func (t *packedTable) replacePage(p *packedPage, with packedPage) {
	*t.heapBytesCounter += with.heapBytes() - p.heapBytes()
	*p = with
}

// seal adds p to the index, as the owner of the keys up to its last.
func (t *packedTable) seal(p *packedPage) {
	*t.heapBytesCounter -= measureIndex(&t.pages)
	addSealedBlock(&t.pages, p.lastKey(), p)
	*t.heapBytesCounter += measureIndex(&t.pages)
}

// split moves the lower half of p's rows to a new page.
func (t *packedTable) split(p *packedPage) {
	buffer := rowBuffers.Get().(*rowBuffer)
	defer rowBuffers.Put(buffer)
	rows := p.appendRows(buffer[:0])
	t.seal(t.newPage(rows[:len(rows)/2]))
	t.replacePage(p, packRows(rows[len(rows)/2:], t.columns))
}

// remove deletes key, if the table has it.
func (t *packedTable) remove(key ID) {
	if ref, found := t.seek(key); found {
		t.removeAt(ref)
	}
}

// removeAt deletes the row at ref. It never adds to the heap.
func (t *packedTable) removeAt(ref rowRef) {
	p := ref.page
	t.len--
	if p.len == 1 {
		t.removePage(p)
		return
	}
	*t.heapBytesCounter -= cap(p.data)
	p.remove(ref.index)
	*t.heapBytesCounter += cap(p.data)
	// Trying only at powers of two amortizes the search for the neighbours.
	if p.len <= maxPageRows/4 && p.len&(p.len-1) == 0 && t.pages.sealed != nil {
		if before, after := t.findNeighbours(p); !t.merge(before, p) {
			t.merge(p, after)
		}
	}
}

func (t *packedTable) removePage(p *packedPage) {
	*t.heapBytesCounter -= p.heapBytes() + measureIndex(&t.pages)
	unindexBlock(&t.pages, findSlot(&t.pages, p.key(0)))
	*t.heapBytesCounter += measureIndex(&t.pages)
	t.recent = nil
}

// findNeighbours returns the pages before and after p. Either may be nil.
func (t *packedTable) findNeighbours(p *packedPage) (before, after *packedPage) {
	for other := range iterateBlocksDown(&t.pages, p.key(0)) {
		if other != p {
			before = other
			break
		}
	}
	for s := range iterateSlots(&t.pages, p.key(0)) {
		if s.block != p {
			return before, s.block
		}
	}
	return before, nil
}

// merge moves the rows of low to the next page, high, if that saves memory.
func (t *packedTable) merge(low, high *packedPage) bool {
	if low == nil || high == nil || low.len+high.len > maxPageRows*3/4 {
		return false
	}
	buffer := rowBuffers.Get().(*rowBuffer)
	defer rowBuffers.Put(buffer)
	merged := packRows(high.appendRows(low.appendRows(buffer[:0])), t.columns)
	if merged.heapBytes() >= low.heapBytes()+high.heapBytes() {
		return false
	}
	t.removePage(low)
	t.replacePage(high, merged)
	return true
}

// from yields the rows of key and all greater keys. The table must not change meanwhile.
func (t *packedTable) from(key ID) iter.Seq[row] {
	return func(yield func(row) bool) {
		var r row
		for s := range iterateSlots(&t.pages, key) {
			for i, _ := s.block.search(key); i < int(s.block.len); i++ {
				s.block.load(i, &r)
				if !yield(r) {
					return
				}
			}
		}
	}
}

// within yields the rows between r's bounds. The caller applies r's limit.
func (t *packedTable) within(r Range) iter.Seq[row] {
	return func(yield func(row) bool) {
		for found := range t.from(r.first) {
			if r.end().Less(found.key()) || !yield(found) {
				return
			}
		}
	}
}

// ceiling returns the first row whose key is not less than key.
func (t *packedTable) ceiling(key ID) (r row, ok bool) {
	if ref, _ := t.find(key); ref.page != nil && ref.index < int(ref.page.len) {
		ref.load(&r)
		return r, true
	}
	for r = range t.from(key) {
		return r, true
	}
	return r, false
}

// firstKey returns the least key. The table must not be empty.
func (t *packedTable) firstKey() ID { return getFirstBlock(&t.pages).key(0) }

// copyFrom fills an empty table with a copy of source.
func (t *packedTable) copyFrom(source *packedTable) {
	for s := range iterateSlots(&source.pages, ID{}) {
		if t.pages.tail != nil {
			t.seal(t.pages.tail)
		}
		p := *s.block
		p.reallocate(len(p.liveData()))
		*t.heapBytesCounter += p.heapBytes()
		t.pages.tail = &p
	}
	t.len, t.maxKey = source.len, source.maxKey
}

// heapBytes recomputes what the table has added to heapBytesCounter, in O(pages).
func (t *packedTable) heapBytes() int {
	bytes := measureIndex(&t.pages)
	for s := range iterateSlots(&t.pages, ID{}) {
		bytes += s.block.heapBytes()
	}
	return bytes
}

func (t *packedTable) validate() error {
	var previous ID
	rowCount := 0
	for s := range iterateSlots(&t.pages, ID{}) {
		p := s.block
		if p.len == 0 || p.len > maxPageRows || len(p.data) != p.offset(int(p.len))+wordBytes {
			return newCorruptError("a page has %d rows of %d bytes in %d bytes", p.len, p.stride, len(p.data))
		}
		for i := range int(p.len) {
			if rowCount > 0 && !previous.Less(p.key(i)) {
				return newCorruptError("key %v follows %v", p.key(i), previous)
			}
			previous = p.key(i)
			rowCount++
		}
		if findSlot(&t.pages, p.key(0)).block != p || findSlot(&t.pages, previous).block != p {
			return newCorruptError("the page of key %v is indexed wrongly", previous)
		}
	}
	if rowCount != t.len {
		return newCorruptError("a table counts %d rows and has %d", t.len, rowCount)
	}
	return nil
}
