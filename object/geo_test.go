package object_test

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/object"
)

func TestGeoSearch_MatchesALinearScan(t *testing.T) {
	testenv.SkipUnderRace(t)
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 16 {
		z, n := object.NewZSet(nil), []int{50, 1500}[round%2]
		g, hub := z.Geo(), []object.Point{{Longitude: 0, Latitude: 0}, {Longitude: 180, Latitude: 20}, {Longitude: -180, Latitude: 85}, {Longitude: 30, Latitude: -85}}[round/4]
		for i := range n {
			at := object.Point{
				Longitude: math.Remainder(hub.Longitude+math.Round(100*rng.NormFloat64())/50, 360),
				Latitude:  min(max(hub.Latitude+math.Round(10*rng.NormFloat64())/10, -85.05112878), 85.05112878),
			}
			_, err := g.Add(strconv.Itoa(i), at)
			require.NoError(t, err)
		}
		for range testenv.Choose(5, 15) {
			center, radius := strconv.Itoa(rng.IntN(n)), object.Distance(math.Pow(10, 3+3*rng.Float64()))
			expected := []object.Nearby{}
			for member, score := range z.All() {
				if distance, _ := g.Distance(center, member); distance <= radius {
					at, _ := g.Position(member)
					expected = append(expected, object.Nearby{Place: object.Place{Member: member, Point: at}, Distance: distance, Score: score})
				}
			}
			expect := func(expected []object.Nearby, search object.GeoSearch) {
				got, err := g.Search(search)
				require.NoError(t, err)
				require.True(t, slices.Equal(expected, got), "%+v", search)
			}
			expectStored := func(expected []object.Nearby, search object.GeoSearch) {
				places, distances := object.NewZSet(nil), object.NewZSet(nil)
				n, err := places.Geo().StoreSearch(g, search)
				require.NoError(t, err)
				require.Equal(t, len(expected), n)
				_, err = distances.Geo().StoreDistances(g, search, object.Foot)
				require.NoError(t, errors.Join(err, places.Validate(), distances.Validate()))
				for _, near := range expected {
					score, _ := places.Score(near.Member)
					feet, ok := distances.Score(near.Member)
					require.True(t, ok && score == near.Score && feet == near.Distance.In(object.Foot))
				}
			}
			search, count := object.AroundMember(center).Within(radius), min(1+rng.IntN(5), len(expected))
			expect(expected, search)
			expect(expected[:count], search.LimitAny(count))
			slices.SortStableFunc(expected, func(a, b object.Nearby) int { return cmp.Compare(a.Distance, b.Distance) })
			expect(expected, search.Nearest())
			expect(expected[:count], search.Limit(count))
			slices.SortStableFunc(expected, func(a, b object.Nearby) int { return cmp.Compare(b.Distance, a.Distance) })
			expect(expected[:count], search.Farthest().Limit(count))
			expectStored(expected[:count], search.Farthest().Limit(count))
			expectStored(expected, search.Farthest())
		}
	}
}

func TestGeo_RejectsInvalidInput(t *testing.T) {
	z, here := object.NewZSet(nil), object.Around(object.Point{})
	for _, bad := range []object.Point{{Longitude: 180.1, Latitude: 0}, {Longitude: 0, Latitude: -85.06}, {Longitude: math.NaN(), Latitude: 0}} {
		_, _, err := z.Geo().AddEach(object.Always, object.Place{Member: "good"}, object.Place{Member: "bad", Point: bad})
		require.ErrorIs(t, err, object.ErrPoint)
		require.Zero(t, z.Len())
	}
	_, err := z.Geo().Add("a", object.Point{})
	require.NoError(t, err)
	for _, c := range []struct {
		search   object.GeoSearch
		expected error
	}{
		{object.Around(object.Point{Latitude: 90}), object.ErrPoint},
		{object.AroundMember("b"), object.ErrNoMember},
		{here.Within(-1), object.ErrArgument},
		{here.WithinBox(1, object.Distance(math.NaN())), object.ErrArgument},
		{here.Limit(-1), object.ErrArgument},
	} {
		_, err := z.Geo().StoreSearch(z.Geo(), c.search)
		require.ErrorIs(t, err, c.expected)
		require.Equal(t, 1, z.Len())
	}
}
