package rdb

import "time"

// A Report says what a load or a save did.
type Report struct {
	Version Version
	Time    time.Time // of the snapshot; a file gives it to the second, or not at all
	Server  string    // that wrote the file, such as "Redis 8.8.0", if it says so
	Bytes   int64
	Keys    int // loaded or saved

	// A load omits what has expired. A hash with no field left counts as a key.
	ExpiredKeys, ExpiredFields int
	// EmptyKeys counts the collections with no element, which old servers could write.
	// A load skips them, as Redis does.
	EmptyKeys int
	// Evicted counts the evictable keys that a load omitted to keep within MaxBytes.
	Evicted int
	Skipped Skipped
}

// Skipped counts what a load omitted because its options said so.
type Skipped struct {
	OtherDatabases int // keys
	ModuleKeys     int
	// UnsupportedKeys counts Valkey's path hashes, and Roaring bitmaps of more than 512 MiB.
	UnsupportedKeys int
	ModuleData      int // records that are not keys: a module's own state, or a key's metadata
	Functions       int // libraries
	Overflow        int // keys that did not fit within MaxBytes
}

// Progress reports the progress of a load or a save.
type Progress struct {
	Bytes int64
	Keys  int
	// ExpectedKeys is about how many keys there will be, or zero if a file does not say.
	ExpectedKeys int
}
