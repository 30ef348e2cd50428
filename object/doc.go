// Package object holds Redis's value types for use in one goroutine: the
// semantics of each operation, the choice of an encoding, and the memory report.
// Package keyspace shares the same types between goroutines, under keys.
//
// The types are [String], [Hash], [List], [Set], [ZSet], [Stream], [Array], [JSON],
// [TimeSeries] and [VectorSet]. A [Bitmap], a [HyperLogLog] and a [Bloom] are views of a
// String, and a [Geo] of a ZSet.
//
// # Encodings
//
// A value starts in a compact encoding and switches as elements arrive, at
// [Thresholds] that default to Redis's. Only a list switches back. The encoding
// changes cost and the order of unordered results, never a result.
//
//	String   int, embstr            raw
//	Hash     listpack(ex)           hashtable
//	List     listpack               quicklist
//	Set      intset, listpack(ex)   hashtable
//	ZSet     listpack(ex)           skiplist
//
// A Set whose encoding is hashtable keeps its canonical integers in sorted blocks
// ([LayoutIntBlocks]), where a lookup is O(1) for evenly distributed members and
// O(log n) at worst.
//
// A method's cost is given for the large encoding. A compact one is searched linearly, which
// its threshold bounds.
//
// # Conventions
//
// Zero values are empty and ready to use. A missing element gives false or an
// empty result, and a call that fails changes nothing. An index may be
// negative, to count from the end, and a range includes both of its ends.
//
// Arguments are copied. Results are safe to keep, except from a method whose name
// starts with View; the strings of one result may share 4 KiB.
//
// There is no lock and no clock: an operation that needs the time takes it as
// an argument. Any number of reads may run concurrently.
//
// The body of a loop over All or Backward may change the value, as with a Go map: each
// element that exists for the whole loop is yielded exactly once, one that is removed before
// it is reached is not, and one that is added may be. A List's loop reads a copy. The
// iterators whose names start with View copy nothing, and allow no change.
//
// # Marshaling
//
// Every type implements [encoding.BinaryMarshaler] and [json.Marshaler], and their
// inverses. The binary format holds a value's whole state, has a version and a
// checksum, and stays readable in later releases. Equal values may give different
// bytes. JSON holds only the elements, and returns [ErrNotUTF8] or [ErrLossyJSON]
// for a value that it would not reproduce exactly.
//
// Unmarshaling replaces the receiver's contents, and chooses the encoding by the
// receiver's thresholds. Invalid input returns [ErrCorrupt] and changes nothing; its
// cost in time and memory is bounded by its length. JSON's null changes nothing.
package object
