package keyspace_test

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

var profileNames = []string{"first_name", "last_name", "email_address", "country", "created_at", "follower_count"}

func newProfile(id int) (fields []string) {
	for i, name := range profileNames {
		fields = append(fields, name, strconv.Itoa(id*i))
	}
	return fields
}

func storeFields(db *keyspace.DB, key string, fields []string) error {
	return getError(db.Hash(key).SetEach(fields...))
}

func countTemplateUsers(db *keyspace.DB) (count int) {
	for key := range db.All(keyspace.KeyFilter{}) {
		if usage, _ := db.Key(key).Memory(); usage.Layout == object.LayoutTemplate {
			count++
		}
	}
	return count
}

func TestHashTemplates_FollowTheirThreshold(t *testing.T) {
	testenv.SkipUnderRace(t)
	const hashCount = 5000
	usedBytes := map[int]int64{}
	for _, maxFields := range []int{-1, len(profileNames) - 1, len(profileNames)} {
		db := openDB(t, keyspace.Options{MaxBytes: 2 << 20, Thresholds: object.Thresholds{TemplateFields: maxFields}})
		emptyBytes := db.Stats().Bytes
		for id := range hashCount {
			require.NoError(t, storeFields(db, strconv.Itoa(id), newProfile(id)))
		}
		if usedBytes[maxFields] = db.Stats().Bytes; maxFields < len(profileNames) {
			require.Zero(t, countTemplateUsers(db))
		} else {
			require.Greater(t, countTemplateUsers(db), hashCount*95/100)
		}
		for id := range hashCount {
			require.True(t, db.Key(strconv.Itoa(id)).Delete())
		}
		require.Less(t, db.Stats().Bytes, emptyBytes+4<<10)
	}
	require.Less(t, usedBytes[len(profileNames)], usedBytes[-1]/2)
}

func TestHashTemplates_ApplyToHashesThatGrowFieldByField(t *testing.T) {
	const hashCount = 5000
	db := openDB(t, keyspace.Options{MaxBytes: 2 << 20})
	for id := range hashCount {
		for _, name := range profileNames {
			require.NoError(t, getError(db.Hash(strconv.Itoa(id)).Set(name, "1")))
		}
	}
	require.Greater(t, countTemplateUsers(db), hashCount*90/100)
}

// A table that is loaded column by column grows every record in turn.
func TestHashSet_KeepsTemplatesAndLeavesFewGapsAsAllHashesGrow(t *testing.T) {
	const hashCount = 4000
	db := openDB(t, keyspace.Options{MaxBytes: 4 << 20, Seed: 1})
	emptyBytes := db.Stats().Bytes
	for _, name := range profileNames {
		for id := range hashCount {
			require.NoError(t, getError(db.Hash(strconv.Itoa(id)).Set(name, "a value of some length")))
		}
	}
	require.Equal(t, hashCount, countTemplateUsers(db))
	stats := db.Stats()
	require.Less(t, stats.Bytes-emptyBytes, stats.Types[object.TypeHash].Bytes*120/100)
	require.NoError(t, db.Validate())
}

func TestHashTemplates_ChangeNoResult(t *testing.T) {
	testenv.SkipUnderRace(t)
	random := rand.New(rand.NewPCG(1, 2))
	now := time.Now()
	options := keyspace.Options{MaxBytes: 2 << 20, Now: func() time.Time { return now }}
	db := openDB(t, options)
	options.Thresholds.TemplateFields = -1
	plain := openDB(t, options)
	const keyCount = 400
	for range 20000 {
		key, other := strconv.Itoa(random.IntN(keyCount)), strconv.Itoa(random.IntN(keyCount))
		name, action := profileNames[random.IntN(len(profileNames))], random.IntN(16)
		for _, db := range []*keyspace.DB{db, plain} {
			switch action {
			case 0:
				db.Key(key).Delete()
			case 1:
				_, _ = db.Hash(key).Remove(name)
			case 2:
				_, _ = db.Hash(key).Set(name, other)
			case 3:
				db.Key(key).Expire(time.Hour)
			case 4:
				_ = db.Key(key).Rename(other)
			case 5:
				require.NoError(t, db.Str(key).Set("text"))
			case 6:
				_, _ = db.Hash(key).Expire(object.After(time.Hour), object.Always, name)
			case 7, 8, 9:
				db.Key(key).Delete()
				require.NoError(t, storeFields(db, key, newProfile(action)))
			default:
				_, _ = db.Hash(key).IncrBy(name, 100)
			}
		}
		expected, _ := plain.Hash(key).GetAll()
		actual, _ := db.Hash(key).GetAll()
		require.Equal(t, expected, actual)
		expectedOrder, _ := plain.Hash(key).Fields()
		actualOrder, _ := db.Hash(key).Fields()
		require.Equal(t, expectedOrder, actualOrder)
	}
	require.Positive(t, countTemplateUsers(db))
	require.NoError(t, db.Validate())
}

