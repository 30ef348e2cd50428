package resp

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp/internal/lua"
)

// doArgv runs a command whose arguments need no quoting.
func (c *testClient) doArgv(argv ...string) string {
	_, err := c.Write(encodeCommand(argv...))
	require.NoError(c.t, err)
	return c.readReply()
}

func (c *testClient) evalScript(source string, keys ...string) string {
	return c.doArgv(append([]string{"EVAL", source, strconv.Itoa(len(keys))}, keys...)...)
}

func newScriptClient(t *testing.T, limits ScriptLimits) (*testClient, *Server) {
	server := newServer(t, keyspace.Options{})
	server.Scripts = limits
	return newClient(t, server), server
}

// The script moves a unit between two counters, whose sum a Go caller reads.
func TestEval_IsAtomic(t *testing.T) {
	for name, source := range map[string]string{
		"declared keys":       `redis.call('decr', KEYS[1]) for i = 1, 50 do end redis.call('incr', KEYS[2])`,
		"one undeclared key":  `redis.call('decr', KEYS[1]) for i = 1, 50 do end redis.call('incr', KEYS[2] .. '')`,
		"constant keys":       `redis.call('decr', 'a') for i = 1, 50 do end redis.call('incr', 'b')`,
		"computed commands":   `for command, key in pairs{decr = 'a', incr = 'b'} do redis.call(command, key) end`,
		"read, modify, write": `local n = redis.call('get', 'b') redis.call('mset', 'b', n + 1, 'a', -n - 1)`,
	} {
		t.Run(name, func(t *testing.T) {
			const clientCount, runCount = 4, 200
			c, server := newScriptClient(t, ScriptLimits{})
			c.expect(`MSET a 0 b 0 => "OK"`)
			var clients sync.WaitGroup
			for range clientCount {
				c := newClient(t, server)
				clients.Go(func() {
					for range runCount {
						assert.Equal(t, "null", c.evalScript(source, "a", "b"))
						values, err := server.db.GetEach("a", "b")
						assert.NoError(t, err)
						assert.Equal(t, "-"+values[1].Value, values[0].Value)
					}
				})
			}
			clients.Wait()
			c.expect(fmt.Sprintf(`GET b => "%d"`, clientCount*runCount))
		})
	}
}

func TestEval_WithDeclaredKeysDoesNotWaitForOtherKeys(t *testing.T) {
	c, server := newScriptClient(t, ScriptLimits{})
	require.NoError(t, server.db.Atomic([]string{"locked"}, func(*keyspace.Tx) error {
		assert.Equal(t, "1", c.evalScript(`local key = KEYS[1] return redis.call('incr', key)`, "n"))
		return nil
	}))
}

