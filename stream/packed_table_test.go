package stream

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestPackedTable_MatchesAMap(t *testing.T) {
	for _, valueBits := range []int{1, 12, 64} {
		rng := rand.New(rand.NewPCG(1, 2))
		var heapBytesCounter int
		actual, expected := packedTable{heapBytesCounter: &heapBytesCounter, columns: maxColumns}, map[ID]row{}
		for _, insertPercent := range []int{90, 50, 5, 90, 0} {
			for range 12_000 {
				n := rng.Uint64N(3000)
				r := row{n / 3 << max(valueBits-10, 0), n % 3 << (valueBits - 1)}
				for c := idColumns; c < maxColumns; c++ {
					r[c] = rng.Uint64()>>(63-rng.IntN(valueBits)) - uint64(c%2) // odd columns wrap
				}
				ref, found := actual.seek(r.key())
				if _, had := expected[r.key()]; had != found {
					t.Fatalf("seek(%v) = %t, expected %t", r.key(), found, had)
				}
				expected[r.key()] = r
				switch {
				case rng.IntN(100) >= insertPercent:
					before := heapBytesCounter
					actual.remove(r.key())
					if heapBytesCounter > before {
						t.Fatalf("remove(%v) added %d bytes", r.key(), heapBytesCounter-before)
					}
					delete(expected, r.key())
				case found:
					actual.update(ref, &r)
				default:
					actual.insert(&r)
				}
			}
			require.NoError(t, actual.validate())
			sorted := slices.SortedFunc(maps.Values(expected), func(a, b row) int { return a.key().Compare(b.key()) })
			require.Equal(t, sorted, slices.Collect(actual.from(ID{})))
			require.Equal(t, actual.heapBytes(), heapBytesCounter)
		}
		for actual.len > 0 {
			actual.remove(actual.firstKey())
		}
		require.Zero(t, heapBytesCounter)
	}
}

func TestRead_SkipsADeletedPendingEntryOnlyOnce(t *testing.T) {
	var s Stream
	now, h := time.UnixMilli(1000), s.Group("g")
	h.Create(Start{})
	for i := range uint64(1000) {
		s.append(ID{Ms: i + 1}, []string{"f", "v"}, 2)
	}
	_, err := h.Read(now, "dead", ReadOptions{})
	require.NoError(t, err)
	s.trim(MaxLen(1))
	claimTime, ok, err := h.NextClaimTime(time.Minute)
	require.NoError(t, err)
	require.True(t, ok)
	require.Equal(t, now.Add(time.Minute), claimTime)

	messages, err := h.Read(now, "c", ReadOptions{Claim: true, MinIdle: time.Minute})
	require.NoError(t, err)
	require.Empty(t, messages)
	require.Equal(t, []int{1000, 1}, []int{h.find().pending.len, h.find().byTime.len})
	require.NoError(t, s.Validate())
}
