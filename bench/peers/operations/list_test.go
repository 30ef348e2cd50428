package operations

import (
	"context"
	"testing"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type listOp = op[*object.List, keyspace.List]

var sortOptions = keyspace.SortOptions{Alpha: true, Count: object.Some(100)}

func BenchmarkList(b *testing.B) { newListSuite().run(b) }

func newListSuite() *typeSuite[*object.List, keyspace.List] {
	add := listOp{"RPUSH key value",
		func(o *object.List, in *input) { must2(o.PushBack(in.value)) },
		func(k keyspace.List, in *input) { must2(k.PushBack(in.value)) }}
	remove := listOp{"LPOP key",
		func(o *object.List, _ *input) { o.PopFront() },
		func(k keyspace.List, _ *input) { must3(k.PopFront()) }}
	pushFront := listOp{"LPUSH key value",
		func(o *object.List, in *input) { must2(o.PushFront(in.value)) },
		func(k keyspace.List, in *input) { must2(k.PushFront(in.value)) }}
	popBack := listOp{"RPOP key",
		func(o *object.List, _ *input) { o.PopBack() },
		func(k keyspace.List, _ *input) { must3(k.PopBack()) }}
	insert := listOp{"LINSERT key BEFORE oldvalue value",
		func(o *object.List, in *input) { must3(o.Insert(object.Front, in.oldValue, in.value)) },
		func(k keyspace.List, in *input) { must3(k.Insert(object.Front, in.oldValue, in.value)) }}
	removeValue := listOp{"LREM key 1 value",
		func(o *object.List, in *input) { must2(o.RemoveN(object.Front, 1, in.value)) },
		func(k keyspace.List, in *input) { must2(k.RemoveN(object.Front, 1, in.value)) }}
	rows := []row[*object.List, keyspace.List]{
		newRow(listOp{"LLEN key",
			func(o *object.List, _ *input) { o.Len() },
			func(k keyspace.List, _ *input) { must2(k.Len()) }}),
		newRow(listOp{"LINDEX key index",
			func(o *object.List, in *input) { o.Get(in.index) },
			func(k keyspace.List, in *input) { must3(k.Get(in.index)) }}),
		newRow(listOp{"LRANGE key first last",
			func(o *object.List, in *input) { o.Range(in.first, in.last()) },
			func(k keyspace.List, in *input) { must2(k.Range(in.first, in.last())) }}).withElementCount(100),
		newRow(listOp{"LRANGE key 0 -1",
			func(o *object.List, _ *input) { o.Range(0, -1) },
			func(k keyspace.List, _ *input) { must2(k.Range(0, -1)) }}).withElementCount(allElements),
		newRow(listOp{"LPOS key value",
			func(o *object.List, in *input) { o.Index(in.value) },
			func(k keyspace.List, in *input) { must3(k.Index(in.value)) }}).withElementCount(allElements),
		newRow(listOp{"SORT key ALPHA LIMIT 0 100",
			nil,
			func(_ keyspace.List, in *input) { must2(in.db.Key(in.key).Sort(sortOptions)) }}).withElementCount(allElements).
			withAliases("SORT_RO key ALPHA LIMIT 0 100"),
		newRow(listOp{"SORT key ALPHA LIMIT 0 100 STORE dest",
			nil,
			func(_ keyspace.List, in *input) { must2(in.db.List(in.dest).StoreSort(in.key, sortOptions)) }}).withElementCount(allElements).withTeardown(deleteDest[*object.List, keyspace.List]()).atSingleSize(),
		newRow(listOp{"LSET key index oldvalue",
			func(o *object.List, in *input) { must(o.Set(in.index, in.oldValue)) },
			func(k keyspace.List, in *input) { must(k.Set(in.index, in.oldValue)) }}),
		newRow(add).withTeardown(popBack),
		newRow(listOp{"RPUSHX key value",
			nil,
			func(k keyspace.List, in *input) { must2(k.PushIfPresent(object.Back, in.value)) }}).withTeardown(popBack).atSingleSize(),
		newRow(popBack).withSetup(add),
		newRow(pushFront).withTeardown(remove),
		newRow(listOp{"LPUSHX key value",
			nil,
			func(k keyspace.List, in *input) { must2(k.PushIfPresent(object.Front, in.value)) }}).withTeardown(remove).atSingleSize(),
		newRow(remove).withSetup(pushFront),
		newRow(listOp{"LTRIM key 1 -1",
			func(o *object.List, _ *input) { o.Trim(1, -1) },
			func(k keyspace.List, _ *input) { must2(k.Trim(1, -1)) }}).withSetup(pushFront),
		newRow(insert).withElementCount(allElements).withTeardown(removeValue),
		newRow(removeValue).withElementCount(allElements).withSetup(insert),
		newRow(listOp{"LMOVE key key LEFT RIGHT",
			nil,
			func(k keyspace.List, in *input) { must3(k.Move(object.Front, in.key, object.Back)) }}),
		newRow(listOp{"RPOPLPUSH key key",
			nil,
			func(k keyspace.List, in *input) { must3(k.Move(object.Back, in.key, object.Front)) }}).atSingleSize(),
		newRow(listOp{"BLMOVE key key RIGHT LEFT 0",
			nil,
			func(k keyspace.List, in *input) {
				must2(k.WaitMove(context.Background(), object.Back, in.key, object.Front))
			}}).
			withAliases("BRPOPLPUSH key key 0"),
		newRow(listOp{"LMOVEM key key LEFT RIGHT COUNT 10 OBO",
			nil,
			func(k keyspace.List, in *input) {
				must2(k.MoveN(object.Front, in.key, object.Back, 10, object.MoveOptions{}))
			}}).withElementCount(10).withoutRedis(),
		newRow(listOp{"BLMOVEM key key RIGHT LEFT 0 COUNT 10 OBO",
			nil,
			func(k keyspace.List, in *input) {
				must2(k.WaitMoveN(context.Background(), object.Back, in.key, object.Front, 10, object.MoveOptions{}))
			}}).withElementCount(10).atSingleSize().withoutRedis(),
		newRow(listOp{"LMPOP 2 dest key LEFT",
			nil,
			func(_ keyspace.List, in *input) { must2(in.db.PopLists(object.Front, 1, in.dest, in.key)) }}).withSetup(pushFront),
		newRow(listOp{"BLPOP key 0",
			nil,
			func(k keyspace.List, _ *input) { must2(k.WaitPop(context.Background(), object.Front)) }}).withSetup(pushFront),
		newRow(listOp{"BRPOP key 0",
			nil,
			func(k keyspace.List, _ *input) { must2(k.WaitPop(context.Background(), object.Back)) }}).withSetup(add).atSingleSize(),
		newRow(listOp{"BLMPOP 0 2 dest key LEFT",
			nil,
			func(_ keyspace.List, in *input) {
				must2(in.db.WaitPopLists(context.Background(), object.Front, 1, in.dest, in.key))
			}}).withSetup(pushFront).atSingleSize(),
	}
	return &typeSuite[*object.List, keyspace.List]{
		plan: valuePlan.withShape(logLines, 100_000), newObject: object.NewList, handle: keyspace.Scope.List, add: add, remove: remove,
		rows: append(newCopyRows[*object.List, keyspace.List](), rows...),
	}
}
