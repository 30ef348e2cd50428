// Package sparse maps 64-bit indexes to strings, in order, in memory
// proportional to the number of elements and not to the highest index.
//
// It is a radix tree that takes six bits of the index at each level. A node keeps only the
// children that exist, and finds one by counting the bits below it in a bitmap. A level
// with a single child is omitted, so the elements at 0, 2 and 2^40 take three nodes:
//
//	branch   base 0, 2^36 indexes a slot, slots 0 and 16
//	  slice  base 0, slots 0 and 2      02 00 05 00 | 68 69 79 6f 75
//	  slice  base 2^40, slot 0          ends        | "hi", "you"
//
// The lowest level is the slice: 64 neighbouring indexes whose values share one
// allocation, after a table of end offsets. A value over 255 bytes is stored in
// a child node of its own, so an edit moves at most 16 KiB. Removing a value
// moves nothing until a third of its slice's allocation is unused.
//
// A look-up visits at most eleven levels, and four among a million neighbours.
// Nothing is ever rebalanced. Reads never write, so any number may run at once.
package sparse
