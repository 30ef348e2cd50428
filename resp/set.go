package resp

import "github.com/minium/minium/keyspace"

func init() { register("set", setCommands) }

var setCommands = []command{
	{"sadd", -3, grow | fast, oneKey, "Set.Add", "O(1) for each", func(c *commandContext) { c.replyInt(c.readSetKey().Add(c.readRest()...)) }},
	{"scard", 2, read | fast, oneKey, "Set.Len", "O(1)", func(c *commandContext) { c.replyInt(c.readSetKey().Len()) }},
	{"sdiff", -2, read, variadicKeys, "Set.Diff", "O(all members)", func(c *commandContext) { c.replySet(c.readSetKey().Diff(c.readRest()...)) }},
	{"sdiffcard", -3, read, noKeys.withCountedKeys(1, 1), "Set.DiffLen", "O(all members)", countSets(keyspace.Set.DiffLen, nil)},
	{"sdiffstore", -3, grow, variadicKeys, "Set.StoreDiff", "O(all members)", func(c *commandContext) { c.replyInt(c.readSetKey().StoreDiff(c.readRest()...)) }},
	{"sinter", -2, read, variadicKeys, "Set.Intersect", "O(smallest × keys)", func(c *commandContext) { c.replySet(c.readSetKey().Intersect(c.readRest()...)) }},
	{"sintercard", -3, read, noKeys.withCountedKeys(1, 1), "Set.IntersectLen", "O(smallest × keys)", countSets(keyspace.Set.IntersectLen, nil)},
	{"sinterstore", -3, grow, variadicKeys, "Set.StoreIntersect", "O(smallest × keys)", func(c *commandContext) { c.replyInt(c.readSetKey().StoreIntersect(c.readRest()...)) }},
	{"sismember", 3, read | fast, oneKey, "Set.Has", "O(1)", func(c *commandContext) { c.replyBool(c.readSetKey().Has(c.readArg())) }},
	{"smembers", 2, read, oneKey, "Set.Members", "O(n)", func(c *commandContext) { c.replySet(c.readSetKey().Members()) }},
	{"smismember", -3, read | fast, oneKey, "Set.HasEach", "O(1) for each", smismember},
	{"smove", 4, write | fast, twoKeys, "Set.Move", "O(1)", func(c *commandContext) { c.replyBool(c.readSetKey().Move(c.readArg(), c.readArg())) }},
	{"spop", -2, write | fast, oneKey, "Set.Pop Set.PopN", "O(count)", spop},
	{"srandmember", -2, read, oneKey, "Set.Random Set.Sample Set.Draw", "O(count)", srandmember},
	{"srem", -3, write | fast, oneKey, "Set.Remove", "O(1) for each", func(c *commandContext) { c.replyInt(c.readSetKey().Remove(c.readRest()...)) }},
	{"sscan", -3, read, oneKey, "Set.Scan Set.All", "O(count)", sscan},
	{"sunion", -2, read, variadicKeys, "Set.Union", "O(all members)", func(c *commandContext) { c.replySet(c.readSetKey().Union(c.readRest()...)) }},
	{"sunioncard", -3, read, noKeys.withCountedKeys(1, 1), "Set.UnionLen Set.EstimateUnionLen", "O(all members)", countSets(keyspace.Set.UnionLen, keyspace.Set.EstimateUnionLen)},
	{"sunionstore", -3, grow, variadicKeys, "Set.StoreUnion", "O(all members)", func(c *commandContext) { c.replyInt(c.readSetKey().StoreUnion(c.readRest()...)) }},
}

func smismember(c *commandContext) {
	found, err := c.readSetKey().HasEach(c.readRest()...)
	c.fail(err)
	putArray(c, found, c.putBool)
}

func spop(c *commandContext) {
	if set := c.readSetKey(); !c.hasArgs() {
		c.replyFound(set.Pop())
	} else if count := c.readIntAtLeast(0, errNotPositive); c.finishArgs() {
		c.replySet(set.PopN(count))
	}
}

func srandmember(c *commandContext) {
	if set := c.readSetKey(); c.hasArgs() {
		members, _ := sampleElements(c, set, "")
		c.replyStrings(members, nil)
	} else {
		c.replyFound(set.Random())
	}
}

// A setCounter counts the result of an operation on sets, up to a limit.
type setCounter func(first keyspace.Set, limit int, others ...string) (int, error)

// countSets is SINTERCARD, SUNIONCARD and SDIFFCARD. Approximate is nil without APPROX.
func countSets(exact, approximate setCounter) func(*commandContext) {
	return func(c *commandContext) {
		keys := c.readArgs(c.readIntAtLeast(1, errNumKeys), replyError("ERR Number of keys can't be greater than number of args"))
		count, limit := exact, c.readLimit(0)
		for approximate != nil && c.accept("approx") {
			count, limit = approximate, c.readLimit(limit)
		}
		if c.finishArgs() {
			c.replyInt(count(c.db.Set(keys[0]), limit, keys[1:]...))
		}
	}
}

// readLimit reads any number of LIMIT options, and returns the last, or else limit.
func (c *commandContext) readLimit(limit int) int {
	for c.accept("limit") {
		limit = c.readIntAtLeast(0, errNegativeLimit)
	}
	return limit
}

const errNegativeLimit replyError = "ERR LIMIT can't be negative"
