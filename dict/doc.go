// Package dict is a hash table from strings to strings that keeps its entries in a few
// large byte slices. An entry costs three to eight bytes beyond its text, and gives the
// garbage collector nothing to trace. Point operations take O(1).
//
// [Dict.Get], [Dict.GetEach], [Dict.All], [Dict.Scan] and [Dict.Random] return borrowed
// bytes: they are valid until the next write, must not be modified, and must not be
// passed to a write. Those of [Dict.ViewAll] and its variants are valid for one iteration only.
// [Dict.AppendValue] and the methods that return strings copy. Reads never write, so any
// number may run concurrently; a write needs exclusive access.
//
// # Layouts
//
// A directory maps the top bits of a key's hash to a segment, and each segment has one of
// two layouts. An arena of up to 32 KiB holds entries of any size, under an index of 16-bit
// offsets. A deleted entry leaves a gap until the arena is compacted. A key or value longer
// than 511 bytes is spilled to an allocation of its own.
//
//	index   │ 8 offsets │ 8 tags │ 8 offsets │ 8 tags │ ...
//	          │
//	          ▼
//	arena   0d 61 6e 6e 37 │ c4 .. .. .. │ 0c 62 6f 62
//	        "ann" = "7"    │ a gap of 4  │ "bob" = ""
//
// Entries that have nearly one short width are stored in inline slots, which need no
// offsets. If all have the same lengths they need no headers either.
//
//	tags    │ 9a       │ 00       │ 3c       │ ...
//	slots   │ 62 6f 62 │ .. .. .. │ 61 6e 6e │ ...
//
// A segment uses inline slots only if they take less memory than an arena. A few entries
// that do not fit go to an overflow arena; more widen the slots or convert that one segment
// to an arena. The choice is made again when the segment splits, merges or doubles in length.
//
// In both layouts, canonical integers and lower-case UUIDs are packed: stored in binary,
// and returned as the same text. [Options] tunes or disables inline slots and packing.
//
// A full segment splits in two, and two that are nearly empty merge. No operation except
// [Dict.Grow] and [Dict.Shrink] rebuilds more than a few segments, so none pauses for
// long, and memory is released as entries are deleted.
package dict
