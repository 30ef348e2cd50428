package dict

import (
	"math"

	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/packed"
)

// initialize gives d a hasher and a segment before its first write.
func (d *Dict) initialize() {
	if len(d.segments) == 0 {
		d.createFirstSegment()
	}
}

// store sets the value of key, whose text has keyTextLen bytes.
func (d *Dict) store(key hashedKey, keyTextLen int, text string) (added bool) {
	value := element{text, classText}
	if len(text) >= d.limits.getPackedLength() {
		var buffer packed.Buffer
		value = d.encode(&buffer, text)
	}
	sh := getShape(key.element, value)
	s := d.directory.At(key.hash)

	// One probe serves the usual cases: a new key whose tag matches no other, and a key
	// that is the first match and keeps its shape.
	var e entry
	if s.hasCapacity(sh) && s.next == nil {
		e, added = s.findOrAllocate(key.hash, sh)
		if !added && e.shape() == sh && !e.classes.hasSpill() && string(s.data[e.key:e.value]) == key.data {
			d.replaceValue(s.data[e.value:e.end], value, len(text))
			return false
		}
	}
	if !added {
		owner, slot, old := d.find(key)
		added = owner == nil
		if !added {
			if d.overwrite(owner, slot, old, key, value, len(text)) {
				if sh != old.shape() {
					d.replanAfterResize(key.hash, sh)
				}
				return false
			}
			d.erase(owner, slot, old)
			if owner.wouldBeSparse(sh.size()) {
				d.shrink(owner, sh.size())
			}
		}
		s, e = d.allocate(key.hash, sh)
	}

	d.len++
	d.payload += keyTextLen + len(text)
	d.packedLen += e.classes.countPacked()
	if s.isInline() {
		d.inlineLen++
	}
	if e.classes.hasSpill() {
		d.heapBytes += s.writeSpilled(e, key, value)
		return added
	}
	copy(s.data[e.key:e.value], key.data)
	if len(value.data) > 0 {
		copy(s.data[e.value:e.end], value.data)
	}
	if !added {
		d.replanAfterResize(key.hash, sh)
	}
	return added
}

// replanAfterResize follows the change of an entry to shape sh. Rewriting every value in a new
// size converts inline slots to an arena on the way, and this converts it back at the end. It
// waits for enough changes to amortize that.
func (d *Dict) replanAfterResize(hash uint64, sh shape) {
	const minResizeCount, maxMovesPerResize = 16, 32
	s := d.directory.At(hash)
	if s.isInline() || s.next != nil {
		return
	}
	s.resizeCount = min(s.resizeCount, math.MaxUint16-1) + 1
	mayBeUniform := s.liveBytes() == s.len()*sh.size()
	if mayBeUniform && int(s.resizeCount) >= max(s.len()/maxMovesPerResize, minResizeCount) {
		d.tryInline(s, sh)
	}
}

// replaceValue copies value over a stored one of the same class and size.
func (d *Dict) replaceValue(stored []byte, value element, textLen int) {
	if value.class.isPacked() {
		d.payload += textLen - getTextLen(stored, value.class)
	}
	copy(stored, value.data)
}

// overwrite gives the entry old a new value, if no entry has to move for that.
func (d *Dict) overwrite(s *segment, slot hashtab.Slot, old entry, key hashedKey, value element, textLen int) bool {
	sh, oldShape, oldValue := getShape(key.element, value), old.shape(), s.getValue(old)
	if sh == oldShape && len(oldValue) == len(value.data) {
		d.replaceValue(oldValue, value, textLen)
		return true
	}
	if old.classes.hasSpill() || sh.classes().hasSpill() {
		return false
	}
	start, oldTextLen := s.getOffset(slot), getTextLen(oldValue, old.classes.value())
	if s.isInline() {
		if !s.format.accepts(sh) {
			return false
		}
	} else if s.wouldBeSparse(sh.size()-oldShape.size()) || !s.resizeEntry(old.end, start+sh.size()) {
		return false
	}
	e := writeHeader(s.data, start, sh)
	copy(s.data[e.key:e.value], key.data)
	copy(s.data[e.value:e.end], value.data)
	d.payload += textLen - oldTextLen
	d.packedLen += e.classes.countPacked() - old.classes.countPacked()
	return true
}

// findOrAllocate returns the first entry whose tag matches hash, or if there is none
// does [Dict.allocate]. s must have capacity for sh.
func (s *segment) findOrAllocate(hash uint64, sh shape) (e entry, allocated bool) {
	var slot hashtab.Slot
	start := len(s.data)
	if s.isInline() {
		slot, allocated = s.tags.FirstOrInsert(hash, struct{}{})
		start = s.format.getOffset(slot)
		if !s.format.hasHeaders {
			return sh.locate(start), allocated
		}
	} else {
		slot, allocated = s.index.FirstOrInsert(hash, uint16(start))
		if allocated {
			s.data = s.data[:start+sh.size()]
		} else {
			start = int(*s.index.Value(slot))
		}
	}
	if allocated {
		return writeHeader(s.data, start, sh), true
	}
	return readHeader(s.data, start), false
}

// allocate indexes a new entry of shape sh, for the caller to fill and to count.
func (d *Dict) allocate(hash uint64, sh shape) (*segment, entry) {
	s := d.directory.At(hash)
	if !s.hasCapacity(sh) {
		s = d.ensureCapacity(hash, sh)
	}
	start := len(s.data)
	if s.isInline() {
		start = s.format.getOffset(s.tags.Insert(hash, struct{}{}))
		if !s.format.hasHeaders {
			return s, sh.locate(start)
		}
	} else {
		s.data = s.data[:start+sh.size()]
		s.index.Insert(hash, uint16(start))
	}
	return s, writeHeader(s.data, start, sh)
}

// moveEntry copies an entry of a segment that d no longer lists into the one that
// now owns its hash.
func (d *Dict) moveEntry(from *segment, source entry, hash uint64) {
	s, e := d.allocate(hash, source.shape())
	copy(s.data[e.key:e.end], from.data[source.key:source.end])
	if s.isInline() {
		d.inlineLen++
	}
	if e.classes.hasSpill() {
		d.heapBytes -= s.heapBytes()
		s.takeSpills(e, from.spills)
		d.heapBytes += s.heapBytes()
	}
}

// remove removes key and reports whether it was present.
func (d *Dict) remove(key hashedKey) bool {
	s, slot, e := d.find(key)
	if s == nil {
		return false
	}
	d.erase(s, slot, e)
	if s.len() == 0 || s.index.Sparse() || s.wouldBeSparse(0) {
		d.shrink(s, 0)
	}
	return true
}

// erase removes an entry and moves no other.
func (d *Dict) erase(s *segment, slot hashtab.Slot, e entry) {
	d.len--
	d.packedLen -= e.classes.countPacked()
	if e.classes == 0 {
		d.payload -= e.end - e.key
	} else {
		d.payload -= s.getTextLen(e)
	}
	if s.isInline() {
		d.inlineLen--
		s.tags.Delete(slot)
		return
	}
	if e.classes.hasSpill() {
		d.heapBytes -= s.deleteSpills(e)
	}
	start := s.getOffset(slot)
	writeGap(s.data[start:e.end])
	s.deletedBytes += int32(e.end - start)
	s.index.Delete(slot)
}
