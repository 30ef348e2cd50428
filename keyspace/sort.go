package keyspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// SortOptions configure [Key.Sort]. The zero value sorts the elements as numbers.
//
// A pattern names a key for each element, which replaces its first *.
// "weight:*" reads a string, "user:*->age" a hash's field, and "#" is the
// element itself. With patterns a sort may read any key, so it blocks every
// other caller, and in a Tx it needs [DB.AtomicAll].
type SortOptions struct {
	By         string   // a pattern for what to sort by; what is missing sorts as zero, or first
	Get        []string // patterns for what to return in place of each element
	Unsorted   bool     // keep the value's own order (BY nosort)
	Alpha      bool     // compare bytes, not numbers
	Descending bool
	Offset     int                  // elements to skip
	Count      object.Optional[int] // the most elements to keep
}

func (o *SortOptions) readsOtherKeys() bool {
	hasStar := func(pattern string) bool { return strings.Contains(pattern, "*") }
	return !o.Unsorted && hasStar(o.By) || slices.ContainsFunc(o.Get, hasStar)
}

// Sort returns the elements of a list, set or sorted set in order. Only a
// pattern can give a result that is missing. SORT_RO, O(n log n).
func (k Key) Sort(options SortOptions) (results []object.Optional[string], err error) {
	err = k.withSortKeys(store.Shared, []string{k.key}, &options, func(tx Scope) (err error) {
		results, err = sortKey(tx, k.key, options)
		return err
	})
	return results, err
}

// StoreSort replaces the key, whatever it held, by a list of the results of
// sorting source, with "" for a missing one. It returns the list's length. An
// unsorted set is stored in byte order. SORT STORE, O(n log n).
func (l List) StoreSort(source string, options SortOptions) (n int, err error) {
	err = l.withSortKeys(store.Exclusive, []string{source, l.key}, &options, func(tx Scope) (err error) {
		if options.Unsorted && tx.Key(source).Type() == object.TypeSet {
			options.Unsorted, options.By, options.Alpha = false, "", true
		}
		command := storeCommand{"SORT", "sortstore", object.TypeList, []string{source}}
		n, err = fillAndStore(tx.Key(l.key), command, func(tx Scope, list *object.List) error {
			results, err := sortKey(tx, source, options)
			for _, result := range results {
				_, _ = list.PushBack(result.Value) // it was stored, so it is not too large
			}
			return err
		})
		return err
	})
	return n, err
}

func (h handle) withSortKeys(mode store.LockMode, keys []string, options *SortOptions, fn func(tx Scope) error) error {
	if options.Offset < 0 || options.Count.Value < 0 {
		return newKeyError(keys[0], fmt.Errorf("%w: SortOptions.Offset is %d and Count %d, and neither may be negative",
			object.ErrArgument, options.Offset, options.Count.Value))
	}
	if options.readsOtherKeys() {
		return h.scope.withAllKeys("SORT", keys, fn)
	}
	return h.scope.withKeys("SORT", mode, keys, fn)
}

func sortKey(tx Scope, key string, options SortOptions) ([]object.Optional[string], error) {
	e, err := tx.engine.Borrow(key, object.TypeNone)
	if err != nil || !e.Exists() {
		return nil, err
	}
	var elements []string
	switch value := e.Value.(type) {
	case *object.List:
		elements = value.Range(0, -1)
	case *object.Set:
		elements = value.Members()
	case *object.ZSet:
		for member := range value.All() {
			elements = append(elements, member)
		}
	default:
		return nil, newWrongTypeError(key, e.Type, object.TypeList)
	}

	if !options.Unsorted {
		if elements, err = sortElements(tx, elements, options); err != nil {
			return nil, newKeyError(key, err)
		}
	} else if options.Descending && e.Type != object.TypeSet {
		slices.Reverse(elements)
	}
	elements = elements[min(options.Offset, len(elements)):]
	if options.Count.OK {
		elements = elements[:min(options.Count.Value, len(elements))]
	}

	patterns := options.Get
	if len(patterns) == 0 {
		patterns = []string{"#"}
	}
	results := slices.Grow([]object.Optional[string](nil), len(elements))
	bytes := int64(0)
	for _, element := range elements {
		for _, pattern := range patterns {
			result := resolvePattern(tx, pattern, element)
			bytes += int64(len(result.Value)) + 3*store.ElementOverhead
			if len(options.Get) > 0 && bytes > object.MaxLen {
				return nil, newKeyError(key, fmt.Errorf("the results are %w", object.ErrTooLarge))
			}
			results = append(results, result)
		}
	}
	return results, nil
}

// A sortRow is an element with what it is sorted by.
type sortRow struct {
	element, text string
	number        float64 // with Alpha, -1 if the text is missing
}

// compare orders rows by their weights, and by their bytes where those tie.
func (a sortRow) compare(b sortRow) int {
	if a.number != b.number {
		return cmp.Compare(a.number, b.number)
	}
	if order := strings.Compare(a.text, b.text); order != 0 {
		return order
	}
	return strings.Compare(a.element, b.element)
}

// sortElements sorts elements in place, as far as the offset and the count reach, and
// returns that part. It keeps at most twice as many rows: when they are full it
// drops the worse half, and from then on skips all that are no better.
func sortElements(tx Scope, elements []string, options SortOptions) ([]string, error) {
	compare, keptCount := sortRow.compare, len(elements)
	if options.Descending {
		compare = func(a, b sortRow) int { return b.compare(a) }
	}
	if options.Count.OK {
		keptCount = min(max(min(options.Offset, keptCount)+min(options.Count.Value, keptCount), 1), keptCount)
	}
	rows, isTruncated := make([]sortRow, 0, min(2*keptCount, len(elements))), false
	for _, element := range elements {
		row, err := buildSortRow(tx, element, &options)
		if err != nil {
			return nil, err
		}
		if len(rows) == cap(rows) {
			slices.SortFunc(rows, compare)
			rows, isTruncated = rows[:keptCount], true
		}
		if !isTruncated || compare(row, rows[keptCount-1]) < 0 {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, compare)
	for i, row := range rows[:keptCount] {
		elements[i] = row.element
	}
	return elements[:keptCount], nil
}

func buildSortRow(tx Scope, element string, options *SortOptions) (sortRow, error) {
	row := sortRow{element: element}
	switch weight := resolvePattern(tx, cmp.Or(options.By, "#"), element); {
	case options.Alpha && !weight.OK:
		row.number = -1
	case options.Alpha:
		row.text = weight.Value
	case weight.OK:
		var ok bool
		if row.number, ok = number.ParseSortWeight(weight.Value); !ok {
			return row, fmt.Errorf("sorting by %.40q: %w", weight.Value, object.ErrNotFloat)
		}
	}
	return row, nil
}

// resolvePattern returns what a pattern names for an element. A key of another type counts as missing.
func resolvePattern(tx Scope, pattern, element string) (result object.Optional[string]) {
	if pattern == "#" {
		return object.Some(element)
	}
	prefix, suffix, ok := strings.Cut(pattern, "*")
	if !ok {
		return result
	}
	if keyEnd, field, _ := strings.Cut(suffix, "->"); field != "" {
		result.Value, result.OK, _ = tx.Hash(prefix + element + keyEnd).Get(field)
	} else {
		result.Value, result.OK, _ = tx.Str(prefix + element + suffix).Get()
	}
	return result
}
