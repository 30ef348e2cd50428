package vectorset

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/testenv"
)

// measureRecall returns the share of an exact search's results that q finds too.
func measureRecall(t *testing.T, s *Set, queries [][]float32, q Query) float64 {
	var foundCount, expectedCount int
	for _, vector := range queries {
		query, err := s.Encode(vector)
		assert.NoError(t, err)
		exact := q
		exact.Exact = true
		actual, expected := s.Search(query, q), s.Search(query, exact)
		for _, match := range expected {
			foundCount += boolToInt(slices.Contains(actual, match))
		}
		expectedCount += len(expected)
	}
	return float64(foundCount) / float64(expectedCount)
}

// checkRecallAfterDeletion compares with a graph that is built from the same vectors, because
// recall depends on the vectors too.
func checkRecallAfterDeletion(t *testing.T, vectors [][]float32) {
	const buildEF = 60
	queryCount := len(vectors) / 10
	queries, vectors := vectors[:queryCount], vectors[queryCount:]
	count, q := len(vectors)*2/3, Query{Count: 10, EF: 40}
	s := newFilledSet(t, Config{Quantization: Int8}, vectors[:count], buildEF)
	requireRecall := func(description string) {
		var remaining [][]float32
		for i, vector := range vectors {
			if _, found := s.Find(strconv.Itoa(i)); found {
				remaining = append(remaining, vector)
			}
		}
		rebuiltRecall := measureRecall(t, newFilledSet(t, Config{Quantization: Int8}, remaining, buildEF), queries, q)
		require.Greater(t, rebuiltRecall, 0.97, description)
		recall := measureRecall(t, s, queries, q)
		t.Logf("%s: recall %.4f, rebuilt %.4f", description, recall, rebuiltRecall)
		require.Greater(t, recall, rebuiltRecall-0.01, description)
	}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(count)[:count/2] {
		require.True(t, removeName(s, strconv.Itoa(i)))
	}
	requireRecall("after deleting half")
	for i := count; i < len(vectors); i++ {
		putVector(t, s, strconv.Itoa(i), vectors[i], buildEF)
	}
	requireRecall("after replacing half")
	require.NoError(t, s.Validate())
	require.Equal(t, s.Len(), countReachable(s))
}

func TestSearch_RecallHoldsAfterDeletion(t *testing.T) {
	testenv.SkipUnderRace(t)
	t.Run("clustered", func(t *testing.T) { checkRecallAfterDeletion(t, dataset.ClusteredVectors(1000, 24, 5)) })
	t.Run("sift", func(t *testing.T) {
		testenv.SkipUnlessFull(t)
		vectors, err := dataset.ReadSIFT("../../../shared/data/sift/sift-dataset-5k.tsv")
		if errors.Is(err, fs.ErrNotExist) {
			t.Skip(err)
		}
		require.NoError(t, err)
		checkRecallAfterDeletion(t, vectors)
	})
}

// Clusters that arrive one after another have few links between them, and those are the longest.
func TestSearch_ReachesEveryClusterAndDuplicate(t *testing.T) {
	testenv.SkipUnderRace(t)
	const clusterCount, clusterSize = 12, 80
	random := rand.New(rand.NewPCG(1, 2))
	for _, spread := range []float32{0.05, 0} {
		var vectors [][]float32
		for _, center := range dataset.ClusteredVectors(clusterCount, 16, 1000) {
			for range clusterSize {
				vector := slices.Clone(center)
				for i := range vector {
					vector[i] += float32(spread * random.Float32())
				}
				vectors = append(vectors, vector)
			}
		}
		s := newFilledSet(t, Config{Quantization: Float32, M: 8}, vectors, 20)
		require.Equal(t, s.Len(), countReachable(s), "spread %v", spread)

		// A greedy search needs links to several clusters, and so an ef above clusterSize.
		s = newFilledSet(t, Config{Quantization: Float32, M: 8}, vectors, 200)
		for node := uint32(0); int(node) < s.Len(); node += clusterSize {
			require.Less(t, s.Search(s.EncodeNode(node), Query{Count: 1, EF: 100})[0].Distance, float32(0.01), "spread %v", spread)
		}
	}
}

func TestInsertSorted_MatchesSort(t *testing.T) {
	for length := 1; length < 15; length++ {
		for c := range candidate(2*length + 1) {
			actual := make([]candidate, length)
			for i := range actual {
				actual[i] = candidate(2*i + 1)
			}
			before, expected := slices.Clone(actual), slices.Sorted(slices.Values(append(slices.Clone(actual), c)))[:length]
			unchangedCount := insertSorted(actual, c)
			require.Equal(t, expected, actual)
			require.Equal(t, before[:unchangedCount], actual[:unchangedCount])
		}
	}
}

func TestSearch_FiltersConcurrently(t *testing.T) {
	vectors := dataset.ClusteredVectors(1520, 16, 10)
	queries := vectors[1500:]
	s := newFilledSet(t, Config{Quantization: Int8}, vectors[:1500], 30)
	var searches sync.WaitGroup
	for _, modulus := range []uint32{1, 2, 10, 40} {
		searches.Go(func() {
			q := Query{Count: 10, EF: 40, FilterEF: 1000, Accept: func(node uint32) bool { return node%modulus == 0 }}
			assert.Greater(t, measureRecall(t, s, queries, q), 0.97, "one node in %d", modulus)
		})
	}
	searches.Wait()

	testCount := 0
	q := Query{Count: 10, EF: 40, FilterEF: 5, Accept: func(uint32) bool { testCount++; return false }}
	require.Empty(t, s.Search(s.EncodeNode(0), q))
	require.LessOrEqual(t, testCount, 1+q.FilterEF*s.config.MaxLinks(0))

	farthest := s.Search(s.EncodeNode(0), Query{Count: s.Len(), EF: 1})[s.Len()-1]
	q = Query{Count: 1, EF: 40, Accept: func(node uint32) bool { return node == farthest.Node }}
	require.Equal(t, []Match{farthest}, s.Search(s.EncodeNode(0), q), "without a FilterEF, a rare match is found")
}
