package intblock

import (
	"math"

	"github.com/minium/minium/internal/simd"
)

const (
	// minMergeLength is the number of values in one block's range from which a merge is
	// faster than a search for each.
	minMergeLength = 16

	// A set below minPrefetchBytes stays in the processor's nearer caches.
	minPrefetchBytes = 512 << 10
	// prefetchCount is the number of look-ups whose cache misses overlap.
	prefetchCount = 16
)

// getRunLength returns the length of the prefix of values that is ascending and that l
// owns. l must be the location of values[0].
func (s *Set) getRunLength(l location, values []int64) int {
	last := int64(math.MaxInt64)
	if next, ok := s.getNext(l); ok {
		last = next.getBlock().base - 1
	}
	length := 1
	for length < len(values) && values[length-1] < values[length] && values[length] <= last {
		length++
	}
	return length
}

// AddEach adds values, in any order. It merges ascending runs into their blocks.
func (s *Set) AddEach(values []int64) {
	for len(values) > 0 {
		length := 1
		if s.count > 0 && len(values) >= minMergeLength && mayBeAscending(values[:minMergeLength]) {
			l := s.locate(values[0])
			length = s.getRunLength(l, values[:min(len(values), s.blockEntries)])
			if length >= minMergeLength {
				s.mergeIntoBlock(l, values[:length])
				values = values[length:]
				continue
			}
		}
		for _, value := range values[:length] {
			s.Add(value)
		}
		values = values[length:]
	}
}

// mayBeAscending compares a sample of values, with no branch for a random order to mispredict.
func mayBeAscending(values []int64) bool {
	last := len(values) - 1
	return toInt(values[0] < values[1])&toInt(values[1] < values[2])&toInt(values[2] < values[3])&
		toInt(values[3] < values[4])&toInt(values[4] < values[last]) != 0
}

// HasEach sets found[i] to whether values[i] is a member. In a large set it overlaps the
// cache misses of the look-ups.
func (s *Set) HasEach(values []int64, found []bool) {
	if s.HeapBytes() < minPrefetchBytes {
		for i, value := range values {
			found[i] = s.Has(value)
		}
		return
	}
	var locations [prefetchCount]location
	for first := 0; first < len(values); first += prefetchCount {
		batch := values[first:min(first+prefetchCount, len(values))]
		for i, value := range batch {
			locations[i] = s.locate(value)
			locations[i].prefetch(value)
		}
		for i, value := range batch {
			_, found[first+i] = locations[i].search(value)
		}
	}
}

// prefetch starts to load the window that a search for value reads first.
func (l location) prefetch(value int64) {
	b := l.getBlock()
	window := l.page.data[b.item.estimateWindow(getDistance(b.base, value)):]
	simd.PrefetchBytes(window[:min(windowLength*int(b.item.width), len(window))])
}

// Filter keeps the values that are members if isMember is true, and the others if it is
// false, in place. The values must be ascending. Its cost is that of a merge, or of a
// look-up for each value if they are much sparser than the members.
func (s *Set) Filter(values []int64, isMember bool) []int64 {
	if s.Len() == 0 {
		return values[:len(values)*toInt(!isMember)]
	}
	keptCount := 0
	for rest := values; len(rest) > 0; {
		l := s.locate(rest[0])
		run := rest[:s.getRunLength(l, rest)]
		rest = rest[len(run):]
		if len(run) >= minMergeLength {
			keptCount += l.filterByMerge(values[keptCount:], run, isMember)
			continue
		}
		for _, value := range run {
			_, found := l.search(value)
			values[keptCount] = value
			keptCount += toInt(found == isMember)
		}
	}
	return values[:keptCount]
}

// filterByMerge is [Set.Filter] for one block. It writes the values that it keeps to kept,
// which may overlap values if it starts no later, and returns their number.
func (l location) filterByMerge(kept, values []int64, isMember bool) (keptCount int) {
	var buffer [MaxBlockEntries]int64
	b := l.getBlock()
	first, _ := l.search(values[0])
	members := buffer[:b.item.countFrom(first)]
	b.item.decode(l.page.data, b.base, first, members)

	i, keepMember := 0, toInt(isMember)
	for j := 0; i < len(values) && j < len(members); {
		value, member := values[i], members[j]
		isDecided, isReached := toInt(value <= member), toInt(value >= member)
		kept[keptCount] = value
		keptCount += isDecided &^ (isReached ^ keepMember)
		i, j = i+isDecided, j+isReached
	}
	if !isMember {
		keptCount += copy(kept[keptCount:], values[i:])
	}
	return keptCount
}
