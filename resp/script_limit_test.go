package resp

import (
	"fmt"
	"log"
	"log/slog"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/resp/internal/lua"
)

func (c *testClient) requireScriptsWork() {
	require.Equal(c.t, `"OK"`, c.evalScript(`return redis.call('set', 'probe', 1)`))
}

// A sleepingWriter lets a script advance the clock of a synctest bubble, through redis.log.
type sleepingWriter struct{ lastLine string }

func (w *sleepingWriter) Write(line []byte) (int, error) {
	w.lastLine = string(line)
	time.Sleep(time.Second)
	return len(line), nil
}

func TestScriptLimits_Defaults(t *testing.T) {
	var output sleepingWriter
	defer log.SetOutput(log.Writer()) // which slog.SetDefault redirects
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&output, &slog.HandlerOptions{Level: slog.LevelDebug})))
	synctest.Test(t, func(t *testing.T) {
		c, _ := newScriptClient(t, ScriptLimits{Timeout: -1})
		assert.Contains(t, c.evalScript(`while true do redis.log(redis.LOG_NOTICE, 'a', 1) end`), "ScriptLimits.Timeout=5s")
		assert.Contains(t, output.lastLine, `severity=notice text="a 1"`)
		assert.Contains(t, c.evalScript(`return string.rep('x', 2^26 + 1)`), "ScriptLimits.MaxMemoryBytes=67108864")
		var reply string
		for i := range 9 {
			reply = c.doArgv("SCRIPT", "LOAD", fmt.Sprint("--", i, strings.Repeat(" ", 1e6)))
		}
		assert.Contains(t, reply, "ScriptLimits.MaxCacheBytes=8388608")
		c.requireScriptsWork()
	})
}

func TestScriptLimits_Timeout(t *testing.T) {
	c, _ := newScriptClient(t, ScriptLimits{Timeout: 30 * time.Millisecond})
	for _, source := range []string{
		`while true do end`,
		`while true do redis.call('incr', 'n') end`,
		`while true do pcall(function() while true do end end) end`,
		`xpcall(error, function() while true do end end)`,
		`while true do coroutine.resume(coroutine.create(function() while true do end end)) end`,
		`local function f() return f() end f()`,
		`local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(60)`,
		`string.find(string.rep('a', 200), string.rep('a*', 20) .. 'b')`,
		`string.gsub(string.rep('a', 200), string.rep('a*', 20) .. 'b', '')`,
		`table.sort({1, 2}, function() while true do end end)`,
		`load(function() while true do end end)`,
	} {
		assert.Contains(t, c.evalScript(source), "error: ERR the script ran longer than ScriptLimits.Timeout=30ms", source)
		c.expect(`SET probe 1 => "OK"`)
	}
}

func TestScriptLimits_MaxMemoryBytes(t *testing.T) {
	const limit = 2 << 20
	c, _ := newScriptClient(t, ScriptLimits{MaxMemoryBytes: limit, Timeout: time.Minute})
	c.expect("SETRANGE large 3000000 x => 3000001")
	const prelude = `local t, s = {}, string.rep('x', 1e6) local function nest(n) for i = 1, n do t = {t, t, t, t} end return t end `
	for _, source := range []string{
		`for i = 1, 1e9 do t[i] = i end`,
		`local i = 0 while true do i = i + 1 t[-i] = true end`,
		`local i = 0 repeat i = i + 1 t[i] = i until false`,
		`local function f(i) t[i] = i return f(i + 1) end f(1)`,
		`local n = 0 local function f(d) n = n + 1 t[n] = n if d > 0 then f(d - 1) f(d - 1) end end f(60)`,
		`loadstring('local t = {} for i = 1, 1e9 do t[i] = i end')()`,
		`while true do t = {t} end`,
		`while true do pcall(function() while true do table.insert(t, 1) end end) end`,
		`collectgarbage('stop') collectgarbage('setpause\0', 1e9) for i = 1, 1e9 do t[i] = i end`,
		`for i = 1, 1e9 do t[i] = coroutine.create(nest) end`,
		`while true do s = s .. s end`,
		`return #(s` + strings.Repeat("..s", 120) + `)`,
		`return #(s` + strings.Repeat("..(s", 60) + strings.Repeat(")", 61),
		`return #s:rep(1000)`,
		`return #s:gsub('.', s)`,
		`return #s:gsub('.+', ('%0'):rep(1000))`,
		`return #s:gsub('.', {x = s})`,
		`return #s:gsub('.', function() return s end)`,
		`for i = 1, 1000 do t[i] = s end return #table.concat(t)`,
		`for i = 1, 1000 do t[i] = s end return #string.format(('%s'):rep(1000), unpack(t))`,
		`for i = 1, 1000 do t[i] = s end return #struct.pack(('s'):rep(1000), unpack(t))`,
		`for i = 1, 1000 do t[i] = s end return redis.call('rpush', 'list', unpack(t))`,
		`t = {s} return nest(50)`,
		`t = {s} return #cjson.encode(nest(50))`,
		`t = {s} return #cmsgpack.pack(nest(14))`,
		`return #cjson.decode('[' .. ('[],'):rep(1e5) .. '1]')`,
		`return #cmsgpack.unpack('\221\255\255\255\255' .. ('\144'):rep(1e5))`,
		`return #redis.call('get', 'large')`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reply := c.evalScript(prelude + source)
		runtime.ReadMemStats(&after)
		assert.Contains(t, reply, "error: ERR the script needs more memory than ScriptLimits.MaxMemoryBytes=2097152", source)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16*limit), source)
		c.requireScriptsWork()
	}
	assert.Contains(t, c.doArgv("EVAL", "return 1", "0", strings.Repeat("x", limit+1)), "MaxMemoryBytes")
}

