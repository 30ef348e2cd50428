package bitmap

import "math"

// A Field is an integer of 1 to 64 bits, or to 63 if unsigned, highest bit first.
type Field struct {
	Offset int64
	Width  int
	Signed bool
}

// End returns the number of bytes up to and including the field's last bit.
func (f Field) End() int64 { return (f.Offset + int64(f.Width) + 7) / 8 }

// forEachByte calls fn for each byte that the field overlaps, with the mask of
// the field's bits in it, and the right shift that aligns the value with them.
func (f Field) forEachByte(fn func(i int64, mask byte, shift int)) {
	ones := uint64(math.MaxUint64) >> (64 - f.Width)
	for i := f.Offset / 8; i < f.End(); i++ {
		shift := int(f.Offset + int64(f.Width) - 8*(i+1))
		fn(i, byte(shiftRight(ones, shift)), shift)
	}
}

// shiftRight shifts left if n is negative.
func shiftRight(x uint64, n int) uint64 { return x >> max(n, 0) << max(-n, 0) }

// Get reads the field.
func (f Field) Get(b []byte) int64 {
	var value uint64
	f.forEachByte(func(i int64, mask byte, shift int) {
		if i < int64(len(b)) {
			value |= shiftRight(uint64(b[i]&mask), -shift)
		}
	})
	return f.Wrap(int64(value))
}

// Set writes the low bits of value to the field.
func (f Field) Set(b []byte, value int64) {
	f.forEachByte(func(i int64, mask byte, shift int) {
		b[i] = b[i]&^mask | byte(shiftRight(uint64(value), shift))&mask
	})
}

// Wrap returns the number in the field's range that has the same low bits as n.
func (f Field) Wrap(n int64) int64 {
	unusedBits := 64 - f.Width
	if f.Signed {
		return n << unusedBits >> unusedBits
	}
	return int64(uint64(n) << unusedBits >> unusedBits)
}

// Bounds returns the lowest and highest numbers that the field holds.
func (f Field) Bounds() (lowest, highest int64) {
	if f.Signed {
		return -1 << (f.Width - 1), math.MaxInt64 >> (64 - f.Width)
	}
	return 0, math.MaxInt64 >> (63 - f.Width)
}

// Add returns a + b, or the bound that the sum would exceed and false.
func (f Field) Add(a, b int64) (sum int64, fits bool) {
	lowest, highest := f.Bounds()
	sum = a + b
	switch {
	case b > 0 && (sum < a || sum > highest):
		return highest, false
	case b < 0 && (sum > a || sum < lowest):
		return lowest, false
	}
	return sum, true
}
