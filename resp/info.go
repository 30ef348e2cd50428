package resp

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// An infoReport is the text of INFO as it is written.
type infoReport struct {
	*commandContext
	baseline *counters // loaded before stats, so that it is never ahead of them
	stats    databaseStats
	text     []byte
}

func (r *infoReport) writeLine(format string, args ...any) {
	r.text = append(fmt.Appendf(r.text, format, args...), "\r\n"...)
}

// A sectionScope says which arguments of INFO select a section, besides its title.
type sectionScope int

const (
	inDefault sectionScope = iota
	inAll
	onlyByTitle
)

var infoSections = []struct {
	title string
	scope sectionScope
	write func(*infoReport)
}{
	{"Server", inDefault, (*infoReport).writeServer},
	{"Clients", inDefault, (*infoReport).writeClients},
	{"Memory", inDefault, (*infoReport).writeMemory},
	{"Persistence", inDefault, (*infoReport).writePersistence},
	{"Stats", inDefault, (*infoReport).writeStats},
	{"Replication", inDefault, func(r *infoReport) { r.writeLine("role:master\r\nconnected_slaves:0") }},
	{"Commandstats", inAll, (*infoReport).writeCommandStats},
	{"Errorstats", inDefault, (*infoReport).writeErrorStats},
	{"Cluster", inDefault, func(r *infoReport) { r.writeLine("cluster_enabled:0") }},
	{"Keyspace", inDefault, (*infoReport).writeKeyspace},
	{"Keysizes", onlyByTitle, (*infoReport).writeAllKeySizes}, // it walks the keys, and exporters poll INFO ALL
}

func info(c *commandContext) {
	all, defaults := containsFold(c.args, "all") || containsFold(c.args, "everything"), !c.hasArgs() || containsFold(c.args, "default")
	r := infoReport{commandContext: c, baseline: c.server.baseline.Load(), stats: c.server.collectStats()}
	for _, section := range infoSections {
		if all && section.scope <= inAll || defaults && section.scope == inDefault || containsFold(c.args, section.title) {
			if len(r.text) > 0 {
				r.writeLine("")
			}
			r.writeLine("# %s", section.title)
			section.write(&r)
		}
	}
	c.out.Text(string(r.text))
}

func (r *infoReport) writeServer() {
	now := r.db.Now()
	r.writeLine("redis_version:%s\r\nserver_name:minium\r\nredis_mode:standalone", redisVersion)
	r.writeLine("arch_bits:%d", strconv.IntSize)
	r.writeLine("server_time_usec:%d", now.UnixMicro())
	r.writeLine("uptime_in_seconds:%d", now.Sub(r.server.startTime)/time.Second)
}

func (r *infoReport) writeClients() {
	clients := r.listClients()
	var subscribedCount, trackingCount int
	for _, client := range clients {
		status := client.loadStatus()
		if status.isSubscribed() {
			subscribedCount++
		}
		if status.redirectID >= 0 {
			trackingCount++
		}
	}
	r.writeLine("connected_clients:%d", len(clients))
	r.writeLine("blocked_clients:%d", r.stats.sum(func(s *keyspace.Stats) int64 { return s.Blocked }))
	r.writeLine("tracking_clients:%d\r\npubsub_clients:%d", trackingCount, subscribedCount)
	r.writeLine("total_blocking_keys:%d", r.stats.sum(func(s *keyspace.Stats) int64 { return s.BlockedKeys }))
}

func (r *infoReport) writeMemory() {
	config := r.server.loadConfig(r.selectedDB())
	usedBytes := r.stats.sum(func(s *keyspace.Stats) int64 { return s.Bytes })
	residentBytes := measureResidentBytes(r.stats.sum(func(s *keyspace.Stats) int64 { return s.MappedBytes }))
	r.writeLine("used_memory:%d\r\nused_memory_human:%s", usedBytes, formatBytes(usedBytes))
	r.writeLine("used_memory_rss:%d\r\nused_memory_rss_human:%s", residentBytes, formatBytes(residentBytes))
	r.writeLine("maxmemory:%d\r\nmaxmemory_human:%s", config.maxBytes, formatBytes(config.maxBytes))
	r.writeLine("maxmemory_policy:%s", config.policy)
}

// measureResidentBytes returns the process's resident set size. Without Linux's procfs it
// returns what the Go runtime has not released, plus mappedBytes.
func measureResidentBytes(mappedBytes int64) int64 {
	if runtime.GOOS == "linux" {
		var totalPages, residentPages int64
		statm, _ := os.ReadFile("/proc/self/statm") // a failure leaves nothing to scan
		if _, err := fmt.Sscan(string(statm), &totalPages, &residentPages); err == nil {
			return residentPages * int64(os.Getpagesize())
		}
	}
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) + mappedBytes
}

