// Package nab reads the series of the Numenta Anomaly Benchmark, for tests and benchmarks.
package nab

import (
	"encoding/csv"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

// A Row is a value at a Unix time in milliseconds.
type Row struct {
	Timestamp int64
	Value     float64
}

// Read returns the series in the subdirectories of directory, or skips the test if there is
// none. Of the rows that have one timestamp, it keeps the last.
func Read(tb testing.TB, directory string) (series [][]Row) {
	paths, _ := filepath.Glob(filepath.Join(directory, "*", "*.csv"))
	if len(paths) == 0 {
		tb.Skip("the NAB series are not at " + directory)
	}
	for _, path := range paths {
		values, err := readFile(path)
		if err != nil {
			tb.Fatalf("%s: %v", path, err)
		}
		var rows []Row
		for _, timestamp := range slices.Sorted(maps.Keys(values)) {
			rows = append(rows, Row{Timestamp: timestamp, Value: values[timestamp]})
		}
		series = append(series, rows)
	}
	return series
}

func readFile(path string) (map[int64]float64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, err
	}
	values := map[int64]float64{}
	for _, row := range rows[1:] {
		at, timeErr := time.Parse(time.DateTime, row[0])
		value, valueErr := strconv.ParseFloat(row[1], 64)
		if err := errors.Join(timeErr, valueErr); err != nil {
			return nil, err
		}
		values[at.UnixMilli()] = value
	}
	return values, nil
}
