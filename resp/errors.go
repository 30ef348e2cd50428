package resp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A replyError is an error as a client sees it, starting with its code.
type replyError string

func (e replyError) Error() string { return string(e) }

func errorf(format string, args ...any) error {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = truncateQuoted(text, len(text))
		}
	}
	return replyError(fmt.Sprintf(format, args...))
}

// The texts that several commands share.
const (
	errSyntax         replyError = "ERR syntax error"
	errNotInteger     replyError = "ERR value is not an integer or out of range"
	errNotFloat       replyError = "ERR value is not a valid float"
	errNotPositive    replyError = "ERR value is out of range, must be positive"
	errNotFinite      replyError = "ERR increment would produce NaN or Infinity"
	errNumKeys        replyError = "ERR numkeys should be greater than 0"
	errTimeoutRange   replyError = "ERR timeout is out of range"
	errResultTooLarge replyError = "ERR value is out of range: the reply would pass 512 MiB"
)

// errorReplies map to Redis's usual text for each error of the Go API.
var errorReplies = []struct {
	cause error
	text  replyError
}{
	{keyspace.ErrWrongType, "WRONGTYPE Operation against a key holding the wrong kind of value"},
	{keyspace.ErrNoKey, "ERR no such key"},
	{keyspace.ErrFull, errOutOfMemory},
	{keyspace.ErrSetDeadlines, "ERR operation not supported on a set with member expirations"},
	{object.ErrNotInteger, errNotInteger},
	{object.ErrNotFloat, errNotFloat},
	{object.ErrOverflow, "ERR increment or decrement would overflow"},
	{object.ErrNaN, "ERR resulting score is not a number (NaN)"},
	{object.ErrIndex, "ERR index out of range"},
	{object.ErrTooLarge, "ERR string exceeds maximum allowed size (proto-max-bulk-len)"},
}

func formatError(err error) string {
	if text, ok := errors.AsType[replyError](err); ok {
		return string(text)
	}
	for _, w := range errorReplies {
		if errors.Is(err, w.cause) {
			return string(w.text)
		}
	}
	return "ERR " + err.Error()
}

// mapError replaces the call's error, if it is cause, where Redis has a text of
// its own for this command.
func (c *commandContext) mapError(cause, text error) {
	if errors.Is(c.err, cause) {
		c.err = text
	}
}

func newArityError(name string) error {
	if slices.ContainsFunc(registeredCommands[vectorSetGroup], func(cmd command) bool { return cmd.name == name }) {
		name = strings.ToUpper(name) // as Redis's module registers them
	}
	return errorf("ERR wrong number of arguments for '%s' command", name)
}

// unsupportedCommands gives the reason for each Redis command that is not supported.
var unsupportedCommands = func() map[string]string {
	reasons := map[string]string{}
	for reason, names := range map[string]string{
		"minium has no functions; use EVAL, or Atomic in Go":        "fcall fcall_ro function",
		"minium has no debugger for scripts":                        "script|debug",
		"minium has no replication":                                 "failover psync replconf replicaof role slaveof sync wait waitaof xidmprecord",
		"minium has no cluster":                                     "asking migrate readonly readwrite restore-asking trimslots",
		"minium binds each number to a keyspace that Go code holds": "swapdb",
		"minium has one user; see Server.Password":                  "acl",
		"minium keeps no access statistics for a key":               "hotkeys object|freq object|idletime",
		"minium is a library, which the embedding program manages":  "bgrewriteaof debug latency module monitor shutdown",
		"minium lets no client pause another":                       "client|pause client|unpause",
		"minium replies to every command":                           "client|reply",
		"minium has no configuration file":                          "config|rewrite",
		"minium uses Go's heap; see INFO memory":                    "memory|doctor memory|malloc-stats memory|purge memory|stats",
		"minium has no flags for keys; use COMMAND GETKEYS":         "command|getkeysandflags",
		"minium has none of Redis's own demos and self-tests":       "lolwut pfdebug pfselftest",
	} {
		for name := range strings.FieldsSeq(names) {
			reasons[name] = reason
		}
	}
	return reasons
}()

// maxQuoted bounds the client's text in the error for an unknown command, as in Redis.
const maxQuoted = 128

// truncateQuoted returns what an error quotes of text. As in Redis, it ends at a NUL.
func truncateQuoted(text string, length int) string {
	text, _, _ = strings.Cut(text[:min(len(text), length)], "\x00")
	return text
}

func newUnknownCommandError(argv []string) error {
	name := truncateQuoted(argv[0], maxQuoted)
	if strings.EqualFold(name, "cluster") { // by this text clients tell a server from a cluster
		return replyError("ERR This instance has cluster support disabled")
	}
	if reason, ok := unsupportedCommands[strings.ToLower(name)]; ok {
		return errorf("ERR unknown command '%s': %s", name, reason)
	}
	if len(argv) == 1 {
		return errorf("ERR unknown command '%s'", name)
	}
	var quoted []byte
	for _, word := range argv[1:] {
		if len(quoted) < maxQuoted {
			quoted = fmt.Appendf(quoted, "'%s' ", truncateQuoted(word, maxQuoted-len(quoted)))
		}
	}
	return errorf("ERR unknown command '%s', with args beginning with: %s", name, quoted)
}

func newUnknownSubcommandError(container, name string) error {
	name = truncateQuoted(name, maxQuoted)
	if reason, ok := unsupportedCommands[container+"|"+strings.ToLower(name)]; ok {
		return errorf("ERR unknown subcommand '%s': %s", name, reason)
	}
	return errorf("ERR unknown subcommand '%s'. Try %s HELP.", name, strings.ToUpper(container))
}

const errOutOfMemory = "OOM command not allowed when used memory > 'maxmemory'. Raise it (Options.MaxBytes), " +
	"or let more keys be evicted with 'maxmemory-policy' (Options.Evict)."
