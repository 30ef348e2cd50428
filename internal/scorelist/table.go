package scorelist

import (
	"math/bits"

	"github.com/minium/minium/internal/alloc"
)

// A table is a slice whose capacity follows its length, up and down.

// push appends to a table, which grows by a quarter where append would double it.
func push[T any](table []T, item T) []T {
	if len(table) == cap(table) {
		table = withHeadroom(table)
	}
	return append(table, item)
}

// swapRemove puts the last item of a table in place of item i.
func swapRemove[T any](table []T, i uint32) []T {
	last := len(table) - 1
	table[i] = table[last]
	clear(table[last:])
	table = table[:last]
	switch {
	case last == 0:
		return nil
	case last+2 < cap(table)*2/3:
		return withHeadroom(table)
	}
	return table
}

func withHeadroom[T any](table []T) []T {
	n := len(table)
	return append(make([]T, 0, n+max(n/4, bits.Len(uint(n/2)), 1)), table...)
}

func exactCopy[T any](table []T) []T { return append(make([]T, 0, len(table)), table...) }

func cloneEach(table [][]byte) [][]byte {
	table = exactCopy(table)
	for i, data := range table {
		table[i] = alloc.Clone(data)
	}
	return table
}
