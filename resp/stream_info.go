package resp

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/stream"
)

func init() { register("stream", streamInfoCommands) }

var streamInfoCommands = []command{
	{"xinfo", -2, 0, noKeys, "", "", nil},
	{"xinfo|consumers", 4, read, subcommandKey, "Group.Consumers", "O(consumers)", xinfoConsumers},
	{"xinfo|groups", 3, read, subcommandKey, "Stream.Groups Group.Info", "O(groups)", xinfoGroups},
	{"xinfo|help", 2, 0, noKeys, "", "O(1)", help},
	{"xinfo|stream", -3, read, subcommandKey, "Stream.Info Stream.Report", "O(log n + result)", xinfoStream},
	{"xpending", -3, read, oneKey, "Group.Pending Group.Report", "O(log n + IDs looked at)", withGroup(xpending)},
}

func xpending(c *commandContext, g keyspace.Group) {
	if !c.hasArgs() {
		c.replyPendingSummary(g.Report(0))
		return
	}
	var q stream.PendingQuery
	c.check(3 <= len(c.args) && len(c.args) <= 6, errSyntax)
	if c.accept("idle") {
		q.MinIdle = c.readIdleTime(errNotInteger)
		c.check(len(c.args) >= 3, errSyntax)
	}
	q.Range = stream.Between(c.readStartID(), c.readEndID()).Limit(c.readInt())
	if c.hasArgs() {
		q = q.Of(c.readRest()[0]) // Redis ignores what follows
	}
	if !c.finishArgs() {
		return
	}
	pending, err := g.Pending(q)
	c.fail(err)
	now := c.db.Now()
	putArray(c, pending, func(p stream.Pending) {
		c.out.Array(4)
		c.putID(p.ID)
		c.out.String(p.Consumer)
		if p.Released {
			c.out.Int(-1)
		} else {
			c.out.Int(millisSince(now, p.Delivered))
		}
		c.out.Int(p.Deliveries)
	})
}

func millisSince(now, then time.Time) int64 { return max(now.UnixMilli()-then.UnixMilli(), 0) }

func (c *commandContext) replyPendingSummary(report stream.GroupReport, err error) {
	c.fail(err)
	c.out.Array(4)
	c.putInt(report.Info.Pending)
	if report.Info.Pending == 0 {
		c.out.Null()
		c.out.Null()
		c.out.NullArray()
		return
	}
	c.putID(report.Info.FirstPending)
	c.putID(report.Info.LastPending)
	withPending := slices.DeleteFunc(report.Consumers, func(r stream.ConsumerReport) bool { return r.Info.Pending == 0 })
	putArray(c, withPending, func(r stream.ConsumerReport) {
		c.out.Array(2)
		c.out.String(r.Info.Name)
		c.out.String(strconv.Itoa(r.Info.Pending))
	})
}

// writeMapKey writes the name of a map's next item, and returns c to write its value.
func (c *commandContext) writeMapKey(name string) *commandContext {
	c.out.String(name)
	return c
}

// putIntOrNull writes n, or null.
func (c *commandContext) putIntOrNull(n int64, known bool) {
	if known {
		c.out.Int(n)
	} else {
		c.out.Null()
	}
}

func xinfoConsumers(c *commandContext) {
	consumers, err := c.readGroup().Consumers()
	c.fail(err)
	c.mapGroupError("ERR no such key")
	now := c.db.Now()
	putArray(c, consumers, func(info stream.ConsumerInfo) {
		inactive := int64(-1)
		if !info.Active.IsZero() {
			inactive = millisSince(now, info.Active)
		}
		c.out.Map(4)
		c.writeMapKey("name").out.String(info.Name)
		c.writeMapKey("pending").putInt(info.Pending)
		c.writeMapKey("idle").out.Int(millisSince(now, info.Seen))
		c.writeMapKey("inactive").out.Int(inactive)
	})
}

func xinfoGroups(c *commandContext) {
	groups, err := c.readStreamKey().Groups()
	c.fail(err)
	putArray(c, groups, func(info stream.GroupInfo) {
		c.out.Map(3 + progressItems)
		c.writeMapKey("name").out.String(info.Name)
		c.writeMapKey("consumers").putInt(info.Consumers)
		c.writeMapKey("pending").putInt(info.Pending)
		c.putProgress(info)
	})
}

const progressItems = 3

