package stream

import (
	"iter"
	"slices"
	"strings"

	"github.com/minium/minium/internal/alloc"
)

// pageSizes are the capacities that a page may have. One less than a power of
// two leaves space in the size class for the allocator's header.
var pageSizes = [...]int{1, 7, 31, pageRecords}

const pageRecords = 127

// A pagedMap is an ordered map, stored in pages of sorted records. It is fastest as a queue:
// adding the greatest key and removing the least move nothing. The zero K must be the least key.
type pagedMap[K ordered[K], V any] struct {
	pages            index[K, page[K, V]]
	len              int
	heapBytesCounter *int // tracks the heap that the map holds
}

type record[K, V any] struct {
	value V // first, because an empty last field would be padded
	key   K
}

// A page holds one or more records, in slots[skip:].
type page[K ordered[K], V any] struct {
	slots []record[K, V]
	skip  int
}

// A stringKey is a string as the key of a pagedMap.
type stringKey string

func (l stringKey) Compare(other stringKey) int { return strings.Compare(string(l), string(other)) }

func getRecords[K ordered[K], V any](p *page[K, V]) []record[K, V] { return p.slots[p.skip:] }

func getLastKey[K ordered[K], V any](p *page[K, V]) K { return p.slots[len(p.slots)-1].key }

