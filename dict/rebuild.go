package dict

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/unsafeconv"
)

// scratch is working memory for rebuilding one segment.
type scratch struct {
	newOffsets [maxArenaBytes]uint16 // by old offset
	entries    entryList
	highHalf   entryList
	slots      []hashtab.Slot
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// An entryList is the hashes and the start offsets of entries of one segment.
type entryList struct {
	hashes  []uint64
	offsets []uint32
}

func (l *entryList) resize(length int) {
	l.hashes, l.offsets = slices.Grow(l.hashes[:0], length)[:length], slices.Grow(l.offsets[:0], length)[:length]
}

// listEntries hashes every entry of s. The result aliases w.
func (w *scratch) listEntries(s *segment, hasher hashtab.Hasher) entryList {
	w.entries.resize(s.len())
	hashes, offsets := w.entries.hashes, w.entries.offsets
	s.prefetchData()
	if s.isInline() {
		s.tags.ListSlots(offsets, int(s.format.width))
	}
	if s.isUniform() {
		hasher.HashEach(hashes, s.data, offsets, s.format.shape.keyLen())
		return w.entries
	}
	data, end := s.data, 0
	for i := range offsets {
		if !s.isInline() {
			offsets[i] = uint32(skipGaps(data, end))
		}
		e := readHeader(data, int(offsets[i]))
		end = e.end
		if e.classes.key() == classSpilled {
			hashes[i] = s.getHash(e, hasher)
		} else {
			hashes[i] = hasher.Hash(unsafeconv.String(data[e.key:e.value]))
		}
	}
	return w.entries
}

// partition divides list by the hash bit that follows the first depth bits. It reorders
// list, and the result aliases w.
func (w *scratch) partition(list entryList, depth uint8) [2]entryList {
	w.highHalf.resize(len(list.hashes))
	high, lowCount := w.highHalf, 0
	for i, hash := range list.hashes {
		// Writing to both halves avoids a branch that cannot be predicted.
		offset := list.offsets[i]
		list.hashes[lowCount], list.offsets[lowCount] = hash, offset
		high.hashes[i-lowCount], high.offsets[i-lowCount] = hash, offset
		lowCount += int(^hash << (depth & 63) >> 63)
	}
	highCount := len(list.hashes) - lowCount
	return [2]entryList{{list.hashes[:lowCount], list.offsets[:lowCount]}, {high.hashes[:highCount], high.offsets[:highCount]}}
}

// fillIndex indexes list in the empty arena index of s.
func (w *scratch) fillIndex(s *segment, list entryList) {
	w.slots = slices.Grow(w.slots[:0], len(list.hashes))[:len(list.hashes)]
	s.index.Fill(list.hashes, w.slots)
	for i, slot := range w.slots {
		*s.index.Value(slot) = uint16(list.offsets[i])
	}
}

// fillArena copies the listed entries of the arena from to the empty arena s, which has
// the capacity. It overwrites the offsets in list.
func (w *scratch) fillArena(s, from *segment, list entryList) {
	source, data := from.data, s.data
	for i, start := range list.offsets {
		list.offsets[i] = uint32(len(data))
		data = append(data, source[start:readHeader(source, int(start)).end]...)
	}
	s.data = data
	w.fillIndex(s, list)
	s.takeAllSpills(from.spills)
}

// fillSlots copies the listed slots of source to the empty inline segment s, which has
// the same format and the capacity.
func (w *scratch) fillSlots(s *segment, source []byte, list entryList) {
	w.slots = slices.Grow(w.slots[:0], len(list.hashes))[:len(list.hashes)]
	s.tags.Fill(list.hashes, w.slots)
	data, width, offsets := s.data, int(s.format.width), list.offsets[:len(w.slots)]
	if width < 8 || width > 16 {
		for i, slot := range w.slots {
			copy(data[int(slot)*width:][:width], source[offsets[i]:])
		}
		return
	}
	// Two overlapping words cost half as much as a call of memmove.
	for i, slot := range w.slots {
		to, from := int(slot)*width, int(offsets[i])
		target, entry := data[to:to+width:to+width], source[from:from+width:from+width]
		binary.LittleEndian.PutUint64(target, binary.LittleEndian.Uint64(entry))
		binary.LittleEndian.PutUint64(target[width-8:], binary.LittleEndian.Uint64(entry[width-8:]))
	}
}

// reindex rebuilds the index of the arena s at the size that suits its entries.
func (s *segment) reindex(hasher hashtab.Hasher) {
	work := scratchPool.Get().(*scratch)
	defer scratchPool.Put(work)
	list := work.listEntries(s, hasher)
	s.index.Reset(s.len())
	work.fillIndex(s, list)
}

// resizeSlots rebuilds the inline segment s in its format, for entryCount entries.
func (s *segment) resizeSlots(entryCount int, hasher hashtab.Hasher) {
	work := scratchPool.Get().(*scratch)
	defer scratchPool.Put(work)
	list, source := work.listEntries(s, hasher), s.data
	s.allocateSlots(entryCount)
	work.fillSlots(s, source, list)
}

// split replaces s by two segments, each in the layout that suits its entries.
func (d *Dict) split(s *segment) {
	work := scratchPool.Get().(*scratch)
	defer scratchPool.Put(work)

	lists := work.partition(work.listEntries(s, d.hasher), s.span().Depth)
	lowSpan, highSpan := s.span().Halves()
	d.directory.Split(s.span(), nil, nil)
	d.removeSegment(s)
	for i, span := range [2]hashtab.Span{lowSpan, highSpan} {
		list := lists[i]
		stats := s.getStats(list)
		half := stats.planSegment(d.limits).createSegment(span)
		switch {
		case half.format != s.format:
		case s.isInline():
			work.fillSlots(half, s.data, list)
			list = entryList{}
		default:
			work.fillArena(half, s, list)
			list = entryList{}
		}
		d.directory.Replace(span, half)
		d.addSegment(half)
		lists[i] = list
	}
	// A half with another format converts its entries, once the directory is complete.
	for _, list := range lists {
		for i, start := range list.offsets {
			d.moveEntry(s, s.readEntry(int(start)), list.hashes[i])
		}
	}
	d.moveOverflow(s)
}
