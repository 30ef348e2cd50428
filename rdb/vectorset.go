package rdb

import (
	"math"

	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/internal/vectorset"
	"github.com/minium/minium/object"
)

// A vector set is stored with its graph. Every item is an integer unless it says string:
//
//	value   dimensions, count, quantization + M<<8, flags, [input dimensions, matrix string], node...
//	node    element string, [attribute string], vector string, the number of integers that follow,
//	        ID, top layer + 1<<24, layer..., float32 bits of range<<32 + norm
//	layer   link count, link capacity, neighbor's ID..., float32 bits of the longest link's distance<<32 + its index
const (
	vectorFlagProjection = 1 << iota
	vectorFlagAttributes

	vectorMShift       = 8
	vectorVersionShift = 24
	vectorNodeVersion  = 1 // version 0 lacks the longest link
)

func (e *encoder) writeVectorSet(value object.Value) {
	set := objectOps.ViewVectorIndex(value.(*object.VectorSet))
	config, flags := set.Config(), uint64(0)
	if config.InputDimensions > 0 {
		flags |= vectorFlagProjection
	}
	if set.AttributeCount() > 0 {
		flags |= vectorFlagAttributes
	}
	e.writeModuleUints(uint64(config.Dimensions), uint64(set.Len()), uint64(config.Quantization)|uint64(config.M)<<vectorMShift, flags)
	if flags&vectorFlagProjection != 0 {
		e.writeModuleUint(uint64(config.InputDimensions))
		e.writeModuleString(set.Projection())
	}
	var fields []uint64
	for node := uint32(0); int(node) < set.Len() && e.ok(); node++ {
		e.writeModuleString(unsafeconv.Bytes(set.Name(node)))
		if flags&vectorFlagAttributes != 0 {
			e.writeModuleString(unsafeconv.Bytes(set.Attribute(node)))
		}
		e.writeModuleString(set.ViewEncoded(node).Code)
		fields = appendVectorNodeFields(fields[:0], set, node)
		e.writeModuleUint(uint64(len(fields)))
		e.writeModuleUints(fields...)
	}
}

func (e *encoder) writeModuleUints(values ...uint64) {
	for _, value := range values {
		e.writeModuleUint(value)
	}
}

// appendVectorNodeFields gives each node its number plus one as its ID.
func appendVectorNodeFields(fields []uint64, set *vectorset.Set, node uint32) []uint64 {
	layerCount := set.LayerCount(node)
	fields = append(fields, uint64(node)+1, uint64(layerCount-1)|vectorNodeVersion<<vectorVersionShift)
	for layer := range layerCount {
		links := set.Links(node, layer)
		fields = append(fields, uint64(len(links)), uint64(set.Config().MaxLinks(layer)))
		var longest uint64
		for i, link := range links {
			fields = append(fields, uint64(link.Node)+1)
			longest = max(longest, uint64(math.Float32bits(link.Distance))<<32|uint64(i))
		}
		fields = append(fields, longest)
	}
	encoded := set.ViewEncoded(node)
	return append(fields, uint64(math.Float32bits(encoded.Range))<<32|uint64(math.Float32bits(encoded.Norm)))
}

func (d *decoder) readVectorSet(int) object.Value {
	dimensions, count, options, flags := d.readModuleUint(), d.readModuleUint(), d.readModuleUint(), d.readModuleUint()
	if flags&^(vectorFlagProjection|vectorFlagAttributes) != 0 {
		d.fail(newCorruptError("a vector set has the unknown flags %#x", flags))
	}
	var inputDimensions uint64
	var matrix []byte
	if flags&vectorFlagProjection != 0 {
		inputDimensions, matrix = d.readModuleUint(), d.readModuleString()
	}
	m := options >> vectorMShift
	if m == 0 { // an older file does not store it
		m = object.DefaultVectorM
	}
	config, err := vectorset.ParseConfig(dimensions, inputDimensions, options%(1<<vectorMShift), m)
	if d.check(err); !d.ok() || count == 0 {
		return d.factory.New(object.TypeVectorSet)
	}
	builder, err := vectorset.NewBuilder(config, matrix)
	if d.check(err); !d.ok() {
		return nil
	}
	value := objectOps.AdoptVectorIndex(d.factory, builder.Partial())
	d.currentValue = value
	var nodeReader vectorNodeReader
	for ; count > 0 && d.ok(); count-- {
		if node := nodeReader.read(d, flags); d.addExpansion(int64(config.NodeBytes(len(node.Links)))) {
			d.check(builder.Add(node))
		}
	}
	if d.ok() {
		_, err = builder.Finish()
		d.check(err)
	}
	return value
}

// A vectorNodeReader has the buffers that a node is valid in until the next is read.
type vectorNodeReader struct {
	name, attribute, code []byte
	fields                []uint64
	links                 [][]uint64
}

func (r *vectorNodeReader) read(d *decoder, flags uint64) (node vectorset.StoredNode) {
	r.name = append(r.name[:0], d.readModuleString()...)
	if flags&vectorFlagAttributes != 0 {
		r.attribute = append(r.attribute[:0], d.readModuleString()...)
	}
	r.code, r.fields = append(r.code[:0], d.readModuleString()...), r.fields[:0]
	for count := d.readModuleUint(); count > 0 && d.ok(); count-- {
		r.fields = append(r.fields, d.readModuleUint())
	}
	node = vectorset.StoredNode{Name: unsafeconv.String(r.name), Attribute: unsafeconv.String(r.attribute)}
	if !r.parseFields(&node) {
		d.fail(newCorruptError("element %.64q of a vector set has %d integers that are not a valid node", r.name, len(r.fields)))
	}
	return node
}

func (r *vectorNodeReader) parseFields(node *vectorset.StoredNode) (ok bool) {
	if len(r.fields) < 2 {
		return false
	}
	version, topLayer, rest := r.fields[1]>>vectorVersionShift, r.fields[1]%(1<<vectorVersionShift), r.fields[2:]
	if version > vectorNodeVersion || topLayer >= vectorset.MaxLayers {
		return false
	}
	r.links = r.links[:0]
	for range topLayer + 1 {
		overhead := 2 + int(version)
		if len(rest) < overhead || rest[0] > uint64(len(rest)-overhead) {
			return false
		}
		r.links, rest = append(r.links, rest[2:2+rest[0]]), rest[overhead+int(rest[0]):]
	}
	if len(rest) != 1 {
		return false
	}
	node.ID, node.Links = r.fields[0], r.links
	node.Vector = vectorset.Encoded{Code: r.code, Range: math.Float32frombits(uint32(rest[0] >> 32)), Norm: math.Float32frombits(uint32(rest[0]))}
	return true
}
