package resp

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("timeseries", timeSeriesCommands) }

const (
	sampleWriteCost = "O(1 + rules); a late sample rewrites a block and recomputes a bucket"
	seriesFindCost  = "O(m log m) for the m series of the most selective filter"
)

var timeSeriesCommands = []command{
	{"ts.add", -4, grow, oneKey, "TimeSeries.Add TimeSeries.AddWith", sampleWriteCost, withSeriesErrors(tsAdd)},
	{"ts.alter", -2, write, oneKey, "TimeSeries.Alter", "O(labels + blocks freed)", withSeriesErrors(tsAlter)},
	{"ts.create", -2, grow, oneKey, "TimeSeries.Create", "O(labels)", withSeriesErrors(tsCreate)},
	{"ts.createrule", -6, grow | fast, twoKeys, "TimeSeries.CreateRule", "O(rules)", withSeriesErrors(tsCreateRule)},
	{"ts.decrby", -3, grow, oneKey, "TimeSeries.DecrByWith", "as `TS.ADD`", withSeriesErrors(newSeriesIncrement(keyspace.TimeSeries.DecrByWith))},
	{"ts.del", 4, write, oneKey, "TimeSeries.Remove", "O(blocks + samples recomputed)", withSeriesErrors(tsDel)},
	{"ts.deleterule", 3, write | fast, twoKeys, "TimeSeries.DeleteRule", "O(rules)", withSeriesErrors(tsDeleteRule)},
	{"ts.get", -2, read | fast, oneKey, "TimeSeries.Last TimeSeries.Latest", "O(1)", withSeriesErrors(tsGet)},
	{"ts.incrby", -3, grow, oneKey, "TimeSeries.IncrBy TimeSeries.IncrByWith", "as `TS.ADD`", withSeriesErrors(newSeriesIncrement(keyspace.TimeSeries.IncrByWith))},
	{"ts.info", -2, read, oneKey, "TimeSeries.Info TimeSeries.Chunks", "O(labels + rules); O(n) with `DEBUG`", withSeriesErrors(tsInfo)},
	{"ts.madd", -4, grow, keySpec{first: 1, last: -1, step: 3}, "DB.AddSamples", "as `TS.ADD` for each", withSeriesErrors(tsMadd)},
	{"ts.mget", -3, read | wholeKeyspace, noKeys, "DB.RangeSeries", seriesFindCost, withSeriesErrors(tsMget)},
	{"ts.mrange", -4, read | wholeKeyspace, noKeys, "DB.RangeSeries DB.GroupSeries", "as `TS.QUERYINDEX`, and `TS.RANGE` for each", withSeriesErrors(tsMrange)},
	{"ts.mrevrange", -4, read | wholeKeyspace, noKeys, "DB.RangeSeries DB.GroupSeries", "as `TS.MRANGE`", withSeriesErrors(tsMrange)},
	{"ts.queryindex", -2, read | wholeKeyspace, noKeys, "DB.FindSeries", seriesFindCost, withSeriesErrors(tsQueryIndex)},
	{"ts.range", -4, read, oneKey, "TimeSeries.Range", "O(log n + samples read)", withSeriesErrors(tsRange)},
	{"ts.revrange", -4, read, oneKey, "TimeSeries.Range", "O(log n + samples read)", withSeriesErrors(tsRange)},
}

const (
	seriesErrorPrefix            = "ERR TSDB: "
	errNoSeries       replyError = seriesErrorPrefix + "the key does not exist"
	errNotSeries      replyError = seriesErrorPrefix + "the key is not a TSDB key"
)

func newSeriesError(text string) error { return replyError(seriesErrorPrefix + text) }

// checkSeries is [parser.check] for an error of RedisTimeSeries.
func (p *parser) checkSeries(ok bool, text string) {
	if !ok {
		p.fail(newSeriesError(text))
	}
}

