package store

import (
	"errors"
	"fmt"

	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/template"
	"github.com/minium/minium/object"
)

// Validate checks every value, and every total that is kept about them. O(n).
func (st *Store) Validate() error {
	return st.Scope().WithAllKeys("", nil, func(Scope) (err error) {
		st.eviction.policyMu.Lock()
		defer st.eviction.policyMu.Unlock()
		st.inspectShards(func(s *shard) {
			if shardErr := s.validate(); shardErr != nil {
				err = errors.Join(err, fmt.Errorf("keyspace: shard %d: %w", s.number, shardErr))
			}
		})
		return errors.Join(err, st.validateSeriesIndex())
	})
}

func (s *shard) validate() error {
	var recounted totals
	var gapBytes int64
	pageCount, hashCounts := 0, map[*template.Template]int{}
	documentCounts := map[*jsontree.SharedNames]int{}
	for id := range queueCount {
		q, requeued := &s.queues[id], queue{}
		for _, p := range q.listPages() {
			if err := s.validatePage(p, id, &recounted, &requeued); err != nil {
				return fmt.Errorf("page at address %#x: %w", p.address, err)
			}
			for c := (cursor{page: p}); c.next(); {
				hashCounts[s.findTemplate(&c.entry)]++
				documentCounts[s.findJSONNames(&c.entry)]++
			}
			gapBytes += p.gapBytes()
			pageCount++
		}
		if requeued.keyCount != q.keyCount || requeued.recordBytes != q.recordBytes || requeued.bytes != q.bytes {
			return fmt.Errorf("queue %d is %+v, recomputed %+v", id, *q, requeued)
		}
	}
	indexedCount := 0
	for position, more := uint64(0), true; more; more = position != 0 {
		position = s.index.Scan(s, position, AllElements, func(uint32) { indexedCount++ })
	}
	for t := range object.Type(object.TypeCount) {
		if counted := s.totals.getType(t); counted != recounted.getType(t) {
			return fmt.Errorf("totals of type %v are %+v, recomputed %+v", t, counted, recounted.getType(t))
		}
	}
	recounted.rare = s.totals.rare
	switch numberedCount := len(s.pages.shared) - int(s.pages.freeCount) + len(s.pages.dedicated); {
	case recounted != s.totals:
		return fmt.Errorf("totals are %+v, recomputed %+v", s.totals, recounted)
	case gapBytes != s.gapBytes:
		return fmt.Errorf("gapBytes is %d, recomputed %d", s.gapBytes, gapBytes)
	case indexedCount != int(recounted.keyCount):
		return fmt.Errorf("the index has %d addresses for %d records", indexedCount, recounted.keyCount)
	case numberedCount != pageCount:
		return fmt.Errorf("the page table has %d pages, and the queues %d", numberedCount, pageCount)
	}
	return errors.Join(s.templates.Load().Validate(hashCounts), s.jsonNames.Load().Validate(documentCounts))
}

func (q *queue) listPages() (pages []*page) {
	for p := q.head; p != nil; p = p.next {
		pages = append(pages, p)
	}
	if q.open != nil {
		pages = append(pages, q.open)
	}
	return pages
}

func (s *shard) validatePage(p *page, id queueID, recounted *totals, requeued *queue) error {
	liveBytes := 0
	for c := (cursor{page: p}); c.next(); {
		if err := s.validateRecord(&c.entry); err != nil {
			return s.store.wrapError(c.copyKey(), err)
		}
		recounted.add(&c.entry, +1)
		requeued.keyCount++
		liveBytes += c.Size()
	}
	requeued.recordBytes += int64(liveBytes)
	requeued.bytes += p.bytes()
	switch {
	case p.queue != id:
		return fmt.Errorf("its queue is %d, but it is in %d", p.queue, id)
	case liveBytes == 0 || liveBytes != int(p.liveBytes):
		return fmt.Errorf("liveBytes is %d, recomputed %d", p.liveBytes, liveBytes)
	case id != permanentQueue && p == s.queues[id].oldestPage() && s.store.eviction.oldest[id][s.number].Load() == noSequence:
		return errors.New("it is the oldest page of an evictable queue whose published sequence is noSequence")
	}
	return nil
}

func (s *shard) validateRecord(e *entry) error {
	value := e.page.value
	if !e.isHeap() {
		scratch := getScratch()
		defer scratch.release()
		value = scratch.openInline(s.store.factory, e.Form(), e.body(), s.findSharedNames(e), 0, false)
	}
	indexed := entry{hash: s.hashKey(e.Layout, e.data)}
	s.find(&indexed, e.copyKey())
	switch expiry := e.nextExpiry(); {
	case !indexed.exists() || indexed.address != e.address:
		return fmt.Errorf("the index has no entry for address %#x", e.address)
	case e.isHeap() != (e.page.value != nil) || e.isHeap() && (e.page.valueBytes != int64(value.HeapBytes()) || e.fieldDeadlines() != fieldDeadlinesOf(value)):
		return fmt.Errorf("its record (isHeap %t, %d value bytes, field deadlines %+v) does not match its page's heap value",
			e.isHeap(), e.page.valueBytes, e.fieldDeadlines())
	case objectOps.IsEmptyCollection(value):
		return errors.New("it is an empty collection")
	case s.snapshot == nil && !s.isSaved(e):
		return errors.New("its epoch bit is stale, so the next snapshot would skip it")
	case s.selectQueue(e.Header, e.page.queue) != e.page.queue:
		return fmt.Errorf("queue %d is wrong for it under %v", e.page.queue, s.policy)
	case expiry < max(e.page.nextExpiry, s.nextExpiry()):
		return fmt.Errorf("it expires at %d, before the next sweep of its page", expiry)
	}
	return value.Validate()
}
