package store

// deferredWork is what a commit leaves for when the shard's lock is released.
type deferredWork struct {
	// ready has the keys whose waiters must be served before the key's lock is released.
	ready []*observers
	// removals are reported once no lock at all is held.
	removals []removal
}

type removal struct {
	key   string
	event Event
}

// runDeferred reports the removals. It needs no lock held.
func (st *Store) runDeferred(work *deferredWork) {
	for _, r := range work.removals {
		st.onRemove(r.key, r.event)
	}
	work.removals = nil
}

// selectWork returns the transaction's deferred work, or outside one own.
func (sc Scope) selectWork(own *deferredWork) *deferredWork {
	if sc.tx != nil {
		return &sc.tx.work
	}
	return own
}
