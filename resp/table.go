package resp

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/minium/minium/internal/number"
)

// A command is a row of the table that drives dispatch, transactions, COMMAND
// and docs/commands.md.
type command struct {
	name   string // in lower case; a subcommand is "container|name"
	arity  int    // len(argv), or minus its minimum
	flags  commandFlags
	keys   keySpec
	method string // the Go calls that do the same, separated by spaces
	cost   string
	run    func(*commandContext) // nil in a container that does nothing by itself
}

// registeredCommands holds the commands of each group, under Redis's name for the group.
var registeredCommands = map[string][]command{}

// register adds rows to the table, from the init function of the file that has
// their handlers. A container comes before its subcommands.
func register(group string, commands []command) {
	registeredCommands[group] = append(registeredCommands[group], commands...)
}

type commandFlags uint16

const (
	write commandFlags = 1 << iota
	read
	denyOOM // may need memory
	blocking
	fast

	// The rest are not reported by COMMAND.
	wholeKeyspace // uses keys that it does not name
	hasKeyPattern // does so if an option has a * in it
	noMulti       // is refused after MULTI
	immediate     // runs immediately, even after MULTI
	noScript      // is refused in a script
	sideEffect    // counts as a write in a script

	grow = write | denyOOM
)

// flagNames are Redis's names for the flags, in order.
var flagNames = [...]string{"write", "readonly", "denyoom", "blocking", "fast"}

func (cmd *command) hasFlag(f commandFlags) bool { return cmd.flags&f != 0 }

func (cmd *command) acceptsArity(argv int) bool {
	return argv == cmd.arity || cmd.arity < 0 && argv >= -cmd.arity
}

// usesAnyKey reports whether a transaction must hold the whole keyspace to run argv.
func (cmd *command) usesAnyKey(argv []string) bool {
	hasStar := func(word string) bool { return strings.Contains(word, "*") }
	return cmd.hasFlag(wholeKeyspace) || cmd.hasFlag(hasKeyPattern) && slices.ContainsFunc(argv[2:], hasStar)
}

// A keySpec says which elements of argv are keys. The name is at index 0.
type keySpec struct {
	first, last, step int // a negative last counts from the end

	// movable finds further keys, whose indexes depend on the other arguments. It returns none
	// if argv is malformed.
	movable func(argv []string) []string
}

var (
	noKeys            = keySpec{}
	oneKey            = keySpec{first: 1, last: 1, step: 1}
	twoKeys           = keySpec{first: 1, last: 2, step: 1}
	variadicKeys      = keySpec{first: 1, last: -1, step: 1}
	subcommandKey     = keySpec{first: 2, last: 2, step: 1} // after a subcommand
	pairedKeys        = keySpec{first: 1, last: -1, step: 2}
	keysBeforeTimeout = keySpec{first: 1, last: -2, step: 1} // before a timeout
)

// withCountedKeys adds the keys that follow their number, which is argv[index].
func (spec keySpec) withCountedKeys(index, step int) keySpec {
	spec.movable = func(argv []string) []string {
		n, ok := number.ParseInt(argv[index])
		if !ok || n < 1 || n > int64((len(argv)-index-1)/step) {
			return nil
		}
		return keySpec{first: index + 1, last: index + int(n)*step, step: step}.appendKeys(nil, argv)
	}
	return spec
}

// appendKeys appends the keys in argv, which must match the command's arity.
func (spec keySpec) appendKeys(keys, argv []string) []string {
	last := spec.last
	if last < 0 {
		last += len(argv)
	}
	for i := spec.first; spec.step > 0 && i <= last; i += spec.step {
		keys = append(keys, argv[i])
	}
	if spec.movable != nil {
		keys = append(keys, spec.movable(argv)...)
	}
	return keys
}

// A commandEntry is a command as the table holds it.
type commandEntry struct {
	command
	group       string
	id          int // from zero, for a server's statistics
	subcommands commandTable
}

// A commandTable finds commands by their names in lower case.
type commandTable map[string]*commandEntry

var getCommandTable = sync.OnceValue(func() commandTable {
	t, id := commandTable{}, 0
	for group, commands := range registeredCommands {
		for _, cmd := range commands {
			e := &commandEntry{command: cmd, group: group, id: id}
			e.flags |= getScriptFlags(group, cmd.name)
			id++
			container, name, nested := strings.Cut(cmd.name, "|")
			switch {
			case !nested:
				t[cmd.name] = e
			case t[container].subcommands == nil:
				t[container].subcommands = commandTable{name: e}
			default:
				t[container].subcommands[name] = e
			}
		}
	}
	return t
})

// listSorted returns the commands in the order of their names.
func (t commandTable) listSorted() []*commandEntry {
	return slices.SortedFunc(maps.Values(t), func(a, b *commandEntry) int { return strings.Compare(a.name, b.name) })
}

// listAll is [commandTable.listSorted] with each container followed by its subcommands.
func (t commandTable) listAll() (entries []*commandEntry) {
	for _, e := range t.listSorted() {
		entries = append(append(entries, e), e.subcommands.listSorted()...)
	}
	return entries
}

// lookup returns nil if there is no such command.
func (t commandTable) lookup(name string, p *parser) *commandEntry {
	if e := t[name]; e != nil {
		return e
	}
	return t[p.toLower(name)]
}

// resolveCommand finds the command that argv calls, and leaves p at its arguments. It
// returns the command, if there is one, even when p has failed.
func (t commandTable) resolveCommand(argv []string, p *parser) *commandEntry {
	p.args, p.err = argv[1:], nil
	e := t.lookup(argv[0], p)
	if e == nil {
		p.fail(newUnknownCommandError(argv))
		return nil
	}
	if e.subcommands != nil && p.hasArgs() {
		container := e
		e = container.subcommands.lookup(p.readArg(), p)
		if e == nil {
			p.fail(newUnknownSubcommandError(container.name, argv[1]))
			return nil
		}
	}
	if !e.acceptsArity(len(argv)) {
		p.fail(newArityError(e.name))
	}
	return e
}
