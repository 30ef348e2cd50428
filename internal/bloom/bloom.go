// Package bloom is a Bloom filter in one byte slice, which grows in layers so
// that its error rate holds beyond its initial capacity.
//
//	header   "BLOM" | version | expansion | layers | error rate (float64)
//	layer    capacity | items | probes | size | size bytes of bits
//	layer    ...
//
// Numbers are little-endian, and 32 bits unless shown. An item is added to the
// last layer. When that is full, one that is expansion times as large follows.
// Layer i, from 1, is sized for 1/(i(i+1)) of the error rate. Those shares add up
// to less than one, and shrink slowly enough that late layers cost few more bits.
//
// An item makes a few probes in a layer, two at an error rate of 1%. Each picks
// one 64-bit word, and four bits in it. That takes about a tenth more memory
// than independent bit positions, and less than a third of the cache misses.
package bloom

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/minium/minium/internal/alloc"
)

const (
	magic   = "BLOM"
	version = 1

	versionOffset    = 4
	expansionOffset  = 8
	layerCountOffset = 12
	errorRateOffset  = 16
	headerSize       = 24
)

// Limits of a filter.
const (
	// MinErrorRate stays above the probability that two items have the same 64-bit hash.
	MinErrorRate = 1e-10
	MaxExpansion = 32768
	MaxLayers    = 1024
	MaxSize      = 512 << 20
)

// Errors, for use with [errors.Is].
var (
	ErrInvalid = errors.New("the string is not a Bloom filter")
	ErrFull    = errors.New("the Bloom filter is full and cannot grow")
)

var littleEndian = binary.LittleEndian

// A Filter is a view of a Bloom filter's bytes. The zero value is no filter.
type Filter struct {
	data            []byte
	lastLayerOffset int // offset of the last layer
}

// Bytes returns the filter's bytes without copying. [Filter.Add] may reallocate them.
func (f Filter) Bytes() []byte { return f.data }

// Params are the parameters with which a filter is created.
type Params struct {
	ErrorRate float64 // from MinErrorRate, and below 1
	Capacity  int     // of the first layer; positive
	Expansion int     // up to MaxExpansion; zero in a filter that does not grow
}

// Valid reports whether each field is within its bounds.
func (s Params) Valid() bool {
	return MinErrorRate <= s.ErrorRate && s.ErrorRate < 1 && s.Capacity > 0 && 0 <= s.Expansion && s.Expansion <= MaxExpansion
}

// Size returns the length of a new filter with valid parameters, or false if
// that would exceed [MaxSize].
func (s Params) Size() (int, bool) {
	first, ok := s.planFirstLayer()
	return first.end, ok
}

// New returns an empty filter. [Params.Size] must succeed for params.
func New(params Params) Filter {
	first, _ := params.planFirstLayer()
	f := Filter{data: alloc.Bytes(first.end)[:headerSize]}
	copy(f.data, magic)
	littleEndian.PutUint32(f.data[versionOffset:], version)
	littleEndian.PutUint32(f.data[expansionOffset:], uint32(params.Expansion))
	littleEndian.PutUint64(f.data[errorRateOffset:], math.Float64bits(params.ErrorRate))
	f.appendLayer(first)
	return f
}

// Open returns b as a Filter, if it is one. It takes O(layers).
func Open(b []byte) (Filter, error) {
	if len(b) < headerSize+layerHeaderSize || string(b[:len(magic)]) != magic {
		return Filter{}, ErrInvalid
	}
	if v := littleEndian.Uint32(b[versionOffset:]); v != version {
		return Filter{}, fmt.Errorf("%w that this release reads: it has version %d", ErrInvalid, v)
	}
	f := Filter{b, headerSize}
	if len(b) > MaxSize || !f.Params().Valid() {
		return Filter{}, fmt.Errorf("%w: length %d or parameters %+v are out of range", ErrInvalid, len(b), f.Params())
	}
	for count := 1; count <= MaxLayers; count++ {
		l := f.lastLayer()
		if !l.valid() {
			break
		}
		if l.isLast() && count == f.layerCount() {
			return f, nil
		}
		f.lastLayerOffset += l.len()
	}
	return Filter{}, fmt.Errorf("%w: the layer at byte %d of %d is malformed", ErrInvalid, f.lastLayerOffset, len(b))
}

