package stream

import (
	"errors"
	"fmt"

	"github.com/minium/minium/internal/errs"
)

// Errors of this package match one of these with [errors.Is]. A call that
// returns an error has changed nothing.
//
// They also match package object's errors for the other types. [ErrTooLarge] and
// [ErrResultTooLarge] match object.ErrTooLarge, [ErrIDsExhausted] matches
// object.ErrOverflow, and [ErrCorrupt] matches object.ErrCorrupt. The rest, except
// [ErrNoGroup], match object.ErrArgument.
var (
	// ErrIDSyntax reports text that is not an ID.
	ErrIDSyntax = errs.NewSubtype(errs.ErrArgument, "stream: malformed ID")
	// ErrZeroID reports an attempt to add the ID 0-0, which no entry may have.
	ErrZeroID = errs.NewSubtype(errs.ErrArgument, "stream: the ID must be greater than 0-0")
	// ErrIDTooSmall reports an ID that would put the stream out of order.
	ErrIDTooSmall = errs.NewSubtype(errs.ErrArgument, "stream: the ID is too small")
	// ErrIDsExhausted reports that the stream's last ID is [MaxID].
	ErrIDsExhausted = errs.NewSubtype(errs.ErrOverflow, "stream: no IDs are left")
	// ErrFields reports an entry that is not one or more names, each with a value.
	ErrFields = errs.NewSubtype(errs.ErrArgument, "stream: an entry needs one or more pairs of name and value")
	// ErrTooLarge reports an entry of more than [MaxEntryBytes].
	ErrTooLarge = errs.NewSubtype(errs.ErrTooLarge, "stream: the entry is larger than 1 GiB")
	// ErrResultTooLarge reports a call whose repeated IDs or streams would return
	// more than [MaxRepeatedBytes].
	ErrResultTooLarge = errs.NewSubtype(errs.ErrTooLarge, "stream: repeated entries would exceed 1 GiB in the result")
	// ErrNoGroup reports a consumer group that does not exist.
	ErrNoGroup = errors.New("stream: no such consumer group")
	// ErrOption reports options that are out of range or contradict each other.
	ErrOption = errs.NewSubtype(errs.ErrArgument, "stream: invalid option")
	// ErrCorrupt reports a stream, or a serialized form of one, that violates an invariant.
	ErrCorrupt = errs.NewSubtype(errs.ErrCorrupt, "stream: corrupt")

	// ErrBelowDeleted reports a last ID below that of a deleted entry.
	ErrBelowDeleted = errs.NewSubtype(errs.ErrArgument, "stream: the last ID is below the greatest deleted ID")
	// ErrEntriesAdded reports a count of entries ever added that is below the length.
	ErrEntriesAdded = errs.NewSubtype(errs.ErrArgument, "stream: fewer entries added than the stream holds")
)

func newCorruptError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}
