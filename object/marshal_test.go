package object_test

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/internal/typetest"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

var (
	fixtureTime = time.UnixMilli(1_700_000_000_000)

	validTexts   = []string{"", "a", "7", "007", "+7", "-0", "é\"\\<\u2028\ufffd😀", "123e4567-e89b-12d3-a456-426614174000", "123E4567-E89B-12D3-A456-426614174000"}
	fixtureTexts = append(slices.Clone(validTexts), "\xff\x00")

	marshalFactories = map[string]*object.Factory{"default": nil, "large": object.NewFactory(object.NeverCompact, 1)}
)

func listValueTypes() (valueTypes []object.Type) {
	for valueType := object.TypeString; valueType < object.TypeCount; valueType++ {
		valueTypes = append(valueTypes, valueType)
	}
	return valueTypes
}

// newValueOfTexts returns a value with no state that JSON lacks.
func newValueOfTexts(tb testing.TB, factory *object.Factory, valueType object.Type, texts []string) object.Value {
	scores := []float64{math.Inf(-1), math.Inf(+1), 0.1, -3, math.MaxFloat64, math.SmallestNonzeroFloat64}
	value := factory.New(valueType)
	if doc, isJSON := value.(*object.JSON); isJSON { // JSON text cannot express a missing root
		require.NoError(tb, doc.Set(object.JSONPath{}, struct{}{}))
	}
	for i, text := range texts {
		var err error
		switch value := value.(type) {
		case *object.String:
			_, err = value.Append(text)
		case *object.Hash:
			_, err = value.Set(text, texts[len(texts)-1-i])
		case *object.List:
			_, err = value.PushBack(text)
		case *object.Set:
			_, err = value.Add(text)
		case *object.ZSet:
			_, err = value.Add(text, scores[i%len(scores)])
		case *object.Array:
			_, err = value.Set(uint64(i*i)+uint64(i%2)*(object.MaxIndex-uint64(2*i*i)+1), text)
		case *object.Stream:
			_, err = value.Add(fixtureTime.Add(time.Duration(i/2)*time.Second), []string{"f", text}[i%3/2], text)
		case *object.VectorSet: // a vector along an axis survives quantization exactly
			vector := make([]float32, 8)
			vector[i%len(vector)] = float32(i + 1)
			_, err = value.AddWith(text, vector, object.VectorAddOptions{M: object.MinVectorM, EF: 2, Attribute: object.Some(texts[len(texts)-1-i])})
		case *object.TimeSeries:
			_, err = value.Add(int64(i*i), float64(len(text))/10)
		case *object.JSON:
			err = value.Merge(object.JSONPath{}, map[string]any{strings.ToValidUTF8(text, "?"): []any{i, 0.5, nil, true}})
		default:
			err = fmt.Errorf("no test data for type %v", valueType)
		}
		require.NoError(tb, err)
	}
	return value
}

// newFixtureValue returns the value that testdata stores for a type. It must not change.
func newFixtureValue(tb testing.TB, factory *object.Factory, valueType object.Type) object.Value {
	value := newValueOfTexts(tb, factory, valueType, fixtureTexts)
	switch value := value.(type) {
	case *object.Hash:
		require.NoError(tb, errors.Join(
			getError(value.Expire(fixtureTime, object.After(time.Minute), object.Always, "a", "7", "\xff\x00")),
			getError(value.Expire(fixtureTime, object.At(object.MaxFieldDeadline.Time()), object.Always, ""))))
	case *object.Array:
		value.SetCursor(math.MaxUint64)
	case *object.TimeSeries:
		configureFixtureSeries(tb, value)
	case *object.Stream:
		entries, group := value.Range(stream.Range{}), value.Group("workers\xff")
		group.Create(stream.StartAfter(stream.ID{}))
		value.Group("idle").Create(stream.StartAtEnd())
		require.NoError(tb, errors.Join(
			getError(group.Read(fixtureTime.Add(time.Minute), "alice", stream.ReadOptions{Count: 4})),
			getError(group.Read(fixtureTime.Add(time.Hour), "bob", stream.ReadOptions{Count: 3})),
			getError(group.CreateConsumer(fixtureTime, "inactive")),
			getError(group.Release(stream.ReleaseOptions{}, entries[5].ID, entries[1].ID)),
			getError(group.Ack(entries[2].ID)),
			value.SetIdempotence(stream.Idempotence{Lifetime: time.Hour, PerProducer: 5})))
		for _, token := range []string{"second", "first", "second"} {
			require.NoError(tb, getError(value.AddWith(fixtureTime, stream.AddOptions{Producer: "p", Token: token}, "f", "v")))
		}
		value.Remove(entries[3].ID)
	}
	return value
}

