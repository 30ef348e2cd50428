// Package intblock is a sorted set of int64 that takes one to nine bytes for each
// member, depending on how close the members are.
//
// Members are stored in blocks. A block has a base, and holds each member as its
// offset from the base, in the fewest whole bytes that fit the largest offset. Up to
// 128 consecutive blocks form a page, and share one pointer-free allocation:
//
//	Set.pages      page.blocks                   page.data
//	base 1000 ───▶ base 1000, width 1, count 3 ─▶ 00 07 2a .. ..
//	base 9000      base 4000, width 2, count 2 ─▶ 00 00 10 02 .. ..
//
// One allocation for each block would leave the heap's spans half empty as the blocks
// grow. In a page, the free bytes are spread between the blocks, so that an insert
// usually moves only part of one block.
//
// A look-up finds its page and then its block through a table that divides the range of
// their bases into equal slots. In the block it interpolates, and searches 16 offsets around
// the estimate. Unevenly distributed members cost a binary search at each level instead.
//
// Blocks and pages split when they are full and merge when they are nearly empty. A
// write of one member copies at most two pages and the list of pages, which has one
// entry for about 8,000 members.
//
// Reads never write, so any number may run at once; a write must run alone.
package intblock
