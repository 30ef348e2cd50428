// Package minium is Redis's data types as a Go library: in process, with the
// semantics of Redis 8.8, a memory limit and snapshots. This package holds only
// the overview. Most programs start at keyspace, and the manual at README.md.
//
//	resp   rdb   cache             Redis clients, Redis files, a typed read-through cache
//	    keyspace                   the concurrent API: one handle for each type, transactions, events
//	 internal/store                the engine: pages, key locks, expiry, eviction, waiters
//	     object                    the value types: meaning, encoding, memory report
//	quicklist  sortedset  stream   structures built from the layer below
//	listpack  intset  dict  skiplist
//
// Imports point down. The packages below the store have no lock, clock or
// goroutine, and each works alone. The entry points are:
//
//   - [github.com/minium/minium/keyspace] is a database that is safe for concurrent use.
//   - [github.com/minium/minium/object] has the same types for one goroutine.
//   - [github.com/minium/minium/cache] caches Go values, and loads those that are missing.
//   - [github.com/minium/minium/resp] runs go-redis or rueidis with no socket.
//   - [github.com/minium/minium/rdb] saves and loads snapshots in Redis's format.
//   - [github.com/minium/minium/metrics] reports to Prometheus.
package minium
