package keyspace

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A Key is a handle for a key of any type. Its methods that return no error do
// nothing in a Tx that may not use the key.
type Key struct{ handle }

// Exists reports whether the key exists. EXISTS, O(1).
func (k Key) Exists() bool { return k.scope.engine.Stat(k.key, store.Inspects).Exists() }

// Touch counts as a use of the key, for eviction, and reports whether it exists.
// TOUCH, O(1).
func (k Key) Touch() bool { return k.scope.engine.Stat(k.key, 0).Exists() }

// Type returns the key's type, which is [object.TypeNone] if it is missing. TYPE, O(1).
func (k Key) Type() object.Type { return k.scope.engine.Stat(k.key, store.Inspects).Type }

// Delete deletes the key and reports whether it existed. DEL and UNLINK, O(1)
// whatever its size.
func (k Key) Delete() (existed bool) { return k.scope.engine.Delete(k.key, store.EventDelete) }

// TTL returns the time that the key has left, if it exists and has a deadline. PTTL, O(1).
func (k Key) TTL() (ttl time.Duration, ok bool) {
	e := k.scope.engine.Stat(k.key, store.Inspects|store.NeedsTime)
	if e.Deadline == object.NoDeadline {
		return 0, false
	}
	return e.Deadline.Remaining(e.Now), true
}

// Deadline returns when the key expires, which is the zero time if it does not.
// PEXPIRETIME, O(1).
func (k Key) Deadline() (deadline time.Time, exists bool) {
	e := k.scope.engine.Stat(k.key, store.Inspects)
	return e.Deadline.Time(), e.Exists()
}

// Expire gives the key a time to live, and reports whether it exists. A ttl of
// zero or less deletes it. It works in a full keyspace too. PEXPIRE, O(1).
func (k Key) Expire(ttl time.Duration) bool { return k.setDeadline(object.After(ttl), object.Always) }

// ExpireAt is [Key.Expire] for a deadline. PEXPIREAT, O(1).
func (k Key) ExpireAt(deadline time.Time) bool {
	return k.setDeadline(object.At(deadline), object.Always)
}

// Persist clears the key's deadline, and reports whether it had one. PERSIST, O(1).
func (k Key) Persist() bool { return k.setDeadline(object.Never(), object.IfPresent) }

// setDeadline is never refused for lack of capacity, because its callers could not say so.
func (k Key) setDeadline(expiry object.Expiry, when object.When) bool {
	changed, _ := k.scope.engine.SetDeadline(k.key, expiry, when, false) // a Tx keeps its own errors
	return changed
}

// ExpireIf changes the key's deadline if the conditions allow, and reports whether it
// did. A first deadline takes six bytes, and gets [ErrFull] once the keyspace is 3%
// past its limit. PEXPIRE and PEXPIREAT with NX, XX, GT or LT, O(1).
func (k Key) ExpireIf(expiry object.Expiry, when object.When) (bool, error) {
	if err := objectOps.CheckWhen(when); err != nil {
		return false, newKeyError(k.key, err)
	}
	return k.scope.engine.SetDeadline(k.key, expiry, when, true)
}

// Marks returns the key's marks, and reports whether it exists. BLESS GET, O(1).
func (k Key) Marks() (marks Marks, exists bool) {
	e := k.scope.engine.Stat(k.key, store.Inspects)
	return Marks(e.Marks), e.Exists()
}

// SetEvictable sets or clears the key's [Evictable] mark, and reports whether it
// exists. O(1).
func (k Key) SetEvictable(evictable bool) (existed bool) {
	_, err := k.setMark("evictable", store.Evictable, evictable)
	return err == nil // a Tx keeps its own errors
}

// Pin exempts the key from eviction under every policy, and reports whether it
// exists. The key still expires. BLESS SET, O(1).
func (k Key) Pin() (existed bool) {
	_, err := k.SetPinned(true)
	return err == nil
}

// Unpin ends [Key.Pin], and reports whether the key exists. BLESS CLEAR, O(1).
func (k Key) Unpin() (existed bool) {
	_, err := k.SetPinned(false)
	return err == nil
}

