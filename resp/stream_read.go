package resp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

func init() { register("stream", streamReadCommands) }

var streamReadCommands = []command{
	{"xrange", -4, read, oneKey, "Stream.Range", "O(log n + result)", xrange},
	{"xread", -4, read | blocking, streamKeys, "DB.ReadStreams DB.WaitReadStreams DB.ReadStreamsWithin DB.WaitReadStreamsWithin Stream.WaitRead", "O(streams × log n + result)", xread},
	{"xreadgroup", -7, write | blocking, streamKeys, "Group.Read Group.WaitRead Group.Reread DB.ReadGroups DB.WaitReadGroups DB.ReadGroupsWithin DB.WaitReadGroupsWithin", "O(log n) for each", xreadgroup},
	{"xrevrange", -4, read, oneKey, "Stream.Range", "O(log n + result)", xrevrange},
}

// streamKeys are the first half of the arguments after STREAMS.
var streamKeys = keySpec{movable: func(argv []string) []string {
	var p parser
	for p.args = argv[1:]; p.hasArgs(); {
		switch p.readOption() {
		case "streams":
			if len(p.args)%2 != 0 {
				return nil
			}
			return p.args[:len(p.args)/2]
		case "group":
			p.readArgs(2, errSyntax)
		case "block", "count", "claim", "maxcount", "maxsize":
			p.readArg()
		}
	}
	return nil
}}

func xrange(c *commandContext) {
	c.replyRange(c.readStreamKey(), stream.Between(c.readStartID(), c.readEndID()))
}

func xrevrange(c *commandContext) {
	s, last, first := c.readStreamKey(), c.readEndID(), c.readStartID()
	c.replyRange(s, stream.Between(first, last).Reverse())
}

func (c *commandContext) replyRange(s keyspace.Stream, r stream.Range) {
	count := math.MaxInt
	for c.hasArgs() {
		c.check(len(c.args) > 1 && c.accept("count"), errSyntax)
		count = c.readInt()
	}
	if !c.finishArgs() {
		return
	}
	entries, err := s.Range(r.Limit(count))
	c.fail(err)
	if count <= 0 && c.db.Key(c.argv[1]).Exists() {
		c.out.NullArray()
	} else {
		putArray(c, entries, c.putEntry)
	}
}

// xreadArgs are the arguments of XREAD and XREADGROUP. The IDs are left unread.
type xreadArgs struct {
	stream.ReadOptions
	limit           keyspace.ReadLimit
	timeout         object.Optional[time.Duration]
	grouped         bool
	group, consumer string
	keys            []string
}

func (c *commandContext) readXreadArgs(forGroup bool) (args xreadArgs) {
	onlyForGroup := func(option string) {
		if !forGroup {
			c.fail(errorf("ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", option))
		}
	}
	var count, maxCount int64 // compared before they are narrowed
	for c.hasArgs() && args.keys == nil {
		switch word, left := c.readOption(), len(c.args); {
		case word == "count" && left > 0:
			count = c.readInt64()
		case word == "maxcount" && left > 0:
			maxCount = c.readPositive("MAXCOUNT")
		case word == "maxsize" && left > 0:
			args.limit.MaxBytes = c.readPositive("MAXSIZE")
		case word == "block" && left > 0:
			args.timeout = object.Some(c.checkTimeout(c.readInt64Or(replyError("ERR timeout is not an integer or out of range"))))
		case word == "claim" && left > 0:
			onlyForGroup("CLAIM")
			args.Claim, args.MinIdle = true, c.readIdleTime("ERR min-idle-time is not an integer or out of range")
			c.check(args.MinIdle >= 0, replyError("ERR min-idle-time must be a positive integer"))
			args.MinIdle = cmp.Or(args.MinIdle, stream.ClaimImmediately)
		case word == "noack":
			onlyForGroup("NOACK")
			args.NoAck = true
		case word == "group" && left > 1:
			onlyForGroup("GROUP")
			args.grouped, args.group, args.consumer = true, c.readArg(), c.readArg()
		case word == "streams" && left > 0:
			if left%2 != 0 {
				c.fail(newUnbalancedError(forGroup))
			}
			args.keys = c.readArgs(left/2, errSyntax)
		default:
			c.fail(errSyntax)
		}
	}
	c.check(args.keys != nil, errSyntax)
	c.check(args.grouped == forGroup, replyError("ERR Missing GROUP option for XREADGROUP"))
	c.check(maxCount == 0 || maxCount >= count, replyError("ERR MAXCOUNT must be greater than or equal to COUNT"))
	args.Count, args.limit.MaxCount = clampInt(count), clampInt(maxCount)
	return args
}

func (c *commandContext) readPositive(option string) int64 {
	n := c.readInt64()
	if n <= 0 {
		c.fail(errorf("ERR %s must be a positive integer", option))
	}
	return n
}

func newUnbalancedError(forGroup bool) replyError {
	if forGroup {
		return "ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified."
	}
	return "ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified."
}

