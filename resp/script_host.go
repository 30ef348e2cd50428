package resp

import (
	"errors"
	"slices"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp/internal/lua"
	"github.com/minium/minium/resp/internal/wire"
)

// getScriptFlags returns the flags that say what a script may do with a command. They are
// derived, so that a new command of a connection or a transaction is refused by default.
func getScriptFlags(group, name string) commandFlags {
	switch {
	case name == "publish", name == "spublish", name == "pfcount":
		return sideEffect
	case name == "echo", name == "ping", name == "select", strings.HasSuffix(name, "|help"):
		return 0
	case group == "connection", group == "transactions", group == "scripting",
		strings.HasPrefix(name, "config|"), strings.HasSuffix(name, "subscribe"), name == "save", name == "bgsave":
		return noScript
	}
	return 0
}

// A scriptHost runs the commands of one script on its client's call, inside its transaction.
type scriptHost struct {
	*commandContext
	isReadOnly bool
}

// Resolve implements [lua.Host].
func (h *scriptHost) Resolve(argv []string) (isWrite bool, err error) {
	switch isValid := h.resolveCommand(argv); {
	case h.command == nil:
		return false, lua.ErrUnknownCommand
	case !isValid:
		err = lua.ErrArity
	case h.command.hasFlag(noScript):
		err = replyError("ERR This Redis command is not allowed from script")
	case h.isReadOnly && h.command.hasFlag(write|sideEffect):
		err = replyError("ERR Write commands are not allowed from read-only scripts.")
	default:
		return h.command.hasFlag(write | sideEffect), nil
	}
	return false, err
}

// Reject implements [lua.Host].
func (h *scriptHost) Reject(err error) {
	if h.command != nil {
		h.server.stats[h.command.id].rejected.Add(1)
	}
	h.server.errorStats.add(err.Error())
}

// Execute implements [lua.Host].
func (h *scriptHost) Execute(reply *wire.Writer) {
	h.out = reply
	h.executeWithStats()
	// After ErrFull a transaction refuses every write, even those whose methods return no error.
	isFull := func(tx *keyspace.Tx) bool { return tx != nil && errors.Is(tx.Err(), keyspace.ErrFull) }
	if h.command.hasFlag(write) && slices.ContainsFunc(h.transactions, isFull) {
		reply.Truncate(0)
		reply.Error(errOutOfMemory)
	}
}
