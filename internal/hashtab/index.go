package hashtab

import (
	"iter"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/simd"
)

// An Index holds a small value for each hash in one span, by open addressing: a value is stored
// in its home group or, if that was full, in the next with a free slot. It stores no keys, so
// its owner checks matches and refills it after [Index.Reset]. V must hold no pointers.
type Index[V comparable] struct {
	groups     []group[V]
	len        int32
	growthLeft int32 // empty slots that may still be filled
	Span       Span
}

// A Slot is a position in an [Index]. It is valid until the next [Index.Reset].
type Slot uint32

// An index is rebuilt once seven slots of each group are taken, on average.
const maxPerGroup = 7

// Reset empties the index and sizes it for n values and about a quarter more.
// The number of groups is any that fills a size class: with powers of two, half
// of the slots would be empty after each growth.
func (x *Index[V]) Reset(n int) {
	width := alloc.SizeOf[group[V]]()
	count := alloc.Size(((n+n/5)/maxPerGroup+1)*width) / width
	if count == len(x.groups) {
		clear(x.groups)
	} else {
		x.groups = make([]group[V], count)
	}
	x.len, x.growthLeft = 0, int32(count*maxPerGroup)
}

// Allocate is [Index.Reset] for an owner that chooses the size and the load factor. The
// index is full at capacity values, which must be fewer than the slots of groupCount groups.
func (x *Index[V]) Allocate(groupCount, capacity int) {
	x.groups, x.len, x.growthLeft = make([]group[V], groupCount), 0, int32(capacity)
}

// Len returns the number of values.
func (x *Index[V]) Len() int { return int(x.len) }

// Slots returns the number of slots, in use or not.
func (x *Index[V]) Slots() int { return len(x.groups) * GroupSize }

// HeapBytes returns the heap that the index holds.
func (x *Index[V]) HeapBytes() int { return alloc.Size(len(x.groups) * alloc.SizeOf[group[V]]()) }

// Full reports whether the index must be rebuilt before the next insertion.
func (x *Index[V]) Full() bool { return x.growthLeft == 0 }

// Sparse reports whether rebuilding the index would save enough to be worth it.
func (x *Index[V]) Sparse() bool { return len(x.groups) > 2 && int(x.len) < len(x.groups)*3 }

// Clone returns an independent copy.
func (x *Index[V]) Clone() Index[V] {
	c := *x
	c.groups = make([]group[V], len(x.groups))
	copy(c.groups, x.groups)
	return c
}

// homeGroup scales the 32 bits after the span's prefix to the number of groups.
func (x *Index[V]) homeGroup(hash uint64) uint {
	return uint(hash << (x.Span.Depth & 63) >> 32 * uint64(len(x.groups)) >> 32)
}

func (x *Index[V]) nextGroup(g uint) uint {
	if g+1 == uint(len(x.groups)) {
		return 0
	}
	return g + 1
}

// Matches yields each slot that may belong to hash, with its value.
func (x *Index[V]) Matches(hash uint64) iter.Seq2[Slot, V] {
	return func(yield func(Slot, V) bool) {
		tag := Tag(hash)
		for g := x.homeGroup(hash); ; g = x.nextGroup(g) {
			group := &x.groups[g]
			for set := group.tags.matching(tag); set != 0; set = set.rest() {
				if i := set.first(); !yield(Slot(g*GroupSize+i), group.values[i]) {
					return
				}
			}
			if group.tags.hasEmpty() {
				return
			}
		}
	}
}

// First returns the first of [Index.Matches], which is nearly always the true
// match. With no call in its loop, it needs only registers.
func (x *Index[V]) First(hash uint64) (slot Slot, value V, ok bool) {
	tag := Tag(hash)
	for g := x.homeGroup(hash); ; g = x.nextGroup(g) {
		group := &x.groups[g]
		if set := group.tags.matching(tag); set != 0 {
			i := set.first()
			return Slot(g*GroupSize + i), group.values[i], true
		}
		if group.tags.hasEmpty() {
			return 0, value, false
		}
	}
}

// Find returns the first slot that holds value under the tag of hash.
func (x *Index[V]) Find(hash uint64, value V) (Slot, bool) {
	tag := Tag(hash)
	for g := x.homeGroup(hash); ; g = x.nextGroup(g) {
		group := &x.groups[g]
		for set := group.tags.matching(tag); set != 0; set = set.rest() {
			if i := set.first(); group.values[i] == value && group.tags.at(i) == tag {
				return Slot(g*GroupSize + i), true
			}
		}
		if group.tags.hasEmpty() {
			return 0, false
		}
	}
}

