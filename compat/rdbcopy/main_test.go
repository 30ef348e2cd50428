package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/resp"
)

// farDeadline is the start of the year 2100, in Unix milliseconds.
const farDeadline = "4102444800000"

// sampleScript stores what every supported server can hold.
var sampleScript = `
	SET text hello PXAT ` + farDeadline + `
	RPUSH list a b 3
	SADD set x y 1
	ZADD zset -inf low -0 zero 0.1 tenth
	HSET hash name Ann token secret
	HPEXPIREAT hash ` + farDeadline + ` FIELDS 1 token
	XADD stream 1-1 f v
	XADD stream 2-1 f w
	XGROUP CREATE stream g 0
	XREADGROUP GROUP g ann COUNT 1 STREAMS stream >
	XGROUP CREATE empty g $ MKSTREAM`

func openClient(t *testing.T, options *redis.Options) *redis.Client {
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

func runScript(t *testing.T, client redis.UniversalClient, script string) {
	for line := range strings.Lines(strings.TrimSpace(script)) {
		var arguments []any
		for argument := range strings.FieldsSeq(line) {
			arguments = append(arguments, argument)
		}
		require.NoError(t, client.Do(t.Context(), arguments...).Err(), line)
	}
}

func newKeyspace(t *testing.T, script string) *keyspace.DB {
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	runScript(t, openClient(t, &redis.Options{Dialer: resp.NewServer(db).Dial}), script)
	return db
}

func saveSnapshot(t *testing.T, dbs ...*keyspace.DB) string {
	path := filepath.Join(t.TempDir(), "dump.rdb")
	_, err := rdb.SaveDatabasesFile(t.Context(), path, dbs, rdb.SaveOptions{})
	require.NoError(t, err)
	return path
}

func startServer(t *testing.T, binary redistest.Binary, arguments ...string) (url string, client redis.UniversalClient) {
	socket := redistest.Start(t, binary, arguments...).Socket
	return "unix://" + socket, openClient(t, &redis.Options{Network: "unix", Addr: socket})
}

func startCluster(t *testing.T) (url string, client redis.UniversalClient) {
	address := redistest.StartCluster(t, redistest.Valkey, 3)[0].Address
	client = redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{address}})
	t.Cleanup(func() { client.Close() })
	return "redis://" + address, client
}

func runCopy(t *testing.T, o options) (output string, err error) {
	var text strings.Builder
	err = run(t.Context(), o, &text, io.Discard)
	return text.String(), err
}

func TestRun_CopiesToEveryTarget(t *testing.T) {
	db := newKeyspace(t, sampleScript)
	for i := range 1000 {
		name := fmt.Sprintf("\x00\r\n%d", i)
		require.NoError(t, db.Str(name).Set(name))
		runErr := db.Atomic([]string{"large:hash", "large:set", "large:zset"}, func(tx *keyspace.Tx) error {
			_, _ = tx.Set("large:set").Add(name)
			_, _ = tx.ZSet("large:zset").IncrBy(name, float64(i)/3)
			_, err := tx.Hash("large:hash").SetEx(object.After(time.Duration(i+1)*time.Hour), object.Always, name, name)
			return err
		})
		require.NoError(t, runErr)
	}
	require.NoError(t, db.Str("").Set(strings.Repeat("large", 1<<20)))
	db.Key("text").Pin()
	path := saveSnapshot(t, db)

	for name, start := range map[string]func(*testing.T) (string, redis.UniversalClient){
		"Redis 8.8":      func(t *testing.T) (string, redis.UniversalClient) { return startServer(t, redistest.Redis) },
		"Redis 7.4":      func(t *testing.T) (string, redis.UniversalClient) { return startServer(t, redistest.Redis74) },
		"Valkey cluster": startCluster,
	} {
		t.Run(name, func(t *testing.T) {
			url, client := start(t)
			var output, progress strings.Builder
			require.NoError(t, run(t.Context(), options{path: path, url: url}, &output, &progress))
			assert.Equal(t, "Checked 1011 keys\nLeaving out 1 evictable or pinned marks; their keys are copied\n"+
				"Copied 1011 keys, and kept 0 that the target already had\nVerified 1011 keys\n", output.String())
			assert.Contains(t, progress.String(), "Copying")

			ctx := t.Context()
			assert.EqualValues(t, 1011, client.DBSize(ctx).Val())
			assert.Equal(t, farDeadline, fmt.Sprint(client.Do(ctx, "PEXPIRETIME", "text").Val()))
			assert.Equal(t, "[-1 "+farDeadline+"]", fmt.Sprint(client.HPExpireTime(ctx, "hash", "name", "token").Val()))
			assert.Equal(t, []string{"a", "b", "3"}, client.LRange(ctx, "list", 0, -1).Val())
			assert.Equal(t, map[string]int64{"ann": 1}, client.XPending(ctx, "stream", "g").Val().Consumers)

			runScript(t, client, "SET text newer")
			text, err := runCopy(t, options{path: path, url: url})
			assert.Contains(t, text, "Copied 0 keys, and kept 1011")
			assert.ErrorContains(t, err, "in 1 of 1011 keys")
			assert.Equal(t, "newer", client.Get(ctx, "text").Val())

			_, err = runCopy(t, options{path: path, url: url, replace: true})
			assert.NoError(t, err)
			assert.Equal(t, "hello", client.Get(ctx, "text").Val())
		})
	}
}

