package dataset

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ClusteredVectors returns count vectors around clusterCount random centers. Each
// component of a center has a standard deviation of 1, and that of a vector about its
// center 0.5.
func ClusteredVectors(count, dimensions, clusterCount int) [][]float32 {
	random := rand.New(rand.NewPCG(uint64(dimensions), uint64(clusterCount)))
	centers := make([]float64, clusterCount*dimensions)
	for i := range centers {
		centers[i] = random.NormFloat64()
	}
	vectors := make([][]float32, count)
	for i := range vectors {
		vectors[i] = make([]float32, dimensions)
		for j, center := range centers[random.IntN(clusterCount)*dimensions:][:dimensions] {
			vectors[i][j] = float32(center + random.NormFloat64()/2)
		}
	}
	return vectors
}

// ReadSIFT reads image descriptors: the first 128 columns of each line of a text file.
func ReadSIFT(path string) (vectors [][]float32, err error) {
	const dimensions = 128
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(text)) {
		columns, vector := strings.Fields(line), make([]float32, dimensions)
		if len(columns) < dimensions {
			return nil, fmt.Errorf("%s:%d: %d columns, expected at least %d", path, len(vectors)+1, len(columns), dimensions)
		}
		for i := range vector {
			component, err := strconv.ParseFloat(columns[i], 32)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, len(vectors)+1, err)
			}
			vector[i] = float32(component)
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

// Cosine returns the cosine of the angle between a and b, or zero if either is zero.
func Cosine(a, b []float32) float64 {
	var product, aSquared, bSquared float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		product, aSquared, bSquared = product+x*y, aSquared+x*x, bSquared+y*y
	}
	return product / cmp.Or(math.Sqrt(aSquared*bSquared), 1)
}

// FindNearest returns the indexes of the count vectors with the highest cosine to query,
// highest first.
func FindNearest(vectors [][]float32, query []float32, count int) []int {
	cosines, indexes := make([]float64, len(vectors)), make([]int, len(vectors))
	for i, vector := range vectors {
		cosines[i], indexes[i] = Cosine(query, vector), i
	}
	slices.SortFunc(indexes, func(a, b int) int { return cmp.Compare(cosines[b], cosines[a]) })
	return slices.Clone(indexes[:min(count, len(indexes))])
}
