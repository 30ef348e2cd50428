package object

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/minium/minium/internal/geo"
	"github.com/minium/minium/internal/unsafeconv"
)

// A GeoSearch selects the members of a Geo in an area around a center.
//
//	Around(Point{2.35, 48.86}).Within(5 * Kilometer).Nearest().Limit(10)
//	AroundMember("depot").WithinBox(2*Mile, 1*Mile)
type GeoSearch struct {
	center        Point
	member        Optional[string]
	width, height Distance // a circle's radius is its width
	isBox         bool
	order         int // 1 for nearest first, -1 for farthest first
	limit         Optional[int]
	stopsAtLimit  bool
}

// Around searches around a point (FROMLONLAT).
func Around(center Point) GeoSearch { return GeoSearch{center: center} }

// AroundMember searches around a member, which is then among the results (FROMMEMBER).
func AroundMember(member string) GeoSearch { return GeoSearch{member: Some(member)} }

// Within selects a circle (BYRADIUS).
func (s GeoSearch) Within(radius Distance) GeoSearch {
	s.width, s.height, s.isBox = radius, 0, false
	return s
}

// WithinBox selects a box, whose width is taken at each member's own latitude (BYBOX).
func (s GeoSearch) WithinBox(width, height Distance) GeoSearch {
	s.width, s.height, s.isBox = width, height, true
	return s
}

// Nearest puts the nearest member first (ASC). With no order, results go by score.
func (s GeoSearch) Nearest() GeoSearch {
	s.order = 1
	return s
}

// Farthest puts the farthest member first (DESC).
func (s GeoSearch) Farthest() GeoSearch {
	s.order = -1
	return s
}

// Limit keeps the first count members in order: with no order, the nearest (COUNT).
func (s GeoSearch) Limit(count int) GeoSearch {
	s.limit, s.stopsAtLimit = Some(count), false
	return s
}

// LimitAny stops as soon as it has count members, whichever they are (COUNT ANY).
func (s GeoSearch) LimitAny(count int) GeoSearch {
	s.limit, s.stopsAtLimit = Some(count), true
	return s
}

func (s *GeoSearch) check() error {
	if !(s.width >= 0 && s.height >= 0) { // NaN fails too
		return fmt.Errorf("%w: the radius or width is %g and the height %g, and both must be zero or more", ErrArgument, s.width, s.height)
	}
	return cmp.Or(s.center.check(), checkCount(s.limit.Value))
}

// resolveArea looks up the center in g, if it is a member.
func (s *GeoSearch) resolveArea(g Geo) (geo.Area, error) {
	center := s.center
	if s.member.OK {
		var ok bool
		if center, ok = g.Position(s.member.Value); !ok {
			return geo.Area{}, fmt.Errorf("the center %.100q: %w", s.member.Value, ErrNoMember)
		}
	}
	if s.isBox {
		return geo.Box(geo.Point(center), float64(s.width), float64(s.height)), nil
	}
	return geo.Circle(geo.Point(center), float64(s.width)), nil
}

// A Nearby is a member that a search found.
type Nearby struct {
	Place
	Distance Distance // from the center
	Score    float64
}

// Search returns the members in an area. It visits only the cells that cover the
// area, across the antimeridian too. In a Geo that is not empty, a center that is
// no member gives [ErrNoMember]. GEOSEARCH, O(log n + members in and near the area).
func (g Geo) Search(search GeoSearch) ([]Nearby, error) {
	if err := search.check(); err != nil || g.z.Len() == 0 || search.limit == Some(0) {
		return nil, err
	}
	area, err := search.resolveArea(g)
	if err != nil {
		return nil, err
	}
	if search.limit.OK && !search.stopsAtLimit {
		search.order = cmp.Or(search.order, 1)
	}
	results := geoResults{search: &search}
	g.scanArea(&area, func(member []byte, score float64) bool {
		if point, metres, inside := area.Locate(score); inside {
			results.add(member, Nearby{Place{Point: Point(point)}, Distance(metres), score})
		}
		return !results.isComplete()
	})
	results.trim()
	return results.found, nil
}

