package model_test

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// An entry is the model of one key.
type entry struct {
	kind     object.Type
	deadline int64 // in Unix milliseconds, or zero
	text     object.Optional[string]
	list     []string
	members  map[string]member // of a hash, set or sorted set
}

type member struct {
	value    string
	score    float64
	deadline int64
}

func newEntry(t object.Type) *entry { return &entry{kind: t, members: map[string]member{}} }

func (e *entry) exists() bool { return e.text.OK || len(e.list)+len(e.members) > 0 }

func (e *entry) has(name string) bool {
	_, ok := e.members[name]
	return ok
}

func (e *entry) names() []string { return slices.Collect(maps.Keys(e.members)) }

func (e *entry) remove(names ...string) (removed int) {
	before := len(e.members)
	for _, name := range names {
		delete(e.members, name)
	}
	return before - len(e.members)
}

func (e *entry) clone() *entry {
	return &entry{e.kind, e.deadline, e.text, slices.Clone(e.list), maps.Clone(e.members)}
}

func (e *entry) equal(other *entry) bool {
	return e.kind == other.kind && e.deadline == other.deadline && e.text == other.text &&
		slices.Equal(e.list, other.list) && maps.Equal(e.members, other.members)
}

// A modelState holds a keyspace and its model.
type modelState struct {
	keyspace.Scope // the DB's, or that of the Atomic that is running
	*rand.Rand
	t          *rapid.T
	db         *keyspace.DB
	thresholds object.Thresholds
	clock      atomic.Int64

	integerScores bool // nearly all scores are integers

	keys            map[string]*entry
	pinned          map[string]bool
	now             int64 // lags the clock within an Atomic
	inAtomic        bool
	hasDeclaredKeys bool // in an Atomic that is not AtomicAll

	// The remaining fields describe the current step.
	callText       string
	key            string
	usedKeys       []string
	expectedErrors []error // the call must fail with one of these
	mayHaveWritten bool    // the call was one that may change a key
}

func newModelState(t *rapid.T, thresholds object.Thresholds, seed uint64) *modelState {
	ms := &modelState{t: t, thresholds: thresholds, keys: map[string]*entry{}, now: 1_800_000_000_000, integerScores: seed%3 == 0}
	ms.pinned = map[string]bool{}
	ms.clock.Store(ms.now)
	db, err := keyspace.New(keyspace.Options{
		Thresholds: thresholds, Seed: seed, Now: func() time.Time { return time.UnixMilli(ms.clock.Load()) },
	})
	require.NoError(t, err)
	ms.db, ms.Scope = db, db.Scope
	return ms
}

// getEntry returns a key's model, which is empty if the key is missing or its type is not t. A
// different type expects ErrWrongType, unless t is TypeNone.
func (ms *modelState) getEntry(key string, t object.Type) *entry {
	ms.usedKeys = append(ms.usedKeys, key)
	e := ms.keys[key]
	switch {
	case e == nil || !e.exists() && e.kind != t && t != object.TypeNone:
		e = newEntry(t)
		ms.keys[key] = e
	case t != object.TypeNone && e.kind != t:
		ms.expectErrorIf(true, keyspace.ErrWrongType)
		e = newEntry(t)
	}
	return e
}

// peekEntry returns a key's model if it holds type t, and an empty one otherwise.
func (ms *modelState) peekEntry(key string, t object.Type) *entry {
	if e := ms.keys[key]; e != nil && e.kind == t {
		return e
	}
	return newEntry(t)
}

// allowAnyType clears the expected ErrWrongType, for a call that overwrites its key.
func (ms *modelState) allowAnyType() { ms.expectedErrors = nil }

// storeEntry replaces a key's model.
func (ms *modelState) storeEntry(key string, e *entry) {
	ms.keys[key], ms.usedKeys = e, append(ms.usedKeys, key)
}

// removeExpired removes expired members, and keys that are empty or expired.
func (ms *modelState) removeExpired() {
	maps.DeleteFunc(ms.keys, func(_ string, e *entry) bool {
		maps.DeleteFunc(e.members, func(_ string, m member) bool { return ms.isExpired(m.deadline) })
		return !e.exists() || ms.isExpired(e.deadline)
	})
	ms.dropPins()
}

func (ms *modelState) isExpired(deadline int64) bool { return deadline != 0 && deadline <= ms.now }

func (ms *modelState) expectErrorIf(isExpected bool, err error) {
	if isExpected {
		ms.expectedErrors = append(ms.expectedErrors, err)
	}
}

// checkRead requires err to match one of expectedErrors, or to be nil if there are none. It reports
// whether err is nil.
func (ms *modelState) checkRead(err error) bool {
	ms.t.Helper()
	expected := slices.ContainsFunc(ms.expectedErrors, func(expectedErr error) bool { return errors.Is(err, expectedErr) })
	if !expected && (err != nil || len(ms.expectedErrors) > 0) {
		ms.fail(ms.expectedErrors, err)
	}
	return err == nil
}

