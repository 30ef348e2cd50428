package resp

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("string", stringCommands) }

var stringCommands = []command{
	{"append", 3, grow | fast, oneKey, "Str.Append", "O(1)", func(c *commandContext) { c.replyInt(c.readStrKey().Append(c.readArg())) }},
	{"decr", 2, grow | fast, oneKey, "Str.IncrBy", "O(1)", func(c *commandContext) { c.replyInt64(c.readStrKey().IncrBy(-1)) }},
	{"decrby", 3, grow | fast, oneKey, "Str.IncrBy", "O(1)", decrby},
	{"delex", -2, write | fast, oneKey, "Str.DeleteIf Key.Delete", "O(length)", delex},
	{"digest", 2, read | fast, oneKey, "Str.Digest", "O(length)", digest},
	{"get", 2, read | fast, oneKey, "Str.Get Str.AppendValue", "O(1)", func(c *commandContext) { c.replyScratch(c.readStrKey().AppendValue(c.scratch.Get())) }},
	{"getdel", 2, write | fast, oneKey, "Str.Take", "O(1)", func(c *commandContext) { c.replyFound(c.readStrKey().Take()) }},
	{"getex", -2, write | fast, oneKey, "Str.GetEx", "O(1)", getex},
	{"getrange", 4, read, oneKey, "Str.Range", "O(result)", getrange},
	{"getset", 3, grow | fast, oneKey, "Str.Swap", "O(1)", func(c *commandContext) { c.swapString(c.readStrKey(), c.readArg(), keyspace.SetOptions{}) }},
	{"incr", 2, grow | fast, oneKey, "Str.IncrBy", "O(1)", func(c *commandContext) { c.replyInt64(c.readStrKey().IncrBy(1)) }},
	{"incrby", 3, grow | fast, oneKey, "Str.IncrBy", "O(1)", incrby},
	{"incrbyfloat", 3, grow | fast, oneKey, "Str.IncrByFloat Str.IncrByDecimal", "O(1)", incrbyfloat},
	{"increx", -2, grow | fast, oneKey, "Str.IncrWithin Str.IncrFloatWithin Str.IncrDecimalWithin", "O(1)", increx},
	{"lcs", -3, read, twoKeys, "Str.LCS Str.LCSLen", "O(n × m / 64)", lcs},
	{"mget", -2, read | fast, variadicKeys, "DB.GetEach", "O(1) for each", func(c *commandContext) { c.replyOptionals(c.db.GetEach(c.readRest()...)) }},
	{"mset", -3, grow, pairedKeys, "DB.SetEach", "O(1) for each", mset},
	{"msetex", -4, grow, noKeys.withCountedKeys(1, 2), "DB.SetEachEx", "O(1) for each", msetex},
	{"msetnx", -3, grow, pairedKeys, "DB.SetEachEx", "O(1) for each", msetnx},
	{"psetex", 4, grow, oneKey, "Str.SetEx", "O(1)", setex(millis)},
	{"set", -3, grow, oneKey, "Str.Set Str.SetEx Str.SetWith Str.Swap", "O(1)", set},
	{"setex", 4, grow, oneKey, "Str.SetEx", "O(1)", setex(seconds)},
	{"setnx", 3, grow | fast, oneKey, "Str.SetWith", "O(1)", setnx},
	{"setrange", 4, grow, oneKey, "Str.SetRange", "O(bytes written)", setrange},
	{"strlen", 2, read | fast, oneKey, "Str.Len", "O(1)", func(c *commandContext) { c.replyInt(c.readStrKey().Len()) }},
	{"substr", 4, read, oneKey, "Str.Range", "O(result)", getrange},
}

func set(c *commandContext) {
	str, value := c.readStrKey(), c.readArg()
	if !c.hasArgs() {
		c.replyOK(str.Set(value))
		return
	}
	var options keyspace.SetOptions
	var expiryOpt expiryOption
	var guard guardOption
	get := false
	for c.hasArgs() {
		switch option := c.readOption(); {
		case option == "get":
			get = true
		case expiryOpt.accept(c, option, "keepttl"), c.acceptPresence(option, &options.When):
		default:
			c.check(options.When == object.Always && guard.accept(c, option), errSyntax)
		}
	}
	options.Expiry, options.Guard = expiryOpt.toExpiry(c), guard.toGuard(c)
	if !c.finishArgs() {
		return
	}
	if get {
		c.swapString(str, value, options)
	} else if stored, err := str.SetWith(value, options); stored || err != nil {
		c.replyOK(err)
	} else {
		c.out.Null()
	}
}

func (c *commandContext) swapString(str keyspace.Str, value string, options keyspace.SetOptions) {
	old, _, err := str.Swap(value, options)
	c.replyFound(old.Value, old.OK, err)
}

// acceptPresence reports whether option is NX or XX, and then adds it to when.
func (c *commandContext) acceptPresence(option string, when *object.When) bool {
	if option != "nx" && option != "xx" {
		return false
	}
	*when |= parseCondition(option)
	c.check(objectOps.CheckWhen(*when) == nil, errSyntax)
	return true
}

// A guardOption parses one of IFEQ, IFNE, IFDEQ and IFDNE.
type guardOption struct {
	isSet, byDigest, negated bool
	operand                  string
}

func (o *guardOption) accept(c *commandContext, option string) bool {
	next := guardOption{true, option == "ifdeq" || option == "ifdne", option == "ifne" || option == "ifdne", ""}
	if !next.byDigest && !next.negated && option != "ifeq" {
		return false
	}
	c.check(!o.isSet || o.byDigest == next.byDigest && o.negated == next.negated, errSyntax)
	*o = next
	o.operand = c.readArg()
	return true
}

