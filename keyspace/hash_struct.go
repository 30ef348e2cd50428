package keyspace

import (
	"github.com/minium/minium/internal/hashstruct"
	"github.com/minium/minium/object"
)

// ErrDecode reports a hash field whose value does not parse as the type of its struct
// field. The error also matches its cause, such as [strconv.ErrRange].
var ErrDecode = hashstruct.ErrDecode

// SetStruct is [Hash.SetEach] for the fields of a struct, or of a pointer to one, that
// have a tag such as `redis:"name"`. The hash's other fields stay, and so does one whose
// struct field is empty and tagged `redis:"name,omitempty"`.
//
// A field may be a string, a boolean, a number, a byte slice, a [time.Time], a type with
// text or binary marshaling methods, or a pointer to one of those. A nil pointer is stored
// as the zero value. Any other tagged field is an [object.ErrArgument] that names it.
// go-redis's Scan reads what SetStruct writes. HSET, O(1) for each field.
func (h Hash) SetStruct(source any) error {
	fieldsAndValues, err := hashstruct.Encode(source)
	if err != nil {
		return newKeyError(h.key, err)
	}
	_, err = h.SetEach(fieldsAndValues...)
	return err
}

// GetStruct sets the tagged fields of the struct that destination points to, and reports
// whether the key exists. It reads what [Hash.SetStruct] and go-redis's HSet write. A struct
// field that the hash lacks keeps its value, and after an error all do.
// HMGET, O(1) for each field.
func (h Hash) GetStruct(destination any) (found bool, err error) {
	decoder, err := hashstruct.NewDecoder(destination)
	if err != nil {
		return false, newKeyError(h.key, err)
	}
	defer decoder.Release()
	err = h.read(elementsCost("HMGET", decoder.FieldCount()), func(o *object.Hash) error {
		found = o.Len() > 0
		if found {
			decoder.CopyValues(o)
		}
		return nil
	})
	if found && err == nil {
		err = newKeyError(h.key, decoder.Decode()) // outside the lock: unmarshalers may use the keyspace
	}
	return found && err == nil, err
}
