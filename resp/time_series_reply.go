package resp

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/minium/minium/object"
)

// putKeyedRows starts a map from keys to arrays, which in RESP2 is arrays that start with their key.
func (c *commandContext) putKeyedRows(rowCount int) {
	if c.out.RESP3 {
		c.out.Map(rowCount)
	} else {
		c.out.Array(rowCount)
	}
}

// putRowKey starts a row of [commandContext.putKeyedRows].
func (c *commandContext) putRowKey(key string, valueCount int) {
	if c.out.RESP3 {
		c.out.String(key)
		c.out.Array(valueCount)
	} else {
		c.out.Array(1 + valueCount)
		c.out.String(key)
	}
}

func (c *commandContext) putNamedList(name string, texts ...string) {
	c.out.Map(1)
	c.out.String(name)
	putArray(c, texts, c.out.String)
}

// putLabels writes null for an empty value.
func (c *commandContext) putLabels(labels []object.Label) {
	c.putKeyedRows(len(labels))
	for _, label := range labels {
		if !c.out.RESP3 {
			c.out.Array(2)
		}
		c.out.String(label.Name)
		c.putOptional(object.Optional[string]{Value: label.Value, OK: label.Value != ""})
	}
}

func (c *commandContext) putRequestedLabels(a *seriesQueryArgs, labels []object.Label) {
	if a.withLabels {
		c.putLabels(labels)
		return
	}
	// A short command can select one large label without end.
	remainingBytes := int64(c.server.maxBuffered() - c.out.Len())
	selected := make([]object.Label, len(a.selectedLabels))
	for i, name := range a.selectedLabels {
		selected[i].Name = name
		if index := slices.IndexFunc(labels, func(label object.Label) bool { return label.Name == name }); index >= 0 {
			selected[i] = labels[index]
		}
		remainingBytes -= int64(len(name) + len(selected[i].Value))
	}
	c.check(len(selected) == 0 || remainingBytes >= 0, replyError("ERR the selected labels would pass Server.MaxBuffered"))
	if c.err == nil {
		c.putLabels(selected)
	}
}

// putSamples writes a row for each bucket, or for each sample if there is no aggregator.
func (c *commandContext) putSamples(samples []object.Sample, aggregatorCount int) {
	rowLength := max(aggregatorCount, 1)
	c.out.Array(len(samples) / rowLength)
	for row := range slices.Chunk(samples, rowLength) {
		c.putSampleRow(row)
	}
}

// putSampleRow writes the timestamp that samples share and their values, or an empty array.
func (c *commandContext) putSampleRow(samples []object.Sample) {
	if len(samples) == 0 {
		c.out.Array(0)
		return
	}
	c.out.Array(1 + len(samples))
	c.out.Int(samples[0].Timestamp)
	for _, sample := range samples {
		switch {
		case !c.out.RESP3:
			var buffer [32]byte
			c.out.Status(string(appendSampleValue(buffer[:0], sample.Value)))
		case math.IsNaN(sample.Value):
			c.out.Decimal("nan")
		default:
			c.out.Score(sample.Value)
		}
	}
}

// appendSampleValue appends the shortest digits in the layout of RedisTimeSeries, which has an
// exponent below 1 and from 1e16 on: 5E-1, 123.5, 1E16.
func appendSampleValue(dst []byte, value float64) []byte {
	switch magnitude := math.Abs(value); {
	case math.IsInf(value, +1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case math.IsNaN(value), magnitude == 0, 1 <= magnitude && magnitude < 1e16:
		return strconv.AppendFloat(dst, value, 'f', -1, 64)
	}
	dst = strconv.AppendFloat(dst, value, 'E', -1, 64)
	exponentStart := bytes.LastIndexByte(dst, 'E') + 1
	exponent, _ := strconv.Atoi(string(dst[exponentStart:]))
	return strconv.AppendInt(dst[:exponentStart], int64(exponent), 10)
}
