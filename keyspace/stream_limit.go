package keyspace

import (
	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/stream"
)

// A ReadLimit bounds the whole result of a read of several streams. They are served in
// the order given, those that are not reached have no batch, and a group delivers only what
// is returned. A field of zero or less sets no limit.
type ReadLimit struct {
	// MaxCount is the most entries in all (MAXCOUNT).
	MaxCount int
	// MaxBytes ends the read once the result has that size, which its last entry may so
	// exceed. The first entry is always returned (MAXSIZE).
	MaxBytes int64
	// Sizer measures the result. By default an entry counts its names, its values and
	// [MinEntryBytes], and nothing else counts.
	Sizer ReadSizer
}

// MinEntryBytes is the least size of an entry under a [ReadLimit]: that of its ID.
const MinEntryBytes = 16

// A ReadSizer measures a result as its caller will encode it. Its methods run while the
// streams are locked, perhaps on a writer's goroutine, and must not use the keyspace.
type ReadSizer interface {
	// MeasureBatchStart returns the bytes that precede the entries of a key.
	MeasureBatchStart(key string) int64
	// MeasureEntry returns the bytes of an entry of the read at readIndex.
	MeasureEntry(readIndex int, message stream.Message) int64
	// MeasureBatchEnd returns the bytes that a batch adds once its length is known.
	MeasureBatchEnd(entryCount int) int64
}

type payloadSizer struct{}

func (payloadSizer) MeasureBatchStart(string) int64 { return 0 }
func (payloadSizer) MeasureBatchEnd(int) int64      { return 0 }

func (payloadSizer) MeasureEntry(_ int, message stream.Message) int64 {
	bytes := int64(MinEntryBytes)
	for _, text := range message.Fields {
		bytes += int64(len(text))
	}
	return bytes
}

// A readBudget applies a [ReadLimit] to one attempt at a read.
type readBudget struct {
	ReadLimit
	entryCount int   // in the batches that have ended
	bytes      int64 // of those
	batchBytes int64 // of the current one
}

func newReadBudget(limit ReadLimit) *readBudget {
	if limit.Sizer == nil || limit.MaxBytes <= 0 {
		limit.Sizer = payloadSizer{}
	}
	return &readBudget{ReadLimit: limit}
}

// limitCount returns the most entries that the next batch can have, of count or of all.
func (b *readBudget) limitCount(count int) int {
	count = streamops.Ops.LimitFromCount(count)
	if b.MaxCount > 0 {
		count = min(count, b.MaxCount-b.entryCount)
	}
	if b.MaxBytes > 0 { // so that the read allocates and reserves for no more
		count = int(min(int64(count), max(b.MaxBytes-b.bytes, 0)/MinEntryBytes+1))
	}
	return count
}

// startBatch returns how many entries the batch may have, which is zero if it is not
// reached. Unless hasCapacity is nil, the read must call it after each and stop at false.
func (b *readBudget) startBatch(readIndex int, key string, count int) (maxCount int, hasCapacity func(stream.Message) bool) {
	if b.MaxBytes <= 0 {
		return b.limitCount(count), nil
	}
	b.batchBytes = b.Sizer.MeasureBatchStart(key)
	if b.entryCount > 0 && b.bytes+b.batchBytes >= b.MaxBytes {
		return 0, nil
	}
	return b.limitCount(count), func(message stream.Message) bool {
		b.batchBytes += max(b.Sizer.MeasureEntry(readIndex, message), MinEntryBytes)
		return b.bytes+b.batchBytes < b.MaxBytes
	}
}

// endBatch counts a batch that is part of the result.
func (b *readBudget) endBatch(entryCount int) {
	b.entryCount, b.bytes = b.entryCount+entryCount, b.bytes+b.batchBytes+b.Sizer.MeasureBatchEnd(entryCount)
}
