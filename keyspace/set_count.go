package keyspace

import "github.com/minium/minium/object"

// A setCounter counts the result of an operation on sets, up to a limit.
type setCounter func(first *object.Set, limit int, others ...*object.Set) (int, error)

func (s Set) countCombined(command string, count setCounter, limit int, others []string) (n int, err error) {
	err = combine(s.handle, command, object.TypeSet, others, func(sets []*object.Set) (err error) {
		n, err = count(sets[0], limit, sets[1:]...)
		return err
	})
	return n, err
}

// UnionLen is like [Set.IntersectLen] for [Set.Union]. SUNIONCARD, O(members outside the
// largest set).
func (s Set) UnionLen(limit int, others ...string) (int, error) {
	return s.countCombined("SUNIONCARD", (*object.Set).UnionLen, limit, others)
}

// EstimateUnionLen is [Set.UnionLen] in 12 KiB of memory, with the standard error of a
// [HyperLogLog]. SUNIONCARD APPROX, O(all members).
func (s Set) EstimateUnionLen(limit int, others ...string) (int, error) {
	return s.countCombined("SUNIONCARD", (*object.Set).EstimateUnionLen, limit, others)
}

// DiffLen is like [Set.IntersectLen] for [Set.Diff]. SDIFFCARD, O(all members).
func (s Set) DiffLen(limit int, others ...string) (int, error) {
	return s.countCombined("SDIFFCARD", (*object.Set).DiffLen, limit, others)
}
