package resp

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/stream"
)

func init() { register("stream", streamGroupCommands) }

var streamGroupCommands = []command{
	{"xack", -4, write | fast, oneKey, "Group.Ack", "O(log n) for each", xack},
	{"xackdel", -6, write | fast, oneKey, "Group.AckRemove", "O(groups × log n) for each", xackdel},
	{"xautoclaim", -6, write | fast, oneKey, "Group.AutoClaim", "O(count × log n)", withGroup(xautoclaim)},
	{"xclaim", -6, write | fast, oneKey, "Group.Claim", "O(log n) for each", withGroup(xclaim)},
	{"xgroup", -2, 0, noKeys, "", "", nil},
	{"xgroup|create", -5, grow, subcommandKey, "Group.Create Group.CreateIfPresent", "O(log groups)", xgroup(xgroupCreate)},
	{"xgroup|createconsumer", 5, grow, subcommandKey, "Group.CreateConsumer", "O(log consumers)", xgroup(func(c *commandContext, g keyspace.Group) { c.replyBool(g.CreateConsumer(c.readArg())) })},
	{"xgroup|delconsumer", 5, write, subcommandKey, "Group.RemoveConsumer", "O(log n) for each pending", xgroup(func(c *commandContext, g keyspace.Group) { c.replyInt(g.RemoveConsumer(c.readArg())) })},
	{"xgroup|destroy", 4, write, subcommandKey, "Group.Destroy", "O(consumers + pending)", xgroup(func(c *commandContext, g keyspace.Group) { c.replyBool(g.Destroy()) })},
	{"xgroup|help", 2, 0, noKeys, "", "O(1)", help},
	{"xgroup|setid", -5, write, subcommandKey, "Group.Seek", "O(1)", xgroup(xgroupSetID)},
	{"xnack", -7, write | fast, oneKey, "Group.Release", "O(log n) for each", withGroup(xnack)},
}

// readGroup reads a key and the name of a group.
func (c *commandContext) readGroup() keyspace.Group { return c.readStreamKey().Group(c.readArg()) }

func newNoGroupError(key, group, where string) error {
	return errorf("NOGROUP No such key '%s' or consumer group '%s'%s", key, group, where)
}

// withGroup makes a handler for a command that starts with a key and a group.
func withGroup(run func(*commandContext, keyspace.Group)) func(*commandContext) {
	return func(c *commandContext) {
		run(c, c.readGroup())
		if errors.Is(c.err, stream.ErrNoGroup) {
			c.err = newNoGroupError(c.argv[1], c.argv[2], "")
		}
	}
}

// mapGroupError is for a subcommand, whose errors distinguish a missing key from a missing group.
func (c *commandContext) mapGroupError(noKey replyError) {
	c.mapError(keyspace.ErrNoKey, noKey)
	if errors.Is(c.err, stream.ErrNoGroup) {
		c.err = errorf("NOGROUP No such consumer group '%s' for key name '%s'", c.argv[3], c.argv[2])
	}
}

func xgroup(run func(*commandContext, keyspace.Group)) func(*commandContext) {
	return func(c *commandContext) {
		run(c, c.readGroup())
		c.mapGroupError("ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want " +
			"to use the MKSTREAM option to create an empty stream automatically.")
	}
}

// checkSubcommand fails unless a subcommand's options are well formed.
func (c *commandContext) checkSubcommand(ok bool) {
	if !ok {
		c.fail(errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.",
			c.argv[1], strings.ToUpper(c.argv[0])))
	}
}

// readGroupStart reads what follows the group's name in CREATE and SETID.
func (c *commandContext) readGroupStart(creating bool) (start stream.Start, makeStream bool) {
	id, entriesRead := c.readArgs(1, errSyntax), int64(stream.Unknown)
	tooMany := len(c.args) > 3
	for c.hasArgs() {
		if creating && c.accept("mkstream") {
			makeStream = true
			continue
		}
		c.checkSubcommand(len(c.args) > 1 && c.accept("entriesread"))
		entriesRead = c.readInt64()
		c.check(entriesRead >= stream.Unknown, replyError("ERR value for ENTRIESREAD must be positive or -1"))
	}
	c.checkSubcommand(!tooMany)

	c.args = id
	switch { // an error in the options is reported first
	case c.accept("$"):
		start = stream.StartAtEnd()
	case creating:
		start = stream.StartAfter(c.readID())
	default:
		start = stream.StartAfter(c.readIDOrBound(0))
	}
	return start.EntriesRead(entriesRead), makeStream
}

func xgroupCreate(c *commandContext, g keyspace.Group) {
	start, makeStream := c.readGroupStart(true)
	if !c.finishArgs() {
		return
	}
	create := g.CreateIfPresent
	if makeStream {
		create = g.Create
	}
	created, err := create(start)
	c.replyOK(err)
	c.check(created, replyError("BUSYGROUP Consumer Group name already exists"))
}

func xgroupSetID(c *commandContext, g keyspace.Group) {
	if start, _ := c.readGroupStart(false); c.finishArgs() {
		c.replyOK(g.Seek(start))
	}
}

// ignoreErrorIfGroupMissing clears any error if the group is missing: there is nothing
// to acknowledge then, and Redis does not even read the IDs.
func (c *commandContext) ignoreErrorIfGroupMissing(g keyspace.Group) bool {
	err := c.err
	if errors.Is(err, errBadID) {
		_, err = g.Info()
	}
	if !errors.Is(err, stream.ErrNoGroup) {
		return false
	}
	c.err = nil
	return true
}

