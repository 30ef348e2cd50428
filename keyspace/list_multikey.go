package keyspace

import (
	"cmp"
	"context"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Move pops from one end of the list and pushes at one end of another, which may
// be the same, in one step. It returns the element. LMOVE, O(1).
func (l List) Move(from object.End, destination string, to object.End) (value string, ok bool, err error) {
	if l.key == destination {
		return l.move(from, destination, to)
	}
	err = l.scope.withKeysShort("", store.Exclusive, []string{l.key, destination}, func(tx Scope) (err error) {
		value, ok, err = tx.List(l.key).move(from, destination, to)
		return err
	})
	return value, ok, err
}

// move needs a transaction, unless destination is the list itself.
func (l List) move(from object.End, destination string, to object.End) (value string, ok bool, err error) {
	if l.key == destination {
		err = l.write(selectRotationEvent(from, to), pointCost, func(o *object.List) (_ bool, err error) {
			if value, ok = o.Pop(from); ok {
				_, err = o.Push(to, value)
			}
			return ok, err
		})
		return value, ok, err
	}
	target := l.scope.List(destination)
	if destinationErr := target.checkDestination(object.TypeList); destinationErr != nil {
		return "", false, destinationError(l.Len, destinationErr)
	}
	value, ok, err = l.Pop(from)
	if ok {
		_, err = target.push(moveCost(value), object.Always, to, []string{value})
	}
	return value, ok, err
}

// selectRotationEvent returns the events of a move whose source is its destination.
func selectRotationEvent(from, to object.End) store.Event {
	return selectEvent(from, selectEvent(to, "lpush lpop", "rpush lpop"), selectEvent(to, "lpush rpop", "rpush rpop"))
}

// WaitMove is [List.Move], and waits for an element until ctx is done. BLMOVE, O(1).
func (l List) WaitMove(ctx context.Context, from object.End, destination string, to object.End) (value string, err error) {
	var ok bool
	err = l.scope.tryBeforeWait(ctx, []string{l.key, destination}, func(tx store.Scope) (err error) {
		value, ok, err = Scope{tx}.List(l.key).move(from, destination, to)
		return err
	})
	if ok || err != nil {
		return value, err
	}
	return l.moveAsWaiter(ctx, from, destination, to)
}

func (l List) moveAsWaiter(ctx context.Context, from object.End, destination string, to object.End) (value string, err error) {
	err = l.waitToMove(ctx, object.TypeList, destination, func(tx Scope) (ok bool, err error) {
		value, ok, err = tx.List(l.key).move(from, destination, to)
		return ok, err
	})
	return value, err
}

// MoveN is [List.Move] for up to count elements, which are all popped before any is pushed.
// It returns them in the order that they have in the destination. LMOVEM, O(count).
func (l List) MoveN(from object.End, destination string, to object.End, count int, options object.MoveOptions) (moved []string, err error) {
	err = l.scope.withKeysShort("LMOVEM", store.Exclusive, []string{l.key, destination}, func(tx Scope) (err error) {
		moved, err = tx.List(l.key).moveN(from, destination, to, count, options)
		return err
	})
	return moved, err
}

// WaitMoveN is [List.MoveN], and waits until ctx is done for an element, or with Exactly
// for count of them. While it lacks them, later callers may be served. BLMOVEM, O(count).
func (l List) WaitMoveN(ctx context.Context, from object.End, destination string, to object.End, count int, options object.MoveOptions) (moved []string, err error) {
	if err := checkWaitCount(count); err != nil {
		return nil, err
	}
	err = l.moveOrWait(ctx, object.TypeList, destination, func(tx Scope) (_ bool, err error) {
		moved, err = tx.List(l.key).moveN(from, destination, to, count, options)
		return len(moved) > 0, err
	})
	return moved, err
}

// moveN needs a transaction.
func (l List) moveN(from object.End, destination string, to object.End, count int, options object.MoveOptions) (moved []string, err error) {
	length, err := l.Len()
	if err != nil {
		return nil, err
	}
	count, err = objectOps.CountMoved(options, count, length)
	if count == 0 {
		return nil, newKeyError(l.key, err)
	}
	target, event, cost := l.scope.List(destination), selectRotationEvent(from, to), elementsCost("", count)
	if destination != l.key {
		if err := target.checkBulkDestination(object.TypeList); err != nil {
			return nil, err
		}
		if moved, err = l.PopN(from, count); err != nil {
			return nil, err
		}
		event, cost = selectEvent(to, "lpush", "rpush"), moveCost(moved...)
	}
	err = target.write(event, cost, func(o *object.List) (_ bool, err error) {
		if destination == l.key { // in the same write, or an emptied list would lose its deadline
			moved, err = o.PopN(from, count)
		}
		return true, cmp.Or(err, objectOps.PushMoved(o, from, to, moved, options))
	})
	return moved, err
}

// WaitPop is [List.Pop], and waits for an element until ctx is done. Callers are
// served in arrival order, and one that is cancelled takes nothing.
// BLPOP and BRPOP, O(1).
func (l List) WaitPop(ctx context.Context, end object.End) (string, error) {
	return waitAndPopOne(ctx, l.handle, object.TypeList, newListPopper(end, 1))
}

func newListPopper(end object.End, count int) popper[string] {
	return popper[string]{
		popOne: func(h handle, end object.End, flags store.Flags) (string, bool, error) {
			return List{h}.pop(end, flags)
		},
		popN: func(h handle, end object.End, count int) ([]string, error) { return List{h}.PopN(end, count) },
		end:  end, count: count,
	}
}

// PopLists is [List.PopN] on the first of the lists that has elements. LMPOP,
// O(keys + count).
func (s Scope) PopLists(end object.End, count int, keys ...string) (Popped[string], error) {
	return newListPopper(end, count).popNow(s, keys)
}

// WaitPopLists is [Scope.PopLists], and waits as [List.WaitPop] does. BLMPOP,
// BLPOP and BRPOP, O(keys + count).
func (s Scope) WaitPopLists(ctx context.Context, end object.End, count int, keys ...string) (Popped[string], error) {
	return newListPopper(end, count).waitAndPop(ctx, s, object.TypeList, keys)
}
