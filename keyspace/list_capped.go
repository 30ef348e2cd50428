package keyspace

import (
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// PushCapped is [List.Push], after which only the maxLen elements nearest to that end
// remain: "the last 50". It returns the new length. With no values it changes nothing.
//
// The elements that it removes count against those that it adds, so a list that is at
// maxLen keeps rotating in a full keyspace. Its event is that of the push.
// LPUSH or RPUSH with LTRIM, O(1) for each element added or removed.
func (l List) PushCapped(end object.End, maxLen int, values ...string) (length int, err error) {
	op := l.newOp(object.TypeList, deferBytes(insertCost("PUSH", values...)), store.MayGrow)
	op.Elements += len(values) // those that they displace
	err = l.scope.engine.Update(op, func(e *store.Entry) (store.Result, error) {
		list := e.Value.(*object.List)
		push, err := objectOps.PlanCappedPush(list, end, maxLen, values)
		if err != nil {
			return store.Result{}, err
		}
		if err := e.Require(push.RemovedCount, 0); err != nil {
			return store.Result{}, err
		}
		err = requireRotation(e, op, insertCost("", push.Added...).Bytes, func() rotation {
			return rotation{
				removedBytes: push.MeasureRemoved() + int64(push.RemovedCount)*store.ElementOverhead,
				keepsLength:  push.RemovedCount >= len(push.Added),
			}
		})
		if err != nil {
			return store.Result{}, err
		}
		length, err = list.PushCapped(end, maxLen, values...)
		return resultIf(len(values) > 0, selectEvent(end, "lpush", "rpush")), err
	})
	return length, err
}
