package cache

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/fxamacker/cbor/v2"

	"github.com/minium/minium/internal/cacheformat"
)

// CBOR is the binary [Codec], which decodes several times as fast as the default. It is
// as strict: [NewKeyed] refuses a type that it cannot represent, and a value that would
// change is an encoding error. It follows `cbor` and `json` tags as package
// github.com/fxamacker/cbor/v2 does.
//
// Each entry has a hash of the structure of V, so it no longer decodes after a field is
// added, renamed, retyped or removed. The default codec's JSON does decode.
type CBOR[V any] struct{}

// maxCBORDepth bounds the nesting of a value, and so the stack of a decoder.
const maxCBORDepth = 1000

var (
	errCBORTypeDiffers = errors.New("the entry is not the CBOR of this type")
	errCBORTooDeep     = fmt.Errorf("the value has a cycle, or more than %d levels", maxCBORDepth)
)

var getCBORModes = sync.OnceValues(func() (cbor.EncMode, cbor.DecMode) {
	encoder, encoderErr := cbor.EncOptions{
		Time: cbor.TimeRFC3339Nano, NaNConvert: cbor.NaNConvertNone, TextMarshaler: cbor.TextMarshalerTextString,
	}.EncMode()
	decoder, decoderErr := cbor.DecOptions{
		MaxNestedLevels: maxCBORDepth, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
		UTF8: cbor.UTF8DecodeInvalid, FieldNameMatching: cbor.FieldNameMatchingCaseSensitive, TextUnmarshaler: cbor.TextUnmarshalerTextString,
	}.DecMode()
	if err := errors.Join(encoderErr, decoderErr); err != nil {
		panic(err) // the options are constants
	}
	return encoder, decoder
})

var cborRules = typeRules{name: "CBOR", tagKeys: []string{"cbor", "json"}, hasOwnEncoding: hasOwnCBOREncoding, allowsAnyMapKey: true}

func hasOwnCBOREncoding(t reflect.Type) bool {
	return implements[cbor.Marshaler](t) && implements[cbor.Unmarshaler](t) ||
		implements[encoding.BinaryMarshaler](t) && implements[encoding.BinaryUnmarshaler](t) ||
		implements[encoding.TextMarshaler](t) && implements[encoding.TextUnmarshaler](t)
}

// A cborType is what the codec derives from a type once.
type cborType struct {
	err         error
	framePrefix []byte // with the hash of the type's structure
	isRecursive bool
	allowsJSON  bool // the default codec of the type is JSON
}

var cborTypes sync.Map // of a reflect.Type to a *cborType

func getCBORType[V any]() *cborType {
	t := reflect.TypeFor[V]()
	if known, ok := cborTypes.Load(t); ok {
		return known.(*cborType)
	}
	created := new(cborType)
	if err := cborRules.checkType(t, "value", map[reflect.Type]bool{}); err != nil {
		created.err = argumentError("the CBOR codec cannot store %v: %v", t, err)
	} else {
		structure := created.appendStructure(nil, t, map[reflect.Type]*visitedType{})
		created.framePrefix = binary.BigEndian.AppendUint32([]byte(cacheformat.CBORPrefix), uint32(xxhash.Sum64(structure)))
		defaultCodec, _ := newDefaultCodec[V]()
		_, created.allowsJSON = defaultCodec.(losslessJSON[V])
	}
	cborTypes.Store(t, created)
	return created
}

type visitedType struct {
	index  int
	isOpen bool
}