func (o *guardOption) toGuard(c *commandContext) (guard object.Guard) {
	switch {
	case o.byDigest:
		// Redis checks only the length, and only when there is a value to compare.
		digest, _ := strconv.ParseUint(o.operand, 16, 64)
		c.check(len(o.operand) == 16 || !c.db.Key(c.argv[1]).Exists(), replyError("ERR must be exactly 16 hexadecimal characters"))
		guard = object.DigestEquals(digest)
	case o.isSet:
		guard = object.Equals(o.operand)
	}
	if o.negated {
		return guard.Not()
	}
	return guard
}

func setex(unit timeUnit) func(*commandContext) {
	return func(c *commandContext) {
		if str, expiry, value := c.readStrKey(), c.parseExpiry(c.readArg(), unit), c.readArg(); c.finishArgs() {
			_, err := str.SetWith(value, keyspace.SetOptions{Expiry: expiry})
			c.replyOK(err)
		}
	}
}

func setnx(c *commandContext) {
	c.replyBool(c.readStrKey().SetWith(c.readArg(), keyspace.SetOptions{When: object.IfAbsent}))
}

func mset(c *commandContext) {
	if pairs := c.readPairs(); c.finishArgs() {
		c.replyOK(c.db.SetEach(pairs...))
	}
}

func msetnx(c *commandContext) {
	if pairs := c.readPairs(); c.finishArgs() {
		c.replyBool(c.db.SetEachEx(object.Expiry{}, object.IfAbsent, pairs...))
	}
}

func msetex(c *commandContext) {
	keyCount := c.readPositiveInt32(replyError("ERR invalid numkeys value"))
	pairs := c.readArgs(clampInt(2*int64(keyCount)), replyError("ERR wrong number of key-value pairs"))
	var expiryOpt expiryOption
	var when object.When
	for c.hasArgs() {
		option := c.readOption()
		c.check(expiryOpt.accept(c, option, "keepttl") || c.acceptPresence(option, &when), errSyntax)
	}
	if expiry := expiryOpt.toExpiry(c); c.finishArgs() {
		c.replyBool(c.db.SetEachEx(expiry, when, pairs...))
	}
}

func getex(c *commandContext) {
	str := c.readStrKey()
	var expiryOpt expiryOption
	for c.hasArgs() {
		c.check(expiryOpt.accept(c, c.readOption(), "persist"), errSyntax)
	}
	if !c.finishArgs() {
		return
	}
	if expiry := expiryOpt.toExpiry(c); c.ignoreErrorIfKeyMissing() {
		c.out.Null()
	} else if c.finishArgs() {
		c.replyFound(str.GetEx(expiry))
	}
}

func delex(c *commandContext) {
	key := c.readArg()
	if !c.hasArgs() {
		c.replyBool(c.db.Key(key).Delete(), nil)
		return
	}
	c.checkArity(len(c.args) == 2)
	if c.err != nil {
		return
	}
	var option guardOption
	c.check(option.accept(c, c.readOption()), replyError("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE"))
	if guard := option.toGuard(c); c.ignoreErrorIfKeyMissing() {
		c.out.Int(0)
	} else if c.finishArgs() {
		c.replyBool(c.db.Str(key).DeleteIf(guard))
		c.mapError(keyspace.ErrWrongType, replyError("ERR Key should be of string type if conditions are specified"))
	}
}

func digest(c *commandContext) {
	digest, ok, err := c.readStrKey().Digest()
	c.replyFound(fmt.Sprintf("%016x", digest), ok, err)
}

func getrange(c *commandContext) {
	str, start, stop := c.readStrKey(), c.readInt64(), c.readInt64()
	if start < 0 && stop < start {
		start, stop = -1, -2 // also an empty range, which stays empty after clamping
	}
	if c.finishArgs() {
		c.replyString(str.Range(clampInt(start), clampInt(stop)))
	}
}

func setrange(c *commandContext) {
	str, offset, text := c.readStrKey(), c.readInt(), c.readArg()
	c.check(offset >= 0, replyError("ERR offset is out of range"))
	if c.finishArgs() {
		c.replyInt(str.SetRange(offset, text))
	}
}

func lcs(c *commandContext) {
	str, other := c.readStrKey(), c.readArg()
	var onlyLen, indexes, withLen bool
	shortest := 0
	for c.hasArgs() {
		switch c.readOption() {
		case "len":
			onlyLen = true
		case "idx":
			indexes = true
		case "withmatchlen":
			withLen = true
		case "minmatchlen":
			shortest = c.readInt()
		default:
			c.fail(errSyntax)
		}
	}
	c.check(!onlyLen || !indexes, replyError("ERR If you want both the length and indexes, please just use IDX."))
	if !c.finishArgs() {
		return
	}
	if onlyLen {
		c.replyInt(str.LCSLen(other))
	} else if common, matches, err := str.LCS(other); err != nil || !indexes {
		c.replyString(common, err)
	} else {
		c.putMatches(slices.DeleteFunc(matches, func(m object.Match) bool { return m.Len < shortest }), len(common), withLen)
	}
	c.mapError(keyspace.ErrWrongType, replyError("ERR The specified keys must contain string values"))
	c.mapError(object.ErrTooLarge, replyError("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len"))
}

func (c *commandContext) putMatches(matches []object.Match, length int, withLen bool) {
	c.out.Map(2)
	c.out.String("matches")
	putArray(c, matches, func(m object.Match) {
		if withLen {
			c.out.Array(3)
			defer c.putInt(m.Len)
		} else {
			c.out.Array(2)
		}
		putArray(c, []int{m.A, m.A + m.Len - 1}, c.putInt)
		putArray(c, []int{m.B, m.B + m.Len - 1}, c.putInt)
	})
	c.out.String("len")
	c.putInt(length)
}
