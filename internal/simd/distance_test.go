package simd

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// computeDistance follows the definition of each metric, in float64.
func computeDistance(m *Matrix, a, b []byte, aRange, bRange float32) float64 {
	decodeFloat := func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }
	distance := 1.0
	for i := range a {
		switch {
		case m.Metric == DotFloat32 && i%4 == 0:
			distance -= decodeFloat(a[i:]) * decodeFloat(b[i:])
		case m.Metric == DotInt8:
			distance -= float64(int8(a[i])) * float64(aRange) / 127 * float64(int8(b[i])) * float64(bRange) / 127
		case m.Metric == Hamming:
			distance -= float64(8-2*bits.OnesCount8(a[i]^b[i])) / float64(m.Dimensions)
		}
	}
	return min(max(distance, 0), 2)
}

func TestMatrix_AppendNeighborsMatchesDefinitionAndFallback(t *testing.T) {
	const rowCount, shift = 12, 2
	random := rand.New(rand.NewPCG(1, 2))
	for _, metric := range []Metric{DotFloat32, DotInt8, Hamming} {
		for _, width := range []int{RowBlock, 3 * RowBlock, 24 * RowBlock} {
			var data []byte
			for len(data) < rowCount*width {
				if metric == DotFloat32 {
					data = binary.LittleEndian.AppendUint32(data, math.Float32bits(random.Float32()-0.5))
				} else {
					data = append(data, byte(random.IntN(255)-127))
				}
			}
			m := &Matrix{Pages: slices.Collect(slices.Chunk(data, width<<shift)), Width: width, Shift: shift, Dimensions: float32(8 * width), Metric: metric}
			for range rowCount {
				m.Ranges = append(m.Ranges, random.Float32())
			}
			query, queryRange := data[:width], m.Ranges[0]
			for _, count := range []int{0, 1, 2, 3, 4, 5, 31, 32, 33, 70} {
				indexes := make([]uint32, count)
				for i := range indexes {
					indexes[i] = random.Uint32N(rowCount)
				}
				actual := m.AppendNeighbors([]Neighbor{7}, query, queryRange, indexes)
				require.Equal(t, m.appendNeighborsPortable([]Neighbor{7}, query, queryRange, indexes), actual)
				for i, index := range indexes {
					require.Equal(t, index, actual[1+i].Index())
					require.InDelta(t, computeDistance(m, query, data[int(index)*width:], queryRange, m.Ranges[index]), actual[1+i].Distance(), 1e-5)
				}
			}
			require.Panics(t, func() { m.AppendNeighbors(nil, query, queryRange, []uint32{0, rowCount}) })
		}
	}
}

func TestMatrix_DotInt8DoesNotSaturate(t *testing.T) {
	const width = 1 << 17
	highest, lowest := bytes.Repeat([]byte{127}, width), bytes.Repeat([]byte{256 - 127}, width)
	m := Matrix{Pages: [][]byte{lowest, highest}, Ranges: []float32{0.5, 0.5}, Width: width, Metric: DotInt8}
	neighbors := m.AppendNeighbors(nil, lowest, 1.0/width, []uint32{0, 1})
	require.InDelta(t, 0.5, neighbors[0].Distance(), 1e-6)
	require.InDelta(t, 1.5, neighbors[1].Distance(), 1e-6)
}
