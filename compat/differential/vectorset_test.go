package differential

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
)

// Redis builds its graphs at random, so vector sets have a generator of their own. It makes
// every search exact with TRUTH, and the parts of replies that show the graph are ignored.

var vectorCommands = strings.Fields("VADD VCARD VDIM VEMB VGETATTR VINFO VISMEMBER VLINKS VRANDMEMBER VRANGE VREM VSETATTR VSIM")

// vectorKeys has the arguments of VADD for each key: those before the vector, and after the element.
var vectorKeys = []struct {
	name, prefix, suffix string
	dimensions           int
}{
	{"q8", "", "", 5}, {"wide", "", "Q8 M 4", 70}, {"f32", "", "NOQUANT", 9}, {"bin", "", "BIN", 70},
	{"reduced", "REDUCE 4", "NOQUANT", 16}, {"string", "", "", 2},
}

type vectorGenerator struct{ *rand.Rand }

func (g vectorGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// pickArgs chooses among lists of arguments that are separated by "|".
func (g vectorGenerator) pickArgs(choices string) []string {
	return strings.Fields(g.pick(strings.Split(choices, "|")...))
}

// drawVector uses multiples of 1/4, whose sums are exact in any order.
func (g vectorGenerator) drawVector(dimensions int) []string {
	if g.IntN(30) == 0 {
		dimensions++
	}
	values, blob, scale := []string{"VALUES", strconv.Itoa(dimensions)}, []byte{}, min(g.IntN(40), 1)
	for range dimensions {
		x := float32((g.IntN(41)-20)*scale) / 4
		values, blob = append(values, fmt.Sprint(x)), binary.LittleEndian.AppendUint32(blob, math.Float32bits(x))
	}
	if g.IntN(2) == 0 {
		return []string{"FP32", string(blob)}
	}
	return values
}

func (g vectorGenerator) drawAttribute() string {
	drawValue := func() string {
		return g.pick("0", "1", "5", "-2.5", "1e2", `"5"`, `"abc"`, `"b"`, `""`, "true", "false", "null", `[1,"b",5]`, "[]", `[null,[1]]`, `{"a":1}`)
	}
	return g.pick("", "text", `{"b":`+drawValue()+`}`, `{"a":`+drawValue()+`, "b":`+drawValue()+`}`, `{"c":{"a":[]},"b":`+drawValue()+`,"a":`+drawValue()+`}`)
}

func (g vectorGenerator) drawFilter(depth int) string {
	switch choice := g.IntN(6); {
	case depth == 0 || choice == 0:
		return g.pick(".a", ".a", ".b", ".b", "0", "1", "2", "5", "-2.5", `"5"`, "'abc'", `""`, "null ", `[1, "b", 5]`) // Redis refuses "null)"
	case choice == 1:
		return g.pick("!", "not ") + "(" + g.drawFilter(depth-1) + ")"
	case choice == 2:
		return "(" + g.drawFilter(depth-1) + ")"
	}
	return g.drawFilter(depth-1) + " " + g.pickArgs("**|*|/|%|+|-|>|>=|<|<=|==|==|!=|in|and|&&|or")[0] + " " + g.drawFilter(depth-1)
}

func (g vectorGenerator) drawCommand() argv {
	key, element := vectorKeys[g.IntN(len(vectorKeys))], "e"+strconv.Itoa(g.IntN(12))
	name := g.pick(g.pick(vectorCommands...), g.pick("VADD", "VSIM"))
	args := argv{name, key.name}
	switch name {
	case "VADD":
		args = slices.Concat(args, strings.Fields(key.prefix), g.drawVector(key.dimensions), argv{element}, strings.Fields(key.suffix))
		if attribute := g.drawAttribute(); attribute != "" { // which Redis stores for a new element
			args = append(args, "SETATTR", attribute)
		}
		if g.IntN(5) == 0 {
			args = append(args, g.pickArgs("EF 10|EF 0|EF|M 5|M 2|M x|BIN|NOQUANT|Q8|unknown")...)
		}
	case "VSIM":
		query := [][]string{{"ELE", element}, g.drawVector(key.dimensions)}[g.IntN(2)]
		args = slices.Concat(args, query, argv{"TRUTH", "NOTHREAD", "WITHSCORES", "WITHATTRIBS", "COUNT", "100"})
		if g.IntN(2) == 0 {
			return append(args, "FILTER", g.drawFilter(3))
		}
		args = append(args, g.pickArgs("|||COUNT 3|COUNT 1|EF 7|EPSILON 0.4137|EPSILON 9|COUNT 0|EF -1|EPSILON 0|FILTER-EF x|COUNT|unknown")...)
	case "VSETATTR":
		args = append(args, element, g.drawAttribute())
	case "VEMB", "VLINKS":
		args = append(append(args, element), g.pickArgs("||RAW|WITHSCORES")...)
	case "VREM", "VISMEMBER", "VGETATTR":
		args = append(append(args, element), g.pickArgs("||||||||extra")...)
	case "VRANDMEMBER":
		args = append(args, g.pickArgs("|0|2|-3|100|x|1 1")...)
	case "VRANGE":
		bounds := "-|+|[e1|(e1|[e5|(e5|[e|(e7|[|x"
		args = slices.Concat(args, g.pickArgs("-|-|"+bounds), g.pickArgs("+|+|"+bounds), g.pickArgs("||0|2|-1|x|1 1"))
	}
	return args
}

func flattenReply(r reply) (scalars []reply) {
	if r.Items == nil {
		return []reply{r}
	}
	for _, item := range r.Items {
		scalars = append(scalars, flattenReply(item)...)
	}
	return scalars
}

// describeShape returns a reply's kind and length, or all of an error or a null.
func describeShape(r reply) string {
	if r.Kind == redistest.Error || r.Kind == redistest.Null {
		return r.Text
	}
	return fmt.Sprintf("%c%d", r.Kind, len(r.Items))
}

// requireSameMatches allows equal scores in any order, and for the rounding of Redis's kernels.
func requireSameMatches(t *testing.T, args argv, expected, actual reply) {
	require.Equal(t, describeShape(expected), describeShape(actual), "%q", args)
	if len(expected.Items) == 0 {
		return
	}
	const tolerance = 1e-6
	parseScore := func(match []reply) float64 {
		score, err := strconv.ParseFloat(match[1].Text, 64)
		require.NoError(t, err)
		return score
	}
	expectedMatches := slices.Collect(slices.Chunk(flattenReply(expected), 3))
	for rank, match := range slices.Collect(slices.Chunk(flattenReply(actual), 3)) {
		require.InDelta(t, parseScore(expectedMatches[rank]), parseScore(match), tolerance, "%q", args)
		other := expectedMatches[len(expectedMatches)-1] // a tie with the last may be cut off
		if i := slices.IndexFunc(expectedMatches, func(m []reply) bool { return m[0].Equal(match[0]) }); i >= 0 {
			other = expectedMatches[i]
			require.Equal(t, other[2], match[2], "%q", args)
		} else {
			require.NotContains(t, args, "FILTER")
		}
		require.InDelta(t, parseScore(other), parseScore(match), tolerance, "%q", args)
	}
}

func requireSameVectorReply(t *testing.T, args argv, expected, actual reply) {
	switch {
	case args[0] == "VSIM":
		requireSameMatches(t, args, expected, actual)
	case args[0] == "VLINKS" && expected.Kind == redistest.Array && actual.Kind == redistest.Array:
		require.Equal(t, expected.Items[0].Kind, actual.Items[0].Kind, "%q", args)
	case args[0] == "VRANDMEMBER":
		require.Equal(t, describeShape(expected), describeShape(actual), "%q", args)
	default:
		require.Equal(t, canonicalizeVectorReply(args, expected), canonicalizeVectorReply(args, actual), "%q", args)
	}
}

// canonicalizeVectorReply clears what VINFO says of the graph, and gives each number of VEMB
// one spelling: two of 17 digits can stand for the same float64.
func canonicalizeVectorReply(args argv, r reply) reply {
	r.Items = slices.Clone(r.Items)
	for i, item := range r.Items {
		if x, err := strconv.ParseFloat(item.Text, 64); args[0] == "VEMB" && err == nil {
			r.Items[i].Text = fmt.Sprint(x)
		}
		if args[0] == "VINFO" && slices.Contains([]string{"max-level", "vset-uid", "hnsw-max-node-uid"}, item.Text) {
			r.Items[i+1].Text = ""
		}
	}
	return r
}

func TestServer_VectorSetRepliesMatchRedis(t *testing.T) {
	const scenarioLength = 500
	d, effectiveCounts := newDiffer(t), map[string]int{}
	for n := range uint64(getCommandCount() / 4 / scenarioLength) {
		g := vectorGenerator{rand.New(rand.NewPCG(*seedFlag, n))}
		conn, db := d.newMinium(keyspace.Options{Seed: 1})
		commands := [][]string{{"FLUSHALL"}, {"SET", "string", "text"}, {"HELLO", strconv.Itoa(2 + int(n%2))}}
		d.runPipeline(d.redis, commands)
		d.runPipeline(conn, commands)
		for range scenarioLength {
			args := g.drawCommand()
			expected, err := d.redis.Do(args...)
			require.NoError(t, err)
			actual, err := conn.Do(args...)
			require.NoError(t, err)
			if requireSameVectorReply(t, args, expected, actual); hadEffect(expected) {
				effectiveCounts[args[0]]++
			}
		}
		conn.Close()
		require.NoError(t, db.Validate())
	}
	assert.ElementsMatch(t, vectorCommands, slices.Collect(maps.Keys(effectiveCounts)))
}

func TestCommand_VectorSetArityAndKeyPositionsMatchRedis(t *testing.T) {
	d := newDiffer(t)
	conn, _ := d.newMinium(keyspace.Options{})
	defer conn.Close()
	for _, name := range vectorCommands {
		expected, actual := d.do(d.redis, "COMMAND", "INFO", name).Items[0], d.do(conn, "COMMAND", "INFO", name).Items[0]
		assert.Equal(t, expected.Texts()[1:6], actual.Texts()[1:6], name)
	}
}
