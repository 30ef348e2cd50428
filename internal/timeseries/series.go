package timeseries

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/unsafeconv"
)

// A Sample is a value at a timestamp, which is not negative.
type Sample struct {
	Timestamp int64
	Value     float64
}

// A Series holds samples with distinct timestamps, in order. The zero value is empty.
// Reads do not write to it, and all ranges are inclusive.
type Series struct {
	end       uint64 // one more than the newest timestamp, or zero if there is none
	lastValue float64
	history   *history // nil unless there are two samples or more
}

// Len returns the number of samples. O(1).
func (s *Series) Len() int {
	if s.history != nil {
		return s.history.count() + 1
	}
	return int(min(s.end, 1))
}

// HeapBytes returns the heap that the series points to. O(1).
func (s *Series) HeapBytes() int {
	if s.history == nil {
		return 0
	}
	return s.history.heapBytes()
}

// Last returns the newest sample. If there is none, its timestamp is -1. O(1).
func (s *Series) Last() (sample Sample, ok bool) {
	return Sample{int64(s.end - 1), s.lastValue}, s.end != 0
}

func (s *Series) setLast(sample Sample) {
	s.end, s.lastValue = uint64(sample.Timestamp)+1, sample.Value
}

// Get returns the value at a timestamp. O(log n), or O(1) for the newest.
func (s *Series) Get(timestamp int64) (value float64, ok bool) {
	if last, ok := s.Last(); timestamp >= last.Timestamp {
		return last.Value, ok && timestamp == last.Timestamp
	}
	for samples := range s.Scan(timestamp, timestamp, false) {
		return samples[0].Value, true
	}
	return 0, false
}

// Put adds a sample, or replaces the one that has its timestamp. Amortized O(1) from the
// newest timestamp on; an earlier one rewrites a block.
func (s *Series) Put(sample Sample) {
	last, ok := s.Last()
	if !ok || sample.Timestamp == last.Timestamp {
		s.setLast(sample)
		return
	}
	if s.history == nil {
		s.history = new(history)
	}
	if sample.Timestamp > last.Timestamp {
		s.history.append(last)
		s.setLast(sample)
		return
	}
	c := getCodec()
	defer c.release()
	segment := s.history.findSegment(sample.Timestamp)
	samples := s.history.decodeSegment(c, segment)
	if index, found := searchSamples(samples, sample.Timestamp); found {
		samples[index] = sample
	} else {
		samples = slices.Insert(samples, index, sample)
	}
	s.history.replaceSegment(c, segment, samples)
}

// Remove deletes a range of samples, and returns their number. O(blocks).
func (s *Series) Remove(from, to int64) (removedCount int) {
	last, ok := s.Last()
	if !ok || from > to || from > last.Timestamp {
		return 0
	}
	c, previousLength := getCodec(), s.Len()
	defer c.release()
	if s.history != nil {
		s.history.remove(c, from, to)
	}
	if last.Timestamp <= to {
		s.end = 0
		if s.history != nil && s.history.count() > 0 {
			s.setLast(s.history.pop(c))
		}
	}
	if s.history != nil && s.history.count() == 0 {
		s.history = nil
	}
	return previousLength - s.Len()
}

// TrimBlocks frees the blocks before the one that could hold timestamp. Amortized O(1) for each.
func (s *Series) TrimBlocks(timestamp int64) {
	if h := s.history; h != nil && len(h.blocks) > 0 && h.blocks[min(1, len(h.blocks)-1)].firstTimestamp <= timestamp {
		h.replaceBlocks(0, h.findSegment(timestamp))
	}
}

