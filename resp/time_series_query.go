package resp

import (
	"math"
	"slices"
	"strings"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/object"
)

// readTimeRange returns a query whose To.Value is the end of the range, even if that is open.
func (p *parser) readTimeRange() (query object.SampleQuery) {
	if !p.accept("-") {
		query.From = p.readTimestamp("wrong fromTimestamp")
	}
	query.To.Value = math.MaxInt64
	if !p.accept("+") {
		query.To = object.Some(p.readTimestamp("wrong toTimestamp"))
	}
	return query
}

func parseAggregator(name string) (_ object.Aggregator, ok bool) {
	for aggregator := object.AggregatorMin; aggregator <= object.AggregatorCountAll; aggregator++ {
		if strings.EqualFold(aggregator.String(), name) {
			return aggregator, true
		}
	}
	return 0, false
}

func (p *parser) readAggregation() (aggregators []object.Aggregator, bucketMillis int64) {
	names, bucketMillis := p.readSeriesArg("Couldn't parse AGGREGATION"), p.readSeriesInt("Couldn't parse AGGREGATION")
	for name := range strings.SplitSeq(names, ",") {
		aggregator, ok := parseAggregator(name)
		p.checkSeries(name != "", "Empty aggregation type in list")
		p.checkSeries(ok, "Unknown aggregation type")
		p.checkSeries(len(aggregators) < object.MaxAggregators, "Too many aggregation types")
		if p.err != nil {
			return nil, 0
		}
		aggregators = append(aggregators, aggregator)
	}
	p.checkSeries(bucketMillis > 0, "bucketDuration must be greater than zero")
	return aggregators, bucketMillis
}

// seriesQueryArgs are the options of the commands that read series.
type seriesQueryArgs struct {
	query object.SampleQuery
	align object.Optional[string]

	withLabels     bool
	selectedLabels []string
	hasFilter      bool
	filters        []object.LabelFilter
	groupBy        object.Optional[string]
	reducer        object.Aggregator
}

// seriesQueryKeywords end a list of labels or filters.
var seriesQueryKeywords = []string{
	"latest", "filter_by_ts", "filter_by_value", "count", "align", "aggregation", "withlabels", "filter", "groupby",
}

// readRangeArgs reads a range and its options.
func (c *commandContext) readRangeArgs() (a seriesQueryArgs) {
	hasStart := c.args[0] != "-"
	a.query = c.readTimeRange()
	a.query.Reverse = strings.HasSuffix(c.command.name, "revrange")
	c.readQueryOptions(&a)
	if !a.align.OK {
		return a
	}
	c.checkSeries(len(a.query.Aggregators) > 0, "ALIGN parameter can only be used with AGGREGATION")
	switch c.toLower(a.align.Value) {
	case "start", "-":
		c.checkSeries(hasStart, "start alignment can only be used with explicit start timestamp")
		a.query.Align = a.query.From
	case "end", "+":
		c.checkSeries(a.query.To.OK, "end alignment can only be used with explicit end timestamp")
		a.query.Align = a.query.To.Value
	default:
		align, ok := number.ParseInt(a.align.Value)
		c.checkSeries(ok && align >= 0, "unknown ALIGN parameter")
		a.query.Align = align
	}
	return a
}

