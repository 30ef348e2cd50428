package listpack_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/listpack"
)

func TestMoveRange_AndReplaceIntKeepThePackValid(t *testing.T) {
	ops := listpack.Internal(access.Token{})
	values := []string{"a", "70000", strings.Repeat("x", 200), "", "-1"}
	for from := range len(values) - 1 {
		for dest := range len(values) + 1 {
			if dest == from+1 { // within the range
				continue
			}
			var pack listpack.Pack
			pack.Append(values...)
			ops.ReplaceInt(&pack, ops.MoveRange(&pack, pack.Seek(from), pack.Seek(from+2), pack.Seek(dest)), 1<<40)

			index := dest
			if dest > from {
				index -= 2
			}
			expected := slices.Insert(slices.Concat(values[:from], values[from+2:]), index, "1099511627776", values[from+1])
			require.Equal(t, expected, slices.Collect(pack.Values()))
			require.NoError(t, pack.Validate())
		}
	}
}
