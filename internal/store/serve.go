package store

import (
	"slices"

	"github.com/minium/minium/internal/store/keylock"
	"github.com/minium/minium/object"
)

// serveAndRelease serves the waiters of the one key that an operation has locked.
func (st *Store) serveAndRelease(hash uint64, work *deferredWork) {
	tx := txPool.Get().(*Tx)
	tx.store, tx.mode, tx.hashes = st, keylock.Exclusive, append(tx.inlineHashes[:0], hash)
	tx.work, *work = *work, deferredWork{}
	tx.end()
	tx.recycle()
}

// serveAndUnlock runs the attempts of waiters in a transaction of their own, which
// takes over the locks of tx.
func (tx *Tx) serveAndUnlock() {
	if len(tx.work.ready) == 0 {
		tx.unlock()
		return
	}
	server := txPool.Get().(*Tx)
	server.store, server.mode, server.hashes, server.holdsAll, server.work = tx.store, tx.mode, tx.hashes, tx.holdsAll, tx.work
	defer func() {
		server.signalUnserved()
		server.unlock()
		tx.work, tx.now, tx.addedBytes = server.work, max(tx.now, server.now), tx.addedBytes+server.addedBytes
		server.recycle()
	}()
	for len(server.work.ready) > 0 { // serving one waiter may ready another key
		server.serveKey(server.work.ready[0])
		server.work.ready = server.work.ready[1:]
	}
}

// signalUnserved has waiters retry by themselves if the user's clock panicked while they
// were being served.
func (tx *Tx) signalUnserved() {
	for _, o := range tx.work.ready {
		s := tx.store.shardOf(o.hash)
		s.lock.Inspect()
		o.isReady = false
		for _, q := range o.queues {
			q.signalFirst()
		}
		s.lock.EndInspect()
	}
	tx.work.ready = nil
}

func (tx *Tx) serveKey(o *observers) {
	s := tx.store.shardOf(o.hash)
	s.lock.Inspect()
	o.isReady = false
	for _, q := range o.queues {
		q.next = q.waiters.Front()
	}
	for w, q := o.takeNextWaiter(); w != nil; w, q = o.takeNextWaiter() {
		s.lock.EndInspect()
		failed := tx.retryWaiter(w)
		s.lock.Inspect()
		if failed && q.class != "" {
			q.next = nil
		}
	}
	s.lock.EndInspect()
}

// takeNextWaiter returns the earliest waiter whom the key's type concerns, or nil.
func (o *observers) takeNextWaiter() (*Waiter, *waitQueue) {
	var first queuedWaiter
	var queue *waitQueue
	for _, q := range o.queues {
		if q.next == nil || q.valueType != object.TypeNone && q.valueType != o.valueType {
			continue
		}
		if candidate := q.next.Value.(queuedWaiter); queue == nil || candidate.arrival < first.arrival {
			first, queue = candidate, q
		}
	}
	if queue != nil {
		queue.next = queue.next.Next()
	}
	return first.waiter, queue
}

// retryWaiter reports whether w's attempt ran in full and found nothing. It never waits
// for a lock: a waiter that lacks one is signalled, and waits for it by itself.
func (tx *Tx) retryWaiter(w *Waiter) (failed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isOver || w.ctx.Err() != nil {
		return false
	}
	defer tx.releaseExtraKeys(len(tx.extraHashes))
	if !tx.tryLockExtraKeys(w.ExtraKeys) {
		w.signal()
		return false
	}
	holdsAllKeys := tx.tryLockExtraKeys(w.Keys)
	tx.hasChanged = false // each attempt is admitted by itself
	var done bool
	err := tx.runCommand("", nil, func(sc Scope) (err error) {
		done, err = w.Attempt(sc, true)
		return err
	})
	switch {
	case done || err != nil:
		tx.store.dequeue(w, err, false)
		return false
	case !holdsAllKeys:
		w.signal()
	}
	return holdsAllKeys
}

// tryLockExtraKeys locks as many of keys as are free, and reports whether it holds all.
func (tx *Tx) tryLockExtraKeys(keys []string) (holdsAll bool) {
	holdsAll = true
	for _, key := range keys {
		switch hash := tx.store.hasher.Hash(key); {
		case tx.holds(hash):
		case tx.store.tryLockKey(hash, keylock.Exclusive):
			tx.extraHashes = append(tx.extraHashes, hash)
		default:
			holdsAll = false
		}
	}
	return holdsAll
}

// releaseExtraKeys unlocks the extra keys from an index on, except those that have
// become ready.
func (tx *Tx) releaseExtraKeys(from int) {
	kept := slices.DeleteFunc(tx.extraHashes[from:], func(hash uint64) bool {
		isReady := slices.ContainsFunc(tx.work.ready, func(o *observers) bool { return o.hash == hash })
		if !isReady {
			tx.store.unlockKeys(hash)
		}
		return !isReady
	})
	tx.extraHashes = tx.extraHashes[:from+len(kept)]
}
