package hashtab

import (
	"iter"
	"math"
	"math/bits"

	"github.com/minium/minium/internal/alloc"
)

// A Span is the range of hashes that share their top Depth bits with First. The
// zero Span contains every hash.
type Span struct {
	Depth uint8 // first, so that it shares a cache line with the rest of what a probe reads
	First uint64
}

// Last returns the span's highest hash.
func (s Span) Last() uint64 { return s.First | math.MaxUint64>>s.Depth }

// Contains reports whether hash is in the span.
func (s Span) Contains(hash uint64) bool { return s.First <= hash && hash <= s.Last() }

// Halves returns the two spans that s splits into.
func (s Span) Halves() (low, high Span) {
	low = Span{s.Depth + 1, s.First}
	return low, low.Buddy()
}

// Buddy returns the other half of the span's parent.
func (s Span) Buddy() Span { return Span{s.Depth, s.First ^ 1<<(64-s.Depth)} }

// Parent returns the span of which s is a half.
func (s Span) Parent() Span { return Span{s.Depth - 1, s.First &^ (1 << (64 - s.Depth))} }

// A Directory finds the segment that owns a hash. It has a slot for each span
// at the greatest depth in use, so a shallower segment fills several.
// The zero value has no segment: call [Directory.Init] first.
type Directory[S any] struct {
	slots    []*S
	segments int32
	deepest  int32 // segments that fill just one slot
	depth    uint8
}

// Init makes first the owner of every hash.
func (d *Directory[S]) Init(first *S) {
	*d = Directory[S]{slots: []*S{first}, segments: 1, deepest: 1}
}

// Len returns the number of segments.
func (d *Directory[S]) Len() int { return int(d.segments) }

// HeapBytes returns the heap that the directory holds, without its segments.
func (d *Directory[S]) HeapBytes() int { return alloc.PointerSize(len(d.slots) * bits.UintSize / 8) }

// At returns the segment that owns hash.
func (d *Directory[S]) At(hash uint64) *S {
	if len(d.slots) == 1 { // a single segment then loads while the hash is still being computed
		return d.slots[0]
	}
	return d.slots[d.slot(hash)]
}

// Slots aliases the slots, whose number is a power of two. A split or a merge may
// replace the slice.
func (d *Directory[S]) Slots() []*S { return d.slots }

// slot shifts in two steps so that a depth of zero needs no branch.
func (d *Directory[S]) slot(hash uint64) uint64 { return hash >> 1 >> ((63 - d.depth) & 63) }

// All yields each segment once, in hash order.
func (d *Directory[S]) All() iter.Seq[*S] {
	return func(yield func(*S) bool) {
		for i, s := range d.slots {
			if (i == 0 || s != d.slots[i-1]) && !yield(s) {
				return
			}
		}
	}
}

// CanSplit reports whether the segment that owns span may split. It may not
// once colliding hashes have made it far deeper than the others, because each
// further level would double the directory and divide nothing.
func (d *Directory[S]) CanSplit(span Span) bool {
	const maxExtraDepth = 10
	return span.Depth < d.depth || int(span.Depth) < bits.Len32(uint32(d.segments))+maxExtraDepth
}

// Split gives the halves of span to low and high.
func (d *Directory[S]) Split(span Span, low, high *S) {
	if span.Depth == d.depth {
		d.resize(d.depth + 1)
	}
	lowSpan, highSpan := span.Halves()
	d.Replace(lowSpan, low)
	d.Replace(highSpan, high)
	d.segments++
	if lowSpan.Depth == d.depth {
		d.deepest += 2
	}
}

// Merge gives span to one segment, replacing the two that own its halves.
func (d *Directory[S]) Merge(span Span, merged *S) {
	d.Replace(span, merged)
	d.segments--
	if span.Depth+1 < d.depth {
		return
	}
	d.deepest -= 2
	if d.deepest > 0 {
		return
	}
	d.resize(d.depth - 1)
	for i, s := range d.slots {
		if d.depth == 0 || s != d.slots[i^1] {
			d.deepest++
		}
	}
}

// Replace makes s the owner of span.
func (d *Directory[S]) Replace(span Span, s *S) {
	for i := d.slot(span.First); i <= d.slot(span.Last()); i++ {
		d.slots[i] = s
	}
}

func (d *Directory[S]) resize(depth uint8) {
	slots := make([]*S, 1<<depth)
	for i := range slots {
		slots[i] = d.At(uint64(i) << (64 - depth))
	}
	d.slots, d.depth, d.deepest = slots, depth, 0
}

// Clone returns a directory of the same shape, with a copy of each segment.
func (d *Directory[S]) Clone(clone func(*S) *S) Directory[S] {
	c := *d
	c.slots = make([]*S, len(d.slots))
	for i, s := range d.slots {
		if i > 0 && s == d.slots[i-1] {
			c.slots[i] = c.slots[i-1]
		} else {
			c.slots[i] = clone(s)
		}
	}
	return c
}
