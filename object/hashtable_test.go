package object_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/object"
)

func generateUUIDMembers(count int) []string {
	r, uuids := rand.New(rand.NewPCG(1, 2)), make([]string, count)
	for i := range uuids {
		uuids[i] = fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<16), r.IntN(1<<16), r.Uint64()>>16)
	}
	return uuids
}

func TestMemory_ReportsHashtableLayout(t *testing.T) {
	short, uuids := heaptest.Members(600), generateUUIDMembers(600)
	for name, c := range map[string]struct {
		thresholds object.Thresholds
		members    []string
		expected   object.Layout
	}{
		"short":                   {object.Thresholds{}, short, object.LayoutInline},
		"at InlineBytes":          {object.Thresholds{InlineBytes: 8}, short, object.LayoutInline},
		"above InlineBytes":       {object.Thresholds{InlineBytes: 7}, short, object.LayoutPlain},
		"inline off":              {object.Thresholds{InlineBytes: -1}, short, object.LayoutPlain},
		"UUIDs":                   {object.Thresholds{}, uuids, object.LayoutPacked},
		"UUIDs with inline off":   {object.Thresholds{InlineBytes: -1}, uuids, object.LayoutPacked},
		"at PackedLength":         {object.Thresholds{PackedLength: 36}, uuids, object.LayoutPacked},
		"shorter than the length": {object.Thresholds{PackedLength: 37}, uuids, object.LayoutPlain},
		"packing off":             {object.Thresholds{PackedLength: -1}, uuids, object.LayoutPlain},
	} {
		set, hash := object.NewSet(&c.thresholds), object.NewHash(&c.thresholds)
		for _, member := range c.members {
			_, setErr := set.Add(member)
			_, hashErr := hash.Set(member, "")
			require.NoError(t, setErr)
			require.NoError(t, hashErr)
		}
		for _, usage := range []object.Usage{set.Memory(), hash.Memory()} {
			assert.Equal(t, object.EncodingHashtable, usage.Encoding, name)
			assert.Equal(t, c.expected, usage.Layout, name)
			assert.EqualValues(t, len(c.members)*len(c.members[0]), usage.Payload, name)
		}
	}
}

func TestHash_PackedValuesKeepTheirSpelling(t *testing.T) {
	uuid := generateUUIDMembers(1)[0]
	hash, expected := object.NewHash(&object.Thresholds{HashEntries: -1, PackedLength: 1}), map[string]string{}
	for _, text := range []string{"7", "007", "+7", "0", "-0", "-7", uuid, strings.ToUpper(uuid)} {
		expected[text] = text
		_, err := hash.Set(text, text)
		require.NoError(t, err)
		value, _ := hash.Get(text)
		assert.Equal(t, text, value)
		assert.Equal(t, len(text), hash.ValueLen(text))
	}
	assert.Equal(t, expected, hash.GetAll())

	// Each sum is one bit longer than the last, so it passes every packed size.
	for sum := int64(1); sum < 1<<62; sum *= 2 {
		_, err := hash.IncrBy("counter", sum)
		require.NoError(t, err)
		value, _ := hash.Get("counter")
		require.Equal(t, strconv.FormatInt(2*sum-1, 10), value)
	}
	require.NoError(t, hash.Validate())
}

func TestSet_UUIDMemory(t *testing.T) {
	testenv.SkipUnderRace(t)
	count := 500_000
	if !testenv.IsFull() {
		count /= 4
	}
	uuids := generateUUIDMembers(count)
	readSpanBytes := func() float64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapInuse)
	}
	heaptest.Live() // collects the garbage
	initialSpanBytes := readSpanBytes()
	set, heldBytes := heaptest.Measure(func() *object.Set {
		set := object.NewSet(nil)
		_, err := set.Add(uuids...)
		require.NoError(t, err)
		return set
	})
	retention := (readSpanBytes() - initialSpanBytes) / float64(set.HeapBytes())
	t.Logf("%.2f B for each member, in spans of %.3f times that", set.Memory().PerElement(), retention)
	assert.LessOrEqual(t, set.Memory().PerElement(), 23.0)
	assert.InEpsilon(t, heldBytes, set.HeapBytes(), 0.03)
	assert.LessOrEqual(t, retention, 1.15)
	runtime.KeepAlive(uuids)
}
