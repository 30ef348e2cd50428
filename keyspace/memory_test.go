package keyspace_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func openDB(tb testing.TB, options keyspace.Options) *keyspace.DB {
	if options.MaxBytes != 0 { // the hash function decides what is evicted, and which write is refused
		options.Seed = cmp.Or(options.Seed, 1)
	}
	options.SlowOver = cmp.Or(options.SlowOver, -1) // a logged call allocates, so counts would depend on the machine's load
	db, err := keyspace.New(options)
	require.NoError(tb, err)
	return db
}

func getError[T any](_ T, err error) error { return err }

// A collectionKind adds and removes elements of one type.
type collectionKind struct {
	name               string
	add, remove        func(db *keyspace.DB, key, member string, i int) error
	perElement, perKey float64 // targets: in a large collection, and for a key of five
}

var collectionKinds = []collectionKind{{
	name: "set", perElement: 12.5, perKey: 120,
	add:    func(db *keyspace.DB, key, m string, _ int) error { return getError(db.Set(key).Add(m)) },
	remove: func(db *keyspace.DB, key, m string, _ int) error { return getError(db.Set(key).Remove(m)) },
}, {
	name: "hash", perElement: 14, perKey: 135,
	add:    func(db *keyspace.DB, key, m string, _ int) error { return getError(db.Hash(key).Set(m, "1")) },
	remove: func(db *keyspace.DB, key, m string, _ int) error { return getError(db.Hash(key).Remove(m)) },
}, {
	name: "zset", perElement: 33, perKey: 150,
	add: func(db *keyspace.DB, key, m string, i int) error {
		return getError(db.ZSet(key).Add(m, float64(i*7919%1_000_003)/3+0.1))
	},
	remove: func(db *keyspace.DB, key, m string, _ int) error { return getError(db.ZSet(key).Remove(m)) },
}, {
	name: "list", perElement: 10.5, perKey: 120,
	add:    func(db *keyspace.DB, key, m string, _ int) error { return getError(db.List(key).PushBack(m)) },
	remove: func(db *keyspace.DB, key, _ string, _ int) error { return getError(db.List(key).PopN(object.Front, 1)) },
}}

func forEachMember(t *testing.T, members []string, fn func(member string, i int) error) {
	for i, member := range members {
		if err := fn(member, i); err != nil {
			t.Fatal(err)
		}
	}
}

func getReportedBytes(t *testing.T, db *keyspace.DB, key string) int64 {
	usage, ok := db.Key(key).Memory()
	require.True(t, ok)
	return usage.Bytes
}

// The report is checked at every size, and compared with the heap at the last.
func TestMemory_BytesPerElement(t *testing.T) {
	testenv.SkipUnderRace(t)
	largest := testenv.Choose(120_000, 1_500_000)
	members := heaptest.Members(largest)
	for _, kind := range collectionKinds {
		t.Run(kind.name, func(t *testing.T) {
			db, worst := openDB(t, keyspace.Options{Seed: 1}), 0.0
			_, held := heaptest.Measure(func() bool {
				forEachMember(t, members, func(member string, i int) error {
					if i >= 100_000 && i%1000 == 0 {
						worst = max(worst, float64(getReportedBytes(t, db, "k"))/float64(i))
					}
					return kind.add(db, "k", member, i)
				})
				return true
			})
			t.Logf("%.2f B at %d, %.2f B at worst", float64(held)/float64(largest), largest, worst)
			assert.LessOrEqual(t, worst, kind.perElement)
			assert.LessOrEqual(t, float64(held)/float64(largest), kind.perElement)
			assert.InEpsilon(t, held, getReportedBytes(t, db, "k"), 0.03)
		})
	}
}

func generateKeys(n int) []string {
	keys := heaptest.Members(n)
	for i, key := range keys {
		keys[i] = "session:" + key
	}
	return keys
}

var value32 = strings.Repeat("v", 32)

