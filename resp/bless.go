package resp

import (
	"math"

	"github.com/minium/minium/keyspace"
)

func init() { register("generic", blessCommands) }

var blessCommands = []command{
	{"bless", -2, 0, noKeys, "", "", nil},
	{"bless|clear", 4, write | fast, subcommandKey, "Key.Unpin Key.SetPinned", "O(1)", setBlessed(false)},
	{"bless|get", 3, read | fast, subcommandKey, "Key.Marks", "O(1)", blessGet},
	{"bless|scan", -4, read | wholeKeyspace, noKeys, "DB.Scan DB.All", "O(count)", blessScan},
	{"bless|set", 4, write | fast, subcommandKey, "Key.Pin Key.SetPinned", "O(1)", setBlessed(true)},
}

// readBlessFlag reads the only flag that there is.
func (c *commandContext) readBlessFlag() { c.check(c.accept("no-evict"), errSyntax) }

func setBlessed(isBlessed bool) func(*commandContext) {
	return func(c *commandContext) {
		key := c.readKey()
		c.readBlessFlag()
		if c.finishArgs() {
			c.replyBool(key.SetPinned(isBlessed))
		}
	}
}

func blessGet(c *commandContext) {
	marks, exists := c.readKey().Marks()
	c.check(exists, keyspace.ErrNoKey)
	var flags []string
	if marks&keyspace.Pinned != 0 {
		flags = []string{"NO-EVICT"}
	}
	c.replyStrings(flags, nil)
}

func blessScan(c *commandContext) {
	const defaultCount = 1024
	cursor, ok := parseCursor(c.readArg())
	c.check(ok, errCursor)
	c.readBlessFlag()
	count := defaultCount
	for len(c.args) > 1 && c.accept("count") {
		count = clampInt(c.readIntBetween(1, math.MaxInt64))
	}
	if c.finishArgs() {
		keys, next := c.db.Scan(cursor, count, keyspace.KeyFilter{Marks: keyspace.Pinned})
		c.putCursor(next)
		c.replyStrings(keys, nil)
	}
}
