package keylock

import (
	"context"
	"math"
	"sync"
)

// A Table holds the locks of one shard's keys. The zero value has none.
type Table struct {
	// exclusiveFilter has the filterBit of each key that is locked exclusively, and
	// perhaps more. It is the only field that is read without the mutex.
	exclusiveFilter uint64

	// intent is shared by each holder of a key's lock, and held exclusively to lock
	// the whole shard.
	intent lock
	// A shard seldom has more locks than these, which need no allocation.
	inline   [2]keyLock
	overflow map[uint64]*keyLock
}

type keyLock struct {
	lock
	hash uint64
}

func filterBit(hash uint64) uint64 { return 1 << (hash >> 10 & 63) }

// MayBeExclusive reports false only if no writer holds the key's lock.
func (t *Table) MayBeExclusive(hash uint64) bool { return t.exclusiveFilter&filterBit(hash) != 0 }

// AnyHeld reports whether any key, or the whole shard, is locked.
func (t *Table) AnyHeld() bool { return t.intent.holders != 0 }

// AllHeld reports whether the whole shard is locked.
func (t *Table) AllHeld() bool { return t.intent.mode == Exclusive }

// Mode returns how a key is locked.
func (t *Table) Mode(hash uint64) Mode {
	if !t.AnyHeld() {
		return None
	}
	return t.findMode(hash)
}

func (t *Table) findMode(hash uint64) Mode {
	if t.AllHeld() {
		return Exclusive
	}
	if key := t.find(hash); key != nil {
		return key.mode
	}
	return None
}

func (t *Table) find(hash uint64) *keyLock {
	for i := range t.inline {
		if key := &t.inline[i]; key.hash == hash && key.holders > 0 {
			return key
		}
	}
	if t.overflow == nil {
		return nil
	}
	return t.overflow[hash]
}

func (t *Table) findOrAdd(hash uint64) *keyLock {
	if key := t.find(hash); key != nil {
		return key
	}
	for i := range t.inline {
		if key := &t.inline[i]; key.holders == 0 {
			key.hash = hash
			return key
		}
	}
	if t.overflow == nil {
		t.overflow = map[uint64]*keyLock{}
	}
	key := &keyLock{hash: hash}
	t.overflow[hash] = key
	return key
}

// TryAcquire locks a key if that needs no wait.
func (t *Table) TryAcquire(hash uint64, mode Mode) bool {
	if !t.intent.tryAcquire(Shared) {
		return false
	}
	if !t.findOrAdd(hash).tryAcquire(mode) {
		t.intent.release()
		return false
	}
	t.addToFilter(hash, mode)
	return true
}

// Acquire locks a key, unless ctx ends first. It releases mu while it waits.
func (t *Table) Acquire(ctx context.Context, mu sync.Locker, hash uint64, mode Mode) error {
	if err := t.intent.acquire(ctx, mu, Shared); err != nil {
		return err
	}
	if err := t.findOrAdd(hash).acquire(ctx, mu, mode); err != nil {
		t.intent.release()
		return err
	}
	t.addToFilter(hash, mode)
	return nil
}

func (t *Table) addToFilter(hash uint64, mode Mode) {
	if mode == Exclusive {
		t.exclusiveFilter |= filterBit(hash)
	}
}

// Release unlocks a key.
func (t *Table) Release(hash uint64) {
	key := t.find(hash)
	key.release()
	if key.holders == 0 && t.overflow != nil {
		delete(t.overflow, hash)
		if len(t.overflow) == 0 { // a map never shrinks
			t.overflow = nil
		}
	}
	if t.overflow == nil {
		t.exclusiveFilter = 0
		for i := range t.inline {
			t.addToFilter(t.inline[i].hash, t.inline[i].mode)
		}
	}
	t.intent.release()
}

// WaitForTurn returns once those who hold or await a key's lock have released it,
// or ctx ends. No later holder can start before the caller releases mu.
func (t *Table) WaitForTurn(ctx context.Context, mu sync.Locker, hash uint64) error {
	err := t.Acquire(ctx, mu, hash, Transient)
	if err == nil {
		t.Release(hash)
	}
	return err
}

// WaitForAny is [Table.WaitForTurn] for one of the locks that are held.
func (t *Table) WaitForAny(ctx context.Context, mu sync.Locker) error {
	var hash uint64
	for hash = range t.overflow {
		break
	}
	for i := range t.inline {
		if t.inline[i].holders > 0 {
			hash = t.inline[i].hash
		}
	}
	return t.WaitForTurn(ctx, mu, hash)
}

// AcquireAll locks the whole shard, unless ctx ends first. While it waits for the
// holders of key locks, it blocks new ones.
func (t *Table) AcquireAll(ctx context.Context, mu sync.Locker) error {
	err := t.intent.acquire(ctx, mu, Exclusive)
	if err == nil {
		t.exclusiveFilter = math.MaxUint64
	}
	return err
}

// ReleaseAll ends [Table.AcquireAll].
func (t *Table) ReleaseAll() {
	t.exclusiveFilter = 0
	t.intent.release()
}
