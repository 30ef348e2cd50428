package resp

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/typetest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestServer_ReportsEveryType(t *testing.T) {
	typetest.ForEachSample(t, func(t *testing.T, valueType object.Type, newSample func(*object.Factory) object.Value) {
		db, err := keyspace.New(keyspace.Options{})
		require.NoError(t, err)
		_, err = db.Key("key").Adopt(newSample(db.Factory()), object.Never(), object.Always)
		require.NoError(t, err)
		c, name := newClient(t, NewServer(db)), valueType.String()
		require.Equal(t, strconv.Quote(name), c.do("TYPE key"))
		require.Equal(t, `["0", ["key"]]`, c.do("SCAN 0 COUNT 1000 TYPE "+name))
		require.Contains(t, c.do("INFO keysizes"), "db0_distrib_"+name)
	})
}
