// Package pagealloc allocates blocks of 4 to 64 KiB outside the Go heap.
//
//	region, 2 to 64 MiB   | chunk 0 | chunk 1 | chunk 2 | chunk 3 |
//	                     /           \
//	chunk, 512 Units    | A A A A r r A A . . . . A A r r |
//	resident bitmap       0 0 0 0 1 1 0 0 0 0 0 0 0 0 1 1
//	released bitmap       0 0 0 0 0 0 0 0 1 1 1 1 0 0 0 0
//
//	A allocated    r free, still in RAM    . free, returned to the OS or untouched
//
// A block is a run of Units in one chunk. Alloc takes the first run of resident
// Units, or else the first run of free Units of either kind, or else maps a
// region. "First" is by the order in which regions were mapped, then by address.
// Trees over the chunks make Alloc and Free O(log chunks).
//
// Free releases memory to the OS when resident free memory exceeds 2.5 MiB plus
// 1/64 of the allocated bytes. Below that limit it makes no system call. On
// Linux, an Allocator that holds 4 MiB or more uses transparent huge pages for
// the chunks that have no released Unit.
//
// # Lifetime
//
// Memory stays mapped and readable while its Allocator is reachable, so a
// lock-free reader may read a freed block, and gets arbitrary bytes. All of it
// is unmapped once the Allocator is unreachable. A block does not keep its
// Allocator reachable: the caller must, until the last access to the block, with
// [runtime.KeepAlive] if necessary. Blocks must not hold Go pointers.
//
// The garbage collector does not count mapped bytes, so the package starts a
// collection when their process-wide total has doubled.
//
// All functions and methods are safe for concurrent use.
package pagealloc
