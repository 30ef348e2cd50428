package keyspace

import (
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A ZSet is a handle for a sorted set: unique members in order of their scores,
// and of their bytes where scores are equal.
type ZSet struct{ handle }

func (z ZSet) read(cost store.Cost, fn func(*object.ZSet) error) error {
	return read(z.handle, object.TypeZSet, cost, fn)
}

func (z ZSet) write(event store.Event, cost store.Cost, fn func(*object.ZSet) (bool, error)) error {
	return write(z.handle, object.TypeZSet, event, cost, fn)
}

// scoreCost returns the cost of adding members with their scores.
func scoreCost(command string, entries ...object.Scored) store.Cost {
	cost := elementsCost(command, len(entries))
	for _, entry := range entries {
		cost.Bytes += int64(len(entry.Member)) + 3*store.ElementOverhead
	}
	return cost
}

// Add sets a member's score and reports whether the member is new. ZADD, O(log n).
func (z ZSet) Add(member string, score float64) (added bool, err error) {
	n, _, err := z.AddEach(object.Always, object.Scored{Member: member, Score: score})
	return n > 0, err
}

// AddEach sets scores where the conditions allow; IfGreater and IfLess do not prevent adding
// a new member. It returns how many members are new, and how many others changed. ZADD,
// O(log n) for each.
func (z ZSet) AddEach(when object.When, entries ...object.Scored) (added, updated int, err error) {
	err = z.write("zadd", scoreCost("ZADD", entries...), func(o *object.ZSet) (_ bool, err error) {
		added, updated, err = o.AddEach(when, entries...)
		return added+updated > 0, err
	})
	return added, updated, err
}

// IncrBy adds delta to a member's score, or to zero. ZINCRBY, O(log n).
func (z ZSet) IncrBy(member string, delta float64) (score float64, err error) {
	score, _, err = z.IncrIf(object.Always, member, delta)
	return score, err
}

// IncrIf is [ZSet.IncrBy] if the conditions allow. ZADD INCR, O(log n).
func (z ZSet) IncrIf(when object.When, member string, delta float64) (score float64, ok bool, err error) {
	op := z.newOp(object.TypeZSet, scoreCost("ZINCRBY", object.Scored{Member: member}), 0)
	err = z.scope.engine.Update(op, func(e *store.Entry) (_ store.Result, err error) {
		o := e.Value.(*object.ZSet)
		var old object.Optional[float64]
		if e.IsObserved { // only observers care whether the sum differs from the old score
			old.Value, old.OK = o.Score(member)
		}
		score, ok, err = o.IncrIf(when, member, delta)
		return resultIf(ok && old != object.Some(score), "zincr"), err
	})
	return score, ok, err
}

// Score returns a member's score. ZSCORE, O(1).
func (z ZSet) Score(member string) (score float64, ok bool, err error) {
	err = z.read(pointCost, func(o *object.ZSet) error { score, ok = o.Score(member); return nil })
	return score, ok, err
}

// Has reports whether member is in the sorted set. O(1).
func (z ZSet) Has(member string) (ok bool, err error) {
	_, ok, err = z.Score(member)
	return ok, err
}

// ScoreEach returns the score of each member. ZMSCORE, O(1) for each.
func (z ZSet) ScoreEach(members ...string) (scores []object.Optional[float64], err error) {
	err = z.read(elementsCost("ZMSCORE", len(members)), func(o *object.ZSet) error { scores = o.ScoreEach(members...); return nil })
	return scores, err
}

// Rank returns the number of members before member. ZRANK, O(log n).
func (z ZSet) Rank(member string) (rank int, ok bool, err error) {
	standing, ok, err := z.Standing(member)
	return standing.Rank, ok, err
}

// Standing returns a member's rank, from both ends, and its score. ZRANK and ZREVRANK, O(log n).
func (z ZSet) Standing(member string) (standing object.Standing, ok bool, err error) {
	err = z.read(pointCost, func(o *object.ZSet) error { standing, ok = o.Standing(member); return nil })
	return standing, ok, err
}

// Len returns the number of members. ZCARD, O(1).
func (z ZSet) Len() (n int, err error) {
	err = z.read(constantCost, func(o *object.ZSet) error { n = o.Len(); return nil })
	return n, err
}

// Count returns the number of members in a range. ZCOUNT and ZLEXCOUNT, O(log n).
func (z ZSet) Count(r object.Range) (n int, err error) {
	err = z.read(constantCost, func(o *object.ZSet) (err error) { n, err = o.Count(r); return err })
	return n, err
}

// Range returns the members in a range. ZRANGE, O(log n + result).
func (z ZSet) Range(r object.Range) (entries []object.Scored, err error) {
	err = z.read(elementsCost("ZRANGE", objectOps.MaxMembers(r)), func(o *object.ZSet) (err error) { entries, err = o.Range(r); return err })
	return entries, err
}

// Remove removes members and returns how many there were. ZREM, O(log n) for each.
func (z ZSet) Remove(members ...string) (removed int, err error) {
	err = z.write("zrem", elementsCost("ZREM", len(members)), func(o *object.ZSet) (bool, error) {
		removed = o.Remove(members...)
		return removed > 0, nil
	})
	return removed, err
}

// RemoveRange removes the members in a range and returns how many there were.
// ZREMRANGEBYRANK, ZREMRANGEBYSCORE and ZREMRANGEBYLEX, O(log n + removed).
func (z ZSet) RemoveRange(r object.Range) (removed int, err error) {
	err = z.write(selectRemoveRangeEvent(r), elementsCost("ZREMRANGE", objectOps.MaxMembers(r)), func(o *object.ZSet) (_ bool, err error) {
		removed, err = o.RemoveRange(r)
		return removed > 0, err
	})
	return removed, err
}

func selectRemoveRangeEvent(r object.Range) store.Event {
	switch byRank, byMember := objectOps.RangeKind(r); {
	case byRank:
		return "zremrangebyrank"
	case byMember:
		return "zremrangebylex"
	}
	return "zremrangebyscore"
}

// Pop removes and returns the member at one end, where the front has the lowest
// score. ZPOPMIN and ZPOPMAX, O(log n).
func (z ZSet) Pop(end object.End) (entry object.Scored, ok bool, err error) { return z.pop(end, 0) }

func (z ZSet) pop(end object.End, flags store.Flags) (entry object.Scored, ok bool, err error) {
	err = z.scope.engine.Update(z.newOp(object.TypeZSet, pointCost, flags), func(e *store.Entry) (store.Result, error) {
		entry, ok = e.Value.(*object.ZSet).Pop(end)
		return resultIf(ok, selectEvent(end, "zpopmin", "zpopmax")), nil
	})
	return entry, ok, err
}

// PopMin is [ZSet.Pop] for the lowest score. ZPOPMIN.
func (z ZSet) PopMin() (object.Scored, bool, error) { return z.Pop(object.Front) }

// PopMax is [ZSet.Pop] for the highest score. ZPOPMAX.
func (z ZSet) PopMax() (object.Scored, bool, error) { return z.Pop(object.Back) }

// PopN removes and returns up to count members from one end, outermost first.
// ZPOPMIN and ZPOPMAX with a count, O(log n + count).
func (z ZSet) PopN(end object.End, count int) (entries []object.Scored, err error) {
	err = z.write(selectEvent(end, "zpopmin", "zpopmax"), elementsCost("ZPOP", count), func(o *object.ZSet) (_ bool, err error) {
		entries, err = o.PopN(end, count)
		return len(entries) > 0, err
	})
	return entries, err
}

// Scan is like [Hash.Scan]. ZSCAN, O(count).
func (z ZSet) Scan(cursor uint64, options object.ScanOptions) (step []object.Scored, next uint64, err error) {
	err = z.read(scanCost("ZSCAN", options), func(o *object.ZSet) error { step, next = o.Scan(cursor, options); return nil })
	return step, next, err
}

// Random returns a member, chosen uniformly at random. ZRANDMEMBER, O(log n).
func (z ZSet) Random() (entry object.Scored, ok bool, err error) {
	err = z.read(pointCost, func(o *object.ZSet) error { entry, ok = o.Random(); return nil })
	return entry, ok, err
}

// Sample returns count distinct members at random, or all. ZRANDMEMBER,
// O(log n) for each.
func (z ZSet) Sample(count int) (entries []object.Scored, err error) {
	err = z.read(elementsCost("ZRANDMEMBER", count), func(o *object.ZSet) (err error) { entries, err = o.Sample(count); return err })
	return entries, err
}

// Draw returns count members at random, with replacement, unless the result would exceed
// 512 MiB. ZRANDMEMBER with a negative count, O(log n) for each.
func (z ZSet) Draw(count int) (entries []object.Scored, err error) {
	err = z.read(elementsCost("ZRANDMEMBER", count), func(o *object.ZSet) (err error) { entries, err = o.Draw(count); return err })
	return entries, err
}
