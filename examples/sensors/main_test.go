package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	require.Equal(t, `attic: 61 readings since 22:59
hall: 61 readings since 22:59
kitchen: 61 readings since 22:59
warmest room on the ground floor from 00:00: 19.5
warmest room on the ground floor from 06:00: 20.7
warmest room on the ground floor from 12:00: 20.9
warmest room on the ground floor from 18:00: 19.7
warmest room on the top floor from 00:00: 14.5
warmest room on the top floor from 06:00: 15.7
warmest room on the top floor from 12:00: 15.9
warmest room on the top floor from 18:00: 14.7
`, out.String())
}
