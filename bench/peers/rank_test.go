package peers

import (
	"sort"
	"sync"
	"testing"

	"github.com/tidwall/btree"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// An orderStatisticSet is a sorted set of a map and a tree that counts its subtrees.
type orderStatisticSet struct {
	mu     sync.RWMutex
	scores map[string]float64
	order  *btree.BTreeG[object.Scored]
}

func lessScored(a, b object.Scored) bool {
	return a.Score < b.Score || a.Score == b.Score && a.Member < b.Member
}

// rank searches over positions: the tree gives the item at one, but not the position of an item.
func (s *orderStatisticSet) rank(member string) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	entry := object.Scored{Member: member, Score: s.scores[member]}
	return sort.Search(s.order.Len(), func(i int) bool {
		other, _ := s.order.GetAt(i)
		return !lessScored(other, entry)
	})
}

func BenchmarkKeyspaceZSet(b *testing.B) {
	members := heaptest.Members(abtest.Large())
	zset := abtest.Must(keyspace.New(keyspace.Options{})).ZSet("z")
	baseline := orderStatisticSet{scores: map[string]float64{}, order: btree.NewBTreeGOptions(lessScored, btree.Options{NoLocks: true})}
	for i, score := range abtest.Scores(len(members), float64(len(members))) {
		abtest.Must(zset.Add(members[i], score))
		baseline.scores[members[i]] = score
		baseline.order.Set(object.Scored{Member: members[i], Score: score})
	}
	queries := abtest.Queries(members, 1<<15)
	b.Run("rank", func(b *testing.B) {
		difference := 0
		abtest.Run(b, len(queries), func() {
			for _, member := range queries {
				difference += abtest.Found(zset.Rank(member))
			}
		}, func() {
			for _, member := range queries {
				difference -= baseline.rank(member)
			}
		})
		if difference != 0 {
			b.Fatalf("the sums of ranks differ by %d", difference)
		}
	})
}
