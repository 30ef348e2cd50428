package grep

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern       Pattern
		value         string
		plain, folded bool
	}{
		{Pattern{Exact, "Ab"}, "aB", false, true},
		{Pattern{Exact, "É"}, "é", false, false},
		{Pattern{Substring, ""}, "", true, true},
		{Pattern{Substring, "B"}, "abc", false, true},
		{Pattern{Glob, "[A-C]*"}, "bee", false, true},
		{Pattern{Regexp, "^[[:upper:]]+$"}, "abc", false, true},
		{Pattern{Regexp, "^..$"}, "é", true, true},
		{Pattern{Regexp, "\xc9"}, "\xe9", false, false},
		{Pattern{Regexp, "\xff"}, "a\xff", true, true},
		{Pattern{Regexp, "a.b"}, "a\nb", true, true},
		{Pattern{Regexp, `\<bar\>`}, "foo.bar", true, true},
		{Pattern{Regexp, `\\<`}, `\<`, true, true},
		{Pattern{Regexp, "(a*)*b"}, strings.Repeat("a", 5000), false, false},
	} {
		for ignoreCase, expected := range map[bool]bool{false: c.plain, true: c.folded} {
			m := Matcher{IgnoreCase: ignoreCase}
			require.NoError(t, m.Add(c.pattern))
			require.Equal(t, expected, m.Match([]byte(c.value)), "%+v, ignoring case %t", c.pattern, ignoreCase)
		}
	}
}

func TestMatch_AllOrAny(t *testing.T) {
	for _, all := range []bool{false, true} {
		m := Matcher{MatchAll: all}
		require.True(t, m.Match(nil))
		require.NoError(t, m.Add(Pattern{Substring, "a"}))
		require.NoError(t, m.Add(Pattern{Substring, "b"}))
		require.Equal(t, []bool{true, !all, false}, []bool{m.Match([]byte("ab")), m.Match([]byte("b")), m.Match([]byte("c"))})
	}
}

func TestAdd_RejectsInvalidRegexp(t *testing.T) {
	var m Matcher
	require.ErrorIs(t, m.Add(Pattern{Regexp, "("}), ErrRegexp)
	require.ErrorIs(t, m.Add(Pattern{Regexp, strings.Repeat("a", MaxRegexpLen+1)}), ErrRegexp)
	require.ErrorIs(t, m.Add(Pattern{Regexp, `(a)\1`}), ErrBackreference)
}

// Any pattern is either rejected with Redis's error or compiled, and the engines agree on it.
func FuzzRegexp(f *testing.F) {
	for _, pattern := range []string{`(a|b*){2,}[^x-z]$`, `(?i)^[[:alpha:]]+\d?`, `(?n:.)\Q(\E\x{e9}|`, `(|a)*b`, `[]-a`, `a{2,1}`} {
		for _, value := range []string{"", "aab", "Ab1", "x(\xe9", "\n"} {
			f.Add(pattern, value)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, value string) {
		var plain, withBoundaries Matcher
		if err := plain.Add(Pattern{Regexp, pattern}); err != nil {
			require.ErrorIs(t, err, ErrRegexp)
			require.True(t, !errors.Is(err, errTooLarge) || strings.Contains(pattern, "{") || len(pattern) > 500)
			return
		}
		if withBoundaries.Add(Pattern{Regexp, `\<\>|` + pattern}) == nil { // no offset is both
			require.Equal(t, plain.Match([]byte(value)), withBoundaries.Match([]byte(value)))
		}
	})
}
