package resp

import (
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/object"
)

func init() {
	register("set", buildExpiryCommands("s", "Set", membersBlock, (*commandContext).readSetKey))
	register("set", []command{{"saddex", -5, grow | fast, oneKey, "Set.AddEx", "O(log n) for each", saddex}})
	register("sorted-set", buildExpiryCommands("z", "ZSet", membersBlock, (*commandContext).readZSetKey))
	register("sorted-set", []command{{"zaddex", -6, grow | fast, oneKey, "ZSet.AddEx", "O(log n) for each", zaddex}})
}

func saddex(c *commandContext) {
	set := c.readSetKey()
	if expiry, when, members := membersBlock.readTimedWrite(c, 1); c.finishArgs() {
		c.replyBool(set.AddEx(expiry, when, members...))
	}
}

// zaddex takes a score before each member, as ZADD does.
func zaddex(c *commandContext) {
	zset := c.readZSetKey()
	expiry, when, pairs := membersBlock.readTimedWrite(c, 2)
	entries := make([]object.Scored, len(pairs)/2)
	for i := range entries {
		score, ok := number.ParseScore(pairs[2*i])
		c.check(ok, errNotFloat)
		entries[i] = object.Scored{Member: pairs[2*i+1], Score: score}
	}
	if c.finishArgs() {
		c.replyBool(zset.AddEx(expiry, when, entries...))
	}
}
