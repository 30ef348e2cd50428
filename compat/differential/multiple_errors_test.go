package differential

import (
	"regexp"
	"slices"
	"strings"

	"github.com/minium/minium/internal/redistest"
)

// A command that is invalid in two ways may return either error. This file checks that two different
// errors both apply.

const syntaxError = "ERR syntax error"

func (m mismatch) bothFail() bool {
	failed := func(r reply) bool { return r.Kind == redistest.Error && !strings.HasPrefix(r.Text, "INVALID ") }
	return failed(m.redis) && failed(m.minium)
}

// isKeyError reports whether err concerns the stored value rather than the arguments.
func isKeyError(err reply) bool {
	return slices.ContainsFunc(keyErrors, func(start string) bool { return strings.HasPrefix(err.Text, start) })
}

var keyErrors = []string{
	"WRONGTYPE", "NOGROUP", "ERR no such key", "ERR The XGROUP subcommand requires the key",
	"ERR The specified keys must contain string values", "ERR could not decode requested zset member",
}

func isArityError(err reply) bool { return strings.HasPrefix(err.Text, "ERR wrong number") }

// matchesAfterRepair searches for a small edit after which Redis returns minium's error. It excludes
// syntax and arity errors, which the edit itself can cause.
func matchesAfterRepair(m mismatch) bool {
	const maxRepairs = 2 // for a command with three errors
	return m.bothFail() && m.minium.Text != syntaxError && !isArityError(m.minium) && repairArgs(m, maxRepairs)
}

func repairArgs(m mismatch, changes int) bool {
	variants := listShorterCommands(m.argv)
	for i := 2; i < len(m.argv); i++ {
		variants = append(variants, slices.Concat(m.argv[:i], argv{"1"}, m.argv[i+1:])) // a valid number, and a valid ID
	}
	var closer []mismatch // variants that change Redis's error but not minium's
	for _, args := range variants {
		next := m
		next.argv = args
		if next.redis, next.minium = m.replay(args); next.redis.Equal(m.minium) {
			return true
		}
		if changes > 1 && next.minium.Equal(m.minium) && !next.redis.Equal(m.redis) && next.bothFail() {
			closer = append(closer, next)
		}
	}
	return slices.ContainsFunc(closer, func(next mismatch) bool { return repairArgs(next, changes-1) })
}

// matchesAfterTruncation matches a syntax error in arguments that Redis did not parse: without them
// both servers return Redis's original error.
func matchesAfterTruncation(m mismatch) bool {
	return m.bothFail() && m.minium.Text == syntaxError && !isArityError(m.redis) && slices.ContainsFunc(listShorterCommands(m.argv), func(args argv) bool {
		redis, minium := m.replay(args)
		return redis.Equal(m.redis) && minium.Equal(m.redis)
	})
}

var tokenPattern = regexp.MustCompile(`^[A-Za-z]{2,}$`)

// listShorterCommands returns the command without its last arguments, or without an option.
func listShorterCommands(args argv) (shorter []argv) {
	for i := 2; i < len(args); i++ {
		shorter = append(shorter, args[:i])
		for end := i + 1; tokenPattern.MatchString(args[i]) && end <= min(i+2, len(args)); end++ {
			shorter = append(shorter, slices.Concat(args[:i], args[end:]))
		}
	}
	return shorter
}