// checkWrite is checkRead for a call that may change a key.
func (ms *modelState) checkWrite(err error) bool {
	ms.t.Helper()
	ms.mayHaveWritten = ms.mayHaveWritten || err == nil
	return ms.checkRead(err)
}

func (ms *modelState) fail(expected, actual any) {
	ms.t.Helper()
	ms.t.Fatalf("%s\nexpected %.600s\n  actual %.600s", ms.callText, fmt.Sprintf("%+.80v", expected), fmt.Sprintf("%+.80v", actual))
}

func requireEqual[T comparable](ms *modelState, expected, actual T) {
	ms.t.Helper()
	if expected != actual {
		ms.fail(expected, actual)
	}
}

func requireEqualSlices[T comparable](ms *modelState, expected, actual []T) {
	ms.t.Helper()
	if !slices.Equal(expected, actual) {
		ms.fail(expected, actual)
	}
}

func requireSameElements[T comparable](ms *modelState, expected, actual []T) {
	ms.t.Helper()
	requireEqual(ms, len(expected), len(actual))
	requireSubset(ms, expected, actual)
}

// requireSubset requires actual to be a sub-multiset of all.
func requireSubset[T comparable](ms *modelState, all, actual []T) {
	ms.t.Helper()
	remaining := make(map[T]int, len(all))
	for _, item := range all {
		remaining[item]++
	}
	for _, item := range actual {
		if remaining[item]--; remaining[item] < 0 {
			ms.fail(all, item)
		}
	}
}

// verifyKey compares a key's whole value and metadata with the model.
func (ms *modelState) verifyKey(key string) {
	e := cmp.Or(ms.keys[key], newEntry(object.TypeNone))
	ms.callText, ms.expectedErrors = "reading back "+key, nil
	requireEqual(ms, e.kind, ms.Key(key).Type())
	marks, _ := ms.Key(key).Marks()
	requireEqual(ms, ms.pinned[key], marks == keyspace.Pinned)
	usage, _ := ms.Key(key).Memory()
	ms.checkLayout(e.kind, usage.Layout)
	deadline, _ := ms.Key(key).Deadline()
	requireEqual(ms, deadlineToTime(e.deadline), deadline)
	switch e.kind {
	case object.TypeString:
		stringCalls["Get"](ms, ms.Str(key), e)
	case object.TypeHash:
		hashCalls["Entries"](ms, ms.Hash(key), e)
		verifyDeadlines(ms, ms.Hash(key), e, e.names())
	case object.TypeList:
		values, err := ms.List(key).Range(0, -1)
		ms.checkRead(err)
		requireEqualSlices(ms, e.list, values)
	case object.TypeSet:
		setCalls["Members"](ms, ms.Set(key), e)
		verifyDeadlines(ms, ms.Set(key), e, e.names())
	case object.TypeZSet:
		entries, err := ms.ZSet(key).Range(object.Range{})
		ms.checkRead(err)
		requireEqualSlices(ms, e.sortByScore(), entries)
		verifyDeadlines(ms, ms.ZSet(key), e, e.names())
	}
}

func deadlineToTime(deadline int64) time.Time {
	if deadline == 0 {
		return time.Time{}
	}
	return time.UnixMilli(deadline)
}

func newOptional[T any](value T, ok bool) object.Optional[T] {
	return object.Optional[T]{Value: value, OK: ok}
}

func mapSlice[T, R any](items []T, fn func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = fn(item)
	}
	return results
}

func reversed[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

// orderFrom returns a copy of items, reversed if end is object.Back.
func orderFrom[T any](end object.End, items []T) []T {
	if end == object.Back {
		return reversed(items)
	}
	return slices.Clone(items)
}

func takeFirst[T any](items []T, n int) []T { return items[:min(max(n, 0), len(items))] }

func firstItem[T any](items []T) (item object.Optional[T]) {
	if len(items) > 0 {
		return object.Some(items[0])
	}
	return item
}

// sliceRange returns the items from index start to stop, inclusive. A negative index counts from the end.
func sliceRange[T any](items []T, start, stop int) (picked []T) {
	for i, item := range items {
		if fromEnd := i - len(items); (start >= 0 && i >= start || start < 0 && fromEnd >= start) &&
			(stop >= 0 && i <= stop || stop < 0 && fromEnd <= stop) {
			picked = append(picked, item)
		}
	}
	return picked
}

func collectSeq[T any](seq iter.Seq2[T, error]) (items []T, err error) {
	for item, err := range seq {
		if err != nil {
			return items, err
		}
		items = append(items, item)
	}
	return items, nil
}
