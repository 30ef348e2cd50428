package object

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/stream"
)

// The body of a Stream, in the notation of binary.go. An int is a signed varint, a
// time an int of Unix milliseconds, and an ID two uvarints.
//
//	list(base ID, node text)
//	last ID, greatest deleted ID, entries added int
//	list(group)
//	token lifetime in seconds, tokens per producer (uvarints)
//	list(producer text, list(token text, ID))
//	idempotent additions int, duplicates int
//
// and a group is
//
//	name text, last delivered ID, entries read int
//	list(pending ID, delivery time, delivery count int)
//	list(consumer text, seen time, active time or -1, list(pending ID))
//	list(released ID)
//
// A node is a run of entries in Redis's listpack format, which is fixed, stores
// repeated names once, and has a validating decoder that package rdb shares.

// beforeAnyExpiry is a time at which no idempotence token has expired.
var beforeAnyExpiry time.Time

func appendID(data []byte, id stream.ID) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(data, id.Ms), id.Seq)
}

func appendTime(data []byte, t time.Time) []byte {
	return binary.AppendVarint(data, max(t.UnixMilli(), -1))
}

func (r *binaryReader) readID() stream.ID   { return stream.ID{Ms: r.readUint(), Seq: r.readUint()} }
func (r *binaryReader) readTime() time.Time { return time.UnixMilli(r.readInt()) }

// MarshalBinary returns the entries, counters, groups, pending lists and idempotence
// tokens in the package's binary format. O(n).
func (s Stream) MarshalBinary() ([]byte, error) {
	data := appendCount(beginBinary(&s), s.Blocks())
	var buffer []byte
	for block := range streamops.Ops.ViewBlocks(&s.Stream) {
		base, node, err := block.Node(buffer)
		if err != nil {
			return nil, err
		}
		data, buffer = appendText(appendID(data, base), node), node
	}
	counters, groups := s.Counters(), s.Groups()
	data = binary.AppendVarint(appendID(appendID(data, counters.LastID), counters.MaxDeletedID), counters.EntriesAdded)
	data = appendCount(data, len(groups))
	for _, info := range groups {
		var err error
		if data, err = appendGroup(data, s.Group(info.Name), info); err != nil {
			return nil, err
		}
	}
	return finishBinary(s.appendTokens(data))
}

func appendGroup(data []byte, group stream.Group, info stream.GroupInfo) ([]byte, error) {
	data = binary.AppendVarint(appendID(appendText(data, info.Name), info.LastDelivered), info.EntriesRead)
	allPending, err := group.Pending(beforeAnyExpiry, stream.PendingQuery{})
	if err != nil {
		return nil, err
	}
	data = appendCount(data, info.Pending)
	for pending := range allPending {
		data = binary.AppendVarint(appendTime(appendID(data, pending.ID), pending.Delivered), pending.Deliveries)
	}
	if data, err = appendConsumers(data, group); err != nil {
		return nil, err
	}
	released, err := group.Released()
	if err != nil {
		return nil, err
	}
	data = appendCount(data, info.Released)
	for id := range released {
		data = appendID(data, id)
	}
	return data, nil
}

func appendConsumers(data []byte, group stream.Group) ([]byte, error) {
	consumers, err := group.Consumers()
	if err != nil {
		return nil, err
	}
	data = appendCount(data, len(consumers))
	for _, consumer := range consumers {
		owned, err := group.Pending(beforeAnyExpiry, stream.PendingQuery{}.Of(consumer.Name))
		if err != nil {
			return nil, err
		}
		data = appendTime(appendTime(appendText(data, consumer.Name), consumer.Seen), consumer.Active)
		data = appendCount(data, consumer.Pending)
		for pending := range owned {
			data = appendID(data, pending.ID)
		}
	}
	return data, nil
}

func (s *Stream) appendTokens(data []byte) []byte {
	info := s.Idempotence(beforeAnyExpiry)
	data = appendCount(appendCount(data, int(info.Lifetime/time.Second)), info.PerProducer)
	data = appendCount(data, info.Producers)
	for producer, tokens := range s.Producers(beforeAnyExpiry) {
		data = appendCount(appendText(data, producer), len(tokens))
		for _, token := range tokens {
			data = appendID(appendText(data, token.Token), token.ID)
		}
	}
	return binary.AppendVarint(binary.AppendVarint(data, info.Added), info.Duplicates)
}

// UnmarshalBinary replaces the stream's state with that of [Stream.MarshalBinary], or
// returns [ErrCorrupt]. O(n), and O(log n) for each pending ID or token.
func (s *Stream) UnmarshalBinary(data []byte) error {
	r := newBinaryReader(TypeStream, data)
	builder := streamops.Ops.NewBuilder()
	builder.SetLimits(stream.Limits{CompressDepth: s.factory.limits().StreamCompressDepth})
	for range r.readList() {
		r.fail(builder.AddNode(r.readID(), r.readBytes(r.readUint())))
	}
	r.fail(builder.SetCounters(stream.Counters{LastID: r.readID(), MaxDeletedID: r.readID(), EntriesAdded: r.readInt()}))
	for range r.readList() {
		r.readGroup(builder)
	}
	r.readTokens(builder)
	decoded, err := builder.Finish()
	r.fail(err)
	if err := r.finish(); err != nil {
		return err
	}
	*s = *s.factory.adoptStream(decoded)
	return nil
}

func (r *binaryReader) readGroup(builder streamops.Builder) {
	r.fail(builder.AddGroup(r.readText(), r.readID(), r.readInt()))
	for range r.readList() {
		r.fail(builder.AddPending(r.readID(), r.readTime(), r.readInt()))
	}
	for range r.readList() {
		r.fail(builder.AddConsumer(r.readText(), r.readTime(), r.readTime()))
		for range r.readList() {
			r.fail(builder.AssignPending(r.readID()))
		}
	}
	for range r.readList() {
		r.fail(builder.Release(r.readID()))
	}
}

func (r *binaryReader) readTokens(builder streamops.Builder) {
	// The builder refuses a clamped value, which is far above either limit.
	seconds, perProducer := min(r.readUint(), math.MaxInt32), min(r.readUint(), math.MaxInt32)
	r.fail(builder.SetIdempotence(stream.Idempotence{Lifetime: time.Duration(seconds) * time.Second, PerProducer: int(perProducer)}))
	for range r.readList() {
		producer := r.readText()
		for range r.readList() {
			r.fail(builder.AddToken(producer, stream.Token{Token: r.readText(), ID: r.readID()}))
		}
	}
	r.fail(builder.SetTokenCounts(r.readInt(), r.readInt()))
}
