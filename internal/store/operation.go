package store

import (
	"context"
	"time"

	"github.com/minium/minium/internal/store/clock"
	"github.com/minium/minium/internal/store/keylock"
	"github.com/minium/minium/internal/store/seqlock"
	"github.com/minium/minium/object"
)

// An accessMode is what an operation does with its key.
type accessMode uint8

const (
	modeRead      accessMode = iota
	modeWriteMeta            // changes the deadline or the marks, or deletes the key
	modeUpdate               // changes the value
	modeReplace              // stores another value
)

// An operation is one [Op] in progress on the locked path. It goes begin, open, load,
// commit, finish, and the finish is deferred before the open.
//
// A short operation holds its shard's lock throughout. A long one takes the key's
// lock, and releases the shard's from load to commit.
//
// Hot paths set the fields of this and other large structs one by one: the compiler
// builds a composite literal aside and then copies it, at about 10 ns.
type operation struct {
	Scope
	Op
	entry
	shard   *shard
	now     object.Instant // zero until it is needed
	value   object.Value
	scratch *scratchValue
	work    deferredWork
	started time.Duration // when the shard's lock was released

	reservedBytes int64
	addedBytes    int64 // by which the commit grew the key

	mode             accessMode
	keyType          object.Type
	keyLock          keylock.Mode // held by the operation, and not by its transaction
	isLong           bool
	isAdmitted       bool
	isCloned         bool // value is not the heap value itself, which a snapshot has borrowed
	needsCopy        bool // of an inline value, which outlives the shard's lock
	hasExpiredFields bool
	shardUnlocked    bool
	committed        bool
}

func (o *operation) init(sc Scope, op *Op, mode accessMode) {
	o.Scope, o.mode = sc, mode
	o.Key, o.Type, o.Flags, o.Cost = op.Key, op.Type, op.Flags, op.Cost
}

// begin locks the shard unless it fails.
func (o *operation) begin() error {
	st := o.store
	if len(o.Key) > object.MaxLen && o.mode != modeRead {
		return st.wrapError(o.Key, errKeyTooLarge)
	}
	o.hash = st.hasher.Hash(o.Key)
	s := st.shardOf(o.hash)
	o.shard = s
	if o.tx != nil {
		if err := o.tx.checkAccess(o.Key, o.hash, o.mode != modeRead); err != nil {
			return err
		}
	}
	if o.Flags&NeedsTime != 0 {
		o.now = o.readClockDuringMiss(s, o.hash)
	}
	if !o.tx.isShort() {
		s.lock.Lock()
	}
	return nil
}

// readClockDuringMiss overlaps the clock, which is slow, with the first cache miss of a
// look-up. It needs no lock.
func (sc Scope) readClockDuringMiss(s *shard, hash uint64) object.Instant {
	if seqlock.Optimistic && sc.store.exceedsCache() {
		s.prefetch(hash)
	}
	return sc.Now()
}

func (o *operation) getNow() object.Instant {
	if o.now == 0 {
		o.now = o.Now()
	}
	return o.now
}

// open finds the key, takes the locks that the operation needs, and admits it.
func (o *operation) open() error {
	for s := o.shard; ; o.now = 0 { // each retry follows a wait
		if s.keyLocks.AnyHeld() && o.mustWaitForTurn() {
			if err := o.waitForKeyLock(keylock.Transient); err != nil {
				return err
			}
			o.now = 0
		}
		o.findLive()
		if o.isLong || s.observers != nil {
			if mode := o.requiredKeyLock(); mode > o.keyLock {
				if err := o.waitForKeyLock(mode); err != nil {
					return err
				}
				continue
			}
		}
		if o.Type != o.keyType && o.Type != object.TypeNone && o.exists() {
			return o.store.wrapError(o.Key, WrongTypeError(o.keyType, o.Type))
		}
		if o.hasExpiredFields && o.tx != nil && o.tx.mode == keylock.Shared {
			return o.tx.abort(errNeedsExclusive)
		}
		if o.mode == modeRead || o.tx == nil && o.store.admitsAtOnce(o.Bytes, len(o.Key), o.page) {
			break
		}
		if waited, err := o.admit(); err != nil {
			return err
		} else if !waited {
			break
		}
	}
	o.countUse()
	if o.shard.snapshot != nil && o.exists() && (o.mode != modeRead || o.hasExpiredFields) {
		o.shard.copyBeforeWrite(&o.entry)
	}
	return nil
}

