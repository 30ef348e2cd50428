package object

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/vectorset"
)

// A VectorSet holds named vectors of one length, each with an optional JSON attribute,
// and finds those that are most similar to a query through an HNSW graph.
//
// The first element fixes the length and the options of [VectorAddOptions] that say so. They
// are reset with the removal of the last element. In costs, d is the length of a vector.
type VectorSet struct {
	index   *vectorset.Set // nil if there is no element
	factory *Factory
}

var vectorSetBytes = alloc.Of[VectorSet]()

// NewVectorSet returns an empty VectorSet.
func NewVectorSet() *VectorSet { return new(VectorSet) }

// Type returns [TypeVectorSet].
func (*VectorSet) Type() Type { return TypeVectorSet }

// Encoding returns raw, as Redis does for every module's type.
func (*VectorSet) Encoding() Encoding { return EncodingRaw }

// Len returns the number of elements. VCARD, O(1).
func (v *VectorSet) Len() int {
	if v.index == nil {
		return 0
	}
	return v.index.Len()
}

// HeapBytes returns the heap that the set holds. O(1).
func (v *VectorSet) HeapBytes() int {
	if v.index == nil {
		return vectorSetBytes
	}
	return vectorSetBytes + v.index.HeapBytes()
}

// Memory reports the set's memory. Its payload counts four bytes for each component.
// MEMORY USAGE, O(1).
func (v *VectorSet) Memory() Usage {
	usage := newUsage(v, 0)
	if v.index != nil {
		usage.Payload = v.index.Payload()
	}
	return usage
}

// Validate checks the set's invariants.
func (v *VectorSet) Validate() error {
	if v.index == nil {
		return nil
	}
	return v.index.Validate()
}

func (v *VectorSet) clone() Value {
	if v.index == nil {
		return &VectorSet{factory: v.factory}
	}
	return &VectorSet{v.index.Clone(), v.factory}
}

func (*VectorSet) viewInline() (inline.Format, []byte, bool) { return 0, nil, false }

func (v *VectorSet) find(element string) (node uint32, ok bool) {
	if v.index == nil {
		return 0, false
	}
	return v.index.Find(element)
}

// Has reports whether element is present. VISMEMBER, O(log n).
func (v *VectorSet) Has(element string) bool {
	_, ok := v.find(element)
	return ok
}

// Remove deletes an element and links its neighbors to each other. It reports whether the
// element was present. VREM, O(log n + d M³) at worst.
func (v *VectorSet) Remove(element string) bool {
	node, ok := v.find(element)
	switch {
	case ok && v.Len() == 1:
		v.index = nil
	case ok:
		v.index.Remove(node)
	}
	return ok
}

// Vector returns an element's vector, after its projection and quantization. With
// [QuantizationBinary] each component is 1 or -1. VEMB, O(log n + d).
func (v *VectorSet) Vector(element string) (vector []float32, ok bool) {
	node, ok := v.find(element)
	if !ok {
		return nil, false
	}
	return v.index.Vector(node), true
}

// A QuantizedVector is a vector as a [VectorSet] stores it: normalized to a length of 1.
type QuantizedVector struct {
	Quantization Quantization
	// Data has a little-endian float32 or an int8 for each dimension, or a bit for each in
	// little-endian 64-bit words.
	Data []byte
	// Norm is the original length, or 1 if that was zero.
	Norm float32
	// Range is the component that the int8 127 stands for.
	Range float32
}

// Quantized returns a copy of an element's stored vector. VEMB RAW, O(log n + d).
func (v *VectorSet) Quantized(element string) (vector QuantizedVector, ok bool) {
	node, ok := v.find(element)
	if !ok {
		return vector, false
	}
	encoded := v.index.ViewEncoded(node)
	return QuantizedVector{v.Info().Quantization, slices.Clone(encoded.Code), encoded.Norm, encoded.Range}, true
}

// Attribute returns an element's attribute, if it is present and has one. VGETATTR, O(log n).
func (v *VectorSet) Attribute(element string) (attribute string, ok bool) {
	if node, found := v.find(element); found {
		attribute = v.index.Attribute(node)
	}
	return attribute, attribute != ""
}

// SetAttribute replaces an element's attribute, or removes it if attribute is empty. It
// reports whether the element is present. Any text is stored, but only a JSON object has
// fields for [VectorSearch.Filter]. VSETATTR, O(log n).
func (v *VectorSet) SetAttribute(element, attribute string) (ok bool, err error) {
	if err := checkLen(attribute); err != nil {
		return false, err
	}
	node, ok := v.find(element)
	if ok {
		v.index.SetAttribute(node, attribute)
	}
	return ok, nil
}

