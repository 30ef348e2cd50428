package object

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/minium/minium/internal/timeseries"
)

// The body of a series in the binary format. An int is a varint, a float is little-endian IEEE
// 754, and a flag is a uvarint.
//
//	options  int retention, int policy, int ignore time, float ignore difference, int chunk size,
//	         flag uncompressed, list(name text, value text)
//	samples  list(uvarint count of unused timestamps before it, float)
//	links    flag has source, source text, list(rule)
//	rule     destination text, int aggregator, int duration, int align, int start of the open bucket
//	         or -1, and the ints and floats of listStateFields

// listStateFields is part of the binary format.
func listStateFields(a *timeseries.Accumulator) ([]*int64, []*float64) {
	return []*int64{&a.Count, &a.NaNCount, &a.Previous.Timestamp, &a.AreaStart},
		[]*float64{&a.Min, &a.Max, &a.First, &a.Sum, &a.ScaledSum, &a.Shift, &a.ShiftedSum, &a.ShiftedSquares, &a.Previous.Value, &a.Area}
}

func appendFloat(data []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(data, math.Float64bits(f))
}

func appendInts(data []byte, ints ...int64) []byte {
	for _, n := range ints {
		data = binary.AppendVarint(data, n)
	}
	return data
}

func appendFlag(data []byte, isSet bool) []byte {
	if isSet {
		return append(data, 1)
	}
	return append(data, 0)
}

// MarshalBinary returns the options, the samples and the compaction rules in the package's
// binary format. O(n).
func (s TimeSeries) MarshalBinary() ([]byte, error) {
	options, links := s.Options(), s.getConfig().links
	data := appendInts(beginBinary(&s), options.RetentionMillis, int64(options.Duplicates), options.IgnoreMillis)
	data = appendInts(appendFloat(data, options.IgnoreDifference), int64(options.ChunkSize))
	data = appendCount(appendFlag(data, options.Uncompressed), len(options.Labels))
	data = append(data, s.getConfig().labels...)

	oldest, previous := s.getOldestRetained(), int64(-1)
	data = appendCount(data, s.Len()-s.samples.Count(0, oldest-1))
	for samples := range s.samples.Scan(oldest, math.MaxInt64, false) {
		for _, sample := range samples {
			data, previous = appendFloat(binary.AppendUvarint(data, uint64(sample.Timestamp-1-previous)), sample.Value), sample.Timestamp
		}
	}

	data = appendCount(appendText(appendFlag(data, links.HasSource), links.Source), len(links.Rules))
	for _, rule := range links.Rules {
		data = appendInts(appendText(data, rule.Destination), int64(rule.Aggregator), rule.Duration, rule.Align, rule.Open.First)
		ints, floats := listStateFields(&rule.State)
		for _, n := range ints {
			data = appendInts(data, *n)
		}
		for _, f := range floats {
			data = appendFloat(data, *f)
		}
	}
	return finishBinary(data)
}

// readIntUpTo reads an int that is not negative.
func (r *binaryReader) readIntUpTo(name string, limit int64) int64 {
	n := r.readInt()
	if n < 0 || n > limit {
		r.fail(fmt.Errorf("%s %d is not from 0 to %d", name, n, limit))
	}
	return n
}

// UnmarshalBinary replaces the series with that of [TimeSeries.MarshalBinary], or returns
// [ErrCorrupt]. O(n).
func (s *TimeSeries) UnmarshalBinary(data []byte) error {
	r, decoded := newBinaryReader(TypeTimeSeries, data), TimeSeries{}
	options := TimeSeriesOptions{
		RetentionMillis: r.readInt(), Duplicates: DuplicatePolicy(r.readIntUpTo("policy", math.MaxUint8)), IgnoreMillis: r.readInt(),
		IgnoreDifference: r.readFloat(), ChunkSize: int(r.readIntUpTo("chunk size", MaxChunkSize)), Uncompressed: r.readUint() != 0,
	}
	for range r.readList() {
		options.Labels = append(options.Labels, Label{r.readText(), r.readText()})
	}
	r.fail(decoded.SetOptions(options))

	var next uint64
	for range r.readList() {
		gap, value := r.readUint(), r.readFloat()
		if gap >= 1<<63-next {
			r.fail(fmt.Errorf("timestamp %d + %d exceeds 63 bits", next, gap))
			break
		}
		decoded.samples.Put(timeseries.Sample{Timestamp: int64(next + gap), Value: value})
		next += gap + 1
	}

	links := timeseries.Links{HasSource: r.readUint() != 0, Source: r.readText()}
	for range r.readList() {
		links.Rules = append(links.Rules, readRule(r))
	}
	r.fail(checkLinks(links))
	decoded.setLinks(links)
	return assignIfValid(s, decoded, r.finish())
}

