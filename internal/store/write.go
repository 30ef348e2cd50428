package store

import (
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/object"
)

// Update runs fn on a key and commits what it has done. If fn fails it must have
// changed nothing. Its error comes back as an error about the key.
func (sc Scope) Update(op *Op, fn func(*Entry) (Result, error)) error {
	for {
		larger, err := sc.tryUpdate(op, fn)
		if larger == nil {
			return err
		}
		op.Elements, op.Bytes = larger.elements, larger.bytes
	}
}

func (sc Scope) tryUpdate(op *Op, fn func(*Entry) (Result, error)) (*costError, error) {
	mode := modeUpdate
	if op.Flags&(KeepsValue|OmitsValue) != 0 {
		mode = modeWriteMeta
	}
	var o operation
	o.init(sc, op, mode)
	if err := o.begin(); err != nil {
		return nil, err
	}
	defer o.finish()
	if err := o.open(); err != nil {
		return nil, err
	}
	if mode == modeWriteMeta && !o.exists() { // it might have deleted the key
		o.shard.leases.onChange(o.hash, EventDelete)
	}
	result, err := fn(o.load())
	if larger, ok := err.(*costError); ok { //nolint:errorlint // a callback returns it unwrapped
		o.commitFailure()
		return larger, nil
	}
	return nil, o.commitUnlessFailed(result, err)
}

// UpdateValue is [Scope.Update] for a callback that needs only the value, which has type
// V, and that reports whether it has changed it.
func UpdateValue[V object.Value](sc Scope, op *Op, event Event, fn func(V) (changed bool, err error)) error {
	var o operation
	o.init(sc, op, modeUpdate)
	if err := o.begin(); err != nil {
		return err
	}
	defer o.finish()
	if err := o.open(); err != nil {
		return err
	}
	o.loadValue()
	changed, err := fn(o.value.(V))
	if !changed {
		event = ""
	}
	return o.commitUnlessFailed(Result{Event: event}, err)
}

func (o *operation) commitUnlessFailed(result Result, err error) error {
	if err == nil {
		o.commitResult(result)
		return nil
	}
	o.commitFailure()
	return o.store.newKeyError(o.Key, err)
}

// commitFailure keeps what loading the value did: a clone for a snapshot, or a purge.
func (o *operation) commitFailure() {
	if o.isHeap() || o.hasExpiredFields {
		o.commitResult(Result{})
	}
}

// commitResult writes back the loaded value. One without an event may still have
// changed its encoding or its size.
func (o *operation) commitResult(result Result) {
	edited := o.mode == modeUpdate || o.hasExpiredFields
	if result.Event == "" && (!edited || !o.exists() || o.changesOnlyWithEvent()) {
		return
	}
	var m mutation
	m.event, m.removes, m.audience = result.Event, result.Effects&RemovesKey != 0, result.Audience
	m.changesSeriesIndex = result.Effects&ChangesSeriesIndex != 0
	m.deadline, m.marks = o.Deadline, o.Marks()^Marks(result.Effects&togglesMarks)
	if result.Effects&SetsDeadline != 0 {
		m.deadline = result.Deadline
	}
	if !o.exists() {
		m.audience = WatchersAndWaiters
	}
	if o.shardUnlocked {
		o.relockShard()
	}
	if o.hasExpiredFields {
		o.shard.changeCount++
		o.shard.notify(o.Key, o.keyType, &mutation{event: fieldsExpiredEvents[o.keyType]}, o.selectWork(&o.work))
	}
	if !edited {
		m.form, m.body, m.heapValue, m.fieldDeadlines = o.Form(), o.body(), o.page.value, o.fieldDeadlines()
		o.commit(&m)
		return
	}
	if o.isHeap() {
		o.compressIfFull()
	}
	switch {
	case !o.isHeap():
		o.commitValue(&m, o.value, maxEditedInline)
	case o.keepsRecord(&m):
		o.commit(&m)
	default: // the lower limit keeps a value near the threshold from moving back and forth
		o.commitValue(&m, o.value, maxEditedInline/2)
	}
}

// changesOnlyWithEvent reports whether an edit without an event has left the value as it is stored.
func (o *operation) changesOnlyWithEvent() bool {
	return o.Form() == inline.FormatString || o.Flags&AccessesFieldsByName != 0 && !o.hasExpiredFields && !o.isCloned
}

