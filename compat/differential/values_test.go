package differential

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/minium/minium/internal/layouts"
)

// keyPrefixes has the prefix of the keys that each group's commands mostly use.
var keyPrefixes = map[string]string{
	"string": "str", "bitmap": "str", "hash": "hash", "list": "list", "set": "set", "sorted-set": "zset",
	"stream": "stream", "array": "array", "geo": "geo", "hyperloglog": "hll",
}

// year2100 is a distant deadline, in seconds.
const year2100 int64 = 4102444800

var (
	edgeIntegers = []string{
		"0", "-1", "127", "128", "-129", "4095", "4096", "-4097", "32767", "32768", "8388608", "2147483647", "2147483648",
		"-2147483649", "4294967296", "9007199254740993", "4611686018427387904", "9223372036854775806", "9223372036854775807",
		"-9223372036854775807", "-9223372036854775808", "9223372036854775808", "18446744073709551615", "18446744073709551616",
	}
	edgeFloats = []string{
		"0.1", "-0", "-0.0", "1.5", "1e3", "1E+3", ".5", "5.", "0.000001", "1e-7", "1e17", "1e21", "1e23", "0.01270298", "12345.1234567",
		"1.7976931348623157e308", "-1.7976931348623157e308", "5e-324", "inf", "-inf", "+inf", "Infinity", "0x10", "0x1p-2",
	}
	edgeStrings = []string{
		"", " ", "a", "+7", "07", " 7", "7 ", "1_0", "1e", ".", "nan", "1e999", "1e-999", "1e5000", "(", "(1", "[", "[a", "(a", "-", "+",
		"*", "$", ">", "~", "=", "#", "0-0", "0-1", "1-", "-1-1", "1-*", "1-2-3", "(0-0", "18446744073709551615-18446744073709551615",
		"(18446744073709551615-18446744073709551615", "a\x00b", "\xff\xfe", "a\r\nb", "é", "%s%n", `"`,
	}
)

func (g *generator) drawEdgeValue() string {
	return g.drawOneOf([][]string{edgeIntegers, edgeFloats, edgeStrings, edgeStrings}[g.IntN(4)]...)
}

func (g *generator) drawIntBetween(low, high int) string {
	return strconv.Itoa(low + g.IntN(high-low+1))
}

// drawValue draws an argument that is likely to be valid, and to match stored data.
func (g *generator) drawValue(a argument) string {
	switch {
	case a.kind == "key":
		return g.drawKey(a)
	case a.name == "numkeys" || a.name == "numfields" || a.name == "numids":
		if g.declaredCount = 1 + g.IntN(3); g.isIncremental && a.name == "numfields" {
			g.declaredCount = 1
		}
		return strconv.Itoa(g.declaredCount)
	}
	var arg string
	switch g.cmd.group {
	case "sorted-set":
		arg = g.drawZSetValue(a)
	case "stream":
		arg = g.drawStreamValue(a)
	case "bitmap":
		arg = g.drawBitmapValue(a)
	case "geo":
		arg = g.drawGeoValue(a)
	case "array":
		arg = g.drawArrayValue(a)
	}
	if arg != "" {
		return arg
	}
	return g.drawCommonValue(a)
}

func (g *generator) drawCommonValue(a argument) string {
	switch a.name {
	case "seconds", "milliseconds", "ttl", "unix-time-seconds", "unix-time-milliseconds":
		return g.drawDeadline(a.name)
	case "timeout":
		return "0.001"
	case "cursor":
		return g.drawOneOf("0", "0", "0", "5")
	case "destination-db":
		return "0"
	case "type":
		return g.drawOneOf("string", "hash", "list", "set", "ZSET", "stream", "array", "none")
	case "by-pattern", "get-pattern":
		return g.drawOneOf("w_*", "w_*", "h_*->f", "h_*->g", "h_*", "w_*->", "#", "nosort")
	case "ifdeq-digest", "ifdne-digest":
		return fmt.Sprintf(g.drawOneOf("%016x", "%016X"), xxh3.HashString(g.drawMember()))
	case "serialized-value":
		return g.drawOneOf(g.payloads...)
	case "lowerbound", "upperbound", "increment", "decrement", "integer", "float":
		return g.drawNumber(a.kind == "double" || a.kind == "string" && g.out.has("BYFLOAT"))
	case "value":
		return g.drawText()
	case "start", "stop", "end", "index":
		if g.cmd.is("select") {
			return g.drawOneOf("0", "0", "1")
		}
		return g.drawIndex()
	case "rank":
		return g.drawIntBetween(-3, 3)
	}
	switch a.kind {
	case "pattern":
		return g.drawOneOf("*", "*", "m*", "*1", "?", "m[0-3]", "[^m]*", "*s*t*", `\m?`, "[", "m[3-1]*", "", "1*", "??*")
	case "integer":
		return g.drawCount()
	}
	return g.drawMember()
}

