package quicklist

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/internal/compress/compresstest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

func newLog(depth, length int, newElement func(*compresstest.Source) string) *List {
	l, source := new(List), compresstest.NewSource()
	l.SetCompressDepth(depth)
	for range length {
		l.PushBack(newElement(source))
	}
	return l
}

var newLogLine, newRandomBytes = (*compresstest.Source).NewLogLine, (*compresstest.Source).NewRandomBytes

// formatNodes returns a "c" for each compressed node, and a "." for any other.
func formatNodes(l *List) string {
	text := bytes.Repeat([]byte("."), l.nodeCount())
	for k := range text {
		if l.node(k).compressed != nil {
			text[k] = 'c'
		}
	}
	return string(text)
}

func TestSetCompressDepth_LeavesTheEndsUncompressed(t *testing.T) {
	for depth, expected := range map[int]string{-1: "........", 0: ".ccccc..", 2: "..ccc...", 4: "........", math.MaxInt: "........"} {
		l := New(4)
		l.SetCompressDepth(depth)
		for range 32 {
			l.PushBack(repeatX(500))
		}
		assert.Equal(t, expected, formatNodes(&l), depth)
		assert.Equal(t, strings.Count(expected, "c"), l.CompressedNodes(), depth)
		l.RemoveFront(8)
		assert.Nil(t, l.node(0).compressed, depth)
	}
}

func TestHeapBytes_OfCompressedAndIncompressibleLists(t *testing.T) {
	testenv.SkipUnderRace(t)
	l, heapBytes := heaptest.Measure(func() *List { return newLog(0, 50_000, newLogLine) })
	assert.InEpsilon(t, heapBytes, l.HeapBytes(), 0.01)
	assert.Less(t, float64(heapBytes)/float64(newLog(-1, 50_000, newLogLine).HeapBytes()), 0.42)

	l = newLog(0, 10_000, newRandomBytes)
	assert.Zero(t, l.CompressedNodes())
	assert.Equal(t, newLog(-1, 10_000, newRandomBytes).HeapBytes(), l.HeapBytes())
}

func TestPushAndPop_AcrossANodeBoundaryConvertNoNode(t *testing.T) {
	for _, at := range []end{front, back} {
		l := newLog(0, 2000, newLogLine)
		for range 100 { // more than a node takes
			for range 11 {
				l.push(at, repeatX(100))
			}
			compressedCount := l.CompressedNodes()
			l.drop(at, 10)
			require.Equal(t, compressedCount, l.CompressedNodes())
			for range 10 {
				l.push(at, repeatX(100))
			}
			require.Equal(t, compressedCount, l.CompressedNodes())
			l.drop(at, 10)
		}
	}
}

func TestSet_KeepsOnlyTheLastEditedNodesUncompressed(t *testing.T) {
	l := newLog(0, 10_000, newLogLine)
	compressedCount := l.CompressedNodes()
	assert.Zero(t, testenv.CountAllocs(20, func() {
		for _, i := range []int{1000, 5000, 9000} {
			l.Set(i, member)
		}
	}))
	assert.Equal(t, compressedCount-3, l.CompressedNodes())
	for i := range l.Len() {
		l.Set(i, strings.Repeat("y", 90))
	}
	assert.GreaterOrEqual(t, l.CompressedNodes(), l.nodeCount()-3-compress.MaxEdited)
}

func TestInsert_NearAnEndCompressesTheNodesThatMoveInward(t *testing.T) {
	l, source := newLog(0, 2, newLogLine), compresstest.NewSource()
	for range 5000 {
		l.Insert(1, source.NewLogLine())
	}
	assert.GreaterOrEqual(t, l.CompressedNodes(), l.nodeCount()-4-compress.MaxEdited)
}

func TestCompress_KeepsARemovalFromGrowingTheList(t *testing.T) {
	l := newLog(0, 2000, func(*compresstest.Source) string { return repeatX(100) }) // more than the last node takes as a listpack
	l.Compress()
	for limit := l.HeapBytes(); l.Len() > 0; l.Compress() {
		require.LessOrEqual(t, l.HeapBytes(), limit+limit/8)
		l.drop(l.Len()%2 == 0, 3)
	}
}

func TestReads_RunInParallelAndReturnStableElements(t *testing.T) {
	l, expected := newLog(0, 3000, newLogLine), newLog(-1, 3000, newLogLine).Copy(0, 3000)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			views, copies := slices.Collect(l.ViewRange(0, l.Len())), l.Copy(0, l.Len())
			assert.Equal(t, []int{2999}, slices.Collect(l.Indexes(expected[2999], math.MaxInt)))
			assert.Equal(t, expected, collectTexts(slices.Values(views)))
			assert.Equal(t, expected, copies)
		})
	}
	readers.Wait()
}

