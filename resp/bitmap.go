package resp

import (
	"math"
	"strings"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("bitmap", bitmapCommands) }

var bitmapCommands = []command{
	{"bitcount", -2, read, oneKey, "Bitmap.Count", "O(range)", bitcount},
	{"bitfield", -2, grow, oneKey, "Bitmap.Apply", "O(1) for each", bitfield},
	{"bitfield_ro", -2, read | fast, oneKey, "Bitmap.Apply", "O(1) for each", bitfield},
	{"bitop", -4, grow, keySpec{first: 2, last: -1, step: 1}, "Bitmap.Store", "O(length × keys)", bitop},
	{"bitpos", -3, read, oneKey, "Bitmap.Index", "O(range)", bitpos},
	{"bitrangeintarray", -4, read, oneKey, "Bitmap.Offsets", "O(range)", bitrangeintarray},
	{"getbit", 3, read | fast, oneKey, "Bitmap.Get", "O(1)", getbit},
	{"setbit", 4, grow, oneKey, "Bitmap.Set", "O(1)", setbit},
}

const (
	errBitOffset replyError = "ERR bit offset is not an integer or out of range"
	errBit       replyError = "ERR bit is not an integer or out of range"
	errFieldType replyError = "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."
)

func (c *commandContext) readBitmapKey() keyspace.Bitmap { return c.db.Bitmap(c.readArg()) }

// parseBitOffset reads text as a number of units, each of unit bits.
func (c *commandContext) parseBitOffset(text string, unit int64) int64 {
	n, ok := number.ParseInt(text)
	c.check(ok && 0 <= n && n <= (object.MaxBits-1)/unit, errBitOffset)
	return n * unit
}

func (c *commandContext) readBit(notInteger, notBit error) bool {
	n := c.readInt64Or(notInteger)
	c.check(n == 0 || n == 1, notBit)
	return n == 1
}

func (c *commandContext) putOptionalInt(n object.Optional[int64]) {
	if n.OK {
		c.out.Int(n.Value)
	} else {
		c.out.Null()
	}
}

func getbit(c *commandContext) {
	if bitmap, offset := c.readBitmapKey(), c.parseBitOffset(c.readArg(), 1); c.finishArgs() {
		c.replyBool(bitmap.Get(offset))
	}
}

func setbit(c *commandContext) {
	if bitmap, offset, bit := c.readBitmapKey(), c.parseBitOffset(c.readArg(), 1), c.readBit(errBit, errBit); c.finishArgs() {
		c.replyBool(bitmap.Set(offset, bit))
	}
}

// readBitRange reads [start [stop [BYTE | BIT]]].
func (c *commandContext) readBitRange() object.BitRange {
	c.check(len(c.args) <= 3, errSyntax)
	if !c.hasArgs() {
		return object.BitRange{}
	}
	start := c.readInt64()
	if !c.hasArgs() {
		return object.FromByte(start)
	}
	stop := c.readInt64()
	if c.hasArgs() && c.readEither("bit", "byte") {
		return object.ByBit(start, stop)
	}
	return object.ByByte(start, stop)
}

func bitcount(c *commandContext) {
	bitmap := c.readBitmapKey()
	c.check(len(c.args) != 1, errSyntax)
	if r := c.readBitRange(); c.finishArgs() {
		c.replyInt64(bitmap.Count(r))
	}
}

func bitpos(c *commandContext) {
	bitmap, bit := c.readBitmapKey(), c.readBit(errNotInteger, replyError("ERR The bit argument must be 1 or 0."))
	if r := c.readBitRange(); c.finishArgs() {
		offset, ok, err := bitmap.Index(bit, r)
		if !ok {
			offset = -1
		}
		c.replyInt64(offset, err)
	}
}

func bitrangeintarray(c *commandContext) {
	bitmap, start, stop := c.readBitmapKey(), c.readInt64(), c.readInt64()
	r, bit, limit := object.ByByte(start, stop), true, math.MaxInt
	for c.hasArgs() {
		switch c.readOption() {
		case "byte":
			r = object.ByByte(start, stop)
		case "bit":
			r = object.ByBit(start, stop)
		case "zeros":
			bit = false
		case "limit":
			limit = c.readIntAtLeast(0, errNegativeLimit)
		default:
			c.fail(errSyntax)
		}
	}
	if c.finishArgs() {
		offsets, err := bitmap.Offsets(bit, r, limit)
		c.fail(err)
		c.mapError(object.ErrTooLarge, errResultTooLarge)
		putArray(c, offsets, c.out.Int)
	}
}

var bitOps = map[string]object.BitOp{
	"and": object.BitAnd, "or": object.BitOr, "xor": object.BitXor, "not": object.BitNot,
	"diff": object.BitDiff, "diff1": object.BitDiff1, "andor": object.BitAndOr, "one": object.BitOne,
}

func bitop(c *commandContext) {
	op, known := bitOps[c.readOption()]
	switch bitmap, sources := c.readBitmapKey(), c.readRest(); {
	case !known:
		c.fail(errSyntax)
	case objectOps.CheckBitOp(op, len(sources)) == nil:
		c.replyInt(bitmap.Store(op, sources...))
	case op == object.BitNot:
		c.fail(replyError("ERR BITOP NOT must be called with a single source key."))
	default:
		c.fail(errorf("ERR BITOP %s must be called with at least two source keys.", strings.ToUpper(c.argv[1])))
	}
}

// readBitField reads a type and an offset, and requires that many operands after them.
func (c *commandContext) readBitField(operands int) object.BitField {
	c.check(len(c.args) >= 2+operands, errSyntax)
	kind, field, maxWidth := c.readArg(), object.Unsigned, int64(63)
	if strings.HasPrefix(kind, "i") {
		field, maxWidth = object.Signed, 64
	} else {
		c.check(strings.HasPrefix(kind, "u"), errFieldType)
	}
	width, ok := number.ParseInt(kind[min(1, len(kind)):])
	c.check(ok && 1 <= width && width <= maxWidth, errFieldType)
	if c.err != nil {
		return object.BitField{}
	}
	offset, inFields := strings.CutPrefix(c.readArg(), "#")
	if inFields {
		return field(int(width), c.parseBitOffset(offset, width))
	}
	return field(int(width), c.parseBitOffset(offset, 1))
}

var overflowModes = map[string]object.Overflow{"wrap": object.Wrap, "sat": object.Saturate, "fail": object.Fail}

func bitfield(c *commandContext) {
	bitmap, overflow, writes := c.readBitmapKey(), object.Wrap, false
	var steps []object.BitStep
	for c.hasArgs() {
		switch c.readOption() {
		case "get":
			steps = append(steps, c.readBitField(0).Get())
		case "set":
			steps, writes = append(steps, c.readBitField(1).OnOverflow(overflow).Set(c.readInt64())), true
		case "incrby":
			steps, writes = append(steps, c.readBitField(1).OnOverflow(overflow).IncrBy(c.readInt64())), true
		case "overflow":
			var known bool
			overflow, known = overflowModes[c.readOption()]
			c.check(known, replyError("ERR Invalid OVERFLOW type specified"))
		default:
			c.fail(errSyntax)
		}
	}
	c.check(!writes || c.command.hasFlag(write), replyError("ERR BITFIELD_RO only supports the GET subcommand"))
	if c.finishArgs() {
		results, err := bitmap.Apply(steps...)
		c.fail(err)
		putArray(c, results, c.putOptionalInt)
	}
}
