package resp

import (
	"maps"
	"slices"
	"strings"

	"github.com/minium/minium/internal/glob"
	"github.com/minium/minium/resp/internal/wire"
)

func init() { register("pubsub", pubsubCommands) }

var pubsubCommands = []command{
	{"psubscribe", -2, 0, noKeys, "resp.Server.SubscribePatterns", "O(1) for each", subscribe(patternTopic)},
	{"publish", 3, fast, noKeys, "resp.Server.Publish", "O(receivers + patterns)", publish(channelTopic)},
	{"pubsub", -2, 0, noKeys, "", "", nil},
	{"pubsub|channels", -2, 0, noKeys, "", "O(channels)", listChannels(channelTopic)},
	{"pubsub|help", 2, 0, noKeys, "", "O(1)", help},
	{"pubsub|numpat", 2, 0, noKeys, "", "O(1)", func(c *commandContext) { c.putInt(c.server.broker.countTopics(patternTopic)) }},
	{"pubsub|numsub", -2, 0, noKeys, "", "O(1) for each", countSubscribers(channelTopic)},
	{"pubsub|shardchannels", -2, 0, noKeys, "", "O(channels)", listChannels(shardTopic)},
	{"pubsub|shardnumsub", -2, 0, noKeys, "", "O(1) for each", countSubscribers(shardTopic)},
	{"punsubscribe", -1, 0, noKeys, "", "O(1) for each", unsubscribe(patternTopic)},
	{"spublish", 3, fast, oneKey, "resp.Server.PublishShard", "O(receivers)", publish(shardTopic)},
	{"ssubscribe", -2, 0, variadicKeys, "resp.Server.SubscribeShard", "O(1) for each", subscribe(shardTopic)},
	{"subscribe", -2, 0, noKeys, "resp.Server.Subscribe", "O(1) for each", subscribe(channelTopic)},
	{"sunsubscribe", -1, 0, variadicKeys, "", "O(1) for each", unsubscribe(shardTopic)},
	{"unsubscribe", -1, 0, noKeys, "", "O(1) for each", unsubscribe(channelTopic)},
}

// subscribedModeCommands are all that a subscriber may send in RESP2, where a message
// cannot be told from a reply.
var subscribedModeCommands = []string{
	"ping", "psubscribe", "punsubscribe", "quit", "reset", "ssubscribe", "subscribe", "sunsubscribe", "unsubscribe",
}

func (c *commandContext) inSubscribedMode() bool {
	return c.client.subscriber.topicCount > 0 && !c.out.RESP3 && !c.isInScript
}

func subscribe(kind topicKind) func(*commandContext) {
	return func(c *commandContext) {
		c.check(kind != shardTopic || !c.inExec, replyError("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client"))
		names := c.readRest()
		if !c.finishArgs() {
			return
		}
		for _, name := range names {
			c.server.broker.subscribe(&c.client.subscriber, kind, name)
			c.putConfirmation(kind, "subscribe", name, true)
		}
		c.server.updateEventFeed()
	}
}

func unsubscribe(kind topicKind) func(*commandContext) {
	return func(c *commandContext) {
		names := c.readRest()
		if len(names) == 0 {
			names = slices.Sorted(maps.Keys(c.client.subscriber.topics[kind]))
		}
		if len(names) == 0 {
			c.putConfirmation(kind, "unsubscribe", "", false)
		}
		for _, name := range names {
			c.server.broker.unsubscribe(&c.client.subscriber, kind, name)
			c.flushPushes() // no message may follow the confirmation
			c.putConfirmation(kind, "unsubscribe", name, true)
		}
		c.server.updateEventFeed()
	}
}

func (c *commandContext) putConfirmation(kind topicKind, action, name string, hasName bool) {
	s := &c.client.subscriber
	c.out.Push(3)
	c.out.String(commandPrefixes[kind] + action)
	c.replyFound(name, hasName, nil)
	if shardCount := len(s.topics[shardTopic]); kind == shardTopic {
		c.putInt(shardCount)
	} else {
		c.putInt(s.topicCount - shardCount)
	}
}

// flushPushes puts the client's deferred pushes before the command's reply, unless that
// would be inside the reply of a transaction. The command must not fail after it.
func (c *commandContext) flushPushes() {
	if !c.inExec {
		c.conn.FlushPushes()
	}
}

var messageTypes = [topicKindCount]string{"message", "pmessage", "smessage"}

func (c *commandContext) deliver(kind topicKind, m Message) bool {
	return c.conn.Push(func(w *wire.Writer) {
		if kind == patternTopic {
			w.Push(4)
			w.String(messageTypes[kind])
			w.String(m.Pattern)
		} else {
			w.Push(3)
			w.String(messageTypes[kind])
		}
		w.String(m.Channel)
		w.String(m.Payload)
	})
}

func (c *commandContext) disconnect() { c.conn.Overflow() }

// A publication is a PUBLISH or SPUBLISH that has yet to be delivered.
type publication struct {
	Message
	kind topicKind
}

// An outbox defers the publications of an EXEC that may still be aborted for lack of memory.
// A script can publish without bound, so it stops deferring at [Server.MaxBuffered].
type outbox struct {
	isDeferring  bool
	publications []publication
	bytes        int64
}

func publish(kind topicKind) func(*commandContext) {
	return func(c *commandContext) {
		channel, payload := c.readArg(), c.readArg()
		if o := &c.outbox; o.isDeferring && o.bytes <= int64(c.server.maxBuffered()) {
			m := Message{Channel: strings.Clone(channel), Payload: strings.Clone(payload)} // a script reuses its buffer
			o.publications, o.bytes = append(o.publications, publication{m, kind}), o.bytes+m.countBytes()
			c.putInt(c.server.broker.countReceivers(kind, channel))
			return
		}
		c.flushOutbox()
		c.putInt(c.server.broker.publish(kind, channel, payload))
	}
}

func (c *commandContext) flushOutbox() {
	for _, p := range c.outbox.publications {
		c.server.broker.publish(p.kind, p.Channel, p.Payload)
	}
	c.outbox = outbox{}
}

func listChannels(kind topicKind) func(*commandContext) {
	return func(c *commandContext) {
		if len(c.args) > 1 {
			c.fail(errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try PUBSUB HELP.", c.argv[1]))
			return
		}
		channels := c.server.broker.listTopics(kind)
		if c.hasArgs() {
			pattern := c.readArg()
			channels = slices.DeleteFunc(channels, func(channel string) bool { return !glob.Match(pattern, channel) })
		}
		slices.Sort(channels)
		c.replyStrings(channels, nil)
	}
}

func countSubscribers(kind topicKind) func(*commandContext) {
	return func(c *commandContext) {
		c.out.Array(2 * len(c.args))
		for _, channel := range c.readRest() {
			c.out.String(channel)
			c.putInt(c.server.broker.countSubscribers(kind, channel))
		}
	}
}
