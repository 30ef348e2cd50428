package main

import (
	"fmt"
	"io"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/dataset/load"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/layouts"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// printLayoutTable stores data that suits each layout twice: under the default
// thresholds, and with that layout's threshold negative. scale multiplies the data's size.
func printLayoutTable(out io.Writer, scale float64) error {
	table := newTable(out, "Each layout, on and off, in MB", "data\tencoding\tUsage.Layout\ton\toff\ton / off\t")
	for _, example := range layouts.ListExamples() {
		usage, onBytes, err := measureRow(example.Row, scale, object.Thresholds{})
		if err != nil {
			return err
		}
		_, offBytes, err := measureRow(example.Row, scale, layouts.Disable(object.Thresholds{}, example.Layout))
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1f\t%.1f\t%.2f\t\n",
			example.Row.Description, usage.Encoding, usage.Layout, onBytes/1e6, offBytes/1e6, onBytes/offBytes)
	}
	return table.Flush()
}

// measureRow returns the memory report of one of row's keys, and the bytes that all of them take.
func measureRow(row dataset.Row, scale float64, thresholds object.Thresholds) (usage object.Usage, bytes float64, err error) {
	before := heaptest.Live()
	db, err := load.NewKeyspace(keyspace.Options{Thresholds: thresholds}, row.Writes(scale))
	if err != nil {
		return usage, 0, err
	}
	bytes = float64(heaptest.Live() - before)
	key, _ := db.RandomKey()
	usage, _ = db.Key(key).Memory()
	return usage, bytes, nil
}
