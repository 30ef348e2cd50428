package bench

import (
	"strings"
	"sync"

	"github.com/google/btree"

	"github.com/minium/minium/object"
)

// The baselines: what a Go programmer would write without minium.

// A lockedMap is a hash, or with empty values a set.
type lockedMap[V any] struct {
	mu      sync.RWMutex
	entries map[string]V
}

func newLockedMap[V any]() *lockedMap[V] { return &lockedMap[V]{entries: map[string]V{}} }

func (m *lockedMap[V]) set(key string, value V) {
	m.mu.Lock()
	m.entries[strings.Clone(key)] = value
	m.mu.Unlock()
}

func (m *lockedMap[V]) get(key string) (V, bool) {
	m.mu.RLock()
	value, ok := m.entries[key]
	m.mu.RUnlock()
	return value, ok
}

// getEach looks keys up under one lock, and returns what result makes of each.
func getEach[V, R any](m *lockedMap[V], keys []string, result func(V, bool) R) []R {
	results := make([]R, len(keys))
	m.mu.RLock()
	for i, key := range keys {
		value, ok := m.entries[key]
		results[i] = result(value, ok)
	}
	m.mu.RUnlock()
	return results
}

// A treeSet is a sorted set. Its map and its tree share one copy of each member.
type treeSet struct {
	scores map[string]float64
	order  *btree.BTreeG[object.Scored]
}

func newTreeSet() *treeSet {
	less := func(a, b object.Scored) bool { return a.Score < b.Score || a.Score == b.Score && a.Member < b.Member }
	return &treeSet{map[string]float64{}, btree.NewG(32, less)}
}

// update gives a member the score old*keep + delta.
func (s *treeSet) update(member string, keep, delta float64) {
	old, found := s.scores[member]
	entry := object.Scored{Member: member, Score: old}
	if found {
		entry, _ = s.order.Delete(entry)
	} else {
		entry.Member = strings.Clone(member)
	}
	entry.Score = old*keep + delta
	s.scores[entry.Member] = entry.Score
	s.order.ReplaceOrInsert(entry)
}

func (s *treeSet) add(member string, score float64)    { s.update(member, 0, score) }
func (s *treeSet) incrBy(member string, delta float64) { s.update(member, 1, delta) }

func (s *treeSet) rangeFrom(score float64, count int) []object.Scored {
	entries := make([]object.Scored, 0, count)
	s.order.AscendGreaterOrEqual(object.Scored{Score: score}, func(entry object.Scored) bool {
		entries = append(entries, entry)
		return len(entries) < count
	})
	return entries
}
