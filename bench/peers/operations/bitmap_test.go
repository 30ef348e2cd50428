package operations

import (
	"testing"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type bitmapOp = op[*object.String, keyspace.Bitmap]

// An element of a bitmap is a byte.
func (in *input) bit() int64 { return int64(in.index) * 8 }

func (in *input) otherString() *object.String { return in.otherObject.(*object.String) }

func BenchmarkBitmap(b *testing.B) { newBitmapSuite().run(b) }

func newBitmapSuite() *typeSuite[*object.String, keyspace.Bitmap] {
	set := bitmapOp{"SETBIT key bit 1",
		func(o *object.String, in *input) { must2(o.Bitmap().Set(in.bit(), true)) },
		func(k keyspace.Bitmap, in *input) { must2(k.Set(in.bit(), true)) }}
	rows := []row[*object.String, keyspace.Bitmap]{
		newRow(bitmapOp{"GETBIT key bit",
			func(o *object.String, in *input) { must2(o.Bitmap().Get(in.bit())) },
			func(k keyspace.Bitmap, in *input) { must2(k.Get(in.bit())) }}),
		newRow(bitmapOp{"BITCOUNT key",
			func(o *object.String, _ *input) { o.Bitmap().Count(object.BitRange{}) },
			func(k keyspace.Bitmap, _ *input) { must2(k.Count(object.BitRange{})) }}).withElementCount(allElements),
		newRow(bitmapOp{"BITPOS other 1",
			func(_ *object.String, in *input) { in.otherString().Bitmap().Index(true, object.BitRange{}) },
			func(_ keyspace.Bitmap, in *input) { must3(in.db.Bitmap(in.other).Index(true, object.BitRange{})) }}).withElementCount(allElements),
		newRow(bitmapOp{"BITOP XOR dest key other",
			func(o *object.String, in *input) {
				must2(object.NewString(nil).Bitmap().Store(object.BitXor, o.Bitmap(), in.otherString().Bitmap()))
			},
			func(_ keyspace.Bitmap, in *input) {
				must2(in.db.Bitmap(in.dest).Store(object.BitXor, in.key, in.other))
			}}).withElementCount(allElements).withTeardown(deleteDest[*object.String, keyspace.Bitmap]()),
		newRow(bitmapOp{"BITRANGEINTARRAY key 0 -1 LIMIT 100",
			func(o *object.String, _ *input) { must2(o.Bitmap().Offsets(true, object.BitRange{}, 100)) },
			func(k keyspace.Bitmap, _ *input) { must2(k.Offsets(true, object.BitRange{}, 100)) }}).withElementCount(100).withoutRedis(),
		newRow(set),
		newRow(bitmapOp{"BITFIELD key INCRBY u8 bit 1",
			func(o *object.String, in *input) { must2(o.Bitmap().Apply(object.Unsigned(8, in.bit()).IncrBy(1))) },
			func(k keyspace.Bitmap, in *input) { must2(k.Apply(object.Unsigned(8, in.bit()).IncrBy(1))) }}),
		newRow(bitmapOp{"BITFIELD_RO key GET u8 bit",
			func(o *object.String, in *input) { must2(o.Bitmap().Apply(object.Unsigned(8, in.bit()).Get())) },
			func(k keyspace.Bitmap, in *input) { must2(k.Apply(object.Unsigned(8, in.bit()).Get())) }}),
	}
	return &typeSuite[*object.String, keyspace.Bitmap]{
		plan: uuidPlan, newObject: object.NewString, handle: keyspace.Scope.Bitmap, add: set, usesOtherKey: true, hasByteElements: true, rows: rows,
	}
}
