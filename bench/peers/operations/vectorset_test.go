package operations

import (
	"encoding/binary"
	"testing"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type vectorSetOp = op[*object.VectorSet, keyspace.VectorSet]

var clusteredVectors = shape{name: "128-floats", member: formatUUID, value: formatUUID, score: randomScore, vector: newClusteredVector}

// newClusteredVector returns the center of one of 16 clusters, plus uniform noise.
func newClusteredVector(id int) []float32 {
	const dimensions, clusterCount = 128, 16
	drawUniform := func(seed, dimension int) float32 {
		return float32(hashID(seed*dimensions+dimension, 7)>>40)/(1<<23) - 1
	}
	vector := make([]float32, dimensions)
	for i := range vector {
		vector[i] = drawUniform(id%clusterCount, i) + drawUniform(clusterCount+id, i)/2
	}
	return vector
}

func (in *input) encodeVector() string {
	return string(abtest.Must(binary.Append(nil, binary.LittleEndian, in.vector)))
}

func BenchmarkVectorSet(b *testing.B) { newVectorSetSuite().run(b) }

// newVectorSetSuite stops at 1k, because an insertion takes about a thousand times as long as in other
// types. NOTHREAD makes Redis search on its main thread, which is what INFO commandstats times.
func newVectorSetSuite() *typeSuite[*object.VectorSet, keyspace.VectorSet] {
	const attribute, graphSearchElements = `{"year":1999}`, 200
	add := vectorSetOp{"VADD key FP32 vector fresh",
		func(o *object.VectorSet, in *input) { must2(o.Add(in.fresh, in.vector)) },
		func(k keyspace.VectorSet, in *input) { must2(k.Add(in.fresh, in.vector)) }}
	remove := vectorSetOp{"VREM key fresh",
		func(o *object.VectorSet, in *input) { o.Remove(in.fresh) },
		func(k keyspace.VectorSet, in *input) { must2(k.Remove(in.fresh)) }}
	setAttribute := vectorSetOp{"VSETATTR key old " + attribute,
		func(o *object.VectorSet, in *input) { must2(o.SetAttribute(in.old, attribute)) },
		func(k keyspace.VectorSet, in *input) { must2(k.SetAttribute(in.old, attribute)) }}
	rows := []row[*object.VectorSet, keyspace.VectorSet]{
		newRow(vectorSetOp{"VCARD key",
			func(o *object.VectorSet, _ *input) { o.Len() },
			func(k keyspace.VectorSet, _ *input) { must2(k.Len()) }}),
		newRow(vectorSetOp{"VINFO key",
			func(o *object.VectorSet, _ *input) { o.Info() },
			func(k keyspace.VectorSet, _ *input) { must2(k.Info()) }}).withAliases("VDIM key"),
		newRow(vectorSetOp{"VISMEMBER key old",
			func(o *object.VectorSet, in *input) { o.Has(in.old) },
			func(k keyspace.VectorSet, in *input) { must2(k.Has(in.old)) }}),
		newRow(vectorSetOp{"VEMB key old",
			func(o *object.VectorSet, in *input) { o.Vector(in.old) },
			func(k keyspace.VectorSet, in *input) { must3(k.Vector(in.old)) }}).withElementCount(graphSearchElements),
		newRow(vectorSetOp{"VLINKS key old",
			func(o *object.VectorSet, in *input) { o.Links(in.old) },
			func(k keyspace.VectorSet, in *input) { must3(k.Links(in.old)) }}).withElementCount(32),
		newRow(vectorSetOp{"VRANDMEMBER key",
			func(o *object.VectorSet, _ *input) { o.Random() },
			func(k keyspace.VectorSet, _ *input) { must3(k.Random()) }}),
		newRow(vectorSetOp{"VRANGE key [old + 10",
			func(o *object.VectorSet, in *input) { must2(o.Range(object.FromMember(in.old).Limit(0, 10))) },
			func(k keyspace.VectorSet, in *input) { must2(k.Range(object.FromMember(in.old).Limit(0, 10))) }}).withElementCount(10),
		newRow(vectorSetOp{"VSIM key FP32 vector NOTHREAD",
			func(o *object.VectorSet, in *input) { must2(o.Search(in.vector, object.VectorSearch{})) },
			func(k keyspace.VectorSet, in *input) { must2(k.Search(in.vector, object.VectorSearch{})) }}).withElementCount(graphSearchElements),
		newRow(vectorSetOp{"VSIM key ELE old NOTHREAD",
			func(o *object.VectorSet, in *input) { must3(o.SearchElement(in.old, object.VectorSearch{})) },
			func(k keyspace.VectorSet, in *input) { must3(k.SearchElement(in.old, object.VectorSearch{})) }}).withElementCount(graphSearchElements),
		newRow(add).withElementCount(graphSearchElements).withTeardown(remove),
		newRow(remove).withElementCount(graphSearchElements).withSetup(add),
		newRow(setAttribute),
		newRow(vectorSetOp{"VGETATTR key old",
			func(o *object.VectorSet, in *input) { o.Attribute(in.old) },
			func(k keyspace.VectorSet, in *input) { must3(k.Attribute(in.old)) }}).withSetup(setAttribute),
	}
	return &typeSuite[*object.VectorSet, keyspace.VectorSet]{
		plan: plan{10: {clusteredVectors}, 1000: {clusteredVectors}}, totalElements: 2000,
		newObject: func(*object.Thresholds) *object.VectorSet { return object.NewVectorSet() },
		handle:    keyspace.Scope.VectorSet, add: add, remove: remove, rows: rows,
	}
}
