package hashtab

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNewHasher_IsDeterministicOnlyWithSeed(t *testing.T) {
	require.Equal(t, uint64(0xef46db3751d8e999), Hasher{Factor: 1}.Hash(""), "XXH64 of nothing")
	first := NewHasher(5).Hash("key")
	require.Equal(t, first, NewHasher(5).Hash("key"))
	require.NotEqual(t, first, NewHasher(6).Hash("key"))
	unseeded := NewHasher(0).Hash("key")
	require.NotEqual(t, unseeded, NewHasher(0).Hash("key"))
}

func TestIndex_FindsValuesUnderChurn(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var x Index[uint64]
	var stored []uint64
	x.Reset(0)
	slotOf := func(hash uint64) (Slot, bool) {
		for slot, value := range x.Matches(hash) {
			if value == hash {
				return slot, true
			}
		}
		return 0, false
	}
	for range 5000 {
		if x.Full() {
			x.Reset(len(stored))
			for _, hash := range stored {
				x.Insert(hash, hash)
			}
		}
		stored = append(stored, r.Uint64())
		x.Insert(stored[len(stored)-1], stored[len(stored)-1])
		if i := r.IntN(300); i < len(stored) {
			slot, ok := slotOf(stored[i])
			require.True(t, ok)
			x.Delete(slot)
			_, ok = slotOf(stored[i])
			require.False(t, ok)
			stored = slices.Delete(stored, i, i+1)
		}
		require.Equal(t, len(stored), x.Len())
	}

	var scanned []uint64
	for cursor, done := uint64(0), false; !done; done = cursor == 0 {
		var first, last uint64
		first, last, cursor = x.ScanRange(cursor, 7)
		for _, hash := range x.Between(first, last) {
			if first <= hash && hash <= last {
				scanned = append(scanned, hash)
			}
		}
	}
	require.ElementsMatch(t, stored, scanned)
}

func TestFind_NeedsBothTagAndValue(t *testing.T) {
	var x Index[uint16]
	x.Reset(2 * GroupSize)
	// These hashes share a home, which overflows. Tags 4 and 5 differ only in the lowest bit.
	slots := map[uint16]Slot{}
	for value := range uint16(2 * GroupSize) {
		slots[value] = x.Insert(4+uint64(value%2), value)
	}
	for value, expected := range slots {
		slot, ok := x.Find(4+uint64(value%2), value)
		require.True(t, ok)
		require.Equal(t, expected, slot)
		_, ok = x.Find(5-uint64(value%2), value)
		require.False(t, ok)
	}
}

func TestDirectory_GrowsAndShrinks(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var d Directory[Span]
	d.Init(&Span{})
	for range 200 {
		if span := *d.At(r.Uint64()); d.CanSplit(span) {
			low, high := span.Halves()
			d.Split(span, &low, &high)
		}
	}
	require.Equal(t, 201, d.Len())
	for d.Len() > 1 {
		hash := r.Uint64()
		span := *d.At(hash)
		require.True(t, span.Contains(hash))
		if *d.At(span.Buddy().First) == span.Buddy() {
			d.Merge(span.Parent(), new(span.Parent()))
		}
	}
	require.Len(t, d.slots, 1)

	for span := *d.At(0); d.CanSplit(span); span = *d.At(0) {
		low, high := span.Halves()
		d.Split(span, &low, &high)
	}
	require.LessOrEqual(t, d.HeapBytes(), 128<<10, "colliding hashes must not double it for ever")
}