func TestFindLockScope(t *testing.T) {
	for expected, sources := range map[lockScope][]string{
		scopeDeclaredKeys: {
			`return 1`,
			`redis.call('TIME') return redis.pcall("GET", KEYS[#KEYS])`,
			`redis.call('hset', KEYS[1], unpack(ARGV))`,
			`redis.call('del', unpack(KEYS))`,
			`redis.call('mset', KEYS[1], ARGV[1], KEYS[2], 'v')`,
			`redis.call('object', 'encoding', KEYS[1])`,
			`for _, key in ipairs(KEYS) do redis.call('pexpire', key, 1) end`,
			`local call, a, b = redis.call, KEYS[1], KEYS[2] local function f() call('rename', a, b) end f()`,
			`local k = KEYS[1] do local k = 'x' k = 'y' end redis.call('get', k) -- redis.call('get', 'x')`,
			`local s = "redis.call('get', 'x')" .. [==[ ]] _G ]==] --[[ KEYS[1] = 1 ]] return {redis = 1, load = s}`,
		},
		scopeSelectedDatabase: {
			`redis.call('get', 'k')`,
			`redis.call('get', ARGV[1])`,
			`redis.call('get', KEYS[1] .. ':suffix')`,
			`redis.call('get', KEYS[1] or 'k')`,
			`redis.call('get', KEYS[1]:upper())`,
			`redis.call('get', unpack(ARGV))`,
			`redis.call('del', KEYS[1], unpack(ARGV))`,
			`redis.call('mset', KEYS[1], unpack(ARGV))`,
			`redis.call('rename', KEYS[1], ARGV[1])`,
			`redis.call('sort', KEYS[1], 'by', ARGV[1])`,
			`redis.call('zunion', 1, ARGV[1])`,
			`redis.call('dbsize')`,
			`KEYS[1] = 'k' redis.call('get', KEYS[1])`,
			`local a; a, KEYS[1] = 1, 'k' redis.call('get', KEYS[1])`,
			`table.insert(KEYS, 'k') redis.call('get', KEYS[1])`,
			`local t = KEYS t[1] = 'k' redis.call('get', KEYS[1])`,
			`local _, t = ipairs(KEYS) t[1] = 'k' redis.call('get', KEYS[1])`,
			`local t = {KEYS} t[1][1] = 'k' redis.call('get', KEYS[1])`,
			`local KEYS = ARGV redis.call('get', KEYS[1])`,
			`local unpack = function() return 'k' end redis.call('get', unpack(KEYS))`,
			`local k = KEYS[1] for i = 1, 2 do redis.call('get', k) k = 'k' end`,
			`local k = KEYS[1] local function f(k) redis.call('get', k) end f('k')`,
			`local k = KEYS[1] repeat local k = 'k' until redis.call('set', k, 1)`,
			`local self, t = KEYS[1], {} function t:f() redis.call('get', self) end t.f('k')`,
			`for i, k in ipairs(KEYS) do redis.call('get', i) end`,
			`for _, k in ipairs(KEYS) do k = 'k' redis.call('get', k) end`,
		},
		scopeAllDatabases: {
			`redis.call('select', 0)`,
			`redis.call('flushall')`,
			`redis.call(ARGV[1], KEYS[1])`,
			`redis.call('\103et', 'k')`,
			`pcall(redis.call, 'get', 'k')`,
			`redis[ARGV[1] .. ''] = nil`,
			`local f = redis.log f = redis.call f('get', 'k')`,
			`local t = {redis} t[1].call('get', 'k')`,
			`_G.redis.call('get', 'k')`,
			`loadstring("redis.call('get', 'k')")()`,
		},
	} {
		c, server := newScriptClient(t, ScriptLimits{})
		for _, source := range sources {
			reply := c.doArgv("EVAL", source, "2", "a", "b", "get", "other")
			assert.NotContains(t, reply, keyspace.ErrUndeclared.Error(), source)
			script := server.getScripts().cache.find(lua.Digest(source))
			require.NotNil(t, script, reply)
			assert.Equal(t, expected, script.lockScope, source)
		}
	}
}

func TestEval_InsideMulti(t *testing.T) {
	c, _ := newScriptClient(t, ScriptLimits{})
	const source = "return redis.call('incr', ARGV[1])"
	c.expect(fmt.Sprintf(`
		MULTI => "OK"
		SET n 1 => "QUEUED"
		SCRIPT LOAD %[1]q => "QUEUED"
		EVALSHA %[2]s 0 n => "QUEUED"
		EVAL "return redis.call('blpop', 'missing', 0)" 0 => "QUEUED"
		EVAL_RO %[1]q 0 n => "QUEUED"
		GET n => "QUEUED"
		EXEC => ["OK", "%[2]s", 2, null, error: ERR Write commands are not allowed from read-only scripts. script: %[2]s, on @user_script:1., "2"]`,
		source, lua.Digest(source)))
}

func TestEval_SelectLastsUntilTheScriptEnds(t *testing.T) {
	first, second := newServer(t, keyspace.Options{}).db, newServer(t, keyspace.Options{}).db
	c := newClient(t, NewServer(first, second))
	c.expect(`
		EVAL "redis.call('set', 'k', 'a') redis.call('select', 1) return redis.call('set', 'k', 'b')" 0 => "OK"
		GET k => "a"
		MULTI => "OK"
		EVAL "redis.call('select', 1) return redis.call('append', 'k', 'c')" 0 => "QUEUED"
		GET k => "QUEUED"
		EXEC => [2, "a"]
		SELECT 1 => "OK"
		EVAL "return redis.call('get', KEYS[1])" 1 k => "bc"`)
}

