package rdb_test

import (
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// newVectorSetsDB returns the keyspace that testdata/vector-sets.rdb holds. It must not change.
func newVectorSetsDB(elementCount int) *keyspace.DB {
	db := newEmptyDB()
	for key, options := range map[string]object.VectorAddOptions{
		"int8": {M: 4}, "float32": {Quantization: object.QuantizationFloat32, Reduce: 2}, "binary": {Quantization: object.QuantizationBinary},
	} {
		for i := range elementCount {
			if options.Attribute = object.Some(""); key == "int8" && i%2 == 0 {
				options.Attribute = object.Some(`{"n":` + strconv.Itoa(i) + `}`)
			}
			must(db.VectorSet(key).AddWith(strconv.Itoa(i), []float32{float32(i%7 - 3), float32(i%5 - 2), float32(i) / 8}, options))
		}
	}
	return db
}

func TestLoad_ReadsVectorSetFixture(t *testing.T) {
	const path = "testdata/vector-sets.rdb"
	db := newVectorSetsDB(20)
	if _, err := os.Stat(path); err != nil && *addFixtures {
		require.NoError(t, os.WriteFile(path, saveToBytes(t, db, 0), 0o644))
	}
	loaded := mustLoad(t, must(os.ReadFile(path)), rdb.LoadOptions{})
	require.Equal(t, dumpContents(t, db), dumpContents(t, loaded))
	require.NoError(t, loaded.Validate())
	query := []float32{1, 2, 3}
	require.Equal(t, must(db.VectorSet("float32").Search(query, object.VectorSearch{})), must(loaded.VectorSet("float32").Search(query, object.VectorSearch{})))
}

func dumpVectorSet(db *keyspace.DB, key string) (payload []byte) {
	must(db.Key(key).View(func(value object.Value) (err error) {
		payload, err = rdb.Dump(value, epoch, rdb.Version14)
		return err
	}))
	return payload
}

func TestRestore_KeepsTheGraphOfAVectorSet(t *testing.T) {
	db := newVectorSetsDB(200)
	for key := range db.All(keyspace.KeyFilter{}) {
		payload := dumpVectorSet(db, key)
		require.Equal(t, payload, must(rdb.Dump(must(rdb.Restore(payload, nil, epoch)), epoch, rdb.Version14)))
	}
}

func TestLoad_ValidatesMutatedVectorSets(t *testing.T) {
	const headerSize, checksumSize = 9, 8
	file := saveToBytes(t, newVectorSetsDB(3), 0)
	clear(file[len(file)-checksumSize:]) // which turns the check off
	mustLoad(t, file, rdb.LoadOptions{})
	for offset := headerSize; offset < len(file)-checksumSize; offset++ {
		mutated := slices.Clone(file)
		mutated[offset] ^= 1 << (offset % 8)
		db, _, err := loadFromBytes(t, mutated, rdb.LoadOptions{})
		if err != nil {
			continue
		}
		for key := range db.All(keyspace.KeyFilter{Type: object.TypeVectorSet}) {
			set := db.VectorSet(key)
			must(set.Remove("0"))
			info := must(set.Info())
			must(set.Add("new", make([]float32, max(info.Dimensions, info.InputDimensions))))
		}
		require.NoError(t, db.Validate(), "offset %d", offset)
	}
}

func TestLoad_AcceptsVectorSetWithMaxMAndMinEF(t *testing.T) {
	db := newEmptyDB()
	for i := range 200 {
		must(db.VectorSet("k").AddWith(strconv.Itoa(i), []float32{float32(i), 50}, object.VectorAddOptions{M: object.MaxVectorM, EF: 1}))
	}
	loaded := mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{MaxExpansion: 1 << 20})
	require.Equal(t, dumpVectorSet(db, "k"), dumpVectorSet(loaded, "k"))
}
