package lcs

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFind_BreaksTiesAsRedisDoes(t *testing.T) {
	for _, c := range []struct {
		a, b, common string
		matches      []Match
	}{
		{"ohmytext", "mynewtext", "mytext", []Match{{4, 5, 4}, {2, 0, 2}}},
		{"ab", "ba", "b", []Match{{1, 0, 1}}},
		{"aaa", "a", "a", []Match{{2, 0, 1}}},
		{"abc", "", "", nil},
		{"", "abc", "", nil},
	} {
		common, matches, err := Find(c.a, c.b)
		require.NoError(t, err)
		assert.Equal(t, c.common, common)
		assert.Equal(t, c.matches, matches)
	}
}

func referenceLen(a, b string) int {
	row := make([]int, len(b)+1)
	for i := range len(a) {
		next := make([]int, len(row))
		for j := range len(b) {
			next[j+1] = max(next[j], row[j+1])
			if a[i] == b[j] {
				next[j+1] = row[j] + 1
			}
		}
		row = next
	}
	return row[len(b)]
}

func TestFind_MatchesFormLongestSubsequence(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() string {
		text := make([]byte, random.IntN(200))
		for i := range text {
			text[i] = "ab\x00\xff"[random.IntN(4)]
		}
		return string(text)
	}
	for range 300 {
		a, b := draw(), draw()
		common, matches, err := Find(a, b)
		require.NoError(t, err)
		length, err := Len(a, b)
		require.NoError(t, err)
		require.Equal(t, referenceLen(a, b), length)
		require.Len(t, common, length)

		joined := ""
		for _, m := range matches {
			require.Equal(t, a[m.A:m.A+m.Len], b[m.B:m.B+m.Len])
			joined = a[m.A:m.A+m.Len] + joined
			a, b = a[:m.A], b[:m.B]
		}
		require.Equal(t, common, joined)
	}
}

func TestLenAndFind_EnforceMaxCells(t *testing.T) {
	a, b := strings.Repeat("a", 1<<13-1), strings.Repeat("a", 1<<14-1)
	length, err := Len(a, b)
	require.NoError(t, err)
	assert.Equal(t, len(a), length)

	_, err = Len(a, b+"a")
	assert.ErrorIs(t, err, ErrTooLong)
	_, _, err = Find(a+"a", b)
	assert.ErrorIs(t, err, ErrTooLong)
}
