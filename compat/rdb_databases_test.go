package compat_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/rdb"
)

func TestOpen_ExchangesSeveralDatabasesWithEachServer(t *testing.T) {
	runOnEachSnapshotPeer(t, func(t *testing.T, peer snapshotPeer) {
		origin, server := peer.start(t, "")
		origin.runScript("SET name zero\nSELECT 15\nRPUSH name fifteen\nSELECT 3")
		origin.storeSampleData(peer.maxLevel)
		origin.run("SAVE")

		file, err := rdb.Open(t.Context(), filepath.Join(server.Dir, "dump.rdb"), rdb.OpenOptions{Databases: 32, Version: peer.version})
		require.NoError(t, err)
		file.Databases()[15].Key("name").Pin() // writes an auxiliary field within a later database
		require.NoError(t, file.Close(t.Context()))

		reloaded, _ := peer.start(t, file.Path())
		for index, db := range file.Databases()[:16] {
			origin.run("SELECT", strconv.Itoa(index))
			reloaded.run("SELECT", strconv.Itoa(index))
			requireSameKeys(origin, newEndpoint(t, db))
			requireSameKeys(origin, reloaded)
		}
	})
}
