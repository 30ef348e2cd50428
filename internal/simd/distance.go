package simd

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// RowBlock is the number of bytes of which [Matrix.Width] must be a positive multiple.
const RowBlock = 32

// A Metric is the way in which two unit vectors give a cosine.
type Metric uint8

// The metrics.
const (
	// DotFloat32 is the dot product of little-endian float32 values.
	DotFloat32 Metric = iota
	// DotInt8 is the dot product of at most 2¹⁷ integers from -127 to 127, multiplied by
	// each vector's range over 127.
	DotInt8
	// Hamming falls from 1 to -1 with the share of bits that differ.
	Hamming
)

// A Matrix is a view of vectors that are stored in pages of 1<<Shift rows. The kernels
// check a row's index against Ranges, and trust Pages to have that many rows.
type Matrix struct {
	Pages      [][]byte
	Ranges     []float32 // one for each row; only DotInt8 uses the values
	Width      int       // of a row in bytes, zero-padded
	Shift      uint32
	Dimensions float32
	Metric     Metric
}

// A Neighbor has a distance in its high half and twice a row's index in its low half, so
// that neighbors are ordered by distance. Callers may use the lowest bit as a flag, which
// cannot change the order of two rows.
type Neighbor uint64

// Index returns the index of the row.
func (n Neighbor) Index() uint32 { return uint32(n) >> 1 }

// Distance returns 1 - cosine, from 0 to 2.
func (n Neighbor) Distance() float32 { return math.Float32frombits(uint32(n >> 32)) }

// AppendNeighbors appends the distance from query to each of the rows at indexes. The
// results are the same on every platform. It may overwrite all of the capacity of dst.
func (m *Matrix) AppendNeighbors(dst []Neighbor, query []byte, queryRange float32, indexes []uint32) []Neighbor {
	start := len(dst)
	dst = m.appendNeighborBlocks(dst, query[:m.Width], queryRange, indexes)
	if done := len(dst) - start; done < len(indexes) {
		return m.appendNeighborsPortable(dst, query[:m.Width], queryRange, indexes[done:])
	}
	return dst
}

func (m *Matrix) appendNeighborsPortable(dst []Neighbor, query []byte, queryRange float32, indexes []uint32) []Neighbor {
	for _, index := range indexes {
		rowRange, row := m.Ranges[index], m.Pages[index>>m.Shift][int(index&(1<<m.Shift-1))*m.Width:][:m.Width]
		var distance float32
		switch m.Metric {
		case DotFloat32:
			distance = 1 - dotFloat32(query, row)
		case DotInt8:
			distance = 1 - float32(dotInt8(query, row)*(queryRange/127*(rowRange/127)))
		case Hamming:
			distance = 2 * hamming(query, row) / m.Dimensions
		}
		// Quantization and rounding can take a cosine slightly past ±1.
		dst = append(dst, Neighbor(math.Float32bits(min(max(distance, 0), 2)))<<32|Neighbor(index<<1))
	}
	return dst
}

func dotInt8(a, b []byte) float32 {
	var sum int32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		sum += multiplyInt8(a[0], b[0]) + multiplyInt8(a[1], b[1]) + multiplyInt8(a[2], b[2]) + multiplyInt8(a[3], b[3])
	}
	return float32(sum)
}

func multiplyInt8(a, b byte) int32 { return int32(int8(a)) * int32(int8(b)) }

// dotFloat32 keeps a sum for each of the kernel's eight lanes, and adds them in its order.
func dotFloat32(a, b []byte) float32 {
	var s0, s1, s2, s3, s4, s5, s6, s7 float32
	for ; len(a) >= RowBlock && len(b) >= RowBlock; a, b = a[RowBlock:], b[RowBlock:] {
		s0 += multiplyFloat32(a[0:4], b[0:4])
		s1 += multiplyFloat32(a[4:8], b[4:8])
		s2 += multiplyFloat32(a[8:12], b[8:12])
		s3 += multiplyFloat32(a[12:16], b[12:16])
		s4 += multiplyFloat32(a[16:20], b[16:20])
		s5 += multiplyFloat32(a[20:24], b[20:24])
		s6 += multiplyFloat32(a[24:28], b[24:28])
		s7 += multiplyFloat32(a[28:32], b[28:32])
	}
	return ((s0 + s1) + (s2 + s3)) + ((s4 + s5) + (s6 + s7))
}

// multiplyFloat32 converts its product explicitly, which forbids a fused multiply-add.
func multiplyFloat32(a, b []byte) float32 {
	return float32(math.Float32frombits(binary.LittleEndian.Uint32(a)) * math.Float32frombits(binary.LittleEndian.Uint32(b)))
}

func hamming(a, b []byte) float32 {
	count := 0
	for ; len(a) >= 8 && len(b) >= 8; a, b = a[8:], b[8:] {
		count += bits.OnesCount64(binary.LittleEndian.Uint64(a) ^ binary.LittleEndian.Uint64(b))
	}
	return float32(count)
}
