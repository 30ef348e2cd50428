package store

import (
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/internal/store/seqlock"
	"github.com/minium/minium/object"
)

// Reads try first without a lock. That path decides nothing: a key that is locked,
// expired, being written or of another type is left to an [operation].

// maxReadAttempts is how often a read may meet a write before it takes the lock.
const maxReadAttempts = 3

// An optimisticRead presents a validated copy of a small value, or a larger value in
// place as a registered reader.
type optimisticRead struct {
	entry
	shard   *shard
	version uint64
	now     object.Instant
	value   object.Value
	scratch *scratchValue
	slot    int // the reader slot plus one, if it is registered
	keyType object.Type
}

// open reports whether the read can go on. It then needs a close.
func (r *optimisticRead) open(sc Scope, op *Op) bool {
	if !seqlock.Optimistic || sc.tx != nil || op.ArgsExceedShardLimit() {
		return false
	}
	st := sc.store
	if op.Flags&NeedsTime != 0 {
		r.now = st.clock.Now()
	}
	r.hash = st.hasher.Hash(op.Key)
	s := st.shardOf(r.hash)
	r.shard = s
	for range maxReadAttempts {
		r.version = s.lock.AwaitVersion()
		if s.keyLocks.MayBeExclusive(r.hash) {
			return false
		}
		r.Layout, r.data, r.page, _ = s.lookup(op.Key, r.hash)
		if !s.lock.Validate(r.version) {
			continue
		}
		if r.HasDeadline() && r.hasPassed(r.Deadline) {
			return false
		}
		if r.load(op) && (op.Type == r.keyType || op.Type == object.TypeNone || !r.exists()) {
			if op.Flags&Inspects == 0 {
				s.countOptimisticRead(r.version, r.Header, r.data, max(op.Type, r.keyType))
			}
			return true
		}
		r.close()
		if s.lock.Validate(r.version) { // no write was the cause
			break
		}
	}
	return false
}

// hasPassed may run the user's clock, so the reader must not be registered.
func (r *optimisticRead) hasPassed(deadline object.Instant) bool {
	if r.now != 0 {
		return deadline <= r.now
	}
	return r.shard.store.clock.Passed(deadline)
}

func (r *optimisticRead) load(op *Op) bool {
	if !r.hasFieldDeadlines() {
		return r.loadValue(op, op.Flags&OmitsValue == 0)
	}
	if r.now == 0 {
		r.now = r.shard.store.clock.Now()
	}
	return r.loadValue(op, true) && !objectOps.EarliestDeadline(r.value).Expired(r.now)
}

func (r *optimisticRead) loadValue(op *Op, needsValue bool) bool {
	switch {
	case r.isHeap():
		if !r.register() {
			return false
		}
		r.value, r.keyType = r.page.value, r.page.valueType
		return op.Elements == 0 || !op.valueExceedsShardLimit(r.page)
	case r.exists():
		r.keyType = objectOps.TypeOf(r.Form())
		return !needsValue || r.loadInline(op.Flags)
	case needsValue:
		r.scratch = getScratch()
		r.value = r.scratch.openEmpty(r.shard.store.factory, op.Type)
	}
	r.keyType = object.TypeNone
	return true
}

func (r *optimisticRead) loadInline(flags Flags) bool {
	r.scratch = getScratch()
	body, names := r.body(), r.shard.findSharedNames(&r.entry)
	if len(body) > maxEditedInline {
		if !r.register() {
			return false
		}
	} else {
		body = r.scratch.stageBody(body)
		if !r.shard.lock.Validate(r.version) {
			return false
		}
	}
	r.value = r.scratch.openInline(r.shard.store.factory, r.Form(), body, names, flags, false)
	return true
}

// register tries a second slot, because a preempted goroutine may occupy the first.
func (r *optimisticRead) register() bool {
	first := seqlock.GoroutineHash()
	for slot := first; slot < first+2; slot++ {
		if slot := slot & int(r.shard.store.shardMask); r.shard.lock.Register(slot, r.version) {
			r.slot = slot + 1
			return true
		}
	}
	return false
}

func (r *optimisticRead) close() {
	if r.slot != 0 {
		r.shard.lock.Unregister(r.slot - 1)
		r.slot = 0
	}
	if r.scratch != nil {
		r.scratch.release()
		r.scratch = nil
	}
}

// countOptimisticRead counts a validated read of the record that data starts with, or a
// miss if that is nil. The frequency saturates after a few reads, and until then it is
// raised only if that needs no wait.
func (s *shard) countOptimisticRead(version uint64, header record.Header, data []byte, t object.Type) {
	s.store.countRead(seqlock.GoroutineHash(), t, data != nil)
	if header.Frequency() < record.MaxFrequency && data != nil && s.lock.TryInspect(version) {
		record.SetFrequency(data, header.Frequency()+1)
		s.lock.EndInspect()
	}
}
