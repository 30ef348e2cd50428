package keyspace_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/typetest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestKey_SupportsEveryType(t *testing.T) {
	typetest.ForEachSample(t, func(t *testing.T, valueType object.Type, newSample func(*object.Factory) object.Value) {
		now := time.UnixMilli(1000)
		options := keyspace.Options{Now: func() time.Time { return now }}
		loader, err := keyspace.NewLoader(options)
		require.NoError(t, err)
		require.NoError(t, loader.Add("loaded", newSample(loader.Factory()), object.NoDeadline))
		db, _, err := loader.Finish()
		require.NoError(t, err)
		require.NoError(t, getError(db.Key("adopted").Adopt(newSample(db.Factory()), object.Never(), object.Always)))
		require.NoError(t, getError(db.Key("adopted").Copy("copied", object.Always)))
		require.NoError(t, db.Key("copied").Rename("renamed"))
		expected := dumpKeyState(keyspace.Item{Value: newSample(db.Factory())}, now)
		actual := map[string]string{}
		require.NoError(t, db.Snapshot(t.Context(), func(s *keyspace.Snapshot) error {
			return s.Each(t.Context(), func(item keyspace.Item) error {
				actual[string([]byte(item.Key))] = dumpKeyState(keyspace.Item{Value: item.Value}, now)
				return nil
			})
		}))
		require.Equal(t, map[string]string{"loaded": expected, "adopted": expected, "renamed": expected}, actual)
		require.EqualValues(t, 3, db.Stats().Types[valueType].Keys)
		for key := range actual {
			usage, _ := db.Key(key).Memory()
			require.Positive(t, usage.Bytes)
			require.True(t, db.Key(key).Expire(time.Hour))
			require.Equal(t, valueType, db.Key(key).Type())
		}
		require.NoError(t, db.Validate())
		require.True(t, db.Key("loaded").Expire(0))
		require.EqualValues(t, 2, db.Stats().Types[valueType].Keys)
	})
}
