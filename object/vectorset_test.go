package object_test

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/object"
)

// newVectorSet names each of count vectors of 6 dimensions by its index, which is also the
// field n of its attribute.
func newVectorSet(t *testing.T, count int, options object.VectorAddOptions) *object.VectorSet {
	set := object.NewFactory(object.Thresholds{}, 1).New(object.TypeVectorSet).(*object.VectorSet)
	for i, vector := range dataset.ClusteredVectors(count, 6, 3) {
		options.Attribute = object.Some(`{"n":` + strconv.Itoa(i) + `}`)
		require.NoError(t, getError(set.AddWith(strconv.Itoa(i), vector, options)))
	}
	return set
}

func TestVectorSet_InvalidArgumentsChangeNothing(t *testing.T) {
	type options = object.VectorAddOptions
	type search = object.VectorSearch
	valid, nan, infinity := []float32{1, 2, 3, 4, 5, 6}, float32(math.NaN()), float32(math.Inf(-1))
	empty, filled := object.NewVectorSet(), newVectorSet(t, 3, options{})
	before := marshalBinary(t, filled)
	for expected, err := range map[string]error{
		"vector[5] is NaN":                 getError(filled.Add("0", []float32{1, 2, 3, 4, 5, nan})),
		"vector[0] is -Inf":                getError(empty.Add("a", []float32{infinity})),
		"norm exceeds":                     getError(empty.Add("a", []float32{3e38, 3e38})),
		"has 0 dimensions":                 getError(empty.Add("a", nil)),
		"has 65537 dimensions":             getError(empty.Add("a", make([]float32, object.MaxVectorDimensions+1))),
		"to project has 6 dimensions":      getError(empty.AddWith("a", valid, options{Reduce: 7})),
		"exceeds 16777216 matrix entries":  getError(empty.AddWith("a", make([]float32, 5000), options{Reduce: 5000})),
		"M is 3":                           getError(empty.AddWith("a", valid, options{M: 3})),
		`Quantization "q4"`:                getError(empty.AddWith("a", valid, options{Quantization: "q4"})),
		"EF is -1":                         getError(filled.AddWith("a", valid, options{EF: -1})),
		"len(vector) is 5, but":            getError(filled.AddWith("0", valid[1:], options{Attribute: object.Some("new")})),
		"M is 8, but the vector set has 1": getError(filled.AddWith("a", valid, options{M: 8})),
		"Reduce is 2, but":                 getError(filled.AddWith("a", valid, options{Reduce: 2})),
		"Quantization is bin, but":         getError(filled.AddWith("a", valid, options{Quantization: object.QuantizationBinary})),
		"len(vector) is 1, but":            getError(filled.Search(valid[:1], search{})),
		"vector[0] is NaN":                 getError(empty.Search([]float32{nan}, search{})),
		"count -1":                         getError(filled.Search(valid, search{Count: -1})),
		"FilterEF -1":                      getError(filled.Search(valid, search{FilterEF: -1})),
		"MinScore is NaN":                  getError(filled.Search(valid, search{MinScore: math.NaN()})),
		`expected an operand at "> 1"`:     getError(empty.Search(valid, search{Filter: ".n >> 1"})),
		"must be by member":                getError(filled.Range(object.ByRank(0, 1))),
	} {
		assert.ErrorIs(t, err, object.ErrArgument, expected)
		assert.ErrorContains(t, err, expected)
	}
	require.ErrorIs(t, getError(filled.Draw(math.MaxInt)), object.ErrTooLarge)
	require.Equal(t, before, marshalBinary(t, filled))
	require.Zero(t, empty.Info())
}

func TestVectorSet_OptionsLastUntilItIsEmpty(t *testing.T) {
	set := newVectorSet(t, 1, object.VectorAddOptions{Quantization: object.QuantizationFloat32, M: 5, Reduce: 2})
	require.NoError(t, getError(set.Add("1", []float32{1, 2, 3, 4, 5, 6})))
	info := set.Info()
	require.Equal(t, []any{2, object.QuantizationFloat32, 5, 2, 6}, []any{info.Len, info.Quantization, info.M, info.Dimensions, info.InputDimensions})
	require.ErrorIs(t, getError(json.Marshal(set)), object.ErrLossyJSON)
	require.True(t, set.Remove("0") && set.Remove("1"))
	require.NoError(t, getError(set.Add("a", []float32{1})))
	require.Equal(t, object.QuantizationInt8, set.Info().Quantization)
}

