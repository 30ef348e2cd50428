package keyspace

import (
	"time"

	"github.com/minium/minium/object"
)

// Expire gives members a deadline from [object.After] or [object.At], where the conditions
// allow. [Key.Expire] is for the whole set. SEXPIRE, SPEXPIRE, SEXPIREAT and SPEXPIREAT,
// O(log n) for each.
func (s Set) Expire(expiry object.Expiry, when object.When, members ...string) (outcomes []object.FieldOutcome, err error) {
	return setExpiry.expire(s.handle, expiry, when, members)
}

// Persist clears the deadlines of members. SPERSIST, O(log n) for each.
func (s Set) Persist(members ...string) (outcomes []object.FieldOutcome, err error) {
	return setExpiry.persist(s.handle, members)
}

// Deadlines returns the deadline of each member that exists, which is the zero
// time if it has none. SPEXPIRETIME, O(1) for each.
func (s Set) Deadlines(members ...string) (deadlines []object.Optional[time.Time], err error) {
	return setExpiry.getDeadlines(s.handle, members)
}

// TTL returns the time that a member has left, if it has a deadline. SPTTL, O(1).
func (s Set) TTL(member string) (ttl time.Duration, ok bool, err error) {
	return setExpiry.getTTL(s.handle, member)
}

// AddEx adds members with a deadline, if the condition holds for every one of them, and
// reports whether the set changed. The zero Expiry clears their deadlines, and one that has
// passed deletes them. SADDEX, O(log n) for each.
func (s Set) AddEx(expiry object.Expiry, when object.When, members ...string) (changed bool, err error) {
	var timedBytes int64
	for _, member := range members {
		timedBytes += deadlineBytes(member)
	}
	err = setExpiry.addEx(s.handle, expiry, insertCost("SADDEX", members...), timedBytes, func(value object.Value, now time.Time) (_ bool, err error) {
		changed, err = value.(*object.Set).AddEx(now, expiry, when, members...)
		return changed, err
	})
	return changed, err
}
