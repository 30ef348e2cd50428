package keyspace

import (
	"context"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A moveSelector selects the members that are to move. It must change neither sorted set.
type moveSelector func(source, destination *object.ZSet) ([]object.Scored, error)

func selectRange(r object.Range) moveSelector {
	return func(source, _ *object.ZSet) ([]object.Scored, error) { return source.Range(r) }
}

// MoveRange moves the members in a range to another sorted set in one step, and returns
// them in the range's order. Their scores and deadlines replace those in the destination.
// A move to the same key moves nothing. ZMOVE, O(log n) for each.
func (z ZSet) MoveRange(destination string, r object.Range) ([]object.Scored, error) {
	return z.moveNow(destination, selectRange(r))
}

// MoveN is [ZSet.MoveRange] for up to count members at one end, where the front has the
// lowest score. ZMOVE MIN and MAX, O(log n) for each.
func (z ZSet) MoveN(from object.End, destination string, count int) ([]object.Scored, error) {
	return z.MoveRange(destination, objectOps.SelectOutermost(from, count))
}

// WaitMoveN is [ZSet.MoveN], and waits for a member as [List.WaitPop] does. BZMOVE,
// O(log n) for each.
func (z ZSet) WaitMoveN(ctx context.Context, from object.End, destination string, count int) (moved []object.Scored, err error) {
	if err := checkWaitCount(count); err != nil {
		return nil, err
	}
	selectMembers := selectRange(objectOps.SelectOutermost(from, count))
	err = z.moveOrWait(ctx, object.TypeZSet, destination, func(tx Scope) (exists bool, err error) {
		moved, exists, err = tx.ZSet(z.key).move(destination, selectMembers)
		return exists, err
	})
	return moved, err
}

// MoveMembers is [ZSet.MoveRange] for those of members that exist, in the order given.
// The condition is on each one's presence in the destination. ZMOVEMEMBER, O(log n) for each.
func (z ZSet) MoveMembers(destination string, when object.When, members ...string) ([]object.Scored, error) {
	if err := objectOps.CheckPresence(when); err != nil {
		return nil, newKeyError(z.key, err)
	}
	return z.moveNow(destination, func(source, target *object.ZSet) ([]object.Scored, error) {
		return objectOps.SelectMovable(source, target, when, members), nil
	})
}

func (z ZSet) moveNow(destination string, selectMembers moveSelector) (moved []object.Scored, err error) {
	err = z.scope.withKeys("ZMOVE", store.Exclusive, []string{z.key, destination}, func(tx Scope) (err error) {
		moved, _, err = tx.ZSet(z.key).move(destination, selectMembers)
		return err
	})
	return moved, err
}

// move needs a transaction. It also reports whether the source existed.
func (z ZSet) move(destination string, selectMembers moveSelector) (moved []object.Scored, exists bool, err error) {
	source, err := borrow[*object.ZSet](z.scope, object.TypeZSet, z.key)
	if err != nil {
		return nil, false, err
	}
	target := source
	exists = source.Len() > 0
	if exists && destination != z.key {
		if target, err = borrow[*object.ZSet](z.scope, object.TypeZSet, destination); err != nil {
			return nil, true, err
		}
	}
	if moved, err = selectMembers(source, target); err != nil || len(moved) == 0 || destination == z.key {
		return nil, exists, newKeyError(z.key, err)
	}
	if err := z.transfer(z.scope.ZSet(destination), moved); err != nil {
		return nil, true, err
	}
	return moved, true, nil
}

// transfer moves entries that z has. Nothing can be refused after their removal.
func (z ZSet) transfer(target ZSet, entries []object.Scored) error {
	if err := target.checkBulkDestination(object.TypeZSet); err != nil {
		return err
	}
	members, deadlines := make([]string, len(entries)), make([]object.Instant, len(entries))
	err := z.write("zrem", elementsCost("", len(entries)), func(o *object.ZSet) (bool, error) {
		for i, entry := range entries {
			members[i], deadlines[i] = entry.Member, objectOps.GetDeadline(o, entry.Member)
		}
		return o.Remove(members...) > 0, nil
	})
	if err != nil {
		return err
	}
	return target.write("zadd", moveCost(members...), func(o *object.ZSet) (bool, error) {
		_, _, err := o.AddEach(object.Always, entries...)
		for i, member := range members {
			objectOps.SetDeadline(o, member, deadlines[i])
		}
		return true, err
	})
}
