package filter

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newMatcher(t *testing.T, expression string) *Matcher {
	compiled, err := Compile(expression)
	require.NoError(t, err, expression)
	return compiled.NewMatcher()
}

func TestMatch_Operators(t *testing.T) {
	const attribute = `{"year": 1990, "skip": {"year": 1}, "tags": ["a", 5, null], "more": [1], "title": "a\"b\u00e9", "on": true, "a-1": null}`
	for expected, expressions := range map[bool][]string{
		true: {
			".year == 1990", `.year == "1990"`, ".year -1 == 1989", ".year % 100 == 90", ".year / 0 > 1", ".year >= 1990 and .year <= 1990",
			`"a" in .tags && 1 in .more`, "null in .tags", `"5" in .tags`, `.title == 'a"bé'`, `.title == "a\"bé"`, `"b" in .title`,
			".on", ".on == true", ".a-1 == null", ".year in [1, 1990,]", "-2 ** 2 == 4", "2 ** 3 ** 2 == 512", "1 + 2 * 3 == 7",
			"8 - 2 - 1 == 5", "2 * 3 ** 2 == 18", "1 or 0 and 0", "1 < 2 == 1", "!0 ** 0", "not not 1", "1and1", "[]", `"0"`, "1e-2 == 0.01", "1e999 > 1",
		},
		false: {
			".year != 1990", ".missing or 1", ".skip or 1", "null", `""`, "null == 0", "not 1 == 2", "(1 or 0) and 0", `"b" in .tags`,
			"1 in 1", "0/0 == 0/0", "!.on || false", `"a" == "A"`,
		},
	} {
		for _, expression := range expressions {
			assert.Equal(t, expected, newMatcher(t, expression).Match(attribute), expression)
		}
	}
}

func TestMatch_Attributes(t *testing.T) {
	matcher := newMatcher(t, ".a == 5 or 5 in .a")
	for attribute, expected := range map[string]bool{
		`{"a":5}`: true, `{"\u0061":5}`: true, `{"a":5,"a":6}`: true, `{"a":[[1],5]}`: true, "{\"b\":\"\xff\",\"a\":5}": true,
		`{"b":"` + strings.Repeat("x", 10_000) + `","a":5}`: true,
		"": false, "5": false, "[5]": false, "{}": false, `{"a":`: false, `{"a":[5`: false, `{"a":[5,]}`: false, `{"b":x,"a":5}`: false,
		`{"a":6,"a":5}`: false, `{"b":` + strings.Repeat("[", 20_000): false,
	} {
		assert.Equal(t, expected, matcher.Match(attribute), "%.64s", attribute)
	}
	require.True(t, newMatcher(t, "1").Match("not JSON"))
	require.False(t, newMatcher(t, "1").Match(""))
}

func TestCompile_RefusesInvalidExpressions(t *testing.T) {
	for _, expression := range []string{
		"", "-.a", "- 5", "[,1]", "[1 2]", "[[1]]", "[1", "0x10", "1.2.3", "1 AND 1", "1 andnot 1", "1 & 1", "1 = 1", "(1", "1)", "()", "1 1", "1 +", ".a.b", `"abc`, `"abc\`, "nullx",
		strings.Repeat("(", MaxDepth+1) + "1" + strings.Repeat(")", MaxDepth+1), strings.Repeat("!", MaxBytes), strings.Repeat(" ", MaxBytes) + "1",
	} {
		_, err := Compile(expression)
		assert.ErrorAs(t, err, new(*SyntaxError), "%.64s", expression)
	}
	require.True(t, newMatcher(t, strings.Repeat("1+", 10_000)+"0 == 10000").Match("{}"), "a long chain is not nested")
}

func FuzzMatch(f *testing.F) {
	f.Add(`.a > 1 and not ("x" in .b || .c in [1, 'y'])`, `{"a":2,"b":["x"],"c":"y"}`)
	f.Fuzz(func(t *testing.T, expression, attribute string) {
		compiled, err := Compile(expression)
		if err != nil {
			return
		}
		matcher := compiled.NewMatcher()
		require.Equal(t, matcher.Match(attribute), matcher.Match(attribute), "a Matcher keeps no state")
	})
}
