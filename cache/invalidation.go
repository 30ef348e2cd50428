package cache

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/minium/minium/internal/cacheformat"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/keyspace"
)

// An invalidation is a call of Clear, DeletePrefix or DeleteTag. It deletes nothing
// itself: while it is pending, reads treat the older entries that match it as missing. A
// sweep deletes those and then retires it, so a cache at rest stores and checks nothing.
//
// Invalidations form a log in the order of their generations. A load references the one
// that was the latest when it began, and so finds those that came later even if they have
// been retired. The garbage collector frees the rest.
type invalidation struct {
	generation uint64
	kind       invalidationKind
	text       string // the prefix or the tag
	next       atomic.Pointer[invalidation]
	// writerCount is the number of writes in progress that know of no later invalidation. A
	// sweep for the next one must begin after they end, or it might miss their entries.
	writerCount atomic.Int64
}

type invalidationKind byte

const (
	matchesNothing invalidationKind = 0
	byPrefix       invalidationKind = 'p'
	byTag          invalidationKind = 't'
)

// An invalidator has the invalidations of one prefix of one DB. Its caches share it.
type invalidator struct {
	db      *keyspace.DB
	store   *store.Store
	prefix  string
	restore sync.Once

	latest atomic.Pointer[invalidation]
	// pending is nil if every invalidation has been retired. A reader must load it before it
	// reads an entry, which a sweep may delete meanwhile.
	pending atomic.Pointer[invalidationIndex]

	mu               sync.RWMutex  // guards the rest, the contents of pending, and appending to the log
	retired          *invalidation // the last that is not pending
	pendingCount     int64
	isSweepScheduled bool
	sweptAt          time.Duration // by [clock.Monotonic]
	sweepPause       time.Duration // zero before the first sweep
}

// An invalidationIndex has the latest generation of each pending prefix and tag.
type invalidationIndex struct {
	byPrefix, byTag     map[string]uint64
	prefixLengths       []int // distinct
	latestTagGeneration uint64
}

type invalidatorKey struct {
	db     weak.Pointer[keyspace.DB]
	prefix string
}

// invalidators maps an invalidatorKey to a weak pointer. An invalidator is reachable from
// its caches, and from its timer while a sweep is due.
var invalidators sync.Map

func getInvalidator(db *keyspace.DB, st *store.Store, prefix string) *invalidator {
	// Entries in a snapshot have the generations of other processes. A random start keeps
	// those out of this one's range without storing a counter, or trusting the clock.
	created := &invalidator{db: db, store: st, prefix: prefix, retired: &invalidation{generation: 1 + rand.Uint64N(1<<62)}}
	created.latest.Store(created.retired)
	key, pointer := invalidatorKey{weak.Make(db), prefix}, weak.Make(created)
	runtime.AddCleanup(created, func(key invalidatorKey) { invalidators.CompareAndDelete(key, pointer) }, key)
	defer runtime.KeepAlive(created)
	for {
		actual, _ := invalidators.LoadOrStore(key, pointer)
		if v := actual.(weak.Pointer[invalidator]).Value(); v != nil {
			v.restore.Do(v.restorePending)
			return v
		}
		invalidators.CompareAndDelete(key, actual)
	}
}

func (v *invalidator) invalidate(kind invalidationKind, text string) {
	v.mu.Lock()
	previous := v.latest.Load()
	previous.writerCount.Add(1) // so that it is not retired before it is saved
	added := &invalidation{generation: previous.generation + 1, kind: kind, text: strings.Clone(text)}
	v.appendLocked(added)
	v.mu.Unlock()

	defer v.scheduleSweep()
	defer previous.endWrite()
	if v.savePending(added) != nil { // a snapshot would lack it, so it must lack the entries too
		v.deleteInvalidEntries()
	}
}

func (v *invalidator) appendLocked(added *invalidation) {
	if v.pending.Load() == nil {
		v.pending.Store(newInvalidationIndex())
	}
	v.pending.Load().add(added)
	v.pendingCount++
	v.latest.Load().next.Store(added)
	v.latest.Store(added)
}