func TestHashRemove_NeverGrowsAFullKeyspace(t *testing.T) {
	testenv.SkipUnderRace(t)
	db := openDB(t, keyspace.Options{MaxBytes: 256 << 10})
	hashCount := 0
	for storeFields(db, strconv.Itoa(hashCount), newProfile(hashCount)) == nil {
		hashCount++
	}
	var file bytes.Buffer
	_, err := rdb.Save(t.Context(), &file, db, rdb.SaveOptions{})
	require.NoError(t, err)
	loaded, _, err := rdb.Load(t.Context(), &file, rdb.LoadOptions{Keyspace: keyspace.Options{MaxBytes: db.MaxBytes(), Seed: 1}})
	require.NoError(t, err)
	require.Equal(t, hashCount, loaded.Len())
	require.LessOrEqual(t, loaded.Stats().Bytes, db.MaxBytes()*103/100)
	require.NoError(t, loaded.Validate())

	random := rand.New(rand.NewPCG(1, 2))
	hashBytes := db.Stats().Types[object.TypeHash].Bytes
	for range 3 * hashCount {
		require.NoError(t, getError(db.Hash(strconv.Itoa(random.IntN(hashCount))).Remove(profileNames[random.IntN(len(profileNames))])))
	}
	require.Less(t, db.Stats().Types[object.TypeHash].Bytes, hashBytes)
}

func TestLoader_SharesNamesBetweenHashesThatLackDifferentFields(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, nameCount := range testenv.Choose([]int{10}, []int{10, 24}) {
		random := rand.New(rand.NewPCG(1, 2))
		var names, fields []string
		for i := range nameCount {
			names = append(names, "field_name_"+strconv.Itoa(i))
			fields = append(fields, names[i], "12345")
		}
		options := keyspace.Options{MaxBytes: testenv.Choose[int64](1<<20, 2<<20), Seed: 1}
		db := openDB(t, options)
		for id := 0; storeFields(db, strconv.Itoa(id), fields) == nil; id++ {
			for _, i := range random.Perm(nameCount)[:nameCount/3] {
				require.NoError(t, getError(db.Hash(strconv.Itoa(id)).Remove(names[i])))
			}
		}
		var file bytes.Buffer
		_, err := rdb.Save(t.Context(), &file, db, rdb.SaveOptions{})
		require.NoError(t, err)
		loaded, _, err := rdb.Load(t.Context(), &file, rdb.LoadOptions{Keyspace: options})
		require.NoError(t, err)
		require.Equal(t, db.Len(), loaded.Len())
		require.LessOrEqual(t, loaded.Stats().Bytes, options.MaxBytes*103/100, "%d names", nameCount)
		require.NoError(t, loaded.Validate())
	}
}

// Writers replace the only users of a template, so that its number is soon another's.
func TestHashGetAll_NeverReadsAnotherTemplate(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: 2 << 20})
	const keyCount = 200
	writeAll := func(generation int) {
		suffix := strconv.Itoa(generation)
		fields := []string{"a long field name " + suffix, suffix, "another long name " + suffix, suffix}
		for id := range keyCount {
			db.Key(strconv.Itoa(id)).Delete()
			assert.NoError(t, storeFields(db, strconv.Itoa(id), fields))
		}
	}
	var isDone atomic.Bool
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for id := 0; !isDone.Load(); id++ {
				fields, _ := db.Hash(strconv.Itoa(id % keyCount)).GetAll()
				for name, value := range fields {
					if name[len("a long field name "):] != value {
						t.Errorf("names and values of different hashes: %v", fields)
						return
					}
				}
			}
		})
	}
	for generation := range 200 {
		writeAll(generation)
	}
	isDone.Store(true)
	readers.Wait()
	require.Positive(t, countTemplateUsers(db))
}
