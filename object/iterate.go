package object

import (
	"bytes"
	"iter"

	"github.com/minium/minium/internal/intblock"
	"github.com/minium/minium/internal/rankscan"
	"github.com/minium/minium/stream"
)

// The body of a loop may change the collection, so these iterators hold no position
// in it. They copy a batch of elements, and check each just before they yield it.

const iterationBatchSize = 64

// A compactSnapshot is a copy of a compact value's bytes. Comparing it is much
// faster than searching the value for an element.
type compactSnapshot struct {
	data      []byte
	isCompact bool
}

func takeCompactSnapshot(v Value) compactSnapshot {
	_, data, compact := v.viewInline()
	return compactSnapshot{bytes.Clone(data), compact}
}

func (s compactSnapshot) matches(v Value) bool {
	if !s.isCompact {
		return false
	}
	_, data, compact := v.viewInline()
	return compact && bytes.Equal(s.data, data)
}

// A scanEnd is the highest integer that a Set had when an iteration began. Integers are
// scanned in rising order, so a loop that adds higher ones would otherwise never end.
type scanEnd struct{ maxInt int64 }

func (s *Set) findScanEnd() scanEnd {
	if s.table == nil {
		return scanEnd{}
	}
	return scanEnd{s.table.ints.Max()}
}

// IsReached reports whether the iteration has ended, given the cursor from its last step.
func (e scanEnd) IsReached(cursor uint64) bool {
	return cursor == 0 || intblock.IsPast(cursor, e.maxInt)
}

// scanAll yields the elements of a whole scan. The caller passes a shallow copy of
// its value, so that the cursor stays with one table if the loop replaces that.
func scanAll[V, R any](k namedCollection[V, R], end scanEnd) iter.Seq[R] {
	return func(yield func(R) bool) {
		for cursor, more := uint64(0), true; more; more = !end.IsReached(cursor) {
			var batch []R
			batch, cursor = scanElements(k, cursor, ScanOptions{Count: iterationBatchSize})
			for _, element := range batch {
				if !yield(element) {
					return
				}
			}
		}
	}
}

// All yields every field and value. The loop may change the hash. O(n).
func (h *Hash) All() iter.Seq2[string, string] {
	return func(yield func(field, value string) bool) {
		snapshot := takeCompactSnapshot(h)
		var buf valueBuffer
		for field := range scanAll(new(*h), scanEnd{}) {
			if !snapshot.matches(h) {
				value, exists := h.lookup(field.Name, &buf)
				if !exists {
					continue
				}
				if string(value) != field.Value {
					field.Value = string(value)
				}
			}
			if !yield(field.Name, field.Value) {
				return
			}
		}
	}
}

// All yields every member. The loop may change the set. O(n).
func (s *Set) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		snapshot := takeCompactSnapshot(s)
		for member := range scanAll(new(*s), s.findScanEnd()) {
			if (snapshot.matches(s) || s.Has(member)) && !yield(member) {
				return
			}
		}
	}
}

// All yields every member and score, lowest first. The loop may change the sorted
// set; a member whose score it changes may be out of order. O(n) time and memory.
func (z *ZSet) All() iter.Seq2[string, float64] { return z.iterate(Range{}) }

// Backward is [ZSet.All] from the highest score.
func (z *ZSet) Backward() iter.Seq2[string, float64] { return z.iterate(Range{}.Reverse()) }

func (z *ZSet) iterate(order Range) iter.Seq2[string, float64] {
	readPrefix := func(count int) ([]Scored, error) { return z.Range(order.Limit(0, count)) }
	return func(yield func(string, float64) bool) {
		//nolint:errcheck // Range fails only for a NaN score or a negative limit
		for batch := range rankscan.Batches(readPrefix, func(entry Scored) string { return entry.Member }) {
			isUnchanged := z.watchChanges()
			for _, entry := range batch {
				exists := isUnchanged()
				if !exists {
					entry.Score, exists = z.Score(entry.Member)
				}
				if exists && !yield(entry.Member, entry.Score) {
					return
				}
			}
		}
	}
}

// watchChanges returns a function that reports whether z is as it is now.
func (z *ZSet) watchChanges() (isUnchanged func() bool) {
	if large := z.large; !z.isCompact() {
		version := large.Version()
		return func() bool { return z.large == large && large.Version() == version }
	}
	snapshot := takeCompactSnapshot(z)
	return func() bool { return snapshot.matches(z) }
}

// All yields the elements that the list has when the loop starts, in order. The
// loop may change the list, because it reads a copy. O(n) time and memory, even if
// it ends early; [List.Range] reads a part.
func (l *List) All() iter.Seq[string] { return l.iterate(Front) }

// Backward is [List.All] from the last element.
func (l *List) Backward() iter.Seq[string] { return l.iterate(Back) }

func (l *List) iterate(from End) iter.Seq[string] {
	return func(yield func(string) bool) {
		items := l.items.Clone()
		if from == Back {
			items.Backward()(yield)
		} else {
			items.All()(yield)
		}
	}
}

// All yields every index and value, lowest index first, up to the highest index in
// use when the loop starts. The loop may change the array. O(n).
func (a *Array) All() iter.Seq2[uint64, string] { return a.iterate(Front) }

// Backward is [Array.All] from the highest index.
func (a *Array) Backward() iter.Seq2[uint64, string] { return a.iterate(Back) }

func (a *Array) iterate(from End) iter.Seq2[uint64, string] {
	return func(yield func(uint64, string) bool) {
		start := uint64(0)
		stop, more := a.elements.Last()
		if from == Back {
			start, stop = stop, start
		}
		c, indexes := a.newCopier(a.Len()), make([]uint64, 0, iterationBatchSize)
		for more {
			indexes, more = indexes[:0], false
			for index := range a.elements.Between(start, stop) {
				more = len(indexes) == iterationBatchSize
				if more {
					start = index
					break
				}
				indexes = append(indexes, index)
			}
			for _, index := range indexes {
				if value, exists := a.elements.Get(index); exists && !yield(index, c.String(value)) {
					return
				}
			}
		}
	}
}

// All yields the entries oldest first, up to the last ID when the loop starts. The
// loop may change the stream. O(n).
func (s *Stream) All() iter.Seq[stream.Entry] { return s.iterate(stream.Range{}, stream.Range.After) }

// Backward is [Stream.All] from the newest entry.
func (s *Stream) Backward() iter.Seq[stream.Entry] {
	return s.iterate(stream.Range{}.Reverse(), stream.Range.Before)
}

func (s *Stream) iterate(order stream.Range, resume func(stream.Range, stream.ID) stream.Range) iter.Seq[stream.Entry] {
	return func(yield func(stream.Entry) bool) {
		for remaining := order.Through(s.LastID()).Limit(iterationBatchSize); ; {
			batch := s.Range(remaining)
			// An entry never changes, and its ID is never used again.
			removedCount := s.countRemoved()
			for _, entry := range batch {
				if (s.countRemoved() == removedCount || s.Has(entry.ID)) && !yield(entry) {
					return
				}
			}
			if len(batch) < iterationBatchSize {
				return
			}
			remaining = resume(remaining, batch[len(batch)-1].ID)
		}
	}
}

func (s *Stream) countRemoved() int64 { return s.Counters().EntriesAdded - int64(s.Len()) }
