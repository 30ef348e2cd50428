package peers

import (
	"testing"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/dataset"
)

// BenchmarkIDSetsOf1M intersects two sets of random 7-digit IDs, which share a ninth of their members.
func BenchmarkIDSetsOf1M(b *testing.B) {
	db, baseline := startKeyspaceAndRedis(b)
	for _, key := range []string{"a", "b"} {
		nextID := dataset.NewSource(key).DistinctIDs()
		baseline.sendPipelined(abtest.Large(), func(int) []any {
			id := nextID()
			abtest.Must(db.Set(key).Add(id))
			return []any{"sadd", key, id}
		})
	}
	if candidate, expected := abtest.Must(db.Set("a").IntersectLen(0, "b")), abtest.Must(baseline.SInterCard(baseline.ctx, 0, "a", "b").Result()); int64(candidate) != expected {
		b.Fatalf("the intersection has %d members, and %d in Redis", candidate, expected)
	}
	baseline.compareServerTime(b, "SINTER", 1, func() { abtest.Must(db.Set("a").Intersect("b")) }, "sinter", "a", "b")
	baseline.compareServerTime(b, "SINTERCARD", 1, func() { abtest.Must(db.Set("a").IntersectLen(0, "b")) }, "sintercard", 2, "a", "b")
	baseline.compareServerTime(b, "SINTERSTORE", 1, func() { abtest.Must(db.Set("c").StoreIntersect("a", "b")) }, "sinterstore", "c", "a", "b")
}
