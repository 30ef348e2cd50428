package store

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/minium/minium/internal/store/keylock"
	"github.com/minium/minium/object"
)

// A Waiter is a blocked call. Whoever changes one of its keys runs its attempt before
// releasing that key's lock. So waiters are served in order of arrival, no other caller
// overtakes them, and no caller polls.
type Waiter struct {
	Keys      []string // whose changes concern it
	ExtraKeys []string // that the attempt also needs
	// Type is what a key must hold to be worth an attempt. [object.TypeNone] means that
	// any change is.
	Type object.Type
	// Class, unless empty, is shared by waiters of which none can succeed if an earlier
	// one has failed.
	Class string
	// Attempt reports whether the call is over. If not, it must have changed nothing that
	// observers are notified of. A retry must skip the Keys that tx does not hold.
	Attempt func(tx Scope, isRetry bool) (done bool, err error)
	// RetryTimer, unless nil, causes a retry when it fires. An attempt sets it if the mere
	// passing of time could let the next one succeed.
	RetryTimer *time.Timer

	mu        sync.Mutex // held during a retry, so that a cancellation cannot split it
	ctx       context.Context
	finish    context.CancelFunc
	retry     chan struct{} // asks the waiter to lock its keys and retry by itself
	positions []queuePosition
	isOver    bool
	err       error
}

// A waitQueue has the waiters of one key that share a type and a class.
type waitQueue struct {
	valueType object.Type
	class     string
	waiters   list.List     // of queuedWaiter
	next      *list.Element // for the holder of the key's lock to serve
}

type queuedWaiter struct {
	waiter  *Waiter
	arrival uint64
}

type queuePosition struct {
	observers *observers
	queue     *waitQueue
	element   *list.Element
}

type onBlockedKey struct{}

// WithOnBlocked returns a context under which [Scope.Wait] calls onBlocked once its waiter
// is queued.
func WithOnBlocked(ctx context.Context, onBlocked func()) context.Context {
	return context.WithValue(ctx, onBlockedKey{}, onBlocked)
}

// Wait returns once w's attempt is done or ctx has ended. In a transaction it gives
// [ErrWouldBlock] instead of waiting.
func (sc Scope) Wait(ctx context.Context, w *Waiter) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	st, keys := sc.store, slices.Concat(w.Keys, w.ExtraKeys)
	defer func() {
		if w.ctx != nil { // after a panic in the user's callback, it must not consume an element
			_ = st.endWait(w, nil)
		}
	}()
	err := sc.withKeysContext(ctx, "", keylock.Exclusive, keys, func(tx Scope) error {
		switch done, err := w.Attempt(tx, false); {
		case done || err != nil:
			return err
		case sc.tx != nil:
			return ErrWouldBlock
		}
		st.enqueue(ctx, w)
		return nil
	})
	if w.ctx == nil {
		return err
	}
	if onBlocked, ok := ctx.Value(onBlockedKey{}).(func()); ok {
		onBlocked()
	}
	var timer <-chan time.Time
	if w.RetryTimer != nil {
		timer = w.RetryTimer.C
	}
	for {
		select {
		case <-w.ctx.Done():
			return st.endWait(w, ctx.Err())
		case <-w.retry:
		case <-timer:
		}
		// Serving from the head of each queue keeps the order of arrival.
		_ = sc.withKeysContext(w.ctx, "", keylock.Exclusive, keys, func(tx Scope) error {
			w.markKeysReady(tx)
			return nil
		})
	}
}

// enqueue needs w's keys locked, so that no change comes between its attempt and this.
func (st *Store) enqueue(ctx context.Context, w *Waiter) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.retry = make(chan struct{}, 1)
	for _, key := range w.Keys {
		hash := st.hasher.Hash(key)
		s := st.shardOf(hash)
		s.lock.Inspect()
		o := s.observe(key, hash)
		if len(o.queues) == 0 {
			st.blockedKeys.Add(1)
		}
		if q := o.queueFor(w); q.waiters.Len() == 0 || q.waiters.Back().Value.(queuedWaiter).waiter != w {
			o.arrivals++
			w.positions = append(w.positions, queuePosition{o, q, q.waiters.PushBack(queuedWaiter{w, o.arrivals})})
		}
		s.lock.EndInspect()
	}
	st.blocked.Add(1)
	w.ctx, w.finish = context.WithCancel(ctx)
}

func (o *observers) queueFor(w *Waiter) *waitQueue {
	for _, q := range o.queues {
		if q.valueType == w.Type && q.class == w.Class {
			return q
		}
	}
	q := &waitQueue{valueType: w.Type, class: w.Class}
	o.queues = append(o.queues, q)
	return q
}

// endWait returns the result of a waiter that has been served, and otherwise cancels it.
func (st *Store) endWait(w *Waiter, err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.isOver {
		st.dequeue(w, err, w.RetryTimer != nil)
	}
	return w.err
}

// dequeue needs w.mu held. With passesTimer, the next waiter of the class retries,
// because only the first of a class keeps its timer up to date.
func (st *Store) dequeue(w *Waiter, err error, passesTimer bool) {
	for _, position := range w.positions {
		o, q := position.observers, position.queue
		s := st.shardOf(o.hash)
		s.lock.Inspect()
		if q.next == position.element {
			q.next = q.next.Next()
		}
		wasFirst := q.waiters.Front() == position.element
		q.waiters.Remove(position.element)
		if q.waiters.Len() == 0 {
			o.queues = slices.DeleteFunc(o.queues, func(other *waitQueue) bool { return other == q })
			if len(o.queues) == 0 {
				st.blockedKeys.Add(-1)
			}
			s.dropIfUnused(o)
		} else if wasFirst && passesTimer {
			q.signalFirst()
		}
		s.lock.EndInspect()
	}
	st.blocked.Add(-1)
	w.isOver, w.err = true, err
	w.finish()
}

func (w *Waiter) signal() {
	select {
	case w.retry <- struct{}{}:
	default:
	}
}

func (q *waitQueue) signalFirst() { q.waiters.Front().Value.(queuedWaiter).waiter.signal() }

// signalAnyChangeWaiters signals each waiter, because any one of them may be cancelled
// before it retries.
func (o *observers) signalAnyChangeWaiters() {
	for _, q := range o.queues {
		for element := q.waiters.Front(); element != nil && q.valueType == object.TypeNone; element = element.Next() {
			element.Value.(queuedWaiter).waiter.signal()
		}
	}
}

func (w *Waiter) markKeysReady(tx Scope) {
	for _, position := range w.positions {
		s := tx.store.shardOf(position.observers.hash)
		s.lock.Inspect()
		position.observers.markReady(&tx.tx.work)
		s.lock.EndInspect()
	}
}
