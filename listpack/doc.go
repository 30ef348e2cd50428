// Package listpack packs short strings and integers into one byte slice, in
// the format that Redis uses for its small collections and in its files.
//
//	0d 00 00 00 | 02 00 | 82 68 69 03   | 07 01      | ff
//	total bytes | count | "hi", backlen | 7, backlen | end
//
// An entry is a head, which gives its kind and length, then its data, then a
// back-length, which lets a reader walk from the end. Text that is the canonical form
// of an int64 ("7", but not "07" or "+7") is stored as the narrowest integer. So
// every value has one encoding, and a search compares bytes without decoding them.
//
// [Pack.Get], [Pack.Index], [Pack.Values] and the pops work with indexes and strings.
// Editing in the middle takes a [Pos], from [Pack.Seek] or [Pack.Find], so that a
// search and its edit walk the entries only once.
//
// # Costs
//
// Reaching an element by index or by value walks the entries. An edit moves the entries on one
// side of it, the shorter side if it has free capacity. Edits at either end take amortized
// constant time. A pack grows by about a tenth, and shrinks when a third of it is unused.
//
// # Ownership
//
// Values are copied in, and must not be views of the pack that they go into.
// An [Elem] and the result of [Pack.Bytes] are views, valid until the next
// edit; a string is always a copy. Reads never write, so any number may run at
// once; an edit needs exclusive access.
//
// # Limits
//
// The format's 32-bit length allows 4 GiB. A Pack stops at [MaxSize], half of
// that, so that its positions fit an int on every platform. An edit that would
// exceed it reports false and changes nothing.
package listpack