// Scan yields a range of samples in batches, which are not empty. With reverse, the batches
// come newest first, but each is still ascending. The loop's body may overwrite a batch, and
// must not keep it. O(log n + samples).
func (s *Series) Scan(from, to int64, reverse bool) iter.Seq[[]Sample] {
	return func(yield func([]Sample) bool) {
		last, ok := s.Last()
		if !ok || from > to || from > last.Timestamp {
			return
		}
		c := getCodec()
		defer c.release()
		yieldLast := func() bool { return last.Timestamp > to || yield(append(c.samples[:0], last)) }
		if reverse && !yieldLast() {
			return
		}
		if h := s.history; h != nil && from < last.Timestamp {
			index, final, step := h.findSegment(from), h.findSegment(to), 1
			if reverse {
				index, final, step = final, index, -1
			}
			for ; index != final+step; index += step {
				samples := h.decodeSegment(c, index)
				if start, end := findRange(samples, from, to); start < end && !yield(samples[start:end]) {
					return
				}
			}
		}
		if !reverse {
			yieldLast()
		}
	}
}

// Count returns the number of samples in a range. O(log n + samples).
func (s *Series) Count(from, to int64) (count int) {
	for samples := range s.Scan(from, to, false) {
		count += len(samples)
	}
	return count
}

// EstimateCount returns a number that is at least [Series.Count]. O(log n).
func (s *Series) EstimateCount(from, to int64) int {
	if s.history == nil || from > to {
		return 1
	}
	segmentCount := s.history.findSegment(to) - s.history.findSegment(from) + 1
	return int(min(uint64(segmentCount)*blockLength, uint64(s.history.count()), uint64(to-from))) + 1
}

// Clone returns an independent copy. O(n).
func (s *Series) Clone() Series {
	clone := *s
	if s.history != nil {
		h := *s.history
		h.head.data = alloc.Reallocate(h.head.data, len(h.head.data))
		h.blocks, h.listCapacity = make([]block, len(h.blocks)), len(h.blocks)
		for i, b := range s.history.blocks {
			h.blocks[i] = block{b.firstTimestamp, unsafeconv.String(alloc.Clone(b.data))}
		}
		clone.history = &h
	}
	return clone
}

// A Segment describes samples that are stored together.
type Segment struct {
	FirstTimestamp, LastTimestamp int64
	SampleCount, Bytes            int
}

// SegmentCount returns the length of [Series.Segments]. O(1).
func (s *Series) SegmentCount() int {
	if s.history == nil {
		return 1
	}
	return len(s.history.blocks) + 1
}

// Segments describes each block, and then the samples that are not yet compressed. O(n).
func (s *Series) Segments() []Segment {
	segments := make([]Segment, 0, s.SegmentCount())
	last, _ := s.Last()
	open := Segment{max(last.Timestamp, 0), max(last.Timestamp, 0), s.Len(), alloc.SizeOf[Sample]()}
	if h := s.history; h != nil {
		c := getCodec()
		defer c.release()
		for _, b := range h.blocks {
			segments = append(segments, Segment{b.firstTimestamp, c.decodeBlock(b)[b.count()-1].Timestamp, b.count(), b.heapBytes()})
		}
		open.SampleCount, open.Bytes = h.head.count+1, open.Bytes+cap(h.head.data)
		if h.head.count > 0 {
			open.FirstTimestamp = h.head.firstTimestamp
		}
	}
	return append(segments, open)
}

// Validate checks the order of the samples, and the totals. O(n).
func (s *Series) Validate() error {
	previous, count := int64(-1), 0
	for samples := range s.Scan(0, math.MaxInt64, false) {
		for _, sample := range samples {
			if sample.Timestamp <= previous {
				return fmt.Errorf("timeseries: timestamp %d follows %d", sample.Timestamp, previous)
			}
			previous, count = sample.Timestamp, count+1
		}
	}
	if count != s.Len() {
		return fmt.Errorf("timeseries: Len is %d, recomputed %d", s.Len(), count)
	}
	if h := s.history; h != nil {
		sealedBytes := 0
		for _, b := range h.blocks {
			sealedBytes += b.heapBytes()
		}
		if sealedBytes != h.sealedBytes {
			return fmt.Errorf("timeseries: sealedBytes is %d, recomputed %d", h.sealedBytes, sealedBytes)
		}
	}
	return nil
}
