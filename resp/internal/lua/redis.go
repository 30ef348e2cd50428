package lua

import (
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	lunar "github.com/mmcdole/lunar"

	"github.com/minium/minium/internal/unsafeconv"
)

func (m *machine) newRedisLibrary() *lunar.Table {
	versionNumber := 0
	for part := range strings.SplitSeq(m.engine.redisVersion, ".") {
		versionNumber = versionNumber<<8 | must(strconv.Atoi(part))
	}
	return m.newLibrary(library{
		"call":          callCommand,
		"pcall":         callCommandProtected,
		"acl_check_cmd": checkCommand,
		"error_reply":   newErrorReply,
		"status_reply":  newStatusReply,
		"log":           logMessage,
		"setresp":       setProtocol,
		"sha1hex":       computeDigest,

		// There is no replica and no debugger, so these answer as Redis does without them.
		"set_repl":           checkReplicationFlags,
		"replicate_commands": func(c call) lunar.Outcome { return c.ReturnBool(true) },
		"breakpoint":         func(c call) lunar.Outcome { return c.ReturnBool(false) },
		"debug":              func(c call) lunar.Outcome { return c.Return() },
	}, map[string]any{
		"LOG_DEBUG": 0, "LOG_VERBOSE": 1, "LOG_NOTICE": 2, "LOG_WARNING": 3,
		"REPL_NONE": 0, "REPL_AOF": 1, "REPL_SLAVE": 2, "REPL_REPLICA": 2, "REPL_ALL": 3,
		"REDIS_VERSION": m.engine.redisVersion, "REDIS_VERSION_NUM": versionNumber,
	})
}

func callCommand(c call) lunar.Outcome {
	reply, isError := c.runCommand()
	if isError {
		c.Throw(reply)
	}
	return c.ReturnValue(reply)
}

func callCommandProtected(c call) lunar.Outcome {
	reply, _ := c.runCommand()
	return c.ReturnValue(reply)
}

func (c call) runCommand() (reply lunar.Value, isError bool) {
	if err := c.readCommand(); err != nil {
		return c.newErrorTable(err.Error()).Value(), true
	}
	isWrite, err := c.host.Resolve(c.argv)
	if err != nil {
		c.host.Reject(err)
		return c.newCommandError(err.Error()), true
	}
	if isWrite && !c.phase.CompareAndSwap(phaseReading, phaseWriting) && c.phase.Load() == phaseKilled {
		c.cancel(errKilled)
		c.ThrowError(errKilled)
	}
	c.isInHost = true
	c.host.Execute(&c.replies)
	c.isInHost = false
	clear(c.argv)

	size := c.replies.Len()
	c.requireSize(int64(size))
	c.buffer = slices.Grow(c.buffer[:0], size)[:size]
	c.replies.Drain(c.buffer)
	c.chargedBytes = 0
	reply, _ = c.convertReply(unsafeconv.String(c.buffer))
	return reply, c.buffer[0] == '-'
}

// readCommand sets c.argv to the arguments of the call.
func (c call) readCommand() error {
	c.argv, c.buffer = c.argv[:0], c.buffer[:0]
	for i := range c.ArgumentCount() {
		text, isString := c.String(i)
		if !isString {
			n, isNumber := c.Number(i)
			if !isNumber {
				return replyError("ERR Lua redis lib command arguments must be strings or integers")
			}
			start := len(c.buffer)
			c.buffer = appendDouble(c.buffer, n)
			text = unsafeconv.String(c.buffer[start:])
		}
		c.chargeBytes(len(text))
		c.argv = append(c.argv, text)
	}
	if len(c.argv) == 0 {
		return replyError("ERR Please specify at least one argument for this redis lib call")
	}
	return nil
}

// newErrorTable returns {err = text}. A text of one word gets the code ERR.
func (c call) newErrorTable(text string) *lunar.Table {
	text = truncateAtNUL(text)
	if !strings.Contains(text, " ") {
		text = "ERR " + text
	}
	return c.wrapValue("err", c.newString(strings.TrimRight(text, "\r\n")))
}