// beginWrite returns the latest invalidation, whose endWrite must follow the write.
func (v *invalidator) beginWrite() *invalidation {
	for {
		latest := v.latest.Load()
		latest.writerCount.Add(1)
		if v.latest.Load() == latest {
			return latest
		}
		latest.endWrite()
	}
}

func (i *invalidation) endWrite() { i.writerCount.Add(-1) }

// getStamp returns the generation to store in an entry that is newer than latest. An entry
// without one is older than every invalidation, which is right if none is pending.
func (v *invalidator) getStamp(latest *invalidation) uint64 {
	if v.pending.Load() == nil {
		return 0
	}
	return latest.generation
}

// isInvalidatedBetween reports whether an invalidation after since, up to and including
// until, matches the loaded entry e.
func (v *invalidator) isInvalidatedBetween(since, until *invalidation, name string, e entry) bool {
	if since.generation >= until.generation {
		return false
	}
	header, _, body := e.split()
	for i := since; i != until; {
		i = i.next.Load()
		switch {
		case i.kind == byPrefix && strings.HasPrefix(name[len(v.prefix):], i.text):
			return true
		case i.kind == byTag && body != cacheformat.Miss && (!header.HasTags || header.Tags.Contains(i.text)):
			return true
		}
	}
	return false
}

// filterEntry returns e, which was read after pending was loaded, unless it is invalid. It
// then deletes it, and returns a copy of any valid entry that has replaced it.
func (v *invalidator) filterEntry(pending *invalidationIndex, name string, e entry) (_ entry, exists bool) {
	if !v.matchesPending(pending, name, e) {
		return e, true
	}
	v.store.DeleteStringIf(name, func(text string, marks store.Marks) bool {
		exists = !v.isInvalid(name, entry(text), marks)
		if exists {
			e = entry(strings.Clone(text))
		}
		return !exists
	})
	return e, exists
}

// isInvalid must be called under the key's lock.
func (v *invalidator) isInvalid(name string, e entry, marks store.Marks) bool {
	pending := v.pending.Load()
	return pending != nil && (v.prefix != "" || marks&store.Evictable != 0) && v.matchesPending(pending, name, e)
}

func (v *invalidator) matchesPending(pending *invalidationIndex, name string, e entry) bool {
	header, _, body := e.split()
	switch latest := v.latest.Load().generation; {
	case header.Generation == latest:
		return false
	case header.Generation > latest: // of another process
		header.Generation = 0
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	return pending.findPrefixGeneration(name[len(v.prefix):]) > header.Generation ||
		body != cacheformat.Miss && pending.findTagGeneration(&header) > header.Generation
}

func newInvalidationIndex() *invalidationIndex {
	return &invalidationIndex{byPrefix: map[string]uint64{}, byTag: map[string]uint64{}}
}

func (x *invalidationIndex) add(i *invalidation) {
	switch i.kind {
	case byPrefix:
		x.byPrefix[i.text] = i.generation
		if !slices.Contains(x.prefixLengths, len(i.text)) {
			x.prefixLengths = append(x.prefixLengths, len(i.text))
		}
	case byTag:
		x.byTag[i.text], x.latestTagGeneration = i.generation, i.generation
	}
}

// findPrefixGeneration returns the latest generation of a prefix of key, or zero.
func (x *invalidationIndex) findPrefixGeneration(key string) (generation uint64) {
	for _, length := range x.prefixLengths {
		if length <= len(key) {
			generation = max(generation, x.byPrefix[key[:length]])
		}
	}
	return generation
}

// findTagGeneration returns the latest generation of a tag that a value may have, or zero.
func (x *invalidationIndex) findTagGeneration(header *cacheformat.Header) (generation uint64) {
	if !header.HasTags {
		return x.latestTagGeneration
	}
	for tag := range header.Tags.All() {
		generation = max(generation, x.byTag[tag])
	}
	return generation
}
