package hashstruct

import (
	"math"
	"reflect"
	"strconv"

	"github.com/minium/minium/internal/unsafeconv"
)

// selectKindCodec returns the codec of a type's underlying kind, whatever its methods.
func selectKindCodec(t reflect.Type) codec {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return codec{encodeString, nil, assignString}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return codec{encodeBytes, nil, assignBytes}
	case t.Kind() == reflect.Bool:
		return codec{encodeBool, parseBool, assignBool}
	case zero.CanInt():
		return codec{encodeInt, newIntParser(t.Bits()), assignInt}
	case zero.CanUint():
		return codec{encodeUint, newUintParser(t.Bits()), assignUint}
	case zero.CanFloat():
		return codec{encodeFloat, newFloatParser(t.Bits()), assignFloat}
	}
	return codec{}
}

func encodeString(source reflect.Value) (string, error) { return source.String(), nil }

func assignString(destination reflect.Value, value *fieldValue) {
	destination.SetString(value.getText())
}

func encodeBytes(source reflect.Value) (string, error) { return unsafeconv.String(source.Bytes()), nil }

func assignBytes(destination reflect.Value, value *fieldValue) {
	destination.SetBytes([]byte(value.getText()))
}

func encodeBool(source reflect.Value) (string, error) {
	if source.Bool() {
		return "1", nil
	}
	return "0", nil
}

func parseBool(value *fieldValue) error {
	isTrue, err := strconv.ParseBool(value.getText())
	if isTrue {
		value.bits = 1
	}
	return err
}

func assignBool(destination reflect.Value, value *fieldValue) { destination.SetBool(value.bits != 0) }

func encodeInt(source reflect.Value) (string, error) { return strconv.FormatInt(source.Int(), 10), nil }

func newIntParser(bitSize int) func(*fieldValue) error {
	maxInt := int64(math.MaxInt64) >> (64 - bitSize)
	return func(value *fieldValue) error {
		if value.isInteger && -maxInt <= int64(value.bits) && int64(value.bits) <= maxInt {
			return nil
		}
		parsed, err := strconv.ParseInt(value.getText(), 10, bitSize)
		value.bits = uint64(parsed)
		return err
	}
}

func assignInt(destination reflect.Value, value *fieldValue) { destination.SetInt(int64(value.bits)) }

func encodeUint(source reflect.Value) (string, error) {
	return strconv.FormatUint(source.Uint(), 10), nil
}

func newUintParser(bitSize int) func(*fieldValue) error {
	maxUint := min(uint64(math.MaxUint64)>>(64-bitSize), math.MaxInt64) // which excludes negative integers
	return func(value *fieldValue) (err error) {
		if !value.isInteger || value.bits > maxUint {
			value.bits, err = strconv.ParseUint(value.getText(), 10, bitSize)
		}
		return err
	}
}

func assignUint(destination reflect.Value, value *fieldValue) { destination.SetUint(value.bits) }

// encodeFloat writes a float32 with the digits of a float64, as go-redis does.
func encodeFloat(source reflect.Value) (string, error) {
	return strconv.FormatFloat(source.Float(), 'f', -1, 64), nil
}

func newFloatParser(bitSize int) func(*fieldValue) error {
	return func(value *fieldValue) error {
		parsed, err := strconv.ParseFloat(value.getText(), bitSize)
		value.bits = math.Float64bits(parsed)
		return err
	}
}

func assignFloat(destination reflect.Value, value *fieldValue) {
	destination.SetFloat(math.Float64frombits(value.bits))
}
