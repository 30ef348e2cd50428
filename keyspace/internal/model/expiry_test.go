package model_test

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// expiringHandle has the deadline methods common to hashes, sets and sorted sets.
type expiringHandle interface {
	Deadlines(names ...string) ([]object.Optional[time.Time], error)
	TTL(name string) (time.Duration, bool, error)
	Expire(expiry object.Expiry, when object.When, names ...string) ([]object.FieldOutcome, error)
	Persist(names ...string) ([]object.FieldOutcome, error)
}

func (e *entry) setDeadline(name string, deadline int64) {
	m := e.members[name]
	m.deadline = deadline
	e.members[name] = m
}

func (e *entry) hasDeadlines() bool {
	return slices.ContainsFunc(e.names(), func(name string) bool { return e.members[name].deadline != 0 })
}

// inheritDeadlines sets each member's deadline to the result of choose on its deadlines in sources.
func (e *entry) inheritDeadlines(choose func([]int64) int64, sources ...*entry) *entry {
	for name := range e.members {
		deadlines := mapSlice(sources, func(source *entry) int64 { return source.members[name].deadline })
		if deadlines = slices.DeleteFunc(deadlines, func(deadline int64) bool { return deadline == 0 }); len(deadlines) > 0 {
			e.setDeadline(name, choose(deadlines))
		}
	}
	return e
}

func (ms *modelState) drawFieldExpiry() expiry {
	x := ms.drawExpiry()
	ms.expectErrorIf(x.deadline >= farFuture, object.ErrExpiry)
	return x
}

func (ms *modelState) applyFieldDeadline(e *entry, name string, deadline int64) object.FieldOutcome {
	if ms.isExpired(deadline) {
		e.remove(name)
		return object.FieldDeleted
	}
	e.setDeadline(name, deadline)
	return object.FieldUpdated
}

func (ms *modelState) computeTTL(deadline int64) object.Optional[time.Duration] {
	if deadline == 0 {
		return object.Optional[time.Duration]{}
	}
	return object.Some(time.Duration(min(deadline-ms.now, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond)
}

func verifyDeadlines(ms *modelState, h expiringHandle, e *entry, names []string) {
	if deadlines, err := h.Deadlines(names...); ms.checkRead(err) {
		requireEqualSlices(ms, mapSlice(names, func(name string) object.Optional[time.Time] {
			return newOptional(deadlineToTime(e.members[name].deadline), e.has(name))
		}), deadlines)
	}
}

// withExpiryCalls adds the calls of expiringHandle to calls.
func withExpiryCalls[H expiringHandle](calls map[string]func(*modelState, H, *entry)) map[string]func(*modelState, H, *entry) {
	maps.Copy(calls, map[string]func(*modelState, H, *entry){
		"Deadlines": func(ms *modelState, h H, e *entry) { verifyDeadlines(ms, h, e, ms.drawNames(e)) },
		"TTL": func(ms *modelState, h H, e *entry) {
			name := ms.drawName(e)
			if ttl, ok, err := h.TTL(name); ms.checkRead(err) {
				requireEqual(ms, ms.computeTTL(e.members[name].deadline), newOptional(ttl, ok))
			}
		},
		"Expire": func(ms *modelState, h H, e *entry) {
			x, when, names := ms.drawFieldExpiry(), ms.drawCondition(), ms.drawNames(e)
			ms.expectErrorIf(x.deadline == 0 || len(names) == 0, object.ErrArgument)
			if outcomes, err := h.Expire(x.Expiry, when.When, names...); ms.checkWrite(err) {
				requireEqualSlices(ms, mapSlice(names, func(name string) object.FieldOutcome {
					switch {
					case !e.has(name):
						return object.FieldMissing
					case !when.allowsDeadline(e.members[name].deadline, x.deadline):
						return object.FieldRefused
					}
					return ms.applyFieldDeadline(e, name, x.deadline)
				}), outcomes)
			}
		},
		"Persist": func(ms *modelState, h H, e *entry) {
			names := ms.drawNames(e)
			ms.expectErrorIf(len(names) == 0, object.ErrArgument)
			if outcomes, err := h.Persist(names...); ms.checkWrite(err) {
				requireEqualSlices(ms, mapSlice(names, func(name string) object.FieldOutcome {
					switch {
					case !e.has(name):
						return object.FieldMissing
					case e.members[name].deadline == 0:
						return object.FieldPersistent
					}
					return ms.applyFieldDeadline(e, name, 0)
				}), outcomes)
			}
		},
	})
	return calls
}

// checkAddEx checks the AddEx of a set or a sorted set.
func checkAddEx(ms *modelState, e *entry, entries []object.Scored, call func(object.Expiry, object.When) (bool, error)) {
	x, when := ms.drawFieldExpiry(), ms.drawPresenceCondition()
	ms.expectErrorIf(len(entries) == 0, object.ErrArgument)
	ms.expectErrorIf(x.hasNonPositiveTTL, object.ErrExpiry)
	changed, err := call(x.Expiry, when.When)
	if !ms.checkWrite(err) {
		return
	}
	isAllowed := !slices.ContainsFunc(entries, func(entry object.Scored) bool { return !when.allows(e.has(entry.Member)) })
	expected := false
	for i := 0; i < len(entries) && isAllowed; i++ {
		name := entries[i].Member
		old, existed := e.members[name]
		if next := (member{score: entries[i].Score, deadline: x.deadlineAfterReplace(old.deadline)}); ms.isExpired(next.deadline) {
			expected = e.remove(name) > 0 || expected
		} else {
			e.members[name], expected = next, expected || !existed || old != next
		}
	}
	requireEqual(ms, expected, changed)
}

func addExToSet(ms *modelState, s keyspace.Set, e *entry) {
	names := ms.drawNames(e)
	entries := mapSlice(names, func(name string) object.Scored { return object.Scored{Member: name, Score: 1} })
	checkAddEx(ms, e, entries, func(x object.Expiry, when object.When) (bool, error) { return s.AddEx(x, when, names...) })
}

func addExToZSet(ms *modelState, z keyspace.ZSet, e *entry) {
	entries := ms.drawScoredEntries(e)
	checkAddEx(ms, e, entries, func(x object.Expiry, when object.When) (bool, error) { return z.AddEx(x, when, entries...) })
}

var (
	setExpiryCalls  = withExpiryCalls(map[string]func(*modelState, keyspace.Set, *entry){"AddEx": addExToSet, "AddEx again": addExToSet})
	zsetExpiryCalls = withExpiryCalls(map[string]zsetCall{"AddEx": addExToZSet, "AddEx again": addExToZSet})
)
