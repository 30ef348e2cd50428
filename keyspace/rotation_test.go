package keyspace_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/compress/compresstest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

type cappedWrite func(db *keyspace.DB, key string, maxLen int, value string) error

func newTrimmedAdd(newTrim func(maxLen int) stream.Trim) cappedWrite {
	return func(db *keyspace.DB, key string, maxLen int, value string) error {
		return getError(db.Stream(key).AddWith(stream.AddOptions{Trim: newTrim(maxLen)}, "f", value))
	}
}

var cappedWrites = map[string]cappedWrite{
	"PushCapped": func(db *keyspace.DB, key string, maxLen int, value string) error {
		return getError(db.List(key).PushCapped(object.Front, maxLen, value))
	},
	"AddWith":        newTrimmedAdd(stream.MaxLen),
	"AddWith Approx": newTrimmedAdd(func(maxLen int) stream.Trim { return stream.MaxLen(maxLen).Approx() }),
	"Ring": func(db *keyspace.DB, key string, maxLen int, value string) error {
		return getError(db.Array(key).Ring(uint64(maxLen), value))
	},
}

func openRotationDB(t *testing.T, compressDepth int) *keyspace.DB {
	return openDB(t, keyspace.Options{
		MaxBytes: smallLimit, Evict: keyspace.EvictNone, Now: func() time.Time { return time.UnixMilli(1_700_000_000_000) },
		Thresholds: object.Thresholds{ListCompressDepth: compressDepth, StreamCompressDepth: compressDepth},
	})
}

func TestCappedWrites_RotateInAFullKeyspace(t *testing.T) {
	testenv.SkipUnderRace(t)
	for name, write := range cappedWrites {
		for _, c := range []struct{ keyCount, maxLen, compressDepth int }{{1, 5, -1}, {1, 60, -1}, {1, 500, -1}, {3, 400, -1}, {1, 500, 0}} {
			db := openRotationDB(t, c.compressDepth)
			writeValue := func(i int) error {
				return write(db, strconv.Itoa(i%c.keyCount), c.maxLen, formatJob(i)+strings.Repeat("x", i%7))
			}
			for i := range c.keyCount * c.maxLen {
				require.NoError(t, writeValue(i))
			}
			fillToLimit(t, db)
			for i := range c.keyCount * (c.maxLen + 100) {
				require.NoError(t, writeValue(i+1), "%s %+v, write %d", name, c, i)
				require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimitCeiling), "%s %+v", name, c)
			}
			require.ErrorIs(t, write(db, "0", c.maxLen, strings.Repeat("x", 40_000)), keyspace.ErrFull, "%s %+v", name, c)
			require.NoError(t, db.Validate())
		}
	}
}

func TestCappedWrites_RotateInAKeyspaceThatTheyFill(t *testing.T) {
	testenv.SkipUnderRace(t)
	const maxLen = 10
	for name, write := range cappedWrites {
		db, writeCount := openRotationDB(t, -1), 0
		for write(db, strconv.Itoa(writeCount/maxLen), maxLen, formatJob(writeCount)) == nil {
			writeCount++
		}
		for round := range 40 { // more entries than a stream's block takes
			for key := range writeCount / maxLen {
				require.NoError(t, write(db, strconv.Itoa(key), maxLen, formatJob(round)), name)
			}
			require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimitCeiling), name)
		}
		require.NoError(t, db.Validate())
	}
}

func TestCappedWrites_GrowOnlyUpToTheLimit(t *testing.T) {
	for name, write := range cappedWrites {
		db, value := openRotationDB(t, -1), strings.Repeat("x", 500)
		var err error
		for err == nil {
			err = write(db, "k", 10_000, value)
			require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimit*101/100), name)
		}
		require.ErrorIs(t, err, keyspace.ErrFull, name)
	}
}

func TestCappedWrites_StopAtTheHeadroomIfValuesCompressWorse(t *testing.T) {
	testenv.SkipUnderRace(t)
	const maxLen = 1000
	for _, name := range []string{"PushCapped", "AddWith"} {
		db, write, source := openRotationDB(t, 0), cappedWrites[name], compresstest.NewSource()
		for range maxLen {
			require.NoError(t, write(db, "k", maxLen, strings.Repeat("x", 100)))
		}
		fillToLimit(t, db)
		var err error
		for i := 0; i < maxLen && err == nil; i++ {
			err = write(db, "k", maxLen, source.NewRandomBytes())
		}
		require.ErrorIs(t, err, keyspace.ErrFull, name)
		require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimitCeiling+smallLimit/100), name)
	}
}

func TestAddWith_GetsNoCreditForEntriesThatOnlyAckedKeeps(t *testing.T) {
	db, value := openRotationDB(t, -1), strings.Repeat("x", 500)
	group := db.Stream("k").Group("g")
	require.NoError(t, getError(group.Create(stream.Start{})))
	write := newTrimmedAdd(func(maxLen int) stream.Trim { return stream.MaxLen(maxLen).Refs(stream.OnlyAcked) })
	for write(db, "k", 10, value) == nil {
		require.NoError(t, getError(group.Read("reader", stream.ReadOptions{})))
		require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimit*101/100))
	}
	require.ErrorIs(t, write(db, "k", 10, value), keyspace.ErrFull)
}

func TestAddWith_StopsAtTheHeadroomIfTrimmedEntriesSharedTheirNames(t *testing.T) {
	const maxLen, keyCount = 10, 50
	db, text := openRotationDB(t, 0), strings.Repeat("x", 200)
	addEntry := func(i int, name, value string) error {
		return getError(db.Stream(strconv.Itoa(i%keyCount)).AddWith(stream.AddOptions{Trim: stream.MaxLen(maxLen)}, name, value))
	}
	for i := range keyCount * maxLen {
		require.NoError(t, addEntry(i, text, "v"))
	}
	fillToLimit(t, db)
	var err error
	for i := 0; i < keyCount*maxLen && err == nil; i++ {
		err = addEntry(i, "f", text)
	}
	require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimitCeiling+smallLimit/100))
	require.ErrorIs(t, err, keyspace.ErrFull)
}

func TestCappedWrites_StopAtTheHeadroomIfTextReplacesIntegers(t *testing.T) {
	testenv.SkipUnderRace(t)
	const maxLen, keyCount = 20, 200
	for _, name := range []string{"PushCapped", "AddWith"} {
		db, write := openRotationDB(t, -1), cappedWrites[name]
		for i := range keyCount * maxLen {
			require.NoError(t, write(db, strconv.Itoa(i%keyCount), maxLen, "100000000000000000"), name)
		}
		fillToLimit(t, db)
		var err error
		for i := 0; i < keyCount*maxLen && err == nil; i++ {
			err = write(db, strconv.Itoa(i%keyCount), maxLen, "text of equal size")
		}
		require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimitCeiling+smallLimit/100), name)
		require.ErrorIs(t, err, keyspace.ErrFull, name)
	}
}
