package timeseries

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/unsafeconv"
)

// blockLength is the most samples that a block holds.
const blockLength = 256

// A block is immutable. See the package's doc for its layout.
type block struct {
	firstTimestamp int64
	data           string
}

func (b block) count() int { return int(b.data[0]) + 1 }

func (b block) heapBytes() int { return alloc.CloneSize(len(b.data)) }

// The flags of a value format. Its other bits are the exponent or the shift.
const (
	formatBinary      = 1 << 7
	formatDifferences = 1 << 6
	formatParameter   = formatDifferences - 1
)

// A codec has the scratch memory to encode or decode a block.
type codec struct {
	samples    [blockLength + 1]Sample // a block and an insertion
	merged     [blockLength]Sample
	integers   [blockLength]int64
	primary    column
	secondary  column
	correction column
	encoded    []byte
	exceptions []byte
}

var codecPool = sync.Pool{New: func() any { return new(codec) }}

func getCodec() *codec    { return codecPool.Get().(*codec) }
func (c *codec) release() { codecPool.Put(c) }

// encodeBlock takes from 1 to blockLength samples in ascending order.
func (c *codec) encodeBlock(samples []Sample) block {
	c.encoded = append(c.encoded[:0], byte(len(samples)-1))
	c.encodeTimestamps(samples)
	if exponent, ok := selectExponent(samples); ok && c.convertToDecimal(samples, exponent) {
		c.encodeIntegers(byte(exponent), len(samples))
		c.encoded = append(c.correction.encode(c.encoded, len(samples)), c.exceptions...)
	} else {
		c.encodeIntegers(formatBinary|c.convertToBinary(samples), len(samples))
	}
	return block{samples[0].Timestamp, unsafeconv.String(alloc.Clone(c.encoded))}
}

func (c *codec) encodeTimestamps(samples []Sample) {
	intervals, previous := c.primary[:len(samples)-1], samples[0].Timestamp
	least, greatest := uint64(math.MaxInt64), uint64(0)
	for i, sample := range samples[1:] {
		interval := uint64(sample.Timestamp - previous)
		intervals[i], previous, least, greatest = interval, sample.Timestamp, min(least, interval), max(greatest, interval)
	}
	var unit uint64
	if least < greatest {
		unit = divideByGCD(intervals, least)
	} else {
		intervals = nil // which is a column of zeros
	}
	c.encoded = c.primary.encode(binary.AppendUvarint(binary.AppendUvarint(c.encoded, least), unit), len(intervals))
}

// divideByGCD subtracts base from integers, and divides them by their greatest common divisor.
func divideByGCD(integers []uint64, base uint64) (divisor uint64) {
	for i := range integers {
		integers[i] -= base
		if integers[i] != 0 && divisor != 1 {
			divisor = computeGCD(integers[i], divisor)
		}
	}
	for i, n := range integers {
		if n != 0 && divisor > 1 {
			integers[i] = n / divisor
		}
	}
	return divisor
}

func computeGCD(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// convertToBinary fills c.integers with the values' bits, less their common trailing zeros.
func (c *codec) convertToBinary(samples []Sample) (shift byte) {
	union := uint64(1) << 63
	for _, sample := range samples {
		union |= math.Float64bits(sample.Value)
	}
	shift = byte(bits.TrailingZeros64(union))
	for i, sample := range samples {
		c.integers[i] = int64(math.Float64bits(sample.Value) >> shift)
	}
	return shift
}

// encodeIntegers appends c.integers in the smaller of two forms. The arithmetic may wrap around.
func (c *codec) encodeIntegers(format byte, count int) {
	integers, offsets, differences := c.integers[:count], c.primary[:count], c.secondary[:count]
	least, previous := integers[0], integers[0]
	for i, n := range integers {
		least = min(least, n)
		differences[i], previous = encodeZigzag(n-previous), n
	}
	for i, n := range integers {
		offsets[i] = uint64(n - least)
	}
	selected, base := &c.primary, least
	if c.secondary.sumWidths(count) < c.primary.sumWidths(count) {
		selected, base, format = &c.secondary, integers[0], format|formatDifferences
	}
	c.encoded = selected.encode(binary.AppendVarint(append(c.encoded, format), base), count)
}

// decodeBlock returns samples that are valid until the codec next decodes.
func (c *codec) decodeBlock(b block) []Sample {
	samples := c.samples[:b.count()]
	data := c.decodeTimestamps(samples, b.firstTimestamp, unsafeconv.Bytes(b.data)[1:])
	format := data[0]
	base, size := binary.Varint(data[1:])
	data = c.primary.decode(data[1+size:], len(samples))
	integers := c.primary[:len(samples)]
	if format&formatDifferences != 0 {
		var sum uint64
		for i, difference := range integers {
			sum += uint64(decodeZigzag(difference))
			integers[i] = sum
		}
	}
	if format&formatBinary == 0 {
		c.convertFromDecimal(samples, base, int(format&formatParameter), data)
		return samples
	}
	for i, n := range integers {
		samples[i].Value = math.Float64frombits((uint64(base) + n) << (format & formatParameter))
	}
	return samples
}

func (c *codec) decodeTimestamps(samples []Sample, timestamp int64, data []byte) (rest []byte) {
	least, leastSize := binary.Uvarint(data)
	unit, unitSize := binary.Uvarint(data[leastSize:])
	rest = c.primary.decode(data[leastSize+unitSize:], len(samples)-1)
	for i, excess := range c.primary[:len(samples)] { // the last interval is unused
		samples[i].Timestamp = timestamp
		timestamp += int64(least + excess*unit)
	}
	return rest
}
