package object

import (
	"cmp"
	"time"

	"github.com/minium/minium/internal/unsafeconv"
)

// Purge removes the fields that have expired, and returns how many. A method
// that takes the time treats such a field as missing. The others see it until it is
// purged; a keyspace purges before every use.
// O(1) if there is none, and O(log n) for each.
func (h *Hash) Purge(now time.Time) (removed int) {
	switch {
	case h.isTimed():
		return h.asTimedPack().purge(InstantOf(now))
	case h.hasTableDeadlines():
		return h.table.deadlines.purge(InstantOf(now), func(field string) { h.table.Delete(field) })
	}
	return 0
}

// Deadlines returns the deadline of each field that exists, which is the zero
// time if it has none. HPEXPIRETIME, O(1) for each.
func (h *Hash) Deadlines(fields ...string) []Optional[time.Time] { return getDeadlines(h, fields) }

// TTL returns the time that a field has left, if it has a deadline. HPTTL, O(1).
func (h *Hash) TTL(now time.Time, field string) (ttl time.Duration, ok bool) {
	return getTTL(h, now, field)
}

// Expire gives fields a deadline from [After] or [At], where the conditions
// allow. A deadline that has passed deletes them. No field is [ErrArgument].
// HEXPIRE, HPEXPIRE, HEXPIREAT and HPEXPIREAT, O(log n) for each.
func (h *Hash) Expire(now time.Time, expiry Expiry, when When, fields ...string) ([]FieldOutcome, error) {
	return expireElements(h, now, expiry, when, fields)
}

// Persist clears the deadlines of fields. HPERSIST, O(log n) for each.
func (h *Hash) Persist(fields ...string) []FieldOutcome { return persistElements(h, fields) }

// GetEx returns the value of each field and changes its deadline. No field is
// [ErrArgument], and a TTL of zero or less [ErrExpiry]. HGETEX, O(log n) for each.
func (h *Hash) GetEx(now time.Time, expiry Expiry, fields ...string) ([]Optional[string], error) {
	deadline, err := resolveElementDeadline(now, expiry)
	if err := cmp.Or(err, expiry.check(), checkElementCount(TypeHash, len(fields))); err != nil {
		return nil, err
	}
	h.Purge(now)
	if deadline == keepDeadline {
		return h.GetEach(fields...), nil
	}
	h.convertToTimed()
	values := make([]Optional[string], len(fields))
	var c unsafeconv.Copier
	var buf valueBuffer
	for i, field := range fields {
		if text, ok := h.lookup(field, &buf); ok {
			values[i] = Some(c.StringForName(field, text))
			applyDeadline(h, InstantOf(now), field, deadline)
		}
	}
	return values, nil
}

// SetEx sets alternating fields and values with a deadline, if the condition
// holds for every one of them, and reports whether it did. No field is [ErrArgument],
// and a TTL of zero or less [ErrExpiry]. HSETEX, O(log n) for each.
func (h *Hash) SetEx(now time.Time, expiry Expiry, when When, fieldsAndValues ...string) (stored bool, err error) {
	if err := checkPairs(fieldsAndValues); err != nil {
		return false, err
	}
	deadline, allowed, err := beginTimedWrite(h, now, expiry, when, len(fieldsAndValues)/2, func(i int) string { return fieldsAndValues[2*i] })
	if !allowed {
		return false, err
	}
	if expiry.isTimed() {
		h.convertToTimed()
	}
	for pairs := fieldsAndValues; len(pairs) > 0; pairs = pairs[2:] {
		h.put(pairs[0], pairs[1], deadline)
	}
	h.Purge(now)
	return true, nil
}

func (h *Hash) asTimedPack() timedPack { return timedPack{&h.pack, 3} }

func (h *Hash) hasTableDeadlines() bool { return h.table != nil && !h.table.deadlines.isEmpty() }

// convertToTimed converts a listpack to a listpackex, and ends the order of [Hash.Import].
func (h *Hash) convertToTimed() {
	if !h.isCompact() {
		h.table.isSorted = false
	} else if !h.isTimed() {
		h.asTimedPack().convert()
		h.table = timedHashMarker
	}
}

func (h *Hash) lookupDeadline(field string) (deadline Instant, exists bool) {
	if h.isTimed() {
		return h.asTimedPack().getDeadline(field)
	}
	if h.hasTableDeadlines() {
		deadline = h.table.deadlines.get(field)
	}
	return deadline, deadline != NoDeadline || h.Has(field)
}

func (h *Hash) setDeadline(field string, deadline Instant) {
	h.convertToTimed()
	if !h.isCompact() {
		h.table.deadlines.set(h.factory, field, deadline)
		return
	}
	h.asTimedPack().setDeadline(field, deadline)
}

func (h *Hash) clearDeadline(field string) (hadDeadline bool) {
	if !h.isTimed() {
		return h.hasTableDeadlines() && h.table.deadlines.remove(field)
	}
	return h.asTimedPack().clearDeadline(field)
}

func (h *Hash) forEachDeadline(yield func(field []byte, deadline Instant) bool) {
	if h.isTimed() {
		h.asTimedPack().forEachDeadline(yield)
	} else if h.hasTableDeadlines() {
		h.table.deadlines.forEach(yield)
	}
}

func (h *Hash) earliestDeadline() Instant {
	switch {
	case h.isTimed():
		return h.asTimedPack().getEarliest()
	case h.hasTableDeadlines():
		return h.table.deadlines.getEarliest()
	}
	return NoDeadline
}

func (h *Hash) latestDeadline() Instant {
	switch {
	case h.isTimed():
		return h.asTimedPack().getLatest()
	case h.hasTableDeadlines():
		return h.table.deadlines.getLatestOfAll(h.Len())
	}
	return NoDeadline
}
