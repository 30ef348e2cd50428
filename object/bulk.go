package object

import (
	"hash/maphash"
	"iter"

	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/packio"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/intset"
	"github.com/minium/minium/listpack"
)

// These methods serve code that moves whole values in or out, such as a snapshot.

// Grow preallocates a set in the hashtable encoding for n members in all, sized like its
// current ones. Adding them is then faster and leaves no garbage. O(n).
func (s *Set) Grow(n int) {
	if !s.isCompact() {
		s.table.grow(n)
	}
}

// Grow is [Set.Grow] for n fields.
func (h *Hash) Grow(n int) {
	if !h.isCompact() {
		h.table.Grow(n)
	}
}

// mayBeCompact reports whether a set or a hash of n elements is within the
// factory's thresholds for a compact encoding, if its elements are too.
func (f *Factory) mayBeCompact(t Type, n int) bool {
	limits := f.limits()
	if t == TypeHash {
		return n <= max(limits.HashEntries, 0)
	}
	return n <= max(limits.SetEntries, limits.IntsetEntries, 0)
}

// newLargeHash returns an empty Hash in its large encoding, and its table for the
// caller to fill.
func (f *Factory) newLargeHash() (*Hash, *dict.Dict) {
	table := f.newHashTable()
	return &Hash{table: table, factory: f}, &table.Dict
}

// viewCompact returns a view of a hash's or a set's bytes, if its encoding is listpack or intset.
func viewCompact(v Value) (data []byte, ok bool) {
	format, data, ok := v.viewInline()
	return data, ok && !format.IsTimed()
}

// viewTimedPack returns a view of a set's bytes, if its encoding is listpackex.
func (s *Set) viewTimedPack() (data []byte, ok bool) { return s.pack.Bytes(), s.isTimed }

// isValidCompact reports whether viewCompact could return these untrusted bytes for a
// value of this format under f's thresholds.
func (f *Factory) isValidCompact(format inline.Format, data []byte) bool {
	switch limits := f.limits(); format {
	case inline.FormatHash:
		_, ok := checkUniquePack(data, 2, limits.HashEntries, limits.HashValue)
		return ok
	case inline.FormatSet:
		hasText, ok := checkUniquePack(data, 1, limits.SetEntries, limits.SetValue)
		return ok && hasText
	case inline.FormatIntset:
		ints := intset.Borrow(data)
		return ints.Validate() == nil && ints.Len() > 0 && ints.Len() <= limits.IntsetEntries
	}
	return false
}

// checkUniquePack reports whether data is a listpack of groups of stride elements, within
// these limits, whose first elements are distinct. It may return false for a fingerprint
// collision.
func checkUniquePack(data []byte, stride, maxGroups, maxLen int) (hasText, ok bool) {
	if len(data) > maxPackBytes || !packio.IsCanonical(data) {
		return false, false
	}
	pack := listpack.Borrow(data)
	n := pack.Len()
	if n == 0 || n%stride != 0 || n/stride > min(maxGroups, maxFingerprints) {
		return false, false
	}
	var slots [2 * maxFingerprints]uint32
	seen := fingerprintSet(slots[:2*n/stride])
	for i, pos := 0, pack.First(); i < n; i++ {
		var elem listpack.Elem
		elem, pos = pack.Read(pos)
		if elem.Len() > maxLen || i&(stride-1) == 0 && !seen.add(elem) {
			return false, false
		}
		_, isInt := elem.Int()
		hasText = hasText || !isInt
	}
	return hasText, true
}

// fingerprintSet is a hash table of elements' fingerprints, which must keep a free slot.
type fingerprintSet []uint32

const maxFingerprints = 512

var fingerprintSeed = maphash.MakeSeed()

// add reports false if the element, or one with the same fingerprint, is there already.
func (p fingerprintSet) add(elem listpack.Elem) bool {
	var hash uint64
	if n, isInt := elem.Int(); isInt {
		hash = maphash.Comparable(fingerprintSeed, n)
	} else {
		hash = maphash.Bytes(fingerprintSeed, elem.View(nil))
	}
	fingerprint, slot := uint32(hash)|1, int(hash>>32*uint64(len(p))>>32)
	for p[slot] != 0 {
		if p[slot] == fingerprint {
			return false
		}
		slot++
		if slot == len(p) {
			slot = 0
		}
	}
	p[slot] = fingerprint
	return true
}

// A fieldView is a field of a Hash, valid until the next iteration.
type fieldView struct {
	Name, Value []byte
	Deadline    Instant // or NoDeadline
}

// viewTimed is [Hash.ViewAll] with each field's deadline, expired or not.
func (h *Hash) viewTimed() iter.Seq[fieldView] {
	return func(yield func(fieldView) bool) {
		pos := h.pack.First()
		for name, value := range h.forEach {
			field := fieldView{Name: name, Value: value}
			if h.isTimed() {
				field.Deadline = h.asTimedPack().getDeadlineAt(pos)
				pos = h.pack.Next(h.pack.Next(h.pack.Next(pos)))
			} else if h.hasTableDeadlines() {
				field.Deadline = h.table.deadlines.get(unsafeconv.String(name))
			}
			if !yield(field) {
				return
			}
		}
	}
}

// ViewBackward yields every member with its score, highest first, without copying. A member
// is valid until the next iteration.
func (z *ZSet) ViewBackward() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) { z.walkRanks(0, z.Len(), true, yield) }
}
