package bench

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
)

// lockedSets finds a set by its key on every call, as a keyspace does.
type lockedSets struct {
	mu   sync.RWMutex
	sets map[string]map[string]struct{}
}

func (s *lockedSets) hasMember(key, member string) bool {
	s.mu.RLock()
	_, ok := s.sets[key][member]
	s.mu.RUnlock()
	return ok
}

// BenchmarkParallelSet reports wall time divided by the operations of all goroutines.
func BenchmarkParallelSet(b *testing.B) {
	b.Run("Has at 100k", func(b *testing.B) {
		const goroutineCount, key = 8, "blocklist"
		members, queryCount := heaptest.Members(abtest.Large()/10), min(roundOps, abtest.Large())
		db, baselineSet := newDB(), map[string]struct{}{}
		for _, member := range members {
			abtest.Must(db.Set(key).Add(member))
			baselineSet[strings.Clone(member)] = struct{}{}
		}
		baseline := &lockedSets{sets: map[string]map[string]struct{}{strings.Clone(key): baselineSet}}
		queries := slices.Collect(slices.Chunk(abtest.Queries(members, goroutineCount*queryCount), queryCount))
		abtest.Run(b, goroutineCount*queryCount, func() {
			abtest.RunGoroutines(queries, func(members []string) {
				for _, member := range members {
					ok, err := db.Set(key).Has(member)
					abtest.Found(member, ok, err)
				}
			})
		}, func() {
			abtest.RunGoroutines(queries, func(members []string) {
				for _, member := range members {
					abtest.Found(member, baseline.hasMember(key, member), nil)
				}
			})
		})
	})
}
