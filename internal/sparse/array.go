package sparse

import (
	"iter"
	"slices"

	"github.com/minium/minium/internal/alloc"
)

// An Array holds a string at any of 2^64 indexes. The zero value is empty.
type Array struct {
	root      node
	payload   int
	heapBytes int
	layout    Layout
}

// Len returns the number of elements.
func (a *Array) Len() int { return a.layout.Dense.Elements + a.layout.Sparse.Elements }

// Payload returns the length of all the values.
func (a *Array) Payload() int { return a.payload }

// HeapBytes returns the heap that the array holds, beyond the Array itself.
func (a *Array) HeapBytes() int { return a.heapBytes }

// Clone returns a copy that shares no memory with a.
func (a *Array) Clone() Array {
	c := *a
	c.root = a.root.clone()
	return c
}

// Get returns the value at index, borrowed until the next write.
func (a *Array) Get(index uint64) ([]byte, bool) {
	for n := &a.root; ; {
		slot, covered := n.slot(index)
		switch {
		case !covered || !n.used().has(slot):
			return nil, false
		case n.isSlice():
			return n.value(slot), true
		}
		n = n.child(slot)
	}
}

// Last returns the highest index that has a value.
func (a *Array) Last() (uint64, bool) {
	n := &a.root
	for !n.isSlice() {
		n = &n.children[len(n.children)-1]
	}
	return n.base() + uint64(n.used().last()), a.Len() > 0
}

// Between yields the elements from start to stop, both included, backward if
// start is the greater. The values are borrowed. The loop must not change a.
func (a *Array) Between(start, stop uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		a.root.walk(min(start, stop), max(start, stop), start > stop, yield)
	}
}

// Count returns the number of elements that [Array.Between] yields, a slice at a time.
func (a *Array) Count(start, stop uint64) int {
	return a.root.count(min(start, stop), max(start, stop))
}

// Set stores a copy of value, and reports whether the index was free.
func (a *Array) Set(index uint64, value string) (added bool) {
	n, slot := a.ensureSlice(index), uint(index%SliceLen)
	added = !n.used().has(slot)
	if !added {
		old := n.value(slot)
		if len(old) == len(value) {
			copy(old, value)
			return false
		}
		if isLong(value) || n.linked.has(slot) {
			a.clearSlots(n, 1<<slot)
		} else {
			a.payload -= len(old)
		}
	}
	a.updateTotals(n, -1)
	if isLong(value) {
		data := alloc.Clone(value)
		n.link(slot, node{pack: pack{data: data}})
		a.heapBytes += cap(data)
	} else {
		n.set(slot, value)
	}
	a.updateTotals(n, +1)
	a.payload += len(value)
	return added
}

// SetRun stores values at consecutive indexes from index on, which must not
// overflow. It allocates each slice that was empty only once.
func (a *Array) SetRun(index uint64, values []string) {
	for len(values) > 0 {
		run := values[:min(len(values), int(SliceLen-index%SliceLen))]
		if len(run) == 1 || !a.fillSlice(index, run) {
			for i, value := range run {
				a.Set(index+uint64(i), value)
			}
		}
		index, values = index+uint64(len(run)), values[len(run):]
	}
}

// fillSlice does nothing, and reports false, unless the values are all short and
// their slice is empty.
func (a *Array) fillSlice(index uint64, values []string) bool {
	if slices.ContainsFunc(values, isLong) {
		return false
	}
	n := a.ensureSlice(index)
	if n.used() != 0 {
		return false
	}
	n.pack = newPack(uint(index%SliceLen), values)
	a.updateTotals(n, +1)
	a.payload += len(n.text())
	return true
}

// updateTotals adds a slice to the totals, or with a sign of -1 subtracts it. It
// excludes the payload and the heap of long values.
func (a *Array) updateTotals(n *node, sign int) {
	used, count := n.used().len(), &a.layout.Sparse
	if used >= SliceLen/2 {
		count = &a.layout.Dense
	}
	count.Slices += sign * min(used, 1)
	count.Elements += sign * used
	a.heapBytes += sign * n.heapBytes()
}

// ensureSlice returns the slice that covers index, and creates it if needed.
func (a *Array) ensureSlice(index uint64) *node {
	n := &a.root
	if n.used() == 0 {
		*n = newSlice(index)
	}
	for {
		slot, covered := n.slot(index)
		switch {
		case !covered:
			n.insertBranch(index)
			a.layout.Branches++
			a.heapBytes += n.heapBytes()
		case n.isSlice():
			return n
		case n.linked.has(slot):
			n = n.child(slot)
		default:
			before := n.heapBytes()
			n.link(slot, newSlice(index))
			a.heapBytes += n.heapBytes() - before
		}
	}
}

// Remove removes the elements from first to last, both included, and returns how
// many there were. Its time is proportional to that number, not to the range.
func (a *Array) Remove(first, last uint64) int {
	before := a.Len()
	if first <= last {
		a.remove(&a.root, first, last)
	}
	return before - a.Len()
}

func (a *Array) remove(n *node, first, last uint64) {
	slots := n.slotsOf(first, last)
	if n.isSlice() {
		a.clearSlots(n, slots)
		return
	}
	a.heapBytes -= n.heapBytes()
	for slots &= n.linked; slots != 0; slots &^= 1 << slots.last() {
		child := n.child(slots.last())
		a.remove(child, first, last)
		if child.used() == 0 {
			n.unlink(slots.last())
		}
	}
	switch len(n.children) {
	case 0:
		*n = node{}
	case 1:
		*n = n.children[0]
	default:
		a.heapBytes += n.heapBytes()
		return
	}
	a.layout.Branches--
}

// clearSlots empties some of a slice's slots.
func (a *Array) clearSlots(n *node, slots slotSet) {
	a.updateTotals(n, -1)
	a.payload -= n.remove(slots)
	for slots &= n.linked; slots != 0; slots &^= 1 << slots.last() {
		long := n.child(slots.last()).data
		a.payload -= len(long)
		a.heapBytes -= cap(long)
		n.unlink(slots.last())
	}
	a.updateTotals(n, +1)
}

// A Layout counts an array's nodes.
type Layout struct {
	Branches int
	// Dense slices are at least half full, and Sparse ones are the rest.
	Dense, Sparse SliceCount
}

// A SliceCount is a number of slices, and of the elements in them.
type SliceCount struct{ Slices, Elements int }

// Layout returns the counts of the nodes.
func (a *Array) Layout() Layout { return a.layout }
