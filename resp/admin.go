package resp

import (
	"slices"
	"strconv"

	"github.com/minium/minium/keyspace"
)

func init() { register("server", serverCommands) }

var serverCommands = []command{
	{"config", -2, 0, noKeys, "", "", nil},
	{"config|get", -3, 0, noKeys, "DB.Factory DB.MaxBytes DB.Evict DB.SlowOver", "O(1) for each", configGet},
	{"config|help", 2, 0, noKeys, "", "O(1)", help},
	{"config|resetstat", 2, 0, noKeys, "", "O(commands)", resetStats},
	{"config|set", -4, 0, noKeys, "DB.Factory DB.SetMaxBytes DB.SetEvict DB.SetSlowOver", "O(evicted)", configSet},
	{"dbsize", 1, read | fast | wholeKeyspace, noKeys, "DB.Len", "O(1)", func(c *commandContext) { c.putInt(c.db.Len()) }},
	{"flushall", -1, write | wholeKeyspace, noKeys, "DB.Flush", "O(databases)", flushAll},
	{"flushdb", -1, write | wholeKeyspace, noKeys, "DB.Flush", "O(1)", flushDatabase},
	{"info", -1, 0, noKeys, "DB.Stats DB.Histograms", "O(databases); keysizes O(keys)", info},
	{"memory", -2, 0, noKeys, "", "", nil},
	{"memory|help", 2, 0, noKeys, "", "O(1)", help},
	{"memory|usage", -3, read, subcommandKey, "Key.Memory", "O(1)", memoryUsage},
	{"slowlog", -2, 0, noKeys, "", "", nil},
	{"slowlog|get", -2, 0, noKeys, "DB.SlowLog", "O(count)", slowlogGet},
	{"slowlog|help", 2, 0, noKeys, "", "O(1)", help},
	{"slowlog|len", 2, 0, noKeys, "DB.SlowLog", "O(1)", func(c *commandContext) { c.putInt(len(c.server.mergeSlowLogs())) }},
	{"slowlog|reset", 2, 0, noKeys, "DB.ResetSlowLog", "O(1)", slowlogReset},
	{"time", 1, fast, noKeys, "DB.Now", "O(1)", timeCommand},
}

const slowLogLen = 128

func timeCommand(c *commandContext) {
	now := c.db.Now()
	c.replyStrings([]string{strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond() / 1000)}, nil)
}

func memoryUsage(c *commandContext) {
	key := c.readKey()
	for c.accept("samples") { // the report is exact whatever the number
		c.check(c.readInt() >= 0, errSyntax)
	}
	if usage, ok := key.Memory(); c.finishArgs() && ok {
		c.out.Int(usage.Bytes)
	} else {
		c.out.Null()
	}
}

// mergeSlowLogs returns the newest entries of all databases, with IDs that do not collide.
func (s *Server) mergeSlowLogs() (log []keyspace.SlowCall) {
	for index, db := range s.databases {
		for _, slow := range db.SlowLog() {
			slow.ID = slow.ID*int64(len(s.databases)) + int64(index)
			log = append(log, slow)
		}
	}
	slices.SortStableFunc(log, func(a, b keyspace.SlowCall) int { return b.Time.Compare(a.Time) })
	return log[:min(len(log), slowLogLen)]
}

func slowlogGet(c *commandContext) {
	log, count := c.server.mergeSlowLogs(), 10
	if c.hasArgs() {
		count = c.readIntAtLeast(-1, replyError("ERR count should be greater than or equal to -1"))
	}
	if c.finishArgs() && count >= 0 {
		log = log[:min(count, len(log))]
	}
	putArray(c, log, func(slow keyspace.SlowCall) {
		c.out.Array(6)
		c.out.Int(slow.ID)
		c.out.Int(slow.Time.Unix())
		c.out.Int(slow.Duration.Microseconds())
		putArray(c, append([]string{slow.Command}, slow.Keys...), c.out.String)
		c.out.String("") // the keyspace knows neither the client's address
		c.out.String("") // nor its name
	})
}

func slowlogReset(c *commandContext) {
	for _, db := range c.server.databases {
		db.ResetSlowLog()
	}
	c.replyOK(nil)
}
