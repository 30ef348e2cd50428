package grep

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMatch_EscapesMatchNonASCIIBytes(t *testing.T) {
	for pattern, value := range map[string]string{`^\xff$`: "\xff", "^[\x80-\xff]+$": "é", `^\x{FF}$`: "\xff", `^\\xff$`: `\xff`} {
		var m Matcher
		require.NoError(t, m.Add(Pattern{Regexp, pattern}))
		require.True(t, m.Match([]byte(value)), pattern)
		require.False(t, m.Match([]byte("x")), pattern)
	}
}

func TestAdd_BoundsRepetition(t *testing.T) {
	var m Matcher
	large := Pattern{Regexp, strings.Repeat("(.{250}){4}", 60)}
	require.NoError(t, m.Add(large))
	require.ErrorIs(t, m.Add(large), ErrRegexp)
	require.ErrorIs(t, new(Matcher).Add(Pattern{Regexp, "a{255}{255}"}), ErrRegexp)
}
