package store

import (
	"errors"
	"fmt"
	"strings"

	"github.com/minium/minium/object"
)

// Errors that package keyspace exports and documents.
var (
	ErrWrongType     = errors.New("the key holds another type")
	ErrKeyExists     = errors.New("the key exists")
	ErrFull          = errors.New("memory limit exceeded")
	ErrUndeclared    = errors.New("not among the keys given to Atomic")
	ErrTxDone        = errors.New("the Tx is used after Atomic returned")
	ErrWouldBlock    = errors.New("no element is ready, and a call inside Atomic cannot wait")
	ErrChanged       = errors.New("a watched key has changed")
	ErrSnapshotSpent = errors.New("keyspace: the snapshot has been read or has ended")
)

var errKeyTooLarge = fmt.Errorf("the key is %w", object.ErrTooLarge)

// WrongTypeError returns an [ErrWrongType] that names both types.
func WrongTypeError(actual, expected object.Type) error {
	return fmt.Errorf("%w: %v, not %v", ErrWrongType, actual, expected)
}

// TruncateKey returns a copy of key that is cheap to keep.
func TruncateKey(key string) string { return strings.Clone(key[:min(len(key), 1<<10)]) }

// wrapError returns nil if err is nil.
func (st *Store) wrapError(key string, err error) error {
	if err == nil {
		return nil
	}
	return st.newKeyError(key, err)
}

//go:noinline
func (st *Store) newKeyError(key string, err error) error { return st.keyError(TruncateKey(key), err) }
