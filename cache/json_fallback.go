package cache

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
)

// appendFallbackJSON is json.Marshal without two of its losses: it writes an empty
// slice or map despite omitempty, and copies a json.RawMessage byte for byte.
// Marshal must have accepted v, which rules out cycles.
func appendFallbackJSON(dst []byte, v reflect.Value) ([]byte, error) {
	t := v.Type()
	switch kind := v.Kind(); {
	case t == rawMessageType && !v.IsNil():
		return append(dst, v.Bytes()...), nil
	case hasMarshaler(t):
	case kind == reflect.Struct:
		return appendJSONStruct(dst, v)
	case kind == reflect.Pointer && !v.IsNil():
		return appendFallbackJSON(dst, v.Elem())
	case kind == reflect.Map && !v.IsNil():
		return appendJSONMap(dst, v)
	case (kind == reflect.Array || kind == reflect.Slice && !v.IsNil()) && !isScalar(t.Elem()):
		elements := make([][]byte, v.Len())
		for i := range elements {
			var err error
			if elements[i], err = appendFallbackJSON(nil, v.Index(i)); err != nil {
				return nil, err
			}
		}
		return appendJSONList(dst, '[', elements, ']'), nil
	}
	if !v.CanInterface() {
		return nil, &json.UnsupportedTypeError{Type: t}
	}
	data, err := json.Marshal(copyToPointer(v).Interface())
	return append(dst, data...), err
}

func appendJSONStruct(dst []byte, v reflect.Value) ([]byte, error) {
	fields, err := jsonRules.listFields(v.Type())
	if err != nil {
		return nil, err
	}
	var members [][]byte
	for _, field := range fields {
		value, err := v.FieldByIndexErr(field.Index) // fails within a nil embedded pointer
		// A nil RawMessage would decode as "null".
		if err != nil || value.IsZero() && (field.omittable || field.Type == rawMessageType) {
			continue
		}
		data, err := appendFallbackJSON(nil, value)
		if err != nil {
			return nil, err
		}
		if field.quoted && string(data) != "null" && !hasMarshaler(reflect.Indirect(value).Type()) {
			data = quoteJSON(string(data))
		}
		members = append(members, slices.Concat(quoteJSON(field.key), []byte(":"), data))
	}
	return appendJSONList(dst, '{', members, '}'), nil
}

func appendJSONMap(dst []byte, v reflect.Value) ([]byte, error) {
	var members [][]byte
	for key, value := range v.Seq2() {
		// Package json encodes a key only as part of a map.
		singleton := reflect.MakeMap(reflect.MapOf(key.Type(), reflect.TypeFor[int]()))
		singleton.SetMapIndex(key, reflect.ValueOf(0))
		member, err := json.Marshal(singleton.Interface())
		if err == nil {
			member, err = appendFallbackJSON(member[len("{"):len(member)-len("0}")], value)
		}
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	slices.SortFunc(members, bytes.Compare)
	return appendJSONList(dst, '{', members, '}'), nil
}

func appendJSONList(dst []byte, opening byte, items [][]byte, closing byte) []byte {
	return append(append(append(dst, opening), bytes.Join(items, []byte(","))...), closing)
}

func quoteJSON(text string) []byte {
	data, _ := json.Marshal(text) // a string always encodes
	return data
}

// copyToPointer returns a pointer to a copy of v, which has the methods of both receivers.
func copyToPointer(v reflect.Value) reflect.Value {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer
}
