package keyspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// Consume calls handler for the group's messages until ctx is done, and
// acknowledges each for which handler returns nil. Delivery is at least once.
//
// It creates the group at the start of the stream whenever the group is missing,
// also after the group or the stream is deleted. A message whose handler fails or
// panics stays pending, and is delivered again after an exponential backoff, while
// later messages are processed. Consume takes over the messages of dead workers, clears
// the pending IDs of deleted entries, and keeps draining a full keyspace.
//
// When ctx is done, Consume waits for the running handlers and returns ctx.Err().
// A message whose handler fails then is released to the other workers, and that
// attempt is not counted. Consume returns early only for an error that no retry can
// fix: [object.ErrArgument], [ErrWrongType] for the stream or the dead-letter key,
// or [ErrWouldBlock] inside [DB.Atomic]. O(log n) for each message.
func (g Group) Consume(ctx context.Context, consumer string, options ConsumeOptions, handler func(ctx context.Context, message stream.Message) error) error {
	w := worker{scope: g.stream.scope, key: g.stream.key, groupName: g.name, consumer: consumer, options: options, handler: handler}
	if w.scope.engine.InTransaction() {
		return ErrWouldBlock
	}
	if handler == nil {
		return newKeyError(w.key, fmt.Errorf("%w: handler must not be nil", object.ErrArgument))
	}
	if err := w.options.validateAndSetDefaults(w.key); err != nil {
		return newKeyError(w.key, err)
	}
	return w.run(ctx)
}

// A worker is one call of [Group.Consume]. All its state is in the group's pending
// list, so any worker can resume after it, also from a snapshot.
type worker struct {
	scope                    Scope
	key, groupName, consumer string
	options                  ConsumeOptions
	handler                  func(context.Context, stream.Message) error
}

func (w *worker) getGroup(s Scope) Group { return s.Stream(w.key).Group(w.groupName) }

func (w *worker) run(parent context.Context) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	var loops sync.WaitGroup
	for range w.options.Concurrency {
		loops.Go(func() { cancel(w.consumeMessages(ctx)) })
	}
	cancel(w.cleanUpPeriodically(ctx))
	loops.Wait()
	return cmp.Or(parent.Err(), context.Cause(ctx))
}

// consumeMessages reads one message at a time: one that waited in a batch could go stale.
func (w *worker) consumeMessages(ctx context.Context) error {
	const maxFullDelay = time.Second
	var claimCursor stream.ID
	for fullCount := int64(0); ctx.Err() == nil; {
		messages, err := w.waitForMessage(ctx)
		if errors.Is(err, ErrFull) {
			if fullCount == 0 {
				w.options.OnError(err)
			}
			// Claiming needs no memory, and acknowledging frees some.
			messages, err = w.claimStale(&claimCursor)
			if len(messages) == 0 {
				fullCount++
				sleepOrCancel(ctx, min(w.options.computeRetryDelay(fullCount), maxFullDelay))
			}
			if errors.Is(err, ErrFull) {
				continue
			}
		}
		if len(messages) > 0 {
			fullCount, err = 0, w.processMessage(ctx, messages[0])
		}
		if err = w.filterRecoverable(err); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) waitForMessage(ctx context.Context) ([]stream.Message, error) {
	group := w.getGroup(w.scope)
	messages, err := group.WaitRead(ctx, w.consumer, stream.ReadOptions{Count: 1, Claim: true, MinIdle: w.options.ClaimAfter})
	if errors.Is(err, stream.ErrNoGroup) {
		_, err = group.Create(stream.Start{})
	}
	return messages, err
}

// claimStale searches from cursor to the end of the pending list for one stale message.
func (w *worker) claimStale(cursor *stream.ID) ([]stream.Message, error) {
	for {
		claimed, err := w.getGroup(w.scope).AutoClaim(w.consumer, stream.AutoClaimOptions{MinIdle: w.options.ClaimAfter, From: *cursor, Count: 1})
		*cursor = claimed.Next
		if err != nil || len(claimed.Messages) > 0 || cursor.IsZero() {
			return claimed.Messages, err
		}
	}
}

// filterRecoverable returns err if it must end the call, and otherwise nil.
func (w *worker) filterRecoverable(err error) error {
	switch {
	case errors.Is(err, ErrFull):
		w.options.OnError(err)
	case !errors.Is(err, stream.ErrNoGroup): // the next read creates the group
		return err
	}
	return nil
}

func (w *worker) cleanUpPeriodically(ctx context.Context) error {
	for ; ctx.Err() == nil; sleepOrCancel(ctx, w.options.ClaimAfter) {
		if err := w.filterRecoverable(w.cleanUp(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// cleanUp clears the pending IDs of deleted entries, and then trims what other
// groups have acknowledged meanwhile.
func (w *worker) cleanUp(ctx context.Context) error {
	options := stream.AutoClaimOptions{MinIdle: math.MaxInt64, IDsOnly: true}
	for more := true; more && ctx.Err() == nil; more = !options.From.IsZero() {
		err := w.scope.withKeys("", store.Exclusive, []string{w.key}, func(tx Scope) error {
			group := w.getGroup(tx)
			claimed, err := group.AutoClaim(w.consumer, options)
			// It takes released messages whatever its MinIdle.
			for i := 0; i < len(claimed.Messages) && err == nil; i++ {
				_, err = group.Release(stream.ReleaseOptions{}, claimed.Messages[i].ID)
			}
			options.From = claimed.Next
			if err != nil || !options.From.IsZero() {
				return err
			}
			return w.trimAcked(tx, stream.MaxLen(0))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// trimAcked needs a transaction that has seen the group: in a stream with no
// groups, every entry counts as acknowledged.
func (w *worker) trimAcked(tx Scope, trim stream.Trim) (err error) {
	if w.options.TrimAcked {
		_, err = tx.Stream(w.key).Trim(trim.Refs(stream.OnlyAcked))
	}
	return err
}

func sleepOrCancel(ctx context.Context, delay time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(delay):
	}
}
