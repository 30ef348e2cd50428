package keyspace

import "github.com/minium/minium/object"

// Counts describe some keys, and what has happened to such keys since [New].
type Counts struct {
	Keys int64
	// Bytes is live heap and mapped memory. For one type it omits the free space
	// in pages and in the index.
	Bytes int64
	// Hits and Misses count reads of keys that exist and that do not.
	Hits, Misses           int64
	Evictions, Expirations int64
}

// Stats describe a keyspace. They marshal to JSON, as package expvar needs.
type Stats struct {
	Counts
	// MappedBytes is the part of Bytes that is outside the Go heap, where GOMEMLIMIT and
	// heap profiles do not see it.
	MappedBytes  int64
	MaxBytes     int64
	PinnedKeys   int64
	ExpiringKeys int64
	// KeysWithExpiringFields counts the collections in which an element has a deadline.
	KeysWithExpiringFields int64
	Blocked                int64 // callers that wait for a key to change
	BlockedKeys            int64 // keys that they wait for

	// Changes rises with every write, expiry and eviction, so it tells whether to save.
	Changes       int64
	RefusedWrites int64 // those that got ErrFull
	ExpiredFields int64 // elements that have been freed at their own deadline

	Types map[object.Type]Counts
}

// Stats returns the keyspace's counters. It does not wait for Atomics, and counts
// an expired key until that is freed. INFO, O(shards).
func (db *DB) Stats() Stats {
	raw := db.store.Stats()
	stats := Stats{
		Counts: Counts{Bytes: raw.Bytes}, MappedBytes: raw.MappedBytes, MaxBytes: db.MaxBytes(),
		ExpiringKeys: raw.ExpiringKeys, KeysWithExpiringFields: raw.KeysWithExpiringFields,
		PinnedKeys: raw.PinnedKeys, Blocked: raw.Blocked, BlockedKeys: raw.BlockedKeys,
		Changes: raw.Changes, RefusedWrites: raw.RefusedWrites, ExpiredFields: raw.ExpiredFields,
		Types: map[object.Type]Counts{},
	}
	for t := range object.Type(object.TypeCount) {
		counts := Counts(raw.Types[t])
		stats.Keys += counts.Keys
		stats.Hits += counts.Hits
		stats.Misses += counts.Misses
		stats.Evictions += counts.Evictions
		stats.Expirations += counts.Expirations
		if t != object.TypeNone && counts != (Counts{}) {
			stats.Types[t] = counts
		}
	}
	return stats
}
