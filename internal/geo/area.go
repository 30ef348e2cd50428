package geo

import (
	"math"
	"slices"
)

// An Area is a circle or a box centered on a point.
type Area struct {
	center Point
	cosine float64 // of the center's latitude

	isBox                 bool
	halfWidth, halfHeight float64 // metres; both are the radius in a circle

	// The cells that bound it, inclusive. West is above east across the antimeridian.
	west, east, south, north uint32
	southWest, northEast     uint64 // the codes of those corners
}

// Circle returns the area within radius metres of a valid point.
func Circle(center Point, radius float64) Area {
	a := Area{center: center, cosine: math.Cos(center.Latitude * degree), halfWidth: radius, halfHeight: radius}
	a.setBounds(longitudeSpan(radius/EarthRadius, a.cosine))
	return a
}

// Box returns the area within half of height metres north or south of a valid
// point, and within half of width of its meridian, at each point's own latitude.
func Box(center Point, width, height float64) Area {
	a := Area{center: center, cosine: math.Cos(center.Latitude * degree), isBox: true, halfWidth: width / 2, halfHeight: height / 2}
	poleward := min(math.Abs(center.Latitude)*degree+a.halfHeight/EarthRadius, MaxLatitude*degree)
	a.setBounds(2 * longitudeSpan(a.halfWidth/EarthRadius/2, math.Cos(poleward)))
	return a
}

// longitudeSpan returns the degrees of longitude that an arc can span from a
// latitude with this cosine: all of them, if it reaches the pole.
func longitudeSpan(radians, cosine float64) float64 {
	const roundingMargin = 1 + 1e-9
	if sine := math.Sin(min(radians, math.Pi/2)) / cosine * roundingMargin; sine < 1 {
		return math.Asin(sine) / degree
	}
	return MaxLongitude
}

// setBounds sets the bounding cells. halfSpan is the degrees that the area extends east and west.
func (a *Area) setBounds(halfSpan float64) {
	const margin = 2.0 * 360 / gridSize // two cells
	halfLatitudeSpan := a.halfHeight/EarthRadius/degree + margin
	a.south = toGrid(max(a.center.Latitude-halfLatitudeSpan, -MaxLatitude), MaxLatitude)
	a.north = toGrid(min(a.center.Latitude+halfLatitudeSpan, MaxLatitude), MaxLatitude)

	a.west, a.east = 0, gridSize
	halfSpan += margin
	if halfSpan < MaxLongitude-margin {
		a.west = toGrid(math.Remainder(a.center.Longitude-halfSpan, 360), MaxLongitude)
		a.east = toGrid(math.Remainder(a.center.Longitude+halfSpan, 360), MaxLongitude)
	}
	a.southWest, a.northEast = cell{a.west, a.south}.code(), cell{a.east, a.north}.code()
}

// inBounds reports whether a code's cell is within the bounding cells. Interleaving
// preserves the order of rows and of columns, so the code needs no decoding.
func (a *Area) inBounds(code uint64) bool {
	// Unsigned differences wrap around, as the columns do.
	between := func(bits uint64) bool { return code&bits-a.southWest&bits <= a.northEast&bits-a.southWest&bits }
	return between(rowBits) && between(rowBits<<1)
}

// Locate returns a score's point and its distance from the center in metres, if it is in the area.
func (a *Area) Locate(score float64) (p Point, metres float64, inside bool) {
	code := Code(score)
	if !a.inBounds(code) {
		return Point{}, 0, false
	}
	p = decodeCell(code).center()
	if a.isBox && (latitudeDistance(p, a.center) > a.halfHeight || Distance(p, Point{a.center.Longitude, p.Latitude}) > a.halfWidth) {
		return Point{}, 0, false
	}
	metres = distanceWithCosine(a.center, p, a.cosine)
	return p, metres, a.isBox || metres <= a.halfWidth
}

// A ScoreRange is the scores from From up to, but not including, To.
type ScoreRange struct{ From, To float64 }

// MaxRanges bounds a cover. Each range costs a search of the sorted set, and
// fewer ranges include more members outside the area.
const MaxRanges = 16

// AppendCover appends, in ascending order, ranges that contain every score in the area.
func (a *Area) AppendCover(ranges []ScoreRange) []ScoreRange {
	columns := [][2]uint32{{a.west, a.east}}
	if a.west > a.east {
		columns = [][2]uint32{{0, a.east}, {a.west, gridSize}}
	}
	shift := 0 // a square's side is 2^shift cells
	for a.countSquares(columns, shift) > MaxRanges {
		shift++
	}
	codes := make([]uint64, 0, MaxRanges)
	for _, span := range columns {
		for column := span[0] >> shift; column <= span[1]>>shift; column++ {
			for row := a.south >> shift; row <= a.north>>shift; row++ {
				codes = append(codes, cell{column, row}.code())
			}
		}
	}
	slices.Sort(codes)
	for i, code := range codes {
		if i == 0 || code > codes[i-1]+1 {
			ranges = append(ranges, ScoreRange{From: float64(code << (2 * shift))})
		}
		ranges[len(ranges)-1].To = float64((code + 1) << (2 * shift))
	}
	return ranges
}

func (a *Area) countSquares(columns [][2]uint32, shift int) (n uint64) {
	for _, span := range columns {
		n += uint64(span[1]>>shift-span[0]>>shift+1) * uint64(a.north>>shift-a.south>>shift+1)
	}
	return n
}
