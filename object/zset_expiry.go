package object

import (
	"slices"
	"time"

	"github.com/minium/minium/listpack"
)

// Purge is like [Hash.Purge] for the members that have expired.
func (z *ZSet) Purge(now time.Time) (removed int) {
	switch {
	case z.isTimed():
		return z.purgePacked(InstantOf(now))
	case z.hasTableDeadlines():
		return z.large.deadlines.purge(InstantOf(now), func(member string) { z.large.Remove(member) })
	}
	return 0
}

// Deadlines returns the deadline of each member that exists, which is the zero
// time if it has none. ZPEXPIRETIME, O(1) for each.
func (z *ZSet) Deadlines(members ...string) []Optional[time.Time] { return getDeadlines(z, members) }

// TTL returns the time that a member has left, if it has a deadline. ZPTTL, O(1).
func (z *ZSet) TTL(now time.Time, member string) (ttl time.Duration, ok bool) {
	return getTTL(z, now, member)
}

// Expire is like [Set.Expire]. A member keeps its deadline when its score changes.
// ZEXPIRE, ZPEXPIRE, ZEXPIREAT and ZPEXPIREAT, O(log n) for each.
func (z *ZSet) Expire(now time.Time, expiry Expiry, when When, members ...string) ([]FieldOutcome, error) {
	return expireElements(z, now, expiry, when, members)
}

// Persist clears the deadlines of members. ZPERSIST, O(log n) for each.
func (z *ZSet) Persist(members ...string) []FieldOutcome { return persistElements(z, members) }

// AddEx is like [Set.AddEx] for members with scores. ZADDEX, O(log n) for each.
func (z *ZSet) AddEx(now time.Time, expiry Expiry, when When, entries ...Scored) (changed bool, err error) {
	for _, entry := range entries {
		if err := checkScored(entry.Member, entry.Score); err != nil {
			return false, err
		}
	}
	deadline, allowed, err := beginTimedWrite(z, now, expiry, when, len(entries), func(i int) string { return entries[i].Member })
	if !allowed {
		return false, err
	}
	hasPassed := deadline != keepDeadline && deadline.Expired(InstantOf(now))
	for _, entry := range entries {
		if hasPassed {
			changed = z.remove(entry.Member) || changed
			continue
		}
		old, found := z.swapScore(entry.Member, entry.Score)
		changed = changeDeadline(z, entry.Member, deadline) || !found || old != entry.Score || changed
	}
	return changed, nil
}

func (z *ZSet) hasTableDeadlines() bool { return z.large != nil && !z.large.deadlines.isEmpty() }

func (z *ZSet) lookupDeadline(member string) (deadline Instant, exists bool) {
	if z.isTimed() {
		pos, found := z.pack.Find(z.pack.First(), member, 1)
		if found {
			deadline = decodeScoreDeadline(z.pack.At(z.pack.Next(pos)))
		}
		return deadline, found
	}
	if z.hasTableDeadlines() {
		deadline = z.large.deadlines.get(member)
	}
	return deadline, deadline != NoDeadline || z.Has(member)
}

func (z *ZSet) setDeadline(member string, deadline Instant) {
	if !z.isCompact() {
		z.large.deadlines.set(z.factory, member, deadline)
		return
	}
	z.large = timedZSetMarker
	z.setPackedDeadline(member, deadline)
}

func (z *ZSet) clearDeadline(member string) (hadDeadline bool) {
	if !z.isTimed() {
		return z.hasTableDeadlines() && z.large.deadlines.remove(member)
	}
	hadDeadline = getDeadline(z, member) != NoDeadline
	if hadDeadline {
		z.setPackedDeadline(member, NoDeadline)
	}
	return hadDeadline
}

func (z *ZSet) setPackedDeadline(member string, deadline Instant) {
	pos, _ := z.pack.Find(z.pack.First(), member, 1)
	pos = z.pack.Next(pos)
	var buf [scoreBufferSize]byte
	z.pack.Replace(pos, packTimedScore(&buf, decodeScore(z.pack.At(pos)), deadline))
}

// forEachPackedDeadline yields the position and the deadline of every member of a pack.
func (z *ZSet) forEachPackedDeadline(yield func(listpack.Pos, Instant) bool) {
	for pos, end := z.pack.First(), z.pack.End(); pos != end; {
		score, next := z.pack.Read(z.pack.Next(pos))
		if !yield(pos, decodeScoreDeadline(score)) {
			return
		}
		pos = next
	}
}

func (z *ZSet) purgePacked(now Instant) (removed int) {
	expiredRanks, rank := make([]int, 0, 16), 0
	for _, deadline := range z.forEachPackedDeadline {
		if deadline.Expired(now) {
			expiredRanks = append(expiredRanks, rank)
		}
		rank++
	}
	for _, rank := range slices.Backward(expiredRanks) {
		z.removeRanks(rank, rank+1)
	}
	return len(expiredRanks)
}

func (z *ZSet) forEachDeadline(yield func(member []byte, deadline Instant) bool) {
	if z.hasTableDeadlines() {
		z.large.deadlines.forEach(yield)
	} else if z.isTimed() {
		var buf [listpack.MaxIntLen]byte
		for pos, deadline := range z.forEachPackedDeadline {
			if deadline != NoDeadline && !yield(z.pack.At(pos).View(&buf), deadline) {
				return
			}
		}
	}
}

func (z *ZSet) earliestDeadline() (earliest Instant) {
	if !z.isCompact() {
		return z.large.deadlines.getEarliest()
	}
	for _, deadline := range z.forEachPackedDeadline {
		earliest = minDeadline(earliest, deadline)
	}
	return earliest
}

func (z *ZSet) latestDeadline() (latest Instant) {
	if !z.isCompact() {
		return z.large.deadlines.getLatestOfAll(z.Len())
	}
	for _, deadline := range z.forEachPackedDeadline {
		if deadline == NoDeadline {
			return NoDeadline
		}
		latest = max(latest, deadline)
	}
	return latest
}
