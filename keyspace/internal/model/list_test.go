package model_test

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func (e *entry) push(end object.End, values ...string) int {
	e.list = orderFrom(end, slices.Concat(reversed(values), orderFrom(end, e.list)))
	return len(e.list)
}

func (e *entry) pop(end object.End, count int) []string {
	list := orderFrom(end, e.list)
	popped := takeFirst(list, count)
	e.list = orderFrom(end, list[len(popped):])
	return popped
}

func (e *entry) findIndexes(value string) (indexes []int) {
	for i, element := range e.list {
		if element == value {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (e *entry) removeValue(end object.End, count int, value string) int {
	indexes := takeFirst(orderFrom(end, e.findIndexes(value)), count)
	slices.Sort(indexes)
	for _, i := range slices.Backward(indexes) {
		e.list = slices.Delete(e.list, i, i+1)
	}
	return len(indexes)
}

func checkListPush(ms *modelState, e *entry, end object.End, push func(values ...string) (int, error)) {
	values := ms.drawNames(e)
	if n, err := push(values...); ms.checkWrite(err) {
		requireEqual(ms, e.push(end, values...), n)
	}
}

func checkListPop(ms *modelState, e *entry, end object.End, pop func() (string, bool, error)) {
	if value, ok, err := pop(); ms.checkWrite(err) {
		requireEqual(ms, firstItem(e.pop(end, 1)), newOptional(value, ok))
	}
}

func checkListMove(ms *modelState, e *entry, move func(from object.End, destination string, to object.End) (string, bool, error)) {
	out, destination, in, target := ms.drawEnd(), ms.drawKey(object.TypeList), ms.drawEnd(), e
	if e.exists() {
		target = ms.getEntry(destination, object.TypeList)
	}
	if value, ok, err := move(out, destination, in); ms.checkWrite(err) {
		moved := e.pop(out, 1)
		requireEqual(ms, firstItem(moved), newOptional(value, ok))
		target.push(in, moved...)
	}
}

// checkMultiKeyPop checks a pop from the first of several keys, with or without waiting.
func checkMultiKeyPop[T comparable](ms *modelState, t object.Type, pop func(*entry, object.End, int) []T, calls multiKeyPopFuncs[T]) {
	keys := ms.drawKeys(t)
	key, e := ms.findFirstExisting(t, keys)
	end, count := ms.drawEnd(), drawOneOf(ms, 1, 1, 2, 100, math.MaxInt)
	var popped keyspace.Popped[T]
	var err error
	if drawOneOf(ms, "now", "wait") == "now" {
		popped, err = calls.pop(end, count, keys...)
	} else {
		ms.expectErrorIf(len(keys) == 0, object.ErrArgument)
		popped, err = calls.waitPop(ms.newBlockingContext(e.exists()), end, count, keys...)
	}
	if ms.checkWrite(err) {
		requireEqual(ms, key, popped.Key)
		requireEqualSlices(ms, pop(e, end, count), popped.Elements)
	}
}

type multiKeyPopFuncs[T any] struct {
	pop     func(end object.End, count int, keys ...string) (keyspace.Popped[T], error)
	waitPop func(ctx context.Context, end object.End, count int, keys ...string) (keyspace.Popped[T], error)
}

var listCalls = map[string]func(*modelState, keyspace.List, *entry){
	"Len": func(ms *modelState, l keyspace.List, e *entry) {
		if n, err := l.Len(); ms.checkRead(err) {
			requireEqual(ms, len(e.list), n)
		}
	},
	"PushFront": func(ms *modelState, l keyspace.List, e *entry) { checkListPush(ms, e, object.Front, l.PushFront) },
	"PushBack":  func(ms *modelState, l keyspace.List, e *entry) { checkListPush(ms, e, object.Back, l.PushBack) },
	"Push": func(ms *modelState, l keyspace.List, e *entry) {
		end := ms.drawEnd()
		checkListPush(ms, e, end, func(values ...string) (int, error) { return l.Push(end, values...) })
	},
	"PushIfPresent": func(ms *modelState, l keyspace.List, e *entry) {
		end, values := ms.drawEnd(), ms.drawNames(e)
		if n, err := l.PushIfPresent(end, values...); ms.checkWrite(err) {
			if e.exists() {
				e.push(end, values...)
			}
			requireEqual(ms, len(e.list), n)
		}
	},
	"PopFront": func(ms *modelState, l keyspace.List, e *entry) { checkListPop(ms, e, object.Front, l.PopFront) },
	"PopBack":  func(ms *modelState, l keyspace.List, e *entry) { checkListPop(ms, e, object.Back, l.PopBack) },
	"WaitPop": func(ms *modelState, l keyspace.List, e *entry) {
		end := ms.drawEnd()
		if value, err := l.WaitPop(ms.newBlockingContext(e.exists()), end); ms.checkWrite(err) {
			requireEqual(ms, e.pop(end, 1)[0], value)
		}
	},
	"PopN": func(ms *modelState, l keyspace.List, e *entry) {
		end, count := ms.drawEnd(), ms.drawCount()
		if values, err := l.PopN(end, count); ms.checkWrite(err) {
			requireEqualSlices(ms, e.pop(end, count), values)
		}
	},
	"PopLists": func(ms *modelState, _ keyspace.List, _ *entry) {
		checkMultiKeyPop(ms, object.TypeList, (*entry).pop, multiKeyPopFuncs[string]{ms.PopLists, ms.WaitPopLists})
	},
	"Move":  func(ms *modelState, l keyspace.List, e *entry) { checkListMove(ms, e, l.Move) },
	"MoveN": moveListElements,
	"WaitMove": func(ms *modelState, l keyspace.List, e *entry) {
		checkListMove(ms, e, func(from object.End, destination string, to object.End) (string, bool, error) {
			value, err := l.WaitMove(ms.newBlockingContext(e.exists()), from, destination, to)
			return value, true, err
		})
	},
	"Get": func(ms *modelState, l keyspace.List, e *entry) {
		i := ms.drawIndex()
		if value, ok, err := l.Get(i); ms.checkRead(err) {
			requireEqual(ms, firstItem(sliceRange(e.list, i, i)), newOptional(value, ok))
		}
	},
	"AppendValue": func(ms *modelState, l keyspace.List, e *entry) {
		i := ms.drawIndex()
		if value, ok, err := l.AppendValue([]byte(">"), i); ms.checkRead(err) {
			expected := firstItem(sliceRange(e.list, i, i))
			requireEqual(ms, newOptional(">"+expected.Value, expected.OK), newOptional(string(value), ok))
		}
	},
	"Set": func(ms *modelState, l keyspace.List, e *entry) {
		i, value := ms.drawIndex(), ms.drawText()
		ms.expectErrorIf(!e.exists(), keyspace.ErrNoKey)
		ms.expectErrorIf(e.exists() && len(sliceRange(e.list, i, i)) == 0, object.ErrIndex)
		if ms.checkWrite(l.Set(i, value)) {
			e.list[(i+len(e.list))%len(e.list)] = value
		}
	},
	"Insert": func(ms *modelState, l keyspace.List, e *entry) {
		side, pivot, value := ms.drawEnd(), ms.drawText(), ms.drawText()
		if n, found, err := l.Insert(side, pivot, value); ms.checkWrite(err) {
			i := slices.Index(e.list, pivot)
			if requireEqual(ms, i >= 0, found); side == object.Back {
				i++
			}
			if found {
				e.list = slices.Insert(e.list, i, value)
			}
			requireEqual(ms, len(e.list), n)
		}
	},
	"Remove": func(ms *modelState, l keyspace.List, e *entry) {
		value := ms.drawText()
		if removed, err := l.Remove(value); ms.checkWrite(err) {
			requireEqual(ms, e.removeValue(object.Front, math.MaxInt, value), removed)
		}
	},
	"RemoveN": func(ms *modelState, l keyspace.List, e *entry) {
		end, count, value := ms.drawEnd(), ms.drawCount(), ms.drawText()
		if removed, err := l.RemoveN(end, count, value); ms.checkWrite(err) {
			requireEqual(ms, e.removeValue(end, count, value), removed)
		}
	},
	"Trim": func(ms *modelState, l keyspace.List, e *entry) {
		start, stop := ms.drawIndex(), ms.drawIndex()
		if removed, err := l.Trim(start, stop); ms.checkWrite(err) {
			kept := sliceRange(e.list, start, stop)
			requireEqual(ms, len(e.list)-len(kept), removed)
			e.list = kept
		}
	},
	"Range": func(ms *modelState, l keyspace.List, e *entry) {
		start, stop := ms.drawIndex(), ms.drawIndex()
		if values, err := l.Range(start, stop); ms.checkRead(err) {
			requireEqualSlices(ms, sliceRange(e.list, start, stop), values)
		}
	},
	"Index": func(ms *modelState, l keyspace.List, e *entry) {
		value := ms.drawText()
		if i, ok, err := l.Index(value); ms.checkRead(err) {
			requireEqual(ms, firstItem(e.findIndexes(value)), newOptional(i, ok))
		}
	},
	"Indexes": func(ms *modelState, l keyspace.List, e *entry) {
		value, search := ms.drawText(), object.Search{From: ms.drawEnd(), Skip: drawOneOf(ms, 0, 0, 1), Count: ms.drawCount(), Within: ms.drawCount()}
		if indexes, err := l.Indexes(value, search); ms.checkRead(err) {
			expected := slices.DeleteFunc(orderFrom(search.From, e.findIndexes(value)), func(i int) bool {
				if search.From == object.Back {
					i = len(e.list) - 1 - i
				}
				return search.Within > 0 && i >= search.Within
			})
			requireEqualSlices(ms, takeFirst(sliceRange(expected, search.Skip, -1), cmp.Or(search.Count, math.MaxInt)), indexes)
		}
	},
	"All and Backward": func(ms *modelState, l keyspace.List, e *entry) {
		forward, err := collectSeq(l.All())
		if backward, backwardErr := collectSeq(l.Backward()); ms.checkRead(err) && ms.checkRead(backwardErr) {
			requireEqualSlices(ms, e.list, forward)
			requireEqualSlices(ms, e.list, reversed(backward))
		}
	},
}
