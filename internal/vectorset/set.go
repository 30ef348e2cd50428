package vectorset

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/minium/minium/internal/alloc"
)

// A Set holds vectors, each with a unique name and an optional attribute.
type Set struct {
	graph
	nameTable
	// projection has the matrix by columns.
	projection []float32
}

// New returns an empty Set. config must have passed [Config.Check].
func New(config Config) *Set {
	s := newSet(config)
	if config.InputDimensions > 0 {
		s.fillProjection()
	}
	return s
}

func newSet(config Config) *Set {
	return &Set{
		graph:      newGraph(config),
		nameTable:  nameTable{elements: newTable[element](1)},
		projection: make([]float32, config.Dimensions*config.InputDimensions),
	}
}

// Config returns the configuration that the set was made with.
func (s *Set) Config() Config { return s.config }

// Len returns the number of nodes.
func (s *Set) Len() int { return int(s.codes.length) }

// Height returns the number of layers.
func (s *Set) Height() int { return len(s.layers) }

// LayerCount returns the number of layers that a node is in.
func (s *Set) LayerCount(node uint32) int { return s.countLayers(node) }

// InsertCount returns the number of insertions into the graph since the set was made or loaded.
func (s *Set) InsertCount() uint64 { return s.insertCount }

var errNormOverflow = errors.New("the vector's norm exceeds the range of a float32")

// Encode quantizes a vector of either [Config.InputDimensions], which it projects first,
// or [Config.Dimensions].
func (s *Set) Encode(vector []float32) (Encoded, error) {
	reduced := vector
	if len(vector) == s.config.InputDimensions {
		reduced = s.project(vector)
	}
	encoded := s.config.quantize(reduced)
	if encoded.Norm > math.MaxFloat32 {
		return Encoded{}, cmp.Or(CheckVector(vector), errNormOverflow)
	}
	return encoded, nil
}

// EncodeNode returns a query for the vector of a node. It is normalized again, as in Redis,
// which removes the error that quantization left in its length.
func (s *Set) EncodeNode(node uint32) Encoded {
	encoded := s.getEncoded(node)
	encoded.Norm = 1
	return s.config.quantize(s.config.dequantize(encoded))
}

// ViewEncoded returns the stored vector of a node. Its code is valid until the next write.
func (s *Set) ViewEncoded(node uint32) Encoded { return s.getEncoded(node) }

// ViewLinks returns the neighbors of a node in one of its layers, until the next write.
func (s *Set) ViewLinks(node uint32, layer int) []uint32 { return s.getLinks(layer, node) }

// Vector returns the approximate vector of a node.
func (s *Set) Vector(node uint32) []float32 { return s.config.dequantize(s.getEncoded(node)) }

// Put adds an element or replaces its vector, with a result of [Set.Encode]. It chooses
// links among the ef nearest nodes. The set must have fewer than [MaxLen] nodes.
func (s *Set) Put(name string, encoded Encoded, ef int) (node uint32, added bool) {
	attribute := ""
	node, found := s.Find(name)
	if found {
		if old := s.getEncoded(node); bytes.Equal(old.Code, encoded.Code) {
			s.ranges.row(node)[0], s.norms.row(node)[0] = encoded.Range, encoded.Norm // the direction is the same, so the links stay
			return node, false
		}
		attribute = s.Attribute(node)
		s.Remove(node)
	}
	node = s.insert(encoded, ef)
	s.appendName(name)
	s.SetAttribute(node, attribute)
	return node, !found
}

// Remove deletes a node, and gives its number to the last one.
func (s *Set) Remove(node uint32) {
	s.remove(node)
	s.removeName(node)
}

// Payload returns the length of the names and attributes, and four bytes for each component.
func (s *Set) Payload() int64 {
	return int64(s.textLength) + 4*int64(s.config.Dimensions)*int64(s.Len())
}

// HeapBytes returns the heap that the set holds, in O(1).
func (s *Set) HeapBytes() int {
	return alloc.Of[Set]() + s.graph.heapBytes() + s.nameTable.heapBytes() + alloc.Size(s.config.ProjectionBytes())
}

// BytesToGrow returns about how much the tables would grow for one more node.
func (s *Set) BytesToGrow() int {
	total := s.codes.bytesToGrow() + s.ranges.bytesToGrow() + s.norms.bytesToGrow() + s.elements.bytesToGrow()
	for layer := range s.chooseLayerCount() {
		if layer < len(s.layers) {
			total += s.layers[layer].bytesToGrow()
		} else {
			total += 4 * (rowHeader + s.config.M)
		}
	}
	return total
}

// Clone returns a copy that shares no memory with s.
func (s *Set) Clone() *Set {
	return &Set{s.graph.clone(), s.nameTable.clone(), slices.Clone(s.projection)}
}
