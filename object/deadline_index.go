package object

import (
	"fmt"

	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/sortedset"
)

// A deadlineIndex holds the deadlines of a large collection: a copy of each name that has one,
// scored by it. The zero value is empty, and an empty one holds no heap.
type deadlineIndex struct {
	names    *sortedset.Set
	earliest Instant // a keyspace asks for it in every call
}

func (x deadlineIndex) isEmpty() bool { return x.names == nil }

func (x deadlineIndex) getLen() int {
	if x.isEmpty() {
		return 0
	}
	return x.names.Len()
}

func (x deadlineIndex) getHeapBytes() int {
	if x.isEmpty() {
		return 0
	}
	return x.names.HeapBytes()
}

func (x deadlineIndex) clone() deadlineIndex {
	if x.isEmpty() {
		return x
	}
	return deadlineIndex{x.names.Clone(), x.earliest}
}

// get returns name's deadline, or [NoDeadline]. O(1).
func (x deadlineIndex) get(name string) Instant {
	if x.isEmpty() {
		return NoDeadline
	}
	deadline, _ := x.names.Score(name)
	return Instant(deadline)
}

// set needs a deadline other than [NoDeadline]. O(log n).
func (x *deadlineIndex) set(f *Factory, name string, deadline Instant) {
	if x.isEmpty() {
		x.names = sortedset.New(f.newTableSeed())
	}
	old, _ := x.names.Swap(name, float64(deadline))
	if Instant(old) == x.earliest { // or the index was empty, and both are zero
		x.updateEarliest()
	} else {
		x.earliest = min(x.earliest, deadline)
	}
}

// remove reports whether name had a deadline. O(log n).
func (x *deadlineIndex) remove(name string) bool {
	if x.isEmpty() || !x.names.Remove(name) {
		return false
	}
	x.updateEarliest()
	return true
}

// updateEarliest also releases an index that has become empty.
func (x *deadlineIndex) updateEarliest() {
	if x.names.Len() == 0 {
		x.names = nil
	}
	x.earliest = x.getAt(0)
}

func (x deadlineIndex) getEarliest() Instant { return x.earliest }
func (x deadlineIndex) getLatest() Instant   { return x.getAt(x.getLen() - 1) }

// getLatestOfAll is [expiringCollection.latestDeadline] for a collection of elementCount elements.
func (x deadlineIndex) getLatestOfAll(elementCount int) Instant {
	if x.getLen() < elementCount {
		return NoDeadline
	}
	return x.getLatest()
}

func (x deadlineIndex) getAt(rank int) Instant {
	if x.isEmpty() {
		return NoDeadline
	}
	deadline, _ := x.names.ScoreAt(rank)
	return Instant(deadline)
}

// forEach yields the names, earliest first.
func (x deadlineIndex) forEach(yield func(name []byte, deadline Instant) bool) {
	if x.isEmpty() {
		return
	}
	for name, deadline := range x.names.ViewAscend(0) {
		if !yield(name, Instant(deadline)) {
			return
		}
	}
}

// purge removes the names that have expired, and passes each to removeElement.
func (x *deadlineIndex) purge(now Instant, removeElement func(name string)) (removed int) {
	if !x.getEarliest().Expired(now) {
		return 0
	}
	for name, deadline := range x.forEach {
		if !deadline.Expired(now) {
			break
		}
		removeElement(unsafeconv.String(name))
		removed++
	}
	x.names.RemoveRanks(0, removed)
	x.updateEarliest()
	return removed
}

func (x deadlineIndex) validate(hasElement func(name string) bool) error {
	if x.isEmpty() {
		return nil
	}
	for name, deadline := range x.forEach {
		if !hasElement(unsafeconv.String(name)) {
			return fmt.Errorf("object: the missing element %q has the deadline %d", name, deadline)
		}
	}
	if x.earliest != x.getAt(0) {
		return fmt.Errorf("object: the earliest deadline is %d, recomputed %d", x.earliest, x.getAt(0))
	}
	return x.names.Validate()
}
