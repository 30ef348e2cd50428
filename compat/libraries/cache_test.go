package libraries

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/rueidis/rueidisaside"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRueidisaside(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, dial dialFunc) {
		var clients [2]rueidisaside.CacheAsideClient
		for i := range clients {
			client, err := rueidisaside.NewClient(rueidisaside.ClientOption{ClientOption: dial.newRueidisOption(), ClientTTL: time.Hour})
			require.NoError(t, err)
			t.Cleanup(client.Close)
			clients[i] = client
		}
		var loadCount, callCount atomic.Int64
		getValue := func(client rueidisaside.CacheAsideClient) string {
			value, err := client.Get(t.Context(), time.Hour, "key", func(context.Context, string) (string, error) {
				return fmt.Sprint("version ", loadCount.Add(1)), nil
			})
			assert.NoError(t, err)
			return value
		}
		runConcurrently(8, func() { assert.Equal(t, "version 1", getValue(clients[callCount.Add(1)%2])) })

		require.NoError(t, clients[0].Del(t.Context(), "key"))
		for _, client := range clients { // each has the old value in its own cache
			require.Eventually(t, func() bool { return getValue(client) == "version 2" }, waitTimeout, pollInterval)
		}
		assert.EqualValues(t, 2, loadCount.Load())
	})
}
