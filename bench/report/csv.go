package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
)

// The metrics in each CSV file, after the columns of a row's name.
var (
	operationUnits = []string{"object-ns/op", "ns/op", "redis-ns/op", "speedup", "dial-ns/op", "socket-ns/op", "B/element", "redis-B/element"}
	peerUnits      = []string{"ns/op", "peer-ns/op", "speedup"}
)

func writeOperationsCSV(path string, all results) error {
	header := []string{
		"type", "size", "shape", "command", "object ns", "keyspace ns", "inside Redis ns", "inside Redis / keyspace",
		"go-redis over Dial ns", "go-redis to Redis ns", "bytes per element", "Redis bytes per element",
	}
	return writeCSV(path, header, all.listOperations(), func(r row) []string { return r.path }, operationUnits)
}

func writePeersCSV(path string, all results) error {
	header := []string{"benchmark", "case", "minium ns", "peer ns", "peer / minium"}
	return writeCSV(path, header, all.listComparisons(), func(r row) []string { return []string{r.path[0], r.formatCase()} }, peerUnits)
}

func writeCSV(path string, header []string, rows []row, getNameColumns func(row) []string, units []string) error {
	records := [][]string{header}
	for _, r := range rows {
		record := slices.Clone(getNameColumns(r))
		for _, unit := range units {
			cell := strings.ReplaceAll(r.formatMetric(unit), ",", "")
			if unit == "speedup" && cell == "1.00" && isSlower(r) {
				cell = "0.999" // so that it is still a loss when read back
			}
			record = append(record, cell)
		}
		records = append(records, record)
	}
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text.String()), 0o644)
}

// readCSV is the inverse of writeCSV, and assigns the rows to pkg.
func readCSV(path, pkg string, units []string) (rows []row, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) == 0 || len(records[0]) <= len(units) {
		return nil, fmt.Errorf("%s must have a header of more than %d columns", path, len(units))
	}
	for _, record := range records[1:] {
		nameLength := len(record) - len(units)
		rows = append(rows, parseRow(pkg, record[:nameLength], units, record[nameLength:]))
	}
	return rows, nil
}
