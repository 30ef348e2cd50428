package jsontree

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

// checkRoundTrip compares the text of a document with its source, as package json reads them.
func checkRoundTrip(t *testing.T, source []byte, doc *Document) {
	require.NoError(t, doc.Validate())
	text := doc.Root().Append(nil)
	require.JSONEq(t, string(source), string(text))
	require.Equal(t, text, mustParse(t, string(text)).Root().Append(nil))
}

func TestParse_PassesJSONTestSuite(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/data/jsontestsuite/test_parsing/[yn]_*.json")
	if len(paths) == 0 {
		t.Skip("JSONTestSuite is not in ../shared/data")
	}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		doc, err := Parse(source)
		if filepath.Base(path)[0] == 'n' {
			assert.Error(t, err, path)
		} else if assert.NoError(t, err, path) {
			checkRoundTrip(t, source, &doc)
		}
	}
}

func TestParse_Normalizes(t *testing.T) {
	long, spaced := `"`+strings.Repeat("x", 5000)+`"`, ` { "b" : 1 , "a" : [ ] , "b" : 2 } `
	for source, expected := range map[string]string{
		spaced: `{"b":2,"a":[]}`,
		`{` + long + `:` + long + `,"a":1,` + long + `:2}`:  `{` + long + `:2,"a":1}`,
		`[2.0,2.50,1E2,1e16,-2.5E-3,1e-7,-0,0.00001]`:       `[2.0,2.5,100.0,1e16,-0.0025,1e-7,-0.0,0.00001]`,
		`[-9223372036854775808,18446744073709551615,31,32]`: `[-9223372036854775808,18446744073709551615,31,32]`,
		`18446744073709551616`:                              `1.8446744073709552e19`,
		`"\u00e9\ud83d\ude00\/<\u0001\n"`:                   `"é😀/<\u0001\n"`,
	} {
		doc := mustParse(t, source)
		assert.NoError(t, doc.Validate())
		assert.Equal(t, expected, string(doc.Root().Append(nil)))
	}
}

func TestParse_DescribesErrors(t *testing.T) {
	for source, expected := range map[string]string{
		"": "unexpected EOF at line 1 column 1", "{\n  \"a\": x}": "at line 2 column 8", "1 2": "trailing characters at line 1 column 3",
		"[1e999]": "number 1e999 is out of the range", "\"\xff\"": "invalid UTF-8", `"\ud800"`: "surrogate", "{1:2}": "name must be a string",
	} {
		_, err := Parse([]byte(source))
		assert.ErrorIs(t, err, ErrSyntax, source)
		assert.ErrorContains(t, err, expected)
	}
}

func TestParse_EnforcesLimits(t *testing.T) {
	nested := strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth)
	require.Equal(t, MaxDepth, mustParse(t, nested).Root().Depth())
	_, err := Parse([]byte("[" + nested + "]"))
	require.ErrorIs(t, err, ErrDepth)
	require.ErrorIs(t, mustParse(t, "[]").CheckGrowth(MaxPayload), ErrTooLarge)

	testenv.SkipUnlessFull(t)
	_, err = Parse([]byte(`"` + strings.Repeat("x", MaxPayload) + `"`))
	require.ErrorIs(t, err, ErrTooLarge)
}

func TestNumber_SurvivesEncodingAndText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		decimal := float64(random.Int64()>>random.IntN(64)) / math.Pow10(random.IntN(12))
		for _, f := range []float64{decimal, -decimal, float64(random.Float32()), math.Float64frombits(random.Uint64() &^ (1 << 52))} {
			n := NewFloat(f)
			parsed, err := ParseNumber(n.String())
			if err != nil || parsed != n || readNumber(appendNumber(nil, n)) != n {
				t.Fatalf("%s is parsed as %v (%v), and decoded as %v", strconv.FormatFloat(f, 'g', -1, 64), parsed, err, readNumber(appendNumber(nil, n)))
			}
		}
	}
}

func TestNumber_ComparesExactly(t *testing.T) {
	ascending := []Number{NewInt(math.MinInt64), NewInt(-1), NewFloat(0.5), NewFloat(1 << 53), NewInt(1<<53 + 1), NewInt(math.MaxInt64), NewUint(1 << 63), NewUint(math.MaxUint64), NewFloat(1 << 64)}
	for i := 1; i < len(ascending); i++ {
		assert.Negative(t, ascending[i-1].Compare(ascending[i]), i)
		assert.Positive(t, ascending[i].Compare(ascending[i-1]), i)
	}
	assert.Zero(t, NewInt(2).Compare(NewFloat(2)))
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e3,"\u00e9",null,{"a":true,"a":{}}]}`))
	f.Fuzz(func(t *testing.T, source []byte) {
		if doc, err := Parse(source); err == nil {
			require.True(t, json.Valid(source))
			checkRoundTrip(t, source, &doc)
		}
	})
}
