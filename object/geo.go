package object

import (
	"errors"
	"fmt"

	"github.com/minium/minium/internal/geo"
)

// Errors about a [Geo], for use with [errors.Is].
var (
	ErrPoint    = errors.New("longitude must be within ±180 and latitude within ±85.05112878")
	ErrNoMember = errors.New("no such member")
)

// A Geo is a [ZSet] viewed as a geospatial index. Each score is a cell of under a
// metre, numbered as in Redis, so a position reads back as the center of its cell.
// Use the ZSet to count or remove members.
type Geo struct{ z *ZSet }

// Geo returns a view that reads and changes z.
func (z *ZSet) Geo() Geo { return Geo{z} }

// A Point is a position on the Earth, in degrees.
type Point struct{ Longitude, Latitude float64 }

// check returns [ErrPoint] unless p is within the valid range, which excludes the poles.
func (p Point) check() error {
	if !geo.Point(p).Valid() {
		return fmt.Errorf("longitude %g, latitude %g: %w", p.Longitude, p.Latitude, ErrPoint)
	}
	return nil
}

// Geohash returns the standard geohash of a valid point, in 11 characters. GEOHASH.
func (p Point) Geohash() string { return geo.Point(p).Geohash() }

// A Place is a member of a Geo, with its position.
type Place struct {
	Member string
	Point
}

// A Distance is a length in metres, along a sphere. It may differ from the length
// on the real Earth by 0.5%.
type Distance float64

// The units. A mile is rounded as in Redis.
const (
	Meter     Distance = 1
	Kilometer Distance = 1000
	Foot      Distance = 0.3048
	Mile      Distance = 1609.34
)

// In returns d as a number of units.
func (d Distance) In(unit Distance) float64 { return float64(d / unit) }

// Add sets a member's position and reports whether the member is new. GEOADD, O(log n).
func (g Geo) Add(member string, at Point) (added bool, err error) {
	if err := at.check(); err != nil {
		return false, err
	}
	return g.z.Add(member, geo.Point(at).Score())
}

// AddEach sets positions where [IfAbsent] or [IfPresent] allows. It returns how
// many members are new, and how many others moved. GEOADD, O(log n) for each.
func (g Geo) AddEach(when When, places ...Place) (added, updated int, err error) {
	if err := when.checkPresence(); err != nil {
		return 0, 0, err
	}
	entries := make([]Scored, 0, 4)
	for _, place := range places {
		if err := place.check(); err != nil {
			return 0, 0, err
		}
		entries = append(entries, Scored{place.Member, geo.Point(place.Point).Score()})
	}
	return g.z.AddEach(when, entries...)
}

// Position returns where a member is. GEOPOS, O(1).
func (g Geo) Position(member string) (Point, bool) {
	score, ok := g.z.Score(member)
	if !ok {
		return Point{}, false
	}
	return Point(geo.DecodeScore(score)), true
}

// PositionEach returns where each member is. GEOPOS, O(1) for each.
func (g Geo) PositionEach(members ...string) []Optional[Point] {
	points := make([]Optional[Point], len(members))
	for i, score := range g.z.ScoreEach(members...) {
		if score.OK {
			points[i] = Some(Point(geo.DecodeScore(score.Value)))
		}
	}
	return points
}

// Distance returns how far apart two members are, if both exist. GEODIST, O(1).
func (g Geo) Distance(a, b string) (Distance, bool) {
	from, hasFrom := g.Position(a)
	to, hasTo := g.Position(b)
	if !hasFrom || !hasTo {
		return 0, false
	}
	return Distance(geo.Distance(geo.Point(from), geo.Point(to))), true
}
