package abtest

import (
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunTimed_InterleavesAndReportsMedians(t *testing.T) {
	benchtime := flag.Lookup("test.benchtime").Value
	defer benchtime.Set(benchtime.String()) //nolint:errcheck // it was valid before
	for setting, expectedOrder := range map[string]string{"1x": "op", "2x": "opopopopop"} {
		require.NoError(t, benchtime.Set(setting))
		order := ""
		newTimer := func(name string, times ...time.Duration) func() time.Duration {
			return func() time.Duration {
				order += name
				return times[(len(order)-1)/2]
			}
		}
		result := testing.Benchmark(func(b *testing.B) {
			RunTimed(b, 10, newTimer("o", 100, 9000, 90, 110, 1), newTimer("p", 300, 2, 310, 290, 5000))
		})
		assert.Equal(t, expectedOrder, order)
		assert.Equal(t, map[string]float64{"ns/op": 10, "peer-ns/op": 30, "speedup": 3}, result.Extra)
	}
}
