package object

import (
	"time"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/stream"
)

// A Stream is a log of entries with consumer groups. It has one encoding, so most
// of its methods are those of [stream.Stream], which has the rules. Unlike the
// other collections, it still exists when it has no entries.
//
// Its [stream.Limits] are those of the thresholds in force.
type Stream struct {
	stream.Stream
	factory *Factory
}

var streamBytes = alloc.Of[Stream]()

// NewStream returns an empty Stream. Nil thresholds mean the defaults.
func NewStream(thresholds *Thresholds) *Stream {
	return newPrivateFactory(thresholds).adoptStream(new(stream.Stream))
}

// adoptStream makes a value of s under the factory's
// thresholds. The caller must not use s again. O(1).
func (f *Factory) adoptStream(s *stream.Stream) *Stream {
	adopted := &Stream{*s, f}
	adopted.applyThresholds()
	return adopted
}

func (s *Stream) applyThresholds() {
	t := s.factory.limits()
	s.SetLimits(stream.Limits{BlockEntries: t.StreamEntries, BlockBytes: t.StreamBytes, CompressDepth: t.StreamCompressDepth})
}

// Type returns [TypeStream].
func (*Stream) Type() Type { return TypeStream }

// Encoding returns stream.
func (*Stream) Encoding() Encoding { return EncodingStream }

// HeapBytes returns the heap that the stream holds, pending lists included. O(1).
func (s *Stream) HeapBytes() int { return streamBytes + s.factory.heapBytes() + s.Stream.HeapBytes() }

// Memory reports what the stream costs. MEMORY USAGE, O(1).
func (s *Stream) Memory() Usage {
	usage := newUsage(s, s.Payload())
	if s.CompressedBlocks() > 0 {
		usage.Layout = LayoutCompressed
	}
	return usage
}

func (s *Stream) clone() Value { return &Stream{*s.Clone(), s.factory} }

func (*Stream) viewInline() (inline.Format, []byte, bool) { return 0, nil, false }

// Add appends an entry of names and values in turn, and returns its ID. XADD, O(1).
func (s *Stream) Add(now time.Time, fields ...string) (stream.ID, error) {
	added, err := s.AddWith(now, stream.AddOptions{}, fields...)
	return added.ID, err
}

// AddWith is [Stream.Add] with a choice of ID, trimming or idempotence.
func (s *Stream) AddWith(now time.Time, options stream.AddOptions, fields ...string) (stream.Added, error) {
	if err := checkLen(fields...); err != nil {
		return stream.Added{}, err
	}
	s.applyThresholds()
	return s.Stream.AddWith(now, options, fields...)
}

// Trim removes old entries, and returns how many. XTRIM, O(entries looked at).
func (s *Stream) Trim(trim stream.Trim) (removed int, err error) {
	s.applyThresholds()
	return s.Stream.Trim(trim)
}

// StreamHistory is what [Stream.SetLastID] may change besides. What is missing
// or zero stays as it is.
type StreamHistory struct {
	EntriesAdded Optional[int64]
	MaxDeletedID stream.ID
}

// SetLastID sets the ID that the next entry must exceed, within the bounds of
// [stream.Stream.SetCounters]. XSETID, O(groups).
func (s *Stream) SetLastID(id stream.ID, history StreamHistory) error {
	counters := s.Counters()
	counters.LastID = id
	if history.EntriesAdded.OK {
		counters.EntriesAdded = history.EntriesAdded.Value
	}
	if !history.MaxDeletedID.IsZero() {
		counters.MaxDeletedID = history.MaxDeletedID
	}
	return s.SetCounters(counters)
}
