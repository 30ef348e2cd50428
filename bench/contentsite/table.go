package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/minium/minium/bench/internal/subprocess"
	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/object"
)

type table struct {
	name string
	rows []dataset.Row
	// comparesLayouts is true if each row is measured with the layouts off too.
	comparesLayouts bool
}

// listTables returns every table. The rows of Go source hold goFiles.
func listTables(goFiles []dataset.SourceFile) []table {
	site := dataset.ContentSite()
	return []table{
		{"site", append(site, dataset.Combine("all", "All of it", site)), false},
		{"variants", slices.Concat(dataset.ShortMembers(), dataset.Variants(), dataset.GoSource(goFiles), dataset.Unsuited()), true},
	}
}

func (t table) print(ctx context.Context, out io.Writer, c config) error {
	header := []string{"Redis, MB", "minium, MB", "minium / Redis", "`Stats().Bytes`, MB", "Resident / `Bytes`"}
	if t.comparesLayouts {
		header = append(header, "Layouts off, MB", "On / off")
	}
	fmt.Fprintf(out, "| Row | Data | %s | Layouts |\n|---|---|%s---|\n", strings.Join(header, " | "), strings.Repeat("--:|", len(header)))
	for _, row := range t.rows {
		cells, err := t.measureRow(ctx, job{Row: row.Name, Scale: c.scale}, c.redisPath)
		if err != nil {
			return fmt.Errorf("row %s: %w", row.Name, err)
		}
		fmt.Fprintf(out, "| %s | %s | %s |\n", row.Name, row.Description, strings.Join(cells, " | "))
	}
	return nil
}

// measureRow returns the cells after a row's description.
func (t table) measureRow(ctx context.Context, j job, redisPath string) (cells []string, err error) {
	var redisBytes int64
	if redisPath != "" {
		if redisBytes, err = measureRedis(ctx, redisPath, j); err != nil {
			return nil, err
		}
	}
	on, err := subprocess.Run[measurement](ctx, j)
	if err != nil {
		return nil, err
	}
	cells = []string{
		formatMegabytes(redisBytes), formatMegabytes(on.MeasuredBytes), formatRatio(on.MeasuredBytes, redisBytes),
		formatMegabytes(on.ReportedBytes), formatRatio(on.ResidentBytes, on.ReportedBytes),
	}
	if t.comparesLayouts {
		j.LayoutsOff = true
		off, err := subprocess.Run[measurement](ctx, j)
		if err != nil {
			return nil, err
		}
		cells = append(cells, formatMegabytes(off.MeasuredBytes), formatRatio(on.MeasuredBytes, off.MeasuredBytes))
	}
	return append(cells, formatLayouts(on.BytesByLayout)), nil
}

// formatMegabytes returns an empty cell for zero, which stands for a missing measurement.
func formatMegabytes(bytes int64) string { return formatRatio(bytes, 1e6) }

func formatRatio(numerator, denominator int64) string {
	if numerator == 0 || denominator == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", float64(numerator)/float64(denominator))
}

// formatLayouts lists the layouts by their share of the values' bytes, largest first.
func formatLayouts(bytesByLayout map[object.Layout]int64) string {
	var totalBytes int64
	for _, bytes := range bytesByLayout {
		totalBytes += bytes
	}
	names := slices.Sorted(maps.Keys(bytesByLayout))
	slices.SortStableFunc(names, func(a, b object.Layout) int { return cmp.Compare(bytesByLayout[b], bytesByLayout[a]) })
	var parts []string
	for _, layout := range names {
		part := cmp.Or(string(layout), "plain")
		if len(names) > 1 {
			part += fmt.Sprintf(" %.0f%%", 100*float64(bytesByLayout[layout])/float64(totalBytes))
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
