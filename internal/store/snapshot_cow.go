package store

import (
	"iter"
	"slices"
	"sync"

	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/object"
)

// A snapshotState is the part of a [Snapshot] that writers see. They give it the
// pre-image of each key that they change before the walk has reached it.
//
// A heap value is borrowed rather than copied, and a writer that finds it borrowed
// edits a clone. So the snapshot's reader holds no lock, and no writer waits for it.
type snapshotState struct {
	instant object.Instant

	mu        sync.Mutex
	preImages []recordBatch
	borrowed  map[object.Value]struct{} // nil once the snapshot is discarded
}

func (s *shard) isSaved(e *entry) bool { return record.Header(e.data[0]).Epoch() == s.epoch }

// markSaved reports whether the record was unsaved until now.
func (s *shard) markSaved(e *entry) bool {
	if s.isSaved(e) {
		return false
	}
	record.FlipEpoch(e.data)
	return true
}

// copyBeforeWrite must precede any change or move of a record during a snapshot.
func (s *shard) copyBeforeWrite(e *entry) {
	if s.markSaved(e) && !e.isExpired(s.snapshot.instant) {
		s.snapshot.addPreImage(e, s.findSharedNames(e))
	}
}

func (state *snapshotState) addPreImage(e *entry, names sharedNames) {
	state.mu.Lock()
	defer state.mu.Unlock()
	if state.borrowed == nil {
		return
	}
	// One batch for all would stall the writers each time that it doubled.
	if n := len(state.preImages); n == 0 || len(state.preImages[n-1].records) >= recordBatchBytes {
		state.preImages = append(state.preImages, recordBatch{})
	}
	state.preImages[len(state.preImages)-1].add(e, names)
	if e.isHeap() {
		state.borrowed[e.page.value] = struct{}{}
	}
}

func (state *snapshotState) takePreImages() (preImages []recordBatch) {
	state.mu.Lock()
	defer state.mu.Unlock()
	preImages, state.preImages = state.preImages, nil
	return preImages
}

// peekPreImages can be read while more are added, because batches grow only at their ends.
func (state *snapshotState) peekPreImages() []recordBatch {
	state.mu.Lock()
	defer state.mu.Unlock()
	return slices.Clone(state.preImages)
}

func (state *snapshotState) borrow(value object.Value) {
	state.mu.Lock()
	defer state.mu.Unlock()
	state.borrowed[value] = struct{}{}
}

func (state *snapshotState) isBorrowed(value object.Value) bool {
	state.mu.Lock()
	defer state.mu.Unlock()
	_, isBorrowed := state.borrowed[value]
	return isBorrowed
}

func (state *snapshotState) endBorrow(value object.Value) {
	state.mu.Lock()
	defer state.mu.Unlock()
	delete(state.borrowed, value)
}

// discard ends every borrow, and drops the pre-images that come from now on.
func (state *snapshotState) discard() {
	state.mu.Lock()
	defer state.mu.Unlock()
	state.preImages, state.borrowed = nil, nil
}

// recordBatchBytes is about how much a snapshot copies under a shard's lock.
const recordBatchBytes = 64 << 10

// A recordBatch holds copies of records, end to end.
type recordBatch struct {
	records    []byte
	heapValues []object.Value // of the records in [record.FormHeap], in order
	names      []sharedNames  // of those whose form may share names
}

type savedRecord struct {
	record.Layout
	data      []byte
	heapValue object.Value
	names     sharedNames
}

func (r *savedRecord) isSelected(filter Filter) bool {
	if r.heapValue != nil {
		return filter(r.heapValue.Type(), r.BodyLength() > 0)
	}
	return filter(objectOps.TypeOf(r.Form()), r.Form().IsTimed())
}

func (b *recordBatch) add(e *entry, names sharedNames) {
	b.records = append(b.records, e.data[:e.Size()]...)
	if e.isHeap() {
		b.heapValues = append(b.heapValues, e.page.value)
	} else if mayShareNames(e.Form()) {
		b.names = append(b.names, names)
	}
}

func (b *recordBatch) all() iter.Seq[savedRecord] {
	return func(yield func(savedRecord) bool) {
		for data, heapValues, names := b.records, b.heapValues, b.names; len(data) > 0; {
			saved := savedRecord{Layout: record.Decode(data), data: data}
			data = data[saved.Size():]
			if saved.Form() == record.FormHeap {
				saved.heapValue, heapValues = heapValues[0], heapValues[1:]
			} else if mayShareNames(saved.Form()) {
				saved.names, names = names[0], names[1:]
			}
			if !yield(saved) {
				return
			}
		}
	}
}

func (b *recordBatch) reset() {
	clear(b.heapValues)
	*b = recordBatch{b.records[:0], b.heapValues[:0], b.names[:0]}
}
