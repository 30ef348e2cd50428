package keyspace

import (
	"cmp"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// A Str is a handle for a string.
type Str struct{ handle }

func (s Str) read(cost store.Cost, fn func(*object.String) error) error {
	return read(s.handle, object.TypeString, cost, fn)
}

// Get returns the string. One of more than 8 KiB is not copied: see [object.String.Get].
// GET, O(1).
func (s Str) Get() (value string, ok bool, err error) { return s.scope.engine.GetString(s.key) }

// AppendValue appends the string to dst, and allocates nothing if that has capacity.
// GET, O(length).
func (s Str) AppendValue(dst []byte) (_ []byte, ok bool, err error) {
	return s.scope.engine.AppendString(dst, s.key)
}

// GetEx returns the string and changes its deadline. GETEX, O(1).
func (s Str) GetEx(expiry object.Expiry) (value string, ok bool, err error) {
	if err := objectOps.CheckExpiry(expiry); err != nil {
		return "", false, newKeyError(s.key, err)
	}
	const flags = store.KeepsValue | store.CountsRead | store.NeedsTime | store.UsesHeadroom | store.MayGrow
	err = s.scope.engine.Update(s.newOp(object.TypeString, fullScanCost("GETEX"), flags), func(e *store.Entry) (store.Result, error) {
		if !e.Exists() {
			return store.Result{}, nil
		}
		deadline := objectOps.ResolveDeadline(expiry, e.Now, e.Deadline)
		if err := e.RequireDeadline(deadline); err != nil {
			return store.Result{}, err
		}
		value, ok = e.Value.(*object.String).Get(), true
		if deadline == e.Deadline && !objectOps.IsTimed(expiry) {
			return store.Result{}, nil
		}
		return store.DeadlineResult(deadline), nil
	})
	return value, ok, err
}

// Take returns the string and deletes the key. GETDEL, O(1).
func (s Str) Take() (value string, ok bool, err error) {
	err = s.deleteIf("GETDEL", store.CountsRead, func(o *object.String) bool {
		value, ok = o.Get(), true
		return true
	})
	return value, ok, err
}

// DeleteIf deletes the string if the guard holds, and reports whether it did.
// DELEX, O(length).
func (s Str) DeleteIf(guard object.Guard) (deleted bool, err error) {
	err = s.deleteIf("DELEX", store.Inspects, func(o *object.String) bool {
		deleted = objectOps.MatchesGuard(guard, o)
		return deleted
	})
	return deleted, err
}

func (s Str) deleteIf(command string, flags store.Flags, condition func(*object.String) bool) error {
	op := s.newOp(object.TypeString, fullScanCost(command), flags|store.KeepsValue)
	return s.scope.engine.Update(op, func(e *store.Entry) (store.Result, error) {
		if e.Exists() && condition(e.Value.(*object.String)) {
			return store.Result{Event: store.EventDelete, Effects: store.RemovesKey}, nil
		}
		return store.Result{}, nil
	})
}

// Set stores the string in place of whatever the key held, with no deadline.
// SET, O(length).
func (s Str) Set(value string) error { return s.set(value, object.Never()) }

// SetEx is [Str.Set] with a time to live, which must be positive. SET PX, O(length).
func (s Str) SetEx(value string, ttl time.Duration) error { return s.set(value, object.After(ttl)) }

// SetBytes is [Str.Set] for a byte slice, which it copies once, into the keyspace. The
// caller may reuse value after the call. SET, O(length).
func (s Str) SetBytes(value []byte) error { return s.Set(unsafeconv.String(value)) }

// SetBytesEx is [Str.SetBytes] with a time to live, which must be positive. SET PX, O(length).
func (s Str) SetBytesEx(value []byte, ttl time.Duration) error {
	return s.SetEx(unsafeconv.String(value), ttl)
}

func (s Str) set(value string, expiry object.Expiry) error {
	if len(value) > object.MaxLen || objectOps.CheckExpiry(expiry) != nil {
		return newKeyError(s.key, cmp.Or(objectOps.CheckLen(value), objectOps.CheckExpiry(expiry)))
	}
	return s.scope.engine.SetString(s.key, value, expiry, 0)
}

// SetOptions are the conditions, the deadline and the mark of a write that replaces a
// string. For eviction, a write with a Guard does not count as a use of the key.
type SetOptions struct {
	When   object.When   // Always, IfAbsent or IfPresent
	Guard  object.Guard  // on the old string; a key of another type is then an error
	Expiry object.Expiry // the default clears the deadline
	// Evictable marks the key as a cache entry: see [Evictable].
	Evictable bool
}

// SetWith is [Str.Set] with options, and reports whether it stored the string.
// SET and SETNX, O(length).
func (s Str) SetWith(value string, options SetOptions) (stored bool, err error) {
	return s.setWith(value, &options, nil)
}

// Swap is [Str.SetWith], and also returns the old string. A key of another type
// is an error. SET GET and GETSET, O(length).
func (s Str) Swap(value string, options SetOptions) (old object.Optional[string], stored bool, err error) {
	stored, err = s.setWith(value, &options, &old)
	return old, stored, err
}

func (s Str) setWith(value string, options *SetOptions, old *object.Optional[string]) (bool, error) {
	if objectOps.CheckPresence(options.When) != nil || len(value) > object.MaxLen || objectOps.CheckExpiry(options.Expiry) != nil {
		return false, newKeyError(s.key, cmp.Or(objectOps.CheckPresence(options.When), objectOps.CheckLen(value), objectOps.CheckExpiry(options.Expiry)))
	}
	op, r := store.NewSetOp(s.key, len(value)), &store.Replacement{Text: value, Event: store.EventSet, Expiry: options.Expiry}
	if options.Evictable {
		r.Marks = store.Evictable
	}
	isGuarded := options.Guard != object.Guard{}
	switch {
	case isGuarded:
		op.Type, op.Elements, op.Flags = object.TypeString, store.AllElements, store.Inspects
	case old != nil:
		op.Type, op.Elements, op.Flags = object.TypeString, store.AllElements, 0
	case options.When == object.Always:
		err := s.scope.engine.SetString(s.key, value, r.Expiry, r.Marks)
		return err == nil, err
	}
	return s.scope.engine.Replace(op, r, func(e *store.Entry) bool {
		var current *object.String // nil if the key is missing, or its value is omitted
		if e.Exists() {
			current, _ = e.Value.(*object.String)
		}
		if old != nil && current != nil {
			*old = object.Some(current.Get())
		}
		return objectOps.Allows(options.When, e.Exists()) && objectOps.MatchesGuard(options.Guard, current)
	})
}

// Len returns the string's length. STRLEN, O(1).
func (s Str) Len() (n int, err error) {
	err = s.read(constantCost, func(o *object.String) error { n = o.Len(); return nil })
	return n, err
}

// Range returns the bytes from start to stop. GETRANGE, O(result).
func (s Str) Range(start, stop int) (value string, err error) {
	cost := elementsCost("GETRANGE", objectOps.MaxElements(start, stop))
	err = s.read(cost, func(o *object.String) error { value = o.Range(start, stop); return nil })
	return value, err
}

// Append adds text at the end, and returns the new length. APPEND, O(1) amortized.
func (s Str) Append(text string) (n int, err error) {
	err = s.extend("append", insertCost("APPEND", text), func(length int) int { return length + len(text) },
		func(o *object.String) (_ bool, err error) {
			n, err = o.Append(text)
			return true, err
		})
	return n, err
}

// SetRange overwrites the bytes from offset on, padding with zeros up to it, and
// returns the new length. SETRANGE, O(len(text)).
func (s Str) SetRange(offset int, text string) (n int, err error) {
	end := offset + len(text)
	if text == "" {
		end = 0
	}
	err = s.extend("setrange", insertCost("SETRANGE", text), func(int) int { return end },
		func(o *object.String) (_ bool, err error) {
			n, err = o.SetRange(offset, text)
			return text != "", err
		})
	return n, err
}

// extend runs an edit that may lengthen the string, to what getEnd returns for its
// current length. Its cost is known only once the key is open.
func (s Str) extend(event store.Event, cost store.Cost, getEnd func(length int) int, fn func(*object.String) (bool, error)) error {
	return s.scope.engine.Update(s.newOp(object.TypeString, cost, store.MayGrow), func(e *store.Entry) (store.Result, error) {
		o := e.Value.(*object.String)
		if end := getEnd(o.Len()); end <= object.MaxLen {
			if err := e.Require(0, int64(objectOps.StringBytesToGrow(o, end))); err != nil {
				return store.Result{}, err
			}
		}
		changed, err := fn(o)
		return resultIf(changed, event), err
	})
}

// Digest returns the XXH3 hash of the string, for [object.DigestEquals]. DIGEST, O(length).
func (s Str) Digest() (digest uint64, ok bool, err error) {
	err = s.view(fullScanCost("DIGEST"), func(o *object.String, exists bool) error {
		ok = exists
		if ok {
			digest = o.Digest()
		}
		return nil
	})
	return digest, ok, err
}

// LCS is [object.String.LCS] with the string at another key. LCS, O(n × m / 64).
func (s Str) LCS(other string) (common string, matches []object.Match, err error) {
	err = s.compare(other, func(a, b *object.String) (err error) {
		common, matches, err = a.LCS(b)
		return err
	})
	return common, matches, err
}

// LCSLen returns the length of [Str.LCS]. LCS LEN, O(n × m / 64).
func (s Str) LCSLen(other string) (n int, err error) {
	err = s.compare(other, func(a, b *object.String) (err error) {
		n, err = a.LCSLen(b)
		return err
	})
	return n, err
}

func (s Str) compare(other string, fn func(a, b *object.String) error) error {
	keys := []string{s.key, other}
	return s.scope.withKeys("LCS", store.Shared, keys, func(tx Scope) error { // quadratic, so never short
		values, err := borrowEach[*object.String](tx, object.TypeString, keys)
		if err != nil {
			return err
		}
		return newKeyError(s.key, fn(values[0], values[1]))
	})
}
