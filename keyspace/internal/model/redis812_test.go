package model_test

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// The models of the commands of Redis 8.10 and 8.12, except those in move_test.go.

func countSets(includes setOperation, call func(keyspace.Set, int, ...string) (int, error)) func(*modelState, keyspace.Set, *entry) {
	return func(ms *modelState, s keyspace.Set, _ *entry) {
		countCombined(ms, includes, ms.getSets, object.TypeSet, func(limit int, others ...string) (int, error) { return call(s, limit, others...) })
	}
}

func estimateUnionLen(ms *modelState, s keyspace.Set, _ *entry) {
	others, limit, sketch := ms.drawKeys(object.TypeSet), ms.drawCount(), object.NewString(nil).HyperLogLog()
	names := setOperation(inUnion).apply(append(ms.getSets(ms.key), ms.getSets(others...)...)).names()
	if n, err := s.EstimateUnionLen(limit, others...); ms.checkRead(err) {
		_, err := sketch.Add(names...)
		expected, countErr := sketch.Count()
		ms.checkRead(cmp.Or(err, countErr))
		requireEqual(ms, min(int(expected), cmp.Or(limit, math.MaxInt)), n)
	}
}

func importHash(ms *modelState, h keyspace.Hash, _ *entry) {
	expected := newEntry(object.TypeHash)
	var names, values []string
	for _, name := range append(ms.drawNames(expected), "f") {
		if !expected.has(name) {
			names, values = append(names, name), append(values, name)
			if len(values) < 5 {
				values[len(values)-1] = ms.drawText()
			}
			expected.members[name] = member{value: values[len(values)-1]}
		}
	}
	if ms.chanceOneIn(20) {
		ms.expectErrorIf(true, object.ErrArgument)
		values = values[1:]
	}
	fieldset, err := object.NewFieldset(names...)
	if ms.checkWrite(cmp.Or(err, h.Import(fieldset, values...))) {
		ms.storeEntry(ms.key, expected)
		slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
		fields, err := h.Fields()
		ms.checkRead(err)
		requireEqualSlices(ms, names, fields)
	}
}

func listBitOffsets(ms *modelState, _ keyspace.Str, e *entry) {
	bit, count, inBits, start, stop := drawOneOf(ms, false, true), ms.drawCount(), drawOneOf(ms, false, true), ms.drawIndex(), ms.drawIndex()
	r, unit := object.ByByte(int64(start), int64(stop)), 8
	if inBits {
		r, unit = object.ByBit(int64(start), int64(stop)), 1
	}
	text, length := e.text.Value, 8*len(e.text.Value)/unit
	resolveIndex := func(index int) int {
		if index < 0 {
			return max(index+length, 0)
		}
		return index
	}
	var expected []int64
	for i := resolveIndex(start); i < length && i <= resolveIndex(stop) && len(expected) < count && (start >= 0 || start <= stop); i++ {
		for offset := i * unit; offset < (i+1)*unit; offset++ {
			if text[offset/8]<<(offset%8) >= 0x80 == bit {
				expected = append(expected, int64(offset))
			}
		}
	}
	if offsets, err := ms.Bitmap(ms.key).Offsets(bit, r, count); ms.checkRead(err) {
		requireEqualSlices(ms, expected, offsets)
	}
}

func setPinned(ms *modelState, k keyspace.Key, e *entry) {
	isPinned := drawOneOf(ms, true, true, false)
	ms.expectErrorIf(!e.exists(), keyspace.ErrNoKey)
	if changed, err := k.SetPinned(isPinned); ms.checkRead(err) {
		requireEqual(ms, ms.pinned[ms.key] != isPinned, changed)
		ms.pinned[ms.key] = isPinned
	}
}

// dropPins unpins deleted keys.
func (ms *modelState) dropPins() {
	maps.DeleteFunc(ms.pinned, func(key string, _ bool) bool { return ms.keys[key] == nil })
}
