package model_test

import (
	"maps"
	"slices"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func toField(name string, m member) object.Field { return object.Field{Name: name, Value: m.value} }

func (e *entry) getField(name string) object.Optional[string] {
	return newOptional(e.members[name].value, e.has(name))
}

func (e *entry) setFields(x expiry, pairs ...string) (added int) {
	before := len(e.members)
	for pair := range slices.Chunk(pairs, 2) {
		e.members[pair[0]] = member{value: pair[1], deadline: x.deadlineAfterReplace(e.members[pair[0]].deadline)}
	}
	return len(e.members) - before
}

// checkFieldIncr runs check, one of the increment checks for strings, on a hash field.
func checkFieldIncr[N any](ms *modelState, e *entry, check func(*modelState, *object.Optional[string], func(N) (N, error)),
	incr func(string, N) (N, error),
) {
	name := ms.drawName(e)
	text := e.getField(name)
	if check(ms, &text, func(delta N) (N, error) { return incr(name, delta) }); text.OK {
		e.setFields(expiry{keepsTTL: true}, name, text.Value)
	}
}

var hashCalls = withCollectionCalls(toField, map[string]func(*modelState, keyspace.Hash, *entry){
	"Set": func(ms *modelState, h keyspace.Hash, e *entry) {
		name, value := ms.drawName(e), ms.drawText()
		if added, err := h.Set(name, value); ms.checkWrite(err) {
			requireEqual(ms, e.setFields(expiry{}, name, value) == 1, added)
		}
	},
	"SetEach": func(ms *modelState, h keyspace.Hash, e *entry) {
		pairs := ms.drawPairs(ms.drawNames(e))
		if added, err := h.SetEach(pairs...); ms.checkWrite(err) {
			requireEqual(ms, e.setFields(expiry{}, pairs...), added)
		}
	},
	"SetEach with shared names": func(ms *modelState, _ keyspace.Hash, _ *entry) {
		names := ms.formatNames(drawOneOf(ms, 1, 2, 3, 4, 8, 9, 30, 64, 65))
		for _, key := range allKeys[2:4] {
			ms.expectedErrors, ms.mayHaveWritten = nil, true
			ms.Delete(key)
			delete(ms.pinned, key)
			ms.storeEntry(key, newEntry(object.TypeHash))
			pairs := ms.drawPairs(names)
			if added, err := ms.Hash(key).SetEach(pairs...); ms.checkWrite(err) {
				requireEqual(ms, ms.keys[key].setFields(expiry{}, pairs...), added)
			}
		}
	},
	"Import": importHash,
	"SetIfAbsent": func(ms *modelState, h keyspace.Hash, e *entry) {
		name, value := ms.drawName(e), ms.drawText()
		if added, err := h.SetIfAbsent(name, value); ms.checkWrite(err) {
			if requireEqual(ms, !e.has(name), added); added {
				e.setFields(expiry{}, name, value)
			}
		}
	},
	"RandomField": func(ms *modelState, h keyspace.Hash, e *entry) {
		if name, ok, err := h.RandomField(); ms.checkRead(err) {
			requireEqual(ms, e.exists(), ok)
			requireEqual(ms, ok, e.has(name))
		}
	},
	"Get": func(ms *modelState, h keyspace.Hash, e *entry) {
		name := ms.drawName(e)
		if value, ok, err := h.Get(name); ms.checkRead(err) {
			requireEqual(ms, e.getField(name), newOptional(value, ok))
		}
	},
	"AppendValue": func(ms *modelState, h keyspace.Hash, e *entry) {
		name := ms.drawName(e)
		if value, ok, err := h.AppendValue([]byte(">"), name); ms.checkRead(err) {
			requireEqual(ms, newOptional(">"+e.getField(name).Value, e.has(name)), newOptional(string(value), ok))
		}
	},
	"GetEach": func(ms *modelState, h keyspace.Hash, e *entry) {
		names := ms.drawNames(e)
		if values, err := h.GetEach(names...); ms.checkRead(err) {
			requireEqualSlices(ms, mapSlice(names, e.getField), values)
		}
	},
	"ValueLen": func(ms *modelState, h keyspace.Hash, e *entry) {
		name := ms.drawName(e)
		if n, err := h.ValueLen(name); ms.checkRead(err) {
			requireEqual(ms, len(e.getField(name).Value), n)
		}
	},
	"Take": func(ms *modelState, h keyspace.Hash, e *entry) {
		names := ms.drawNames(e)
		if values, err := h.Take(names...); ms.checkWrite(err) {
			requireEqualSlices(ms, mapSlice(names, func(name string) object.Optional[string] {
				defer e.remove(name)
				return e.getField(name)
			}), values)
		}
	},
	"IncrBy": func(ms *modelState, h keyspace.Hash, e *entry) { checkFieldIncr(ms, e, checkIncrBy, h.IncrBy) },
	"IncrByFloat": func(ms *modelState, h keyspace.Hash, e *entry) {
		checkFieldIncr(ms, e, checkIncrByFloat, h.IncrByFloat)
	},
	"IncrByDecimal": func(ms *modelState, h keyspace.Hash, e *entry) {
		checkFieldIncr(ms, e, checkIncrByDecimal, h.IncrByDecimal)
	},
	"GetAll": func(ms *modelState, h keyspace.Hash, e *entry) {
		if all, err := h.GetAll(); ms.checkRead(err) && !maps.EqualFunc(e.members, all, func(m member, value string) bool { return m.value == value }) {
			ms.fail(e.members, all)
		}
	},
	"Entries": func(ms *modelState, h keyspace.Hash, e *entry) {
		if entries, err := h.Entries(); ms.checkRead(err) {
			requireSameElements(ms, mapSlice(e.names(), func(name string) object.Field { return toField(name, e.members[name]) }), entries)
		}
	},
	"Fields and Values": func(ms *modelState, h keyspace.Hash, e *entry) {
		names, err := h.Fields()
		if values, valuesErr := h.Values(); ms.checkRead(err) && ms.checkRead(valuesErr) {
			requireSameElements(ms, e.names(), names)
			requireEqualSlices(ms, mapSlice(names, func(name string) string { return e.members[name].value }), values)
		}
	},
})

var fieldExpiryCalls = withExpiryCalls(map[string]func(*modelState, keyspace.Hash, *entry){
	"GetEx": func(ms *modelState, h keyspace.Hash, e *entry) {
		x, names := ms.drawFieldExpiry(), ms.drawNames(e)
		ms.expectErrorIf(len(names) == 0, object.ErrArgument)
		ms.expectErrorIf(x.hasNonPositiveTTL, object.ErrExpiry)
		if values, err := h.GetEx(x.Expiry, names...); ms.checkWrite(err) {
			requireEqualSlices(ms, mapSlice(names, func(name string) object.Optional[string] {
				value := e.getField(name)
				if value.OK {
					ms.applyFieldDeadline(e, name, x.deadlineAfterUpdate(e.members[name].deadline))
				}
				return value
			}), values)
		}
	},
	"SetEx": func(ms *modelState, h keyspace.Hash, e *entry) {
		x, when, names := ms.drawFieldExpiry(), ms.drawPresenceCondition(), ms.drawNames(e)
		pairs := ms.drawPairs(names)
		ms.expectErrorIf(len(names) == 0, object.ErrArgument)
		ms.expectErrorIf(x.hasNonPositiveTTL, object.ErrExpiry)
		if stored, err := h.SetEx(x.Expiry, when.When, pairs...); ms.checkWrite(err) {
			if requireEqual(ms, !slices.Contains(mapSlice(mapSlice(names, e.has), when.allows), false), stored); stored {
				e.setFields(x, pairs...)
			}
		}
	},
})
