package sparse

import (
	"math/bits"
	"slices"

	"github.com/minium/minium/internal/alloc"
)

const (
	slotBits = 6

	// SliceLen is the number of neighbouring indexes that are stored together.
	SliceLen = 1 << slotBits
)

// A node is a branch, a slice, or a long value, which uses only data.
type node struct {
	baseAndShift uint64  // the base, whose six low bits are always zero, plus the shift
	linked       slotSet // the slots that have a child
	children     []node
	pack
}

var nodeSize = alloc.SizeOf[node]()

func newSlice(index uint64) node { return node{baseAndShift: index &^ (SliceLen - 1)} }

// base returns the first index that n covers.
func (n *node) base() uint64 { return n.baseAndShift &^ (SliceLen - 1) }

// shift returns the number of index bits below n's slots: zero in a slice.
func (n *node) shift() uint64 { return n.baseAndShift % SliceLen }

func (n *node) isSlice() bool { return n.shift() == 0 }

func (n *node) used() slotSet { return n.linked | n.filled }

// last returns the last index that n covers.
func (n *node) last() uint64 { return n.base() | (SliceLen<<n.shift() - 1) }

// slot returns the slot for an index, if n covers it.
func (n *node) slot(index uint64) (slot uint, covered bool) {
	offset := (index ^ n.base()) >> n.shift()
	return uint(offset % SliceLen), offset < SliceLen
}

// slotsOf returns the slots that hold any index from first to last.
func (n *node) slotsOf(first, last uint64) slotSet {
	if last < n.base() || first > n.last() {
		return 0
	}
	from, _ := n.slot(max(first, n.base()))
	to, _ := n.slot(min(last, n.last()))
	return slotsBetween(from, to)
}

func (n *node) child(slot uint) *node { return &n.children[n.linked.rank(slot)] }

// value returns the borrowed value in a used slot of a slice.
func (n *node) value(slot uint) []byte {
	if n.filled.has(slot) {
		return n.valueAt(slot)
	}
	return slices.Clip(n.child(slot).data)
}

// heapBytes excludes the children's own allocations.
func (n *node) heapBytes() int { return cap(n.data) + alloc.PointerSize(cap(n.children)*nodeSize) }

// link gives a free slot a child.
func (n *node) link(slot uint, child node) {
	if len(n.children) == cap(n.children) {
		n.resize(min(max(2*len(n.children), 1), SliceLen))
	}
	n.children = slices.Insert(n.children, n.linked.rank(slot), child)
	n.linked |= 1 << slot
}

func (n *node) unlink(slot uint) {
	rank := n.linked.rank(slot)
	n.children = slices.Delete(n.children, rank, rank+1)
	n.linked &^= 1 << slot
	if len(n.children) <= cap(n.children)/3 {
		n.resize(len(n.children))
	}
}

func (n *node) resize(capacity int) {
	n.children = append(make([]node, 0, capacity), n.children...)
}

// insertBranch moves n below a new branch, the smallest that also covers index.
func (n *node) insertBranch(index uint64) {
	shift := uint64(bits.Len64(index^n.base())-1) / slotBits * slotBits
	branch := node{baseAndShift: index&^(SliceLen<<shift-1) | shift, children: make([]node, 0, 2)}
	slot, _ := branch.slot(n.base())
	branch.link(slot, *n)
	*n = branch
}

// walk yields the elements from first to last, and reports whether to continue.
func (n *node) walk(first, last uint64, backward bool, yield func(uint64, []byte) bool) bool {
	slots := n.used() & n.slotsOf(first, last)
	if n.isSlice() {
		return n.walkSlice(slots, backward, yield)
	}
	for slots != 0 {
		if !n.child(slots.pop(backward)).walk(first, last, backward, yield) {
			return false
		}
	}
	return true
}

func (n *node) walkSlice(slots slotSet, backward bool, yield func(uint64, []byte) bool) bool {
	for base, text := n.base(), n.text(); slots != 0; {
		var value []byte
		slot := slots.pop(backward)
		if n.filled.has(slot) {
			rank := n.stored.rank(slot)
			value = text[n.start(rank):n.start(rank+1)]
		} else {
			value = n.child(slot).data
		}
		if !yield(base+uint64(slot), slices.Clip(value)) {
			return false
		}
	}
	return true
}

// count returns the number of elements from first to last.
func (n *node) count(first, last uint64) (total int) {
	slots := n.used() & n.slotsOf(first, last)
	if n.isSlice() {
		return slots.len()
	}
	for slots != 0 {
		total += n.child(slots.pop(false)).count(first, last)
	}
	return total
}

// visit calls fn on each branch and slice, parents first.
func (n *node) visit(fn func(*node)) {
	fn(n)
	for i := 0; !n.isSlice() && i < len(n.children); i++ {
		n.children[i].visit(fn)
	}
}

// clone keeps every capacity, so that the copy holds as much heap.
func (n *node) clone() node {
	c := *n
	c.data = slices.Clone(n.data[:cap(n.data)])[:len(n.data)] // unlike make, this clears nothing first
	c.resize(cap(n.children))
	for i := range c.children {
		c.children[i] = n.children[i].clone()
	}
	return c
}