func (g *generator) drawKey(a argument) string {
	group := g.cmd.group
	switch {
	case g.chance(3):
		group = g.drawOneOf(focusGroups...)
	case g.cmd.is("sort", "sort_ro"):
		group = g.drawOneOf("list", "set", "sorted-set")
	case group == "sorted-set" && g.declaredCount > 0 && g.chance(15):
		group = "set"
	case keyPrefixes[group] == "" || group == "string" && g.focus == "hyperloglog":
		group = g.focus
	}
	if keyPrefixes[group] == "" {
		group = g.drawOneOf(coreGroups...)
	}
	g.key = g.formatKey(group, g.drawOneOf("1", "1", "1", "1", "2", "2", "3"))
	if strings.HasPrefix(a.name, "d") || a.token != "" { // a destination, which may well be emptied
		g.key = g.formatKey(group, g.drawOneOf("1", "2", "3", "3"))
	}
	return g.key
}

// formatKey returns a group's key for digit. With uuidKeys, keys 1 and 2 differ only in case.
func (g *generator) formatKey(group, digit string) string {
	switch {
	case !g.uuidKeys:
		return keyPrefixes[group] + digit
	case digit == "1":
		return keyPrefixes[group] + ":" + layouts.UUID
	case digit == "2":
		return keyPrefixes[group] + ":" + strings.ToUpper(layouts.UUID)
	}
	return keyPrefixes[group] + ":" + digit + layouts.UUID[1:]
}

func (g *generator) nthMember(i int) string {
	if g.formatMember != nil {
		return g.formatMember(i)
	}
	if g.integers || i%4 == 3 {
		return strconv.Itoa(i*i*i - 2)
	}
	return "m" + strconv.Itoa(i)
}

func (g *generator) drawMember() string {
	switch {
	case g.chance(92):
		return g.nthMember(g.IntN(g.memberCount))
	case g.chance(25):
		return g.drawOneOf(layouts.EdgeElements...)
	case g.chance(40):
		return g.drawOneOf(edgeIntegers...)
	case g.chance(60):
		return g.drawEdgeValue()
	}
	lengths := []int{7, 8, 9, 41, 63, 64, 65, 255, 257, 1500, 4200, 8200} // around each threshold
	return strings.Repeat(g.drawOneOf("x", "y"), lengths[g.IntN(len(lengths))])
}

// drawText returns a value that is often a number.
func (g *generator) drawText() string {
	if g.chance(40) {
		return g.drawNumber(g.chance(25))
	}
	return g.drawMember()
}

func (g *generator) drawNumber(float bool) string {
	switch {
	case float && g.chance(15):
		return g.drawOneOf(edgeFloats...)
	case float:
		return strconv.FormatFloat(g.NormFloat64()*100, 'f', g.IntN(6), 64)
	case g.chance(10):
		return g.drawOneOf(edgeIntegers...)
	}
	return g.drawIntBetween(-20, 20)
}

func (g *generator) drawCount() string {
	switch {
	case g.chance(4):
		return g.drawOneOf(edgeIntegers...)
	case g.chance(10):
		return g.drawIntBetween(-g.memberCount, g.memberCount)
	}
	return g.drawIntBetween(0, 4)
}

func (g *generator) drawIndex() string {
	switch {
	case g.chance(4):
		return g.drawOneOf(edgeIntegers...)
	case g.chance(50):
		return g.drawIntBetween(-3, 3)
	}
	return g.drawIntBetween(-g.memberCount, g.memberCount)
}

