package resp

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("array", arrayCommands) }

var arrayCommands = []command{
	{"arcount", 2, read | fast, oneKey, "Array.Len", "O(1)", func(c *commandContext) { c.replyInt(c.readArrayKey().Len()) }},
	{"ardel", -3, write | fast, oneKey, "Array.Remove", "O(1) for each", ardel},
	{"ardelrange", -4, write, oneKey, "Array.RemoveRanges", "O(ranges + removed)", ardelrange},
	{"arget", 3, read | fast, oneKey, "Array.Get Array.AppendValue", "O(1)", arget},
	{"argetrange", 4, read, oneKey, "Array.Range", "O(result)", argetrange},
	{"argrep", -6, read, oneKey, "Array.Search", "O(elements in range)", argrep},
	{"arinfo", -2, read, oneKey, "Array.Info", "O(1)", arinfo},
	{"arinsert", -3, grow | fast, oneKey, "Array.Insert", "O(1) for each", arinsert},
	{"arlastitems", -3, read, oneKey, "Array.Last", "O(result)", arlastitems},
	{"arlen", 2, read | fast, oneKey, "Array.Extent", "O(1)", func(c *commandContext) { c.replyIndex(c.readArrayKey().Extent()) }},
	{"armget", -3, read | fast, oneKey, "Array.GetEach", "O(1) for each", armget},
	{"armset", -4, grow | fast, oneKey, "Array.SetEach", "O(1) for each", armset},
	{"arnext", 2, read | fast, oneKey, "Array.Cursor", "O(1)", arnext},
	{"arop", -5, read, oneKey, "Array.Sum Array.Min Array.Max Array.Bitwise Array.Count Array.CountEqual", "O(elements in range)", arop},
	{"arring", -4, grow, oneKey, "Array.Ring", "O(1) for each, O(size) to resize", arring},
	{"arscan", -4, read, oneKey, "Array.Scan", "O(result)", arscan},
	{"arseek", 3, write | fast, oneKey, "Array.SetCursor", "O(1)", arseek},
	{"arset", -4, grow | fast, oneKey, "Array.Set", "O(1) for each", arset},
}

const errArrayIndex replyError = "ERR invalid array index"

func (c *commandContext) readArrayKey() keyspace.Array { return c.db.Array(c.readArg()) }

