package record

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/inline"
)

const exampleUUID = "0123abcd-4567-89ef-a0b1-c2d3e4f56789"

func TestWriteKey_PacksAUUIDAtAnyIndex(t *testing.T) {
	longest := strings.Repeat("-", maxRestLength)
	for _, key := range []string{
		exampleUUID, "token:" + exampleUUID, exampleUUID + ":x", "a-b-c-d-e-f:" + exampleUUID + ":" + exampleUUID,
		longest + exampleUUID, exampleUUID + longest, exampleUUID[:35] + exampleUUID,
	} {
		require.True(t, CanPack(key), key)
		layout := NewLayout(NewHeader(inline.FormatString, len(key), 1, 7, 0, false).WithPackedKey(), len(key), 7)
		data := make([]byte, layout.Size())
		layout.WriteKey(data, key)
		layout.WriteValue(data, []byte("v"))
		require.Len(t, data, HeaderSize+len(key)-18+nearDeadlineSize+1)
		require.Equal(t, layout, Decode(data))
		require.Equal(t, key, string(layout.Key(data, new(KeyBuffer))))
		require.Equal(t, layout, Match(data, key))
		require.False(t, Match(data, key+"x").Valid())
		for i := range len(key) {
			require.False(t, Match(data, key[:i]+string([]byte{key[i] ^ 1})+key[i+1:]).Valid(), "%s differs at %d", key, i)
		}
	}
}

func TestCanPack_RejectsOtherKeys(t *testing.T) {
	for _, key := range []string{
		"", exampleUUID[1:], "token:" + exampleUUID[:35], strings.ToUpper(exampleUUID), strings.Repeat("-", 100),
		strings.Repeat("k", maxRestLength+1) + exampleUUID,
	} {
		require.False(t, CanPack(key), key)
	}
}

func TestKey_StaysInBoundsOnArbitraryData(t *testing.T) {
	random, validCount := rand.NewChaCha8([32]byte{}), 0
	for length := range 20000 {
		data := make([]byte, HeaderSize+length%300)
		_, _ = random.Read(data) // it never fails
		data[1], data[2], data[3] = packedKey, 0, 0
		if layout := Decode(data); layout.Valid() {
			require.LessOrEqual(t, len(layout.Key(data, new(KeyBuffer))), len(KeyBuffer{}))
			require.False(t, Match(data, "token:"+exampleUUID).Valid())
			validCount++
		}
	}
	require.Positive(t, validCount)
}
