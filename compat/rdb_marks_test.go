package compat_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
)

func TestSaveFile_MarkedKeysLoadInServersAndReturnUnmarked(t *testing.T) {
	db := newEmbeddedServer(t).db
	local := newEndpoint(t, db)
	local.storeSampleData(basicTypes)
	for i := range 300 { // more than one bitmap covers
		local.run("SET", "entry:"+strconv.Itoa(i), "v", "PXAT", "4102444800123")
	}
	for i, key := range local.listKeys() {
		if db.Key(key).SetEvictable(i%2 == 0); i%3 == 0 {
			db.Key(key).Pin()
		}
	}
	runOnEachSnapshotPeer(t, func(t *testing.T, peer snapshotPeer) {
		for _, policy := range []string{"allkeys-lru", "allkeys-lfu"} { // each writes its own opcode
			path, _ := saveDump(t, db, 0)
			remote, _ := peer.start(t, path, "--maxmemory-policy", policy)
			requireSameKeys(remote, newEndpoint(t, db))

			remote.run("SAVE")
			rewritten := loadDump(t, path, rdb.LoadOptions{})
			require.Equal(t, db.Len(), rewritten.Len())
			for _, key := range rewritten.Keys(keyspace.KeyFilter{}) {
				marks, _ := rewritten.Key(key).Marks()
				require.Zero(t, marks, key)
			}
		}
	})
}

func TestLoadFile_MarksFixtureLoadsAsInRedis(t *testing.T) {
	requireLoadsAsInRedis(t, filepath.Join("..", "rdb", "testdata", "marks.rdb"), rdb.LoadOptions{})
}
