package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/minium/minium/internal/store/keylock"
	"github.com/minium/minium/object"
)

// A Tx holds the locks of some keys, or of all, for one goroutine. It is an Atomic of
// the user's, or one command on several keys.
type Tx struct {
	store        *Store
	group        *txGroup // nil unless it spans several stores
	hashes       []uint64 // of the locked keys; sorted unless it is short
	inlineHashes [maxShortKeys]uint64
	extraHashes  []uint64 // of keys that were locked to serve waiters
	now          object.Instant
	err          error // after it, every write is refused
	work         deferredWork
	addedBytes   int64 // by the writes that grew a key
	freedBytes   int64 // by those that shrank one

	// These are about a short command.
	lockedShards  uint64 // a bit for each
	borrowedBytes int64
	peer          *Tx // its part in another store, if any

	mode       keylock.Mode
	holdsAll   bool
	isAtomic   bool
	isDone     bool
	hasChanged bool
	noTouch    bool
	// defersEviction says that nothing could be evicted, so that later writes do not go
	// through all of the locked keys again.
	defersEviction bool
	// skippedAdmission says that the first write added nothing, and so was not checked.
	skippedAdmission bool

	// The rest is about the command on several keys that is running, if any.
	scratch         scratchStack
	reservedBytes   int64
	started         time.Duration // when it reached something that could make it slow
	commandAdmitted bool
	inCommand       bool // it will log itself
	isTiming        bool
}

// The modes of [Scope.WithKeys].
const (
	Shared    = keylock.Shared
	Exclusive = keylock.Exclusive
)

// A LockMode is [Shared] or [Exclusive].
type LockMode = keylock.Mode

func (tx *Tx) scope() Scope { return Scope{tx.store, tx} }

func (tx *Tx) declare(st *Store, mode keylock.Mode, keys []string) {
	tx.store, tx.mode = st, mode
	tx.hashes = slices.Grow(tx.inlineHashes[:0], len(keys))
	for _, key := range keys {
		tx.hashes = append(tx.hashes, st.hasher.Hash(key))
	}
	tx.sortHashes()
}

func (tx *Tx) sortHashes() {
	slices.Sort(tx.hashes)
	tx.hashes = slices.Compact(tx.hashes)
}

// isAdmitted reports whether writes skip admission. Nothing rolls back, so a
// transaction that has made a change must be able to finish.
func (tx *Tx) isAdmitted() bool {
	return tx.hasChanged || tx.commandAdmitted || tx.group != nil && tx.group.hasChanged()
}

func (tx *Tx) countCommit(addedBytes int64, event Event) {
	tx.addedBytes += max(addedBytes, 0)
	tx.freedBytes += max(-addedBytes, 0)
	tx.hasChanged = tx.hasChanged || event != ""
}

// Atomic runs fn with keys locked, in tx, which must be new.
func (st *Store) Atomic(tx *Tx, keys []string, fn func(Scope) error) error {
	st.openAtomics.Add(1)
	defer st.openAtomics.Add(-1)
	tx.declare(st, keylock.Exclusive, keys)
	_ = tx.lockKeys(context.Background()) // only its context can fail it
	return tx.runAtomic(fn)
}

// AtomicAll is [Store.Atomic] for every key.
func (st *Store) AtomicAll(tx *Tx, fn func(Scope) error) error {
	st.openAtomics.Add(1)
	defer st.openAtomics.Add(-1)
	tx.lockAll(st)
	return tx.runAtomic(fn)
}

func (tx *Tx) runAtomic(fn func(Scope) error) error {
	tx.isAtomic = true
	return tx.run("", nil, func(sc Scope) error {
		sc.Now()
		return fn(sc)
	})
}

// HasOpenAtomic reports whether an Atomic is running, or waiting for its keys.
func (st *Store) HasOpenAtomic() bool { return st.openAtomics.Load() > 0 }

// InTransaction reports whether the scope is that of a [Tx].
func (sc Scope) InTransaction() bool { return sc.tx != nil }

func (tx *Tx) end() {
	tx.release()
	tx.store.runDeferred(&tx.work)
}

// release serves the waiters of the keys that have changed, and only then releases the locks.
func (tx *Tx) release() {
	st := tx.store
	tx.isDone = true
	isUnlocked := tx.endShort()
	tx.endCommand(0)
	if !isUnlocked {
		tx.serveAndUnlock()
	}
	if tx.now != 0 {
		st.scheduleSweep(tx.now)
	}
	if tx.addedBytes > 0 && st.bytesOverLimit() > 0 { // its own keys could not be evicted until now
		st.evictAfterWrite(tx.addedBytes, 0, 0, &tx.work)
	}
	st.resumeEviction(&tx.work)
	switch {
	case !tx.isAtomic || tx.addedBytes <= tx.freedBytes:
	case tx.skippedAdmission:
		st.checkOverHeadroom()
	case st.exceedsHeadroom():
		st.resetBaseline()
	}
}

