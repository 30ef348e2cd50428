package resp

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/keyspace"
)

func TestConfig(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	newClient(t, s).expect(`
		CONFIG GET hash-*-entries nothing => ["hash-max-listpack-entries", "512", "hash-max-ziplist-entries", "512"]
		CONFIG SET zset-max-ziplist-entries 0 HASH-max-listpack-value 1kb => "OK"
		CONFIG GET zset-max-listpack-entries Hash-max-ziplist-value => ["Hash-max-ziplist-value", "1024", "zset-max-listpack-entries", "0"]
		ZADD z 1 a => 1
		OBJECT ENCODING z => "skiplist"
		CONFIG SET set-max-intset-entries 7 maxmemory lots => error: ERR CONFIG SET failed (possibly related to argument 'maxmemory') - argument must be a memory value
		CONFIG SET set-max-intset-entries 7 set-max-intset-entries 8 => error: ERR CONFIG SET failed (possibly related to argument 'set-max-intset-entries') - duplicate parameter
		CONFIG SET set-max-intset-entries 7 dir elsewhere => error: ERR Unknown option or number of arguments for CONFIG SET - 'dir'
		CONFIG GET set-max-intset-entries => ["set-max-intset-entries", "512"]
		CONFIG SET appendonly yes => error: ERR CONFIG SET failed (possibly related to argument 'appendonly') - in minium it is always 'no'
		CONFIG SET maxmemory 1 => error: ERR CONFIG SET failed (possibly related to argument 'maxmemory') - argument must be 0 or at least 131072
		CONFIG GET maxmemory-policy => ["maxmemory-policy", "noeviction"]
		CONFIG SET maxmemory-policy allkeys-LFU => "OK"
		CONFIG GET maxmemory-policy => ["maxmemory-policy", "allkeys-lfu"]`)
	assert.Equal(t, keyspace.EvictAny, s.db.Evict())
	assert.NoError(t, s.db.SetEvict(keyspace.EvictNone))

	c := newClient(t, s)
	c.expect(`CONFIG GET maxmemory-policy => ["maxmemory-policy", "noeviction"]`)
	for _, name := range []string{"list-max-ziplist-size", "slowlog-log-slower-than"} {
		for _, value := range []string{"-1", "5", "1000"} {
			c.expect(fmt.Sprintf("CONFIG SET %s %s => \"OK\"\nCONFIG GET %[1]s => [%[1]q, %[2]q]", name, value))
		}
	}
}

func TestConfigSet_Maxmemory(t *testing.T) {
	c := newClient(t, newServer(t, keyspace.Options{}))
	c.expect(`
		CONFIG SET maxmemory 1mb maxmemory-policy noeviction => "OK"
		SETRANGE a 600000 x => 600001
		SETRANGE b 600000 x => error: OOM command not allowed when used memory > 'maxmemory'. Raise it (Options.MaxBytes)...
		STRLEN a => 600001
		MULTI => "OK"
		CONFIG SET maxmemory 0 => "QUEUED"
		EXEC => [error: ERR the memory limit and its policy cannot change inside a transaction]
		CONFIG SET maxmemory-policy allkeys-lru => "OK"
		SETRANGE b 600000 x => 600001
		EXISTS a => 0`)
	assert.Contains(t, c.do("INFO stats"), `evicted_keys:1\r`)
	assert.Contains(t, c.do("INFO memory"), `maxmemory:1048576\r\nmaxmemory_human:1.00M\r\nmaxmemory_policy:allkeys-lru\r`)
}

func TestConfigSet_RaisingTheLimitWithANewPolicyEvictsNothing(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{Evict: keyspace.EvictNone})).expect(`
		SETRANGE a 600000 x => 600001
		CONFIG SET maxmemory 200kb => "OK"
		CONFIG SET maxmemory 1gb maxmemory-policy allkeys-lru => "OK"
		EXISTS a => 1`)
}

func TestServer_BoundsAReplyThatRepeatsAValue(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		SETRANGE a 999999 x => 1000000
		MGET` + strings.Repeat(" a", 1100) + ` => error: ERR the reply would pass 1 GiB`)
}

func TestInfo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, keyspace.Options{})
		c := newClient(t, s)
		for _, line := range []string{"SET a abc EX 100", "SETRANGE b 2048 x", `SET c ""`, "RPUSH l a b", "GET a", "GET x", "GET l", "GET"} {
			c.do(line)
		}
		usage, _ := s.db.Key("b").Memory()
		c.expect(fmt.Sprintf(`
			INFO KEYSPACE cluster nothing => "# Cluster\r\ncluster_enabled:0\r\n\r\n# Keyspace\r\ndb0:keys=4,expires=1,avg_ttl=0,subexpiry=0\r\n"
			INFO keysizes => "# Keysizes\r\ndb0_distrib_strings_sizes:0=1,2=1,2K=1\r\ndb0_distrib_lists_items:2=1\r\n"
			MEMORY USAGE b SAMPLES 0 => %d
			MEMORY USAGE x => null
			TIME => ["946684800", "0"]`, usage.Bytes))
		assert.Contains(t, c.do("INFO everything"), "cmdstat_get:calls=3,usec=0,usec_per_call=0.00,rejected_calls=1,failed_calls=1")
		assert.Contains(t, c.do("INFO"), fmt.Sprintf(`used_memory:%d\r`, s.db.Stats().Bytes))
		assert.NotContains(t, c.do("INFO"), "Keysizes")
	})
}

func TestSlowLog(t *testing.T) {
	c := newClient(t, newServer(t, keyspace.Options{}))
	c.expect(`
		CONFIG SET slowlog-log-slower-than 0 => "OK"
		SUNION a b => []
		SINTER c => []
		SLOWLOG LEN => 2`)
	assert.Regexp(t, `^\[\[1, \d+, \d+, \["SINTER", "c"\], "", ""\]\]$`, c.do("SLOWLOG GET 1"))
	assert.Equal(t, 2, strings.Count(c.do("SLOWLOG GET -1"), `"", ""`))
	c.expect(`
		SLOWLOG RESET => "OK"
		SLOWLOG GET => []`)
}

func TestIntrospection(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		COMMAND INFO MSET nothing => [["mset", -3, ["write", "denyoom"], 1, -1, 2, [], [], [], []], null]
		COMMAND INFO object|encoding => [["object|encoding", 3, ["readonly"], 2, 2, 1, [], [], [], []]]
		COMMAND DOCS hlen nothing => ["hlen", ["group", "hash", "summary", "In Go: Hash.Len", "complexity", "O(1)"]]
		COMMAND LIST FILTERBY PATTERN memory* => ["memory", "memory|help", "memory|usage"]
		COMMAND GETKEYS ZUNIONSTORE to 2 a b WEIGHTS 1 2 => ["to", "a", "b"]
		COMMAND GETKEYS MSETEX 2 a 1 b 2 NX => ["a", "b"]
		COMMAND GETKEYS SORT a BY store STORE b => ["a", "b"]
		COMMAND GETKEYS ZUNION 5 a => error: ERR Invalid arguments specified for command
		COMMAND GETKEYS GET => error: ERR Invalid number of arguments specified for command
		COMMAND GETKEYS PING => error: ERR The command has no key arguments
		MEMORY HELP => ["MEMORY <subcommand> [<arg> ...]. Subcommands are:", "HELP", "USAGE"]`)
}
