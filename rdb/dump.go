package rdb

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"sync"
	"time"

	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb/internal/checksum"
)

const payloadTrailerSize = 2 + checksum.Size

// Dump returns one value as it is at now, in the form that RESTORE takes. A version
// of zero means the lowest that holds it, as in [SaveOptions]. With
// [keyspace.Key.View] it is DUMP. O(n).
func Dump(value object.Value, now time.Time, version Version) ([]byte, error) {
	if err := version.checkWritable(); err != nil {
		return nil, err
	}
	instant := object.InstantOf(now)
	if value == nil || objectOps.IsEmptyCollection(value) || objectOps.LatestDeadline(value).Expired(instant) {
		return nil, fmt.Errorf("rdb: %w: value is nil, or a collection with no live element", object.ErrArgument)
	}
	if version == 0 {
		version = requiredVersion(value, instant).portableVersion()
	} else if err := version.checkSupports(value, instant); err != nil {
		return nil, fmt.Errorf("rdb: %w", err)
	}

	size := estimatePayloadSize(value)
	if size > maxPooledBytes {
		return (&encoder{output: output{buf: make([]byte, 0, size)}}).encodePayload(value, instant, version)
	}
	e := encoders.Get().(*encoder)
	payload, err := e.encodePayload(value, instant, version)
	if err != nil || len(payload) > maxPooledBytes {
		return payload, err
	}
	defer encoders.Put(e)
	e.buf = e.buf[:0]
	return bytes.Clone(payload), nil
}

// Initializing an encoder or a decoder takes longer than a small value does, so those that
// have handled nothing larger than maxPooledBytes are pooled.
const maxPooledBytes = 16 << 10

var (
	encoders = sync.Pool{New: func() any { return new(encoder) }}
	decoders = sync.Pool{New: func() any { return &decoder{detachesAll: true} }}
)

// estimatePayloadSize returns a size that the value's payload seldom exceeds.
func estimatePayloadSize(value object.Value) int {
	const frame, perEntry = 64, 10
	switch value := value.(type) {
	case *object.List: // which may be compressed, as a stream may
		nodeCount, _, totalSize := objectOps.MeasurePacks(value)
		return frame + perEntry*nodeCount + totalSize
	case *object.Stream:
		return frame + streamops.Ops.EstimateRDBSize(&value.Stream)
	case *object.Array:
		return frame + value.HeapBytes() + perEntry*value.Len()
	}
	return frame + value.HeapBytes()
}

func (e *encoder) encodePayload(value object.Value, now object.Instant, version Version) ([]byte, error) {
	e.version, e.now = version, now
	k := e.chooseKind(value)
	e.writeByte(byte(k))
	e.writeValue(k, value)
	e.buf = binary.LittleEndian.AppendUint16(e.buf, uint16(version))
	e.writeChecksum()
	if e.err != nil {
		return nil, fmt.Errorf("rdb: %w", e.err)
	}
	return e.buf, nil
}
