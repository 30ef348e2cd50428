package main

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, run(t.Context(), &out))
		require.Equal(t, `billed N1: on delivery 2
billed N2: on delivery 2
billed N3: on delivery 1
billed S1: on delivery 1
sold bread: 1
sold jam: 1
sold tea: 3
dead letter S2: declined 3 times
orders left: 0
`, out.String())
	})
}