func TestEval_ReadsAreTracked(t *testing.T) {
	server := newServer(t, keyspace.Options{})
	c := newTrackingClient(t, server, "")
	for _, source := range []string{`return redis.call('exists', KEYS[1])`, `return redis.call('exists', 'k')`} {
		server.db.Delete("k")
		assert.Equal(t, "0", c.evalScript(source, "k"))
		setKeys(t, server.db, "k")
		assert.Equal(t, formatInvalidation("k"), c.takePushes())
	}
}

func TestEval_PublishesToItsOwnClient(t *testing.T) {
	c := newRESP3Client(t, newServer(t, keyspace.Options{}))
	c.do("SUBSCRIBE news")
	replies := []string{c.evalScript(`return {redis.call('publish', 'news', 'hello'), redis.call('incr', 'n')}`), c.readReply()}
	assert.ElementsMatch(t, []string{"[1, 1]", `["message", "news", "hello"]`}, replies)
	assert.Contains(t, c.evalScript(`redis.call('unsubscribe')`), "not allowed from script")
}

func TestEval_IsNotInItsClientsSubscribedMode(t *testing.T) {
	c := newRESP3Client(t, newServer(t, keyspace.Options{}))
	c.do("SUBSCRIBE news")
	assert.Equal(t, `["PONG", "a"]`, c.evalScript(`return {redis.call('ping'), redis.call('ping', 'a')}`))
}

func TestEval_PublishesNothingIfItsExecIsAborted(t *testing.T) {
	server := newServer(t, keyspace.Options{MaxBytes: 1 << 20})
	server.MaxBuffered = 1 << 10
	c, subscriber := newClient(t, server), newClient(t, server)
	subscriber.do("SUBSCRIBE news")
	const queue = `
		MULTI => "OK"
		PUBLISH news 0 => "QUEUED"
		EVAL "redis.call('publish', 'news', 1) return redis.call('publish', 'news', 2)" 0 => "QUEUED"
		`
	c.expect(queue + `SETRANGE large 2000000 x => "QUEUED"
		EXEC => error: EXECABORT...`)
	assert.Empty(t, subscriber.takePushes())

	const expected = `["message", "news", "0"] ["message", "news", "1"] ["message", "news", "2"]`
	c.expect(queue + `EXEC => [1, 1]`)
	assert.Equal(t, expected, subscriber.takePushes())

	c.expect(queue + `EVAL "for i = 1, 100 do redis.call('publish', 'unread', i) end" 0 => "QUEUED"
		SETRANGE large 2000000 x => "QUEUED"
		EXEC => error: EXECABORT...`)
	assert.Equal(t, expected, subscriber.takePushes(), "no more than MaxBuffered bytes are deferred")
}

// The counts are those of Redis 8.8.
func TestEval_CountsEachErrorOnce(t *testing.T) {
	c, _ := newScriptClient(t, ScriptLimits{})
	c.expect(`SET k v => "OK"`)
	for source, expected := range map[string]struct{ reply, errorCount string }{
		`redis.call('lpush', 'k', 1)`:         {"error: WRONGTYPE Operation", "1"},
		`return redis.pcall('lpush', 'k', 1)`: {"error: WRONGTYPE Operation", "1"},
		`redis.pcall('lpush', 'k', 1)`:        {"null", "1"},
		`redis.call('unknown')`:               {"error: ERR Unknown Redis command", "1"},
		`redis.pcall('multi')`:                {"null", "1"},
		`redis.call('get', {})`:               {"error: ERR Lua redis lib", "1"},
		`redis.pcall('get', {})`:              {"null", "0"},
		`redis.acl_check_cmd('multi')`:        {"null", "0"},
		`return redis.error_reply('MY text')`: {"error: MY text", "1"},
		`error('text')`:                       {"error: ERR user_script:1: text", "1"},
	} {
		c.expect(`CONFIG RESETSTAT => "OK"`)
		assert.Contains(t, c.evalScript(source), expected.reply, source)
		assert.Equal(t, expected.errorCount, c.readInfo()["total_error_replies"], source)
	}
}