func TestRun_VerifyFindsEveryKindOfDifference(t *testing.T) {
	url, client := startServer(t, redistest.Redis)
	path := saveSnapshot(t, newKeyspace(t, sampleScript+"\nARSET array 5 v"))
	for script, expected := range map[string]string{
		"DEL empty":                         `"empty" in database 0: it is missing`,
		"SET list a":                        `"list" in database 0: its type is string, expected list`,
		"PERSIST text":                      `"text" in database 0: its deadline is 0, expected ` + farDeadline,
		"APPEND text !":                     `"text" in database 0: its value differs`,
		"LMOVE list list LEFT RIGHT":        `"list" in database 0: its value differs`,
		"SADD set z":                        `"set" in database 0: its value differs`,
		"ZINCRBY zset 1e-9 tenth":           `"zset" in database 0: its value differs`,
		"HSET hash name Bob":                `"hash" in database 0: its value differs`,
		"HPERSIST hash FIELDS 1 token":      `"hash" in database 0: its value differs`,
		"XACK stream g 1-1":                 `"stream" in database 0: its value differs`,
		"XDEL stream 2-1":                   `"stream" in database 0: its value differs`,
		"XGROUP CREATECONSUMER empty g bob": `"empty" in database 0: its value differs`,
		"ARSET array 5 w":                   `"array" in database 0: its value differs`,
	} {
		_, err := runCopy(t, options{path: path, url: url, replace: true})
		require.NoError(t, err)
		runScript(t, client, script)
		_, err = runCopy(t, options{path: path, url: url, verifyOnly: true})
		assert.ErrorIs(t, err, errMismatch)
		assert.ErrorContains(t, err, expected)
	}
}

func TestRun_ToleratesExpiryDuringTheCopy(t *testing.T) {
	for _, binary := range []redistest.Binary{redistest.Redis, redistest.Redis74, redistest.Valkey} {
		url, _ := startServer(t, binary)
		db, err := keyspace.New(keyspace.Options{})
		require.NoError(t, err)
		for i := range 1000 {
			ttl := time.Duration(i+1) * 300 * time.Microsecond
			require.NoError(t, db.Str(fmt.Sprint("text:", i)).SetEx("v", ttl))
			_, err := db.Hash(fmt.Sprint("hash:", i)).SetEx(object.After(ttl), object.Always, "field", strings.Repeat("v", i%100))
			require.NoError(t, err)
		}
		_, err = runCopy(t, options{path: saveSnapshot(t, db), url: url})
		assert.NoError(t, err, binary)
	}
}