// searchPage returns the index in getRecords that key has, or would have.
func searchPage[K ordered[K], V any](p *page[K, V], key K) (int, bool) {
	records := getRecords(p)
	if order := key.Compare(records[0].key); order <= 0 {
		return 0, order == 0
	}
	if key.Compare(getLastKey(p)) > 0 {
		return len(records), false
	}
	// The library's searches copy each record or call a closure, which doubles the time.
	low, high := 1, len(records)
	for low < high {
		middle := int(uint(low+high) / 2)
		switch order := key.Compare(records[middle].key); {
		case order == 0:
			return middle, true
		case order > 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}

func measurePage[K ordered[K], V any](p *page[K, V]) int {
	return alloc.Of[page[K, V]]() + alloc.PointerSize(cap(p.slots)*alloc.SizeOf[record[K, V]]())
}

// pageSize returns the least capacity for n records, or the greatest there is.
func pageSize(n int) int {
	i, _ := slices.BinarySearch(pageSizes[:], min(n, pageRecords))
	return pageSizes[i]
}

// allocatePage returns a page that holds a copy of records, with capacity for n in all.
func allocatePage[K ordered[K], V any](t *pagedMap[K, V], records []record[K, V], n int) *page[K, V] {
	p := &page[K, V]{slots: append(make([]record[K, V], 0, pageSize(n)), records...)}
	*t.heapBytesCounter += measurePage(p)
	return p
}

func resizePage[K ordered[K], V any](t *pagedMap[K, V], p *page[K, V], n int) {
	*t.heapBytesCounter -= measurePage(p)
	p.slots, p.skip = append(make([]record[K, V], 0, pageSize(n)), getRecords(p)...), 0
	*t.heapBytesCounter += measurePage(p)
}

// findValue returns key's value, or nil. The pointer is valid until the map changes.
func findValue[K ordered[K], V any](t *pagedMap[K, V], key K) *V {
	if p := findSlot(&t.pages, key).block; p != nil {
		if i, found := searchPage(p, key); found {
			return &getRecords(p)[i].value
		}
	}
	return nil
}

// getValue returns key's value, or the zero V.
func getValue[K ordered[K], V any](t *pagedMap[K, V], key K) (value V) {
	if found := findValue(t, key); found != nil {
		value = *found
	}
	return value
}

// insertRecord adds a key that the map does not have.
func insertRecord[K ordered[K], V any](t *pagedMap[K, V], key K, value V) {
	p, i := t.pages.tail, 0
	switch {
	case p == nil:
		p = allocatePage(t, nil, 1)
		t.pages.tail = p
	case key.Compare(getLastKey(p)) > 0:
		i = len(getRecords(p))
	default:
		p = findSlot(&t.pages, key).block
		i, _ = searchPage(p, key)
	}
	switch n := len(getRecords(p)); {
	case n == pageRecords:
		p, i = splitPage(t, p, i)
	case n == cap(p.slots):
		resizePage(t, p, n+1)
	}
	if len(p.slots) == cap(p.slots) {
		p.slots, p.skip = slices.Delete(p.slots, 0, p.skip), 0
	}
	p.slots = insertAt(p.slots, p.skip+i, record[K, V]{value, key})
	t.len++
}

// splitPage frees a slot at index i of a full page, and returns that slot's new page and index.
func splitPage[K ordered[K], V any](t *pagedMap[K, V], p *page[K, V], i int) (*page[K, V], int) {
	*t.heapBytesCounter -= measureIndex(&t.pages)
	defer func() { *t.heapBytesCounter += measureIndex(&t.pages) }()

	if p == t.pages.tail && i == pageRecords {
		addSealedBlock(&t.pages, getLastKey(p), p)
		t.pages.tail = allocatePage(t, nil, pageRecords)
		return t.pages.tail, 0
	}
	const half = pageRecords / 2
	low := allocatePage(t, p.slots[:half], pageRecords)
	addSealedBlock(&t.pages, getLastKey(low), low)
	p.slots = slices.Delete(p.slots, 0, half)
	if i < half {
		return low, i
	}
	return p, i - half
}

// removeRecord deletes key, and returns the value that it had.
func removeRecord[K ordered[K], V any](t *pagedMap[K, V], key K) (value V, found bool) {
	s := findSlot(&t.pages, key)
	p := s.block
	if p == nil {
		return value, false
	}
	i, found := searchPage(p, key)
	if !found {
		return value, false
	}
	value = getRecords(p)[i].value
	if i == 0 {
		p.slots[p.skip] = record[K, V]{}
		p.skip++
	} else {
		p.slots = slices.Delete(p.slots, p.skip+i, p.skip+i+1)
	}
	t.len--

	switch n := len(getRecords(p)); {
	case n == 0:
		*t.heapBytesCounter -= measurePage(p) + measureIndex(&t.pages)
		unindexBlock(&t.pages, s)
		*t.heapBytesCounter += measureIndex(&t.pages)
	case n*8 < cap(p.slots):
		resizePage(t, p, 2*n)
	}
	return value, true
}

// iterateRecordsFrom yields key and all greater keys. The map must not change meanwhile.
func iterateRecordsFrom[K ordered[K], V any](t *pagedMap[K, V], key K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for s := range iterateSlots(&t.pages, key) {
			i, _ := searchPage(s.block, key)
			for _, r := range getRecords(s.block)[i:] {
				if !yield(r.key, r.value) {
					return
				}
			}
		}
	}
}

func iterateRecords[K ordered[K], V any](t *pagedMap[K, V]) iter.Seq2[K, V] {
	var least K
	return iterateRecordsFrom(t, least)
}

// getFirstRecord returns the record with the least key. The map must not be empty.
func getFirstRecord[K ordered[K], V any](t *pagedMap[K, V]) record[K, V] {
	return getRecords(getFirstBlock(&t.pages))[0]
}

// measureMap recomputes what the map has added to heapBytesCounter, in O(pages).
func measureMap[K ordered[K], V any](t *pagedMap[K, V]) int {
	var least K
	bytes := measureIndex(&t.pages)
	for s := range iterateSlots(&t.pages, least) {
		bytes += measurePage(s.block)
	}
	return bytes
}

func validateMap[K ordered[K], V any](t *pagedMap[K, V]) error {
	var least, prev K
	n := 0
	for s := range iterateSlots(&t.pages, least) {
		if len(getRecords(s.block)) == 0 {
			return newCorruptError("a page is empty")
		}
		for _, r := range getRecords(s.block) {
			if n > 0 && prev.Compare(r.key) >= 0 {
				return newCorruptError("key %v follows %v", r.key, prev)
			}
			prev = r.key
			n++
		}
		if findSlot(&t.pages, getRecords(s.block)[0].key).block != s.block || findSlot(&t.pages, prev).block != s.block {
			return newCorruptError("the page of key %v is indexed wrongly", prev)
		}
	}
	if n != t.len {
		return newCorruptError("a table counts %d keys and has %d", t.len, n)
	}
	return nil
}
