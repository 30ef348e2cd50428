package operations

import (
	"testing"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

type streamOp = op[*object.Stream, keyspace.Stream]

var (
	atStart      = stream.StartAfter(stream.ID{})
	tenPending   = stream.PendingQuery{Range: stream.Range{}.Limit(10)}
	idempotence  = stream.Idempotence{PerProducer: 100}
	readOneEntry = stream.ReadOptions{Count: 1}
)

// entryID gives the elements a millisecond each.
func entryID(index int) stream.ID { return stream.ID{Ms: uint64(timestamp(index, 0))} }

func (in *input) id() stream.ID              { return entryID(in.index) }
func (in *input) addAtID() stream.AddOptions { return stream.AddOptions{ID: stream.Exactly(in.id())} }
func (in *input) addWithMaxLen() stream.AddOptions {
	return stream.AddOptions{Trim: stream.MaxLen(in.size)}
}
func (in *input) hundredFromFirst() stream.Range {
	return stream.Range{}.From(entryID(in.first)).Limit(100)
}
func (in *input) tenAfterFirst() stream.Range { return stream.After(entryID(in.first)).Limit(10) }

func (in *input) freshID() stream.ID { return entryID(in.serial) }

func (in *input) addAtFreshID() stream.AddOptions {
	return stream.AddOptions{ID: stream.Exactly(in.freshID())}
}

func (in *input) addWithToken() stream.AddOptions {
	return stream.AddOptions{Producer: "p", Token: in.fresh}
}

// trimLength is a length that removes one more entry from the key in each call.
func (in *input) trimLength() int { return in.size - 1 - in.keyCallIndex }

func (in *input) autoClaimNext() stream.AutoClaimOptions {
	return stream.AutoClaimOptions{MinIdle: stream.ClaimImmediately, From: entryID(in.keyCallIndex), Count: 1}
}

func BenchmarkStream(b *testing.B) { newStreamSuite().run(b) }

func newStreamSuite() *typeSuite[*object.Stream, keyspace.Stream] {
	add := streamOp{"XADD key id f value",
		func(o *object.Stream, in *input) { must2(o.AddWith(in.now, in.addAtID(), "f", in.value)) },
		func(k keyspace.Stream, in *input) { must2(k.AddWith(in.addAtID(), "f", in.value)) }}
	remove := streamOp{"XDEL key id",
		func(o *object.Stream, in *input) { o.Remove(in.id()) },
		func(k keyspace.Stream, in *input) { must2(k.Remove(in.id())) }}
	addNext := streamOp{"XADD key * f value",
		func(o *object.Stream, in *input) { must2(o.Add(in.now, "f", in.value)) },
		func(k keyspace.Stream, in *input) { must2(k.Add("f", in.value)) }}
	trim := streamOp{"XTRIM key MAXLEN size",
		func(o *object.Stream, in *input) { must2(o.Trim(stream.MaxLen(in.size))) },
		func(k keyspace.Stream, in *input) { must2(k.Trim(stream.MaxLen(in.size))) }}
	createGroup := streamOp{"XGROUP CREATE key g 0",
		func(o *object.Stream, _ *input) { o.Group("g").Create(atStart) },
		func(k keyspace.Stream, _ *input) { must2(k.Group("g").Create(atStart)) }}
	seekToStart := streamOp{"XGROUP SETID key g 0",
		func(o *object.Stream, _ *input) { must(o.Group("g").Seek(atStart)) },
		func(k keyspace.Stream, _ *input) { must(k.Group("g").Seek(atStart)) }}
	read := streamOp{"XREADGROUP GROUP g a COUNT 1 STREAMS key >",
		func(o *object.Stream, in *input) { must2(o.Group("g").Read(in.now, "a", readOneEntry)) },
		func(k keyspace.Stream, _ *input) { must2(k.Group("g").Read("a", readOneEntry)) }}
	ack := streamOp{"XACK key g nthid",
		func(o *object.Stream, in *input) { must2(o.Group("g").Ack(entryID(in.keyCallIndex))) },
		func(k keyspace.Stream, in *input) { must2(k.Group("g").Ack(entryID(in.keyCallIndex))) }}
	addFresh := streamOp{"XADD key freshid f value",
		func(o *object.Stream, in *input) { must2(o.AddWith(in.now, in.addAtFreshID(), "f", in.value)) },
		func(k keyspace.Stream, in *input) { must2(k.AddWith(in.addAtFreshID(), "f", in.value)) }}
	seekToEnd := streamOp{"XGROUP SETID key g $",
		func(o *object.Stream, _ *input) { must(o.Group("g").Seek(stream.StartAtEnd())) },
		func(k keyspace.Stream, _ *input) { must(k.Group("g").Seek(stream.StartAtEnd())) }}
	addGroup := streamOp{"XGROUP CREATE key fresh 0",
		func(o *object.Stream, in *input) { o.Group(in.fresh).Create(atStart) },
		func(k keyspace.Stream, in *input) { must2(k.Group(in.fresh).Create(atStart)) }}
	removeGroup := streamOp{"XGROUP DESTROY key fresh",
		func(o *object.Stream, in *input) { o.Group(in.fresh).Destroy() },
		func(k keyspace.Stream, in *input) { must2(k.Group(in.fresh).Destroy()) }}
	addConsumer := streamOp{"XGROUP CREATECONSUMER key g fresh",
		func(o *object.Stream, in *input) { must2(o.Group("g").CreateConsumer(in.now, in.fresh)) },
		func(k keyspace.Stream, in *input) { must2(k.Group("g").CreateConsumer(in.fresh)) }}
	removeConsumer := streamOp{"XGROUP DELCONSUMER key g fresh",
		func(o *object.Stream, in *input) { must2(o.Group("g").RemoveConsumer(in.fresh)) },
		func(k keyspace.Stream, in *input) { must2(k.Group("g").RemoveConsumer(in.fresh)) }}
	rows := []row[*object.Stream, keyspace.Stream]{
		newRow(streamOp{"XLEN key",
			func(o *object.Stream, _ *input) { o.Len() },
			func(k keyspace.Stream, _ *input) { must2(k.Len()) }}),
		newRow(streamOp{"XRANGE key id id",
			func(o *object.Stream, in *input) { o.Get(in.id()) },
			func(k keyspace.Stream, in *input) { must3(k.Get(in.id())) }}),
		newRow(streamOp{"XRANGE key firstid + COUNT 100",
			func(o *object.Stream, in *input) { o.Range(in.hundredFromFirst()) },
			func(k keyspace.Stream, in *input) { must2(k.Range(in.hundredFromFirst())) }}).withElementCount(100),
		newRow(streamOp{"XREVRANGE key + - COUNT 10",
			func(o *object.Stream, _ *input) { o.Range(stream.Range{}.Reverse().Limit(10)) },
			func(k keyspace.Stream, _ *input) { must2(k.Range(stream.Range{}.Reverse().Limit(10))) }}).withElementCount(10),
		newRow(streamOp{"XREAD COUNT 10 STREAMS key firstid",
			func(o *object.Stream, in *input) { o.Range(in.tenAfterFirst()) },
			func(k keyspace.Stream, in *input) { must2(k.Range(in.tenAfterFirst())) }}).withElementCount(10),
		newRow(streamOp{"XINFO STREAM key",
			func(o *object.Stream, in *input) { o.Info(in.now) },
			func(k keyspace.Stream, _ *input) { must2(k.Info()) }}),
		newRow(streamOp{"XINFO STREAM key FULL",
			func(o *object.Stream, in *input) { o.Report(in.now, 10) },
			func(k keyspace.Stream, _ *input) { must2(k.Report(10)) }}).withElementCount(10).atSingleSize(),
		newRow(streamOp{"XINFO GROUPS key",
			func(o *object.Stream, _ *input) { o.Groups() },
			func(k keyspace.Stream, _ *input) { must2(k.Groups()) }}),
		newRow(seekToStart),
		newRow(read).withSetup(seekToStart).withTeardown(ack),
		newRow(ack).withSetup(seekToStart, read),
		newRow(streamOp{"XCLAIM key g b 0 nthid",
			func(o *object.Stream, in *input) {
				must2(o.Group("g").Claim(in.now, "b", stream.ClaimOptions{}, entryID(in.keyCallIndex)))
			},
			func(k keyspace.Stream, in *input) {
				must2(k.Group("g").Claim("b", stream.ClaimOptions{}, entryID(in.keyCallIndex)))
			}}).withSetup(seekToStart, read).withTeardown(ack),
		newRow(streamOp{"XAUTOCLAIM key g b 0 nthid COUNT 1",
			func(o *object.Stream, in *input) { must2(o.Group("g").AutoClaim(in.now, "b", in.autoClaimNext())) },
			func(k keyspace.Stream, in *input) { must2(k.Group("g").AutoClaim("b", in.autoClaimNext())) }}).withSetup(seekToStart, read).withTeardown(ack),
		newRow(streamOp{"XPENDING key g",
			func(o *object.Stream, _ *input) { must2(o.Group("g").Info()) },
			func(k keyspace.Stream, _ *input) { must2(k.Group("g").Info()) }}).withSetup(seekToStart, read).withTeardown(ack),
		newRow(streamOp{"XPENDING key g - + 10",
			nil,
			func(k keyspace.Stream, _ *input) { must2(k.Group("g").Pending(tenPending)) }}).withElementCount(10).withSetup(seekToStart, read).withTeardown(ack),
		newRow(streamOp{"XREADGROUP GROUP g a COUNT 1 STREAMS key 0",
			func(o *object.Stream, in *input) { must2(o.Group("g").Reread(in.now, "a", stream.Range{}.Limit(1))) },
			func(k keyspace.Stream, _ *input) { must2(k.Group("g").Reread("a", stream.Range{}.Limit(1))) }}).withSetup(seekToStart, read).withTeardown(ack),
		newRow(streamOp{"XNACK key g FAIL IDS 1 nthid",
			func(o *object.Stream, in *input) {
				must2(o.Group("g").Release(stream.ReleaseOptions{}, entryID(in.keyCallIndex)))
			},
			func(k keyspace.Stream, in *input) {
				must2(k.Group("g").Release(stream.ReleaseOptions{}, entryID(in.keyCallIndex)))
			}}).withSetup(seekToStart, read).withTeardown(ack),
		newRow(streamOp{"XINFO CONSUMERS key g",
			func(o *object.Stream, _ *input) { must2(o.Group("g").Consumers()) },
			func(k keyspace.Stream, _ *input) { must2(k.Group("g").Consumers()) }}).withSetup(seekToStart, read).withTeardown(ack).atSingleSize(),
		newRow(addGroup).withTeardown(removeGroup).atSingleSize(),
		newRow(removeGroup).withSetup(addGroup).atSingleSize(),
		newRow(addConsumer).withTeardown(removeConsumer).atSingleSize(),
		newRow(removeConsumer).withSetup(addConsumer).atSingleSize(),
		newRow(streamOp{"XCFGSET key IDMP-MAXSIZE 100",
			func(o *object.Stream, _ *input) { must(o.SetIdempotence(idempotence)) },
			func(k keyspace.Stream, _ *input) { must(k.SetIdempotence(idempotence)) }}).atSingleSize(),
		newRow(streamOp{"XSETID key freshid",
			func(o *object.Stream, in *input) { must(o.SetLastID(in.freshID(), object.StreamHistory{})) },
			func(k keyspace.Stream, in *input) { must(k.SetLastID(in.freshID(), object.StreamHistory{})) }}).atSingleSize(),
		newRow(streamOp{"XDELEX key DELREF IDS 1 freshid",
			func(o *object.Stream, in *input) { must2(o.RemoveWith(stream.RemoveRefs, in.freshID())) },
			func(k keyspace.Stream, in *input) { must2(k.RemoveWith(stream.RemoveRefs, in.freshID())) }}).withSetup(addFresh),
		newRow(streamOp{"XACKDEL key g IDS 1 freshid",
			func(o *object.Stream, in *input) { must2(o.Group("g").AckRemove(stream.KeepRefs, in.freshID())) },
			func(k keyspace.Stream, in *input) { must2(k.Group("g").AckRemove(stream.KeepRefs, in.freshID())) }}).withSetup(seekToEnd, addFresh, read),
		// These remove entries that other rows read, so they come last.
		newRow(remove).withSetup(addNext),
		newRow(addNext).withTeardown(trim),
		newRow(streamOp{"XADD key MAXLEN size * f value",
			func(o *object.Stream, in *input) { must2(o.AddWith(in.now, in.addWithMaxLen(), "f", in.value)) },
			func(k keyspace.Stream, in *input) { must2(k.AddWith(in.addWithMaxLen(), "f", in.value)) }}),
		newRow(streamOp{"XADD key IDMP p fresh * f value",
			func(o *object.Stream, in *input) { must2(o.AddWith(in.now, in.addWithToken(), "f", in.value)) },
			func(k keyspace.Stream, in *input) { must2(k.AddWith(in.addWithToken(), "f", in.value)) }}).withTeardown(trim),
		newRow(streamOp{"XTRIM key MAXLEN trimlength",
			func(o *object.Stream, in *input) { must2(o.Trim(stream.MaxLen(in.trimLength()))) },
			func(k keyspace.Stream, in *input) { must2(k.Trim(stream.MaxLen(in.trimLength()))) }}).withTeardown(addNext),
	}
	return &typeSuite[*object.Stream, keyspace.Stream]{
		plan: valuePlan.withShape(logLines, 100_000), newObject: object.NewStream, handle: keyspace.Scope.Stream, add: add, remove: remove,
		prepare: []streamOp{createGroup}, rows: append(newCopyRows[*object.Stream, keyspace.Stream](), rows...),
	}
}
