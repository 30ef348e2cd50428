package main

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A row is one line of benchmark output.
type row struct {
	pkg     string
	path    []string // the parts of its name
	units   []string
	metrics map[string]float64
	// isPublished is true if the row was read from the docs.
	isPublished bool
}

func (r row) has(unit string) bool { return slices.Contains(r.units, unit) }

// formatCase returns the row's name without its benchmark.
func (r row) formatCase() string { return strings.Join(r.path[1:], ", ") }

type results struct {
	rows    []row
	machine map[string]string // goos, goarch, cpu and cores
	printed map[string]string // the tables of contentSitePackage, by name
	// keepFootprint leaves the table and the chart of BenchmarkFootprint unchanged.
	keepFootprint bool
}

// readResults reads the output of each section. A section that has none counts as
// missing if it matches only; otherwise its rows are taken from published.
func readResults(sections []section, only *regexp.Regexp, published []row) (all results, missing int, err error) {
	all.machine, all.printed = map[string]string{}, map[string]string{}
	for _, s := range sections {
		text, err := os.ReadFile(s.output)
		switch {
		case err == nil && s.pkg == contentSitePackage:
			all.printed[s.benchmark] = string(text)
		case err == nil:
			all.parse(s.pkg, string(text))
		case !errors.Is(err, fs.ErrNotExist):
			return all, 0, err
		case matchesPattern(only, s.name):
			missing++
		case s.benchmark == "Footprint": // the page omits some of the sizes that the chart needs
			all.keepFootprint = true
		default:
			all.rows = append(all.rows, filterRows(published, s.producesRow)...)
		}
	}
	all.rows = removeDuplicates(all.rows)
	return all, missing, nil
}

var resultLine = regexp.MustCompile(`^Benchmark(\S+?)(?:-(\d+))?\s+\d+\s+(.+)`)

func (all *results) parse(pkg, output string) {
	for line := range strings.Lines(output) {
		match := resultLine.FindStringSubmatch(line)
		if match == nil {
			if key, value, ok := strings.Cut(line, ": "); ok {
				all.machine[key] = strings.TrimSpace(value)
			}
			continue
		}
		all.machine["cores"] = match[2]
		r := row{pkg: pkg, path: strings.Split(strings.ReplaceAll(match[1], "_", " "), "/"), metrics: map[string]float64{}}
		for pair := range slices.Chunk(strings.Fields(match[3]), 2) {
			if value, err := strconv.ParseFloat(pair[0], 64); err == nil && len(pair) == 2 {
				r.units, r.metrics[pair[1]] = append(r.units, pair[1]), value
			}
		}
		all.rows = append(all.rows, r)
	}
}

func filterRows(rows []row, keep func(row) bool) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !keep(r) })
}

// groupBy returns the groups in the order in which each first appears.
func groupBy(rows []row, name func(row) string) (groups [][]row) {
	indexes := map[string]int{}
	for _, r := range rows {
		if _, ok := indexes[name(r)]; !ok {
			indexes[name(r)], groups = len(groups), append(groups, nil)
		}
		groups[indexes[name(r)]] = append(groups[indexes[name(r)]], r)
	}
	return groups
}

func (all results) filterByBenchmark(benchmark string) []row {
	return filterRows(all.rows, func(r row) bool { return r.path[0] == benchmark })
}

// listComparisons are the rows that time minium beside a peer.
func (all results) listComparisons() []row {
	return filterRows(all.rows, func(r row) bool { return r.has("peer-ns/op") })
}

// The parts of the name of a row of package operations.
const (
	typePart = iota
	sizePart
	shapePart
	commandPart
)

func (all results) listOperations() []row {
	return filterRows(all.rows, func(r row) bool { return r.pkg == operationsPackage && len(r.path) > commandPart })
}

// parseSize reads a number such as 10k, 1M or 4 MiB, the last in its own unit.
func parseSize(name string) float64 {
	n, _ := strconv.ParseFloat(strings.NewReplacer(" MiB", "", "k", "e3", "M", "e6").Replace(name), 64)
	return n
}

func geometricMean(rows []row, value func(row) float64) float64 {
	sum := 0.0
	for _, r := range rows {
		sum += math.Log(value(r))
	}
	return math.Exp(sum / float64(len(rows)))
}

// formatMetric returns a metric as text, or nothing if the row lacks it.
func (r row) formatMetric(unit string) string {
	if !r.has(unit) {
		return ""
	}
	return formatNumber(r.metrics[unit])
}

var lastThousand = regexp.MustCompile(`(\d)(\d{3})(,|$)`)

// formatNumber shows about three digits, and groups thousands.
func formatNumber(x float64) string {
	switch {
	case x < 10:
		return strconv.FormatFloat(x, 'f', 2, 64)
	case x < 100:
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	text := strconv.FormatFloat(x, 'f', 0, 64)
	for lastThousand.MatchString(text) {
		text = lastThousand.ReplaceAllString(text, "$1,$2$3")
	}
	return text
}
