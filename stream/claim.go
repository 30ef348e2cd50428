package stream

import (
	"cmp"
	"math"
	"time"

	"github.com/minium/minium/internal/compress"
)

// ClaimOptions are the options of [Group.Claim].
type ClaimOptions struct {
	// MinIdle skips IDs that were delivered more recently, so that of two consumers
	// that claim the same ID only one gets it. Zero skips none.
	MinIdle time.Duration

	// IDsOnly returns messages without their fields, and does not count as a
	// delivery (JUSTID).
	IDsOnly bool

	// Deliveries sets the delivery count, instead of incrementing it.
	Deliveries Recount

	// Delivered backdates the delivery (TIME), and so does Idle if Delivered is
	// zero (IDLE). A time in the future or before 1970 means now.
	Delivered time.Time
	Idle      time.Duration

	// Force also claims entries that are not pending, as if delivered once before.
	Force bool

	// LastDelivered advances the group's last delivered ID to this one, if that is lower (LASTID).
	LastDelivered ID
}

// A claim moves pending IDs to one consumer.
type claim struct {
	batch
	opts       ClaimOptions
	group      *group
	owner      *consumer
	now, since int64
}

func newClaim(g *group, now time.Time, consumer string, opts ClaimOptions) claim {
	ms := millis(now)
	since := ms - opts.Idle.Milliseconds()
	if !opts.Delivered.IsZero() {
		since = opts.Delivered.UnixMilli()
	}
	if since < 0 || since > ms {
		since = ms
	}
	return claim{opts: opts, group: g, owner: g.touchConsumer(consumer, ms), now: ms, since: since}
}

func (c *claim) claimEntry(v View, prior *pendingRef) {
	entry, defaultCount := Entry{ID: v.ID}, prior.count
	if !c.opts.IDsOnly {
		entry, defaultCount = c.copier.entry(v), increment(prior.count)
	}
	count := c.opts.Deliveries.apply(prior.count, defaultCount)
	c.group.assign(prior, c.owner, c.since, count)
	c.owner.active = c.now
	c.add(entry, &prior.delivery, count, c.now)
}

// Claim moves pending IDs to a consumer, and returns those that it moved (XCLAIM).
// An ID whose entry has been deleted leaves the pending list. Repeated IDs are
// limited by [MaxRepeatedBytes]. O(log n) for each.
func (h Group) Claim(now time.Time, consumer string, opts ClaimOptions, ids ...ID) ([]Message, error) {
	if err := opts.Deliveries.check(); err != nil {
		return nil, err
	}
	g, err := h.findOrFail()
	if err != nil {
		return nil, err
	}
	if !opts.IDsOnly {
		if err := h.stream.checkRepeatedIDs(ids); err != nil {
			return nil, err
		}
	}
	if g.lastDelivered.Less(opts.LastDelivered) {
		g.lastDelivered = opts.LastDelivered
	}
	c := newClaim(g, now, consumer, opts)
	c.setSizeHint(len(ids))
	var scratch compress.Scratch
	defer scratch.Release()
	for _, id := range ids {
		v, exists := h.stream.view(id, &scratch)
		switch ref := g.seekPending(id); {
		case !exists:
			g.removePending(id)
		case !ref.found && opts.Force:
			ref.delivery = delivery{at: newDeliveryTime(c.now), count: 1}
			c.claimEntry(v, &ref)
		case ref.found && ref.at.isClaimable(c.now, opts.MinIdle):
			c.claimEntry(v, &ref)
		}
	}
	return c.messages, nil
}

// AutoClaimOptions are the options of [Group.AutoClaim].
type AutoClaimOptions struct {
	MinIdle time.Duration // as in [ReadOptions]: zero means [DefaultMinIdle]
	IDsOnly bool          // as in [ClaimOptions]
	From    ID            // where to start in the pending list
	Count   int           // the most IDs to claim or clear; zero or less means 100
}

// AutoClaimed is the outcome of [Group.AutoClaim].
type AutoClaimed struct {
	Messages []Message
	Deleted  []ID // had no entry, and were removed from the pending list
	Next     ID   // the From for the next call, or zero at the end of the list
}

// AutoClaim scans the pending list in order of ID, and claims the IDs that are idle
// for MinIdle (XAUTOCLAIM). It examines at most ten times Count IDs, each in O(log n).
func (h Group) AutoClaim(now time.Time, consumer string, opts AutoClaimOptions) (AutoClaimed, error) {
	const defaultCount, scansPerClaim = 100, 10
	g, err := h.findOrFail()
	if err != nil {
		return AutoClaimed{}, err
	}
	count := min(opts.Count, math.MaxInt/scansPerClaim)
	if count <= 0 {
		count = defaultCount
	}
	c := newClaim(g, now, consumer, ClaimOptions{IDsOnly: opts.IDsOnly, MinIdle: cmp.Or(opts.MinIdle, DefaultMinIdle)})
	c.setSizeHint(min(count, g.pending.len, defaultCount))

	var scratch compress.Scratch
	defer scratch.Release()
	var deleted []ID
	next, more := g.pending.ceiling(opts.From)
	for scanBudget := count * scansPerClaim; more && scanBudget > 0 && len(c.messages)+len(deleted) < count; scanBudget-- {
		id := next.key()
		if v, exists := h.stream.view(id, &scratch); !exists {
			g.removePending(id)
			deleted = append(deleted, id)
		} else if ref := g.seekPending(id); ref.at.isClaimable(c.now, c.opts.MinIdle) {
			c.claimEntry(v, &ref)
		}
		id, more = id.Next()
		if more {
			next, more = g.pending.ceiling(id)
		}
	}
	if !more {
		next = row{}
	}
	return AutoClaimed{c.messages, deleted, next.key()}, nil
}
