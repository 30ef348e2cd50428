package resp

import (
	"context"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("list", listCommands) }

var listCommands = []command{
	{"blmove", 6, grow | blocking, twoKeys, "List.WaitMove", "O(1)", func(c *commandContext) {
		c.waitMove(c.readArg(), c.readArg(), c.readListEnd(), c.readListEnd(), c.readTimeout())
	}},
	{"blmpop", -5, write | blocking, noKeys.withCountedKeys(2, 1), "DB.WaitPopLists", "O(keys + count)", listPops.waitPopMany},
	{"blpop", -3, write | blocking, keysBeforeTimeout, "List.WaitPop DB.WaitPopLists", "O(keys)", listPops.waitPopOne(object.Front)},
	{"brpop", -3, write | blocking, keysBeforeTimeout, "List.WaitPop DB.WaitPopLists", "O(keys)", listPops.waitPopOne(object.Back)},
	{"brpoplpush", 4, grow | blocking, twoKeys, "List.WaitMove", "O(1)", func(c *commandContext) {
		c.waitMove(c.readArg(), c.readArg(), object.Back, object.Front, c.readTimeout())
	}},
	{"lindex", 3, read, oneKey, "List.Get List.AppendValue", "O(log n)", lindex},
	{"linsert", 5, grow, oneKey, "List.Insert", "O(n)", linsert},
	{"llen", 2, read | fast, oneKey, "List.Len", "O(1)", func(c *commandContext) { c.replyInt(c.readListKey().Len()) }},
	{"lmove", 5, grow, twoKeys, "List.Move", "O(1)", lmove},
	{"lmpop", -4, write, noKeys.withCountedKeys(1, 1), "DB.PopLists", "O(keys + count)", listPops.popMany},
	{"lpop", -2, write | fast, oneKey, "List.PopFront List.PopN", "O(count)", pop(object.Front)},
	{"lpos", -3, read, oneKey, "List.Index List.Indexes", "O(n)", lpos},
	{"lpush", -3, grow | fast, oneKey, "List.PushFront", "O(1) for each", func(c *commandContext) { c.replyInt(c.readListKey().PushFront(c.readRest()...)) }},
	{"lpushx", -3, grow | fast, oneKey, "List.PushIfPresent", "O(1) for each", func(c *commandContext) { c.replyInt(c.readListKey().PushIfPresent(object.Front, c.readRest()...)) }},
	{"lrange", 4, read, oneKey, "List.Range", "O(log n + result)", lrange},
	{"lrem", 4, write, oneKey, "List.Remove List.RemoveN", "O(n)", lrem},
	{"lset", 4, grow, oneKey, "List.Set", "O(log n)", lset},
	{"ltrim", 4, write, oneKey, "List.Trim", "O(removed)", ltrim},
	{"rpop", -2, write | fast, oneKey, "List.PopBack List.PopN", "O(count)", pop(object.Back)},
	{"rpoplpush", 3, grow, twoKeys, "List.Move", "O(1)", func(c *commandContext) { c.replyFound(c.readListKey().Move(object.Back, c.readArg(), object.Front)) }},
	{"rpush", -3, grow | fast, oneKey, "List.PushBack", "O(1) for each", func(c *commandContext) { c.replyInt(c.readListKey().PushBack(c.readRest()...)) }},
	{"rpushx", -3, grow | fast, oneKey, "List.PushIfPresent", "O(1) for each", func(c *commandContext) { c.replyInt(c.readListKey().PushIfPresent(object.Back, c.readRest()...)) }},
}

// readEnd reads one of the two keywords for a collection's ends.
func (c *commandContext) readEnd(front, back string) object.End {
	if c.readEither(front, back) {
		return object.Front
	}
	return object.Back
}

func (c *commandContext) readListEnd() object.End { return c.readEnd("left", "right") }