// countedErrorField marks the error of a command, under Redis's name for the field.
const countedErrorField = "ignore_error_stats_update"

// newReplyError returns the error of a run that raised or returned value.
func newReplyError(text string, value lunar.Value) error {
	if table, isTable := value.AsTable(); isTable && table.RawGetString(countedErrorField).Truth() {
		return CountedError(text)
	}
	return replyError(text)
}

// newCommandError returns the table that redis.call raises and redis.pcall returns.
func (c call) newCommandError(text string) lunar.Value {
	table := c.newErrorTable(text)
	c.setField(table, lunar.String(countedErrorField), lunar.Bool(true))
	return table.Value()
}

// checkRedisCall raises an error reply unless ok.
func (c call) checkRedisCall(ok bool, text string) {
	if !ok {
		c.Throw(c.newErrorTable(text).Value())
	}
}

// checkCommand allows every command that exists, because there are no ACL users.
func checkCommand(c call) lunar.Outcome {
	if err := c.readCommand(); err != nil {
		c.checkRedisCall(false, err.Error())
	}
	_, err := c.host.Resolve(c.argv)
	c.checkRedisCall(!errors.Is(err, ErrUnknownCommand), "ERR Invalid command passed to redis.acl_check_cmd()")
	c.checkRedisCall(!errors.Is(err, ErrArity), "ERR Wrong number of args for redis.acl_check_cmd()")
	return c.ReturnBool(true)
}

const errReplyArguments = "ERR wrong number or type of arguments"

func newErrorReply(c call) lunar.Outcome {
	text, ok := c.String(0)
	if !ok || c.ArgumentCount() != 1 {
		text = errReplyArguments
	}
	return c.ReturnValue(c.newErrorTable(strings.TrimPrefix(text, "-")).Value())
}

func newStatusReply(c call) lunar.Outcome {
	if c.Kind(0) != lunar.StringKind || c.ArgumentCount() != 1 {
		return c.ReturnValue(c.newErrorTable(errReplyArguments).Value())
	}
	return c.ReturnValue(c.wrapValue("ok", c.getValue(0)).Value())
}

// logMessage logs at the debug level, so that by default a client cannot fill the program's log.
func logMessage(c call) lunar.Outcome {
	levels := [...]string{"debug", "verbose", "notice", "warning"}
	c.checkRedisCall(c.ArgumentCount() >= 2, "ERR redis.log() requires two arguments or more.")
	n, isNumber := c.CoerceNumber(0)
	c.checkRedisCall(isNumber, "ERR First argument must be a number (log level).")
	level := truncateToInt64(n)
	c.checkRedisCall(0 <= level && level < int64(len(levels)), "ERR Invalid log level.")
	if slog.Default().Enabled(c.ctx, slog.LevelDebug) {
		var words []string
		for i := 1; i < c.ArgumentCount(); i++ {
			if word, ok := c.CoerceString(i); ok {
				c.chargeBytes(len(word))
				words = append(words, word)
			}
		}
		slog.Debug("redis.log", "severity", levels[level], "text", strings.Join(words, " "))
	}
	return c.Return()
}

// getRedisInt returns argument 0, or 0 if it is not a number.
func (c call) getRedisInt() int64 {
	n, _ := c.CoerceNumber(0)
	return truncateToInt64(n)
}

func setProtocol(c call) lunar.Outcome {
	c.checkRedisCall(c.ArgumentCount() == 1, "ERR redis.setresp() requires one argument.")
	version := c.getRedisInt()
	c.checkRedisCall(version == 2 || version == 3, "ERR RESP version must be 2 or 3.")
	c.replies.RESP3 = version == 3
	return c.Return()
}

func checkReplicationFlags(c call) lunar.Outcome {
	c.checkRedisCall(c.ArgumentCount() == 1, "ERR redis.set_repl() requires one argument.")
	c.checkRedisCall(c.getRedisInt()&^3 == 0, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	return c.Return()
}

func computeDigest(c call) lunar.Outcome {
	c.checkRedisCall(c.ArgumentCount() == 1, "ERR wrong number of arguments")
	text, _ := c.CoerceString(0)
	return c.ReturnString(Digest(text))
}
