package operations

import (
	"testing"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type arrayOp = op[*object.Array, keyspace.Array]

var (
	arrayPlan   = plan{10: {uuids, hugeValues}, 1000: {uuids, ids, kibValues}, 100_000: {uuids, ids}, 1_000_000: {uuids}}
	digitSearch = object.ArraySearch{Patterns: []object.Pattern{object.Containing("1234")}}
)

func (in *input) indexRange() (start, stop uint64) { return uint64(in.first), uint64(in.last()) }

func (in *input) twoElements() (a, b object.Indexed) {
	return object.Indexed{Index: uint64(in.index), Value: in.value}, object.Indexed{Index: uint64(in.first), Value: in.value}
}

func (in *input) singleIndexRange() object.IndexRange {
	return object.IndexRange{Start: uint64(in.index), Stop: uint64(in.index)}
}

func BenchmarkArray(b *testing.B) { newArraySuite().run(b) }

func newArraySuite() *typeSuite[*object.Array, keyspace.Array] {
	set := arrayOp{"ARSET key index value",
		func(o *object.Array, in *input) { must2(o.Set(uint64(in.index), in.value)) },
		func(k keyspace.Array, in *input) { must2(k.Set(uint64(in.index), in.value)) }}
	remove := arrayOp{"ARDEL key index",
		func(o *object.Array, in *input) { o.Remove(uint64(in.index)) },
		func(k keyspace.Array, in *input) { must2(k.Remove(uint64(in.index))) }}
	rows := []row[*object.Array, keyspace.Array]{
		newRow(arrayOp{"ARGET key index",
			func(o *object.Array, in *input) { o.Get(uint64(in.index)) },
			func(k keyspace.Array, in *input) { must3(k.Get(uint64(in.index))) }}),
		newRow(arrayOp{"ARMGET key index first",
			func(o *object.Array, in *input) { o.GetEach(uint64(in.index), uint64(in.first)) },
			func(k keyspace.Array, in *input) { must2(k.GetEach(uint64(in.index), uint64(in.first))) }}),
		newRow(arrayOp{"ARCOUNT key",
			func(o *object.Array, _ *input) { o.Len() },
			func(k keyspace.Array, _ *input) { must2(k.Len()) }}),
		newRow(arrayOp{"ARLEN key",
			func(o *object.Array, _ *input) { o.Extent() },
			func(k keyspace.Array, _ *input) { must2(k.Extent()) }}),
		newRow(arrayOp{"ARNEXT key",
			func(o *object.Array, _ *input) { o.Cursor() },
			func(k keyspace.Array, _ *input) { must2(k.Cursor()) }}),
		newRow(arrayOp{"ARINFO key",
			func(o *object.Array, _ *input) { o.Info() },
			func(k keyspace.Array, _ *input) { must2(k.Info()) }}),
		newRow(arrayOp{"ARGETRANGE key first last",
			func(o *object.Array, in *input) { must2(o.Range(in.indexRange())) },
			func(k keyspace.Array, in *input) { must2(k.Range(in.indexRange())) }}).withElementCount(100),
		newRow(arrayOp{"ARSCAN key 0 size LIMIT 100",
			func(o *object.Array, in *input) { must2(o.Scan(0, uint64(in.size), 100)) },
			func(k keyspace.Array, in *input) { must2(k.Scan(0, uint64(in.size), 100)) }}).withElementCount(100),
		newRow(arrayOp{"ARLASTITEMS key 10",
			func(o *object.Array, _ *input) { must2(o.Last(10)) },
			func(k keyspace.Array, _ *input) { must2(k.Last(10)) }}).withElementCount(10),
		newRow(arrayOp{"AROP key 0 size SUM",
			func(o *object.Array, in *input) { o.Sum(0, uint64(in.size)) },
			func(k keyspace.Array, in *input) { must3(k.Sum(0, uint64(in.size))) }}).withElementCount(allElements),
		newRow(arrayOp{"AROP key 0 size MAX",
			func(o *object.Array, in *input) { o.Max(0, uint64(in.size)) },
			func(k keyspace.Array, in *input) { must3(k.Max(0, uint64(in.size))) }}).withElementCount(allElements).withShape(&ids),
		newRow(arrayOp{"AROP key 0 size XOR",
			func(o *object.Array, in *input) { must3(o.Bitwise(object.BitXor, 0, uint64(in.size))) },
			func(k keyspace.Array, in *input) { must3(k.Bitwise(object.BitXor, 0, uint64(in.size))) }}).withElementCount(allElements).withShape(&ids),
		newRow(arrayOp{"AROP key 0 size USED",
			func(o *object.Array, in *input) { o.Count(0, uint64(in.size)) },
			func(k keyspace.Array, in *input) { must2(k.Count(0, uint64(in.size))) }}).withElementCount(allElements).atSingleSize(),
		newRow(arrayOp{"AROP key 0 size MATCH value",
			func(o *object.Array, in *input) { o.CountEqual(0, uint64(in.size), in.value) },
			func(k keyspace.Array, in *input) { must2(k.CountEqual(0, uint64(in.size), in.value)) }}).withElementCount(allElements),
		newRow(arrayOp{"ARGREP key 0 size MATCH 1234",
			func(o *object.Array, in *input) { must2(o.Search(0, uint64(in.size), digitSearch)) },
			func(k keyspace.Array, in *input) { must2(k.Search(0, uint64(in.size), digitSearch)) }}).withElementCount(allElements),
		newRow(set),
		newRow(arrayOp{"ARMSET key index value first value",
			func(o *object.Array, in *input) { must2(o.SetEach(in.twoElements())) },
			func(k keyspace.Array, in *input) { must2(k.SetEach(in.twoElements())) }}).withElementCount(2),
		newRow(remove).withTeardown(set),
		newRow(arrayOp{"ARDELRANGE key index index",
			func(o *object.Array, in *input) { o.RemoveRanges(in.singleIndexRange()) },
			func(k keyspace.Array, in *input) { must2(k.RemoveRanges(in.singleIndexRange())) }}).withTeardown(set),
		newRow(arrayOp{"ARSEEK key 0",
			func(o *object.Array, _ *input) { o.SetCursor(0) },
			func(k keyspace.Array, _ *input) { must2(k.SetCursor(0)) }}),
		newRow(arrayOp{"ARINSERT key value",
			func(o *object.Array, in *input) { must2(o.Insert(in.value)) },
			func(k keyspace.Array, in *input) { must2(k.Insert(in.value)) }}),
		newRow(arrayOp{"ARRING key size value",
			func(o *object.Array, in *input) { must2(o.Ring(uint64(in.size), in.value)) },
			func(k keyspace.Array, in *input) { must2(k.Ring(uint64(in.size), in.value)) }}),
	}
	return &typeSuite[*object.Array, keyspace.Array]{
		plan: arrayPlan, newObject: func(*object.Thresholds) *object.Array { return object.NewArray() },
		handle: keyspace.Scope.Array, add: set, remove: remove,
		rows: append(newCopyRows[*object.Array, keyspace.Array](), rows...),
	}
}
