package object

import (
	"cmp"
	"slices"

	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/intblock"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

// Union returns the members that are in s or any of others. SUNION, O(all members).
func (s *Set) Union(others ...*Set) []string {
	// Two sets need no temporary set to find duplicates. Intsets go through one, for its order.
	if len(others) == 1 && (s.hasText || others[0].hasText) {
		return others[0].copyFiltered(s.Members(), []*Set{s}, false)
	}
	union := Set{factory: s.factory}
	union.addUnion(slices.Concat([]*Set{s}, others))
	return union.Members()
}

// Intersect returns the members that are in s and all of others. SINTER,
// O(smallest set × sets).
func (s *Set) Intersect(others ...*Set) []string {
	smallest, rest := splitSmallest(s, others)
	return smallest.copyFiltered(nil, rest, true)
}

// IntersectLen counts the members of [Set.Intersect], and stops at limit unless
// that is zero. SINTERCARD, O(smallest set × sets).
func (s *Set) IntersectLen(limit int, others ...*Set) (int, error) {
	smallest, rest := splitSmallest(s, others)
	return smallest.countFiltered(rest, true, limit)
}

// Diff returns the members of s that are in none of others. SDIFF, O(all members).
func (s *Set) Diff(others ...*Set) []string {
	return s.copyFiltered(nil, s.mergeSubtrahends(others), false)
}

// StoreUnion replaces the members of s by the union of sources, among which s
// may be, and returns how many there are. A member gets the latest of the deadlines
// that it has in them. SUNIONSTORE.
func (s *Set) StoreUnion(sources ...*Set) int {
	union := Set{factory: s.factory}
	union.addUnion(sources)
	return s.moveFrom(&union, IfGreater, sources)
}

// addUnion fills an empty set with the members of sources. Some may keep a deadline.
func (s *Set) addUnion(sources []*Set) {
	if len(sources) > 0 {
		// Copying a table is much faster than filling one.
		largest := slices.MaxFunc(sources, compareByLen)
		if limits := s.factory.limits(); !largest.isCompact() && largest.table.blockEntries == limits.IntBlockEntries &&
			largest.Len() > max(limits.SetEntries, limits.IntsetEntries) {
			s.table, s.hasText = largest.table.clone(), true
			sources = slices.DeleteFunc(slices.Clone(sources), func(source *Set) bool { return source == largest })
		}
	}
	capacity := 0
	for _, source := range sources {
		capacity += source.ints.Size() + source.pack.Size()
	}
	for _, source := range sources {
		s.addFiltered(source, nil, true, capacity)
	}
}

// StoreIntersect is like [Set.StoreUnion] for the intersection. A member gets the
// earliest of its deadlines. SINTERSTORE.
func (s *Set) StoreIntersect(sources ...*Set) int {
	if len(sources) == 0 {
		return s.StoreUnion()
	}
	smallest, rest := splitSmallest(sources[0], sources[1:])
	return s.storeFiltered(smallest, rest, true, sources)
}

// StoreDiff is like [Set.StoreUnion] for the members of the first source that
// are in no other, with their deadlines. SDIFFSTORE.
func (s *Set) StoreDiff(sources ...*Set) int {
	if len(sources) == 0 {
		return s.StoreUnion()
	}
	return s.storeFiltered(sources[0], sources[0].mergeSubtrahends(sources[1:]), false, sources[:1])
}

func (s *Set) storeFiltered(source *Set, others []*Set, isInOthers bool, deadlineSources []*Set) int {
	result := Set{factory: s.factory}
	result.addFiltered(source, others, isInOthers, source.ints.Size()+source.pack.Size())
	return s.moveFrom(&result, IfLess, deadlineSources)
}

// moveFrom moves result into s, without its spare capacity, and with the deadlines that
// [inheritDeadlines] chooses.
func (s *Set) moveFrom(result *Set, choice When, sources []*Set) int {
	if slices.ContainsFunc(sources, hasDeadlines) {
		timed := *result // so that result escapes to the heap only here
		inheritDeadlines(&timed, choice, sources)
		*result = timed
	}
	*s = *result
	if s.hasText {
		s.pack.Shrink()
	} else {
		s.pack = listpack.Pack{}
		s.ints.Shrink()
	}
	return s.Len()
}

// addFiltered adds what [Set.filter] keeps of source. If s is empty, it first reserves
// capacity bytes in the encoding that source has.
func (s *Set) addFiltered(source *Set, others []*Set, isInOthers bool, capacity int) {
	const maxCapacity = 8 << 10
	if s.Len() == 0 && source.table == nil {
		if source.hasText {
			s.pack.Reserve(min(capacity, maxCapacity))
		} else {
			s.ints.Reserve(min(capacity, maxCapacity))
		}
	}
	// Listing the members first lets a table grow once, and overlap its cache misses.
	var listed []string
	source.filterText(others, isInOthers, func(member []byte) bool {
		if s.table == nil || source.table == nil {
			s.add(unsafeconv.String(member))
		} else {
			listed = append(listed, unsafeconv.String(member))
		}
		return true
	})
	s.Grow(len(listed))
	s.addEach(listed)

	ints := make([]int64, 0, intblock.BatchSize)
	source.filterInts(others, isInOthers, func(n int64) bool {
		ints = append(ints, n)
		if len(ints) == cap(ints) {
			s.addInts(ints)
			ints = ints[:0]
		}
		return true
	})
	s.addInts(ints)
}

func compareByLen[V Value](a, b V) int { return cmp.Compare(a.Len(), b.Len()) }

// splitSmallest orders sets for an intersection: the smallest is iterated, and the next
// smallest is the likeliest to exclude a member.
func splitSmallest(first *Set, others []*Set) (smallest *Set, rest []*Set) {
	if len(others) == 0 || len(others) == 1 && first.Len() <= others[0].Len() {
		return first, others
	}
	sets := slices.Concat([]*Set{first}, others)
	slices.SortStableFunc(sets, compareByLen)
	return sets[0], sets[1:]
}

// mergeSubtrahends returns others, or their union if that is faster to subtract from s.
func (s *Set) mergeSubtrahends(others []*Set) []*Set {
	if !shouldMerge(s, others) {
		return others
	}
	union := &Set{factory: s.factory}
	union.addUnion(others)
	return []*Set{union}
}

// shouldMerge reports whether the sets to subtract are so many and so small
// that looking up every member of first in each would be quadratic.
func shouldMerge[V Value](first V, others []V) bool {
	total := 0
	for _, other := range others {
		total += other.Len()
	}
	return len(others) > 2 && total/len(others) < first.Len()/2
}

// filter yields the members of s that are in all of others if isInOthers is true, and in none
// if it is false. Each is valid until yield returns.
func (s *Set) filter(others []*Set, isInOthers bool, yield func(member []byte) bool) {
	if s.filterText(others, isInOthers, yield) && s.Encoding() != EncodingListpack {
		var buf [number.MaxIntLen]byte
		s.filterInts(others, isInOthers, func(n int64) bool { return yield(number.FormatInt(&buf, n)) })
	}
}

// filterText is filter for the members that an [intReader] omits. Those of a table
// are valid as long as it is unchanged. It returns false if yield did.
func (s *Set) filterText(others []*Set, isInOthers bool, yield func(member []byte) bool) (more bool) {
	switch {
	case s.table != nil:
		return s.filterDict(others, isInOthers, yield)
	case !s.hasText:
		return true
	}
	s.forEach(func(member, _ []byte) bool {
		differs := func(other *Set) bool { return other.Has(unsafeconv.String(member)) != isInOthers }
		more = slices.ContainsFunc(others, differs) || yield(member)
		return more
	})
	return more
}

// filterDict looks up a batch of members at a time, so that the cache misses overlap.
func (s *Set) filterDict(others []*Set, isInOthers bool, yield func([]byte) bool) (more bool) {
	batch, left := make([]string, 0, dict.BatchSize), s.table.text.Len()
	for member := range s.table.text.All() {
		batch = append(batch, unsafeconv.String(member))
		left--
		if left > 0 && len(batch) < dict.BatchSize {
			continue
		}
		for _, other := range others {
			batch = other.filterByMembership(batch, isInOthers)
		}
		for _, kept := range batch {
			if !yield(unsafeconv.Bytes(kept)) {
				return false
			}
		}
		batch = batch[:0]
	}
	return true
}

// filterByMembership keeps the members of batch whose presence in s equals isInOthers.
func (s *Set) filterByMembership(batch []string, isInOthers bool) []string {
	var found [dict.BatchSize]bool
	s.findEach(batch, found[:])
	kept := batch[:0]
	for i, member := range batch {
		if found[i] == isInOthers {
			kept = append(kept, member)
		}
	}
	return kept
}

// filterInts is filter for the members that an [intReader] reads.
func (s *Set) filterInts(others []*Set, isInOthers bool, yield func(int64) bool) {
	var buffer [intblock.BatchSize]int64
	reader := s.newIntReader()
	for batch := reader.read(buffer[:]); len(batch) > 0; batch = reader.read(buffer[:]) {
		for _, other := range others {
			batch = other.filterIntBatch(batch, isInOthers)
		}
		for _, n := range batch {
			if !yield(n) {
				return
			}
		}
	}
}

// filterIntBatch is [Set.filterByMembership] for ascending integers, which it merges with a table's blocks.
func (s *Set) filterIntBatch(batch []int64, isInOthers bool) []int64 {
	switch {
	case s.table != nil && s.table.usesBlocks():
		return s.table.ints.Filter(batch, isInOthers)
	case !s.hasText:
		return slices.DeleteFunc(batch, func(n int64) bool { return s.ints.Has(n) != isInOthers })
	}
	var buf [number.MaxIntLen]byte
	return slices.DeleteFunc(batch, func(n int64) bool { return s.Has(unsafeconv.String(number.FormatInt(&buf, n))) != isInOthers })
}

// maxPreallocatedResults is the most elements that a filter preallocates for.
const maxPreallocatedResults = 32

// copyFiltered appends copies of what filter keeps. It preallocates for all of a small set,
// and grows the result of a large one, which may be short.
func (s *Set) copyFiltered(kept []string, others []*Set, isInOthers bool) []string {
	expected := min(s.Len(), maxPreallocatedResults)
	kept = slices.Grow(kept, expected)
	c := newSizedCopier(s.textLen(), s.Len(), expected)
	maxLen := len(kept) + s.Len()
	s.filter(others, isInOthers, func(member []byte) bool {
		if len(kept) == cap(kept) { // append alone grows a long slice by a quarter, and copies it five times
			kept = slices.Grow(kept, min(len(kept), maxLen-len(kept)))
		}
		kept = append(kept, c.String(member))
		return true
	})
	return kept
}
