// Package scorelist is the counted skip list behind packages skiplist and sortedset.
// Package skiplist describes its levels; this one adds what an external index needs.
//
// A leaf is one pointer-free block of rows, each a score and a member. Every block has
// its own format, chosen from its rows when it is created, split, merged or shrunk:
//
//   - A score is the difference from the block's base score, in 0 to 8 bytes.
//   - Members are binary if all are canonical integers, or all are lower-case UUIDs.
//   - Rows of one size have no offsets.
//
// An entry that the format cannot represent widens that one block. No insertion narrows
// a format, so adding and removing an outlier does not convert a block back and forth.
//
// A list cannot find a member without its score. An owner that needs to records each
// member's [Leaf], edits by [Pos], and passes a [MoveFunc] to learn of entries that
// change leaves.
//
// Reads never write, so any number may run concurrently.
package scorelist
