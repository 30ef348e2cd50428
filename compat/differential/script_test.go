package differential

import (
	"slices"
	"strconv"
	"strings"
)

// A line is one command of a script.
type line struct {
	argv   argv
	step   *step // nil in a probe, and in MULTI and EXEC
	queued bool  // sent after MULTI, as EXEC is
}

// fullScanCount is a COUNT that makes a scan finish in one call.
const fullScanCount = "1000000"

// buildScript expands the steps into commands, with their probes, MULTI and EXEC.
func (sc scenario) buildScript() (lines []line) {
	for i := range sc.steps {
		s := &sc.steps[i]
		if s.queued && (i == 0 || !sc.steps[i-1].queued || sc.steps[i-1].terminator != nil) {
			lines = append(lines, line{argv: argv{"MULTI"}})
		}
		lines = sc.appendProbed(lines, s.argv, s)
		if s.original != nil {
			lines = sc.appendProbed(lines, s.original, s)
		}
		switch {
		case s.terminator != nil:
			lines = append(lines, line{argv: s.terminator, queued: true})
		case s.queued && (i+1 == len(sc.steps) || !sc.steps[i+1].queued):
			lines = append(lines, line{argv: argv{"EXEC"}, queued: true})
		}
	}
	return lines
}

func (sc scenario) appendProbed(lines []line, args argv, s *step) []line {
	before, after := listProbes(args)
	if sc.isIncremental && len(args) > 1 {
		after = append(after, argv{"OBJECT", "ENCODING", args[1]})
	}
	for _, probe := range before {
		lines = append(lines, line{argv: probe, queued: s.queued})
	}
	lines = append(lines, line{args, s, s.queued})
	for _, probe := range after {
		lines = append(lines, line{argv: probe, queued: s.queued})
	}
	return lines
}

// listProbes returns the commands to run before and after args. The last of before reads the elements
// that args may choose from; see [canonicalizeReply].
func listProbes(args argv) (before, after []argv) {
	key := args.at(1)
	switch args.name() {
	case "spop": // the servers pop different members, so put them back
		return []argv{{"COPY", key, "spare"}, {"SMEMBERS", key}}, []argv{{"SMEMBERS", key}, {"RENAME", "spare", key}}
	case "srandmember":
		return []argv{{"SMEMBERS", key}}, nil
	case "hrandfield":
		return []argv{{"HGETALL", key}}, nil
	case "zrandmember":
		return []argv{{"ZRANGE", key, "0", "-1", "WITHSCORES"}}, nil
	case "randomkey":
		return []argv{{"KEYS", "*"}}, nil
	case "sort", "sort_ro":
		return []argv{{"TYPE", key}}, nil
	case "scan", "hscan", "sscan", "zscan":
		fullScan := slices.Concat(args, argv{"COUNT", fullScanCount})
		fullScan[min(cursorIndex(args), len(args))] = "0"
		return []argv{fullScan}, nil
	}
	switch geo := strings.HasPrefix(args[0], "GEO"); {
	case geo && storesResult(args):
		return nil, listStoreProbes(args)
	case geo && args.has("ANY"):
		return []argv{removeLimit(args)}, nil
	case searchesByMember(args): // which has a meaning only among equal scores
		if args.is("zrangestore") {
			key = args.at(2)
		}
		return []argv{{"ZINTERSTORE", key, "1", key, "WEIGHTS", "0"}}, nil
	}
	return nil, nil
}

func cursorIndex(scan argv) int {
	if scan.is("scan") {
		return 1
	}
	return 2
}

func searchesByMember(args argv) bool {
	return args[0][0] == 'Z' && (strings.Contains(args[0], "LEX") || args.has("BYLEX"))
}

// hasTies reports whether a SORT leaves the order of equal weights unspecified.
func hasTies(sort argv) bool { return sort.has("BY") && sort.has("ALPHA") }

// listReads returns commands that show everything about a key of the given type.
func listReads(key, kind string, fields []string) []argv {
	reads := []argv{{"TYPE", key}, {"PEXPIRETIME", key}, {"OBJECT", "ENCODING", key}}
	switch kind {
	case "string":
		return append(reads, argv{"GET", key})
	case "hash":
		return append(reads, argv{"HGETALL", key}, append(argv{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(fields))}, fields...))
	case "list":
		return append(reads, argv{"LRANGE", key, "0", "-1"})
	case "set":
		return append(reads, argv{"SMEMBERS", key})
	case "zset":
		return append(reads, argv{"ZRANGE", key, "0", "-1", "WITHSCORES"})
	case "stream":
		return append(reads, argv{"XINFO", "STREAM", key, "FULL", "COUNT", "0"})
	case "array":
		return append(reads, argv{"ARSCAN", key, "0", "18446744073709551614"}, argv{"ARNEXT", key})
	}
	return reads
}
