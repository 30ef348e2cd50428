package cache

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"time"
	"unicode/utf8"
)

const valueChanges = " changes when it is encoded and decoded"

var timeType = reflect.TypeFor[time.Time]()

// findDifference returns the path and cause of a difference between two values of
// one type, such as ".Name is not valid UTF-8", or "" if they are equal. Unlike
// reflect.DeepEqual, it lets a type with its own encoding define equality.
func findDifference(original, decoded reflect.Value) string {
	if equal, ok := compareByMethod(original, decoded); ok {
		return describeChange(equal)
	}
	switch original.Kind() {
	case reflect.Pointer, reflect.Interface:
		if original.IsNil() || decoded.IsNil() {
			return describeChange(original.IsNil() == decoded.IsNil())
		}
		if original.Elem().Type() != decoded.Elem().Type() {
			return valueChanges
		}
		if original.Kind() == reflect.Pointer && original.Pointer() == decoded.Pointer() {
			return ""
		}
		return findDifference(original.Elem(), decoded.Elem())
	case reflect.Struct:
		return findFieldDifference(original, decoded)
	case reflect.Slice, reflect.Array, reflect.Map:
		return findElementDifference(original, decoded)
	case reflect.Func:
		return describeChange(original.IsNil() == decoded.IsNil())
	case reflect.Float32, reflect.Float64:
		if math.IsNaN(original.Float()) {
			return describeChange(math.IsNaN(decoded.Float()))
		}
	case reflect.String:
		if original.String() != decoded.String() && !utf8.ValidString(original.String()) {
			return " is not valid UTF-8"
		}
	}
	return describeChange(original.Equal(decoded))
}

func describeChange(equal bool) string {
	if equal {
		return ""
	}
	return valueChanges
}

func findFieldDifference(original, decoded reflect.Value) string {
	for i := range original.NumField() {
		// Any other unexported field belongs to a type with its own encoding, and may be
		// a lock or a memoized result.
		field := original.Type().Field(i)
		if field.IsExported() || field.Anonymous || isScalar(field.Type) && field.Name != "_" {
			if difference := findDifference(original.Field(i), decoded.Field(i)); difference != "" {
				return "." + field.Name + difference
			}
		}
	}
	return ""
}

func findElementDifference(original, decoded reflect.Value) string {
	if original.Kind() != reflect.Array && original.IsNil() != decoded.IsNil() {
		return valueChanges
	}
	if original.Kind() == reflect.Map {
		for key, value := range original.Seq2() {
			decodedValue := decoded.MapIndex(key)
			if !decodedValue.IsValid() {
				return " has a key that" + cmp.Or(findDifference(key, reflect.Zero(key.Type())), valueChanges)
			}
			if difference := findDifference(value, decodedValue); difference != "" {
				return fmt.Sprintf("[%.100q]%s", fmt.Sprint(key), difference)
			}
		}
	} else {
		for i := range min(original.Len(), decoded.Len()) {
			if difference := findDifference(original.Index(i), decoded.Index(i)); difference != "" {
				return fmt.Sprintf("[%d]%s", i, difference)
			}
		}
	}
	return describeChange(original.Len() == decoded.Len())
}

// compareByMethod compares values that have their own encoding by their Equal or
// Cmp method, as time.Time and big.Int require. Ok is false if there is none.
func compareByMethod(original, decoded reflect.Value) (equal, ok bool) {
	t := original.Type()
	if isScalar(t) || !original.CanInterface() || !hasOwnJSONEncoding(t) && !hasOwnCBOREncoding(t) {
		return false, false
	}
	if t.ConvertibleTo(timeType) {
		original, decoded = original.Convert(timeType), decoded.Convert(timeType)
	}
	receiver, pointer := copyToPointer(original), copyToPointer(decoded)
	for _, name := range []string{"Equal", "Cmp"} {
		method := receiver.MethodByName(name)
		if !method.IsValid() || method.Type().NumIn() != 1 || method.Type().NumOut() != 1 {
			continue
		}
		// A method promoted from an embedded field takes another type, and ignores the other fields.
		for _, argument := range []reflect.Value{pointer, decoded} {
			if method.Type().In(0) == argument.Type() {
				result := method.Call([]reflect.Value{argument})[0]
				return result.IsZero() == (name == "Cmp"), true
			}
		}
	}
	return false, false
}