func TestCompareEntry_IgnoresOnlyWhatExpires(t *testing.T) {
	now, hash := time.Now(), object.NewHash(nil)
	_, err := hash.SetEx(now, object.After(time.Minute), object.Always, "field", "value")
	require.NoError(t, err)
	for _, entry := range []rdb.Entry{{Value: hash}, {Value: new(object.String), Deadline: now.Add(time.Minute)}} {
		assert.ErrorContains(t, compareEntry(entry, nil, 0, now), "missing")
		assert.NoError(t, compareEntry(entry, nil, 0, now.Add(time.Hour)))
	}
}

func TestRun_WritesNothingUnlessTheTargetCanHoldEveryKey(t *testing.T) {
	url, client := startServer(t, redistest.Redis74)
	path := saveSnapshot(t, newKeyspace(t, sampleScript+"\nARSET array 5 v"))
	_, err := runCopy(t, options{path: path, url: url})
	assert.ErrorIs(t, err, errUnsupported)
	assert.ErrorContains(t, err, `key "array" in database 0: the target cannot hold it: this array needs RDB version 14`)
	assert.Zero(t, client.DBSize(t.Context()).Val())

	output, err := runCopy(t, options{path: path, url: url, skipUnsupported: true})
	require.NoError(t, err)
	assert.Contains(t, output, "Leaving out 1 keys:\n  key \"array\"")
	assert.EqualValues(t, 7, client.DBSize(t.Context()).Val())
}

func TestRun_CopiesMemberTTLsOrRefuses(t *testing.T) {
	path := saveSnapshot(t, newKeyspace(t, fmt.Sprintf(`
		SADD set a b
		SPEXPIREAT set %s MEMBERS 1 a
		ZADD zset 1 a 2 b
		ZPEXPIREAT zset %[1]s MEMBERS 1 a`, farDeadline)))

	// Of the servers that tests can start, only minium has them.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	server := resp.NewServer(newKeyspace(t, ""))
	go func() { _ = server.Serve(listener) }()
	o, client := options{path: path, url: "redis://" + listener.Addr().String()}, openClient(t, &redis.Options{Addr: listener.Addr().String()})
	_, err = runCopy(t, o)
	require.NoError(t, err)
	for command, key := range map[string]string{"SPEXPIRETIME": "set", "ZPEXPIRETIME": "zset"} {
		assert.Equal(t, "["+farDeadline+" -1]", fmt.Sprint(client.Do(t.Context(), command, key, "MEMBERS", 2, "a", "b").Val()))
	}
	runScript(t, client, "SPERSIST set MEMBERS 1 a\nZPERSIST zset MEMBERS 1 a")
	_, err = runCopy(t, o)
	assert.ErrorContains(t, err, "in 2 of 2 keys")

	for _, binary := range []redistest.Binary{redistest.Redis, redistest.Valkey} {
		o.url, _ = startServer(t, binary)
		_, err = runCopy(t, o)
		assert.ErrorContains(t, err, "a set with TTLs on its elements needs")
		assert.ErrorContains(t, err, "a zset with TTLs on its elements needs")
	}
}

// writeRawSnapshot writes a file with no checksum.
func writeRawSnapshot(t *testing.T, header string, records ...string) string {
	path := filepath.Join(t.TempDir(), "dump.rdb")
	require.NoError(t, os.WriteFile(path, []byte(header+strings.Join(records, "")+"\xff"+string(make([]byte, 8))), 0o600))
	return path
}

// emptyRoaringBitmap is the string that follows a bitmap's size if no bit is set.
const emptyRoaringBitmap = "\x08\x00\x00\x00\x00\x00\x00\x00\x00"

