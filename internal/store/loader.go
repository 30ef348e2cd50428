package store

import (
	"fmt"

	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// A Loader fills a new store before anyone uses it, and so takes no lock. It serves
// one goroutine.
type Loader struct {
	store  *Store // has no limit, callback or timer until Finish
	config Config

	emptyBytes     int64
	keyCount       int
	entryBytes     int64 // of the keys added so far
	permanentBytes int64 // of those that the policy does not evict
	allowsOverflow bool
	hasRefused     bool
	scratch        scratchValue

	// Records are indexed a batch at a time, so that the cache misses overlap.
	unindexed      [32]unindexedRecord
	unindexedCount int
	err            error // about a duplicate key
}

type unindexedRecord struct {
	hash    uint64
	address uint32
}

// NewLoader returns a Loader for the store that [New] would make.
func NewLoader(config Config) *Loader {
	st := New(config)
	st.onRemove = nil
	st.maxBytes.Store(0)
	return &Loader{store: st, config: config, emptyBytes: st.usage.total()}
}

// Store returns the store, which must not be used for keys before [Loader.Finish].
func (l *Loader) Store() *Store { return l.store }

// AllowOverflow keeps the keys that cannot be evicted even if they exceed the limit.
func (l *Loader) AllowOverflow() { l.allowsOverflow = true }

// Fits reports whether that many more bytes could be kept, after evicting what may be.
func (l *Loader) Fits(bytes int64) bool {
	return l.config.MaxBytes == 0 || l.allowsOverflow || bytes <= l.config.MaxBytes-l.emptyBytes-l.permanentBytes
}

// Grow sizes the indexes for keyCount keys like those added so far, or for as many as fit.
func (l *Loader) Grow(keyCount int) {
	if l.keyCount == 0 {
		return
	}
	if limit := l.config.MaxBytes; limit > 0 {
		keyCount = int(min(int64(keyCount), limit/(l.entryBytes/int64(l.keyCount))))
	}
	for i := range l.store.shards {
		s := &l.store.shards[i]
		s.index.Reserve(s, keyCount/len(l.store.shards))
		s.updateTableBytes()
	}
}

// Add stores a value under a new key. It copies a value that can be stored inline,
// and keeps any other. A duplicate key may be reported by a later call.
func (l *Loader) Add(key string, value object.Value, deadline object.Instant, marks Marks) error {
	st := l.store
	if err := st.allocator.Err(); err != nil {
		return st.wrapError(key, fmt.Errorf("mapping memory: %w", err))
	}
	m := mutation{deadline: deadline, marks: marks, scratch: &l.scratch}
	e := entry{hash: st.hasher.Hash(key)}
	s := st.shardOf(e.hash)
	if doc, isJSON := value.(*object.JSON); isJSON {
		value = s.setDocument(&m, doc)
		s.shareJSONNames(&m, e.hash, &l.scratch)
	} else {
		m.setValue(value, record.MaxBody)
		s.applyTemplate(&m, &e, nil)
	}
	layout := s.layoutForNewKey(key, &m)
	id := s.selectQueue(layout.Header, smallQueue)
	bytes := int64(layout.Size() + indexOverhead)
	if m.heapValue != nil {
		bytes += pageStructBytes + int64(value.HeapBytes()) + EstimateSeriesIndexBytes(len(key), value)
	}
	if id == permanentQueue {
		if !l.Fits(bytes) {
			l.hasRefused = true
			switch m.form {
			case inline.FormatTemplateHash:
				s.releaseTemplate(s.templates.Load().Find(m.body))
			case inline.FormatJSON:
				s.releaseJSONNames(s.jsonNames.Load().Find(m.body))
			}
			return st.wrapError(key, ErrFull)
		}
		l.permanentBytes += bytes
	}
	l.keyCount, l.entryBytes = l.keyCount+1, l.entryBytes+bytes

	s.index.Prefetch(e.hash)
	s.writeNewRecord(&e, key, layout, &m, id)
	s.addToTotals(&e)
	if m.storesSeries() {
		st.indexSeries(key, e.hash, value)
	}
	s.trackExpiry(e.page, m.nextExpiry())
	l.unindexed[l.unindexedCount] = unindexedRecord{e.hash, e.address}
	l.unindexedCount++
	if l.unindexedCount == len(l.unindexed) || m.heapValue != nil {
		l.indexRecords()
		// The margin is for the free space of a store that will fit once Finish has shrunk it.
		if limit := l.config.MaxBytes; limit != 0 && l.err == nil && st.usage.total() > limit+limit/4 {
			l.evictTo(limit + limit/8)
		}
	}
	return l.err
}

func (l *Loader) indexRecords() {
	var added entry
	var buffer record.KeyBuffer
	for _, r := range l.unindexed[:l.unindexedCount] {
		s := l.store.shardOf(r.hash)
		added.moveToAddress(s, r.address)
		key := unsafeconv.String(added.Key(added.data, &buffer))
		if _, _, existing, _ := s.lookup(key, r.hash); existing != nil && l.err == nil {
			l.err = l.store.wrapError(key, ErrKeyExists)
		}
		if s.index.Insert(s, r.hash, r.address) {
			s.updateTableBytes()
		}
	}
	l.unindexedCount = 0
}

// evictTo evicts what the policy allows, down to limit.
func (l *Loader) evictTo(limit int64) {
	st := l.store
	if st.usage.total() > st.usage.queues[permanentQueue].Load() {
		st.maxBytes.Store(limit)
		st.enforceLimit()
		st.maxBytes.Store(0)
	}
}

// Finish returns the store, and ends the Loader. A store that was saved when full must
// load under the same limit, so if no key was refused it may end within the headroom.
// Beyond that, Finish evicts what the policy allows, and then, unless overflow is allowed,
// drops any keys that are not pinned. It returns the two counts.
func (l *Loader) Finish() (st *Store, evictedCount, droppedCount int, err error) {
	l.indexRecords()
	if l.err != nil {
		return nil, 0, 0, l.err
	}
	st, limit := l.store, l.config.MaxBytes
	ceiling := getCeiling(limit, !l.hasRefused)
	if limit != 0 && st.usage.total() > limit {
		st.shrinkToFit(&l.scratch)
	}
	if limit != 0 && st.usage.total() > ceiling {
		l.evictTo(limit)
	}
	evictedCount = st.takeEvictionCount()
	if limit != 0 && st.usage.total() > ceiling && !l.allowsOverflow {
		// Changing the policy rewrites the pages, which may take some more capacity.
		for target := limit; st.usage.total() > limit && target > limit/2; target -= limit / 32 {
			st.changePolicy(EvictAny)
			l.evictTo(target)
			st.changePolicy(l.config.Policy)
		}
		droppedCount = st.takeEvictionCount()
	}
	st.inspectShards((*shard).publishKeyCount)
	l.store = nil
	st.onRemove = l.config.OnRemove
	st.maxBytes.Store(limit)
	st.resetBaseline()
	st.scheduleSweep(0)
	return st, evictedCount, droppedCount, nil
}

// takeEvictionCount resets the count, because a load's evictions are not a cache's.
func (st *Store) takeEvictionCount() (count int) {
	for t := range st.removals.evicted {
		count += int(st.removals.evicted[t].Swap(0))
	}
	return count
}

// shrinkToFit applies templates to the first hashes, and frees the spare capacity of the
// indexes and of the open pages.
func (st *Store) shrinkToFit(scratch *scratchValue) {
	for i := range st.shards {
		st.shards[i].applyTemplates(scratch)
	}
	st.compact()
	for i := range st.shards {
		s := &st.shards[i]
		s.index.ShrinkToFit(s)
		s.updateTableBytes()
		for id := range s.queues {
			s.trimOpenPage(&s.queues[id])
		}
	}
}

// trimOpenPage replaces the open page by a closed one that is no larger than its records.
func (s *shard) trimOpenPage(q *queue) {
	p := q.open
	if p == nil {
		return
	}
	data := allocHeapBlock(int(p.usedBytes))
	copy(data, p.data)
	s.addQueueBytes(p.queue, int64(len(data)-len(p.data)))
	s.store.freeBlock(p.data, p.mapped)
	p.data, p.mapped = data, false // no reader exists yet
	q.seal()
}
