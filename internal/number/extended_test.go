package number

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustParseExtended(t *testing.T, text string) Extended {
	x, ok := ParseExtended(text)
	require.True(t, ok, text)
	return x
}

func TestExtended_AddMatchesRedis(t *testing.T) {
	for _, c := range [][3]string{
		{"0.1", "0.2", "0.3"},
		{"1000", "1.8", "1001.79999999999999999"},
		{"0", "128.1", "128.10000000000000001"},
		{"0", "-1e-18", "0"},
		{"-0", "-0", "0"},
		{"0", "0.999999999999999999", "1"},
		{"0", "1e30", "1000000000000000000024696061952"},
		{"0x10", "-0x1p-2", "15.75"},
		{"18446744073709551615", "1", "18446744073709551616"},
		{"1e4932", "1e4932", "inf"},
		{"-inf", "1", "-inf"},
	} {
		assert.Equal(t, c[2], string(mustParseExtended(t, c[0]).Add(mustParseExtended(t, c[1])).Append(nil)))
	}
	assert.True(t, mustParseExtended(t, "inf").Sub(mustParseExtended(t, "inf")).IsInf())
}

func TestParseExtended_RejectsOutOfRange(t *testing.T) {
	for text, expected := range map[string]bool{
		"1e4932": true, "1e4933": false, "2e-4951": true, "1e-4951": false,
		"0x1.8p-16446": true, "0x1p-16446": false, "0x1p16383": true, "0x1p16384": false,
		"1e999999999999": false, "1e-999999999999": false, "0x1p999999999999": false, "0e999999999999": true,
		"": false, strings.Repeat("0", 5119): true, strings.Repeat("0", 5120): false,
	} {
		_, ok := ParseExtended(text)
		assert.Equal(t, expected, ok, "%.20s", text)
	}
}

func TestExtendedOf_UsesShortestDecimal(t *testing.T) {
	assert.Equal(t, mustParseExtended(t, "0.1"), ExtendedOf(0.1))
	assert.Equal(t, 0.3, ExtendedOf(0.1).Add(ExtendedOf(0.2)).Float64())
	assert.Equal(t, -1e300, ExtendedOf(-1e300).Float64())
	assert.Equal(t, math.Inf(-1), ExtendedOf(math.Inf(-1)).Float64())
	assert.True(t, ExtendedOf(math.NaN()).IsInf())
}

func TestExtended_MatchesBigFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (Extended, *big.Float) {
		digits := func() int64 { return random.Int64() >> random.IntN(64) }
		text := fmt.Sprintf("%s%d.%de%d", "-"[:random.IntN(2)], digits(), digits(), random.IntN(50)-30)
		exact, _ := new(big.Rat).SetString(text)
		return mustParseExtended(t, text), new(big.Float).SetPrec(64).SetRat(exact)
	}
	requireEqual := func(expected *big.Float, actual Extended) {
		text := strings.TrimSuffix(strings.TrimRight(expected.Text('f', 17), "0"), ".")
		if text == "-0" {
			text = "0"
		}
		require.Equal(t, text, string(actual.Append(nil)))
		require.Equal(t, mustParseExtended(t, expected.Text('p', 0)), actual)
	}
	for range 5000 {
		x, bigX := draw()
		y, bigY := draw()
		requireEqual(bigX, x)
		requireEqual(new(big.Float).Add(bigX, bigY), x.Add(y))
		requireEqual(new(big.Float).Sub(bigX, bigY), x.Sub(y))
		require.Equal(t, bigX.Cmp(bigY), x.Cmp(y))
		require.Zero(t, x.Sub(x))
	}
}

func increment(dst []byte) {
	x, _ := ParseExtended("1001.79999999999999999")
	x.Add(ExtendedOf(0.1)).Append(dst)
}

func TestExtended_ShortSumsDoNotAllocate(t *testing.T) {
	buf := make([]byte, 0, 64)
	assert.Zero(t, testing.AllocsPerRun(10, func() { increment(buf) }))
}

func BenchmarkIncrement(b *testing.B) {
	buf := make([]byte, 0, 64)
	for b.Loop() {
		increment(buf)
	}
}
