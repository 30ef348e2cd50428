package keyspace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// An Item is one key of a snapshot. It is borrowed: nothing in it may be changed, or
// used after the call that receives it.
type Item struct {
	Key      string
	Value    object.Value // it may still hold fields or members that have expired
	Deadline time.Time    // zero if there is none
	Marks    Marks
}

// A Snapshot is the keyspace as it was at one instant. It is for one goroutine and one call
// of [DB.Snapshot].
type Snapshot struct {
	// Time is the instant.
	Time time.Time
	// Keys and ExpiringKeys are counts at that instant. They include keys that had
	// expired and were not yet freed, which the snapshot omits.
	Keys, ExpiringKeys int

	state *store.Snapshot
}

// ErrSnapshotSpent reports the use of a [Snapshot] after its Each has begun, or
// after [DB.Snapshot] has returned.
var ErrSnapshotSpent = store.ErrSnapshotSpent

// Snapshot calls fn with the keyspace as it is at an instant between Atomics. It
// waits for those in progress, unless ctx ends first, so it must not be called in one.
//
// Other callers are not blocked. The first change to a key that fn has not yet seen
// costs a copy of that key, which does not count against MaxBytes. One snapshot
// runs at a time, and a second waits for it.
func (db *DB) Snapshot(ctx context.Context, fn func(*Snapshot) error) error {
	return SnapshotDatabases(ctx, []*DB{db}, func(snapshots []*Snapshot) error { return fn(snapshots[0]) })
}

// SnapshotDatabases is [DB.Snapshot] for several distinct keyspaces, at one instant for all.
// So a key that nested Atomics move from one to another is in exactly one snapshot.
func SnapshotDatabases(ctx context.Context, dbs []*DB, fn func([]*Snapshot) error) error {
	stores := make([]*store.Store, len(dbs))
	for i, db := range dbs {
		if db == nil {
			return fmt.Errorf("keyspace: %w: dbs[%d] is nil", object.ErrArgument, i)
		}
		if first := slices.Index(dbs, db); first != i {
			return fmt.Errorf("keyspace: %w: dbs[%d] and dbs[%d] are the same keyspace", object.ErrArgument, first, i)
		}
		stores[i] = db.store
	}
	return store.SnapshotStores(ctx, stores, func(states []*store.Snapshot) error {
		snapshots := make([]*Snapshot, len(states))
		for i, state := range states {
			snapshots[i] = &Snapshot{state.Time.Time(), state.KeyCount, state.ExpiringCount, state}
		}
		return fn(snapshots)
	})
}

// Each calls visit with every key, in no order, until it fails or ctx is done.
// It holds no lock meanwhile, and can be called once. O(n).
func (snap *Snapshot) Each(ctx context.Context, visit func(Item) error) error {
	return snap.state.Each(ctx, adaptVisitor(visit))
}

// Preview is for a writer that must choose its format before [Snapshot.Each]. It
// calls visit, once or more, with each key that not every format can hold: a
// stream, an array, or a collection whose elements have deadlines. It costs O(n) if
// there may be any, and almost nothing otherwise.
func (snap *Snapshot) Preview(ctx context.Context, visit func(Item) error) error {
	return snap.state.Preview(ctx, needsNewerFormat, adaptVisitor(visit))
}

func needsNewerFormat(t object.Type, hasFieldDeadlines bool) bool {
	return t == object.TypeStream || t == object.TypeArray || hasFieldDeadlines
}

func adaptVisitor(visit func(Item) error) func(store.Item) error {
	return func(item store.Item) error {
		return visit(Item{item.Key, item.Value, item.Deadline.Time(), Marks(item.Marks)})
	}
}
