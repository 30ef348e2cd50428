package keyspace_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func getJSONText(t *testing.T, doc keyspace.JSON) string {
	text, _, err := doc.GetRaw("$")
	require.NoError(t, err)
	return text
}

// A modelDocument has the members of {"list":[...],"map":{...}}.
type modelDocument struct {
	List []string       `json:"list"`
	Map  map[string]int `json:"map"`
}

func (m *modelDocument) clone() *modelDocument {
	clone := &modelDocument{append([]string{}, m.List...), map[string]int{}}
	maps.Copy(clone.Map, m.Map)
	return clone
}

// editRandomly applies one edit to both a key and its model.
func (m *modelDocument) editRandomly(random *rand.Rand, doc keyspace.JSON) error {
	name, text := "name"+strconv.Itoa(random.IntN(1<<random.IntN(9))), strings.Repeat("x", random.IntN(1<<random.IntN(13)))
	switch random.IntN(8) {
	case 0, 1:
		index := random.IntN(len(m.List) + 1)
		m.List = slices.Insert(m.List, index, text)
		return getError(doc.Insert("$.list", index, text))
	case 2:
		m.List = slices.DeleteFunc(m.List, func(element string) bool { return element > text })
		return getError(doc.Remove(fmt.Sprintf("$.list[?@ > %q]", text)))
	case 3:
		m.List = m.List[:max(len(m.List)-1, 0)]
		return getError(doc.Pop("list", -1))
	case 4:
		for name := range m.Map {
			m.Map[name] += 1000
		}
		return getError(doc.IncrBy("$.map.*", 1000))
	case 5:
		delete(m.Map, name)
		return doc.Merge("$", map[string]any{"map": map[string]any{name: nil}})
	}
	m.Map[name] = len(text)
	return doc.Set("$.map."+name, len(text))
}

// Documents move between shards, between records and the heap, and under a snapshot.
func TestJSON_MatchesModel(t *testing.T) {
	testenv.SkipUnderRace(t)
	const keyCount = 150
	db, random := openDB(t, keyspace.Options{MaxBytes: 4 << 20}), rand.New(rand.NewPCG(1, 2))
	models := map[string]*modelDocument{}
	applyRandomWrite := func() {
		key, other := strconv.Itoa(random.IntN(keyCount)), strconv.Itoa(random.IntN(keyCount))
		switch choice := random.IntN(40); {
		case models[key] == nil:
			models[key] = new(modelDocument).clone()
			require.NoError(t, db.JSON(key).Set("$", models[key]))
		case choice == 0 && key != other:
			models[other] = models[key]
			delete(models, key)
			require.NoError(t, db.Key(key).Rename(other))
		case choice == 1 && key != other:
			models[other] = models[key].clone()
			require.NoError(t, getError(db.Key(key).Copy(other, object.Always)))
		case choice == 2:
			require.True(t, db.Key(key).Expire(time.Hour))
		case choice == 3:
			delete(models, key)
			require.NoError(t, db.Str(key).Set("text"))
			db.Key(key).Delete()
		default:
			require.NoError(t, models[key].editRandomly(random, db.JSON(key)))
		}
	}
	for range testenv.Choose(5, 15) {
		expected, actual := map[string]*modelDocument{}, map[string]*modelDocument{}
		for key, model := range models {
			expected[key] = model.clone()
		}
		require.NoError(t, db.Snapshot(t.Context(), func(s *keyspace.Snapshot) error {
			for range 500 {
				applyRandomWrite()
			}
			return s.Each(t.Context(), func(item keyspace.Item) error {
				model := new(modelDocument)
				actual[strings.Clone(item.Key)] = model
				return getError(item.Value.(*object.JSON).Get(object.JSONPath{}, model))
			})
		}))
		require.Equal(t, expected, actual)
		require.NoError(t, db.Validate())
	}
}

func TestJSON_MeetsMemoryTargets(t *testing.T) {
	testenv.SkipUnderRace(t)
	for name, c := range map[string]struct {
		newText  func(*dataset.Source) string
		maxRatio float64
	}{
		"one schema":   {func(s *dataset.Source) string { return s.JSONOrder(1 + s.IntN(5)) }, 0.6},
		"unique names": {func(s *dataset.Source) string { return s.JSONWithUniqueNames(5 + s.IntN(20)) }, 1.1},
	} {
		source, textBytes := dataset.NewSource(name), 0
		db, measured := heaptest.Measure(func() *keyspace.DB {
			db := openDB(t, keyspace.Options{Seed: 1})
			for i := range testenv.Choose(20_000, 40_000) {
				text := c.newText(source)
				textBytes += len(text)
				require.NoError(t, db.JSON("order:"+strconv.Itoa(i)).SetRaw("$", text))
			}
			return db
		})
		t.Logf("%s: %d bytes for %d of text: %.3f", name, measured, textBytes, float64(measured)/float64(textBytes))
		assert.Less(t, float64(measured)/float64(textBytes), c.maxRatio, name)
		assert.InEpsilon(t, measured, db.Stats().Bytes, 0.03, name)
	}
}

