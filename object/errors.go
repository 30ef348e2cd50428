package object

import (
	"errors"
	"fmt"

	"github.com/minium/minium/internal/errs"
)

// MaxLen is the length of the longest string, member, field or value.
const MaxLen = 512 << 20

// Errors, for use with [errors.Is].
var (
	ErrTooLarge   = errs.ErrTooLarge // more than MaxLen bytes, or another size limit
	ErrNotInteger = errors.New("value is not an integer")
	ErrNotFloat   = errors.New("value is not a number")
	ErrOverflow   = errs.ErrOverflow // the result would overflow
	ErrNaN        = errors.New("score is not a number (NaN)")
	ErrIndex      = errors.New("index is out of range")
	ErrExpiry     = errors.New("expiry is out of range")
	ErrNotUTF8    = errors.New("text is not valid UTF-8, which JSON requires")
	ErrLossyJSON  = errors.New("JSON would lose state")
	ErrCorrupt    = errs.ErrCorrupt // invalid marshaled data
	ErrArgument   = errs.ErrArgument
)

// checkLen returns [ErrTooLarge] if any of texts is longer than [MaxLen].
func checkLen(texts ...string) error {
	for _, text := range texts {
		if len(text) > MaxLen {
			return fmt.Errorf("%d bytes are %w", len(text), ErrTooLarge)
		}
	}
	return nil
}

func checkCount(count int) error {
	if count < 0 {
		return fmt.Errorf("%w: count %d is negative", ErrArgument, count)
	}
	return nil
}

// checkPairs returns the error, if any, that a write of these alternating names
// and values would give.
func checkPairs(pairs []string) error {
	if len(pairs)%2 != 0 {
		return fmt.Errorf("%w: got %d strings, expected an even number: alternating names and values", ErrArgument, len(pairs))
	}
	return checkLen(pairs...)
}
