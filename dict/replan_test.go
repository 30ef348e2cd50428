package dict

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSet_ReturnsToInlineSlotsOnceEveryValueHasOneSize(t *testing.T) {
	const entryCount = 20_000
	d := New(1)
	for _, value := range []string{"", "sixsix", "ab"} {
		for i := range entryCount {
			d.Set(fmt.Sprintf("k%07d", i), value)
		}
		require.NoError(t, d.Validate())
		require.Greater(t, d.InlineLen(), entryCount*3/4, "with the value %q", value)
	}
}