func xack(c *commandContext) {
	g, ids, n := c.readGroup(), c.parseStreamIDs(c.readRest()), 0
	if c.finishArgs() {
		n, c.err = g.Ack(ids...)
	}
	c.ignoreErrorIfGroupMissing(g)
	c.putInt(n)
}

func xackdel(c *commandContext) {
	g := c.readGroup()
	refs, argv := c.readDeletionArgs()
	if !c.finishArgs() {
		return
	}
	var outcomes []stream.Removal
	if ids := c.parseStreamIDs(argv); c.finishArgs() {
		outcomes, c.err = g.AckRemove(refs, ids...)
	}
	if c.ignoreErrorIfGroupMissing(g) {
		c.putAbsent(len(argv))
	} else {
		c.replyRemovals(outcomes, nil)
	}
}

func xnack(c *commandContext, g keyspace.Group) {
	var options stream.ReleaseOptions
	switch c.readOption() {
	case "silent":
		options.Deliveries = stream.Uncount()
	case "fatal":
		options.Deliveries = stream.Fatal()
	case "fail":
	default:
		c.fail(replyError("ERR mode must be SILENT, FAIL, or FATAL"))
	}
	var argv []string
	for c.hasArgs() {
		switch word := c.args[0]; {
		case len(c.args) > 1 && c.accept("ids"):
			const errNumIDs replyError = "ERR numids must be a positive integer"
			argv = c.readArgs(c.readPositiveInt32(errNumIDs), replyError("ERR number of IDs doesn't match numids"))
		case len(c.args) > 1 && c.accept("retrycount"):
			n := c.readInt64()
			c.check(n >= 0, replyError("ERR Invalid RETRYCOUNT value, must be >= 0"))
			options.Deliveries = stream.SetCount(n)
		case c.accept("force"):
			options.Force = true
		default:
			c.fail(errorf("ERR Unrecognized XNACK option '%s'", word))
		}
	}
	c.check(argv != nil, replyError("ERR syntax error, expected IDS keyword"))
	if ids := c.parseStreamIDs(argv); c.finishArgs() {
		c.replyInt(g.Release(options, ids...))
	}
}

func xclaim(c *commandContext, g keyspace.Group) {
	consumer := c.readArg()
	options := stream.ClaimOptions{MinIdle: c.readIdleTime("ERR Invalid min-idle-time argument for XCLAIM")}
	var ids []stream.ID
	for ; c.hasArgs(); c.readArg() {
		id, ok := parseID(c.args[0], 0)
		if !ok {
			break
		}
		ids = append(ids, id)
	}
	for c.hasArgs() {
		c.readClaimOption(&options)
	}
	if c.finishArgs() {
		messages, err := g.Claim(consumer, options, ids...)
		c.fail(err)
		c.mapError(stream.ErrResultTooLarge, errReplyTooLarge)
		c.putMessages(messages, options.IDsOnly)
	}
}

func (c *commandContext) readClaimOption(options *stream.ClaimOptions) {
	typed := c.args[0]
	switch word, hasValue := c.readOption(), len(c.args) > 0; {
	case word == "force":
		options.Force = true
	case word == "justid":
		options.IDsOnly = true
	case word == "idle" && hasValue:
		options.Delivered, options.Idle = time.Time{}, c.readIdleTime("ERR Invalid IDLE option argument for XCLAIM")
	case word == "time" && hasValue:
		options.Delivered, options.Idle = time.UnixMilli(c.readInt64Or(replyError("ERR Invalid TIME option argument for XCLAIM"))), 0
	case word == "retrycount" && hasValue:
		options.Deliveries = stream.Recount{}
		if n := c.readInt64Or(replyError("ERR Invalid RETRYCOUNT option argument for XCLAIM")); n >= 0 {
			options.Deliveries = stream.SetCount(n)
		}
	case word == "lastid" && hasValue:
		options.LastDelivered = c.readID()
	default:
		c.fail(errorf("ERR Unrecognized XCLAIM option '%s'", typed))
	}
}

func (c *commandContext) putMessages(messages []stream.Message, idsOnly bool) {
	if idsOnly {
		putArray(c, messages, func(m stream.Message) { c.putID(m.ID) })
	} else {
		putArray(c, messages, c.putMessage)
	}
}

func xautoclaim(c *commandContext, g keyspace.Group) {
	const errCount replyError = "ERR COUNT must be > 0"
	consumer := c.readArg()
	options := stream.AutoClaimOptions{MinIdle: c.readIdleTime("ERR Invalid min-idle-time argument for XAUTOCLAIM"), From: c.readStartID()}
	options.MinIdle = cmp.Or(options.MinIdle, stream.ClaimImmediately)
	for c.hasArgs() {
		if c.accept("justid") {
			options.IDsOnly = true
			continue
		}
		c.check(len(c.args) > 1 && c.accept("count"), errSyntax)
		n := c.readInt64Or(errCount)
		c.check(0 < n && n <= math.MaxInt64/16, errCount)
		options.Count = clampInt(n)
	}
	if c.finishArgs() {
		claimed, err := g.AutoClaim(consumer, options)
		c.fail(err)
		c.out.Array(3)
		c.putID(claimed.Next)
		c.putMessages(claimed.Messages, options.IDsOnly)
		putArray(c, claimed.Deleted, c.putID)
	}
}
