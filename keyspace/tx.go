package keyspace

import "github.com/minium/minium/internal/store"

// A Tx is the scope of one [DB.Atomic] or [DB.AtomicAll]. It gives the same
// handles as a DB, for use by one goroutine until that call returns.
type Tx struct {
	Scope
	state store.Tx
}

// Atomic runs fn as one transaction: no other caller sees or changes keys until it
// returns or panics. Fn sees its own writes, time is frozen, and calls that
// would wait return [ErrWouldBlock]. Fn must use its keys through tx, because a call
// through db would wait for fn.
//
// Like MULTI and EXEC it does not roll back, so the keyspace never interrupts it.
// [ErrFull] can come only before its first change: once that is made, every write is
// admitted. After ErrFull, or a call on a key that is not in keys ([ErrUndeclared]),
// every write is refused, and Atomic returns that error whatever fn returns.
func (db *DB) Atomic(keys []string, fn func(tx *Tx) error) error {
	tx := new(Tx)
	return db.store.Atomic(&tx.state, keys, tx.bind(fn))
}

// AtomicAll is [DB.Atomic] for every key. While it runs, it blocks every other caller.
func (db *DB) AtomicAll(fn func(tx *Tx) error) error {
	tx := new(Tx)
	return db.store.AtomicAll(&tx.state, tx.bind(fn))
}

// HasOpenAtomic reports whether a call of [DB.Atomic] or [DB.AtomicAll] is in
// progress, for which another call might have to wait. It takes no lock. O(1).
func (db *DB) HasOpenAtomic() bool { return db.store.HasOpenAtomic() }

// Err returns the error that Atomic will return because it now refuses every write, or nil.
func (tx *Tx) Err() error { return tx.state.Err() }

// SetNoTouch says whether later calls through tx are hidden from eviction, so that a scan
// does not make cold keys look used. CLIENT NO-TOUCH.
func (tx *Tx) SetNoTouch(noTouch bool) { tx.state.SetNoTouch(noTouch) }

func (tx *Tx) bind(fn func(tx *Tx) error) func(store.Scope) error {
	return func(scope store.Scope) error {
		tx.engine = scope
		return fn(tx)
	}
}