func readRule(r *binaryReader) timeseries.Rule {
	rule, err := newRule(CompactionRule{r.readText(), Aggregator(r.readIntUpTo("aggregator", math.MaxUint8)), r.readInt(), r.readInt()})
	r.fail(err)
	if start := r.readInt(); start >= 0 && err == nil {
		rule.Open = rule.FindBucket(start)
	}
	ints, floats := listStateFields(&rule.State)
	for _, n := range ints {
		*n = r.readInt()
	}
	for _, f := range floats {
		*f = r.readFloat()
	}
	return rule
}

type jsonTimeSeries struct {
	Options TimeSeriesOptions
	Samples []jsonSample
}

type jsonSample struct {
	Timestamp *int64
	Value     *jsonSampleValue
}

// A jsonSampleValue is a [jsonScore] or "nan".
type jsonSampleValue float64

func (v jsonSampleValue) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(v)) {
		return []byte(`"nan"`), nil
	}
	return jsonScore(v).MarshalJSON()
}

func (v *jsonSampleValue) UnmarshalJSON(data []byte) error {
	if string(data) == `"nan"` {
		*v = jsonSampleValue(math.NaN())
		return nil
	}
	return (*jsonScore)(v).UnmarshalJSON(data)
}

// MarshalJSON returns an object with the Options and the Samples, or [ErrNotUTF8]. A value that
// is not finite is the string "nan", "inf" or "-inf". If the series takes part in a compaction
// rule, it returns [ErrLossyJSON]. O(n).
func (s TimeSeries) MarshalJSON() ([]byte, error) {
	if s.getConfig().links.Len() > 0 {
		return nil, newLossyJSONError("a time series' compaction rules", "Range")
	}
	encoded := jsonTimeSeries{s.Options(), make([]jsonSample, 0, s.Len())}
	for _, label := range encoded.Options.Labels {
		if err := checkUTF8(label.Name, label.Value); err != nil {
			return nil, err
		}
	}
	for timestamp, value := range s.All() {
		encoded.Samples = append(encoded.Samples, jsonSample{&timestamp, new(jsonSampleValue(value))})
	}
	return json.Marshal(encoded)
}

// UnmarshalJSON replaces the series with that of [TimeSeries.MarshalJSON], or returns
// [ErrCorrupt]. O(n).
func (s *TimeSeries) UnmarshalJSON(data []byte) error {
	return unmarshalJSON(TypeTimeSeries, data, func(decoder *json.Decoder) error {
		var encoded jsonTimeSeries
		var decoded TimeSeries
		if err := decoder.Decode(&encoded); err != nil {
			return err
		}
		if slices.ContainsFunc(encoded.Samples, func(sample jsonSample) bool { return sample.Timestamp == nil || sample.Value == nil }) {
			return errors.New("both Timestamp and Value are required")
		}
		for _, sample := range encoded.Samples {
			if last, _ := decoded.samples.Last(); *sample.Timestamp <= last.Timestamp {
				return fmt.Errorf("timestamp %d does not exceed %d", *sample.Timestamp, last.Timestamp)
			}
			decoded.samples.Put(timeseries.Sample{Timestamp: *sample.Timestamp, Value: float64(*sample.Value)})
		}
		if err := decoded.SetOptions(encoded.Options); err != nil {
			return err
		}
		*s = decoded
		return nil
	})
}
