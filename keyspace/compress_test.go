package keyspace_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/compress/compresstest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// Each removal below decompresses a block. On every key, that would add far more than
// the tolerance of 1%.
func TestRemovals_KeepAFullKeyspaceOfCompressedValuesWithinMaxBytes(t *testing.T) {
	testenv.SkipUnderRace(t)
	const maxBytes, keyCount, length = 2 << 20, 25, 600
	source, element := compresstest.NewSource(), strings.Repeat("x", 100)
	pushElement := func(db *keyspace.DB, key string, _ int) error { return getError(db.List(key).PushBack(element)) }
	pushLogLine := func(db *keyspace.DB, key string, _ int) error {
		return getError(db.List(key).PushBack(source.NewLogLine()))
	}
	addEntry := func(db *keyspace.DB, key string, i int) error {
		return getError(db.Stream(key).AddWith(stream.AddOptions{ID: stream.InMillisecond(uint64(i + 1))}, "f", element))
	}
	for name, c := range map[string]struct {
		add, remove func(db *keyspace.DB, key string, i int) error
	}{
		"LPOP":  {pushLogLine, func(db *keyspace.DB, key string, _ int) error { return getError(db.List(key).PopN(object.Front, 30)) }},
		"LTRIM": {pushElement, func(db *keyspace.DB, key string, _ int) error { return getError(db.List(key).Trim(1, -30)) }},
		"LREM": {pushElement, func(db *keyspace.DB, key string, _ int) error {
			return getError(db.List(key).RemoveN(object.Front, 100, element))
		}},
		"XDEL": {addEntry, func(db *keyspace.DB, key string, round int) error {
			var ids []stream.ID
			for ms := round + 1; ms <= length; ms += 20 {
				ids = append(ids, stream.ID{Ms: uint64(ms)})
			}
			return getError(db.Stream(key).Remove(ids...))
		}},
		"XTRIM": {addEntry, func(db *keyspace.DB, key string, round int) error {
			return getError(db.Stream(key).Trim(stream.MaxLen(max(length-1-round*33, 0))))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			db := openDB(t, keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictNone})
			for i := range keyCount * length {
				require.NoError(t, c.add(db, strconv.Itoa(i/length), i%length))
			}
			usage, _ := db.Key("0").Memory()
			require.Equal(t, object.LayoutCompressed, usage.Layout)
			for round, fillerCount := 0, 0; round < 20; round++ {
				for db.Str("filler:"+strconv.Itoa(fillerCount)).Set(element) == nil { // takes what was freed
					fillerCount++
				}
				limit := max(db.Stats().Bytes, maxBytes) + maxBytes/100
				for key := range keyCount {
					require.NoError(t, c.remove(db, strconv.Itoa(key), round))
					require.LessOrEqual(t, db.Stats().Bytes, limit, "round %d", round)
				}
			}
			usage, _ = db.Key("0").Memory()
			assert.Zero(t, usage.Elements)
			require.NoError(t, db.Validate())
		})
	}
}
