package store

import (
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/object"
)

// A write is admitted before it runs, by its [Cost], and can be refused only then. It
// is admitted if what cannot be evicted, together with the bytes that writes in
// progress have reserved, leaves capacity for it. Eviction follows the commit.

// headroomPercent is how far past the limit a write that [UsesHeadroom] is admitted.
const headroomPercent = 3

// keyOverhead is about what a key takes beyond its name and value.
const keyOverhead = record.HeaderSize + indexOverhead

// A request asks for capacity.
type request struct {
	bytes         int64
	retainedBytes int64 // of evictable keys that the write needs, and so cannot evict
	usesHeadroom  bool
}

func getCeiling(limit int64, usesHeadroom bool) int64 {
	if usesHeadroom {
		return limit + limit/100*headroomPercent
	}
	return limit
}

// reservations are the bytes that admitted writes have yet to commit.
type reservations struct {
	bytes    atomic.Int64 // written under mu
	mu       sync.Mutex
	released sync.Cond
	// fullEntryBytes is the highest sum of [entry.bytes] at which a write was refused.
	fullEntryBytes atomic.Int64
	// An Atomic may begin with a write that adds nothing, so that a full store can be
	// drained. isOverHeadroom says that one which did has grown the store and left it past its
	// headroom. From then on none may begin, which bounds the excess.
	isOverHeadroom atomic.Bool
	// baselineBytes replaces the limit in that rule while the store exceeds it for another
	// reason: a lowered limit, a load, or an Atomic that was admitted.
	baselineBytes atomic.Int64
}

func (r *reservations) release(bytes int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bytes.Add(-bytes)
	r.released.Broadcast()
}

// MaxBytes returns the limit, or zero if there is none.
func (st *Store) MaxBytes() int64 { return st.maxBytes.Load() }

// SetMaxBytes changes the limit, and evicts down to it. O(evicted).
func (st *Store) SetMaxBytes(limit int64) {
	st.maxBytes.Store(limit)
	st.reservations.fullEntryBytes.Store(0)
	st.enforceLimit()
	st.resetBaseline()
}

func (st *Store) resetBaseline() { st.reservations.baselineBytes.Store(st.usage.total()) }

// hasCapacity is the fast, pessimistic check. ReclaimableBytes is what the permanent
// queue's counter would lose if every evictable key were evicted.
func (st *Store) hasCapacity(r *request, limit, reclaimableBytes int64) bool {
	reserved := st.reservations.bytes.Load() // before the usage, to which a commit moves it
	return reserved+st.usage.queues[permanentQueue].Load()-reclaimableBytes+r.retainedBytes+r.bytes <= getCeiling(limit, r.usesHeadroom)
}

// maxUnreservedBytes is what a write may add without a reservation, which would cost a
// shared cache line. It then runs under its shard's lock, so all such writes together
// stay within 1/64 of the limit.
func (st *Store) maxUnreservedBytes(limit int64) int64 {
	return min(limit>>(6+bits.Len64(st.shardMask)), MaxShardLockBytes)
}

func (st *Store) admitsUnreserved(r *request) bool {
	limit := st.maxBytes.Load()
	return (limit == 0 || r.bytes <= st.maxUnreservedBytes(limit) && st.hasCapacity(r, limit, 0)) && st.allocator.Err() == nil
}

// admitsAtOnce is a pessimistic [Store.admitsUnreserved] for a write outside a transaction
// that adds bytes to the key in page p, which is nil for a new key.
func (st *Store) admitsAtOnce(bytes int64, keyLength int, p *page) bool {
	if bytes == 0 {
		return true
	}
	r := request{bytes: bytes + int64(keyLength) + keyOverhead, retainedBytes: maxSharedRecord}
	if p != nil {
		r.retainedBytes += p.valueBytes
	}
	return st.admitsUnreserved(&r)
}

// freeUnreservedBytes returns how much a write may add with neither a reservation nor
// an eviction.
func (st *Store) freeUnreservedBytes(usesHeadroom bool) int64 {
	limit := st.maxBytes.Load()
	if limit == 0 {
		return MaxShardLockBytes
	}
	return min(st.maxUnreservedBytes(limit), getCeiling(limit, usesHeadroom)-st.reservations.bytes.Load()-st.usage.total())
}

// reserve reserves r.bytes if there is capacity. With waits, it waits for the writes in
// progress if only their reservations prevent it: what they store may be evictable.
func (st *Store) reserve(r *request, reclaimableBytes int64, waits bool) bool {
	rs := &st.reservations
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for limit := st.maxBytes.Load(); limit != 0 && !st.hasCapacity(r, limit, reclaimableBytes); limit = st.maxBytes.Load() {
		if reserved := rs.bytes.Load(); !waits || reserved == 0 || !st.hasCapacity(r, limit, reclaimableBytes+reserved) {
			return false
		}
		rs.released.Wait()
	}
	rs.bytes.Add(r.bytes)
	return true
}

