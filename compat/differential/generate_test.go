package differential

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/internal/layouts"
	"github.com/minium/minium/object"
)

const stepsPerScenario = 250

// A scenario is a sequence of steps that starts from an empty keyspace.
type scenario struct {
	seed              uint64
	resp3             bool
	hasTinyThresholds bool              // the encoding thresholds are a few elements or bytes
	isIncremental     bool              // collections grow an element at a time, so encodings must agree
	layouts           object.Thresholds // minium's layouts, which Redis does not have
	steps             []step
}

// A step is one command under test.
type step struct {
	argv       argv
	original   argv // argv before mutateArgs, if it was mutated; it runs next
	queued     bool // shares a MULTI with its queued neighbours
	terminator argv // if set, ends that MULTI instead of EXEC
	setup      bool // fills a key, and is not drawn from the grammar
}

// A generator draws one scenario.
type generator struct {
	*rand.Rand
	scenario
	grammar  grammar
	payloads []string // for RESTORE

	focus        string                 // the group of most commands
	memberCount  int                    // how many different members are likely
	integers     bool                   // nearly all members are integers
	lex          bool                   // sorted sets are searched by member, so their scores are equal
	expiring     bool                   // keys and fields start with deadlines
	futureIDs    bool                   // streams are ahead of the clock, so * gives predictable IDs
	uuidKeys     bool                   // keys end in a UUID
	formatMember func(index int) string // if set, members suit a layout
	addedCounts  map[string]int

	// The command being drawn.
	cmd           *command
	out           argv
	key           string // the last one drawn
	rangeBy       string // "", BYSCORE or BYLEX
	declaredCount int    // the length of the next list, if an argument has declared it
}

// focusGroups repeats each command group in proportion to its weight.
var focusGroups = []string{
	"string", "string", "hash", "hash", "list", "list", "set", "sorted-set", "sorted-set", "sorted-set",
	"stream", "stream", "stream", "stream", "generic", "generic", "array", "array", "bitmap", "geo", "hyperloglog",
}

// coreGroups have a key in every scenario.
var coreGroups = []string{"string", "hash", "list", "set", "sorted-set", "stream"}

