package dict

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

type generator func(r *rand.Rand) string

func generateEmpty(*rand.Rand) string { return "" }

func generateID(r *rand.Rand) string { return strconv.Itoa(1e6 + r.IntN(9e6)) }

func generateInt(r *rand.Rand) string { return strconv.FormatInt(int64(r.Uint64())>>r.IntN(64), 10) }

func generateUUID(r *rand.Rand) string {
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<16), r.IntN(1<<16), r.Uint64()>>16)
}

// generateBytes returns a generator of minLen to maxLen random bytes.
func generateBytes(minLen, maxLen int) generator {
	return func(r *rand.Rand) string {
		var text []byte
		for len(text) < maxLen {
			text = binary.LittleEndian.AppendUint64(text, r.Uint64())
		}
		return string(text[:minLen+r.IntN(maxLen-minLen+1)])
	}
}

// mixGenerators uses rare once in period calls, and otherwise common.
func mixGenerators(common, rare generator, period int) generator {
	return func(r *rand.Rand) string {
		if r.IntN(period) == 0 {
			return rare(r)
		}
		return common(r)
	}
}

func generateTexts(generate generator, count int) []string {
	r, texts := rand.New(rand.NewPCG(7, 8)), make([]string, count)
	for i := range texts {
		texts[i] = generate(r)
	}
	return texts
}

var disabledLayouts = Options{Seed: 1, InlineBytes: -1, PackedLength: -1}

func fillDict(options Options, keys []string, value string) *Dict {
	d := NewWith(options)
	for _, key := range keys {
		d.Set(key, value)
	}
	return d
}

func TestLayouts_MatchMapModel(t *testing.T) {
	keyCount := testenv.Choose(2000, 10_000)
	eightBytes := generateBytes(8, 8)
	workloads := map[string]struct{ key, value generator }{
		"uniform":           {eightBytes, generateBytes(1, 1)},
		"similar widths":    {generateBytes(7, 8), generateBytes(0, 1)},
		"rare long key":     {mixGenerators(eightBytes, generateBytes(30, 600), 3000), generateEmpty},
		"rare long value":   {generateID, mixGenerators(generateID, generateBytes(0, 600), 3000)},
		"frequent outliers": {eightBytes, mixGenerators(generateEmpty, generateBytes(1, 700), 50)},
		"UUIDs":             {generateUUID, mixGenerators(generateUUID, generateInt, 5000)},
		"integers":          {generateInt, generateInt},
		"tiny":              {generateBytes(0, 2), generateEmpty},
	}
	for name, workload := range workloads {
		for _, options := range []Options{{Seed: 1}, {Seed: 2, InlineBytes: 8, PackedLength: 7}, {Seed: 3, InlineBytes: 1000, PackedLength: 1}, disabledLayouts} {
			t.Run(fmt.Sprintf("%s/%v", name, options), func(t *testing.T) {
				count := keyCount
				if options.Seed != 1 || options == disabledLayouts {
					count /= 8
				}
				runModel(t, NewWith(options), generateTexts(workload.key, count), workload.value)
			})
		}
	}
}

func TestSet_CollidingHashesOverflowInlineSegment(t *testing.T) {
	testenv.SkipUnderRace(t)
	d := &Dict{hasher: hashtab.Hasher{Factor: 1 << 63}}
	const width = 26
	keys := slices.DeleteFunc(generateTexts(generateBytes(width-4, width-4), 7000), func(key string) bool { return d.hasher.Hash(key) != 0 })
	d.SetEach(len(keys), func(i int) (string, string) { return keys[i], "text" })
	require.Greater(t, len(d.directory.At(0).data), maxInlineBytes, "slots that cannot split exceed the limit")
	d.SetEach(len(keys)/10, func(i int) (string, string) { return keys[i], strings.Repeat("v", 100) })
	require.Zero(t, d.InlineLen())
	require.NotNil(t, d.directory.At(0).next, "an arena that cannot split overflows")
	require.Equal(t, len(keys), d.Len())
	require.NoError(t, d.Validate())
}

