package resp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/resp/internal/memconn"
	"github.com/minium/minium/resp/internal/wire"
)

// A commandContext is the state that a handler uses: the arguments, the keyspace and the
// reply. A connection has one, and uses it for each command in turn.
//
// A handler that fails need not undo what it wrote: an error replaces it.
type commandContext struct {
	parser
	command *commandEntry
	argv    []string       // the whole command
	db      keyspace.Scope // the DB, or the Tx of an EXEC
	out     *wire.Writer
	scratch wire.Scratch // for a value on its way to out

	recentCommands [32]*commandEntry // a cache that is faster than the table, by [hashCommandName]

	server    *Server
	conn      *memconn.Conn
	client    client
	waitState *waitState // set while the command runs on its own goroutine

	inExec                bool           // in any transaction: see [commandContext.runAtomically]
	isImplicitTransaction bool           // which the client has not asked for
	isInScript            bool           // so out is the script's, and has its protocol
	transactions          []*keyspace.Tx // by database; nil for one that is not locked
	outbox                outbox

	// Other clients read these two, and the client's ID, addresses and connectedAt.
	blocked          atomic.Pointer[blockedCommand]
	status           clientStatus // under the connection's lock
	isStatusStale    bool
	isRecentlyActive *atomic.Bool
}

// A client is the state that persists between commands.
type client struct {
	id                    int64
	address, localAddress string
	connectedAt           time.Time

	name, library, libraryVersion string

	database   int
	watches    map[int]*keyspace.Watch // by database
	multi      *transaction            // nil unless MULTI is open
	subscriber subscriber
	tracker    *tracker                   // nil unless tracking is on
	fieldsets  map[string]object.Fieldset // of HIMPORT, by name

	needsAuth, isClosing, noEvict, noTouch bool
	hasCachingOverride                     bool // CLIENT CACHING applies to the next command
}

// Run implements [memconn.Session].
func (c *commandContext) Run(argv []string, out *wire.Writer) (outcome memconn.Outcome) {
	c.out = out
	switch {
	case !c.resolveCommand(argv), (c.client.needsAuth || c.inSubscribedMode()) && !c.checkMode():
		c.reject()
	case c.client.multi != nil && !c.command.hasFlag(immediate):
		c.enqueue()
	default:
		isDataCommand := c.command.hasFlag(read | write)
		if !isDataCommand {
			c.isStatusStale = true
		}
		if (!isDataCommand || c.client.tracker != nil) && c.server.feed.isActive.Load() {
			c.server.drainEvents() // so that no reply overtakes the effects of an earlier write
			c.flushPushes()
		}
		c.executeWithStats()
		if c.err != nil && errors.Is(c.err, errMustWait) {
			outcome.Wait = c.retryBlocking(cloneArgv(argv))
		}
	}
	if c.client.hasCachingOverride && outcome.Wait == nil {
		c.expireCachingOverride()
	}
	c.argv, c.args = nil, nil // they would keep the client's buffer alive
	outcome.Close = c.client.isClosing
	return outcome
}

// MayBlock implements [memconn.Session].
func (c *commandContext) MayBlock() bool {
	for _, db := range c.server.databases {
		if db.HasOpenAtomic() {
			return true
		}
	}
	return false
}

// End implements [memconn.Session].
func (c *commandContext) End() {
	c.releaseResources()
	c.server.clients.remove(c)
}

// releaseResources removes the client from everything that it has registered with.
func (c *commandContext) releaseResources() {
	c.endTransaction()
	c.stopTracking()
	if c.client.subscriber.topicCount > 0 {
		c.server.broker.unsubscribeAll(&c.client.subscriber)
		c.server.updateEventFeed()
	}
}

// resolveCommand makes argv the current command, and reports whether it can run.
func (c *commandContext) resolveCommand(argv []string) bool {
	name := argv[0]
	recent := &c.recentCommands[hashCommandName(name)%uint(len(c.recentCommands))]
	if e := *recent; e != nil && len(e.name) == len(name) && strings.EqualFold(e.name, name) && e.acceptsArity(len(argv)) {
		c.argv, c.command, c.args, c.err = argv, e, argv[1:], nil
		return true
	}
	c.argv, c.command = argv, c.server.commands.resolveCommand(argv, &c.parser)
	if c.err == nil && c.command.subcommands == nil && len(c.command.name) == len(name) { // which excludes subcommands
		*recent = c.command
	}
	return c.err == nil
}

func hashCommandName(name string) uint {
	if name == "" {
		return 0
	}
	return uint(len(name)) + 3*uint(name[0]) + 5*uint(name[len(name)/2])
}

// execute runs the handler, and leaves one reply unless the command must wait or
// its client has disconnected.
func (c *commandContext) execute() {
	start := c.out.Len()
	if c.client.noTouch || c.server.feed.isActive.Load() {
		c.runObserved()
	} else {
		c.command.run(c)
	}
	if c.err != nil {
		c.out.Truncate(start)
		if !errors.Is(c.err, errMustWait) && !errors.Is(c.err, context.Canceled) {
			c.putError()
		}
	}
}

// reject answers a command that cannot run, which aborts an open transaction.
func (c *commandContext) reject() {
	c.isStatusStale = true
	if c.command != nil {
		c.server.stats[c.command.id].rejected.Add(1)
	}
	switch {
	case c.command != nil && c.command.name == "exec":
		c.endTransaction()
		c.err = errorf("EXECABORT Transaction discarded because of: %s", strings.TrimPrefix(c.err.Error(), "ERR "))
	case c.client.multi != nil:
		c.client.multi = &transaction{aborted: true}
	}
	c.putError()
}

// cloneArgv copies a borrowed command, in two allocations.
func cloneArgv(argv []string) []string {
	text := strings.Join(argv, " ")
	if len(argv) == 1 {
		text = strings.Clone(text)
	}
	argv = slices.Clone(argv)
	for i, word := range argv {
		argv[i], text = text[:len(word)], text[min(len(word)+1, len(text)):]
	}
	return argv
}

// These read a key, and return its handle.

func (c *commandContext) readKey() keyspace.Key      { return c.db.Key(c.readArg()) }
func (c *commandContext) readStrKey() keyspace.Str   { return c.db.Str(c.readArg()) }
func (c *commandContext) readHashKey() keyspace.Hash { return c.db.Hash(c.readArg()) }
func (c *commandContext) readListKey() keyspace.List { return c.db.List(c.readArg()) }
func (c *commandContext) readSetKey() keyspace.Set   { return c.db.Set(c.readArg()) }
func (c *commandContext) readZSetKey() keyspace.ZSet { return c.db.ZSet(c.readArg()) }

// readPairs reads all the remaining arguments, which are names and values.
func (c *commandContext) readPairs() []string {
	c.checkArity(len(c.args)%2 == 0)
	return c.readRest()
}

// checkArity is for a rule on the number of arguments that the table cannot state.
func (c *commandContext) checkArity(ok bool) {
	if !ok {
		c.fail(newArityError(c.command.name))
	}
}

// ignoreErrorIfKeyMissing clears an error in the arguments if the command's key is missing, for
// the commands in which Redis looks for the key first.
func (c *commandContext) ignoreErrorIfKeyMissing() bool {
	if c.err == nil || c.db.Key(c.argv[1]).Exists() {
		return false
	}
	c.err = nil
	return true
}
