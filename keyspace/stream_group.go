package keyspace

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// A Group is a handle for one of a stream's consumer groups. A group gives each
// entry to one consumer, and keeps its ID pending until it is acknowledged.
//
// While the group is missing, its methods return [stream.ErrNoGroup]. If the
// stream is missing too, that error is also [ErrNoKey].
//
// Claiming and acknowledging work even when the keyspace is full. Reading new entries
// and adding a consumer take memory, and get [ErrFull] once it is 3% past its limit. As
// in Redis, a [Watch] is notified of changes to a stream's entries and not to its groups.
type Group struct {
	stream Stream
	name   string
}

// Group returns a handle for the consumer group with this name.
func (s Stream) Group(name string) Group { return Group{s, name} }

var errNoStream = fmt.Errorf("%w: %w", stream.ErrNoGroup, ErrNoKey)

func readGroup[T any](g Group, cost store.Cost, fn func(h stream.Group, now time.Time) (T, error)) (T, error) {
	return readStream(g.stream, cost, errNoStream, func(o *object.Stream, now time.Time) (T, error) { return fn(o.Group(g.name), now) })
}

// A groupEdit describes a change to a group.
type groupEdit struct {
	event store.Event
	cost  store.Cost
	flags store.Flags
	// wakesReaders says that the change may give a blocked reader something to do.
	wakesReaders bool
}

func (edit groupEdit) resultIf(changed bool) store.Result {
	result := resultIf(changed, edit.event)
	result.Audience = store.ListenerOnly
	if edit.wakesReaders {
		result.Audience = store.WaitersOnly
	}
	return result
}

// update runs an edit that does not need the time, which is slow to read.
func (g Group) update(edit groupEdit, fn func(stream.Group) (changed bool, err error)) error {
	return g.stream.update(edit.cost, edit.flags, errNoStream, func(_ *store.Entry, o *object.Stream) (store.Result, error) {
		length := o.Len()
		changed, err := fn(o.Group(g.name))
		if o.Len() < length {
			return store.Result{Event: "xdel"}, err
		}
		return edit.resultIf(changed), err
	})
}

// deliveryBytes returns about what newIDCount pending IDs take, and a consumer if it is new.
func deliveryBytes(consumer string, isNew bool, newIDCount int) int64 {
	const consumerOverhead = 160
	bytes := streamops.Ops.PendingBytes(newIDCount)
	if isNew {
		bytes += int64(len(consumer)) + consumerOverhead
	}
	return bytes
}

// updateAsConsumer runs an edit that creates the consumer if that is new, and that adds
// as many pending IDs as countNewIDs, unless it is nil, returns.
func (g Group) updateAsConsumer(consumer string, edit groupEdit, countNewIDs func(stream.Group) int,
	fn func(h stream.Group, now time.Time) (changed bool, err error),
) error {
	const flags = store.NeedsTime | store.UsesHeadroom | store.MayGrow
	return g.stream.update(edit.cost, edit.flags|flags, errNoStream, func(e *store.Entry, o *object.Stream) (store.Result, error) {
		h, newIDCount := o.Group(g.name), 0
		if countNewIDs != nil {
			newIDCount = countNewIDs(h)
		}
		isNew := !h.HasConsumer(consumer)
		if err := e.Require(0, deliveryBytes(consumer, isNew, newIDCount)); err != nil {
			return store.Result{}, err
		}
		changed, err := fn(h, e.Now.Time())
		if isNew && !changed {
			return store.Result{Event: createConsumerEvent, Audience: store.ListenerOnly}, err
		}
		result := edit.resultIf(changed)
		if isNew && edit.event != createConsumerEvent {
			result.Event = createConsumerEvent + " " + edit.event
		}
		return result, err
	})
}

const createConsumerEvent = "xgroup-createconsumer"

// Create creates the group, and the stream if that is missing. If the group
// exists, Create leaves it as it is and returns false, so every worker can call
// it as it starts. XGROUP CREATE MKSTREAM, O(log groups).
func (g Group) Create(start stream.Start) (created bool, err error) {
	if created, err = g.CreateIfPresent(start); !errors.Is(err, ErrNoKey) {
		return created, err
	}
	err = g.stream.write(createGroupEvent, g.createCost(), func(o *object.Stream) (bool, error) {
		created = o.Group(g.name).Create(start)
		return created, nil
	})
	return created, err
}

const createGroupEvent = "xgroup-create"

func (g Group) createCost() store.Cost {
	const groupOverhead = 320
	return store.Cost{Command: "XGROUP", Elements: 1, Bytes: int64(len(g.name)) + groupOverhead}
}

