package resp

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/minium/minium/keyspace"
)

// An eventFeed turns the events of every database into notifications and invalidations.
// It is active only while some client or Go caller could receive one.
//
// A command drains the feed before it replies, so its effects are pushed first. A goroutine
// for each database drains it after the writes of Go callers, expiry and eviction.
//
// The lock order is key locks, mu, the client registry or the broker, and a connection.
type eventFeed struct {
	isActive atomic.Bool

	mu            sync.Mutex
	subscriptions []*keyspace.Subscription // by database
	stop          func()
	tracking      trackingTable
}

// bytesPerEvent is the most that one unit of [keyspace.EventFilter.Buffer] takes.
const bytesPerEvent = 256

// updateEventFeed starts or stops the feed. It must follow every change of the subscribers
// or trackers.
func (s *Server) updateEventFeed() {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.updateEventFeedLocked()
}

func (s *Server) updateEventFeedLocked() {
	f := &s.feed
	switch isNeeded := len(f.tracking.trackers) > 0 || s.isNotifying(); {
	case isNeeded && f.subscriptions == nil:
		ctx, cancel := context.WithCancel(context.Background())
		cleanup := runtime.AddCleanup(s, func(cancel context.CancelFunc) { cancel() }, cancel)
		f.stop = func() { cleanup.Stop(); cancel() }
		for _, db := range s.databases {
			subscription := db.NewSubscription(keyspace.EventFilter{Buffer: max(s.maxBuffered()/bytesPerEvent, 1)})
			f.subscriptions = append(f.subscriptions, subscription)
			go forwardEvents(ctx, weak.Make(s), subscription.Ready())
		}
		f.isActive.Store(true)
	case !isNeeded && f.subscriptions != nil:
		f.isActive.Store(false)
		f.stop()
		for _, subscription := range f.subscriptions {
			subscription.Close()
		}
		f.subscriptions, f.stop = nil, nil
	}
}

// forwardEvents holds the server weakly, so that one which is dropped with a subscriber is
// still collected.
func forwardEvents(ctx context.Context, server weak.Pointer[Server], ready <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-ready:
			if s := server.Value(); s != nil {
				for hasMore := true; hasMore; {
					hasMore = s.drainEvents() > 0
				}
				s.updateEventFeed() // the last subscriber may have been collected
			}
		}
	}
}

// drainEvents dispatches the events of every write that has returned, and counts them. It
// takes no key lock, so it may be called in a transaction.
func (s *Server) drainEvents() (eventCount int) {
	if !s.feed.isActive.Load() {
		return 0
	}
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	return s.drainEventsLocked(0)
}

// batchEvents dispatches the events of change in one pass, starting with firstDatabase. The
// caller must hold the keys that change uses.
func (s *Server) batchEvents(firstDatabase int, change func()) {
	if !s.feed.isActive.Load() {
		change()
		return
	}
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.drainEventsLocked(0)
	change()
	s.drainEventsLocked(firstDatabase)
}

func (s *Server) drainEventsLocked(firstDatabase int) (eventCount int) {
	f := &s.feed
	invalidatesAll := false
	for i := range f.subscriptions {
		database := (firstDatabase + i) % len(f.subscriptions)
		for range f.subscriptions[database].Len() {
			eventCount++
			event, _, err := f.subscriptions[database].TryNext()
			_, hasMissedEvents := errors.AsType[*keyspace.MissedEventsError](err)
			switch {
			case hasMissedEvents:
				invalidatesAll = true
				if s.isNotifying() {
					s.broker.disconnectNotificationSubscribers()
				}
			case event.Op == keyspace.OpFlush:
				invalidatesAll = true
			default:
				f.tracking.invalidate(s.databases[database], event)
				s.notify(database, event)
			}
		}
	}
	if eventCount > 0 {
		f.tracking.sendBroadcasts()
	}
	if invalidatesAll {
		f.tracking.invalidateAll()
	}
	return eventCount
}

// runObserved runs the handler while the feed is active, or for a client in NO-TOUCH mode.
func (c *commandContext) runObserved() {
	if c.needsImplicitTransaction() && c.runInImplicitTransaction() {
		return
	}
	for _, tx := range c.transactions {
		if tx != nil {
			tx.SetNoTouch(c.client.noTouch && c.command.name != "touch")
		}
	}
	c.trackReads()
	c.command.run(c)
	c.server.drainEvents()
}

// needsImplicitTransaction reports whether the command must hold its keys, because only a
// transaction can hide accesses (NO-TOUCH) or tell whose write an event is (NOLOOP).
func (c *commandContext) needsImplicitTransaction() bool {
	if c.inExec || c.waitState != nil || c.command.hasFlag(wholeKeyspace) || c.command.group == "scripting" { // a script opens its own
		return false
	}
	return c.client.noTouch && c.command.hasFlag(read|write) || c.client.tracker != nil && c.client.tracker.noLoop && c.command.hasFlag(write)
}

// runInImplicitTransaction reports false, having changed nothing, if a full keyspace refuses
// the transaction. That may still serve the command by itself.
func (c *commandContext) runInImplicitTransaction() (hasRun bool) {
	start := c.out.Len()
	c.isImplicitTransaction = true
	err := c.runAtomically(c.planLocks(), c.runObserved)
	c.isImplicitTransaction = false
	if !errors.Is(err, keyspace.ErrFull) {
		return true
	}
	c.out.Truncate(start)
	c.resolveCommand(c.argv)
	return false
}
