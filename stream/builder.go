package stream

import (
	"fmt"
	"time"
)

// A builder rebuilds a stream from its parts, such as those of a file, and
// validates each. Add the nodes, then the counters, then groups and tokens.
// Every error matches [ErrCorrupt]; after one, discard the builder.
//
// It copies what it is given. The zero value is ready to use.
type builder struct {
	stream          Stream
	compressor      batchCompressor
	scratchBlock    block     // its data is reused for each block
	group           *group    // the last one added
	consumer        *consumer // the last one added to it
	unassignedCount int       // its pending IDs that await AssignPending or Release
}

// SetLimits is [Stream.SetLimits].
func (b *builder) SetLimits(l Limits) { b.stream.SetLimits(l) }

// Len is [Stream.Len] of the nodes so far.
func (b *builder) Len() int { return b.stream.Len() }

// FirstID is [Stream.FirstID] of the nodes so far.
func (b *builder) FirstID() ID { return b.stream.FirstID() }

// SetCounters sets the counters, which otherwise follow the entries added.
func (b *builder) SetCounters(c Counters) error {
	if err := b.stream.checkCounters(c); err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	b.stream.setCounters(c)
	return nil
}

// AddGroup starts a group. If entriesRead is not known, pass [Unknown], or
// [builder.EntriesRead] for a format that has no such count.
func (b *builder) AddGroup(name string, lastDelivered ID, entriesRead int64) error {
	if err := b.endGroup(); err != nil {
		return err
	}
	if b.stream.Group(name).Exists() {
		return newCorruptError("two groups are named %.64q", name)
	}
	if entriesRead < Unknown {
		return newCorruptError("group %.64q has read %d entries", name, entriesRead)
	}
	entriesRead = min(entriesRead, b.stream.entriesAdded) // Redis 8.8 can write more
	b.group, b.consumer = b.stream.ensureGroups().add(name, lastDelivered, entriesRead), nil
	return nil
}

// EntriesRead returns the number of entries ever added up to id, or [Unknown].
func (b *builder) EntriesRead(id ID) int64 {
	calculator := b.stream.newLagCalculator()
	return calculator.addedThrough(id)
}

// AddPending adds an ID to the group's pending list. [builder.AssignPending] or
// [builder.Release] must follow for it, before the next group.
func (b *builder) AddPending(id ID, delivered time.Time, deliveries int64) error {
	g := b.group
	switch {
	case g == nil:
		return newCorruptError("pending ID %v has no group", id)
	case !g.pending.isAfterLast(id) && g.pending.has(id):
		return newCorruptError("ID %v is pending twice", id)
	case deliveries < 0:
		return newCorruptError("ID %v has %d deliveries", id, deliveries)
	}
	d := delivery{ownerUnassigned, g.clock.next(newDeliveryTime(millis(delivered)).tick), deliveries}
	r := d.encode(id, 0)
	g.pending.insert(&r)
	g.indexByTime(id, d.at)
	b.unassignedCount++
	return nil
}

// AddConsumer adds a consumer to the group. An active time that is zero or before
// 1970 means never.
func (b *builder) AddConsumer(name string, seen, active time.Time) error {
	switch {
	case b.group == nil:
		return newCorruptError("consumer %.64q has no group", name)
	case findValue(&b.group.consumers, stringKey(name)) != nil:
		return newCorruptError("two consumers are named %.64q", name)
	}
	b.consumer = b.group.addConsumer(name, millis(seen), max(active.UnixMilli(), never))
	return nil
}

// AssignPending gives a pending ID to the consumer that was added last.
func (b *builder) AssignPending(id ID) error {
	if b.consumer == nil {
		return newCorruptError("ID %v has no consumer", id)
	}
	ref, err := b.takeUnassigned(id)
	if err == nil {
		ref.owner = b.consumer.index
		r := ref.encode(id, 0)
		b.group.pending.update(ref.position, &r)
		b.group.linkOwner(id, ref.owner)
	}
	return err
}

// Release marks a pending ID as released. Call it in order of release.
func (b *builder) Release(id ID) error {
	ref, err := b.takeUnassigned(id)
	if err == nil {
		b.group.assign(&ref, nil, 0, ref.count)
	}
	return err
}

// takeUnassigned looks up a pending ID that is neither owned nor released yet.
func (b *builder) takeUnassigned(id ID) (pendingRef, error) {
	if b.group == nil {
		return pendingRef{}, newCorruptError("ID %v has no group", id)
	}
	switch ref := b.group.seekPending(id); {
	case !ref.found:
		return ref, newCorruptError("ID %v is owned or released, but not pending", id)
	case ref.owner != ownerUnassigned:
		return ref, newCorruptError("ID %v is owned or released twice", id)
	default:
		b.unassignedCount--
		return ref, nil
	}
}

func (b *builder) endGroup() error {
	if b.unassignedCount > 0 {
		return newCorruptError("%d pending IDs are neither owned nor released", b.unassignedCount)
	}
	return nil
}

// SetIdempotence sets how tokens are kept. It comes before [builder.AddToken].
func (b *builder) SetIdempotence(i Idempotence) error {
	if err := b.stream.SetIdempotence(i); err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return nil
}

// AddToken stores an idempotent addition. Add each producer's tokens oldest first.
func (b *builder) AddToken(producer string, t Token) error {
	tokens := b.stream.ensureTokens()
	if tokens.find(producer, t.Token) != nil {
		return newCorruptError("producer %.64q has token %.64q twice", producer, t.Token)
	}
	if tokens.insert(producer, t.Token, t.ID).ids.len > tokens.PerProducer {
		return newCorruptError("producer %.64q has more than %d tokens", producer, tokens.PerProducer)
	}
	return nil
}

// SetTokenCounts sets the Added and Duplicates of [IdempotenceInfo].
func (b *builder) SetTokenCounts(added, duplicates int64) error {
	if added < 0 || duplicates < 0 {
		return newCorruptError("%d idempotent additions and %d duplicates", added, duplicates)
	}
	if added > 0 || duplicates > 0 {
		tokens := b.stream.ensureTokens()
		tokens.added, tokens.duplicates = added, duplicates
	}
	return nil
}

// Finish returns the stream, and leaves the builder empty.
func (b *builder) Finish() (*Stream, error) {
	b.compressor.finish(&b.stream)
	if err := b.endGroup(); err != nil {
		return nil, err
	}
	s := b.stream
	*b = builder{compressor: b.compressor, scratchBlock: block{data: b.scratchBlock.data}}
	return &s, nil
}
