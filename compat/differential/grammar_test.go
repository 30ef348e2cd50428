package differential

import (
	"maps"
	"slices"
	"strings"

	"github.com/minium/minium/internal/redistest"
)

type reply = redistest.Reply

// A command holds one command's entries in COMMAND DOCS and COMMAND INFO.
type command struct {
	name      string // in lower case; a subcommand is "container|name"
	group     string
	arguments []argument
	blocking  bool
}

// An argument is a node of a command's grammar.
type argument struct {
	name, kind, token               string
	optional, multiple, tokenRepeat bool
	parts                           []argument // of a block or a oneof
}

// isOption reports whether arg starts an optional argument.
func (a argument) isOption(arg string) bool {
	starts := func(a argument) bool { return a.token != "" && strings.EqualFold(a.token, arg) }
	return a.optional && (starts(a) || slices.ContainsFunc(a.parts, starts))
}

// A grammar holds the commands that both servers have.
type grammar struct {
	commands map[string]*command
	groups   map[string][]*command // sorted by name, so that a seed is reproducible
}

// isCompared excludes the commands whose replies describe the server itself, and the groups that the
// generator cannot draw from their grammar, such as scripts and pub/sub.
func isCompared(name, group string) bool {
	if group == "server" || group == "connection" {
		return slices.Contains([]string{"dbsize", "echo", "flushall", "flushdb", "ping", "select"}, name)
	}
	return (slices.Contains(focusGroups, group) || group == "transactions") && !strings.HasSuffix(name, "|help")
}

// newGrammar takes Redis's replies to COMMAND DOCS and COMMAND.
func newGrammar(docs reply, infos map[string]reply, isSelected func(name string) bool) grammar {
	g := grammar{map[string]*command{}, map[string][]*command{}}
	g.add(docs, infos, isSelected)
	for _, name := range slices.Sorted(maps.Keys(g.commands)) {
		cmd := g.commands[name]
		g.groups[cmd.group] = append(g.groups[cmd.group], cmd)
	}
	return g
}

func (g grammar) add(docs reply, infos map[string]reply, isSelected func(name string) bool) {
	for pair := range slices.Chunk(docs.Items, 2) {
		name, doc := pair[0].Text, pair[1]
		group, subcommands := doc.Field("group").Text, doc.Field("subcommands")
		if len(subcommands.Items) > 0 {
			g.add(subcommands, infos, isSelected)
		} else if isSelected(name) && isCompared(name, group) {
			blocking := slices.Contains(infos[name].Items[2].Texts(), "blocking")
			g.commands[name] = &command{name, group, parseArguments(doc), blocking}
		}
	}
}

func parseArguments(doc reply) (arguments []argument) {
	for _, item := range doc.Field("arguments").Items {
		flags := item.Field("flags").Texts()
		arguments = append(arguments, argument{
			name:        item.Field("name").Text,
			kind:        item.Field("type").Text,
			token:       item.Field("token").Text,
			optional:    slices.Contains(flags, "optional"),
			multiple:    slices.Contains(flags, "multiple"),
			tokenRepeat: slices.Contains(flags, "multiple_token"),
			parts:       parseArguments(item),
		})
	}
	return arguments
}

// indexCommandInfo indexes a reply to COMMAND, subcommands included.
func indexCommandInfo(all reply) map[string]reply {
	const subcommands = 9
	infos := map[string]reply{}
	for _, info := range all.Items {
		infos[strings.ToLower(info.Items[0].Text)] = info
		maps.Copy(infos, indexCommandInfo(info.Items[subcommands]))
	}
	return infos
}

// argv is a command as it is sent, with its name in upper case.
type argv []string

// name is the command's name in the grammar.
func (args argv) name() string {
	name := strings.ToLower(args[0])
	if len(args) > 1 && (name == "object" || name == "xgroup" || name == "xinfo") {
		return name + "|" + strings.ToLower(args[1])
	}
	return name
}

func (args argv) is(names ...string) bool { return slices.Contains(names, args.name()) }

// index returns the index of the first of the tokens among the arguments, or -1.
func (args argv) index(tokens ...string) int {
	for i := 1; i < len(args); i++ {
		if slices.ContainsFunc(tokens, func(token string) bool { return strings.EqualFold(token, args[i]) }) {
			return i
		}
	}
	return -1
}

func (args argv) has(tokens ...string) bool { return args.index(tokens...) >= 0 }

// at returns argument i, or "" if a mutation has removed it.
func (args argv) at(i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
