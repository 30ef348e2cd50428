// Package seqlock is a mutex with two kinds of reader that write no shared cache line.
//
// An optimistic reader notes the version, reads, and then validates the version. It
// races with writers by design, so until it has validated it must act on nothing,
// check every bound, loop a bounded number of times, and follow only pointers to
// immutable headers. That is for pointer-free memory which stays mapped.
//
// A registered reader announces itself in a [Slot] of its own, and writers wait for
// it. That is for structures with pointers.
//
// Both exist only where [Optimistic] is true. Elsewhere readers take the mutex.
package seqlock

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
)

// MaxSlots is the most reader slots that a lock can have.
const MaxSlots = 64

// A Slot names the lock under which one registered reader runs. Locks share slots.
type Slot struct {
	lockID atomic.Uint32 // an atomic pointer would cost calls into the runtime
	_      [60]byte
}

// A Lock is a mutex with a version, which is odd during a write. Call [Lock.Init] first.
type Lock struct {
	mu    sync.Mutex
	slots []Slot
	id    uint32
	_     [28]byte // so that Inspect does not invalidate the readers' cache line

	version atomic.Uint64
	// usedSlots has a bit for each slot that was used since the last write, so that a
	// writer's wait is amortized over the reads.
	usedSlots atomic.Uint64
}

// Init gives the lock at most [MaxSlots] reader slots. Locks that share them need different numbers.
func (l *Lock) Init(number int, slots []Slot) { l.id, l.slots = uint32(number)+1, slots }

// Lock excludes writers and registered readers, and invalidates optimistic reads.
func (l *Lock) Lock() {
	l.mu.Lock()
	l.version.Add(1)
	if l.usedSlots.Load() != 0 {
		l.waitForReaders()
	}
}

func (l *Lock) waitForReaders() {
	for used := l.usedSlots.Swap(0); used != 0; used &= used - 1 {
		for spins := 0; l.slots[bits.TrailingZeros64(used)].lockID.Load() == l.id; spins++ {
			if spins > maxSpins {
				runtime.Gosched()
			}
		}
	}
}

// Unlock ends [Lock.Lock].
func (l *Lock) Unlock() {
	l.version.Add(1)
	l.mu.Unlock()
}

// Inspect excludes writers only, and returns the version. The caller may write
// only bits on which no reader's result depends.
func (l *Lock) Inspect() (version uint64) {
	l.mu.Lock()
	return l.version.Load()
}

// TryInspect is [Lock.Inspect] if that needs no wait and version is current.
func (l *Lock) TryInspect(version uint64) bool {
	if !l.mu.TryLock() {
		return false
	}
	if l.version.Load() != version {
		l.mu.Unlock()
		return false
	}
	return true
}

// EndInspect ends [Lock.Inspect].
func (l *Lock) EndInspect() { l.mu.Unlock() }

// maxSpins is about the duration of one short write.
const maxSpins = 1000

// Version starts an optimistic read. During a write it returns a version that
// [Lock.Validate] rejects.
func (l *Lock) Version() uint64 { return l.version.Load() &^ 1 }

// AwaitVersion is [Lock.Version] after a spin that outlasts a short write.
func (l *Lock) AwaitVersion() uint64 {
	for spins := maxSpins; l.version.Load()&1 != 0 && spins > 0; {
		spins--
	}
	return l.Version()
}

// Validate reports whether all that was read since [Lock.Version] is consistent.
func (l *Lock) Validate(version uint64) bool {
	loadBarrier()
	return l.version.Load() == version
}

// Register makes an optimistic read a registered one, unless version is out of date
// or the slot is in use. The reader must be brief, and must then call [Lock.Unregister].
func (l *Lock) Register(slot int, version uint64) bool {
	if !l.slots[slot].lockID.CompareAndSwap(0, l.id) {
		return false
	}
	if bit := uint64(1) << (uint(slot) % MaxSlots); l.usedSlots.Load()&bit == 0 {
		l.usedSlots.Or(bit)
	}
	if l.Validate(version) {
		return true
	}
	l.Unregister(slot)
	return false
}

// Unregister ends [Lock.Register].
func (l *Lock) Unregister(slot int) { l.slots[slot].lockID.Store(0) }
