//go:build !amd64 || purego

package simd

func (*Matrix) appendNeighborBlocks(dst []Neighbor, _ []byte, _ float32, _ []uint32) []Neighbor {
	return dst
}