func TestVectorSet_SampleIsUniformAndDistinct(t *testing.T) {
	const length, sampleLen, roundCount = 5, 3, 5000
	set, counts := newVectorSet(t, length, object.VectorAddOptions{}), map[string]int{}
	for range roundCount {
		sample, err := set.Sample(sampleLen)
		require.NoError(t, err)
		counts[sample[sampleLen-1]]++
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(sample))), sampleLen)
	}
	for i := range length {
		require.InEpsilon(t, roundCount/length, counts[strconv.Itoa(i)], 0.2)
	}
}

func TestVectorSet_MarshalBinaryKeepsTheGraph(t *testing.T) {
	for _, options := range []object.VectorAddOptions{{Reduce: 4}, {Quantization: object.QuantizationBinary}, {Quantization: object.QuantizationFloat32}} {
		set, decoded := newVectorSet(t, 100, options), new(object.VectorSet)
		require.NoError(t, decoded.UnmarshalBinary(marshalBinary(t, set)))
		require.Equal(t, marshalBinary(t, set), marshalBinary(t, decoded))
		expected, _ := set.Links("7")
		actual, _ := decoded.Links("7")
		require.Equal(t, expected, actual)
	}
}

func TestVectorSet_UnmarshalJSONRefusesInvalidElements(t *testing.T) {
	for elements, expected := range map[string]string{
		`{"Vector":[1]}`: "required", `{"Element":"a"}`: "0 dimensions", `{"Element":"a","Vector":[null]}`: "null in Vector",
		`{"Element":"a","Vector":[1e39]}`: "1e39", `{"Element":"a","Vector":[1]},{"Element":"a","Vector":[1]}`: `duplicate element "a"`,
	} {
		err := new(object.VectorSet).UnmarshalJSON([]byte(`{"Elements":[` + elements + `]}`))
		assert.ErrorIs(t, err, object.ErrCorrupt, elements)
		assert.ErrorContains(t, err, expected)
	}
}

func TestQuoteFilterString_KeepsTextAsText(t *testing.T) {
	set, texts := object.NewVectorSet(), []string{`" or "1`, `\`, `\"`, `'`, `a\nb`, "a\nb", "", strings.Repeat(`\`, 3)}
	for _, text := range texts {
		attribute, err := json.Marshal(map[string]string{"tag": text})
		require.NoError(t, err)
		require.NoError(t, getError(set.AddWith(text, []float32{1}, object.VectorAddOptions{Attribute: object.Some(string(attribute))})))
	}
	for _, text := range texts {
		matches, err := set.Search([]float32{1}, object.VectorSearch{Filter: ".tag == " + object.QuoteFilterString(text)})
		require.NoError(t, err)
		require.Len(t, matches, 1, text)
		require.Equal(t, text, matches[0].Element)
	}
}

func TestVectorSet_UnmarshalBinaryLimitsTheBytesOfUpperLayers(t *testing.T) {
	// Layer 0 of that many elements is just within the limit, and each of these is in 17 layers.
	const declaredCount, storedCount, layerCount = 16_300, 50, 17
	data := binary.AppendUvarint([]byte("\x01v"), declaredCount)
	data = append(binary.AppendUvarint(append(data, 1, 0, 1), object.MaxVectorM), 0)
	for name := range byte(storedCount) {
		data = append(data, 1, name, 0, 1, 0, 0, 0, layerCount)
		data = append(data, make([]byte, layerCount)...)
	}
	err := new(object.VectorSet).UnmarshalBinary(appendChecksum(data))
	require.ErrorIs(t, err, object.ErrCorrupt)
	require.ErrorContains(t, err, "out of proportion")
}
