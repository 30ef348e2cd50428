package keyspace

import (
	"slices"
	"time"

	"github.com/minium/minium/object"
)

// Expire gives fields a deadline from [object.After] or [object.At], where the
// conditions allow. HEXPIRE, HPEXPIRE, HEXPIREAT and HPEXPIREAT, O(log n) for each.
func (h Hash) Expire(expiry object.Expiry, when object.When, fields ...string) (outcomes []object.FieldOutcome, err error) {
	return hashExpiry.expire(h.handle, expiry, when, fields)
}

// Persist clears the deadlines of fields. HPERSIST, O(log n) for each.
func (h Hash) Persist(fields ...string) (outcomes []object.FieldOutcome, err error) {
	return hashExpiry.persist(h.handle, fields)
}

// Deadlines returns the deadline of each field that exists, which is the zero
// time if it has none. HPEXPIRETIME, O(1) for each.
func (h Hash) Deadlines(fields ...string) (deadlines []object.Optional[time.Time], err error) {
	return hashExpiry.getDeadlines(h.handle, fields)
}

// TTL returns the time that a field has left, if it has a deadline. HPTTL, O(1).
func (h Hash) TTL(field string) (ttl time.Duration, ok bool, err error) {
	return hashExpiry.getTTL(h.handle, field)
}

// GetEx returns the value of each field and changes its deadline. HGETEX,
// O(log n) for each.
func (h Hash) GetEx(expiry object.Expiry, fields ...string) (values []object.Optional[string], err error) {
	err = hashExpiry.changeDeadlines(h.handle, "HGETEX", expiry, fields, func(value object.Value, now time.Time) (_ bool, err error) {
		o := value.(*object.Hash)
		changesDeadlines := objectOps.IsTimed(expiry) || expiry == object.Never() && slices.ContainsFunc(o.Deadlines(fields...),
			func(deadline object.Optional[time.Time]) bool { return !deadline.Value.IsZero() })
		values, err = o.GetEx(now, expiry, fields...)
		return changesDeadlines && anyPresent(values), err
	})
	return values, err
}

// SetEx sets alternating fields and values with a deadline, if the condition
// holds for every one of them, and reports whether it did. HSETEX, O(log n) for each.
func (h Hash) SetEx(expiry object.Expiry, when object.When, fieldsAndValues ...string) (stored bool, err error) {
	var timedBytes int64
	for i := 0; i < len(fieldsAndValues); i += 2 {
		timedBytes += deadlineBytes(fieldsAndValues[i])
	}
	cost := insertCost("HSETEX", fieldsAndValues...)
	err = hashExpiry.addEx(h.handle, expiry, cost, timedBytes, func(value object.Value, now time.Time) (_ bool, err error) {
		stored, err = value.(*object.Hash).SetEx(now, expiry, when, fieldsAndValues...)
		return stored, err
	})
	return stored, err
}
