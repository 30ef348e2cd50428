package vectorset

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

// Few links and many equal distances make graphs in which one link is the only path.
func TestSet_StaysConnectedAfterEveryWrite(t *testing.T) {
	const dimensions, nameCount = 32, 200
	for seed := range testenv.Choose[uint64](4, 40) {
		random := rand.New(rand.NewPCG(seed, 2))
		s := New(Config{Dimensions: dimensions, Quantization: Int8, M: MinM})
		for step := range 1000 {
			vector := make([]float32, dimensions)
			vector[random.IntN(dimensions)] = 1
			putVector(t, s, strconv.Itoa(random.IntN(nameCount)), vector, 1+int(seed%2))
			require.Equal(t, s.Len(), countReachable(s), "seed %d, step %d", seed, step)
		}
		require.NoError(t, s.Validate())
	}
}
