package resp

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
)

// readInfo returns the fields of INFO ALL.
func (c *testClient) readInfo() map[string]string {
	text, err := strconv.Unquote(c.do("INFO ALL"))
	require.NoError(c.t, err)
	fields := map[string]string{}
	for line := range strings.SplitSeq(text, "\r\n") {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = value
	}
	return fields
}

func (c *testClient) waitForSave() map[string]string {
	require.Eventually(c.t, func() bool { return c.readInfo()["rdb_bgsave_in_progress"] == "0" }, time.Minute, time.Millisecond)
	return c.readInfo()
}

func TestInfo_AllNeitherWalksNorWaitsForKeys(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	setKeys(t, s.db, "k")
	require.NoError(t, s.db.AtomicAll(func(*keyspace.Tx) error {
		fields := newClient(t, s).readInfo()
		assert.NotContains(t, fields, "# Keysizes")
		assert.Regexp(t, `^[1-9]\d{5,}$`, fields["used_memory_rss"])
		return nil
	}))
}

func TestConfigResetstat(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	c := newClient(t, s)
	c.expect("HSET h kept v f v\nHPEXPIRE h 1 FIELDS 1 f\nGET h\nGET missing\nGET\nNOSUCHCOMMAND")
	c.readElements(6)
	require.Eventually(t, func() bool { return c.do("HLEN h") == "1" && c.readInfo()["expired_subkeys"] == "1" }, time.Minute, time.Millisecond)
	assert.Subset(t, c.readInfo(), map[string]string{"errorstat_ERR": "count=2", "errorstat_WRONGTYPE": "count=1", "total_error_replies": "3", "keyspace_misses": "1"})

	c.expect(`CONFIG RESETSTAT => "OK"`)
	fields := c.readInfo()
	assert.Subset(t, fields, map[string]string{
		"total_error_replies": "0", "keyspace_hits": "0", "keyspace_misses": "0", "expired_subkeys": "0",
		"total_connections_received": "0", "total_commands_processed": "2",
	})
	assert.NotContains(t, fields, "errorstat_ERR")
	assert.NotContains(t, fields, "cmdstat_get")
	assert.EqualValues(t, 1, s.db.Stats().Misses, "Go callers keep their counters")
}

func TestErrorStats_AreBoundedAndCannotForgeAField(t *testing.T) {
	var stats errorStats
	stats.add("X\r\nrole:slave text")
	for i := range 1000 {
		stats.add("CODE" + strconv.Itoa(i) + " text")
	}
	total, byCode := stats.load()
	assert.EqualValues(t, 1001, total)
	assert.Len(t, byCode, maxErrorCodes)
	assert.EqualValues(t, 1, byCode["ERR"])
}

func TestBgsave_WritesEveryDatabaseToSnapshotPath(t *testing.T) {
	s := newServerWithDatabases(t, 2)
	s.SnapshotPath = filepath.Join(t.TempDir(), "dump.rdb")
	setKeys(t, s.databases[1], "a", "b")
	c := newClient(t, s)
	assert.Subset(t, c.readInfo(), map[string]string{"rdb_changes_since_last_save": "2", "rdb_saves": "0", "rdb_last_bgsave_time_sec": "-1"})
	c.expect("BGSAVE now => error: ERR syntax error\nMULTI\nBGSAVE\nBGSAVE SCHEDULE\nSET k v")
	c.readElements(4)
	c.expect(`EXEC => ["Background saving scheduled", error: ERR Background save already in progress, "OK"]`)
	assert.Subset(t, c.waitForSave(), map[string]string{"rdb_saves": "1", "rdb_last_bgsave_status": "ok"})

	file, err := rdb.Open(t.Context(), s.SnapshotPath, rdb.OpenOptions{Databases: 2})
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2}, []int{file.DB().Len(), file.Databases()[1].Len()})
	require.NoError(t, file.Close(t.Context()))

	require.NoError(t, os.RemoveAll(filepath.Dir(s.SnapshotPath)))
	c.expect(`BGSAVE => "Background saving started"`)
	assert.Subset(t, c.waitForSave(), map[string]string{"rdb_saves": "1", "rdb_last_bgsave_status": "err"})
}

func TestSave_UsesSnapshotFile(t *testing.T) {
	file, err := rdb.Open(t.Context(), filepath.Join(t.TempDir(), "dump.rdb"), rdb.OpenOptions{Databases: 2, SaveInterval: -1})
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close(t.Context())) }()
	s := NewServer(file.DB(), file.Databases()[1:]...)
	s.SnapshotFile = file
	c := newClient(t, s)
	c.expect("SET k v => \"OK\"\nSAVE => \"OK\"\nBGSAVE => \"Background saving started\"")
	assert.Subset(t, c.waitForSave(), map[string]string{"rdb_saves": "2", "rdb_changes_since_last_save": "0", "rdb_last_load_keys_loaded": "0"})
	assert.Equal(t, strconv.FormatInt(file.Stats().LastSave.Unix(), 10), c.do("LASTSAVE"))

	other := NewServer(file.DB(), newServer(t, keyspace.Options{}).db)
	other.SnapshotFile = file
	newClient(t, other).expect(`SAVE => error: ERR database 1 is not among those of Server.SnapshotFile`)
}
