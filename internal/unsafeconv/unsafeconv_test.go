package unsafeconv

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStringAndBytes_PreserveContents(t *testing.T) {
	for _, s := range []string{"", "a", "caf\xc3\xa9\x00\xff"} {
		require.Equal(t, s, String([]byte(s)))
		require.Equal(t, s, string(Bytes(s)))
	}
	require.Empty(t, String(nil))
}

func TestCopier_StringsOutliveTheirSource(t *testing.T) {
	var c Copier
	var actual, expected []string
	source := make([]byte, 2*MaxSharedBytes)
	for n := 0; n < len(source); n += 1 + n/8 {
		for i := range source {
			source[i] = byte(n)
		}
		actual, expected = append(actual, c.String(source[:n])), append(expected, string(source[:n]))
		require.LessOrEqual(t, cap(c.chunk), MaxSharedBytes)
	}
	require.Equal(t, expected, actual)
}
