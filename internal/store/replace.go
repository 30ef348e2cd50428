package store

import (
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// A Replacement is what [Scope.Replace] stores under a key, whatever that held.
type Replacement struct {
	// The new value is Value, which nobody else may hold, or else the string that Fill
	// writes, or else Text. An empty collection deletes the key.
	Value object.Value
	Fill  func(*object.String) error
	Text  string

	Event  Event
	Expiry object.Expiry // the zero value clears the deadline
	Marks  Marks
	// ClearsPin is for a value that brings its own marks. Otherwise a pin survives.
	ClearsPin bool
}

// Replace stores a new value if condition, which may be nil, holds of the old one. It
// reports whether it did.
func (sc Scope) Replace(op *Op, r *Replacement, condition func(*Entry) bool) (stored bool, err error) {
	if objectOps.IsTimed(r.Expiry) {
		op.Flags |= NeedsTime
		if op.Bytes > 0 {
			op.Bytes += deadlineOverhead
		}
	}
	var o operation
	o.init(sc, op, modeReplace)
	if err := o.begin(); err != nil {
		return false, err
	}
	defer o.finish()
	if err := o.open(); err != nil {
		return false, err
	}
	if condition != nil && !condition(o.load()) {
		return false, nil
	}
	var m mutation
	m.event, m.deadline, m.marks = r.Event, o.resolveExpiry(objectOps.DefaultExpiry(r.Expiry, object.Never())), r.Marks
	m.keepsDeadline = r.Expiry == object.KeepTTL()
	if !r.ClearsPin {
		m.marks |= o.Marks() & Pinned
	}
	value := r.Value
	switch {
	case value != nil:
	case r.Fill == nil && objectOps.FitsInline(sc.store.factory, len(r.Text)):
		m.form, m.body = inline.FormatString, unsafeconv.Bytes(r.Text)
		o.relockShard()
		o.commit(&m)
		return true, nil
	default:
		if value, err = o.buildString(r); err != nil {
			return false, sc.store.wrapError(op.Key, err)
		}
	}
	o.relockShard()
	o.commitValue(&m, value, record.MaxBody)
	return true, nil
}

// buildString reuses the memory of the key's heap string, if it has one.
func (o *operation) buildString(r *Replacement) (object.Value, error) {
	o.relockShard()
	var text *object.String
	if o.isHeap() && o.shard.snapshot == nil {
		text, _ = o.page.value.(*object.String)
	}
	if text == nil {
		text = o.getScratch().openEmpty(o.store.factory, object.TypeString).(*object.String)
	}
	o.unlockShardIfLong()
	if r.Fill != nil {
		return text, r.Fill(text)
	}
	return text, text.Set(r.Text)
}

// NewSetOp returns the operation that replaces a key by a string of this length.
func NewSetOp(key string, length int) *Op {
	op := new(Op)
	op.Key, op.Flags, op.Command, op.Bytes = key, OmitsValue, "SET", int64(length)+ElementOverhead
	return op
}

// SetString is an unconditional [Scope.Replace] by a string.
func (sc Scope) SetString(key, text string, expiry object.Expiry, marks Marks) error {
	return sc.setString(key, text, expiry, marks, nil)
}

// setString returns [ErrChanged] if there is a lease and it is not valid.
//
// An inline string is most of what a cache writes, so it commits without an [operation],
// unless it might wait, be refused, or meet an expired key.
func (sc Scope) setString(key, text string, expiry object.Expiry, marks Marks, lease *Lease) error {
	st, isShort := sc.store, sc.tx.isShort()
	if sc.tx != nil && !isShort || len(key) > MaxShardLockBytes || !objectOps.FitsInline(st.factory, len(text)) || expiry == object.KeepTTL() {
		return sc.replaceByString(key, text, expiry, marks, lease)
	}
	var e entry
	var m mutation
	var now object.Instant
	e.hash = st.hasher.Hash(key)
	s := st.shardOf(e.hash)
	if objectOps.IsTimed(expiry) {
		now = sc.readClockDuringMiss(s, e.hash)
		m.deadline = objectOps.ResolveDeadline(expiry, now, object.NoDeadline)
		if m.deadline <= now {
			return sc.replaceByString(key, text, expiry, marks, lease)
		}
	}

	if !isShort {
		s.lock.Lock() // nothing below runs the user's code, so the unlock needs no defer
	}
	e.Layout, e.data, e.page, e.address = s.lookup(key, e.hash)
	grows := e.BodyLength() < len(text) || !e.exists() || !e.HasDeadline() && now != 0
	if s.observers != nil || s.keyLocks.AnyHeld() || e.hasFieldDeadlines() || e.HasDeadline() && (now == 0 || e.Deadline <= now) ||
		grows && !st.admitsAtOnce(int64(len(text))+ElementOverhead, len(key), nil) || lease != nil && !lease.IsValid() {
		if !isShort {
			s.lock.Unlock()
		}
		return sc.replaceByString(key, text, expiry, marks, lease)
	}
	if e.exists() && lease == nil {
		e.countAccess()
	}
	m.event, m.form, m.body, m.marks = EventSet, inline.FormatString, unsafeconv.Bytes(text), marks|e.Marks()&Pinned
	var work deferredWork
	addedBytes := s.commit(&e, key, &m, &work)
	if isShort {
		sc.tx.countCommit(addedBytes, EventSet)
	} else {
		s.unlock()
	}

	if now != 0 && !isShort {
		st.scheduleSweep(now)
	}
	if addedBytes != 0 && st.bytesOverLimit() > 0 {
		sc.tx.switchToKeyLocks(nil)
		st.evictAfterWrite(max(addedBytes, 0), e.hash, now, sc.selectWork(&work))
		st.runDeferred(&work)
	}
	return nil
}

func (sc Scope) replaceByString(key, text string, expiry object.Expiry, marks Marks, lease *Lease) error {
	op, r := NewSetOp(key, len(text)), &Replacement{Text: text, Event: EventSet, Expiry: expiry, Marks: marks}
	if lease == nil {
		_, err := sc.Replace(op, r, nil)
		return err
	}
	op.Flags |= Inspects
	stored, err := sc.Replace(op, r, func(*Entry) bool { return lease.IsValid() })
	if !stored && !lease.IsValid() {
		return ErrChanged
	}
	return err
}
