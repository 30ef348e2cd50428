// Package sortedset holds unique members, each with a score, and finds them by
// member, by score or by rank. They are ordered by score, and by their bytes
// where scores are equal.
//
// Each member is stored once, in a leaf of the list that package skiplist describes.
// A hash index beside the list holds no members and no pointers, only the number of
// each member's leaf. One byte of the hash, the tag, finds the member in both:
//
//	hash("ann") = 5c 1e 07 .. .. .. .. 9d
//	              `------'             `-- tag
//	index    ... | tag 9d, leaf 2 | ...
//	leaf 2   tags 41 9d c0 | 7 "cy" | 9 "ann" | 12 "bob" |
//
// A leaf stores its scores as differences from a base, and canonical integers and
// lower-case UUIDs in binary; see [Packing]. In a set of 100,000 or more, a member of
// 8 bytes takes 18 to 22 bytes with its integer score and about 25 with a fraction. A
// 7-digit ID with a small integer score takes about 13. The index grows and shrinks
// one small segment at a time, and both parts release memory as the set empties.
//
// A range is a pair of ranks: count the members before each bound with
// [Set.CountBelow], [Set.CountBefore] or [Set.CountBeforeMember], then walk it
// with [Set.Ascend] or [Set.Descend], or delete it with [Set.RemoveRanks].
//
// # Scores
//
// The infinities are scores like any other, and -0 is stored as 0. NaN is
// unordered: a write of NaN changes nothing, and no member is below it.
//
// # Ownership
//
// Members are copied on input and on output. The strings from one call may share
// allocations of up to 4 KiB. Methods named View return borrowed bytes instead:
// they must not be written to, and are valid until the next iteration or change.
//
// A set has no lock. Reads never write, so any number may run at once.
package sortedset