// readQueryOptions skips unknown words, as RedisTimeSeries does.
func (c *commandContext) readQueryOptions(a *seriesQueryArgs) {
	for q := &a.query; c.hasArgs(); {
		switch c.readOption() {
		case "latest":
			q.Latest = true
		case "filter_by_ts":
			q.Timestamps = c.readTimestamps()
		case "filter_by_value":
			c.checkSeries(len(c.args) >= 2, "FILTER_BY_VALUE one or more arguments are missing")
			q.Values = object.Some(object.ValueRange{Min: c.readValueBound("Couldn't parse MIN"), Max: c.readValueBound("Couldn't parse MAX")})
		case "count":
			c.checkSeries(len(c.args) > 0, "COUNT argument is missing")
			q.Count = clampInt(c.readSeriesInt("Couldn't parse COUNT"))
			c.checkSeries(q.Count > 0, "Invalid COUNT value")
		case "align":
			a.align = object.Some(c.readSeriesArg("unknown ALIGN parameter"))
		case "aggregation":
			q.Aggregators, q.BucketMillis = c.readAggregation()
		case "buckettimestamp":
			q.BucketTimestamp = c.readBucketTimestamp()
		case "empty":
			q.IncludeEmpty = true
		case "withlabels":
			a.withLabels = true
		case "selected_labels":
			a.selectedLabels = c.readUntilQueryKeyword()
			c.checkSeries(len(a.selectedLabels) > 0, "SELECT_LABELS should have at least 1 parameter")
		case "filter":
			a.hasFilter = true
			words := c.readUntilQueryKeyword()
			c.checkSeries(len(words) > 0, "missing labels for filter argument")
			a.filters = c.parseLabelFilters(words)
		case "groupby":
			c.readGroupBy(a)
		}
	}
	c.checkSeries(!a.withLabels || a.selectedLabels == nil, "cannot accept WITHLABELS and SELECT_LABELS together")
}

func (p *parser) readUntilQueryKeyword() []string {
	end := slices.IndexFunc(p.args, func(word string) bool { return slices.Contains(seriesQueryKeywords, p.toLower(word)) })
	if end < 0 {
		return p.readRest()
	}
	return p.readArgs(end, nil)
}

func (p *parser) readTimestamps() (timestamps []int64) {
	for p.hasArgs() {
		timestamp, ok := number.ParseInt(p.args[0])
		if !ok || timestamp < 0 {
			break
		}
		timestamps = append(timestamps, timestamp)
		p.readArg()
	}
	p.checkSeries(len(timestamps) > 0, "FILTER_BY_TS one or more arguments are missing")
	return timestamps
}

func (p *parser) readValueBound(invalidText string) float64 {
	bound, ok := number.ParseScore(p.readArg())
	p.checkSeries(ok, invalidText)
	return bound
}

func (p *parser) readBucketTimestamp() object.BucketTimestamp {
	const invalidText = "unknown BUCKETTIMESTAMP parameter"
	switch p.toLower(p.readSeriesArg(invalidText)) {
	case "start", "low", "-":
	case "mid", "~":
		return object.BucketMiddle
	case "end", "high", "+":
		return object.BucketEnd
	default:
		p.fail(newSeriesError(invalidText))
	}
	return object.BucketStart
}

func (c *commandContext) readGroupBy(a *seriesQueryArgs) {
	c.checkArity(len(c.args) == 3)
	a.groupBy = object.Some(c.readArg())
	c.checkArity(c.accept("reduce"))
	reducer, ok := parseAggregator(c.readArg())
	c.checkSeries(ok && reducer != object.AggregatorFirst && reducer != object.AggregatorLast && reducer != object.AggregatorTimeWeightedAverage,
		"Invalid reducer type")
	c.checkSeries(len(a.query.Aggregators) <= 1, "GROUPBY is not allowed when multiple aggregators are specified")
	a.reducer = reducer
}

// parseLabelFilters parses name=value, name!=value, and either with (value,value...) or no value.
func (p *parser) parseLabelFilters(words []string) (filters []object.LabelFilter) {
	const invalidText = "failed parsing labels"
	hasMatcher := false
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		p.checkSeries(ok, invalidText)
		filter := object.LabelFilter{Values: []string{value}}
		filter.Name, filter.Negated = strings.CutSuffix(name, "!")
		if list, isList := strings.CutPrefix(value, "("); isList {
			list, isClosed := strings.CutSuffix(list, ")")
			p.checkSeries(isClosed, invalidText)
			filter.Values = strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
		}
		hasMatcher = hasMatcher || !filter.Negated && name != "" && value != ""
		filters = append(filters, filter)
	}
	p.checkSeries(hasMatcher, "please provide at least one matcher")
	return filters
}

