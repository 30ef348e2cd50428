// Package hashtab holds the parts of a hash table that grows and shrinks one
// small segment at a time (extendible hashing). Packages dict and sortedset
// each add their own storage to them, and the store's index uses the directory.
//
// A hash is used from both ends:
//
//	| directory slot | home group |   ...   | tag |
//	63                                      7     0
//
// A [Directory] maps the top bits to a segment, which owns a [Span] of hashes.
// The segment's [Index] maps the next bits to a group of eight slots, and
// compares their eight tags in one word. Segments and groups are both stored in
// hash order, so a hash is a scan cursor that stays valid across resizing.
package hashtab
