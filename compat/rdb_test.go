package compat_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/resp"
)

// A snapshotPeer is a server, and the highest featureLevel that it supports.
type snapshotPeer struct {
	binary   redistest.Binary
	maxLevel featureLevel
	version  rdb.Version // the SaveOptions.Version that it requires, or zero
}

var snapshotPeers = map[string]snapshotPeer{
	"Redis 8.8": {redistest.Redis, allFeatures, 0},
	"Redis 7.4": {redistest.Redis74, fieldDeadlines, 0},
	"Valkey":    {redistest.Valkey, fieldDeadlines, rdb.VersionValkey9},
}

// start launches the server with payload validation on, and loads file unless it is empty.
func (p snapshotPeer) start(t *testing.T, file string, options ...string) (endpoint, *redistest.Server) {
	if file != "" {
		options = append(options, "--dir", filepath.Dir(file), "--dbfilename", filepath.Base(file))
	}
	server := redistest.Start(t, p.binary, append(options, "--sanitize-dump-payload", "yes")...)
	conn, err := server.Dial()
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return endpoint{t, conn}, server
}

func newEndpoint(t *testing.T, db *keyspace.DB) endpoint {
	conn, err := resp.NewServer(db).Dial(t.Context(), "", "")
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return endpoint{t, redistest.NewConn(conn)}
}

func loadDump(t *testing.T, path string, options rdb.LoadOptions) *keyspace.DB {
	db, _, err := rdb.LoadFile(t.Context(), path, options)
	require.NoError(t, err)
	require.NoError(t, db.Validate())
	return db
}

func saveDump(t *testing.T, db *keyspace.DB, version rdb.Version) (path string, written rdb.Version) {
	path = filepath.Join(t.TempDir(), "dump.rdb")
	report, err := rdb.SaveFile(t.Context(), path, db, rdb.SaveOptions{Version: version})
	require.NoError(t, err)
	return path, report.Version
}

func runOnEachSnapshotPeer(t *testing.T, test func(t *testing.T, peer snapshotPeer)) {
	for name, peer := range snapshotPeers {
		t.Run(name, func(t *testing.T) { test(t, peer) })
	}
}

func TestLoadFile_ReadsServerSnapshots(t *testing.T) {
	runOnEachSnapshotPeer(t, func(t *testing.T, peer snapshotPeer) {
		for _, options := range [][]string{{"--rdbcompression", "no"}, {"--list-compress-depth", "1", "--maxmemory-policy", "allkeys-lfu"}} {
			remote, server := peer.start(t, "", options...)
			remote.storeSampleData(peer.maxLevel)
			remote.run("RPUSH", "list:backlen", "a", ambiguousBacklenText, "b")
			remote.run("XADD", "stream:backlen", "1-1", "f", ambiguousBacklenText, "g", "v")
			remote.run("SAVE")
			local := newEndpoint(t, loadDump(t, filepath.Join(server.Dir, "dump.rdb"), rdb.LoadOptions{}))
			requireSameKeys(remote, local)
			if peer.maxLevel == allFeatures {
				requireSameEncodings(remote, local)
			}

			restored := newEndpoint(t, newEmbeddedServer(t).db)
			remote.copyKeysTo(restored)
			requireSameKeys(remote, restored)
		}
	})
}

func TestSaveFile_LoadsInServers(t *testing.T) {
	runOnEachSnapshotPeer(t, func(t *testing.T, peer snapshotPeer) {
		for level, lowest := range map[featureLevel]rdb.Version{basicTypes: 11, fieldDeadlines: 12, allFeatures: 14} {
			if level > peer.maxLevel {
				continue
			}
			db := newEmbeddedServer(t).db
			local := newEndpoint(t, db)
			local.storeSampleData(level)
			local.run("RPUSH", "list:backlen", "a", ambiguousBacklenText, "b")
			var requested rdb.Version
			if level > basicTypes && peer.version != 0 {
				requested, lowest = peer.version, peer.version
			}
			path, version := saveDump(t, db, requested)
			require.Equal(t, lowest, version)
			remote, _ := peer.start(t, path)
			requireSameKeys(remote, local)
			if peer.maxLevel == allFeatures {
				requireSameEncodings(remote, local)
			}

			if requested == 0 {
				remote.run("FLUSHALL")
				local.copyKeysTo(remote)
				requireSameKeys(remote, local)
			}
		}
	})
}

func TestLoadFile_FixturesMatchRedis(t *testing.T) {
	paths, err := filepath.Glob("../rdb/testdata/version[19]*.rdb")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		requireLoadsAsInRedis(t, path, rdb.LoadOptions{})
	}
}

// requireLoadsAsInRedis also has Redis load the file as minium saves it again.
func requireLoadsAsInRedis(t *testing.T, path string, options rdb.LoadOptions) {
	t.Run(filepath.Base(path), func(t *testing.T) {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		path = filepath.Join(t.TempDir(), "dump.rdb")
		require.NoError(t, os.WriteFile(path, file, 0o600))
		peer := snapshotPeers["Redis 8.8"]
		if file[0] == 'V' {
			peer = snapshotPeers["Valkey"]
		}
		remote, _ := peer.start(t, path)
		remote.run("SELECT", strconv.Itoa(options.Database.Value))
		db := loadDump(t, path, options)
		requireSameKeys(remote, newEndpoint(t, db))

		rewritten, _ := saveDump(t, db, 0)
		reloaded, _ := snapshotPeers["Redis 8.8"].start(t, rewritten)
		requireSameKeys(remote, reloaded)
	})
}

func TestLoadFile_PublicSnapshotsMatchRedis(t *testing.T) {
	const directory = "../../shared/rdb/"
	paths, err := filepath.Glob(directory + "loads/*.rdb")
	if require.NoError(t, err); len(paths) == 0 {
		t.Skip("the public files are not at " + directory)
	}
	for _, path := range paths {
		requireLoadsAsInRedis(t, path, rdb.LoadOptions{})
	}
	requireLoadsAsInRedis(t, directory+"special/valkey_hash2_with_hfe.rdb", rdb.LoadOptions{})
	requireLoadsAsInRedis(t, directory+"special/function.rdb", rdb.LoadOptions{SkipFunctions: true})
	requireLoadsAsInRedis(t, directory+"special/multiple_databases.rdb", rdb.LoadOptions{Database: object.Some(0)})
	requireLoadsAsInRedis(t, directory+"special/multiple_databases.rdb", rdb.LoadOptions{Database: object.Some(2)})
}

// Redis stores an array element as a number if its text is in Redis's own number format.
func TestRestore_PreservesTextOfArrayNumbers(t *testing.T) {
	remote, _ := snapshotPeers["Redis 8.8"].start(t, "")
	remote.run("EVAL", `
		for i = 0, 39999 do
			redis.call('ZADD', 'z', string.format('%.17g', (math.random() + math.random() / 2^31 - 0.5) * 10^(i % 26 - 4)), 'm')
			local text = redis.call('ZSCORE', 'z', 'm')
			redis.call('ARSET', 'a', i, text:find('[.e]') and text or text .. '.0')
		end`, "0")
	local := newEndpoint(t, newEmbeddedServer(t).db)
	remote.copyKeysTo(local)
	require.Equal(t, remote.run("ARGETRANGE", "a", "0", "39999").Texts(), local.run("ARGETRANGE", "a", "0", "39999").Texts())
}
