package rdb_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	dataload "github.com/minium/minium/internal/dataset/load"
	"github.com/minium/minium/internal/layouts"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// measureLayoutShare returns the fraction of db's keys that report layout.
func measureLayoutShare(db *keyspace.DB, layout object.Layout) float64 {
	keyCount := 0
	for key := range db.All(keyspace.KeyFilter{}) {
		if usage, _ := db.Key(key).Memory(); usage.Layout == layout {
			keyCount++
		}
	}
	return float64(keyCount) / float64(db.Len())
}

func TestLayouts_AreReportedUnlessOffAndSurviveSaving(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, example := range layouts.ListExamples() {
		t.Run(string(example.Layout)+"/"+example.Row.Name, func(t *testing.T) {
			scale := 0.005
			if example.Layout == object.LayoutTemplate { // each shard needs some dozens of keys
				scale = 0.02
			}
			on, off := newOptionsAt(epoch), newOptionsAt(epoch)
			off.Thresholds = layouts.Disable(off.Thresholds, example.Layout)
			onDB, offDB := must(dataload.NewKeyspace(on, example.Row.Writes(scale))), must(dataload.NewKeyspace(off, example.Row.Writes(scale)))
			expected := dumpContents(t, offDB)
			checkKeyspace := func(name string, db *keyspace.DB, isOn bool) {
				require.True(t, expected == dumpContents(t, db), "%s: the contents differ", name) // a diff would take minutes
				if isOn {
					// The first hashes are stored before their names are known to repeat.
					assert.Greater(t, measureLayoutShare(db, example.Layout), 0.8, name)
				} else {
					assert.Zero(t, measureLayoutShare(db, example.Layout), name)
				}
			}
			checkKeyspace("on", onDB, true)
			checkKeyspace("off", offDB, false)
			for name, file := range map[string][]byte{"saved on": saveToBytes(t, onDB, 0), "saved off": saveToBytes(t, offDB, 0)} {
				checkKeyspace(name+", loaded on", mustLoad(t, file, rdb.LoadOptions{Keyspace: on}), true)
				checkKeyspace(name+", loaded off", mustLoad(t, file, rdb.LoadOptions{Keyspace: off}), false)
			}
			for key := range offDB.All(keyspace.KeyFilter{}) {
				if encoding, _ := offDB.Key(key).Encoding(); encoding != object.EncodingHashtable { // whose order is unspecified
					require.True(t, dumpKey(offDB, key) == dumpKey(onDB, key), "the payloads of key %s differ", key)
				}
			}
		})
	}
}

func dumpKey(db *keyspace.DB, key string) (payload string) {
	must(db.Key(key).View(func(value object.Value) error {
		payload = string(must(rdb.Dump(value, epoch, rdb.Version12)))
		return nil
	}))
	return payload
}
