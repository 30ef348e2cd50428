package keyspace

import (
	"time"

	"github.com/minium/minium/object"
)

// Expire is like [Set.Expire]. A member keeps its deadline when its score changes. ZEXPIRE,
// ZPEXPIRE, ZEXPIREAT and ZPEXPIREAT, O(log n) for each.
func (z ZSet) Expire(expiry object.Expiry, when object.When, members ...string) (outcomes []object.FieldOutcome, err error) {
	return zsetExpiry.expire(z.handle, expiry, when, members)
}

// Persist clears the deadlines of members. ZPERSIST, O(log n) for each.
func (z ZSet) Persist(members ...string) (outcomes []object.FieldOutcome, err error) {
	return zsetExpiry.persist(z.handle, members)
}

// Deadlines returns the deadline of each member that exists, which is the zero
// time if it has none. ZPEXPIRETIME, O(1) for each.
func (z ZSet) Deadlines(members ...string) (deadlines []object.Optional[time.Time], err error) {
	return zsetExpiry.getDeadlines(z.handle, members)
}

// TTL returns the time that a member has left, if it has a deadline. ZPTTL, O(1).
func (z ZSet) TTL(member string) (ttl time.Duration, ok bool, err error) {
	return zsetExpiry.getTTL(z.handle, member)
}

// AddEx is like [Set.AddEx] for members with scores. ZADDEX, O(log n) for each.
func (z ZSet) AddEx(expiry object.Expiry, when object.When, entries ...object.Scored) (changed bool, err error) {
	var timedBytes int64
	for _, entry := range entries {
		timedBytes += deadlineBytes(entry.Member)
	}
	err = zsetExpiry.addEx(z.handle, expiry, scoreCost("ZADDEX", entries...), timedBytes, func(value object.Value, now time.Time) (_ bool, err error) {
		changed, err = value.(*object.ZSet).AddEx(now, expiry, when, entries...)
		return changed, err
	})
	return changed, err
}
