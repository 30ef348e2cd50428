package stream

import (
	"iter"
	"slices"

	"github.com/minium/minium/internal/compress"
)

// Get returns a copy of the entry with this ID. O(log n).
func (s *Stream) Get(id ID) (Entry, bool) {
	var scratch compress.Scratch
	defer scratch.Release()
	v, ok := s.view(id, &scratch)
	if !ok {
		return Entry{}, false
	}
	var c copier
	return c.entry(v), true
}

// Has reports whether an entry has this ID. O(log n).
func (s *Stream) Has(id ID) bool {
	var scratch compress.Scratch
	defer scratch.Release()
	_, ok := s.view(id, &scratch)
	return ok
}

// view returns an entry that is valid until the next use of scratch.
func (s *Stream) view(id ID, scratch *compress.Scratch) (View, bool) {
	b := findSlot(&s.blocks, id).block
	if b == nil || !b.base.Less(id) || b.last.Less(id) {
		return View{}, false
	}
	c := b.cursor(scratch)
	c.seek(id)
	return c.view(), c.id == id
}

// Range returns copies of the entries in r (XRANGE, XREVRANGE, XREAD). O(log n)
// plus the entries returned.
func (s *Stream) Range(r Range) []Entry {
	var list entryList
	list.setSizeHint(s, r)
	s.walk(r, compress.Scratch{}, list.add)
	return list.entries
}

// All yields a copy of each entry, oldest first. The stream must not change meanwhile.
func (s *Stream) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		c := copier{sizeHint: s.len}
		s.walk(Range{}, compress.Scratch{}, func(v View) bool { return yield(c.entry(v)) })
	}
}

// Backward is [Stream.All] from the newest entry back.
func (s *Stream) Backward() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		c := copier{sizeHint: s.len}
		s.walk(Range{}.Reverse(), compress.Scratch{}, func(v View) bool { return yield(c.entry(v)) })
	}
}

// ViewRange yields the entries in r without copying them. The stream must not
// change meanwhile. It allocates only to decode compressed blocks.
func (s *Stream) ViewRange(r Range) iter.Seq[View] {
	return func(yield func(View) bool) { s.walk(r, compress.Scratch{Retain: true}, yield) }
}

// walk yields the entries in r. Unless scratch retains them, each is valid until yield returns.
func (s *Stream) walk(r Range, scratch compress.Scratch, yield func(View) bool) {
	defer scratch.Release()
	if r.reverse {
		s.descend(r, &scratch, yield)
	} else {
		s.ascend(r, &scratch, yield)
	}
}

func (s *Stream) ascend(r Range, scratch *compress.Scratch, yield func(View) bool) {
	remaining, last := r.MaxElements(), r.end()
	if remaining == 0 || s.len == 0 || s.blocks.tail.last.Less(r.first) {
		return
	}
	for slot := range iterateSlots(&s.blocks, r.first) {
		if !slot.block.base.Less(last) {
			return
		}
		c := slot.block.cursor(scratch)
		for more := c.seek(r.first); more; more = c.next() {
			remaining--
			if last.Less(c.id) || !yield(c.view()) || remaining == 0 {
				return
			}
		}
	}
}

// descend reads each block forward, recording its entries' offsets: that costs
// less than a back-length in each entry.
func (s *Stream) descend(r Range, scratch *compress.Scratch, yield func(View) bool) {
	remaining, last := r.MaxElements(), r.end()
	if remaining == 0 {
		return
	}
	seen := make([]position, 0, DefaultBlockEntries)
	for b := range iterateBlocksDown(&s.blocks, last) {
		if b.last.Less(r.first) {
			return
		}
		c := b.cursor(scratch)
		for seen = seen[:0]; c.next() && !last.Less(c.id); {
			seen = append(seen, c.position)
		}
		for _, c.position = range slices.Backward(seen) {
			remaining--
			if c.id.Less(r.first) || !yield(c.view()) || remaining == 0 {
				return
			}
		}
	}
}

// countAtMost returns a bound on the entries in r, for sizing a result. It
// looks only at the IDs that blocks start and end with.
func (s *Stream) countAtMost(r Range) int {
	maxCount, last := min(r.MaxElements(), s.len), r.end()
	if r.first.IsZero() && !r.bounded {
		return maxCount
	}
	n := 0
	for slot := range iterateSlots(&s.blocks, r.first) {
		b := slot.block
		if n >= maxCount || !b.base.Less(last) {
			break
		}
		if !b.last.Less(r.first) {
			n += b.countAtMost(r.first, last)
		}
	}
	return min(n, maxCount)
}

// countAtMost bounds the entries from first to last, which overlap the block.
func (b *block) countAtMost(first, last ID) int {
	if b.last.Less(last) {
		last = b.last
	}
	if first.Ms == last.Ms && last.Seq-first.Seq < uint64(b.len) {
		return int(last.Seq-first.Seq) + 1
	}
	return int(b.len)
}

// An entryList collects copies.
type entryList struct {
	copier  copier
	entries []Entry
}

func (l *entryList) setSizeHint(s *Stream, r Range) { l.copier.sizeHint = s.countAtMost(r) }

func (l *entryList) add(v View) bool {
	if l.entries == nil {
		l.entries = make([]Entry, 0, l.copier.sizeHint)
	}
	l.entries = append(l.entries, Entry{})
	entry := &l.entries[len(l.entries)-1]
	entry.ID, entry.Fields = v.ID, l.copier.fields(&v)
	return true
}
