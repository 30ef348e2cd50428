package cache

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/minium/minium/internal/cacheformat"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

const (
	// maxQueuedRefreshes bounds the memory of the queue, which the keyspace's limit does not
	// count. A key that does not fit is queued by a later hit.
	maxQueuedRefreshes = 4096
	// maxRefreshBatch is the most keys that a refresh passes to LoadBatch.
	maxRefreshBatch = 128
)

// A refreshQueue has the stale keys that have been hit. Its workers exit once it is empty.
type refreshQueue[K comparable] struct {
	// isQueued has the name of each key until its refresh ends. While a source is down,
	// every hit checks it, so it takes no lock.
	isQueued sync.Map
	backoffs backoffTable

	mu          sync.Mutex
	requests    []refreshRequest[K]
	workerCount int
}

type refreshRequest[K comparable] struct {
	ctx  context.Context // of the hit, for its values
	key  K
	name string
}

// isStale reports whether an entry is due for a refresh. One of unknown age is.
func (c *Keyed[K, V]) isStale(header cacheformat.Header) bool {
	return c.options.RefreshAfter > 0 && (header.WrittenAt == 0 || c.store.HasPassed(object.Instant(header.WrittenAt+c.options.RefreshAfter.Milliseconds())))
}

// queueRefreshes queues keys together, so that they reach one call of LoadBatch.
func (c *Keyed[K, V]) queueRefreshes(ctx context.Context, keys ...K) {
	q, s := &c.refreshes, getScratch()
	defer s.release()
	var requests []refreshRequest[K]
	for _, key := range keys {
		if name, err := c.keys.formatName(s, key); err == nil {
			if _, isQueued := q.isQueued.Load(name); !isQueued && !q.backoffs.isDelayed(name) {
				name = strings.Clone(name)
				requests = append(requests, refreshRequest[K]{context.WithoutCancel(ctx), c.keys.detach(key, name), name})
			}
		}
	}
	if len(requests) == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, request := range requests[:min(len(requests), maxQueuedRefreshes-len(q.requests))] {
		if _, isQueued := q.isQueued.LoadOrStore(request.name, nil); !isQueued {
			q.requests = append(q.requests, request)
		}
	}
	for n := 0; n < len(q.requests) && q.workerCount < c.options.RefreshConcurrency; n += c.getRefreshBatchSize() {
		q.workerCount++
		go c.runRefreshWorker()
	}
}

func (c *Keyed[K, V]) getRefreshBatchSize() int {
	if c.options.LoadBatch == nil {
		return 1
	}
	return maxRefreshBatch
}

// runRefreshWorker refreshes one batch, and continues on a new goroutine, because a codec
// may end this one with [runtime.Goexit].
func (c *Keyed[K, V]) runRefreshWorker() {
	requests := c.refreshes.dequeue(c.getRefreshBatchSize())
	if len(requests) == 0 {
		return
	}
	defer func() {
		for _, request := range requests {
			c.refreshes.isQueued.Delete(request.name)
		}
		go c.runRefreshWorker()
	}()
	c.refresh(requests)
}

// dequeue returns up to maxCount requests. If there is none, the worker must exit.
func (q *refreshQueue[K]) dequeue(maxCount int) []refreshRequest[K] {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.requests) == 0 {
		q.requests = nil
		q.workerCount--
		return nil
	}
	count := min(len(q.requests), maxCount)
	requests := slices.Clone(q.requests[:count])
	clear(q.requests[:count])
	q.requests = q.requests[count:]
	return requests
}

// refresh reloads those keys that are still stale. It returns once that has ended or timed out.
func (c *Keyed[K, V]) refresh(requests []refreshRequest[K]) {
	ctx := requests[0].ctx
	l := c.newLoad(ctx, c.options.Load == nil || len(requests) > 1)
	l.isRefresh = true
	var flights []*flight[K, V]
	for _, request := range requests {
		// The lease comes first, so that it covers every write that the check does not see.
		f := &flight[K, V]{key: request.key, name: request.name}
		if f.lease.Acquire(c.store, f.name) && c.isStoredEntryStale(f.name) {
			flights = append(flights, f)
		} else {
			f.lease.Release()
		}
	}
	c.counters.refreshes.Add(int64(len(flights)))
	_ = c.runOrJoin(ctx, l, flights) // each flight has its own error
	for _, f := range flights {
		if !f.load.hasEnded.Load() || f.load.err != nil || f.err != nil {
			c.counters.refreshFailures.Add(1)
			c.refreshes.backoffs.recordFailure(f.name, min(c.options.RefreshAfter, maxRefreshBackoff))
		} else {
			c.refreshes.backoffs.recordSuccess(f.name)
		}
	}
}

func (c *Keyed[K, V]) isStoredEntryStale(name string) (isStale bool) {
	op := store.Op{Key: name, Type: object.TypeString, Flags: store.Inspects, Cost: store.Cost{Elements: 1}}
	_ = c.store.Scope().View(&op, func(e *store.Entry) error { // a key of another type is not stale
		header, _, body := entry(unsafeconv.String(e.Value.(*object.String).View())).split()
		isStale = e.Exists() && body != cacheformat.Miss && c.isStale(header)
		return nil
	})
	return isStale
}
