package resp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A scanArgs is the arguments of one of the four scans.
type scanArgs struct {
	object.ScanOptions
	cursor       uint64
	emptyPattern bool // to Redis it matches only "", where to the Go API it is no pattern
	noValues     bool
	typeName     object.Optional[string]
}

func (c *commandContext) readScanArgs() (step scanArgs, ok bool) {
	if step.cursor, ok = parseCursor(c.readArg()); !ok {
		c.fail(errCursor)
		return step, false
	}
	for c.hasArgs() {
		switch c.readOption() {
		case "match":
			step.Match = c.readArg()
			step.emptyPattern = step.Match == ""
		case "count":
			step.Count = c.readInt()
			c.check(step.Count > 0, errSyntax)
		case "novalues":
			step.noValues = true
			c.check(c.command.name == "hscan", replyError("ERR NOVALUES option can only be used in HSCAN"))
		case "type":
			step.typeName = object.Some(c.readArg())
			c.check(c.command.name == "scan", errSyntax)
		default:
			c.fail(errSyntax)
		}
	}
	if c.command.name != "scan" && c.ignoreErrorIfKeyMissing() {
		c.putCursor(0)
		c.out.Array(0)
		return step, false
	}
	return step, c.finishArgs()
}

const errCursor replyError = "ERR invalid cursor"

// parseCursor is as lenient as Redis about spaces, signs and leading zeros.
func parseCursor(text string) (cursor uint64, ok bool) {
	digits, negative := strings.CutPrefix(strings.TrimLeft(text, " \t\n\v\f\r"), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	cursor, err := strconv.ParseUint(digits, 10, 64)
	return cursor, err == nil && (!negative || cursor == 0)
}

// putCursor starts a scan's reply, which the elements complete.
func (c *commandContext) putCursor(cursor uint64) {
	c.out.Array(2)
	c.out.String(strconv.FormatUint(cursor, 10))
}

// scanWith takes one step, and writes each element's name and any value.
func scanWith[T any](c *commandContext, scan func(uint64, object.ScanOptions) ([]T, uint64, error), name, value func(T) string) {
	if step, ok := c.readScanArgs(); ok {
		elements, next, err := scan(step.cursor, step.ScanOptions)
		c.fail(err)
		putScanned(c, step, next, elements, name, value)
	}
}

func putScanned[T any](c *commandContext, step scanArgs, next uint64, elements []T, name, value func(T) string) {
	if step.emptyPattern {
		elements = slices.DeleteFunc(elements, func(e T) bool { return name(e) != "" })
	}
	c.putCursor(next)
	if value == nil || step.noValues {
		putArray(c, elements, func(e T) { c.out.String(name(e)) })
		return
	}
	c.out.Array(2 * len(elements))
	for _, e := range elements {
		c.out.String(name(e))
		c.out.String(value(e))
	}
}

func identity(name string) string { return name }

func sscan(c *commandContext) { scanWith(c, c.readSetKey().Scan, identity, nil) }

func hscan(c *commandContext) {
	scanWith(c, c.readHashKey().Scan, func(f object.Field) string { return f.Name }, func(f object.Field) string { return f.Value })
}

func zscan(c *commandContext) {
	scanWith(c, c.readZSetKey().Scan,
		func(e object.Scored) string { return e.Member },
		func(e object.Scored) string { return string(number.AppendScore(nil, e.Score)) })
}

func scan(c *commandContext) {
	step, ok := c.readScanArgs()
	if !ok {
		return
	}
	filter := keyspace.KeyFilter{Match: step.Match}
	if step.typeName.OK {
		// An unknown name results in a type that no key has.
		filter.Type = object.TypeNone + 1
		for filter.Type < object.TypeCount && !strings.EqualFold(filter.Type.String(), step.typeName.Value) {
			filter.Type++
		}
	}
	keys, next := c.db.Scan(step.cursor, step.Count, filter)
	putScanned(c, step, next, keys, identity, nil)
}

func keys(c *commandContext) {
	var keys []string
	if pattern := c.readArg(); pattern != "" {
		keys = c.db.Keys(keyspace.KeyFilter{Match: pattern})
	} else if c.db.Key("").Exists() {
		keys = []string{""}
	}
	c.replyStrings(keys, nil)
}
