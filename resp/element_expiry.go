package resp

import (
	"strings"
	"time"

	"github.com/minium/minium/object"
)

// An expiringHandle is the handle of a hash, a set or a sorted set.
type expiringHandle interface {
	Expire(object.Expiry, object.When, ...string) ([]object.FieldOutcome, error)
	Persist(...string) ([]object.FieldOutcome, error)
	Deadlines(...string) ([]object.Optional[time.Time], error)
}

// buildExpiryCommands returns one type's commands on the deadlines of its elements. Their names
// start with prefix, and their methods are those of handleName.
func buildExpiryCommands[H expiringHandle](prefix, handleName string, block *elementBlock, readKey func(*commandContext) H) []command {
	expire, deadlines := handleName+".Expire", handleName+".Deadlines"
	ttl := handleName + ".TTL " + deadlines
	const writeCost, readCost = "O(log n) for each", "O(1) for each"
	return []command{
		{prefix + "expire", -6, write | fast, oneKey, expire, writeCost, expireElements(block, readKey, seconds)},
		{prefix + "expireat", -6, write | fast, oneKey, expire, writeCost, expireElements(block, readKey, unixSeconds)},
		{prefix + "expiretime", -5, read | fast, oneKey, deadlines, readCost, readDeadlines(block, readKey, unixSeconds)},
		{prefix + "persist", -5, write | fast, oneKey, handleName + ".Persist", writeCost, persistElements(block, readKey)},
		{prefix + "pexpire", -6, write | fast, oneKey, expire, writeCost, expireElements(block, readKey, millis)},
		{prefix + "pexpireat", -6, write | fast, oneKey, expire, writeCost, expireElements(block, readKey, unixMillis)},
		{prefix + "pexpiretime", -5, read | fast, oneKey, deadlines, readCost, readDeadlines(block, readKey, unixMillis)},
		{prefix + "pttl", -5, read | fast, oneKey, ttl, readCost, readDeadlines(block, readKey, millis)},
		{prefix + "ttl", -5, read | fast, oneKey, ttl, readCost, readDeadlines(block, readKey, seconds)},
	}
}

// An elementBlock is the syntax "FIELDS count field ..." or "MEMBERS count member ...". Its
// errors are built once, so that checking an argument allocates nothing.
type elementBlock struct {
	keyword, ifAbsent, ifPresent string // in lower case

	errMisplaced, errMissing, errRepeated, errTooShort, errConditions error
	// Each group of commands has a text of its own for a bad count.
	errNotPositive, errCountMismatch, errExpireCount, errInvalidCount error
}

var fieldsBlock, membersBlock = newElementBlock("Field"), newElementBlock("Member")

func newElementBlock(noun string) *elementBlock {
	lower, upper := strings.ToLower(noun), strings.ToUpper(noun)
	return &elementBlock{
		keyword: lower + "s", ifAbsent: lower[:1] + "nx", ifPresent: lower[:1] + "xx",

		errMisplaced:     errorf("ERR Mandatory argument %sS is missing or not at the right position", upper),
		errMissing:       errorf("ERR missing %sS argument", upper),
		errRepeated:      errorf("ERR %sS keyword specified multiple times", upper),
		errTooShort:      errorf("ERR %sS requires at least num%ss and one %[2]s argument", upper, lower),
		errConditions:    errorf("ERR Only one of %sXX or %[1]sNX arguments can be specified", upper[:1]),
		errNotPositive:   errorf("ERR Number of %ss must be a positive integer", lower),
		errCountMismatch: errorf("ERR The `num%ss` parameter must match the number of arguments", lower),
		errExpireCount:   errorf("ERR Parameter `num%ss` should be greater than 0", noun),
		errInvalidCount:  errorf("ERR invalid number of %ss", lower),
	}
}

// readRest reads a block that is all of the remaining arguments.
func (b *elementBlock) readRest(c *commandContext) []string {
	c.check(c.accept(b.keyword), b.errMisplaced)
	n := c.readIntAtLeast(1, b.errNotPositive)
	c.check(n == len(c.args), b.errCountMismatch)
	return c.readRest()
}

