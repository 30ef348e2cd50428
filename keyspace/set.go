package keyspace

import (
	"iter"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A Set is a handle for a set of strings.
type Set struct{ handle }

func (s Set) read(cost store.Cost, fn func(*object.Set) error) error {
	return read(s.handle, object.TypeSet, cost, fn)
}

func (s Set) write(event store.Event, cost store.Cost, fn func(*object.Set) (bool, error)) error {
	return write(s.handle, object.TypeSet, event, cost, fn)
}

// Add adds members and returns how many are new. The others keep their deadlines.
// SADD, O(1) for each.
func (s Set) Add(members ...string) (added int, err error) {
	err = s.write("sadd", insertCost("SADD", members...), func(o *object.Set) (_ bool, err error) {
		added, err = o.Add(members...)
		return added > 0, err
	})
	return added, err
}

// Remove removes members and returns how many there were. SREM, O(1) for each.
func (s Set) Remove(members ...string) (removed int, err error) {
	err = s.write("srem", elementsCost("SREM", len(members)), func(o *object.Set) (bool, error) {
		removed = o.Remove(members...)
		return removed > 0, nil
	})
	return removed, err
}

// Has reports whether member is in the set. SISMEMBER, O(1).
func (s Set) Has(member string) (ok bool, err error) {
	err = s.read(pointCost, func(o *object.Set) error { ok = o.Has(member); return nil })
	return ok, err
}

// HasEach reports which of members are in the set. In a large set it is much
// faster than [Set.Has] for each. SMISMEMBER, O(1) for each.
func (s Set) HasEach(members ...string) (found []bool, err error) {
	err = s.read(elementsCost("SMISMEMBER", len(members)), func(o *object.Set) error { found = o.HasEach(members...); return nil })
	return found, err
}

// Len returns the number of members. SCARD, O(1).
func (s Set) Len() (n int, err error) {
	err = s.read(constantCost, func(o *object.Set) error { n = o.Len(); return nil })
	return n, err
}

// Members returns every member. SMEMBERS, O(n).
func (s Set) Members() (members []string, err error) {
	err = s.read(fullScanCost("SMEMBERS"), func(o *object.Set) error { members = o.Members(); return nil })
	return members, err
}

// Scan is like [Hash.Scan]. SSCAN, O(count).
func (s Set) Scan(cursor uint64, options object.ScanOptions) (step []string, next uint64, err error) {
	err = s.read(scanCost("SSCAN", options), func(o *object.Set) error { step, next = o.Scan(cursor, options); return nil })
	return step, next, err
}

// All yields the members by [Set.Scan], or an error. It ends even if higher integers
// keep being added.
func (s Set) All() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var isAtEnd func(cursor uint64) bool
		iterateScan(func(cursor uint64, options object.ScanOptions) (page []string, next uint64, err error) {
			err = s.read(scanCost("SSCAN", options), func(o *object.Set) error {
				if cursor == 0 {
					isAtEnd = objectOps.FindScanEnd(o).IsReached
				}
				page, next = o.Scan(cursor, options)
				if isAtEnd(next) {
					next = 0
				}
				return nil
			})
			return page, next, err
		})(yield)
	}
}

// Random returns a member, chosen uniformly at random. SRANDMEMBER, O(1).
func (s Set) Random() (member string, ok bool, err error) {
	err = s.read(pointCost, func(o *object.Set) error { member, ok = o.Random(); return nil })
	return member, ok, err
}

// Sample returns count distinct members at random, or all. SRANDMEMBER, O(count).
func (s Set) Sample(count int) (members []string, err error) {
	err = s.read(elementsCost("SRANDMEMBER", count), func(o *object.Set) (err error) { members, err = o.Sample(count); return err })
	return members, err
}

// Draw returns count members at random, with replacement, unless the result would exceed
// 512 MiB. SRANDMEMBER with a negative count, O(count).
func (s Set) Draw(count int) (members []string, err error) {
	err = s.read(elementsCost("SRANDMEMBER", count), func(o *object.Set) (err error) { members, err = o.Draw(count); return err })
	return members, err
}

// Pop removes and returns a random member. SPOP, O(1).
func (s Set) Pop() (member string, ok bool, err error) {
	err = s.write("spop", pointCost, func(o *object.Set) (bool, error) { member, ok = o.Pop(); return ok, nil })
	return member, ok, err
}

// PopN removes and returns up to count random members. SPOP with a count, O(count).
func (s Set) PopN(count int) (members []string, err error) {
	err = s.write("spop", elementsCost("SPOP", count), func(o *object.Set) (_ bool, err error) {
		members, err = o.PopN(count)
		return len(members) > 0, err
	})
	return members, err
}
