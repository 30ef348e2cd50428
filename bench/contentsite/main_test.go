package main

import (
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/bench/internal/subprocess"
	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/object"
)

func TestMain(m *testing.M) {
	subprocess.ServeJob(measureKeyspace)
	os.Exit(m.Run())
}

// runTable returns the cells of each row of one table, by column name.
func runTable(t *testing.T, c config) (rows []map[string]string) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, c))
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	header := strings.Split(lines[0], "|")
	for _, line := range lines[2:] {
		cells, row := strings.Split(line, "|"), map[string]string{}
		require.Len(t, cells, len(header), line)
		for i, cell := range cells {
			row[strings.TrimSpace(header[i])] = strings.TrimSpace(cell)
		}
		rows = append(rows, row)
	}
	return rows
}

func parseCell(t *testing.T, row map[string]string, column string) float64 {
	value, err := strconv.ParseFloat(row[column], 64)
	require.NoError(t, err, "row %s, column %s", row["Row"], column)
	return value
}

func TestRun_MeasuresSelectedRows(t *testing.T) {
	rows := runTable(t, config{table: "variants", rowPattern: "go-lines|random-list", scale: 0.05})
	require.Len(t, rows, 2)
	for _, row := range rows {
		assert.InDelta(t, parseCell(t, row, "`Stats().Bytes`, MB"), parseCell(t, row, "minium, MB"), 0.1)
		assert.Greater(t, parseCell(t, row, "Layouts off, MB"), 1.0)
		assert.Empty(t, row["Redis, MB"])
	}
}

func TestRun_MeasuresRedis(t *testing.T) {
	path := os.Getenv(string(redistest.Redis))
	if path == "" {
		t.Skipf("set %s to the path of the server", redistest.Redis)
	}
	rows := runTable(t, config{rowPattern: "all", redisPath: path, scale: 0.01})
	require.Len(t, rows, 1)
	redisMegabytes := parseCell(t, rows[0], "Redis, MB")
	assert.InEpsilon(t, 3.4, redisMegabytes, 0.15)
	assert.InDelta(t, parseCell(t, rows[0], "minium, MB")/redisMegabytes, parseCell(t, rows[0], "minium / Redis"), 0.01)
}

func TestRun_RejectsInvalidFlags(t *testing.T) {
	for _, scale := range []float64{0, -1, maxScale + 1, math.NaN()} {
		assert.ErrorContains(t, run(t.Context(), io.Discard, config{scale: scale}), "-scale")
	}
	assert.ErrorContains(t, run(t.Context(), io.Discard, config{scale: 1, table: "other"}), "-table")
	assert.ErrorContains(t, run(t.Context(), io.Discard, config{scale: 1, rowPattern: "("}), "-rows")
	assert.ErrorContains(t, run(t.Context(), io.Discard, config{scale: 1, rowPattern: "hash"}), "matches none of [hashes tokens")
	assert.ErrorContains(t, run(t.Context(), io.Discard, config{scale: 1, redisPath: t.TempDir() + "/missing"}), "missing exited before it was ready")
}

func TestFormatLayouts(t *testing.T) {
	assert.Equal(t, "plain", formatLayouts(map[object.Layout]int64{object.LayoutPlain: 5}))
	assert.Equal(t, "template 75%, plain 25%", formatLayouts(map[object.Layout]int64{object.LayoutPlain: 1, object.LayoutTemplate: 3}))
}
