package object_test

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/object"
)

var basicTypes = []object.Type{object.TypeString, object.TypeHash, object.TypeList, object.TypeSet, object.TypeZSet}

func newFilledValue(t *testing.T, kind object.Type, elements []string) object.Value {
	var defaults *object.Factory
	value := defaults.New(kind)
	for _, element := range elements {
		addElement(t, value, element)
	}
	return value
}

// iterateElements goes through a value's iterator.
func iterateElements(value object.Value) iter.Seq[string] {
	switch value := value.(type) {
	case *object.Hash:
		return maps.Keys(maps.Collect(value.All()))
	case *object.List:
		return value.All()
	case *object.Set:
		return value.All()
	case *object.ZSet:
		return maps.Keys(maps.Collect(value.Backward()))
	}
	return func(yield func(string) bool) {
		for element := range slices.Chunk(value.(*object.String).AppendValue(nil), len("m0000001")) {
			if !yield(string(element)) {
				return
			}
		}
	}
}

// The race detector sees any read that writes.
func TestValue_AllowsConcurrentReads(t *testing.T) {
	for _, kind := range basicTypes {
		for _, n := range []int{0, 20, 2000} {
			elements := heaptest.Members(n)
			value := newFilledValue(t, kind, elements)
			slices.Sort(elements)
			var readers sync.WaitGroup
			for range 3 {
				readers.Go(func() {
					assert.True(t, slices.Equal(elements, slices.Sorted(iterateElements(value))), "%v of %d", kind, n)
					assert.Equal(t, value.Memory().Payload, object.Clone(value).Memory().Payload)
					assert.NoError(t, value.Validate())
				})
			}
			readers.Wait()
		}
	}
}

func TestMemory_MatchesTheHeap(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, kind := range basicTypes {
		for _, n := range []int{5, 100, 5000} {
			elements, values := heaptest.Members(n), make([]object.Value, 25_000/n)
			reported, held := heaptest.Measure(func() (total int64) {
				for i := range values {
					values[i] = newFilledValue(t, kind, elements)
					total += values[i].Memory().Bytes
				}
				return total
			})
			assert.InEpsilon(t, held, reported, 0.03, "%v of %d", kind, n)
		}
	}
}

// A hash too large to be stored inline takes this in addition to its listpack.
func TestNewHash_AllocatesLittleMemory(t *testing.T) {
	assert.LessOrEqual(t, object.NewHash(nil).HeapBytes(), 48)
}

func TestSetStore_AcceptsItselfAsASource(t *testing.T) {
	for _, n := range []int{10, 1000} {
		members := heaptest.Members(2 * n)
		setOf := func(members []string) *object.Set { return newFilledValue(t, object.TypeSet, members).(*object.Set) }
		set, other := setOf(members[:n]), setOf(members[n/2:])

		assert.Equal(t, 2*n, set.StoreUnion(set, other, other))
		assert.Equal(t, n/2, set.StoreDiff(set, other))
		assert.Equal(t, 3*n/2, other.Len(), "the union is a copy")
		assert.Equal(t, n/2, set.StoreIntersect(set, set))
		assert.Zero(t, set.StoreDiff(set, set))
	}
}

// The texts are those that Redis 8.8 gives on x86-64.
func TestIncrByDecimal_MatchesRedisText(t *testing.T) {
	for _, c := range [][3]string{
		{"0.1", "0.2", "0.3"},
		{"1000", "1.8", "1001.79999999999999999"},
		{"0", "1e-18", "0"},
		{"0", "1e30", "1000000000000000000024696061952"},
	} {
		var s object.String
		require.NoError(t, s.Set(c[0]))
		sum, err := s.IncrByDecimal(c[1])
		require.NoError(t, err)
		assert.Equal(t, []string{c[2], c[2]}, []string{sum, s.Get()})
	}
}

func TestRange_HandlesOutOfBoundsIndexes(t *testing.T) {
	var s object.String
	require.NoError(t, s.Set("abcdef"))
	assert.Equal(t, []string{"a", "", "abcdef"}, []string{s.Range(-90, -50), s.Range(-50, -90), s.Range(math.MinInt, math.MaxInt)})

	list := newFilledValue(t, object.TypeList, []string{"a", "b", "c"}).(*object.List)
	assert.Empty(t, list.Range(-90, -50))
	assert.Equal(t, []string{"a"}, list.Range(-90, 0))
	assert.Equal(t, []string{"c", "b", "a"}, slices.Collect(list.Backward()))
}

func TestStringSetRange_PadsWithZeros(t *testing.T) {
	var s object.String
	require.NoError(t, s.Set("secret"))
	require.NoError(t, s.Set("a"))
	require.NoError(t, getError(s.SetRange(4, "b")))
	assert.Equal(t, "a\x00\x00\x00b", s.Get())
}

func TestStringGet_SharesALargeStringUntilTheNextEdit(t *testing.T) {
	for length, shared := range map[int]bool{inline.MaxEmbstrSize: false, inline.MaxEmbstrSize + 1: true} {
		var s object.String
		text := strings.Repeat("a", length)
		require.NoError(t, s.Set(text))
		got := s.Get()
		assert.Equal(t, shared, objectOps.IsShared(&s))
		_, err := s.SetRange(0, "b")
		require.NoError(t, err)
		assert.False(t, objectOps.IsShared(&s))
		assert.Equal(t, text, got)
	}
}
