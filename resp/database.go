package resp

import (
	"math"
	"slices"
	"strings"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

const (
	errDatabaseIndex replyError = "ERR DB index is out of range"
	errSameObject    replyError = "ERR source and destination objects are the same"
)

func (c *commandContext) selectedDB() *keyspace.DB { return c.server.databases[c.client.database] }

// selectDatabase needs an index for which [commandContext.readDatabase] has succeeded.
func (c *commandContext) selectDatabase(index int) {
	c.client.database, c.db = index, c.getScope(index)
}

// getScope returns the scope in which the command may use a database. Inside a transaction
// that has not locked it, it fails the command, because locking it now could deadlock.
func (c *commandContext) getScope(index int) keyspace.Scope {
	if c.inExec {
		if tx := c.transactions[index]; tx != nil {
			return tx.Scope
		}
		c.fail(errorf("ERR database %d is not locked by the running script", index))
	}
	return c.server.databases[index].Scope
}

// readDatabase reads the index of a database that the command may use.
func (c *commandContext) readDatabase() (index int) {
	n := c.readIntBetween(math.MinInt32, math.MaxInt32)
	c.check(0 <= n && n < int64(len(c.server.databases)), errDatabaseIndex)
	if c.err != nil {
		return c.client.database
	}
	c.getScope(int(n))
	return int(n)
}

func selectCommand(c *commandContext) {
	if index := c.readDatabase(); c.finishArgs() {
		c.selectDatabase(index)
		c.replyOK(nil)
	}
}

func moveKey(c *commandContext) {
	key, destination := c.readArg(), c.readDatabase()
	c.check(destination != c.client.database, errSameObject)
	if !c.finishArgs() {
		return
	}
	c.runAsOneChange(func() { c.replyBool(c.db.Key(key).MoveTo(c.getScope(destination).Key(key), object.IfAbsent)) })
	c.mapError(object.ErrArgument, errSameObject)
}

func copyKey(c *commandContext) {
	source, name, database, when := c.readKey(), c.readArg(), c.client.database, object.IfAbsent
	for c.hasArgs() {
		if c.readEither("replace", "db") {
			when = object.Always
		} else {
			database = c.readDatabase()
		}
	}
	if c.finishArgs() {
		c.replyBool(source.CopyTo(c.getScope(database).Key(name), when))
		c.mapError(object.ErrArgument, errSameObject)
	}
}

func (c *commandContext) readFlushMode() {
	if c.hasArgs() {
		c.readEither("sync", "async")
	}
}

func flushDatabase(c *commandContext) {
	c.readFlushMode()
	if c.finishArgs() {
		c.db.Flush()
		c.replyOK(nil)
	}
}

func flushAll(c *commandContext) {
	c.readFlushMode()
	for index := range c.server.databases {
		c.getScope(index)
	}
	if !c.finishArgs() {
		return
	}
	c.runAsOneChange(func() {
		for index := range c.server.databases {
			c.getScope(index).Flush()
		}
	})
	c.replyOK(nil)
}

// runAsOneChange runs a command on several databases in a transaction, and dispatches its
// events together, starting with those of the selected database.
func (c *commandContext) runAsOneChange(change func()) {
	batch := func() { c.server.batchEvents(c.client.database, change) }
	if c.inExec {
		batch()
	} else {
		c.fail(c.runAtomically(c.planLocks(), batch))
	}
}

// runAtomically runs fn in a transaction, with c.db, c.transactions and c.inExec set. Locks
// must include the selected database.
func (c *commandContext) runAtomically(locks []keyspace.Locks, fn func()) error {
	return keyspace.AtomicAcross(locks, func(txs []*keyspace.Tx) error {
		for _, db := range c.server.databases {
			var tx *keyspace.Tx
			if i := slices.IndexFunc(locks, func(l keyspace.Locks) bool { return l.DB == db }); i >= 0 {
				tx = txs[i]
			}
			c.transactions = append(c.transactions, tx)
		}
		c.inExec = true
		c.selectDatabase(c.client.database)
		defer func() {
			clear(c.transactions)
			c.transactions, c.inExec = c.transactions[:0], false
			c.selectDatabase(c.client.database)
		}()
		if t := c.client.tracker; t != nil && t.noLoop {
			c.server.setOwnKeys(t, newKeySet(locks))
			defer c.server.setOwnKeys(t, nil)
		}
		fn()
		return nil
	})
}

func (s *Server) lockAllDatabases() []keyspace.Locks {
	locks := make([]keyspace.Locks, len(s.databases))
	for i, db := range s.databases {
		locks[i] = keyspace.Locks{DB: db, AllKeys: true}
	}
	return locks
}

// A lockPlan collects what a sequence of commands must lock.
type lockPlan struct {
	server   *Server
	selected int // after the commands so far
	locks    []keyspace.Locks
}

func (c *commandContext) newLockPlan() lockPlan {
	return lockPlan{c.server, c.client.database, []keyspace.Locks{{DB: c.selectedDB()}}}
}

// planLocks returns what the current command must lock.
func (c *commandContext) planLocks() []keyspace.Locks {
	plan := c.newLockPlan()
	plan.addCommand(c.command, c.argv)
	return plan.locks
}

// include returns the locks of a database. The pointer is valid until the next call.
func (p *lockPlan) include(index int) *keyspace.Locks {
	db := p.server.databases[index]
	i := slices.IndexFunc(p.locks, func(l keyspace.Locks) bool { return l.DB == db })
	if i < 0 {
		i, p.locks = len(p.locks), append(p.locks, keyspace.Locks{DB: db})
	}
	return &p.locks[i]
}

func (p *lockPlan) addCommand(cmd *commandEntry, argv []string) {
	locks := p.include(p.selected)
	locks.Keys = cmd.keys.appendKeys(locks.Keys, argv)
	locks.AllKeys = locks.AllKeys || cmd.usesAnyKey(argv)
	switch {
	case cmd.name == "select":
		if index, ok := p.parseIndex(argv[1]); ok {
			p.selected = index
			p.include(index)
		}
	case cmd.name == "move":
		p.addDestination(argv[2], argv[1])
	case cmd.name == "copy":
		for _, word := range argv[3:] { // only the argument of DB is a number
			p.addDestination(word, argv[2])
		}
	case cmd.name == "flushall", strings.HasPrefix(cmd.name, "eval"), cmd.name == "info" && containsFold(argv[1:], "keysizes"):
		p.locks = p.server.lockAllDatabases()
	}
}

func (p *lockPlan) addDestination(database, key string) {
	if index, ok := p.parseIndex(database); ok {
		locks := p.include(index)
		locks.Keys = append(locks.Keys, key)
	}
}

func (p *lockPlan) parseIndex(word string) (index int, ok bool) {
	n, ok := number.ParseInt(word)
	return clampInt(n), ok && 0 <= n && n < int64(len(p.server.databases))
}

func containsFold(argv []string, word string) bool {
	return slices.ContainsFunc(argv, func(other string) bool { return strings.EqualFold(other, word) })
}
