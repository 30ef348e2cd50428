// Package cacheformat defines the strings that package cache stores, for it and
// for package rdb. The comment of package cache shows each kind.
package cacheformat

const (
	// Marker begins every entry that is not a plain value. No UTF-8 text begins with it.
	Marker = "\xff\x00mc"
	// Miss is a cached miss.
	Miss = Marker + "m"
	// NilBytes is a nil byte slice, which would otherwise equal an empty one.
	NilBytes = Marker + "n"
	// ValuePrefix precedes a value that itself begins with [Marker].
	ValuePrefix = Marker + "v"
	// TTLPrefix precedes a TTL, as 8 big-endian bytes of nanoseconds, and another entry.
	TTLPrefix = Marker + "t"
	// HeaderPrefix precedes an encoded [Header] and another entry.
	HeaderPrefix = Marker + "h"
	// CBORPrefix precedes a 4-byte hash of a Go type's structure, and a value of it in CBOR.
	CBORPrefix = Marker + "b"
	// CompressedPrefix precedes an S2 block, which holds what a codec wrote.
	CompressedPrefix = Marker + "z"

	leasePrefix     = Marker + "l"
	leaseTokenBytes = 12
)

// IsLease reports whether value is a lease: the placeholder that the first release
// stored, with no TTL, under a key that was loading. Its snapshots may contain some.
func IsLease[T string | []byte](value T) bool {
	return len(value) == len(leasePrefix)+leaseTokenBytes && string(value[:len(leasePrefix)]) == leasePrefix
}