func TestJSON_FailedWritesChangeNothing(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: 1 << 20})
	doc, text := db.JSON("k"), `{"a":[1,9223372036854775807],"b":[[],`+strings.Repeat("0,", 999)+`0]}`
	require.NoError(t, doc.SetRaw("$", text))
	nested := json.RawMessage(strings.Repeat("[", object.MaxJSONDepth-1) + strings.Repeat("]", object.MaxJSONDepth-1))
	for i, c := range []struct{ expected, actual error }{
		{keyspace.ErrFull, doc.Set("$", strings.Repeat("x", 2<<20))},
		{keyspace.ErrFull, doc.Set("$.b[*]", strings.Repeat("x", 2000))},
		{keyspace.ErrFull, db.SetJSONEach(keyspace.JSONEntry{Key: "k", Path: "a", Value: 1}, keyspace.JSONEntry{Key: "new", Path: "$", Value: strings.Repeat("x", 2<<20)})},
		{keyspace.ErrNoKey, db.JSON("new").Set("$.a", 1)},
		{object.ErrOverflow, getError(doc.IncrBy("$.a[*]", 1))},
		{object.ErrIndex, getError(doc.Insert("$.*", 3, 1))},
		{object.ErrJSONDepth, doc.Set("$.a[0]", nested)},
		{object.ErrJSONDepth, getError(doc.Append("$.a", nested))},
		{object.ErrJSONNoParent, doc.Set("$.x.y", 1)},
		{object.ErrJSONPath, doc.Set("$.[", 1)},
		{object.ErrJSONSyntax, doc.SetRaw("$.a", "{")},
		{object.ErrNotUTF8, doc.Set("$.a", []string{"\xff"})},
		{object.ErrArgument, doc.Set("$.a", math.NaN())},
	} {
		assert.ErrorIs(t, c.actual, c.expected, "case %d", i)
	}
	require.Equal(t, text, getJSONText(t, doc))
	require.False(t, db.Key("new").Exists())
	require.NoError(t, doc.Set("$.a", `\ufffd`+"\ufffd"))
}

func TestJSON_MergePatchesNestedMatches(t *testing.T) {
	doc := openDB(t, keyspace.Options{}).JSON("k")
	require.NoError(t, doc.SetRaw("$", `{"a":{"old":1,"a":{"old":2,"a":3}},"b":{"a":{}}}`))
	require.NoError(t, doc.Merge("$..['a','a']", json.RawMessage(`{"old":null,"new":true}`)))
	require.Equal(t, `{"a":{"a":{"a":{"new":true},"new":true},"new":true},"b":{"a":{"new":true}}}`, getJSONText(t, doc))
}

func TestJSON_ReservesBytesOnlyForTargets(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: 1 << 20})
	doc, text := db.JSON("k"), strings.Repeat("x", 2000)
	require.NoError(t, doc.SetRaw("$", `{"name":"","numbers":[0`+strings.Repeat(",0", 4999)+`]}`))
	assert.NoError(t, doc.Set(`$.numbers[?@ != "`+text+`"]`, 1), "a long path")
	assert.NoError(t, getError(doc.AppendString("$..*", text)), "one string")
	assert.NoError(t, getError(doc.Append("$..*", text)), "one array")
	assert.NoError(t, doc.Set("$..*", text), "two outermost matches")
	require.Equal(t, fmt.Sprintf(`{"name":%q,"numbers":%[1]q}`, text), getJSONText(t, doc))
}

func TestJSON_KeepsDeadlineAndReportsEvents(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	doc := db.JSON("k")
	require.NoError(t, doc.SetRaw("$", "1"))
	require.True(t, db.Key("k").Expire(time.Hour))
	events := db.Subscribe(t.Context(), keyspace.EventFilter{})
	require.NoError(t, doc.SetRaw("$", `{"n":1,"list":[]}`))
	_, hasTTL := db.Key("k").TTL()
	require.True(t, hasTTL)
	require.NoError(t, getError(doc.Pop("$.*", -1))) // changes nothing
	require.NoError(t, getError(doc.IncrBy("$.n", 1)))
	require.NoError(t, getError(doc.Remove("$.*")))
	require.False(t, db.Key("k").Exists())
	var ops []keyspace.Op
	for event, err := range events {
		require.NoError(t, err)
		ops = append(ops, event.Op)
		if event.Op == "json.del" {
			break
		}
	}
	require.Equal(t, []keyspace.Op{"json.set", "json.numincrby", "json.del"}, ops)
}