// readAmongOptions reads a block that has options on either side. Each element takes width
// arguments, and accept reports whether it knows an option.
func (b *elementBlock) readAmongOptions(c *commandContext, width int64, badCount error, accept func(option string) bool) (elements []string) {
	for c.hasArgs() {
		arg := c.readArg()
		if option := c.toLower(arg); option == b.keyword {
			c.check(elements == nil, b.errRepeated)
			c.check(len(c.args) >= 2 || badCount == b.errInvalidCount, b.errTooShort) //nolint:errorlint // it is never wrapped
			c.checkArity(len(c.args) > 0)
			elements = c.readArgs(clampInt(int64(c.readPositiveInt32(badCount))*width), replyError("ERR wrong number of arguments"))
		} else if !accept(option) {
			c.fail(errorf("ERR unknown argument: %s", arg))
		}
	}
	c.check(elements != nil, b.errMissing)
	return elements
}

// readTimedWrite reads the arguments of HSETEX, SADDEX or ZADDEX that follow the key.
func (b *elementBlock) readTimedWrite(c *commandContext, width int64) (expiry object.Expiry, when object.When, elements []string) {
	elements = b.readAmongOptions(c, width, b.errInvalidCount, func(option string) bool {
		if option != b.ifAbsent && option != b.ifPresent {
			return c.acceptElementExpiry(option, "keepttl", &expiry)
		}
		c.check(when == object.Always, b.errConditions)
		when = parseCondition(option[1:])
		return true
	})
	return expiry, when, elements
}

func (c *commandContext) readElementExpiry(unit timeUnit) object.Expiry {
	n := c.readInt64()
	c.check(n >= 0, replyError("ERR invalid expire time, must be >= 0"))
	if n == 0 { // Redis deletes the elements, where the Go methods refuse a TTL of zero
		return object.At(time.UnixMilli(0))
	}
	return c.makeExpiry(n, unit, object.MaxFieldDeadline)
}

// acceptElementExpiry reports whether option is about the deadline, and then reads it.
func (c *commandContext) acceptElementExpiry(option, untimed string, expiry *object.Expiry) bool {
	unit, timed := parseTimeUnit(option)
	switch {
	case !timed && option != untimed:
		return false
	case *expiry != object.Expiry{}:
		c.fail(errorf("ERR Only one of EX, PX, EXAT, PXAT or %s arguments can be specified", strings.ToUpper(untimed)))
	case timed:
		c.check(c.hasArgs(), replyError("ERR missing expire time"))
		*expiry = c.readElementExpiry(unit)
	default:
		*expiry = untimedExpiries[untimed]
	}
	return true
}

func (c *commandContext) replyOutcomes(outcomes []object.FieldOutcome, err error) {
	c.fail(err)
	putArray(c, outcomes, func(outcome object.FieldOutcome) { c.out.Int(int64(outcome)) })
}

func expireElements[H expiringHandle](block *elementBlock, readKey func(*commandContext) H, unit timeUnit) func(*commandContext) {
	return func(c *commandContext) {
		handle, expiry, when := readKey(c), c.readElementExpiry(unit), object.Always
		names := block.readAmongOptions(c, 1, block.errExpireCount, func(option string) bool {
			next := parseCondition(option)
			if next == object.Always {
				return false
			}
			c.check(when == object.Always || when == next, replyError("ERR Multiple condition flags specified"))
			when = next
			return true
		})
		if c.finishArgs() {
			c.replyOutcomes(handle.Expire(expiry, when, names...))
		}
	}
}

func persistElements[H expiringHandle](block *elementBlock, readKey func(*commandContext) H) func(*commandContext) {
	return func(c *commandContext) {
		if handle, names := readKey(c), block.readRest(c); c.finishArgs() {
			c.replyOutcomes(handle.Persist(names...))
		}
	}
}

func readDeadlines[H expiringHandle](block *elementBlock, readKey func(*commandContext) H, unit timeUnit) func(*commandContext) {
	return func(c *commandContext) {
		if handle, names, now := readKey(c), block.readRest(c), c.db.Now(); c.finishArgs() {
			const roundUp = 999
			deadlines, err := handle.Deadlines(names...)
			c.fail(err)
			putArray(c, deadlines, func(d object.Optional[time.Time]) { c.putDeadline(d.Value, d.OK, now, unit, roundUp) })
		}
	}
}