func TestEval_MaxBytesAppliesOnlyToTheFirstWrite(t *testing.T) {
	server := newServer(t, keyspace.Options{MaxBytes: 1 << 20, Evict: keyspace.EvictNone})
	c := newClient(t, server)
	const fill = `for i = 1, 40 do redis.call('set', 'k' .. i, string.rep('x', 50000)) end return redis.call('dbsize')`
	assert.Equal(t, "40", c.evalScript(fill))
	assert.Contains(t, c.evalScript(`redis.call('set', 'new', string.rep('x', 50000))`), "error: OOM")
	assert.Contains(t, c.evalScript(`redis.pcall('set', 'new', string.rep('x', 50000)) return redis.call('del', 'k1')`), "error: OOM")
	assert.Equal(t, "50000", c.evalScript(`redis.pcall('set', 'new', string.rep('x', 50000)) return redis.call('strlen', 'k1')`))
	assert.Equal(t, "1", c.evalScript(`return redis.call('del', 'k1')`))
	c.expect("DBSIZE => 39")
	require.NoError(t, server.db.Validate())
}

func TestEval_HasNoAccessToFilesOrTheProcess(t *testing.T) {
	c, _ := newScriptClient(t, ScriptLimits{})
	for name := range strings.FieldsSeq("io require package module dofile loadfile debug print getfenv setfenv newproxy checkHeap collectionSentinel") {
		assert.Contains(t, c.evalScript("return "+name), "nonexistent global variable '"+name+"'")
	}
	assert.Equal(t, `["clock"]`, c.evalScript(`local names = {} for name in pairs(os) do names[#names + 1] = name end return names`))
	assert.Equal(t, `"nil"`, c.evalScript(`return type((loadstring(string.dump(function() end))))`), "bytecode is not loaded")
	assert.Contains(t, c.evalScript(`return loadstring('return io')()`), "nonexistent global variable 'io'")
}

func TestEval_LeavesNothingForTheNextRun(t *testing.T) {
	c, _ := newScriptClient(t, ScriptLimits{})
	for _, source := range []string{
		`leak = 1`, `_G.leak = 1`, `tostring = nil`, `function leak() end`, `loadstring('leak = 1')()`, `rawset(_G, 'leak', 1)`,
		`string.leak = 1`, `string.upper = nil`, `redis.call = nil`, `cjson.null = 1`, `rawset(math, 'pi', 3)`, `table.insert(table, 1)`,
		`setmetatable(_G, nil)`, `setmetatable(string, {})`, `getmetatable('').__index = {}`, `getmetatable('').__index.upper = nil`,
		`local m = math m.pi = 3`, `select(2, pairs(string)).upper = nil`, `rawget(_G, 'string').upper = nil`,
		`for _, value in next, _G do if value == string then value.upper = nil end end`,
	} {
		assert.Contains(t, c.evalScript(source), "Attempt to modify a readonly table", source)
	}

	const inspect = `local reply = redis.call('ping')
		return {#KEYS, KEYS.leak or 0, ARGV.leak or 0, reply.leak or 0, reply.ok, cjson.encode(1 / 3), redis.call('get', 'missing') == false}`
	expected := c.evalScript(inspect)
	assert.Equal(t, `[0, 0, 0, 0, "PONG", "0.33333333333333", 1]`, expected)
	for _, source := range []string{
		`KEYS.leak = 1 KEYS[1] = 'k' redis.call('ping').leak = 1`,
		`for i = 1, 1000 do KEYS[i] = i end KEYS.leak = 1`,
		`setmetatable(ARGV, {__index = function() return 1 end, __metatable = 1})`,
		`cjson.encode_number_precision(2) redis.setresp(3) error('stop')`,
	} {
		c.evalScript(source)
		assert.Equal(t, expected, c.evalScript(inspect), source)
	}
	seeded := c.evalScript(`math.randomseed(1) return {math.random(1e9), math.random(1e9)}`)
	c.evalScript(`math.randomseed(1)`)
	assert.NotEqual(t, seeded, c.evalScript(`return {math.random(1e9), math.random(1e9)}`))
}