// scaleToUnit returns n in the largest power of 1024 that it reaches, and that unit's letter.
func scaleToUnit(n int64) (amount float64, unit string) {
	amount = float64(n)
	for _, next := range "KMGTPE" {
		if amount >= 1024 {
			amount, unit = amount/1024, string(next)
		}
	}
	return amount, unit
}

func formatBytes(n int64) string {
	if amount, unit := scaleToUnit(n); unit != "" {
		return fmt.Sprintf("%.2f%s", amount, unit)
	}
	return fmt.Sprintf("%dB", n)
}

func (r *infoReport) writeStats() {
	var calls int64
	for i := range r.server.stats {
		calls += r.server.stats[i].calls.Load()
	}
	s, total, baseline := r.server, r.server.sumCounters(r.stats), r.baseline
	errorCount, _ := s.errorStats.load()
	r.writeLine("total_connections_received:%d", total.connections-baseline.connections)
	r.writeLine("total_commands_processed:%d", calls)
	r.writeLine("expired_subkeys:%d", total.expiredFields-baseline.expiredFields)
	r.writeLine("expired_keys:%d\r\nevicted_keys:%d", total.expirations-baseline.expirations, total.evictions-baseline.evictions)
	r.writeLine("blessed_keys:%d", r.stats.sum(func(s *keyspace.Stats) int64 { return s.PinnedKeys }))
	r.writeLine("keyspace_hits:%d\r\nkeyspace_misses:%d", total.hits-baseline.hits, total.misses-baseline.misses)
	r.writeLine("pubsub_channels:%d\r\npubsub_patterns:%d", s.broker.countTopics(channelTopic), s.broker.countTopics(patternTopic))
	r.writeLine("pubsubshard_channels:%d", s.broker.countTopics(shardTopic))
	r.writeLine("tracking_total_keys:%d", s.countTrackedKeys())
	r.writeLine("total_error_replies:%d", errorCount)
}

func (r *infoReport) writeErrorStats() {
	_, byCode := r.server.errorStats.load()
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		r.writeLine("errorstat_%s:count=%d", code, byCode[code])
	}
}

func (r *infoReport) writeCommandStats() {
	for _, e := range r.server.commands.listAll() {
		stats := &r.server.stats[e.id]
		calls, rejected, nanos := stats.calls.Load(), stats.rejected.Load(), stats.nanos.Load()
		if calls+rejected > 0 {
			r.writeLine("cmdstat_%s:calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				e.name, calls, nanos/1000, float64(nanos)/1000/float64(max(calls, 1)), rejected, stats.failed.Load())
		}
	}
}

func (r *infoReport) writeKeyspace() {
	for index, stats := range r.stats {
		if stats.Keys > 0 { // to Redis, an avg_ttl of 0 is no estimate
			r.writeLine("db%d:keys=%d,expires=%d,avg_ttl=0,subexpiry=%d", index, stats.Keys, stats.ExpiringKeys, stats.KeysWithExpiringFields)
		}
	}
}

func (r *infoReport) writeAllKeySizes() {
	for index := range r.server.databases {
		if scope := r.getScope(index); r.err == nil {
			r.writeKeySizes(index, scope)
		}
	}
}

func (r *infoReport) writeKeySizes(database int, scope keyspace.Scope) {
	histograms := scope.Histograms(keyspace.ByLen)
	for _, valueType := range slices.SortedFunc(maps.Keys(histograms), compareDistributionOrder) {
		var bins []string
		for bin, keys := range histograms[valueType] {
			if keys > 0 {
				least, unit := scaleToUnit(int64(uint64(1) << bin >> 1))
				bins = append(bins, fmt.Sprintf("%.0f%s=%d", least, unit, keys))
			}
		}
		if len(bins) > 0 {
			r.writeLine("db%d_distrib_%s:%s", database, formatDistributionName(valueType), strings.Join(bins, ","))
		}
	}
}

// formatDistributionName returns the name of a type's line in INFO keysizes.
func formatDistributionName(valueType object.Type) string {
	switch name := valueType.String(); {
	case valueType == object.TypeString:
		return "strings_sizes"
	case valueType == object.TypeHash:
		return "hashes_items"
	case strings.Contains(name, "-"): // a module's type name, such as ReJSON-RL, has no plural
		return name + "_items"
	default:
		return name + "s_items"
	}
}

// compareDistributionOrder orders types by number, but hashes after sorted sets, as Redis does.
func compareDistributionOrder(a, b object.Type) int {
	getRank := func(valueType object.Type) int {
		if valueType == object.TypeHash {
			return 2*int(object.TypeZSet) + 1
		}
		return 2 * int(valueType)
	}
	return getRank(a) - getRank(b)
}
