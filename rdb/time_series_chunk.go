package rdb

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/minium/minium/internal/timeseries"
)

// A chunkWriter builds one chunk of a series at a time.
type chunkWriter interface {
	// add reports false, and changes nothing, if the chunk would exceed size bytes.
	add(sample timeseries.Sample, size int) bool
	write(out *output)
	reset()
}

// writeChunks makes two passes, because the count comes first. An empty series has one chunk.
func (out *output) writeChunks(samples *timeseries.Selection, chunk chunkWriter, chunkSize int) {
	forEachChunk := func(visit func()) {
		defer chunk.reset()
		for batch := range samples.Scan(0, math.MaxInt64, false) {
			for _, sample := range batch {
				if !chunk.add(sample, chunkSize) {
					visit()
					chunk.reset()
					chunk.add(sample, chunkSize)
				}
			}
			if !out.ok() {
				return
			}
		}
		visit()
	}
	var chunkCount int64
	forEachChunk(func() { chunkCount++ })
	out.writeModuleInts(chunkCount)
	forEachChunk(func() { chunk.write(out) })
}

// appendSample fails unless the sample is the newest.
func (in *input) appendSample(series *timeseries.Series, timestamp int64, valueBits uint64) {
	if last, _ := series.Last(); timestamp <= last.Timestamp {
		in.fail(newCorruptError("a time series has the timestamp %d after %d", timestamp, last.Timestamp))
		return
	}
	series.Put(timeseries.Sample{Timestamp: timestamp, Value: math.Float64frombits(valueBits)})
}

// An uncompressedChunk is little-endian pairs of a timestamp and a value.
type uncompressedChunk struct{ data []byte }

const uncompressedSampleSize = 16

func (c *uncompressedChunk) reset() { c.data = c.data[:0] }

func (c *uncompressedChunk) add(sample timeseries.Sample, size int) bool {
	if len(c.data)+uncompressedSampleSize > size {
		return false
	}
	c.data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(c.data, uint64(sample.Timestamp)), math.Float64bits(sample.Value))
	return true
}

func (c *uncompressedChunk) write(out *output) {
	data := c.data
	if len(data) == 0 { // Redis needs capacity for the first sample
		data = make([]byte, uncompressedSampleSize)
	}
	out.writeModuleInts(int64(binary.LittleEndian.Uint64(data)), int64(len(c.data)/uncompressedSampleSize), int64(len(data)))
	out.writeModuleString(data)
}

func (in *input) readUncompressedChunk(series *timeseries.Series) {
	in.readModuleUint() // the first timestamp
	count := in.readModuleUint()
	in.readModuleUint() // the size
	data := in.readModuleString()
	if count > uint64(len(data)/uncompressedSampleSize) {
		in.fail(newCorruptError("a time series' chunk of %d bytes has %d samples", len(data), count))
	}
	for i := range in.repeatUntilError(int(count)) {
		pair := data[i*uncompressedSampleSize:]
		in.appendSample(series, int64(binary.LittleEndian.Uint64(pair)), binary.LittleEndian.Uint64(pair[8:]))
	}
}

// A compressedChunk has Gorilla's coding, least significant bit first. The first sample is in
// the header. For each other one:
//
//	timestamp  up to six 1 bits, ended by a 0 if fewer, which select one of intervalWidths;
//	           then the change of the interval, in that many bits
//	value      0 if it repeats; else 1, a flag, and the window of its XOR with the previous one.
//	           If the flag is set, a new window precedes that: 5 bits of leading zeros, 6 of width - 1
type compressedChunk struct {
	gorillaState
	count                      int64
	firstTimestamp, firstValue uint64
	words                      []uint64
	bitCount                   int
}

type gorillaState struct {
	timestamp, interval         int64
	value                       uint64
	leadingZeros, trailingZeros int
}

var intervalWidths = [...]int{0, 5, 8, 11, 15, 32, 64}

const (
	maxIntervalClass   = len(intervalWidths) - 1
	leadingZerosWidth  = 5
	windowWidthWidth   = 6
	initialWindowZeros = 32
)

func newGorillaState(timestamp int64, value uint64) gorillaState {
	return gorillaState{timestamp: timestamp, value: value, leadingZeros: initialWindowZeros, trailingZeros: initialWindowZeros}
}

func (s *gorillaState) getWindowWidth() int { return 64 - s.leadingZeros - s.trailingZeros }

func extendSign(n uint64, width int) int64 { return int64(n<<(64-width)) >> (64 - width) }

func (c *compressedChunk) reset() { *c = compressedChunk{words: c.words[:0]} }

func (c *compressedChunk) writeBits(n uint64, width int) {
	n &= 1<<width - 1
	offset := c.bitCount % 64
	if offset > 0 {
		c.words[len(c.words)-1] |= n << offset
	}
	c.bitCount += width
	if c.bitCount > 64*len(c.words) {
		c.words = append(c.words, n>>((64-offset)%64))
	}
}

