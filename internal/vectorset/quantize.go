package vectorset

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// maxInt8 is the code of a unit vector's largest magnitude.
const maxInt8 = 127

const smallestNormalFloat32 = 0x1p-126

// An Encoded is a quantized unit vector.
type Encoded struct {
	// Code has little-endian float32 values, or an int8 for each dimension, or a bit for
	// each in little-endian 64-bit words. In those that this package makes, its capacity is
	// zero-padded for the distance kernels.
	Code  []byte
	Range float32 // the magnitude that maxInt8 stands for; zero unless the quantization is Int8
	Norm  float32 // the original length, or 1 if that was zero
}

// CheckVector returns an error if a component is NaN or infinite.
func CheckVector(vector []float32) error {
	for i, x := range vector {
		if x-x != 0 {
			return fmt.Errorf("vector[%d] is %v, expected a finite number", i, x)
		}
	}
	return nil
}

// measureVector returns the norm and the largest magnitude. It sums in float32, so that it
// rounds as Redis does, unless that would overflow or underflow.
func measureVector(vector []float32) (norm, largest float32) {
	var sum float32
	var largestBits uint32 // magnitudes are ordered as their bits are
	for _, x := range vector {
		sum += float32(x * x)
		largestBits = max(largestBits, math.Float32bits(x)&^(1<<31))
	}
	if isBetween(sum, 1e-30, math.MaxFloat32) {
		return float32(math.Sqrt(float64(sum))), math.Float32frombits(largestBits)
	}
	return computeWideNorm(vector), math.Float32frombits(largestBits)
}

func computeWideNorm(vector []float32) float32 {
	wideSum := 0.0
	for _, x := range vector {
		wideSum += float64(x) * float64(x)
	}
	if wideSum == 0 {
		return 1
	}
	if norm := math.Sqrt(wideSum); norm <= math.MaxFloat32 {
		return float32(norm)
	}
	return float32(math.Inf(+1))
}

// quantize encodes a vector of c.Dimensions components. The result's norm is infinite if
// the vector is too long for a float32, or not finite.
func (c Config) quantize(vector []float32) Encoded {
	norm, largest := measureVector(vector)
	if norm < smallestNormalFloat32 { // which has too few digits to divide by
		scaled := make([]float32, len(vector))
		for i, x := range vector {
			scaled[i] = x * 0x1p64
		}
		encoded := c.quantize(scaled)
		encoded.Norm = norm
		return encoded
	}
	encoded := Encoded{Code: make([]byte, c.CodeBytes(), padToBlock(c.CodeBytes())), Norm: norm}
	switch code := encoded.Code; c.Quantization {
	case Float32:
		for i, x := range vector {
			putFloat32(code, i, x/norm)
		}
	case Int8:
		encoded.Range = largest / norm
		if encoded.Range > 0 {
			doubleFactor := 2 * (maxInt8 / encoded.Range)
			for i, x := range vector {
				halves := int32(x / norm * doubleFactor)
				code[i] = byte((halves + 1 + halves>>31) >> 1) // a half rounds away from zero
			}
		}
	case Binary:
		for i, x := range vector {
			if x > 0 {
				code[i/8] |= 1 << (i % 8)
			}
		}
	}
	return encoded
}

// dequantize returns the approximate vector. A binary one has components of 1 and -1.
func (c Config) dequantize(encoded Encoded) []float32 {
	vector := make([]float32, c.Dimensions)
	for i := range vector {
		switch c.Quantization {
		case Float32:
			vector[i] = getFloat32(encoded.Code, i) * encoded.Norm
		case Int8:
			vector[i] = float32(int8(encoded.Code[i])) * encoded.Range / maxInt8 * encoded.Norm
		case Binary:
			vector[i] = float32(encoded.Code[i/8]>>(i%8)&1)*2 - 1
		}
	}
	return vector
}

// checkEncoded returns an error for an untrusted vector that quantize cannot have made, and
// with which a distance could be wrong or NaN.
func (c Config) checkEncoded(encoded Encoded) error {
	const maxMagnitude = 2 // of a unit vector's component: rounding can leave it above 1
	code := encoded.Code
	switch {
	case len(code) != c.CodeBytes():
		return fmt.Errorf("the vector has %d bytes, expected %d", len(code), c.CodeBytes())
	case !isBetween(encoded.Norm, 0, math.MaxFloat32):
		return fmt.Errorf("the vector's norm is %v, expected a finite number that is not negative", encoded.Norm)
	case !isBetween(encoded.Range, 0, maxMagnitude):
		return fmt.Errorf("the vector's range is %v, expected 0 to 1", encoded.Range)
	}
	switch c.Quantization {
	case Float32:
		for i := range c.Dimensions {
			if x := getFloat32(code, i); !isBetween(x, -maxMagnitude, maxMagnitude) {
				return fmt.Errorf("component %d of the unit vector is %v, expected -1 to 1", i, x)
			}
		}
	case Int8:
		if i := slices.Index(code, maxInt8+1); i >= 0 {
			return fmt.Errorf("component %d of the vector is -128, expected -127 to 127", i)
		}
	case Binary:
		if bitCount := 8*len(code) - bits.LeadingZeros64(binary.LittleEndian.Uint64(code[len(code)-8:])); bitCount > c.Dimensions {
			return fmt.Errorf("the vector has bit %d set, but only %d dimensions", bitCount-1, c.Dimensions)
		}
	}
	return nil
}

// isBetween is false for NaN.
func isBetween(x, low, high float32) bool { return low <= x && x <= high }

func getFloat32(data []byte, index int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(data[4*index:]))
}

func putFloat32(data []byte, index int, x float32) {
	binary.LittleEndian.PutUint32(data[4*index:], math.Float32bits(x))
}