// shardTotals are the totals that only the shards know.
type shardTotals struct {
	entryBytes     int64
	evictableBytes int64 // in the evictable queues
	tableBytes     int64 // the evictable keys' share of the indexes and ghosts
}

func (st *Store) sumShardTotals() (c shardTotals) {
	st.inspectShards(func(s *shard) {
		c.entryBytes += s.totals.entryBytes()
		if count := s.evictableCount(); count > 0 {
			c.evictableBytes += s.evictableBytes()
			c.tableBytes += s.blockBytes * int64(count) / int64(s.totals.keyCount)
		}
	})
	return c
}

// reserveOrRefuse reserves r.bytes, if need be after freeing expired keys and gaps, or
// returns an [ErrFull]. It evicts nothing, and needs no shard lock held.
func (sc Scope) reserveOrRefuse(r *request, work *deferredWork) error {
	st, rs := sc.store, &sc.store.reservations
	if err := st.allocator.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	for reclaimed := false; ; reclaimed = true {
		c, limit := st.sumShardTotals(), st.maxBytes.Load()
		reclaimableBytes := c.tableBytes
		// Memory is freed a page at a time, so deleting a few keys may free none. They
		// have made capacity for as many all the same.
		if c.entryBytes+r.bytes <= rs.fullEntryBytes.Load() && !r.usesHeadroom {
			reclaimableBytes += limit / 64
		}
		if st.reserve(r, reclaimableBytes, true) {
			return nil
		}
		if reclaimed && r.bytes == 0 {
			return fmt.Errorf("%w: a transaction has left %d bytes used with Options.MaxBytes=%d; delete keys outside a transaction",
				ErrFull, st.usage.total(), limit)
		}
		if reclaimed || r.bytes > getCeiling(limit, r.usesHeadroom) {
			if r.bytes < limit/64 { // a large write can be refused long before the store is full
				rs.fullEntryBytes.Store(max(rs.fullEntryBytes.Load(), c.entryBytes))
			}
			return fmt.Errorf("%w: the write needs %d bytes, %d of Options.MaxBytes=%d are used, and Options.Evict=%v can free %d",
				ErrFull, r.bytes, st.usage.total(), limit, st.Policy(), max(c.evictableBytes+c.tableBytes-r.retainedBytes, 0))
		}
		sc.removeExpired(work)
		st.compact()
	}
}

// admit admits a write, and reports whether it released the shard's lock to do so.
func (o *operation) admit() (waited bool, err error) {
	if o.isAdmitted || o.tx != nil && o.tx.isAdmitted() {
		return false, nil
	}
	if err := o.checkGroupHeadroom(o.Key); err != nil {
		return false, err
	}
	r := o.buildRequest()
	if !o.needsAdmission(&r) || o.store.admitsUnreserved(&r) {
		return false, nil
	}
	o.isAdmitted = true
	if o.store.allocator.Err() != nil || !o.store.reserve(&r, 0, false) {
		waited, err = true, o.reserveUnlocked(&r)
		if err != nil {
			return waited, o.refuseWrite(o.Key, err)
		}
	}
	o.reservedBytes = r.bytes
	return waited, nil
}

func (o *operation) releaseReservation() {
	if o.reservedBytes != 0 {
		o.store.reservations.release(o.reservedBytes)
	}
	o.reservedBytes, o.isAdmitted = 0, false
}

func (o *operation) reserveUnlocked(r *request) error {
	o.tx.switchToKeyLocks(o.shard)
	o.shard.unlock()
	defer o.shard.lock.Lock()
	return o.reserveOrRefuse(r, o.selectWork(&o.work))
}

func (o *operation) buildRequest() request {
	r := request{bytes: o.Bytes, usesHeadroom: o.Flags&UsesHeadroom != 0}
	if r.bytes == 0 {
		return r
	}
	// The cost of a string is its length. That of a JSON document is its heap, which is rounded already.
	if o.mode == modeReplace && o.Type != object.TypeJSON && r.bytes > MaxShardLockBytes && r.bytes <= object.MaxLen {
		r.bytes = int64(alloc.Size(int(r.bytes - ElementOverhead)))
	}
	if !o.exists() || o.mode == modeReplace {
		r.bytes += int64(len(o.Key)) + keyOverhead - ElementOverhead
	}
	if o.exists() {
		if o.page.queue != permanentQueue {
			r.retainedBytes = o.bytes()
		}
		if o.mode == modeReplace {
			r.bytes -= o.bytes()
		}
	}
	return r
}

