package operations

import (
	"testing"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type sketchOp = op[*object.String, keyspace.HyperLogLog]

func BenchmarkHyperLogLog(b *testing.B) { newHyperLogLogSuite().run(b) }

func newHyperLogLogSuite() *typeSuite[*object.String, keyspace.HyperLogLog] {
	add := sketchOp{"PFADD key fresh",
		func(o *object.String, in *input) { must2(o.HyperLogLog().Add(in.fresh)) },
		func(k keyspace.HyperLogLog, in *input) { must2(k.Add(in.fresh)) }}
	rows := []row[*object.String, keyspace.HyperLogLog]{
		newRow(sketchOp{"PFADD key old",
			func(o *object.String, in *input) { must2(o.HyperLogLog().Add(in.old)) },
			func(k keyspace.HyperLogLog, in *input) { must2(k.Add(in.old)) }}),
		newRow(sketchOp{"PFCOUNT key",
			func(o *object.String, _ *input) { must2(o.HyperLogLog().Refresh()) },
			func(k keyspace.HyperLogLog, _ *input) { must2(k.Count()) }}),
		newRow(sketchOp{"PFCOUNT key other",
			func(o *object.String, in *input) { must2(o.HyperLogLog().Count(in.otherString().HyperLogLog())) },
			func(k keyspace.HyperLogLog, in *input) { must2(k.Count(in.other)) }}).withElementCount(1000),
		newRow(sketchOp{"PFMERGE dest key other",
			nil,
			func(_ keyspace.HyperLogLog, in *input) { must(in.db.HyperLogLog(in.dest).Merge(in.key, in.other)) }}).withElementCount(1000).withTeardown(deleteDest[*object.String, keyspace.HyperLogLog]()),
		newRow(add),
	}
	return &typeSuite[*object.String, keyspace.HyperLogLog]{
		plan: uuidPlan, newObject: object.NewString, handle: keyspace.Scope.HyperLogLog, add: add, usesOtherKey: true, fixedSize: true, rows: rows,
	}
}
