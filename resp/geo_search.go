package resp

import (
	"github.com/minium/minium/object"
)

// A geoQuery is the arguments of a command that searches, which may come in any order.
type geoQuery struct {
	*commandContext
	source string

	center            object.GeoSearch
	byPoint, byMember bool

	width, height, unit object.Distance
	byRadius, byBox     bool

	order        func(object.GeoSearch) object.GeoSearch
	count        int
	stopsAtLimit bool

	withDistance, withScore, withPoint bool

	destination     object.Optional[string]
	storesDistances bool
}

func (q *geoQuery) readCenterPoint() {
	q.check(!q.byMember && len(q.args) >= 2, errSyntax)
	q.center, q.byPoint = object.Around(q.readPoint()), true
}

func (q *geoQuery) readCenterMember() {
	q.check(!q.byPoint, errSyntax)
	q.center, q.byMember = object.AroundMember(q.readArg()), true
}

func (q *geoQuery) readRadius() {
	q.check(!q.byBox && len(q.args) >= 2, errSyntax)
	q.width = object.Distance(q.readScoreOr(replyError("ERR need numeric radius")))
	q.check(q.width >= 0, replyError("ERR radius cannot be negative"))
	q.unit, q.byRadius = q.readDistanceUnit(), true
}

func (q *geoQuery) readBox() {
	q.check(!q.byRadius && len(q.args) >= 3, errSyntax)
	q.width = object.Distance(q.readScoreOr(replyError("ERR need numeric width")))
	q.height = object.Distance(q.readScoreOr(replyError("ERR need numeric height")))
	q.check(q.width >= 0 && q.height >= 0, replyError("ERR height or width cannot be negative"))
	q.unit, q.byBox = q.readDistanceUnit(), true
}

// readSharedOption reads an option that every searching command has.
func (q *geoQuery) readSharedOption(word string) {
	switch word {
	case "withdist":
		q.withDistance = true
	case "withhash":
		q.withScore = true
	case "withcoord":
		q.withPoint = true
	case "asc":
		q.order = object.GeoSearch.Nearest
	case "desc":
		q.order = object.GeoSearch.Farthest
	case "any":
		q.stopsAtLimit = true
	case "count":
		q.count = q.readInt()
		q.check(q.count > 0, replyError("ERR COUNT must be > 0"))
	default:
		q.fail(errSyntax)
	}
}

func georadius(center func(*geoQuery)) func(*commandContext) {
	return func(c *commandContext) {
		q := geoQuery{commandContext: c, source: c.readArg()}
		center(&q)
		q.readRadius()
		if q.byMember && c.ignoreErrorIfKeyMissing() {
			q.width, q.unit, c.args = 0, object.Meter, c.argv[5:]
		}
		for c.hasArgs() {
			if word := c.readOption(); (word == "store" || word == "storedist") && c.command.hasFlag(write) {
				q.storesDistances, q.destination = word == "storedist", object.Some(c.readArg())
			} else {
				q.readSharedOption(word)
			}
		}
		q.checkStore("STORE option in GEORADIUS")
		q.run()
	}
}

func geosearch(c *commandContext) {
	q := geoQuery{commandContext: c}
	if c.command.hasFlag(write) {
		q.destination = object.Some(c.readArg())
	}
	for q.source = c.readArg(); c.hasArgs(); {
		switch word := c.readOption(); {
		case word == "fromlonlat":
			q.readCenterPoint()
		case word == "frommember":
			q.readCenterMember()
		case word == "byradius":
			q.readRadius()
		case word == "bybox":
			q.readBox()
		case word == "storedist" && q.destination.OK:
			q.storesDistances = true
		default:
			q.readSharedOption(word)
		}
	}
	q.checkStore("GEOSEARCHSTORE")
	if !q.byPoint && !q.byMember {
		c.fail(errorf("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", c.argv[0]))
	}
	if !q.byRadius && !q.byBox {
		c.fail(errorf("ERR exactly one of BYRADIUS and BYBOX can be specified for %s", c.argv[0]))
	}
	q.run()
}

// countExtraFields returns the number of values that follow each member in a reply.
func (q *geoQuery) countExtraFields() (n int) {
	for _, with := range [...]bool{q.withDistance, q.withScore, q.withPoint} {
		if with {
			n++
		}
	}
	return n
}

func (q *geoQuery) checkStore(what string) {
	if q.destination.OK && q.countExtraFields() > 0 {
		q.fail(errorf("ERR %s is not compatible with WITHDIST, WITHHASH and WITHCOORD options", what))
	}
}

func (q *geoQuery) buildSearch() object.GeoSearch {
	search := q.center.Within(q.width * q.unit)
	if q.byBox {
		search = search.WithinBox(q.width*q.unit, q.height*q.unit)
	}
	if q.order != nil {
		search = q.order(search)
	}
	if q.stopsAtLimit {
		return search.LimitAny(q.count)
	}
	if q.count > 0 {
		return search.Limit(q.count)
	}
	return search
}

func (q *geoQuery) run() {
	q.check(!q.stopsAtLimit || q.count > 0, replyError("ERR the ANY argument requires COUNT argument"))
	switch {
	case !q.finishArgs():
	case q.storesDistances:
		q.replyInt(q.db.Geo(q.destination.Value).StoreDistances(q.source, q.buildSearch(), q.unit))
	case q.destination.OK:
		q.replyInt(q.db.Geo(q.destination.Value).StoreSearch(q.source, q.buildSearch()))
	default:
		found, err := q.db.Geo(q.source).Search(q.buildSearch())
		q.fail(err)
		putArray(q.commandContext, found, q.putNearby)
	}
	q.mapError(object.ErrNoMember, replyError("ERR could not decode requested zset member"))
}

func (q *geoQuery) putNearby(near object.Nearby) {
	if extras := q.countExtraFields(); extras > 0 {
		q.out.Array(1 + extras)
	}
	q.out.String(near.Member)
	if q.withDistance {
		q.putDistance(near.Distance, q.unit)
	}
	if q.withScore {
		q.out.Int(int64(near.Score))
	}
	if q.withPoint {
		q.putPoint(near.Point)
	}
}