// appendStructure describes all of t that affects its encoding. It is part of the stored format.
func (c *cborType) appendStructure(dst []byte, t reflect.Type, visited map[reflect.Type]*visitedType) []byte {
	switch v := visited[t]; {
	case hasOwnCBOREncoding(t):
		return fmt.Appendf(dst, "%q;", t.String())
	case isScalar(t):
		return fmt.Appendf(dst, "%v;", t.Kind())
	case v != nil:
		c.isRecursive = c.isRecursive || v.isOpen
		return fmt.Appendf(dst, "#%d;", v.index)
	}
	v := &visitedType{index: len(visited), isOpen: true}
	visited[t], dst = v, fmt.Appendf(dst, "%v(", t.Kind())
	switch t.Kind() {
	case reflect.Struct:
		fields, _ := cborRules.listFields(t) // checkType has accepted t
		for _, field := range fields {
			dst = c.appendStructure(fmt.Appendf(dst, "%s %q ", field.Name, field.key), field.Type, visited)
		}
	case reflect.Map:
		dst = c.appendStructure(c.appendStructure(dst, t.Key(), visited), t.Elem(), visited)
	case reflect.Array:
		dst = c.appendStructure(fmt.Appendf(dst, "%d ", t.Len()), t.Elem(), visited)
	default:
		dst = c.appendStructure(dst, t.Elem(), visited)
	}
	v.isOpen = false
	return append(dst, ')')
}

// Append implements [Codec].
func (c CBOR[V]) Append(dst []byte, value V) ([]byte, error) {
	t, original := getCBORType[V](), reflect.ValueOf(&value).Elem()
	if t.err != nil {
		return dst, t.err
	}
	if t.isRecursive && exceedsDepth(original, maxCBORDepth) { // the encoder would overflow the stack
		return dst, errCBORTooDeep
	}
	encoder, _ := getCBORModes()
	data, err := encoder.Marshal(&value)
	if err == nil {
		frame := append(append(dst, t.framePrefix...), data...)
		if err = c.checkRoundTrip(original, frame[len(dst):]); err == nil {
			return frame, nil
		}
	}
	if t.allowsJSON { // that codec can write an empty slice or map despite omitempty
		if data, err := (losslessJSON[V]{}).Append(dst, value); err == nil {
			return data, nil
		}
	}
	return dst, fmt.Errorf("the CBOR codec cannot store this %v: %w", original.Type(), err)
}

func (c CBOR[V]) checkRoundTrip(original reflect.Value, frame []byte) error {
	decoded, err := c.Decode(frame)
	if err != nil {
		return err
	}
	if difference := findDifference(original, reflect.ValueOf(&decoded).Elem()); difference != "" {
		return errors.New("value" + difference)
	}
	return nil
}

// Decode implements [Codec].
func (CBOR[V]) Decode(data []byte) (value V, err error) {
	t := getCBORType[V]()
	switch encoded, isFrame := bytes.CutPrefix(data, t.framePrefix); {
	case t.err != nil:
		return value, t.err
	case isFrame:
		_, decoder := getCBORModes()
		err = decoder.Unmarshal(encoded, &value)
		return value, err
	case t.allowsJSON && !bytes.HasPrefix(data, []byte(cacheformat.Marker)):
		return losslessJSON[V]{}.Decode(data)
	}
	return value, errCBORTypeDiffers
}

// exceedsDepth reports whether the part of v that the encoder visits has more than
// maxDepth levels of pointers and containers.
func exceedsDepth(v reflect.Value, maxDepth int) bool {
	if isScalar(v.Type()) || hasOwnCBOREncoding(v.Type()) {
		return false
	}
	if maxDepth == 0 {
		return true
	}
	switch v.Kind() {
	case reflect.Pointer:
		return !v.IsNil() && exceedsDepth(v.Elem(), maxDepth-1)
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields also builds a StructField for each
			if exceedsDepth(v.Field(i), maxDepth-1) {
				return true
			}
		}
	case reflect.Map, reflect.Slice, reflect.Array:
		if v.Kind() != reflect.Map && isScalar(v.Type().Elem()) {
			return false
		}
		for key, element := range v.Seq2() {
			if exceedsDepth(key, maxDepth-1) || exceedsDepth(element, maxDepth-1) {
				return true
			}
		}
	}
	return false
}