// dumpState returns all that a caller can observe of a value, except its encoding.
func dumpState(tb testing.TB, value object.Value) any {
	require.NoError(tb, value.Validate())
	switch value := value.(type) {
	case *object.String:
		return value.Get()
	case *object.Hash:
		return []any{value.GetAll(), value.Deadlines(slices.Sorted(slices.Values(value.Fields()))...)}
	case *object.List:
		return slices.Collect(value.All())
	case *object.Set:
		return []any{slices.Sorted(value.All()), value.Deadlines(slices.Sorted(value.All())...)}
	case *object.ZSet:
		entries, err := value.Range(object.Range{})
		require.NoError(tb, err)
		members := slices.Sorted(maps.Keys(maps.Collect(value.All())))
		return []any{append([]object.Scored{}, entries...), value.Deadlines(members...)}
	case *object.Array:
		elements, err := value.Scan(0, object.MaxIndex, 0)
		require.NoError(tb, err)
		return []any{append([]object.Indexed{}, elements...), value.Cursor()}
	case *object.TimeSeries:
		return dumpSeriesState(value)
	case *object.Stream:
		state := []any{value.Range(stream.Range{}), value.Counters(), value.Groups(), value.Idempotence(fixtureTime)}
		for _, info := range value.Groups() {
			group := value.Group(info.Name)
			consumers, consumersErr := group.Consumers()
			pending, pendingErr := group.Pending(fixtureTime, stream.PendingQuery{})
			released, releasedErr := group.Released()
			require.NoError(tb, errors.Join(consumersErr, pendingErr, releasedErr))
			state = append(state, consumers, slices.Collect(pending), slices.Collect(released))
		}
		for producer, tokens := range value.Producers(fixtureTime) {
			state = append(state, producer, tokens)
		}
		return state
	case *object.VectorSet:
		return typetest.DescribeVectorSet(value)
	case *object.JSON:
		return typetest.DescribeJSON(value)
	}
	require.FailNow(tb, "dumpState lacks a type", "%v", value.Type())
	return nil
}

func marshalBinary(tb testing.TB, value object.Value) []byte {
	data, err := value.MarshalBinary()
	require.NoError(tb, err)
	return data
}

func appendChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clone(data), crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

func readFixture(tb testing.TB, valueType object.Type) []byte {
	data, err := os.ReadFile(fmt.Sprintf("testdata/binary-v1/%v.bin", valueType))
	require.NoError(tb, err)
	return data
}

func TestUnmarshalBinary_ReadsVersion1Fixtures(t *testing.T) {
	for _, valueType := range listValueTypes() {
		expected := newFixtureValue(t, nil, valueType)
		// The choice of a graph's links is not part of the format. The next test compares those bytes.
		if valueType != object.TypeVectorSet {
			assert.Equal(t, readFixture(t, valueType), marshalBinary(t, expected), "the format of %v changed", valueType)
		}
		for name, factory := range marshalFactories {
			decoded, data := newValueOfTexts(t, factory, valueType, []string{"replaced"}), readFixture(t, valueType)
			require.NoError(t, decoded.UnmarshalBinary(data))
			clear(data) // the value must not alias its input
			assert.Equal(t, dumpState(t, expected), dumpState(t, decoded), "%v, %s", valueType, name)
			assert.Equal(t, newFixtureValue(t, factory, valueType).Encoding(), decoded.Encoding(), "%v, %s", valueType, name)
		}
	}
}

func TestUnmarshalBinary_KeepsTheOrderOfCompactValues(t *testing.T) {
	for _, valueType := range listValueTypes() {
		decoded := marshalFactories["default"].New(valueType)
		require.NoError(t, decoded.UnmarshalBinary(readFixture(t, valueType)))
		assert.Equal(t, readFixture(t, valueType), marshalBinary(t, decoded), valueType)
	}
}

