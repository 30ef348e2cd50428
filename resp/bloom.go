package resp

import (
	"math"
	"slices"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("bf", bloomCommands) }

var bloomCommands = []command{
	{"bf.add", 3, grow | fast, oneKey, "Bloom.Add", "O(layers)", withBloom(bfAdd)},
	{"bf.card", 2, read | fast, oneKey, "Bloom.Count", "O(layers)", withBloom(func(c *commandContext, b keyspace.Bloom) { c.replyInt64(b.Count()) })},
	{"bf.exists", 3, read | fast, oneKey, "Bloom.Has", "O(layers)", withBloom(bfExists)},
	{"bf.info", -2, read | fast, oneKey, "Bloom.Info", "O(layers)", withBloom(bfInfo)},
	{"bf.madd", -3, grow, oneKey, "Bloom.AddEach", "O(layers) for each", withBloom(bfMadd)},
	{"bf.mexists", -3, read, oneKey, "Bloom.HasEach", "O(layers) for each", withBloom(bfMexists)},
	{"bf.reserve", -4, grow, oneKey, "Bloom.Reserve", "O(capacity)", withBloom(bfReserve)},
}

const errBloomFull replyError = "ERR non scaling filter is full"

func withBloom(run func(*commandContext, keyspace.Bloom)) func(*commandContext) {
	return func(c *commandContext) {
		run(c, c.db.Bloom(c.readArg()))
		c.mapError(object.ErrNotBloom, replyError("WRONGTYPE Key is not a valid Bloom filter string value."))
		c.mapError(object.ErrBloomFull, errBloomFull)
		c.mapError(object.ErrBloomExists, replyError("ERR item exists"))
		c.mapError(keyspace.ErrNoKey, replyError("ERR not found"))
	}
}

// replyRESP3Bool writes RESP3's boolean, which only these commands use.
func (c *commandContext) replyRESP3Bool(b bool, err error) {
	c.fail(err)
	c.out.Bool(b)
}

func bfAdd(c *commandContext, b keyspace.Bloom) { c.replyRESP3Bool(b.Add(c.readArg())) }

func bfExists(c *commandContext, b keyspace.Bloom) { c.replyRESP3Bool(b.Has(c.readArg())) }

func bfMadd(c *commandContext, b keyspace.Bloom) {
	outcomes, err := b.AddEach(c.readRest()...)
	c.fail(err)
	putArray(c, outcomes, func(outcome object.BloomOutcome) {
		if outcome == object.BloomRefused {
			c.out.Error(string(errBloomFull))
		} else {
			c.out.Bool(outcome == object.BloomAdded)
		}
	})
}

func bfMexists(c *commandContext, b keyspace.Bloom) {
	found, err := b.HasEach(c.readRest()...)
	c.fail(err)
	putArray(c, found, c.out.Bool)
}

var (
	errErrorRate = errorf("ERR error rate must be at least %g and less than 1", object.MinErrorRate)
	errExpansion = errorf("ERR expansion must be in the range [0, %d]", object.MaxExpansion)
)

func bfReserve(c *commandContext, b keyspace.Bloom) {
	options := object.BloomOptions{ErrorRate: c.readScoreOr(replyError("ERR bad error rate"))}
	c.check(object.MinErrorRate <= options.ErrorRate && options.ErrorRate < 1, errErrorRate)
	capacity := c.readInt64Or(replyError("ERR bad capacity"))
	c.check(capacity > 0, replyError("ERR capacity must be larger than 0"))
	c.check(capacity <= math.MaxInt32, object.ErrTooLarge) // which no layer holds
	options.Capacity = clampInt(capacity)
	fixedSize := false
	for c.hasArgs() {
		if c.readEither("nonscaling", "expansion") {
			fixedSize = true
			continue
		}
		options.Expansion = c.readIntAtLeast(0, errExpansion)
		c.check(options.Expansion <= object.MaxExpansion, errExpansion)
		fixedSize = fixedSize || options.Expansion == 0
	}
	if fixedSize {
		c.check(options.Expansion == 0, replyError("ERR nonscaling filters cannot expand"))
		options.Expansion = -1
	}
	if c.finishArgs() {
		c.replyOK(b.Reserve(options))
	}
}

// A bloomInfoField is a line of BF.INFO, with the option that asks for it alone.
type bloomInfoField struct {
	option, label string
	value         object.Optional[int64]
}

func bfInfo(c *commandContext, b keyspace.Bloom) {
	c.checkArity(len(c.args) <= 1)
	if c.err != nil {
		return
	}
	info, err := b.Info()
	c.fail(err)
	fields := []bloomInfoField{
		{"capacity", "Capacity", object.Some(info.Capacity)},
		{"size", "Size", object.Some(int64(info.Size))},
		{"filters", "Number of filters", object.Some(int64(info.Layers))},
		{"items", "Number of items inserted", object.Some(info.Items)},
		{"expansion", "Expansion rate", object.Optional[int64]{Value: int64(info.Expansion), OK: info.Expansion > 0}},
	}
	if c.hasArgs() {
		option := c.readArg()
		fields = slices.DeleteFunc(fields, func(field bloomInfoField) bool { return !strings.EqualFold(field.option, option) })
		c.check(len(fields) == 1, replyError("ERR Invalid information value"))
		if !c.out.RESP3 {
			putArray(c, fields, func(field bloomInfoField) { c.putOptionalInt(field.value) })
			return
		}
	}
	c.out.Map(len(fields))
	for _, field := range fields {
		c.out.Status(field.label)
		c.putOptionalInt(field.value)
	}
}
