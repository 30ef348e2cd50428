package resp

import (
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("sorted-set", zsetAlgebraCommands) }

var zsetAlgebraCommands = []command{
	{"zdiff", -3, read, noKeys.withCountedKeys(1, 1), "ZSet.Diff", "O(n log n)", zdiff},
	{"zdiffstore", -4, grow, oneKey.withCountedKeys(2, 1), "ZSet.StoreDiff", "O(n log n)", zdiffstore},
	{"zinter", -3, read, noKeys.withCountedKeys(1, 1), "ZSet.Intersect", "O(smallest × keys + result log result)", zcombine(keyspace.ZSet.Intersect)},
	{"zintercard", -3, read, noKeys.withCountedKeys(1, 1), "ZSet.IntersectLen", "O(smallest × keys)", zintercard},
	{"zinterstore", -4, grow, oneKey.withCountedKeys(2, 1), "ZSet.StoreIntersect", "O(smallest × keys + result log result)", zstore(keyspace.ZSet.StoreIntersect)},
	{"zunion", -3, read, noKeys.withCountedKeys(1, 1), "ZSet.Union", "O(n log n)", zcombine(keyspace.ZSet.Union)},
	{"zunionstore", -4, grow, oneKey.withCountedKeys(2, 1), "ZSet.StoreUnion", "O(n log n)", zstore(keyspace.ZSet.StoreUnion)},
}

var aggregates = map[string]object.Aggregate{
	"sum": object.AggregateSum, "min": object.AggregateMin, "max": object.AggregateMax, "count": object.AggregateCount,
}

// readSourceKeys reads a number of keys, and the keys.
func (c *commandContext) readSourceKeys() []string {
	n := c.readInt()
	if n < 1 {
		c.fail(errorf("ERR at least 1 input key is needed for '%s' command", c.command.name))
	}
	return c.readArgs(n, errSyntax)
}

// readCombineOptions reads how to combine the scores of n sources.
func (c *commandContext) readCombineOptions(n int) (how object.Combine, withScores bool) {
	for c.hasArgs() {
		switch option := c.readOption(); {
		case option == "weights" && len(c.args) >= n:
			how.Weights = make([]float64, n)
			for i := range n {
				how.Weights[i] = c.readScoreOr(replyError("ERR weight value is not a float"))
			}
		case option == "aggregate":
			var known bool
			how.Aggregate, known = aggregates[c.readOption()]
			c.check(known, errSyntax)
		case option == "withscores" && c.command.hasFlag(read):
			withScores = true
		default:
			c.fail(errSyntax)
		}
	}
	return how, withScores
}

func zcombine(combine func(keyspace.ZSet, object.Combine, ...string) ([]object.Scored, error)) func(*commandContext) {
	return func(c *commandContext) {
		keys := c.readSourceKeys()
		if how, withScores := c.readCombineOptions(len(keys)); c.finishArgs() {
			entries, err := combine(c.db.ZSet(keys[0]), how, keys[1:]...)
			c.replyScored(entries, err, withScores)
		}
	}
}

func zstore(store func(keyspace.ZSet, object.Combine, ...string) (int, error)) func(*commandContext) {
	return func(c *commandContext) {
		destination, keys := c.readZSetKey(), c.readSourceKeys()
		if how, _ := c.readCombineOptions(len(keys)); c.finishArgs() {
			c.replyInt(store(destination, how, keys...))
		}
	}
}

func zdiff(c *commandContext) {
	keys, withScores := c.readSourceKeys(), false
	for c.accept("withscores") {
		withScores = true
	}
	if c.finishArgs() {
		entries, err := c.db.ZSet(keys[0]).Diff(keys[1:]...)
		c.replyScored(entries, err, withScores)
	}
}

func zdiffstore(c *commandContext) {
	if destination, keys := c.readZSetKey(), c.readSourceKeys(); c.finishArgs() {
		c.replyInt(destination.StoreDiff(keys...))
	}
}

func zintercard(c *commandContext) {
	if keys, limit := c.readSourceKeys(), c.readLimit(0); c.finishArgs() {
		c.replyInt(c.db.ZSet(keys[0]).IntersectLen(limit, keys[1:]...))
	}
}