func TestMarshal_RoundTripsEverySizeAndEncoding(t *testing.T) {
	testenv.SkipUnderRace(t)
	inputs := [][]string{nil, validTexts, {strings.Repeat("long", 5000)}, nil, nil}
	for i := range testenv.Choose(600, 1500) {
		inputs[3], inputs[4] = append(inputs[3], strconv.Itoa(i*7919)), append(inputs[4], fmt.Sprint("GET /articles/", i))
	}
	for _, valueType := range listValueTypes() {
		for _, texts := range inputs {
			for name, factory := range marshalFactories {
				original := newValueOfTexts(t, factory, valueType, texts)
				jsonData, err := json.Marshal(original)
				require.NoError(t, err)
				fromBinary, fromJSON := newFixtureValue(t, nil, valueType), newFixtureValue(t, factory, valueType)
				require.NoError(t, errors.Join(fromBinary.UnmarshalBinary(marshalBinary(t, original)), json.Unmarshal(jsonData, fromJSON)))
				expected := dumpState(t, original)
				require.Equal(t, expected, dumpState(t, fromBinary), "%v of %d, %s", valueType, len(texts), name)
				require.Equal(t, expected, dumpState(t, fromJSON), "%v of %d, %s", valueType, len(texts), name)
			}
		}
	}
}

func TestMarshal_WorksOnStructFields(t *testing.T) {
	original := newValueFields(t, "é")
	expected, err := json.Marshal(original)
	require.NoError(t, err)
	var fromJSON, fromGob valueFields
	var buffer bytes.Buffer
	require.NoError(t, errors.Join(
		json.Unmarshal(expected, &fromJSON), gob.NewEncoder(&buffer).Encode(*original), gob.NewDecoder(&buffer).Decode(&fromGob)))
	for _, decoded := range []valueFields{fromJSON, fromGob} {
		actual, err := json.Marshal(decoded)
		require.NoError(t, err)
		assert.JSONEq(t, string(expected), string(actual))
	}
}

func TestUnmarshalBinary_RefusesEveryTruncationAndBitFlip(t *testing.T) {
	for _, valueType := range listValueTypes() {
		data, value := readFixture(t, valueType), newValueOfTexts(t, nil, valueType, validTexts)
		expected := dumpState(t, value)
		for offset := range data {
			flipped := slices.Clone(data)
			flipped[offset] ^= 1 << (offset % 8)
			require.ErrorIs(t, value.UnmarshalBinary(flipped), object.ErrCorrupt)
			require.ErrorIs(t, value.UnmarshalBinary(data[:offset]), object.ErrCorrupt)
			if offset < len(data)-4 {
				require.ErrorIs(t, value.UnmarshalBinary(appendChecksum(data[:offset])), object.ErrCorrupt)
			}
		}
		assert.Equal(t, expected, dumpState(t, value), valueType)
	}
}

func TestUnmarshalBinary_DescribesInvalidInput(t *testing.T) {
	const maxUvarint = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
	const zeroScore, nanScore = "\x00\x00\x00\x00\x00\x00\x00\x00", "\x01\x00\x00\x00\x00\x00\xf8\x7f"
	for _, c := range []struct {
		valueType      object.Type
		data, expected string
	}{
		{object.TypeString, "\x02s\x00", "format version is 2, expected 1"},
		{object.TypeString, "\x01?\x00", "unknown type tag 0x3f"},
		{object.TypeString, "\x01s\x05ab", "at offset 3: length 5 exceeds the 2 remaining bytes"},
		{object.TypeString, "\x01s\x01abc", "2 trailing bytes"},
		{object.TypeList, "\x01e\x00", "for type list: stored type is set"},
		{object.TypeList, "\x01l" + maxUvarint + "\x00", "varint is truncated"},
		{object.TypeSet, "\x01e\x02\x01a\x01a", `duplicate member "a"`},
		{object.TypeHash, "\x01h\x02\x01a\x00\x05\x01a\x00\x00", `duplicate field "a"`},
		{object.TypeHash, "\x01h\x01\x01a\x00" + maxUvarint, "exceeds MaxFieldDeadline"},
		{object.TypeZSet, "\x01z\x01\x01a" + nanScore, "NaN"},
		{object.TypeZSet, "\x01z\x02\x01a" + zeroScore + "\x01a" + zeroScore, "1 of 2 members are duplicates"},
		{object.TypeArray, "\x01a\x00\x01" + maxUvarint + "\x00", "exceeds MaxIndex"},
		{object.TypeStream, "\x01x\x00\x00\x00\x00\x00\x00\x02" + strings.Repeat("\x01g\x00\x00\x00\x00\x00\x00", 2), `"g"`},
	} {
		err := marshalFactories["default"].New(c.valueType).UnmarshalBinary(appendChecksum([]byte(c.data)))
		require.ErrorIs(t, err, object.ErrCorrupt, c.expected)
		require.ErrorContains(t, err, c.expected)
	}
}