func (tx *Tx) holds(hash uint64) bool {
	if tx.holdsAll {
		return true
	}
	if len(tx.hashes) <= len(tx.inlineHashes) && slices.Contains(tx.hashes, hash) {
		return true
	}
	_, found := slices.BinarySearch(tx.hashes, hash)
	return found || slices.Contains(tx.extraHashes, hash)
}

// Holds reports whether the transaction has locked key. The retry of a waiter may
// lack some of its keys.
func (sc Scope) Holds(key string) bool { return sc.tx.holds(sc.store.hasher.Hash(key)) }

func (sc Scope) holdsAll() bool { return sc.tx != nil && sc.tx.holdsAll }

func (tx *Tx) checkAccess(key string, hash uint64, writes bool) error {
	switch {
	case tx.isDone:
		return tx.store.wrapError(key, ErrTxDone)
	case !tx.holds(hash):
		return tx.abort(tx.store.wrapError(key, ErrUndeclared))
	case writes:
		return tx.err
	}
	return nil
}

// abort refuses every later write, and has the transaction return its first error.
func (tx *Tx) abort(err error) error {
	tx.err = cmp.Or(tx.err, err)
	if tx.group != nil {
		tx.group.abort(err)
	}
	return err
}

// checkAllKeys returns an error unless the scope may use any key.
func (sc Scope) checkAllKeys(command string) error {
	switch {
	case sc.tx == nil:
	case sc.tx.isDone:
		return ErrTxDone
	case !sc.tx.holdsAll:
		return sc.tx.abort(fmt.Errorf("keyspace: %s needs AtomicAll: it uses keys that are %w", command, ErrUndeclared))
	}
	return nil
}

// txPool has transactions that never reach a user, who could keep one past its end.
var txPool = sync.Pool{New: func() any { return new(Tx) }}

func (tx *Tx) recycle() {
	*tx = Tx{}
	txPool.Put(tx)
}

// WithKeys runs a command on several keys, in the scope's transaction or a new one. A
// command with no name is always fast, and is not timed.
//
// Only an exclusive lock may purge a key's expired fields. If a [Shared] command finds any, that
// read fails, and fn runs a second time as [Exclusive].
func (sc Scope) WithKeys(command string, mode LockMode, keys []string, fn func(tx Scope) error) error {
	return sc.withKeysContext(context.Background(), command, mode, keys, fn)
}

func (sc Scope) withKeysContext(ctx context.Context, command string, mode LockMode, keys []string, fn func(tx Scope) error) error {
	if sc.tx != nil {
		for _, key := range keys {
			if err := sc.tx.checkAccess(key, sc.store.hasher.Hash(key), false); err != nil {
				return err
			}
		}
		return sc.tx.runCommand(command, keys, fn)
	}
	tx := txPool.Get().(*Tx)
	tx.declare(sc.store, mode, keys)
	err := tx.lockKeys(ctx)
	if err == nil {
		err = tx.run(command, keys, fn)
	}
	needsExclusive := tx.needsExclusive()
	tx.recycle()
	if needsExclusive {
		return sc.withKeysContext(ctx, command, Exclusive, keys, fn)
	}
	return err
}

var errNeedsExclusive = errors.New("the key has expired fields, which a shared lock cannot purge")

func (tx *Tx) needsExclusive() bool {
	return tx.err != nil && errors.Is(tx.err, errNeedsExclusive)
}

// run runs fn as the whole of a transaction that has its locks, and ends it. The name and keys
// are those of [Scope.WithKeys].
func (tx *Tx) run(name string, keys []string, fn func(Scope) error) error {
	defer tx.end()
	if name != "" {
		tx.beginTimedCommand(len(keys))
		defer tx.endTimedCommand(name, keys)
	}
	err := fn(tx.scope())
	if tx.err != nil {
		return tx.err
	}
	return err
}

// WithAllKeys is [Scope.WithKeys] for a command that may use any key. Keys are for the
// slow log.
func (sc Scope) WithAllKeys(command string, keys []string, fn func(tx Scope) error) error {
	if sc.tx == nil {
		tx := new(Tx)
		tx.lockAll(sc.store)
		return tx.run("", nil, func(sc Scope) error { return sc.WithAllKeys(command, keys, fn) })
	}
	if err := sc.checkAllKeys(command); err != nil {
		return err
	}
	return sc.tx.runCommand(command, keys, func(sc Scope) error {
		sc.startTiming()
		return fn(sc)
	})
}

func (tx *Tx) runCommand(name string, keys []string, fn func(Scope) error) error {
	scratchLength, wasAdmitted := tx.scratch.length, tx.commandAdmitted
	defer func() {
		tx.endCommand(scratchLength)
		tx.commandAdmitted = wasAdmitted
	}()
	if name != "" && !tx.inCommand {
		tx.beginTimedCommand(len(keys))
		defer tx.endTimedCommand(name, keys)
	}
	return fn(tx.scope())
}

func (tx *Tx) endCommand(scratchLength int) {
	tx.scratch.truncate(scratchLength)
	if tx.reservedBytes != 0 {
		tx.store.reservations.release(tx.reservedBytes)
		tx.reservedBytes = 0
	}
}
