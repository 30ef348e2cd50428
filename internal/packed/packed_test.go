package packed_test

import (
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/packed"
)

const exampleUUID = "0123abcd-4567-89ef-a0b1-c2d3e4f56789"

// requireRoundTrip returns the kind and size of text's binary form.
func requireRoundTrip(t *testing.T, text string) (packed.Kind, int) {
	t.Helper()
	var encoded, decoded packed.Buffer
	kind, data := packed.Encode(&encoded, text)
	if kind != packed.Text {
		require.Equal(t, text, string(packed.Decode(&decoded, kind, data)))
	}
	return kind, len(data)
}

func TestEncode_ChoosesKindAndSize(t *testing.T) {
	for _, test := range []struct {
		text string
		kind packed.Kind
		size int
	}{
		{"0", packed.Uint, 1}, {"255", packed.Uint, 1}, {"256", packed.Uint, 2}, {"9999999", packed.Uint, 3},
		{"-1", packed.Negative, 1}, {"-256", packed.Negative, 1}, {"-257", packed.Negative, 2},
		{"9223372036854775807", packed.Uint, 8}, {"-9223372036854775808", packed.Negative, 8},
		{exampleUUID, packed.UUID, 16},
		{"", packed.Text, 0}, {"007", packed.Text, 0}, {"+7", packed.Text, 0}, {"-0", packed.Text, 0},
		{"9223372036854775808", packed.Text, 0}, {strings.ToUpper(exampleUUID), packed.Text, 0},
		{exampleUUID + "0", packed.Text, 0},
	} {
		kind, size := requireRoundTrip(t, test.text)
		require.Equal(t, test.kind, kind, test.text)
		require.Equal(t, test.size, size, test.text)
	}
}

func TestEncode_RoundTripsIntegersOfEveryWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 6400 {
		kind, _ := requireRoundTrip(t, strconv.FormatInt(int64(random.Uint64())>>(i%64), 10))
		require.NotEqual(t, packed.Text, kind)
	}
}

func TestParseUUID_ChecksEveryByteAtEveryIndex(t *testing.T) {
	for index := range len(exampleUUID) {
		allowed := "0123456789abcdef"
		if exampleUUID[index] == '-' {
			allowed = "-"
		}
		for b := range 256 {
			text := exampleUUID[:index] + string([]byte{byte(b)}) + exampleUUID[index+1:]
			var id [packed.UUIDSize]byte
			ok := packed.ParseUUID(&id, text)
			require.Equal(t, strings.IndexByte(allowed, byte(b)) >= 0, ok, "%q", text)
			if ok {
				require.Equal(t, strings.ReplaceAll(text, "-", ""), hex.EncodeToString(id[:]))
				requireRoundTrip(t, text)
			}
		}
	}
}
