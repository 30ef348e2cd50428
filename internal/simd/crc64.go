package simd

// CRC64BlockSize is the size of the block that [CRC64Folder.Fold] reduces its input to.
const CRC64BlockSize = 64

// A CRC64Folder shortens the input of a reflected CRC-64, by carry-less multiplication.
// Its words are the remainders that move each half of a 128-bit lane forward by one block.
type CRC64Folder [2]uint64

// NewCRC64Folder returns the folder of a polynomial in the form that [hash/crc64] takes.
func NewCRC64Folder(polynomial uint64) CRC64Folder {
	// A product of reflected operands has one more factor of x.
	const exponent = 8*CRC64BlockSize - 1
	return CRC64Folder{reducePower(exponent+64, polynomial), reducePower(exponent, polynomial)}
}

// reducePower returns x^exponent modulo polynomial, reflected.
func reducePower(exponent int, polynomial uint64) uint64 {
	remainder := uint64(1) << 63
	for range exponent {
		remainder = remainder>>1 ^ polynomial*(remainder&1)
	}
	return remainder
}

// Fold sets folded to a block whose CRC from zero equals that of data[:done] from sum,
// with no inversions. done is zero if data is short, or [CanFoldCRC64] is false.
func (f *CRC64Folder) Fold(folded *[CRC64BlockSize]byte, sum uint64, data []byte) (done int) {
	return foldCRC64Blocks(f, folded, sum, data)
}
