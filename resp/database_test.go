package resp

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

// newServerWithOptions returns a server that has one database for each of options.
func newServerWithOptions(tb testing.TB, options ...keyspace.Options) *Server {
	dbs := make([]*keyspace.DB, len(options))
	for i := range dbs {
		var err error
		dbs[i], err = keyspace.New(options[i])
		require.NoError(tb, err)
	}
	return NewServer(dbs[0], dbs[1:]...)
}

func newServerWithDatabases(tb testing.TB, count int) *Server {
	return newServerWithOptions(tb, make([]keyspace.Options, count)...)
}

func TestSelect_SeparatesDatabases(t *testing.T) {
	s := newServerWithDatabases(t, 3)
	c := newClient(t, s)
	c.expect(`
		CONFIG GET databases => ["databases", "3"]
		CONFIG SET databases 4 => error: ERR CONFIG SET failed...
		SET k zero => "OK"
		SELECT 2 => "OK"
		SELECT 3 => error: ERR DB index is out of range
		SELECT -1 => error: ERR DB index is out of range
		GET k => null
		SET k two EX 100 => "OK"
		HSETEX h EX 100 FIELDS 1 f v => 1
		INFO keyspace => "# Keyspace\r\ndb0:keys=1,expires=0,avg_ttl=0,subexpiry=0\r\ndb2:keys=2,expires=1,avg_ttl=0,subexpiry=1\r\n"
		FLUSHDB => "OK"
		SET k again => "OK"
		RESET => "RESET"
		GET k => "zero"`)
	assert.True(t, s.databases[2].Key("k").Exists())
	c.expect(`
		FLUSHALL ASYNC => "OK"
		INFO keyspace => "# Keyspace\r\n"`)
}

func TestSelect_BlockingCommandsUseTheSelectedDatabase(t *testing.T) {
	s := newServerWithDatabases(t, 2)
	waiter := newClient(t, s)
	waiter.expect("SELECT 1 => \"OK\"\nBLPOP l 0")
	newClient(t, s).expect(`
		RPUSH l a b => 2
		MOVE l 1 => 1`)
	assert.Equal(t, `["l", "a"]`, waiter.readReply())
	waiter.expect(`BLPOP l 0 => ["l", "b"]`)
}

func TestMove_AndCopyBetweenDatabases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newClient(t, newServerWithDatabases(t, 2)).expect(`
			SET k v EX 100 => "OK"
			MOVE k 0 => error: ERR source and destination objects are the same
			MOVE k 2 => error: ERR DB index is out of range
			MOVE missing 1 => 0
			COPY k k DB 0 => error: ERR source and destination objects are the same
			COPY k c DB 1 => 1
			MOVE k 1 => 1
			SET k other => "OK"
			MOVE k 1 => 0
			COPY k c DB 1 => 0
			COPY k c DB 1 REPLACE => 1
			SELECT 1 => "OK"
			MGET k c => ["v", "other"]
			TTL k => 100
			TTL c => -1`)
	})
}

func TestMove_LosesNothingIfTheDestinationIsFull(t *testing.T) {
	s := newServerWithOptions(t, keyspace.Options{}, keyspace.Options{MaxBytes: 1 << 20})
	newClient(t, s).expect(`
		SETRANGE big 2000000 x => 2000001
		MOVE big 1 => error: OOM...
		COPY big big DB 1 => error: OOM...
		MULTI => "OK"
		MOVE big 1 => "QUEUED"
		DEL big => "QUEUED"
		EXEC => error: EXECABORT Transaction discarded because of: OOM...
		STRLEN big => 2000001`)
	assert.Zero(t, s.databases[1].Len())
}

func TestMove_IsAtomicAndDoesNotDeadlockInOppositeDirections(t *testing.T) {
	const roundCount = 300
	s := newServerWithDatabases(t, 2)
	reversed := NewServer(s.databases[1], s.databases[0])
	require.NoError(t, s.db.Str("token").Set("v"))
	var workers sync.WaitGroup
	for _, server := range []*Server{s, reversed} {
		mover, observer := newClient(t, server), newClient(t, server)
		workers.Go(func() {
			for range roundCount {
				assert.Contains(t, []string{"0", "1"}, mover.do("MOVE token 1"))
			}
		})
		workers.Go(func() {
			for range roundCount {
				observer.expect("MULTI\nSELECT 1\nEXISTS token\nSELECT 0\nDBSIZE")
				observer.readElements(5)
				assert.Contains(t, []string{`["OK", 1, "OK", 0]`, `["OK", 0, "OK", 1]`}, observer.do("EXEC"))
			}
		})
	}
	workers.Wait()
}

func TestExec_SpansDatabases(t *testing.T) {
	s := newServerWithDatabases(t, 3)
	c := newClient(t, s)
	c.expect(`
		MULTI
		SET k 0
		SELECT 9
		COPY k c DB 2
		SELECT 1
		SET k 1
		MOVE k 2
		INFO keysizes`)
	c.readElements(8)
	c.expect(`
		EXEC => ["OK", error: ERR DB index is out of range, 1, "OK", "OK", 1, "# Keysizes\r\ndb0_distrib_strings_sizes:1=1\r\ndb2_distrib_strings_sizes:1=2\r\n"]
		DBSIZE => 0
		WATCH k => "OK"
		SELECT 0 => "OK"`)
	require.NoError(t, s.databases[1].Str("k").Set("changed"))
	c.expect(`
		MULTI => "OK"
		FLUSHALL => "QUEUED"
		EXEC => null
		MULTI => "OK"
		FLUSHALL => "QUEUED"
		EXEC => ["OK"]
		INFO keyspace => "# Keyspace\r\n"`)
}

