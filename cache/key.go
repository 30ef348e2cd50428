package cache

import (
	"encoding"
	"fmt"
	"reflect"
	"strconv"

	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// A keyFormat converts a cache's keys to their names in the keyspace.
type keyFormat[K comparable] struct {
	prefix string
	kind   keyKind
}

type keyKind uint8

const (
	stringKey keyKind = iota
	signedKey
	unsignedKey
	marshalerKey
)

// newKeyFormat prefers the kind of K to its MarshalText, which for an enumeration often
// gives all unknown values one text.
func newKeyFormat[K comparable](prefix string) (keyFormat[K], error) {
	t := reflect.TypeFor[K]()
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return keyFormat[K]{prefix, stringKey}, nil
	case zero.CanInt():
		return keyFormat[K]{prefix, signedKey}, nil
	case zero.CanUint():
		return keyFormat[K]{prefix, unsignedKey}, nil
	case implements[encoding.TextMarshaler](t): // a pointer to a pointer or to an interface has no methods
		return keyFormat[K]{prefix, marshalerKey}, nil
	}
	return keyFormat[K]{}, argumentError("the key type is %v, and must be a string, an integer, or an encoding.TextMarshaler that is no pointer or interface", t)
}

// maxShortName is the size of a buffer on the stack that fits most names.
const maxShortName = 96

// formatShortName returns the name of key, which may alias buffer, unless that needs an allocation.
func (f *keyFormat[K]) formatShortName(buffer *[maxShortName]byte, key K) (name string, ok bool) {
	const maxDigits = 20
	switch f.kind {
	case stringKey:
		if text := getKeyText(key); f.prefix == "" {
			return text, true
		} else if len(f.prefix)+len(text) <= maxShortName {
			return unsafeconv.String(append(append(buffer[:0], f.prefix...), text...)), true
		}
	case signedKey, unsignedKey:
		if len(f.prefix)+maxDigits <= maxShortName {
			return unsafeconv.String(f.appendInteger(append(buffer[:0], f.prefix...), key)), true
		}
	}
	return "", false
}

func (f *keyFormat[K]) appendInteger(dst []byte, key K) []byte {
	if f.kind == signedKey {
		return strconv.AppendInt(dst, reflect.ValueOf(key).Int(), 10)
	}
	return strconv.AppendUint(dst, reflect.ValueOf(key).Uint(), 10)
}

func getKeyText[K comparable](key K) string {
	if text, ok := any(key).(string); ok {
		return text
	}
	return reflect.ValueOf(key).String()
}

// marshalKey is a function of its own, because it moves key to the heap.
func marshalKey[K comparable](key K) ([]byte, error) {
	return any(&key).(encoding.TextMarshaler).MarshalText()
}

// formatName returns the name of key, valid until s.name next changes.
func (f *keyFormat[K]) formatName(s *scratch, key K) (string, error) {
	s.name = s.name[:0]
	return f.appendName(s, key)
}

// appendName is formatName, but leaves the earlier names in s.name valid.
func (f *keyFormat[K]) appendName(s *scratch, key K) (string, error) {
	start := len(s.name)
	s.name = append(s.name, f.prefix...)
	switch f.kind {
	case stringKey:
		s.name = append(s.name, getKeyText(key)...)
	case marshalerKey:
		text, err := marshalKey(key)
		if err != nil {
			return "", fmt.Errorf("cache: %w: MarshalText of a key of type %v: %w", object.ErrArgument, reflect.TypeFor[K](), err)
		}
		s.name = append(s.name, text...)
	default:
		s.name = f.appendInteger(s.name, key)
	}
	return unsafeconv.String(s.name[start:]), nil
}

// detach returns key in memory that outlives the call, given such a copy of its name. A
// caller may have built a string over a buffer that it reuses.
func (f *keyFormat[K]) detach(key K, name string) K {
	if f.kind != stringKey {
		return key
	}
	if detached, ok := any(name[len(f.prefix):]).(K); ok {
		return detached
	}
	return reflect.ValueOf(name[len(f.prefix):]).Convert(reflect.TypeFor[K]()).Interface().(K)
}

func (f *keyFormat[K]) newError(operation, name string, err error) error {
	return fmt.Errorf("cache: %s key %.100q: %w", operation, name[len(f.prefix):], err)
}
