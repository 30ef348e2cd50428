package differential

import (
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/internal/redistest"
)

// distributeExecReplies replaces each QUEUED reply with the command's result in the reply to EXEC.
func distributeExecReplies(lines []line, replies []reply) {
	var queued []int
	for i, l := range lines {
		switch {
		case !l.queued:
			queued = queued[:0]
		case isQueued(replies[i]):
			queued = append(queued, i)
		case l.argv.is("exec") && len(replies[i].Items) == len(queued):
			for j, item := range replies[i].Items {
				replies[queued[j]] = item
			}
			replies[i].Items = nil
		}
	}
}

func isQueued(r reply) bool { return r.Kind == redistest.Status && r.Text == "QUEUED" }

// canonicalizeReply returns one server's reply to line i, without what Redis leaves unspecified. It
// does not read the other server's replies, so it cannot hide a difference, and Redis's replies must
// pass its checks too.
func canonicalizeReply(lines []line, replies []reply, i int) reply {
	args, r := lines[i].argv, replies[i]
	if r.Kind == redistest.Error || r.Kind == redistest.Null || isQueued(r) {
		return r
	}
	var probe reply
	if i > 0 {
		probe = replies[i-1]
	}
	switch args.name() {
	case "smembers":
		if i > 0 && lines[i-1].argv.is("spop") {
			return validateSPopRemainder(replies[i-2], probe, r)
		}
		return sortItems(r, 1)
	case "sinter", "sunion", "sdiff", "hkeys", "hvals", "keys":
		return sortItems(r, 1)
	case "hgetall":
		return sortItems(r, 2)
	case "spop", "srandmember", "randomkey":
		return validateRandomReply(args, r, probe, 1)
	case "hrandfield", "zrandmember":
		return validateRandomReply(args, r, probe, 2)
	case "scan", "hscan", "sscan", "zscan":
		return canonicalizeScan(lines[i], r, probe)
	case "sort", "sort_ro":
		return canonicalizeSort(args, r, probe.Text)
	case "geosearch", "georadius", "georadius_ro", "georadiusbymember", "georadiusbymember_ro":
		return canonicalizeGeoSearch(args, r, probe)
	case "dump": // a value has several valid serializations
		r.Text = "a payload"
	}
	return r
}

// reduceToShape replaces a nondeterministic reply with its structure, or with an error if it is not valid.
func reduceToShape(r reply, valid bool) reply {
	if !valid {
		return reply{Kind: redistest.Error, Text: "INVALID " + r.String()}
	}
	shape := reply{Kind: r.Kind, Text: "valid"}
	for _, item := range r.Items {
		shape.Items = append(shape.Items, reduceToShape(item, true))
	}
	return shape
}

// sortItems sorts the items of r in groups of width.
func sortItems(r reply, width int) reply {
	groups := slices.Collect(slices.Chunk(r.Items, width))
	slices.SortFunc(groups, func(a, b []reply) int { return slices.CompareFunc(a, b, compareReplies) })
	r.Items = slices.Concat(groups...)
	return r
}

func compareReplies(a, b reply) int {
	if order := strings.Compare(a.Text, b.Text); order != 0 || a.Kind != b.Kind {
		return 256*order + int(a.Kind) - int(b.Kind)
	}
	return slices.CompareFunc(a.Items, b.Items, compareReplies)
}

// flattenTexts returns the texts in a reply, however they are nested.
func flattenTexts(r reply) (texts []string) {
	switch r.Kind {
	case redistest.Array, redistest.Set, redistest.Map:
		for _, item := range r.Items {
			texts = append(texts, flattenTexts(item)...)
		}
	case redistest.Bulk, redistest.Double:
		texts = []string{r.Text}
	}
	return texts
}

// isSubset reports whether each group of actualWidth items in actual is a prefix of a group of
// allWidth items in all.
func isSubset(actual []string, actualWidth int, all []string, allWidth int, mayRepeat bool) bool {
	groups := map[string][]string{}
	for group := range slices.Chunk(all, allWidth) {
		groups[group[0]] = group[:min(actualWidth, len(group))]
	}
	for group := range slices.Chunk(actual, actualWidth) {
		if !slices.Equal(group, groups[group[0]]) {
			return false
		}
		if !mayRepeat {
			delete(groups, group[0])
		}
	}
	return true
}

func validateRandomReply(args argv, r, all reply, allWidth int) reply {
	width := 1
	if len(args) > 3 { // WITHVALUES or WITHSCORES
		width = 2
	}
	return reduceToShape(r, isSubset(flattenTexts(r), width, flattenTexts(all), allWidth, strings.HasPrefix(args.at(2), "-")))
}

// validateSPopRemainder checks that a set lost just what SPOP returned.
func validateSPopRemainder(before, popped, after reply) reply {
	actual := append(flattenTexts(popped), flattenTexts(after)...)
	return reduceToShape(after, len(actual) == len(before.Items) && isSubset(actual, 1, flattenTexts(before), 1, false))
}

// canonicalizeScan sorts the result of a full scan, and checks that a partial scan is a subset of fullScan.
func canonicalizeScan(l line, r, fullScan reply) reply {
	if len(r.Items) != 2 {
		return r
	}
	width := 1
	if l.argv.is("zscan") || l.argv.is("hscan") && !l.argv.has("NOVALUES") {
		width = 2
	}
	cursor, found := r.Items[0], r.Items[1]
	if l.step == nil {
		return reply{Kind: r.Kind, Items: []reply{cursor, sortItems(found, width)}}
	}
	_, err := strconv.ParseUint(cursor.Text, 10, 64)
	valid := err == nil && cursor.Kind == redistest.Bulk
	if len(fullScan.Items) == 2 {
		all := fullScan.Items[1]
		finished := l.argv.at(cursorIndex(l.argv)) == "0" && cursor.Text == "0"
		valid = valid && isSubset(flattenTexts(found), width, flattenTexts(all), width, true) && (!finished || len(found.Items) >= len(all.Items))
	}
	if valid {
		r.Items = nil
	}
	return reduceToShape(r, valid)
}

// canonicalizeSort discards the order among equal weights, and that of an unsorted set.
func canonicalizeSort(args argv, r reply, sourceType string) reply {
	unsorted := false
	for i := range args {
		unsorted = unsorted || strings.EqualFold(args[i], "BY") && !strings.Contains(args.at(i+1), "*")
	}
	switch {
	case r.Kind != redistest.Array, unsorted && sourceType != "set", !unsorted && !hasTies(args):
		return r
	case args.has("LIMIT"):
		return reply{Kind: r.Kind, Text: strconv.Itoa(len(r.Items)) + " items"}
	}
	return sortItems(r, 1)
}

// canonicalizeGeoSearch discards the order of a search that has no ASC, DESC or COUNT.
func canonicalizeGeoSearch(args argv, r, all reply) reply {
	switch {
	case args.has("ANY") && r.Kind == redistest.Array:
		isUnexpected := func(location reply) bool { return !slices.ContainsFunc(all.Items, location.Equal) }
		return reduceToShape(r, all.Kind == redistest.Error || !slices.ContainsFunc(r.Items, isUnexpected))
	case args.has("ASC", "DESC", "COUNT"):
		return r
	}
	return sortItems(r, 1)
}
