package main

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// tableBlock matches a generated table, which is between two comments. The first names it.
var tableBlock = regexp.MustCompile(`(?s)<!-- table: (\w+) -->\n.*?<!-- end -->`)

var tables = map[string]func(results) string{
	"machine":   formatMachine,
	"footprint": formatFootprintTable,
	"shapes":    formatShapeTable,
	"peers":     formatPeerTable,
	"speed":     formatSpeedTable,
	"summary":   formatSummaryTable,
	"typical":   formatTypicalTable,
	"losses":    formatLossTable,
	"limit":     func(all results) string { return formatMetricTable(all.filterByBenchmark("HeapAtLimit")) },
	"others":    formatOtherTables,
}

func fillTables(page string, all results) (_ string, err error) {
	return tableBlock.ReplaceAllStringFunc(page, func(block string) string {
		name := tableBlock.FindStringSubmatch(block)[1]
		formatTable, isPrinted := printedTables[name]
		if !isPrinted {
			formatTable = tables[name]
		}
		if formatTable == nil {
			err = fmt.Errorf("a page names the unknown table %q", name)
			return block
		}
		if name == "footprint" && all.keepFootprint || name == "machine" && len(all.machine) == 0 {
			return block
		}
		table := formatTable(all)
		if isPrinted && table == "" {
			return block
		}
		return fmt.Sprintf("<!-- table: %s -->\n\n%s\n<!-- end -->", name, table)
	}), err
}

// formatMarkdown lays out a table whose first columns are labels, and the rest figures.
func formatMarkdown(labelCount int, header []string, lines [][]string) string {
	rule := slices.Concat(slices.Repeat([]string{"---"}, labelCount), slices.Repeat([]string{"--:"}, len(header)-labelCount))
	var text strings.Builder
	for _, cells := range slices.Concat([][]string{header, rule}, lines) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	return text.String()
}

func formatMachine(all results) string {
	m := all.machine
	return fmt.Sprintf("Measured on %s (%s cores, %s/%s) with %s.\n", m["cpu"], cmp.Or(m["cores"], "1"), m["goos"], m["goarch"], runtime.Version())
}

func compareBySize(part int) func(a, b row) int {
	return func(a, b row) int { return cmp.Compare(parseSize(a.path[part]), parseSize(b.path[part])) }
}

func selectPart(i int) func(row) string { return func(r row) string { return r.path[i] } }

// groupFootprints returns the rows of each type, smallest first.
func (all results) groupFootprints() [][]row {
	return groupBy(slices.SortedStableFunc(slices.Values(all.filterByBenchmark("Footprint")), compareBySize(2)), selectPart(1))
}

// formatFootprintTable has some of the chart's sizes.
func formatFootprintTable(all results) string {
	sizes := []string{"10", "100", "1k", "100k", "1M"}
	var lines [][]string
	for _, rows := range all.groupFootprints() {
		cells := append([]string{rows[0].path[1]}, make([]string, len(sizes))...)
		for _, r := range rows {
			if i := slices.Index(sizes, r.path[2]); i >= 0 {
				cells[1+i] = r.formatMetric("B/element") + " / " + r.formatMetric("redis-B/element") + " / " + r.formatMetric("go-B/element")
			}
		}
		lines = append(lines, cells)
	}
	return formatMarkdown(1, append([]string{"Type"}, sizes...), lines)
}

func memoryRatio(r row) float64 { return r.metrics["B/element"] / r.metrics["redis-B/element"] }

func formatShapeTable(all results) string {
	var lines [][]string
	for _, rows := range groupBy(filterRows(all.listOperations(), func(r row) bool { return r.has("redis-B/element") && r.path[typePart] != serverType }), selectPart(typePart)) {
		slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(memoryRatio(a), memoryRatio(b)) })
		describe := func(r row) string {
			return fmt.Sprintf("%.2f (%s, %s)", memoryRatio(r), r.path[sizePart], r.path[shapePart])
		}
		lines = append(lines, []string{rows[0].path[typePart], describe(rows[0]), fmt.Sprintf("%.2f", geometricMean(rows, memoryRatio)), describe(rows[len(rows)-1])})
	}
	return formatMarkdown(1, []string{"Type", "Best", "Geometric mean", "Worst"}, lines)
}

func speedup(r row) float64 { return r.metrics["speedup"] }

// formatRatio marks a loss, so that it is as easy to see as a win.
func formatRatio(x float64) string {
	if x < 1 {
		return "**" + formatNumber(x) + "**"
	}
	return formatNumber(x)
}

// listTimings are the rows of operations that Redis has too.
func (all results) listTimings() []row {
	return filterRows(all.listOperations(), func(r row) bool { return r.has("speedup") })
}

func isSlower(r row) bool { return speedup(r) < 1 }

// serverType has the rows of scripts and pub/sub. They have no time through keyspace, and their data is String's.
const serverType = "Server"

func clientSpeedup(r row) float64 { return r.metrics["socket-ns/op"] / r.metrics["dial-ns/op"] }

// formatMean returns the geometric mean of a ratio, or "" if there are no rows.
func formatMean(rows []row, getRatio func(row) float64) string {
	if len(rows) == 0 {
		return ""
	}
	return formatRatio(geometricMean(rows, getRatio))
}