func TestRun_SkipsKeysThatTheReaderDoesNotSupport(t *testing.T) {
	url, client := startServer(t, redistest.Redis)
	for header, record := range map[string]string{
		"VALKEY081": "\x17\x01k\x01\x01/\x01\x01f\x01v",                   // a path hash
		"REDIS0017": "\x21\x01k\x80\x40\x00\x00\x00" + emptyRoaringBitmap, // of 1 GiB
	} {
		o := options{path: writeRawSnapshot(t, header, record, "\x00\x04text\x01v"), url: url}
		_, err := runCopy(t, o)
		assert.ErrorContains(t, err, "the flag is -skip-unsupported")
		assert.Zero(t, client.DBSize(t.Context()).Val())

		o.skipUnsupported = true
		output, err := runCopy(t, o)
		require.NoError(t, err)
		assert.Contains(t, output, "Leaving out 1 path hashes and Roaring bitmaps")
		assert.Equal(t, []string{"text"}, client.Keys(t.Context(), "*").Val())
		runScript(t, client, "DEL text")
	}
}

func TestRun_NamesTheFlagThatRaisesMaxExpansion(t *testing.T) {
	url, client := startServer(t, redistest.Redis)
	o := options{path: writeRawSnapshot(t, "REDIS0017", "\x21\x01k\x80\x00\x10\x00\x00"+emptyRoaringBitmap), url: url}
	o.read.MaxExpansion = 1
	_, err := runCopy(t, o)
	assert.ErrorContains(t, err, "the flag is -max-expansion")

	o.read.MaxExpansion = 1 << 20
	_, err = runCopy(t, o)
	require.NoError(t, err)
	assert.EqualValues(t, 1<<20, client.StrLen(t.Context(), "k").Val())
}

func TestRun_WritesNothingFromADamagedFile(t *testing.T) {
	url, client := startServer(t, redistest.Redis)
	path := saveSnapshot(t, newKeyspace(t, sampleScript))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	data[len(data)-1]++
	require.NoError(t, os.WriteFile(path, data, 0o600))
	_, err = runCopy(t, options{path: path, url: url})
	assert.ErrorIs(t, err, rdb.ErrChecksum)
	assert.Zero(t, client.DBSize(t.Context()).Val())
}

func TestRun_KeepsOrMapsDatabases(t *testing.T) {
	path := saveSnapshot(t, newKeyspace(t, "SET key zero"), newKeyspace(t, ""), newKeyspace(t, "SET key two"))
	socket := redistest.Start(t, redistest.Redis).Socket
	o := options{path: path, url: "unix://" + socket}
	_, err := runCopy(t, o)
	require.NoError(t, err)
	o.url, o.read.Database = o.url+"?db=5", object.Some(2)
	_, err = runCopy(t, o)
	require.NoError(t, err)
	for database, expected := range []string{"zero", "", "two", "", "", "two"} {
		assert.Equal(t, expected, openClient(t, &redis.Options{Network: "unix", Addr: socket, DB: database}).Get(t.Context(), "key").Val())
	}

	url, client := startServer(t, redistest.Redis, "--databases", "2")
	_, err = runCopy(t, options{path: path, url: url})
	assert.ErrorContains(t, err, "database 2 of the target")
	assert.Zero(t, client.DBSize(t.Context()).Val())

	url, client = startCluster(t)
	_, err = runCopy(t, options{path: path, url: url})
	assert.ErrorContains(t, err, "a cluster has only database 0")
	assert.Zero(t, client.DBSize(t.Context()).Val())
}

func TestRun_ReportsARefusedWrite(t *testing.T) {
	url, client := startServer(t, redistest.Redis)
	runScript(t, client, "ACL SETUSER copier on >password +@all ~rdbcopy:*")
	o := options{path: saveSnapshot(t, newKeyspace(t, "SET key v")), url: strings.Replace(url, "//", "//copier@", 1), password: "password"}
	_, err := runCopy(t, o)
	assert.ErrorContains(t, err, `key "key" in database 0: NOPERM`)
}

func TestParseURL_HasNoDefaultAddress(t *testing.T) {
	for _, url := range []string{"", "redis://", "redis://:6379", "redis://host", "unix://", "host:6379", "redis://:secret@host:port"} {
		_, err := parseURL(url)
		require.ErrorContains(t, err, "-to must be", url)
		assert.NotContains(t, err.Error(), "secret")
	}
}
