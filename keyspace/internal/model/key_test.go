package model_test

import (
	"slices"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func (e *entry) len() int { return len(e.text.Value) + len(e.list) + len(e.members) }

func (e *entry) payloadBytes() (payload int) {
	for _, element := range e.list {
		payload += len(element)
	}
	for name, m := range e.members {
		payload += len(name) + len(m.value)
	}
	if e.kind == object.TypeZSet {
		payload += 8 * len(e.members)
	}
	return payload + len(e.text.Value)
}

// encodings lists each type's encodings, the non-compact one first.
var encodings = map[object.Type][]object.Encoding{
	object.TypeNone:   {""},
	object.TypeString: {object.EncodingRaw, object.EncodingEmbstr, object.EncodingInt},
	object.TypeHash:   {object.EncodingHashtable, object.EncodingListpack, object.EncodingListpackEx, object.EncodingTemplateListpack},
	object.TypeList:   {object.EncodingQuicklist, object.EncodingListpack},
	object.TypeSet:    {object.EncodingHashtable, object.EncodingListpack, object.EncodingListpackEx, object.EncodingIntset},
	object.TypeZSet:   {object.EncodingSkiplist, object.EncodingListpack, object.EncodingListpackEx},
}

// mayBeCompact reports whether a value has few enough elements for a compact encoding.
func (ms *modelState) mayBeCompact(e *entry) bool {
	limits := ms.db.Factory().Thresholds()
	maxLength := map[object.Type]int{
		object.TypeString: limits.StringValue, object.TypeHash: limits.HashEntries, object.TypeList: limits.ListEntries,
		object.TypeSet: max(limits.SetEntries, limits.IntsetEntries), object.TypeZSet: limits.ZSetEntries,
	}[e.kind]
	return maxLength == 0 || e.len() <= maxLength
}

func checkExpire(ms *modelState, e *entry, when condition, x expiry, done bool) {
	next := x.deadlineAfterUpdate(e.deadline)
	if requireEqual(ms, e.exists() && when.allowsDeadline(e.deadline, next), done); done {
		e.deadline, ms.mayHaveWritten = next, true
	}
}

func checkRename(ms *modelState, e *entry, when condition, rename func(to string) (bool, error)) {
	to := ms.drawKey(e.kind)
	allowed := when.allows(ms.getEntry(to, object.TypeNone).exists())
	ms.expectErrorIf(!e.exists(), keyspace.ErrNoKey)
	if renamed, err := rename(to); ms.checkWrite(err) {
		if requireEqual(ms, allowed, renamed); renamed {
			delete(ms.keys, ms.key)
			ms.storeEntry(to, e)
			ms.pinned[to] = ms.pinned[ms.key]
		}
	}
}

var keyCalls = map[string]func(*modelState, keyspace.Key, *entry){
	"Exists, Touch and Type": func(ms *modelState, k keyspace.Key, e *entry) {
		requireEqual(ms, e.exists(), k.Exists())
		requireEqual(ms, e.exists(), k.Touch())
		requireEqual(ms, e.kind, k.Type())
	},
	"SetPinned": setPinned,
	"Delete": func(ms *modelState, k keyspace.Key, e *entry) {
		requireEqual(ms, e.exists(), k.Delete())
		delete(ms.keys, ms.key)
		ms.mayHaveWritten = true
	},
	"TTL and Deadline": func(ms *modelState, k keyspace.Key, e *entry) {
		requireEqual(ms, ms.computeTTL(e.deadline), newOptional(k.TTL()))
		requireEqual(ms, newOptional(deadlineToTime(e.deadline), e.exists()), newOptional(k.Deadline()))
	},
	"Expire": func(ms *modelState, k keyspace.Key, e *entry) {
		ttl := ms.drawTTL()
		checkExpire(ms, e, condition{}, ms.newRelativeExpiry(ttl), k.Expire(ttl))
	},
	"ExpireAt": func(ms *modelState, k keyspace.Key, e *entry) {
		deadline := ms.drawDeadline()
		checkExpire(ms, e, condition{}, expiry{deadline: deadline}, k.ExpireAt(time.UnixMilli(deadline)))
	},
	"Persist": func(ms *modelState, k keyspace.Key, e *entry) {
		checkExpire(ms, e, condition{object.IfPresent}, expiry{clearsTTL: true}, k.Persist())
	},
	"ExpireIf": func(ms *modelState, k keyspace.Key, e *entry) {
		x, when := ms.drawExpiry(), ms.drawCondition()
		if done, err := k.ExpireIf(x.Expiry, when.When); ms.checkRead(err) {
			checkExpire(ms, e, when, x, done)
		}
	},
	"Encoding and Memory": func(ms *modelState, k keyspace.Key, e *entry) {
		encoding, ok := k.Encoding()
		requireEqual(ms, e.exists(), ok)
		rank := slices.Index(encodings[e.kind], encoding)
		requireEqual(ms, true, rank == 0 || encoding == object.EncodingTemplateArray && e.kind == object.TypeHash || rank > 0 && ms.mayBeCompact(e))

		usage, ok := k.Memory()
		expected := object.Usage{Encoding: encoding, Elements: e.len(), Payload: int64(e.payloadBytes()), Bytes: usage.Bytes, Layout: usage.Layout}
		ms.checkLayout(e.kind, usage.Layout)
		if e.text.OK {
			expected.Elements = 1
		}
		requireEqual(ms, newOptional(expected, e.exists()), newOptional(usage, ok))
		requireEqual(ms, ok, usage.Bytes > int64(len(ms.key)))
	},
	"View and Adopt": func(ms *modelState, k keyspace.Key, e *entry) {
		var clone object.Value
		exists, err := k.View(func(value object.Value) error {
			clone = object.Clone(value)
			return nil
		})
		ms.checkRead(err)
		requireEqual(ms, e.exists(), exists)

		to, x, when := ms.drawKey(e.kind), ms.drawExpiry(), ms.drawPresenceCondition()
		target := ms.getEntry(to, object.TypeNone)
		ms.expectErrorIf(!exists, object.ErrArgument)
		if stored, err := ms.Key(to).Adopt(clone, x.Expiry, when.When); ms.checkWrite(err) {
			if requireEqual(ms, when.allows(target.exists()), stored); stored {
				ms.storeEntry(to, e.clone())
				ms.keys[to].deadline = x.deadlineAfterReplace(target.deadline)
			}
		}
	},
	"Rename": func(ms *modelState, k keyspace.Key, e *entry) {
		checkRename(ms, e, condition{}, func(to string) (bool, error) { return true, k.Rename(to) })
	},
	"RenameIf": func(ms *modelState, k keyspace.Key, e *entry) {
		when := ms.drawPresenceCondition()
		checkRename(ms, e, when, func(to string) (bool, error) { return k.RenameIf(to, when.When) })
	},
	"Copy": func(ms *modelState, k keyspace.Key, e *entry) {
		to, when := ms.drawKey(e.kind), ms.drawPresenceCondition()
		allowed := e.exists() && when.allows(ms.getEntry(to, object.TypeNone).exists())
		ms.expectErrorIf(to == ms.key, object.ErrArgument)
		if copied, err := k.Copy(to, when.When); ms.checkWrite(err) {
			if requireEqual(ms, allowed, copied); copied {
				ms.storeEntry(to, e.clone())
				ms.pinned[to] = ms.pinned[ms.key]
			}
		}
	},
	"Sort": func(ms *modelState, k keyspace.Key, e *entry) {
		options := ms.drawSortOptions(e)
		expected := ms.computeSort(e, options)
		if results, err := k.Sort(options); ms.checkRead(err) {
			if options.Unsorted && e.kind == object.TypeSet { // the order is then unspecified
				requireEqual(ms, len(expected), len(results))
			} else {
				requireEqualSlices(ms, expected, results)
			}
		}
	},
	"StoreSort": func(ms *modelState, _ keyspace.Key, e *entry) {
		to, options := ms.drawKey(object.TypeList), ms.drawSortOptions(e)
		expected := ms.computeSort(e, options)
		if n, err := ms.List(to).StoreSort(ms.key, options); ms.checkWrite(err) {
			requireEqual(ms, len(expected), n)
			ms.storeEntry(to, &entry{kind: object.TypeList, list: mapSlice(expected, func(result object.Optional[string]) string { return result.Value })})
		}
	},
}
