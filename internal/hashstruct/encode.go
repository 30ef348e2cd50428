package hashstruct

import (
	"fmt"
	"reflect"
	"time"

	"github.com/minium/minium/object"
)

// Encode returns the alternating names and values of a struct, or of a pointer to one.
// They may alias its byte slices.
func Encode(source any) (fieldsAndValues []string, err error) {
	value := reflect.Indirect(reflect.ValueOf(source))
	if value.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%w: source is %s, and must be a struct or a pointer to one", object.ErrArgument, describeArgument(source))
	}
	s := getSchema(value.Type())
	if s.encodeErr != nil {
		return nil, s.encodeErr
	}
	if !value.CanAddr() { // a marshaler may have a pointer receiver
		addressable := reflect.New(value.Type()).Elem()
		addressable.Set(value)
		value = addressable
	}
	fieldsAndValues = make([]string, 0, 2*len(s.fields))
	for i := range s.fields {
		f := &s.fields[i]
		sourceField := f.locate(value)
		if f.omitsEmpty && isEmpty(sourceField) {
			continue
		}
		text, err := f.encode(sourceField)
		if err == nil && len(text) > object.MaxLen {
			err = fmt.Errorf("%d bytes are %w", len(text), object.ErrTooLarge)
		}
		if err != nil {
			return nil, f.newTypeError(err)
		}
		fieldsAndValues = append(fieldsAndValues, f.name, text)
	}
	return fieldsAndValues, nil
}

// isEmpty is go-redis's rule for omitempty.
func isEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice:
		return value.Len() == 0
	case reflect.Struct:
		return value.Type() == reflect.TypeFor[time.Time]() && getReceiver[*time.Time](value).IsZero()
	}
	return value.IsZero()
}

func describeArgument(argument any) string {
	if value := reflect.ValueOf(argument); value.Kind() == reflect.Pointer && value.IsNil() {
		return fmt.Sprintf("a nil %T", argument)
	}
	return fmt.Sprintf("of type %T", argument)
}
