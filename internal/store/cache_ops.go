package store

import (
	"github.com/minium/minium/internal/store/seqlock"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// These are what package cache needs besides a [Lease].

// DeleteStringIf deletes the string at key if condition holds, and reports whether it
// did. Unlike a user's deletion, it revokes no lease if the key is missing. Condition
// runs under the key's lock, and must not retain text.
func (st *Store) DeleteStringIf(key string, condition func(text string, marks Marks) bool) (deleted bool) {
	var o operation
	o.init(st.Scope(), &Op{Key: key, Type: object.TypeString, Flags: Inspects, Cost: Cost{Elements: AllElements}}, modeWriteMeta)
	if o.begin() != nil {
		return false // no such key can exist
	}
	defer o.finish()
	if o.open() != nil || !o.exists() {
		return false
	}
	e := o.load()
	deleted = condition(unsafeconv.String(e.Value.(*object.String).View()), e.Marks)
	if deleted {
		o.commitResult(Result{Event: EventDelete, Effects: RemovesKey})
	}
	return deleted
}

// TryGetString is [Scope.GetString] for a key that is missing, or holds an inline string
// that can be read without a lock. Otherwise done is false. Key does not escape.
func (st *Store) TryGetString(key string) (text string, exists, done bool) {
	if !seqlock.Optimistic {
		return "", false, false
	}
	copied, exists, done := st.appendInlineString(nil, key)
	return unsafeconv.String(copied), exists, done
}

// HasPassed reports whether a time has come. It is cheaper than [Scope.Now] unless that
// time is near.
func (st *Store) HasPassed(t object.Instant) bool { return st.clock.Passed(t) }
