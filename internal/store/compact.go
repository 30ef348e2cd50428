package store

// A shard compacts pages when more than 1/n of its log is gaps. A lower share saves
// memory, and moves more records for each one that is freed.
const (
	gapDivisor          = 4
	gapDivisorNearLimit = 8
	gapDivisorWhenFull  = 128
)

func (s *shard) recordBytes() int64 { return s.classBytes(permanentQueue) + s.classBytes(mainQueue) }

func (s *shard) exceedsGapShare(divisor int64) bool { return s.gapBytes*(divisor-1) > s.recordBytes() }

// maintain returns memory after records were freed. Its work is bounded, and no entry
// survives it.
func (s *shard) maintain() {
	const maxPages = 4
	if s.gapBytes > minPageSize && s.exceedsGapShare(gapDivisorNearLimit) { // fewer bytes could free no page
		divisor := int64(gapDivisor)
		if limit := s.store.maxBytes.Load(); limit != 0 && s.store.usage.total() > limit-limit/8 {
			divisor = gapDivisorNearLimit
		}
		for i := 0; i < maxPages && s.exceedsGapShare(divisor); i++ {
			s.rewritePage(s.findFragmentedPage())
		}
	}
	for id := range queueCount {
		if p := s.queues[id].open; p != nil && len(p.data) > minPageSize && int64(len(p.data)) > 2*s.classBytes(id) {
			s.rewritePage(p)
		}
	}
	if s.ghost != nil && s.ghost.isOversized(s.evictableCount()) {
		s.dropGhost()
	}
	s.needsMaintenance = false
}

// findFragmentedPage returns the page with the largest share of gaps among the next
// few, or among as many as it takes to find an average one. The shard must have gaps.
func (s *shard) findFragmentedPage() (best *page) {
	const sampleSize = 32
	t, average, bestShare := &s.pages, float64(s.gapBytes)/float64(s.gapBytes+s.recordBytes()), 0.0
	for visited := 0; visited < len(t.shared) && (visited < sampleSize || bestShare < average); visited++ {
		t.compactionCursor++
		if int(t.compactionCursor) >= len(t.shared) {
			t.compactionCursor = 0
		}
		if p := t.shared[t.compactionCursor]; p != nil {
			if share := float64(p.gapBytes()) / float64(p.usedBytes); share > bestShare {
				best, bestShare = p, share
			}
		}
	}
	return best
}

// rewritePage moves each record of p to the end of the queue that the policy gives it.
func (s *shard) rewritePage(p *page) {
	s.sealPage(p)
	var c hashingCursor
	for c.next(s, p) {
		s.moveRecord(&c.entry, s.selectQueue(c.Header, p.queue), c.Frequency())
	}
}

// compact closes nearly all gaps, a page at a time. It needs no lock held.
func (st *Store) compact() {
	for i := range st.shards {
		s := &st.shards[i]
		s.lock.Lock()
		// The bound ends it even under concurrent writes.
		for left := len(s.pages.shared); left > 0 && s.exceedsGapShare(gapDivisorWhenFull); left-- {
			s.rewritePage(s.findFragmentedPage())
			s.unlock()
			s.lock.Lock()
		}
		s.unlock()
	}
}
