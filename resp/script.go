package resp

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp/internal/lua"
)

// The defaults of [ScriptLimits].
const (
	DefaultScriptTimeout     = 5 * time.Second
	DefaultScriptMemoryBytes = 64 << 20
	DefaultScriptSourceBytes = 1 << 20
	DefaultScriptCacheBytes  = 8 << 20
)

// ScriptLimits bound the Lua scripts of a [Server]. A field that is zero or less has
// its default. A script that exceeds a limit ends with an error that it cannot catch.
// As after any error, the writes that it has made remain.
type ScriptLimits struct {
	// Timeout is how long one run may take, once it has its locks.
	Timeout time.Duration

	// MaxMemoryBytes is how much one run may hold: its arguments, its Lua values and its reply.
	MaxMemoryBytes int

	// MaxSourceBytes is the length of the longest script.
	MaxSourceBytes int

	// MaxCacheBytes bounds the script cache, in which a script counts as its source plus
	// 1 KiB. Scripts from EVAL are evicted, least recently used first. Those from SCRIPT
	// LOAD never are, so that command fails when they fill the cache.
	MaxCacheBytes int
}

// scriptState is what the scripts of one server share.
type scriptState struct {
	initialize sync.Once
	engine     *lua.Engine
	cache      scriptCache
}

// getScripts reads Server.Scripts on its first call.
func (s *Server) getScripts() *scriptState {
	s.scripts.initialize.Do(func() {
		s.scripts.cache.maxBytes = cmp.Or(max(s.Scripts.MaxCacheBytes, 0), DefaultScriptCacheBytes)
		s.scripts.engine = lua.NewEngine(lua.Limits{
			Timeout:        cmp.Or(max(s.Scripts.Timeout, 0), DefaultScriptTimeout),
			MaxMemoryBytes: cmp.Or(max(s.Scripts.MaxMemoryBytes, 0), DefaultScriptMemoryBytes),
			MaxSourceBytes: cmp.Or(max(s.Scripts.MaxSourceBytes, 0), DefaultScriptSourceBytes),
		}, redisVersion)
	})
	return &s.scripts
}

func init() { register("scripting", scriptCommands) }

const (
	evalMethods = "DB.Atomic DB.AtomicAll"
	evalCost    = "that of the script"
)

var scriptCommands = []command{
	{"eval", -3, 0, noKeys.withCountedKeys(2, 1), evalMethods, evalCost, eval},
	{"eval_ro", -3, read, noKeys.withCountedKeys(2, 1), evalMethods, evalCost, eval},
	{"evalsha", -3, 0, noKeys.withCountedKeys(2, 1), evalMethods, evalCost, evalsha},
	{"evalsha_ro", -3, read, noKeys.withCountedKeys(2, 1), evalMethods, evalCost, evalsha},
	{"script", -2, 0, noKeys, "", "", nil},
	{"script|exists", -3, 0, noKeys, "", "O(1) for each", scriptExists},
	{"script|flush", -2, 0, noKeys, "", "O(1)", scriptFlush},
	{"script|help", 2, 0, noKeys, "", "O(1)", help},
	{"script|kill", 2, 0, noKeys, "", "O(running scripts)", scriptKill},
	{"script|load", 3, 0, noKeys, "", "O(source)", scriptLoad},
}

const errNoScript replyError = "NOSCRIPT No matching script. Please use EVAL."

// growStack grows a new goroutine's stack to a script's needs in one step. Commands run on the
// client's goroutine, and each doubling costs more than a short script does.
//
//go:noinline
func growStack(clearFrame bool) {
	if clearFrame { // never, so the frame is only reserved
		var frame [8 << 10]byte
		runtime.KeepAlive(&frame)
	}
}

func eval(c *commandContext) {
	growStack(false)
	source := c.readArg()
	keys, args := c.readScriptArguments()
	if !c.finishArgs() {
		return
	}
	if script := c.findOrCompileScript(source); script != nil {
		c.server.getScripts().cache.addEvictable(script)
		c.runScript(script, keys, args)
	}
}

func evalsha(c *commandContext) {
	const digestLength = 40
	growStack(false)
	digest := c.readArg()
	c.check(len(digest) == digestLength, errNoScript)
	keys, args := c.readScriptArguments()
	script := c.server.getScripts().cache.find(digest)
	c.check(script != nil, errNoScript)
	if c.finishArgs() {
		c.runScript(script, keys, args)
	}
}

func (c *commandContext) readScriptArguments() (keys, args []string) {
	keyCount := c.readInt()
	c.check(keyCount >= 0, replyError("ERR Number of keys can't be negative"))
	return c.readArgs(keyCount, replyError("ERR Number of keys can't be greater than number of args")), c.readRest()
}

// findOrCompileScript returns nil if it fails.
func (c *commandContext) findOrCompileScript(source string) *compiledScript {
	scripts := c.server.getScripts()
	if script := scripts.cache.find(lua.Digest(source)); script != nil {
		return script
	}
	script, analysis, err := scripts.engine.Compile(source)
	if err != nil {
		c.fail(replyError(err.Error()))
		return nil
	}
	return &compiledScript{script, c.server.commands.findLockScope(analysis), len(source)}
}

func (c *commandContext) runScript(script *compiledScript, keys, args []string) {
	if c.command.hasFlag(read) && script.HasShebang && !script.NoWrites {
		c.fail(replyError("ERR Can not execute a script with write flag using *_ro command."))
		return
	}
	host := &scriptHost{commandContext: c, isReadOnly: c.command.hasFlag(read) || script.NoWrites}
	var scriptErr error
	run := func() {
		command, argv, out, database := c.command, c.argv, c.out, c.client.database
		c.isInScript = true
		scriptErr = c.server.scripts.engine.Run(script.Script, keys, args, host, out)
		c.isInScript = false
		c.command, c.argv, c.out, c.args, c.err = command, argv, out, nil, nil
		c.selectDatabase(database)
	}
	if c.inExec {
		run()
	} else if err := c.runAtomically(c.getScriptLocks(script.lockScope, keys), run); !errors.Is(err, keyspace.ErrFull) {
		c.fail(err) // the script has had ErrFull as the reply to its write
	}
	if _, isCounted := errors.AsType[lua.CountedError](scriptErr); isCounted {
		c.fail(scriptErr)
	} else if scriptErr != nil {
		c.fail(replyError(scriptErr.Error()))
	}
}

func scriptExists(c *commandContext) {
	cache := &c.server.getScripts().cache
	putArray(c, c.readRest(), func(digest string) { c.putBool(cache.find(digest) != nil) })
}

func scriptFlush(c *commandContext) {
	_ = c.accept("sync") || c.accept("async")
	c.check(!c.hasArgs(), replyError("ERR SCRIPT FLUSH only support SYNC|ASYNC option"))
	if c.finishArgs() {
		c.server.getScripts().cache.flush()
		c.replyOK(nil)
	}
}

func scriptKill(c *commandContext) {
	if err := c.server.getScripts().engine.Kill(); err != nil {
		c.fail(replyError(err.Error()))
	}
	c.replyOK(nil)
}

func scriptLoad(c *commandContext) {
	if script := c.findOrCompileScript(c.readArg()); script != nil {
		c.replyString(script.Digest, c.server.getScripts().cache.addPermanent(script))
	}
}
