package resp

import (
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("hyperloglog", hyperLogLogCommands) }

var hyperLogLogCommands = []command{
	{"pfadd", -2, grow | fast, oneKey, "HyperLogLog.Add", "O(1) for each",
		withHyperLogLog(func(c *commandContext, h keyspace.HyperLogLog) { c.replyBool(h.Add(c.readRest()...)) })},
	{"pfcount", -2, read, variadicKeys, "HyperLogLog.Count", "O(keys)",
		withHyperLogLog(func(c *commandContext, h keyspace.HyperLogLog) { c.replyInt64(h.Count(c.readRest()...)) })},
	{"pfmerge", -2, grow, variadicKeys, "HyperLogLog.Merge", "O(keys)",
		withHyperLogLog(func(c *commandContext, h keyspace.HyperLogLog) { c.replyOK(h.Merge(c.readRest()...)) })},
}

func withHyperLogLog(run func(*commandContext, keyspace.HyperLogLog)) func(*commandContext) {
	return func(c *commandContext) {
		run(c, c.db.HyperLogLog(c.readArg()))
		c.mapError(object.ErrCorruptHyperLogLog, replyError("INVALIDOBJ Corrupted HLL object detected"))
		c.mapError(object.ErrNotHyperLogLog, replyError("WRONGTYPE Key is not a valid HyperLogLog string value."))
	}
}
