package resp

import (
	"math"
	"strings"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/object"
)

func init() { register("sorted-set", zsetRangeCommands) }

var zsetRangeCommands = []command{
	{"zcount", 4, read | fast, oneKey, "ZSet.Count", "O(log n)", zcount(byScore)},
	{"zlexcount", 4, read | fast, oneKey, "ZSet.Count", "O(log n)", zcount(byMember)},
	{"zrange", -4, read, oneKey, "ZSet.Range", "O(log n + result)", zrange(rangeForm{hasModeOptions: true})},
	{"zrangebylex", -4, read, oneKey, "ZSet.Range", "O(log n + result)", zrange(rangeForm{by: byMember})},
	{"zrangebyscore", -4, read, oneKey, "ZSet.Range", "O(log n + result)", zrange(rangeForm{by: byScore})},
	{"zrangestore", -5, grow, twoKeys, "ZSet.StoreRange", "O(log n + result)", zrangestore},
	{"zremrangebylex", 4, write, oneKey, "ZSet.RemoveRange", "O(log n + removed)", zremrange(byMember)},
	{"zremrangebyrank", 4, write, oneKey, "ZSet.RemoveRange", "O(log n + removed)", zremrange(byRank)},
	{"zremrangebyscore", 4, write, oneKey, "ZSet.RemoveRange", "O(log n + removed)", zremrange(byScore)},
	{"zrevrange", -4, read, oneKey, "ZSet.Range", "O(log n + result)", zrange(rangeForm{reverse: true})},
	{"zrevrangebylex", -4, read, oneKey, "ZSet.Range", "O(log n + result)", zrange(rangeForm{by: byMember, reverse: true})},
	{"zrevrangebyscore", -4, read, oneKey, "ZSet.Range", "O(log n + result)", zrange(rangeForm{by: byScore, reverse: true})},
}

// A rangeKind is what the bounds of a range are.
type rangeKind uint8

const (
	byRank rangeKind = iota
	byScore
	byMember
)

// A rangeForm is what a command's name says about its range.
type rangeForm struct {
	by             rangeKind
	reverse        bool
	hasModeOptions bool // options choose the kind and the direction
	isStore        bool
}

func zrange(form rangeForm) func(*commandContext) {
	return func(c *commandContext) {
		zset := c.readZSetKey()
		if r, withScores := c.readRangeWithOptions(form); c.finishArgs() {
			entries, err := zset.Range(r)
			c.replyScored(entries, err, withScores)
		}
	}
}

func zrangestore(c *commandContext) {
	destination, source := c.readZSetKey(), c.readArg()
	if r, _ := c.readRangeWithOptions(rangeForm{hasModeOptions: true, isStore: true}); c.finishArgs() {
		c.replyInt(destination.StoreRange(source, r))
	}
}

func zcount(by rangeKind) func(*commandContext) {
	return func(c *commandContext) {
		if zset, r := c.readZSetKey(), c.parseRange(by, c.readArg(), c.readArg()); c.finishArgs() {
			c.replyInt(zset.Count(r))
		}
	}
}

func zremrange(by rangeKind) func(*commandContext) {
	return func(c *commandContext) {
		if zset, r := c.readZSetKey(), c.parseRange(by, c.readArg(), c.readArg()); c.finishArgs() {
			c.replyInt(zset.RemoveRange(r))
		}
	}
}

func (c *commandContext) readRangeWithOptions(form rangeForm) (r object.Range, withScores bool) {
	first, last := c.readArg(), c.readArg()
	offset, count := 0, -1
	for c.hasArgs() {
		switch option := c.readOption(); {
		case option == "withscores" && !form.isStore:
			withScores = true
		case option == "limit":
			c.check(len(c.args) >= 2, errSyntax)
			offset, count = c.readInt(), c.readInt()
		case option == "rev" && form.hasModeOptions && !form.reverse:
			form.reverse = true
		case option == "byscore" && form.hasModeOptions && form.by == byRank:
			form.by = byScore
		case option == "bylex" && form.hasModeOptions && form.by == byRank:
			form.by = byMember
		default:
			c.fail(errSyntax)
		}
	}
	c.check(form.by != byRank || count == -1, errSyntax+", LIMIT is only supported in combination with either BYSCORE or BYLEX")
	c.check(form.by != byMember || !withScores, errSyntax+", WITHSCORES not supported in combination with BYLEX")

	if form.reverse && form.by != byRank {
		first, last = last, first
	}
	r = c.parseRange(form.by, first, last)
	if form.reverse {
		r = r.Reverse()
	}
	switch {
	case form.by == byRank:
	case offset < 0:
		r = r.Limit(0, 0)
	case count < 0:
		r = r.Limit(offset, math.MaxInt)
	default:
		r = r.Limit(offset, count)
	}
	return r, withScores
}

func (c *commandContext) parseRange(by rangeKind, low, high string) (r object.Range) {
	switch by {
	case byRank:
		start, startOK := number.ParseInt(low)
		stop, stopOK := number.ParseInt(high)
		c.check(startOK && stopOK, errNotInteger)
		return object.ByRank(clampInt(start), clampInt(stop))
	case byScore:
		lowest, lowOK := number.ParseScoreBound(strings.TrimPrefix(low, "("))
		highest, highOK := number.ParseScoreBound(strings.TrimPrefix(high, "("))
		c.check(lowOK && highOK, replyError("ERR min or max is not a float"))
		r = object.ByScore(lowest, highest)
	case byMember:
		r = c.parseMemberRange(low, high)
	}
	if strings.HasPrefix(low, "(") {
		r = r.ExcludeMin()
	}
	if strings.HasPrefix(high, "(") {
		r = r.ExcludeMax()
	}
	return r
}

// parseMemberRange reads bounds that are "[" or "(" and a member, or else "-" or "+"
// for below and above all members.
func (c *commandContext) parseMemberRange(low, high string) object.Range {
	valid := func(bound string) bool {
		return bound == "-" || bound == "+" || strings.HasPrefix(bound, "[") || strings.HasPrefix(bound, "(")
	}
	c.check(valid(low) && valid(high), replyError("ERR min or max not valid string range item"))
	switch {
	case c.err != nil || low == "+" || high == "-":
		return object.ByMember("", "").ExcludeMax()
	case high == "+":
		return object.FromMember(low[1:])
	}
	return object.ByMember(low[1:], high[1:])
}
