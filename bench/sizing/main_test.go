package main

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/bench/internal/subprocess"
)

func TestMain(m *testing.M) {
	subprocess.ServeJob(runJob)
	os.Exit(m.Run())
}

func TestRun_RejectsInvalidFlags(t *testing.T) {
	assert.ErrorContains(t, run(t.Context(), io.Discard, config{deleteMiB: 1, droppedCount: 1}), "-limit")
	assert.ErrorContains(t, run(t.Context(), io.Discard, config{"other", 1, 1, 1}), "-table")
}
