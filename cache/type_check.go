package cache

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

var rawMessageType = reflect.TypeFor[json.RawMessage]()

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func hasMarshaler(t reflect.Type) bool {
	return implements[json.Marshaler](t) || implements[encoding.TextMarshaler](t)
}

// hasOwnJSONEncoding reports whether methods of t both encode and decode it.
func hasOwnJSONEncoding(t reflect.Type) bool {
	return hasMarshaler(t) && (implements[json.Unmarshaler](t) || implements[encoding.TextUnmarshaler](t))
}

// typeRules say which parts of a Go type an encoding preserves.
type typeRules struct {
	name            string
	tagKeys         []string // of struct tags, in order of precedence
	hasOwnEncoding  func(reflect.Type) bool
	allowsAnyMapKey bool // and not only strings, integers and text
}

var jsonRules = typeRules{name: "JSON", tagKeys: []string{"json"}, hasOwnEncoding: hasOwnJSONEncoding}

// checkType returns an error that names a part of t that the encoding drops,
// converts or rejects. Path is the expression for a value of type t.
func (r *typeRules) checkType(t reflect.Type, path string, visited map[reflect.Type]bool) error {
	if visited[t] || r.hasOwnEncoding(t) {
		return nil
	}
	visited[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return fmt.Errorf("%s is an interface, whose dynamic type %s does not record", path, r.name)
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return fmt.Errorf("%s has type %v, which %s does not support", path, t, r.name)
	case reflect.Pointer:
		return r.checkType(t.Elem(), path, visited)
	case reflect.Map:
		key := reflect.Zero(t.Key())
		isText := implements[encoding.TextMarshaler](t.Key()) && implements[encoding.TextUnmarshaler](t.Key())
		if r.allowsAnyMapKey {
			if err := r.checkType(t.Key(), "a key of "+path, visited); err != nil {
				return err
			}
		} else if key.Kind() != reflect.String && !key.CanInt() && !key.CanUint() && !isText {
			return fmt.Errorf("%s has keys of type %v, which %s does not support", path, t.Key(), r.name)
		}
		return r.checkType(t.Elem(), path+"[key]", visited)
	case reflect.Slice, reflect.Array:
		return r.checkType(t.Elem(), path+"[i]", visited)
	case reflect.Struct:
		fields, err := r.listFields(t)
		if err != nil {
			return fmt.Errorf("%s.%w", path, err)
		}
		for _, field := range fields {
			if err := r.checkType(field.Type, path+"."+field.Name, visited); err != nil {
				return err
			}
		}
	}
	return nil
}

// An encodedField is a field that an encoding writes. For a field of an embedded
// struct, Name and Index are paths from the outer struct.
type encodedField struct {
	reflect.StructField
	key       string
	omittable bool // omitempty or omitzero
	quoted    bool // the string option
}

// listFields returns the fields of the struct type t, or an error that begins
// with the name of one that the encoding drops.
func (r *typeRules) listFields(t reflect.Type) ([]encodedField, error) {
	return r.appendFields(nil, t, reflect.StructField{}, nil)
}

// appendFields appends the fields of t, the type of the embedded field parent.
func (r *typeRules) appendFields(fields []encodedField, t reflect.Type, parent reflect.StructField, ancestors []reflect.Type) (_ []encodedField, err error) {
	ancestors = append(ancestors, t)
	for field := range t.Fields() {
		tagKey, tag := r.findTag(field)
		options := strings.Split(tag, ",")
		key := cmp.Or(options[0], field.Name)
		isBlank := field.Name == "_"
		target := field.Type
		if target.Kind() == reflect.Pointer {
			target = target.Elem()
		}
		isInlined := field.Anonymous && options[0] == "" && target.Kind() == reflect.Struct
		isSettable := field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct
		field.Name = strings.TrimPrefix(parent.Name+"."+field.Name, ".")
		field.Index = slices.Concat(parent.Index, field.Index)

		switch duplicate := slices.IndexFunc(fields, func(other encodedField) bool { return other.key == key }); {
		case isBlank || field.Type.Size() == 0 && (!isSettable || tag == "-"): // no data to lose
		case !isSettable:
			return nil, fmt.Errorf("%s is unexported", field.Name)
		case tag == "-":
			return nil, fmt.Errorf(`%s is tagged %s:"-"`, field.Name, tagKey)
		case isInlined && slices.Contains(ancestors, target):
			return nil, fmt.Errorf("%s is embedded recursively", field.Name)
		case isInlined:
			if fields, err = r.appendFields(fields, target, field, ancestors); err != nil {
				return nil, err
			}
		case duplicate >= 0:
			return nil, fmt.Errorf("%s has the same %s name, %q, as %s", field.Name, r.name, key, fields[duplicate].Name)
		default:
			omittable := slices.Contains(options[1:], "omitempty") || slices.Contains(options[1:], "omitzero")
			fields = append(fields, encodedField{field, key, omittable, slices.Contains(options[1:], "string") && isScalar(target)})
		}
	}
	return fields, nil
}

func (r *typeRules) findTag(field reflect.StructField) (key, tag string) {
	for _, key := range r.tagKeys {
		if tag := field.Tag.Get(key); tag != "" {
			return key, tag
		}
	}
	return "", ""
}

// isScalar reports whether t is a boolean, an integer, a float or a string.
func isScalar(t reflect.Type) bool {
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Float64 || t.Kind() == reflect.String
}
