package store

import (
	"context"
	"slices"
	"time"

	"github.com/minium/minium/internal/store/keylock"
)

// A caller that needs several locks holds none of them while it waits, so that no caller
// is blocked behind the lock of a key that they do not use. Only after this many
// attempts does it count as starved, and queue for all of them.
const maxOptimisticAttempts = 32

// initialLockTimeout bounds how long a starved caller holds some locks while it waits for
// others, whose holder may be about to use one of the first. It doubles until it suffices.
const initialLockTimeout = 10 * time.Millisecond

func (st *Store) tryLockKey(hash uint64, mode keylock.Mode) bool {
	s := st.shardOf(hash)
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.keyLocks.TryAcquire(hash, mode)
}

func (st *Store) lockKey(ctx context.Context, hash uint64, mode keylock.Mode) error {
	s := st.shardOf(hash)
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.keyLocks.Acquire(ctx, &s.lock, hash, mode)
}

func (st *Store) unlockKeys(hashes ...uint64) {
	for _, hash := range hashes {
		s := st.shardOf(hash)
		s.lock.Lock()
		s.keyLocks.Release(hash)
		s.lock.Unlock()
	}
}

// lockHashes locks tx.hashes, or none if ctx ends first.
func (tx *Tx) lockHashes(ctx context.Context) error {
	for timeout := initialLockTimeout; ; timeout *= 2 {
		busy := tx.tryLockKeys(-1)
		for attempt := 0; busy >= 0 && attempt < maxOptimisticAttempts; attempt++ {
			if err := tx.store.lockKey(ctx, tx.hashes[busy], tx.mode); err != nil {
				return err
			}
			busy = tx.tryLockKeys(busy)
		}
		if busy < 0 || tx.lockKeysInOrder(ctx, timeout) {
			return nil
		}
	}
}

// tryLockKeys locks all keys but the one at index held, which is locked already, and
// returns -1. Otherwise it unlocks all, and returns the index of one that is busy.
func (tx *Tx) tryLockKeys(held int) (busy int) {
	for i, hash := range tx.hashes {
		if i != held && !tx.store.tryLockKey(hash, tx.mode) {
			tx.store.unlockKeys(tx.hashes[:i]...)
			if held > i {
				tx.store.unlockKeys(tx.hashes[held])
			}
			return i
		}
	}
	return -1
}

func (tx *Tx) lockKeysInOrder(ctx context.Context, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for i, hash := range tx.hashes {
		if tx.store.lockKey(ctx, hash, tx.mode) != nil {
			tx.store.unlockKeys(tx.hashes[:i]...)
			return false
		}
	}
	return true
}

func (tx *Tx) declareAll(st *Store) { tx.store, tx.mode, tx.holdsAll = st, keylock.Exclusive, true }

func (tx *Tx) lockAll(st *Store) {
	tx.declareAll(st)
	_ = lockEach(context.Background(), tx) // only its context can fail it
}

func (tx *Tx) unlock() {
	if tx.holdsAll {
		unlockAllKeys(tx.store.shards)
	}
	tx.store.unlockKeys(tx.hashes...)
	tx.store.unlockKeys(tx.extraHashes...)
}

// lockAllKeys locks the keys of every store, unless ctx ends first.
func lockAllKeys(ctx context.Context, stores ...*Store) error {
	txs := make([]*Tx, len(stores))
	for i, st := range stores {
		txs[i] = new(Tx)
		txs[i].declareAll(st)
	}
	return lockEach(ctx, txs...)
}

// lockEach locks what transactions on distinct stores have declared, or nothing if ctx ends
// first. It waits for a moment at which all of that is free. If other transactions overlap
// without end, it blocks new ones, but only up to a timeout: one of them may be what a running
// transaction waits for.
func lockEach(ctx context.Context, txs ...*Tx) error {
	for timeout := initialLockTimeout; ; {
		for range maxOptimisticAttempts {
			waitForHolder := tryLockEach(txs)
			if waitForHolder == nil {
				return nil
			}
			if err := waitForHolder(ctx); err != nil {
				return err
			}
		}
		switch busy := lockEachInOrder(ctx, txs, timeout); {
		case busy < 0:
			return nil
		case busy == 0:
			timeout *= 2
		default:
			// Its transaction may be waiting to nest one in a store that was locked before it.
			// More time would not help then, but the opposite order does.
			txs = slices.Concat(txs[busy:busy+1], txs[:busy], txs[busy+1:])
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// tryLockEach is [Tx.tryLock] for all of txs or none.
func tryLockEach(txs []*Tx) (waitForHolder func(context.Context) error) {
	for i, tx := range txs {
		waitForHolder = tx.tryLock()
		if waitForHolder != nil {
			unlockEach(txs[:i])
			break
		}
	}
	return waitForHolder
}

// tryLock locks what tx has declared and returns nil, or else returns a function that waits
// for a lock that prevented it.
func (tx *Tx) tryLock() (waitForHolder func(context.Context) error) {
	if tx.holdsAll {
		busy := tx.store.tryLockAllKeys()
		if busy == nil {
			return nil
		}
		return func(ctx context.Context) error {
			busy.lock.Lock()
			defer busy.lock.Unlock()
			return busy.keyLocks.WaitForAny(ctx, &busy.lock)
		}
	}
	if tx.lockKeys(canceledContext) == nil {
		return nil
	}
	return func(ctx context.Context) error {
		err := tx.lockKeys(ctx)
		if err == nil {
			tx.unlock()
		}
		return err
	}
}

// canceledContext makes a call that would wait for a lock fail instead.
var canceledContext = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// tryLockAllKeys returns nil, or else a shard in which a key is locked.
func (st *Store) tryLockAllKeys() (busy *shard) {
	for i := range st.shards {
		s := &st.shards[i]
		s.lock.Lock()
		defer s.lock.Unlock()
		if s.keyLocks.AnyHeld() {
			return s
		}
	}
	for i := range st.shards {
		s := &st.shards[i]
		_ = s.keyLocks.AcquireAll(context.Background(), &s.lock) // which is free
	}
	return nil
}

// lockEachInOrder returns -1, or else unlocks all and returns the index of the transaction
// that timed out.
func lockEachInOrder(ctx context.Context, txs []*Tx, timeout time.Duration) (busy int) {
	for i, tx := range txs {
		if !tx.lockWithTimeout(ctx, timeout) {
			unlockEach(txs[:i])
			return i
		}
	}
	return -1
}

func (tx *Tx) lockWithTimeout(ctx context.Context, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if tx.holdsAll {
		return tx.store.lockAllKeysInOrder(ctx)
	}
	return tx.lockKeys(ctx) == nil
}

func (st *Store) lockAllKeysInOrder(ctx context.Context) bool {
	for i := range st.shards {
		s := &st.shards[i]
		s.lock.Lock()
		err := s.keyLocks.AcquireAll(ctx, &s.lock)
		s.lock.Unlock()
		if err != nil {
			unlockAllKeys(st.shards[:i])
			return false
		}
	}
	return true
}

func unlockEach(txs []*Tx) {
	for _, tx := range txs {
		tx.unlock()
	}
}

func unlockStores(stores []*Store) {
	for _, st := range stores {
		unlockAllKeys(st.shards)
	}
}

func unlockAllKeys(shards []shard) {
	for i := range shards {
		s := &shards[i]
		s.lock.Lock()
		s.keyLocks.ReleaseAll()
		s.lock.Unlock()
	}
}
