package keyspace

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A KeySize is how large one key is.
type KeySize struct {
	Key   string
	Type  object.Type
	Len   int   // elements, or the bytes of a string
	Bytes int64 // as in [Key.Memory]
}

// A Measure is a way to compare the sizes of keys.
type Measure bool

// The measures: [KeySize.Bytes] and [KeySize.Len].
const (
	ByBytes Measure = false
	ByLen   Measure = true
)

func (m Measure) getSize(size KeySize) int64 {
	if m == ByLen {
		return int64(size.Len)
	}
	return size.Bytes
}

// Sizes yields the size of every key, as [Scope.All] yields the keys. It does
// not count as using them. O(keys).
func (s Scope) Sizes() iter.Seq[KeySize] {
	return func(yield func(KeySize) bool) {
		for key := range s.All(KeyFilter{}) {
			size := KeySize{Key: key}
			exists := s.engine.Measure(key, func(value object.Value, footprint store.Footprint) {
				size.Type, size.Len, size.Bytes = value.Type(), value.Len(), footprint.Bytes
			})
			if exists && !yield(size) {
				return
			}
		}
	}
}

// Biggest returns the n biggest keys, biggest first. Like redis-cli's --memkeys
// and --bigkeys, it scans the keyspace and blocks no caller. O(keys).
func (s Scope) Biggest(n int, by Measure) []KeySize {
	var biggest []KeySize
	trim := func() {
		slices.SortFunc(biggest, func(a, b KeySize) int {
			return cmp.Or(cmp.Compare(by.getSize(b), by.getSize(a)), cmp.Compare(a.Key, b.Key))
		})
		biggest = biggest[:max(min(n, len(biggest)), 0)]
	}
	floor := int64(0)
	for size := range s.Sizes() {
		if by.getSize(size) < floor {
			continue
		}
		biggest = append(biggest, size)
		if len(biggest)/2 > n {
			trim()
			if n > 0 {
				floor = by.getSize(biggest[n-1])
			}
		}
	}
	trim()
	return biggest
}

// A Histogram counts keys by size. Element 0 is for size 0, and element i for
// sizes from 2ⁱ⁻¹ up to 2ⁱ. It ends with its last count.
type Histogram []int

// Histograms returns the sizes of each type's keys. It scans the keyspace as
// [Scope.Biggest] does. INFO keysizes, O(keys).
func (s Scope) Histograms(by Measure) map[object.Type]Histogram {
	histograms := map[object.Type]Histogram{}
	for size := range s.Sizes() {
		bin, h := bits.Len64(uint64(by.getSize(size))), histograms[size.Type]
		if bin >= len(h) {
			h = append(h, make(Histogram, bin+1-len(h))...)
			histograms[size.Type] = h
		}
		h[bin]++
	}
	return histograms
}
