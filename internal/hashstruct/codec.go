package hashstruct

import (
	"encoding"
	"fmt"
	"net"
	"reflect"
	"time"

	"github.com/minium/minium/internal/unsafeconv"
)

// A codec converts the addressable values of one type. Encode or assign is nil if the
// type does not support that direction.
type codec struct {
	encode encodeFunc
	// Decoding has two steps, of which only the first can fail. So an error in one field
	// leaves all of them unchanged.
	parse  func(value *fieldValue) error // nil if any text is valid
	assign func(destination reflect.Value, value *fieldValue)
}

type encodeFunc func(source reflect.Value) (string, error)

// scanner is go-redis's redis.Scanner.
type scanner interface {
	ScanRedis(text string) error
}

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func getReceiver[Interface any](value reflect.Value) Interface {
	return value.Addr().Interface().(Interface)
}

func selectCodec(t reflect.Type) codec {
	if t.Kind() == reflect.Pointer {
		return newPointerCodec(t.Elem())
	}
	return selectValueCodec(t)
}

// selectValueCodec decodes by the method that go-redis prefers, and encodes by its inverse.
func selectValueCodec(t reflect.Type) codec {
	c := selectKindCodec(t)
	var marshalText, marshalBinary encodeFunc
	if implements[encoding.TextMarshaler](t) {
		marshalText = encodeText
	}
	if implements[encoding.BinaryMarshaler](t) {
		marshalBinary = encodeBinary
	}
	switch {
	case t == reflect.TypeFor[time.Time]():
		return codec{encodeTime, parseTime, assignTime}
	case t == reflect.TypeFor[net.IP]():
		return newUnmarshalerCodec(t, encodeIP, unmarshalIP)
	case implements[scanner](t):
		return newUnmarshalerCodec(t, selectEncoder(marshalBinary, marshalText), scanRedis)
	case implements[encoding.TextUnmarshaler](t):
		return newUnmarshalerCodec(t, selectEncoder(marshalText, marshalBinary), unmarshalText)
	case implements[encoding.BinaryUnmarshaler](t):
		return newUnmarshalerCodec(t, marshalBinary, unmarshalBinary)
	}
	c.encode = selectEncoder(marshalBinary, c.encode, marshalText)
	return c
}

// newUnmarshalerCodec decodes into a new value, because an unmarshaler may fail half done.
func newUnmarshalerCodec(t reflect.Type, encode encodeFunc, unmarshal func(destination reflect.Value, text string) error) codec {
	parse := func(value *fieldValue) error {
		value.parsed = reflect.New(t).Elem()
		return unmarshal(value.parsed, value.getText())
	}
	return codec{encode, parse, func(destination reflect.Value, value *fieldValue) { destination.Set(value.parsed) }}
}

// selectEncoder returns the first of encoders that is not nil.
func selectEncoder(encoders ...encodeFunc) encodeFunc {
	for _, encode := range encoders {
		if encode != nil {
			return encode
		}
	}
	return nil
}

func newPointerCodec(elementType reflect.Type) (c codec) {
	element := selectValueCodec(elementType)
	if element.encode != nil {
		c.encode = func(source reflect.Value) (string, error) {
			if source.IsNil() {
				source = reflect.New(elementType)
			}
			return element.encode(source.Elem())
		}
	}
	c.parse = element.parse
	if element.assign != nil {
		c.assign = func(destination reflect.Value, value *fieldValue) {
			destination.Set(reflect.New(elementType))
			element.assign(destination.Elem(), value)
		}
	}
	return c
}

func encodeTime(source reflect.Value) (string, error) {
	instant := *getReceiver[*time.Time](source)
	if _, offsetSeconds := instant.Zone(); offsetSeconds%60 != 0 {
		instant = instant.UTC() // RFC 3339 would truncate the offset, and so shift the instant
	}
	text, err := instant.MarshalText()
	return unsafeconv.String(text), err
}

func parseTime(value *fieldValue) error {
	return value.instant.UnmarshalText(unsafeconv.Bytes(value.getText()))
}

func assignTime(destination reflect.Value, value *fieldValue) {
	destination.Set(reflect.ValueOf(&value.instant).Elem())
}

// encodeIP writes the raw bytes, as go-redis does, unless they would be read as text.
func encodeIP(source reflect.Value) (string, error) {
	raw := string(source.Bytes())
	if !hasIPLength(len(raw)) || net.ParseIP(raw) != nil {
		return encodeText(source)
	}
	return raw, nil
}

func unmarshalIP(destination reflect.Value, text string) error {
	err := unmarshalText(destination, text)
	if err != nil && hasIPLength(len(text)) {
		destination.SetBytes([]byte(text))
		return nil
	}
	return err
}

func hasIPLength(length int) bool { return length == net.IPv4len || length == net.IPv6len }

func encodeText(source reflect.Value) (string, error) {
	text, err := getReceiver[encoding.TextMarshaler](source).MarshalText()
	return string(text), err
}

// unmarshalText also accepts the binary form, which go-redis writes if a type has both.
func unmarshalText(destination reflect.Value, text string) error {
	textErr := getReceiver[encoding.TextUnmarshaler](destination).UnmarshalText([]byte(text))
	if textErr == nil || !implements[encoding.BinaryUnmarshaler](destination.Type()) {
		return textErr
	}
	destination.SetZero()
	if binaryErr := unmarshalBinary(destination, text); binaryErr != nil {
		return fmt.Errorf("as text: %w; as binary: %w", textErr, binaryErr)
	}
	return nil
}

func encodeBinary(source reflect.Value) (string, error) {
	data, err := getReceiver[encoding.BinaryMarshaler](source).MarshalBinary()
	return string(data), err
}

func unmarshalBinary(destination reflect.Value, text string) error {
	return getReceiver[encoding.BinaryUnmarshaler](destination).UnmarshalBinary([]byte(text))
}

func scanRedis(destination reflect.Value, text string) error {
	return getReceiver[scanner](destination).ScanRedis(text)
}
