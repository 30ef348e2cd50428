package cache

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/store/clock"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

const (
	// pendingKeyPrefix precedes a cache's prefix in the name of the pinned set that has its
	// pending invalidations, so that a snapshot has them whenever it has their entries.
	pendingKeyPrefix = "minium:cache:invalidations:"

	// A sweep scans the whole keyspace. The pause after it, a multiple of its duration, keeps
	// frequent invalidations to a tenth of one core.
	sweepPauseFactor = 9
	minSweepPause    = 10 * time.Millisecond
	sweepStepKeys    = 1024
)

// formatMember returns the member of the pending set: the generation in hexadecimal, the
// kind and the text, as in "1f3a:t:author:7".
func (i *invalidation) formatMember() string {
	return fmt.Sprintf("%x:%c:%s", i.generation, i.kind, i.text)
}

// parseMember returns nil unless formatMember could have written member.
func parseMember(member string) *invalidation {
	fields := strings.SplitN(member, ":", 3)
	if len(fields) < 3 || fields[1] != string(byPrefix) && fields[1] != string(byTag) {
		return nil
	}
	generation, err := strconv.ParseUint(fields[0], 16, 63)
	if err != nil || generation == 0 {
		return nil
	}
	return &invalidation{generation: generation, kind: invalidationKind(fields[1][0]), text: fields[2]}
}

func (v *invalidator) savePending(added *invalidation) error {
	key := pendingKeyPrefix + v.prefix
	return v.db.Atomic([]string{key}, func(tx *keyspace.Tx) error {
		_, err := tx.Set(key).Add(added.formatMember())
		if err == nil {
			tx.Key(key).Pin()
		}
		return err
	})
}

// restorePending resumes the invalidations that a snapshot has brought.
func (v *invalidator) restorePending() {
	key := pendingKeyPrefix + v.prefix
	if v.store.Scope().Stat(key, store.Inspects).Type != object.TypeSet {
		return
	}
	members, _ := v.db.Set(key).Members() // it fails only if the key has just been replaced
	var restored []*invalidation
	for _, member := range members {
		if i := parseMember(member); i != nil {
			restored = append(restored, i)
		}
	}
	if len(restored) == 0 {
		return
	}
	slices.SortFunc(restored, func(a, b *invalidation) int { return cmp.Compare(a.generation, b.generation) })
	// Entries may have the generations of calls that had not returned at the time of the snapshot.
	const maxUnsavedCount = 1 << 20
	restored = append(restored, &invalidation{generation: restored[len(restored)-1].generation + maxUnsavedCount, kind: matchesNothing})
	v.mu.Lock()
	for _, i := range restored {
		v.appendLocked(i)
	}
	v.mu.Unlock()
	v.scheduleSweep()
}

func (v *invalidator) scheduleSweep() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.isSweepScheduled && v.pendingCount > 0 {
		v.isSweepScheduled = true
		time.AfterFunc(min(v.sweepPause, v.sweepPause-(clock.Monotonic()-v.sweptAt)), v.sweep)
	}
}

// sweep deletes the entries that are invalid, and retires the invalidations that it has completed.
func (v *invalidator) sweep() {
	startedAt := clock.Monotonic()
	if completed := v.listSweepable(); len(completed) > 0 {
		v.deleteInvalidEntries()
		v.retire(completed)
	}
	v.mu.Lock()
	v.sweptAt, v.isSweepScheduled = clock.Monotonic(), false
	v.sweepPause = max(sweepPauseFactor*(v.sweptAt-startedAt), minSweepPause)
	v.mu.Unlock()
	v.scheduleSweep()
}

// listSweepable returns the oldest pending invalidations, as far as no write in progress
// can add an entry that they match.
func (v *invalidator) listSweepable() (sweepable []*invalidation) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for i := v.retired; i.writerCount.Load() == 0 && i.next.Load() != nil; {
		i = i.next.Load()
		sweepable = append(sweepable, i)
	}
	return sweepable
}

// deleteInvalidEntries blocks no other caller for longer than a step of a scan. O(keys).
func (v *invalidator) deleteInvalidEntries() {
	for cursor, hasMore := uint64(0), true; hasMore; hasMore = cursor != 0 {
		var names []string
		names, cursor = v.store.Scope().Scan(cursor, sweepStepKeys, object.TypeString, 0, v.mayBeInvalid)
		for _, name := range names {
			v.store.DeleteStringIf(name, func(text string, marks store.Marks) bool { return v.isInvalid(name, entry(text), marks) })
		}
	}
}

// mayBeInvalid depends on the name alone.
func (v *invalidator) mayBeInvalid(name string) bool {
	key, hasPrefix := strings.CutPrefix(name, v.prefix)
	if !hasPrefix {
		return false
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	pending := v.pending.Load()
	return pending != nil && (pending.latestTagGeneration != 0 || pending.findPrefixGeneration(key) != 0)
}

// retire replaces the index, because readers that have loaded the old one still need it.
func (v *invalidator) retire(completed []*invalidation) {
	for _, i := range completed {
		// A member that stays only causes another sweep after a restart.
		_, _ = v.db.Set(pendingKeyPrefix + v.prefix).Remove(i.formatMember())
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.retired = completed[len(completed)-1]
	var remaining *invalidationIndex
	v.pendingCount -= int64(len(completed))
	if v.pendingCount > 0 {
		remaining = newInvalidationIndex()
		for i := v.retired.next.Load(); i != nil; i = i.next.Load() {
			remaining.add(i)
		}
	}
	v.pending.Store(remaining)
}
