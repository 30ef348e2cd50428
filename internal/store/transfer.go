package store

import (
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/object"
)

// A Transfer stores the value, the deadline and the marks of a key under another key, of
// the same store or not.
type Transfer struct {
	From, To       Scope
	FromKey, ToKey string
	When           object.When // on the presence of ToKey
	Event          Event       // of ToKey
	// SourceEvent, unless empty, removes FromKey: [EventRenameFrom] before ToKey is written,
	// and [EventMoveFrom] after.
	SourceEvent Event
}

// A recordTransfer is a [Transfer] in progress.
type recordTransfer struct {
	source, target           entry
	sourceShard, targetShard *shard
	now                      object.Instant // of the target's store, if a key has a deadline
	addedBytes               int64
}

// TryRun makes the transfer from record to record, with one look-up of each key and no
// transaction. It decides nothing: it reports false, and changes nothing, unless the transfer
// is allowed and short, clearly fits, and meets no lock, observer or expired key.
func (t *Transfer) TryRun() bool {
	from, to := t.From.store, t.To.store
	if t.From.tx != nil || t.To.tx != nil || max(len(t.FromKey), len(t.ToKey)) > maxEditedInline || from == to && t.FromKey == t.ToKey {
		return false
	}
	var r recordTransfer
	r.target.hash, r.targetShard = to.prefetchKey(t.ToKey)
	r.source.hash, r.sourceShard = from.prefetchKey(t.FromKey)
	if !r.tryCommit(t) {
		return false
	}
	if r.now != 0 {
		to.scheduleSweep(r.now)
	}
	if to.bytesOverLimit() > 0 {
		var work deferredWork
		to.evictAfterWrite(max(r.addedBytes, 0), r.target.hash, r.now, &work)
		to.runDeferred(&work)
	}
	return true
}

func (r *recordTransfer) tryCommit(t *Transfer) bool {
	first, second := r.sourceShard, r.targetShard
	if second.precedes(first) {
		first, second = second, first
	}
	first.lock.Lock()
	defer first.unlock()
	if second != first {
		second.lock.Lock()
		defer second.unlock()
	}
	if first.keyLocks.AnyHeld() || second.keyLocks.AnyHeld() || first.observers != nil || second.observers != nil {
		return false
	}
	if t.When != object.IfAbsent && t.To.store.exceedsCache() {
		r.targetShard.prefetchRecord(r.target.hash)
	}
	r.sourceShard.find(&r.source, t.FromKey)
	if !r.canTransferSource(t) {
		return false
	}
	r.targetShard.find(&r.target, t.ToKey)
	if !objectOps.Allows(t.When, r.target.exists()) || r.target.hasFieldDeadlines() ||
		(r.source.HasDeadline() || r.target.HasDeadline()) && r.isEitherExpired() {
		return false
	}
	var m mutation
	m.event, m.deadline, m.marks = t.Event, r.source.Deadline, r.source.Marks()
	if r.source.Form() == inline.FormatString && t.SourceEvent != EventRenameFrom {
		m.form, m.body = inline.FormatString, r.source.body() // which stays in place until the commit
	} else {
		m.scratch = getScratch()
		defer m.scratch.release()
		if !r.loadValue(&m) {
			return false
		}
	}
	if !t.To.store.admitsAtOnce(int64(len(m.body))+deadlineOverhead, len(t.ToKey), nil) {
		return false
	}
	r.commit(t, &m)
	return true
}

// precedes gives the order in which shards are locked.
func (s *shard) precedes(other *shard) bool {
	if s.store != other.store {
		return s.store.serial < other.store.serial
	}
	return s.number < other.number
}

// canTransferSource leaves out a value that needs a clone, or has state outside its record.
func (r *recordTransfer) canTransferSource(t *Transfer) bool {
	e := &r.source
	if !e.exists() || e.hasFieldDeadlines() || e.isHeap() && t.SourceEvent != EventRenameFrom {
		return false
	}
	valueType := e.valueType()
	return valueType != object.TypeJSON && valueType != object.TypeTimeSeries
}

func (r *recordTransfer) isEitherExpired() bool {
	from, to := r.sourceShard.store, r.targetShard.store
	r.now = to.clock.Now()
	return r.source.Deadline.Expired(r.now) || r.target.Deadline.Expired(r.now) ||
		from != to && r.source.HasDeadline() && from.clock.Passed(r.source.Deadline)
}

// loadValue gives m the source's value, in a form that outlives its record, or reports false.
func (r *recordTransfer) loadValue(m *mutation) (ok bool) {
	switch e, s := &r.source, r.sourceShard; e.Form() {
	case record.FormHeap:
		m.form, m.heapValue = record.FormHeap, e.page.value
	case inline.FormatTemplateHash:
		m.form, m.body, ok = objectOps.InlineBytes(m.scratch.openInline(s.store.factory, e.Form(), e.body(), s.findSharedNames(e), 0, true))
		return ok
	default:
		m.form, m.body = e.Form(), append(m.scratch.buffer[:0], e.body()...)
	}
	return true
}

func (r *recordTransfer) commit(t *Transfer, m *mutation) {
	t.From.store.countRead(int(r.sourceShard.number), r.source.valueType(), true)
	r.source.countAccess()
	if r.target.exists() {
		r.target.countAccess()
	}
	if t.SourceEvent == EventRenameFrom {
		r.removeSource(t)
		if r.sourceShard == r.targetShard {
			r.targetShard.find(&r.target, t.ToKey)
		}
	}
	var work deferredWork // stays empty without observers
	r.addedBytes = r.targetShard.commit(&r.target, t.ToKey, m, &work)
	if t.SourceEvent == EventMoveFrom {
		if r.sourceShard == r.targetShard {
			r.sourceShard.find(&r.source, t.FromKey)
		}
		r.removeSource(t)
	}
}

func (r *recordTransfer) removeSource(t *Transfer) {
	var m mutation
	var work deferredWork
	m.event, m.removes = t.SourceEvent, true
	r.sourceShard.commit(&r.source, t.FromKey, &m, &work)
}
