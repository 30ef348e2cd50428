package stream

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
)

// Validate checks every invariant, the memory count included, and returns an
// error that matches [ErrCorrupt] for the first that fails. O(n log n).
func (s *Stream) Validate() error {
	if err := s.validateBlocks(); err != nil {
		return err
	}
	if err := s.checkCounters(s.Counters()); err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if err := s.validateGroups(); err != nil {
		return err
	}
	return s.tokens.validate()
}

func (s *Stream) validateBlocks() error {
	var prev ID
	var entries, payload, heap, compressedCount, editedCount int
	var scratch compress.Scratch
	defer scratch.Release()
	for slot := range iterateSlots(&s.blocks, ID{}) {
		b, n := slot.block, 0
		for c := b.cursor(&scratch); c.next(); n++ {
			if !prev.Less(c.id) {
				return newCorruptError("entry %v follows %v", c.id, prev)
			}
			if (n == 0 || c.id == b.last) && findSlot(&s.blocks, c.id).block != b {
				return newCorruptError("the block of entry %v is indexed wrongly", c.id)
			}
			if n == 0 && c.id != b.firstID() {
				return newCorruptError("the block that starts at %v records %v", c.id, b.firstID())
			}
			prev = c.id
			payload += c.view().payload()
		}
		if n == 0 || n != int(b.len) || b.len > b.added || b.last != prev || b.newest.Less(b.last) {
			return newCorruptError("the block that ends at %v disagrees with its %d entries", b.last, n)
		}
		entries += n
		heap += b.heapBytes()
		if b.isCompressed() {
			compressedCount++
		} else if s.layout != nil && slices.Contains(s.layout.edited, b) {
			editedCount++
		}
	}
	if compressedCount != s.CompressedBlocks() {
		return newCorruptError("counted %d compressed blocks, and found %d", s.CompressedBlocks(), compressedCount)
	}
	if s.layout != nil && editedCount != len(s.layout.edited) {
		return newCorruptError("counted %d edited blocks, and found %d", len(s.layout.edited), editedCount)
	}
	if entries != s.len || payload != s.payload || heap != s.blocksHeap {
		return newCorruptError("counted %d entries, %d bytes of payload and %d of heap, and found %d, %d and %d",
			s.len, s.payload, s.blocksHeap, entries, payload, heap)
	}
	return nil
}

func (s *Stream) validateGroups() error {
	set := s.groups
	if set == nil {
		return nil
	}
	if err := validateMap(&set.byName); err != nil {
		return err
	}
	heap := groupSetBytes + measureMap(&set.byName)
	for name, g := range iterateRecords(&set.byName) {
		if err := s.validateGroup(g); err != nil {
			return fmt.Errorf("group %.64q: %w", name, err)
		}
		heap += g.heapBytes(string(name))
	}
	return checkHeap("groups", set.heap, heap)
}

func (s *Stream) validateGroup(g *group) error {
	if err := cmp.Or(g.pending.validate(), g.byTime.validate(), validateMap(&g.consumers)); err != nil {
		return err
	}
	if g.entriesRead > s.entriesAdded {
		return newCorruptError("%d entries are read, of %d added", g.entriesRead, s.entriesAdded)
	}
	owned := 0
	for _, c := range iterateRecords(&g.consumers) {
		if err := c.ids.validate(); err != nil {
			return err
		}
		for r := range c.ids.from(ID{}) {
			if g.owner(g.getPending(r.key()).owner) != c {
				return newCorruptError("ID %v is not pending with consumer %.64q", r.key(), c.name)
			}
		}
		owned += c.ids.len
	}
	released, indexed := 0, 0
	for r := range g.pending.from(ID{}) {
		id, d := r.key(), decodeDelivery(&r)
		if byTime, _ := g.byTime.ceiling(d.at.key()); byTime == d.at.encode(id) {
			indexed++
		} else if s.Has(id) || s.groups.maxUnindexedID.Less(id) {
			return newCorruptError("pending ID %v has the wrong time", id)
		}
		if d.owner == ownerReleased {
			released++
		}
	}
	if released != g.released || owned+released != g.pending.len || g.byTime.len != indexed {
		return newCorruptError("%d IDs are pending, but %d have a time, %d are owned and %d are released",
			g.pending.len, g.byTime.len, owned, g.released)
	}
	return nil
}

func (t *tokenSet) validate() error {
	if t == nil {
		return nil
	}
	if err := cmp.Or(validateMap(&t.producers), validateMap(&t.byAge)); err != nil {
		return err
	}
	heap, tokens := tokenSetBytes+measureMap(&t.producers)+measureMap(&t.byAge), 0
	for _, p := range iterateRecords(&t.producers) {
		if err := cmp.Or(validateMap(&p.ids), validateMap(&p.byAge)); err != nil {
			return err
		}
		if p.ids.len == 0 || p.ids.len > t.PerProducer || p.ids.len != p.byAge.len {
			return newCorruptError("producer %.64q has %d tokens, and %d with an age", p.name, p.ids.len, p.byAge.len)
		}
		for age, token := range iterateRecords(&p.byAge) {
			if id := findValue(&p.ids, token); id == nil || id.Ms != age.tick || getValue(&t.byAge, age) != p {
				return newCorruptError("token %.64q of producer %.64q has the wrong age", token, p.name)
			}
			heap += alloc.Size(len(token))
		}
		heap += producerBytes + alloc.Size(len(p.name)) + measureMap(&p.ids) + measureMap(&p.byAge)
		tokens += p.ids.len
	}
	if tokens != t.byAge.len {
		return newCorruptError("%d tokens have an age, of %d", t.byAge.len, tokens)
	}
	return checkHeap("tokens", t.heap, heap)
}

func checkHeap(what string, counted, found int) error {
	if counted != found {
		return newCorruptError("counted %d bytes of heap for %s, and found %d", counted, what, found)
	}
	return nil
}
