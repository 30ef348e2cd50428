package number

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

const rejected = "refused"

func scoreText(score float64, ok bool) string {
	if !ok {
		return rejected
	}
	return string(AppendScore(nil, score))
}

func TestParseScore_MatchesRedis(t *testing.T) {
	for _, c := range []struct{ text, score, bound string }{
		{"+1", "1", "1"}, {"01", "1", "1"}, {"1.", "1", "1"}, {".5", "0.5", "0.5"}, {"1E+3", "1000", "1000"},
		{"0x10", "16", "16"}, {"0X1.8", "1.5", "1.5"}, {"-0x1p-2", "-0.25", "-0.25"}, {"-0", "0", "0"},
		{"inf", "inf", "inf"}, {"-Infinity", "-inf", "-inf"}, {"9007199254740993", "9007199254740992", "9007199254740992"},
		{"", rejected, "0"}, {" \t1", rejected, "1"}, {"1\x00x", rejected, "1"}, {"\x00", rejected, "0"},
		{"2e308", "inf", "inf"}, {"1e309", rejected, "inf"}, {"0x1p1024", rejected, "inf"},
		{"12345678901234567890e300", rejected, "inf"}, {"1e99999999999999999999", rejected, "inf"},
		{"1e-342", "0", "0"}, {"10e-343", rejected, "0"}, {"0x1p-1075", rejected, "0"}, {"0e-999", "0", "0"},
	} {
		assert.Equal(t, c.score, scoreText(ParseScore(c.text)), "score %q", c.text)
		assert.Equal(t, c.score, scoreText(ParseSortWeight(c.text)), "weight %q", c.text)
		assert.Equal(t, c.bound, scoreText(ParseScoreBound(c.text)), "bound %q", c.text)
	}
}

func TestParseScore_RejectsMalformedNumbers(t *testing.T) {
	for _, text := range []string{
		" ", "nan", "1_0", "0x1_0", "1e", "1e+", ".", ".e1", "1 ", "-", "--1", "+-1", "0x", "0x.", "0x1p", "infin", "1p3", "1@",
	} {
		_, asScore := ParseScore(text)
		_, asBound := ParseScoreBound(text)
		_, asExtended := ParseExtended(text)
		assert.False(t, asScore || asBound || asExtended, "%q", text)
	}
}

func TestAppendScore_UsesRedisFormat(t *testing.T) {
	for _, text := range []string{
		"0", "-7", "1.1", "-0.5", "1800000000123", "4611686018427387904", "9223372036854776000",
		"1e+19", "12345678901230000000", "1.2345678901e+19", "-1e+21",
		"0.000001", "1e-7", "0.001234567", "1.2345e-4", "12345.123456", "1.23451234567e+4", "1234.51234567",
		"5e-324", "-2.2250738585072014e-308", "inf", "-inf",
	} {
		assert.Equal(t, text, scoreText(ParseScore(text)))
	}
}

func TestAppendScore_RoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		for _, expected := range []float64{
			math.Float64frombits(random.Uint64()),
			float64(random.Int64()>>random.IntN(63)) * math.Pow10(random.IntN(40)-25),
		} {
			if !math.IsNaN(expected) {
				text := scoreText(expected, true)
				actual, err := strconv.ParseFloat(text, 64)
				require.True(t, err == nil && actual == expected && len(text) <= MaxScoreLen, "%v as %q", expected, text)
			}
		}
	}
}

func TestParseScore_DoesNotAllocate(t *testing.T) {
	buf := make([]byte, 0, MaxScoreLen)
	assert.Zero(t, testenv.CountAllocs(10, func() {
		for _, text := range []string{"12", "-1.25", "1e-9", "inf"} {
			score, _ := ParseScore(text)
			AppendScore(buf, score)
		}
	}))
}
