package differential

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/internal/redistest"
)

// A geo search may differ in the last digits of its distances, in its order among equal distances, and
// on scores that are not geohashes. This file checks that nothing else differs.

// listStoreProbes returns the commands that read what a search has stored.
func listStoreProbes(args argv) []argv {
	key := args.at(1)
	for i := 2; i < len(args) && !args.is("geosearchstore"); i++ { // the last destination counts
		if strings.EqualFold(args[i], "STORE") || strings.EqualFold(args[i], "STOREDIST") {
			key = args.at(i + 1)
		}
	}
	probes := []argv{{"ZRANGE", key, "0", "-1", "WITHSCORES"}}
	if args.has("STOREDIST") { // so that rounding differences do not reach later commands
		probes = append(probes, argv{"DEL", key})
	}
	return probes
}

// removeLimit returns a search without its COUNT and ANY.
func removeLimit(args argv) argv {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.EqualFold(arg, "ANY") })
	for i := args.index("COUNT"); i >= 0; i = args.index("COUNT") {
		args = slices.Delete(args, i, min(i+2, len(args)))
	}
	return args
}

func isSameDistance(expected, actual float64) bool {
	return expected == actual || math.Abs(actual-expected) < 1e-12*expected
}

func isStoredDistanceError(m mismatch) bool {
	expected, actual, ok := m.parseNumbers()
	search, _ := m.getPrevious()
	return m.argv.is("zrange") && search.has("STOREDIST") && ok && isSameDistance(expected, actual)
}

// isDistanceRounding matches a distance that is exactly halfway between the two rounded replies.
func isDistanceRounding(m mismatch) bool {
	const lastDecimal = 0.0001
	expected, actual, ok := m.parseNumbers()
	if !ok || math.Round(math.Abs(actual-expected)/lastDecimal) != 1 {
		return false
	}
	s, ok := m.parseGeoSearch()
	member := m.field
	if args := m.argv; args.is("geodist") {
		s = geoSearch{len(m.lines), args[1], argv{"FROMMEMBER", args[2]}, argv{"BYRADIUS", "1e9", cmp.Or(args.at(4), "m")}}
		member, ok = args[3], true
	}
	if !ok {
		return false
	}
	_, exact := s.queryDistances(m)
	return isSameDistance((expected+actual)/2, exact[member])
}

// A geoSearch is a geo command that succeeded on both servers.
type geoSearch struct {
	line         int
	source       string
	center, area argv // as GEOSEARCH takes them
}

// parseGeoSearch returns the search whose returned or stored result is the mismatch.
func (m mismatch) parseGeoSearch() (s geoSearch, ok bool) {
	args := m.argv
	if s.line = len(m.lines); args.is("zrange") {
		if args, _ = m.getPrevious(); !storesResult(args) {
			return s, false
		}
		s.line--
	}
	if m.fullReplies[0].Kind == redistest.Error || m.fullReplies[1].Kind == redistest.Error {
		return s, false
	}
	switch s.source = args.at(1); args.name() {
	case "georadius", "georadius_ro":
		s.center, s.area = argv{"FROMLONLAT", args.at(2), args.at(3)}, argv{"BYRADIUS", args.at(4), args.at(5)}
	case "georadiusbymember", "georadiusbymember_ro":
		s.center, s.area = argv{"FROMMEMBER", args.at(2)}, argv{"BYRADIUS", args.at(3), args.at(4)}
	case "geosearchstore":
		s.source = args.at(2)
		fallthrough
	case "geosearch":
		s.readOptions(args)
	}
	return s, s.center != nil
}

func (s *geoSearch) readOptions(args argv) {
	for i := range args {
		option := func(arguments int) argv { return args[i:min(i+1+arguments, len(args))] }
		switch strings.ToUpper(args[i]) {
		case "FROMMEMBER":
			s.center = option(1)
		case "FROMLONLAT":
			s.center = option(2)
		case "BYRADIUS":
			s.area = option(2)
		case "BYBOX":
			s.area = option(3)
		}
	}
}

// queryDistances returns all that each server finds in the area, with no limit.
func (s geoSearch) queryDistances(m mismatch) (expected, actual map[string]float64) {
	redis, minium := m.replayAt(s.line, slices.Concat(argv{"GEOSEARCHSTORE", "spare", s.source}, s.center, s.area, argv{"STOREDIST"}),
		argv{"ZRANGE", "spare", "0", "-1", "WITHSCORES"})
	return parseScores(redis), parseScores(minium)
}

func parseScores(r reply) map[string]float64 {
	scores := map[string]float64{}
	for pair := range slices.Chunk(flattenTexts(r), 2) {
		scores[pair[0]], _ = strconv.ParseFloat(pair[1], 64)
	}
	return scores
}

// isDistanceTie matches a different order among equal distances, and so a different selection by
// COUNT. The distances at each rank must be equal.
func isDistanceTie(m mismatch) bool {
	s, ok := m.parseGeoSearch()
	if !ok {
		return false
	}
	expected, actual := m.parseMembers(m.fullReplies[0]), m.parseMembers(m.fullReplies[1])
	distances, actualDistances := s.queryDistances(m)
	if slices.Equal(expected, actual) || !maps.EqualFunc(distances, actualDistances, isSameDistance) ||
		!isSubset(actual, 1, slices.Collect(maps.Keys(distances)), 1, false) {
		return false
	}
	if m.argv.is("zrange") { // which is in order of score
		for _, members := range [][]string{expected, actual} {
			slices.SortFunc(members, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
		}
	}
	return slices.EqualFunc(expected, actual, func(a, b string) bool { return isSameDistance(distances[a], distances[b]) })
}

// parseMembers returns the members in the result of a search.
func (m mismatch) parseMembers(r reply) (members []string) {
	if m.argv.is("zrange") {
		for pair := range slices.Chunk(flattenTexts(r), 2) {
			members = append(members, pair[0])
		}
		return members
	}
	for _, item := range r.Items {
		members = append(members, flattenTexts(item)[0])
	}
	return members
}

// involvesInvalidGeohash matches a search in which the servers find different members only
// because those members, or the center, have a score that is no geohash.
func involvesInvalidGeohash(m mismatch) bool {
	s, ok := m.parseGeoSearch()
	if !ok {
		return false
	}
	members, _ := m.replayAt(s.line, argv{"ZRANGE", s.source, "0", "-1", "WITHSCORES"})
	scores := parseScores(members)
	isInvalidGeohash := func(member string) bool { return scores[member] < 0 || scores[member] >= 1<<52 }
	isCenterInvalid := strings.EqualFold(s.center[0], "FROMMEMBER") && isInvalidGeohash(s.center.at(1))

	expected, actual := s.queryDistances(m)
	hasDifference := false
	for member := range scores {
		expectedDistance, isInRedis := expected[member]
		actualDistance, isInMinium := actual[member]
		switch {
		case isInRedis == isInMinium && isSameDistance(expectedDistance, actualDistance):
		case isInRedis != isInMinium && isInvalidGeohash(member), !isInRedis && isCenterInvalid:
			hasDifference = true
		default:
			return false
		}
	}
	return hasDifference
}
