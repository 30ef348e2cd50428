package operations

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// An input has all that one call of any operation may need. A command names its
// parts by the lower-case placeholders that [input.expandToken] expands.
type input struct {
	db, otherDB *keyspace.DB // databases 0 and 1
	now         time.Time
	keyIndex    int          // the index of key among the collections
	otherObject object.Value // the object under other

	key   string
	other string // shares half of key's elements
	dest  string // does not exist

	old, fresh   string   // an existing member, and an absent one
	another      string   // a second existing member
	many         []string // ten existing members
	oldValue     string
	vector       []float32 // of fresh
	payload      []byte    // the DUMP of key
	value        string
	score        float64 // of old
	newScore     float64
	index        int // of old, in insertion order
	first        int // of a run of 100 elements, or of all if there are fewer
	keyCallIndex int // counts the calls of a round that have this key
	size         int
	serial       int    // of fresh; it rises with each call
	result       string // a sink that prevents dead-code elimination
}

// expandCommand replaces the placeholders in template, such as "HGET", "key", "old".
func (in *input) expandCommand(template []string) []string {
	args := make([]string, 0, len(template))
	for _, token := range template {
		if token == "many" {
			args = append(args, in.many...)
		} else {
			args = append(args, in.expandToken(token))
		}
	}
	return args
}

// expandToken returns token itself if it is not a placeholder.
func (in *input) expandToken(token string) string {
	switch token {
	case "key":
		return in.key
	case "other":
		return in.other
	case "dest":
		return in.dest
	case "old":
		return in.old
	case "[old":
		return "[" + in.old
	case "another":
		return in.another
	case "fresh":
		return in.fresh
	case "oldvalue":
		return in.oldValue
	case "value":
		return in.value
	case "score":
		return formatFloat(in.score)
	case "newscore":
		return formatFloat(in.newScore)
	case "index":
		return strconv.Itoa(in.index)
	case "first":
		return strconv.Itoa(in.first)
	case "last":
		return strconv.Itoa(in.last())
	case "size":
		return strconv.Itoa(in.size)
	case "id":
		return in.id().String()
	case "firstid":
		return entryID(in.first).String()
	case "freshid":
		return in.freshID().String()
	case "nthid":
		return entryID(in.keyCallIndex).String()
	case "trimlength":
		return strconv.Itoa(in.trimLength())
	case "bit":
		return strconv.FormatInt(in.bit(), 10)
	case "longitude":
		return formatFloat(in.point().Longitude)
	case "latitude":
		return formatFloat(in.point().Latitude)
	case "vector":
		return in.encodeVector()
	case "serial":
		return strconv.Itoa(in.serial)
	case "payload":
		return string(in.payload)
	case "script":
		return readScript
	case "digest":
		return readScriptDigest
	case "limiter":
		return limiterScriptDigest
	}
	return token
}

func formatFloat(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

func (in *input) last() int { return in.first + 99 }

// hasPlaceholder reports whether command uses placeholder.
func hasPlaceholder(command, placeholder string) bool {
	return slices.Contains(strings.Fields(command), placeholder)
}

// A workload defines the number of collections and their contents. There are many small collections,
// so that a round changes each only slightly.
type workload struct {
	shape
	keyCount, size int
	perKey         bool // each element is a key
	rng            *rand.Rand
	issuedCount    int // fresh elements so far
}

func (suite *typeSuite[O, K]) newWorkload(s shape, size int) *workload {
	const defaultElementCount, maxBytes = 20_000, 20 << 20
	w := &workload{shape: s, size: size, keyCount: 1, perKey: suite.perKey, rng: rand.New(rand.NewPCG(1, 2))}
	if !w.perKey {
		w.keyCount = max(min(cmp.Or(suite.totalElements, defaultElementCount), maxBytes/w.elementBytes())/size, 1)
	}
	return w
}

func (w *workload) elementBytes() int { return max(len(w.member(0)), len(w.value(0))) }

const mainPrefix, otherPrefix, destPrefix = "session:", "partner:", "results:"

func formatKey(prefix string, keyIndex int) string {
	return string(strconv.AppendInt(append(make([]byte, 0, 16), prefix...), int64(10_000_000+keyIndex), 10))
}

// newElementInput returns the input that adds or removes element id, without its member and value.
func (w *workload) newElementInput(prefix string, keyIndex, id int) input {
	in := input{keyIndex: keyIndex, newScore: w.score(id, w.size), index: id, serial: id, size: w.size}
	if w.perKey {
		in.key, in.keyIndex = w.member(id), id
	} else {
		in.key = formatKey(prefix, keyIndex)
	}
	if w.vector != nil {
		in.vector = w.vector(id)
	}
	return in
}

// drawInputs returns count inputs for a round of an operation.
func (w *workload) drawInputs(count int, needsMany bool) []input {
	inputs := make([]input, count)
	for i := range inputs {
		keyIndex, id := i%w.keyCount, w.rng.IntN(w.size)
		w.issuedCount++
		in := w.newElementInput(mainPrefix, keyIndex, 2*w.size+w.issuedCount)
		in.fresh, in.value = w.member(in.serial), w.value(in.serial)
		in.other, in.dest = formatKey(otherPrefix, keyIndex), formatKey(destPrefix, i)
		in.old, in.oldValue, in.score, in.index = w.member(id), w.value(id), w.score(id, w.size), id
		in.first, in.keyCallIndex = w.rng.IntN(max(w.size-99, 1)), i/w.keyCount
		in.another = w.member((id + w.size/2) % w.size)
		if w.perKey {
			in.key, in.keyIndex = in.old, id
		}
		for needsMany && len(in.many) < 10 {
			in.many = append(in.many, w.member(w.rng.IntN(w.size)))
		}
		inputs[i] = in
	}
	return inputs
}
