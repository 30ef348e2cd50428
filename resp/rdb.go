package resp

import (
	"errors"
	"math"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

func init() { register("generic", dumpCommands) }

var dumpCommands = []command{
	{"dump", 2, read, oneKey, "Key.View rdb.Dump", "O(n)", dump},
	{"restore", -4, grow, oneKey, "rdb.RestoreKey", "O(n)", restore},
}

func dump(c *commandContext) {
	var payload []byte
	now := c.db.Now()
	found, err := c.readKey().View(func(value object.Value) (err error) {
		payload, err = rdb.Dump(value, now, 0)
		return err
	})
	c.replyFound(unsafeconv.String(payload), found, err)
}

const errBusyKey replyError = "BUSYKEY Target key name already exists."

func restore(c *commandContext) {
	key, ttl, payload := c.readKey(), c.readArg(), c.readArg()
	when, unit := readRestoreOptions(c)
	c.check(when == object.Always || !key.Exists(), errBusyKey)
	expiry := parseRestoreExpiry(c, ttl, unit)
	if !c.finishArgs() {
		return
	}
	stored, err := rdb.RestoreKey(key, unsafeconv.Bytes(payload), expiry, when)
	c.replyOK(mapPayloadError(err))
	c.check(stored, errBusyKey)
}

// mapPayloadError returns Redis's text for an error in a payload, and any other unchanged.
func mapPayloadError(err error) error {
	payloadErr, isInPayload := errors.AsType[*rdb.Error](err)
	switch {
	case !isInPayload:
		return err
	case errors.Is(err, rdb.ErrChecksum), errors.Is(err, rdb.ErrVersion):
		return replyError("ERR DUMP payload version or checksum are wrong")
	case errors.Is(err, rdb.ErrFieldDeadline):
		return replyError("ERR " + rdb.ErrFieldDeadline.Error())
	case errors.Is(err, rdb.ErrUnsupported):
		return payloadErr.Err // without the offset
	}
	return replyError("ERR Bad data format")
}

// readRestoreOptions checks IDLETIME and FREQ, and ignores them.
func readRestoreOptions(c *commandContext) (when object.When, unit timeUnit) {
	when, unit = object.IfAbsent, millis
	var idle, frequency bool
	for c.hasArgs() {
		switch option := c.readOption(); {
		case option == "replace":
			when = object.Always
		case option == "absttl":
			unit = unixMillis
		case option == "idletime" && !frequency:
			idle = true
			c.check(c.readInt64() >= 0, replyError("ERR Invalid IDLETIME value, must be >= 0"))
		case option == "freq" && !idle:
			frequency = true
			c.check(uint64(c.readInt64()) <= math.MaxUint8, replyError("ERR Invalid FREQ value, must be >= 0 and <= 255"))
		default:
			c.fail(errSyntax)
		}
	}
	return when, unit
}

// parseRestoreExpiry converts a time of which zero means no expiry.
func parseRestoreExpiry(c *commandContext, ttl string, unit timeUnit) object.Expiry {
	n, ok := number.ParseInt(ttl)
	c.check(ok, errNotInteger)
	c.check(n >= 0, replyError("ERR Invalid TTL value, must be >= 0"))
	if n <= 0 {
		return object.Never()
	}
	return c.makeExpiry(n, unit, math.MaxInt64)
}
