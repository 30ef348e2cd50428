package model_test

import (
	"cmp"
	"slices"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func (ms *modelState) drawSortOptions(e *entry) keyspace.SortOptions {
	ms.expectErrorIf(e.kind == object.TypeString || e.kind == object.TypeHash, keyspace.ErrWrongType)
	options := keyspace.SortOptions{Unsorted: ms.chanceOneIn(5), Alpha: !ms.chanceOneIn(3), Descending: ms.chanceOneIn(2)}
	if ms.chanceOneIn(3) {
		options.Offset, options.Count = drawOneOf(ms, 0, 1, 5), object.Some(ms.drawCount())
	}
	if !ms.hasDeclaredKeys && ms.chanceOneIn(2) {
		pattern := func() string { return drawOneOf(ms, "#", "str:*", "hash:*->a", "hash:*->1", "*", "no star") }
		options.By, options.Get = pattern(), drawSlice(ms, pattern)
	}
	return recordArgument(ms, options)
}

func (ms *modelState) lookupPattern(pattern, element string) object.Optional[string] {
	key, field, isField := strings.Cut(strings.Replace(pattern, "*", element, 1), "->")
	switch {
	case pattern == "#":
		return object.Some(element)
	case isField:
		return ms.peekEntry(key, object.TypeHash).getField(field)
	}
	return ms.peekEntry(key, object.TypeString).text
}

// computeSort returns the expected result of SORT. An unsorted set is in byte order, as with STORE.
func (ms *modelState) computeSort(e *entry, options keyspace.SortOptions) (results []object.Optional[string]) {
	elements := append(slices.Clone(e.list), mapSlice(e.sortByScore(), func(s object.Scored) string { return s.Member })...)
	if !options.Unsorted {
		weights := map[string]object.Optional[string]{}
		for _, element := range elements {
			weight := ms.lookupPattern(cmp.Or(options.By, "#"), element)
			ms.expectErrorIf(weight.OK && !options.Alpha && !decimalSyntax.MatchString(weight.Value), object.ErrNotFloat)
			if weights[element] = weight; weight.OK && options.Alpha {
				weights[element] = object.Some("+" + weight.Value) // sorts after missing weights
			}
		}
		slices.SortFunc(elements, func(a, b string) int {
			if options.Alpha {
				return cmp.Or(cmp.Compare(weights[a].Value, weights[b].Value), cmp.Compare(a, b))
			}
			return cmp.Or(cmp.Compare(parseFloat(weights[a].Value), parseFloat(weights[b].Value)), cmp.Compare(a, b))
		})
	}
	elements = sliceRange(orderFrom(object.End(options.Descending), elements), options.Offset, -1)
	if options.Count.OK {
		elements = takeFirst(elements, options.Count.Value)
	}
	for _, element := range elements {
		if len(options.Get) == 0 {
			results = append(results, object.Some(element))
		}
		for _, pattern := range options.Get {
			results = append(results, ms.lookupPattern(pattern, element))
		}
	}
	return results
}