func (o *operation) mustWaitForTurn() bool {
	if o.tx != nil || o.keyLock != keylock.None {
		return false
	}
	held := o.shard.keyLocks.Mode(o.hash)
	return held == keylock.Exclusive || held == keylock.Shared && o.mode != modeRead
}

// requiredKeyLock locks a key that has waiters too, so that no caller overtakes them
// between the commit and their turn.
func (o *operation) requiredKeyLock() keylock.Mode {
	switch writes := o.mode != modeRead; {
	case o.tx != nil:
		return keylock.None
	case o.hasExpiredFields || writes && (o.isLong || o.shard.hasWaiters(o.Key)):
		return keylock.Exclusive
	case o.isLong:
		return keylock.Shared
	}
	return keylock.None
}

func (o *operation) waitForKeyLock(mode keylock.Mode) error {
	s := o.shard
	if o.keyLock != keylock.None {
		s.keyLocks.Release(o.hash)
		o.keyLock = keylock.None
	}
	switch {
	case s.keyLocks.TryAcquire(o.hash, mode):
	case o.Flags&NoWait != 0:
		return ErrWouldBlock
	default:
		o.releaseReservation()                                              // the holder of the lock may be waiting for it
		_ = s.keyLocks.Acquire(context.Background(), &s.lock, o.hash, mode) // only its context can fail it
	}
	if mode == keylock.Transient {
		s.keyLocks.Release(o.hash)
	} else {
		o.keyLock = mode
	}
	return nil
}

// findLive looks the key up, removes it if it has expired, and decides whether the
// operation is long.
func (o *operation) findLive() {
	s := o.shard
	s.find(&o.entry, o.Key)
	o.hasExpiredFields = false
	if o.HasDeadline() || o.hasFieldDeadlines() {
		o.checkDeadlines()
	}
	o.keyType = object.TypeNone
	if o.exists() {
		o.keyType = o.valueType()
	}
	o.isLong = o.hasExpiredFields || o.ArgsExceedShardLimit()
	if !o.isLong && o.isHeap() && o.page.valueBytes > MaxShardLockBytes {
		o.isLong = o.valueExceedsShardLimit(o.page) || o.mode == modeUpdate && s.editMayCopy(o.page.value)
	}
}

func (o *operation) checkDeadlines() {
	if o.now == 0 && o.tx == nil && !o.hasFieldDeadlines() && !o.store.clock.Passed(o.Deadline) {
		return
	}
	now := o.getNow()
	anyFieldExpired := o.hasFieldDeadlines() && o.fieldDeadlines().earliest.Expired(now)
	if !o.Deadline.Expired(now) && (!anyFieldExpired || !o.isExpired(now)) {
		o.hasExpiredFields = anyFieldExpired && o.dependsOnElements()
		return
	}
	// A caller who shares the key's lock may be reading it at an earlier time. A writer has
	// waited for its turn, so such a caller has been granted the lock but has not begun.
	if o.mode != modeRead || o.shard.keyLocks.Mode(o.hash) != keylock.Shared {
		o.shard.commitRemoval(&o.entry, EventExpired, o.selectWork(&o.work))
	}
	o.entry = entry{hash: o.hash}
}

// dependsOnElements reports whether expired fields could affect the operation. One that only
// counts them visits none, but names the type.
func (o *operation) dependsOnElements() bool {
	return o.Elements > 0 || o.Type != object.TypeNone && o.Flags&OmitsValue == 0
}

// editMayCopy reports whether an edit of a heap value may have to copy all of it.
func (s *shard) editMayCopy(value object.Value) bool {
	text, isString := value.(*object.String)
	return s.snapshot != nil || isString && objectOps.IsShared(text)
}

func (o *operation) countUse() {
	if o.Flags&Inspects != 0 {
		return
	}
	if o.exists() && (o.tx == nil || !o.tx.noTouch) {
		o.countAccess()
	}
	if o.mode == modeRead || o.Flags&CountsRead != 0 {
		o.store.countRead(int(o.shard.number), max(o.Type, o.keyType), o.exists())
	}
}

