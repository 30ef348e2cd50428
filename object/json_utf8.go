package object

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"unicode/utf8"
)

// hasReplacedBytes reports whether package json replaced invalid UTF-8 when it encoded value
// as text. It escapes U+FFFD only then, but it also copies the escapes of a [json.Marshaler].
func hasReplacedBytes(value any, text []byte) bool {
	return bytes.Contains(text, []byte(`\ufffd`)) && hasInvalidString(reflect.ValueOf(value), 0)
}

// hasInvalidString reports whether a string that package json encodes from v is not UTF-8.
func hasInvalidString(v reflect.Value, depth int) bool {
	const maxDepth = 8 * MaxJSONDepth // ends a cycle through a field that package json omits
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return false
	}
	if depth > maxDepth {
		return true
	}
	if v.Kind() != reflect.Interface && v.CanInterface() {
		receiver := v
		if v.Kind() != reflect.Pointer && v.CanAddr() {
			receiver = v.Addr()
		}
		switch marshaler := receiver.Interface().(type) {
		case json.Marshaler:
			return false // the parser validates its output
		case encoding.TextMarshaler:
			text, err := marshaler.MarshalText()
			return err != nil || !utf8.Valid(text)
		}
	}
	return hasInvalidContent(v, depth+1)
}

// hasInvalidContent is [hasInvalidString] without regard to the methods of v.
func hasInvalidContent(v reflect.Value, depth int) bool {
	switch v.Kind() {
	case reflect.String:
		return !utf8.ValidString(v.String())
	case reflect.Pointer, reflect.Interface:
		return hasInvalidString(v.Elem(), depth)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			if hasInvalidString(v.Index(i), depth) {
				return true
			}
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			key := entry.Key()
			if key.Kind() == reflect.String { // package json ignores the methods of such a key
				key = reflect.ValueOf(key.String())
			}
			if hasInvalidString(key, depth) || hasInvalidString(entry.Value(), depth) {
				return true
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Type().Field(i)
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" && hasInvalidString(v.Field(i), depth) {
				return true
			}
		}
	default:
	}
	return false
}
