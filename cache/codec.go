package cache

import (
	"encoding/json"
	"reflect"
)

// A Codec converts values to bytes and back. It must be safe for concurrent use.
type Codec[V any] interface {
	// Append appends the encoding of value to dst.
	Append(dst []byte, value V) ([]byte, error)
	// Decode returns the value that data encodes. It must not retain data. An error
	// for a cached entry makes [Keyed.Get] load the key again.
	Decode(data []byte) (V, error)
}

// String is the [Codec] that stores a string unchanged.
type String struct{}

// Append implements [Codec].
func (String) Append(dst []byte, value string) ([]byte, error) { return append(dst, value...), nil }

// Decode implements [Codec].
func (String) Decode(data []byte) (string, error) { return string(data), nil }

// Bytes is the [Codec] that stores a byte slice unchanged. A [Cache] with this
// codec distinguishes a nil slice from an empty one.
type Bytes struct{}

// Append implements [Codec].
func (Bytes) Append(dst, value []byte) ([]byte, error) { return append(dst, value...), nil }

// Decode implements [Codec].
func (Bytes) Decode(data []byte) ([]byte, error) { return append([]byte{}, data...), nil }

// JSON is the [Codec] of package [encoding/json], without the default codec's checks.
// Choose it to accept that package's conversions: it drops unexported fields, decodes
// a number in an interface as a float64, and replaces invalid UTF-8.
type JSON[V any] struct{}

// Append implements [Codec].
func (JSON[V]) Append(dst []byte, value V) ([]byte, error) {
	data, err := json.Marshal(&value) // by address, to find methods of *V as Unmarshal does
	return append(dst, data...), err
}

// Decode implements [Codec].
func (JSON[V]) Decode(data []byte) (value V, err error) {
	err = json.Unmarshal(data, &value)
	return value, err
}

// resolveCodec returns codec with its defaults set, or an error if it cannot store a V.
func resolveCodec[V any](codec Codec[V]) (Codec[V], error) {
	switch codec := codec.(type) {
	case nil:
		return newDefaultCodec[V]()
	case *CBOR[V]:
		return resolveCodec[V](CBOR[V]{})
	case CBOR[V]:
		return codec, getCBORType[V]().err
	case *Compressed[V]:
		if codec == nil {
			return nil, argumentError("Codec is a nil %T", codec)
		}
		return resolveCodec[V](*codec)
	case Compressed[V]:
		return codec.resolve()
	}
	return codec, nil
}

func newDefaultCodec[V any]() (Codec[V], error) {
	if codec, ok := any(String{}).(Codec[V]); ok {
		return codec, nil
	}
	if codec, ok := any(Bytes{}).(Codec[V]); ok {
		return codec, nil
	}
	t := reflect.TypeFor[V]()
	if err := jsonRules.checkType(t, "value", map[reflect.Type]bool{}); err != nil {
		return nil, argumentError("the default codec cannot store %v: %v; set Options.Codec, to cache.JSON to accept the loss", t, err)
	}
	return losslessJSON[V]{}, nil
}

// newStringConverter returns nil unless codec is [String], whose values need no decoding.
func newStringConverter[V any](codec Codec[V]) func(text string) V {
	if _, ok := any(codec).(String); !ok {
		return nil
	}
	return any(func(text string) string { return text }).(func(string) V)
}

// newNilBytesCheck returns nil unless codec needs the entry format to represent a nil slice.
func newNilBytesCheck[V any](codec Codec[V]) func(value V) bool {
	switch any(unwrapCodec(codec)).(type) {
	case Bytes:
		return any(func(value []byte) bool { return value == nil }).(func(V) bool)
	case losslessJSON[json.RawMessage]:
		return any(func(value json.RawMessage) bool { return value == nil }).(func(V) bool)
	}
	return nil
}
