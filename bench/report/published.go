package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// readPublishedRows parses the figures in the docs back into rows, so that some
// sections can be refreshed in a checkout that has no output from the others.
func readPublishedRows(docs string) ([]row, error) {
	page, pageErr := os.ReadFile(filepath.Join(docs, pageName))
	operations, operationsErr := readCSV(filepath.Join(docs, csvName), operationsPackage, operationUnits)
	comparisons, comparisonsErr := readCSV(filepath.Join(docs, peersCSVName), "", peerUnits)
	if err := errors.Join(pageErr, operationsErr, comparisonsErr); err != nil {
		return nil, err
	}
	rows := slices.Concat(operations, comparisons)
	for _, match := range tableBlock.FindAllStringSubmatch(string(page), -1) {
		if name := match[1]; name == "limit" || name == "others" {
			rows = append(rows, parseMetricTables(match[0])...)
		}
	}
	return rows, nil
}

// removeDuplicates keeps one row of each name, and prefers a measured one. Benchmarks
// in two packages can share a name, and the docs do not record which printed a row.
func removeDuplicates(rows []row) (unique []row) {
	for _, group := range groupBy(rows, func(r row) string { return strings.Join(r.path, ", ") }) {
		unique = append(unique, group[max(0, slices.IndexFunc(group, func(r row) bool { return !r.isPublished }))])
	}
	return unique
}

func splitCells(line string) []string {
	return strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "| "), " |\n"), " | ")
}

// parseMetricTables is the inverse of formatMetricTable.
func parseMetricTables(text string) (rows []row) {
	var header []string
	for line := range strings.Lines(text) {
		cells := splitCells(line)
		switch {
		case strings.HasPrefix(line, "|---"), cells[0] == "---":
		case len(cells) < 2:
			header = nil
		case header == nil:
			header = cells
		default:
			rows = append(rows, parseRow("", []string{header[0], cells[0]}, header[1:], cells[1:]))
		}
	}
	return rows
}

// parseRow omits the unit of an empty cell.
func parseRow(pkg string, path, units, cells []string) row {
	r := row{pkg: pkg, path: path, metrics: map[string]float64{}, isPublished: true}
	for i := range min(len(units), len(cells)) {
		if value, err := strconv.ParseFloat(strings.ReplaceAll(cells[i], ",", ""), 64); err == nil {
			r.units, r.metrics[units[i]] = append(r.units, units[i]), value
		}
	}
	return r
}
