// Package rdb saves and loads a keyspace in RDB, the format of Redis's snapshots.
//
//	REDIS0011 | fa ctime ... fa minium-max-bytes ... | fe 00 | fb 01 00 | 00 01 6b 01 76 | ff  | 8 bytes
//	version   | auxiliary fields                     | db 0  | 1 key    | string "k" "v" | end | checksum
//
// [Open] keeps a keyspace in a file across restarts. [SaveFile] and [LoadFile] save and
// load once, [Save] and [Load] do so for any other medium, and [SaveDatabases] and
// [LoadDatabases] for several keyspaces. A [Reader] yields keys one by one, for merging.
// [Dump], [Restore] and [RestoreKey] move a single value.
//
// # Versions
//
// It reads every version up to 17, and Valkey 9's, compressed too. By default it writes
// the lowest [Version] that holds the data. That is 11, which Redis from 7.2 on and every
// Valkey read, unless the data needs a later one. JSON, time series and vector sets are
// stored as the data of Redis's modules, and a server needs the module to load them.
//
// # Marks
//
// A file keeps which keys are evictable or pinned, and the limit under which it was
// saved, in auxiliary fields that Redis and Valkey ignore.
//
// # Skipped data
//
// A load omits what has expired, empty collections and evictable keys that do
// not fit, and counts them. A file always loads under the limit that saved it. All
// else that a keyspace cannot hold is an error, which names the option that skips
// it: a second database, the data of other modules, Lua functions, unsupported types,
// and keys beyond MaxBytes. A server's eviction and cluster metadata is skipped.
//
// # Untrusted input
//
// Every value is checked, semantically too, and an [Error] has the offset at which reading
// stopped. Memory is proportional to the bytes actually read, or that they decompress to,
// and not to the lengths that they declare. What they expand to is bounded by
// [ReadOptions.MaxExpansion].
package rdb
