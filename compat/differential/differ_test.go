package differential

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/internal/testenv"
)

// These test the differ itself: a passing run means little unless it can fail.

func TestDiffer_FindsAndShrinksInjectedFaults(t *testing.T) {
	testenv.SkipUnlessFull(t)
	faults := []struct{ group, sent, run string }{
		{"list", "LPUSHX", "RPUSHX"}, // the reply is right, and only the state is wrong
		{"hash", "HPERSIST", "HTTL"},
		{"set", "SPOP", "SRANDMEMBER"},
		{"stream", "DELREF", "KEEPREF"},
	}
	d := newDiffer(t)
	for _, fault := range faults {
		d.injectFault = func(args argv) argv { return replaceArg(args, fault.sent, fault.run) }
		var o outcome
		for seed := uint64(1); o.difference == nil; seed++ {
			require.Less(t, seed, uint64(100), "%s was not found", fault.sent)
			o = d.run(generateScenario(d.grammar, d.payloads, seed, fault.group), nil)
		}
		small := d.shrink(o)
		assert.Contains(t, small.formatTranscript(), fault.sent)
		assert.Less(t, len(small.steps), len(o.steps))
	}
}

func replaceArg(args argv, old, arg string) argv {
	if i := slices.Index(args, old); i >= 0 {
		return slices.Concat(args[:i], argv{arg}, args[i+1:])
	}
	return args
}

func newBulkReply(text string) reply { return reply{Kind: redistest.Bulk, Text: text} }

func newArrayReply(texts string) reply {
	r := reply{Kind: redistest.Array}
	for text := range strings.FieldsSeq(texts) {
		r.Items = append(r.Items, newBulkReply(text))
	}
	return r
}

func TestCanonicalizeReply_ValidatesRandomReplies(t *testing.T) {
	for _, c := range []struct {
		command, picked string
		valid           bool
	}{
		{"HRANDFIELD h 2", "b a", true},
		{"HRANDFIELD h 2", "a a", false},
		{"HRANDFIELD h -2", "a a", true},
		{"HRANDFIELD h 1", "1", false},
		{"HRANDFIELD h 1 WITHVALUES", "b 2", true},
		{"HRANDFIELD h 1 WITHVALUES", "b 1", false},
	} {
		lines := []line{{argv: argv{"HGETALL", "h"}}, {argv: strings.Fields(c.command)}}
		actual := canonicalizeReply(lines, []reply{newArrayReply("a 1 b 2"), newArrayReply(c.picked)}, 1)
		assert.Equal(t, c.valid, actual.Kind != redistest.Error, "%s gave %s", c.command, c.picked)
	}
}

func TestFindUnknownDifference_RejectsSimilarMismatches(t *testing.T) {
	newErrorReply := func(text string) reply { return reply{Kind: redistest.Error, Text: text} }
	for _, c := range []struct {
		command       string
		redis, minium reply
		isKnown       bool
	}{
		{"ZSCORE z m", newBulkReply("0.012702979999999999"), newBulkReply("0.01270298"), true},
		{"ZSCORE z m", newBulkReply("0.01270298"), newBulkReply("0.012702979999999999"), false},
		{"ZSCORE z m", newBulkReply("1e+21"), newBulkReply("1000000000000000000000"), false},
		{"ZSCORE z m", newBulkReply("0"), newBulkReply("-0"), false},
		{"GET k", newBulkReply("-0"), newBulkReply("0"), false},
		{"OBJECT ENCODING k", newBulkReply("raw"), newBulkReply("embstr"), true},
		{"OBJECT ENCODING k", newBulkReply("skiplist"), newBulkReply("listpack"), false},
		{"LPOP k x", newErrorReply("WRONGTYPE"), newErrorReply("ERR not an integer"), true},
		{"LPOP k x", newErrorReply("ERR out of range"), newErrorReply("ERR not an integer"), false},
		{"LPOP k x", newErrorReply("WRONGTYPE"), newBulkReply("v"), false},
	} {
		m := mismatch{argv: strings.Fields(c.command), redis: c.redis, minium: c.minium, isIncremental: true}
		m.replay = func(argv) (redis, minium reply) { return newBulkReply("v"), newBulkReply("v") }
		assert.Equal(t, c.isKnown, m.findUnknownDifference(map[string]int{}) == nil, "%s: %v and %v", c.command, c.redis, c.minium)
	}
}

func TestDiffer_ReplayedKnownDifferencesRejectInjectedFaults(t *testing.T) {
	const tie, edge, rounding = "unordered: members at equal", "known: Redis misses", "known: a distance rounds"
	const freed = "intended: encodings: a stream's"
	const trims = "CONFIG SET stream-node-max-entries 3; XADD s 1 f v; XADD s 2 f v; XDEL s 2; XTRIM s MINID 2; XADD s 3 f v; XADD s 4 f v; XTRIM s MAXLEN ~ 1"
	d := newDiffer(t)
	for _, c := range []struct{ script, sent, run, knownName string }{
		{"GEOADD g 1 1 a 1 1 b 2 2 c; GEORADIUS g 0 0 900 km COUNT 1 STOREDIST d", "a", "z", ""}, // another member altogether
		{"GEOADD g 1 1 a 1 1 b 2 2 c; GEORADIUS g 0 0 900 km ASC COUNT 2 STORE d", "ASC", "DESC", ""},
		{"GEOADD g 1 1 a 1 1 b 2 2 c; GEORADIUS g 0 0 900 km ASC", "ASC", "DESC", ""},
		{"GEOADD g 1 1 a 2 2 c; ZADD g -1 off; GEORADIUSBYMEMBER g a 900 km", "900", "9", ""},
		{"GEOADD g 1 1 a 2 2 c; GEOSEARCH g FROMLONLAT 0 0 BYRADIUS 900 km WITHDIST", "0", "0.000001", ""},
		{"GEOADD g 0 1 a 0 -1 b 0.1 0 c; GEORADIUS g 0 0 900 km DESC COUNT 1 STOREDIST d", "", "", tie},
		{"GEOADD g 179 85 a -176 85 b; ZADD g -1 off; GEORADIUSBYMEMBER g off 100 km", "", "", edge},
		{"GEOADD g 25.8898440 26.9198565 a 12.6864221 38.7472317 b; GEORADIUSBYMEMBER g b 4e7 ft WITHDIST; GEODIST g b a ft", "", "", rounding},
		{trims, "", "", freed},
		{strings.Replace(trims, "XDEL s 2; XTRIM s MINID 2", "XTRIM s MINID 9", 1), "~", "=", ""},
	} {
		var sc scenario
		for command := range strings.SplitSeq(c.script, ";") {
			sc.steps = append(sc.steps, step{argv: strings.Fields(command)})
		}
		d.injectFault = func(args argv) argv { return replaceArg(args, c.sent, c.run) }
		o := d.runOnce(sc)
		assert.Equal(t, c.knownName == "", o.difference != nil, c.script)
		for name := range o.knownCounts {
			assert.True(t, strings.HasPrefix(name, c.knownName), "%s: %s", c.script, name)
		}
	}
}
