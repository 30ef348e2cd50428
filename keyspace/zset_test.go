package keyspace_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func TestZSetIncrBy_NotifiesAWatchOnlyIfTheScoreChanges(t *testing.T) {
	for _, c := range []struct {
		member       string
		score, delta float64
		changes      bool
	}{
		{"m", -1, 1e-275, false},
		{"m", math.Inf(1), 5, false},
		{"m", 1, 0, false},
		{"m", 1, math.Inf(1), true},
		{"m", 1<<53 - 1, 1, true},
		{"new", 1, 0, true},
	} {
		db := openDB(t, keyspace.Options{})
		_, err := db.ZSet("z").Add("m", c.score)
		require.NoError(t, err)
		watch := db.Watch("z")
		_, err = db.ZSet("z").IncrBy(c.member, c.delta)
		require.NoError(t, err)
		assert.Equal(t, c.changes, watch.Changed(), "%+v", c)
		watch.Close()
	}
}
