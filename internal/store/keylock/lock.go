// Package keylock has the locks that are held across long operations and
// transactions. They are granted in order of arrival.
//
// A [Table] belongs to one shard and is guarded by the shard's mutex, which a
// waiting call releases. Keys are identified by their 64-bit hashes: two that
// collide share a lock.
package keylock

import (
	"container/list"
	"context"
	"sync"
)

// A Mode is how a lock is held.
type Mode uint8

// The modes.
const (
	None Mode = iota
	// Transient is for a caller that only waits for its turn, and then runs under the
	// shard's mutex. It conflicts with no short operation, so no convoy forms.
	Transient
	Shared
	Exclusive
)

type lock struct {
	queue   *list.List // of *request, or nil if that is empty
	holders int32
	mode    Mode
}

type request struct {
	mode      Mode
	isGranted bool
	granted   chan struct{}
}

func (l *lock) admits(mode Mode) bool { return l.holders == 0 || l.mode == mode && mode != Exclusive }

func (l *lock) tryAcquire(mode Mode) bool {
	if l.queue != nil || !l.admits(mode) {
		return false
	}
	l.mode = mode
	l.holders++
	return true
}

func (l *lock) acquire(ctx context.Context, mu sync.Locker, mode Mode) error {
	if l.tryAcquire(mode) {
		return nil
	}
	if l.queue == nil {
		l.queue = list.New()
	}
	r := &request{mode: mode, granted: make(chan struct{})}
	element := l.queue.PushBack(r)
	mu.Unlock()
	select {
	case <-r.granted:
	case <-ctx.Done():
	}
	mu.Lock()
	if r.isGranted {
		return nil
	}
	l.queue.Remove(element)
	l.grant()
	return ctx.Err()
}

func (l *lock) release() {
	l.holders--
	if l.holders == 0 {
		l.mode = None
		if l.queue != nil {
			l.grant()
		}
	}
}

// grant serves the head of the queue for as long as it is admitted.
func (l *lock) grant() {
	for front := l.queue.Front(); front != nil; front = l.queue.Front() {
		r := front.Value.(*request)
		if !l.admits(r.mode) {
			return
		}
		l.queue.Remove(front)
		l.mode, r.isGranted = r.mode, true
		l.holders++
		close(r.granted)
	}
	l.queue = nil
}
