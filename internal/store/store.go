package store

import (
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/pagealloc"
	"github.com/minium/minium/internal/store/clock"
	"github.com/minium/minium/internal/store/seqlock"
	"github.com/minium/minium/internal/store/seriesindex"
	"github.com/minium/minium/object"
)

// Config has the settings of a [Store]. Package keyspace has validated them.
type Config struct {
	MaxBytes int64
	Policy   Policy
	Factory  *object.Factory
	Seed     uint64
	Now      func() time.Time
	// OnRemove is called outside all locks with [EventExpired] or [EventEvicted].
	OnRemove func(key string, event Event)
	// KeyError makes the error about one key. The key is a truncated copy.
	KeyError func(key string, err error) error
}

// A Store is safe for concurrent use. Make one with [New].
type Store struct {
	shards    []shard
	shardMask uint64
	hasher    hashtab.Hasher
	factory   *object.Factory
	allocator *pagealloc.Allocator
	onRemove  func(key string, event Event)
	keyError  func(key string, err error) error
	listeners listeners
	maxBytes  atomic.Int64
	counters  []readCounters
	clock     clock.Clock
	_         [cacheLineSize]byte // the fields above are read by every call, and those below written

	usage        usage
	reservations reservations
	eviction     evictionState
	sweeper      sweeper
	removals     removalCounts
	refusals     atomic.Int64 // writes that got ErrFull
	slowLog      slowLog
	seriesIndex  seriesindex.Index
	blocked      atomic.Int64 // waiters
	blockedKeys  atomic.Int64 // keys that have waiters
	openAtomics  atomic.Int64
	snapshotTurn chan struct{} // holds a token during a snapshot
	serial       uint64        // see [lastSerial]
}

const cacheLineSize = 64

// A small limit gets fewer shards, because each has pages that are partly filled.
const (
	minShards     = 8
	maxShards     = seqlock.MaxSlots
	minShardBytes = 512 << 10
)

func shardCountFor(maxBytes int64) int {
	if maxBytes == 0 {
		return maxShards
	}
	return 1 << (bits.Len64(uint64(min(max(maxBytes/minShardBytes, minShards), maxShards))) - 1)
}

// New returns an empty store.
func New(config Config) *Store {
	count := shardCountFor(config.MaxBytes)
	st := &Store{
		shards:       make([]shard, count),
		shardMask:    uint64(count - 1),
		hasher:       hashtab.NewHasher(config.Seed),
		factory:      config.Factory,
		allocator:    pagealloc.New(),
		onRemove:     config.OnRemove,
		keyError:     config.KeyError,
		counters:     make([]readCounters, count),
		snapshotTurn: make(chan struct{}, 1),
		serial:       lastSerial.Add(1),
	}
	st.clock.Injected = config.Now
	st.maxBytes.Store(config.MaxBytes)
	st.reservations.released.L = &st.reservations.mu
	st.eviction.init(count, config.Policy)
	st.sweeper.init(st, count)

	slots := make([]seqlock.Slot, count)
	perShardBytes := alloc.PointerSize(count*alloc.SizeOf[shard]()) + alloc.PointerSize(count*alloc.SizeOf[seqlock.Slot]()) +
		alloc.Size(count*alloc.SizeOf[readCounters]()) + 3*count*alloc.SizeOf[int64]()
	st.usage.add(permanentQueue, int64(alloc.Of[Store]()+perShardBytes))
	st.trackAllocatorBytes()
	for i := range st.shards {
		st.shards[i].init(st, i, slots, config.Policy)
	}
	return st
}

// The index uses the top bits of a hash and the lowest ten.
const shardShift = 16

func (st *Store) shardOf(hash uint64) *shard { return &st.shards[hash>>shardShift&st.shardMask] }

// inspectShards calls visit with each shard in turn. Visit must not change it.
func (st *Store) inspectShards(visit func(s *shard)) {
	for i := range st.shards {
		s := &st.shards[i]
		s.lock.Inspect()
		visit(s)
		s.lock.EndInspect()
	}
}

// A Scope is where calls run: a store, in which each is atomic by itself, or a [Tx].
type Scope struct {
	store *Store
	tx    *Tx
}

// Scope returns the scope that is in no transaction.
func (st *Store) Scope() Scope { return Scope{store: st} }

// Factory returns the source of the store's values.
func (sc Scope) Factory() *object.Factory { return sc.store.factory }

// Now returns the time, which is frozen in a transaction.
func (sc Scope) Now() object.Instant {
	if sc.tx == nil {
		return sc.store.clock.Now()
	}
	if sc.tx.now == 0 {
		sc.tx.now = sc.store.clock.Now()
	}
	return sc.tx.now
}
