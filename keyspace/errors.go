package keyspace

import (
	"errors"
	"fmt"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Errors, for use with [errors.Is]. Package object has those about values.
var (
	ErrWrongType = store.ErrWrongType // the key holds another type
	ErrNoKey     = errors.New("no such key")
	ErrKeyExists = store.ErrKeyExists
	// ErrFull reports that a write does not fit within [Options.MaxBytes], or that the
	// operating system has refused more memory. Nothing has changed.
	ErrFull = store.ErrFull
	// ErrSetDeadlines reports that a source of sorted-set algebra is a set whose members have
	// deadlines, which Redis refuses too.
	ErrSetDeadlines = errors.New("a set whose members have deadlines cannot be combined with sorted sets")

	ErrUndeclared = store.ErrUndeclared // the key is not among those given to Atomic
	ErrTxDone     = store.ErrTxDone     // the Tx is used after Atomic returned
	ErrWouldBlock = store.ErrWouldBlock // a call inside Atomic would have to wait
	ErrChanged    = store.ErrChanged    // a watched key has changed
)

// A KeyError is an error about one key.
type KeyError struct {
	Key string // truncated to its first KiB
	Err error
}

func (e *KeyError) Error() string { return fmt.Sprintf("keyspace: key %.100q: %v", e.Key, e.Err) }

// Unwrap returns the cause.
func (e *KeyError) Unwrap() error { return e.Err }

// newKeyError returns nil if err is nil.
func newKeyError(key string, err error) error {
	if err == nil {
		return nil
	}
	return &KeyError{store.TruncateKey(key), err}
}

func newWrongTypeError(key string, actual, expected object.Type) error {
	return newKeyError(key, store.WrongTypeError(actual, expected))
}