func TestMemory_BytesPerStringKey(t *testing.T) {
	testenv.SkipUnderRace(t)
	keys := generateKeys(testenv.Choose(120_000, 1_000_000))
	for _, limit := range []int64{0, 1 << 30} {
		worst := 0.0
		db, held := heaptest.Measure(func() *keyspace.DB {
			db := openDB(t, keyspace.Options{MaxBytes: limit, Seed: 1})
			forEachMember(t, keys, func(key string, i int) error {
				if i >= 100_000 && i%5000 == 0 {
					worst = max(worst, float64(db.Stats().Bytes)/float64(i))
				}
				return db.Str(key).SetEx(value32, time.Hour)
			})
			return db
		})
		t.Logf("%.2f B at %d, %.2f B at worst", float64(held)/float64(len(keys)), len(keys), worst)
		assert.LessOrEqual(t, max(worst, float64(held)/float64(len(keys))), 70.0)
		assert.InEpsilon(t, held, db.Stats().Bytes, 0.01)
	}
}

func TestMemory_BytesPerSmallCollection(t *testing.T) {
	testenv.SkipUnderRace(t)
	keys, members := generateKeys(40_000), heaptest.Members(5)
	for _, kind := range collectionKinds {
		t.Run(kind.name, func(t *testing.T) {
			db, held := heaptest.Measure(func() *keyspace.DB {
				db := openDB(t, keyspace.Options{Seed: 1})
				forEachMember(t, keys, func(key string, _ int) error {
					forEachMember(t, members, func(member string, i int) error { return kind.add(db, key, member, i) })
					return nil
				})
				return db
			})
			t.Logf("%.1f B", float64(held)/float64(len(keys)))
			assert.LessOrEqual(t, float64(held)/float64(len(keys)), kind.perKey)
			var reported int64
			for _, key := range keys {
				reported += getReportedBytes(t, db, key)
			}
			assert.InEpsilon(t, held, reported, 0.03)
		})
	}
}

func TestMemory_GrowthAtEncodingConversions(t *testing.T) {
	members := heaptest.Members(1000)
	integers := make([]string, len(members))
	for i := range integers {
		integers[i] = strconv.Itoa(i)
	}
	check := func(kind collectionKind, members []string) {
		db := openDB(t, keyspace.Options{})
		var before object.Usage
		switches := 0
		forEachMember(t, members, func(member string, i int) error {
			err := kind.add(db, "k", member, i)
			after, _ := db.Key("k").Memory()
			if i > 0 && after.Encoding != before.Encoding {
				switches++
				t.Logf("%s: %v of %d B to %v of %d B", kind.name, before.Encoding, before.Bytes, after.Encoding, after.Bytes)
				assert.LessOrEqual(t, after.Bytes, 5*before.Bytes)
			}
			before = after
			return err
		})
		require.Equal(t, 1, switches, kind.name)
	}
	for _, kind := range collectionKinds {
		check(kind, members)
	}
	check(collectionKinds[0], integers)
	check(collectionKinds[0], append(integers[:100:100], "text"))
	check(collectionKinds[0], append(integers[:500:500], "text"))
}

func TestDelete_ReleasesMemory(t *testing.T) {
	testenv.SkipUnderRace(t)
	members := heaptest.Members(testenv.Choose(40_000, 100_000))
	removed, kept := members[:len(members)-1000], members[len(members)-1000:]
	kinds := append([]collectionKind{{
		name:   "keys",
		add:    func(db *keyspace.DB, _, m string, _ int) error { return db.Str(m).SetEx(value32, time.Hour) },
		remove: func(db *keyspace.DB, _, m string, _ int) error { db.Key(m).Delete(); return nil },
	}, {
		name:   "heap keys",
		add:    func(db *keyspace.DB, _, m string, _ int) error { return db.Str(m).Set(strings.Repeat("v", 300)) },
		remove: func(db *keyspace.DB, _, m string, _ int) error { db.Key(m).Delete(); return nil },
	}}, collectionKinds...)
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			build := func(added, removed []string) int64 {
				db := openDB(t, keyspace.Options{Seed: 1})
				empty := db.Stats().Bytes
				_, held := heaptest.Measure(func() bool {
					forEachMember(t, added, func(member string, i int) error { return kind.add(db, "k", member, i) })
					forEachMember(t, removed, func(member string, i int) error { return kind.remove(db, "k", member, i) })
					return true
				})
				reported := db.Stats().Bytes - empty
				assert.InDelta(t, held, reported, 8<<10)
				return reported
			}
			assert.LessOrEqual(t, build(members, removed), 2*build(kept, nil))
		})
	}
}

