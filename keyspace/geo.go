package keyspace

import (
	"github.com/minium/minium/object"
)

// A Geo is a handle for a sorted set viewed as a geospatial index: see [object.Geo].
// Use [Scope.ZSet] with the same key to count or remove members.
type Geo struct{ zset ZSet }

// Geo returns a handle for the positions in the sorted set at key.
func (s Scope) Geo(key string) Geo { return Geo{s.ZSet(key)} }

// Add sets a member's position and reports whether the member is new. GEOADD, O(log n).
func (g Geo) Add(member string, at object.Point) (added bool, err error) {
	n, _, err := g.AddEach(object.Always, object.Place{Member: member, Point: at})
	return n > 0, err
}

// AddEach sets positions where IfAbsent or IfPresent allows. It returns how many
// members are new, and how many others moved. GEOADD, O(log n) for each.
func (g Geo) AddEach(when object.When, places ...object.Place) (added, updated int, err error) {
	cost := elementsCost("GEOADD", len(places))
	for _, place := range places {
		cost.Bytes += scoreCost("", object.Scored{Member: place.Member}).Bytes
	}
	err = g.zset.write("zadd", cost, func(o *object.ZSet) (_ bool, err error) {
		added, updated, err = o.Geo().AddEach(when, places...)
		return added+updated > 0, err
	})
	return added, updated, err
}

// Position returns where a member is. GEOPOS, O(1).
func (g Geo) Position(member string) (at object.Point, ok bool, err error) {
	err = g.zset.read(pointCost, func(o *object.ZSet) error { at, ok = o.Geo().Position(member); return nil })
	return at, ok, err
}

// PositionEach returns where each member is. GEOPOS, and with [object.Point.Geohash]
// GEOHASH, O(1) for each.
func (g Geo) PositionEach(members ...string) (points []object.Optional[object.Point], err error) {
	err = g.zset.read(elementsCost("GEOPOS", len(members)), func(o *object.ZSet) error { points = o.Geo().PositionEach(members...); return nil })
	return points, err
}

// Distance returns how far apart two members are, if both exist. GEODIST, O(1).
func (g Geo) Distance(a, b string) (distance object.Distance, ok bool, err error) {
	err = g.zset.read(pointCost, func(o *object.ZSet) error { distance, ok = o.Geo().Distance(a, b); return nil })
	return distance, ok, err
}

// Search returns the members in an area: see [object.Geo.Search]. GEOSEARCH and
// GEORADIUS, O(log n + members in and near the area).
func (g Geo) Search(search object.GeoSearch) (found []object.Nearby, err error) {
	err = g.zset.read(fullScanCost("GEOSEARCH"), func(o *object.ZSet) (err error) { found, err = o.Geo().Search(search); return err })
	return found, err
}

// StoreSearch replaces the key, whatever it held, by the members that a search
// finds in source, and returns how many there are. GEOSEARCHSTORE.
func (g Geo) StoreSearch(source string, search object.GeoSearch) (int, error) {
	return g.store(source, func(result, source object.Geo) (int, error) { return result.StoreSearch(source, search) })
}

// StoreDistances is like [Geo.StoreSearch], but each score is the member's distance
// in a unit. GEOSEARCHSTORE STOREDIST.
func (g Geo) StoreDistances(source string, search object.GeoSearch, unit object.Distance) (int, error) {
	return g.store(source, func(result, source object.Geo) (int, error) { return result.StoreDistances(source, search, unit) })
}

func (g Geo) store(source string, fill func(result, source object.Geo) (int, error)) (int, error) {
	command := storeCommand{"GEOSEARCHSTORE", "geosearchstore", object.TypeZSet, []string{source}}
	return storeCombined(g.zset.handle, command, func(tx Scope, result *object.ZSet) error {
		tx.engine.BeginLongWork() // a polygon may have any number of vertices
		value, err := borrow[*object.ZSet](tx, object.TypeZSet, source)
		if err != nil {
			return err
		}
		_, err = fill(result.Geo(), value.Geo())
		return newKeyError(source, err)
	})
}
