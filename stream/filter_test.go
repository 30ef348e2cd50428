package stream

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

// randomText returns a text on either side of each of the filter's limits.
func randomText(r *rand.Rand) string {
	prefix := []string{"", "0", "a", "/users/", "-", "\xff", strings.Repeat("x", 15), strings.Repeat("x", 16),
		"a\x00", strings.Repeat("x", 54), strings.Repeat("x", 63), "p" + strconv.Itoa(r.IntN(300)) + ":"}
	digits := []string{fmt.Sprintf("%019d", r.Int64()), strings.Repeat("9", 19), strings.Repeat("0", 19)}
	return prefix[r.IntN(len(prefix))] + digits[r.IntN(len(digits))][19-r.IntN(12):]
}

func TestFilterBlock_RoundTrips(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var filtered, unfiltered []byte
	for range testenv.Choose(100, 500) {
		var b *block
		id := ID{Ms: 1}
		for range 1 + r.IntN(300) {
			fields := []string{"a", randomText(r), "b", randomText(r)}
			if r.IntN(10) == 0 {
				fields = []string{randomText(r), randomText(r)}
			}
			if b == nil {
				b = newBlock(id, fields, nil)
			}
			b.append(id, fields)
			id = []ID{{id.Ms, id.Seq + 1}, {id.Ms + 1 + r.Uint64N(500), 0}, {id.Ms + 1, r.Uint64N(500)}}[r.IntN(3)]
		}
		filtered = filterBlock(filtered, b.data)
		unfiltered = unfilterBlock(unfiltered, filtered)
		require.Equal(t, b.data, unfiltered)
	}
}

func TestFilterBlock_MatchesItsComment(t *testing.T) {
	var s Stream
	s.append(ID{5, 0}, []string{"e", "view", "p", "/users/1234567"}, 20)
	s.append(ID{5, 1}, []string{"e", "view", "p", "/users/7654321"}, 20)
	filtered := filterBlock(nil, s.blocks.tail.data)
	require.Equal(t, "/users/1234567\x00\x13\x15\xb1\xcb\x74", string(filtered[len(filtered)-windowSize-20:len(filtered)-windowSize]))
}
