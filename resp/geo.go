package resp

import (
	"strconv"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("geo", geoCommands) }

const (
	geoSearchCost = "O(log n + members in and near the area)"
	geoStores     = "Geo.StoreSearch Geo.StoreDistances"
)

var geoCommands = []command{
	{"geoadd", -5, grow, oneKey, "Geo.Add Geo.AddEach", "O(log n) for each", geoadd},
	{"geodist", -4, read, oneKey, "Geo.Distance", "O(1)", geodist},
	{"geohash", -2, read, oneKey, "Geo.PositionEach", "O(1) for each", geohash},
	{"geopos", -2, read, oneKey, "Geo.Position Geo.PositionEach", "O(1) for each", geopos},
	{"georadius", -6, grow, geoStoreKeys(6), "Geo.Search " + geoStores, geoSearchCost, georadius((*geoQuery).readCenterPoint)},
	{"georadius_ro", -6, read, oneKey, "Geo.Search", geoSearchCost, georadius((*geoQuery).readCenterPoint)},
	{"georadiusbymember", -5, grow, geoStoreKeys(5), "Geo.Search " + geoStores, geoSearchCost, georadius((*geoQuery).readCenterMember)},
	{"georadiusbymember_ro", -5, read, oneKey, "Geo.Search", geoSearchCost, georadius((*geoQuery).readCenterMember)},
	{"geosearch", -7, read, oneKey, "Geo.Search", geoSearchCost, geosearch},
	{"geosearchstore", -8, grow, twoKeys, geoStores, geoSearchCost, geosearch},
}

// geoStoreKeys adds the key after the last STORE or STOREDIST among the options,
// which start at that index of argv.
func geoStoreKeys(options int) keySpec {
	spec := oneKey
	spec.movable = func(argv []string) (keys []string) {
		for i := options; i+1 < len(argv); i++ {
			if strings.EqualFold(argv[i], "store") || strings.EqualFold(argv[i], "storedist") {
				i++
				keys = argv[i : i+1]
			}
		}
		return keys
	}
	return spec
}

func (c *commandContext) readGeoKey() keyspace.Geo { return c.db.Geo(c.readArg()) }

func (c *commandContext) readPoint() object.Point {
	point := object.Point{Longitude: c.readScore(), Latitude: c.readScore()}
	if objectOps.CheckPoint(point) != nil {
		asInC := strings.NewReplacer("+Inf", "inf", "-Inf", "-inf")
		c.fail(replyError(asInC.Replace(errorf("ERR invalid longitude,latitude pair %f,%f", point.Longitude, point.Latitude).Error())))
	}
	return point
}

var distanceUnits = map[string]object.Distance{"m": object.Meter, "km": object.Kilometer, "ft": object.Foot, "mi": object.Mile}

func (c *commandContext) readDistanceUnit() object.Distance {
	unit, known := distanceUnits[c.readOption()]
	c.check(known, replyError("ERR unsupported unit provided. please use M, KM, FT, MI"))
	return unit
}

func (c *commandContext) putDistance(distance, unit object.Distance) {
	var buf [32]byte
	c.out.String(string(strconv.AppendFloat(buf[:0], distance.In(unit), 'f', 4, 64)))
}

func (c *commandContext) putPoint(point object.Point) {
	c.out.Array(2)
	c.out.Score(point.Longitude)
	c.out.Score(point.Latitude)
}

func geoadd(c *commandContext) {
	geo, when, countMoved := c.readGeoKey(), object.Always, false
	for more := true; more; {
		switch {
		case c.accept("nx"):
			when |= object.IfAbsent
		case c.accept("xx"):
			when |= object.IfPresent
		case c.accept("ch"):
			countMoved = true
		default:
			more = false
		}
	}
	c.check(c.hasArgs() && len(c.args)%3 == 0 && objectOps.CheckWhen(when) == nil, errSyntax)
	places := readEach(c, func() object.Place { return object.Place{Point: c.readPoint(), Member: c.readArg()} })
	if !c.finishArgs() {
		return
	}
	added, moved, err := geo.AddEach(when, places...)
	if countMoved {
		added += moved
	}
	c.replyInt(added, err)
}

func geodist(c *commandContext) {
	geo, a, b, unit := c.readGeoKey(), c.readArg(), c.readArg(), object.Meter
	c.check(len(c.args) <= 1, errSyntax)
	if c.hasArgs() {
		unit = c.readDistanceUnit()
	}
	if !c.finishArgs() {
		return
	}
	distance, ok, err := geo.Distance(a, b)
	c.fail(err)
	if ok {
		c.putDistance(distance, unit)
	} else {
		c.out.Null()
	}
}

func (c *commandContext) replyPositions(put func(object.Point), putMissing func()) {
	points, err := c.readGeoKey().PositionEach(c.readRest()...)
	c.fail(err)
	putArray(c, points, func(point object.Optional[object.Point]) {
		if point.OK {
			put(point.Value)
		} else {
			putMissing()
		}
	})
}

func geopos(c *commandContext) { c.replyPositions(c.putPoint, c.out.NullArray) }

func geohash(c *commandContext) {
	c.replyPositions(func(point object.Point) { c.out.String(point.Geohash()) }, c.out.Null)
}
