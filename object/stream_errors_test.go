package object_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

func TestStream_ErrorsMatchTheSentinelsOfOtherTypes(t *testing.T) {
	for err, expected := range map[error]error{
		stream.ErrIDSyntax:       object.ErrArgument,
		stream.ErrZeroID:         object.ErrArgument,
		stream.ErrIDTooSmall:     object.ErrArgument,
		stream.ErrFields:         object.ErrArgument,
		stream.ErrOption:         object.ErrArgument,
		stream.ErrBelowDeleted:   object.ErrArgument,
		stream.ErrEntriesAdded:   object.ErrArgument,
		stream.ErrIDsExhausted:   object.ErrOverflow,
		stream.ErrTooLarge:       object.ErrTooLarge,
		stream.ErrResultTooLarge: object.ErrTooLarge,
		stream.ErrCorrupt:        object.ErrCorrupt,
	} {
		assert.ErrorIs(t, err, expected)
		assert.NotErrorIs(t, expected, err)
	}
}
