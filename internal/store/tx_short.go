package store

import (
	"context"
	"math/bits"

	"github.com/minium/minium/object"
)

// A short command holds the locks of its few shards from start to end, in place of key locks,
// and its operations skip locking. It starts only if no key of those shards is locked, so it
// can at any moment take its key locks without waiting. It does so, and releases the shards,
// before anything that is long, waits, or uses another shard.

const (
	maxShortKeys = 8
	// maxShortBorrowedBytes bounds the values that a short command works on between operations.
	maxShortBorrowedBytes = 2 * maxEditedInline
)

// WithKeysShort is [Scope.WithKeys] for a command that can start as a short one. Between
// operations, fn must run no user code, and only do work in proportion to what it has borrowed.
func (sc Scope) WithKeysShort(command string, mode LockMode, keys []string, fn func(tx Scope) error) error {
	if ran, err := sc.TryWithKeys(command, mode, keys, fn); ran {
		return err
	}
	return sc.WithKeys(command, mode, keys, fn)
}

// TryWithKeys is [Scope.WithKeysShort] if the command can start as a short one, and otherwise
// does nothing. As [Exclusive] it never waits for a key's lock.
func (sc Scope) TryWithKeys(command string, mode LockMode, keys []string, fn func(tx Scope) error) (ran bool, err error) {
	if sc.tx != nil || !areFewAndSmall(keys) {
		return false, nil
	}
	tx := txPool.Get().(*Tx)
	ran = tx.tryLockShards(tx.declareShort(sc.store, mode, keys))
	if ran {
		err = tx.run(command, keys, fn)
	}
	if tx.needsExclusive() {
		err = sc.WithKeys(command, Exclusive, keys, fn)
	}
	tx.recycle()
	return ran, err
}

func areFewAndSmall(keys []string) bool {
	bytes := 0
	for _, key := range keys {
		bytes += min(len(key), MaxShardLockBytes)
	}
	return len(keys) <= maxShortKeys && bytes < MaxShardLockBytes
}

// declareShort is [Tx.declare] without the sort. It returns a bit for each shard of keys, and
// overlaps the first cache misses of their look-ups.
func (tx *Tx) declareShort(st *Store, mode LockMode, keys []string) (shards uint64) {
	tx.store, tx.mode, tx.hashes = st, mode, tx.inlineHashes[:len(keys)]
	for i, key := range keys {
		hash, s := st.prefetchKey(key)
		tx.hashes[i] = hash
		shards |= 1 << (s.number % maxShards)
	}
	return shards
}

// tryLockShards makes tx a short command, unless it needs key locks from the start.
func (tx *Tx) tryLockShards(shards uint64) bool {
	st, needsKeyLocks := tx.store, false
	for rest := shards; rest != 0; rest &= rest - 1 {
		s := &st.shards[bits.TrailingZeros64(rest)]
		s.lock.Lock()
		needsKeyLocks = needsKeyLocks || s.keyLocks.AnyHeld()
	}
	tx.lockedShards = shards
	if len(tx.hashes) > 1 && st.exceedsCache() {
		for _, hash := range tx.hashes {
			st.shardOf(hash).prefetchRecord(hash)
		}
	}
	if needsKeyLocks || st.seriesIndex.HasLinks() && len(st.seriesIndex.ListLinked(tx.hashes)) > 0 {
		tx.unlockShards(nil)
	}
	return tx.isShort()
}

// isShort reports whether tx, which may be nil, holds the locks of its shards.
func (tx *Tx) isShort() bool { return tx != nil && tx.lockedShards != 0 }

// unlockShards leaves the lock of kept, which may be nil, to the caller.
func (tx *Tx) unlockShards(kept *shard) {
	for rest := tx.lockedShards; rest != 0; rest &= rest - 1 {
		if s := &tx.store.shards[bits.TrailingZeros64(rest)]; s != kept {
			s.unlock()
		}
	}
	tx.lockedShards = 0
}

// switchToKeyLocks makes a short command an ordinary one, and does nothing to any other tx,
// or to nil. An operation in progress passes its shard as kept, and then owns that lock.
func (tx *Tx) switchToKeyLocks(kept *shard) {
	if !tx.isShort() {
		return
	}
	tx.sortHashes()
	for _, hash := range tx.hashes {
		tx.store.shardOf(hash).keyLocks.TryAcquire(hash, tx.mode) // which is free
	}
	tx.unlockShards(kept)
	tx.peer.switchToKeyLocks(nil)
}

// BeginLongWork must precede work in a short command that what it has borrowed does not bound.
func (sc Scope) BeginLongWork() { sc.tx.switchToKeyLocks(nil) }

// endShort unlocks a short command and reports true, unless it needs key locks to serve waiters.
func (tx *Tx) endShort() bool {
	if len(tx.work.ready) > 0 {
		tx.switchToKeyLocks(nil)
	}
	if !tx.isShort() {
		return false
	}
	tx.unlockShards(nil)
	tx.hashes = nil // it has no key locks to release
	return true
}

// countBorrowed ends the short part of a command that has borrowed too much.
func (o *operation) countBorrowed() {
	if tx := o.tx; tx.isShort() && o.exists() {
		tx.borrowedBytes += o.bytes()
		if tx.borrowedBytes > maxShortBorrowedBytes {
			tx.switchToKeyLocks(o.shard)
		}
	}
}

// GetType is [Scope.Stat] for only the type, and counts as no use of the key.
func (sc Scope) GetType(key string) object.Type {
	if sc.tx.isShort() {
		var e entry
		e.hash = sc.store.hasher.Hash(key)
		if sc.tx.holds(e.hash) {
			sc.store.shardOf(e.hash).find(&e, key)
			if !e.exists() {
				return object.TypeNone
			}
			if !e.HasDeadline() && !e.hasFieldDeadlines() {
				return e.valueType()
			}
		}
	}
	return sc.Stat(key, Inspects).Type
}

// WithKeyPair is [Scope.WithKeysShort] for a key in each of two stores. Neither scope may be
// in a transaction. Fn gets their transactions in the same order.
func WithKeyPair(command string, scopes [2]Scope, keys [2]string, fn func(first, second Scope) error) error {
	first, second := txPool.Get().(*Tx), txPool.Get().(*Tx)
	firstShard := first.declareShort(scopes[0].store, Exclusive, keys[:1])
	secondShard := second.declareShort(scopes[1].store, Exclusive, keys[1:])
	if !areFewAndSmall(keys[:]) || !tryLockPair(first, second, firstShard, secondShard) {
		_ = lockEach(context.Background(), first, second) // only its context can fail it
	}
	err := runPair(first, second, command, keys[:], fn)
	first.recycle()
	second.recycle()
	return err
}

func tryLockPair(first, second *Tx, firstShard, secondShard uint64) bool {
	if first.store.serial > second.store.serial {
		return tryLockPair(second, first, secondShard, firstShard)
	}
	if !first.tryLockShards(firstShard) {
		return false
	}
	if !second.tryLockShards(secondShard) {
		first.unlockShards(nil)
		return false
	}
	first.peer, second.peer = second, first
	return true
}

func runPair(first, second *Tx, command string, keys []string, fn func(first, second Scope) error) error {
	defer func() { // after both are unlocked, because OnRemove may use either store
		first.store.runDeferred(&first.work)
		second.store.runDeferred(&second.work)
	}()
	defer first.release()
	defer second.release()
	defer first.endShort() // the release of second may evict
	return first.runCommand(command, keys, func(sc Scope) error { return fn(sc, second.scope()) })
}