// seriesErrorReplies give the text of RedisTimeSeries for each error of the Go API.
var seriesErrorReplies = []struct {
	cause error
	text  replyError
}{
	{keyspace.ErrWrongType, "ERR WRONGTYPE Operation against a key holding the wrong kind of value"},
	{keyspace.ErrNoKey, errNoSeries},
	{keyspace.ErrKeyExists, seriesErrorPrefix + "key already exists"},
	{keyspace.ErrNoRule, seriesErrorPrefix + "compaction rule does not exist"},
	{keyspace.ErrSourceHasSource, seriesErrorPrefix + "the source key already has a source rule"},
	{keyspace.ErrDestinationHasSource, seriesErrorPrefix + "the destination key already has a src rule"},
	{keyspace.ErrDestinationHasRules, seriesErrorPrefix + "the destination key already has a dst rule"},
	{object.ErrSampleTooOld, seriesErrorPrefix + "Timestamp is older than retention"},
	{object.ErrNotFloat, seriesErrorPrefix + "cannot increment/decrement NaN value"},
	{object.ErrDuplicateSample, seriesErrorPrefix + "Error at upsert, update is not supported when DUPLICATE_POLICY is set to BLOCK mode, " +
		"or either current or new value is NaN and DUPLICATE_POLICY is MAX/MIN/SUM"},
}

func mapSeriesError(err error) error {
	for _, reply := range seriesErrorReplies {
		if errors.Is(err, reply.cause) {
			return reply.text
		}
	}
	return err
}

func withSeriesErrors(run func(*commandContext)) func(*commandContext) {
	return func(c *commandContext) {
		run(c)
		if c.err != nil {
			c.err = mapSeriesError(c.err)
		}
	}
}

func (c *commandContext) readSeriesKey() keyspace.TimeSeries { return c.db.TimeSeries(c.readArg()) }

// checkSeriesExists fails if a result is empty because the command's key is missing.
func (c *commandContext) checkSeriesExists(hasResult bool) {
	c.check(hasResult || c.db.Key(c.argv[1]).Exists(), errNoSeries)
}

// readSeriesArg is [parser.readArg], but fails with a text of RedisTimeSeries.
func (p *parser) readSeriesArg(missingText string) string {
	p.checkSeries(len(p.args) > 0, missingText)
	return p.readArg()
}

func (p *parser) readSeriesInt(invalidText string) int64 {
	n, ok := number.ParseInt(p.readSeriesArg(invalidText))
	p.checkSeries(ok, invalidText)
	return n
}

func (p *parser) readTimestamp(invalidText string) int64 {
	timestamp := p.readSeriesInt(invalidText)
	p.checkSeries(timestamp >= 0, invalidText)
	return timestamp
}

func (p *parser) readWriteTimestamp() int64 {
	if p.accept("*") {
		return keyspace.CurrentTimestamp
	}
	timestamp := p.readSeriesInt("invalid timestamp")
	p.checkSeries(timestamp >= 0, "invalid timestamp, must be a nonnegative integer")
	return timestamp
}

// readSampleValue reads a finite decimal number or NaN.
func (p *parser) readSampleValue(invalidText string) float64 {
	text := p.readSeriesArg(invalidText)
	value, err := strconv.ParseFloat(text, 64)
	p.checkSeries(err == nil && !math.IsInf(value, 0) && !strings.ContainsAny(text, "xX_"), invalidText)
	return value
}

func (p *parser) readDuplicatePolicy() object.DuplicatePolicy {
	name := p.toLower(p.readSeriesArg("Couldn't parse DUPLICATE_POLICY"))
	for policy := object.DuplicateBlock; policy <= object.DuplicateSum; policy++ {
		if policy.String() == name {
			return policy
		}
	}
	p.fail(newSeriesError("Unknown DUPLICATE_POLICY"))
	return object.DuplicateDefault
}

// seriesArgs are the options of the commands that create or alter a series.
type seriesArgs struct {
	changes      keyspace.TimeSeriesChanges
	uncompressed bool
	onDuplicate  object.DuplicatePolicy
	timestamp    int64
}

func (a *seriesArgs) getOptions() object.TimeSeriesOptions {
	return a.changes.Apply(object.TimeSeriesOptions{Uncompressed: a.uncompressed})
}

