package resp

import (
	"strings"

	"github.com/minium/minium/object"
)

// redisVersion is the version whose commands are served. Clients use it to detect features.
const redisVersion = "8.8.0"

func init() { register("connection", connectionCommands) }

var connectionCommands = []command{
	{"auth", -2, fast, noKeys, "", "O(1)", auth},
	{"client", -2, 0, noKeys, "", "", nil},
	{"client|caching", 3, 0, noKeys, "", "O(1)", clientCaching},
	{"client|getname", 2, 0, noKeys, "", "O(1)", func(c *commandContext) { c.replyFound(c.client.name, c.client.name != "", nil) }},
	{"client|getredir", 2, 0, noKeys, "", "O(1)", func(c *commandContext) { c.out.Int(c.getRedirectID()) }},
	{"client|help", 2, 0, noKeys, "", "O(1)", help},
	{"client|id", 2, 0, noKeys, "", "O(1)", func(c *commandContext) { c.out.Int(c.client.id) }},
	{"client|info", 2, 0, noKeys, "", "O(1)", clientInfo},
	{"client|kill", -3, 0, noKeys, "", "O(clients)", clientKill},
	{"client|list", -2, 0, noKeys, "", "O(clients)", clientList},
	{"client|no-evict", 3, 0, noKeys, "", "O(1)", func(c *commandContext) { c.setClientMode(&c.client.noEvict) }},
	{"client|no-touch", 3, 0, noKeys, "keyspace.Tx.SetNoTouch", "O(1)", func(c *commandContext) { c.setClientMode(&c.client.noTouch) }},
	{"client|setinfo", 4, 0, noKeys, "", "O(1)", clientSetinfo},
	{"client|setname", 3, 0, noKeys, "", "O(1)", func(c *commandContext) { c.setLabel(&c.client.name, "Client names") }},
	{"client|tracking", -3, 0, noKeys, "DB.Subscribe", "O(prefixes)", clientTracking},
	{"client|trackinginfo", 2, 0, noKeys, "", "O(prefixes)", clientTrackingInfo},
	{"client|unblock", -3, 0, noKeys, "", "O(1)", clientUnblock},
	{"echo", 2, fast, noKeys, "", "O(1)", func(c *commandContext) { c.out.String(c.readArg()) }},
	{"hello", -1, fast, noKeys, "", "O(1)", hello},
	{"ping", -1, fast, noKeys, "", "O(1)", ping},
	{"quit", -1, fast | immediate, noKeys, "", "O(1)", quit},
	{"reset", 1, fast | immediate, noKeys, "", "O(1)", reset},
	{"select", 2, fast, noKeys, "", "O(1)", selectCommand},
}

func ping(c *commandContext) {
	c.checkArity(len(c.args) <= 1)
	switch {
	case c.inSubscribedMode():
		c.replyStrings([]string{"pong", strings.Join(c.args, "")}, nil)
	case c.hasArgs():
		c.out.String(c.readArg())
	default:
		c.out.Status("PONG")
	}
}

func quit(c *commandContext) {
	c.client.isClosing = true
	c.replyOK(nil)
}

func reset(c *commandContext) {
	c.releaseResources()
	c.selectDatabase(0)
	c.client.name, c.client.fieldsets, c.client.noEvict, c.client.noTouch = "", nil, false, false
	c.setNeedsAuth(c.server.Password != "")
	c.setProtocol(2)
	c.out.Status("RESET")
}

func (c *commandContext) setProtocol(protocol int64) {
	c.out.RESP3 = protocol == 3
	c.flushPushes() // those in the old protocol precede the reply
}

func (c *commandContext) protocol() int64 {
	if c.out.RESP3 {
		return 3
	}
	return 2
}

func hello(c *commandContext) {
	protocol, name := c.protocol(), c.client.name
	var credentials []string
	if c.hasArgs() {
		protocol = c.readInt64Or(replyError("ERR Protocol version is not an integer or out of range"))
		c.check(protocol == 2 || protocol == 3, replyError("NOPROTO unsupported protocol version"))
	}
	for c.hasArgs() {
		switch arg := c.readArg(); {
		case c.toLower(arg) == "auth" && len(c.args) >= 2:
			credentials = c.readArgs(2, errSyntax)
		case c.toLower(arg) == "setname" && c.hasArgs():
			name = c.readLabel("Client names")
		default:
			c.fail(errorf("ERR Syntax error in HELLO option '%s'", arg))
		}
	}
	if credentials != nil {
		c.authenticate(credentials[0], credentials[1])
	}
	c.check(!c.client.needsAuth, replyError("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> "+
		"AUTH <user> <pass> option can be used to authenticate the client and select the RESP protocol version at the same time"))
	if !c.finishArgs() {
		return
	}
	c.client.name = name
	c.setProtocol(protocol)
	c.out.Map(7)
	c.putField(object.Field{Name: "server", Value: "redis"})
	c.putField(object.Field{Name: "version", Value: redisVersion})
	c.out.String("proto")
	c.out.Int(protocol)
	c.out.String("id")
	c.out.Int(c.client.id)
	c.putField(object.Field{Name: "mode", Value: "standalone"})
	c.putField(object.Field{Name: "role", Value: "master"})
	c.out.String("modules")
	c.out.Array(0)
}

// readLabel reads a copy of an argument that will appear unquoted in CLIENT INFO.
func (c *commandContext) readLabel(what string) string {
	text := c.readArg()
	if strings.ContainsFunc(text, func(r rune) bool { return r < '!' || r > '~' }) {
		c.fail(errorf("ERR %s cannot contain spaces, newlines or special characters.", what))
	}
	return strings.Clone(text)
}

func (c *commandContext) setLabel(label *string, what string) {
	if text := c.readLabel(what); c.finishArgs() {
		*label = text
		c.replyOK(nil)
	}
}

func clientSetinfo(c *commandContext) {
	switch attribute := c.readArg(); c.toLower(attribute) {
	case "lib-name":
		c.setLabel(&c.client.library, attribute)
	case "lib-ver":
		c.setLabel(&c.client.libraryVersion, attribute)
	default:
		c.fail(errorf("ERR Unrecognized option '%s'", attribute))
	}
}
