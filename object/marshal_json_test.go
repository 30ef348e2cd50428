package object_test

import (
	"encoding/json"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
)

type valueFields struct {
	String *object.String
	Hash   object.Hash
	List   object.List
	Set    object.Set
	ZSet   object.ZSet
	Array  object.Array
	Stream object.Stream
}

func newValueFields(t *testing.T, text string) *valueFields {
	v := &valueFields{String: object.NewString(nil)}
	require.NoError(t, errors.Join(
		v.String.Set(text),
		getError(v.Hash.SetEach("f", text, "a", "1")),
		getError(v.List.PushBack(text, "1")),
		getError(v.Set.Add(text, "1")),
		getError(v.ZSet.Add(text, 1.5)), getError(v.ZSet.Add("max", math.Inf(+1))), getError(v.ZSet.Add("min", math.Inf(-1))),
		getError(v.Array.Set(7, text)),
		getError(v.Stream.Add(time.UnixMilli(5), "f", text)),
	))
	return v
}

func TestMarshalJSON_ReturnsTheContents(t *testing.T) {
	data, err := json.Marshal(*newValueFields(t, "é")) // its fields are not addressable
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"String": "é", "Hash": {"a": "1", "f": "é"}, "List": ["é", "1"], "Set": ["1", "é"],
		"ZSet": [{"Member": "min", "Score": "-inf"}, {"Member": "é", "Score": 1.5}, {"Member": "max", "Score": "inf"}],
		"Array": [{"Index": 7, "Value": "é"}], "Stream": [{"ID": "5-0", "Fields": ["f", "é"]}]
	}`, string(data))

	data, err = json.Marshal(valueFields{String: new(object.String)})
	require.NoError(t, err)
	assert.JSONEq(t, `{"String": "", "Hash": {}, "List": [], "Set": [], "ZSet": [], "Array": [], "Stream": []}`, string(data))
}

func TestMarshalJSON_RefusesInvalidUTF8(t *testing.T) {
	v, badName := newValueFields(t, "a\xff"), object.NewHash(nil)
	require.NoError(t, getError(badName.Set("a\xff", "v")))
	for _, value := range []json.Marshaler{v.String, v.Hash, badName, v.List, v.Set, v.ZSet, v.ZSet.Geo(), v.Array, v.Stream} {
		_, err := json.Marshal(value)
		require.ErrorIs(t, err, object.ErrNotUTF8, "%T", value)
		require.ErrorContains(t, err, `"a\xff"`)
	}
}

func TestMarshalJSON_EncodesBinaryViewsInBase64(t *testing.T) {
	text := newValueFields(t, "a\xff").String
	data, err := json.Marshal([]json.Marshaler{text.Bitmap(), text.HyperLogLog(), text.Bloom(), object.Bitmap{}})
	require.NoError(t, err)
	assert.JSONEq(t, `["Yf8=", "Yf8=", "Yf8=", null]`, string(data))
}

func TestGeoMarshalJSON_ReturnsPlaces(t *testing.T) {
	geo := object.NewZSet(nil).Geo()
	require.NoError(t, getError(geo.Add("louvre", object.Point{Longitude: 2.3376, Latitude: 48.8606})))
	data, err := json.Marshal(geo)
	require.NoError(t, err)
	var places []object.Place
	require.NoError(t, json.Unmarshal(data, &places))
	position, _ := geo.Position("louvre")
	assert.Equal(t, []object.Place{{Member: "louvre", Point: position}}, places)
}
