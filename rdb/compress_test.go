package rdb_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/compress/compresstest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

func TestSaveAndLoad_WriteTheSameBytesAtEveryCompressDepth(t *testing.T) {
	var expectedFile []byte
	for _, depth := range []int{-1, 0, 3} {
		options := newOptionsAt(epoch)
		options.Seed, options.Thresholds = 1, object.Thresholds{ListCompressDepth: depth, StreamCompressDepth: depth}
		db, source := must(keyspace.New(options)), compresstest.NewSource()
		for range 5000 {
			must(db.List("log").PushBack(source.NewLogLine()))
			must(db.Stream("events").Add(source.NewEvent()...))
		}
		file := saveToBytes(t, db, 0)
		if expectedFile == nil {
			expectedFile = file
		}
		assert.True(t, bytes.Equal(expectedFile, file), "depth %d", depth)

		loaded := mustLoad(t, file, rdb.LoadOptions{Keyspace: options})
		require.NoError(t, loaded.Validate())
		assert.Equal(t, must(db.List("log").Range(0, -1)), must(loaded.List("log").Range(0, -1)))
		for _, key := range []string{"log", "events"} {
			usage, _ := db.Key(key).Memory()
			loadedUsage, _ := loaded.Key(key).Memory()
			assert.Equal(t, depth >= 0, loadedUsage.Layout == object.LayoutCompressed, "%s at depth %d", key, depth)
			assert.InEpsilon(t, usage.Bytes, loadedUsage.Bytes, 0.03, "%s at depth %d", key, depth)
		}
	}
}