// runModel applies random writes to d and to a map, in phases of growth and shrinkage.
func runModel(t *testing.T, d *Dict, keys []string, generateValue generator) {
	r, model := rand.New(rand.NewPCG(3, 4)), map[string]string{}
	// Starting with one value for all lets the outliers meet large inline segments.
	initialValue := generateValue(r)
	for _, key := range keys[:len(keys)*2/3] {
		model[key] = initialValue
		d.Set(key, initialValue)
	}
	for _, setProbability := range []float64{1, 0.5, 0.01, 0.9} {
		for range 3 * len(keys) {
			key := keys[r.IntN(len(keys))]
			expected, present := model[key]
			if value, ok := d.GetString(key); ok != present || value != expected {
				t.Fatalf("GetString(%q) = %q, %v; expected %q, %v", key, value, ok, expected, present)
			}
			var wasPresent bool
			if r.Float64() < setProbability {
				model[key] = generateValue(r)
				wasPresent = !d.Set(key, model[key])
			} else {
				delete(model, key)
				wasPresent = d.Delete(key)
			}
			if wasPresent != present {
				t.Fatalf("a write of %q reports present = %v, expected %v", key, wasPresent, present)
			}
		}
		require.NoError(t, d.Validate())
		require.True(t, maps.Equal(model, maps.Collect(d.AllStrings())))
		require.True(t, maps.Equal(model, scanAll(t, d, 200, func() {})))
		for range min(len(model), 50) {
			key, value, _ := d.RandomStrings(r)
			require.Equal(t, model[key], value)
		}
		original := d
		d = d.Clone()
		require.Equal(t, len(model), original.DeleteEach(keys))
		require.NoError(t, original.Validate())
		require.Less(t, original.HeapBytes(), 1500)
	}
}

func TestPacking_PreservesSpelling(t *testing.T) {
	const uuid = "123e4567-e89b-12d3-a456-426614174000"
	packedTexts := []string{"0", "7", "-1", "255", "256", "-256", "-257", uuid,
		strconv.FormatInt(math.MaxInt64, 10), strconv.FormatInt(math.MinInt64, 10)}
	// The last three have the same bytes as the binary form of a text above.
	plainTexts := []string{"", "007", "+7", "-0", " 7", "7 ", "-", "9223372036854775808", strings.ToUpper(uuid), uuid[:35] + "g",
		"\x00", "\x07", "\x12\x3e\x45\x67\xe8\x9b\x12\xd3\xa4\x56\x42\x66\x14\x17\x40\x00"}
	texts := slices.Concat(packedTexts, plainTexts)
	all := NewWith(Options{PackedLength: 1})
	for _, text := range texts {
		single := NewWith(Options{PackedLength: 1})
		for _, d := range []*Dict{single, all} {
			require.True(t, d.Set(text, text), "%q", text)
			borrowed, _ := d.Get(text)
			viewed, _ := d.ViewValue(text, nil)
			appended, _ := d.AppendValue([]byte("x"), text)
			assert.Equal(t, []string{text, text, "x" + text}, []string{string(borrowed), string(viewed), string(appended)})
		}
		for _, other := range texts {
			assert.Equal(t, other == text, single.Has(other), "%q and %q", text, other)
		}
		assert.Equal(t, 2*len(text), single.Payload())
	}
	assert.ElementsMatch(t, texts, slices.Collect(all.Keys()))
	assert.Equal(t, len(packedTexts), all.PackedLen())
}

func TestOptions_ThresholdsAreInclusive(t *testing.T) {
	ids := generateTexts(generateID, 200)
	for length, isPacked := range map[int]bool{-1: false, 0: true, 7: true, 8: false, math.MaxInt: false} {
		assert.Equal(t, isPacked, fillDict(Options{PackedLength: length}, ids, "").PackedLen() > 0, "PackedLength %d", length)
	}
	members := heaptest.Members(200)
	for size, isInline := range map[int]bool{math.MinInt: false, 0: true, 8: false, 9: true, math.MaxInt: true} {
		assert.Equal(t, isInline, fillDict(Options{InlineBytes: size}, members, "1").InlineLen() > 0, "InlineBytes %d", size)
	}
}

