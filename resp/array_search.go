package resp

import (
	"errors"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

var arrayReductions = map[string]func(keyspace.Array, uint64, uint64) (object.Decimal, bool, error){
	"sum": keyspace.Array.Sum, "min": keyspace.Array.Min, "max": keyspace.Array.Max,
}

func arop(c *commandContext) {
	array, start, stop, name := c.readArrayKey(), c.readIndex(), c.readIndex(), c.readOption()
	bitOp, bitwise := bitOps[name]
	bitwise = bitwise && bitOp <= object.BitXor
	reduce := arrayReductions[name]
	if name == "match" {
		c.check(len(c.args) == 1, replyError("ERR MATCH requires a value argument"))
	} else {
		c.check(bitwise || reduce != nil || name == "used", replyError("ERR unknown operation"))
		c.checkArity(len(c.args) == 0)
	}
	switch {
	case c.err != nil:
	case name == "match":
		c.replyInt(array.CountEqual(start, stop, c.readArg()))
	case name == "used":
		c.replyInt(array.Count(start, stop))
	case bitwise:
		n, ok, err := array.Bitwise(bitOp, start, stop)
		c.fail(err)
		c.putOptionalInt(object.Optional[int64]{Value: n, OK: ok})
	default:
		result, ok, err := reduce(array, start, stop)
		c.replyFound(string(result), ok, err)
	}
}

var patternKinds = map[string]func(string) object.Pattern{
	"exact": object.Exactly, "match": object.Containing, "glob": object.Glob, "re": object.Regexp,
}

const maxPatterns = 250

// readIndexOrBound reads an index, or - or + for the lowest or highest.
func (c *commandContext) readIndexOrBound() uint64 {
	switch {
	case c.accept("-"):
		return 0
	case c.accept("+"):
		return object.HighestIndex
	}
	return c.readIndex()
}

func (c *commandContext) readPattern(kind string) object.Pattern {
	newPattern, text := patternKinds[kind], c.readArg()
	switch {
	case newPattern == nil:
		c.fail(errSyntax)
		return object.Pattern{}
	case kind == "re" && text == "":
		c.fail(replyError("ERR regular expression is empty"))
	case kind == "re" && len(text) > object.MaxRegexpLen:
		c.fail(errorf("ERR regular expression is too long, maximum is %d bytes", object.MaxRegexpLen))
	}
	return newPattern(text)
}

func (c *commandContext) readArraySearch() (search object.ArraySearch, withValues bool) {
	for c.hasArgs() {
		switch word := c.readOption(); word {
		case "and", "or":
			search.MatchAll = word == "and"
		case "nocase":
			search.IgnoreCase = true
		case "withvalues":
			withValues = true
		case "limit":
			search.Limit = c.readPositiveLimit()
		default:
			search.Patterns = append(search.Patterns, c.readPattern(word))
			if len(search.Patterns) > maxPatterns {
				c.fail(errorf("ERR too many predicates, maximum is %d", maxPatterns))
			}
		}
	}
	c.check(len(search.Patterns) > 0, errSyntax)
	return search, withValues
}

func argrep(c *commandContext) {
	array, start, stop := c.readArrayKey(), c.readIndexOrBound(), c.readIndexOrBound()
	search, withValues := c.readArraySearch()
	if !c.finishArgs() {
		return
	}
	found, err := array.Search(start, stop, search)
	c.fail(err)
	c.mapError(object.ErrBackreference, replyError("ERR regular expression backreferences are not supported"))
	if errors.Is(err, object.ErrRegexp) {
		c.mapError(object.ErrRegexp, errorf("ERR %v", errors.Unwrap(err)))
	}
	if withValues {
		putArray(c, found, c.putIndexed)
	} else {
		putArray(c, found, func(element object.Indexed) { c.putIndex(element.Index) })
	}
}
