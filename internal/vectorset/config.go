package vectorset

import (
	"fmt"
	"math"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/simd"
)

// A Quantization is the form in which vectors are stored. The values are those of Redis's
// file format.
type Quantization uint8

// The quantizations.
const (
	Float32 Quantization = iota
	Int8
	Binary
)

const maxLenBits = 30

// Limits.
const (
	MaxDimensions        = 1 << 16
	MaxProjectionEntries = 1 << 24
	MinM                 = 4
	MaxM                 = 4096
	MaxLen               = 1 << maxLenBits
	MaxLayers            = 17 // the most that Redis loads
)

// A Config has the properties that a [Set] keeps for its whole life.
type Config struct {
	// Dimensions is the length of a stored vector.
	Dimensions int
	// InputDimensions, unless zero, is the length from which vectors are projected.
	InputDimensions int
	Quantization    Quantization
	// M is the most links of a node in an upper layer. Layer 0 allows twice as many.
	M int
}

// ParseConfig converts and checks the untrusted fields of a stored set.
func ParseConfig(dimensions, inputDimensions, quantization, m uint64) (Config, error) {
	clamp := func(n uint64) int { return int(min(n, math.MaxInt32)) }
	config := Config{clamp(dimensions), clamp(inputDimensions), Quantization(min(quantization, math.MaxUint8)), clamp(m)}
	return config, config.Check()
}

// Check returns an error if a field is out of range.
func (c Config) Check() error {
	switch {
	case c.Dimensions < 1 || c.Dimensions > MaxDimensions:
		return fmt.Errorf("the vector has %d dimensions, expected 1 to %d", c.Dimensions, MaxDimensions)
	case c.InputDimensions != 0 && (c.InputDimensions < c.Dimensions || c.InputDimensions > MaxDimensions):
		return fmt.Errorf("the vector to project has %d dimensions, expected %d to %d", c.InputDimensions, c.Dimensions, MaxDimensions)
	case c.InputDimensions > MaxProjectionEntries/c.Dimensions:
		return fmt.Errorf("a projection from %d to %d dimensions exceeds %d matrix entries", c.InputDimensions, c.Dimensions, MaxProjectionEntries)
	case c.Quantization > Binary:
		return fmt.Errorf("quantization %d is unknown", c.Quantization)
	case c.M < MinM || c.M > MaxM:
		return fmt.Errorf("the link limit M is %d, expected %d to %d", c.M, MinM, MaxM)
	}
	return nil
}

var metrics = [...]simd.Metric{Float32: simd.DotFloat32, Int8: simd.DotInt8, Binary: simd.Hamming}

// CodeBytes returns the length of [Encoded.Code].
func (c Config) CodeBytes() int {
	switch c.Quantization {
	case Float32:
		return 4 * c.Dimensions
	case Int8:
		return c.Dimensions
	}
	return (c.Dimensions + 63) / 64 * 8
}

// MaxLinks returns the most links of a node in a layer.
func (c Config) MaxLinks(layer int) int {
	if layer == 0 {
		return 2 * c.M
	}
	return c.M
}

// NodeBytes returns about how much memory a node in layerCount layers takes, without its text.
func (c Config) NodeBytes(layerCount int) int {
	const fixedBytes = 48
	return padToBlock(c.CodeBytes()) + 4*(c.M+layerCount*(rowHeader+c.M)) + fixedBytes
}

// NewSetBytes returns about how much memory a set of one node takes, without its text.
func (c Config) NewSetBytes() int { return alloc.Of[Set]() + c.ProjectionBytes() + c.NodeBytes(1) }

// ProjectionBytes returns the size of the projection matrix.
func (c Config) ProjectionBytes() int { return 4 * c.Dimensions * c.InputDimensions }

func padToBlock(length int) int { return (length + simd.RowBlock - 1) &^ (simd.RowBlock - 1) }
