package keyspace

import (
	"slices"

	"github.com/minium/minium/internal/store"
)

// A Watch detects changes to keys, for optimistic concurrency: read with no lock
// held, and write only if what was read is still current. Expiry and eviction count
// as changes. It is for one goroutine, which must [Watch.Close] it.
type Watch struct {
	db    *DB
	state store.Watch
}

// Watch starts to watch keys. WATCH, O(1) for each.
func (db *DB) Watch(keys ...string) *Watch {
	w := &Watch{db: db}
	w.state.Init(db.store)
	w.Add(keys...)
	return w
}

// Add watches more keys. WATCH, O(1) for each.
func (w *Watch) Add(keys ...string) {
	for _, key := range keys {
		w.state.Add(key)
	}
}

// Changed reports whether a watched key has changed. O(1) for each.
func (w *Watch) Changed() bool { return w.Atomic(nil, func(*Tx) error { return nil }) != nil }

// Atomic is [DB.Atomic] on keys and the watched keys, unless one of those has
// changed: then it returns [ErrChanged] and does not run fn. EXEC.
func (w *Watch) Atomic(keys []string, fn func(tx *Tx) error) error {
	return w.db.Atomic(slices.Concat(keys, w.state.Keys()), w.withChangeCheck(fn))
}

// AtomicAll is to [DB.AtomicAll] as [Watch.Atomic] is to [DB.Atomic].
func (w *Watch) AtomicAll(fn func(tx *Tx) error) error { return w.db.AtomicAll(w.withChangeCheck(fn)) }

func (w *Watch) withChangeCheck(fn func(tx *Tx) error) func(tx *Tx) error {
	return func(tx *Tx) error {
		if err := w.state.Check(tx.engine); err != nil {
			return err
		}
		return fn(tx)
	}
}

// Close clears the keys and their changes. The Watch may be used again. UNWATCH.
func (w *Watch) Close() { w.state.Reset() }
