package jsontree

import (
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/unsafeconv"
)

// SharedNames is an immutable list of names that flat documents use in place of their own.
// Its [Table] may replace it by a longer one, in which each name keeps its index.
type SharedNames struct {
	list      nameList
	slots     nameSlots
	signature signature
	serial    uint64 // the same in each longer list
	number    uint8  // in the table, from 1
}

// lastSerial makes a serial unique among all tables, between which documents move.
var lastSerial atomic.Uint64

// A signature has one bit for each name.
type signature [8]uint64

func (s *signature) add(hash uint32) { s[hash>>29] |= 1 << (hash >> 23 & 63) }

func (s *signature) countCommon(other *signature) (count int) {
	for i, word := range s {
		count += bits.OnesCount64(word & other[i])
	}
	return count
}

// find returns the index of a name, or -1. A nil list has no names.
func (s *SharedNames) find(name string, hash uint32) int {
	for slot := uint8(hash); s != nil && s.slots[slot] != 0; slot++ {
		if index := int(s.slots[slot]) - 1; string(s.list.get(index)) == name {
			return index
		}
	}
	return -1
}

func (s *SharedNames) getNumber() uint8 {
	if s == nil {
		return 0
	}
	return s.number
}

var (
	sharedNamesBytes = alloc.Of[SharedNames]()
	tableBytes       = alloc.Of[Table]()
)

func (s *SharedNames) heapBytes() int {
	if s == nil {
		return 0
	}
	return sharedNamesBytes + cap(s.list)
}

const maxSharedLists = 32

// A Table holds lists of shared names, about one for each schema, and counts their documents.
// A name enters a list once documents of two keys have had it, and a list is freed with its
// last document. The zero value is empty. Only [Table.Find] may run during another method.
type Table struct {
	lists          [maxSharedLists]atomic.Pointer[SharedNames]
	documentCounts [maxSharedLists]int32
	// candidates has 24 bits of the hash of a name that is not shared, above a key's tag.
	candidates [128]uint32
	listBytes  int
}

// HeapBytes returns the heap that the table holds. A nil table holds none.
func (t *Table) HeapBytes() int {
	if t == nil {
		return 0
	}
	return tableBytes + t.listBytes
}

// Find returns the shared names of the bytes of a flat document, or nil. If the table is
// changing or data is arbitrary, the result is nil or any list.
func (t *Table) Find(data []byte) *SharedNames {
	if t == nil || len(data) == 0 || data[0]-1 >= maxSharedLists {
		return nil
	}
	return t.lists[data[0]-1].Load()
}

// HasSharedNames reports whether the bytes of a flat document use a list of a table.
func HasSharedNames(data []byte) bool { return data[0] != 0 }

// CanStore reports whether d uses no shared names, or those of t.
func (t *Table) CanStore(d *Document) bool {
	current := t.Find(d.data)
	return d.shared == nil || current != nil && current.serial == d.shared.serial
}

// Retain counts one more document that uses shared, which may be nil.
func (t *Table) Retain(shared *SharedNames) {
	if shared != nil {
		t.documentCounts[shared.number-1]++
	}
}

// Release undoes a Retain, and frees the list if no other document uses it.
func (t *Table) Release(shared *SharedNames) {
	if shared == nil {
		return
	}
	t.documentCounts[shared.number-1]--
	if t.documentCounts[shared.number-1] == 0 {
		t.storeList(shared.number, nil)
	}
}

func (t *Table) storeList(number uint8, shared *SharedNames) {
	t.listBytes += shared.heapBytes() - t.lists[number-1].Swap(shared).heapBytes()
}

