package operations

import (
	"slices"
	"testing"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type setOp = op[*object.Set, keyspace.Set]

func (in *input) otherSet() *object.Set { return in.otherObject.(*object.Set) }

func BenchmarkSet(b *testing.B) { newSetSuite().run(b) }

func newSetSuite() *typeSuite[*object.Set, keyspace.Set] {
	add := setOp{"SADD key fresh",
		func(o *object.Set, in *input) { must2(o.Add(in.fresh)) },
		func(k keyspace.Set, in *input) { must2(k.Add(in.fresh)) }}
	remove := setOp{"SREM key fresh",
		func(o *object.Set, in *input) { o.Remove(in.fresh) },
		func(k keyspace.Set, in *input) { must2(k.Remove(in.fresh)) }}
	removeFromOther := setOp{"SREM other fresh",
		nil,
		func(_ keyspace.Set, in *input) { must2(in.db.Set(in.other).Remove(in.fresh)) }}
	deleteResult := deleteDest[*object.Set, keyspace.Set]()
	rows := []row[*object.Set, keyspace.Set]{
		newRow(setOp{"SISMEMBER key old",
			func(o *object.Set, in *input) { o.Has(in.old) },
			func(k keyspace.Set, in *input) { must2(k.Has(in.old)) }}),
		newRow(setOp{"SMISMEMBER key many",
			func(o *object.Set, in *input) { o.HasEach(in.many...) },
			func(k keyspace.Set, in *input) { must2(k.HasEach(in.many...)) }}).withElementCount(10),
		newRow(setOp{"SCARD key",
			func(o *object.Set, _ *input) { o.Len() },
			func(k keyspace.Set, _ *input) { must2(k.Len()) }}),
		newRow(setOp{"SRANDMEMBER key",
			func(o *object.Set, _ *input) { o.Random() },
			func(k keyspace.Set, _ *input) { must3(k.Random()) }}),
		newRow(setOp{"SRANDMEMBER key 5",
			func(o *object.Set, _ *input) { must2(o.Sample(5)) },
			func(k keyspace.Set, _ *input) { must2(k.Sample(5)) }}).withElementCount(5),
		newRow(setOp{"SRANDMEMBER key -5",
			func(o *object.Set, _ *input) { must2(o.Draw(5)) },
			func(k keyspace.Set, _ *input) { must2(k.Draw(5)) }}).withElementCount(5),
		newRow(setOp{"SSCAN key 0 COUNT 100",
			func(o *object.Set, _ *input) { o.Scan(0, scanOptions) },
			func(k keyspace.Set, _ *input) { must3(k.Scan(0, scanOptions)) }}).withElementCount(100),
		newRow(setOp{"SMEMBERS key",
			func(o *object.Set, _ *input) { o.Members() },
			func(k keyspace.Set, _ *input) { must2(k.Members()) }}).withElementCount(allElements),
		newRow(setOp{"SINTER key other",
			func(o *object.Set, in *input) { o.Intersect(in.otherSet()) },
			func(k keyspace.Set, in *input) { must2(k.Intersect(in.other)) }}).withElementCount(allElements).withMaxSize(100_000),
		newRow(setOp{"SUNION key other",
			func(o *object.Set, in *input) { o.Union(in.otherSet()) },
			func(k keyspace.Set, in *input) { must2(k.Union(in.other)) }}).withElementCount(allElements).withMaxSize(100_000),
		newRow(setOp{"SDIFF key other",
			func(o *object.Set, in *input) { o.Diff(in.otherSet()) },
			func(k keyspace.Set, in *input) { must2(k.Diff(in.other)) }}).withElementCount(allElements).withMaxSize(100_000),
		newRow(setOp{"SINTERCARD 2 key other",
			func(o *object.Set, in *input) { must2(o.IntersectLen(0, in.otherSet())) },
			func(k keyspace.Set, in *input) { must2(k.IntersectLen(0, in.other)) }}).withElementCount(allElements),
		newRow(setOp{"SUNIONCARD 2 key other",
			func(o *object.Set, in *input) { must2(o.UnionLen(0, in.otherSet())) },
			func(k keyspace.Set, in *input) { must2(k.UnionLen(0, in.other)) }}).withElementCount(allElements).atSingleSize().withoutRedis(),
		newRow(setOp{"SDIFFCARD 2 key other",
			func(o *object.Set, in *input) { must2(o.DiffLen(0, in.otherSet())) },
			func(k keyspace.Set, in *input) { must2(k.DiffLen(0, in.other)) }}).withElementCount(allElements).atSingleSize().withoutRedis(),
		newRow(setOp{"SINTERSTORE dest key other",
			func(o *object.Set, in *input) { object.NewSet(nil).StoreIntersect(o, in.otherSet()) },
			func(_ keyspace.Set, in *input) { must2(in.db.Set(in.dest).StoreIntersect(in.key, in.other)) }}).withElementCount(allElements).withTeardown(deleteResult).withMaxSize(100_000),
		newRow(setOp{"SUNIONSTORE dest key other",
			func(o *object.Set, in *input) { object.NewSet(nil).StoreUnion(o, in.otherSet()) },
			func(_ keyspace.Set, in *input) { must2(in.db.Set(in.dest).StoreUnion(in.key, in.other)) }}).withElementCount(allElements).withTeardown(deleteResult).withMaxSize(100_000),
		newRow(setOp{"SDIFFSTORE dest key other",
			func(o *object.Set, in *input) { object.NewSet(nil).StoreDiff(o, in.otherSet()) },
			func(_ keyspace.Set, in *input) { must2(in.db.Set(in.dest).StoreDiff(in.key, in.other)) }}).withElementCount(allElements).withTeardown(deleteResult).withMaxSize(100_000),
		newRow(add).withTeardown(remove),
		newRow(remove).withSetup(add),
		newRow(setOp{"SMOVE key other fresh",
			nil,
			func(k keyspace.Set, in *input) { must2(k.Move(in.other, in.fresh)) }}).withSetup(add).withTeardown(removeFromOther),
		// This removes members that other rows read, so it follows them.
		newRow(setOp{"SPOP key",
			func(o *object.Set, _ *input) { o.Pop() },
			func(k keyspace.Set, _ *input) { must3(k.Pop()) }}).withSetup(add),
	}
	addEx := setOp{"SADDEX key EX 3600 MEMBERS 1 fresh",
		func(o *object.Set, in *input) { must2(o.AddEx(in.now, oneHourExpiry, object.Always, in.fresh)) },
		func(k keyspace.Set, in *input) { must2(k.AddEx(oneHourExpiry, object.Always, in.fresh)) }}
	return &typeSuite[*object.Set, keyspace.Set]{
		plan: memberPlan.withShape(shortIDs, 1000, 100_000), newObject: object.NewSet, handle: keyspace.Scope.Set, add: add, remove: remove, usesOtherKey: true,
		rows: slices.Concat(newCopyRows[*object.Set, keyspace.Set](), rows, newMemberExpiryRows("S", add, addEx, remove)),
	}
}
