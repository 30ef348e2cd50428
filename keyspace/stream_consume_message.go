package keyspace

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/stream"
)

var errHandlerExited = errors.New("handler called runtime.Goexit")

// processMessage runs the handler, and records the outcome in the group.
func (w *worker) processMessage(ctx context.Context, m stream.Message) error {
	maxAttempts := int64(w.options.MaxAttempts)
	if maxAttempts > 0 && m.Deliveries > maxAttempts {
		return w.moveToDeadLetter(m, fmt.Sprintf("not acknowledged after MaxAttempts=%d deliveries", maxAttempts))
	}
	failure := w.runHandler(ctx, m)
	if failure == nil {
		return w.acknowledge(m)
	}
	if ctx.Err() != nil {
		return w.updateIfOwned(m, func(group Group) error {
			_, err := group.Release(stream.ReleaseOptions{Deliveries: stream.Uncount()}, m.ID)
			return err
		})
	}
	defer w.options.OnError(newKeyError(w.key, fmt.Errorf("group %.100q, message %v, attempt %d: %w", w.groupName, m.ID, m.Deliveries, failure)))
	if m.Deliveries == maxAttempts {
		return w.moveToDeadLetter(m, failure.Error())
	}
	return w.scheduleDelivery(m, w.options.computeRetryDelay(m.Deliveries))
}

// runHandler returns the handler's error or panic, and renews m until then.
func (w *worker) runHandler(ctx context.Context, m stream.Message) error {
	if w.options.MaxAttempts > 0 {
		m.Fields = slices.Clone(m.Fields) // the handler's changes must not reach the dead letter
	}
	result := make(chan error, 1)
	go func() {
		err := errHandlerExited
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("handler panicked: %v\n%s", value, debug.Stack())
			}
			result <- err
		}()
		err = w.handler(ctx, m)
	}()
	renewal := time.NewTicker(w.options.ClaimAfter / 3)
	defer renewal.Stop()
	for {
		select {
		case err := <-result:
			return err
		case <-renewal.C:
			if err := w.scheduleDelivery(m, w.options.ClaimAfter); err != nil && !errors.Is(err, stream.ErrNoGroup) {
				w.options.OnError(err)
			}
		}
	}
}

// isOwned reports whether m is still pending from this delivery.
func (w *worker) isOwned(group Group, m stream.Message) (bool, error) {
	pending, err := group.Pending(stream.PendingQuery{Range: stream.Between(m.ID, m.ID).Limit(1)}.Of(w.consumer))
	return len(pending) == 1 && pending[0].Deliveries == m.Deliveries, err
}

// updateIfOwned runs update unless m has been acknowledged or taken over.
func (w *worker) updateIfOwned(m stream.Message, update func(Group) error) error {
	return w.scope.withKeys("", store.Exclusive, []string{w.key}, func(tx Scope) error {
		group := w.getGroup(tx)
		if owned, err := w.isOwned(group, m); !owned {
			return err
		}
		return update(group)
	})
}

// scheduleDelivery backdates m so that it goes stale after delay, which is at most
// ClaimAfter. The next read by any worker then claims it.
func (w *worker) scheduleDelivery(m stream.Message, delay time.Duration) error {
	return w.updateIfOwned(m, func(group Group) error {
		_, err := group.Claim(w.consumer, stream.ClaimOptions{IDsOnly: true, Idle: w.options.ClaimAfter - delay}, m.ID)
		return err
	})
}

func (w *worker) acknowledge(m stream.Message) error {
	return w.scope.withKeys("", store.Exclusive, []string{w.key}, func(tx Scope) error { return w.acknowledgeAfter(tx, m, func() error { return nil }) })
}

// acknowledgeAfter runs prepare and then acknowledges m, if m is still owned. It
// trims either way, because a handler may acknowledge its own message.
func (w *worker) acknowledgeAfter(tx Scope, m stream.Message, prepare func() error) error {
	group := w.getGroup(tx)
	owned, err := w.isOwned(group, m)
	if owned {
		if err = prepare(); err == nil {
			_, err = group.Ack(m.ID)
		}
	}
	if err != nil {
		return err
	}
	return w.trimAcked(tx, stream.MaxLen(0).Approx())
}

func (w *worker) moveToDeadLetter(m stream.Message, reason string) error {
	const maxReasonBytes = 4 << 10
	fields := append(slices.Clip(m.Fields), "source-id", m.ID.String(), "error", reason[:min(len(reason), maxReasonBytes)])
	err := w.scope.withKeys("", store.Exclusive, []string{w.key, w.options.DeadLetter}, func(tx Scope) error {
		return w.acknowledgeAfter(tx, m, func() error {
			_, err := tx.Stream(w.options.DeadLetter).Add(fields...)
			return err
		})
	})
	if !errors.Is(err, ErrFull) {
		return err
	}
	// Waiting here would keep the worker from the messages that can free memory.
	w.options.OnError(err)
	return w.scheduleDelivery(m, w.options.computeRetryDelay(m.Deliveries))
}