// readIdleTime reads milliseconds. It clamps them to the range of a Duration.
func (c *commandContext) readIdleTime(notInteger replyError) time.Duration {
	return time.Duration(min(max(c.readInt64Or(notInteger), -maxDurationMillis), maxDurationMillis)) * time.Millisecond
}

func xread(c *commandContext) {
	args := c.readXreadArgs(false)
	reads := make([]keyspace.StreamRead, len(args.keys))
	for i, key := range args.keys {
		reads[i].Key = key
		switch {
		case c.accept("$"):
			reads[i].From = keyspace.FromEnd
		case c.accept("+"):
			reads[i].From = keyspace.FromLast
		case c.accept(">"):
			c.fail(replyError("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option."))
		default:
			reads[i].After = c.readID()
		}
	}
	if !c.finishArgs() {
		return
	}
	args.limit.Sizer = replySizer{isRESP3: c.out.RESP3}
	var batches []keyspace.Batch[stream.Entry]
	if args.timeout.OK {
		c.runBlocking(args.timeout.Value, func(ctx context.Context, db keyspace.Scope) (err error) {
			batches, err = db.WaitReadStreamsWithin(ctx, args.limit, args.Count, reads...)
			return err
		})
	} else {
		batches, c.err = c.db.ReadStreamsWithin(args.limit, args.Count, reads...)
	}
	putBatches(c, batches, func(b keyspace.Batch[stream.Entry]) { putArray(c, b.Items, c.putEntry) })
}

func xreadgroup(c *commandContext) {
	args := c.readXreadArgs(true)
	reads, claimingCount := make([]keyspace.GroupRead, len(args.keys)), 0
	for i, key := range args.keys {
		reads[i] = c.readGroupSource(key)
		// Redis stops claiming at the first stream that is read again.
		reads[i].NoClaim = reads[i].Again || i > 0 && reads[i-1].NoClaim
		if args.Claim && !reads[i].NoClaim {
			claimingCount++
		}
	}
	if !c.finishArgs() {
		return
	}
	// To Redis's CLAIM a released entry has been idle since 1970, and no longer.
	args.Claim = args.Claim && args.MinIdle.Milliseconds() <= c.db.Now().UnixMilli()
	args.limit.Sizer = replySizer{c.out.RESP3, claimingCount}

	var batches []keyspace.Batch[stream.Message]
	if args.timeout.OK {
		c.runBlocking(args.timeout.Value, func(ctx context.Context, db keyspace.Scope) (err error) {
			batches, err = db.WaitReadGroupsWithin(ctx, args.limit, args.group, args.consumer, args.ReadOptions, reads...)
			return err
		})
	} else {
		batches, c.err = c.db.ReadGroupsWithin(args.limit, args.group, args.consumer, args.ReadOptions, reads...)
	}
	if at, ok := errors.AsType[*keyspace.KeyError](c.err); ok {
		c.mapError(stream.ErrNoGroup, newNoGroupError(at.Key, args.group, " in XREADGROUP with GROUP option"))
	}
	putBatches(c, batches, func(b keyspace.Batch[stream.Message]) {
		if b.Index < claimingCount {
			putArray(c, b.Items, c.putClaimed)
		} else {
			putArray(c, b.Items, c.putMessage)
		}
	})
}

func (c *commandContext) readGroupSource(key string) keyspace.GroupRead {
	const meaningless = "ERR The ? ID is meaningless in the context of XREADGROUP: you want to read the history of this " +
		"consumer by specifying a proper ID, or use the > ID to get new messages. The ? ID would just return an empty result set."
	switch word := c.readArg(); word {
	case "$", "+":
		c.fail(replyError(strings.ReplaceAll(meaningless, "?", word)))
	case ">":
	default:
		after := c.parseStreamID(word, 0)
		// Nothing comes after the greatest ID, and Redis treats it as ">".
		return keyspace.GroupRead{Key: key, Again: after != stream.MaxID(), After: after}
	}
	return keyspace.GroupRead{Key: key}
}

func (c *commandContext) putMessage(m stream.Message) { c.putEntry(m.Entry) }

func (c *commandContext) putClaimed(m stream.Message) {
	c.out.Array(4)
	c.putIDAndFields(m.Entry)
	c.out.Int(m.Idle.Milliseconds())
	c.out.Int(m.PriorDeliveries)
}

// putBatches writes a map by key, which in RESP2 is an array of pairs.
func putBatches[T any](c *commandContext, batches []keyspace.Batch[T], putItems func(keyspace.Batch[T])) {
	c.mapError(stream.ErrResultTooLarge, errReplyTooLarge)
	switch {
	case len(batches) == 0:
		c.out.NullArray()
	case c.out.RESP3:
		c.out.Map(len(batches))
	default:
		c.out.Array(len(batches))
	}
	for _, batch := range batches {
		if !c.out.RESP3 {
			c.out.Array(2)
		}
		c.out.String(batch.Key)
		putItems(batch)
	}
}