// drawDeadline returns a time far in the past or in the future.
func (g *generator) drawDeadline(unit string) string {
	n := 1e6 * (1 + g.Int64N(4))
	if strings.HasPrefix(unit, "unix") {
		n += year2100
	}
	if !strings.HasSuffix(unit, "milliseconds") && unit != "ttl" {
		return g.formatDeadlineOrEdge(n)
	}
	return g.formatDeadlineOrEdge(n*1000 + g.Int64N(3)*499)
}

func (g *generator) formatDeadlineOrEdge(deadline int64) string {
	if g.chance(8) {
		return g.drawOneOf("0", "0", "-1", "70368744177663", "70368744177664", "9223372036854775", "9223372036854776")
	}
	return strconv.FormatInt(deadline, 10)
}

func (g *generator) drawScore() string {
	switch {
	case g.chance(75):
		return g.drawIntBetween(-4, 8)
	case g.chance(10):
		return strconv.FormatFloat(math.Float64frombits(g.Uint64()), 'g', -1, 64)
	}
	return g.drawNumber(true)
}

// drawRangeKind is called first, because BYSCORE or BYLEX comes after the bounds.
func (g *generator) drawRangeKind() string {
	switch name := g.cmd.name; {
	case g.cmd.is("zrange", "zrangestore"):
		return g.drawOneOf("", "BYSCORE", "BYLEX")
	case strings.Contains(name, "lex"):
		return "BYLEX"
	case strings.Contains(name, "score") || name == "zcount":
		return "BYSCORE"
	}
	return ""
}

// drawInfiniteBound mostly returns the end that suits a bound.
func (g *generator) drawInfiniteBound(bound argument, lowest, highest string) string {
	if (bound.name == "min" || bound.name == "start") == g.chance(80) {
		return lowest
	}
	return highest
}

// drawZSetValue, like the functions for other types below, returns "" if drawCommonValue handles the argument.
func (g *generator) drawZSetValue(a argument) string {
	switch a.name {
	case "score", "increment", "weight":
		return g.drawScore()
	case "min", "max", "start", "stop":
		switch g.rangeBy {
		case "BYLEX":
			return g.drawOneOf(g.drawInfiniteBound(a, "-", "+"), "["+g.drawMember(), "("+g.drawMember())
		case "BYSCORE":
			return g.drawOneOf(g.drawInfiniteBound(a, "-inf", "+inf"), g.drawScore(), "("+g.drawScore())
		}
		return g.drawIndex()
	}
	return ""
}

func (g *generator) nthID(n int) string {
	if g.futureIDs {
		return fmt.Sprintf("%d-%d", year2100*1000, n)
	}
	return fmt.Sprintf("%d-%d", n/3, n%3)
}

func (g *generator) nextID(key string) string {
	g.addedCounts[key]++
	return g.nthID(g.addedCounts[key])
}

// drawKnownID returns the ID of an entry, most often a recent one, or the one after the last.
func (g *generator) drawKnownID() string {
	last := g.addedCounts[g.key] + 1
	id := g.nthID(max(last-g.IntN(8), 0))
	if g.chance(50) {
		id = g.nthID(g.IntN(last + 1))
	}
	if g.chance(10) {
		id, _, _ = strings.Cut(id, "-")
	}
	return id
}

func (g *generator) drawStreamValue(a argument) string {
	switch a.name {
	case "group":
		return g.drawOneOf("g1", "g1", "g1", "g1", "g2")
	case "consumer":
		return g.drawOneOf("c1", "c1", "c2", "c3")
	case "pid", "iid", "field":
		return g.drawOneOf("f", "f", "f", "g", "7")
	case "milliseconds":
		return "1"
	case "min-idle-time", "ms":
		return g.drawOneOf("0", "0", "0", "1000000", "5000000")
	case "unix-time-milliseconds":
		return g.drawOneOf("0", "1000000000000", g.drawDeadline(a.name))
	case "idmp-duration":
		return g.drawOneOf("100", "5000", "86400", "86401", "0")
	case "entriesread", "entries-added":
		return g.drawIntBetween(-1, g.addedCounts[g.key]+3)
	case "threshold":
		if g.out.has("MAXLEN") {
			return g.drawIntBetween(0, 2*g.memberCount)
		}
		return g.drawKnownID()
	case "start":
		return g.drawOneOf("-", "-", g.drawKnownID(), g.drawKnownID(), "("+g.drawKnownID())
	case "end":
		return g.drawOneOf("+", "+", g.drawKnownID(), "("+g.drawKnownID())
	case "id", "lastid", "last-id", "max-deleted-id":
		return g.drawStreamID()
	}
	return ""
}

