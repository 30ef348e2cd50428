package model_test

import (
	"slices"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// drawMoveCount returns a count, and whether to use the blocking form of the call.
func (ms *modelState) drawMoveCount() (count int, waits bool) {
	count, waits = ms.drawCount(), drawOneOf(ms, "now", "now", "wait") == "wait"
	ms.expectErrorIf(waits && count == 0, object.ErrArgument)
	return count, waits
}

func moveListElements(ms *modelState, l keyspace.List, e *entry) {
	out, destination, in, target := ms.drawEnd(), ms.drawKey(object.TypeList), ms.drawEnd(), e
	count, waits := ms.drawMoveCount()
	options := object.MoveOptions{Exactly: drawOneOf(ms, false, true), KeepOrder: drawOneOf(ms, false, true)}
	movedCount := min(max(count, 0), len(e.list))
	if options.Exactly && movedCount < count {
		movedCount = 0
	}
	if movedCount > 0 {
		target = ms.getEntry(destination, object.TypeList)
	}
	var moved []string
	var err error
	if waits {
		moved, err = l.WaitMoveN(ms.newBlockingContext(movedCount > 0), out, destination, in, count, options)
	} else {
		moved, err = l.MoveN(out, destination, in, count, options)
	}
	if !ms.checkWrite(err) {
		return
	}
	popped := e.pop(out, movedCount)
	if options.KeepOrder {
		popped = orderFrom(in, reversed(orderFrom(out, popped)))
	}
	target.push(in, popped...)
	requireEqualSlices(ms, orderFrom(in, takeFirst(orderFrom(in, target.list), movedCount)), moved)
}

// drawDestination returns a destination sorted set, whose type is checked only if source exists.
func (ms *modelState) drawDestination(source *entry) (key string, target *entry) {
	if key = ms.drawKey(object.TypeZSet); source.exists() {
		return key, ms.getEntry(key, object.TypeZSet)
	}
	return key, source
}

func checkMovedMembers(ms *modelState, source, target *entry, expected, moved []object.Scored) {
	if source == target {
		expected = nil
	}
	requireEqualSlices(ms, expected, moved)
	for _, scored := range moved {
		target.members[scored.Member] = source.members[scored.Member]
		source.remove(scored.Member)
	}
}

func moveRange(ms *modelState, z keyspace.ZSet, e *entry) {
	destination, target := ms.drawDestination(e)
	r, expected := ms.drawRange(e)
	if moved, err := z.MoveRange(destination, r); ms.checkWrite(err) {
		checkMovedMembers(ms, e, target, expected, moved)
	}
}

func moveFromEnd(ms *modelState, z keyspace.ZSet, e *entry) {
	destination, target := ms.drawDestination(e)
	end := ms.drawEnd()
	var moved []object.Scored
	var err error
	count, waits := ms.drawMoveCount()
	if waits {
		moved, err = z.WaitMoveN(ms.newBlockingContext(e.exists()), end, destination, count)
	} else {
		moved, err = z.MoveN(end, destination, count)
	}
	if ms.checkWrite(err) {
		checkMovedMembers(ms, e, target, takeFirst(orderFrom(end, e.sortByScore()), count), moved)
	}
}

func moveMembers(ms *modelState, z keyspace.ZSet, e *entry) {
	destination, target := ms.drawDestination(e)
	when, names := ms.drawPresenceCondition(), ms.drawNames(e)
	var expected []object.Scored
	for i, name := range names {
		if e.has(name) && when.allows(target.has(name)) && !slices.Contains(names[:i], name) {
			expected = append(expected, toScored(name, e.members[name]))
		}
	}
	if moved, err := z.MoveMembers(destination, when.When, names...); ms.checkWrite(err) {
		checkMovedMembers(ms, e, target, expected, moved)
	}
}
