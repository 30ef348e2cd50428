package simd

// A Histogram counts the bytes of each value that a sextet can have.
type Histogram [1 << 6]int

// HistogramOf counts sextets, a byte for each. It is fastest when all are small.
func HistogramOf(sextets []byte) (h Histogram) {
	for _, sextet := range sextets[histogramBlocks(&h, sextets):] {
		h[sextet&sextetMask]++
	}
	return h
}

// A sextet is a number of six bits. Packed, four take three bytes, low bits first.
const (
	sextetMask  = 1<<6 - 1
	groupLen    = 4
	packedGroup = 3
)

// MaxSextets raises each byte of dst to the matching sextet of packed, if that
// is greater. The length of dst must be a multiple of four.
func MaxSextets(dst, packed []byte) {
	packed = packed[:len(dst)/groupLen*packedGroup]
	done := maxSextetBlocks(dst, packed)
	for dst, packed = dst[done:], packed[done/groupLen*packedGroup:]; len(dst) >= groupLen; dst, packed = dst[groupLen:], packed[packedGroup:] {
		group := groupAt(packed)
		for i := range groupLen {
			dst[i] = max(dst[i], byte(group>>(6*i)&sextetMask))
		}
	}
}

// PackSextets fills packed from sextets, whose length must be a multiple of four.
func PackSextets(packed, sextets []byte) {
	packed = packed[:len(sextets)/groupLen*packedGroup]
	done := packSextetBlocks(packed, sextets)
	for s, p := sextets[done:], packed[done/groupLen*packedGroup:]; len(s) >= groupLen; s, p = s[groupLen:], p[packedGroup:] {
		p[0], p[1], p[2] = s[0]|s[1]<<6, s[1]>>2|s[2]<<4, s[2]>>4|s[3]<<2
	}
}

// MaxPacked fills dst with the greatest of the sources' sextets, all of them packed.
// Its length must be a multiple of three. There must be a source, and each is as
// an operand of [Op.Apply].
func MaxPacked(dst []byte, sources [][]byte) {
	_ = sources[0] // the kernel checks no bounds
	for _, source := range sources {
		_ = source[:len(dst)]
	}
	for i := maxPackedBlocks(dst, sources); i < len(dst); i += packedGroup {
		var a, b, c, d uint32
		for _, source := range sources {
			group := groupAt(source[i:])
			a, b = max(a, group&sextetMask), max(b, group&(sextetMask<<6))
			c, d = max(c, group&(sextetMask<<12)), max(d, group&(sextetMask<<18))
		}
		group := a | b | c | d
		dst[i], dst[i+1], dst[i+2] = byte(group), byte(group>>8), byte(group>>16)
	}
}

func groupAt(packed []byte) uint32 {
	return uint32(packed[0]) | uint32(packed[1])<<8 | uint32(packed[2])<<16
}
