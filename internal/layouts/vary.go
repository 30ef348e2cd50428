package layouts

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/minium/minium/object"
)

// Vary returns t with the layouts' thresholds chosen by seed. Of four consecutive seeds,
// one gives the defaults and one turns every layout off. The others draw each threshold
// on its own: the default, off, the largest value, or one that small data crosses.
func Vary(t object.Thresholds, seed uint64) object.Thresholds {
	random := rand.New(rand.NewPCG(seed, 0))
	draw := func(edges ...int) int {
		switch seed % 4 {
		case 0:
			return 0
		case 1:
			return -1
		}
		edges = append(edges, 0, -1, math.MaxInt)
		return edges[random.IntN(len(edges))]
	}
	t.TemplateFields = draw(1, 2, 3, 8, 30)
	t.InlineBytes = draw(1, 4, 8, 9, 17, 37)
	t.PackedLength = draw(2, 3, 7, 20, 36, 37)
	t.IntBlockEntries = draw(1, 2, 3, 4, 8, 16)
	t.ScoreBits = draw(1, 3, 8, 9, 53, 64)
	t.ListCompressDepth = draw(1, 1, 2, 3)
	t.StreamCompressDepth = draw(1, 1, 1, 3)
	return t
}

// UUID is a UUID in the form that is packed.
const UUID = "123e4567-e89b-42d3-a456-426614174abc"

// EdgeElements are at the limits of what is packed, or resemble it and must stay text.
var EdgeElements = []string{
	"007", "+7", "-0", "00", "-07", "255", "256", "-256", "-257", "65535", "65536", "16777216", "4294967295", "1099511627776",
	"281474976710656", "72057594037927936", "-9223372036854775808", "9223372036854775808", "-9223372036854775809",
	UUID, strings.ToUpper(UUID), UUID[:35] + "C", UUID[:35] + "g", UUID[:35], UUID + "0", strings.Replace(UUID, "-", "0", 1),
	"00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff",
	"\x07", "\x07\x00", // the binary forms of small integers
}

// ElementFormats each map distinct indexes to distinct elements that suit some layout.
var ElementFormats = []func(index int) string{
	formatIntegerOfAnyWidth,
	func(i int) string { return strconv.Itoa(1_000_000 + i*7919) },
	formatUUID,
	func(i int) string { return fmt.Sprintf("m%07d", i) },
	func(i int) string { return fmt.Sprintf("level=info status=200 status=200 status=200 request=%d", i) },
	func(i int) string { // integers, and one text member in 32
		if i%32 == 5 {
			return "0" + strconv.Itoa(i)
		}
		return strconv.Itoa(i)
	},
	func(i int) string { // UUIDs, and one in upper case in 8
		if i%8 == 5 {
			return strings.ToUpper(formatUUID(i))
		}
		return formatUUID(i)
	},
}

func formatUUID(index int) string { return fmt.Sprintf("%08x%s", uint32(index)*2654435761, UUID[8:]) }

// formatIntegerOfAnyWidth cycles through both signs and magnitudes of up to 8 bytes.
func formatIntegerOfAnyWidth(index int) string {
	magnitude := int64(index)
	if width := index / 2 % 8; width > 0 {
		magnitude += 1 << (8*width + 6)
	}
	return strconv.FormatInt(magnitude*int64(1-index%2*2), 10)
}
