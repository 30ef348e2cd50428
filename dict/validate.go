package dict

import (
	"fmt"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/packed"
)

// totals are the counters that a Dict updates incrementally.
type totals struct{ len, inlineLen, packedLen, payload, heapBytes int }

// Validate checks every invariant, in O(n). An error is a bug in this package, or the
// result of a write that ran concurrently with another call.
func (d *Dict) Validate() error {
	var recomputed totals
	for i, s := range d.segments {
		if int(s.listIndex) != i || s.slotCount() > int(d.maxIndexSlots) {
			return fmt.Errorf("dict: segment %d has listIndex %d and %d slots, with maxIndexSlots %d",
				i, s.listIndex, s.slotCount(), d.maxIndexSlots)
		}
		if err := d.validateSegment(s, &recomputed); err != nil {
			return fmt.Errorf("dict: segment %d: %w", i, err)
		}
	}
	if stored := (totals{d.len, d.inlineLen, d.packedLen, d.payload, d.heapBytes}); stored != recomputed {
		return fmt.Errorf("dict: totals are %+v, recomputed %+v", stored, recomputed)
	}
	return nil
}

// validateSegment checks s and adds it to sum.
func (d *Dict) validateSegment(s *segment, sum *totals) error {
	var entryCount, liveBytes, refCount, spillCount int
	var buffer packed.Buffer
	for start, e := range s.entries() {
		key := d.hashKey(&buffer, copyText(s.getKey(e), e.classes.key()))
		if owner, _, found := d.find(key); owner != s || found != e || key.hash != s.getHash(e, d.hasher) {
			return fmt.Errorf("a look-up does not find the entry at offset %d", start)
		}
		if s.isInline() && !s.format.accepts(e.shape()) {
			return fmt.Errorf("the entry at offset %d does not fit the slot format %+v", start, s.format)
		}
		entryCount++
		liveBytes += max(e.end-start, int(s.format.width))
		for range e.spillRefs() {
			refCount++
		}
		sum.packedLen += e.classes.countPacked()
		sum.payload += s.getTextLen(e)
	}
	for _, spill := range s.spills {
		if spill != nil {
			spillCount++
			sum.heapBytes += alloc.Size(len(spill))
		}
	}
	sum.len += s.len()
	sum.inlineLen += s.tags.Len()
	sum.heapBytes += s.heapBytes()
	if entryCount != s.len() || liveBytes != s.liveBytes() || refCount != spillCount || refCount != int(s.spillCount) {
		return fmt.Errorf("it has %d entries, %d live bytes and %d spills, recomputed %d, %d and %d",
			s.len(), s.liveBytes(), s.spillCount, entryCount, liveBytes, refCount)
	}
	return nil
}
