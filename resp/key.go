package resp

import (
	"math"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("generic", keyCommands) }

var keyCommands = []command{
	{"copy", -3, grow, twoKeys, "Key.Copy Key.CopyTo", "O(n)", copyKey},
	{"del", -2, write, variadicKeys, "Key.Delete DB.Delete", "O(1) for each", del},
	{"exists", -2, read | fast, variadicKeys, "Key.Exists DB.Exists", "O(1) for each", func(c *commandContext) { c.putInt(c.db.Exists(c.readRest()...)) }},
	{"expire", -3, write | fast, oneKey, "Key.Expire Key.ExpireIf", "O(1)", expire(seconds)},
	{"expireat", -3, write | fast, oneKey, "Key.ExpireAt Key.ExpireIf", "O(1)", expire(unixSeconds)},
	{"expiretime", 2, read | fast, oneKey, "Key.Deadline", "O(1)", ttl(unixSeconds)},
	{"keys", 2, read | wholeKeyspace, noKeys, "DB.Keys", "O(keys)", keys},
	{"move", 3, write | fast, oneKey, "Key.MoveTo", "O(n)", moveKey},
	{"object", -2, 0, noKeys, "", "", nil},
	{"object|encoding", 3, read, subcommandKey, "Key.Encoding", "O(1)", objectEncoding},
	{"object|help", 2, 0, noKeys, "", "O(1)", help},
	{"object|refcount", 3, read, subcommandKey, "Key.Exists", "O(1)", objectRefcount},
	{"persist", 2, write | fast, oneKey, "Key.Persist", "O(1)", func(c *commandContext) { c.putBool(c.readKey().Persist()) }},
	{"pexpire", -3, write | fast, oneKey, "Key.Expire Key.ExpireIf", "O(1)", expire(millis)},
	{"pexpireat", -3, write | fast, oneKey, "Key.ExpireAt Key.ExpireIf", "O(1)", expire(unixMillis)},
	{"pexpiretime", 2, read | fast, oneKey, "Key.Deadline", "O(1)", ttl(unixMillis)},
	{"pttl", 2, read | fast, oneKey, "Key.TTL", "O(1)", ttl(millis)},
	{"randomkey", 1, read | wholeKeyspace, noKeys, "DB.RandomKey", "O(1)", randomkey},
	{"rename", 3, write, twoKeys, "Key.Rename", "O(1)", func(c *commandContext) { c.replyOK(c.readKey().Rename(c.readArg())) }},
	{"renamenx", 3, write | fast, twoKeys, "Key.RenameIf", "O(1)", func(c *commandContext) { c.replyBool(c.readKey().RenameIf(c.readArg(), object.IfAbsent)) }},
	{"scan", -2, read | wholeKeyspace, noKeys, "DB.Scan DB.All", "O(count)", scan},
	{"sort", -2, grow | hasKeyPattern, sortKeys, "Key.Sort List.StoreSort", "O(n log n)", sort},
	{"sort_ro", -2, read | hasKeyPattern, sortKeys, "Key.Sort", "O(n log n)", sort},
	{"touch", -2, read | fast, variadicKeys, "Key.Touch DB.Touch", "O(1) for each", func(c *commandContext) { c.putInt(c.db.Touch(c.readRest()...)) }},
	{"ttl", 2, read | fast, oneKey, "Key.TTL", "O(1)", ttl(seconds)},
	{"type", 2, read | fast, oneKey, "Key.Type", "O(1)", func(c *commandContext) { c.out.Status(c.readKey().Type().String()) }},
	{"unlink", -2, write | fast, variadicKeys, "Key.Delete DB.Delete", "O(1) for each", del},
}

func del(c *commandContext) { c.putInt(c.db.Delete(c.readRest()...)) }

func randomkey(c *commandContext) {
	key, ok := c.db.RandomKey()
	c.replyFound(key, ok, nil)
}

func expire(unit timeUnit) func(*commandContext) {
	return func(c *commandContext) {
		key, expiry, when := c.readKey(), c.makeExpiry(c.readInt64(), unit, math.MaxInt64), object.Always
		for _, arg := range c.readRest() {
			condition := parseCondition(c.toLower(arg))
			when |= condition
			if condition == object.Always {
				c.fail(errorf("ERR Unsupported option %s", arg))
			}
		}
		c.check(when&object.IfAbsent == 0 || when == object.IfAbsent, replyError("ERR NX and XX, GT or LT options at the same time are not compatible"))
		c.check(objectOps.CheckWhen(when) == nil, replyError("ERR GT and LT options at the same time are not compatible"))
		if c.finishArgs() {
			c.replyBool(key.ExpireIf(expiry, when))
		}
	}
}

func ttl(unit timeUnit) func(*commandContext) {
	return func(c *commandContext) {
		const roundToNearest = 500
		now := c.db.Now()
		deadline, exists := c.readKey().Deadline()
		c.putDeadline(deadline, exists, now, unit, roundToNearest)
	}
}

func objectEncoding(c *commandContext) {
	encoding, ok := c.readKey().Encoding()
	c.replyFound(string(encoding), ok, nil)
}

// objectRefcount always counts one, because no two keys share a value.
func objectRefcount(c *commandContext) {
	if c.readKey().Exists() {
		c.out.Int(1)
	} else {
		c.out.Null()
	}
}

var sortKeys = keySpec{first: 1, last: 1, step: 1, movable: func(argv []string) []string {
	p := parser{args: argv[2:]}
	if _, destination := p.readSortOptions(); destination.OK {
		return []string{destination.Value}
	}
	return nil
}}

func (p *parser) readSortOptions() (options keyspace.SortOptions, destination object.Optional[string]) {
	for p.hasArgs() {
		switch option := p.readOption(); option {
		case "asc", "desc":
			options.Descending = option == "desc"
		case "alpha":
			options.Alpha = true
		case "by":
			options.By = p.readArg()
			options.Unsorted = options.Unsorted || !strings.Contains(options.By, "*")
		case "get":
			options.Get = append(options.Get, p.readArg())
		case "limit":
			p.check(len(p.args) >= 2, errSyntax)
			offset, count := p.readInt(), p.readInt()
			options.Offset, options.Count = max(offset, 0), object.Optional[int]{Value: max(count, 0), OK: count >= 0}
		case "store":
			destination = object.Some(p.readArg())
		default:
			p.fail(errSyntax)
		}
	}
	return options, destination
}

func sort(c *commandContext) {
	source := c.readArg()
	options, destination := c.readSortOptions()
	c.check(!destination.OK || c.command.hasFlag(write), errSyntax)
	switch {
	case !c.finishArgs():
	case destination.OK:
		c.replyInt(c.db.List(destination.Value).StoreSort(source, options))
	default:
		c.replyOptionals(c.db.Key(source).Sort(options))
	}
	c.mapError(object.ErrNotFloat, replyError("ERR One or more scores can't be converted into double"))
	c.mapError(object.ErrTooLarge, errResultTooLarge)
}
