// Package seqtest is a model of the list structures on a slice of strings, for
// the tests that compare them.
package seqtest

import "slices"

// Indexes returns the index of each element that equals value.
func Indexes(all []string, value string) (indexes []int) {
	for i, text := range all {
		if text == value {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Remove removes the first limit elements that equal value, or the last, and
// returns how many there were.
func Remove(all *[]string, value string, limit int, backward bool) int {
	matches := Indexes(*all, value)
	n := min(max(limit, 0), len(matches))
	if backward {
		matches = matches[len(matches)-n:]
	}
	for _, i := range slices.Backward(matches[:n]) {
		*all = slices.Delete(*all, i, i+1)
	}
	return n
}
