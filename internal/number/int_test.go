package number

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseInt(f *testing.F) {
	for _, seed := range []string{
		"", "0", "-0", "-", "7", "07", "+7", " 7", "7 ", "1.", "1e3", "0x10", "-10", "999", "1000",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
		"1234567:", "/2345678", "12345678\xff2345678", "18446744073709551617", "-18446744073709551617",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expected, err := strconv.ParseInt(text, 10, 64)
		canonical := err == nil && strconv.FormatInt(expected, 10) == text
		actual, ok := ParseInt(text)
		require.Equal(t, canonical, ok)
		if ok {
			require.Equal(t, expected, actual)
			require.Equal(t, len(text), IntLen(actual))
		}
	})
}

func TestFormatInt_RoundTripsEveryLength(t *testing.T) {
	check := func(n int64) {
		var buf [MaxIntLen]byte
		expected := strconv.FormatInt(n, 10)
		parsed, ok := ParseInt(expected)
		if string(FormatInt(&buf, n)) != expected || IntLen(n) != len(expected) || !ok || parsed != n {
			t.Fatalf("%d is written %q, measured as %d and read as %d, %v", n, FormatInt(&buf, n), IntLen(n), parsed, ok)
		}
	}
	for n := range int64(10_000) { // in each group of four digits
		check(n * 1_0001_0001_0001)
	}
	for _, power := range powersOfTen {
		for _, n := range []int64{int64(power), int64(power - 1), int64(power + 1)} {
			check(n)
			check(-n)
		}
	}
	for shift := range 64 {
		check(math.MaxInt64 >> shift)
		check(math.MinInt64 >> shift)
	}
}
