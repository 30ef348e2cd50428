package sortedset

import (
	"fmt"
	"iter"
	"math"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/scorelist"
)

const (
	// prefixBits is how much of the top of a hash the index stores. With that and
	// the tag it can resize without reading a member.
	prefixBits = 24
	prefixMask = math.MaxUint64 &^ (math.MaxUint64 >> prefixBits)

	// A segment splits when it must grow past splitThreshold members, and merges
	// with its buddy when together they have at most mergeThreshold.
	splitThreshold = 2800
	mergeThreshold = splitThreshold / 2
)

// A ref is what the index holds for a member: its leaf, and the part of its
// hash's prefix that the segment's span does not give.
//
//	| leaf: 8 + depth bits | prefix: 24 - depth bits |
//
// A larger set has more leaves, but deeper segments too, so 32 bits serve at
// every size. A segment that is too shallow for a leaf's number is split.
//
// Members that share a leaf, a prefix and a tag have equal refs, which are interchangeable.
type ref uint32

type segment struct{ hashtab.Index[ref] }

var segmentSize = alloc.Of[segment]()

func newSegment(span hashtab.Span, n int) *segment {
	g := new(segment)
	g.Span = span
	g.Reset(n)
	return g
}

func (g *segment) heapBytes() int { return segmentSize + g.HeapBytes() }

// leafShift is the number of prefix bits in a ref.
func (g *segment) leafShift() uint { return uint(prefixBits-g.Span.Depth) % 32 }

func (g *segment) fits(leaf scorelist.Leaf) bool {
	return uint64(leaf)<<g.leafShift() <= math.MaxUint32
}

func (g *segment) leaf(r ref) scorelist.Leaf { return scorelist.Leaf(r >> g.leafShift()) }

func (g *segment) ref(hash uint64, leaf scorelist.Leaf) ref {
	return ref(leaf)<<g.leafShift() | ref((hash-g.Span.First)>>(64-prefixBits))
}

// prefix returns the top of the hash of r's member.
func (g *segment) prefix(r ref) uint64 {
	return g.Span.First | uint64(r&(1<<g.leafShift()-1))<<(64-prefixBits)
}

// slotOf returns the first slot that maps hash to leaf.
func (g *segment) slotOf(hash uint64, leaf scorelist.Leaf) hashtab.Slot {
	slot, ok := g.Find(hash, g.ref(hash, leaf))
	if !ok {
		panic(fmt.Sprintf("sortedset: hash %#x of leaf %d is missing from the index", hash, leaf))
	}
	return slot
}

// rehashInto inserts each member of g into low, or into high if that is its span.
// They are new, and their spans are equally deep.
func (g *segment) rehashInto(low, high *segment) {
	first, from, to := g.Span.First>>(64-prefixBits), g.leafShift(), low.leafShift()
	var batch [128]hashtab.Item[ref]
	for items, next := g.Export(batch[:], 0); len(items) > 0; items, next = g.Export(batch[:], next) {
		for i, item := range items {
			prefix := first | uint64(item.Value&(1<<from-1))
			items[i].Hash |= prefix << (64 - prefixBits)
			items[i].Value = item.Value>>from<<to | ref(prefix)&(1<<to-1)
		}
		if low != high {
			// Groups are in hash order, so the branch is predictable.
			lowCount := 0
			for i, item := range items {
				if item.Hash < high.Span.First {
					items[i], items[lowCount] = items[lowCount], item
					lowCount++
				}
			}
			low.Import(items[:lowCount])
			items = items[lowCount:]
		}
		high.Import(items)
	}
}

// An index maps the hash of each member to its leaf.
type index struct {
	hashtab.Directory[segment]
	segmentBytes int
}

// init makes an empty index that n members will fit without much resizing.
func (x *index) init(n int) {
	x.Init(new(segment))
	x.segmentBytes = 0
	x.createSegments(hashtab.Span{}, n)
}

func (x *index) createSegments(span hashtab.Span, n int) {
	if n > splitThreshold {
		low, high := span.Halves()
		x.Split(span, new(segment), new(segment))
		x.createSegments(low, n/2)
		x.createSegments(high, n/2)
		return
	}
	g := newSegment(span, n)
	x.Replace(span, g)
	x.segmentBytes += g.heapBytes()
}

func (x *index) heapBytes() int { return x.HeapBytes() + x.segmentBytes }

