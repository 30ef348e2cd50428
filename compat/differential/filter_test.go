package differential

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// isAllowed reports whether a command may be added to this scenario.
func (g *generator) isAllowed(args argv, queued bool) bool {
	switch {
	case args.is("multi"): // the script opens and closes transactions itself
		return queued
	case args.is("exec", "discard"):
		return !queued
	case searchesByMember(args) && !g.lex, reencodes(args) && g.isIncremental:
		return false
	}
	return !isTooExpensive(args) && !storesArbitraryResult(args) && !triggersRedisBug(args)
}

// reencodes reports whether Redis may choose an encoding other than by incremental growth: it presizes
// a stored result, and converts a value that it sorts.
func reencodes(args argv) bool { return storesResult(args) || args.is("sort", "sort_ro") }

func storesResult(args argv) bool {
	return strings.HasSuffix(args.name(), "store") || args.has("STORE", "STOREDIST")
}

func isTooExpensive(args argv) bool {
	switch args.name() {
	case "setrange", "setbit", "bitfield": // a string of up to 512 MiB
		return hasNumberIn(args, 1<<17, 1<<32-1)
	case "xautoclaim": // Redis reserves memory by the count
		return args.has("COUNT") && hasNumberIn(args[args.index("COUNT"):], 1<<20, 1<<59)
	case "srandmember", "hrandfield", "zrandmember": // an unbounded reply
		return hasNumberIn(args, -math.MaxInt64, -1<<17)
	}
	return false
}

// storesArbitraryResult reports whether the keyspaces could validly diverge.
func storesArbitraryResult(args argv) bool {
	return storesResult(args) && (hasTies(args) || args.has("ANY"))
}

// triggersRedisBug reports whether Redis's reply is wrong, and so cannot be the reference.
// resp/testdata/differences.txt has each server's reply.
func triggersRedisBug(args argv) bool {
	switch args.name() {
	case "set": // it replies twice
		digest := args.index("IFDEQ", "IFDNE")
		return digest >= 0 && args.has("GET") && len(args.at(digest+1)) != 16
	case "bitfield": // it saturates at the wrong end
		return args.has("SAT") && args.has("SET") && hasNumberIn(args, math.MinInt64, -1<<62)
	case "restore": // it lets the deadline overflow, into the past
		return !args.has("ABSTTL") && hasNumberIn(argv{args.at(2)}, math.MaxInt64-year2100*1000, math.MaxInt64)
	case "lset", "lindex": // it drops the high bits of the index
		index := argv{args.at(2)}
		return hasNumberIn(index, math.MaxInt32+1, math.MaxInt64) || hasNumberIn(index, math.MinInt64, math.MinInt32-1)
	}
	return false
}

func hasNumberIn(args argv, low, high int64) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		n, err := strconv.ParseInt(strings.TrimPrefix(arg, "#"), 10, 64)
		return err == nil && low <= n && n <= high
	})
}