func generateScenario(grammar grammar, payloads []string, seed uint64, focus string) scenario {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), grammar: grammar, payloads: payloads, addedCounts: map[string]int{}}
	g.scenario = scenario{seed: seed, resp3: g.chance(50), hasTinyThresholds: g.chance(50), isIncremental: g.chance(25)}
	for g.focus = focus; grammar.groups[g.focus] == nil; {
		g.focus = g.drawOneOf(focusGroups...)
	}
	g.memberCount, g.integers, g.lex, g.futureIDs = 4+g.IntN(12), g.chance(25), g.chance(30), g.chance(50)
	g.expiring = g.chance(50)
	g.layouts, g.uuidKeys = layouts.Vary(object.Thresholds{}, seed), g.chance(25)
	if g.chance(40) {
		g.formatMember = layouts.ElementFormats[g.IntN(len(layouts.ElementFormats))]
	}
	if g.hasTinyThresholds && g.chance(25) { // enough for inner nodes and several blocks
		g.memberCount = 20 + g.IntN(40)
	}
	if !g.hasTinyThresholds && g.chance(15) {
		g.memberCount = []int{135, 200, 520, 700}[g.IntN(4)]
	}

	g.fillKeys(g.focus, 1+g.IntN(2), g.memberCount)
	for _, group := range coreGroups {
		g.fillKeys(group, 1, 4)
	}
	for range stepsPerScenario {
		switch {
		case g.chance(4):
			g.addTransaction()
		case g.focus == "generic" && g.chance(15):
			g.fillKeys(g.drawOneOf(coreGroups...), 1, 4)
		case g.focus != "generic" && g.chance(4):
			g.fillKeys(g.focus, 1+g.IntN(2), min(g.memberCount, 12))
		default:
			g.steps = append(g.steps, g.drawStep(false))
		}
	}
	return g.scenario
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) drawOneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// fillKeys adds about n elements to each of a group's first keys, one at a time.
func (g *generator) fillKeys(group string, keys, n int) {
	add := func(args ...string) { g.steps = append(g.steps, step{argv: args, setup: true}) }
	drawIndexes := func() []int { return g.Perm(n)[:n-g.IntN(min(n/3, 12)+1)] }
	indexes := drawIndexes()
	for k := range keys {
		key := g.formatKey(group, strconv.Itoa(k+1))
		if group != "hash" || g.chance(30) { // hashes often have the same fields in the same order
			indexes = drawIndexes()
		}
		for _, i := range indexes {
			switch member := g.nthMember(i); group {
			case "bitmap":
				add("SETBIT", key, g.drawIntBetween(0, 8*n), "1")
			case "hash":
				if add("HSET", key, member, g.drawText()); g.expiring && g.chance(50) {
					add("HPEXPIRE", key, g.drawDeadline("milliseconds"), "FIELDS", "1", member)
				}
			case "list":
				add("RPUSH", key, member)
			case "set":
				add("SADD", key, member)
			case "sorted-set":
				add("ZADD", key, g.drawScore(), member)
			case "stream":
				add("XADD", key, g.nextID(key), g.drawOneOf("f", "f", "g"), member)
			case "array":
				add("ARSET", key, strconv.Itoa(i), g.drawText())
			case "geo":
				add("GEOADD", key, g.drawDegrees(13), g.drawDegrees(38), member)
			case "hyperloglog":
				add("PFADD", key, member)
			case "generic": // weights and values for SORT
				add("SET", "w_"+member, g.drawIntBetween(-5, 5))
				add("HSET", "h_"+member, "f", g.drawIntBetween(-5, 5))
			}
		}
		if group == "string" {
			add("SET", key, g.drawText())
		}
		if g.expiring && g.chance(50) {
			add("PEXPIRE", key, g.drawDeadline("milliseconds"))
		}
		if group == "stream" {
			add("XGROUP", "CREATE", key, g.drawOneOf("g1", "g1", "g2"), "0")
			add("XREADGROUP", "GROUP", "g1", "c1", "COUNT", g.drawIntBetween(1, n), "STREAMS", key, ">")
		}
	}
}

// addTransaction often watches first, and runs a command that may break the watch.
func (g *generator) addTransaction() {
	if g.chance(50) {
		between := g.drawStep(false)
		g.steps = append(g.steps, step{argv: argv{"WATCH", g.key}}, between)
	}
	for range 1 + g.IntN(4) {
		g.steps = append(g.steps, g.drawStep(true))
	}
	last := &g.steps[len(g.steps)-1]
	switch {
	case g.chance(8):
		last.terminator = argv{"DISCARD"}
	case g.chance(2):
		last.terminator = argv{"EXEC", "now"}
	}
}

func (g *generator) drawStep(queued bool) step {
	for {
		s := step{argv: g.drawArgs(g.drawCommand()), queued: queued}
		if !g.isIncremental && g.cmd.group != "transactions" && g.chance(15) {
			s.argv, s.original = g.mutateArgs(s.argv), s.argv
		}
		// Outside MULTI a mutated timeout may be infinite, and even the shortest is slow.
		s.queued = queued || g.cmd.blocking && (s.original != nil || g.chance(95))
		if g.isAllowed(s.argv, s.queued) && (s.original == nil || g.isAllowed(s.original, s.queued)) {
			return s
		}
	}
}

// acceptancePercents has the probability that a drawn destructive command is kept.
var acceptancePercents = map[string]int{
	"flushall": 5, "flushdb": 5, "del": 40, "unlink": 40, "xgroup|destroy": 30, "xsetid": 50, "ltrim": 40, "ardelrange": 50,
	"zremrangebyrank": 50, "zremrangebyscore": 50, "xgroup|delconsumer": 50,
}

func (g *generator) drawCommand() *command {
	for {
		group := g.focus
		switch {
		case g.chance(6):
			group = "generic"
		case g.chance(5):
			group = g.drawOneOf(focusGroups...)
		case g.chance(2):
			group = g.drawOneOf("server", "connection", "transactions")
		case group == "geo" && g.chance(5):
			group = "sorted-set"
		case (group == "bitmap" || group == "hyperloglog") && g.chance(10):
			group = "string"
		}
		if commands := g.grammar.groups[group]; commands != nil {
			cmd := commands[g.IntN(len(commands))]
			if percent, rare := acceptancePercents[cmd.name]; !rare || g.chance(percent) {
				return cmd
			}
		}
	}
}