// A program with a large heap seldom collects, and until then the interpreter keeps the
// tables that it has shared with Go.
func TestScriptLimits_MaxMemoryBytesDoesNotCountGarbage(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	c, _ := newScriptClient(t, ScriptLimits{MaxMemoryBytes: 2 << 20, Timeout: time.Minute})
	c.expect("SETRANGE k 199999 x => 200000")
	assert.Equal(t, "null", c.evalScript(`for i = 1, 100 do local values = redis.call('mget', 'k') end`))
	for range 100 {
		require.Equal(t, "[]", c.evalScript(`return {hidden = redis.call('get', 'k')}`))
	}
}

func TestEval_RecursionIsAnError(t *testing.T) {
	c, _ := newScriptClient(t, ScriptLimits{Timeout: time.Minute})
	for source, expected := range map[string]string{
		`local function f() return 1 + f() end f()`:                                "stack overflow",
		`local function f() string.gsub('a', 'a', f) end f()`:                      "stack overflow",
		`local t = {} t[1] = t return t`:                                           "reached lua stack limit",
		`local t = {} t[1] = t cjson.encode_max_depth(1e9) return cjson.encode(t)`: "excessive nesting",
		`cjson.decode_max_depth(1e9) cjson.decode(string.rep('[', 1e6))`:           "too many nested",
		`cmsgpack.unpack(string.rep('\145', 1e6))`:                                 "too many nested",
		"return " + strings.Repeat("(", 1e5):                                       "Error compiling script",
	} {
		assert.Contains(t, c.evalScript(source), expected)
		c.requireScriptsWork()
	}
}

func TestScriptLimits_MaxSourceBytes(t *testing.T) {
	c, _ := newScriptClient(t, ScriptLimits{})
	source := "return 1" + strings.Repeat(" ", DefaultScriptSourceBytes-len("return 1"))
	assert.Equal(t, "1", c.evalScript(source))
	const expected = "more than ScriptLimits.MaxSourceBytes=1048576"
	assert.Contains(t, c.evalScript(source+" "), expected)
	assert.Contains(t, c.doArgv("SCRIPT", "LOAD", source+" "), expected)
	assert.Contains(t, c.evalScript(`return select(2, loadstring(string.rep(' ', 2e6)))`), expected)
	assert.Contains(t, c.evalScript(`return select(2, load(function() return string.rep(' ', 1000) end))`), expected)
}

func TestScriptLimits_MaxCacheBytes(t *testing.T) {
	c, _ := newScriptClient(t, ScriptLimits{MaxCacheBytes: 3500}) // three scripts
	formatSource := func(n int) string { return fmt.Sprint("return ", n) }
	listCached := func() (numbers []int) {
		for n := range 8 {
			if c.doArgv("SCRIPT", "EXISTS", lua.Digest(formatSource(n))) == "[1]" {
				numbers = append(numbers, n)
			}
		}
		return numbers
	}
	for _, n := range []int{0, 1, 2, 0, 3} {
		assert.Equal(t, fmt.Sprint(n), c.evalScript(formatSource(n)))
	}
	assert.Equal(t, []int{0, 2, 3}, listCached(), "the least recently used is evicted")

	for _, n := range []int{0, 4, 5, 5} {
		assert.NotContains(t, c.doArgv("SCRIPT", "LOAD", formatSource(n)), "error")
	}
	assert.Contains(t, c.doArgv("SCRIPT", "LOAD", formatSource(6)), "ScriptLimits.MaxCacheBytes=3500")
	assert.Equal(t, "7", c.evalScript(formatSource(7)))
	assert.Equal(t, []int{0, 4, 5}, listCached(), "loaded scripts are never evicted")

	c.expect(`SCRIPT FLUSH => "OK"`)
	assert.NotContains(t, c.doArgv("SCRIPT", "LOAD", formatSource(6)), "error")
	assert.Equal(t, []int{6}, listCached())
}

func TestScriptKill(t *testing.T) {
	// killUntil runs source, and repeats SCRIPT KILL until it replies with expected.
	killUntil := func(t *testing.T, timeout time.Duration, source, expected string) (scriptReply string) {
		c, server := newScriptClient(t, ScriptLimits{Timeout: timeout})
		replies := make(chan string, 1)
		go func() { replies <- newClient(t, server).evalScript(source) }()
		for !strings.HasPrefix(c.do("SCRIPT KILL"), expected) {
			if len(replies) > 0 { // it timed out before this goroutine was scheduled
				<-replies
				go func() { replies <- newClient(t, server).evalScript(source) }()
			}
			time.Sleep(time.Millisecond)
		}
		scriptReply = <-replies
		c.expect("SCRIPT KILL => error: NOTBUSY...")
		c.expect(`SET probe 1 => "OK"`)
		return scriptReply
	}
	assert.Contains(t, killUntil(t, time.Hour, `redis.call('get', 'k') while true do pcall(error) end`, `"OK"`), "Script killed by user")
	assert.Contains(t, killUntil(t, 500*time.Millisecond, `redis.call('set', 'k', 1) while true do end`, "error: UNKILLABLE"), "ScriptLimits.Timeout")
}
