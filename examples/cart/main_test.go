package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	require.Equal(t, `{"items": [{"product_id": 17,"quantity": 4},{"product_id": 42,"quantity": 2}],"status": "paid"}`+"\n", out.String())
}
