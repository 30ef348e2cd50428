package object_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
)

// A pack stores scores in three forms and searches in strides. Neither may affect a result.
func TestZSet_EncodingsAgree(t *testing.T) {
	packed := object.NewZSet(&object.Thresholds{ZSetEntries: 1000, ZSetValue: 1000})
	large := object.NewZSet(&object.Thresholds{ZSetEntries: -1})
	rng := rand.New(rand.NewPCG(1, 2))
	scores := []float64{math.Inf(-1), -1e300, -0.5, 0, 0.1, 0.5, 1, 1<<53 + 2, math.Inf(1), math.Float64frombits(0x31 << 56), math.Float64frombits(0x3132333435363738)}
	for i := range 60 {
		scores = append(scores, float64(i), rng.NormFloat64())
	}
	score := func() float64 { return scores[rng.IntN(len(scores))] }
	whens := []object.When{object.Always, object.Always, object.IfAbsent, object.IfPresent, object.IfGreater, object.IfLess}
	for step := range 3000 {
		n := rng.IntN(150)
		entry := object.Scored{Member: strings.Repeat("x", n%4*n%200) + fmt.Sprint(n), Score: score()}
		when, r := whens[step%len(whens)], object.ByScore(score(), score()).Limit(rng.IntN(3), rng.IntN(200))
		if step%2 == 0 {
			r = r.ExcludeMin().Reverse()
		}
		answers := func(z *object.ZSet) []any {
			added, updated, err := z.AddEach(when, entry)
			require.NoError(t, err)
			standing, found := z.Standing(entry.Member)
			within, err := z.Range(r)
			require.NoError(t, err)
			beyond, err := z.Count(object.Beyond(entry))
			require.NoError(t, err)
			if step%7 == 0 {
				z.Remove(entry.Member)
			}
			return []any{added, updated, standing, found, within, beyond}
		}
		require.Equal(t, answers(large), answers(packed), "step %d", step)
	}
	require.Equal(t, object.EncodingListpack, packed.Encoding())
	require.Equal(t, object.EncodingSkiplist, large.Encoding())
	require.Equal(t, large.Memory().Payload, packed.Memory().Payload)
	require.NoError(t, packed.Validate())
	require.NoError(t, large.Validate())
}

func TestUnion_IsSortedForAnyScores(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for name, score := range map[string]func() float64{
		"equal":      func() float64 { return 7 },
		"infinite":   func() float64 { return math.Inf(rng.IntN(2) - 1) },
		"one finite": func() float64 { return []float64{math.Inf(-1), 3, math.Inf(1)}[rng.IntN(3)] },
		"timestamps": func() float64 { return 1.7e12 + float64(rng.IntN(500)) },
		"tiny":       func() float64 { return float64(rng.IntN(9)-4) * math.SmallestNonzeroFloat64 },
		"any":        func() float64 { return math.Ldexp(rng.Float64()*2-1, rng.IntN(2100)-1060) },
	} {
		for _, n := range []int{10, 128, 129, 1000} {
			expected, halves := object.NewZSet(nil), [2]*object.ZSet{object.NewZSet(nil), object.NewZSet(nil)}
			for i := range n {
				entry := object.Scored{Member: fmt.Sprint("m", i), Score: score()}
				for _, z := range []*object.ZSet{expected, halves[i%2]} {
					_, _, err := z.AddEach(object.Always, entry)
					require.NoError(t, err)
				}
			}
			all, err := expected.Range(object.Range{})
			require.NoError(t, err)
			union, err := object.Union(object.Combine{}, halves[0], halves[1])
			require.NoError(t, err)
			require.Equal(t, all, union, name)

			stored, err := halves[0].StoreUnion(object.Combine{}, halves[0], halves[1])
			require.NoError(t, err)
			require.Equal(t, n, stored)
			require.NoError(t, halves[0].Validate())
			require.Equal(t, expected.Encoding(), halves[0].Encoding())
		}
	}
}

// Large sources are read in batches, of which the last is partial.
func TestZSetAlgebra_HandlesLargeSources(t *testing.T) {
	const n = 1001
	padding := strings.Repeat("x", 2200)
	name := func(i int) string { return strconv.Itoa(i) + padding }
	small, zset, set := object.NewZSet(nil), object.NewZSet(nil), object.NewSet(nil)
	var shared, own []object.Scored
	for i := range 3 * n {
		entry := object.Scored{Member: name(i), Score: float64(i)}
		if i%3 != 0 {
			_, _ = zset.Add(entry.Member, 1)
			_, _ = set.Add(entry.Member)
		}
		if i < n {
			_, _ = small.Add(entry.Member, entry.Score)
			if i%3 == 0 {
				own = append(own, entry)
			} else {
				shared = append(shared, object.Scored{Member: entry.Member, Score: entry.Score + 1})
			}
		}
	}
	for _, large := range []object.Scorer{zset, set} {
		got, err := object.Intersect(object.Combine{}, large, small)
		require.NoError(t, err)
		require.True(t, slices.Equal(shared, got))
		require.True(t, slices.Equal(own, object.Diff(small, large)))
		count, err := object.IntersectLen(50, small, large)
		require.NoError(t, err)
		require.Equal(t, 50, count)
	}

	other, result := object.NewSet(nil), object.NewSet(nil)
	for member := range small.All() {
		_, _ = other.Add(member)
	}
	require.Equal(t, len(shared), result.StoreIntersect(set, other))
	require.Equal(t, len(own), result.StoreDiff(other, set))
	require.Equal(t, 2*n+len(own), result.StoreUnion(other, set))
	require.NoError(t, result.Validate())
}