func TestAll_PackedTextStaysValidUntilNextWrite(t *testing.T) {
	uuids := generateTexts(generateUUID, 1000)
	var borrowed [][]byte
	for key := range fillDict(Options{}, uuids, "").All() {
		borrowed = append(borrowed, key)
	}
	var keys []string
	for _, key := range borrowed {
		keys = append(keys, string(key))
	}
	require.Equal(t, slices.Sorted(slices.Values(uuids)), slices.Sorted(slices.Values(keys)))
}

func TestSet_OutliersCostOnlyTheirOwnSize(t *testing.T) {
	members, longKeys := heaptest.Members(60_000), generateTexts(generateBytes(100, 100), 50)
	d := fillDict(Options{Seed: 1}, members[:30_000], "")
	originalBytes := d.HeapBytes()
	d.SetEach(len(longKeys), func(i int) (string, string) { return longKeys[i], "" })
	assert.Less(t, d.HeapBytes()-originalBytes, 2*100*len(longKeys))

	d.SetEach(len(members), func(i int) (string, string) { return members[i], "" })
	assert.Equal(t, len(members), d.InlineLen(), "splits keep the outliers apart")
	require.NoError(t, d.Validate())
	assert.Equal(t, len(longKeys), d.DeleteEach(longKeys))
	assert.Len(t, d.segments, d.directory.Len(), "empty overflow arenas are released")
}

func TestSet_LayoutDoesNotOscillate(t *testing.T) {
	const count = 500
	members, longKey := heaptest.Members(20*count), strings.Repeat("x", 100)
	d := fillDict(Options{Seed: 1}, members[:count], "")
	require.Equal(t, count, d.InlineLen())
	for i, member := range members[count:] {
		d.Set(longKey, "")
		d.Delete(longKey)
		d.Delete(members[i])
		d.Set(member, "")
		require.Zero(t, d.InlineLen())
	}
	d.SetEach(2*count, func(i int) (string, string) { return members[i], "" })
	require.Equal(t, d.Len(), d.InlineLen(), "growth restores the inline slots")
}

func TestScan_SurvivesLayoutChanges(t *testing.T) {
	members, longKeys := heaptest.Members(30_000), generateTexts(generateBytes(40, 40), 1000)
	d, step := fillDict(Options{Seed: 1}, members[:10_000], ""), 0
	seen := scanAll(t, d, 500, func() {
		step++
		switch step {
		case 3:
			d.SetEach(len(longKeys), func(i int) (string, string) { return longKeys[i], "" })
			require.Zero(t, d.InlineLen())
		case 6:
			d.DeleteEach(longKeys)
			d.SetEach(len(members), func(i int) (string, string) { return members[i], "" })
			require.Positive(t, d.InlineLen())
		}
	})
	require.Greater(t, step, 6)
	for _, member := range members[:10_000] {
		if _, ok := seen[member]; !ok {
			t.Fatalf("the scan missed %q", member)
		}
	}
}

func TestRandom_IsUniformAcrossLayouts(t *testing.T) {
	d := fillDict(Options{Seed: 1}, append(heaptest.Members(12_000), generateTexts(generateBytes(40, 40), 300)...), "")
	require.Equal(t, 12_000, d.InlineLen())
	const drawCount = 100_000
	source, inlineCount := rand.NewPCG(5, 6), 0
	for range drawCount {
		if key, _, _ := d.RandomStrings(source); len(key) == 8 {
			inlineCount++
		}
	}
	require.InDelta(t, float64(d.InlineLen())/float64(d.Len()), float64(inlineCount)/drawCount, 0.002)
}

