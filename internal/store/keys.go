package store

import (
	"context"
	"math/rand/v2"

	"github.com/minium/minium/internal/store/index"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// Len returns the number of keys, after it has removed those that have expired.
func (sc Scope) Len() (keyCount int) {
	if sc.checkAllKeys("DBSIZE") != nil {
		return 0
	}
	var work deferredWork
	sc.removeExpired(sc.selectWork(&work))
	for i := range sc.store.shards {
		keyCount += int(sc.store.shards[i].keyCount.Load())
	}
	sc.store.runDeferred(&work)
	return keyCount
}

// Flush removes every key. O(pages + observed keys), or O(keys) during a snapshot.
func (sc Scope) Flush() {
	_ = sc.WithAllKeys("FLUSHALL", nil, func(tx Scope) error { // a transaction keeps its own errors
		if tx.tx.err != nil {
			return nil
		}
		tx.tx.hasChanged = true
		for i := range sc.store.shards {
			s := &sc.store.shards[i]
			s.lock.Lock()
			s.flush(&tx.tx.work)
			s.unlock()
		}
		sc.store.usage.add(permanentQueue, -sc.store.seriesIndex.Clear())
		sc.store.listeners.publish(Change{Event: EventFlush})
		return nil
	})
}

func (s *shard) flush(work *deferredWork) {
	s.leases.revokeAll()
	for key, o := range s.observers {
		e := entry{hash: o.hash}
		s.find(&e, key)
		if e.exists() {
			s.notifyObservers(key, e.valueType(), &mutation{event: EventFlush, removes: true}, work)
		}
	}
	if s.snapshot != nil {
		walk := s.pages.startWalk()
		for p := walk.next(&s.pages); p != nil; p = walk.next(&s.pages) {
			for c := (cursor{page: p}); c.next(); {
				s.copyBeforeWrite(&c.entry)
			}
		}
	}
	s.changeCount += int64(s.totals.keyCount)
	s.clear()
}

// RandomKey returns a key, each as likely as any other. O(shards).
func (sc Scope) RandomKey() (key string, ok bool) {
	random := rand.New(sc.store.factory)
	for keyCount := sc.Len(); keyCount > 0; keyCount = sc.Len() {
		shards, skip := sc.store.shards, random.IntN(keyCount)
		for skip -= int(shards[0].keyCount.Load()); skip >= 0 && len(shards) > 1; skip -= int(shards[0].keyCount.Load()) {
			shards = shards[1:]
		}
		if key, ok := shards[0].pickKey(random); ok && sc.Stat(key, Inspects).Exists() {
			return key, true
		}
	}
	return "", false
}

// pickKey needs no lock held.
func (s *shard) pickKey(random *rand.Rand) (key string, ok bool) {
	s.lock.Inspect()
	defer s.lock.EndInspect()
	if s.totals.keyCount == 0 {
		return "", false
	}
	var e entry
	e.moveToAddress(s, s.index.Random(random, int(s.totals.keyCount)))
	return e.copyKey(), true
}

// maxScanStep is how many keys a scan visits under a shard's lock.
const maxScanStep = 256

// Scan visits about count keys, and returns those of type t, unless that is
// [object.TypeNone], that have all of marks and match. It also returns the next cursor, or
// zero at the end.
func (sc Scope) Scan(cursor uint64, count int, t object.Type, marks Marks, matches func(key string) bool) (keys []string, next uint64) {
	if sc.checkAllKeys("SCAN") != nil {
		return nil, 0
	}
	shards, now := sc.store.shards, sc.Now()
	number, position := cursor>>index.CursorBits, cursor%(1<<index.CursorBits)
	var copier unsafeconv.Copier
	var step []string
	var buffer record.KeyBuffer
	var e entry
	for count > 0 && number < uint64(len(shards)) {
		s := &shards[number]
		s.inspectUnlessAllHeld(sc)
		position = s.index.Scan(s, position, min(count, maxScanStep), func(address uint32) {
			count--
			e.moveToAddress(s, address)
			if (t == object.TypeNone || t == e.valueType()) && e.Marks()&marks == marks && !e.isExpired(now) {
				step = append(step, copier.String(e.Key(e.data, &buffer)))
			}
		})
		s.lock.EndInspect()

		for _, key := range step { // a pattern may take long, so no lock is held
			if matches(key) {
				keys = append(keys, key)
			}
		}
		step = step[:0]
		if position == 0 {
			number++
		}
	}
	if number >= uint64(len(shards)) {
		return keys, 0
	}
	return keys, number<<index.CursorBits | position
}

// inspectUnlessAllHeld is Inspect once no transaction but the scope's holds every key.
func (s *shard) inspectUnlessAllHeld(sc Scope) {
	for s.lock.Inspect(); s.keyLocks.AllHeld() && sc.tx == nil; s.lock.Inspect() {
		s.lock.EndInspect()
		s.lock.Lock()
		if s.keyLocks.AllHeld() {
			_ = s.keyLocks.WaitForAny(context.Background(), &s.lock) // only its context can fail it
		}
		s.lock.Unlock()
	}
}