// readIndexUpTo reads an index as leniently as Redis does: it may have leading spaces,
// leading zeros and a sign, so long as it is not below zero.
func (c *commandContext) readIndexUpTo(highest uint64) uint64 {
	digits, negative := strings.CutPrefix(strings.TrimLeft(c.readArg(), " \t\n\v\f\r"), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	index, err := strconv.ParseUint(digits, 10, 64)
	c.check(err == nil && index <= highest && (!negative || index == 0), errArrayIndex)
	return index
}

func (c *commandContext) readIndex() uint64 { return c.readIndexUpTo(object.MaxIndex) }

// readEach reads all the remaining arguments, by calls of parse.
func readEach[T any](c *commandContext, parse func() T) (all []T) {
	for c.hasArgs() {
		all = append(all, parse())
	}
	return all
}

// putIndex writes an integer, or its text if it is beyond the protocol's range.
func (c *commandContext) putIndex(index uint64) {
	if index <= math.MaxInt64 {
		c.out.Int(int64(index))
	} else {
		c.out.BigNumber(strconv.FormatUint(index, 10))
	}
}

func (c *commandContext) putIndexed(element object.Indexed) {
	c.out.Array(2)
	c.putIndex(element.Index)
	c.out.String(element.Value)
}

func (c *commandContext) replyIndex(index uint64, err error) {
	c.fail(err)
	c.putIndex(index)
}

func arset(c *commandContext) {
	if array, index, values := c.readArrayKey(), c.readIndex(), c.readRest(); c.finishArgs() {
		c.replyInt(array.Set(index, values...))
		c.mapError(object.ErrIndex, replyError("ERR array index overflow"))
	}
}

func armset(c *commandContext) {
	array := c.readArrayKey()
	c.checkArity(len(c.args)%2 == 0)
	if elements := readEach(c, func() object.Indexed { return object.Indexed{Index: c.readIndex(), Value: c.readArg()} }); c.finishArgs() {
		c.replyInt(array.SetEach(elements...))
	}
}

func arget(c *commandContext) {
	if array, index := c.readArrayKey(), c.readIndex(); c.finishArgs() {
		c.replyScratch(array.AppendValue(c.scratch.Get(), index))
	}
}

func armget(c *commandContext) {
	if array, indexes := c.readArrayKey(), readEach(c, c.readIndex); c.finishArgs() {
		c.replyOptionals(array.GetEach(indexes...))
	}
}

func argetrange(c *commandContext) {
	if array, start, stop := c.readArrayKey(), c.readIndex(), c.readIndex(); c.finishArgs() {
		c.replyOptionals(array.Range(start, stop))
		c.mapError(object.ErrArgument, errTooManySlots)
	}
}

var errTooManySlots = errorf("ERR range exceeds maximum of %d items", object.MaxSlots)

func (c *commandContext) readPositiveLimit() int {
	limit := c.readInt()
	c.check(limit > 0, replyError("ERR LIMIT must be positive"))
	return limit
}

func arscan(c *commandContext) {
	array, start, stop, limit := c.readArrayKey(), c.readIndex(), c.readIndex(), 0
	if c.hasArgs() {
		c.checkArity(len(c.args) == 2)
		c.check(c.accept("limit"), errSyntax)
		limit = c.readPositiveLimit()
	}
	if c.finishArgs() {
		elements, err := array.Scan(start, stop, limit)
		c.fail(err)
		putArray(c, elements, c.putIndexed)
	}
}

func ardel(c *commandContext) {
	if array, indexes := c.readArrayKey(), readEach(c, c.readIndex); c.finishArgs() {
		c.replyInt(array.Remove(indexes...))
	}
}

func ardelrange(c *commandContext) {
	array := c.readArrayKey()
	c.checkArity(len(c.args)%2 == 0)
	if ranges := readEach(c, func() object.IndexRange { return object.IndexRange{Start: c.readIndex(), Stop: c.readIndex()} }); c.finishArgs() {
		c.replyInt(array.RemoveRanges(ranges...))
	}
}

func arnext(c *commandContext) {
	if index, err := c.readArrayKey().Cursor(); index > object.MaxIndex {
		c.out.Null()
	} else {
		c.replyIndex(index, err)
	}
}

func arseek(c *commandContext) {
	if array, index := c.readArrayKey(), c.readIndexUpTo(math.MaxUint64); c.finishArgs() {
		c.replyBool(array.SetCursor(index))
	}
}

func arinsert(c *commandContext) {
	c.replyIndex(c.readArrayKey().Insert(c.readRest()...))
	c.mapError(object.ErrIndex, replyError("ERR insert index overflow"))
}

func arring(c *commandContext) {
	array, size, values := c.readArrayKey(), c.readInt64Or(replyError("ERR invalid size")), c.readRest()
	c.check(size > 0, replyError("ERR size must be positive"))
	if c.finishArgs() {
		c.replyIndex(array.Ring(uint64(size), values...))
	}
}

func arlastitems(c *commandContext) {
	array, count := c.readArrayKey(), clampInt(c.readInt64Or(replyError("ERR invalid COUNT")))
	if count <= 0 {
		c.out.Array(0)
		return
	}
	c.checkArity(len(c.args) <= 1)
	if newestFirst := c.accept("rev"); c.finishArgs() {
		slots, err := array.Last(count)
		if newestFirst {
			slices.Reverse(slots)
		}
		c.replyOptionals(slots, err)
	}
}

func arinfo(c *commandContext) {
	array, full := c.readArrayKey(), c.accept("full")
	if !c.finishArgs() {
		return
	}
	info, err := array.Info()
	c.fail(err)
	if info.Cursor > object.MaxIndex {
		info.Cursor = 0
	}
	count := func(name string, n uint64) { c.out.String(name); c.putIndex(n) }
	mean := func(name string, sum, n int) { c.out.String(name); c.out.Score(float64(sum) / float64(cmp.Or(n, 1))) }
	if full {
		c.out.Map(12)
	} else {
		c.out.Map(7)
	}
	count("count", uint64(info.Len))
	count("len", info.Extent)
	count("next-insert-index", info.Cursor)
	count("slices", uint64(info.DenseSlices+info.SparseSlices))
	count("directory-size", uint64(info.Branches))
	count("super-dir-entries", 0)
	count("slice-size", uint64(info.SliceLen))
	if full {
		count("dense-slices", uint64(info.DenseSlices))
		count("sparse-slices", uint64(info.SparseSlices))
		mean("avg-dense-size", info.DenseElements, info.DenseSlices)
		mean("avg-dense-fill", info.DenseElements, info.DenseSlices*info.SliceLen)
		mean("avg-sparse-size", info.SparseElements, info.SparseSlices)
	}
}
