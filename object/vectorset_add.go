package object

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/minium/minium/internal/vectorset"
)

// A Quantization is the form in which a [VectorSet] stores vectors, named as by VINFO.
type Quantization string

// The quantizations.
const (
	QuantizationInt8    Quantization = "int8" // Q8: a byte for each dimension
	QuantizationFloat32 Quantization = "f32"  // NOQUANT: four bytes
	QuantizationBinary  Quantization = "bin"  // BIN: one bit, which is whether the component is positive
)

var quantizations = [...]Quantization{
	vectorset.Float32: QuantizationFloat32, vectorset.Int8: QuantizationInt8, vectorset.Binary: QuantizationBinary,
}

// Limits and defaults of a [VectorSet].
const (
	MaxVectorDimensions = vectorset.MaxDimensions
	MinVectorM          = vectorset.MinM
	MaxVectorM          = vectorset.MaxM
	MaxVectorEF         = 1_000_000

	DefaultVectorM        = 16
	DefaultVectorAddEF    = 200
	DefaultVectorSearchEF = 100
	DefaultVectorCount    = 10
)

// VectorAddOptions configure [VectorSet.AddWith]. The first element fixes Quantization, M
// and Reduce. For a later one each must be the same, or zero to take the set's.
type VectorAddOptions struct {
	// Quantization defaults to [QuantizationInt8].
	Quantization Quantization
	// M is the most links of an element in an upper layer of the graph; layer 0 has twice as
	// many. More raise recall and memory. The default is [DefaultVectorM].
	M int
	// Reduce, if positive, projects vectors to that many dimensions. The product of both
	// lengths is at most 2²⁴. A negative number requires a set without a projection.
	Reduce int

	// EF is the number of nearest elements among which links are chosen. More raise recall
	// and the time of the call. The default is [DefaultVectorAddEF]. A value below M/32
	// is raised to that.
	EF int
	// Attribute, if set, replaces the element's, as [VectorSet.SetAttribute] does.
	Attribute Optional[string]
}

// A VectorMismatchError reports an argument that differs from what the first element of a
// [VectorSet] has fixed. It matches [ErrArgument].
type VectorMismatchError struct {
	Parameter        VectorParameter
	Actual, Expected string
	Set              VectorSetInfo
}

// A VectorParameter names what a [VectorMismatchError] is about.
type VectorParameter string

// The parameters.
const (
	VectorParameterLength       VectorParameter = "len(vector)"
	VectorParameterQuantization VectorParameter = "Quantization"
	VectorParameterM            VectorParameter = "M"
	VectorParameterReduce       VectorParameter = "Reduce"
)

func (e *VectorMismatchError) Error() string {
	return fmt.Sprintf("%v: %s is %s, but the vector set has %s", ErrArgument, e.Parameter, e.Actual, e.Expected)
}

// Unwrap returns [ErrArgument].
func (*VectorMismatchError) Unwrap() error { return ErrArgument }

func (v *VectorSet) newMismatchError(parameter VectorParameter, actual, expected int) error {
	return &VectorMismatchError{parameter, strconv.Itoa(actual), strconv.Itoa(expected), v.Info()}
}

// wrapArgumentError returns nil if err is nil.
func wrapArgumentError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrArgument, err)
}

func checkVectorEF(ef int) error {
	if ef < 0 || ef > MaxVectorEF {
		return fmt.Errorf("%w: EF is %d, expected 0 to %d", ErrArgument, ef, MaxVectorEF)
	}
	return nil
}

// toConfig returns the configuration of a set whose first vector has this length.
func (o VectorAddOptions) toConfig(length int) (vectorset.Config, error) {
	quantization := slices.Index(quantizations[:], cmp.Or(o.Quantization, QuantizationInt8))
	if quantization < 0 {
		return vectorset.Config{}, fmt.Errorf("%w: Quantization %.64q is unknown", ErrArgument, o.Quantization)
	}
	config := vectorset.Config{Dimensions: length, Quantization: vectorset.Quantization(quantization), M: cmp.Or(o.M, DefaultVectorM)}
	if o.Reduce > 0 && length > 0 {
		config.Dimensions, config.InputDimensions = o.Reduce, length
	}
	return config, wrapArgumentError(config.Check())
}

