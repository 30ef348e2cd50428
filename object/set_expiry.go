package object

import "time"

// Purge is like [Hash.Purge] for the members that have expired.
func (s *Set) Purge(now time.Time) (removed int) {
	switch {
	case s.isTimed:
		return s.asTimedPack().purge(InstantOf(now))
	case s.hasTableDeadlines():
		return s.table.purge(InstantOf(now))
	}
	return 0
}

// Deadlines returns the deadline of each member that exists, which is the zero
// time if it has none. SPEXPIRETIME, O(1) for each.
func (s *Set) Deadlines(members ...string) []Optional[time.Time] { return getDeadlines(s, members) }

// TTL returns the time that a member has left, if it has a deadline. SPTTL, O(1).
func (s *Set) TTL(now time.Time, member string) (ttl time.Duration, ok bool) {
	return getTTL(s, now, member)
}

// Expire gives members a deadline from [After] or [At], where the conditions allow.
// A deadline that has passed deletes them. No member is [ErrArgument].
// SEXPIRE, SPEXPIRE, SEXPIREAT and SPEXPIREAT, O(log n) for each.
func (s *Set) Expire(now time.Time, expiry Expiry, when When, members ...string) ([]FieldOutcome, error) {
	return expireElements(s, now, expiry, when, members)
}

// Persist clears the deadlines of members. SPERSIST, O(log n) for each.
func (s *Set) Persist(members ...string) []FieldOutcome { return persistElements(s, members) }

// AddEx adds members with a deadline, if the condition holds for every one of them, and
// reports whether the set changed. The zero Expiry clears their deadlines, and one that
// has passed deletes them. No member is [ErrArgument], and a TTL of zero or less
// [ErrExpiry]. SADDEX, O(log n) for each.
func (s *Set) AddEx(now time.Time, expiry Expiry, when When, members ...string) (changed bool, err error) {
	if err := checkLen(members...); err != nil {
		return false, err
	}
	deadline, allowed, err := beginTimedWrite(s, now, expiry, when, len(members), func(i int) string { return members[i] })
	switch {
	case !allowed:
		return false, err
	case deadline == keepDeadline:
		return s.addEach(members) > 0, nil
	case deadline.Expired(InstantOf(now)):
		return s.Remove(members...) > 0, nil
	}
	for _, member := range members {
		changed = s.put(member, deadline) || changed
	}
	return changed, nil
}

// put adds or updates a member, and reports whether the set changed.
func (s *Set) put(member string, deadline Instant) (changed bool) {
	if s.table != nil && deadline != NoDeadline { // adding it first would store it twice, in two sizes
		return s.table.putTimed(s.factory, member, deadline)
	}
	added := s.add(member)
	return changeDeadline(s, member, deadline) || added
}

func (s *Set) asTimedPack() timedPack { return timedPack{&s.pack, 2} }

func (s *Set) hasTableDeadlines() bool { return s.table != nil && s.table.deadlines != nil }

// convertToTimed converts an intset or a listpack to an encoding that holds deadlines.
func (s *Set) convertToTimed() {
	if s.table != nil || s.isTimed {
		return
	}
	if !s.hasText {
		if limits := s.factory.limits(); s.Len() > limits.SetEntries || s.maxIntLen() > limits.SetValue {
			s.convertToHashtable()
			return
		}
		s.convertToListpack()
	}
	s.asTimedPack().convert()
	s.isTimed = true
}

func (s *Set) lookupDeadline(member string) (deadline Instant, exists bool) {
	switch {
	case s.isTimed:
		return s.asTimedPack().getDeadline(member)
	case s.hasTableDeadlines():
		return s.table.getDeadline(member)
	}
	return NoDeadline, s.Has(member)
}

func (s *Set) setDeadline(member string, deadline Instant) {
	s.convertToTimed()
	if s.table != nil {
		s.table.putTimed(s.factory, member, deadline)
		return
	}
	s.asTimedPack().setDeadline(member, deadline)
}

func (s *Set) clearDeadline(member string) (hadDeadline bool) {
	if !s.isTimed {
		return s.hasTableDeadlines() && s.table.clearDeadline(member)
	}
	return s.asTimedPack().clearDeadline(member)
}

func (s *Set) forEachDeadline(yield func(member []byte, deadline Instant) bool) {
	if s.isTimed {
		s.asTimedPack().forEachDeadline(yield)
	} else if s.hasTableDeadlines() {
		s.table.forEachDeadline(yield)
	}
}

func (s *Set) earliestDeadline() Instant {
	switch {
	case s.isTimed:
		return s.asTimedPack().getEarliest()
	case s.hasTableDeadlines():
		return s.table.deadlines.getEarliest()
	}
	return NoDeadline
}

func (s *Set) latestDeadline() Instant {
	switch {
	case s.isTimed:
		return s.asTimedPack().getLatest()
	case s.hasTableDeadlines() && s.table.deadlines.getLen() == s.Len():
		return s.table.deadlines.getLatest()
	}
	return NoDeadline
}