// Prefetch starts to load the home group of hash.
func (x *Index[V]) Prefetch(hash uint64) { simd.Prefetch(&x.groups[x.homeGroup(hash)]) }

// Value returns the value in a slot, for reading or changing.
func (x *Index[V]) Value(s Slot) *V { return &x.groups[s/GroupSize].values[s%GroupSize] }

// Tag returns a slot's tag, and whether the slot is in use.
func (x *Index[V]) Tag(s Slot) (byte, bool) {
	tag := x.groups[s/GroupSize].tags.at(uint(s))
	return tag, tag > tagDeleted
}

// Insert adds a value. The index must not be [Index.Full].
func (x *Index[V]) Insert(hash uint64, value V) Slot {
	for g := x.homeGroup(hash); ; g = x.nextGroup(g) {
		group := &x.groups[g]
		if free := group.tags.free(); free != 0 {
			i := free.first()
			x.growthLeft -= int32(tagDeleted - group.tags.at(i))
			x.len++
			group.tags.set(i, Tag(hash))
			group.values[i] = value
			return Slot(g*GroupSize + i)
		}
	}
}

// FirstOrInsert is [Index.First] and, if that finds no match, [Index.Insert], in one
// probe. The index must not be [Index.Full].
func (x *Index[V]) FirstOrInsert(hash uint64, value V) (slot Slot, inserted bool) {
	groups, tag := x.groups, Tag(hash)
	for g := x.homeGroup(hash); ; g = x.nextGroup(g) {
		tags := groups[g].tags
		if set := tags.matching(tag); set != 0 {
			return Slot(g*GroupSize + set.first()), false
		}
		free := tags.free()
		if free == 0 {
			continue
		}
		if !tags.hasEmpty() { // a deleted slot, past which the probe continues
			if slot, _, ok := x.First(hash); ok {
				return slot, false
			}
		}
		i := free.first()
		x.growthLeft -= int32(tagDeleted - tags.at(i))
		x.len++
		groups[g].tags.set(i, tag)
		groups[g].values[i] = value
		return Slot(g*GroupSize + i), true
	}
}

// Delete frees a slot that is in use.
func (x *Index[V]) Delete(s Slot) {
	tags := &x.groups[s/GroupSize].tags
	x.len--
	if tags.hasEmpty() { // then no probe has ever passed this group
		tags.set(uint(s), tagEmpty)
		x.growthLeft++
	} else {
		tags.set(uint(s), tagDeleted)
	}
}

// All yields each slot in use, with its value for reading or changing.
func (x *Index[V]) All() iter.Seq2[Slot, *V] {
	return func(yield func(Slot, *V) bool) {
		for g := range x.groups {
			group := &x.groups[g]
			for set := group.tags.inUse(); set != 0; set = set.rest() {
				if i := set.first(); !yield(Slot(uint(g)*GroupSize+i), &group.values[i]) {
					return
				}
			}
		}
	}
}

// Between yields the slots of all hashes from first to last, which must be in
// the index's span, and some of their neighbours: the caller checks each hash.
func (x *Index[V]) Between(first, last uint64) iter.Seq2[Slot, V] {
	return func(yield func(Slot, V) bool) {
		g := x.homeGroup(first)
		homes := x.homeGroup(last) - g + 1
		for visited := range uint(len(x.groups)) {
			group := &x.groups[g]
			for set := group.tags.inUse(); set != 0; set = set.rest() {
				if i := set.first(); !yield(Slot(g*GroupSize+i), group.values[i]) {
					return
				}
			}
			if visited+1 >= homes && group.tags.hasEmpty() {
				return
			}
			g = x.nextGroup(g)
		}
	}
}

// cursorShift drops the low bits of a hash to make it a cursor.
const cursorShift = 64 - CursorBits

// CursorBits is the width of a scan cursor.
const CursorBits = 48

// CursorHash returns the lowest hash that a scan at cursor has yet to visit.
func CursorHash(cursor uint64) uint64 { return cursor << cursorShift }

// ScanRange returns the range of hashes that starts at cursor, stays within the
// span and should hold count values, and the cursor after it: zero at the end.
func (x *Index[V]) ScanRange(cursor uint64, count int) (first, last, next uint64) {
	first, last = CursorHash(cursor), x.Span.Last()
	if count < x.Len() {
		width := (last - x.Span.First) / uint64(x.Len()) * uint64(count)
		last = (first + min(width, last-first)) | (1<<cursorShift - 1)
	}
	return first, last, (last + 1) >> cursorShift
}