// readSeriesArgs skips unknown words, as RedisTimeSeries does.
func (p *parser) readSeriesArgs() (a seriesArgs) {
	a.timestamp = keyspace.CurrentTimestamp
	for p.hasArgs() {
		switch p.readOption() {
		case "retention":
			a.changes.RetentionMillis = object.Some(p.readSeriesInt("Couldn't parse RETENTION"))
			p.check(a.changes.RetentionMillis.Value >= 0, replyError("TSDB: Couldn't parse RETENTION"))
		case "encoding":
			a.uncompressed = p.accept("uncompressed")
			p.checkSeries(a.uncompressed || p.accept("compressed"), "unknown ENCODING parameter")
		case "uncompressed":
			a.uncompressed = true
		case "chunk_size":
			size := p.readSeriesInt("Couldn't parse CHUNK_SIZE")
			p.checkSeries(object.MinChunkSize <= size && size <= object.MaxChunkSize && size%8 == 0,
				"CHUNK_SIZE value must be a multiple of 8 in the range [48 .. 1048576]")
			a.changes.ChunkSize = object.Some(clampInt(size))
		case "duplicate_policy":
			a.changes.Duplicates = object.Some(p.readDuplicatePolicy())
		case "on_duplicate":
			a.onDuplicate = p.readDuplicatePolicy()
		case "ignore":
			millis, difference := p.readSeriesInt("Couldn't parse IGNORE"), p.readSampleValue("Couldn't parse IGNORE")
			p.checkSeries(millis >= 0 && difference >= 0, "IGNORE arguments cannot be negative")
			a.changes.IgnoreMillis, a.changes.IgnoreDifference = object.Some(millis), object.Some(difference)
		case "timestamp":
			a.timestamp = p.readWriteTimestamp()
		case "labels":
			a.changes.Labels = object.Some(p.readLabels())
		}
	}
	return a
}

// readLabels reads pairs to the end, or to a final IGNORE, where some clients put that option.
func (p *parser) readLabels() (labels []object.Label) {
	const ignoreWordCount = 3
	for len(p.args) >= 2 && (len(p.args) != ignoreWordCount || !strings.EqualFold(p.args[0], "ignore")) {
		label := object.Label{Name: p.readArg(), Value: p.readArg()}
		p.checkSeries(label.Name != "" && label.Value != "" && !strings.ContainsAny(label.Value, "(),"), "Couldn't parse LABELS")
		labels = append(labels, label)
	}
	if len(p.args) == 1 {
		p.readArg()
	}
	return labels
}

func tsCreate(c *commandContext) {
	series, args := c.readSeriesKey(), c.readSeriesArgs()
	if c.finishArgs() {
		c.replyOK(series.Create(args.getOptions()))
	}
}

func tsAlter(c *commandContext) {
	series, args := c.readSeriesKey(), c.readSeriesArgs()
	if c.finishArgs() {
		c.replyOK(series.Alter(args.changes))
	}
}

func tsAdd(c *commandContext) {
	series, timestamp, value, args := c.readSeriesKey(), c.readWriteTimestamp(), c.readSampleValue("invalid value"), c.readSeriesArgs()
	if c.finishArgs() {
		c.replyInt64(series.AddWith(timestamp, value, keyspace.AddSampleOptions{Create: args.getOptions(), OnDuplicate: args.onDuplicate}))
		c.mapError(keyspace.ErrWrongType, errNotSeries)
	}
}

func tsMadd(c *commandContext) {
	const wordsPerSample = 3
	c.checkArity(len(c.args)%wordsPerSample == 0)
	if c.err != nil {
		return
	}
	var samples []keyspace.KeyedSample
	var parseErrors []error
	var p parser
	for words := range slices.Chunk(c.readRest(), wordsPerSample) {
		p.args, p.err = words, nil
		sample := keyspace.KeyedSample{Key: p.readArg(), Timestamp: p.readWriteTimestamp(), Value: p.readSampleValue("invalid value")}
		parseErrors = append(parseErrors, p.err)
		if p.err == nil {
			samples = append(samples, sample)
		}
	}
	results, err := c.db.AddSamples(samples...)
	if err != nil {
		c.fail(err)
		return
	}
	putArray(c, parseErrors, func(err error) {
		result := keyspace.AddedSample{Err: err}
		if err == nil {
			result, results = results[0], results[1:]
		}
		switch {
		case result.Err == nil:
			c.out.Int(result.Timestamp)
		case errors.Is(result.Err, keyspace.ErrNoKey), errors.Is(result.Err, keyspace.ErrWrongType):
			c.out.Error(string(errNotSeries))
		default:
			c.out.Error(formatError(mapSeriesError(result.Err)))
		}
	})
}

func newSeriesIncrement(increment func(keyspace.TimeSeries, int64, float64, object.TimeSeriesOptions) (int64, error)) func(*commandContext) {
	const invalidText = "invalid increase/decrease value"
	return func(c *commandContext) {
		series, delta := c.readSeriesKey(), c.readSampleValue(invalidText)
		c.checkSeries(!math.IsNaN(delta), invalidText)
		args := c.readSeriesArgs()
		if c.finishArgs() {
			c.replyInt64(increment(series, args.timestamp, delta, args.getOptions()))
			c.mapError(object.ErrSampleTooOld, replyError("TSDB: timestamp must be equal to or higher than the maximum existing timestamp"))
		}
	}
}

