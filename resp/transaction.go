package resp

import (
	"errors"
	"slices"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp/internal/wire"
)

func init() { register("transactions", transactionCommands) }

var transactionCommands = []command{
	{"discard", 1, fast | immediate, noKeys, "", "O(1)", discard},
	{"exec", 1, immediate, noKeys, "DB.Atomic DB.AtomicAll Watch.Atomic keyspace.AtomicAcross", "that of its commands", exec},
	{"multi", 1, fast | immediate, noKeys, "DB.Atomic", "O(1)", multi},
	{"unwatch", 1, fast, noKeys, "Watch.Close", "O(1) for each", unwatch},
	{"watch", -2, fast | immediate, variadicKeys, "DB.Watch Watch.Add", "O(1) for each", watch},
}

// A transaction is the commands since MULTI, and the keys that they will need.
type transaction struct {
	commands [][]string
	plan     lockPlan
	bytes    int64
	aborted  bool // a command was rejected, so none will run
}

func multi(c *commandContext) {
	c.check(c.client.multi == nil, replyError("ERR MULTI calls can not be nested"))
	if c.finishArgs() {
		c.client.multi = &transaction{plan: c.newLockPlan()}
		c.replyOK(nil)
	}
}

func (c *commandContext) enqueue() {
	const argOverhead = 16
	t := c.client.multi
	for _, word := range c.argv {
		t.bytes += int64(len(word)) + argOverhead
	}
	c.check(!c.command.hasFlag(noMulti), replyError("ERR Command not allowed inside a transaction"))
	c.check(t.bytes <= wire.MaxCommand, replyError("ERR the transaction is past the limit of 1 GiB"))
	if c.err != nil {
		c.reject()
		return
	}
	if !t.aborted {
		argv := cloneArgv(c.argv)
		t.commands = append(t.commands, argv)
		t.plan.addCommand(c.command, argv)
	}
	c.isStatusStale = true
	c.out.Status("QUEUED")
}

func exec(c *commandContext) {
	t := c.client.multi
	if t == nil {
		c.fail(replyError("ERR EXEC without MULTI"))
		return
	}
	defer c.endTransaction()
	if t.aborted {
		c.fail(replyError("EXECABORT Transaction discarded because of previous errors."))
		return
	}
	for database, watch := range c.client.watches {
		t.plan.include(database).Watch = watch
	}
	start, database := c.out.Len(), c.client.database
	// Any other error than these two is in the reply of the command that caused it.
	switch err := c.runAtomically(t.plan.locks, func() { c.runAll(t) }); {
	case errors.Is(err, keyspace.ErrChanged):
		c.out.NullArray()
	case errors.Is(err, keyspace.ErrFull): // which comes before the first change
		c.out.Truncate(start)
		c.selectDatabase(database)
		c.err = replyError("EXECABORT Transaction discarded because of: " + errOutOfMemory)
	}
}

// runAll runs every command, even once their replies are too long to keep. It stops only if
// the first write is refused for lack of memory.
func (c *commandContext) runAll(t *transaction) {
	defer func(exec *commandEntry) { c.command, c.outbox = exec, outbox{} }(c.command)
	c.outbox.isDeferring = slices.ContainsFunc(t.plan.locks, func(l keyspace.Locks) bool { return l.DB.MaxBytes() != 0 })
	start, overflowed := c.out.Len(), false
	c.out.Array(len(t.commands))
	for _, argv := range t.commands {
		if c.out.Len()-start > c.server.maxBuffered() {
			c.out.Truncate(start)
			overflowed = true
		}
		c.resolveCommand(argv)
		c.executeWithStats()
		if errors.Is(c.transactions[c.client.database].Err(), keyspace.ErrFull) {
			return
		}
	}
	c.flushOutbox()
	c.err = nil
	c.check(!overflowed, replyError("ERR the transaction ran in full, but its replies passed Server.MaxBuffered and are lost"))
}

func discard(c *commandContext) {
	c.check(c.client.multi != nil, replyError("ERR DISCARD without MULTI"))
	if c.finishArgs() {
		c.endTransaction()
		c.replyOK(nil)
	}
}

func (c *commandContext) endTransaction() {
	c.client.multi = nil
	c.closeWatches()
}

func (c *commandContext) closeWatches() {
	for _, watch := range c.client.watches {
		watch.Close()
	}
	clear(c.client.watches)
}

func watch(c *commandContext) {
	keys := c.readRest()
	c.check(c.client.multi == nil, replyError("ERR WATCH inside MULTI is not allowed"))
	if !c.finishArgs() {
		return
	}
	if c.client.watches == nil {
		c.client.watches = map[int]*keyspace.Watch{}
	}
	database := slices.Index(c.server.databases, c.selectedDB()) // a keyspace may have two numbers
	if c.client.watches[database] == nil {
		c.client.watches[database] = c.selectedDB().Watch()
	}
	c.client.watches[database].Add(keys...)
	c.replyOK(nil)
}

func unwatch(c *commandContext) {
	c.closeWatches()
	c.replyOK(nil)
}
