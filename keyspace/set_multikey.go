package keyspace

import (
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Move moves a member to another set in one step, and reports whether it was in
// this one. Its deadline, or the lack of one, replaces that in the destination. SMOVE, O(1).
func (s Set) Move(destination, member string) (moved bool, err error) {
	err = s.scope.withKeysShort("", store.Exclusive, []string{s.key, destination}, func(tx Scope) error {
		from, to := tx.Set(s.key), tx.Set(destination)
		if destination == s.key {
			moved, err = from.Has(member)
			return err
		}
		if destinationErr := to.checkDestination(object.TypeSet); destinationErr != nil {
			return destinationError(from.Len, destinationErr)
		}
		var deadline object.Instant
		err := from.write("srem", pointCost, func(o *object.Set) (bool, error) {
			deadline = objectOps.GetDeadline(o, member)
			moved = o.Remove(member) > 0
			return moved, nil
		})
		if !moved {
			return err
		}
		return to.write("sadd", moveCost(member), func(o *object.Set) (bool, error) {
			added, err := o.Add(member)
			return objectOps.SetDeadline(o, member, deadline) || added > 0, err
		})
	})
	return moved && err == nil, err
}

func (s Set) combine(command string, others []string, operation func(*object.Set, ...*object.Set) []string) (members []string, err error) {
	err = combine(s.handle, command, object.TypeSet, others, func(sets []*object.Set) error {
		members = operation(sets[0], sets[1:]...)
		return nil
	})
	return members, err
}

// Union returns the members that are in the set or any of the others. SUNION,
// O(all members).
func (s Set) Union(others ...string) ([]string, error) {
	return s.combine("SUNION", others, (*object.Set).Union)
}

// Intersect returns the members that are in the set and all of the others.
// SINTER, O(smallest set × sets).
func (s Set) Intersect(others ...string) ([]string, error) {
	return s.combine("SINTER", others, (*object.Set).Intersect)
}

// Diff returns the members of the set that are in none of the others. SDIFF,
// O(all members).
func (s Set) Diff(others ...string) ([]string, error) {
	return s.combine("SDIFF", others, (*object.Set).Diff)
}

// IntersectLen counts the members of [Set.Intersect], and stops at limit unless
// that is zero. SINTERCARD, O(smallest set × sets).
func (s Set) IntersectLen(limit int, others ...string) (int, error) {
	return s.countCombined("SINTERCARD", (*object.Set).IntersectLen, limit, others)
}

func (s Set) store(name string, event store.Event, sources []string, operation func(*object.Set, ...*object.Set) int) (int, error) {
	return storeCombined(s.handle, storeCommand{name, event, object.TypeSet, sources}, func(tx Scope, result *object.Set) error {
		sets, err := borrowEach[*object.Set](tx, object.TypeSet, sources)
		if err == nil {
			operation(result, sets...)
		}
		return err
	})
}

// StoreUnion replaces the key, whatever it held, by the union of the sources, and
// returns how many members that has. A member gets the latest of the deadlines that
// it has in them. SUNIONSTORE, O(all members).
func (s Set) StoreUnion(sources ...string) (int, error) {
	return s.store("SUNIONSTORE", "sunionstore", sources, (*object.Set).StoreUnion)
}

// StoreIntersect is like [Set.StoreUnion] for the intersection. A member gets the
// earliest of its deadlines. SINTERSTORE, O(smallest set × sets).
func (s Set) StoreIntersect(sources ...string) (int, error) {
	return s.store("SINTERSTORE", "sinterstore", sources, (*object.Set).StoreIntersect)
}

// StoreDiff is like [Set.StoreUnion] for the members of the first source that
// are in no other, with their deadlines. SDIFFSTORE, O(all members).
func (s Set) StoreDiff(sources ...string) (int, error) {
	return s.store("SDIFFSTORE", "sdiffstore", sources, (*object.Set).StoreDiff)
}
