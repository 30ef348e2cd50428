package resp

import "github.com/minium/minium/object"

func init() { register("hash", hashCommands) }

var hashCommands = []command{
	{"hdel", -3, write | fast, oneKey, "Hash.Remove", "O(1) for each", func(c *commandContext) { c.replyInt(c.readHashKey().Remove(c.readRest()...)) }},
	{"hexists", 3, read | fast, oneKey, "Hash.Has", "O(1)", func(c *commandContext) { c.replyBool(c.readHashKey().Has(c.readArg())) }},
	{"hget", 3, read | fast, oneKey, "Hash.Get Hash.AppendValue", "O(1)", func(c *commandContext) { c.replyScratch(c.readHashKey().AppendValue(c.scratch.Get(), c.readArg())) }},
	{"hgetall", 2, read, oneKey, "Hash.GetAll Hash.Entries", "O(n)", func(c *commandContext) { c.replyFields(c.readHashKey().Entries()) }},
	{"hincrby", 4, grow | fast, oneKey, "Hash.IncrBy", "O(1)", hincrby},
	{"hincrbyfloat", 4, grow | fast, oneKey, "Hash.IncrByFloat Hash.IncrByDecimal", "O(1)", hincrbyfloat},
	{"hkeys", 2, read, oneKey, "Hash.Fields", "O(n)", func(c *commandContext) { c.replyStrings(c.readHashKey().Fields()) }},
	{"hlen", 2, read | fast, oneKey, "Hash.Len", "O(1)", func(c *commandContext) { c.replyInt(c.readHashKey().Len()) }},
	{"hmget", -3, read | fast, oneKey, "Hash.GetEach", "O(1) for each", func(c *commandContext) { c.replyOptionals(c.readHashKey().GetEach(c.readRest()...)) }},
	{"hmset", -4, grow | fast, oneKey, "Hash.SetEach", "O(1) for each", hmset},
	{"hrandfield", -2, read, oneKey, "Hash.RandomField Hash.Sample Hash.Draw", "O(count)", hrandfield},
	{"hscan", -3, read, oneKey, "Hash.Scan Hash.All", "O(count)", hscan},
	{"hset", -4, grow | fast, oneKey, "Hash.Set Hash.SetEach", "O(1) for each", hset},
	{"hsetnx", 4, grow | fast, oneKey, "Hash.SetIfAbsent", "O(1)", func(c *commandContext) { c.replyBool(c.readHashKey().SetIfAbsent(c.readArg(), c.readArg())) }},
	{"hstrlen", 3, read | fast, oneKey, "Hash.ValueLen", "O(1)", func(c *commandContext) { c.replyInt(c.readHashKey().ValueLen(c.readArg())) }},
	{"hvals", 2, read, oneKey, "Hash.Values", "O(n)", func(c *commandContext) { c.replyStrings(c.readHashKey().Values()) }},
}

func hset(c *commandContext) {
	if hash, pairs := c.readHashKey(), c.readPairs(); c.finishArgs() {
		c.replyInt(hash.SetEach(pairs...))
	}
}

func hmset(c *commandContext) {
	if hash, pairs := c.readHashKey(), c.readPairs(); c.finishArgs() {
		_, err := hash.SetEach(pairs...)
		c.replyOK(err)
	}
}

func hrandfield(c *commandContext) {
	hash := c.readHashKey()
	if !c.hasArgs() {
		c.replyFound(hash.RandomField())
	} else if fields, withValues := sampleElements(c, hash, "withvalues"); withValues {
		putPairs(c, fields, c.putField)
	} else {
		putArray(c, fields, func(field object.Field) { c.out.String(field.Name) })
	}
}
