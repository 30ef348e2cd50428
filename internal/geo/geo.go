// Package geo converts coordinates to the scores of a sorted set, as Redis does,
// and finds the ranges of scores that cover an area.
//
// The map is a grid of 2^26 by 2^26 cells, each about 60 by 30 cm at the equator.
// A score interleaves the bits of a cell's column and row, so the cells of any
// aligned square have consecutive scores:
//
//	row 3 |  5  7 13 15
//	    2 |  4  6 12 14
//	    1 |  1  3  9 11
//	    0 |  0  2  8 10
//
// Longitude 180 and the northern limit are in one further column and row.
//
// Products are converted to float64 before a sum, so that no platform fuses the two.
package geo

import "math"

// The largest absolute coordinates of a Point, in degrees.
const (
	MaxLongitude = 180
	MaxLatitude  = 85.05112878
)

const (
	// EarthRadius is in metres.
	EarthRadius = 6372797.560856

	gridBits = 26
	gridSize = 1 << gridBits
	rowBits  = 0x5555555555555555 // of a code
	degree   = math.Pi / 180
)

// A Point is a pair of coordinates, in degrees.
type Point struct{ Longitude, Latitude float64 }

// Valid reports whether p is within [MaxLongitude] and [MaxLatitude].
func (p Point) Valid() bool {
	return math.Abs(p.Longitude) <= MaxLongitude && math.Abs(p.Latitude) <= MaxLatitude
}

// Score returns the score of a valid point's cell.
func (p Point) Score() float64 {
	return float64(cell{toGrid(p.Longitude, MaxLongitude), toGrid(p.Latitude, MaxLatitude)}.code())
}

// DecodeScore returns the center of a score's cell. Any score gives some valid point.
func DecodeScore(score float64) Point { return decodeCell(Code(score)).center() }

// Code converts score to an integer as Redis on x86-64 does.
func Code(score float64) uint64 {
	switch {
	case score >= 1<<64:
		return 0
	case score < 0:
		return uint64(int64(max(score, math.MinInt64)))
	}
	return uint64(score)
}

// Geohash returns the standard geohash of p: ten characters, and Redis's final zero.
func (p Point) Geohash() string {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	code := cell{toGrid(p.Longitude, MaxLongitude), toGrid(p.Latitude, 90)}.code()
	text := []byte("00000000000")
	for i := range 10 {
		text[i] = alphabet[code>>(2*gridBits-5*(i+1))%32]
	}
	return string(text)
}

// Distance returns the great-circle distance between two points, in metres.
func Distance(a, b Point) float64 {
	return distanceWithCosine(a, b, math.Cos(a.Latitude*degree))
}

// distanceWithCosine takes the cosine of a's latitude, which a search computes only once.
func distanceWithCosine(a, b Point, cosine float64) float64 {
	v := sin(radiansBetween(a.Longitude, b.Longitude) / 2)
	if v == 0 {
		return latitudeDistance(a, b)
	}
	u := sin(radiansBetween(a.Latitude, b.Latitude) / 2)
	haversine := float64(u*u) + float64(cosine*math.Cos(b.Latitude*degree)*v*v)
	return 2 * EarthRadius * asin(math.Sqrt(min(haversine, 1)))
}

// smallAngle is half the arc of 25 km. Below it, three terms of a series give a
// sine or its inverse to the last bit, in a fraction of the time.
const smallAngle = 1.0 / 512

func sin(x float64) float64 {
	if math.Abs(x) >= smallAngle {
		return math.Sin(x)
	}
	return evaluateSeries(x, -1.0/6, 1.0/120)
}

func asin(x float64) float64 {
	if math.Abs(x) >= smallAngle {
		return math.Asin(x)
	}
	return evaluateSeries(x, 1.0/6, 3.0/40)
}

func evaluateSeries(x, third, fifth float64) float64 {
	square := x * x
	return x + float64(x*square*(third+float64(square*fifth)))
}

func latitudeDistance(a, b Point) float64 {
	return EarthRadius * math.Abs(radiansBetween(a.Latitude, b.Latitude))
}

// radiansBetween returns to - from in radians, for arguments in degrees.
func radiansBetween(from, to float64) float64 { return float64(to*degree) - float64(from*degree) }

// A cell is a square of the grid, or of a coarser one.
type cell struct{ column, row uint32 }

func toGrid(degrees, limit float64) uint32 {
	return uint32((degrees + limit) / (2 * limit) * gridSize)
}

func fromGrid(n uint32, limit float64) float64 {
	edge := func(n float64) float64 { return float64(n/gridSize*(2*limit)) - limit }
	return min((edge(float64(n))+edge(float64(n)+1))/2, limit)
}

func (c cell) center() Point {
	return Point{fromGrid(c.column, MaxLongitude), fromGrid(c.row, MaxLatitude)}
}

func (c cell) code() uint64 { return interleaveBits(c.column)<<1 | interleaveBits(c.row) }

func decodeCell(code uint64) cell { return cell{deinterleaveBits(code >> 1), deinterleaveBits(code)} }

// interleaveBits moves bit i to bit 2i.
func interleaveBits(n uint32) uint64 {
	x := uint64(n)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
	x = (x | x<<2) & 0x3333333333333333
	return (x | x<<1) & rowBits
}

// deinterleaveBits inverts interleaveBits, and ignores the odd bits.
func deinterleaveBits(x uint64) uint32 {
	x &= rowBits
	x = (x | x>>1) & 0x3333333333333333
	x = (x | x>>2) & 0x0f0f0f0f0f0f0f0f
	x = (x | x>>4) & 0x00ff00ff00ff00ff
	x = (x | x>>8) & 0x0000ffff0000ffff
	return uint32(x | x>>16)
}
