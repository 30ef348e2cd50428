package store

import (
	"math"

	"github.com/minium/minium/internal/store/keylock"
	"github.com/minium/minium/object"
)

// No key has a timer or a position in a queue of deadlines. Each page and each shard
// knows only a time before which nothing of its own expires, and a sweep reads the
// pages for which that time has come.

// never is later than every deadline that matters.
const never object.Instant = math.MaxInt64

// earliestOf returns the earlier of two deadlines, or [never] if there is none.
func earliestOf(a, b object.Instant) object.Instant {
	// As an unsigned number less one, NoDeadline is the latest of all.
	return object.Instant(min(uint64(a-1), uint64(b-1), uint64(never-1)) + 1)
}

// A sweepPass is a shard's progress through its pages. Any sweep may continue it.
type sweepPass struct {
	walk pageWalk
	// nextExpiry covers the pages that the pass has visited, and all writes since it
	// began. It is zero between passes.
	nextExpiry object.Instant
}

func (s *shard) nextExpiry() object.Instant {
	return object.Instant(s.store.sweeper.shardExpiry[s.number].Load())
}

func (s *shard) setNextExpiry(deadline object.Instant) {
	s.publishKeyCount() // whoever sees that nothing is due reads the count with no lock
	s.store.sweeper.shardExpiry[s.number].Store(int64(deadline))
}

// trackExpiry notes that something in p expires at deadline.
func (s *shard) trackExpiry(p *page, deadline object.Instant) {
	if deadline < p.nextExpiry {
		p.nextExpiry = deadline
	}
	if deadline < s.sweep.nextExpiry {
		s.sweep.nextExpiry = deadline
	}
	if deadline < s.nextExpiry() {
		s.setNextExpiry(deadline)
		s.store.sweeper.requestSweep(deadline)
	}
}

func (s *shard) resetExpiryIfUntimed() {
	if s.totals.expiringCount == 0 && s.totals.timedFieldsCount == 0 && s.nextExpiry() != never {
		s.setNextExpiry(never)
		s.sweep = sweepPass{}
	}
}

// A sweepRun removes what had expired at one instant. The shards take turns, because
// a mutex that is locked again at once does not let its waiters in.
type sweepRun struct {
	scope Scope
	now   object.Instant
	// These have a bit for each shard. Removals cause compaction, which may move expired
	// keys behind the pass, so a shard is finished only when nothing in it is due, or when a
	// whole pass of this run has removed nothing and found only what it must skip.
	started, removed, skipped, finished uint64
	nextShard                           int
	// With collectsKeys, keysToPurge gets those that exist but have expired fields.
	collectsKeys bool
	keysToPurge  []string
}

// step sweeps one page of the next shard that needs it, and reports false if none does.
func (r *sweepRun) step(work *deferredWork) bool {
	shards := r.scope.store.shards
	for range shards {
		s, bit := &shards[r.nextShard], uint64(1)<<r.nextShard
		r.nextShard = (r.nextShard + 1) % len(shards)
		if r.finished&bit != 0 || s.nextExpiry() > r.now {
			continue
		}
		s.lock.Lock()
		if s.sweep.nextExpiry == 0 {
			s.sweep = sweepPass{s.pages.startWalk(), never}
			r.started, r.removed, r.skipped = r.started|bit, r.removed&^bit, r.skipped&^bit
		}
		if r.continuePass(s, work) {
			r.finished |= r.started & r.skipped &^ r.removed & bit
		}
		s.unlock()
		return true
	}
	return false
}

func (r *sweepRun) continuePass(s *shard, work *deferredWork) (ended bool) {
	const maxSkippedPages = 512
	for range maxSkippedPages {
		p := s.sweep.walk.next(&s.pages)
		if p == nil {
			s.setNextExpiry(s.sweep.nextExpiry)
			s.sweep = sweepPass{}
			return true
		}
		isDue := p.nextExpiry <= r.now
		if isDue {
			r.sweepPage(s, p, work)
		}
		s.sweep.nextExpiry = min(s.sweep.nextExpiry, p.nextExpiry)
		if isDue {
			break
		}
	}
	return false
}

func (r *sweepRun) sweepPage(s *shard, p *page, work *deferredWork) {
	nextExpiry := never
	// Hashing ahead is faster only if most records expire, which the first one predicts.
	if c := (cursor{page: p}); c.next() && c.isExpired(r.now) {
		var hashing hashingCursor
		for hashing.next(s, p) {
			nextExpiry = min(nextExpiry, r.sweepRecord(s, &hashing.entry, true, work))
		}
	} else {
		for c.nextOffset = 0; c.next(); {
			nextExpiry = min(nextExpiry, r.sweepRecord(s, &c.entry, false, work))
		}
	}
	p.nextExpiry = nextExpiry
}

// sweepRecord returns the record's next expiry, or [never] if it has removed it.
func (r *sweepRun) sweepRecord(s *shard, e *entry, hasHash bool, work *deferredWork) object.Instant {
	expiry := e.nextExpiry()
	switch {
	case expiry > r.now:
		return expiry
	case e.isExpired(r.now):
		if !hasHash {
			e.hash = s.hashKey(e.Layout, e.data)
		}
		if r.scope.holdsAll() || s.keyLocks.Mode(e.hash) == keylock.None {
			s.commitRemoval(e, EventExpired, work)
			r.removed |= 1 << s.number
			return never
		}
	case r.collectsKeys:
		r.keysToPurge = append(r.keysToPurge, e.copyKey())
	}
	r.skipped |= 1 << s.number
	return expiry
}

// removeExpired removes every expired key that no other caller has locked.
func (sc Scope) removeExpired(work *deferredWork) {
	if sc.store.sweeper.earliestExpiry() == never {
		return
	}
	if !sc.holdsAll() {
		sc = sc.store.Scope() // the transaction's own keys are skipped like any that are locked
	}
	run := sweepRun{scope: sc, now: sc.Now()}
	for more := true; more; {
		more = run.step(work)
	}
}

// freeExpired removes expired keys before any live one is evicted. If they are too few to
// free memory, it leaves them to the timer for a while.
func (r *evictionRun) freeExpired() {
	const maxSteps, backoffMillis = 64, 100
	st := r.store
	if pausedAt := object.Instant(st.sweeper.pausedAt.Load()); pausedAt <= r.now && r.now < pausedAt+backoffMillis {
		return
	}
	run := sweepRun{scope: st.Scope(), now: r.now}
	for excess, idleSteps := st.bytesOverLimit(), 0; excess > 0 && run.step(&r.work); idleSteps++ {
		if current := st.bytesOverLimit(); current < excess {
			excess, idleSteps = current, 0
		} else if idleSteps == maxSteps {
			st.sweeper.pausedAt.Store(int64(r.now))
			return
		}
	}
}
