package keyspace_test

import (
	"errors"
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func iterateNames[T any](t *testing.T, seq iter.Seq2[T, error], name func(T) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for element, err := range seq {
			if !assert.NoError(t, err) || !yield(name(element)) {
				return
			}
		}
	}
}

// An iteratorCase is a container of names, with an iterator over them.
type iteratorCase struct {
	add    func(name string) error
	remove func(name string) error
	all    iter.Seq[string]
}

func newIteratorCases(t *testing.T, db *keyspace.DB) map[string]iteratorCase {
	hash, set, zset := db.Hash("k"), db.Set("k"), db.ZSet("k")
	sorted := func(walk iter.Seq2[object.Scored, error]) iteratorCase {
		return iteratorCase{
			func(name string) error { return getError(zset.Add(name, float64(name[len(name)-1]%3))) },
			func(name string) error { return getError(zset.Remove(name)) },
			iterateNames(t, walk, func(entry object.Scored) string { return entry.Member }),
		}
	}
	return map[string]iteratorCase{
		"keys": {
			func(name string) error { return db.Str(name).Set("v") },
			func(name string) error { db.Delete(name); return nil },
			db.All(keyspace.KeyFilter{}),
		},
		"hash": {
			func(name string) error { return getError(hash.Set(name, "v")) },
			func(name string) error { return getError(hash.Remove(name)) },
			iterateNames(t, hash.All(), func(field object.Field) string { return field.Name }),
		},
		"set": {
			func(name string) error { return getError(set.Add(name)) },
			func(name string) error { return getError(set.Remove(name)) },
			iterateNames(t, set.All(), func(member string) string { return member }),
		},
		"sorted set":          sorted(zset.All()),
		"sorted set backward": sorted(zset.Backward()),
	}
}

func TestAll_YieldsEachStableElementOnce(t *testing.T) {
	db, names := openDB(t, keyspace.Options{Seed: 1}), generateKeys(scaleDownIfQuick(10_000))
	stable, transient := names[:500], names[500:]
	for kind, p := range newIteratorCases(t, db) {
		apply := func(change func(string) error, names []string) {
			for _, name := range names {
				require.NoError(t, change(name))
			}
		}
		for _, growing := range []bool{true, false} {
			db.Flush()
			apply(p.add, stable)
			applyDuringLoop := p.add
			if !growing {
				apply(p.add, transient)
				applyDuringLoop = p.remove
			}
			seen := map[string]int{}
			for name := range p.all {
				if seen[name]++; len(seen) == 100 {
					apply(applyDuringLoop, transient)
				}
			}
			assert.False(t, slices.ContainsFunc(stable, func(name string) bool { return seen[name] != 1 }), kind)
		}

		for name := range p.all { // a second loop starts from the beginning, and may empty the container
			require.NoError(t, p.remove(name))
		}
		assert.Zero(t, db.Len(), kind)
	}
}

func TestAll_EndsWithAnErrorIfTheKeyChangesType(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	pushValues(t, db, "k", padding...)
	var last error
	for _, last = range db.List("k").All() {
		require.NoError(t, db.Str("k").Set("text"))
	}
	assert.ErrorIs(t, last, keyspace.ErrWrongType)
}

// collectSeedDependentResults returns the results that depend on hashing or on random choice.
func collectSeedDependentResults(t *testing.T, seed uint64) (results [][]any) {
	db := openDB(t, keyspace.Options{Seed: seed})
	for _, name := range generateKeys(4000) { // enough to split a table
		require.NoError(t, errors.Join(db.Str(name).Set("v"), getError(db.Set("set").Add(name)),
			getError(db.Hash("hash").Set(name, "v")), getError(db.ZSet("zset").Add(name, 1))))
	}
	keep := func(result ...any) { results = append(results, result) }
	keep(db.Keys(keyspace.KeyFilter{}))
	keep(db.RandomKey())
	keep(db.Hash("hash").Entries())
	keep(db.Hash("hash").Sample(5))
	keep(db.Set("set").Union("missing"))
	keep(db.Set("set").PopN(300))
	keep(db.Set("set").Draw(5))
	keep(db.ZSet("zset").Scan(0, object.ScanOptions{}))
	keep(db.ZSet("zset").Sample(5))
	return results
}

func TestSeed_MakesOrderAndRandomChoicesDeterministic(t *testing.T) {
	first, other := collectSeedDependentResults(t, 1), collectSeedDependentResults(t, 2)
	assert.Equal(t, first, collectSeedDependentResults(t, 1))
	for i := range first {
		assert.NotEqual(t, first[i], other[i], i)
	}
}

func TestRandom_IsUniform(t *testing.T) {
	const members, rounds = 20, 4000
	for _, thresholds := range []object.Thresholds{{}, object.NeverCompact} {
		db := openDB(t, keyspace.Options{Seed: 1, Thresholds: thresholds})
		set := db.Set("k")
		require.NoError(t, getError(set.Add(padding[:members]...)))
		for name, choose := range map[string]func() ([]string, error){
			"Random":       func() ([]string, error) { member, _, err := set.Random(); return []string{member}, err },
			"Draw":         func() ([]string, error) { return set.Draw(2) },
			"small Sample": func() ([]string, error) { return set.Sample(1) },
			"large Sample": func() ([]string, error) { return set.Sample(15) },
		} {
			firsts := map[string]int{}
			for range rounds {
				chosen, err := choose()
				require.NoError(t, err)
				firsts[chosen[0]]++
			}
			for _, member := range padding[:members] {
				assert.InEpsilon(t, rounds/members, firsts[member], 0.35, name) // five standard deviations
			}
		}
	}
}
