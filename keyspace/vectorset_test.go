package keyspace_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func ExampleVectorSet() {
	db, _ := keyspace.New(keyspace.Options{})
	films := db.VectorSet("films")
	add := func(name string, vector []float32, attribute string) {
		if _, err := films.AddWith(name, vector, object.VectorAddOptions{Attribute: object.Some(attribute)}); err != nil {
			fmt.Println(err)
		}
	}
	add("Alien", []float32{0.9, 0.1, 0.4}, `{"year": 1979}`)
	add("Arrival", []float32{0.8, 0.4, 0.1}, `{"year": 2016}`)
	add("Amelie", []float32{-0.2, 0.9, 0}, `{"year": 2001}`)

	matches, _ := films.Search([]float32{1, 0, 0.3}, object.VectorSearch{Count: 2, Filter: ".year >= 2000"})
	for _, match := range matches {
		fmt.Printf("%s %.1f\n", match.Element, match.Score)
	}
	// Output:
	// Arrival 0.9
	// Amelie 0.4
}

func TestVectorSet_MatchesModel(t *testing.T) {
	type modelElement struct {
		vector []float32
		group  int // 0 is no attribute
	}
	db := newKeyspaceWith(t, keyspace.Options{Seed: 1})
	set, model := db.VectorSet("v"), map[string]modelElement{}
	random, vectors := rand.New(rand.NewPCG(1, 2)), dataset.ClusteredVectors(1500, 4, 5)
	for step, vector := range vectors {
		name, group := strconv.Itoa(random.IntN(500)), random.IntN(3)
		attribute := [...]string{"", `{"group":1}`, `{"group":2}`}[group]
		element, exists := model[name]
		var actual bool
		var err error
		switch random.IntN(6) {
		case 0:
			actual, err = set.Remove(name)
			delete(model, name)
		case 1:
			if actual, err = set.SetAttribute(name, attribute); exists {
				model[name] = modelElement{element.vector, group}
			}
		default:
			options := object.VectorAddOptions{Quantization: object.QuantizationFloat32, EF: 10}
			if !exists || step%2 == 0 {
				options.Attribute, element.group = object.Some(attribute), group
			}
			actual, err = set.AddWith(name, vector, options)
			actual, model[name] = !actual, modelElement{vector, element.group}
		}
		require.NoError(t, err)
		require.Equal(t, exists, actual)
		if step%100 != 99 {
			continue
		}

		var names, expected, found []string
		for name, err := range set.All() {
			require.NoError(t, err)
			names = append(names, name)
		}
		require.Equal(t, slices.Sorted(maps.Keys(model)), names)
		for _, name := range names {
			if model[name].group == 2 && dataset.Cosine(vector, model[name].vector) >= 0.5 {
				expected = append(expected, name)
			}
		}
		matches, err := set.Search(vector, object.VectorSearch{Count: len(names), MinScore: 0.75, Filter: ".group == 2"})
		require.NoError(t, err)
		for _, match := range matches {
			require.InDelta(t, (1+dataset.Cosine(vector, model[match.Element].vector))/2, match.Score, 1e-6)
			found = append(found, match.Element)
		}
		require.ElementsMatch(t, expected, found)
		require.NoError(t, db.Validate())
	}
}

func TestVectorSet_ReportsEvents(t *testing.T) {
	db := newKeyspaceWith(t, keyspace.Options{})
	set, events := db.VectorSet("v"), db.Subscribe(t.Context(), keyspace.EventFilter{})
	require.NoError(t, getError(set.SetAttribute("missing", "{}")))
	require.Error(t, getError(set.Add("a", nil)))
	require.NoError(t, getError(set.Add("a", []float32{1})))
	require.NoError(t, getError(set.Remove("missing")))
	require.NoError(t, getError(set.SetAttribute("a", "{}")))
	require.NoError(t, getError(set.Remove("a")))
	var ops []keyspace.Op
	for event, err := range events {
		require.NoError(t, err)
		if ops = append(ops, event.Op); event.Op == keyspace.OpDelete {
			break
		}
	}
	require.Equal(t, []keyspace.Op{"vadd", "vsetattr", "vrem", keyspace.OpDelete}, ops)
	require.ErrorIs(t, getError(set.Info()), keyspace.ErrNoKey)
}