func (g *generator) drawStreamID() string {
	switch {
	case g.cmd.is("xadd") && g.chance(15):
		millis, _, _ := strings.Cut(g.nextID(g.key), "-")
		return millis + "-*"
	case g.cmd.is("xadd", "xsetid") && g.chance(80):
		return g.nextID(g.key)
	case g.cmd.is("xreadgroup") && g.chance(75):
		return g.drawOneOf(">", ">", ">", "0")
	case g.cmd.is("xread") && g.chance(40):
		return g.drawOneOf("$", "+", "0")
	}
	return g.drawKnownID()
}

func (g *generator) drawBitmapValue(a argument) string {
	switch {
	case a.name == "encoding":
		return g.drawOneOf("i", "u") + g.drawOneOf("1", "8", "63", g.drawIntBetween(1, 64))
	case a.name == "offset" && g.cmd.is("bitfield", "bitfield_ro"):
		return g.drawOneOf("", "", "#") + g.drawIntBetween(0, 40)
	case a.name == "offset":
		return g.drawIntBetween(0, 8*g.memberCount)
	case a.name == "bit" || g.cmd.is("setbit"):
		return g.drawOneOf("0", "1")
	case a.name == "value":
		return g.drawNumber(false)
	}
	return ""
}

func (g *generator) drawDegrees(near float64) string {
	return strconv.FormatFloat(near+g.NormFloat64()*[]float64{0.001, 1, 1, 20}[g.IntN(4)], 'f', 7, 64)
}

func (g *generator) drawGeoValue(a argument) string {
	switch a.name {
	case "longitude":
		return g.drawOneOf(g.drawDegrees(13), g.drawDegrees(13), g.drawDegrees(13), g.drawDegrees(g.Float64()*360-180))
	case "latitude":
		return g.drawOneOf(g.drawDegrees(38), g.drawDegrees(38), g.drawDegrees(38), g.drawDegrees(g.Float64()*170-85))
	case "radius", "width", "height":
		return g.drawOneOf("0", "0.5", "100", "300", "5000", "20000", "200000", "4e7")
	}
	return ""
}

// drawRegexp joins parts, well formed or not. No anchor is optional, and $ cannot meet
// a NUL: resp/testdata/differences.txt shows what Redis then does.
func (g *generator) drawRegexp() (pattern string) {
	for range 1 + g.IntN(3) {
		pattern += g.drawOneOf("^m", "1$", "m[0-3]", "M|7", `\w+`, "[[:digit:]]{2}", "(m|x)+.?", "^-?[0-9.]+$", "m", "1", ".", "-", `\.`,
			`\<1`, `1\>`, `\b2`, `\B1`, `\D`, `[\d]`, "[^m1]", "(?i)M", `\x31`, `\Q.\E`, "x{,8}", "x{64}", "m**", "(m", "m)", "x{2", `\q`)
	}
	return pattern
}

func (g *generator) drawArrayValue(a argument) string {
	switch {
	case a.name == "pattern" && a.token == "RE":
		return g.drawRegexp()
	case a.name == "size":
		return g.drawIntBetween(1, g.memberCount)
	case a.name != "index" && a.name != "start" && a.name != "end":
		return ""
	case g.cmd.is("argrep") && g.chance(40):
		return g.drawOneOf("-", "+")
	case g.chance(3):
		return g.drawOneOf("4095", "4096", "9000", "4294967296", "9223372036854775808", "18446744073709551614", "18446744073709551615")
	}
	return g.drawIntBetween(0, g.memberCount+4)
}
