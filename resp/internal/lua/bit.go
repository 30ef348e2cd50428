package lua

import (
	"fmt"
	"math"
	"math/bits"

	lunar "github.com/mmcdole/lunar"
)

// bitLibrary is the API of LuaBitOp: operations on 32 bits, with signed results.
var bitLibrary = library{
	"tobit":   newUnaryOperation(func(x uint32) uint32 { return x }),
	"bnot":    newUnaryOperation(func(x uint32) uint32 { return ^x }),
	"bswap":   newUnaryOperation(bits.ReverseBytes32),
	"band":    newFoldOperation(func(x, y uint32) uint32 { return x & y }),
	"bor":     newFoldOperation(func(x, y uint32) uint32 { return x | y }),
	"bxor":    newFoldOperation(func(x, y uint32) uint32 { return x ^ y }),
	"lshift":  newShiftOperation(func(x uint32, n int) uint32 { return x << n }),
	"rshift":  newShiftOperation(func(x uint32, n int) uint32 { return x >> n }),
	"arshift": newShiftOperation(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
	"rol":     newShiftOperation(bits.RotateLeft32),
	"ror":     newShiftOperation(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
	"tohex":   formatHex,
}

// getBits rounds an argument to the nearest integer, modulo 2^32: the sum has that
// integer in the low bits of its mantissa.
func (c call) getBits(index int) uint32 {
	return uint32(math.Float64bits(c.getNumber(index) + (1<<52 + 1<<51)))
}

func (c call) returnBits(x uint32) lunar.Outcome { return c.ReturnNumber(float64(int32(x))) }

func newUnaryOperation(apply func(uint32) uint32) func(call) lunar.Outcome {
	return func(c call) lunar.Outcome { return c.returnBits(apply(c.getBits(0))) }
}

func newFoldOperation(apply func(x, y uint32) uint32) func(call) lunar.Outcome {
	return func(c call) lunar.Outcome {
		result := c.getBits(0)
		for i := c.ArgumentCount() - 1; i > 0; i-- {
			result = apply(result, c.getBits(i))
		}
		return c.returnBits(result)
	}
}

func newShiftOperation(apply func(x uint32, n int) uint32) func(call) lunar.Outcome {
	return func(c call) lunar.Outcome { return c.returnBits(apply(c.getBits(0), int(c.getBits(1)%32))) }
}

// formatHex takes a number of digits, which is negative for upper case.
func formatHex(c call) lunar.Outcome {
	const maxDigits = 8
	x, digitCount, format := c.getBits(0), int64(maxDigits), "%08x"
	if c.ArgumentCount() > 1 {
		digitCount = int64(int32(c.getBits(1)))
	}
	if digitCount < 0 {
		digitCount, format = -digitCount, "%08X"
	}
	return c.ReturnString(fmt.Sprintf(format, x)[maxDigits-min(digitCount, maxDigits):])
}