func TestVectorSet_ReservesItsBytes(t *testing.T) {
	const maxBytes = 1 << 20
	db := newKeyspaceWith(t, keyspace.Options{MaxBytes: maxBytes})
	set, vectors := db.VectorSet("v"), dataset.ClusteredVectors(600, 2048, 3)
	for _, options := range []object.VectorAddOptions{{Reduce: 1024}, {Attribute: object.Some(strings.Repeat("a", maxBytes))}} {
		require.ErrorIs(t, getError(set.AddWith("a", vectors[0], options)), keyspace.ErrFull)
		require.False(t, db.Key("v").Exists())
	}
	count := slices.IndexFunc(vectors, func(vector []float32) bool {
		_, err := set.AddWith(fmt.Sprint(vector[0]), vector, object.VectorAddOptions{EF: 1})
		require.LessOrEqual(t, db.Stats().Bytes, int64(maxBytes))
		return err != nil && assert.ErrorIs(t, err, keyspace.ErrFull)
	})
	require.Greater(t, count, 300)
	require.Equal(t, count, requireCount(t, set.Len))

	first := fmt.Sprint(vectors[0][0])
	require.ErrorIs(t, getError(set.SetAttribute(first, strings.Repeat("a", maxBytes/4))), keyspace.ErrFull)
	require.NoError(t, getError(set.Add(first, vectors[1])), "replacing a vector needs no memory")
	require.NoError(t, getError(set.Remove(first)))

	require.True(t, db.Key("v").SetEvictable(true))
	require.NoError(t, db.Str("large").Set(strings.Repeat("a", maxBytes/2)))
	require.False(t, db.Key("v").Exists())
	require.NoError(t, db.Validate())
}

func TestVectorSet_SearchesAndSnapshotsDuringWrites(t *testing.T) {
	const length = 200
	db := newKeyspaceWith(t, keyspace.Options{})
	set, vectors := db.VectorSet("v"), dataset.ClusteredVectors(2*length, 32, 3)
	options := object.VectorAddOptions{EF: 10}
	for i, vector := range vectors[:length] {
		require.NoError(t, getError(set.AddWith(strconv.Itoa(i), vector, options)))
	}
	var workers sync.WaitGroup
	workers.Go(func() {
		for i, vector := range vectors[length:] {
			assert.NoError(t, db.Atomic([]string{"v"}, func(tx *keyspace.Tx) error {
				assert.NoError(t, getError(tx.VectorSet("v").Remove(strconv.Itoa(i))))
				return getError(tx.VectorSet("v").AddWith(strconv.Itoa(length+i), vector, options))
			}))
		}
	})
	for range 2 {
		workers.Go(func() {
			for _, vector := range vectors[:length] {
				matches, err := set.Search(vector, object.VectorSearch{EF: 10})
				assert.NoError(t, err)
				assert.Len(t, matches, object.DefaultVectorCount)
			}
		})
	}
	for range 5 {
		assert.NoError(t, db.Snapshot(t.Context(), func(s *keyspace.Snapshot) error {
			return s.Each(t.Context(), func(item keyspace.Item) error {
				assert.Equal(t, length, item.Value.Len())
				return item.Value.Validate()
			})
		}))
	}
	workers.Wait()
	require.NoError(t, db.Validate())
}

func TestVectorSet_AddReservesNothingForInvalidArguments(t *testing.T) {
	set := openDB(t, keyspace.Options{MaxBytes: 1 << 20}).VectorSet("k")
	element := strings.Repeat("x", 2<<20)
	_, err := set.Add(element, []float32{1, 2})
	require.ErrorIs(t, err, keyspace.ErrFull)
	_, err = set.Add(element, []float32{1, float32(math.NaN())})
	require.ErrorIs(t, err, object.ErrArgument)
	_, err = set.AddWith(element, []float32{1, 2}, object.VectorAddOptions{EF: -1})
	require.ErrorIs(t, err, object.ErrArgument)
}