func (x *index) clone() index {
	return index{x.Clone(func(g *segment) *segment { return &segment{g.Clone()} }), x.segmentBytes}
}

// leaves yields each leaf that may hold a member with this hash. The first
// nearly always does.
func (x *index) leaves(hash uint64) iter.Seq[scorelist.Leaf] {
	return func(yield func(scorelist.Leaf) bool) {
		g := x.At(hash)
		prefix, shift := g.ref(hash, 0), g.leafShift()
		for _, r := range g.Matches(hash) {
			if leaf := r >> shift; r == leaf<<shift|prefix && !yield(scorelist.Leaf(leaf)) {
				return
			}
		}
	}
}

func (x *index) insert(hash uint64, leaf scorelist.Leaf) {
	g := x.At(hash)
	for ; g.Full() || !g.fits(leaf); g = x.At(hash) {
		if !g.fits(leaf) || g.Len() > splitThreshold && g.Span.Depth < prefixBits && x.CanSplit(g.Span) {
			x.split(g)
		} else {
			x.resize(g, x.grownSize(g.Len()))
		}
	}
	g.Insert(hash, g.ref(hash, leaf))
}

// move records that a member has changed leaves, or was removed.
func (x *index) move(hash uint64, from, to scorelist.Leaf) {
	x.moveAt(hash, x.At(hash).slotOf(hash, from), to)
}

// moveAt is [index.move] for a member whose slot is known.
func (x *index) moveAt(hash uint64, slot hashtab.Slot, to scorelist.Leaf) {
	switch g := x.At(hash); {
	case to == scorelist.NoLeaf:
		g.Delete(slot)
		x.shrink(g)
	case g.fits(to):
		*g.Value(slot) = g.ref(hash, to)
	default:
		g.Delete(slot)
		x.insert(hash, to)
	}
}

func (x *index) shrink(g *segment) {
	if !g.Sparse() && g.Len() > 0 {
		return
	}
	for merged := x.merge(g); merged != nil; merged = x.merge(g) {
		g = merged
	}
	if g.Sparse() {
		x.resize(g, g.Len())
	}
}

// grownSize returns the size to give a full segment of n members. A small index
// grows in large steps: they save a quarter of the time, and cost a few KiB at most.
func (x *index) grownSize(n int) int {
	if n < splitThreshold/2 && x.Len() == 1 {
		return n + n/2
	}
	return n
}

func (x *index) resize(g *segment, n int) {
	var resized segment
	resized.Span = g.Span
	resized.Reset(n)
	g.rehashInto(&resized, &resized)
	x.segmentBytes += resized.heapBytes() - g.heapBytes()
	*g = resized
}

func (x *index) split(g *segment) {
	lowSpan, highSpan := g.Span.Halves()
	upper := 0
	for _, r := range g.All() {
		upper += int(*r >> (g.leafShift() - 1) & 1)
	}
	low, high := newSegment(lowSpan, g.Len()-upper), newSegment(highSpan, upper)
	g.rehashInto(low, high)
	x.Split(g.Span, low, high)
	x.segmentBytes += low.heapBytes() + high.heapBytes() - g.heapBytes()
}

// merge returns the segment that replaces g and its buddy, or nil if they must stay apart.
func (x *index) merge(g *segment) *segment {
	if g.Span.Depth == 0 {
		return nil
	}
	buddy := x.At(g.Span.Buddy().First)
	if buddy.Span.Depth != g.Span.Depth || g.Len()+buddy.Len() > mergeThreshold || g.needsDepth() || buddy.needsDepth() {
		return nil
	}
	merged := newSegment(g.Span.Parent(), g.Len()+buddy.Len())
	g.rehashInto(merged, merged)
	buddy.rehashInto(merged, merged)
	x.Merge(merged.Span, merged)
	x.segmentBytes += merged.heapBytes() - g.heapBytes() - buddy.heapBytes()
	return merged
}

// needsDepth reports whether g holds a leaf number too large for its parent span.
func (g *segment) needsDepth() bool {
	for _, r := range g.All() {
		if *r>>31 != 0 {
			return true
		}
	}
	return false
}

// prefetch starts to load the group of a hash, unless the index is small enough
// to stay in the CPU cache.
func (x *index) prefetch(hash uint64) {
	if x.Len() > 1 {
		x.At(hash).Prefetch(hash)
	}
}
