package geo

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

func TestPoint_MatchesRedis(t *testing.T) {
	palermo, catania := Point{13.361389, 38.115556}.Score(), Point{15.087269, 37.502669}.Score()
	require.Equal(t, 3479099956230698.0, palermo)
	require.Equal(t, Point{13.361389338970184, 38.1155563954963}, DecodeScore(palermo))
	require.Equal(t, "sqc8b49rny0", DecodeScore(palermo).Geohash())
	require.InDelta(t, 166274.1516, Distance(DecodeScore(palermo), DecodeScore(catania)), 0.00005)

	corner := Point{MaxLongitude, MaxLatitude}
	require.Equal(t, 13510798882111488.0, corner.Score())
	require.Equal(t, corner, DecodeScore(corner.Score()))
	require.Equal(t, "bp05b5048p0", corner.Geohash())
}

func TestDecodeScore_AlwaysReturnsValidPoint(t *testing.T) {
	for _, score := range []float64{0, 1.5, -5, 1 << 63, 1 << 64, -1e300, math.Inf(1), math.Inf(-1)} {
		require.True(t, DecodeScore(score).Valid(), score)
	}
}

// randomPointNear returns a point within some degrees of center, often on the limit of a coordinate.
func randomPointNear(rng *rand.Rand, center Point, degrees float64) Point {
	shift := func() float64 { return (2*rng.Float64() - 1) * degrees }
	p := Point{center.Longitude + shift(), min(max(center.Latitude+shift(), -MaxLatitude), MaxLatitude)}
	if math.Abs(p.Longitude) > MaxLongitude && rng.IntN(4) == 0 {
		p.Longitude = math.Copysign(MaxLongitude, p.Longitude)
	}
	p.Longitude = math.Remainder(p.Longitude, 360)
	return p
}

func TestAppendCover_ContainsEveryPointInside(t *testing.T) {
	testenv.SkipUnderRace(t)
	rng, found := rand.New(rand.NewPCG(1, 2)), 0
	for round := range 3000 {
		degrees := math.Pow(10, 8.5*rng.Float64()-6)
		origin := Point{[]float64{0, 180, -180, 47}[rng.IntN(4)], []float64{0, 60, MaxLatitude, -MaxLatitude}[rng.IntN(4)]}
		center, width, height := randomPointNear(rng, origin, degrees), 2e5*degrees*rng.Float64(), 4e5*degrees*rng.Float64()
		area, contains := Circle(center, width), func(p Point) bool { return Distance(center, p) <= width }
		if round%2 == 0 {
			area, contains = Box(center, width, height), func(p Point) bool {
				return latitudeDistance(p, center) <= height/2 && Distance(p, Point{center.Longitude, p.Latitude}) <= width/2
			}
		}
		ranges := area.AppendCover(nil)
		require.LessOrEqual(t, len(ranges), MaxRanges)
		for i := 1; i < len(ranges); i++ {
			require.Less(t, ranges[i-1].To, ranges[i].From)
		}
		for range 100 {
			score := randomPointNear(rng, center, degrees*[]float64{1, 3, 15}[rng.IntN(3)]).Score()
			_, _, inside := area.Locate(score)
			covered := slices.ContainsFunc(ranges, func(r ScoreRange) bool { return r.From <= score && score < r.To })
			if inside != contains(DecodeScore(score)) || inside && !covered {
				t.Fatalf("%v in %+v: inside %t, covered %t", DecodeScore(score), area, inside, covered)
			}
			if inside {
				found++
			}
		}
	}
	require.Greater(t, found, 30_000)
}

func TestAppendCover_IsTight(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		area, cells := Circle(randomPointNear(rng, Point{180, 0}, 0.05), 1000), 0.0
		for _, run := range area.AppendCover(nil) {
			cells += run.To - run.From
		}
		const cellArea = 0.597 * 0.282
		require.Less(t, cells*cellArea, 10*math.Pi*1000*1000)
	}
}

func TestSinAndAsin_MatchPackageMath(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		x := math.Ldexp(4*smallAngle*(rng.Float64()-0.5), -rng.IntN(20))
		require.InEpsilon(t, math.Sin(x), sin(x), 5e-16)
		require.InEpsilon(t, math.Asin(x), asin(x), 5e-16)
	}
}