func pop(end object.End) func(*commandContext) {
	return func(c *commandContext) {
		list := c.readListKey()
		if !c.hasArgs() {
			c.replyFound(list.Pop(end))
			return
		}
		c.checkArity(len(c.args) == 1)
		count := c.readIntAtLeast(0, errNotPositive)
		if !c.finishArgs() {
			return
		}
		values, err := list.PopN(end, count)
		if len(values) > 0 || err != nil || count == 0 && c.db.Key(c.argv[1]).Exists() {
			c.replyStrings(values, err)
		} else {
			c.out.NullArray()
		}
	}
}

func lmove(c *commandContext) {
	if list, destination, from, to := c.readListKey(), c.readArg(), c.readListEnd(), c.readListEnd(); c.finishArgs() {
		c.replyFound(list.Move(from, destination, to))
	}
}

func (c *commandContext) waitMove(source, destination string, from, to object.End, timeout time.Duration) {
	if !c.finishArgs() {
		return
	}
	var value string
	served := c.runBlocking(timeout, func(ctx context.Context, db keyspace.Scope) (err error) {
		value, err = db.List(source).WaitMove(ctx, from, destination, to)
		return err
	})
	if served || c.inExec {
		c.replyFound(value, served, nil)
	} else {
		c.out.NullArray()
	}
}

func lindex(c *commandContext) {
	if list, index := c.readListKey(), c.readInt(); c.ignoreErrorIfKeyMissing() {
		c.out.Null()
	} else if c.finishArgs() {
		c.replyScratch(list.AppendValue(c.scratch.Get(), index))
	}
}

func linsert(c *commandContext) {
	if list, side, pivot, value := c.readListKey(), c.readEnd("before", "after"), c.readArg(), c.readArg(); c.finishArgs() {
		length, found, err := list.Insert(side, pivot, value)
		if !found && length > 0 {
			length = -1
		}
		c.replyInt(length, err)
	}
}

func lpos(c *commandContext) {
	list, value := c.readListKey(), c.readArg()
	search, many := object.Search{Count: 1}, false
	for c.hasArgs() {
		switch c.readOption() {
		case "rank":
			rank := c.readSignedCount()
			c.check(rank != 0, replyError("ERR RANK can't be zero: use 1 to start from the first match, "+
				"2 from the second ... or use negative to start from the end of the list"))
			search.From, search.Skip = getEndForSign(rank), max(rank, -rank)-1
		case "count":
			search.Count, many = c.readIntAtLeast(0, replyError("ERR COUNT can't be negative")), true
		case "maxlen":
			search.Within = c.readIntAtLeast(0, replyError("ERR MAXLEN can't be negative"))
		default:
			c.fail(errSyntax)
		}
	}
	if !c.finishArgs() {
		return
	}
	indexes, err := list.Indexes(value, search)
	c.fail(err)
	switch {
	case many:
		putArray(c, indexes, c.putInt)
	case len(indexes) > 0:
		c.putInt(indexes[0])
	default:
		c.out.Null()
	}
}

// getEndForSign returns the end from which a count works: a negative one, the back.
func getEndForSign(count int) object.End {
	if count < 0 {
		return object.Back
	}
	return object.Front
}

func lrange(c *commandContext) {
	if list, start, stop := c.readListKey(), c.readInt(), c.readInt(); c.finishArgs() {
		c.replyStrings(list.Range(start, stop))
	}
}

func lrem(c *commandContext) {
	switch list, count, value := c.readListKey(), c.readSignedCount(), c.readArg(); {
	case !c.finishArgs():
	case count == 0:
		c.replyInt(list.Remove(value))
	default:
		c.replyInt(list.RemoveN(getEndForSign(count), max(count, -count), value))
	}
}

func lset(c *commandContext) {
	if list, index, value := c.readListKey(), c.readInt(), c.readArg(); c.finishArgs() {
		c.replyOK(list.Set(index, value))
	}
}

func ltrim(c *commandContext) {
	if list, start, stop := c.readListKey(), c.readInt(), c.readInt(); c.finishArgs() {
		_, err := list.Trim(start, stop)
		c.replyOK(err)
	}
}
