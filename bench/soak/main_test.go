package main

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

// Under synctest a minute passes instantly, and the rate fixes the amount of work.
func TestRun_OneMinuteAtLowRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, run(&out, config{duration: time.Minute, samples: 3, limitMiB: 2, writers: 2, rate: 640}))
		assert.Regexp(t, `\n +60 +38400 +\d+ +[1-9]\d* +[1-9]\d* .*\nresident trend not checked.*\nvalid`, out.String())
	})
}

func TestCheckResidentTrend_RejectsOnlySustainedGrowth(t *testing.T) {
	checkMiB := func(readings ...int64) error {
		for i := range readings {
			readings[i] <<= 20
		}
		return checkResidentTrend(readings, 64<<20)
	}
	assert.NoError(t, checkMiB(70, 71, 70, 72, 70, 71, 72, 71, 72))
	assert.NoError(t, checkMiB(70, 70, 70, 70, 70, 70, 70, 70, 90), "one outlier")
	assert.NoError(t, checkMiB(90, 85, 80, 75, 70, 70))
	assert.ErrorContains(t, checkMiB(70, 71, 72, 73, 74, 75, 76, 77, 78), "resident memory grew")
}

func TestSampleCheck_DetectsDriftAndLeaks(t *testing.T) {
	newSample := func(liveMiB, countedMiB int64) sample {
		return sample{keyspace.Stats{Counts: keyspace.Counts{Bytes: countedMiB << 20}, MaxBytes: 100 << 20}, liveMiB << 20}
	}
	assert.NoError(t, newSample(101, 100).check())
	assert.ErrorContains(t, newSample(54, 50).check(), "drift")
	assert.ErrorContains(t, newSample(96, 100).check(), "drift")
	assert.ErrorContains(t, newSample(104, 104).check(), "past the limit")
	assert.ErrorContains(t, newSample(1, 0).checkEmpty(), "leak")
	assert.ErrorContains(t, run(io.Discard, config{}), "must be positive")
}