// keepsRecord sets m.editedBytes if the edit of a heap value leaves its record as it is.
func (o *operation) keepsRecord(m *mutation) bool {
	const minBytes = 4 * maxEditedInline // no value that belongs inline has so much slack
	if o.isCloned || m.removes || m.deadline != o.Deadline || m.marks != o.Marks() {
		return false
	}
	if bytes := int64(o.value.HeapBytes()); bytes >= minBytes && o.value.Len() > 0 && o.keepsFieldDeadlines() {
		m.editedBytes = bytes
	}
	return m.editedBytes != 0
}

func (o *operation) keepsFieldDeadlines() bool {
	if o.BodyLength() == 0 {
		return objectOps.EarliestDeadline(o.value) == object.NoDeadline
	}
	return fieldDeadlinesOf(o.value) == o.fieldDeadlines()
}

func (o *operation) resolveExpiry(expiry object.Expiry) object.Instant {
	if objectOps.IsTimed(expiry) {
		o.getNow()
	}
	return objectOps.ResolveDeadline(expiry, o.now, o.Deadline)
}

func (o *operation) commitValue(m *mutation, value object.Value, maxInline int) {
	m.removes = m.removes || objectOps.IsEmptyCollection(value)
	if doc, isJSON := value.(*object.JSON); isJSON {
		value = o.shard.setDocument(m, doc)
	} else {
		m.setValue(value, maxInline)
	}
	if m.heapValue != nil && (!o.isHeap() || value != o.page.value) {
		m.heapValue = o.detach(value)
	} else if m.form.IsUntimedHash() {
		m.scratch = o.getScratch()
	}
	o.commit(m)
}

// detach returns value in a form that outlives the operation and its transaction.
func (o *operation) detach(value object.Value) object.Value {
	if o.scratch != nil {
		value = o.scratch.inlineView.Detach(value)
	}
	if o.tx != nil {
		value = o.tx.scratch.detach(value)
	}
	return value
}

// commit needs the shard locked.
func (o *operation) commit(m *mutation) {
	// The time is needed to schedule the sweep even if only a field has a new deadline.
	if (m.deadline != o.Deadline || m.fieldDeadlines.earliest != object.NoDeadline) && m.deadline.Expired(o.getNow()) {
		m.removes, m.event = true, EventDelete
	}
	if m.removes && !o.exists() {
		return
	}
	o.addedBytes = o.shard.commit(&o.entry, o.Key, m, o.selectWork(&o.work))
	o.committed = true
	if o.tx != nil {
		o.tx.countCommit(o.addedBytes, m.event)
	}
}

// Delete removes a key, and reports whether it existed. O(1) whatever its size.
func (sc Scope) Delete(key string, event Event) (existed bool) {
	var o operation
	o.init(sc, &Op{Key: key, Flags: Inspects}, modeWriteMeta)
	if o.begin() != nil {
		return false // a transaction keeps its own error, and a key that is too long cannot exist
	}
	defer o.finish()
	if o.open() != nil {
		return false
	}
	existed = o.exists()
	if existed {
		var m mutation
		m.event, m.removes, m.deadline = event, true, o.Deadline
		o.commit(&m)
	} else {
		o.shard.leases.onChange(o.hash, EventDelete)
	}
	return existed
}

// SetDeadline applies an expiry to a key if it exists and the conditions allow, and
// reports whether it did. With isRefusable, a first deadline needs capacity.
func (sc Scope) SetDeadline(key string, expiry object.Expiry, when object.When, isRefusable bool) (changed bool, err error) {
	err = sc.Update(&Op{Key: key, Flags: OmitsValue | NeedsTime | UsesHeadroom | MayGrow}, func(e *Entry) (Result, error) {
		deadline := objectOps.ResolveDeadline(expiry, e.Now, e.Deadline)
		if !e.Exists() || !objectOps.AllowsDeadline(when, e.Deadline, deadline) {
			return Result{}, nil
		}
		if isRefusable {
			if err := e.RequireDeadline(deadline); err != nil {
				return Result{}, err
			}
		}
		changed = true
		return DeadlineResult(deadline), nil
	})
	return changed, err
}

// deadlineOverhead is what a deadline adds to a record.
const deadlineOverhead = 6

// RequireDeadline is [Entry.Require] for giving a key a new deadline.
func (e *Entry) RequireDeadline(deadline object.Instant) error {
	if e.Deadline == object.NoDeadline && deadline > e.Now {
		return e.Require(0, deadlineOverhead)
	}
	return nil
}

// DeadlineResult returns the result of an update that only changes the deadline.
func DeadlineResult(deadline object.Instant) Result {
	if deadline == object.NoDeadline {
		return Result{Event: EventPersist, Effects: SetsDeadline}
	}
	return Result{Event: EventExpire, Deadline: deadline, Effects: SetsDeadline}
}
