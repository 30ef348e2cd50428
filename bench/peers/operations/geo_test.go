package operations

import (
	"math"
	"testing"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type geoOp = op[*object.ZSet, keyspace.Geo]

// point scatters the members over a square, about one to a square kilometre.
func (in *input) point() object.Point {
	const degreesPerKilometre = 0.009
	side := math.Sqrt(float64(in.size)) * degreesPerKilometre
	x := in.newScore / float64(in.size)
	_, y := math.Modf(x * (1 << 26))
	return object.Point{Longitude: side * x, Latitude: side * y}
}

func (in *input) circle() object.GeoSearch {
	return object.AroundMember(in.old).Within(2 * object.Kilometer).Nearest()
}

func (in *input) aroundPoint() object.GeoSearch {
	return object.Around(in.point()).Within(2 * object.Kilometer)
}

func (in *input) box() object.GeoSearch {
	return object.AroundMember(in.old).WithinBox(4*object.Kilometer, 4*object.Kilometer).Limit(10)
}

func BenchmarkGeo(b *testing.B) { newGeoSuite().run(b) }

func newGeoSuite() *typeSuite[*object.ZSet, keyspace.Geo] {
	add := geoOp{"GEOADD key longitude latitude fresh",
		func(o *object.ZSet, in *input) { must2(o.Geo().Add(in.fresh, in.point())) },
		func(k keyspace.Geo, in *input) { must2(k.Add(in.fresh, in.point())) }}
	remove := geoOp{"ZREM key fresh",
		func(o *object.ZSet, in *input) { o.Remove(in.fresh) },
		func(_ keyspace.Geo, in *input) { must2(in.db.ZSet(in.key).Remove(in.fresh)) }}
	rows := []row[*object.ZSet, keyspace.Geo]{
		newRow(geoOp{"GEOPOS key old",
			func(o *object.ZSet, in *input) { o.Geo().Position(in.old) },
			func(k keyspace.Geo, in *input) { must3(k.Position(in.old)) }}),
		newRow(geoOp{"GEOHASH key old",
			func(o *object.ZSet, in *input) { point, _ := o.Geo().Position(in.old); in.result = point.Geohash() },
			func(k keyspace.Geo, in *input) {
				point, _, err := k.Position(in.old)
				must(err)
				in.result = point.Geohash()
			}}),
		newRow(geoOp{"GEODIST key old another",
			func(o *object.ZSet, in *input) { o.Geo().Distance(in.old, in.another) },
			func(k keyspace.Geo, in *input) { must3(k.Distance(in.old, in.another)) }}),
		newRow(geoOp{"GEOSEARCH key FROMMEMBER old BYRADIUS 2 km ASC",
			func(o *object.ZSet, in *input) { must2(o.Geo().Search(in.circle())) },
			func(k keyspace.Geo, in *input) { must2(k.Search(in.circle())) }}).withElementCount(100).
			withAliases("GEORADIUSBYMEMBER key old 2 km ASC", "GEORADIUSBYMEMBER_RO key old 2 km ASC"),
		newRow(geoOp{"GEOSEARCH key FROMMEMBER old BYBOX 4 4 km COUNT 10",
			func(o *object.ZSet, in *input) { must2(o.Geo().Search(in.box())) },
			func(k keyspace.Geo, in *input) { must2(k.Search(in.box())) }}).withElementCount(100),
		newRow(geoOp{"GEORADIUS key longitude latitude 2 km",
			func(o *object.ZSet, in *input) { must2(o.Geo().Search(in.aroundPoint())) },
			func(k keyspace.Geo, in *input) { must2(k.Search(in.aroundPoint())) }}).withElementCount(100).atSingleSize().
			withAliases("GEORADIUS_RO key longitude latitude 2 km"),
		newRow(geoOp{"GEOSEARCHSTORE dest key FROMMEMBER old BYRADIUS 2 km ASC",
			nil,
			func(_ keyspace.Geo, in *input) { must2(in.db.Geo(in.dest).StoreSearch(in.key, in.circle())) }}).withElementCount(100).withTeardown(deleteDest[*object.ZSet, keyspace.Geo]()),
		newRow(add).withTeardown(remove),
	}
	return &typeSuite[*object.ZSet, keyspace.Geo]{
		plan: uuidPlan, newObject: object.NewZSet, handle: keyspace.Scope.Geo, add: add, remove: remove, rows: rows,
	}
}
