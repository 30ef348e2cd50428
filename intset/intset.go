// Package intset keeps a set of integers sorted in one byte slice, in the
// format that Redis uses for its small sets and in its files.
//
//	02 00 00 00 | 03 00 00 00 | ff ff | 07 00 | 2c 01
//	width       | count       | -1    | 7     | 300
//
// All members have the width of the widest that the set has ever held: two,
// four or eight bytes. A look-up is a binary search, and an edit moves the
// members after it. A set grows by about a tenth, and shrinks when a third of
// it is unused.
//
// Reads never write, so any number may run at once; an edit needs exclusive access.
package intset

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/minium/minium/internal/alloc"
)

const (
	headerSize  = 8
	countOffset = 4

	// MaxLen is the most members that a set holds: a gibibyte of the widest.
	MaxLen = 1 << 27
)

var emptySet = [headerSize]byte{0: 2}

// A Set is a sorted set of integers. The zero value is empty. Assigning a Set
// moves it; [Set.Clone] makes a second one.
type Set struct {
	data     []byte // the encoding, or nothing for an empty set
	borrowed bool
}

// Of returns a set of members, in any order and with any duplicates. O(n log n).
func Of(members ...int64) Set {
	var s Set
	for _, n := range slices.Sorted(slices.Values(members)) {
		s.Add(n)
	}
	return s
}

// Borrow returns a set over data, which is empty or holds what [Set.Bytes]
// once returned. It checks nothing and copies nothing.
//
// Edits happen in place. Only one that outgrows cap(data) allocates; the set
// then owns its new bytes.
func Borrow(data []byte) Set { return Set{data: data, borrowed: true} }

// Borrowed reports whether the set is still stored in the bytes given to [Borrow].
func (s *Set) Borrowed() bool { return s.borrowed }

// Bytes returns a view of the encoding, which must not be changed and is valid
// until the next edit. [Set.MarshalBinary] returns a copy.
func (s *Set) Bytes() []byte {
	if len(s.data) == 0 {
		return emptySet[:]
	}
	return slices.Clip(s.data)
}

// Size returns the length of the encoding.
func (s *Set) Size() int { return max(len(s.data), headerSize) }

// Len returns the number of members.
func (s *Set) Len() int {
	if len(s.data) == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(s.data[countOffset:]))
}

// HeapBytes returns the heap that the set holds, which is none while it is
// borrowed.
func (s *Set) HeapBytes() int {
	if s.borrowed {
		return 0
	}
	return cap(s.data)
}

// Payload returns the total length of the members in decimal. It takes a binary
// search for each length, not a scan.
func (s *Set) Payload() int {
	count := s.Len()
	negative, _ := s.search(0)
	total := count + negative
	for bound := int64(10); ; bound *= 10 {
		below, _ := s.search(-bound + 1)
		within, _ := s.search(bound)
		longer := below + count - within
		total += longer
		if longer == 0 || bound > math.MaxInt64/10 {
			return total
		}
	}
}

// Clone returns a copy that owns its bytes and has no spare capacity.
func (s *Set) Clone() Set { return Set{data: alloc.Clone(s.data)} }

// Has reports whether n is a member.
func (s *Set) Has(n int64) bool {
	_, found := s.search(n)
	return found
}

// Rank returns the number of members below n, and whether n is a member. O(log n).
func (s *Set) Rank(n int64) (rank int, found bool) { return s.search(n) }

// Min returns the smallest member, or false if the set is empty.
func (s *Set) Min() (n int64, ok bool) {
	if s.Len() == 0 {
		return 0, false
	}
	return s.At(0), true
}

// Max returns the largest member, or false if the set is empty.
func (s *Set) Max() (n int64, ok bool) {
	if s.Len() == 0 {
		return 0, false
	}
	return s.At(s.Len() - 1), true
}

// At returns the i-th smallest member. Like a slice, it panics unless i is at
// least zero and less than Len.
func (s *Set) At(i int) int64 {
	width := s.width()
	return loadMember(s.data[headerSize:][i*width:], width)
}

// All yields the members in ascending order. The loop must not edit the set.
func (s *Set) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i := range s.Len() {
			if !yield(s.At(i)) {
				return
			}
		}
	}
}

// Between is [Set.All] for the members from lowest to highest, both included.
// O(log n + result).
func (s *Set) Between(lowest, highest int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i, _ := s.search(lowest); i < s.Len(); i++ {
			if n := s.At(i); n > highest || !yield(n) {
				return
			}
		}
	}
}

// Backward yields the members in descending order. The loop must not edit the set.
func (s *Set) Backward() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i := s.Len() - 1; i >= 0; i-- {
			if !yield(s.At(i)) {
				return
			}
		}
	}
}

// Add adds n and reports whether it did: it does not if n is a member already,
// or if the set has [MaxLen] members.
func (s *Set) Add(n int64) bool {
	i, found := s.search(n)
	count := s.Len()
	if found || count == MaxLen {
		return false
	}
	old := s.width()
	width := max(old, widthOf(n))
	s.grow(headerSize + (count+1)*width)
	members := s.data[headerSize:]
	if width > old {
		for j := count - 1; j >= 0; j-- {
			storeMember(members[j*width:], width, loadMember(members[j*old:], old))
		}
	}
	copy(members[(i+1)*width:], members[i*width:])
	storeMember(members[i*width:], width, n)
	s.putHeader(width, count+1)
	return true
}

// Remove removes n and reports whether it was a member.
func (s *Set) Remove(n int64) bool {
	i, found := s.search(n)
	if !found {
		return false
	}
	width := s.width()
	offset := headerSize + i*width
	copy(s.data[offset:], s.data[offset+width:])
	s.data = s.data[:len(s.data)-width]
	s.putHeader(width, s.Len()-1)
	s.Shrink()
	return true
}

// Reset removes every member and keeps the capacity.
func (s *Set) Reset() { s.data = s.data[:0] }

// Reserve allocates capacity for n more bytes of members.
func (s *Set) Reserve(n int) {
	if size := len(s.data); n > 0 {
		s.grow(s.Size() + min(n, 8*MaxLen))
		s.data = s.data[:size]
	}
}

// Shrink moves the set to a smaller allocation if a third or more is unused.
func (s *Set) Shrink() {
	if !s.borrowed {
		s.data = alloc.Shrink(s.data)
	}
}

func (s *Set) width() int {
	if len(s.data) == 0 {
		return 2
	}
	return int(s.data[0])
}

func (s *Set) grow(size int) {
	if size > cap(s.data) {
		s.data, s.borrowed = alloc.Grow(s.data, size-len(s.data)), false
	}
	s.data = s.data[:size]
}

func (s *Set) putHeader(width, count int) {
	binary.LittleEndian.PutUint32(s.data, uint32(width))
	binary.LittleEndian.PutUint32(s.data[countOffset:], uint32(count))
}
