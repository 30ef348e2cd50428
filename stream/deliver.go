package stream

import (
	"cmp"
	"time"

	"github.com/minium/minium/internal/compress"
)

// A Message is an entry that a group has given to a consumer.
type Message struct {
	Entry

	// Deliveries is the number of deliveries of the entry, this one included. A
	// worker can use it to limit retries.
	Deliveries int64

	// PriorDeliveries and Idle are the count before this delivery and the time
	// since the last one. Both are zero for a new entry. A released entry
	// counts as last delivered in 1970.
	PriorDeliveries int64
	Idle            time.Duration
}

// The special values of MinIdle in [ReadOptions] and [AutoClaimOptions].
const (
	// DefaultMinIdle is what a MinIdle of zero means.
	DefaultMinIdle = time.Minute
	// ClaimImmediately, like any negative MinIdle, claims whatever is pending, even
	// from a live consumer that has just received it.
	ClaimImmediately time.Duration = -1
)

// ReadOptions are the options of [Group.Read].
type ReadOptions struct {
	// Count is the most messages to return. Zero or less returns all.
	Count int

	// Claim first delivers the released entries, in order of release, and then those
	// that have been pending for MinIdle or more, longest first. It skips the IDs of
	// deleted entries; [Group.AutoClaim] clears those.
	Claim bool

	// MinIdle is [DefaultMinIdle] if zero. See also [ClaimImmediately].
	MinIdle time.Duration

	// NoAck delivers new entries without making them pending, so they are lost
	// if the consumer fails.
	NoAck bool
}

// A batch collects the messages of one call.
type batch struct {
	copier   copier
	messages []Message
	// hasCapacity, unless nil, is given each message, and ends the batch by returning false.
	hasCapacity func(Message) bool
	isFull      bool
}

// setSizeHint prepares for at most n more messages.
func (b *batch) setSizeHint(n int) { b.copier.sizeHint = n }

// add appends a message for a delivery that follows prior, which is nil for a new entry.
func (b *batch) add(entry Entry, prior *delivery, count, now int64) {
	if b.messages == nil {
		b.messages = make([]Message, 0, max(b.copier.sizeHint, 0)+1)
	}
	m := Message{Entry: entry, Deliveries: count}
	if prior != nil {
		m.PriorDeliveries, m.Idle = prior.count, prior.at.idle(now)
	}
	b.messages = append(b.messages, m)
	b.isFull = b.hasCapacity != nil && !b.hasCapacity(m)
}

// redeliver gives a pending entry to c, as one more delivery.
func (b *batch) redeliver(g *group, c *consumer, v View, now int64) {
	prior := g.seekPending(v.ID)
	count := increment(prior.count)
	g.assign(&prior, c, now, count)
	b.add(b.copier.entry(v), &prior.delivery, count, now)
}

// Read gives a consumer entries that the group has not yet delivered, and makes
// them pending with it (XREADGROUP with ">"). O(log n) for each message, amortized.
func (h Group) Read(now time.Time, consumer string, opts ReadOptions) ([]Message, error) {
	return h.read(now, consumer, opts, nil)
}

func (h Group) read(now time.Time, consumer string, opts ReadOptions, hasCapacity func(Message) bool) ([]Message, error) {
	g, err := h.findOrFail()
	if err != nil {
		return nil, err
	}
	s, ms, maxCount := h.stream, millis(now), limitFromCount(opts.Count)
	c := g.touchConsumer(consumer, ms)

	b := batch{hasCapacity: hasCapacity}
	var scratch compress.Scratch
	defer scratch.Release()
	if opts.Claim {
		claimable := s.collectClaimable(g, ms, cmp.Or(opts.MinIdle, DefaultMinIdle), maxCount, &scratch)
		b.setSizeHint(len(claimable))
		for _, v := range claimable {
			if v.block.isCompressed() {
				v, _ = s.view(v.ID, &scratch)
			}
			b.redeliver(g, c, v, ms)
			c.active = ms
			if b.isFull {
				return b.messages, nil
			}
		}
	}

	unread := After(g.lastDelivered).Limit(maxCount - len(b.messages))
	b.setSizeHint(s.countAtMost(unread))
	if b.copier.sizeHint == 0 {
		return b.messages, nil
	}
	calculator := s.newLagCalculator()
	s.ascend(unread, &scratch, func(v View) bool {
		calculator.advance(g, v.ID)
		if !opts.NoAck {
			g.deliver(v.ID, c, ms)
			c.active = ms
		}
		b.add(b.copier.entry(v), nil, 1, ms)
		return !b.isFull
	})
	return b.messages, nil
}