// CreateIfPresent is [Group.Create], but returns [ErrNoKey] if the stream is
// missing. XGROUP CREATE.
func (g Group) CreateIfPresent(start stream.Start) (created bool, err error) {
	// A worker that starts in a full keyspace must succeed, to drain it.
	err = g.stream.update(pointCost, store.UsesHeadroom|store.MayGrow, errNoStream, func(e *store.Entry, o *object.Stream) (store.Result, error) {
		h := o.Group(g.name)
		if h.Exists() {
			return store.Result{}, nil
		}
		if err := e.Require(0, g.createCost().Bytes); err != nil {
			return store.Result{}, err
		}
		created = h.Create(start)
		return store.Result{Event: createGroupEvent, Audience: store.ListenerOnly}, nil
	})
	return created, err
}

// Seek sets the group's last delivered ID, and keeps its pending list. XGROUP SETID, O(1).
func (g Group) Seek(start stream.Start) error {
	return g.update(groupEdit{event: "xgroup-setid", wakesReaders: true}, func(h stream.Group) (bool, error) { return true, h.Seek(start) })
}

// Destroy removes the group with its consumers and pending list, and reports
// whether it existed. Its blocked readers get [stream.ErrNoGroup]. It returns
// [ErrNoKey] if the stream is missing. XGROUP DESTROY, O(consumers + pending).
func (g Group) Destroy() (existed bool, err error) {
	err = g.update(groupEdit{event: "xgroup-destroy", cost: fullScanCost("XGROUP"), wakesReaders: true}, func(h stream.Group) (bool, error) {
		existed = h.Destroy()
		return existed, nil
	})
	return existed, err
}

// CreateConsumer adds a consumer, and reports whether it is new. Reading and
// claiming create theirs too. XGROUP CREATECONSUMER, O(log consumers).
func (g Group) CreateConsumer(name string) (created bool, err error) {
	err = g.updateAsConsumer(name, groupEdit{event: createConsumerEvent, cost: pointCost}, nil, func(h stream.Group, now time.Time) (_ bool, err error) {
		created, err = h.CreateConsumer(now, name)
		return created, err
	})
	return created, err
}

// RemoveConsumer deletes a consumer, and returns how many IDs were pending with
// it. They are dropped as if acknowledged. XGROUP DELCONSUMER, O(log n) for each.
func (g Group) RemoveConsumer(name string) (dropped int, err error) {
	err = g.update(groupEdit{event: "xgroup-delconsumer", cost: fullScanCost("XGROUP")}, func(h stream.Group) (existed bool, err error) {
		existed = h.HasConsumer(name)
		dropped, err = h.RemoveConsumer(name)
		return existed, err
	})
	return dropped, err
}

// Read gives a consumer the entries that the group has not yet delivered, and
// makes them pending with it. With Claim it first takes over stale ones. Near the byte
// limit it returns only as many as can be made pending.
// XREADGROUP with ">", O(log n) for each.
func (g Group) Read(consumer string, options stream.ReadOptions) ([]stream.Message, error) {
	return g.read(consumer, options, 0, nil)
}

func (g Group) read(consumer string, options stream.ReadOptions, flags store.Flags, hasCapacity func(stream.Message) bool) (messages []stream.Message, err error) {
	if !options.NoAck {
		options.Count = g.limitCount(consumer, options.Count)
	}
	edit := groupEdit{event: "xreadgroup", cost: elementsCost("XREADGROUP", streamops.Ops.LimitFromCount(options.Count)), flags: flags}
	if options.Claim { // it skips any number of deleted entries
		edit.cost.Elements = store.AllElements
	}
	countNewIDs := func(h stream.Group) int { return streamops.Ops.CountNewPending(h, options) }
	err = g.updateAsConsumer(consumer, edit, countNewIDs, func(h stream.Group, now time.Time) (_ bool, err error) {
		messages, err = streamops.Ops.ReadWhile(h, now, consumer, options, hasCapacity)
		return len(messages) > 0, err
	})
	return messages, err
}

// limitCount lowers count to the pending IDs that fit, so that a large read does not
// stop a full keyspace from being drained.
func (g Group) limitCount(consumer string, count int) int {
	bytes := deliveryBytes(consumer, true, min(streamops.Ops.LimitFromCount(count), math.MaxInt32))
	if available := g.stream.scope.engine.LimitToHeadroom(g.stream.key, bytes); available < bytes {
		return int(max((available-deliveryBytes(consumer, true, 0))/streamops.Ops.PendingBytes(1), 1))
	}
	return count
}

// Reread delivers again the entries in r that are pending with a consumer. One
// that has been deleted has nil Fields. XREADGROUP with an ID, O(log n) for each.
func (g Group) Reread(consumer string, r stream.Range) ([]stream.Message, error) {
	return g.reread(consumer, r, nil)
}

func (g Group) reread(consumer string, r stream.Range, hasCapacity func(stream.Message) bool) (messages []stream.Message, err error) {
	edit := groupEdit{event: "xreadgroup", cost: idLookupCost("XREADGROUP", r.MaxElements())}
	err = g.updateAsConsumer(consumer, edit, nil, func(h stream.Group, now time.Time) (_ bool, err error) {
		messages, err = streamops.Ops.RereadWhile(h, now, consumer, r, hasCapacity)
		return len(messages) > 0, err
	})
	return messages, err
}

