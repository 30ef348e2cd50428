package operations

import (
	"testing"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type bloomOp = op[*object.String, keyspace.Bloom]

func BenchmarkBloom(b *testing.B) { newBloomSuite().run(b) }

func newBloomSuite() *typeSuite[*object.String, keyspace.Bloom] {
	add := bloomOp{"BF.ADD key fresh",
		func(o *object.String, in *input) { must2(o.Bloom().Add(in.fresh)) },
		func(k keyspace.Bloom, in *input) { must2(k.Add(in.fresh)) }}
	rows := []row[*object.String, keyspace.Bloom]{
		newRow(bloomOp{"BF.EXISTS key old",
			func(o *object.String, in *input) { must2(o.Bloom().Has(in.old)) },
			func(k keyspace.Bloom, in *input) { must2(k.Has(in.old)) }}),
		newRow(bloomOp{"BF.MEXISTS key many",
			func(o *object.String, in *input) { must2(o.Bloom().HasEach(in.many...)) },
			func(k keyspace.Bloom, in *input) { must2(k.HasEach(in.many...)) }}).withElementCount(10),
		newRow(bloomOp{"BF.CARD key",
			func(o *object.String, _ *input) { must2(o.Bloom().Count()) },
			func(k keyspace.Bloom, _ *input) { must2(k.Count()) }}),
		newRow(bloomOp{"BF.INFO key",
			func(o *object.String, _ *input) { must2(o.Bloom().Info()) },
			func(k keyspace.Bloom, _ *input) { must2(k.Info()) }}),
		newRow(bloomOp{"BF.RESERVE dest 0.01 size",
			func(_ *object.String, in *input) {
				must(object.NewString(nil).Bloom().Reserve(object.BloomOptions{Capacity: in.size}))
			},
			func(_ keyspace.Bloom, in *input) {
				must(in.db.Bloom(in.dest).Reserve(object.BloomOptions{Capacity: in.size}))
			}}).withElementCount(allElements).withTeardown(deleteDest[*object.String, keyspace.Bloom]()),
		newRow(add),
		newRow(bloomOp{"BF.MADD key fresh old",
			func(o *object.String, in *input) { must2(o.Bloom().AddEach(in.fresh, in.old)) },
			func(k keyspace.Bloom, in *input) { must2(k.AddEach(in.fresh, in.old)) }}).withElementCount(2),
	}
	return &typeSuite[*object.String, keyspace.Bloom]{
		plan: uuidPlan, newObject: object.NewString, handle: keyspace.Scope.Bloom, add: add, notInRedis: true, rows: rows,
	}
}
