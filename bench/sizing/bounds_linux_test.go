//go:build (amd64 || arm64) && !race && !purego

package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

func requireJob[Result any](t *testing.T, j job) Result {
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	result, err := runInSubprocess[Result](ctx, j)
	require.NoError(t, err)
	return result
}

// The limit is not scaled down: the runtime's few MiB would take most of the margin. The
// bound is the documented 1.15, less the 0.025 that a concurrent collector adds.
func TestMaxBytes_BoundsResidentMemory(t *testing.T) {
	testenv.SkipUnlessFull(t)
	t.Parallel()
	const maxBytes, maxPeakRatio = 192 << 20, 1.125
	results := requireJob[[]phaseResult](t, job{Kind: pagedValuesJob, Bytes: maxBytes, StopTheWorld: true})
	require.Len(t, results, len(pagedPhases))
	for _, r := range results {
		assert.LessOrEqual(t, float64(r.PeakGrowth)/maxBytes, maxPeakRatio, "%s: peak resident growth / MaxBytes", r.Name)
		assert.GreaterOrEqual(t, float64(r.Bytes)/maxBytes, 0.9, "%s: Bytes / MaxBytes", r.Name)
	}
}

func TestDelete_ReleasesResidentMemory(t *testing.T) {
	testenv.SkipUnlessFull(t)
	t.Parallel()
	r := requireJob[deleteResult](t, job{Kind: deleteJob, Bytes: 256 << 20, Timeout: time.Minute})
	assert.Less(t, float64(r.FinalGrowth)/float64(r.PeakGrowth), 0.1, "resident growth / its peak")
}

func TestNew_DroppedKeyspacesReleaseResidentMemory(t *testing.T) {
	t.Parallel()
	peakGrowth := requireJob[int64](t, job{Kind: dropJob, Bytes: droppedKeyspaceBytes, Count: 32})
	assert.Less(t, float64(peakGrowth)/droppedKeyspaceBytes, 8.0, "peak resident growth, in keyspaces")
}

func TestRun_PrintsTables(t *testing.T) {
	t.Parallel()
	for table, expected := range map[string]string{
		"limit": `(?s)\| then hashes of 4 fields \| off \|.*\| Strings of 16 to 40 KB \| 10MiB \| \d+ \|`,
		"drop":  `\n\| 1 \| 64 \| \d+ \|`,
	} {
		var out strings.Builder
		require.NoError(t, run(t.Context(), &out, config{table: table, limitMiB: 8, deleteMiB: 1, droppedCount: 1}))
		assert.Regexp(t, expected, out.String())
	}
}
