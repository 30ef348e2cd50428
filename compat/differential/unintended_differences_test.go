package differential

import (
	"math"
	"slices"
	"strings"

	"github.com/minium/minium/internal/redistest"
)

// unintendedDifferences are listed in docs/differences.md too.
var unintendedDifferences = []knownDifference{
	{"STOREDIST uses Go's trigonometric functions, not C's", isStoredDistanceError},
	{"a distance rounds the other way, for the same reason", isDistanceRounding},
	{"AROP rounds no value to a double first", func(m mismatch) bool {
		expected, actual, ok := m.parseNumbers()
		return m.argv.is("arop") && m.argv.has("SUM", "MIN", "MAX") && ok && math.Abs(actual-expected) < 1e-15*max(math.Abs(expected), 1000)
	}},
}

// divergingDifferences are differences that leave the servers in different states, so that
// the rest of the scenario cannot be compared.
var divergingDifferences = []knownDifference{
	{"intended: encodings: a write that fails converts nothing", func(m mismatch) bool {
		write, result := m.getPrevious()
		failed := result.Kind == redistest.Error || result.Int() < 0
		return write.is("lset", "linsert") && failed && m.redis.Text == "quicklist" && m.minium.Text == "listpack"
	}},
	{"intended: encodings: a stream's emptied block is freed", isFreedBlock},
	{"unordered: members at equal distances", isDistanceTie},
	{"known: Redis misses members if their score or the center's is not a geohash", involvesInvalidGeohash},
	{"known: BITFIELD breaks a watch when it only lengthens a string", func(m mismatch) bool {
		return m.hasBitfieldOverflow() && isQueued(m.minium) && !isQueued(m.redis)
	}},
	{"known: an XADD that fails leaves no producer behind", func(m mismatch) bool {
		return m.field == "pids-tracked" && m.minium.Int() < m.redis.Int() && m.hasExhaustedIDs()
	}},
	{"known: entries-read never exceeds entries-added", isClampedEntriesRead},
	{"known: a corrupt HyperLogLog is always rejected", func(m mismatch) bool {
		return m.hasByteEdits() && strings.HasPrefix(m.argv.name(), "pf") && strings.HasPrefix(m.minium.Text, "INVALIDOBJ")
	}},
}

// isFreedBlock matches a trim with ~ that leaves streams of different lengths, after
// another trim has emptied a block that only Redis kept.
func isFreedBlock(m mismatch) bool {
	kept := map[string]bool{} // by key
	for i, l := range append(slices.Clip(m.lines), line{argv: m.argv}) {
		args := l.argv
		if !args.is("xtrim", "xadd") || !args.has("MINID", "MAXLEN") {
			continue
		}
		info := argv{"XINFO", "STREAM", args[1]}
		expected, actual := m.replayAt(i, args, info)
		if expected.Field("length").Int() != actual.Field("length").Int() {
			return kept[args[1]] && args.has("~")
		}
		if blocks := "radix-tree-keys"; expected.Field(blocks).Int() > actual.Field(blocks).Int() {
			expected, actual = m.replayAt(i, info)
			kept[args[1]] = kept[args[1]] || expected.Field(blocks).Equal(actual.Field(blocks))
		}
	}
	return false
}

// isClampedEntriesRead matches a lower entries-read, or the higher lag that follows,
// after Redis has counted more entries read than added.
func isClampedEntriesRead(m mismatch) bool {
	lowerCount := m.field == "entries-read" && m.minium.Int() < m.redis.Int()
	higherLag := m.field == "lag" && m.minium.Int() > m.redis.Int()
	if !lowerCount && !higherLag || !m.argv.is("xinfo|groups", "xinfo|stream") {
		return false
	}
	for i := range len(m.lines) + 1 {
		expected, _ := m.replayAt(i, argv{"XINFO", "STREAM", m.argv[2], "FULL"})
		for _, group := range expected.Field("groups").Items {
			if group.Field("entries-read").Int() > expected.Field("entries-added").Int() {
				return true
			}
		}
	}
	return false
}

// A history is the part of a scenario before a mismatch.
type history struct {
	lines                       []line
	redisReplies, miniumReplies []reply
}

// getPrevious returns the command before the mismatch, and Redis's reply.
func (h history) getPrevious() (argv, reply) {
	if len(h.lines) == 0 {
		return argv{""}, reply{}
	}
	return h.lines[len(h.lines)-1].argv, h.redisReplies[len(h.lines)-1]
}

// hasByteEdits reports whether some command may have corrupted a HyperLogLog.
func (h history) hasByteEdits() bool {
	return slices.ContainsFunc(h.lines, func(l line) bool { return l.argv.is("append", "setrange", "setbit", "bitfield", "bitop") })
}

func (h history) hasExhaustedIDs() bool {
	return slices.ContainsFunc(h.redisReplies, func(r reply) bool { return strings.HasPrefix(r.Text, "ERR The stream has exhausted") })
}

func (h history) hadQuicklist() bool {
	return slices.ContainsFunc(h.miniumReplies, func(r reply) bool { return r.Text == "quicklist" })
}

// hasBitfieldOverflow reports whether a step of BITFIELD failed since the last transaction.
func (h history) hasBitfieldOverflow() bool {
	isNull := func(r reply) bool { return r.Kind == redistest.Null }
	for i, l := range slices.Backward(h.lines) {
		if l.argv.is("exec") && h.redisReplies[i].Kind != redistest.Error {
			break
		}
		if l.argv.is("bitfield") && slices.ContainsFunc(h.redisReplies[i].Items, isNull) {
			return true
		}
	}
	return false
}