// Share returns the bytes of a flat document with as many shared names as possible. That is
// data, or a copy that is no longer and is appended to dst. The caller must retain its list.
// KeyTag is some bits of the hash of the document's key.
func (t *Table) Share(dst, data []byte, keyTag uint8) []byte {
	own := nameList(data[1:])
	if own.count() == 0 {
		return data
	}
	var buffer [maxNameCount]uint32
	hashes := buffer[:own.count()]
	for index := range hashes {
		hashes[index] = hashName(unsafeconv.String(own.get(index)))
	}
	shared := t.Find(data)
	if shared == nil {
		shared = t.findSimilar(hashes)
	}

	b := newBuilder(nil)
	defer b.release()
	var codes [maxNameCount]uint8
	assignCodes := func() {
		b.names.reset()
		for index, hash := range hashes {
			name := unsafeconv.String(own.get(index))
			code := shared.find(name, hash)
			if code < 0 {
				code = firstOwnCode + b.names.add(name, hash)
			}
			codes[index] = uint8(code)
		}
	}
	assignCodes()
	var repeated []int
	for index, hash := range hashes {
		if codes[index] >= firstOwnCode && t.offerCandidate(hash, keyTag) {
			repeated = append(repeated, index)
		}
	}
	if extended := t.extendList(shared, own, repeated); extended != shared {
		shared = extended
		assignCodes()
	}
	if b.names.count == own.count() {
		return data
	}
	dst = b.names.appendList(append(dst, shared.number))
	rootOffset := len(dst)
	dst = append(dst, data[1+own.size():]...)
	recodeNames(dst[rootOffset:], Array, &codes)
	return dst
}

// findSimilar returns the list that has most of the names, if those are at least half of them
// or of its own.
func (t *Table) findSimilar(hashes []uint32) (best *SharedNames) {
	var own signature
	for _, hash := range hashes {
		own.add(hash)
	}
	bestCount := 0
	for i := range t.lists {
		if shared := t.lists[i].Load(); shared != nil {
			if count := own.countCommon(&shared.signature); count > bestCount && 2*count >= min(len(hashes), shared.list.count()) {
				best, bestCount = shared, count
			}
		}
	}
	return best
}

// offerCandidate reports whether a document of another key has recently had the name.
func (t *Table) offerCandidate(hash uint32, keyTag uint8) bool {
	candidate := &t.candidates[hash%uint32(len(t.candidates))]
	if *candidate>>8 == hash>>8 && uint8(*candidate) != keyTag {
		*candidate = 0
		return true
	}
	// If every name replaced the candidate, two names of one schema could displace each other forever.
	if *candidate == 0 || (hash>>8)*(2*uint32(keyTag)+1)&0x100 != 0 {
		*candidate = hash&^0xff | uint32(keyTag)
	}
	return false
}

// extendList adds the names at some indexes of own to a list, or to a new one if that is nil.
// It returns shared if it has added none.
func (t *Table) extendList(shared *SharedNames, own nameList, indexes []int) *SharedNames {
	if len(indexes) == 0 || shared != nil && shared.list.count() == maxNameCount {
		return shared
	}
	var names nameSet
	extended := new(SharedNames)
	if shared != nil {
		*extended = *shared
		names.addList(shared.list)
	} else {
		for extended.number = 1; t.lists[extended.number-1].Load() != nil; extended.number++ {
			if extended.number == maxSharedLists {
				return nil
			}
		}
		extended.serial = lastSerial.Add(1)
	}
	oldCount := names.count
	for _, index := range indexes {
		name := unsafeconv.String(own.get(index))
		if hash := hashName(name); names.add(name, hash) >= 0 {
			extended.signature.add(hash)
		}
	}
	if names.count == oldCount {
		return shared
	}
	extended.list, extended.slots = names.appendList(alloc.Bytes(names.listSize())), names.slots
	t.storeList(extended.number, extended)
	return extended
}

// recodeNames replaces the code of each own name in the entries of a flat container.
func recodeNames(entries []byte, kind Kind, codes *[maxNameCount]uint8) {
	for offset := 0; offset < len(entries); offset += sizeAt(entries, offset) {
		if kind == Object {
			if code := entries[offset]; code >= firstOwnCode && code != literalCode {
				entries[offset] = codes[code-firstOwnCode]
			}
			offset += sizeOfName(entries[offset:])
		}
		if childKind := tagKinds[entries[offset]]; childKind.IsContainer() {
			recodeNames(viewContent(entries[offset:]), childKind, codes)
		}
	}
}

// Validate checks the table against the number of documents that use each list.
func (t *Table) Validate(documentCounts map[*SharedNames]int) error {
	if t == nil {
		return nil
	}
	for i, count := range t.documentCounts {
		if shared := t.lists[i].Load(); shared != nil && (count == 0 || int(count) != documentCounts[shared]) {
			return fmt.Errorf("list %d of shared names counts %d documents, recomputed %d", i+1, count, documentCounts[shared])
		}
	}
	return nil
}
