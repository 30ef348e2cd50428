package vectorset

import (
	"fmt"
	"math"
	"math/bits"
)

// fillProjection makes Redis's matrix: the first rows of a Hadamard matrix, scaled.
func (s *Set) fillProjection() {
	magnitude := 1 / float32(math.Sqrt(float64(s.config.InputDimensions)))
	entries := [2]float32{magnitude, -magnitude}
	for i := range s.projection {
		row, column := i%s.config.Dimensions, i/s.config.Dimensions
		s.projection[i] = entries[bits.OnesCount(uint(row&column))%2]
	}
}

// getRowMajorIndex returns the index that s.projection[i] has in [Set.Projection].
func (s *Set) getRowMajorIndex(i int) int {
	return i%s.config.Dimensions*s.config.InputDimensions + i/s.config.Dimensions
}

// loadProjection copies an untrusted result of [Set.Projection] that has the right length.
func (s *Set) loadProjection(matrix []byte) error {
	for i := range s.projection {
		s.projection[i] = getFloat32(matrix, s.getRowMajorIndex(i))
		if !isBetween(s.projection[i], -math.MaxFloat32, math.MaxFloat32) {
			return fmt.Errorf("entry %d of the projection matrix is %v, expected a finite number", s.getRowMajorIndex(i), s.projection[i])
		}
	}
	return nil
}

// Projection returns the matrix as rows of little-endian float32 values, or nothing if the
// set has no projection.
func (s *Set) Projection() []byte {
	matrix := make([]byte, s.config.ProjectionBytes())
	for i, entry := range s.projection {
		putFloat32(matrix, s.getRowMajorIndex(i), entry)
	}
	return matrix
}

// project adds up columns. That rounds as a dot product with each row does, but no addition
// waits for the previous one.
func (s *Set) project(vector []float32) []float32 {
	projected := make([]float32, s.config.Dimensions)
	for column, x := range vector {
		for row, entry := range s.projection[column*len(projected):][:len(projected)] {
			projected[row] += float32(entry * x)
		}
	}
	return projected
}