// collectClaimable returns the entries that a read with Claim claims, and
// removes the deleted entries that it skips from g.byTime. The bytes of an entry
// in a compressed block are no longer valid.
func (s *Stream) collectClaimable(g *group, now int64, minIdle time.Duration, maxCount int, scratch *compress.Scratch) (claimable []View) {
	for from := (ID{}); len(claimable) < maxCount; {
		r, more := g.byTime.ceiling(from)
		if !more {
			break
		}
		at, id := decodeTimeRow(&r)
		v, exists := s.view(id, scratch)
		switch {
		case !exists:
			g.byTime.remove(at.key())
			if s.groups.maxUnindexedID.Less(id) {
				s.groups.maxUnindexedID = id
			}
		case !at.isClaimable(now, minIdle):
			return claimable
		default:
			claimable = append(claimable, v)
		}
		from, _ = at.key().Next()
	}
	return claimable
}

// NextClaimTime returns the earliest time at which a read with Claim and this MinIdle would
// claim an entry, and false if no entry is pending. A reader that waits should wake then. If
// many pending entries were deleted since the last such read, the result may be early. O(log n).
func (h Group) NextClaimTime(minIdle time.Duration) (time.Time, bool, error) {
	const maxSkipped = 8
	g, err := h.findOrFail()
	if err != nil {
		return time.Time{}, false, err
	}
	minIdle, skipped := cmp.Or(minIdle, DefaultMinIdle), 0
	for r := range g.byTime.from(ID{}) {
		at, id := decodeTimeRow(&r)
		if skipped < maxSkipped && !h.stream.Has(id) {
			skipped++
			continue
		}
		claimTime := time.UnixMilli(at.millis())
		if !at.isReleased() && minIdle > 0 {
			// Idle times are whole milliseconds, so round up.
			claimTime = claimTime.Add((minIdle - 1).Truncate(time.Millisecond)).Add(time.Millisecond)
		}
		return claimTime, true, nil
	}
	return time.Time{}, false, nil
}

// Reread delivers again the entries in r that are pending with this consumer, as
// a worker does after a restart (XREADGROUP with an ID). An entry that has been
// deleted comes with nil Fields, and its delivery is not counted. O(log n) for each.
func (h Group) Reread(now time.Time, consumer string, r Range) ([]Message, error) {
	return h.reread(now, consumer, r, nil)
}

func (h Group) reread(now time.Time, consumer string, r Range, hasCapacity func(Message) bool) ([]Message, error) {
	g, err := h.findOrFail()
	if err = cmp.Or(err, r.checkForward()); err != nil {
		return nil, err
	}
	ms := millis(now)
	c := g.touchConsumer(consumer, ms)
	var ids []ID
	for owned := range c.ids.within(r) {
		if len(ids) == r.MaxElements() {
			break
		}
		ids = append(ids, owned.key())
	}
	b := batch{hasCapacity: hasCapacity}
	b.setSizeHint(len(ids))
	var scratch compress.Scratch
	defer scratch.Release()
	for _, id := range ids {
		if v, ok := h.stream.view(id, &scratch); ok {
			b.redeliver(g, c, v, ms)
		} else {
			prior := g.getPending(id)
			b.add(Entry{ID: id}, &prior, prior.count, ms)
		}
		if b.isFull {
			break
		}
	}
	return b.messages, nil
}
