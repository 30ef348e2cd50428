package simd

// The codes of a sparse HyperLogLog, each for a run of l+1 registers:
//
//	00llllll            zeros
//	01llllll llllllll   zeros
//	1vvvvvll            of value v+1
const (
	LongZerosCode = 0x40
	ValueCode     = 0x80
)

// RunLens has the registers that each first byte of a code represents. A second
// byte adds its own value.
var RunLens = func() (lens [256]uint16) {
	for code := range uint16(len(lens)) {
		switch {
		case code >= ValueCode:
			lens[code] = code%4 + 1
		case code >= LongZerosCode:
			lens[code] = (code-LongZerosCode)<<8 + 1
		default:
			lens[code] = code + 1
		}
	}
	return lens
}()

// IsLongZeros reports whether a code that starts with this byte takes two.
func IsLongZeros(first byte) bool { return int8(first) >= LongZerosCode }

// SumRuns returns the registers that codes represent, and the bytes that they take: all of them,
// or all but the last if that is an incomplete code. There may be at most 128 KiB of them.
func SumRuns(codes []byte) (registers, size int) {
	for registers, size = sumRunBlocks(codes); size < len(codes); size++ {
		first := codes[size]
		if IsLongZeros(first) {
			if size+1 == len(codes) {
				break
			}
			size++
			registers += int(codes[size])
		}
		registers += int(RunLens[first])
	}
	return registers, size
}
