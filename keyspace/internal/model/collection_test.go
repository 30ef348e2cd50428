package model_test

import (
	"iter"
	"path"
	"slices"

	"github.com/minium/minium/object"
)

// namedCollection has the methods common to hashes, sets and sorted sets.
type namedCollection[R any] interface {
	Len() (int, error)
	Has(name string) (bool, error)
	Remove(names ...string) (int, error)
	Scan(cursor uint64, options object.ScanOptions) ([]R, uint64, error)
	All() iter.Seq2[R, error]
	Random() (R, bool, error)
	Sample(count int) ([]R, error)
	Draw(count int) ([]R, error)
}

func matchesPattern(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // every pattern is valid
	return ok || pattern == ""
}

// withCollectionCalls adds the calls of namedCollection to calls. result converts a member to the type
// that those calls return.
func withCollectionCalls[H namedCollection[R], R comparable](result func(name string, m member) R,
	calls map[string]func(*modelState, H, *entry),
) map[string]func(*modelState, H, *entry) {
	results := func(e *entry, pattern string) (all []R) {
		for name, m := range e.members {
			if matchesPattern(pattern, name) {
				all = append(all, result(name, m))
			}
		}
		return all
	}
	calls["Len"] = func(ms *modelState, h H, e *entry) {
		if n, err := h.Len(); ms.checkRead(err) {
			requireEqual(ms, len(e.members), n)
		}
	}
	calls["Has"] = func(ms *modelState, h H, e *entry) {
		name := ms.drawName(e)
		if ok, err := h.Has(name); ms.checkRead(err) {
			requireEqual(ms, e.has(name), ok)
		}
	}
	calls["Remove"] = func(ms *modelState, h H, e *entry) {
		names := ms.drawNames(e)
		if removed, err := h.Remove(names...); ms.checkWrite(err) {
			requireEqual(ms, e.remove(names...), removed)
		}
	}
	calls["Scan"] = func(ms *modelState, h H, e *entry) {
		options := object.ScanOptions{Count: ms.drawIndex(), Match: ms.drawPattern()}
		var seen []R
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			step, next, err := h.Scan(cursor, options)
			ms.checkRead(err)
			seen, cursor = append(seen, step...), next
		}
		requireSameElements(ms, results(e, options.Match), seen)
	}
	calls["All"] = func(ms *modelState, h H, e *entry) {
		if seen, err := collectSeq(h.All()); ms.checkRead(err) {
			requireSameElements(ms, results(e, ""), seen)
		}
	}
	calls["Random"] = func(ms *modelState, h H, e *entry) {
		if picked, ok, err := h.Random(); ms.checkRead(err) {
			requireEqual(ms, e.exists(), ok)
			requireEqual(ms, ok, slices.Contains(results(e, ""), picked))
		}
	}
	calls["Sample"] = func(ms *modelState, h H, e *entry) {
		count := ms.drawCount()
		if picked, err := h.Sample(count); ms.checkRead(err) {
			requireEqual(ms, min(count, len(e.members)), len(picked))
			requireSubset(ms, results(e, ""), picked)
		}
	}
	calls["Draw"] = func(ms *modelState, h H, e *entry) {
		count := ms.drawCount()
		ms.expectErrorIf(count > object.MaxLen && e.exists(), object.ErrTooLarge)
		if drawn, err := h.Draw(count); ms.checkRead(err) {
			requireEqual(ms, count*min(len(e.members), 1), len(drawn))
			all := results(e, "")
			for _, picked := range takeFirst(drawn, 20) {
				requireEqual(ms, true, slices.Contains(all, picked))
			}
		}
	}
	return calls
}
