package jsonpath

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/testenv"
)

// selectText returns the matches as a JSON array.
func selectText(tb testing.TB, text, document string) (string, error) {
	doc, err := jsontree.Parse([]byte(document))
	require.NoError(tb, err)
	path, err := Parse(text)
	if err != nil {
		return "", err
	}
	matches, err := path.Select(&doc)
	var texts []string
	for _, match := range matches {
		texts = append(texts, string(match.Value.Append(nil)))
	}
	editor := doc.Edit()
	defer editor.Finish()
	for i, match := range matches {
		require.Equal(tb, texts[i], string(editor.View(match.Position).Append(nil)), "position of match %d", i)
	}
	return "[" + strings.Join(texts, ",") + "]", err
}

// dialectDifferences has the cases of the compliance suite on which Redis's dialect differs: by
// reason, the prefix of their names and how many have it.
var dialectDifferences = map[string]map[string]int{
	"a path that does not start with $. or $[ is a legacy path": {
		"basic, root identifier followed by number": 1, "basic, repeated root identifier": 1, "whitespace, filter, nonbreaking space before": 1,
	},
	"an unquoted name may have more characters": {"basic, name shorthand, number": 1, "basic, name shorthand, hyphen": 1},
	"whitespace between tokens is skipped": {
		"basic, no leading whitespace": 1, "basic, no trailing whitespace": 1, "whitespace, filter, trailing space": 1,
		"whitespace, filter, space inside a singular": 2, "whitespace, selectors, ": 8,
	},
	"a comparison holds if it does for any match": {
		"filter, non-singular query in comparison": 4, "filter, relative non-singular query": 15, "filter, absolute non-singular query": 15,
	},
	"two queries without a match are not equal": {
		"filter, equals, absent from index selector equals absent": 1, "filter, equals, empty node list and empty node list": 1,
	},
}

func TestSelect_PassesComplianceSuite(t *testing.T) {
	data, err := os.ReadFile("../../../shared/data/jsonpath-cts/cts.json")
	if err != nil {
		t.Skip("the JSONPath compliance suite is not in ../shared/data")
	}
	var suite struct {
		Tests []struct {
			Name, Selector string
			Document       json.RawMessage
			Result         any
			Results        []any
			IsInvalid      bool `json:"invalid_selector"`
		}
	}
	require.NoError(t, json.Unmarshal(data, &suite))
	var failed []string
	for _, c := range suite.Tests {
		if c.IsInvalid {
			if _, err := Parse(c.Selector); err == nil {
				failed = append(failed, c.Name)
				t.Logf("accepts %q: %q", c.Name, c.Selector)
			}
			continue
		}
		text, err := selectText(t, c.Selector, string(c.Document))
		var actual any
		if err != nil || json.Unmarshal([]byte(text), &actual) != nil ||
			!slices.ContainsFunc(append(c.Results, c.Result), func(result any) bool { return reflect.DeepEqual(result, actual) }) {
			failed = append(failed, c.Name)
			t.Logf("differs on %q: %q gives %s, %v", c.Name, c.Selector, text, err)
		}
	}
	t.Logf("%d of %d cases differ", len(failed), len(suite.Tests))
	for _, counts := range dialectDifferences {
		for prefix, expected := range counts {
			count := len(failed)
			failed = slices.DeleteFunc(failed, func(name string) bool { return strings.HasPrefix(name, prefix) })
			assert.Equal(t, expected, count-len(failed), prefix)
		}
	}
	assert.Empty(t, failed)
}

const storeDocument = `{"a-b":1,"$c":2,"items":[{"n":1,"s":"Foo","ok":false,"t":[1,5]},{"n":2.0,"s":"bar","ok":true,"t":[2]},{"s":"("}]}`

func TestSelect_FollowsRedisDialect(t *testing.T) {
	for path, expected := range map[string]string{
		"a-b": "[1]", ".a-b": "[1]", "$c": "[2]", "items[1].n": "[2.0]", `["items"][-1].s`: `["("]`, "..n": "[1,2.0]", "*[0].n": "[1]",
		"$.items.[0].n": "[1]", "$ .items [ 0 ] . n": "[1]", "$.items[3]": "[]", "$.items.n": "[]", "$[0]": "[]", "$.a-b.c": "[]",
		`$.items[?(@.s =~ "(?i)^f")].n`: "[1]", `$.items[?@.s =~ "("]`: "[]", `$.items[?"foobar" =~ @.s].n`: "[2.0]",
		"$.items[?@.t[*] > 4].n": "[1]", "$.items[?@.t[*] != 2].s": `["Foo","("]`, "$.items[?@.ok < true].n": "[1]",
		"$.items[?@.n == 2].s": `["bar"]`, "$.items[?@.x == @.y]": "[]", "$.items[?@.n == $.a-b].s": `["Foo"]`,
	} {
		actual, err := selectText(t, path, storeDocument)
		assert.NoError(t, err, path)
		assert.Equal(t, expected, actual, path)
	}
}

