package resp

import (
	"errors"
	"math"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func incrby(c *commandContext) {
	if str, delta := c.readStrKey(), c.readInt64(); c.finishArgs() {
		c.replyInt64(str.IncrBy(delta))
	}
}

func decrby(c *commandContext) {
	str, delta := c.readStrKey(), c.readInt64()
	c.check(delta != math.MinInt64, replyError("ERR decrement would overflow"))
	if c.finishArgs() {
		c.replyInt64(str.IncrBy(-delta))
	}
}

func incrbyfloat(c *commandContext) {
	c.replyString(c.readStrKey().IncrByDecimal(c.readArg()))
	c.mapError(object.ErrOverflow, errNotFinite)
}

func hincrby(c *commandContext) {
	if hash, field, delta := c.readHashKey(), c.readArg(), c.readInt64(); c.finishArgs() {
		c.replyInt64(hash.IncrBy(field, delta))
		c.mapError(object.ErrNotInteger, replyError("ERR hash value is not an integer"))
	}
}

func hincrbyfloat(c *commandContext) {
	hash, field, delta := c.readHashKey(), c.readArg(), c.readArg()
	c.checkFinite(delta, errNotFloat, replyError("ERR value is NaN or Infinity"))
	if c.finishArgs() {
		c.replyString(hash.IncrByDecimal(field, delta))
		c.mapError(object.ErrNotFloat, replyError("ERR hash value is not a float"))
		c.mapError(object.ErrOverflow, errNotFinite)
	}
}

// checkFinite fails unless text is a finite decimal. A nil error disables that check.
func (c *commandContext) checkFinite(text string, malformed, infinite error) {
	n, ok := number.ParseExtended(text)
	c.check(ok, malformed)
	c.check(!n.IsInf(), infinite)
}

// An increxOptions is the options of INCREX. Its numbers stay text until it is
// known whether they are integers.
type increxOptions struct {
	keyspace.IncrOptions[string]
	delta   object.Optional[string]
	decimal bool
}

const errBoundsInverted replyError = "ERR LBOUND can't be greater than UBOUND"

func increx(c *commandContext) {
	str, incr := c.readStrKey(), c.readIncrexOptions()
	if incr.decimal {
		incr.addDecimal(c, str)
	} else {
		incr.addInteger(c, str)
	}
	c.mapError(object.ErrArgument, errBoundsInverted)
}

func (c *commandContext) readIncrexOptions() (incr increxOptions) {
	once := func(text *object.Optional[string]) {
		c.check(!text.OK, errSyntax)
		*text = object.Some(c.readArg())
	}
	var expiryOpt expiryOption
	for c.hasArgs() {
		switch option := c.readOption(); {
		case option == "byint" || option == "byfloat":
			incr.decimal = option == "byfloat"
			once(&incr.delta)
		case option == "lbound":
			once(&incr.Min)
		case option == "ubound":
			once(&incr.Max)
		case option == "saturate" && !incr.Saturate:
			incr.Saturate = true
		case option == "enx" && incr.ExpireWhen == object.Always:
			incr.ExpireWhen = object.IfAbsent
		default:
			c.check(!expiryOpt.isSet && expiryOpt.accept(c, option, "persist"), errSyntax)
		}
	}
	if incr.ExpireWhen != object.Always {
		c.check(expiryOpt.isSet, replyError("ERR ENX flag requires an expiration"))
		c.check(expiryOpt.isTimed(), errSyntax)
	}
	incr.Expiry = expiryOpt.toExpiry(c)
	return incr
}

func (incr *increxOptions) addInteger(c *commandContext, str keyspace.Str) {
	integer := func(text object.Optional[string], name string) object.Optional[int64] {
		n, ok := number.ParseInt(text.Value)
		if text.OK && !ok {
			c.fail(errorf("ERR %s is not an integer or out of range", name))
		}
		return object.Optional[int64]{Value: n, OK: ok}
	}
	delta := integer(incr.delta, "Increment")
	if !delta.OK {
		delta.Value = 1
	}
	bounds := object.Bounds[int64]{Min: integer(incr.Min, "LBOUND"), Max: integer(incr.Max, "UBOUND"), Saturate: incr.Saturate}
	if c.finishArgs() {
		step, err := str.IncrWithin(delta.Value, keyspace.IncrOptions[int64]{Bounds: bounds, Expiry: incr.Expiry, ExpireWhen: incr.ExpireWhen})
		c.fail(err)
		c.mapError(object.ErrOverflow, replyError("ERR applied increment would overflow"))
		putArray(c, []int64{step.Value, step.Applied}, c.out.Int)
	}
}

func (incr *increxOptions) addDecimal(c *commandContext, str keyspace.Str) {
	c.checkFinite(incr.delta.Value, replyError("ERR Increment is not a valid float"), replyError("ERR BYFLOAT increment cannot be Infinity"))
	low, lowOK := number.ParseExtended(incr.Min.Value)
	high, highOK := number.ParseExtended(incr.Max.Value)
	c.check(lowOK == incr.Min.OK, replyError("ERR LBOUND is not a valid float"))
	c.check(highOK == incr.Max.OK, replyError("ERR UBOUND is not a valid float"))
	// A bound that is not given is finite, so an infinite one can cross it.
	c.check(lowOK && highOK || !low.IsInf() && !high.IsInf() || low.Cmp(high) < 0, errBoundsInverted)
	if !c.finishArgs() {
		return
	}
	step, err := str.IncrDecimalWithin(incr.delta.Value, incr.IncrOptions)
	if errors.Is(err, object.ErrOverflow) { // Redis tells an infinite counter from an infinite step
		stored, _, _ := str.Get()
		c.checkFinite(stored, nil, replyError("ERR value cannot be Infinity"))
		c.fail(replyError("ERR applied increment would be Infinity"))
	}
	c.fail(err)
	putArray(c, []string{step.Value, step.Applied}, c.out.Decimal)
}
