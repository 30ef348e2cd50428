package glob

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

func TestMatch_MalformedPatternsMatchRedis(t *testing.T) {
	keys := []string{"", "-", "[", `\`, "]", "^", "a", `a\`, "ab", "b", "\xe9"}
	for pattern, expected := range map[string]string{
		"": "", "[": "", "[]": "", "[]]": "", "*[": "", "[\x00-\xff]": "",
		"[a": "a", "[a-": "- a", "[-a]": "- a", "[b-a]": "a b", "[a-]": "] ^ a",
		`\`: `\`, `a\`: `a\`, `\a`: "a", `[\`: `\`, `[\]]`: "]", `[\a-b]`: "- a b", `[Z-\]`: `[ \`,
		"[^]": "- [ \\ ] ^ a b \xe9", "[^--a]": "b \xe9", "[a-\xff]": `- [ \ ] ^ a`, "a*": `a a\ ab`,
	} {
		var actual []string
		for _, key := range keys {
			if Match(pattern, key) {
				actual = append(actual, key)
			}
		}
		assert.Equal(t, expected, strings.Join(actual, " "), "%q", pattern)
	}
	assert.True(t, Match("*", ""))
	assert.False(t, Match("**", ""))
}

func TestMatch_MatchesRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int, items ...string) (s string) {
		for range n {
			s += items[random.IntN(len(items))]
		}
		return s
	}
	for range 5000 {
		pattern := draw(random.IntN(7), "a", "b", "*", "*", "?", "[ab]", "[^a]", "[b-c]")
		text := draw(1+random.IntN(7), "a", "b", "c")
		expected := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$")
		require.Equal(t, expected.MatchString(text), Match(pattern, text), "%q on %q", pattern, text)
	}
}

func TestMatch_ManyStarsDoNotAllocate(t *testing.T) {
	pattern, text := strings.Repeat("x*", 500)+"z", strings.Repeat("x", 1000)+"y"
	matched := true
	assert.Zero(t, testenv.CountAllocs(1, func() { matched = Match(pattern, text) }))
	assert.False(t, matched)
}
