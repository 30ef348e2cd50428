package dict

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/unsafeconv"
)

// All yields each key and value, in no defined order, borrowed until the next write.
// [Dict.AllStrings] yields copies. The loop must not write; use [Dict.Scan] to write
// between steps.
func (d *Dict) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) { d.yieldAll(decoder{}, yield) }
}

// ViewAll is [Dict.All] for a loop that keeps nothing: the bytes are valid only until the
// next iteration, so packed entries need no allocation each.
func (d *Dict) ViewAll() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) { d.yieldAll(d.newViewDecoder(0), yield) }
}

// ViewKeys yields the keys of [Dict.ViewAll], and decodes no value.
func (d *Dict) ViewKeys() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		d.yieldAll(d.newViewDecoder(valueClassBits), func(key, _ []byte) bool { return yield(key) })
	}
}

// ViewValues yields the values of [Dict.ViewAll], and decodes no key.
func (d *Dict) ViewValues() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		d.yieldAll(d.newViewDecoder(keyClassBits), func(_, value []byte) bool { return yield(value) })
	}
}

func (d *Dict) yieldAll(dec decoder, yield func(key, value []byte) bool) {
	for _, s := range d.segments {
		if !d.yieldSegment(s, &dec, yield) {
			return
		}
	}
}

// AllStrings is [Dict.All] with copies. Successive strings share allocations of up to 4 KiB.
func (d *Dict) AllStrings() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		var copier unsafeconv.Copier
		d.ViewAll()(func(key, value []byte) bool { return yield(copier.String(key), copier.String(value)) })
	}
}

// Keys yields the keys of [Dict.AllStrings].
func (d *Dict) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		var copier unsafeconv.Copier
		d.ViewKeys()(func(key []byte) bool { return yield(copier.String(key)) })
	}
}

// yieldSegment yields the entries of s, and returns false if yield does. A small segment
// is sorted by hash: a test with little data must not see an insertion order that a
// large Dict will not keep.
func (d *Dict) yieldSegment(s *segment, dec *decoder, yield func(key, value []byte) bool) bool {
	const maxSortedLen = 32
	switch {
	case s.len() <= maxSortedLen:
	case s.isUniform() && s.format.shape.classes() == 0:
		data, keyLen, width := s.data, s.format.shape.keyLen(), int(s.format.width)
		for slot := range s.tags.All() {
			start := int(slot) * width
			if !yield(data[start:start+keyLen:start+keyLen], data[start+keyLen:start+width:start+width]) {
				return false
			}
		}
		return true
	default:
		for _, e := range s.entries() {
			key, value := s.data[e.key:e.value:e.value], s.data[e.value:e.end:e.end]
			if e.classes != 0 {
				key, value = dec.decodeEntry(s, e)
			}
			if !yield(key, value) {
				return false
			}
		}
		return true
	}
	const offsetMask = 1<<20 - 1
	order := make([]uint64, 0, maxSortedLen)
	for start, e := range s.entries() {
		order = append(order, s.getHash(e, d.hasher)&^offsetMask|uint64(start))
	}
	slices.Sort(order)
	for _, hashAndOffset := range order {
		if !yield(dec.decodeEntry(s, s.readEntry(int(hashAndOffset&offsetMask)))) {
			return false
		}
	}
	return true
}

// Scan visits about count entries, in O(count), and returns the cursor for the next
// call. A scan starts at zero and ends when it returns zero. Whatever is written between
// calls, it visits each entry that exists for the whole scan exactly once. visit must
// not write, and its arguments are borrowed; [Dict.ScanStrings] passes copies.
func (d *Dict) Scan(cursor uint64, count int, visit func(key, value []byte)) (next uint64) {
	return d.scan(decoder{}, cursor, count, visit)
}

// ScanViews is [Dict.Scan] with arguments that are valid only until visit returns.
func (d *Dict) ScanViews(cursor uint64, count int, visit func(key, value []byte)) (next uint64) {
	return d.scan(d.newViewDecoder(0), cursor, count, visit)
}

func (d *Dict) scan(dec decoder, cursor uint64, count int, visit func(key, value []byte)) (next uint64) {
	if d.len == 0 {
		return 0
	}
	for count = max(count, 1); count > 0; {
		s := d.directory.At(hashtab.CursorHash(cursor))
		first, last, next := s.getScanRange(cursor, count)
		for ; s != nil; s = s.next {
			count -= d.scanSegment(s, first, last, &dec, visit)
		}
		cursor = next
		if cursor == 0 {
			break
		}
	}
	return cursor
}

// ScanStrings is [Dict.Scan] with copies.
func (d *Dict) ScanStrings(cursor uint64, count int, visit func(key, value string)) (next uint64) {
	var copier unsafeconv.Copier
	return d.ScanViews(cursor, count, func(key, value []byte) { visit(copier.String(key), copier.String(value)) })
}

func (s *segment) getScanRange(cursor uint64, count int) (first, last, next uint64) {
	if s.isInline() {
		return s.tags.ScanRange(cursor, count)
	}
	return s.index.ScanRange(cursor, count)
}

// scanSegment visits the entries of s whose hashes are from first to last.
func (d *Dict) scanSegment(s *segment, first, last uint64, dec *decoder, visit func(key, value []byte)) (visitedCount int) {
	if span := s.span(); first == span.First && last == span.Last() {
		d.yieldSegment(s, dec, func(key, value []byte) bool {
			visit(key, value)
			return true
		})
		return s.len()
	}
	visitIfInRange := func(e entry) {
		if hash := s.getHash(e, d.hasher); first <= hash && hash <= last {
			visit(dec.decodeEntry(s, e))
			visitedCount++
		}
	}
	if s.isInline() {
		for slot := range s.tags.Between(first, last) {
			visitIfInRange(s.readEntry(s.format.getOffset(slot)))
		}
	} else {
		for _, start := range s.index.Between(first, last) {
			visitIfInRange(readHeader(s.data, int(start)))
		}
	}
	return visitedCount
}

// Random returns one entry, each with equal probability, in O(1) expected. The result is
// borrowed until the next write; [Dict.RandomStrings] returns copies.
func (d *Dict) Random(source rand.Source) (key, value []byte, ok bool) {
	if d.len == 0 {
		return nil, nil, false
	}
	s, e := d.drawEntry(source)
	var dec decoder
	if e.classes.key().isPacked() && e.classes.value().isPacked() { // one allocation serves both
		dec = d.newViewDecoder(0)
	}
	key, value = dec.decodeEntry(s, e)
	return key, value, true
}

// RandomStrings is [Dict.Random] with copies.
func (d *Dict) RandomStrings(source rand.Source) (key, value string, ok bool) {
	if d.len == 0 {
		return "", "", false
	}
	s, e := d.drawEntry(source)
	return copyText(s.getKey(e), e.classes.key()), copyText(s.getValue(e), e.classes.value()), true
}

// drawEntry draws slots as if every index were as large as the largest, until one is in use.
func (d *Dict) drawEntry(source rand.Source) (*segment, entry) {
	for {
		draw := source.Uint64()
		s := d.segments[draw>>32*uint64(len(d.segments))>>32]
		slot := hashtab.Slot(uint64(uint32(draw)) * uint64(d.maxIndexSlots) >> 32)
		if int(slot) < s.index.Slots() {
			if _, inUse := s.index.Tag(slot); inUse {
				return s, readHeader(s.data, int(*s.index.Value(slot)))
			}
		} else if int(slot) < s.tags.Slots() {
			if _, inUse := s.tags.Tag(slot); inUse {
				return s, s.readEntry(s.format.getOffset(slot))
			}
		}
	}
}