// checkUnmarshal checks the contract of both formats for arbitrary input.
func checkUnmarshal(t *testing.T, valueType object.Type, data []byte, unmarshal func(object.Value, []byte) error) {
	for _, factory := range marshalFactories {
		value := newValueOfTexts(t, factory, valueType, []string{"previous"})
		previous := dumpState(t, value)
		if err := unmarshal(value, data); err != nil {
			require.ErrorIs(t, err, object.ErrCorrupt)
			require.Equal(t, previous, dumpState(t, value))
			continue
		}
		copied := factory.New(valueType)
		require.NoError(t, copied.UnmarshalBinary(marshalBinary(t, value)))
		require.Equal(t, dumpState(t, value), dumpState(t, copied))
	}
}

func TestUnmarshalBinary_ValidatesMutatedBodies(t *testing.T) {
	testenv.SkipUnderRace(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, valueType := range listValueTypes() {
		fixture := readFixture(t, valueType)
		for range 2 * len(fixture) {
			data := slices.Clone(fixture[:len(fixture)-4])
			data[random.IntN(len(data))] = byte(random.IntN(256) >> random.IntN(8))
			checkUnmarshal(t, valueType, appendChecksum(data), object.Value.UnmarshalBinary)
		}
	}
}

func TestUnmarshalBinary_AllocatesInProportionToInput(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	const hugeCount = "\xff\xff\xff\xff\x7f"
	var groups []byte
	for i := range 5000 {
		groups = append(groups, 2, byte(i), byte(i>>8), 0, 0, 0, 0, 0, 0)
	}
	for _, c := range []struct {
		valueType object.Type
		data      string
	}{
		{object.TypeString, "\x01s" + hugeCount},
		{object.TypeHash, "\x01h" + hugeCount + strings.Repeat("\x00\x00\x01", 20_000)},
		{object.TypeList, "\x01l" + hugeCount + strings.Repeat("\x00", 50_000)},
		{object.TypeSet, "\x01e" + hugeCount},
		{object.TypeZSet, "\x01z" + hugeCount},
		{object.TypeArray, "\x01a\x00" + hugeCount + strings.Repeat("\xff\xff\x01\x00", 10_000)},
		{object.TypeVectorSet, "\x01v" + hugeCount + "\x01\x00\x01\x10\x00"},
		{object.TypeStream, "\x01x" + hugeCount},
		{object.TypeStream, "\x01x\x00\x00\x00\x00\x00\x00" + hugeCount + string(groups)},
	} {
		value, data := marshalFactories["default"].New(c.valueType), appendChecksum([]byte(c.data))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := value.UnmarshalBinary(data)
		runtime.ReadMemStats(&after)
		require.ErrorIs(t, err, object.ErrCorrupt)
		t.Logf("%v: %d bytes allocated for %d of input", c.valueType, after.TotalAlloc-before.TotalAlloc, len(data))
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(100*len(data)+16<<10), c.valueType)
	}
}

func TestMarshalJSON_RefusesToLoseState(t *testing.T) {
	newStream := func(edit func(*object.Stream) error) object.Value {
		value := newValueOfTexts(t, nil, object.TypeStream, validTexts).(*object.Stream)
		require.NoError(t, edit(value))
		return value
	}
	for expected, value := range map[string]object.Value{
		"deadlines":   newFixtureValue(t, nil, object.TypeHash),
		"cursor":      newFixtureValue(t, nil, object.TypeArray),
		"groups":      newFixtureValue(t, nil, object.TypeStream),
		"counters":    newStream(func(s *object.Stream) error { return getError(s.Trim(stream.MaxLen(1))) }),
		"idempotence": newStream(func(s *object.Stream) error { return s.SetIdempotence(stream.Idempotence{PerProducer: 1}) }),
	} {
		_, err := json.Marshal(value)
		require.ErrorIs(t, err, object.ErrLossyJSON)
		require.ErrorContains(t, err, expected)
	}
}

