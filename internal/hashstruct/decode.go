package hashstruct

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/object"
)

// ErrDecode reports a value that does not parse as the type of its struct field.
var ErrDecode = errors.New("cannot decode")

var objectOps = object.Internal(access.Token{})

// A Decoder fills one struct in two steps: [Decoder.CopyValues], which runs under the
// key's lock, and [Decoder.Decode], which may run the user's methods.
type Decoder struct {
	schema      *schema
	destination reflect.Value
	values      []fieldValue // by field index; all zero between uses
}

// A fieldValue is the value that a hash has for a struct field.
type fieldValue struct {
	isPresent bool
	isInteger bool   // it is in bits, as an int64, and not in text
	text      string // which never changes

	// [codec.parse] sets the one that suits the field's type.
	bits    uint64
	instant time.Time
	parsed  reflect.Value
}

func (v *fieldValue) getText() string {
	if v.isInteger {
		v.formatInteger()
	}
	return v.text
}

func (v *fieldValue) formatInteger() {
	v.text, v.bits, v.isInteger = strconv.FormatInt(int64(v.bits), 10), 0, false
}

var decoders = sync.Pool{New: func() any { return new(Decoder) }}

// NewDecoder returns a Decoder for a pointer to a struct. Call Release after its use.
func NewDecoder(destination any) (*Decoder, error) {
	var structValue reflect.Value
	if pointer := reflect.ValueOf(destination); pointer.Kind() == reflect.Pointer {
		structValue = pointer.Elem()
	}
	if structValue.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%w: destination is %s, and must point to a struct", object.ErrArgument, describeArgument(destination))
	}
	d := decoders.Get().(*Decoder)
	if structType := structValue.Type(); d.schema == nil || d.schema.structType != structType {
		d.schema = getSchema(structType)
		d.values = slices.Grow(d.values[:0], d.FieldCount())[:d.FieldCount()]
	}
	if err := d.schema.decodeErr; err != nil {
		return nil, err
	}
	d.destination = structValue
	return d, nil
}

// Release ends the use of the Decoder.
func (d *Decoder) Release() {
	clear(d.values)
	d.destination = reflect.Value{}
	decoders.Put(d)
}

// FieldCount returns the number of the struct's tagged fields.
func (d *Decoder) FieldCount() int { return len(d.schema.fields) }

// CopyValues copies the values of the struct's fields out of a hash.
func (d *Decoder) CopyValues(hash *object.Hash) {
	if format, data, ok := objectOps.InlineBytes(hash); ok && format == inline.FormatHash && len(data) <= unsafeconv.MaxSmall {
		d.readListpack(listpack.Borrow(bytes.Clone(data)))
		return
	}
	for index, value := range hash.GetEach(d.schema.names...) {
		d.values[index].text, d.values[index].isPresent = value.Value, value.OK
	}
}

// readListpack takes ownership of a pack of names and values, whose memory the strings then share.
func (d *Decoder) readListpack(pack listpack.Pack) {
	var digits [listpack.MaxIntLen]byte
	names, nextIndex := d.schema.names, 0 // a hash that a struct wrote has its fields in the same order
	for position, end := pack.First(), pack.End(); position != end; {
		var name, element listpack.Elem
		name, position = pack.Read(position)
		element, position = pack.Read(position)
		index := nextIndex
		if text := name.View(&digits); index == len(names) || names[index] != string(text) {
			var ok bool
			if index, ok = d.schema.indexByName[string(text)]; !ok {
				continue
			}
		}
		value := &d.values[index]
		if integer, ok := element.Int(); ok {
			value.bits, value.isInteger = uint64(integer), true
		} else {
			value.text = unsafeconv.String(element.View(nil))
		}
		value.isPresent, nextIndex = true, index+1
	}
}

// Decode sets the fields whose values were copied, or none if it returns an error.
func (d *Decoder) Decode() error {
	fields, values := d.schema.fields, d.values[:d.FieldCount()]
	for i := range fields {
		if value := &values[i]; value.isPresent && fields[i].parse != nil {
			if err := fields[i].parse(value); err != nil {
				return fields[i].newDecodeError(value.getText(), err)
			}
		}
	}
	for i := range fields {
		if f, value := &fields[i], &values[i]; value.isPresent {
			f.assign(f.locate(d.destination), value)
		}
	}
	return nil
}

func (f *field) newDecodeError(text string, cause error) error {
	if numberErr, ok := cause.(*strconv.NumError); ok { //nolint:errorlint // only this wrapper is dropped, because it repeats all of text
		cause = numberErr.Err
	}
	return fmt.Errorf("%w hash field %q, whose value is %.100q, into struct field %s: %w", ErrDecode, f.name, text, f.label, cause)
}
