package object

import (
	"iter"

	"github.com/minium/minium/internal/unsafeconv"
)

// NewSet returns an empty Set. Nil thresholds mean the defaults.
func NewSet(thresholds *Thresholds) *Set { return &Set{factory: newPrivateFactory(thresholds)} }

// Add adds members and returns how many are new. The others keep their deadlines.
// SADD, O(1) for each.
func (s *Set) Add(members ...string) (added int, err error) {
	if err := checkLen(members...); err != nil {
		return 0, err
	}
	return s.addEach(members), nil
}

func (s *Set) addEach(members []string) (added int) {
	for ; len(members) == 1 || len(members) > 1 && !s.allowsBatchWrites(); members = members[1:] {
		if s.add(members[0]) {
			added++
		}
	}
	if len(members) > 0 {
		before := s.Len()
		s.table.addEach(members)
		added += s.Len() - before
	}
	return added
}

// allowsBatchWrites reports whether the table's batch writes, which ignore deadlines, may be used.
func (s *Set) allowsBatchWrites() bool { return s.table != nil && s.table.deadlines == nil }

// Remove removes members and returns how many there were. SREM, O(1) for each.
func (s *Set) Remove(members ...string) (removed int) {
	before := s.Len()
	if s.allowsBatchWrites() && len(members) > 1 {
		s.table.removeEach(members)
	} else {
		for _, member := range members {
			s.remove(member)
		}
	}
	return before - s.Len()
}

// HasEach reports which of members are in the set. In a large set it is much
// faster than [Set.Has] for each. SMISMEMBER, O(1) for each.
func (s *Set) HasEach(members ...string) []bool {
	found := make([]bool, len(members))
	s.findEach(members, found)
	return found
}

// findEach marks the members that are in the set, in a slice that starts false.
func (s *Set) findEach(members []string, found []bool) {
	if s.table != nil {
		s.table.findEach(members, found)
		return
	}
	for i, member := range members {
		found[i] = s.Has(member)
	}
}

// Members returns every member. SMEMBERS, O(n).
func (s *Set) Members() []string { return collectElements(s) }

// ViewAll yields every member without copying. A member is valid until the next iteration.
func (s *Set) ViewAll() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		s.forEach(func(member, _ []byte) bool { return yield(member) })
	}
}

// Scan is like [Hash.Scan]. SSCAN, O(count).
func (s *Set) Scan(cursor uint64, options ScanOptions) (step []string, next uint64) {
	return scanElements(s, cursor, options)
}

// Random returns a member, chosen uniformly at random. SRANDMEMBER, O(1).
func (s *Set) Random() (member string, ok bool) {
	switch n := s.Len(); {
	case n == 0:
		return "", false
	case s.table == nil:
		return s.copyAt(new(unsafeconv.Copier), s.factory.intN(n)), true
	}
	text, _ := s.randomElement()
	return string(text), true
}

// Sample returns count distinct members at random, or all. SRANDMEMBER, O(count).
func (s *Set) Sample(count int) ([]string, error) { return sampleElements(s, s.factory, count) }

// Draw returns count members at random, with replacement, unless the result would exceed
// 512 MiB. SRANDMEMBER with a negative count, O(count).
func (s *Set) Draw(count int) ([]string, error) { return sampleWithReplacement(s, s.factory, count) }

// Pop removes and returns a random member. SPOP, O(1).
func (s *Set) Pop() (member string, ok bool) {
	if member, ok = s.Random(); ok {
		s.remove(member)
	}
	return member, ok
}

// PopN removes and returns up to count random members. SPOP with a count, O(count).
func (s *Set) PopN(count int) ([]string, error) {
	members, err := s.Sample(count)
	s.Remove(members...)
	return members, err
}
