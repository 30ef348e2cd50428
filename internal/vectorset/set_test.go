package vectorset

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

func putVector(t *testing.T, s *Set, name string, vector []float32, ef int) (node uint32, added bool) {
	encoded, err := s.Encode(vector)
	if err != nil {
		t.Fatal(err)
	}
	return s.Put(name, encoded, ef)
}

// newFilledSet names each vector by its index.
func newFilledSet(t *testing.T, config Config, vectors [][]float32, ef int) *Set {
	config.Dimensions, config.M = len(vectors[0]), cmp.Or(config.M, 16)
	s := New(config)
	for i, vector := range vectors {
		putVector(t, s, strconv.Itoa(i), vector, ef)
	}
	return s
}

func removeName(s *Set, name string) bool {
	node, found := s.Find(name)
	if found {
		s.Remove(node)
	}
	return found
}

// countReachable returns the number of nodes that layer 0 connects to the entry point.
func countReachable(s *Set) int {
	searcher := s.acquireSearcher()
	defer searcher.release()
	defer searcher.clearVisited()
	for queue := []uint32{s.getEntryPoint()}; len(queue) > 0; queue = queue[1:] {
		searcher.visit(queue[:1])
		queue = append(queue, searcher.visit(s.getLinks(0, queue[0]))...)
	}
	return len(searcher.visitedNodes)
}

func TestSet_MatchesModel(t *testing.T) {
	testenv.SkipUnderRace(t)
	type modelElement struct {
		vector    []float32
		attribute string
	}
	const dimensions, nameCount, phaseLength = 5, 900, 1500
	vectors := dataset.ClusteredVectors(500, dimensions, 7)
	for quantization, tolerance := range map[Quantization]float64{Float32: 1e-6, Int8: 0.02, Binary: 1e-6} {
		random, model := rand.New(rand.NewPCG(1, 2)), map[string]modelElement{}
		s := New(Config{Dimensions: dimensions, Quantization: quantization, M: MinM})
		for step := range 3 * phaseLength {
			name, vector := strconv.Itoa(random.IntN(nameCount)), slices.Clone(vectors[random.IntN(len(vectors))])
			for i, x := range vector {
				if quantization == Binary {
					vector[i] = float32(math.Copysign(1, float64(x)))
				}
			}
			element, exists := model[name]
			switch isShrinking := step/phaseLength == 1; {
			case isShrinking || random.IntN(8) == 0:
				require.Equal(t, exists, removeName(s, name))
				delete(model, name)
			default:
				node, added := putVector(t, s, name, vector, 1+random.IntN(30))
				require.Equal(t, !exists, added)
				if element.vector = vector; random.IntN(3) == 0 {
					element.attribute = strings.Repeat("a", random.IntN(40))
					s.SetAttribute(node, element.attribute)
				}
				model[name] = element
			}
			if step%250 != 249 {
				continue
			}
			s = s.Clone()
			require.NoError(t, s.Validate())
			require.Equal(t, len(model), countReachable(s))
			names := slices.Sorted(maps.Keys(model))
			start, _ := slices.BinarySearch(names, name)
			require.True(t, slices.Equal(names[start:], slices.Collect(s.Ascend(name))))
			query, err := s.Encode(vector)
			require.NoError(t, err)
			matches := s.Search(query, Query{Count: math.MaxInt, EF: 1})
			require.Len(t, matches, len(model))
			require.True(t, slices.IsSortedFunc(matches, func(a, b Match) int { return cmp.Compare(a.Distance, b.Distance) }))
			for _, match := range matches {
				expected := model[s.Name(match.Node)]
				require.Equal(t, expected.attribute, s.Attribute(match.Node))
				require.InDelta(t, 1-dataset.Cosine(vector, expected.vector), match.Distance, tolerance)
				require.InDelta(t, expected.vector[0], s.Vector(match.Node)[0], 2*tolerance)
			}
		}
		for name := range model {
			require.True(t, removeName(s, name))
		}
		require.NoError(t, s.Validate())
		require.Less(t, s.HeapBytes(), 2<<10)
	}
}

func TestSet_HeapBytesMatchesHeap(t *testing.T) {
	const count = 16_000
	testenv.SkipUnderRace(t)
	vectors := dataset.ClusteredVectors(count, 128, 100)
	for _, keptCount := range []int{count, count / 2} {
		s, measured := heaptest.Measure(func() *Set {
			s := New(Config{Dimensions: 128, Quantization: Int8, M: 16})
			for i, vector := range vectors {
				if node, _ := putVector(t, s, strconv.Itoa(i), vector, 1); i%100 == 0 {
					s.SetAttribute(node, strings.Repeat("a", i%1000))
				}
			}
			for i := range count - keptCount {
				removeName(s, strconv.Itoa(2*i+1))
			}
			return s
		})
		require.InEpsilon(t, measured, s.HeapBytes(), 0.03)
		require.Less(t, s.HeapBytes()/keptCount, 885*45/100, "bytes for each vector, against those of Redis 8.8")
	}
}

func TestEncode_ExtremeMagnitudes(t *testing.T) {
	for quantization := range Binary + 1 {
		s := New(Config{Dimensions: 2, Quantization: quantization, M: MinM})
		for i, x := range []float32{1e38, 1e-30, math.SmallestNonzeroFloat32} {
			node, _ := putVector(t, s, strconv.Itoa(i), []float32{x, x}, 10)
			require.InDelta(t, 0, s.Search(s.EncodeNode(0), Query{Count: 3, EF: 3})[node].Distance, 1e-6)
			require.InDelta(t, s.ViewEncoded(0).Range, s.ViewEncoded(node).Range, 1e-6)
		}
		putVector(t, s, "zero", []float32{0, 0}, 10)
		require.NoError(t, s.Validate())
		for _, x := range []float64{math.NaN(), math.Inf(-1), math.MaxFloat32} {
			_, err := s.Encode([]float32{float32(x), float32(x)})
			require.Error(t, err, x)
		}
	}
}

func TestEncode_ProjectsAsRedisDoes(t *testing.T) {
	s := New(Config{Dimensions: 2, InputDimensions: 3, Quantization: Float32, M: MinM})
	node, _ := putVector(t, s, "a", []float32{1, 2, 4}, 10)
	require.Equal(t, []float32{4.041451930999756, 1.732050895690918}, s.Vector(node))
}
