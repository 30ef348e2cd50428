package resp

import (
	"context"
	"math"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() {
	register("list", listMoveCommands)
	register("sorted-set", zsetMoveCommands)
}

var listMoveCommands = []command{
	{"blmovem", -6, grow | blocking, twoKeys, "List.WaitMoveN", "O(count)", blmovem},
	{"lmovem", -5, grow, twoKeys, "List.MoveN", "O(count)", lmovem},
}

var zsetMoveCommands = []command{
	{"bzmove", -5, grow | blocking, twoKeys, "ZSet.WaitMoveN", "O(log n) for each", bzmove},
	{"zmove", -4, grow, twoKeys, "ZSet.MoveN ZSet.MoveRange", "O(log n) for each", zmove},
	{"zmovemember", -6, grow, twoKeys, "ZSet.MoveMembers", "O(log n) for each", zmovemember},
}

// readListMoveOptions reads [COUNT | EXACTLY count OBO | BULK].
func (c *commandContext) readListMoveOptions() (count int, options object.MoveOptions) {
	if !c.hasArgs() {
		return 1, options
	}
	c.check(len(c.args) == 3, errSyntax)
	options.Exactly = c.readEither("exactly", "count")
	count = c.readIntAtLeast(1, errPopCount)
	options.KeepOrder = c.readEither("bulk", "obo")
	return count, options
}

func lmovem(c *commandContext) {
	list, destination, from, to := c.readListKey(), c.readArg(), c.readListEnd(), c.readListEnd()
	if count, options := c.readListMoveOptions(); c.finishArgs() {
		moved, err := list.MoveN(from, destination, to, count, options)
		c.fail(err)
		putMoved(c, moved, c.out.String)
	}
}

func blmovem(c *commandContext) {
	source, destination, from, to, timeout := c.readArg(), c.readArg(), c.readListEnd(), c.readListEnd(), c.readTimeout()
	if count, options := c.readListMoveOptions(); c.finishArgs() {
		var moved []string
		c.runBlocking(timeout, func(ctx context.Context, db keyspace.Scope) (err error) {
			moved, err = db.List(source).WaitMoveN(ctx, from, destination, to, count, options)
			return err
		})
		putMoved(c, moved, c.out.String)
	}
}

func zmove(c *commandContext) {
	zset, destination := c.readZSetKey(), c.readArg()
	if c.accept("byscore") {
		c.checkArity(len(c.args) >= 2)
		if r, count := c.parseRange(byScore, c.readArg(), c.readArg()), c.readPopCount(math.MaxInt); c.finishArgs() {
			c.replyMovedMembers(zset.MoveRange(destination, r.Limit(0, count)))
		}
	} else if from, count := c.readEnd("min", "max"), c.readPopCount(1); c.finishArgs() {
		c.replyMovedMembers(zset.MoveN(from, destination, count))
	}
}

func bzmove(c *commandContext) {
	if source, destination, from, timeout, count := c.readArg(), c.readArg(), c.readEnd("min", "max"), c.readTimeout(), c.readPopCount(1); c.finishArgs() {
		var moved []object.Scored
		c.runBlocking(timeout, func(ctx context.Context, db keyspace.Scope) (err error) {
			moved, err = db.ZSet(source).WaitMoveN(ctx, from, destination, count)
			return err
		})
		c.replyMovedMembers(moved, nil)
	}
}

func zmovemember(c *commandContext) {
	zset, destination, when := c.readZSetKey(), c.readArg(), object.Always
	for c.hasArgs() && !c.accept("members") {
		condition := parseCondition(c.readOption())
		c.check(condition == object.IfAbsent || condition == object.IfPresent, errSyntax)
		when |= condition
	}
	c.check(c.hasArgs(), errSyntax)
	c.check(when != object.IfAbsent|object.IfPresent, errBothConditions)
	count := c.readIntAtLeast(1, replyError("ERR Number of members must be a positive integer"))
	if members := c.readArgs(count, replyError("ERR The `num-members` parameter must match the number of arguments")); c.finishArgs() {
		c.replyMovedMembers(zset.MoveMembers(destination, when, members...))
	}
}

// replyMovedMembers nests each member with its score, in RESP2 too.
func (c *commandContext) replyMovedMembers(moved []object.Scored, err error) {
	c.fail(err)
	putMoved(c, moved, func(entry object.Scored) {
		c.out.Array(2)
		c.putScored(entry)
	})
}

func putMoved[T any](c *commandContext, moved []T, put func(T)) {
	if len(moved) == 0 {
		c.out.NullArray()
	} else {
		putArray(c, moved, put)
	}
}
