// Package rankscan iterates over a sorted set whose scores change meanwhile.
//
// Resuming after the last score would repeat a member that moved forward and miss
// one that moved back. So each read starts at the first rank and is longer than the
// one before, until one covers the whole set. A loop that ends early reads little.
package rankscan

import (
	"iter"
	"math"
	"slices"
)

// Batches yields the entries of each read whose members no earlier read had. Every
// member that exists for the whole scan is yielded exactly once, and no other twice.
//
// readPrefix returns the first count entries atomically. Its error ends the loop.
func Batches[E any](readPrefix func(count int) ([]E, error), getMember func(E) string) iter.Seq2[[]E, error] {
	return func(yield func([]E, error) bool) {
		var visited []E
		for _, count := range [...]int{1 << 8, 1 << 12, 1 << 16, math.MaxInt} {
			prefix, err := readPrefix(count)
			if err != nil {
				yield(nil, err)
				return
			}
			isLast, start := len(prefix) < count, len(visited)
			visited = appendUnvisited(visited, prefix, getMember)
			if !yield(visited[start:], nil) || isLast {
				return
			}
		}
	}
}

// appendUnvisited may reuse the memory of prefix.
func appendUnvisited[E any](visited, prefix []E, getMember func(E) string) []E {
	isSameMember := func(a, b E) bool { return getMember(a) == getMember(b) }
	if len(prefix) >= len(visited) && slices.EqualFunc(visited, prefix[:len(visited)], isSameMember) {
		return prefix
	}
	members := make(map[string]bool, len(visited))
	for _, entry := range visited {
		members[getMember(entry)] = true
	}
	return append(visited, slices.DeleteFunc(prefix, func(entry E) bool { return members[getMember(entry)] })...)
}