// load returns the key as the callback sees it. A long operation releases the shard.
func (o *operation) load() *Entry {
	e := &o.getScratch().entry
	e.Deadline, e.Marks, e.IsObserved, e.elements, e.bytes = o.Deadline, o.Marks(), o.shard.observers != nil || o.store.HasListeners(), o.Elements, o.Bytes
	e.Type = o.keyType
	if o.Flags&NeedsTime != 0 {
		o.getNow()
	}
	if o.Flags&MayGrow != 0 {
		e.bytes = max(e.bytes, o.store.freeUnreservedBytes(o.Flags&UsesHeadroom != 0))
	}
	if o.Flags&OmitsValue == 0 || o.hasExpiredFields {
		o.loadValue()
	}
	e.Value, e.Now = o.value, o.now
	return e
}

func (o *operation) loadValue() {
	edits := o.mode == modeUpdate || o.hasExpiredFields
	switch {
	case o.isHeap():
		o.value = o.page.value
	case o.exists():
		o.value = o.getScratch().openInline(o.store.factory, o.Form(), o.body(), o.shard.findSharedNames(&o.entry), o.Flags, edits || o.isLong || o.needsCopy)
	case o.Type != object.TypeNone:
		o.value = o.getScratch().openEmpty(o.store.factory, o.Type)
	}
	mustClone := edits && o.isHeap() && o.shard.snapshot != nil && o.shard.snapshot.isBorrowed(o.value)
	if o.isLong {
		o.unlockShardIfLong()
	}
	if mustClone {
		o.value, o.isCloned = object.Clone(o.value), true
	}
	if o.hasExpiredFields {
		o.store.removals.expiredFields.Add(int64(objectOps.Purge(o.value, o.now.Time())))
	}
}

func (o *operation) getScratch() *scratchValue {
	if o.scratch == nil {
		o.scratch = getScratch()
	}
	return o.scratch
}

func (o *operation) releaseScratch() {
	if o.scratch != nil {
		o.scratch.release()
		o.scratch = nil
	}
}

func (o *operation) unlockShardIfLong() {
	if o.isLong && !o.shardUnlocked {
		o.tx.switchToKeyLocks(o.shard)
		o.shardUnlocked = true
		o.shard.publishKeyCount() // it may have removed an expired key
		o.shard.lock.Unlock()
		o.started = clock.Monotonic()
		o.startTiming()
	}
}

// relockShard ends the unlocked part of a long operation.
func (o *operation) relockShard() {
	if !o.shardUnlocked {
		return
	}
	if o.Command != "" && (o.tx == nil || !o.tx.inCommand) {
		o.store.logIfSlow(o.Command, o.started, o.Key)
	}
	o.shard.lock.Lock()
	o.shardUnlocked = false
	if o.exists() {
		o.shard.find(&o.entry, o.Key) // compaction may have moved it
	}
}

// finish releases what the operation holds, and runs the work that it has left.
func (o *operation) finish() {
	s, st := o.shard, o.store
	if o.shardUnlocked {
		o.relockShard()
	}
	servesWaiters := len(o.work.ready) > 0
	if o.keyLock != keylock.None && !servesWaiters {
		s.keyLocks.Release(o.hash)
	}
	if !o.tx.isShort() {
		s.unlock()
	}
	o.releaseScratch()
	o.releaseReservation()
	if servesWaiters {
		st.serveAndRelease(o.hash, &o.work)
	}
	if o.now != 0 && o.tx == nil {
		st.scheduleSweep(o.now)
	}
	if o.committed && st.bytesOverLimit() > 0 {
		o.evict()
	}
	if o.keyLock != keylock.None {
		st.resumeEviction(&o.work)
	}
	if o.work.removals != nil {
		st.runDeferred(&o.work)
	}
}

// evict sizes the eviction by the write's payload, so that a step in the growth of a
// value is amortized over later writes, unless usage exceeds the tolerance.
func (o *operation) evict() {
	bytes := o.Bytes
	if o.store.exceedsTolerance() {
		bytes = max(bytes, o.addedBytes)
	}
	if bytes <= 0 && o.addedBytes <= 0 || o.holdsAll() || o.tx != nil && o.tx.defersEviction {
		return
	}
	o.tx.switchToKeyLocks(nil)
	if isStalled := o.store.evictAfterWrite(bytes, o.hash, o.now, o.selectWork(&o.work)); o.tx != nil {
		o.tx.defersEviction = isStalled
	}
}
