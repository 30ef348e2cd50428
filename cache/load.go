package cache

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/store/clock"
)

// A loader runs on a new goroutine, so that the caller that started it can leave. Encoding
// and storing the result would make that goroutine grow its stack, which takes longer than
// all the rest of a miss. So it passes the result to the starter, if that still waits.
const (
	starterWaits = iota
	starterFinishes
	starterLeft
)

// getOrLoad is the part of Get that follows a miss.
func (c *Keyed[K, V]) getOrLoad(ctx context.Context, s *scratch, key K, name string) (value V, found bool, err error) {
	if !c.options.hasLoader() {
		return value, false, nil
	}
	for ctx.Err() == nil {
		l := c.newLoad(ctx, c.options.Load == nil)
		flights := [1]*flight[K, V]{c.initFlight(&l.onlyFlight, key, name)}
		if err := c.runOrJoin(ctx, l, flights[:]); err != nil {
			return value, false, err
		}
		if value, status, err := c.takeResult(s, l, flights[0], name); status != statusAbsent || err != nil {
			return value, status.hasValue(), err
		}
	}
	return value, false, ctx.Err()
}

func (c *Keyed[K, V]) newLoad(ctx context.Context, isBatch bool) *load[K, V] {
	l := new(load[K, V])
	l.ctx.parent, l.ctx.startedAt, l.ctx.timeout = ctx, clock.Monotonic(), c.options.LoadTimeout
	l.flights, l.since, l.isBatch = l.onlyPointer[:0], c.invalidator.latest.Load(), isBatch
	if c.options.LoadInline {
		l.handoff.Store(starterLeft) // there is no handoff
	} else {
		l.returned = make(chan struct{})
	}
	return l
}

func (c *Keyed[K, V]) initFlight(f *flight[K, V], key K, name string) *flight[K, V] {
	f.name = strings.Clone(name)
	f.key = c.keys.detach(key, f.name)
	return f
}

// runOrJoin loads, as l, those of flights that are not loading already, and waits for all.
// It changes flights as [flightTable.join] does.
func (c *Keyed[K, V]) runOrJoin(ctx context.Context, l *load[K, V], flights []*flight[K, V]) error {
	c.flights.join(c, l, flights)
	defer c.flights.leave(flights)
	if len(l.flights) > 0 {
		c.runLoad(ctx, l)
	}
	for _, f := range flights {
		if f == nil {
			continue
		}
		if err := c.flights.wait(ctx, f.load); err != nil {
			return err
		}
		if f.load.err != nil {
			return c.keys.newError("loading", f.name, f.load.err)
		}
	}
	return nil
}

// takeResult returns what f has loaded for a caller that passed l to runOrJoin. After
// statusAbsent the caller must load again.
func (c *Keyed[K, V]) takeResult(s *scratch, l *load[K, V], f *flight[K, V], name string) (value V, _ entryStatus, _ error) {
	switch {
	case f != nil && f.err != nil:
		return value, statusAbsent, f.err
	case f == nil || c.invalidator.isInvalidatedBetween(f.load.since, l.since, name, f.result):
		return c.getCached(s, name)
	}
	switch value, found, err := c.entries.decode(c.entries.copyEntry(s, f.result)); {
	case err != nil:
		return value, statusAbsent, c.keys.newError("decoding", name, err)
	case found:
		return value, statusFresh, nil
	}
	return value, statusCachedMiss, nil
}

// runLoad starts the loader, and finishes l if that returns before ctx ends.
func (c *Keyed[K, V]) runLoad(ctx context.Context, l *load[K, V]) {
	if c.options.LoadInline {
		c.callLoader(l)
		return
	}
	go c.callLoader(l)
	if done := ctx.Done(); done == nil {
		<-l.returned
	} else {
		select {
		case <-l.returned:
		case <-done:
			l.handoff.CompareAndSwap(starterWaits, starterLeft)
		}
	}
	switch {
	case l.handoff.Load() != starterFinishes:
	case c.store.HasOpenAtomic(): // a write might wait for it, and that wait must end with ctx
		go c.finishLoad(l)
	default:
		c.finishLoad(l)
	}
}

// callLoader is the goroutine of a load, unless that is inline.
func (c *Keyed[K, V]) callLoader(l *load[K, V]) {
	defer func() {
		elapsed := l.ctx.getElapsed()
		c.counters.addLoadTime(elapsed)
		if elapsed >= c.options.LoadTimeout {
			l.loaderErr = c.flights.newTimeoutError() // what the waiters get if the timer comes first
		}
		if l.handoff.CompareAndSwap(starterWaits, starterFinishes) {
			close(l.returned)
		} else {
			c.finishLoad(l)
		}
	}()
	c.counters.loads.Add(1)
	capturePanic(&l.loaderErr, func() (err error) {
		if !l.isBatch {
			l.value, l.found, err = c.options.Load(&l.ctx, l.flights[0].key)
			return err
		}
		keys := make([]K, len(l.flights))
		for i, f := range l.flights {
			keys[i] = f.key
		}
		l.values, err = c.options.LoadBatch(&l.ctx, keys)
		return err
	})
}

// finishLoad caches what the loader has returned. However it ends, it releases the waiters.
func (c *Keyed[K, V]) finishLoad(l *load[K, V]) {
	err := l.loaderErr
	defer func() {
		isFailed := err != nil
		for _, f := range l.flights {
			f.lease.Release()
			isFailed = isFailed || f.err != nil
		}
		if isFailed {
			c.flights.countFailure(l)
		}
		l.ctx.cancel()
		c.flights.end(l, err)
	}()
	if err == nil {
		capturePanic(&err, func() error {
			c.storeResults(l)
			return nil
		})
	}
}

func (c *Keyed[K, V]) storeResults(l *load[K, V]) {
	s, latest := getScratch(), c.invalidator.beginWrite()
	defer latest.endWrite()
	defer s.release()
	for _, f := range l.flights {
		value, found := l.value, l.found
		if l.isBatch {
			value, found = l.values[f.key]
		}
		ttl := c.options.TTL
		if !found {
			c.encodeMiss(s, latest)
			ttl = c.options.MissTTL
		} else if err := c.encodeEntry(s, f.key, value, ttl, latest); err != nil {
			f.err = c.keys.newError("encoding", f.name, err)
			continue
		}
		f.result = entry(s.data)
		if ttl > 0 {
			c.storeResult(f, ttl, latest)
		}
		if l.isRefresh && f.lease.IsValid() { // nothing has replaced the old value, which is stale
			f.lease.DeleteString()
		}
	}
}

// storeResult stores the result of f, unless a write or an invalidation has superseded it.
func (c *Keyed[K, V]) storeResult(f *flight[K, V], ttl time.Duration, latest *invalidation) {
	err := store.ErrChanged
	if !c.invalidator.isInvalidatedBetween(f.load.since, latest, f.name, f.result) {
		err = f.lease.SetString(string(f.result), c.options.newExpiry(ttl))
	}
	switch {
	case err == nil:
	case errors.Is(err, store.ErrChanged):
		c.counters.superseded.Add(1)
	default:
		c.counters.refused.Add(1)
	}
}