func formatSummaryTable(all results) string {
	sizes := []string{"10", "1k", "10k", "100k", "1M"}
	formatLine := func(name string, rows []row) []string {
		cells, timings := []string{name}, filterRows(rows, func(r row) bool { return r.has("speedup") })
		for _, size := range sizes {
			cells = append(cells, formatMean(filterRows(timings, func(r row) bool { return r.path[sizePart] == size }), speedup))
		}
		return append(cells, formatMean(timings, speedup), formatMean(rows, clientSpeedup))
	}
	compared := filterRows(all.listOperations(), func(r row) bool { return r.has("socket-ns/op") })
	var lines [][]string
	for _, rows := range groupBy(compared, selectPart(typePart)) {
		lines = append(lines, formatLine(rows[0].path[typePart], rows))
	}
	header := slices.Concat([]string{"Type"}, sizes, []string{"All sizes", "Through go-redis"})
	return formatMarkdown(1, header, append(lines, formatLine("All", compared)))
}

// typicalRows are the names of the rows in the table of common commands.
var typicalRows = []string{
	"String/100k/uuid/GET key", "String/100k/uuid/SET key value", "String/100k/uuid/INCRBY key 1",
	"Hash/100k/uuid/HGET key old", "Hash/100k/uuid/HSET key fresh value", "Hash/10/records/HGETALL key",
	"List/100k/uuid/RPUSH key value", "List/100k/uuid/LPOP key",
	"Set/100k/uuid/SISMEMBER key old", "Set/100k/uuid/SADD key fresh", "Set/100k/id7/SINTER key other",
	"ZSet/100k/uuid/ZADD key newscore fresh", "ZSet/100k/uuid/ZRANK key old", "ZSet/100k/uuid/ZRANGE key first last WITHSCORES",
	"Stream/100k/uuid/XADD key * f value", "Stream/100k/uuid/XRANGE key firstid + COUNT 100",
	"VectorSet/1k/128-floats/VADD key FP32 vector fresh", "VectorSet/1k/128-floats/VSIM key FP32 vector NOTHREAD",
	"JSON/1k/objects/JSON.GET key old", "JSON/1k/objects/JSON.NUMINCRBY key $.count 1",
	"TimeSeries/100k/integers/TS.ADD key serial newscore", "TimeSeries/100k/integers/TS.RANGE key first last",
	"Server/1k/uuid/EVALSHA limiter 1 dest", "Server/1k/uuid/PUBLISH subscribed value",
}

func formatTypicalTable(all results) string {
	var lines [][]string
	for _, name := range typicalRows {
		for _, r := range filterRows(all.listOperations(), func(r row) bool { return strings.Join(r.path, "/") == name }) {
			cells := []string{"`" + r.path[commandPart] + "`", r.path[sizePart] + ", " + r.path[shapePart]}
			for _, unit := range []string{"object-ns/op", "ns/op", "redis-ns/op", "dial-ns/op", "socket-ns/op"} {
				cells = append(cells, r.formatMetric(unit))
			}
			lines = append(lines, cells)
		}
	}
	return formatMarkdown(2, []string{"Command", "Data", "`object`", "`keyspace`", "Inside Redis", "go-redis over `Dial`", "go-redis to Redis"}, lines)
}

func formatLostCount(rows []row) string {
	return fmt.Sprintf("%d of %d", len(filterRows(rows, isSlower)), len(rows))
}

// formatLossTable counts each type's rows in which Redis is faster, and names its slowest commands.
func formatLossTable(all results) string {
	const commandCount = 3
	var lines [][]string
	for _, rows := range groupBy(all.listTimings(), selectPart(typePart)) {
		commands := groupBy(rows, selectPart(commandPart))
		slices.SortStableFunc(commands, func(a, b []row) int { return cmp.Compare(geometricMean(a, speedup), geometricMean(b, speedup)) })
		var slowest []string
		for _, group := range commands[:min(commandCount, len(commands))] {
			if mean := geometricMean(group, speedup); mean < 1 {
				slowest = append(slowest, "`"+group[0].path[commandPart]+"` "+formatNumber(mean))
			}
		}
		lines = append(lines, []string{rows[0].path[typePart], strings.Join(slowest, ", "), formatLostCount(rows)})
	}
	lines = append(lines, []string{"All", "", formatLostCount(all.listTimings())})
	return formatMarkdown(2, []string{"Type", "Lowest geometric means", "Rows lost"}, lines)
}

// formatMetricTable shows the rows of one benchmark with whatever metrics they have.
func formatMetricTable(rows []row) string {
	if len(rows) == 0 {
		return ""
	}
	var lines [][]string
	for _, r := range rows {
		cells := []string{cmp.Or(r.formatCase(), "all")}
		for _, unit := range rows[0].units {
			cells = append(cells, r.formatMetric(unit))
		}
		lines = append(lines, cells)
	}
	return formatMarkdown(1, slices.Concat(rows[0].path[:1], rows[0].units), lines)
}

// formatOtherTables shows the benchmarks that no other table does.
func formatOtherTables(all results) string {
	var texts []string
	for _, rows := range groupBy(filterRows(all.rows, func(r row) bool {
		return r.pkg != operationsPackage && !r.has("peer-ns/op") && r.path[0] != "HeapAtLimit"
	}), selectPart(0)) {
		texts = append(texts, formatMetricTable(rows))
	}
	return strings.Join(texts, "\n")
}
