package timeseries

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/minium/minium/internal/alloc"
)

// A full head becomes a short block, and enough of those are merged into a full one. That
// keeps both the head's buffer and the blocks' overhead small.
const (
	headLength      = 64
	shortBlockCount = blockLength/headLength - 1
)

// A head holds fewer than headLength samples that are not yet compressed. Each is the
// change of its interval as a varint, and its value.
type head struct {
	data                          []byte
	count                         int
	firstTimestamp, lastTimestamp int64
	interval                      int64
}

func (h *head) append(sample Sample) {
	if h.count == 0 {
		h.firstTimestamp, h.lastTimestamp, h.interval = sample.Timestamp, sample.Timestamp, 0
	}
	const maxSampleSize = binary.MaxVarintLen64 + 8
	if cap(h.data)-len(h.data) < maxSampleSize {
		h.data = alloc.Reallocate(h.data, len(h.data)+len(h.data)/8+maxSampleSize)
	}
	interval := sample.Timestamp - h.lastTimestamp
	free := h.data[len(h.data) : len(h.data)+maxSampleSize]
	size := binary.PutUvarint(free, encodeZigzag(interval-h.interval))
	binary.LittleEndian.PutUint64(free[size:], math.Float64bits(sample.Value))
	h.data = h.data[:len(h.data)+size+8]
	h.count, h.lastTimestamp, h.interval = h.count+1, sample.Timestamp, interval
}

func (h *head) decode(c *codec) []Sample {
	samples, data, timestamp, interval := c.samples[:h.count], h.data, h.firstTimestamp, int64(0)
	for i := range samples {
		change, size := uint64(data[0]), 1
		if change >= 0x80 {
			change, size = binary.Uvarint(data)
		}
		interval += decodeZigzag(change)
		timestamp += interval
		samples[i] = Sample{timestamp, math.Float64frombits(binary.LittleEndian.Uint64(data[size:]))}
		data = data[size+8:]
	}
	return samples
}

// clear keeps the buffer.
func (h *head) clear() { h.data, h.count = h.data[:0], 0 }

// A history holds all samples but the newest. Its segments are the blocks, and then the
// head, which may be empty.
type history struct {
	head   head
	blocks []block
	// listCapacity counts the elements that were sliced off the front of blocks too.
	listCapacity int
	sealedCount  int // of samples in blocks
	sealedBytes  int
}

var (
	historyBytes = alloc.Of[history]()
	blockSize    = alloc.SizeOf[block]()
)

func (h *history) count() int { return h.sealedCount + h.head.count }

func (h *history) heapBytes() int {
	return historyBytes + cap(h.head.data) + alloc.PointerSize(h.listCapacity*blockSize) + h.sealedBytes
}

func (h *history) append(sample Sample) {
	h.head.append(sample)
	if h.head.count == headLength {
		h.sealHead()
	}
}

func (h *history) sealHead() {
	c, first := getCodec(), len(h.blocks)-shortBlockCount
	defer c.release()
	if first < 0 || slices.ContainsFunc(h.blocks[first:], func(b block) bool { return b.count() > headLength }) {
		first = len(h.blocks)
	}
	h.replaceBlocks(first, len(h.blocks), h.encodeSegments(c, first, len(h.blocks)))
	h.head.clear()
}

// encodeSegments returns one block with the samples of the segments from first to last.
func (h *history) encodeSegments(c *codec, first, last int) block {
	merged := c.merged[:0]
	for index := first; index <= last; index++ {
		merged = append(merged, h.decodeSegment(c, index)...)
	}
	return c.encodeBlock(merged)
}

// findSegment returns the index of the last segment that starts at or before timestamp, or 0.
func (h *history) findSegment(timestamp int64) int {
	if h.head.count > 0 && h.head.firstTimestamp <= timestamp {
		return len(h.blocks)
	}
	return max(sort.Search(len(h.blocks), func(i int) bool { return h.blocks[i].firstTimestamp > timestamp })-1, 0)
}