func (c *compressedChunk) add(sample timeseries.Sample, size int) bool {
	const maxSampleBits = maxIntervalClass + 64 + 2 + leadingZerosWidth + windowWidthWidth + 64
	value := math.Float64bits(sample.Value)
	switch {
	case c.count == 0:
		c.gorillaState, c.firstTimestamp, c.firstValue = newGorillaState(sample.Timestamp, value), uint64(sample.Timestamp), value
	case c.bitCount+maxSampleBits > 8*size:
		return false
	default:
		c.writeTimestamp(sample.Timestamp)
		c.writeValue(value)
	}
	c.count++
	return true
}

func (c *compressedChunk) writeTimestamp(timestamp int64) {
	interval := timestamp - c.timestamp
	change, class := interval-c.interval, 0
	for extendSign(uint64(change), intervalWidths[class]) != change {
		class++
	}
	c.writeBits(1<<class-1, min(class+1, maxIntervalClass))
	c.writeBits(uint64(change), intervalWidths[class])
	c.timestamp, c.interval = timestamp, interval
}

func (c *compressedChunk) writeValue(value uint64) {
	xor := value ^ c.value
	if xor == 0 {
		c.writeBits(0, 1)
		return
	}
	leadingZeros, trailingZeros := min(bits.LeadingZeros64(xor), 1<<leadingZerosWidth-1), bits.TrailingZeros64(xor)
	width := 64 - leadingZeros - trailingZeros
	if leadingZeros >= c.leadingZeros && trailingZeros >= c.trailingZeros && c.getWindowWidth() < width+leadingZerosWidth+windowWidthWidth {
		c.writeBits(0b01, 2)
	} else {
		c.writeBits(0b11, 2)
		c.writeBits(uint64(leadingZeros), leadingZerosWidth)
		c.writeBits(uint64(width-1), windowWidthWidth)
		c.leadingZeros, c.trailingZeros = leadingZeros, trailingZeros
	}
	c.writeBits(xor>>c.trailingZeros, c.getWindowWidth())
	c.value = value
}

// write leaves out the unused capacity, so Redis starts a new chunk for its next sample.
func (c *compressedChunk) write(out *output) {
	if c.count == 0 {
		c.gorillaState = newGorillaState(0, 0)
	}
	data := make([]byte, 8*(c.bitCount/64+1))
	for i, word := range c.words {
		binary.LittleEndian.PutUint64(data[8*i:], word)
	}
	out.writeModuleInts(int64(len(data)), c.count, int64(c.bitCount), int64(c.firstValue), int64(c.firstTimestamp),
		c.timestamp, c.interval, int64(c.value), int64(c.leadingZeros), int64(c.trailingZeros))
	out.writeModuleString(data)
}

// A bitReader returns zeros past the end of its data.
type bitReader struct {
	data   []byte
	offset uint64
}

func (r *bitReader) isOverrun() bool { return r.offset > 8*uint64(len(r.data)) }

func (r *bitReader) readBits(width int) uint64 {
	var window [16]byte
	copy(window[:], r.data[min(r.offset/8, uint64(len(r.data))):])
	shift := r.offset % 8
	r.offset += uint64(width)
	return (binary.LittleEndian.Uint64(window[:])>>shift | uint64(window[8])<<(64-shift)) & (1<<width - 1)
}

func (in *input) readCompressedChunk(series *timeseries.Series) {
	const countIndex, firstValueIndex, firstTimestampIndex = 1, 3, 4
	var header [10]uint64
	for i := range header {
		header[i] = in.readModuleUint()
	}
	r, state := bitReader{data: in.readModuleString()}, newGorillaState(int64(header[firstTimestampIndex]), header[firstValueIndex])
	for i := uint64(0); i < header[countIndex] && in.ok(); i++ {
		if i > 0 && !state.readSample(&r) {
			in.fail(newCorruptError("sample %d of %d in a time series' chunk of %d bytes is malformed", i, header[countIndex], len(r.data)))
			return
		}
		in.appendSample(series, state.timestamp, state.value)
	}
}

func (s *gorillaState) readSample(r *bitReader) (ok bool) {
	class := 0
	for class < maxIntervalClass && r.readBits(1) == 1 {
		class++
	}
	s.interval += extendSign(r.readBits(intervalWidths[class]), intervalWidths[class])
	s.timestamp += s.interval
	if r.readBits(1) == 0 {
		return !r.isOverrun()
	}
	if r.readBits(1) == 1 {
		s.leadingZeros = int(r.readBits(leadingZerosWidth))
		s.trailingZeros = 64 - s.leadingZeros - int(r.readBits(windowWidthWidth)+1)
	}
	if s.trailingZeros < 0 {
		return false
	}
	s.value ^= r.readBits(s.getWindowWidth()) << s.trailingZeros
	return !r.isOverrun()
}