// Range returns elements in byte order. r is the zero Range, [ByMember] or [FromMember], and
// is not reversed. VRANGE, O(log n + offset + result).
func (v *VectorSet) Range(r Range) (elements []string, err error) {
	if r.reverse || r.kind != 0 && r.kind != byMember && r.kind != fromMember {
		return nil, fmt.Errorf("%w: the range of a vector set must be by member, and not reversed", ErrArgument)
	}
	if err := checkCount(min(r.offset, r.count)); err != nil || v.index == nil {
		return nil, err
	}
	first, skippedCount, maxCount := r.min.Member, 0, r.maxElements()
	if r.excludeMin && r.kind != 0 {
		first += "\x00"
	}
	for element := range v.index.Ascend(first) {
		if len(elements) == maxCount || r.kind == byMember && (element > r.max.Member || element == r.max.Member && r.excludeMax) {
			break
		}
		if skippedCount < r.offset {
			skippedCount++
		} else {
			elements = append(elements, element)
		}
	}
	return elements, nil
}

// Random returns an element, chosen uniformly at random. VRANDMEMBER, O(1).
func (v *VectorSet) Random() (element string, ok bool) {
	if v.index == nil {
		return "", false
	}
	return v.index.Name(uint32(v.factory.intN(v.Len()))), true
}

// Sample returns count distinct elements at random, or all. VRANDMEMBER, O(count).
func (v *VectorSet) Sample(count int) ([]string, error) {
	if err := checkCount(count); err != nil {
		return nil, err
	}
	// A Fisher-Yates shuffle of the numbers from 1 to n that stores only those that it moved.
	elements, moved := make([]string, min(count, v.Len())), map[int]int{}
	for i := range elements {
		chosen := i + v.factory.intN(v.Len()-i)
		elements[i] = v.index.Name(uint32(cmp.Or(moved[chosen], chosen+1) - 1))
		moved[chosen] = cmp.Or(moved[i], i+1)
	}
	return elements, nil
}

// Draw returns count elements at random, with replacement, unless the result would exceed
// 512 MiB. VRANDMEMBER with a negative count, O(count).
func (v *VectorSet) Draw(count int) ([]string, error) {
	if err := checkCount(count); err != nil || v.index == nil {
		return nil, err
	}
	const bytesPerResult = 32
	var elements []string
	freeBytes := MaxLen - bytesPerResult*int64(min(count, math.MaxInt32))
	for freeBytes >= 0 && len(elements) < count {
		element, _ := v.Random()
		elements, freeBytes = append(elements, element), freeBytes-int64(len(element))
	}
	if freeBytes < 0 {
		return nil, fmt.Errorf("%d random elements are %w", count, ErrTooLarge)
	}
	return elements, nil
}

// VectorSetInfo describes a [VectorSet]. It is zero for an empty one.
type VectorSetInfo struct {
	Len          int
	Quantization Quantization
	M            int
	// Dimensions is the length of a stored vector. InputDimensions is that from which vectors
	// are projected, or zero if they are not.
	Dimensions, InputDimensions int
	// MaxLevel is the number of the graph's top layer, from 0.
	MaxLevel       int
	AttributeCount int
	// InsertCount is the number of insertions into the graph since the set was made or loaded.
	InsertCount uint64
}

// Info describes the set. VINFO and VDIM, O(1).
func (v *VectorSet) Info() VectorSetInfo {
	if v.index == nil {
		return VectorSetInfo{}
	}
	config := v.index.Config()
	return VectorSetInfo{
		Len: v.Len(), Quantization: quantizations[config.Quantization], M: config.M,
		Dimensions: config.Dimensions, InputDimensions: config.InputDimensions,
		MaxLevel: v.index.Height() - 1, AttributeCount: v.index.AttributeCount(), InsertCount: v.index.InsertCount(),
	}
}

// ViewVectorIndex returns the set's structure, or nil if it is empty.
func (internalOps) ViewVectorIndex(v *VectorSet) *vectorset.Set { return v.index }

// AdoptVectorIndex returns a set that owns index, which must have an element before the
// set is used for anything but its size.
func (internalOps) AdoptVectorIndex(f *Factory, index *vectorset.Set) *VectorSet {
	return &VectorSet{index, f}
}