func (h *history) decodeSegment(c *codec, index int) []Sample {
	if index == len(h.blocks) {
		return h.head.decode(c)
	}
	return c.decodeBlock(h.blocks[index])
}

// replaceSegment takes from zero to blockLength+1 samples, which may be the codec's.
func (h *history) replaceSegment(c *codec, index int, samples []Sample) {
	switch half := len(samples) / 2; {
	case index == len(h.blocks):
		h.head.clear()
		for _, sample := range samples {
			h.append(sample)
		}
	case len(samples) == 0:
		h.replaceBlocks(index, index+1)
	case len(samples) <= blockLength:
		h.replaceBlocks(index, index+1, c.encodeBlock(samples))
	default:
		h.replaceBlocks(index, index+1, c.encodeBlock(samples[:half]), c.encodeBlock(samples[half:]))
	}
}

// mergeBlocks joins the block at index with the next, if both exist and fit in one.
func (h *history) mergeBlocks(c *codec, index int) {
	if index < 0 || index+1 >= len(h.blocks) || h.blocks[index].count()+h.blocks[index+1].count() > blockLength {
		return
	}
	h.replaceBlocks(index, index+2, h.encodeSegments(c, index, index+1))
}

// replaceBlocks takes amortized constant time for each block at either end of the list.
func (h *history) replaceBlocks(from, to int, added ...block) {
	for _, b := range h.blocks[from:to] {
		h.sealedCount, h.sealedBytes = h.sealedCount-b.count(), h.sealedBytes-b.heapBytes()
	}
	for _, b := range added {
		h.sealedCount, h.sealedBytes = h.sealedCount+b.count(), h.sealedBytes+b.heapBytes()
	}
	length := len(h.blocks) - (to - from) + len(added)
	switch {
	case length > cap(h.blocks) || length+shortBlockCount < h.listCapacity/2 || length == 0:
		h.listCapacity = length + min(length/8+shortBlockCount, length)
		h.blocks = append(append(append(make([]block, 0, h.listCapacity), h.blocks[:from]...), added...), h.blocks[to:]...)
	case from == 0 && len(added) == 0:
		clear(h.blocks[:to])
		h.blocks = h.blocks[to:]
	default:
		h.blocks = slices.Replace(h.blocks, from, to, added...)
	}
}

// remove deletes the samples from one timestamp to another, inclusive.
func (h *history) remove(c *codec, from, to int64) {
	removeFromSegment := func(index int) {
		samples := h.decodeSegment(c, index)
		if start, end := findRange(samples, from, to); start < end {
			h.replaceSegment(c, index, slices.Delete(samples, start, end))
		}
	}
	first, last := h.findSegment(from), h.findSegment(to)
	removeFromSegment(last)
	if first < last {
		h.replaceBlocks(first+1, last)
		removeFromSegment(first)
	}
	for index := first + 1; index >= first-1; index-- {
		h.mergeBlocks(c, index)
	}
}

// pop removes and returns the newest sample, which must exist.
func (h *history) pop(c *codec) Sample {
	index := h.findSegment(math.MaxInt64)
	samples := h.decodeSegment(c, index)
	newest := samples[len(samples)-1]
	if index < len(h.blocks) { // the rest becomes the head, so that it is filled again
		h.replaceBlocks(index, index+1)
	}
	h.replaceSegment(c, index, samples[:len(samples)-1])
	return newest
}

// searchSamples returns the index of the first sample at or after timestamp.
func searchSamples(samples []Sample, timestamp int64) (index int, found bool) {
	index = sort.Search(len(samples), func(i int) bool { return samples[i].Timestamp >= timestamp })
	return index, index < len(samples) && samples[index].Timestamp == timestamp
}

// findRange returns the half-open range of the samples from one timestamp to another, inclusive.
func findRange(samples []Sample, from, to int64) (start, end int) {
	if len(samples) > 0 && from <= samples[0].Timestamp && samples[len(samples)-1].Timestamp <= to {
		return 0, len(samples)
	}
	start, _ = searchSamples(samples, from)
	end, found := searchSamples(samples, to)
	if found {
		end++
	}
	return start, end
}
