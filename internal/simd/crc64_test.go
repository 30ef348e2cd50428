package simd

import (
	"hash/crc64"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCRC64Folder_FoldPreservesTheChecksum(t *testing.T) {
	for _, polynomial := range []uint64{crc64.ISO, crc64.ECMA} {
		folder, table := NewCRC64Folder(polynomial), crc64.MakeTable(polynomial)
		for _, n := range lengths {
			var folded [CRC64BlockSize]byte
			data, sum := randomBytes(n, 1), uint64(n)*0x9e3779b97f4a7c15
			done := folder.Fold(&folded, sum, data)
			require.Equal(t, CanFoldCRC64() && n >= 2*CRC64BlockSize, done > 0, n)
			if done > 0 { // crc64.Update inverts its input and its result
				require.Equal(t, crc64.Update(^sum, table, data[:done]), crc64.Update(^uint64(0), table, folded[:]), n)
			}
		}
	}
}
