package resp

import (
	"fmt"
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

// dumpKey returns a key's payload as a person would type it.
func (c *testClient) dumpKey(key string) string {
	payload, err := strconv.Unquote(c.do("DUMP " + key))
	require.NoError(c.t, err)
	typed := []byte{'"'}
	for _, b := range []byte(payload) {
		typed = fmt.Appendf(typed, `\x%02x`, b)
	}
	return string(typed) + `"`
}

func TestDumpAndRestore(t *testing.T) {
	c := newClient(t, newServer(t, keyspace.Options{Now: func() time.Time { return time.UnixMilli(5000) }}))
	c.expect(`RPUSH list a b => 2`)
	c.expect(strings.ReplaceAll(`
		DUMP missing => null
		RESTORE copy 0 PAYLOAD => "OK"
		LRANGE copy 0 -1 => ["a", "b"]
		PTTL copy => -1
		RESTORE copy 0 PAYLOAD => error: BUSYKEY Target key name already exists.
		RESTORE copy 700 PAYLOAD REPLACE IDLETIME 5 => "OK"
		PTTL copy => 700
		RESTORE copy 5900 PAYLOAD ABSTTL FREQ 255 REPLACE => "OK"
		PTTL copy => 900
		RESTORE copy 0 damaged REPLACE => error: ERR DUMP payload version or checksum are wrong
		RESTORE copy 0 "\x02\x00\x0b\x00\x00\x00\x00\x00\x00\x00\x00\x00" REPLACE => error: ERR Bad data format
		LLEN copy => 2
		RESTORE copy 1 PAYLOAD ABSTTL REPLACE => "OK"
		EXISTS copy => 0
		RESTORE copy -1 PAYLOAD => error: ERR Invalid TTL value, must be >= 0
		RESTORE copy x PAYLOAD => error: ERR value is not an integer or out of range
		RESTORE copy 0 PAYLOAD IDLETIME -1 => error: ERR Invalid IDLETIME value, must be >= 0
		RESTORE copy 0 PAYLOAD FREQ 256 => error: ERR Invalid FREQ value, must be >= 0 and <= 255
		RESTORE copy 0 PAYLOAD IDLETIME 1 FREQ 1 => error: ERR syntax error
		MULTI => "OK"
		RESTORE copy 0 PAYLOAD => "QUEUED"
		DUMP missing => "QUEUED"
		LLEN copy => "QUEUED"
		EXEC => ["OK", null, 2]`, "PAYLOAD", c.dumpKey("list")))
}

func TestSave_WritesOnlyTheServersFile(t *testing.T) {
	server := newServer(t, keyspace.Options{})
	newClient(t, server).expect(`SAVE => error: ERR the server was given no file...`)

	server = newServer(t, keyspace.Options{})
	server.SnapshotPath = filepath.Join(t.TempDir(), "dump.rdb")
	c := newClient(t, server)
	c.expect(`
		SET k v => "OK"
		SAVE other.rdb => error: ERR wrong number of arguments...
		CONFIG SET dir . => error: ERR...
		CONFIG SET dbfilename other.rdb => error: ERR...
		MULTI => "OK"
		SAVE => error: ERR Command not allowed inside a transaction
		EXEC => error: EXECABORT...
		SAVE => "OK"`)
	_, report, err := rdb.LoadFile(t.Context(), server.SnapshotPath, rdb.LoadOptions{})
	require.NoError(t, err)
	assert.Equal(t, 1, report.Keys)

	require.NoError(t, os.Chtimes(server.SnapshotPath, time.Time{}, time.Unix(1_700_000_000, 0)))
	c.expect(`LASTSAVE => 1700000000`)
	require.NoError(t, os.RemoveAll(filepath.Dir(server.SnapshotPath)))
	c.expect(`SAVE => error: ERR rdb: ...`)
}

func TestRestore_NamesWhatItCannotHold(t *testing.T) {
	const noChecksum = `\x00\x00\x00\x00\x00\x00\x00\x00"`
	newClient(t, newServer(t, keyspace.Options{MaxBytes: 1 << 20})).expect(`
		RESTORE k 0 "\x17\x00\x51\x00` + noChecksum + ` => error: ERR unsupported data: Valkey's type pathhash
		RESTORE k 0 "\x21\x80\x20\x00\x00\x01\x08\x00\x00\x00\x00\x00\x00\x00\x00\x11\x00` + noChecksum + ` => error: ERR unsupported data: a Roaring bitmap of 536870913...
		RESTORE k 0 "\x21\x80\x20\x00\x00\x00\x08\x00\x00\x00\x00\x00\x00\x00\x00\x11\x00` + noChecksum + ` => error: OOM...
		RESTORE k 0 "\x21\x02\x08\x00\x00\x00\x00\x00\x00\x00\x00\x11\x00` + noChecksum + ` => "OK"
		GET k => "\x00\x00"`)
}
