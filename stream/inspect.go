package stream

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// GroupInfo describes a consumer group.
type GroupInfo struct {
	Name          string
	LastDelivered ID
	EntriesRead   int64 // entries ever added up to LastDelivered, or [Unknown]
	Lag           int64 // entries yet to be delivered, if LagKnown
	LagKnown      bool
	Consumers     int
	Pending       int
	Released      int // of the pending IDs
	FirstPending  ID  // zero if none is pending
	LastPending   ID
}

// Groups describes each group, in order of name (XINFO GROUPS). O(groups).
func (s *Stream) Groups() []GroupInfo {
	if s.groups == nil {
		return nil
	}
	calculator := s.newLagCalculator()
	infos := make([]GroupInfo, 0, s.groups.byName.len)
	for name, g := range iterateRecords(&s.groups.byName) {
		infos = append(infos, g.info(string(name), &calculator))
	}
	return infos
}

// Info describes the group. O(log n).
func (h Group) Info() (GroupInfo, error) {
	g, err := h.findOrFail()
	if err != nil {
		return GroupInfo{}, err
	}
	calculator := h.stream.newLagCalculator()
	return g.info(h.name, &calculator), nil
}

func (g *group) info(name string, l *lagCalculator) GroupInfo {
	info := GroupInfo{
		Name:          name,
		LastDelivered: g.lastDelivered,
		EntriesRead:   g.entriesRead,
		Consumers:     g.consumers.len,
		Pending:       g.pending.len,
		Released:      g.released,
	}
	info.Lag, info.LagKnown = l.lag(g)
	if g.pending.len > 0 {
		info.FirstPending, info.LastPending = g.pending.firstKey(), g.pending.pages.tail.lastKey()
	}
	return info
}

// ConsumerInfo describes a consumer.
type ConsumerInfo struct {
	Name    string
	Pending int
	Seen    time.Time // when it last tried to read or claim
	Active  time.Time // when it last received an entry to acknowledge, or zero
}

// Consumers describes each consumer, in order of name (XINFO CONSUMERS). O(consumers).
func (h Group) Consumers() ([]ConsumerInfo, error) {
	g, err := h.findOrFail()
	if err != nil {
		return nil, err
	}
	infos := make([]ConsumerInfo, 0, g.consumers.len)
	for _, c := range iterateRecords(&g.consumers) {
		infos = append(infos, c.info())
	}
	return infos, nil
}

func (c *consumer) info() ConsumerInfo {
	info := ConsumerInfo{Name: c.name, Pending: c.ids.len, Seen: time.UnixMilli(c.seen)}
	if c.active != never {
		info.Active = time.UnixMilli(c.active)
	}
	return info
}

// Pending describes an ID that has been delivered and not acknowledged.
type Pending struct {
	ID         ID
	Consumer   string // empty if Released
	Released   bool
	Delivered  time.Time // the start of 1970 if Released
	Deliveries int64
}

func (g *group) describe(id ID, d delivery) Pending {
	p := Pending{ID: id, Released: d.owner == ownerReleased, Delivered: time.UnixMilli(d.at.millis()), Deliveries: d.count}
	if c := g.owner(d.owner); c != nil {
		p.Consumer = c.name
	}
	return p
}

// A PendingQuery selects pending IDs. The zero value selects all.
type PendingQuery struct {
	Range   Range
	MinIdle time.Duration // released IDs match any MinIdle

	consumer    string
	hasConsumer bool
}

// Of restricts the query to the IDs that are pending with one consumer.
func (q PendingQuery) Of(consumer string) PendingQuery {
	q.consumer, q.hasConsumer = consumer, true
	return q
}

// Pending yields the pending IDs that q selects, in order (XPENDING). The stream
// must not change meanwhile. It looks only at the IDs in q's range, and only at
// one consumer's if q names one.
func (h Group) Pending(now time.Time, q PendingQuery) (iter.Seq[Pending], error) {
	g, err := h.findOrFail()
	if err = cmp.Or(err, q.Range.checkForward()); err != nil {
		return nil, err
	}
	return g.query(q, millis(now)), nil
}

func (g *group) query(q PendingQuery, now int64) iter.Seq[Pending] {
	return func(yield func(Pending) bool) {
		remaining := q.Range.MaxElements()
		g.forEachCandidate(q, func(id ID, d delivery) bool {
			if remaining == 0 || !d.at.isClaimable(now, q.MinIdle) {
				return remaining > 0
			}
			remaining--
			return yield(g.describe(id, d))
		})
	}
}

// forEachCandidate takes a callback, because a choice of iterators would move both to the heap.
func (g *group) forEachCandidate(q PendingQuery, visit func(ID, delivery) bool) {
	if !q.hasConsumer {
		g.pending.within(q.Range)(func(r row) bool { return visit(r.key(), decodeDelivery(&r)) })
	} else if c := getValue(&g.consumers, stringKey(q.consumer)); c != nil {
		c.ids.within(q.Range)(func(r row) bool { return visit(r.key(), g.getPending(r.key())) })
	}
}

// Released yields the released IDs in order of release. The stream must not
// change meanwhile. O(pending) if any ID is released.
func (h Group) Released() (iter.Seq[ID], error) {
	g, err := h.findOrFail()
	if err != nil {
		return nil, err
	}
	type release struct {
		serial uint64
		id     ID
	}
	return func(yield func(ID) bool) {
		// byTime has this order, but may lack the IDs of deleted entries.
		releases := make([]release, 0, g.released)
		for r := range g.pending.from(ID{}) {
			if len(releases) == g.released {
				break
			}
			if d := decodeDelivery(&r); d.owner == ownerReleased {
				releases = append(releases, release{d.at.serial, r.key()})
			}
		}
		slices.SortFunc(releases, func(a, b release) int { return cmp.Compare(a.serial, b.serial) })
		for _, r := range releases {
			if !yield(r.id) {
				return
			}
		}
	}, nil
}
