package keyspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A Popped is what was popped from one of several keys.
type Popped[T any] struct {
	Key      string
	Elements []T // none if all the keys were empty
}

// A popper pops up to count elements from one end of a key. A closure would be allocated.
type popper[T any] struct {
	popOne func(h handle, end object.End, flags store.Flags) (T, bool, error)
	popN   func(h handle, end object.End, count int) ([]T, error)
	end    object.End
	count  int
}

func (pop popper[T]) popFrom(h handle) ([]T, error) {
	if pop.count != 1 {
		return pop.popN(h, pop.end, pop.count)
	}
	element, ok, err := pop.popOne(h, pop.end, 0)
	if !ok {
		return nil, err
	}
	return []T{element}, err
}

// popFirst pops from the first key that has elements. The retry of a blocked caller
// skips a key that now holds another type.
func (pop popper[T]) popFirst(tx Scope, keys []string, isRetry bool) (Popped[T], error) {
	for i, key := range keys {
		// A missing key is cheaper to look up than to pop. The last pop checks the arguments.
		if isRetry && !tx.engine.Holds(key) || i < len(keys)-1 && tx.engine.GetType(key) == object.TypeNone {
			continue
		}
		elements, err := pop.popFrom(handle{tx, key})
		if len(elements) > 0 {
			return Popped[T]{key, elements}, nil
		}
		if err != nil && (!isRetry || !errors.Is(err, ErrWrongType)) {
			return Popped[T]{}, err
		}
	}
	return Popped[T]{}, nil
}

func (pop popper[T]) popNow(s Scope, keys []string) (popped Popped[T], err error) {
	err = s.withKeysShort("", store.Exclusive, keys, func(tx Scope) (err error) {
		popped, err = pop.popFirst(tx, keys, false)
		return err
	})
	return popped, err
}

func (pop popper[T]) waitAndPop(ctx context.Context, s Scope, t object.Type, keys []string) (popped Popped[T], err error) {
	if err := checkWaitCount(pop.count); err != nil {
		return popped, err
	}
	if len(keys) == 0 {
		return popped, fmt.Errorf("keyspace: %w: keys must not be empty", object.ErrArgument)
	}
	err = s.tryBeforeWait(ctx, keys, func(tx store.Scope) (err error) {
		popped, err = pop.popFirst(Scope{tx}, keys, false)
		return err
	})
	if len(popped.Elements) > 0 || err != nil {
		return popped, err
	}
	return pop.popAsWaiter(ctx, s, t, slices.Clone(keys)) // so that the caller's stay on its stack
}

func (pop popper[T]) popAsWaiter(ctx context.Context, s Scope, t object.Type, keys []string) (popped Popped[T], err error) {
	err = s.engine.Wait(ctx, &store.Waiter{Keys: keys, Type: t, Attempt: func(tx store.Scope, isRetry bool) (_ bool, err error) {
		popped, err = pop.popFirst(Scope{tx}, keys, isRetry)
		return len(popped.Elements) > 0, err
	}})
	return popped, err
}

// tryBeforeWait runs the attempt of a blocking call if that needs no wait, so that a call
// whose data is there allocates no waiter.
func (s Scope) tryBeforeWait(ctx context.Context, keys []string, attempt func(tx store.Scope) error) error {
	err := ctx.Err()
	if err == nil {
		_, err = s.engine.TryWithKeys("", store.Exclusive, keys, attempt)
	}
	return err
}

func checkWaitCount(count int) error {
	if count <= 0 {
		return fmt.Errorf("keyspace: %w: count must be positive, got %d", object.ErrArgument, count)
	}
	return nil
}

// moveOrWait is [handle.waitToMove] after a try that needs no waiter.
func (h handle) moveOrWait(ctx context.Context, t object.Type, destination string, move func(tx Scope) (done bool, err error)) error {
	done := false
	err := h.scope.tryBeforeWait(ctx, []string{h.key, destination}, func(tx store.Scope) (err error) {
		if tx.GetType(h.key) == t { // or the waiter's attempt would count a second miss
			done, err = move(Scope{tx})
		}
		return err
	})
	if done || err != nil {
		return err
	}
	return h.waitToMove(ctx, t, destination, move)
}

// waitToMove runs move now, and whenever the key changes and holds type t, until it is done.
func (h handle) waitToMove(ctx context.Context, t object.Type, destination string, move func(tx Scope) (done bool, err error)) error {
	return h.scope.engine.Wait(ctx, &store.Waiter{
		Keys: []string{h.key}, ExtraKeys: []string{destination}, Type: t,
		Attempt: func(tx store.Scope, _ bool) (bool, error) { return move(Scope{tx}) },
	})
}

// waitAndPopOne pops one element from one key. A key that has an element and is not
// locked needs no waiter.
func waitAndPopOne[T any](ctx context.Context, h handle, t object.Type, pop popper[T]) (element T, _ error) {
	if ctx.Err() == nil {
		if element, ok, err := pop.popOne(h, pop.end, store.NoWait); ok || err != nil && !errors.Is(err, ErrWouldBlock) {
			return element, err
		}
	}
	popped, err := pop.popAsWaiter(ctx, h.scope, t, []string{h.key})
	if err != nil {
		return element, err
	}
	return popped.Elements[0], nil
}
