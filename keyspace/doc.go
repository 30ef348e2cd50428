// Package keyspace is a concurrent map from keys to Redis's data types, in
// process: Redis 8.8's semantics as typed methods, with expiry and a memory limit.
//
//	db, err := keyspace.New(keyspace.Options{})
//	if err != nil {
//		return err
//	}
//	return db.Str("greeting").SetEx("hello", time.Hour)
//
// [DB] lists the data types and their methods.
//
// A handle such as db.Str("greeting") is a small value that names a key. Making
// one looks nothing up. Its methods are those of the same type in package
// [object], which also holds their options and results. A missing key reads as
// empty, the first write creates it, and a collection that is emptied is deleted.
//
// # Errors and ownership
//
// A missing key or element gives false or an empty result. A call that fails changes
// nothing. [errors.Is] matches its error with those of this package or of package object,
// and a [*KeyError] names the key. Arguments are copied, and results are safe to keep.
//
// # Concurrency
//
// Every method is atomic, those on several keys too, and [DB.Atomic] joins calls
// into one transaction. A read of a string of up to 8 KiB or of a small collection
// takes no lock, and readers of a large value run in parallel. A short write locks
// one of up to 64 shards. Anything longer locks only its keys, so only callers of
// those same keys wait.
//
// Iterators hold no lock while the loop's body runs, so the body may write. A
// method that returns a slice gives one consistent view.
//
// # Time
//
// Deadlines are kept to the millisecond. An expired key or element is never
// returned, and a timer frees those that are not accessed. No background goroutine
// runs: a DB needs no Close, and works under [testing/synctest].
//
// # Memory
//
// Past its first 4 MiB, a DB keeps small values in memory that it maps outside the
// Go heap, so the collector neither scans them nor lets garbage grow in proportion
// to them. That memory is unmapped once the DB is unreachable.
package keyspace