func TestUnmarshalJSON_RefusesInvalidInputAndChangesNothing(t *testing.T) {
	for valueType, expectedErrors := range map[object.Type]map[string]string{
		object.TypeString: {
			`7`: "expected a JSON string", `"a" "b"`: "after top-level value", ``: "unexpected end", "\"\xff\"": "UTF-8",
			`"\ud83d"`: "unpaired surrogate U+D83D", `"\ude00\ud83d"`: "U+DE00", `"\ud83d\\ude00"`: "U+D83D",
		},
		object.TypeHash: {`[]`: `starts with "[", expected "{"`, `{"a": null}`: "expected a JSON string", `{"a": "", "a": ""}`: `duplicate field "a"`},
		object.TypeList: {`{}`: `expected "["`, `["a", 1]`: "element 1: got 1", `["a", ["b"]]`: "element 1", `["a"`: "unexpected end"},
		object.TypeSet:  {`["a", "a"]`: `duplicate member "a"`, `[null]`: "expected a JSON string"},
		object.TypeZSet: {
			`[{"Member": "a"}]`: "required", `[null]`: "required", `[{"Member": "a", "Score": "nan"}]`: "cannot unmarshal string",
			`[{"Member": "a", "Score": 1e999}]`: "1e999", `[{"Member": "a", "Score": 1, "Rank": 1}]`: `unknown field "Rank"`,
			`[{"Member": "a", "Score": 1}, {"Member": "a", "Score": 2}]`: `duplicate member "a"`,
		},
		object.TypeArray: {
			`[{"Value": ""}]`: "required", `[{"Index": 18446744073709551615, "Value": ""}]`: "out of range",
			`[{"Index": 1, "Value": ""}, {"Index": 1, "Value": ""}]`: "duplicate index 1",
		},
		object.TypeStream: {
			`[{"Fields": ["f", "v"]}]`: stream.ErrZeroID.Error(), `[{"ID": "1-0", "Fields": ["f"]}]`: stream.ErrFields.Error(),
			`[{"ID": "1-0", "Fields": ["f", null]}]`:                                     "null for Fields[1]",
			`[{"ID": "2-0", "Fields": ["f", "v"]}, {"ID": "1-0", "Fields": ["f", "v"]}]`: "does not exceed",
		},
	} {
		value := newFixtureValue(t, nil, valueType)
		previous := dumpState(t, value)
		for data, expected := range expectedErrors {
			err := value.UnmarshalJSON([]byte(data))
			require.ErrorIs(t, err, object.ErrCorrupt, data)
			require.ErrorContains(t, err, expected, data)
		}
		require.NoError(t, value.UnmarshalJSON([]byte("null")))
		assert.Equal(t, previous, dumpState(t, value), valueType)
	}
}

func TestUnmarshalJSON_DecodesEscapes(t *testing.T) {
	var text object.String
	require.NoError(t, json.Unmarshal([]byte(`"\ud83d\ude00\\ud83d\ufffd"`), &text))
	assert.Equal(t, "😀\\ud83d\ufffd", text.Get())
}

// FuzzUnmarshalBinary appends a valid checksum, so that mutations reach the decoders.
func FuzzUnmarshalBinary(f *testing.F) {
	for _, valueType := range listValueTypes() {
		data := readFixture(f, valueType)
		f.Add(uint8(valueType-1), data[:len(data)-4])
	}
	f.Fuzz(func(t *testing.T, typeIndex uint8, data []byte) {
		checkUnmarshal(t, object.Type(typeIndex%(object.TypeCount-1)+1), appendChecksum(data), object.Value.UnmarshalBinary)
	})
}

func FuzzUnmarshalJSON(f *testing.F) {
	for _, valueType := range listValueTypes() {
		data, err := json.Marshal(newValueOfTexts(f, nil, valueType, validTexts))
		require.NoError(f, err)
		f.Add(uint8(valueType-1), data)
	}
	f.Fuzz(func(t *testing.T, typeIndex uint8, data []byte) {
		checkUnmarshal(t, object.Type(typeIndex%(object.TypeCount-1)+1), data, object.Value.UnmarshalJSON)
	})
}