func (f Filter) firstLayer() layer { return layer(f.data[headerSize:]) }

func (f Filter) lastLayer() layer { return layer(f.data[f.lastLayerOffset:]) }

func (f Filter) layerCount() int { return int(littleEndian.Uint32(f.data[layerCountOffset:])) }

// Params returns the parameters with which the filter was created.
func (f Filter) Params() Params {
	start := (*[headerSize + layerHeaderSize]byte)(f.data)
	return Params{
		ErrorRate: math.Float64frombits(littleEndian.Uint64(start[errorRateOffset:])),
		Capacity:  int(littleEndian.Uint32(start[headerSize+capacityOffset:])),
		Expansion: int(littleEndian.Uint32(start[expansionOffset:])),
	}
}

// Totals returns the number of layers, and their total items and capacity.
func (f Filter) Totals() (layers int, items, capacity int64) {
	for l := f.firstLayer(); len(l) > 0; l = l.next() {
		items += int64(l.itemCount())
		capacity += int64(l.capacity())
	}
	return f.layerCount(), items, capacity
}

// Has reports whether item may have been added.
func (f Filter) Has(item string) bool {
	hash := xxhash.Sum64String(item)
	if f.lastLayerOffset == headerSize { // with no branch on the result, the next call can start
		return f.lastLayer().has(hash)
	}
	return f.lastLayer().has(hash) || f.hasInFullLayers(hash)
}

// hasInFullLayers probes the layers before the last.
func (f Filter) hasInFullLayers(hash uint64) bool {
	for l := f.firstLayer(); !l.isLast(); l = l.next() {
		if l.has(hash) {
			return true
		}
	}
	return false
}

// Add adds item unless [Filter.Has] is true for it, and reports whether it did.
// It returns [ErrFull] if that needs a new layer beyond the filter's limits.
func (f *Filter) Add(item string) (added bool, err error) {
	hash := xxhash.Sum64String(item)
	if f.lastLayerOffset > headerSize && f.hasInFullLayers(hash) {
		return false, nil
	}
	if l := f.lastLayer(); l.itemCount() == l.capacity() {
		if l.has(hash) {
			return false, nil
		}
		next, ok := f.Params().planNextLayer(f.lastPlan())
		if !ok {
			return false, fmt.Errorf("%w: it has %d layers and %d bytes, with expansion %d", ErrFull, f.layerCount(), len(f.data), f.Params().Expansion)
		}
		f.appendLayer(next)
	}
	return f.lastLayer().add(hash), nil
}

// BytesToGrow returns the most bytes that adding this number of items adds to the filter.
func (f Filter) BytesToGrow(items int) int {
	l := f.lastLayer()
	excess := int64(items) - int64(l.capacity()-l.itemCount())
	if excess <= 0 {
		return 0
	}
	return f.Params().sizeAfterGrowth(f.lastPlan(), excess) - len(f.data)
}

// SizeWith is [Params.Size], which must succeed, after adding this number of items.
func (s Params) SizeWith(items int) int {
	first, _ := s.planFirstLayer()
	return s.sizeAfterGrowth(first, int64(items)-first.capacity)
}

// sizeAfterGrowth returns the length of a filter with excess items more than its last layer holds.
func (s Params) sizeAfterGrowth(last layerPlan, excess int64) int {
	for excess > 0 {
		next, ok := s.planNextLayer(last)
		if !ok {
			break
		}
		last, excess = next, excess-next.capacity
	}
	return last.end
}

// lastPlan returns as much of the last layer's plan as the next one depends on.
func (f Filter) lastPlan() layerPlan {
	return layerPlan{number: f.layerCount(), capacity: int64(f.lastLayer().capacity()), end: len(f.data)}
}

func (f *Filter) appendLayer(p layerPlan) {
	if p.end > cap(f.data) {
		f.data = append(alloc.Bytes(p.end), f.data...)
	}
	f.data, f.lastLayerOffset = f.data[:p.end], len(f.data)
	littleEndian.PutUint32(f.data[layerCountOffset:], uint32(p.number))
	f.lastLayer().reset(p)
}
