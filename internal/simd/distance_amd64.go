//go:build !purego

package simd

import (
	"slices"

	"golang.org/x/sys/cpu"
)

// maxKernelRows is the most rows that a kernel's frame has space for.
const maxKernelRows = 32

// appendNeighborBlocks stops before a batch that has an index out of range.
func (m *Matrix) appendNeighborBlocks(dst []Neighbor, query []byte, queryRange float32, indexes []uint32) []Neighbor {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 {
		return dst
	}
	const padding = 3 // a kernel writes four results at a time
	for dst = slices.Grow(dst, len(indexes)+padding); len(indexes) > 0; {
		count, results, ok := min(len(indexes), maxKernelRows), &dst[:len(dst)+1][len(dst)], false
		switch m.Metric {
		case DotFloat32:
			ok = dotFloat32AVX2(m, results, &query[0], &indexes[0], count, queryRange)
		case DotInt8:
			ok = dotInt8AVX2(m, results, &query[0], &indexes[0], count, queryRange)
		case Hamming:
			ok = hammingAVX2(m, results, &query[0], &indexes[0], count, queryRange)
		}
		if !ok {
			break
		}
		dst, indexes = dst[:len(dst)+count], indexes[count:]
	}
	return dst
}

//go:noescape
func dotInt8AVX2(m *Matrix, dst *Neighbor, query *byte, indexes *uint32, count int, queryRange float32) (ok bool)

//go:noescape
func dotFloat32AVX2(m *Matrix, dst *Neighbor, query *byte, indexes *uint32, count int, queryRange float32) (ok bool)

//go:noescape
func hammingAVX2(m *Matrix, dst *Neighbor, query *byte, indexes *uint32, count int, queryRange float32) (ok bool)
