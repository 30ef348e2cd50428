package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRun_SuggestsWordsOfTheCategory(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, "vegetable", []string{"broccolli", "peach", "bananna"}))
	require.Regexp(t, `^broccolli: broccoli \(0\.9\d\)\npeach: pea \(0\.\d\d\)\nbananna: no match\n$`, out.String())
	require.ErrorContains(t, run(&out, "fruit", nil), "usage")
}
