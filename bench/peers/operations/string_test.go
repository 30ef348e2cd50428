package operations

import (
	"testing"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type stringOp = op[*object.String, keyspace.Str]

var (
	upTo99 = object.Bounds[int64]{Max: object.Some[int64](99)}

	// Here the size is the number of keys.
	stringPlan = plan{
		1000:      {uuids, hugeValues},
		10_000:    {kibValues, churned, mostlyDeleted},
		100_000:   {uuids, urls, ids},
		1_000_000: {uuids},
	}
)

func BenchmarkString(b *testing.B) { newStringSuite().run(b) }

func newStringSuite() *typeSuite[*object.String, keyspace.Str] {
	set := stringOp{"SET key value",
		func(o *object.String, in *input) { must(o.Set(in.value)) },
		func(k keyspace.Str, in *input) { must(k.Set(in.value)) }}
	remove := stringOp{"DEL key",
		nil,
		func(_ keyspace.Str, in *input) { in.db.Key(in.key).Delete() }}
	restore := stringOp{"SET key oldvalue",
		func(o *object.String, in *input) { must(o.Set(in.oldValue)) },
		func(k keyspace.Str, in *input) { must(k.Set(in.oldValue)) }}
	counter := stringOp{"SET key 10",
		func(o *object.String, _ *input) { must(o.Set("10")) },
		func(k keyspace.Str, _ *input) { must(k.Set("10")) }}
	add := stringOp{"SET fresh value",
		nil,
		func(_ keyspace.Str, in *input) { must(in.db.Str(in.fresh).Set(in.value)) }}
	removeFresh := stringOp{"DEL fresh",
		nil,
		func(_ keyspace.Str, in *input) { in.db.Key(in.fresh).Delete() }}
	expire := stringOp{"EXPIRE key 3600",
		nil,
		func(_ keyspace.Str, in *input) { in.db.Key(in.key).Expire(time.Hour) }}
	persist := stringOp{"PERSIST key",
		nil,
		func(_ keyspace.Str, in *input) { in.db.Key(in.key).Persist() }}
	deleteResult := deleteDest[*object.String, keyspace.Str]()
	pin := stringOp{"BLESS SET key NO-EVICT",
		nil,
		func(_ keyspace.Str, in *input) { must2(in.db.Key(in.key).SetPinned(true)) }}
	unpin := stringOp{"BLESS CLEAR key NO-EVICT",
		nil,
		func(_ keyspace.Str, in *input) { must2(in.db.Key(in.key).SetPinned(false)) }}
	rows := []row[*object.String, keyspace.Str]{
		newRow(stringOp{"GET key",
			func(o *object.String, _ *input) { o.Get() },
			func(k keyspace.Str, _ *input) { must3(k.Get()) }}),
		newRow(stringOp{"GET fresh",
			nil,
			func(_ keyspace.Str, in *input) { must3(in.db.Str(in.fresh).Get()) }}),
		newRow(stringOp{"MGET many",
			nil,
			func(_ keyspace.Str, in *input) { must2(in.db.GetEach(in.many...)) }}).withElementCount(10),
		newRow(stringOp{"STRLEN key",
			func(o *object.String, _ *input) { o.Len() },
			func(k keyspace.Str, _ *input) { must2(k.Len()) }}),
		newRow(stringOp{"GETRANGE key 2 9",
			func(o *object.String, _ *input) { o.Range(2, 9) },
			func(k keyspace.Str, _ *input) { must2(k.Range(2, 9)) }}).
			withAliases("SUBSTR key 2 9"),
		newRow(stringOp{"DIGEST key",
			func(o *object.String, _ *input) { o.Digest() },
			func(k keyspace.Str, _ *input) { must3(k.Digest()) }}),
		newRow(set).withTeardown(restore),
		newRow(add).withTeardown(removeFresh),
		newRow(stringOp{"SET key value EX 3600",
			nil,
			func(k keyspace.Str, in *input) { must(k.SetEx(in.value, time.Hour)) }}).withTeardown(restore).
			withAliases("SETEX key 3600 value", "PSETEX key 3600000 value"),
		newRow(stringOp{"SET key value NX",
			nil,
			func(k keyspace.Str, in *input) {
				must2(k.SetWith(in.value, keyspace.SetOptions{When: object.IfAbsent}))
			}}).
			withAliases("SETNX key value"),
		newRow(stringOp{"SET key value GET",
			nil,
			func(k keyspace.Str, in *input) { must3(k.Swap(in.value, keyspace.SetOptions{})) }}).withTeardown(restore).
			withAliases("GETSET key value"),
		newRow(stringOp{"MSET key oldvalue fresh value",
			nil,
			func(_ keyspace.Str, in *input) { must(in.db.SetEach(in.key, in.oldValue, in.fresh, in.value)) }}).withTeardown(removeFresh),
		newRow(stringOp{"MSETEX 2 fresh value dest value EX 3600",
			nil,
			func(_ keyspace.Str, in *input) {
				must2(in.db.SetEachEx(oneHourExpiry, object.Always, in.fresh, in.value, in.dest, in.value))
			}}).withTeardown(removeFresh, deleteResult),
		newRow(stringOp{"MSETNX fresh value dest value",
			nil,
			func(_ keyspace.Str, in *input) {
				must2(in.db.SetEachEx(object.Never(), object.IfAbsent, in.fresh, in.value, in.dest, in.value))
			}}).withTeardown(removeFresh, deleteResult).atSingleSize(),
		newRow(stringOp{"GETEX key EX 3600",
			nil,
			func(k keyspace.Str, _ *input) { must3(k.GetEx(oneHourExpiry)) }}).withTeardown(persist),
		newRow(stringOp{"GETDEL fresh",
			nil,
			func(_ keyspace.Str, in *input) { must3(in.db.Str(in.fresh).Take()) }}).withSetup(add),
		newRow(stringOp{"DELEX fresh IFEQ value",
			nil,
			func(_ keyspace.Str, in *input) { must2(in.db.Str(in.fresh).DeleteIf(object.Equals(in.value))) }}).withSetup(add),
		newRow(stringOp{"APPEND key tail",
			func(o *object.String, _ *input) { must2(o.Append("tail")) },
			func(k keyspace.Str, _ *input) { must2(k.Append("tail")) }}).withTeardown(restore),
		newRow(stringOp{"SETRANGE key 2 text",
			func(o *object.String, _ *input) { must2(o.SetRange(2, "text")) },
			func(k keyspace.Str, _ *input) { must2(k.SetRange(2, "text")) }}).withTeardown(restore),
		newRow(stringOp{"INCRBY key 1",
			func(o *object.String, _ *input) { must2(o.IncrBy(1)) },
			func(k keyspace.Str, _ *input) { must2(k.IncrBy(1)) }}).withSetup(counter).withTeardown(restore).
			withAliases("INCR key", "DECRBY key -1"),
		newRow(stringOp{"DECR key",
			func(o *object.String, _ *input) { must2(o.IncrBy(-1)) },
			func(k keyspace.Str, _ *input) { must2(k.IncrBy(-1)) }}).withSetup(counter).withTeardown(restore).atSingleSize(),
		newRow(stringOp{"INCRBYFLOAT key 0.1",
			func(o *object.String, _ *input) { must2(o.IncrByFloat(0.1)) },
			func(k keyspace.Str, _ *input) { must2(k.IncrByFloat(0.1)) }}).withSetup(counter).withTeardown(restore),
		newRow(stringOp{"INCREX key UBOUND 99",
			func(o *object.String, _ *input) { must2(o.IncrWithin(1, upTo99)) },
			func(k keyspace.Str, _ *input) { must2(k.IncrWithin(1, keyspace.IncrOptions[int64]{Bounds: upTo99})) }}).withSetup(counter).withTeardown(restore),
		newRow(stringOp{"LCS key fresh LEN",
			nil,
			func(k keyspace.Str, in *input) { must2(k.LCSLen(in.fresh)) }}).withSetup(add).withTeardown(removeFresh).withShape(&uuids),
		// The commands for keys of any type.
		newRow(stringOp{"EXISTS key",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Key(in.key).Exists() }}).
			withAliases("OBJECT REFCOUNT key"),
		newRow(stringOp{"TYPE key",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Key(in.key).Type() }}),
		newRow(stringOp{"TOUCH key",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Key(in.key).Touch() }}),
		newRow(stringOp{"OBJECT ENCODING key",
			func(o *object.String, _ *input) { o.Encoding() },
			func(_ keyspace.Str, in *input) { in.db.Key(in.key).Encoding() }}),
		newRow(stringOp{"MEMORY USAGE key",
			func(o *object.String, _ *input) { o.Memory() },
			func(_ keyspace.Str, in *input) { in.db.Key(in.key).Memory() }}),
		newRow(expire).withTeardown(persist).
			withAliases("PEXPIRE key 3600000"),
		newRow(stringOp{"EXPIREAT key 4000000000",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Key(in.key).ExpireAt(farDeadline) }}).withTeardown(persist).atSingleSize().
			withAliases("PEXPIREAT key 4000000000000"),
		newRow(persist).withSetup(expire),
		newRow(stringOp{"TTL key",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Key(in.key).TTL() }}).withSetup(expire).withTeardown(persist).
			withAliases("PTTL key"),
		newRow(stringOp{"EXPIRETIME key",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Key(in.key).Deadline() }}).withSetup(expire).withTeardown(persist).atSingleSize().
			withAliases("PEXPIRETIME key"),
		newRow(removeFresh).withSetup(add).
			withAliases("UNLINK fresh"),
		newRow(stringOp{"RENAME fresh dest",
			nil,
			func(_ keyspace.Str, in *input) { must(in.db.Key(in.fresh).Rename(in.dest)) }}).withSetup(add).withTeardown(deleteResult),
		newRow(stringOp{"RENAMENX fresh dest",
			nil,
			func(_ keyspace.Str, in *input) { must2(in.db.Key(in.fresh).RenameIf(in.dest, object.IfAbsent)) }}).withSetup(add).withTeardown(deleteResult).atSingleSize(),
		newRow(stringOp{"COPY key dest",
			nil,
			func(_ keyspace.Str, in *input) { must2(in.db.Key(in.key).Copy(in.dest, object.IfAbsent)) }}).withTeardown(deleteResult),
		newRow(stringOp{"COPY key fresh DB 1",
			nil,
			func(_ keyspace.Str, in *input) {
				must2(in.db.Key(in.key).CopyTo(in.otherDB.Key(in.fresh), object.IfAbsent))
			}}).atSingleSize(),
		newRow(stringOp{"MOVE fresh 1",
			nil,
			func(_ keyspace.Str, in *input) {
				must2(in.db.Key(in.fresh).MoveTo(in.otherDB.Key(in.fresh), object.IfAbsent))
			}}).withSetup(add).atSingleSize(),
		newRow(pin).withTeardown(unpin).atSingleSize().withoutRedis(),
		newRow(unpin).withSetup(pin).atSingleSize().withoutRedis(),
		newRow(stringOp{"BLESS GET key",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Key(in.key).Marks() }}).atSingleSize().withoutRedis(),
		newRow(stringOp{"BLESS SCAN 0 NO-EVICT COUNT 100",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Scan(0, 100, keyspace.KeyFilter{Marks: keyspace.Pinned}) }}).withElementCount(100).withSetup(pin).withTeardown(unpin).atSingleSize().withoutRedis(),
		newRow(stringOp{"DBSIZE",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Len() }}),
		newRow(stringOp{"RANDOMKEY",
			nil,
			func(_ keyspace.Str, in *input) { in.db.RandomKey() }}),
		newRow(stringOp{"SCAN 0 COUNT 100",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Scan(0, 100, keyspace.KeyFilter{}) }}).withElementCount(100),
		newRow(stringOp{"KEYS *00*",
			nil,
			func(_ keyspace.Str, in *input) { in.db.Keys(keyspace.KeyFilter{Match: "*00*"}) }}).withElementCount(allElements),
	}
	return &typeSuite[*object.String, keyspace.Str]{
		plan: stringPlan, newObject: object.NewString, handle: keyspace.Scope.Str, add: set, remove: remove, perKey: true, rows: rows,
	}
}
