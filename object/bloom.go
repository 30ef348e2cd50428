package object

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/minium/minium/internal/bloom"
)

// Errors about a String that is used as a Bloom filter, for use with [errors.Is].
var (
	ErrNotBloom    = bloom.ErrInvalid
	ErrBloomFull   = bloom.ErrFull
	ErrBloomExists = errors.New("the Bloom filter exists already")
)

// Bounds of [BloomOptions].
const (
	MinErrorRate = bloom.MinErrorRate
	MaxExpansion = bloom.MaxExpansion
)

// A Bloom is a [String] viewed as a Bloom filter: a probabilistic set of a few bits per
// item, with no false negatives and with false positives at its error rate. It keeps that
// rate beyond its capacity by adding layers.
//
// An empty string has no items, and gets the default options on the first Add.
type Bloom struct{ s *String }

// Bloom returns a view that reads and changes s.
func (s *String) Bloom() Bloom { return Bloom{s} }

// BloomOptions configure a new filter. A zero field means the default.
type BloomOptions struct {
	// ErrorRate bounds the false-positive rate. It is at least
	// [MinErrorRate] and below 1. The default is 0.01.
	ErrorRate float64
	// Capacity is the number of items in the first layer. The default is 100.
	Capacity int
	// Expansion is how many times as large each next layer is, up to [MaxExpansion].
	// The default is 2. If negative, a full filter refuses items (NONSCALING).
	Expansion int
}

func (o BloomOptions) toShape() bloom.Params {
	return bloom.Params{
		ErrorRate: cmp.Or(o.ErrorRate, 0.01),
		Capacity:  cmp.Or(o.Capacity, 100),
		Expansion: max(cmp.Or(o.Expansion, 2), 0),
	}
}

// computeSize returns the length of a new filter, or the error that making it would give.
func (o BloomOptions) computeSize() (int, error) {
	shape := o.toShape()
	if !shape.Valid() {
		return 0, fmt.Errorf("%w: BloomOptions are %+v; ErrorRate must be at least %g and below 1, Capacity positive, and Expansion at most %d",
			ErrArgument, o, MinErrorRate, MaxExpansion)
	}
	size, ok := shape.Size()
	if !ok {
		return 0, fmt.Errorf("a filter with Capacity %d and ErrorRate %g is %w", shape.Capacity, shape.ErrorRate, ErrTooLarge)
	}
	return size, nil
}

// openForWrite returns the filter, which it creates if the string is empty.
func (b Bloom) openForWrite() (bloom.Filter, error) {
	if b.s.Len() == 0 {
		b.create(BloomOptions{})
	}
	return editAs(b.s, bloom.Open)
}

func (b Bloom) create(options BloomOptions) { b.s.setBuffer(bloom.New(options.toShape()).Bytes()) }

// Reserve makes an empty string a filter with these options. BF.RESERVE, O(capacity).
func (b Bloom) Reserve(options BloomOptions) error {
	if _, err := options.computeSize(); err != nil {
		return err
	}
	if b.s.Len() > 0 {
		_, err := bloom.Open(b.s.data)
		return cmp.Or(err, ErrBloomExists)
	}
	b.create(options)
	return nil
}

// Add adds an item unless it tests as present, and reports whether it did. It gives
// [ErrBloomFull] if the filter may not grow, or would exceed 512 MiB or 1024 layers.
// BF.ADD, O(layers).
func (b Bloom) Add(item string) (added bool, err error) {
	filter, err := b.openForWrite()
	if err != nil {
		return false, err
	}
	added, err = filter.Add(item)
	b.s.finishEdit(filter.Bytes())
	return added, err
}

// A BloomOutcome is the result for one item of [Bloom.AddEach].
type BloomOutcome uint8

// The outcomes.
const (
	BloomPresent BloomOutcome = iota // it tested as present already
	BloomAdded
	BloomRefused // the filter is full
)

// AddEach is [Bloom.Add] for each item. BF.MADD, O(layers) for each.
func (b Bloom) AddEach(items ...string) ([]BloomOutcome, error) {
	filter, err := b.openForWrite()
	if err != nil {
		return nil, err
	}
	outcomes := make([]BloomOutcome, len(items))
	for i, item := range items {
		if added, err := filter.Add(item); err != nil {
			outcomes[i] = BloomRefused
		} else if added {
			outcomes[i] = BloomAdded
		}
	}
	b.s.finishEdit(filter.Bytes())
	return outcomes, nil
}

// bytesToGrow returns the bytes that itemCount more items could add to the string. O(layers).
func (b Bloom) bytesToGrow(itemCount int) int {
	if b.s.Len() == 0 {
		return BloomOptions{}.toShape().SizeWith(itemCount)
	}
	filter, err := bloom.Open(b.s.data)
	if err != nil {
		return 0
	}
	return filter.BytesToGrow(itemCount)
}

// Has reports whether an item may be present: false is certain. BF.EXISTS, O(layers).
func (b Bloom) Has(item string) (bool, error) {
	if b.s.Len() == 0 {
		return false, nil
	}
	filter, err := bloom.Open(b.s.data)
	if err != nil {
		return false, err
	}
	return filter.Has(item), nil
}

// HasEach is [Bloom.Has] for each item. BF.MEXISTS, O(layers) for each.
func (b Bloom) HasEach(items ...string) ([]bool, error) {
	found := make([]bool, len(items))
	if b.s.Len() == 0 {
		return found, nil
	}
	filter, err := bloom.Open(b.s.data)
	if err != nil {
		return nil, err
	}
	for i, item := range items {
		found[i] = filter.Has(item)
	}
	return found, nil
}

// Count returns the number of items added, less those skipped as false positives.
// BF.CARD, O(layers).
func (b Bloom) Count() (int64, error) {
	info, err := b.Info()
	return info.Items, err
}

// BloomInfo describes a Bloom filter.
type BloomInfo struct {
	ErrorRate       float64
	Expansion       int // zero if it does not grow
	Layers          int
	Items, Capacity int64 // of all the layers
	Size            int   // the string's length
}

// Info describes the filter. That of an empty string is zero. BF.INFO, O(layers).
func (b Bloom) Info() (BloomInfo, error) {
	if b.s.Len() == 0 {
		return BloomInfo{}, nil
	}
	filter, err := bloom.Open(b.s.data)
	if err != nil {
		return BloomInfo{}, err
	}
	shape := filter.Params()
	info := BloomInfo{ErrorRate: shape.ErrorRate, Expansion: shape.Expansion, Size: b.s.Len()}
	info.Layers, info.Items, info.Capacity = filter.Totals()
	return info, nil
}
