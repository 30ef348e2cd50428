package model_test

import (
	"cmp"
	"math"
	"slices"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func (e *entry) add(names ...string) (added int) {
	before := len(e.members)
	for _, name := range names {
		e.members[name] = member{score: 1, deadline: e.members[name].deadline}
	}
	return len(e.members) - before
}

// A setOperation reports whether a name is in the result, given which sources have it.
type setOperation func(in []bool) bool

func inUnion([]bool) bool           { return true }
func inIntersection(in []bool) bool { return !slices.Contains(in, false) }
func inDifference(in []bool) bool   { return in[0] && !slices.Contains(in[1:], true) }

func (includes setOperation) apply(sources []*entry) *entry {
	result := newEntry(object.TypeSet)
	for _, source := range sources {
		for name := range source.members {
			if includes(mapSlice(sources, func(e *entry) bool { return e.has(name) })) {
				result.add(name)
			}
		}
	}
	return result
}

func (ms *modelState) getSets(keys ...string) []*entry {
	return mapSlice(keys, func(key string) *entry { return ms.getEntry(key, object.TypeSet) })
}

func combineSets(includes setOperation, call func(keyspace.Set, ...string) ([]string, error)) func(*modelState, keyspace.Set, *entry) {
	return func(ms *modelState, s keyspace.Set, _ *entry) {
		others := ms.drawKeys(object.TypeSet)
		expected := includes.apply(append(ms.getSets(ms.key), ms.getSets(others...)...))
		if members, err := call(s, others...); ms.checkRead(err) {
			requireSameElements(ms, expected.names(), members)
		}
	}
}

func storeSets(includes setOperation, chooseDeadline func([]int64) int64, call func(keyspace.Set, ...string) (int, error)) func(*modelState, keyspace.Set, *entry) {
	return func(ms *modelState, s keyspace.Set, _ *entry) {
		ms.allowAnyType()
		sources := ms.drawKeys(object.TypeSet)
		expected := includes.apply(ms.getSets(sources...)).inheritDeadlines(chooseDeadline, ms.getSets(sources...)...)
		if n, err := call(s, sources...); ms.checkWrite(err) {
			requireEqual(ms, len(expected.members), n)
			ms.storeEntry(ms.key, expected)
		}
	}
}

func countCombined(ms *modelState, includes setOperation, sources func(...string) []*entry, t object.Type, call func(int, ...string) (int, error)) {
	others := ms.drawKeys(t)
	expected := includes.apply(append(sources(ms.key), sources(others...)...))
	limit := ms.drawCount()
	if n, err := call(limit, others...); ms.checkRead(err) {
		requireEqual(ms, min(len(expected.members), cmp.Or(limit, math.MaxInt)), n)
	}
}

func addToSet(ms *modelState, s keyspace.Set, e *entry) {
	names := ms.drawNames(e)
	if added, err := s.Add(names...); ms.checkWrite(err) {
		requireEqual(ms, e.add(names...), added)
	}
}

var setCalls = withCollectionCalls(func(name string, _ member) string { return name }, map[string]func(*modelState, keyspace.Set, *entry){
	// Many calls empty a set, so Add has four times their weight.
	"Add": addToSet, "Add again": addToSet, "Add yet again": addToSet, "Add once more": addToSet,

	"HasEach": func(ms *modelState, s keyspace.Set, e *entry) {
		names := ms.drawNames(e)
		if found, err := s.HasEach(names...); ms.checkRead(err) {
			requireEqualSlices(ms, mapSlice(names, e.has), found)
		}
	},
	"Members": func(ms *modelState, s keyspace.Set, e *entry) {
		if members, err := s.Members(); ms.checkRead(err) {
			requireSameElements(ms, e.names(), members)
		}
	},
	"Pop": func(ms *modelState, s keyspace.Set, e *entry) {
		if name, ok, err := s.Pop(); ms.checkWrite(err) {
			requireEqual(ms, e.exists(), ok)
			requireEqual(ms, ok, e.remove(name) == 1)
		}
	},
	"PopN": func(ms *modelState, s keyspace.Set, e *entry) {
		count := ms.drawCount()
		if names, err := s.PopN(count); ms.checkWrite(err) {
			requireEqual(ms, min(count, len(e.members)), len(names))
			requireEqual(ms, len(names), e.remove(names...))
		}
	},
	"Move": func(ms *modelState, s keyspace.Set, e *entry) {
		destination, name, target := ms.drawKey(object.TypeSet), ms.drawName(e), e
		if e.exists() {
			target = ms.getEntry(destination, object.TypeSet)
		}
		if moved, err := s.Move(destination, name); ms.checkWrite(err) {
			m := e.members[name]
			if requireEqual(ms, e.remove(name) == 1, moved); moved {
				target.members[name] = m
			}
		}
	},
	"Union":          combineSets(inUnion, keyspace.Set.Union),
	"Intersect":      combineSets(inIntersection, keyspace.Set.Intersect),
	"Diff":           combineSets(inDifference, keyspace.Set.Diff),
	"StoreUnion":     storeSets(inUnion, slices.Max, keyspace.Set.StoreUnion),
	"StoreIntersect": storeSets(inIntersection, slices.Min, keyspace.Set.StoreIntersect),
	"StoreDiff":      storeSets(inDifference, slices.Min, keyspace.Set.StoreDiff),
	"IntersectLen":   countSets(inIntersection, keyspace.Set.IntersectLen),

	"UnionLen":         countSets(inUnion, keyspace.Set.UnionLen),
	"DiffLen":          countSets(inDifference, keyspace.Set.DiffLen),
	"EstimateUnionLen": estimateUnionLen,
})