// Long lists reach what the model test's short ones do not: eviction from the edit set.
func TestEdits_GiveTheSameNodesAtEveryDepth(t *testing.T) {
	for _, limit := range []Limit{-1, 8} {
		source := compresstest.NewSource()
		lists := []List{New(limit), New(limit), New(limit)}
		lists[0].SetCompressDepth(-1)
		lists[2].SetCompressDepth(3)
		for step := range 3000 {
			value := source.NewLogLine()
			if source.IntN(4) == 0 {
				value = []string{"7", repeatX(90), source.NewRandomBytes(), repeatX(1000), repeatX(5000)}[source.IntN(5)]
			}
			i, count, operation := source.IntN(lists[0].Len()+1), source.IntN(8), source.IntN(16)
			for k := range lists {
				switch l := &lists[k]; {
				case step%1000 == 999:
					l.Remove(repeatX(90), math.MaxInt)
					*l = l.Clone()
				case operation < 8:
					l.push(operation < 4, value)
				case operation < 12:
					l.Insert(i, value)
				case operation < 14:
					l.Set(i, value)
				case operation == 14:
					l.RemoveRange(i, i+count)
				default:
					l.drop(i%2 == 0, count)
				}
			}
			for k := 1; k < len(lists) && step%200 == 199; k++ {
				require.NoError(t, lists[k].Validate())
				requireSame(t, nodeLens(&lists[0]), nodeLens(&lists[k]))
				requireSame(t, lists[0].Copy(0, math.MaxInt), lists[k].Copy(0, math.MaxInt))
			}
		}
		assert.Greater(t, lists[1].CompressedNodes(), lists[1].nodeCount()/2)
	}
}

func TestSet_LeavesTheNodesOfScatteredEditsCompressed(t *testing.T) {
	l := newLog(0, 5000, newLogLine)
	expected, compressedCount := l.Copy(0, l.Len()), l.CompressedNodes()
	for step := range 300 {
		i := step * 1911 % l.Len() // no node twice in eight steps
		expected[i] = []string{"", "-12345", expected[i][5:], strings.ToUpper(expected[i])}[step%4]
		require.True(t, l.Set(i, expected[i]))
	}
	require.NoError(t, l.Validate())
	assert.Equal(t, expected, l.Copy(0, l.Len()))
	assert.Equal(t, compressedCount, l.CompressedNodes())
}

func TestIndexes_SkipMostCompressedNodesOfLargeElements(t *testing.T) {
	l := newLog(0, 500, func(source *compresstest.Source) string { return source.NewLogLine() + repeatX(900) })
	require.True(t, l.Set(100, "12345"))
	for i, value := range l.Copy(0, l.Len()) {
		require.Equal(t, []int{i}, slices.Collect(l.Indexes(value, math.MaxInt)))
		require.Equal(t, []int{i}, slices.Collect(l.IndexesBackward(value, math.MaxInt)))
	}
	searched, decodedCount := searchedValue{text: "missing"}, 0
	for k := range l.nodeCount() {
		if searched.mayBeIn(l.node(k)) {
			decodedCount++
		}
	}
	assert.Less(t, decodedCount, l.nodeCount()/4)
	assert.Equal(t, 1, l.Remove("12345", math.MaxInt))
}

func TestLoader_CompressesTheSameNodesAsPushBack(t *testing.T) {
	for _, nodeCount := range []int{3, 5, 20, 200} {
		expected, actual := New(0), New(0)
		for source := compresstest.NewSource(); expected.nodeCount() < nodeCount || expected.Len()%70 != 0; {
			expected.PushBack(source.NewLogLine())
		}
		loader := ops.NewLoader(&actual)
		for data := range ops.ViewPacks(&expected) {
			require.NoError(t, loader.AddPack(data))
			require.Error(t, loader.AddPack(data[1:]))
		}
		loader.Finish()
		require.NoError(t, actual.Validate())
		assert.Equal(t, formatNodes(&expected), formatNodes(&actual))
		assert.Equal(t, expected.Copy(0, math.MaxInt), actual.Copy(0, math.MaxInt))
	}
}

func TestCompress_CompressesNoEditedNodeOnceCompressionIsOff(t *testing.T) {
	l := newLog(0, 2000, newLogLine)
	l.Insert(1000, "inserted")
	l.SetCompressDepth(-1)
	expected := formatNodes(l)
	l.Compress()
	assert.Equal(t, expected, formatNodes(l))
	require.NoError(t, l.Validate())
}

func TestSet_InACompressedNodeOfOneElement(t *testing.T) {
	l := newLog(0, 8, func(*compresstest.Source) string { return repeatX(6000) })
	value := strings.Repeat("y", 5990)
	require.True(t, l.Set(3, value))
	assert.NotNil(t, l.node(3).compressed)
	assert.Equal(t, []int{3}, slices.Collect(l.Indexes(value, l.Len())))
	require.NoError(t, l.Validate())
}
