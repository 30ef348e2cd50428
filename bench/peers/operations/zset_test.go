package operations

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type zsetOp = op[*object.ZSet, keyspace.ZSet]

var (
	sumScores object.Combine
	zsetPlan  = plan{
		10:        {uuids, ids, equalScores},
		1000:      {uuids, equalScores, timestampScores, kibMembers},
		10_000:    {churned, mostlyDeleted, urls, ids},
		100_000:   {uuids, equalScores, timestampScores},
		1_000_000: {uuids},
	}
)

func (in *input) otherZSet() *object.ZSet  { return in.otherObject.(*object.ZSet) }
func (in *input) ranks() object.Range      { return object.ByRank(in.first, in.last()) }
func (in *input) fromScore() object.Range  { return object.ByScore(in.score, math.Inf(1)) }
func (in *input) atNewScore() object.Range { return object.ByScore(in.newScore, in.newScore) }

func (in *input) freshScored() object.Scored {
	return object.Scored{Member: in.fresh, Score: in.newScore}
}

func BenchmarkZSet(b *testing.B) { newZSetSuite().run(b) }

func newZSetSuite() *typeSuite[*object.ZSet, keyspace.ZSet] {
	add := zsetOp{"ZADD key newscore fresh",
		func(o *object.ZSet, in *input) { must2(o.Add(in.fresh, in.newScore)) },
		func(k keyspace.ZSet, in *input) { must2(k.Add(in.fresh, in.newScore)) }}
	remove := zsetOp{"ZREM key fresh",
		func(o *object.ZSet, in *input) { o.Remove(in.fresh) },
		func(k keyspace.ZSet, in *input) { must2(k.Remove(in.fresh)) }}
	restore := zsetOp{"ZADD key score old",
		func(o *object.ZSet, in *input) { must2(o.Add(in.old, in.score)) },
		func(k keyspace.ZSet, in *input) { must2(k.Add(in.old, in.score)) }}
	addLowest := zsetOp{"ZADD key -1 fresh",
		func(o *object.ZSet, in *input) { must2(o.Add(in.fresh, -1)) },
		func(k keyspace.ZSet, in *input) { must2(k.Add(in.fresh, -1)) }}
	addHighest := zsetOp{"ZADD key 1e15 fresh",
		func(o *object.ZSet, in *input) { must2(o.Add(in.fresh, 1e15)) },
		func(k keyspace.ZSet, in *input) { must2(k.Add(in.fresh, 1e15)) }}
	deleteResult := deleteDest[*object.ZSet, keyspace.ZSet]()
	addEx := zsetOp{"ZADDEX key EX 3600 MEMBERS 1 newscore fresh",
		func(o *object.ZSet, in *input) {
			must2(o.AddEx(in.now, oneHourExpiry, object.Always, in.freshScored()))
		},
		func(k keyspace.ZSet, in *input) { must2(k.AddEx(oneHourExpiry, object.Always, in.freshScored())) }}
	rows := []row[*object.ZSet, keyspace.ZSet]{
		newRow(zsetOp{"ZSCORE key old",
			func(o *object.ZSet, in *input) { o.Score(in.old) },
			func(k keyspace.ZSet, in *input) { must3(k.Score(in.old)) }}),
		newRow(zsetOp{"ZMSCORE key many",
			func(o *object.ZSet, in *input) { o.ScoreEach(in.many...) },
			func(k keyspace.ZSet, in *input) { must2(k.ScoreEach(in.many...)) }}).withElementCount(10),
		newRow(zsetOp{"ZRANK key old",
			func(o *object.ZSet, in *input) { o.Rank(in.old) },
			func(k keyspace.ZSet, in *input) { must3(k.Rank(in.old)) }}),
		newRow(zsetOp{"ZREVRANK key old",
			func(o *object.ZSet, in *input) { o.Standing(in.old) },
			func(k keyspace.ZSet, in *input) { must3(k.Standing(in.old)) }}).atSingleSize(),
		newRow(zsetOp{"ZCARD key",
			func(o *object.ZSet, _ *input) { o.Len() },
			func(k keyspace.ZSet, _ *input) { must2(k.Len()) }}),
		newRow(zsetOp{"ZCOUNT key score +inf",
			func(o *object.ZSet, in *input) { must2(o.Count(in.fromScore())) },
			func(k keyspace.ZSet, in *input) { must2(k.Count(in.fromScore())) }}),
		newRow(zsetOp{"ZLEXCOUNT key [old +",
			func(o *object.ZSet, in *input) { must2(o.Count(object.FromMember(in.old))) },
			func(k keyspace.ZSet, in *input) { must2(k.Count(object.FromMember(in.old))) }}).withShape(&equalScores),
		newRow(zsetOp{"ZRANGE key first last WITHSCORES",
			func(o *object.ZSet, in *input) { must2(o.Range(in.ranks())) },
			func(k keyspace.ZSet, in *input) { must2(k.Range(in.ranks())) }}).withElementCount(100),
		newRow(zsetOp{"ZRANGE key first last REV",
			func(o *object.ZSet, in *input) { must2(o.Range(in.ranks().Reverse())) },
			func(k keyspace.ZSet, in *input) { must2(k.Range(in.ranks().Reverse())) }}).withElementCount(100).
			withAliases("ZREVRANGE key first last"),
		newRow(zsetOp{"ZRANGE key score +inf BYSCORE LIMIT 0 10",
			func(o *object.ZSet, in *input) { must2(o.Range(in.fromScore().Limit(0, 10))) },
			func(k keyspace.ZSet, in *input) { must2(k.Range(in.fromScore().Limit(0, 10))) }}).withElementCount(10).
			withAliases("ZRANGEBYSCORE key score +inf LIMIT 0 10"),
		newRow(zsetOp{"ZRANGE key [old + BYLEX LIMIT 0 10",
			func(o *object.ZSet, in *input) { must2(o.Range(object.FromMember(in.old).Limit(0, 10))) },
			func(k keyspace.ZSet, in *input) { must2(k.Range(object.FromMember(in.old).Limit(0, 10))) }}).withElementCount(10).withShape(&equalScores).
			withAliases("ZRANGEBYLEX key [old + LIMIT 0 10"),
		newRow(zsetOp{"ZREVRANGEBYSCORE key +inf score LIMIT 0 10",
			func(o *object.ZSet, in *input) { must2(o.Range(in.fromScore().Reverse().Limit(0, 10))) },
			func(k keyspace.ZSet, in *input) { must2(k.Range(in.fromScore().Reverse().Limit(0, 10))) }}).withElementCount(10).atSingleSize(),
		newRow(zsetOp{"ZREVRANGEBYLEX key + [old LIMIT 0 10",
			func(o *object.ZSet, in *input) { must2(o.Range(object.FromMember(in.old).Reverse().Limit(0, 10))) },
			func(k keyspace.ZSet, in *input) { must2(k.Range(object.FromMember(in.old).Reverse().Limit(0, 10))) }}).withElementCount(10).withShape(&equalScores).atSingleSize(),
		newRow(zsetOp{"ZRANGE key 0 -1",
			func(o *object.ZSet, _ *input) { must2(o.Range(object.Range{})) },
			func(k keyspace.ZSet, _ *input) { must2(k.Range(object.Range{})) }}).withElementCount(allElements),
		newRow(zsetOp{"ZRANDMEMBER key",
			func(o *object.ZSet, _ *input) { o.Random() },
			func(k keyspace.ZSet, _ *input) { must3(k.Random()) }}),
		newRow(zsetOp{"ZRANDMEMBER key 5",
			func(o *object.ZSet, _ *input) { must2(o.Sample(5)) },
			func(k keyspace.ZSet, _ *input) { must2(k.Sample(5)) }}).withElementCount(5),
		newRow(zsetOp{"ZRANDMEMBER key -5",
			func(o *object.ZSet, _ *input) { must2(o.Draw(5)) },
			func(k keyspace.ZSet, _ *input) { must2(k.Draw(5)) }}).withElementCount(5),
		newRow(zsetOp{"ZSCAN key 0 COUNT 100",
			func(o *object.ZSet, _ *input) { o.Scan(0, scanOptions) },
			func(k keyspace.ZSet, _ *input) { must3(k.Scan(0, scanOptions)) }}).withElementCount(100),
		newRow(zsetOp{"ZRANGESTORE dest key first last",
			func(o *object.ZSet, in *input) { must2(object.NewZSet(nil).StoreRange(o, in.ranks())) },
			func(_ keyspace.ZSet, in *input) { must2(in.db.ZSet(in.dest).StoreRange(in.key, in.ranks())) }}).withElementCount(100).withTeardown(deleteResult),
		newRow(zsetOp{"ZINTER 2 key other",
			func(o *object.ZSet, in *input) { must2(object.Intersect(sumScores, o, in.otherZSet())) },
			func(k keyspace.ZSet, in *input) { must2(k.Intersect(sumScores, in.other)) }}).withElementCount(allElements).withMaxSize(100_000),
		newRow(zsetOp{"ZUNION 2 key other",
			func(o *object.ZSet, in *input) { must2(object.Union(sumScores, o, in.otherZSet())) },
			func(k keyspace.ZSet, in *input) { must2(k.Union(sumScores, in.other)) }}).withElementCount(allElements).withMaxSize(100_000),
		newRow(zsetOp{"ZDIFF 2 key other",
			func(o *object.ZSet, in *input) { object.Diff(o, in.otherZSet()) },
			func(k keyspace.ZSet, in *input) { must2(k.Diff(in.other)) }}).withElementCount(allElements).withMaxSize(100_000),
		newRow(zsetOp{"ZINTERCARD 2 key other",
			func(o *object.ZSet, in *input) { must2(object.IntersectLen(0, o, in.otherZSet())) },
			func(k keyspace.ZSet, in *input) { must2(k.IntersectLen(0, in.other)) }}).withElementCount(allElements),
		newRow(zsetOp{"ZINTERSTORE dest 2 key other",
			nil,
			func(_ keyspace.ZSet, in *input) {
				must2(in.db.ZSet(in.dest).StoreIntersect(sumScores, in.key, in.other))
			}}).withElementCount(allElements).withTeardown(deleteResult).withMaxSize(100_000),
		newRow(zsetOp{"ZUNIONSTORE dest 2 key other",
			nil,
			func(_ keyspace.ZSet, in *input) { must2(in.db.ZSet(in.dest).StoreUnion(sumScores, in.key, in.other)) }}).withElementCount(allElements).withTeardown(deleteResult).withMaxSize(100_000),
		newRow(zsetOp{"ZDIFFSTORE dest 2 key other",
			nil,
			func(_ keyspace.ZSet, in *input) { must2(in.db.ZSet(in.dest).StoreDiff(in.key, in.other)) }}).withElementCount(allElements).withTeardown(deleteResult).withMaxSize(100_000),
		newRow(add).withTeardown(remove),
		newRow(remove).withSetup(add),
		newRow(zsetOp{"ZADD key newscore old",
			func(o *object.ZSet, in *input) { must2(o.Add(in.old, in.newScore)) },
			func(k keyspace.ZSet, in *input) { must2(k.Add(in.old, in.newScore)) }}).withTeardown(restore),
		newRow(zsetOp{"ZINCRBY key 1 old",
			func(o *object.ZSet, in *input) { must2(o.IncrBy(in.old, 1)) },
			func(k keyspace.ZSet, in *input) { must2(k.IncrBy(in.old, 1)) }}).withTeardown(restore),
		newRow(zsetOp{"ZPOPMIN key",
			func(o *object.ZSet, _ *input) { o.PopMin() },
			func(k keyspace.ZSet, _ *input) { must3(k.PopMin()) }}).withSetup(addLowest),
		newRow(zsetOp{"ZPOPMAX key",
			func(o *object.ZSet, _ *input) { o.PopMax() },
			func(k keyspace.ZSet, _ *input) { must3(k.PopMax()) }}).withSetup(addHighest),
		newRow(zsetOp{"ZMPOP 2 dest key MIN",
			nil,
			func(_ keyspace.ZSet, in *input) { must2(in.db.PopZSets(object.Front, 1, in.dest, in.key)) }}).withSetup(addLowest),
		newRow(zsetOp{"BZPOPMIN key 0",
			nil,
			func(k keyspace.ZSet, _ *input) { must2(k.WaitPop(context.Background(), object.Front)) }}).withSetup(addLowest),
		newRow(zsetOp{"BZPOPMAX key 0",
			nil,
			func(k keyspace.ZSet, _ *input) { must2(k.WaitPop(context.Background(), object.Back)) }}).withSetup(addHighest).atSingleSize(),
		newRow(zsetOp{"BZMPOP 0 2 dest key MIN",
			nil,
			func(_ keyspace.ZSet, in *input) {
				must2(in.db.WaitPopZSets(context.Background(), object.Front, 1, in.dest, in.key))
			}}).withSetup(addLowest).atSingleSize(),
		newRow(zsetOp{"ZMOVE key dest MIN",
			nil,
			func(k keyspace.ZSet, in *input) { must2(k.MoveN(object.Front, in.dest, 1)) }}).withSetup(addLowest).withTeardown(deleteResult).atSingleSize().withoutRedis(),
		newRow(zsetOp{"BZMOVE key dest MIN 0",
			nil,
			func(k keyspace.ZSet, in *input) { must2(k.WaitMoveN(context.Background(), object.Front, in.dest, 1)) }}).withSetup(addLowest).withTeardown(deleteResult).atSingleSize().withoutRedis(),
		newRow(zsetOp{"ZMOVEMEMBER key dest MEMBERS 1 fresh",
			nil,
			func(k keyspace.ZSet, in *input) { must2(k.MoveMembers(in.dest, object.Always, in.fresh)) }}).withSetup(add).withTeardown(deleteResult).atSingleSize().withoutRedis(),
		newRow(zsetOp{"ZREMRANGEBYRANK key 0 0",
			func(o *object.ZSet, _ *input) { must2(o.RemoveRange(object.ByRank(0, 0))) },
			func(k keyspace.ZSet, _ *input) { must2(k.RemoveRange(object.ByRank(0, 0))) }}).withSetup(addLowest),
		newRow(zsetOp{"ZREMRANGEBYSCORE key newscore newscore",
			func(o *object.ZSet, in *input) { must2(o.RemoveRange(in.atNewScore())) },
			func(k keyspace.ZSet, in *input) { must2(k.RemoveRange(in.atNewScore())) }}).withSetup(add).withShape(&uuids),
		newRow(zsetOp{"ZREMRANGEBYLEX key [old [old",
			func(o *object.ZSet, in *input) { must2(o.RemoveRange(object.ByMember(in.old, in.old))) },
			func(k keyspace.ZSet, in *input) { must2(k.RemoveRange(object.ByMember(in.old, in.old))) }}).withTeardown(restore).withShape(&equalScores),
	}
	return &typeSuite[*object.ZSet, keyspace.ZSet]{
		plan: zsetPlan.withShape(shortIDs, 100_000), newObject: object.NewZSet, handle: keyspace.Scope.ZSet, add: add, remove: remove, usesOtherKey: true,
		rows: slices.Concat(newCopyRows[*object.ZSet, keyspace.ZSet](), rows, newMemberExpiryRows("Z", add, addEx, remove)),
	}
}
