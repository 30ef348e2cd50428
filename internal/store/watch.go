package store

import (
	"sync/atomic"

	"github.com/minium/minium/object"
)

// A Watch notices changes to keys. It is for one goroutine.
type Watch struct {
	store   *Store
	keys    []string
	changed atomic.Bool
}

// Init must come first.
func (w *Watch) Init(st *Store) { w.store = st }

// Keys aliases the watched keys.
func (w *Watch) Keys() []string { return w.keys }

// Add watches one more key.
func (w *Watch) Add(key string) {
	// Opening it for writing removes what has expired already, which is no change.
	var o operation
	o.init(w.store.Scope(), &Op{Key: key, Flags: Inspects | OmitsValue, Cost: Cost{Elements: 1}}, modeWriteMeta)
	if o.begin() != nil {
		return // no such key can exist
	}
	defer o.finish()
	_ = o.open() // it adds nothing and accepts any type
	if o.hasExpiredFields {
		o.load()
		o.commitResult(Result{})
	}
	observers := o.shard.observe(key, o.hash)
	if _, isWatched := observers.watches[w]; !isWatched {
		if observers.watches == nil {
			observers.watches = map[*Watch]struct{}{}
		}
		observers.watches[w] = struct{}{}
		w.keys = append(w.keys, observers.key)
	}
}

// Check returns [ErrChanged] if a key has changed. Tx must hold the watched keys.
func (w *Watch) Check(tx Scope) error {
	for _, key := range w.keys {
		tx.Measure(key, func(object.Value, Footprint) {}) // which notices an expired key or field
	}
	if w.changed.Load() {
		return ErrChanged
	}
	return nil
}

// Reset forgets the keys and their changes.
func (w *Watch) Reset() {
	for _, key := range w.keys {
		s := w.store.shardOf(w.store.hasher.Hash(key))
		s.lock.Inspect()
		if o := s.observers[key]; o != nil {
			delete(o.watches, w)
			s.dropIfUnused(o)
		}
		s.lock.EndInspect()
	}
	w.keys = nil
	w.changed.Store(false)
}
