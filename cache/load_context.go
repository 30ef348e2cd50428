package cache

import (
	"context"
	"sync"
	"time"

	"github.com/minium/minium/internal/store/clock"
)

// A loadContext is a loader's context: the values of its parent, a timeout and a cancel.
// The standard context behind it costs a timer and several allocations, so it is created
// only if the loader uses it.
type loadContext struct {
	parent    context.Context
	startedAt time.Duration // by [clock.Monotonic]
	timeout   time.Duration

	mu          sync.Mutex
	inner       context.Context
	cancelInner context.CancelFunc
	isCancelled bool
}

func (c *loadContext) Deadline() (time.Time, bool) { return c.getInner().Deadline() }
func (c *loadContext) Done() <-chan struct{}       { return c.getInner().Done() }
func (c *loadContext) Err() error                  { return c.getInner().Err() }
func (c *loadContext) Value(key any) any           { return c.getInner().Value(key) }

// String keeps package fmt from reading the fields without the lock.
func (*loadContext) String() string { return "cache.loadContext" }

func (c *loadContext) getInner() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inner == nil {
		c.inner, c.cancelInner = context.WithTimeout(context.WithoutCancel(c.parent), c.timeout-c.getElapsed())
		if c.isCancelled {
			c.cancelInner()
		}
	}
	return c.inner
}

func (c *loadContext) getElapsed() time.Duration { return clock.Monotonic() - c.startedAt }

func (c *loadContext) cancel() {
	c.mu.Lock()
	c.isCancelled = true
	cancelInner := c.cancelInner
	c.mu.Unlock()
	if cancelInner != nil {
		cancelInner()
	}
}