// SetPinned is [Key.Pin] or [Key.Unpin], and reports whether that changed the key. A
// missing key is [ErrNoKey]. BLESS SET and BLESS CLEAR, O(1).
func (k Key) SetPinned(pinned bool) (changed bool, err error) {
	if pinned {
		return k.setMark("bless", store.Pinned, true)
	}
	return k.setMark("unbless", store.Pinned, false)
}

func (k Key) setMark(event store.Event, mark store.Marks, isSet bool) (changed bool, err error) {
	op := k.newOp(object.TypeNone, constantCost, store.Inspects|store.OmitsValue)
	err = k.scope.engine.Update(op, func(e *store.Entry) (store.Result, error) {
		if !e.Exists() {
			return store.Result{}, ErrNoKey
		}
		changed = (e.Marks&mark != 0) != isSet
		if !changed {
			return store.Result{}, nil
		}
		return store.Result{Event: event, Audience: store.ListenerOnly, Effects: store.Effects(mark)}, nil
	})
	return changed, err
}

// Encoding returns the encoding of the key's value. OBJECT ENCODING, O(1).
func (k Key) Encoding() (encoding object.Encoding, ok bool) {
	_ = k.scope.engine.View(k.newOp(object.TypeNone, pointCost, store.Inspects), func(e *store.Entry) error { // a Tx keeps its own errors
		ok = e.Exists()
		if ok {
			encoding = e.Value.Encoding()
		}
		return nil
	})
	return encoding, ok
}

// Memory reports the memory that the key holds: its value, its name and deadline,
// and its share of the index and of free space. MEMORY USAGE, O(1).
func (k Key) Memory() (usage object.Usage, ok bool) {
	ok = k.scope.engine.Measure(k.key, func(value object.Value, footprint store.Footprint) {
		usage = value.Memory()
		usage.Bytes, usage.Layout = footprint.Bytes, cmp.Or(usage.Layout, footprint.Layout)
	})
	return usage, ok
}

// View passes the key's value to fn, and reports whether the key exists. Fn must
// not change the value, keep it, or use the keyspace. Writers of the key wait for it.
func (k Key) View(fn func(value object.Value) error) (exists bool, err error) {
	err = k.scope.withKeys("DUMP", store.Exclusive, []string{k.key}, func(tx Scope) error {
		e, err := tx.engine.Borrow(k.key, object.TypeNone)
		exists = e.Exists()
		if exists {
			err = newKeyError(k.key, fn(e.Value))
		}
		return err
	})
	return exists, err
}

// Adopt stores a value under the key if the condition holds, and reports whether
// it did. The value should come from [DB.Factory]. It is not copied: the caller
// must not use it again. RESTORE, O(1).
func (k Key) Adopt(value object.Value, expiry object.Expiry, when object.When) (stored bool, err error) {
	if value == nil || reflect.ValueOf(value).IsNil() {
		return false, newKeyError(k.key, fmt.Errorf("%w: the value is nil", object.ErrArgument))
	}
	seriesOps.Unlink(value)
	return k.restore(storeCost(value), &store.Replacement{Value: value, Expiry: expiry}, when)
}

func (k Key) restore(cost store.Cost, r *store.Replacement, when object.When) (stored bool, err error) {
	if err := objectOps.CheckPresence(when); err != nil {
		return false, newKeyError(k.key, err)
	}
	r.Event = "restore"
	return k.scope.engine.Replace(k.newOp(object.TypeNone, cost, store.OmitsValue), r,
		func(e *store.Entry) bool { return objectOps.Allows(when, e.Exists()) })
}

// Rename moves the key, with its deadline and marks, to a new name, and replaces what
// that held. A missing key is [ErrNoKey]. RENAME, O(1).
func (k Key) Rename(to string) error {
	_, err := k.RenameIf(to, object.Always)
	return err
}