// drawArgs walks a command's grammar.
func (g *generator) drawArgs(cmd *command) argv {
	g.cmd, g.out, g.declaredCount = cmd, strings.Split(strings.ToUpper(cmd.name), "|"), 0
	g.rangeBy = g.drawRangeKind()
	g.drawSequence(cmd.arguments)
	return g.out
}

func (g *generator) drawSequence(arguments []argument) {
	for _, a := range arguments {
		if a.optional && !g.includesOptional(a) {
			continue
		}
		for i := range g.drawRepeatCount(a) {
			if a.token != "" && (i == 0 || a.tokenRepeat) {
				g.out = append(g.out, g.randomizeCase(a.token))
			}
			switch a.kind {
			case "pure-token":
			case "block":
				g.drawSequence(a.parts)
			case "oneof":
				g.drawSequence([]argument{g.drawAlternative(a.parts)})
			default:
				g.out = append(g.out, g.drawValue(a))
			}
		}
	}
}

func (g *generator) includesOptional(a argument) bool {
	switch {
	case a.name == "sortby":
		return g.rangeBy != ""
	case g.cmd.is("zrange", "zrangestore") && (a.name == "limit" && g.rangeBy == "" || a.name == "withscores" && g.rangeBy == "BYLEX"):
		return g.chance(5)
	case g.cmd.name == "xadd":
		return g.chance(15)
	case g.cmd.group == "geo" && a.multiple:
		return g.chance(90)
	}
	return g.chance(40)
}

// drawAlternative avoids the ID *, which would make a stream's later IDs unpredictable.
func (g *generator) drawAlternative(parts []argument) argument {
	a := parts[g.IntN(len(parts))]
	if a.token == "BYSCORE" || a.token == "BYLEX" {
		a.token = g.rangeBy
	}
	if a.token == "*" {
		if !g.futureIDs && g.chance(95) {
			return parts[len(parts)-1]
		}
		g.nextID(g.key)
	}
	return a
}

func (g *generator) drawRepeatCount(a argument) int {
	switch {
	case !a.multiple:
		return 1
	case g.declaredCount > 0:
		return g.declaredCount
	case g.cmd.is("xread", "xreadgroup"): // as many IDs as keys
		g.declaredCount = 1 + g.IntN(3)/2
		return g.declaredCount
	case a.kind != "key" && g.isIncremental:
		return 1
	case a.kind != "key" && a.kind != "oneof" && !g.cmd.is("mset", "msetnx") && g.chance(10):
		return 1 + g.IntN(g.memberCount)
	}
	return 1 + g.IntN(3)
}

func (cmd *command) is(names ...string) bool { return slices.Contains(names, cmd.name) }

func (g *generator) randomizeCase(token string) string {
	if g.chance(10) {
		return strings.ToLower(token)
	}
	return token
}

// mutateArgs makes one change to the arguments. The result is often still valid.
func (g *generator) mutateArgs(original argv) argv {
	args, first := slices.Clone(original), 1+strings.Count(g.cmd.name, "|")
	if len(args) == first {
		return append(args, g.drawEdgeValue())
	}
	i := first + g.IntN(len(args)-first)
	switch g.IntN(10) {
	case 0:
		return slices.Delete(args, i, i+1)
	case 1:
		return args[:i]
	case 2:
		return append(args, g.drawOneOf(g.drawEdgeValue(), args[i]))
	case 3: // the options of another call, to repeat or contradict these
		other := g.drawArgs(g.cmd)
		return append(args, other[len(other)-g.IntN(min(len(other), 4)):]...)
	case 4: // options in another order
		if !slices.ContainsFunc(g.cmd.arguments, func(a argument) bool { return a.isOption(args[i]) }) {
			break
		}
		end := min(i+1+g.IntN(2), len(args))
		return slices.Concat(args[:i], args[end:], args[i:end])
	}
	args[i] = g.drawEdgeValue()
	return args
}