func TestNew_AllocatesLittleMemory(t *testing.T) {
	keys := generateKeys(20_000)
	for _, used := range [][]string{nil, keys} {
		db, held := heaptest.Measure(func() *keyspace.DB {
			db := openDB(t, keyspace.Options{})
			forEachMember(t, used, func(key string, _ int) error { return db.Str(key).Set(value32) })
			db.Delete(used...)
			return db
		})
		t.Logf("%d B after %d keys", held, len(used))
		assert.Less(t, held, int64(64<<10))
		assert.Zero(t, db.Len())
	}
}

func TestStrSet_OverwritesKeepMemoryConstant(t *testing.T) {
	testenv.SkipUnderRace(t)
	db, text := openDB(t, keyspace.Options{}), strings.Repeat("v", 2000)
	for round := range 1000 {
		for key := range 100 {
			require.NoError(t, db.Str(strconv.Itoa(key)).Set(text[:(round*37+key*101)%len(text)]))
		}
		require.Less(t, db.Stats().Bytes, int64(64<<10+100*len(text)))
	}
}

func TestDB_PointOperationsDoNotAllocate(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	buf, long := make([]byte, 0, 4096), strings.Repeat("v", 2000)
	for _, n := range []int{5, 100, 5000} {
		db := openDB(t, keyspace.Options{MaxBytes: 64 << 20})
		members := heaptest.Members(n)
		for _, kind := range collectionKinds {
			forEachMember(t, members, func(member string, i int) error { return kind.add(db, kind.name, member, i) })
		}
		m, score := members[0], 0.1
		for name, call := range map[string]func() error{
			"SetEx":     func() error { return db.Str("s").SetEx(value32, time.Hour) },
			"Set long":  func() error { return db.Str("long").Set(long) },
			"Get":       func() (err error) { _, _, err = db.Str("s").AppendValue(buf); return err },
			"Get long":  func() (err error) { _, _, err = db.Str("long").AppendValue(buf); return err },
			"IncrBy":    func() error { return getError(db.Str("n").IncrBy(1)) },
			"hash Set":  func() error { return getError(db.Hash("hash").Set(m, "2")) },
			"hash Get":  func() (err error) { _, _, err = db.Hash("hash").AppendValue(buf, m); return err },
			"set Add":   func() error { return getError(db.Set("set").Add(m)) },
			"set Has":   func() error { return getError(db.Set("set").Has(m)) },
			"list Set":  func() error { return db.List("list").Set(2, m) },
			"list Get":  func() (err error) { _, _, err = db.List("list").AppendValue(buf, 2); return err },
			"zset Add":  func() error { score += 1e-9; return getError(db.ZSet("zset").Add(m, score)) },
			"SetEach":   func() error { return db.SetEach("a", "1", "b", "2") },
			"Copy":      func() error { return getError(db.Key("s").Copy("t", object.Always)) },
			"zset Rank": func() (err error) { _, _, err = db.ZSet("zset").Rank(m); return err },
		} {
			allocs := testenv.CountAllocs(200, func() {
				if err := call(); err != nil {
					t.Fatal(err)
				}
			})
			assert.Zero(t, allocs, fmt.Sprintf("%s among %d", name, n))
		}
	}
}

func TestGetEach_CopiesALargeValueOnceForDuplicateNames(t *testing.T) {
	db, large := openDB(t, keyspace.Options{}), strings.Repeat("v", 100_000)
	require.NoError(t, db.Str("k").Set(large))
	require.NoError(t, getError(db.Hash("h").Set("k", large)))
	for name, getEach := range map[string]func(...string) ([]object.Optional[string], error){
		"MGET": db.GetEach, "HMGET": db.Hash("h").GetEach,
	} {
		values, held := heaptest.Measure(func() []object.Optional[string] {
			values, err := getEach(slices.Repeat([]string{"k"}, 1000)...)
			require.NoError(t, err)
			return values
		})
		assert.Equal(t, object.Some(large), values[999], name)
		assert.Less(t, held, int64(2*len(large)), name)
	}
}