func tsDel(c *commandContext) {
	series, query := c.readSeriesKey(), c.readTimeRange()
	if c.finishArgs() {
		removedCount, err := series.Remove(query.From, query.To.Value)
		c.replyInt(removedCount, err)
		c.checkSeriesExists(removedCount > 0)
	}
}

func tsCreateRule(c *commandContext) {
	c.checkArity(len(c.args) <= 6)
	series, rule := c.readSeriesKey(), object.CompactionRule{Destination: c.readArg()}
	c.checkSeries(c.accept("aggregation"), "Couldn't parse AGGREGATION")
	aggregators, bucketMillis := c.readAggregation()
	c.checkSeries(len(aggregators) == 1, "CREATERULE requires exactly one aggregation type")
	if c.hasArgs() {
		rule.Align = c.readTimestamp("Couldn't parse alignTimestamp")
	}
	c.checkSeries(rule.Destination != c.argv[1], "the source key and destination key should be different")
	if c.finishArgs() {
		rule.Aggregator, rule.BucketMillis = aggregators[0], bucketMillis
		c.replyOK(series.CreateRule(rule))
	}
}

func tsDeleteRule(c *commandContext) { c.replyOK(c.readSeriesKey().DeleteRule(c.readArg())) }

func tsInfo(c *commandContext) {
	c.checkArity(len(c.args) <= 2)
	series, isDebug := c.readSeriesKey(), c.accept("debug")
	info, exists, err := series.Info()
	c.fail(err)
	c.check(exists, errNoSeries)
	fieldCount, chunkType := 14, "compressed"
	if isDebug {
		fieldCount += 2
	}
	if info.Options.Uncompressed {
		chunkType = "uncompressed"
	}
	c.out.Map(fieldCount)
	c.putSeriesField("totalSamples", int64(info.SampleCount))
	c.putSeriesField("memoryUsage", info.Bytes)
	c.putSeriesField("firstTimestamp", info.FirstTimestamp)
	c.putSeriesField("lastTimestamp", info.LastTimestamp)
	c.putSeriesField("retentionTime", info.Options.RetentionMillis)
	c.putSeriesField("chunkCount", int64(info.ChunkCount))
	c.putSeriesField("chunkSize", int64(cmp.Or(info.Options.ChunkSize, object.DefaultChunkSize)))
	c.out.Status("chunkType")
	c.out.Status(chunkType)
	c.out.Status("duplicatePolicy")
	c.out.Status(info.Options.Duplicates.String())
	c.out.Status("labels")
	c.putLabels(info.Options.Labels)
	c.out.Status("sourceKey")
	c.putOptional(info.Source)
	c.out.Status("rules")
	c.putKeyedRows(len(info.Rules))
	for _, rule := range info.Rules {
		c.putRowKey(rule.Destination, 3)
		c.out.Int(rule.BucketMillis)
		c.out.Status(strings.ToUpper(rule.Aggregator.String()))
		c.out.Int(rule.Align)
	}
	c.putSeriesField("ignoreMaxTimeDiff", info.Options.IgnoreMillis)
	c.out.Status("ignoreMaxValDiff")
	c.out.Score(info.Options.IgnoreDifference)
	if isDebug {
		c.putChunks(series)
	}
}

func (c *commandContext) putSeriesField(name string, n int64) {
	c.out.Status(name)
	c.out.Int(n)
}

func (c *commandContext) putChunks(series keyspace.TimeSeries) {
	chunks, err := series.Chunks()
	c.fail(err)
	c.out.Status("keySelfName")
	c.out.String(c.argv[1])
	c.out.Status("Chunks")
	putArray(c, chunks, func(chunk object.TimeSeriesChunk) {
		c.out.Map(5)
		c.putSeriesField("startTimestamp", chunk.FirstTimestamp)
		c.putSeriesField("endTimestamp", chunk.LastTimestamp)
		c.putSeriesField("samples", int64(chunk.SampleCount))
		c.putSeriesField("size", int64(chunk.Bytes))
		c.out.Status("bytesPerSample")
		c.out.Score(float64(chunk.Bytes) / float64(max(chunk.SampleCount, 1)))
	})
}