// needsAdmission reports false for a write that adds nothing, unless it may be the first
// of an Atomic in a store that is past its headroom. That write decides for all that follow it.
func (sc Scope) needsAdmission(r *request) bool {
	if sc.tx != nil {
		sc.tx.skippedAdmission = r.bytes <= 0
	}
	if r.bytes > 0 {
		return true
	}
	*r = request{usesHeadroom: true}
	return sc.tx != nil && sc.tx.isAtomic && sc.store.reservations.isOverHeadroom.Load() && sc.store.checkOverHeadroom()
}

func (st *Store) exceedsHeadroom() bool {
	limit := st.maxBytes.Load()
	return limit != 0 && st.usage.total() > getCeiling(limit, true)
}

// checkOverHeadroom marks the store if it is past its headroom, and reports whether it is.
func (st *Store) checkOverHeadroom() bool {
	limit, usage, baseline := st.maxBytes.Load(), st.usage.total(), st.reservations.baselineBytes.Load()
	if usage < baseline {
		st.resetBaseline()
	}
	isOverHeadroom := limit != 0 && usage > getCeiling(max(limit, baseline), true) || st.allocator.Err() != nil
	if isOverHeadroom != st.reservations.isOverHeadroom.Load() {
		st.reservations.isOverHeadroom.Store(isOverHeadroom)
	}
	return isOverHeadroom
}

// refuseWrite has an Atomic refuse every later write too, so that it does all or nothing.
func (sc Scope) refuseWrite(key string, err error) error {
	sc.store.refusals.Add(1)
	err = sc.store.wrapError(key, err)
	if sc.tx != nil && sc.tx.isAtomic {
		return sc.tx.abort(err)
	}
	return err
}

// A Demand is what a command on several keys needs as a whole.
type Demand struct {
	Bytes        int64    // of the names and values that it stores
	Replaced     []string // keys that it creates or overwrites
	Retained     []string // keys that must fit beside the result
	HasDeadlines bool     // for the replaced keys
	UsesHeadroom bool
}

// Admit admits the running command of a transaction, so that it cannot fail half done.
// The error is about key.
func (sc Scope) Admit(key string, demand Demand) error {
	st, tx := sc.store, sc.tx
	if tx.isAdmitted() {
		return nil
	}
	if err := sc.checkGroupHeadroom(key); err != nil {
		return err
	}
	r := request{bytes: demand.Bytes + int64(len(demand.Replaced))*keyOverhead, usesHeadroom: demand.UsesHeadroom}
	if demand.HasDeadlines {
		r.bytes += int64(len(demand.Replaced)) * deadlineOverhead
	}
	if limit := st.maxBytes.Load(); limit != 0 && st.bytesOverLimit()+r.bytes > 0 {
		replacedBytes, evictableBytes := sc.measureKeys(demand.Replaced)
		_, retainedBytes := sc.measureKeys(demand.Retained)
		r.bytes, r.retainedBytes = r.bytes-replacedBytes, evictableBytes+retainedBytes
	}
	if sc.needsAdmission(&r) && !st.admitsUnreserved(&r) {
		if st.allocator.Err() != nil || !st.reserve(&r, 0, false) {
			tx.switchToKeyLocks(nil)
			if err := sc.reserveOrRefuse(&r, &tx.work); err != nil {
				return sc.refuseWrite(key, err)
			}
		}
		tx.reservedBytes += r.bytes
	}
	tx.commandAdmitted = true
	return nil
}

// LimitToHeadroom returns how many of bytes a write to key that [UsesHeadroom] could add.
func (sc Scope) LimitToHeadroom(key string, bytes int64) int64 {
	return sc.limitToCeiling(key, bytes, true)
}

// FitsLimit reports whether a write could add bytes to key without the headroom.
func (sc Scope) FitsLimit(key string, bytes int64) bool {
	return sc.limitToCeiling(key, bytes, false) == bytes
}

func (sc Scope) limitToCeiling(key string, bytes int64, usesHeadroom bool) int64 {
	st := sc.store
	limit := st.maxBytes.Load()
	available := getCeiling(limit, usesHeadroom) - st.reservations.bytes.Load()
	if limit == 0 || bytes <= available-st.usage.total() {
		return bytes
	}
	_, retainedBytes := sc.measureKeys([]string{key})
	return min(bytes, available-st.usage.queues[permanentQueue].Load()-retainedBytes)
}

// measureKeys sums [entry.bytes] over distinct keys, and over the evictable ones.
func (sc Scope) measureKeys(keys []string) (bytes, evictableBytes int64) {
	sc.tx.switchToKeyLocks(nil)
	if len(keys) > 1 {
		keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	}
	for _, key := range keys {
		e := entry{hash: sc.store.hasher.Hash(key)}
		s := sc.store.shardOf(e.hash)
		s.lock.Inspect()
		s.find(&e, key)
		if e.exists() {
			bytes += e.bytes()
			if e.page.queue != permanentQueue {
				evictableBytes += e.bytes()
			}
		}
		s.lock.EndInspect()
	}
	return bytes, evictableBytes
}
