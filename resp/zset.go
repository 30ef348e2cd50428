package resp

import "github.com/minium/minium/object"

func init() { register("sorted-set", zsetCommands) }

var zsetCommands = []command{
	{"bzmpop", -5, write | blocking, noKeys.withCountedKeys(2, 1), "DB.WaitPopZSets", "O(keys + log n + count)", zsetPops.waitPopMany},
	{"bzpopmax", -3, write | blocking | fast, keysBeforeTimeout, "ZSet.WaitPop DB.WaitPopZSets", "O(keys + log n)", zsetPops.waitPopOne(object.Back)},
	{"bzpopmin", -3, write | blocking | fast, keysBeforeTimeout, "ZSet.WaitPop DB.WaitPopZSets", "O(keys + log n)", zsetPops.waitPopOne(object.Front)},
	{"zadd", -4, grow | fast, oneKey, "ZSet.Add ZSet.AddEach ZSet.IncrIf", "O(log n) for each", zadd},
	{"zcard", 2, read | fast, oneKey, "ZSet.Len", "O(1)", func(c *commandContext) { c.replyInt(c.readZSetKey().Len()) }},
	{"zincrby", 4, grow | fast, oneKey, "ZSet.IncrBy", "O(log n)", zincrby},
	{"zmpop", -4, write, noKeys.withCountedKeys(1, 1), "DB.PopZSets", "O(keys + log n + count)", zsetPops.popMany},
	{"zmscore", -3, read | fast, oneKey, "ZSet.ScoreEach", "O(1) for each", zmscore},
	{"zpopmax", -2, write | fast, oneKey, "ZSet.PopMax ZSet.PopN", "O(log n + count)", zpop(object.Back)},
	{"zpopmin", -2, write | fast, oneKey, "ZSet.PopMin ZSet.PopN", "O(log n + count)", zpop(object.Front)},
	{"zrandmember", -2, read, oneKey, "ZSet.Random ZSet.Sample ZSet.Draw", "O(log n) for each", zrandmember},
	{"zrank", -3, read | fast, oneKey, "ZSet.Rank ZSet.Standing", "O(log n)", zrank(object.Front)},
	{"zrem", -3, write | fast, oneKey, "ZSet.Remove", "O(log n) for each", func(c *commandContext) { c.replyInt(c.readZSetKey().Remove(c.readRest()...)) }},
	{"zrevrank", -3, read | fast, oneKey, "ZSet.Standing", "O(log n)", zrank(object.Back)},
	{"zscan", -3, read, oneKey, "ZSet.Scan ZSet.All", "O(count)", zscan},
	{"zscore", 3, read | fast, oneKey, "ZSet.Score", "O(1)", func(c *commandContext) { c.replyScore(c.readZSetKey().Score(c.readArg())) }},
}

type zaddOptions struct {
	when               object.When
	changed, increment bool
}

// readZaddOptions reads the options of ZADD, which end at the first score.
func (c *commandContext) readZaddOptions() (o zaddOptions) {
	for ; c.hasArgs(); c.readArg() {
		switch option := c.toLower(c.args[0]); {
		case option == "ch":
			o.changed = true
		case option == "incr":
			o.increment = true
		case parseCondition(option) != object.Always:
			o.when |= parseCondition(option)
		default:
			return o
		}
	}
	return o
}

const errBothConditions replyError = "ERR XX and NX options at the same time are not compatible"

func zadd(c *commandContext) {
	const both = object.IfAbsent | object.IfPresent
	zset, options := c.readZSetKey(), c.readZaddOptions()
	c.check(len(c.args) > 0 && len(c.args)%2 == 0, errSyntax)
	c.check(options.when&both != both, errBothConditions)
	c.check(objectOps.CheckWhen(options.when) == nil, replyError("ERR GT, LT, and/or NX options at the same time are not compatible"))
	c.check(!options.increment || len(c.args) == 2, replyError("ERR INCR option supports a single increment-element pair"))
	entries := make([]object.Scored, 0, 4)
	for c.hasArgs() {
		entries = append(entries, object.Scored{Score: c.readScore(), Member: c.readArg()})
	}
	switch {
	case !c.finishArgs():
	case options.increment:
		c.replyScore(zset.IncrIf(options.when, entries[0].Member, entries[0].Score))
	default:
		added, updated, err := zset.AddEach(options.when, entries...)
		if options.changed {
			added += updated
		}
		c.replyInt(added, err)
	}
}

func zincrby(c *commandContext) {
	zset := c.readZSetKey()
	c.check(c.readZaddOptions() == zaddOptions{}, errSyntax) // Redis reads it as ZADD INCR
	if delta, member := c.readScore(), c.readArg(); c.finishArgs() {
		score, err := zset.IncrBy(member, delta)
		c.replyScore(score, err == nil, err)
	}
}

func zmscore(c *commandContext) {
	scores, err := c.readZSetKey().ScoreEach(c.readRest()...)
	c.fail(err)
	putArray(c, scores, c.putScore)
}

func zpop(end object.End) func(*commandContext) {
	return func(c *commandContext) {
		zset := c.readZSetKey()
		if c.hasArgs() {
			if count := c.readIntAtLeast(0, errNotPositive); c.finishArgs() {
				entries, err := zset.PopN(end, count)
				c.replyScored(entries, err, true)
			}
		} else if entry, ok, err := zset.Pop(end); ok {
			c.out.Array(2)
			c.putScored(entry)
		} else {
			c.replyStrings(nil, err)
		}
	}
}

func zrandmember(c *commandContext) {
	if zset := c.readZSetKey(); c.hasArgs() {
		entries, withScores := sampleElements(c, zset, "withscores")
		c.replyScored(entries, nil, withScores)
	} else {
		entry, ok, err := zset.Random()
		c.replyFound(entry.Member, ok, err)
	}
}

func zrank(from object.End) func(*commandContext) {
	return func(c *commandContext) {
		c.checkArity(len(c.args) <= 3)
		zset, member, withScore := c.readZSetKey(), c.readArg(), c.accept("withscore")
		if !c.finishArgs() {
			return
		}
		standing, ok, err := zset.Standing(member)
		rank := standing.Rank
		if from == object.Back {
			rank = standing.ReverseRank
		}
		c.fail(err)
		switch {
		case ok && withScore:
			c.out.Array(2)
			c.putInt(rank)
			c.out.Score(standing.Score)
		case ok:
			c.putInt(rank)
		case withScore:
			c.out.NullArray()
		default:
			c.out.Null()
		}
	}
}

func (c *commandContext) replyScored(entries []object.Scored, err error, withScores bool) {
	c.fail(err)
	if withScores {
		putPairs(c, entries, c.putScored)
	} else {
		putArray(c, entries, func(entry object.Scored) { c.out.String(entry.Member) })
	}
}
