package resp

import (
	"math"
	"time"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/object"
)

// A timeUnit is one of the four ways in which a command gives or asks for a deadline.
type timeUnit struct {
	millis   int64
	absolute bool
}

var (
	seconds     = timeUnit{1000, false}
	millis      = timeUnit{1, false}
	unixSeconds = timeUnit{1000, true}
	unixMillis  = timeUnit{1, true}
)

func parseTimeUnit(option string) (unit timeUnit, ok bool) {
	switch option {
	case "ex":
		return seconds, true
	case "px":
		return millis, true
	case "exat":
		return unixSeconds, true
	case "pxat":
		return unixMillis, true
	}
	return timeUnit{}, false
}

const maxDurationMillis = int64(math.MaxInt64 / time.Millisecond)

// makeExpiry converts n units to a deadline, which must not be after latest.
func (c *commandContext) makeExpiry(n int64, unit timeUnit, latest object.Instant) object.Expiry {
	if n > int64(latest)/unit.millis || n < math.MinInt64/unit.millis {
		c.failExpiry()
	}
	n *= unit.millis
	if !unit.absolute {
		if n <= maxDurationMillis {
			return object.After(time.Duration(max(n, 0)) * time.Millisecond)
		}
		now := c.db.Now().UnixMilli()
		if n > int64(latest)-now {
			c.failExpiry()
		}
		n += now
	}
	return object.At(time.UnixMilli(n))
}

func (c *commandContext) failExpiry() {
	c.fail(errorf("ERR invalid expire time in '%s' command", c.command.name))
}

// parseExpiry converts the time that comes with a string's value. It must be positive.
func (c *commandContext) parseExpiry(text string, unit timeUnit) object.Expiry {
	n, ok := number.ParseInt(text)
	c.check(ok, errNotInteger)
	if n <= 0 {
		c.failExpiry()
	}
	return c.makeExpiry(n, unit, math.MaxInt64)
}

// An expiryOption parses one of EX, PX, EXAT and PXAT, or a keyword such as KEEPTTL.
type expiryOption struct {
	isSet         bool
	unit          timeUnit
	amount        string
	keywordExpiry object.Expiry // what the keyword means
}

// untimedExpiries are the keywords that replace a time.
var untimedExpiries = map[string]object.Expiry{"keepttl": object.KeepTTL(), "persist": object.Never()}

// accept reports whether option is about the deadline, and then reads it. The
// same option may be repeated, and the last one applies.
func (o *expiryOption) accept(c *commandContext, option, untimed string) bool {
	unit, timed := parseTimeUnit(option)
	if !timed && option != untimed {
		return false
	}
	c.check(!o.isSet || o.unit == unit, errSyntax)
	o.isSet, o.unit = true, unit
	if timed {
		o.amount = c.readArg()
	} else {
		o.keywordExpiry = untimedExpiries[untimed]
	}
	return true
}

func (o *expiryOption) isTimed() bool { return o.unit != timeUnit{} }

func (o *expiryOption) toExpiry(c *commandContext) object.Expiry {
	if !o.isTimed() {
		return o.keywordExpiry
	}
	return c.parseExpiry(o.amount, o.unit)
}

// putDeadline writes a deadline in a unit: -2 if there is nothing to have one,
// and -1 if there is none. Carry is added before milliseconds become seconds.
func (c *commandContext) putDeadline(deadline time.Time, exists bool, now time.Time, unit timeUnit, carry int64) {
	n := deadline.UnixMilli()
	if !unit.absolute {
		n = max(n-now.UnixMilli(), 0)
	}
	switch {
	case !exists:
		c.out.Int(-2)
	case deadline.IsZero():
		c.out.Int(-1)
	case unit.millis == 1:
		c.out.Int(n)
	default:
		c.out.Int(n/1000 + (n%1000+carry)/1000)
	}
}

// parseCondition returns the meaning of NX, XX, GT or LT, and Always for any other option.
func parseCondition(option string) object.When {
	switch option {
	case "nx":
		return object.IfAbsent
	case "xx":
		return object.IfPresent
	case "gt":
		return object.IfGreater
	case "lt":
		return object.IfLess
	}
	return object.Always
}
