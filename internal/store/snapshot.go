package store

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// An Item is one key of a snapshot. It is valid only during the call that receives it.
type Item struct {
	Key      string
	Value    object.Value
	Deadline object.Instant
	Marks    Marks
}

// A Snapshot is the store as it was at one instant. It serves one goroutine.
//
// Starting it flips every shard's epoch, which makes all records look unsaved. A record
// is copied out, and marked as saved, when the walk reaches it or just before it first
// changes or moves, whichever comes first.
type Snapshot struct {
	Time object.Instant
	// The counts include keys that had expired and were not yet freed.
	KeyCount, ExpiringCount int

	store   *Store
	state   *snapshotState
	walk    storeWalk
	isSpent bool
	scratch scratchValue
	key     record.KeyBuffer
}

// SnapshotStores calls fn with distinct stores as they are at an instant when no key of
// any is locked.
func SnapshotStores(ctx context.Context, stores []*Store, fn func([]*Snapshot) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Every caller takes the turns in the same order, so that two cannot deadlock.
	for _, st := range slices.SortedFunc(slices.Values(stores), compareAddresses) {
		select {
		case st.snapshotTurn <- struct{}{}:
			defer func() { <-st.snapshotTurn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	snapshots, err := startSnapshots(ctx, stores)
	if err != nil {
		return err
	}
	for _, snap := range snapshots {
		defer snap.end()
	}
	for _, st := range stores {
		var work deferredWork
		st.resumeEviction(&work)
		st.runDeferred(&work)
	}
	return fn(snapshots)
}

func compareAddresses(a, b *Store) int {
	return cmp.Compare(reflect.ValueOf(a).Pointer(), reflect.ValueOf(b).Pointer())
}

func startSnapshots(ctx context.Context, stores []*Store) (snapshots []*Snapshot, err error) {
	if err := lockAllKeys(ctx, stores...); err != nil {
		return nil, err
	}
	defer unlockStores(stores)
	for _, st := range stores {
		now := st.clock.Now()
		snap := &Snapshot{Time: now, store: st, state: &snapshotState{instant: now, borrowed: map[object.Value]struct{}{}}}
		st.inspectShards(func(s *shard) {
			s.snapshot, s.epoch = snap.state, !s.epoch
			snap.KeyCount += int(s.totals.keyCount)
			snap.ExpiringCount += int(s.totals.expiringCount)
		})
		snapshots = append(snapshots, snap)
	}
	return snapshots, nil
}

// Each calls visit with every key, holding no lock, until it fails or ctx ends.
func (snap *Snapshot) Each(ctx context.Context, visit func(Item) error) error {
	if snap.isSpent {
		return ErrSnapshotSpent
	}
	snap.isSpent = true
	var walked recordBatch
	for !snap.walk.isDone(snap.store) {
		walked.reset()
		snap.walk.step(snap.store, nil, func(s *shard, e entry) {
			if s.markSaved(&e) && !e.isExpired(snap.Time) {
				walked.add(&e, s.findSharedNames(&e))
				if e.isHeap() {
					snap.state.borrow(e.page.value)
				}
			}
		})
		for _, batch := range append(snap.state.takePreImages(), walked) {
			if err := snap.visitBatch(ctx, &batch, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// visitBatch returns each borrowed value as soon as it has been visited.
func (snap *Snapshot) visitBatch(ctx context.Context, batch *recordBatch, visit func(Item) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for saved := range batch.all() {
		if err := visit(snap.open(&saved)); err != nil {
			return err
		}
		if saved.heapValue != nil {
			snap.state.endBorrow(saved.heapValue)
		}
	}
	return nil
}

func (snap *Snapshot) open(saved *savedRecord) Item {
	value := saved.heapValue
	if value == nil {
		value = snap.scratch.openInline(snap.store.factory, saved.Form(), saved.Body(saved.data), saved.names, 0, false)
	}
	return Item{unsafeconv.String(saved.Key(saved.data, &snap.key)), value, saved.Deadline, saved.Marks()}
}

// A Filter selects keys by their type and by whether their fields have deadlines.
type Filter func(t object.Type, hasFieldDeadlines bool) bool

// Preview calls visit, once or more, with each key that filter selects. It must precede
// [Snapshot.Each], and skips the shards that have no such key.
func (snap *Snapshot) Preview(ctx context.Context, filter Filter, visit func(Item) error) error {
	if snap.isSpent {
		return ErrSnapshotSpent
	}
	visitSelected := func(batch *recordBatch) error {
		for saved := range batch.all() {
			if saved.isSelected(filter) {
				if err := visit(snap.open(&saved)); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	}
	// Nothing is marked or borrowed here: whoever changes a key saves it first, and no
	// borrow ends before Each.
	var walked recordBatch
	for walk := (storeWalk{}); !walk.isDone(snap.store); {
		walked.reset()
		walk.step(snap.store, filter, func(s *shard, e entry) {
			if !s.isSaved(&e) && filter(e.valueType(), e.hasFieldDeadlines()) && !e.isExpired(snap.Time) {
				walked.add(&e, s.findSharedNames(&e))
			}
		})
		if err := visitSelected(&walked); err != nil {
			return err
		}
	}
	for _, batch := range snap.state.peekPreImages() {
		if err := visitSelected(&batch); err != nil {
			return err
		}
	}
	return nil
}

// end finishes the walk if the reader did not, because the next snapshot needs every
// record marked.
func (snap *Snapshot) end() {
	snap.isSpent = true
	snap.state.discard()
	for !snap.walk.isDone(snap.store) {
		snap.walk.step(snap.store, nil, func(s *shard, e entry) { s.markSaved(&e) })
	}
	snap.store.inspectShards(func(s *shard) { s.snapshot = nil })
}

// A storeWalk passes every record that stays where it is, holding a lock only briefly.
type storeWalk struct {
	shard     int
	pages     pageWalk
	isStarted bool // in that shard
}

func (w *storeWalk) isDone(st *Store) bool { return w.shard == len(st.shards) }

// step visits some pages of one shard, or skips it if filter selects none of its keys.
func (w *storeWalk) step(st *Store, filter Filter, visit func(*shard, entry)) {
	s := &st.shards[w.shard]
	s.lock.Inspect()
	defer s.lock.EndInspect()
	if !w.isStarted {
		w.pages, w.isStarted = s.pages.startWalk(), true
	}
	for bytes := int64(0); bytes < recordBatchBytes; {
		p := w.pages.next(&s.pages)
		if p == nil || bytes == 0 && filter != nil && !s.mayHaveSelected(filter) {
			*w = storeWalk{shard: w.shard + 1}
			return
		}
		for c := (cursor{page: p}); c.next(); {
			visit(s, c.entry)
		}
		bytes += int64(p.usedBytes) + pageStructBytes
	}
}

func (s *shard) mayHaveSelected(filter Filter) bool {
	for t := range object.Type(object.TypeCount) {
		if s.totals.getType(t).keyCount > 0 && filter(t, s.totals.timedFieldsCount > 0) {
			return true
		}
	}
	return false
}