func TestSelect_ComparesPackedStrings(t *testing.T) {
	const id = `"123e4567-e89b-12d3-a456-426614174000"`
	actual, err := selectText(t, `$[?@ == `+id+` || @ > "2027-01" && length(@) == 10]`, `["2026-12-31","2027-01-09",`+id+`,"2028"]`)
	require.NoError(t, err)
	require.Equal(t, `["2027-01-09",`+id+`]`, actual)
}

func TestParse_DescribesErrors(t *testing.T) {
	for path, expected := range map[string]string{
		"": "at offset 0, expected a name", "$.a[": "at offset 4, expected a selector, found the end", "$.a b": `found "b"`, "$['a": "no closing quote",
		"$.\xff": "not valid UTF-8", "$" + strings.Repeat(".a", MaxLen): "exceeds the limit of 16384 bytes",
		"$[?" + strings.Repeat("(", MaxNesting): "exceeds the limit of 64 levels",
	} {
		_, err := Parse(path)
		assert.ErrorIs(t, err, ErrSyntax)
		assert.ErrorContains(t, err, expected)
	}
}

func TestSelect_LimitsWork(t *testing.T) {
	nested := strings.Repeat("[", 100) + strings.Repeat("]", 100)
	for text, document := range map[string]string{
		"$" + strings.Repeat("..*", 20) + ".x":             nested,
		"$" + strings.Repeat("[0,0]", 60) + ".x":           nested,
		"$" + strings.Repeat("[?$..*", 9) + ".x]]]]]]]]]":  nested,
		`$[?@ =~ "` + strings.Repeat("a{999}", 200) + `"]`: `["a"]`,
		`$[?@ =~ "(a*){500}b"]`:                            `["` + strings.Repeat("a", 100_000) + `"]`,
	} {
		_, err := selectText(t, text, document)
		assert.ErrorIs(t, err, ErrWorkLimit, "%.40s", text)
		path, _ := Parse(text)
		assert.True(t, path.IsCostly())
	}
}

func TestSelect_CountsScansAsWork(t *testing.T) {
	testenv.SkipUnderRace(t)
	members := make([]string, 500)
	for i := range members {
		members[i] = `"` + strconv.Itoa(i) + `":0`
	}
	forward := "{" + strings.Join(members, ",") + "}"
	slices.Reverse(members)
	backward := "{" + strings.Join(members, ",") + "}"
	longName := `{"` + strings.Repeat("n", 64<<10) + `":0}`
	formatZeros := func(count int) string { return "[0" + strings.Repeat(",0", count-1) + "]" }
	for name, c := range map[string]struct{ path, document string }{
		"missing member": {"$" + formatZeros(250) + formatZeros(250) + ".x", "[[" + forward + "]]"},
		"member order":   {"$[2][?$[0] == $[1]]", "[" + forward + "," + backward + "," + formatZeros(300) + "]"},
		"long name":      {"$[1][?$[0] == $[0]]", "[" + longName + "," + formatZeros(3000) + "]"},
	} {
		_, err := selectText(t, c.path, c.document)
		assert.ErrorIs(t, err, ErrWorkLimit, name)
	}
}

func TestSelect_SlicesWithStep(t *testing.T) {
	for _, length := range []int{1000, 5000} { // packed, and in chunks
		elements := make([]string, length)
		for i := range elements {
			elements[i] = strconv.Itoa(i)
		}
		actual, err := selectText(t, "$[900::-400]", "["+strings.Join(elements, ",")+"]")
		require.NoError(t, err)
		require.Equal(t, "[900,500,100]", actual)
	}
}

func FuzzSelect(f *testing.F) {
	for _, path := range []string{"items[1].n", `$..[?@.n >= 1 && !match(@.s, 'f.*') || length(@.t) == count($.*)]['s', 0, ::-1]`} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		actual, err := selectText(t, path, storeDocument)
		if err == nil && path != "." { // a trailing space turns off the scanner of plain paths
			general, err := selectText(t, path+" ", storeDocument)
			require.True(t, err == nil || len(path) == MaxLen, err)
			require.Equal(t, general, actual)
		}
	})
}
