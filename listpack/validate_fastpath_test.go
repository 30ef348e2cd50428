package listpack

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// nonCanonicalEntries are valid, and each is one step from canonical.
var nonCanonicalEntries = []string{
	"c000 02", "c07f 02", "f1 ff0f 03", "f1 00f0 03", "f2 ff7f00 04", "f2 0080ff 04", "f3 ffff7f00 05", "f3 000080ff 05",
	"f4 ffffff7f00000000 09", "f4 00000080ffffffff 09", "81 37 02", "82 2d31 03", "e03f" + repeatHexX(63) + "41",
	"94 2d39323233333732303336383534373735383038 15",
}

func TestCheckRun_AcceptsOnlyCanonicalEntries(t *testing.T) {
	kinds := slices.Clone(nonCanonicalEntries)
	for _, entry := range entries {
		if len(entry.value) < 200 {
			kinds = append(kinds, entry.hex)
		}
	}
	r, acceptedCount := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		var hex string
		for range 4 {
			hex += strings.Repeat(kinds[r.IntN(len(kinds))], 1+r.IntN(4))
		}
		data := fromHex(hex + "ff")
		data[r.IntN(len(data)-1)] ^= byte(1 << r.IntN(12))

		run, expected := checkRun(data[:len(data)-1]), span{}
		for expected.count < run.count {
			elem, size, err := checkEntry(data, expected.size)
			require.NoError(t, err, "%x", data)
			require.True(t, isCanonical(elem, size), "%x", data)
			expected = expected.add(span{size: size, count: 1, payload: elem.Len()})
		}
		require.Equal(t, expected, run, "%x", data)
		acceptedCount += run.count
	}
	assert.Greater(t, acceptedCount, 5000)
}
