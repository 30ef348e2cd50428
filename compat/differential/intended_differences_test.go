package differential

import (
	"slices"
	"strconv"
	"strings"
)

// A mismatch is a pair of replies, or of items in them, that differ.
type mismatch struct {
	history
	argv           argv
	redis, minium  reply
	field          string   // the text of the item before this one
	fullReplies    [2]reply // Redis's and minium's; redis and minium may be items of these
	isIncremental  bool
	unmutatedReply reply                            // Redis's reply to the command before mutateArgs
	replay         func(argv) (redis, minium reply) // runs another command instead of this one
	// replayAt runs other commands instead of a line, and returns the replies to the last.
	replayAt func(line int, commands ...argv) (redis, minium reply)
}

// A knownDifference matches a documented difference between minium and Redis.
type knownDifference struct {
	name    string
	matches func(mismatch) bool
}

// intendedDifferences are listed with their reasons in docs/differences.md.
var intendedDifferences = []knownDifference{
	{"encodings: strings have their own threshold", isStringEncoding},
	{"encodings: no presizing from the number of arguments", isPresizedEncoding},
	{"encodings: a list's nodes merge as it empties", func(m mismatch) bool {
		return m.hadQuicklist() && m.hasEncodingsIn("quicklist", "listpack") && m.minium.Text == "listpack"
	}},
	{"encodings: a stream's blocks and index differ", matchLayoutFields("xinfo|stream", "radix-tree-keys", "radix-tree-nodes")},
	{"encodings: an array's slices differ", matchLayoutFields("arinfo", "slices", "directory-size", "super-dir-entries", "slice-size",
		"dense-slices", "sparse-slices", "avg-dense-size", "avg-dense-fill", "avg-sparse-size")},
	{"scores as text: shortest digits", hasShortestDigits},
	{"scores as text: ZSCAN uses the same format as other commands", isZScanFormat},
	{"scores as text: -0 is 0", func(m mismatch) bool { return m.isScore() && m.redis.Text == "-0" && m.minium.Text == "0" }},
	{"two errors: in the arguments and in the key", func(m mismatch) bool {
		return m.bothFail() && isKeyError(m.redis) != isKeyError(m.minium)
	}},
	{"two errors: one precedes the mutation", func(m mismatch) bool {
		return m.bothFail() && (m.unmutatedReply.Equal(m.redis) || m.unmutatedReply.Equal(m.minium))
	}},
	{"two errors: Redis returns minium's once the other is repaired", matchesAfterRepair},
	{"two errors: minium returns Redis's once extra arguments are removed", matchesAfterTruncation},
	{"memory report: no reference counts", func(m mismatch) bool {
		return m.argv.is("object|refcount") && m.redis.Int() > 1 && m.minium.Int() == 1
	}},
}

func (m mismatch) hasEncodingsIn(names ...string) bool {
	return m.argv.is("object|encoding") && slices.Contains(names, m.redis.Text) && slices.Contains(names, m.minium.Text)
}

func isStringEncoding(m mismatch) bool { return m.hasEncodingsIn("int", "embstr", "raw") }

func isPresizedEncoding(m mismatch) bool {
	return !m.isIncremental && (m.hasEncodingsIn("listpack", "quicklist") || m.hasEncodingsIn("listpack", "skiplist") ||
		m.hasEncodingsIn("intset", "listpack", "hashtable") || m.hasEncodingsIn("listpackex", "hashtable"))
}

// matchLayoutFields matches the fields of a reply that describe internal allocation.
func matchLayoutFields(command string, fields ...string) func(mismatch) bool {
	return func(m mismatch) bool {
		return m.argv.is(command) && slices.Contains(fields, m.field) && m.redis.Kind == m.minium.Kind
	}
}

func (m mismatch) isScore() bool {
	name := strings.TrimPrefix(m.argv.name(), "b")
	return m.redis.Kind == m.minium.Kind && (strings.HasPrefix(name, "z") || strings.HasPrefix(name, "geo"))
}

func (m mismatch) parseNumbers() (expected, actual float64, ok bool) {
	expected, err1 := strconv.ParseFloat(m.redis.Text, 64)
	actual, err2 := strconv.ParseFloat(m.minium.Text, 64)
	return expected, actual, err1 == nil && err2 == nil && m.redis.Kind == m.minium.Kind
}

// hasShortestDigits matches two formats of one number, if only minium's has the shortest digits that round-trip.
func hasShortestDigits(m mismatch) bool {
	expected, actual, ok := m.parseNumbers()
	shortest := getSignificantDigits(strconv.FormatFloat(actual, 'e', -1, 64))
	return m.isScore() && ok && actual == expected && getSignificantDigits(m.minium.Text) == shortest && getSignificantDigits(m.redis.Text) != shortest
}

// isZScanFormat matches the %.17g format in which Redis's ZSCAN prints a skiplist's scores.
func isZScanFormat(m mismatch) bool {
	_, actual, ok := m.parseNumbers()
	return m.argv.is("zscan") && ok && m.redis.Text == strconv.FormatFloat(actual, 'g', 17, 64)
}

func getSignificantDigits(number string) string {
	mantissa, _, _ := strings.Cut(number, "e")
	return strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0")
}

// findUnknownDifference returns the first part of the replies that matches no knownDifference, or nil.
// It counts the matches in knownCounts.
func (m mismatch) findUnknownDifference(knownCounts map[string]int) *mismatch {
	if m.redis.Equal(m.minium) {
		return nil
	}
	if n := len(m.redis.Items); n > 0 && n == len(m.minium.Items) && m.redis.Kind == m.minium.Kind {
		item := m
		for i := range n {
			item.redis, item.minium, item.field = m.redis.Items[i], m.minium.Items[i], m.redis.Items[max(i-1, 0)].Text
			if part := item.findUnknownDifference(knownCounts); part != nil {
				return part
			}
		}
		return nil
	}
	if e := m.findMatch(intendedDifferences); e != "" {
		knownCounts["intended: "+e]++
		return nil
	}
	if e := m.findMatch(unintendedDifferences); e != "" {
		knownCounts["known: "+e]++
		return nil
	}
	return new(m)
}

// findMatch returns the name of the first difference in list that matches m, or "".
func (m mismatch) findMatch(list []knownDifference) string {
	for _, known := range list {
		if known.matches(m) {
			return known.name
		}
	}
	return ""
}
