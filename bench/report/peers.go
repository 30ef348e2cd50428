package main

import (
	"cmp"
	"slices"
	"strings"
)

// A peerGroup is one line of the table of peers.
type peerGroup struct {
	benchmarks     string // separated by commas; a final … matches any suffix
	workload, peer string
}

// peerGroups assigns each benchmark to the first group that matches it.
var peerGroups = []peerGroup{
	{"Keyspace…", "1M elements, through `keyspace`", "A map behind a `sync.RWMutex`; for a sorted set, with a B-tree"},
	{"Object…", "1k and 1M elements, through `object`", "The same, with no lock"},
	{"GC", "One garbage collection with 1M elements live", "A map"},
	{"ParallelSet", "8 goroutines on a set of 100k", "A map of maps behind a `sync.RWMutex`"},
	{"HashGrowth", "10k hashes that grow to 64 fields", "A map of maps behind a mutex"},
	{"OtterLoading", "Hits in package `cache`", "otter v2's loading calls"},
	{"OtterMiss", "Misses in package `cache`", "otter v2's loading calls"},
	{"Otter…", "Strings under a memory limit, with 1 and 8 goroutines", "otter v2"},
	{"PhusluLRU…", "Strings under a memory limit", "phuslu/lru's `TTLCache`"},
	{"Fastcache", "Reads of 1M strings", "VictoriaMetrics/fastcache"},
	{"StructHit", "A cached struct in CBOR", "The same in JSON; a pointer in otter"},
	{"GetStruct", "A hash of 10 fields read into a struct", "go-redis's `HGetAll` and `Scan` over `Dial`"},
	{"BloomOf1M", "A Bloom filter of 1M items", "bits-and-blooms/bloom v3"},
	{"JSON…", "Reading, editing and storing a JSON document", "gjson, sjson and `encoding/json`"},
	{"VectorSet", "Insertion and search in a vector set", "Redis's own time for the command"},
	{"GoRedis", "go-redis over `Dial`, single and pipelined", "go-redis to Redis on a Unix socket"},
	{"GoRedisBesideMiniredis", "The same", "go-redis to miniredis"},
	{"Stream, ArrayOf1M, HyperLogLog, GeoOf1M", "The Go API", "go-redis, pipelined to Redis on a Unix socket"},
	{"IDSetsOf1M, BitmapOf1MiB, DenseHyperLogLog", "The Go API, on whole values", "Redis's own time for the command"},
	{"Snapshot…", "Saving and loading 1M elements", "Redis, on the same data"},
	{"Layouts…", "Default thresholds", "minium with the layouts off"},
	{"Scaling", "Operations beside many unrelated keys or blocked callers", "minium without them"},
	{"TwoGoroutines", "2 goroutines", "minium with 1 goroutine"},
}

func (g peerGroup) includesRow(r row) bool {
	return slices.ContainsFunc(strings.Split(g.benchmarks, ", "), func(name string) bool {
		prefix, isPrefix := strings.CutSuffix(name, "…")
		return r.path[0] == name || isPrefix && strings.HasPrefix(r.path[0], prefix)
	})
}

// forEachPeerGroup passes each group that has rows to visit. A benchmark that is in no group of
// peerGroups forms a group with no description.
func (all results) forEachPeerGroup(visit func(peerGroup, []row)) {
	remaining, groups := all.listComparisons(), slices.Clone(peerGroups)
	for _, rows := range groupBy(remaining, selectPart(0)) {
		groups = append(groups, peerGroup{benchmarks: rows[0].path[0]})
	}
	for _, g := range groups {
		if rows := filterRows(remaining, g.includesRow); len(rows) > 0 {
			visit(g, rows)
			remaining = slices.DeleteFunc(remaining, g.includesRow)
		}
	}
}

// formatSpeedupRange returns the lowest speedup of rows, the geometric mean and the highest.
func formatSpeedupRange(rows []row) []string {
	compareSpeedups := func(a, b row) int { return cmp.Compare(speedup(a), speedup(b)) }
	lowest, highest := slices.MinFunc(rows, compareSpeedups), slices.MaxFunc(rows, compareSpeedups)
	return []string{formatRatio(speedup(lowest)), formatMean(rows, speedup), formatRatio(speedup(highest))}
}

func formatPeerTable(all results) string {
	var lines [][]string
	all.forEachPeerGroup(func(g peerGroup, rows []row) {
		lines = append(lines, append([]string{g.benchmarks, g.workload, g.peer, formatLostCount(rows)}, formatSpeedupRange(rows)...))
	})
	return formatMarkdown(3, []string{"Benchmarks", "minium", "Peer", "Rows lost", "Lowest", "Geometric mean", "Highest"}, lines)
}

// formatSpeedTable is the README's excerpt of the peers and of the table of operations.
func formatSpeedTable(all results) string {
	var lines [][]string
	all.forEachPeerGroup(func(g peerGroup, rows []row) {
		if slices.Contains([]string{"Keyspace…", "Otter…", "OtterMiss", "GoRedis"}, g.benchmarks) {
			lines = append(lines, append([]string{g.workload, g.peer}, formatSpeedupRange(rows)...))
		}
	})
	if rows := all.listTimings(); len(rows) > 0 {
		lines = append(lines, append([]string{"Every operation, through `keyspace`", "Redis's own time for the command"}, formatSpeedupRange(rows)...))
	}
	return formatMarkdown(2, []string{"Workload", "Compared with", "Lowest", "Geometric mean", "Highest"}, lines)
}
