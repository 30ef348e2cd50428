package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/layouts"
	"github.com/minium/minium/internal/testenv"
)

func TestMeasureWorkload_EncodingChangesAtThreshold(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, k := range workloads {
		below, err := measureWorkload(k, 50, k.compactUpTo)
		require.NoError(t, err)
		// Memory charges a few keys only a part of their shards' tables, which take about
		// 200 bytes in each shard that has a key. The keys must outweigh those.
		keyCount := int(1e6 / (below.measured * float64(k.compactUpTo)))
		above, err := measureWorkload(k, keyCount, k.compactUpTo+1)
		require.NoError(t, err)
		assert.NotEqual(t, below.encoding, above.encoding, k.name)
		assert.Less(t, above.measured, 5*below.measured, k.name)
		assert.InEpsilon(t, above.measured, above.reported, 0.1, k.name)
	}
}

func TestPrintThresholdTable(t *testing.T) {
	var out strings.Builder
	require.NoError(t, printThresholdTable(&out, 5))
	assert.Regexp(t, `sorted set +128 +listpack +[\d.]+ +14\.4 *\n +129 +skiplist +[\d.]+ +[\d.]+x +79\.4 +5\.5x`, out.String())
}

func TestPrintLayoutTable_HasARowForEachExample(t *testing.T) {
	var out strings.Builder
	require.NoError(t, printLayoutTable(&out, 0.01))
	for _, example := range layouts.ListExamples() {
		assert.Regexp(t, regexp.QuoteMeta(example.Row.Description)+` +[a-z]+ +[a-z-]* +[\d.]+ +[\d.]+ +[\d.]+ *\n`, out.String())
	}
}
