package object

import (
	"cmp"
	"math"
	"slices"

	"github.com/minium/minium/internal/hyperloglog"
	"github.com/minium/minium/internal/unsafeconv"
)

// countFiltered counts what [Set.filter] keeps, and stops at limit unless that is zero.
func (s *Set) countFiltered(others []*Set, isInOthers bool, limit int) (count int, err error) {
	if err := checkCount(limit); err != nil {
		return 0, err
	}
	if s.filterText(others, isInOthers, func([]byte) bool { count++; return count != limit }) {
		s.filterInts(others, isInOthers, func(int64) bool { count++; return count != limit })
	}
	return count, nil
}

// DiffLen counts the members of [Set.Diff], and stops at limit unless that is zero.
// SDIFFCARD, O(all members).
func (s *Set) DiffLen(limit int, others ...*Set) (int, error) {
	return s.countFiltered(s.mergeSubtrahends(others), false, limit)
}

// UnionLen counts the members of [Set.Union], and stops at limit unless that is zero.
// SUNIONCARD, O(members outside the largest set).
func (s *Set) UnionLen(limit int, others ...*Set) (int, error) {
	if err := checkCount(limit); err != nil {
		return 0, err
	}
	sets := slices.Concat([]*Set{s}, others)
	slices.SortFunc(sets, compareByLen)
	rest, largest := sets[:len(sets)-1], sets[len(sets)-1:]
	count, limit := largest[0].Len(), cmp.Or(limit, math.MaxInt)
	seen := Set{factory: s.factory}
	for i := 0; i < len(rest) && count < limit; i++ {
		isLast := i == len(rest)-1 // so its members need not be recorded
		rest[i].filter(largest, false, func(member []byte) bool {
			if isLast && !seen.Has(unsafeconv.String(member)) || !isLast && seen.add(unsafeconv.String(member)) {
				count++
			}
			return count < limit
		})
	}
	return min(count, limit), nil
}

// EstimateUnionLen is [Set.UnionLen] in 12 KiB of memory. It returns what a [HyperLogLog]
// of the same members would count, or limit if that is less and not zero.
// SUNIONCARD APPROX, O(all members).
func (s *Set) EstimateUnionLen(limit int, others ...*Set) (int, error) {
	if err := checkCount(limit); err != nil {
		return 0, err
	}
	sketch := hyperloglog.Sketch(hyperloglog.Empty)
	for _, set := range slices.Concat([]*Set{s}, others) {
		for member := range set.ViewAll() {
			sketch.Add(unsafeconv.String(member))
		}
	}
	return int(min(sketch.Count(), int64(cmp.Or(limit, math.MaxInt)))), nil
}
