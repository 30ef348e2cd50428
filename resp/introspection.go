package resp

import (
	"slices"
	"strings"

	"github.com/minium/minium/internal/glob"
	"github.com/minium/minium/object"
)

func init() { register("server", introspectionCommands) }

var introspectionCommands = []command{
	{"command", -1, 0, noKeys, "", "O(commands)", commandInfo},
	{"command|count", 2, 0, noKeys, "", "O(1)", func(c *commandContext) { c.putInt(len(c.server.commands)) }},
	{"command|docs", -2, 0, noKeys, "", "O(commands)", commandDocs},
	{"command|getkeys", -3, 0, noKeys, "", "O(arguments)", commandGetkeys},
	{"command|help", 2, 0, noKeys, "", "O(1)", help},
	{"command|info", -2, 0, noKeys, "", "O(commands)", commandInfo},
	{"command|list", -2, 0, noKeys, "", "O(commands)", commandList},
}

// readCommandNames reads names, and gives nil for an unknown one. No names mean all.
func (c *commandContext) readCommandNames() (entries []*commandEntry) {
	if !c.hasArgs() {
		return c.server.commands.listSorted()
	}
	for _, name := range c.readRest() {
		container, name, nested := strings.Cut(name, "|")
		e := c.server.commands.lookup(container, &c.parser)
		if e != nil && nested {
			e = e.subcommands.lookup(name, &c.parser)
		}
		entries = append(entries, e)
	}
	return entries
}

func commandInfo(c *commandContext) { putArray(c, c.readCommandNames(), c.putCommandInfo) }

func (c *commandContext) putCommandInfo(e *commandEntry) {
	if e == nil {
		c.out.Null()
		return
	}
	c.out.Array(10)
	c.out.String(e.name)
	c.putInt(e.arity)
	c.putStatusSet(e.listFlagNames())
	c.putInt(e.keys.first)
	c.putInt(e.keys.last)
	c.putInt(e.keys.step)
	for range 3 { // access-control categories, and tips and key specifications for clusters
		c.out.Set(0)
	}
	if e.subcommands == nil {
		c.out.Set(0)
	} else {
		putArray(c, e.subcommands.listSorted(), c.putCommandInfo)
	}
}

func (cmd *command) listFlagNames() (names []string) {
	for bit, name := range flagNames {
		if cmd.hasFlag(1 << bit) {
			names = append(names, name)
		}
	}
	if cmd.keys.movable != nil {
		names = append(names, "movablekeys")
	}
	return names
}

func (c *commandContext) putStatusSet(names []string) {
	c.out.Set(len(names))
	for _, name := range names {
		c.out.Status(name)
	}
}

func commandDocs(c *commandContext) {
	c.putDocs(slices.DeleteFunc(c.readCommandNames(), func(e *commandEntry) bool { return e == nil }))
}

func (c *commandContext) putDocs(entries []*commandEntry) {
	c.out.Map(len(entries))
	for _, e := range entries {
		fields := []object.Field{{Name: "group", Value: e.group}}
		if e.method != "" {
			fields = append(fields, object.Field{Name: "summary", Value: "In Go: " + strings.ReplaceAll(e.method, " ", ", ")})
		}
		if e.cost != "" {
			fields = append(fields, object.Field{Name: "complexity", Value: e.cost})
		}
		c.out.String(e.name)
		c.out.Map(len(fields) + min(len(e.subcommands), 1))
		for _, field := range fields {
			c.putField(field)
		}
		if e.subcommands != nil {
			c.out.String("subcommands")
			c.putDocs(e.subcommands.listSorted())
		}
	}
}

func commandList(c *commandContext) {
	pattern := "*"
	if c.accept("filterby") {
		c.check(c.accept("pattern"), replyError("ERR minium has no modules or access control; filter by PATTERN"))
		pattern = strings.ToLower(c.readArg())
	}
	if c.finishArgs() {
		entries := slices.DeleteFunc(c.server.commands.listAll(), func(e *commandEntry) bool { return !glob.Match(pattern, e.name) })
		putArray(c, entries, func(e *commandEntry) { c.out.String(e.name) })
	}
}

func commandGetkeys(c *commandContext) {
	var p parser
	argv := c.readRest()
	switch e := c.server.commands.resolveCommand(argv, &p); {
	case e == nil:
		c.fail(replyError("ERR Invalid command specified"))
	case e.keys.step == 0 && e.keys.movable == nil:
		c.fail(replyError("ERR The command has no key arguments"))
	case p.err != nil:
		c.fail(replyError("ERR Invalid number of arguments specified for command"))
	default:
		keys := e.keys.appendKeys(nil, argv)
		c.check(len(keys) > 0 || e.group == "scripting", replyError("ERR Invalid arguments specified for command"))
		c.replyStrings(keys, nil)
	}
}

// help is the HELP subcommand of every container.
func help(c *commandContext) {
	container, _, _ := strings.Cut(c.command.name, "|")
	subcommands := c.server.commands[container].subcommands.listSorted()
	c.out.Array(1 + len(subcommands))
	c.out.Status(strings.ToUpper(container) + " <subcommand> [<arg> ...]. Subcommands are:")
	for _, e := range subcommands {
		c.out.Status(strings.ToUpper(e.name[len(container)+1:]))
	}
}
