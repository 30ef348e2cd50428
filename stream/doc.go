// Package stream is an append-only log with consumer groups: Redis's stream,
// with the same rules, as a Go value.
//
// # Entries
//
// An entry is an [ID] and a list of names and values. Entries are stored in
// blocks of about a hundred, and a sorted directory indexes the blocks. A block
// stores the names of its first entry once, and each ID as a step from the one
// before. Here are 5-0 {t: ok}, 5-1 {t: 21} and 7-0 {rh: 9}:
//
//	01 02 74 | 04   04 6f 6b | 00    03 15 | 07         01 04 72 68 03 09
//	name "t" | +1ms "ok"     | +1seq 21    | +2ms, own  1 pair: "rh", 9
//
// So an entry with the shared names costs its values, a byte for each, and a
// byte or two for its ID. A value that is an integer takes one to eight bytes.
// Deleting an entry closes the gap and frees the memory.
//
// # Compression
//
// All but the newest blocks are compressed if that saves a quarter of their memory; see
// [Limits]. A read of a compressed block decodes it into pooled scratch memory, where the
// next read usually finds it. Deleting from a block decompresses it, and the eight blocks
// edited last stay uncompressed.
//
// # Groups
//
// A [Group] delivers each entry to one consumer. The ID is then pending until it
// is acknowledged. If the consumer fails, another can claim it:
//
//	         Read               Ack
//	unread -------> pending ----------> done
//	                 |   ^
//	         Release v   | Claim, AutoClaim, Read with Claim
//	                released
//
// Pending IDs are indexed by ID, by time of delivery and by consumer. Each index has
// sorted pages that store small offsets from a base, so a pending ID takes
// 24 bytes or less in all. Acknowledging and claiming are O(log n).
//
// # Time and concurrency
//
// The package never reads a clock: a method that needs the time takes it, and
// keeps it to the millisecond. Any number of goroutines may read a stream that
// none is changing. Reading through a group changes it.
//
// Arguments are copied. Results are copies too, unless the method's name says View.
package stream
