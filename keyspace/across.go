package keyspace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Locks say what [AtomicAcross] locks in one keyspace.
type Locks struct {
	DB      *DB
	Keys    []string
	AllKeys bool   // as in [DB.AtomicAll]
	Watch   *Watch // of DB, or nil; as in [Watch.Atomic]
}

// AtomicAcross is [DB.Atomic] on several keyspaces; txs[i] is the scope of locks[i]. The
// first write in any of them decides on [ErrFull] for all. It holds no lock for long while
// it waits for another, so it cannot deadlock, as nested calls of Atomic can. EXEC with SELECT.
func AtomicAcross(locks []Locks, fn func(txs []*Tx) error) error {
	txs, parts := make([]*Tx, len(locks)), make([]store.Part, 0, len(locks))
	for i, l := range locks {
		if l.DB == nil || l.Watch != nil && l.Watch.db != l.DB {
			return fmt.Errorf("keyspace: %w: locks[%d].DB is nil, or is not the keyspace of its Watch", object.ErrArgument, i)
		}
		keys := l.Keys
		if l.Watch != nil {
			keys = append(slices.Clip(keys), l.Watch.state.Keys()...)
		}
		if j := slices.IndexFunc(parts, func(p store.Part) bool { return p.Store == l.DB.store }); j >= 0 {
			txs[i] = txs[slices.IndexFunc(locks, func(earlier Locks) bool { return earlier.DB == l.DB })]
			parts[j].Keys, parts[j].AllKeys = slices.Concat(parts[j].Keys, keys), parts[j].AllKeys || l.AllKeys
			continue
		}
		txs[i] = new(Tx)
		part := store.Part{Store: l.DB.store, Tx: &txs[i].state, Keys: keys, AllKeys: l.AllKeys}
		txs[i].engine, parts = part.Scope(), append(parts, part)
	}
	return store.AtomicAcross(parts, func() error {
		for i, l := range locks {
			if l.Watch == nil {
				continue
			}
			if err := l.Watch.state.Check(txs[i].engine); err != nil {
				return err
			}
		}
		return fn(txs)
	})
}

// MoveTo moves the key, with its deadline and marks, to a key of any keyspace, if it exists
// and the condition holds of the destination. It is atomic, and changes nothing if the
// destination is full. Both handles must come from a [DB], or both from one transaction.
// A large value keeps the thresholds of its first keyspace. MOVE, O(n).
func (k Key) MoveTo(destination Key, when object.When) (moved bool, err error) {
	return k.transferAcross(destination, when, "MOVE", moveToEvent, store.EventMoveFrom)
}

// CopyTo is [Key.MoveTo], except that it keeps the source. COPY with DB, O(n).
func (k Key) CopyTo(destination Key, when object.When) (copied bool, err error) {
	return k.transferAcross(destination, when, "COPY", copyToEvent, "")
}

// transferAcross removes the source unless sourceEvent is empty.
func (k Key) transferAcross(to Key, when object.When, command string, event, sourceEvent store.Event) (copied bool, err error) {
	if k.tryTransfer(to, when, event, sourceEvent) {
		return true, nil
	}
	if err := cmp.Or(objectOps.CheckPresence(when), objectOps.CheckLen(to.key)); err != nil {
		return false, newKeyError(to.key, err)
	}
	var retained []string
	if k.scope.engine.Serial() == to.scope.engine.Serial() {
		retained = []string{k.key}
		if k.key == to.key {
			return false, newKeyError(k.key, fmt.Errorf("%w: the source and the destination are the same key", object.ErrArgument))
		}
	}
	err = withKeyPair(command, k, to, func(from, to Key) error {
		source, err := from.scope.engine.Borrow(from.key, object.TypeNone)
		copied = source.Exists() && to.satisfies(when)
		if !copied {
			return err
		}
		// A move clones too, because a snapshot of the source may still be reading the value.
		if err := to.storeCopy(source, event, retained); err != nil {
			return err
		}
		if sourceEvent != "" {
			from.scope.engine.Delete(from.key, sourceEvent)
		}
		return nil
	})
	return copied && err == nil, err
}

// withKeyPair runs a command on two keys of any keyspaces, in their transaction or a new one.
func withKeyPair(command string, a, b Key, fn func(a, b Key) error) error {
	first, second := a.scope.engine, b.scope.engine
	switch {
	case first == second:
		return a.scope.withKeysShort(command, store.Exclusive, []string{a.key, b.key}, func(tx Scope) error {
			return fn(tx.Key(a.key), tx.Key(b.key))
		})
	case first.SharesTransaction(second):
		return a.scope.withKeys(command, store.Exclusive, []string{a.key}, func(Scope) error {
			return b.scope.withKeys("", store.Exclusive, []string{b.key}, func(Scope) error { return fn(a, b) })
		})
	case first.InTransaction() || second.InTransaction():
		return newKeyError(b.key, fmt.Errorf("%w: the source and the destination must be in one transaction, or both in none; use AtomicAcross", object.ErrArgument))
	}
	return store.WithKeyPair(command, [2]store.Scope{first, second}, [2]string{a.key, b.key}, func(first, second store.Scope) error {
		return fn(Scope{first}.Key(a.key), Scope{second}.Key(b.key))
	})
}
