package keyspace

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/minium/minium/internal/store"
)

// ErrSubscriptionClosed reports that a [Subscription] is closed and has no event left.
var ErrSubscriptionClosed = errors.New("keyspace: the subscription is closed")

// Subscribe returns the events that filter selects, from this call on and in order for
// each key. A subscriber never blocks a writer: one that falls behind gets a
// [*MissedEventsError], which is the only error, and may continue.
//
// The subscription ends when the loop does, or with ctx. In that case the sequence ends
// after the events that were already waiting. It is for one loop.
func (db *DB) Subscribe(ctx context.Context, filter EventFilter) iter.Seq2[Event, error] {
	s := db.newSubscription(filter, ctx.Done())
	stop := context.AfterFunc(ctx, s.close)
	return func(yield func(Event, error) bool) {
		defer stop()
		defer s.Close()
		for {
			event, err := s.Next(context.Background()) // the end of ctx closes s
			if errors.Is(err, ErrSubscriptionClosed) || !yield(event, err) {
				return
			}
		}
	}
}

// A Subscription is [DB.Subscribe] for a caller that must poll or select. Its events are
// for one goroutine at a time, and any may close it.
type Subscription struct {
	queue *eventQueue
	close func()

	batch  []Event // taken from the queue, and returned from index on
	index  int
	missed int64 // after batch
}

// NewSubscription subscribes to the events that filter selects. An event is queued before
// the write that causes it returns.
func (db *DB) NewSubscription(filter EventFilter) *Subscription {
	return db.newSubscription(filter, nil)
}

// newSubscription returns a subscription that queues no event once done is closed.
func (db *DB) newSubscription(filter EventFilter, done <-chan struct{}) *Subscription {
	filter.Types, filter.Ops = slices.Clone(filter.Types), slices.Clone(filter.Ops)
	if filter.Buffer <= 0 {
		filter.Buffer = DefaultEventBuffer
	}
	q := &eventQueue{filter: filter, ready: make(chan struct{}, 1), done: done}
	remove := db.store.AddListener(q.push)
	s := &Subscription{queue: q, close: func() { remove(); q.close() }}
	runtime.AddCleanup(s, func(remove func()) { remove() }, remove) // a dropped subscription must not slow writes
	return s
}

// Close ends the subscription. The events that are waiting can still be read.
func (s *Subscription) Close() { s.close() }

// Ready returns a channel to wait on once [Subscription.TryNext] has returned nothing. It
// receives a value when there may be more.
func (s *Subscription) Ready() <-chan struct{} { return s.queue.ready }

// Len returns how many events and errors are waiting. A caller that reads that many has seen
// every write that returned before this call, however fast later ones arrive.
func (s *Subscription) Len() int {
	q := s.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(s.batch) - s.index + int(min(s.missed, 1)) + len(q.events) + int(min(q.missed, 1))
}

// TryNext returns the next event if one is waiting. Its error is a [*MissedEventsError]
// or [ErrSubscriptionClosed].
func (s *Subscription) TryNext() (event Event, ok bool, err error) {
	if s.index == len(s.batch) && s.missed == 0 {
		s.batch, s.missed, err = s.queue.takeAll(s.batch)
		s.index = 0
	}
	switch {
	case s.index < len(s.batch):
		event, s.batch[s.index] = s.batch[s.index], Event{}
		s.index++
		return event, true, nil
	case s.missed > 0:
		err, s.missed = &MissedEventsError{s.missed}, 0
	}
	return Event{}, false, err
}

// Next waits for an event. Its error is that of [Subscription.TryNext], or of ctx.
func (s *Subscription) Next(ctx context.Context) (Event, error) {
	for ctx.Err() == nil {
		if event, ok, err := s.TryNext(); ok || err != nil {
			return event, err
		}
		select {
		case <-s.Ready():
		case <-ctx.Done():
		}
	}
	return Event{}, ctx.Err()
}

// An eventQueue is the side of a [Subscription] that writers use.
type eventQueue struct {
	filter EventFilter
	ready  chan struct{}
	done   <-chan struct{} // may be nil; closed before the context's AfterFunc sets isClosed

	mu       sync.Mutex
	events   []Event
	weight   int   // of events, as [EventFilter.Buffer] counts
	missed   int64 // after events
	isClosed bool
}

const keyBytesPerEvent = 256

func (q *eventQueue) push(change store.Change) {
	event := Event{change.Key, change.Type, Op(change.Event)}
	if !q.filter.selects(event) {
		return
	}
	select {
	case <-q.done:
		return
	default:
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.isClosed:
	case q.weight >= q.filter.Buffer:
		q.missed++
	default:
		event.Key = strings.Clone(event.Key)
		q.events = append(q.events, event)
		q.weight += 1 + len(event.Key)/keyBytesPerEvent
		if len(q.events) == 1 {
			q.signal()
		}
	}
}

func (q *eventQueue) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// takeAll empties the queue, which then reuses the array of consumed.
func (q *eventQueue) takeAll(consumed []Event) (events []Event, missed int64, err error) {
	const maxReusedCapacity = 1024 // the memory of a burst is not kept
	if cap(consumed) > maxReusedCapacity {
		consumed = nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	events, missed = q.events, q.missed
	q.events, q.weight, q.missed = consumed[:0], 0, 0
	if q.isClosed && len(events) == 0 {
		err = ErrSubscriptionClosed
	}
	return events, missed, err
}

func (q *eventQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.isClosed = true
	q.signal()
}
