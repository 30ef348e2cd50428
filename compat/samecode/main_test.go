package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
)

const expectedOutput = ": [{3 to} {2 be}]\n"

func TestRun_WithoutServer(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, ""))
	assert.Equal(t, "minium"+expectedOutput, out.String())
	assert.ErrorContains(t, run(t.Context(), io.Discard, "not a URL"), "redis://HOST:PORT")
}

func TestRun_OutputIsEqualOnEveryServer(t *testing.T) {
	for _, binary := range []redistest.Binary{redistest.Redis, redistest.Redis74, redistest.Valkey} {
		t.Run(string(binary), func(t *testing.T) {
			var out strings.Builder
			require.NoError(t, run(t.Context(), &out, "unix://"+redistest.Start(t, binary).Socket))
			assert.Equal(t, "minium"+expectedOutput+"Redis"+expectedOutput, out.String())
		})
	}
}
