package keyspace_test

import (
	"cmp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/inlineview"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// loadedKeyCount is enough for the Loader to queue records, and to use two goroutines.
const loadedKeyCount = 30_000

// makeLoadedPair returns mostly short keys and values, and some too long to be queued.
func makeLoadedPair(i int) (key, value string) {
	key, value = formatCacheKey(i), strings.Repeat("v", 40+i%50)
	switch i % 100 {
	case 1:
		key += strings.Repeat("k", 900+i%300)
	case 2:
		value = strings.Repeat("v", inline.MaxEmbstrSize+1)
	}
	return key, value
}

// loadMany adds the keys, each third with a deadline.
func loadMany(t *testing.T, loader *keyspace.Loader) {
	var inlineView inlineview.View
	for i := range loadedKeyCount {
		key, value := makeLoadedPair(i)
		deadline := object.NoDeadline
		if i%3 == 0 {
			deadline = loader.Now() + 5000
		}
		require.NoError(t, loader.Add(key, inlineView.Detach(inlineView.Open(loader.Factory(), inline.FormatString, []byte(value))), deadline))
		if i == 1000 || i == loadedKeyCount/2 {
			loader.Grow(loadedKeyCount)
		}
	}
}

func TestLoader_KeepsEveryKeyAndDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var expired atomic.Int64
		loader, err := keyspace.NewLoader(keyspace.Options{OnRemove: func(string, keyspace.Reason) { expired.Add(1) }})
		require.NoError(t, err)
		loadMany(t, loader)
		db, _, err := loader.Finish()
		require.NoError(t, err)
		require.NoError(t, db.Validate())
		for i := range loadedKeyCount {
			key, expected := makeLoadedPair(i)
			got, _, err := db.Str(key).Get()
			require.NoError(t, err)
			require.Equal(t, expected, got)
		}
		time.Sleep(time.Minute)
		assert.EqualValues(t, loadedKeyCount/3, expired.Load())
	})
}

func TestLoader_NamesADuplicateKey(t *testing.T) {
	for _, i := range []int{0, loadedKeyCount - 98, loadedKeyCount - 1} { // inline, on the heap, and queued
		loader, err := keyspace.NewLoader(keyspace.Options{})
		require.NoError(t, err)
		loadMany(t, loader)
		key, _ := makeLoadedPair(i)
		added := loader.Add(key, loader.Factory().New(object.TypeString), object.NoDeadline)
		_, _, finished := loader.Finish()
		var repeat *keyspace.KeyError
		require.ErrorAs(t, cmp.Or(added, finished), &repeat)
		require.ErrorIs(t, repeat, keyspace.ErrKeyExists)
		assert.Equal(t, key, repeat.Key)
	}
}
