package operations

import (
	"testing"
	"time"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type hashOp = op[*object.Hash, keyspace.Hash]

var (
	oneHourExpiry = object.After(time.Hour)
	farDeadline   = time.Unix(4e9, 0)
	scanOptions   = object.ScanOptions{Count: 100}
)

func BenchmarkHash(b *testing.B) { newHashSuite().run(b) }

func newHashSuite() *typeSuite[*object.Hash, keyspace.Hash] {
	add := hashOp{"HSET key fresh value",
		func(o *object.Hash, in *input) { must2(o.Set(in.fresh, in.value)) },
		func(k keyspace.Hash, in *input) { must2(k.Set(in.fresh, in.value)) }}
	remove := hashOp{"HDEL key fresh",
		func(o *object.Hash, in *input) { o.Remove(in.fresh) },
		func(k keyspace.Hash, in *input) { must2(k.Remove(in.fresh)) }}
	counter := hashOp{"HSET key fresh 10",
		func(o *object.Hash, in *input) { must2(o.Set(in.fresh, "10")) },
		func(k keyspace.Hash, in *input) { must2(k.Set(in.fresh, "10")) }}
	expire := hashOp{"HEXPIRE key 3600 FIELDS 1 old",
		func(o *object.Hash, in *input) { must2(o.Expire(in.now, oneHourExpiry, object.Always, in.old)) },
		func(k keyspace.Hash, in *input) { must2(k.Expire(oneHourExpiry, object.Always, in.old)) }}
	persist := hashOp{"HPERSIST key FIELDS 1 old",
		func(o *object.Hash, in *input) { o.Persist(in.old) },
		func(k keyspace.Hash, in *input) { must2(k.Persist(in.old)) }}
	pairFieldset := abtest.Must(object.NewFieldset("name", "email"))
	prepareFieldset := hashOp{"HIMPORT PREPARE pair name email", nil, nil}
	rows := []row[*object.Hash, keyspace.Hash]{
		newRow(hashOp{"HGET key old",
			func(o *object.Hash, in *input) { o.Get(in.old) },
			func(k keyspace.Hash, in *input) { must3(k.Get(in.old)) }}),
		newRow(hashOp{"HEXISTS key fresh",
			func(o *object.Hash, in *input) { o.Has(in.fresh) },
			func(k keyspace.Hash, in *input) { must2(k.Has(in.fresh)) }}),
		newRow(hashOp{"HSTRLEN key old",
			func(o *object.Hash, in *input) { o.ValueLen(in.old) },
			func(k keyspace.Hash, in *input) { must2(k.ValueLen(in.old)) }}),
		newRow(hashOp{"HLEN key",
			func(o *object.Hash, _ *input) { o.Len() },
			func(k keyspace.Hash, _ *input) { must2(k.Len()) }}),
		newRow(hashOp{"HMGET key many",
			func(o *object.Hash, in *input) { o.GetEach(in.many...) },
			func(k keyspace.Hash, in *input) { must2(k.GetEach(in.many...)) }}).withElementCount(10),
		newRow(hashOp{"HRANDFIELD key",
			func(o *object.Hash, _ *input) { o.RandomField() },
			func(k keyspace.Hash, _ *input) { must3(k.RandomField()) }}),
		newRow(hashOp{"HRANDFIELD key 5 WITHVALUES",
			func(o *object.Hash, _ *input) { must2(o.Sample(5)) },
			func(k keyspace.Hash, _ *input) { must2(k.Sample(5)) }}).withElementCount(5),
		newRow(hashOp{"HRANDFIELD key -5 WITHVALUES",
			func(o *object.Hash, _ *input) { must2(o.Draw(5)) },
			func(k keyspace.Hash, _ *input) { must2(k.Draw(5)) }}).withElementCount(5),
		newRow(hashOp{"HSCAN key 0 COUNT 100",
			func(o *object.Hash, _ *input) { o.Scan(0, scanOptions) },
			func(k keyspace.Hash, _ *input) { must3(k.Scan(0, scanOptions)) }}).withElementCount(100),
		newRow(hashOp{"HKEYS key",
			func(o *object.Hash, _ *input) { o.Fields() },
			func(k keyspace.Hash, _ *input) { must2(k.Fields()) }}).withElementCount(allElements),
		newRow(hashOp{"HVALS key",
			func(o *object.Hash, _ *input) { o.Values() },
			func(k keyspace.Hash, _ *input) { must2(k.Values()) }}).withElementCount(allElements),
		newRow(hashOp{"HGETALL key",
			func(o *object.Hash, _ *input) { o.Entries() },
			func(k keyspace.Hash, _ *input) { must2(k.Entries()) }}).withElementCount(allElements),
		newRow(add).withTeardown(remove),
		newRow(remove).withSetup(add),
		newRow(hashOp{"HSET key old value",
			func(o *object.Hash, in *input) { must2(o.Set(in.old, in.value)) },
			func(k keyspace.Hash, in *input) { must2(k.Set(in.old, in.value)) }}),
		newRow(hashOp{"HSET key old value another value",
			func(o *object.Hash, in *input) { must2(o.SetEach(in.old, in.value, in.another, in.value)) },
			func(k keyspace.Hash, in *input) { must2(k.SetEach(in.old, in.value, in.another, in.value)) }}).withElementCount(2).atSingleSize().
			withAliases("HMSET key old value another value"),
		newRow(hashOp{"HSETNX key old value",
			func(o *object.Hash, in *input) { must2(o.SetIfAbsent(in.old, in.value)) },
			func(k keyspace.Hash, in *input) { must2(k.SetIfAbsent(in.old, in.value)) }}),
		newRow(hashOp{"HGETDEL key FIELDS 1 fresh",
			func(o *object.Hash, in *input) { o.Take(in.fresh) },
			func(k keyspace.Hash, in *input) { must2(k.Take(in.fresh)) }}).withSetup(add),
		newRow(hashOp{"HINCRBY key fresh 1",
			func(o *object.Hash, in *input) { must2(o.IncrBy(in.fresh, 1)) },
			func(k keyspace.Hash, in *input) { must2(k.IncrBy(in.fresh, 1)) }}).withSetup(counter).withTeardown(remove),
		newRow(hashOp{"HINCRBYFLOAT key fresh 0.1",
			func(o *object.Hash, in *input) { must2(o.IncrByFloat(in.fresh, 0.1)) },
			func(k keyspace.Hash, in *input) { must2(k.IncrByFloat(in.fresh, 0.1)) }}).withSetup(counter).withTeardown(remove),
		newRow(hashOp{"HIMPORT SET dest pair value value",
			func(_ *object.Hash, in *input) { must(object.NewHash(nil).Import(pairFieldset, in.value, in.value)) },
			func(_ keyspace.Hash, in *input) { must(in.db.Hash(in.dest).Import(pairFieldset, in.value, in.value)) }}).
			withSetup(prepareFieldset).withTeardown(deleteDest[*object.Hash, keyspace.Hash]()).atSingleSize().withoutRedis(),
		// A deadline changes the encoding permanently, so these come last.
		newRow(expire).withTeardown(persist).
			withAliases("HPEXPIRE key 3600000 FIELDS 1 old"),
		newRow(hashOp{"HEXPIREAT key 4000000000 FIELDS 1 old",
			func(o *object.Hash, in *input) {
				must2(o.Expire(in.now, object.At(farDeadline), object.Always, in.old))
			},
			func(k keyspace.Hash, in *input) { must2(k.Expire(object.At(farDeadline), object.Always, in.old)) }}).withTeardown(persist).atSingleSize().
			withAliases("HPEXPIREAT key 4000000000000 FIELDS 1 old"),
		newRow(persist).withSetup(expire),
		newRow(hashOp{"HTTL key FIELDS 1 old",
			func(o *object.Hash, in *input) { o.TTL(in.now, in.old) },
			func(k keyspace.Hash, in *input) { must3(k.TTL(in.old)) }}).withSetup(expire).withTeardown(persist).
			withAliases("HPTTL key FIELDS 1 old"),
		newRow(hashOp{"HEXPIRETIME key FIELDS 1 old",
			func(o *object.Hash, in *input) { o.Deadlines(in.old) },
			func(k keyspace.Hash, in *input) { must2(k.Deadlines(in.old)) }}).withSetup(expire).withTeardown(persist).atSingleSize().
			withAliases("HPEXPIRETIME key FIELDS 1 old"),
		newRow(hashOp{"HGETEX key EX 3600 FIELDS 1 old",
			func(o *object.Hash, in *input) { must2(o.GetEx(in.now, oneHourExpiry, in.old)) },
			func(k keyspace.Hash, in *input) { must2(k.GetEx(oneHourExpiry, in.old)) }}).withTeardown(persist),
		newRow(hashOp{"HSETEX key EX 3600 FIELDS 1 fresh value",
			func(o *object.Hash, in *input) {
				must2(o.SetEx(in.now, oneHourExpiry, object.Always, in.fresh, in.value))
			},
			func(k keyspace.Hash, in *input) { must2(k.SetEx(oneHourExpiry, object.Always, in.fresh, in.value)) }}).withTeardown(remove),
	}
	return &typeSuite[*object.Hash, keyspace.Hash]{
		plan: valuePlan.withShape(records, 10), newObject: object.NewHash, handle: keyspace.Scope.Hash, add: add, remove: remove,
		rows: append(newCopyRows[*object.Hash, keyspace.Hash](), rows...),
	}
}
