package resp

import (
	"context"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// popHandlers are the commands that pop from the first of several keys, which lists and
// sorted sets share.
type popHandlers[T any] struct {
	front, back string // the keywords for the ends
	pop         func(keyspace.Scope, object.End, int, ...string) (keyspace.Popped[T], error)
	waitPop     func(keyspace.Scope, context.Context, object.End, int, ...string) (keyspace.Popped[T], error)
	width       int // the number of values that put writes
	put         func(*commandContext, T)
}

var (
	listPops = popHandlers[string]{
		"left", "right", keyspace.Scope.PopLists, keyspace.Scope.WaitPopLists,
		1, func(c *commandContext, value string) { c.out.String(value) },
	}
	zsetPops = popHandlers[object.Scored]{
		"min", "max", keyspace.Scope.PopZSets, keyspace.Scope.WaitPopZSets,
		2, (*commandContext).putScored,
	}
)

// popMany is LMPOP and ZMPOP.
func (p *popHandlers[T]) popMany(c *commandContext) {
	if keys, end, count := p.parse(c); c.finishArgs() {
		popped, err := p.pop(c.db, end, count, keys...)
		c.fail(err)
		p.putMany(c, popped)
	}
}

// waitPopMany is BLMPOP and BZMPOP.
func (p *popHandlers[T]) waitPopMany(c *commandContext) {
	timeout := c.readTimeout()
	if keys, end, count := p.parse(c); c.finishArgs() {
		p.putMany(c, p.runBlocking(c, timeout, end, count, keys))
	}
}

// waitPopOne is BLPOP, BRPOP, BZPOPMIN and BZPOPMAX.
func (p *popHandlers[T]) waitPopOne(end object.End) func(*commandContext) {
	return func(c *commandContext) {
		keys, timeout := c.readArgs(len(c.args)-1, errSyntax), c.readTimeout()
		if !c.finishArgs() {
			return
		}
		if popped := p.runBlocking(c, timeout, end, 1, keys); len(popped.Elements) > 0 {
			c.out.Array(1 + p.width)
			c.out.String(popped.Key)
			p.put(c, popped.Elements[0])
		} else {
			c.out.NullArray()
		}
	}
}

func (p *popHandlers[T]) parse(c *commandContext) (keys []string, end object.End, count int) {
	return c.readArgs(c.readIntAtLeast(1, errNumKeys), errSyntax), c.readEnd(p.front, p.back), c.readPopCount(1)
}

const errPopCount replyError = "ERR count should be greater than 0"

// readPopCount reads [COUNT count].
func (c *commandContext) readPopCount(defaultCount int) int {
	if c.accept("count") {
		return c.readIntAtLeast(1, errPopCount)
	}
	return defaultCount
}

func (p *popHandlers[T]) runBlocking(c *commandContext, timeout time.Duration, end object.End, count int, keys []string) (popped keyspace.Popped[T]) {
	c.runBlocking(timeout, func(ctx context.Context, db keyspace.Scope) (err error) {
		popped, err = p.waitPop(db, ctx, end, count, keys...)
		return err
	})
	return popped
}

func (p *popHandlers[T]) putMany(c *commandContext, popped keyspace.Popped[T]) {
	if len(popped.Elements) == 0 {
		c.out.NullArray()
		return
	}
	c.out.Array(2)
	c.out.String(popped.Key)
	putArray(c, popped.Elements, func(element T) {
		if p.width > 1 {
			c.out.Array(p.width)
		}
		p.put(c, element)
	})
}
