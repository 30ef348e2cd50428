package store

import (
	"sync/atomic"

	"github.com/minium/minium/object"
)

// A Lease lets a cache store the value that it has loaded only if no caller has written or
// deleted the key meanwhile. Deleting a missing key revokes it too; expiry and eviction
// do not, because they say nothing about the source. Unlike a [Watch] it allocates
// nothing, and leaves its shard's fast paths enabled.
//
// It is for one use by one goroutine, except that any may call [Lease.IsValid].
type Lease struct {
	shard   *shard
	key     string
	hash    uint64
	next    *Lease // with the same hash
	isValid atomic.Bool
}

// Acquire starts the lease, and reports whether the key exists. It waits for no key's
// lock and runs no callback. The lease ends with [Lease.Release].
func (l *Lease) Acquire(st *Store, key string) (exists bool) {
	var e entry
	e.hash = st.hasher.Hash(key)
	s := st.shardOf(e.hash)
	l.shard, l.key, l.hash = s, key, e.hash
	s.lock.Inspect()
	defer s.lock.EndInspect()
	if s.leases == nil {
		s.leases = new(leaseTable)
	}
	s.leases.add(l)
	s.find(&e, key)
	return e.exists() && !e.isExpired(st.clock.Now())
}

// IsValid reports whether the lease has been acquired, and neither revoked nor released.
func (l *Lease) IsValid() bool { return l.isValid.Load() }

// Release ends the lease if it is valid.
func (l *Lease) Release() {
	if l.IsValid() {
		l.shard.lock.Inspect()
		l.shard.leases.remove(l)
		l.shard.lock.EndInspect()
	}
}

// SetString stores an evictable string, or returns [ErrChanged] if the lease is not valid.
// That is no use of the key for eviction.
func (l *Lease) SetString(text string, expiry object.Expiry) error {
	if !l.IsValid() { // a write might evict, or be refused
		return ErrChanged
	}
	return l.shard.store.Scope().setString(l.key, text, expiry, Evictable, l)
}

// DeleteString deletes the key if it holds a string and the lease is valid.
func (l *Lease) DeleteString() {
	l.shard.store.DeleteStringIf(l.key, func(string, Marks) bool { return l.IsValid() })
}

// A leaseTable has the valid leases of a shard, whose lock guards it. It is indexed by the
// keys' hashes: a collision only keeps one loaded value out of a cache.
type leaseTable struct {
	byHash  map[uint64]*Lease
	isLarge bool // the map has outgrown one group of slots
}

func (t *leaseTable) add(l *Lease) {
	const slotsPerGroup = 8
	if t.byHash == nil {
		t.byHash = map[uint64]*Lease{}
	}
	l.next, t.byHash[l.hash] = t.byHash[l.hash], l
	t.isLarge = t.isLarge || len(t.byHash) > slotsPerGroup
	l.isValid.Store(true)
}

func (t *leaseTable) remove(l *Lease) {
	if !l.isValid.Swap(false) {
		return
	}
	first := t.byHash[l.hash]
	link := &first
	for *link != l {
		link = &(*link).next
	}
	*link, l.next = l.next, nil
	if first == nil {
		t.deleteHash(l.hash)
	} else {
		t.byHash[l.hash] = first
	}
}

func (t *leaseTable) deleteHash(hash uint64) {
	delete(t.byHash, hash)
	if t.isLarge && len(t.byHash) == 0 { // a map never shrinks
		*t = leaseTable{}
	}
}

// onChange revokes the leases of a key, unless the event is none of a user's making.
func (t *leaseTable) onChange(hash uint64, event Event) {
	if t != nil && len(t.byHash) > 0 {
		t.revokeUnlessPassive(hash, event)
	}
}

func (t *leaseTable) revokeUnlessPassive(hash uint64, event Event) {
	if event != "" && event != EventExpired && event != EventEvicted {
		t.revoke(hash)
	}
}

func (t *leaseTable) revoke(hash uint64) {
	for l := t.byHash[hash]; l != nil; l, l.next = l.next, nil {
		l.isValid.Store(false)
	}
	t.deleteHash(hash)
}

func (t *leaseTable) revokeAll() {
	if t == nil {
		return
	}
	for hash := range t.byHash {
		t.revoke(hash)
	}
}