// Ack takes IDs out of the pending list, and returns how many were there. XACK,
// O(log n) for each.
func (g Group) Ack(ids ...stream.ID) (acked int, err error) {
	err = g.update(groupEdit{event: "xack", cost: elementsCost("XACK", len(ids))}, func(h stream.Group) (_ bool, err error) {
		acked, err = h.Ack(ids...)
		return acked > 0, err
	})
	return acked, err
}

// AckRemove acknowledges IDs, deletes their entries under a policy, and returns
// the outcome for each. XACKDEL, O(groups × log n) for each.
func (g Group) AckRemove(refs stream.RefPolicy, ids ...stream.ID) (outcomes []stream.Removal, err error) {
	err = g.update(groupEdit{event: "xack", cost: idLookupCost("XACKDEL", len(ids))}, func(h stream.Group) (_ bool, err error) {
		outcomes, err = h.AckRemove(refs, ids...)
		return len(outcomes) > 0, err
	})
	return outcomes, err
}

// Release makes pending IDs immediately claimable, and returns
// how many. XNACK, O(log n) for each.
func (g Group) Release(options stream.ReleaseOptions, ids ...stream.ID) (released int, err error) {
	edit := groupEdit{event: "xnack", cost: idLookupCost("XNACK", len(ids)), wakesReaders: true}
	if options.Force { // which makes any ID pending
		edit.cost.Bytes, edit.flags = streamops.Ops.PendingBytes(len(ids)), store.UsesHeadroom
	}
	err = g.update(edit, func(h stream.Group) (_ bool, err error) {
		released, err = h.Release(options, ids...)
		return released > 0, err
	})
	return released, err
}

// Claim moves pending IDs to a consumer, and returns those that it moved. XCLAIM,
// O(log n) for each.
func (g Group) Claim(consumer string, options stream.ClaimOptions, ids ...stream.ID) (messages []stream.Message, err error) {
	// A forced or backdated claim may go stale sooner than any other.
	edit := groupEdit{event: "xclaim", cost: idLookupCost("XCLAIM", len(ids)), wakesReaders: true}
	if options.Force { // which makes any ID pending
		edit.cost.Bytes = streamops.Ops.PendingBytes(len(ids))
	}
	err = g.updateAsConsumer(consumer, edit, nil, func(h stream.Group, now time.Time) (_ bool, err error) {
		messages, err = h.Claim(now, consumer, options, ids...)
		return true, err // even with no message, it may clear IDs or move the group's last ID
	})
	return messages, err
}

// AutoClaim walks part of the pending list, claims what is stale, and clears the
// IDs of deleted entries. XAUTOCLAIM, O(count × log n).
func (g Group) AutoClaim(consumer string, options stream.AutoClaimOptions) (claimed stream.AutoClaimed, err error) {
	err = g.updateAsConsumer(consumer, groupEdit{event: "xclaim", cost: fullScanCost("XAUTOCLAIM")}, nil, func(h stream.Group, now time.Time) (_ bool, err error) {
		claimed, err = h.AutoClaim(now, consumer, options)
		return len(claimed.Messages)+len(claimed.Deleted) > 0, err
	})
	return claimed, err
}

// Pending returns the pending IDs that q selects, in order. XPENDING with a
// range, O(log n + IDs examined).
func (g Group) Pending(q stream.PendingQuery) ([]stream.Pending, error) {
	cost := elementsCost("XPENDING", q.Range.MaxElements())
	if q.MinIdle > 0 {
		cost.Elements = store.AllElements
	}
	return readGroup(g, cost, func(h stream.Group, now time.Time) ([]stream.Pending, error) {
		pending, err := h.Pending(now, q)
		if err != nil {
			return nil, err
		}
		return slices.Collect(pending), nil
	})
}

// Info describes the group, with its lag. XINFO GROUPS, O(log n).
func (g Group) Info() (stream.GroupInfo, error) {
	return readGroup(g, pointCost, func(h stream.Group, _ time.Time) (stream.GroupInfo, error) { return h.Info() })
}

// Consumers describes each consumer. XINFO CONSUMERS, O(consumers).
func (g Group) Consumers() ([]stream.ConsumerInfo, error) {
	return readGroup(g, fullScanCost("XINFO"), func(h stream.Group, _ time.Time) ([]stream.ConsumerInfo, error) { return h.Consumers() })
}

// Report describes the group and its consumers, with the first limit pending IDs
// of each. XPENDING without a range, O(result).
func (g Group) Report(limit int) (stream.GroupReport, error) {
	return readGroup(g, fullScanCost("XPENDING"), func(h stream.Group, _ time.Time) (stream.GroupReport, error) { return h.Report(limit) })
}
