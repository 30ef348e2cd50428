package resp

import (
	"math"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/stream"
)

// A replySizer is the [keyspace.ReadSizer] of MAXSIZE. It measures what putBatches writes,
// but for the headers that Redis writes last: that of the reply, and of the open batch.
type replySizer struct {
	isRESP3 bool
	// claimingCount is how many of the first reads reply with putClaimed.
	claimingCount int
}

func measureHeader(n int64) int64 { return int64(len("*\r\n") + number.IntLen(n)) }

func measureBulk(length int) int64 { return measureHeader(int64(length)) + int64(length+len("\r\n")) }

func (s replySizer) MeasureBatchStart(key string) int64 {
	if s.isRESP3 {
		return measureBulk(len(key))
	}
	return measureHeader(2) + measureBulk(len(key))
}

func (replySizer) MeasureBatchEnd(entryCount int) int64 { return measureHeader(int64(entryCount)) }

func (s replySizer) MeasureEntry(readIndex int, m stream.Message) int64 {
	bytes := measureHeader(2) + measureBulk(countDigits(m.ID.Ms)+len("-")+countDigits(m.ID.Seq))
	switch {
	case m.Fields != nil:
		bytes += measureHeader(int64(len(m.Fields)))
	case s.isRESP3:
		bytes += int64(len("_\r\n"))
	default:
		bytes += measureHeader(-1)
	}
	for _, text := range m.Fields {
		bytes += measureBulk(len(text))
	}
	if readIndex < s.claimingCount {
		bytes += measureHeader(m.Idle.Milliseconds()) + measureHeader(m.PriorDeliveries)
	}
	return bytes
}

func countDigits(n uint64) int {
	if n > math.MaxInt64 {
		return 1 + number.IntLen(int64(n/10))
	}
	return number.IntLen(int64(n))
}
