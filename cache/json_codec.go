package cache

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// losslessJSON is the default codec. It writes what [JSON] does if that decodes to
// an equal value, and otherwise the fallback encoding if that does.
type losslessJSON[V any] struct{}

// rawTag precedes a named string or a json.RawMessage that is stored as its bytes.
// No JSON text begins with it.
const rawTag = 0xff

var errFieldsDiffer = errors.New("the JSON has other fields than the type")

func (c losslessJSON[V]) Append(dst []byte, value V) ([]byte, error) {
	original := reflect.ValueOf(&value).Elem()
	data, err := JSON[V]{}.Append(dst, value)
	if err == nil && c.checkRoundTrip(original, data[len(dst):]) == nil {
		return data, nil
	}
	switch {
	case original.Kind() == reflect.String:
		return append(append(dst, rawTag), original.String()...), nil
	case original.Type() == rawMessageType:
		return append(append(dst, rawTag), original.Bytes()...), nil
	case err != nil:
		return dst, err
	}
	if data, err = appendFallbackJSON(dst, original); err == nil {
		err = c.checkRoundTrip(original, data[len(dst):])
	}
	if err != nil {
		return dst, fmt.Errorf("the default codec cannot store this %v: %w; set Options.Codec", original.Type(), err)
	}
	return data, nil
}

func (c losslessJSON[V]) checkRoundTrip(original reflect.Value, data []byte) error {
	decoded, err := c.Decode(data)
	if err != nil && !errors.Is(err, errFieldsDiffer) { // a difference names the field
		return err
	}
	if difference := findDifference(original, reflect.ValueOf(&decoded).Elem()); difference != "" {
		return errors.New("value" + difference)
	}
	return err
}

func (losslessJSON[V]) Decode(data []byte) (value V, err error) {
	decoded := reflect.ValueOf(&value).Elem()
	if len(data) > 0 && data[0] == rawTag {
		switch {
		case decoded.Kind() == reflect.String:
			decoded.SetString(string(data[1:]))
			return value, nil
		case decoded.Type() == rawMessageType:
			decoded.SetBytes(bytes.Clone(data[1:]))
			return value, nil
		}
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, err
	}
	// Unmarshal ignores unknown and missing fields, so it accepts what an older version
	// of V wrote. Encoding the value again shows both.
	encoded, err := json.Marshal(&value)
	if err != nil || bytes.Equal(data, encoded) {
		return value, err
	}
	if fallback, err := appendFallbackJSON(nil, decoded); err == nil && bytes.Equal(data, fallback) {
		return value, nil
	}
	if !haveSameFields(data, encoded) {
		return value, errFieldsDiffer
	}
	return value, nil
}

// haveSameFields reports whether two JSON texts have the same object keys and array
// lengths at every depth. Another writer may differ in order, spacing and escapes.
func haveSameFields(a, b json.RawMessage) bool {
	var objectA, objectB map[string]json.RawMessage
	if json.Unmarshal(a, &objectA) == nil && json.Unmarshal(b, &objectB) == nil {
		return maps.EqualFunc(objectA, objectB, haveSameFields)
	}
	var arrayA, arrayB []json.RawMessage
	if json.Unmarshal(a, &arrayA) == nil && json.Unmarshal(b, &arrayB) == nil {
		return slices.EqualFunc(arrayA, arrayB, haveSameFields)
	}
	return true
}
