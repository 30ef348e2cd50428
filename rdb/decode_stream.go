package rdb

import (
	"math"
	"time"

	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

func (d *decoder) readStream(k kind) object.Value {
	if d.streams == nil {
		d.streams = streamops.Ops.NewBuilder()
	}
	b := d.streams
	b.SetLimits(stream.Limits{CompressDepth: d.factory.Thresholds().StreamCompressDepth})
	for range d.repeatUntilError(d.readCount()) {
		raw := d.readText()
		if len(raw) != rawIDSize {
			d.fail(newCorruptError("a stream's node has an ID of %d bytes", len(raw)))
			break
		}
		base := parseRawID(raw)
		d.check(b.AddNode(base, d.readBlob()))
	}

	if length := d.readLength(); length != uint64(b.Len()) {
		d.fail(newCorruptError("a stream of %d entries declares a length of %d", b.Len(), length))
	}
	counters := stream.Counters{LastID: d.readID(), EntriesAdded: int64(b.Len())}
	if k >= kindStreamCounters {
		if first := d.readID(); b.Len() > 0 && first != b.FirstID() {
			d.fail(newCorruptError("a stream that starts at %v declares the first ID %v", b.FirstID(), first))
		}
		counters.MaxDeletedID, counters.EntriesAdded = d.readID(), int64(d.readLength())
	}
	d.check(b.SetCounters(counters))
	for range d.repeatUntilError(d.readCount()) {
		d.readGroup(k, b)
	}
	if k >= kindStreamTokens {
		d.readTokens(b)
	}
	built, err := b.Finish()
	d.check(err)
	if err != nil {
		return nil
	}
	return objectOps.AdoptStream(d.factory, built)
}

func (d *decoder) readTime() time.Time { return time.UnixMilli(d.readMillis()) }

func (d *decoder) readGroup(k kind, b streamops.Builder) {
	name, lastDelivered := d.readName(), d.readID()
	if k >= kindStreamCounters {
		d.check(b.AddGroup(name, lastDelivered, int64(d.readLength())))
	} else {
		d.check(b.AddGroup(name, lastDelivered, b.EntriesRead(lastDelivered)))
	}
	for range d.repeatUntilError(d.readCount()) {
		d.check(b.AddPending(d.readRawID(), d.readTime(), int64(d.readLength())))
	}
	for range d.repeatUntilError(d.readCount()) {
		name, seen := d.readName(), d.readTime()
		active := seen
		if k >= kindStreamActive {
			active = d.readTime()
		}
		d.check(b.AddConsumer(name, seen, active))
		for range d.repeatUntilError(d.readCount()) {
			d.check(b.AssignPending(d.readRawID()))
		}
	}
	if k >= kindStreamReleased {
		for range d.repeatUntilError(d.readCount()) {
			d.check(b.Release(d.readRawID()))
		}
	}
}

func (d *decoder) readTokens(b streamops.Builder) {
	seconds, perProducer := min(d.readLength(), math.MaxInt32), d.readCount()
	if seconds == 0 || perProducer == 0 {
		d.fail(newCorruptError("a stream keeps %d tokens for %d seconds", perProducer, seconds))
	}
	d.check(b.SetIdempotence(stream.Idempotence{Lifetime: time.Duration(seconds) * time.Second, PerProducer: perProducer}))
	for range d.repeatUntilError(d.readCount()) {
		producer := string(d.readText())
		for range d.repeatUntilError(d.readCount()) {
			d.check(b.AddToken(producer, stream.Token{Token: d.readName(), ID: d.readID()}))
		}
	}
	d.check(b.SetTokenCounts(int64(d.readLength()), int64(d.readLength())))
}