// RenameIf is [Key.Rename] if the condition holds of the new name. RENAMENX, O(1).
func (k Key) RenameIf(to string, when object.When) (renamed bool, err error) {
	if k.tryTransfer(k.scope.Key(to), when, renameToEvent, store.EventRenameFrom) {
		return true, nil
	}
	err = k.transfer("", to, when, func(tx Scope, source store.Entry, isAllowed bool) error {
		if !source.Exists() {
			return newKeyError(k.key, ErrNoKey)
		}
		renamed = isAllowed
		if !renamed || to == k.key {
			return nil
		}
		links, err := tx.TimeSeries(k.key).findLinksToRename(source.Value, to)
		if err != nil {
			return err
		}
		if err := tx.engine.Admit(to, store.Demand{Bytes: int64(len(to)-len(k.key)) * int64(1+links.Len())}); err != nil {
			return err
		}
		tx.engine.Delete(k.key, store.EventRenameFrom) // first, or the value would count twice against the limit
		_, err = tx.engine.Replace(&store.Op{Key: to}, newTransfer(source, renameToEvent), nil)
		if err != nil || source.Type != object.TypeTimeSeries {
			return err
		}
		return tx.TimeSeries(to).relink(k.key, links)
	})
	return renamed && err == nil, err
}

// Copy copies the key, with its deadline and marks, if it exists and the condition holds
// of the new name. COPY is [object.IfAbsent], and COPY REPLACE [object.Always]. O(n).
func (k Key) Copy(to string, when object.When) (copied bool, err error) {
	if to == k.key {
		return false, newKeyError(k.key, fmt.Errorf("%w: the source and the destination are the same key", object.ErrArgument))
	}
	if k.tryTransfer(k.scope.Key(to), when, copyToEvent, "") {
		return true, nil
	}
	err = k.transfer("COPY", to, when, func(tx Scope, source store.Entry, isAllowed bool) error {
		copied = source.Exists() && isAllowed
		if !copied {
			return nil
		}
		return tx.Key(to).storeCopy(source, copyToEvent, []string{k.key})
	})
	return copied && err == nil, err
}

// The events of a key that gets the value of another.
const (
	renameToEvent store.Event = "rename_to"
	copyToEvent   store.Event = "copy_to"
	moveToEvent   store.Event = "move_to"
)

// tryTransfer is the fast path of a rename, a copy or a move that succeeds. If it reports
// false, it has changed nothing.
func (k Key) tryTransfer(to Key, when object.When, event, sourceEvent store.Event) bool {
	var t store.Transfer
	t.From, t.FromKey, t.To, t.ToKey = k.scope.engine, k.key, to.scope.engine, to.key
	t.When, t.Event, t.SourceEvent = when, event, sourceEvent
	return (when == object.Always || objectOps.CheckPresence(when) == nil) && t.TryRun()
}

// storeCopy is [Key.storeResult] for a copy of a borrowed entry.
func (k Key) storeCopy(source store.Entry, event store.Event, sources []string) error {
	if _, _, flat := objectOps.InlineBytes(source.Value); !flat { // or storing it makes the copy
		source.Value = object.Clone(source.Value)
		seriesOps.Unlink(source.Value)
	}
	return k.storeResult(newTransfer(source, event), sources)
}

func newTransfer(source store.Entry, event store.Event) *store.Replacement {
	return &store.Replacement{Value: source.Value, Event: event, Expiry: objectOps.AtInstant(source.Deadline), Marks: source.Marks, ClearsPin: true}
}

// satisfies reports whether a condition on the key's presence holds.
func (k Key) satisfies(when object.When) bool {
	return when == object.Always || objectOps.Allows(when, k.scope.engine.GetType(k.key) != object.TypeNone)
}

func (k Key) transfer(command, to string, when object.When, fn func(tx Scope, source store.Entry, isAllowed bool) error) error {
	if err := cmp.Or(objectOps.CheckPresence(when), objectOps.CheckLen(to)); err != nil {
		return newKeyError(to, err)
	}
	return k.scope.withKeysShort(command, store.Exclusive, []string{k.key, to}, func(tx Scope) error {
		source, err := tx.engine.Borrow(k.key, object.TypeNone)
		if err != nil {
			return err
		}
		return fn(tx, source, tx.Key(to).satisfies(when))
	})
}
