// Package errs declares the errors that package object exports and that the packages
// below it also return, so that one call of [errors.Is] serves every type.
package errs

import "errors"

// Package object documents these under the same names.
var (
	ErrArgument = errors.New("invalid argument")
	ErrTooLarge = errors.New("past the limit of 512 MiB")
	ErrOverflow = errors.New("result would overflow")
	ErrCorrupt  = errors.New("invalid marshaled data")
)

// NewSubtype returns a sentinel that also matches parent. Its message is text alone.
func NewSubtype(parent error, text string) error { return &subtypeError{parent, text} }

type subtypeError struct {
	parent error
	text   string
}

func (e *subtypeError) Error() string { return e.text }

func (e *subtypeError) Unwrap() error { return e.parent }
