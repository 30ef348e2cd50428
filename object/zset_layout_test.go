package object_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
)

// addIDs adds count integer members from first on, with rising integer scores.
func addIDs(t *testing.T, z *object.ZSet, first, count int) *object.ZSet {
	t.Helper()
	for i := first; i < first+count; i++ {
		_, err := z.Add(strconv.Itoa(1_000_000+i), float64(i))
		require.NoError(t, err)
	}
	return z
}

func TestZSet_MemoryNamesTheLayout(t *testing.T) {
	previousBytes := int64(0)
	for _, c := range []struct {
		thresholds object.Thresholds
		expected   object.Layout
	}{
		{object.Thresholds{}, object.LayoutPackedScores},
		{object.Thresholds{PackedLength: 8}, object.LayoutPackedScores},
		{object.Thresholds{ScoreBits: -1}, object.LayoutPacked},
		{object.Thresholds{ScoreBits: -1, PackedLength: -1}, object.LayoutPlain},
	} {
		usage := addIDs(t, object.NewZSet(&c.thresholds), 0, 2000).Memory()
		assert.Equal(t, c.expected, usage.Layout)
		assert.Equal(t, object.EncodingSkiplist, usage.Encoding)
		assert.EqualValues(t, 2000*(7+8), usage.Payload)
		assert.Greater(t, usage.Bytes, previousBytes)
		previousBytes = usage.Bytes
	}
}

func TestZSet_NewLeavesFollowSetThresholds(t *testing.T) {
	factory := new(object.Factory)
	z := addIDs(t, factory.New(object.TypeZSet).(*object.ZSet), 0, 500)
	require.Equal(t, object.LayoutPackedScores, z.Memory().Layout)
	factory.SetThresholds(object.Thresholds{ScoreBits: -1, PackedLength: -1})
	assert.Equal(t, object.LayoutPlain, addIDs(t, z, 500, 1000).Memory().Layout)
	assert.NoError(t, z.Validate())
}

// The look-ups are batched only in a source of over 2 MiB, and a batch outlives the
// buffer into which each member is decoded.
func TestIntersect_BatchesPackedMembers(t *testing.T) {
	large := object.NewZSet(nil)
	require.NoError(t, large.AddAll(func(yield func(string, float64) bool) {
		for i := range 200_000 {
			if !yield(strconv.Itoa(1_000_000+i), float64(i)) {
				return
			}
		}
	}))
	require.Greater(t, large.HeapBytes(), 2<<20)
	small := addIDs(t, object.NewZSet(nil), 199_700, 500)
	expected, err := small.Range(object.ByRank(0, 299))
	require.NoError(t, err)
	actual, err := object.Intersect(object.Combine{Aggregate: object.AggregateMax}, small, large)
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}

func TestZSet_SampleOfPackedMembersHasNoRepeats(t *testing.T) {
	z := addIDs(t, object.NewZSet(nil), 0, 2000)
	sample, err := z.Sample(200)
	require.NoError(t, err)
	seen := map[string]bool{}
	for _, entry := range sample {
		require.Equal(t, strconv.Itoa(1_000_000+int(entry.Score)), entry.Member)
		seen[entry.Member] = true
	}
	assert.Len(t, seen, 200)
}

func TestZSetAddAll_PacksTiedScoresInEitherOrder(t *testing.T) {
	const count = 5000
	load := func(first, step int) *object.ZSet {
		z := object.NewZSet(nil)
		require.NoError(t, z.AddAll(func(yield func(string, float64) bool) {
			for i := 0; i < count && yield("member"+strconv.Itoa(count*2+first+i*step), 0); {
				i++
			}
		}))
		require.Equal(t, count, z.Len())
		require.NoError(t, z.Validate())
		return z
	}
	assert.InEpsilon(t, load(0, 1).HeapBytes(), load(count-1, -1).HeapBytes(), 0.01)
}
