// Package hashstruct converts between a struct with `redis` tags and the fields of a
// hash, in text that go-redis also reads and writes.
package hashstruct

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/minium/minium/object"
)

const tagKey = "redis"

// A schema is the mapping of one struct type.
type schema struct {
	structType  reflect.Type
	fields      []field
	names       []string // of fields
	indexByName map[string]int
	// Each is nil if every field can be converted in that direction.
	encodeErr, decodeErr error
}

// A field is a tagged field of a struct.
type field struct {
	codec
	name       string // in the hash
	label      string // for errors, such as "main.User.Age (int)"
	path       []int  // of field indexes, through embedded structs
	omitsEmpty bool
}

var schemas sync.Map // of reflect.Type to *schema

func getSchema(structType reflect.Type) *schema {
	cached, ok := schemas.Load(structType)
	if !ok {
		cached, _ = schemas.LoadOrStore(structType, buildSchema(structType))
	}
	return cached.(*schema)
}

func buildSchema(structType reflect.Type) *schema {
	s := &schema{structType: structType, indexByName: map[string]int{}}
	err := s.addFields(structType, nil)
	if err == nil && len(s.fields) == 0 {
		err = fmt.Errorf("%w: %v has no field with a tag such as `%s:\"name\"`", object.ErrArgument, structType, tagKey)
	}
	s.encodeErr, s.decodeErr = cmp.Or(err, s.encodeErr), cmp.Or(err, s.decodeErr)
	return s
}

// addFields adds the tagged fields of a struct, and of the untagged structs that it embeds.
func (s *schema) addFields(structType reflect.Type, parentPath []int) error {
	for structField := range structType.Fields() {
		f := field{
			label: fmt.Sprintf("%v.%s (%v)", structType, structField.Name, structField.Type),
			path:  slices.Concat(parentPath, structField.Index),
		}
		var err error
		switch tag := structField.Tag.Get(tagKey); {
		case tag == "-":
		case tag != "":
			err = s.addField(f, structField, tag)
		case structField.Anonymous && structField.Type.Kind() == reflect.Struct:
			err = s.addFields(structField.Type, f.path)
		case structField.Anonymous && pointsToTaggedStruct(structField.Type):
			err = f.newTypeError(errors.New("it is an embedded pointer; embed the struct itself"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func pointsToTaggedStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct &&
		slices.ContainsFunc(reflect.VisibleFields(t.Elem()), func(f reflect.StructField) bool {
			tag := f.Tag.Get(tagKey)
			return tag != "" && tag != "-"
		})
}

func (s *schema) addField(f field, structField reflect.StructField, tag string) error {
	options := strings.Split(tag, ",")
	f.name, f.omitsEmpty, f.codec = options[0], slices.Contains(options[1:], "omitempty"), selectCodec(structField.Type)
	switch otherIndex, isDuplicate := s.indexByName[f.name]; {
	case f.name == "":
		return f.newTypeError(fmt.Errorf("its tag %q has no name", tag))
	case !structField.IsExported():
		return f.newTypeError(errors.New("it is not exported"))
	case isDuplicate:
		return f.newTypeError(fmt.Errorf("%s also has the name %q", s.fields[otherIndex].label, f.name))
	}
	if f.encode == nil && s.encodeErr == nil {
		s.encodeErr = f.newTypeError(errors.New("its type needs a MarshalText or MarshalBinary method"))
	}
	if f.assign == nil && s.decodeErr == nil {
		s.decodeErr = f.newTypeError(errors.New("its type needs an UnmarshalText or UnmarshalBinary method"))
	}
	s.indexByName[f.name] = len(s.fields)
	s.fields, s.names = append(s.fields, f), append(s.names, f.name)
	return nil
}

// locate is [reflect.Value.FieldByIndex] for a path with no pointer, and inlines.
func (f *field) locate(value reflect.Value) reflect.Value {
	for _, index := range f.path {
		value = value.Field(index)
	}
	return value
}

func (f *field) newTypeError(cause error) error {
	return fmt.Errorf("%w: struct field %s cannot be stored: %w", object.ErrArgument, f.label, cause)
}