func TestNew_SeedDeterminesOrder(t *testing.T) {
	keys := generateTexts(mixGenerators(generateUUID, generateBytes(50, 50), 5000), 10_000)
	d := fillDict(Options{Seed: 9}, keys, "")
	order := slices.Collect(d.Keys())
	assert.True(t, slices.Equal(order, slices.Collect(fillDict(Options{Seed: 9}, keys, "").Keys())))
	assert.True(t, slices.Equal(order, slices.Collect(d.Clone().Keys())))
	assert.False(t, slices.Equal(order, slices.Collect(fillDict(Options{Seed: 10}, keys, "").Keys())))
}

func TestClear_KeepsOptions(t *testing.T) {
	d := fillDict(disabledLayouts, generateTexts(generateID, 1000), "")
	d.Clear()
	assert.Equal(t, new(Dict).HeapBytes(), d.HeapBytes())
	assert.True(t, d.Set("1234567", ""))
	assert.Equal(t, []int{1, 0, 0}, []int{d.Len(), d.InlineLen(), d.PackedLen()})
}

func TestShrink_ReleasesUnusedCapacity(t *testing.T) {
	for _, generate := range []generator{generateUUID, generateBytes(4, 40)} {
		keys := generateTexts(generate, 5000)
		d := fillDict(Options{Seed: 1}, keys, "")
		originalBytes := d.HeapBytes()
		d.Grow(20 * len(keys))
		require.Greater(t, d.HeapBytes(), 10*originalBytes)
		d.Shrink()
		require.NoError(t, d.Validate())
		assert.Equal(t, len(keys), d.Len())
		assert.Less(t, d.HeapBytes(), originalBytes*5/4)
	}
}

func TestPointOperations_DoNotAllocate(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	buffer := make([]byte, 0, 64)
	for _, generate := range []generator{generateUUID, generateID, generateBytes(8, 8), generateBytes(4, 40)} {
		texts := generateTexts(generate, 1000)
		d := fillDict(Options{Seed: 1}, texts, texts[0])
		assert.Zero(t, testenv.CountAllocs(10, func() {
			d.Delete(texts[1])
			d.Set(texts[1], texts[0])
			d.SetEach(2, func(i int) (string, string) { return texts[i], texts[0] })
			d.Has(texts[1])
			d.AppendValue(buffer, texts[1])
			d.ViewValue(texts[1], buffer)
		}), "%q", texts[0])
	}
}

// TestHeapBytes_LayoutsNeverCostMore compares with plain arenas over one doubling, which
// covers every phase of growth.
func TestHeapBytes_LayoutsNeverCostMore(t *testing.T) {
	testenv.SkipUnderRace(t)
	count := 24_000
	generators := map[string]generator{
		"mixed widths":  generateBytes(4, 40),
		"near widths":   generateBytes(11, 12),
		"one long text": mixGenerators(generateBytes(8, 8), generateBytes(200, 200), count/2),
		"outliers":      mixGenerators(generateBytes(16, 16), generateBytes(20, 40), 50),
		"integers":      generateInt,
	}
	for _, width := range []int{4, 16, 17, 18, 32} {
		generators[fmt.Sprint(width, " random bytes")] = generateBytes(width, width)
	}
	for name, generate := range generators {
		d, plain := New(1), NewWith(disabledLayouts)
		var sum, plainSum, worstRatio float64
		for i, key := range generateTexts(generate, count) {
			d.Set(key, "")
			plain.Set(key, "")
			if i >= count/2 {
				sum, plainSum = sum+float64(d.HeapBytes()), plainSum+float64(plain.HeapBytes())
				worstRatio = max(worstRatio, float64(d.HeapBytes())/float64(plain.HeapBytes()))
			}
		}
		t.Logf("%s: %.3f of plain on average, %.3f at worst", name, sum/plainSum, worstRatio)
		assert.LessOrEqual(t, worstRatio, 1.03, name)
	}
}
