package main

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/testenv"
)

// testScale is the fraction of each row that the tests store.
const testScale = 0.1

func measureAtTestScale(t *testing.T, row string, layoutsOff bool) measurement {
	testenv.SkipUnlessFull(t)
	if strconv.IntSize < 64 {
		t.Skip("the limits are for 64-bit pointers")
	}
	m, err := measureKeyspace(job{row, testScale, layoutsOff})
	require.NoError(t, err)
	assert.InEpsilon(t, m.MeasuredBytes, m.ReportedBytes, 0.03, "Stats().Bytes")
	return m
}

func TestContentSite_MemoryRatioToRedis(t *testing.T) {
	// These costs do not scale: an empty keyspace, and a partly filled page in each shard.
	const oneKeyBytes, manyKeysBytes = 64 << 10, 384 << 10
	for _, c := range []struct {
		row        string
		redisBytes float64 // used_memory of Redis 8.8.0 for the whole row, times testScale
		maxRatio   float64
		fixedBytes float64
	}{
		{"hashes", 4.05e6, 0.40, manyKeysBytes},
		{"tokens", 4.42e6, 0.50, manyKeysBytes},
		{"json", 3.22e6, 0.90, manyKeysBytes},
		{"id-sets", 5.42e6, 0.20, manyKeysBytes}, // measured at testScale: the member count is not linear in the scale
		{"uuid-set", 2.71e6, 0.47, oneKeyBytes},
		{"ranking", 4.80e6, 0.19, oneKeyBytes},
		{"id-lists", 3.03e6, 0.87, manyKeysBytes},
		{"log", 3.52e6, 0.42, oneKeyBytes},
		{"events", 2.70e6, 0.45, oneKeyBytes},
	} {
		t.Run(c.row, func(t *testing.T) {
			bytes := float64(measureAtTestScale(t, c.row, false).MeasuredBytes)
			assert.LessOrEqual(t, (bytes-c.fixedBytes)/c.redisBytes, c.maxRatio)
		})
	}
}

func TestUnsuited_CostsAtMostThreePercentMore(t *testing.T) {
	for _, row := range dataset.Unsuited() {
		t.Run(row.Name, func(t *testing.T) {
			on, off := measureAtTestScale(t, row.Name, false), measureAtTestScale(t, row.Name, true)
			assert.LessOrEqual(t, float64(on.MeasuredBytes)/float64(off.MeasuredBytes), 1.03)
		})
	}
}
