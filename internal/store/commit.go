package store

import (
	"strings"

	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// An Audience says who, besides the listeners, is notified of a change.
type Audience uint8

// The audiences.
const (
	WatchersAndWaiters Audience = iota
	WaitersOnly
	ListenerOnly
)

// A mutation is the new state of a key, and the reason for it.
type mutation struct {
	event    Event // empty if only the representation has changed
	audience Audience
	removes  bool
	// fieldsExpired says that a key is removed because its last field has expired.
	fieldsExpired      bool
	keepsDeadline      bool // in a replacement
	changesSeriesIndex bool // see [ChangesSeriesIndex]

	form           inline.Format
	marks          record.Marks
	deadline       object.Instant
	body           []byte       // of an inline value; may alias the old record
	heapValue      object.Value // in [record.FormHeap]
	fieldDeadlines fieldDeadlines
	scratch        *scratchValue // to encode a hash with a template in; without it, the hash gets none
	// editedBytes, unless zero, says that only the heap value has changed, in place, and
	// to this size. The fields from form on are then unused.
	editedBytes int64
}

// setValue makes value the new state, inline if it has an inline form of at most
// maxInline bytes.
func (m *mutation) setValue(value object.Value, maxInline int) {
	m.fieldDeadlines = fieldDeadlinesOf(value)
	var isInline bool
	m.form, m.body, isInline = objectOps.InlineBytes(value)
	if !isInline || len(m.body) > maxInline {
		m.form, m.body, m.heapValue = record.FormHeap, nil, value
	}
}

func (m *mutation) storesFieldDeadlines() bool {
	return m.form == record.FormHeap && m.fieldDeadlines.earliest != object.NoDeadline
}

func (m *mutation) layout(keyLength int, packsKey bool, frequency int, epoch bool) record.Layout {
	bodyLength := len(m.body)
	if m.storesFieldDeadlines() {
		bodyLength = fieldDeadlinesSize
	}
	header := record.NewHeader(m.form, keyLength, bodyLength, m.deadline, m.marks, epoch).WithFrequency(frequency)
	if packsKey {
		header = header.WithPackedKey()
	}
	return record.NewLayout(header, keyLength, m.deadline)
}

func (s *shard) layoutForNewKey(key string, m *mutation) record.Layout {
	packsKey := len(key) >= packed.UUIDTextLen && objectOps.PacksLength(s.store.factory, packed.UUIDTextLen) && record.CanPack(key)
	return m.layout(len(key), packsKey, 0, s.epoch)
}

// writeValue writes all of a record but its key.
func (m *mutation) writeValue(layout record.Layout, data []byte) {
	layout.WriteValue(data, m.body)
	if m.storesFieldDeadlines() {
		m.fieldDeadlines.encode(layout.Body(data))
	}
}

func (m *mutation) nextExpiry() object.Instant {
	return earliestOf(m.deadline, m.fieldDeadlines.earliest)
}

// commit is the one write path. It applies a mutation to the key at e, which it
// invalidates, and tells snapshots, watchers, waiters and listeners. Key may alias
// the record only for a removal. It returns by how much [entry.bytes] has grown.
func (s *shard) commit(e *entry, key string, m *mutation, work *deferredWork) (addedBytes int64) {
	s.leases.onChange(e.hash, m.event)
	if s.snapshot != nil && e.exists() {
		s.copyBeforeWrite(e)
	}
	if e.isSeries() || m.storesSeries() {
		s.updateSeriesIndex(e, key, m)
	}
	if m.removes {
		s.changeCount++
		s.notify(key, e.valueType(), m, work)
		return s.remove(e)
	}
	switch {
	case m.form == inline.FormatJSON || e.Form() == inline.FormatJSON:
		addedBytes = s.putJSON(e, key, m)
	case m.form.IsUntimedHash() || e.Form() == inline.FormatTemplateHash:
		addedBytes = s.putHash(e, key, m)
	default:
		addedBytes = s.put(e, key, m)
	}
	if m.event == "" {
		return addedBytes
	}
	s.changeCount++
	if s.observers != nil || s.store.HasListeners() {
		s.notify(key, e.valueType(), m, work)
	}
	return addedBytes
}

// commitRemoval removes the key at e.
func (s *shard) commitRemoval(e *entry, event Event, work *deferredWork) {
	var m mutation
	m.event, m.removes = event, true
	if event == EventExpired && e.hasFieldDeadlines() {
		m.fieldsExpired = s.countFieldsExpiredWithKey(e)
	}
	var buffer record.KeyBuffer
	s.commit(e, unsafeconv.String(e.Key(e.data, &buffer)), &m, work)
}

func (s *shard) notify(key string, t object.Type, m *mutation, work *deferredWork) {
	st := s.store
	if st.HasListeners() {
		st.listeners.publishMutation(key, t, m)
	}
	if s.observers != nil && m.audience != ListenerOnly {
		s.notifyObservers(key, t, m, work)
	}
	if m.removes && (m.event == EventExpired || m.event == EventEvicted) {
		st.removals.add(m.event, t)
		if st.onRemove != nil {
			work.removals = append(work.removals, removal{strings.Clone(key), m.event})
		}
	}
}

func (s *shard) remove(e *entry) (addedBytes int64) {
	addedBytes = s.totals.add(e, -1)
	switch e.valueType() {
	case object.TypeHash:
		s.releaseTemplate(s.findTemplate(e))
	case object.TypeJSON:
		s.releaseJSONNames(s.findJSONNames(e))
	}
	if s.index.Remove(s, e.hash, e.address) {
		s.updateTableBytes()
	}
	s.freeRecord(e)
	s.trimTotals()
	s.resetExpiryIfUntimed()
	return addedBytes
}

// put stores a record, and leaves e describing it.
func (s *shard) put(e *entry, key string, m *mutation) (addedBytes int64) {
	switch {
	case m.editedBytes != 0:
		addedBytes = m.editedBytes - e.page.valueBytes
		s.totals.editType(e.page.valueType).bytes += addedBytes
		s.setValueBytes(e.page, m.editedBytes)
		return addedBytes
	case !e.exists():
		layout := s.layoutForNewKey(key, m)
		s.writeNewRecord(e, key, layout, m, s.selectQueueForNewKey(layout.Header, e.hash))
		if s.index.Insert(s, e.hash, e.address) {
			s.updateTableBytes()
		}
		addedBytes += s.addToTotals(e)
	case m.heapValue == nil && e.CanOverwrite(m.form, len(m.body), m.deadline, m.marks):
		e.Overwrite(e.data, m.body, m.deadline)
		if m.deadline >= e.Deadline && m.fieldDeadlines.earliest == object.NoDeadline {
			return 0 // a later deadline needs no earlier sweep
		}
	default:
		addedBytes = s.totals.add(e, -1)
		s.replaceRecord(e, key, m.layout(len(key), e.HasPackedKey(), e.Frequency(), s.epoch), m)
		addedBytes += s.addToTotals(e)
		s.resetExpiryIfUntimed()
	}
	if expiry := m.nextExpiry(); expiry != never {
		s.trackExpiry(e.page, expiry)
	}
	return addedBytes
}

func (s *shard) writeNewRecord(e *entry, key string, layout record.Layout, m *mutation, id queueID) {
	s.appendRecord(e, id, layout.Size(), m.heapValue != nil)
	e.Layout = layout
	layout.WriteKey(e.data, key)
	m.writeValue(layout, e.data)
	if m.heapValue != nil {
		s.setHeapValue(e.page, m.heapValue)
	}
}

// replaceRecord changes the size of a record in place if it can, and else appends it.
func (s *shard) replaceRecord(e *entry, key string, layout record.Layout, m *mutation) {
	p, id := e.page, s.selectQueue(layout.Header, e.page.queue)
	if end, ok := s.findExtent(e, layout.Size()); ok && id == p.queue && (m.heapValue == nil || p.isDedicated()) {
		m.writeValue(layout, e.data)
		s.resizeRecord(e, layout.Size(), end)
		e.Layout = layout
		if p.isDedicated() {
			s.setHeapValue(p, m.heapValue)
		}
		return
	}
	old := *e
	s.writeNewRecord(e, key, layout, m, id)
	s.index.Update(e.hash, old.address, e.address)
	s.freeRecord(&old)
}
