package object

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/internal/vectorset"
)

// The body of a VectorSet in the binary format has its graph, which is slow to build again:
//
//	body    uvarint count, and unless that is 0: config, node...
//	config  uvarint dimensions, input dimensions, quantization and M; projection matrix text
//	node    element text, attribute text, vector text, uvarint float32 bits of range and of norm,
//	        list(list(uvarint index of a neighbor)) from layer 0 up

// MarshalBinary returns the elements and their graph in the package's binary format. O(n).
func (v VectorSet) MarshalBinary() ([]byte, error) {
	data := appendCount(beginBinary(&v), v.Len())
	if v.index == nil {
		return finishBinary(data)
	}
	config := v.index.Config()
	for _, field := range []int{config.Dimensions, config.InputDimensions, int(config.Quantization), config.M} {
		data = appendCount(data, field)
	}
	data = appendText(data, v.index.Projection())
	for node := range uint32(v.Len()) {
		encoded := v.index.ViewEncoded(node)
		data = appendText(appendText(appendText(data, v.index.Name(node)), v.index.Attribute(node)), encoded.Code)
		for _, factor := range []float32{encoded.Range, encoded.Norm} {
			data = binary.AppendUvarint(data, uint64(math.Float32bits(factor)))
		}
		data = appendCount(data, v.index.LayerCount(node))
		for layer := range v.index.LayerCount(node) {
			links := v.index.ViewLinks(node, layer)
			data = appendCount(data, len(links))
			for _, neighbor := range links {
				data = appendCount(data, int(neighbor))
			}
		}
	}
	return finishBinary(data)
}

// UnmarshalBinary replaces the set with that of [VectorSet.MarshalBinary], or returns
// [ErrCorrupt]. O(n log n).
func (v *VectorSet) UnmarshalBinary(data []byte) error {
	r, decoded := newBinaryReader(TypeVectorSet, data), VectorSet{factory: v.factory}
	if count := r.readUint(); count > 0 {
		index, err := readVectorIndex(r, count)
		decoded.index = index
		r.fail(err)
	}
	return assignIfValid(v, decoded, r.finish())
}

func readVectorIndex(r *binaryReader, count uint64) (*vectorset.Set, error) {
	config, err := vectorset.ParseConfig(r.readUint(), r.readUint(), r.readUint(), r.readUint())
	if err != nil {
		return nil, err
	}
	builder, err := vectorset.NewBuilder(config, r.readBytes(r.readUint()))
	if err != nil {
		return nil, err
	}
	// Free links take memory but no input, so a large M could make a short input fill the heap.
	const maxExpansionRatio = 256
	freeBytes := maxExpansionRatio*float64(len(r.data)) + MaxLen - float64(count)*float64(config.NodeBytes(1))
	for id := range count {
		node := vectorset.StoredNode{ID: id, Name: r.readText(), Attribute: r.readText()}
		node.Vector.Code = unsafeconv.Bytes(r.readText())
		node.Vector.Range, node.Vector.Norm = math.Float32frombits(uint32(r.readUint())), math.Float32frombits(uint32(r.readUint()))
		for range r.readList() {
			var ids []uint64
			for range r.readList() {
				ids = append(ids, r.readUint())
			}
			if node.Links = append(node.Links, ids); len(node.Links) > vectorset.MaxLayers {
				break
			}
		}
		freeBytes -= float64(config.NodeBytes(len(node.Links)) - config.NodeBytes(1)) // its upper layers
		if freeBytes < 0 {
			return nil, fmt.Errorf("%d elements with M = %d are out of proportion to %d bytes of input", count, config.M, len(r.data))
		}
		if err := cmp.Or(r.err, builder.Add(node)); err != nil {
			return nil, err
		}
	}
	return builder.Finish()
}

type jsonVectorSet struct {
	Quantization Quantization `json:",omitempty"`
	M            int          `json:",omitempty"`
	Elements     []jsonVectorElement
}

type jsonVectorElement struct {
	Element   *string
	Vector    []jsonComponent
	Attribute string `json:",omitempty"`
}

// A jsonComponent is a float32 that refuses null, which package json would decode as zero.
type jsonComponent float32

func (c *jsonComponent) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return errors.New("got null in Vector, expected a number")
	}
	return json.Unmarshal(data, (*float32)(c))
}

func convertComponents[To, From ~float32](vector []From) []To {
	converted := make([]To, len(vector))
	for i, component := range vector {
		converted[i] = To(component)
	}
	return converted
}

// MarshalJSON returns a JSON object with Quantization, M and Elements, each with its Element,
// the result of [VectorSet.Vector] and any Attribute; or [ErrNotUTF8]. If the set has a
// projection, it returns [ErrLossyJSON]. O(n d).
func (v VectorSet) MarshalJSON() ([]byte, error) {
	info := v.Info()
	if info.InputDimensions > 0 {
		return nil, newLossyJSONError("a vector set's projection", "Vector")
	}
	elements := make([]jsonVectorElement, info.Len)
	for node := range uint32(info.Len) {
		name, attribute := v.index.Name(node), v.index.Attribute(node)
		if err := checkUTF8(name, attribute); err != nil {
			return nil, err
		}
		elements[node] = jsonVectorElement{&name, convertComponents[jsonComponent](v.index.Vector(node)), attribute}
	}
	return json.Marshal(jsonVectorSet{info.Quantization, info.M, elements})
}

// UnmarshalJSON replaces the set with that of [VectorSet.MarshalJSON], or returns
// [ErrCorrupt]. It builds a new graph, at the cost of [VectorSet.Add] for each element.
func (v *VectorSet) UnmarshalJSON(data []byte) error {
	return unmarshalJSON(TypeVectorSet, data, func(decoder *json.Decoder) error {
		var set jsonVectorSet
		if err := decoder.Decode(&set); err != nil {
			return err
		}
		decoded, options := VectorSet{factory: v.factory}, VectorAddOptions{Quantization: set.Quantization, M: set.M}
		for i, element := range set.Elements {
			if element.Element == nil {
				return fmt.Errorf("element %d: both Element and Vector are required", i)
			}
			options.Attribute = Some(element.Attribute)
			if added, err := decoded.AddWith(*element.Element, convertComponents[float32](element.Vector), options); err != nil {
				return fmt.Errorf("element %d: %w", i, err)
			} else if !added {
				return newDuplicateError("element", *element.Element)
			}
		}
		*v = decoded
		return nil
	})
}