func TestExec_AbortedForMemoryChangesNoDatabase(t *testing.T) {
	s := newServerWithOptions(t, keyspace.Options{}, keyspace.Options{MaxBytes: 1 << 20})
	c, listener := newClient(t, s), newClient(t, s)
	listener.do("SUBSCRIBE news")
	c.expect("MULTI\nPUBLISH news aborted\nSELECT 1\nSETRANGE big 2000000 x\nSELECT 0\nSET k v\nSELECT 1")
	c.readElements(7)
	c.expect(`
		EXEC => error: EXECABORT Transaction discarded because of: OOM...
		INFO keyspace => "# Keyspace\r\n"
		SET k v => "OK"`)
	assert.True(t, s.db.Key("k").Exists(), "the aborted SELECT is undone")

	c.expect("MULTI\nSELECT 1\nPUBLISH news committed")
	c.readElements(3)
	c.expect(`EXEC => ["OK", 1]`)
	assert.Equal(t, `["message", "news", "committed"]`, listener.readReply())
}

func TestExec_AWriteToOneDatabaseCannotOverfillAnotherWithoutBound(t *testing.T) {
	s := newServerWithOptions(t, keyspace.Options{}, keyspace.Options{MaxBytes: 1 << 20})
	c := newClient(t, s)
	for i := range 20 {
		c.expect(fmt.Sprintf("SELECT 0\nMULTI\nINCR n\nSELECT 1\nSETRANGE k%d 400000 x\nEXEC", i))
		c.readElements(6)
	}
	assert.Equal(t, 3, s.databases[1].Len())
	c.expect(`
		GET n => "3"
		FLUSHALL => "OK"`)
}

func TestConfigSet_AppliesToEveryDatabaseAndDividesMaxmemory(t *testing.T) {
	s := newServerWithOptions(t, keyspace.Options{MaxBytes: 8 << 20}, keyspace.Options{MaxBytes: 1 << 20}, keyspace.Options{})
	c := newClient(t, s)
	c.expect(`CONFIG SET hash-max-listpack-entries 7 maxmemory-policy allkeys-lru => "OK"`)
	assert.EqualValues(t, 8<<20, s.db.MaxBytes(), "a limit that is not named stays")
	c.expect(`
		CONFIG SET maxmemory 200kb => error: ERR CONFIG SET failed (possibly related to argument 'maxmemory') - argument must be 0 or at least 393216
		CONFIG SET maxmemory 0 => "OK"`)
	assert.Zero(t, s.db.MaxBytes())
	c.expect(`
		CONFIG SET maxmemory 10mb => "OK"
		CONFIG GET maxmemory => ["maxmemory", "10485760"]`)
	for _, db := range s.databases {
		assert.InDelta(t, 10<<20/3, db.MaxBytes(), 1)
		assert.Equal(t, 7, db.Factory().Thresholds().HashEntries)
		assert.Equal(t, keyspace.EvictAny, db.Evict())
	}
}

func TestNewServer_AcceptsOneKeyspaceUnderTwoNumbers(t *testing.T) {
	db := newServer(t, keyspace.Options{}).db
	newClient(t, NewServer(db, db)).expect(`
		SET k v => "OK"
		MOVE k 1 => error: ERR source and destination objects are the same
		COPY k c DB 1 => 1
		FLUSHALL => "OK"`)
}

func TestSlowlog_MergesDatabases(t *testing.T) {
	c := newClient(t, newServerWithDatabases(t, 2))
	c.expect(`
		CONFIG SET slowlog-log-slower-than 0 => "OK"
		SUNION a b => []
		SELECT 1 => "OK"
		SINTER c => []
		SLOWLOG LEN => 2`)
	assert.Equal(t, 2, strings.Count(c.do("SLOWLOG GET"), `"", ""`))
	c.expect("SLOWLOG RESET => \"OK\"\nSLOWLOG LEN => 0")
}

func TestServer_HoldsNoDatabaseWhileItWaitsForAll(t *testing.T) {
	for _, commands := range []string{
		"FLUSHALL\r\n",
		"EVAL \"return redis.call('select', 1)\" 0\r\n",
		"MULTI\r\nEVAL \"return 1\" 0\r\nEXEC\r\n",
	} {
		for lockedIndex := range 2 {
			synctest.Test(t, func(t *testing.T) {
				s := newServerWithDatabases(t, 2)
				c := newClient(t, s)
				var writer sync.WaitGroup
				require.NoError(t, s.databases[lockedIndex].Atomic([]string{"locked"}, func(*keyspace.Tx) error {
					writer.Go(func() {
						_, err := c.Write([]byte(commands))
						assert.NoError(t, err)
					})
					synctest.Wait()
					return s.databases[1-lockedIndex].Str("other").Set("v") // synctest fails on a deadlock
				}))
				writer.Wait()
				assert.NotContains(t, c.readElements(strings.Count(commands, "\n")), "error")
			})
		}
	}
}