func TestJSON_EvictsWithinTheLimit(t *testing.T) {
	testenv.SkipUnderRace(t)
	const maxBytes = 1 << 20
	db, source := openDB(t, keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictAny}), dataset.NewSource("evict")
	for i := range 4000 {
		require.NoError(t, db.JSON(strconv.Itoa(i)).SetRaw("$", fmt.Sprintf(`{"schema%d":%s}`, i/100, source.JSONOrder(1+source.Skewed(20)))))
	}
	require.LessOrEqual(t, db.Stats().Bytes, int64(maxBytes+maxBytes/50))
	require.NoError(t, db.Validate())
}

func TestJSON_ReadersSeeWholeEdits(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: 4 << 20})
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range testenv.Choose(300, 3000) {
				doc := db.JSON(strconv.Itoa(i % 50))
				text := fmt.Sprintf(`{"a":%d,"name%d":%q,"b":%[1]d}`, i, i/100, strings.Repeat("x", i%3*2500))
				switch worker {
				case 0:
					assert.NoError(t, doc.SetRaw("$", text))
				case 1:
					_, _ = doc.IncrBy("$['a','b']", 100) // the key may not exist yet
				}
				var pair struct{ A, B int }
				assert.NoError(t, getError(doc.Get("$", &pair)))
				assert.Equal(t, pair.A, pair.B)
			}
		})
	}
	group.Wait()
	require.NoError(t, db.Validate())
}

func TestJSON_AppendRawDoesNotAllocate(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	doc, buffer := openDB(t, keyspace.Options{}).JSON("k"), make([]byte, 0, 256)
	for _, itemCount := range []int{3, 1000} {
		require.NoError(t, doc.SetRaw("$", dataset.NewSource("order").JSONOrder(itemCount)))
		require.Zero(t, testenv.CountAllocs(100, func() { buffer, _, _ = doc.AppendRaw(buffer[:0], "$.items[2]") }))
		require.Contains(t, string(buffer), `"sku"`)
	}
}

func TestJSON_SetDistinguishesReplacementEscapeFromInvalidUTF8(t *testing.T) {
	type record struct {
		Raw     json.RawMessage
		Text    string
		Omitted string `json:"-"`
	}
	doc, raw := openDB(t, keyspace.Options{}).JSON("k"), json.RawMessage(`"\ufffd"`)
	for i, value := range []any{raw, &raw, []any{raw, nil}, map[string]any{"a": raw}, &record{Raw: raw, Omitted: "\xff"}} {
		require.NoError(t, doc.Set("$", value), "case %d", i)
		assert.Contains(t, getJSONText(t, doc), "\ufffd", "case %d", i)
	}
	for i, value := range []any{[]any{raw, "\xff"}, map[string]any{"\xff": raw}, &record{Raw: raw, Text: "\xff"}} {
		assert.ErrorIs(t, doc.Set("$", value), object.ErrNotUTF8, "case %d", i)
	}
}

func TestJSON_WriteOfEqualSizeSucceedsAtTheLimit(t *testing.T) {
	for _, length := range []int{10, 3000, 100_000} {
		db := openDB(t, keyspace.Options{MaxBytes: 4 << 20})
		doc := db.JSON("k")
		newRecord := func(letter string) map[string]any {
			return map[string]any{"list": []int{1, 2}, "text": strings.Repeat(letter, length)}
		}
		require.NoError(t, doc.Set("$", map[string]any{"a": newRecord("a")}))
		require.NoError(t, db.Str("padding").Set(strings.Repeat("x", 1<<20)))
		require.NoError(t, db.SetMaxBytes(db.Stats().Bytes))

		assert.NoError(t, doc.Set("$.a.text", strings.Repeat("b", length)), "length %d", length)
		assert.NoError(t, doc.Set("$..text", strings.Repeat("c", length)), "length %d", length)
		assert.NoError(t, doc.Set("$.a", newRecord("d")), "length %d", length)
		assert.NoError(t, doc.Merge("$", map[string]any{"a": newRecord("e"), "absent": nil}), "length %d", length)
		assert.NoError(t, db.SetJSONEach(keyspace.JSONEntry{Key: "k", Path: "$.a", Value: newRecord("f")}), "length %d", length)
		assert.NoError(t, doc.Set("$", map[string]any{"a": newRecord("g")}), "length %d", length)

		assert.ErrorIs(t, doc.Set("$.a.text", strings.Repeat("h", length+50_000)), keyspace.ErrFull)
		assert.ErrorIs(t, doc.Set("$.b", strings.Repeat("h", 50_000)), keyspace.ErrFull)
		assert.ErrorIs(t, doc.Merge("$.a", map[string]any{"b": strings.Repeat("h", 50_000)}), keyspace.ErrFull)
		assert.Contains(t, getJSONText(t, doc), strings.Repeat("g", length))
	}
}
