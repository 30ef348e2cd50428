package intblock

import (
	"math"
	"math/bits"
	"slices"

	"github.com/minium/minium/internal/alloc"
)

// slotsPerEntry is enough that most slots contain at most one base.
const slotsPerEntry = 2

// An entry is a page or a block. It owns the values from base up to the next entry's base.
type entry[T any] struct {
	base int64
	item T
}

// A directory is a list of entries in ascending order of base. It divides the range of
// the bases into equal slots, so that a search compares only the bases in one slot.
type directory[T any, Index uint8 | uint32] struct {
	entries []entry[T]
	slots   []Index // for each slot, the last entry whose base is in an earlier slot, or 0
	scale   uint64  // slots for each unit of distance, times 2^64
}

// getSlot returns the slot of value. It is out of range above the last base.
func (d *directory[T, Index]) getSlot(value int64) uint64 {
	slot, _ := bits.Mul64(getDistance(d.entries[0].base, value), d.scale)
	return slot
}

// find returns the index of the entry that owns value, which must not be below the first base.
func (d *directory[T, Index]) find(value int64) int {
	slot := min(d.getSlot(value), uint64(len(d.slots)-2))
	low, high := int(d.slots[slot]), int(d.slots[slot+1])
	for count := high - low + 1; ; {
		half := count >> 1
		low += half & -toInt(d.entries[low+half].base <= value)
		count -= half
		if count == 1 {
			return low
		}
	}
}

// replace replaces entries[from:to]. A call of updateSlots must precede the next find.
func (d *directory[T, Index]) replace(from, to int, entries ...entry[T]) {
	d.entries = slices.Replace(fitCapacity(d.entries, len(d.entries)-(to-from)+len(entries)), from, to, entries...)
}

// updateSlots must follow a change to the bases. The directory must not be empty.
func (d *directory[T, Index]) updateSlots() {
	last := len(d.entries) - 1
	slotCount := slotsPerEntry*last + 1
	d.slots = fitCapacity(d.slots[:0], slotCount+1)[:slotCount+1]
	d.scale = math.MaxUint64
	if span := getDistance(d.entries[0].base, d.entries[last].base); span >= uint64(slotCount) {
		d.scale, _ = bits.Div64(uint64(slotCount-1), 0, span)
	}
	// Count the bases in each slot, and then sum the counts.
	clear(d.slots)
	for _, e := range d.entries[1:] {
		d.slots[d.getSlot(e.base)+1]++
	}
	var total Index
	for slot, count := range d.slots {
		total += count
		d.slots[slot] = total
	}
}

// fitCapacity returns s or a copy, whose capacity is a size class near length.
func fitCapacity[E any](s []E, length int) []E {
	const minShrinkCapacity = 16
	if length <= cap(s) && (length >= cap(s)/2 || cap(s) < minShrinkCapacity) {
		return s
	}
	return append(slices.Grow([]E(nil), max(alloc.WithHeadroom(length), len(s))), s...)
}

func (d *directory[T, Index]) clone() directory[T, Index] {
	return directory[T, Index]{slices.Clone(d.entries), slices.Clone(d.slots), d.scale}
}