// resolveConfig returns the configuration that the set has after a vector of this length is added.
func (v *VectorSet) resolveConfig(length int, o VectorAddOptions) (vectorset.Config, error) {
	if v.index == nil {
		return o.toConfig(length)
	}
	config, reduce := v.index.Config(), 0
	if config.InputDimensions > 0 {
		reduce = config.Dimensions
	}
	switch quantization, expectedLength := quantizations[config.Quantization], cmp.Or(config.InputDimensions, config.Dimensions); {
	case o.Quantization != "" && o.Quantization != quantization:
		return config, &VectorMismatchError{VectorParameterQuantization, string(o.Quantization), string(quantization), v.Info()}
	case o.M != 0 && o.M != config.M:
		return config, v.newMismatchError(VectorParameterM, o.M, config.M)
	case o.Reduce != 0 && max(o.Reduce, 0) != reduce:
		return config, v.newMismatchError(VectorParameterReduce, o.Reduce, reduce)
	case length != expectedLength:
		return config, v.newMismatchError(VectorParameterLength, length, expectedLength)
	case v.Len() == vectorset.MaxLen:
		return config, fmt.Errorf("%w: the vector set has %d elements, which is the limit", ErrArgument, v.Len())
	}
	return config, nil
}

// checkAddArguments checks all but the components of vector, and returns the set's configuration.
func (v *VectorSet) checkAddArguments(element string, vector []float32, options VectorAddOptions) (vectorset.Config, error) {
	config, err := v.resolveConfig(len(vector), options)
	return config, cmp.Or(err, checkVectorEF(options.EF), checkLen(element, options.Attribute.Value))
}

// Add is [VectorSet.AddWith] with the default options.
func (v *VectorSet) Add(element string, vector []float32) (added bool, err error) {
	return v.AddWith(element, vector, VectorAddOptions{})
}

// AddWith stores the vector of an element, and reports whether the element is new. A NaN,
// an infinity or a length other than the set's is an error. VADD, about O(d EF M + d log n).
func (v *VectorSet) AddWith(element string, vector []float32, options VectorAddOptions) (added bool, err error) {
	config, err := v.checkAddArguments(element, vector, options)
	if err != nil {
		return false, err
	}
	index := v.index
	if index == nil {
		index = vectorset.New(config)
	}
	encoded, err := index.Encode(vector)
	if err != nil {
		return false, wrapArgumentError(err)
	}
	node, added := index.Put(element, encoded, cmp.Or(options.EF, DefaultVectorAddEF))
	if options.Attribute.OK {
		index.SetAttribute(node, options.Attribute.Value)
	}
	v.index = index
	return added, nil
}

// VectorBytesToGrow returns about how much [VectorSet.AddWith] would allocate, which is
// nothing if an argument is invalid.
func (internalOps) VectorBytesToGrow(v *VectorSet, element string, vector []float32, options VectorAddOptions) int64 {
	config, err := v.checkAddArguments(element, vector, options)
	textBytes := int64(len(element)) + int64(len(options.Attribute.Value))
	switch {
	case err != nil || vectorset.CheckVector(vector) != nil:
		return 0
	case v.index == nil:
		return textBytes + int64(config.NewSetBytes())
	case v.Has(element):
		return v.countAttributeGrowth(element, options.Attribute.Value)
	}
	return textBytes + int64(v.index.BytesToGrow())
}

func (v *VectorSet) countAttributeGrowth(element, attribute string) int64 {
	node, ok := v.find(element)
	if !ok {
		return 0
	}
	return int64(max(len(attribute)-len(v.index.Attribute(node)), 0))
}

// AttributeBytesToGrow is VectorBytesToGrow for [VectorSet.SetAttribute].
func (internalOps) AttributeBytesToGrow(v *VectorSet, element, attribute string) int64 {
	return v.countAttributeGrowth(element, attribute)
}
