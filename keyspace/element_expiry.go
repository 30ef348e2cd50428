package keyspace

import (
	"slices"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// An expiryFamily is the commands on the deadlines of one type's elements.
type expiryFamily struct {
	valueType                                                           object.Type
	expireCommand, persistCommand, readCommand                          string
	addEvent, addAndExpireEvent, expireEvent, persistEvent, removeEvent store.Event
}

var (
	hashExpiry = &expiryFamily{object.TypeHash, "HEXPIRE", "HPERSIST", "HPEXPIRETIME", "hset", "hset hexpire", "hexpire", "hpersist", "hdel"}
	setExpiry  = &expiryFamily{object.TypeSet, "SEXPIRE", "SPERSIST", "SPEXPIRETIME", "sadd", "sadd sexpire", "sexpire", "spersist", "srem"}
	zsetExpiry = &expiryFamily{object.TypeZSet, "ZEXPIRE", "ZPERSIST", "ZPEXPIRETIME", "zadd", "zadd zexpire", "zexpire", "zpersist", "zrem"}
)

// deadlineBytes is the cost of an element's deadline. A large collection may store it with
// a copy of the name.
func deadlineBytes(name string) int64 { return int64(len(name)) + 3*store.ElementOverhead }

func (h handle) isExpired(expiry object.Expiry) bool {
	now := h.scope.engine.Now()
	return objectOps.ResolveDeadline(expiry, now, object.NoDeadline).Expired(now)
}

// A timedEdit changes a collection at a time, and reports whether it did.
type timedEdit func(value object.Value, now time.Time) (changed bool, err error)

func (f *expiryFamily) write(h handle, event store.Event, cost store.Cost, flags store.Flags, edit timedEdit) error {
	return h.scope.engine.Update(h.newOp(f.valueType, cost, flags|store.NeedsTime), func(e *store.Entry) (store.Result, error) {
		changed, err := edit(e.Value, e.Now.Time())
		return resultIf(changed, event), err
	})
}

// changeDeadlines runs an edit that applies expiry to some elements. Deadlines help to
// drain a full keyspace, so they may use its headroom, and one that has passed adds nothing.
func (f *expiryFamily) changeDeadlines(h handle, command string, expiry object.Expiry, names []string, edit timedEdit) error {
	cost, event := elementsCost(command, len(names)), f.expireEvent
	switch {
	case !objectOps.IsTimed(expiry):
		event = f.persistEvent
	case h.isExpired(expiry):
		event = f.removeEvent
	default:
		for _, name := range names {
			cost.Bytes += deadlineBytes(name)
		}
	}
	return f.write(h, event, cost, store.UsesHeadroom, edit)
}

// addEx runs an edit that adds elements with an expiry. Cost is that of the elements alone,
// and timedBytes that of their deadlines.
func (f *expiryFamily) addEx(h handle, expiry object.Expiry, cost store.Cost, timedBytes int64, edit timedEdit) error {
	event := f.addEvent
	switch {
	case !objectOps.IsTimed(expiry):
	case !h.isExpired(expiry):
		event, cost.Bytes = f.addAndExpireEvent, cost.Bytes+timedBytes
	case f.valueType == object.TypeHash: // HSETEX sets the fields first
		event, cost.Bytes = "hset hdel", cost.Bytes+timedBytes
	default:
		event, cost.Bytes = f.removeEvent, 0
	}
	return f.write(h, event, cost, 0, edit)
}

func anyDeadlineChanged(outcomes []object.FieldOutcome) bool {
	return slices.ContainsFunc(outcomes, func(outcome object.FieldOutcome) bool { return outcome >= object.FieldUpdated })
}

func (f *expiryFamily) expire(h handle, expiry object.Expiry, when object.When, names []string) (outcomes []object.FieldOutcome, err error) {
	err = f.changeDeadlines(h, f.expireCommand, expiry, names, func(value object.Value, now time.Time) (_ bool, err error) {
		outcomes, err = objectOps.Expire(value, now, expiry, when, names)
		return anyDeadlineChanged(outcomes), err
	})
	return outcomes, err
}

func (f *expiryFamily) persist(h handle, names []string) (outcomes []object.FieldOutcome, err error) {
	err = write(h, f.valueType, f.persistEvent, elementsCost(f.persistCommand, len(names)), func(value object.Value) (bool, error) {
		outcomes = objectOps.Persist(value, names)
		return anyDeadlineChanged(outcomes), objectOps.CheckElementCount(f.valueType, len(names))
	})
	return outcomes, err
}

func (f *expiryFamily) getDeadlines(h handle, names []string) (deadlines []object.Optional[time.Time], err error) {
	err = read(h, f.valueType, elementsCost(f.readCommand, len(names)), func(value object.Value) error {
		deadlines = objectOps.Deadlines(value, names)
		return nil
	})
	return deadlines, err
}

func (f *expiryFamily) getTTL(h handle, name string) (ttl time.Duration, ok bool, err error) {
	err = readAt(h, f.valueType, pointCost, func(value object.Value, now time.Time) error {
		ttl, ok = objectOps.TTL(value, now, name)
		return nil
	})
	return ttl, ok, err
}
