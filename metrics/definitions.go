package metrics

import (
	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
)

// As is the convention of Prometheus, a metric is a counter if its name ends in "_total".

var keyspaceMetrics = []definition[keyspace.Stats]{
	{"minium_keyspace_memory_bytes", "Memory held, on the Go heap and mapped.",
		func(s keyspace.Stats) float64 { return float64(s.Bytes) }},
	{"minium_keyspace_mapped_bytes", "Memory held outside the Go heap.",
		func(s keyspace.Stats) float64 { return float64(s.MappedBytes) }},
	{"minium_keyspace_max_bytes", "The memory limit, or 0 if there is none.",
		func(s keyspace.Stats) float64 { return float64(s.MaxBytes) }},
	{"minium_keyspace_expiring_keys", "Keys that have a TTL.",
		func(s keyspace.Stats) float64 { return float64(s.ExpiringKeys) }},
	{"minium_keyspace_keys_with_expiring_fields", "Collections in which an element has a TTL.",
		func(s keyspace.Stats) float64 { return float64(s.KeysWithExpiringFields) }},
	{"minium_keyspace_blocked_callers", "Callers that wait for a key to change.",
		func(s keyspace.Stats) float64 { return float64(s.Blocked) }},
	{"minium_keyspace_blocked_keys", "Keys that callers wait for.",
		func(s keyspace.Stats) float64 { return float64(s.BlockedKeys) }},
	{"minium_keyspace_hits_total", "Reads of keys that exist.",
		func(s keyspace.Stats) float64 { return float64(s.Hits) }},
	{"minium_keyspace_misses_total", "Reads of keys that do not exist.",
		func(s keyspace.Stats) float64 { return float64(s.Misses) }},
	{"minium_keyspace_changes_total", "Writes, expirations and evictions.",
		func(s keyspace.Stats) float64 { return float64(s.Changes) }},
	{"minium_keyspace_refused_writes_total", "Writes refused at the memory limit.",
		func(s keyspace.Stats) float64 { return float64(s.RefusedWrites) }},
	{"minium_keyspace_expired_fields_total", "Elements removed at their own deadline.",
		func(s keyspace.Stats) float64 { return float64(s.ExpiredFields) }},
}

var typeMetrics = []definition[keyspace.Counts]{
	{"minium_keyspace_keys", "Keys of each type.",
		func(s keyspace.Counts) float64 { return float64(s.Keys) }},
	{"minium_keyspace_data_bytes", "Memory of the keys and values of each type, without free space.",
		func(s keyspace.Counts) float64 { return float64(s.Bytes) }},
	{"minium_keyspace_evictions_total", "Keys evicted at the memory limit.",
		func(s keyspace.Counts) float64 { return float64(s.Evictions) }},
	{"minium_keyspace_expirations_total", "Keys removed at their deadline.",
		func(s keyspace.Counts) float64 { return float64(s.Expirations) }},
}

var cacheMetrics = []definition[cache.Stats]{
	{"minium_cache_hits_total", "Keys answered from the cache, cached misses included.",
		func(s cache.Stats) float64 { return float64(s.Hits) }},
	{"minium_cache_misses_total", "Keys that were not cached.",
		func(s cache.Stats) float64 { return float64(s.Misses) }},
	{"minium_cache_loads_total", "Calls of a loader, refreshes included.",
		func(s cache.Stats) float64 { return float64(s.Loads) }},
	{"minium_cache_load_failures_total", "Calls of a loader that failed or timed out.",
		func(s cache.Stats) float64 { return float64(s.Failures) }},
	{"minium_cache_refreshes_total", "Keys reloaded in the background.",
		func(s cache.Stats) float64 { return float64(s.Refreshes) }},
	{"minium_cache_refresh_failures_total", "Keys that kept their old value because a refresh failed.",
		func(s cache.Stats) float64 { return float64(s.RefreshFailures) }},
	{"minium_cache_superseded_loads_total", "Loaded values not cached because of a concurrent write or invalidation.",
		func(s cache.Stats) float64 { return float64(s.Superseded) }},
	{"minium_cache_refused_writes_total", "Values not cached because of the memory limit.",
		func(s cache.Stats) float64 { return float64(s.Refused) }},
	{"minium_cache_decode_failures_total", "Cached values deleted because they did not decode.",
		func(s cache.Stats) float64 { return float64(s.DecodeFailures) }},
}

var fileMetrics = []definition[rdb.FileStats]{
	{"minium_snapshot_saves_total", "Saves that succeeded.",
		func(s rdb.FileStats) float64 { return float64(s.Saves) }},
	{"minium_snapshot_save_failures_total", "Saves that failed.",
		func(s rdb.FileStats) float64 { return float64(s.FailedSaves) }},
	{"minium_snapshot_unsaved_changes", "Changes since the last successful save began.",
		func(s rdb.FileStats) float64 { return float64(s.UnsavedChanges) }},
	{"minium_snapshot_last_save_duration_seconds", "Duration of the last save.",
		func(s rdb.FileStats) float64 { return s.LastDuration.Seconds() }},
	{"minium_snapshot_last_success_timestamp_seconds", "Unix time of the last successful save, or 0 if there is none.",
		func(s rdb.FileStats) float64 { return float64(max(s.LastSave.UnixMilli(), 0)) / 1000 }},
}
