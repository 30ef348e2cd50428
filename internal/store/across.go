package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
)

// lastSerial numbers the stores, which gives the order in which several are locked.
var lastSerial atomic.Uint64

// A Part is what a transaction on several stores locks in one of them.
type Part struct {
	Store   *Store
	Tx      *Tx // must be new
	Keys    []string
	AllKeys bool
}

// Scope returns the part's scope, which is valid during [AtomicAcross].
func (p Part) Scope() Scope { return Scope{p.Store, p.Tx} }

// A txGroup is the parts of one transaction. They are admitted or refused together.
type txGroup struct{ parts []Part }

// AtomicAcross is [Store.Atomic] for distinct stores. It sorts parts.
func AtomicAcross(parts []Part, fn func() error) error {
	slices.SortFunc(parts, func(a, b Part) int { return cmp.Compare(a.Store.serial, b.Store.serial) })
	var group *txGroup
	if len(parts) > 1 {
		group = &txGroup{parts}
	}
	defer func() { // after every part is unlocked, because OnRemove may use any store
		for _, p := range parts {
			p.Store.runDeferred(&p.Tx.work)
		}
	}()
	for _, p := range parts {
		p.Store.openAtomics.Add(1)
		defer p.Store.openAtomics.Add(-1)
	}
	lockParts(parts)
	for _, p := range parts {
		defer p.Tx.release()
		// A change in another part admits this one unchecked.
		p.Tx.isAtomic, p.Tx.group, p.Tx.skippedAdmission = true, group, group != nil
	}
	for _, p := range parts {
		p.Scope().Now()
	}
	err := fn()
	if len(parts) > 0 {
		return cmp.Or(parts[0].Tx.err, err)
	}
	return err
}

// lockParts holds no part while it waits for another: an Atomic in one store may be about
// to use a second.
func lockParts(parts []Part) {
	txs := make([]*Tx, len(parts))
	for i, p := range parts {
		txs[i] = p.Tx
		if p.AllKeys {
			p.Tx.declareAll(p.Store)
		} else {
			p.Tx.declare(p.Store, Exclusive, p.Keys)
		}
	}
	_ = lockEach(context.Background(), txs...) // only its context can fail it
}

func (g *txGroup) hasChanged() bool {
	return slices.ContainsFunc(g.parts, func(p Part) bool { return p.Tx.hasChanged })
}

func (g *txGroup) abort(err error) {
	for _, p := range g.parts {
		p.Tx.err = cmp.Or(p.Tx.err, err)
	}
}

// checkGroupHeadroom refuses the first write of a group if another of its stores is past its
// headroom. Otherwise writes to this store could admit writes to that one without bound.
func (sc Scope) checkGroupHeadroom(key string) error {
	if sc.tx == nil || sc.tx.group == nil {
		return nil
	}
	for _, p := range sc.tx.group.parts {
		if st := p.Store; st != sc.store && st.reservations.isOverHeadroom.Load() && st.checkOverHeadroom() {
			return sc.refuseWrite(key, fmt.Errorf("%w: another keyspace of the transaction has %d bytes used with Options.MaxBytes=%d",
				ErrFull, st.usage.total(), st.MaxBytes()))
		}
	}
	return nil
}

// Serial identifies the scope's store.
func (sc Scope) Serial() uint64 { return sc.store.serial }

// SharesTransaction reports whether both scopes are parts of one transaction.
func (sc Scope) SharesTransaction(other Scope) bool {
	return sc.tx != nil && other.tx != nil && (sc.tx == other.tx || sc.tx.group != nil && sc.tx.group == other.tx.group)
}

// Err returns the error after which the transaction refuses every write.
func (tx *Tx) Err() error { return tx.err }

// SetNoTouch says whether the transaction's operations leave access frequencies alone.
func (tx *Tx) SetNoTouch(noTouch bool) { tx.noTouch = noTouch }
