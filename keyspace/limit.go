package keyspace

import (
	"fmt"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Evict says which keys may be evicted to keep within [Options.MaxBytes]. The order is the
// same for all: keys used least often and least recently are evicted first. No choice evicts
// a key that is [Pinned].
type Evict uint8

// The choices. A write for which too little can be evicted gets [ErrFull].
const (
	// EvictCached evicts only keys that are [Evictable], such as those of package cache.
	EvictCached = Evict(store.EvictCached)
	// EvictExpiring also evicts keys that have a deadline, locks and rate limits included.
	EvictExpiring = Evict(store.EvictExpiring)
	EvictAny      = Evict(store.EvictAny)
	EvictNone     = Evict(store.EvictNone)
)

func (e Evict) check() error {
	if e > EvictNone {
		return fmt.Errorf("keyspace: %w: Evict is %d, and must be EvictCached, EvictExpiring, EvictAny or EvictNone", object.ErrArgument, e)
	}
	return nil
}

// Marks are a key's eviction flags. They survive a save and load.
type Marks uint8

// The marks.
const (
	// Evictable marks a cache entry, which every choice but [EvictNone] may evict. A write
	// that replaces the whole value clears it, unless that write sets it.
	Evictable = Marks(store.Evictable)
	// Pinned exempts a key from eviction. It lasts until [Key.Unpin] or the key's removal.
	Pinned = Marks(store.Pinned)
)

// A Reason is why the keyspace removed a key by itself.
type Reason uint8

// The reasons given to [Options.OnRemove].
const (
	Expired Reason = iota + 1
	Evicted
)

func getRemovalReason(event store.Event) Reason {
	if event == store.EventExpired {
		return Expired
	}
	return Evicted
}

func (r Reason) String() string {
	switch r {
	case Expired:
		return string(store.EventExpired)
	case Evicted:
		return string(store.EventEvicted)
	}
	return "unknown"
}

// MinBytes is the lowest [Options.MaxBytes].
const MinBytes = 128 << 10

func checkMaxBytes(limit int64) error {
	if limit != 0 && limit < MinBytes {
		return fmt.Errorf("keyspace: %w: MaxBytes is %d, and must be zero or at least 128 KiB", object.ErrArgument, limit)
	}
	return nil
}

// MaxBytes returns the memory limit, or zero if there is none.
func (db *DB) MaxBytes() int64 { return db.store.MaxBytes() }

// SetMaxBytes changes [Options.MaxBytes], and evicts down to it before it
// returns. CONFIG SET maxmemory, O(evicted).
func (db *DB) SetMaxBytes(limit int64) error {
	err := checkMaxBytes(limit)
	if err == nil {
		db.store.SetMaxBytes(limit)
	}
	return err
}

// Evict returns which keys may be evicted.
func (db *DB) Evict() Evict { return Evict(db.store.Policy()) }

// SetEvict changes [Options.Evict]. It blocks no other caller for long. CONFIG SET
// maxmemory-policy, O(keys).
func (db *DB) SetEvict(evict Evict) error {
	err := evict.check()
	if err == nil {
		db.store.SetPolicy(store.Policy(evict))
	}
	return err
}