func (c *commandContext) putProgress(info stream.GroupInfo) {
	c.writeMapKey("last-delivered-id").putID(info.LastDelivered)
	c.writeMapKey("entries-read").putIntOrNull(info.EntriesRead, info.EntriesRead != stream.Unknown)
	c.writeMapKey("lag").putIntOrNull(info.Lag, info.LagKnown)
}

func xinfoStream(c *commandContext) {
	s := c.readStreamKey()
	if c.hasArgs() {
		xinfoStreamFull(c, s)
		return
	}
	info, err := s.Info()
	c.fail(err)
	c.out.Map(streamInfoItems + 3)
	c.putStreamInfo(info)
	c.writeMapKey("groups").putInt(info.Groups)
	c.writeMapKey("first-entry").putEntryOrNull(info.First)
	c.writeMapKey("last-entry").putEntryOrNull(info.Last)
}

func (c *commandContext) putEntryOrNull(entry stream.Entry) {
	if entry.ID.IsZero() {
		c.out.Null()
	} else {
		c.putEntry(entry)
	}
}

const streamInfoItems = 13

func (c *commandContext) putStreamInfo(info stream.Info) {
	c.writeMapKey("length").putInt(info.Len)
	c.writeMapKey("radix-tree-keys").putInt(info.Blocks)
	c.writeMapKey("radix-tree-nodes").putInt(info.Blocks + 1) // there is no radix tree, but clients expect the item
	c.writeMapKey("last-generated-id").putID(info.LastID)
	c.writeMapKey("max-deleted-entry-id").putID(info.MaxDeletedID)
	c.writeMapKey("entries-added").out.Int(info.EntriesAdded)
	c.writeMapKey("recorded-first-entry-id").putID(info.First.ID)
	c.writeMapKey("idmp-duration").out.Int(int64(info.Idempotence.Lifetime / time.Second))
	c.writeMapKey("idmp-maxsize").putInt(info.Idempotence.PerProducer)
	c.writeMapKey("pids-tracked").putInt(info.Idempotence.Producers)
	c.writeMapKey("iids-tracked").putInt(info.Idempotence.Tokens)
	c.writeMapKey("iids-added").out.Int(info.Idempotence.Added)
	c.writeMapKey("iids-duplicates").out.Int(info.Idempotence.Duplicates)
}

func xinfoStreamFull(c *commandContext, s keyspace.Stream) {
	limit := 10
	c.checkSubcommand(c.accept("full") && (len(c.args) == 0 || len(c.args) == 2 && c.accept("count")))
	if c.hasArgs() {
		if count := c.readInt(); count > 0 {
			limit = count
		} else if count == 0 {
			limit = math.MaxInt
		}
	}
	if !c.finishArgs() {
		return
	}
	report, err := s.Report(limit)
	c.fail(err)
	c.out.Map(streamInfoItems + 2)
	c.putStreamInfo(report.Info)
	putArray(c.writeMapKey("entries"), report.Entries, c.putEntry)
	putArray(c.writeMapKey("groups"), report.Groups, c.putGroupReport)
}

func (c *commandContext) putGroupReport(report stream.GroupReport) {
	c.out.Map(5 + progressItems)
	c.writeMapKey("name").out.String(report.Info.Name)
	c.putProgress(report.Info)
	c.writeMapKey("pel-count").putInt(report.Info.Pending)
	c.writeMapKey("nacked-count").putInt(report.Info.Released)
	putArray(c.writeMapKey("pending"), report.Pending, func(p stream.Pending) {
		c.out.Array(4)
		c.putID(p.ID)
		c.out.String(p.Consumer)
		c.out.Int(p.Delivered.UnixMilli())
		c.out.Int(p.Deliveries)
	})
	putArray(c.writeMapKey("consumers"), report.Consumers, c.putConsumerReport)
}

func (c *commandContext) putConsumerReport(report stream.ConsumerReport) {
	c.out.Map(5)
	c.writeMapKey("name").out.String(report.Info.Name)
	c.writeMapKey("seen-time").out.Int(report.Info.Seen.UnixMilli())
	c.writeMapKey("active-time").out.Int(max(report.Info.Active.UnixMilli(), -1))
	c.writeMapKey("pel-count").putInt(report.Info.Pending)
	putArray(c.writeMapKey("pending"), report.Pending, func(p stream.Pending) {
		c.out.Array(3)
		c.putID(p.ID)
		c.out.Int(p.Delivered.UnixMilli())
		c.out.Int(p.Deliveries)
	})
}