// scanArea yields the members in the cells that cover an area.
func (g Geo) scanArea(area *geo.Area, yield func(member []byte, score float64) bool) {
	// Iterating over a short gap between two score ranges is faster than a new search.
	const shortGap = 8
	runs := area.AppendCover(make([]geo.ScoreRange, 0, geo.MaxRanges))
	for gap := shortGap; gap == shortGap; {
		gap = 0
		g.z.walkRanks(g.z.countBelow(runs[0].From, false), g.z.Len(), false, func(member []byte, score float64) bool {
			for ; score >= runs[0].To; runs, gap = runs[1:], 0 {
				if len(runs) == 1 {
					return false
				}
			}
			if score < runs[0].From {
				gap++
				return gap < shortGap
			}
			return yield(member, score)
		})
	}
}

// geoResults holds at most twice a search's limit, however many members match.
type geoResults struct {
	search *GeoSearch
	found  []Nearby
	cutoff Optional[Distance] // a member must come before this to be kept
	copier unsafeconv.Copier
}

func (r *geoResults) isComplete() bool {
	return r.search.stopsAtLimit && len(r.found) == r.search.limit.Value
}

func (r *geoResults) compare(a, b Distance) int { return r.search.order * cmp.Compare(a, b) }

func (r *geoResults) add(member []byte, near Nearby) {
	if r.cutoff.OK && r.compare(near.Distance, r.cutoff.Value) >= 0 {
		return
	}
	if r.found == nil {
		const typical = 16
		r.found = make([]Nearby, 0, typical)
		r.copier.SetSizeHint(typical * len(member))
	}
	near.Member = r.copier.String(member)
	r.found = append(r.found, near)
	if limit := r.search.limit; limit.OK && len(r.found)/2 >= limit.Value {
		r.trim()
		r.cutoff = Some(r.found[limit.Value-1].Distance)
	}
}

// trim sorts, keeping members at equal distances in the sorted set's order, and
// applies the limit.
func (r *geoResults) trim() {
	if r.search.order != 0 {
		slices.SortFunc(r.found, func(a, b Nearby) int {
			if order := r.compare(a.Distance, b.Distance); order != 0 {
				return order
			}
			return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Member, b.Member))
		})
	}
	if limit := r.search.limit; limit.OK && len(r.found) > limit.Value {
		r.found = slices.Delete(r.found, limit.Value, len(r.found))
	}
}

// StoreSearch replaces the members of g by those that a search finds in source,
// which may be g, and returns how many there are. GEOSEARCHSTORE.
func (g Geo) StoreSearch(source Geo, search GeoSearch) (int, error) {
	return g.store(source, search, func(near *Nearby) float64 { return near.Score })
}

// StoreDistances is like [Geo.StoreSearch], but each score is the member's distance
// in a unit, which makes the result a plain ZSet. GEOSEARCHSTORE STOREDIST.
func (g Geo) StoreDistances(source Geo, search GeoSearch, unit Distance) (int, error) {
	if !(unit > 0) {
		return 0, fmt.Errorf("%w: unit must be positive, got %g", ErrArgument, unit)
	}
	return g.store(source, search, func(near *Nearby) float64 { return near.Distance.In(unit) })
}

func (g Geo) store(source Geo, search GeoSearch, score func(*Nearby) float64) (int, error) {
	if !search.limit.OK || search.stopsAtLimit {
		search.order = 0 // it would not change which members are found
	}
	found, err := source.Search(search)
	if err != nil {
		return 0, err
	}
	entries := make([]Scored, len(found))
	for i := range found {
		entries[i] = Scored{found[i].Member, score(&found[i])}
	}
	return g.z.storeSorted(len(entries), viewScored(sortScored(entries)), Always, source.z), nil
}
