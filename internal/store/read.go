package store

import (
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/object"
)

// View runs fn on a key, which it must not change. Its error comes back as an error
// about the key.
func (sc Scope) View(op *Op, fn func(*Entry) error) error {
	var r optimisticRead
	if !r.open(sc, op) {
		return sc.viewLocked(op, fn)
	}
	defer r.close()
	if r.scratch == nil {
		r.scratch = getScratch()
	}
	e := &r.scratch.entry
	e.Value, e.Deadline, e.Now, e.Type, e.Marks = r.value, r.Deadline, r.now, r.keyType, r.Marks()
	return sc.store.wrapError(op.Key, fn(e))
}

// Metadata is a key without its value.
type Metadata struct {
	Deadline object.Instant
	Now      object.Instant // may be zero without [NeedsTime]
	Type     object.Type    // [object.TypeNone] if the key is missing
	Marks    Marks
}

// Exists reports whether the key exists.
func (m Metadata) Exists() bool { return m.Type != object.TypeNone }

// Stat returns a key's metadata. A transaction that may not use the key keeps the error.
func (sc Scope) Stat(key string, flags Flags) (m Metadata) {
	var op Op
	var r optimisticRead
	op.Key, op.Flags = key, flags|OmitsValue
	if r.open(sc, &op) {
		r.close()
		return Metadata{r.Deadline, r.now, r.keyType, r.Marks()}
	}
	_ = sc.viewLocked(&op, func(e *Entry) error {
		m = e.Metadata
		return nil
	})
	return m
}

// ViewValue is [Scope.View] for a callback that needs only the value, which has type V.
func ViewValue[V object.Value](sc Scope, op *Op, fn func(V) error) error {
	var r optimisticRead
	if !r.open(sc, op) {
		return sc.viewLocked(op, func(e *Entry) error { return fn(e.Value.(V)) })
	}
	defer r.close()
	return sc.store.wrapError(op.Key, fn(r.value.(V)))
}

func (sc Scope) viewLocked(op *Op, fn func(*Entry) error) error {
	var o operation
	o.init(sc, op, modeRead)
	if err := o.begin(); err != nil {
		return err
	}
	defer o.finish()
	if err := o.open(); err != nil {
		return err
	}
	err := fn(o.load())
	if o.hasExpiredFields {
		o.commitResult(Result{})
	}
	return sc.store.wrapError(op.Key, err)
}

// A Footprint is how a key is stored.
type Footprint struct {
	// Bytes has its record, its heap value, and its share of the shard's tables and free space.
	Bytes int64
	// Layout is that of its record, which may be denser than its value's.
	Layout object.Layout
}

// overheadShare returns one key's share of the shard's free space and tables. The key's hash
// decides the rounding, so that the shares add up.
func (s *shard) overheadShare(hash uint64) int64 {
	const minSharerCount = 256 // a few keys are not charged for all of a shard's fixed memory
	keyCount, fixedBytes := int64(s.totals.keyCount), s.tableBytes+int64(alloc.SizeOf[shard]())
	bytes := s.bytes() - s.totals.entryBytes() + fixedBytes*min(keyCount, minSharerCount)/minSharerCount
	return (bytes + int64(hash>>32)%keyCount) / keyCount
}

func (e *entry) recordLayout() object.Layout {
	switch {
	case e.Form() == inline.FormatTemplateHash || e.Form() == inline.FormatJSON && jsontree.HasSharedNames(e.body()):
		return object.LayoutTemplate
	case e.HasPackedKey() && e.Form() == inline.FormatString:
		return object.LayoutPacked
	}
	return object.LayoutPlain
}

// Measure calls fn with the value and the footprint of a key that exists.
func (sc Scope) Measure(key string, fn func(object.Value, Footprint)) (exists bool) {
	var o operation
	o.init(sc, &Op{Key: key, Flags: Inspects, Cost: Cost{Elements: 1}}, modeRead)
	if o.begin() != nil {
		return false
	}
	defer o.finish()
	if o.open() != nil || !o.exists() {
		return false
	}
	bytes := o.bytes() - o.page.valueBytes + o.shard.overheadShare(o.hash)
	value := o.load().Value
	if o.isHeap() {
		bytes += int64(value.HeapBytes()) + EstimateSeriesIndexBytes(len(key), value)
	}
	fn(value, Footprint{bytes, o.recordLayout()})
	if o.hasExpiredFields {
		o.commitResult(Result{})
	}
	return true
}
