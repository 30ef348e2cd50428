package keyspace

import (
	"iter"

	"github.com/minium/minium/object"
)

// iterationPageSize is how many elements an iterator fetches at a time.
const iterationPageSize = 256

// iteratePages yields the elements of one page after another, holding no lock in between.
// Start returns the function that fetches pages, with fresh state for each loop. An error is
// yielded last, with the zero element.
func iteratePages[T any](start func() (fetch func() (page []T, more bool, err error))) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for fetch, more := start(), true; more; {
			var page []T
			var err error
			if page, more, err = fetch(); err != nil {
				yield(*new(T), err)
				return
			}
			for _, element := range page {
				if !yield(element, nil) {
					return
				}
			}
		}
	}
}

// iterateScan yields the elements of a whole scan.
func iterateScan[T any](scan func(cursor uint64, options object.ScanOptions) ([]T, uint64, error)) iter.Seq2[T, error] {
	return iteratePages(func() func() ([]T, bool, error) {
		var cursor uint64
		return func() (page []T, more bool, err error) {
			page, cursor, err = scan(cursor, object.ScanOptions{Count: iterationPageSize})
			return page, cursor != 0, err
		}
	})
}
