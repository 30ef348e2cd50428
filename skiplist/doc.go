// Package skiplist keeps pairs of a score and a member in order, and finds
// them by value or by rank in O(log n). Entries are ordered by score, and by
// the bytes of the member where scores are equal.
//
// A classic skip list has a node for each entry, which costs some 85 bytes and
// a cache miss at every step. This one has wide nodes, which makes it a close
// relative of a counted B+ tree. A leaf packs up to 63 entries into one slice
// without pointers. Each level above has a bound and a count for every node of
// the level below, and a search skips whole nodes by either:
//
//	level 1   | bound -, count 3        | bound 7 "c", count 2 |
//	               |                         |
//	leaves    | 1 "x" | 4 "a" | 7 "bob" |  | 7 "cy" | 9 "ann" |
//
// A node splits when it is full, and not at random, so the costs hold for the worst
// case. A bound keeps only as much of a member as it takes to separate two leaves.
// Entries that arrive in ascending or descending order produce full leaves; sparse
// neighbours merge, and release their memory. The leaves of a large list share slabs
// and are found by number, so that the collector has no pointer to follow for each.
//
// A leaf stores its scores as differences from a base, in as few bytes as they need.
// If all its members are canonical integers, or all are lower-case UUIDs, it stores
// them in binary. Neither changes the order, and every member is returned byte for byte.
//
// # Scores
//
// The infinities are scores like any other, and -0 is stored as 0. NaN is
// unordered: it is never stored or found, and no entry is below it.
//
// # Ownership
//
// Members are copied on input and on output. The strings that one loop yields may
// share allocations of up to 4 KiB. Methods named View yield borrowed bytes instead:
// they must not be written to, and are valid until the next iteration or change.
//
// A list has no lock. Reads never write, so any number may run at once.
//
// A list cannot find a member without its score; package sortedset can.
package skiplist