func tsGet(c *commandContext) {
	c.checkArity(len(c.args) <= 2)
	series := c.readSeriesKey()
	getSample := series.Last
	if c.accept("latest") {
		getSample = series.Latest
	}
	c.checkSeries(len(c.args) == 0, "wrong 3rd argument")
	if c.err != nil {
		return
	}
	sample, ok, err := getSample()
	c.fail(err)
	c.checkSeriesExists(ok)
	if ok {
		c.putSampleRow([]object.Sample{sample})
	} else {
		c.putSampleRow(nil)
	}
}

func tsRange(c *commandContext) {
	series, a := c.readSeriesKey(), c.readRangeArgs()
	if c.finishArgs() {
		samples, err := series.Range(a.query)
		c.fail(err)
		c.checkSeriesExists(len(samples) > 0)
		c.putSamples(samples, len(a.query.Aggregators))
	}
}

func tsQueryIndex(c *commandContext) {
	filters := c.parseLabelFilters(c.readRest())
	if c.finishArgs() {
		c.replySet(c.db.FindSeries(filters...))
	}
}

func tsMget(c *commandContext) {
	var a seriesQueryArgs
	c.readQueryOptions(&a)
	c.checkArity(a.hasFilter)
	if !c.finishArgs() {
		return
	}
	ranges, err := c.db.RangeSeries(object.SampleQuery{Reverse: true, Count: 1, Latest: a.query.Latest}, a.filters...)
	c.fail(err)
	c.putKeyedRows(len(ranges))
	for _, r := range ranges {
		c.putRowKey(r.Key, 2)
		c.putRequestedLabels(&a, r.Labels)
		c.putSampleRow(r.Samples)
	}
}

func tsMrange(c *commandContext) {
	a := c.readRangeArgs()
	c.checkSeries(a.hasFilter, "missing FILTER argument")
	switch {
	case !c.finishArgs():
	case a.groupBy.OK:
		c.replySeriesGroups(&a)
	default:
		c.replySeriesRanges(&a)
	}
}

func (c *commandContext) replySeriesRanges(a *seriesQueryArgs) {
	ranges, err := c.db.RangeSeries(a.query, a.filters...)
	c.fail(err)
	var aggregators []string
	for _, aggregator := range a.query.Aggregators {
		aggregators = append(aggregators, aggregator.String())
	}
	c.putKeyedRows(len(ranges))
	for _, r := range ranges {
		if c.out.RESP3 {
			c.putRowKey(r.Key, 3)
			c.putRequestedLabels(a, r.Labels)
			c.putNamedList("aggregators", aggregators...)
		} else {
			c.putRowKey(r.Key, 2)
			c.putRequestedLabels(a, r.Labels)
		}
		c.putSamples(r.Samples, len(aggregators))
	}
}

func (c *commandContext) replySeriesGroups(a *seriesQueryArgs) {
	groups, err := c.db.GroupSeries(a.query, a.groupBy.Value, a.reducer, a.filters...)
	c.fail(err)
	c.putKeyedRows(len(groups))
	for _, group := range groups {
		name, labels := a.groupBy.Value+"="+group.Value, []object.Label{{Name: a.groupBy.Value, Value: group.Value}}
		if c.out.RESP3 {
			c.putRowKey(name, 4)
			c.putRequestedLabels(a, labels)
			c.putNamedList("reducers", a.reducer.String())
			c.putNamedList("sources", group.Keys...)
		} else {
			c.putRowKey(name, 2)
			c.putRequestedLabels(a, append(labels,
				object.Label{Name: "__reducer__", Value: a.reducer.String()}, object.Label{Name: "__source__", Value: strings.Join(group.Keys, ",")}))
		}
		c.putSamples(group.Samples, 1)
	}
}
