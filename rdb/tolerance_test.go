package rdb_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

var emptyCollections = []string{
	encodeKey(1, "\x00"), encodeKey(2, "\x00"), encodeKey(3, "\x00"), encodeKey(4, "\x00"), encodeKey(5, "\x00"), encodeKey(9, encodeString("\x00\xff")),
	encodeKey(10, emptyZiplist), encodeKey(11, encodeString("\x02\x00\x00\x00\x00\x00\x00\x00")), encodeKey(12, emptyZiplist), encodeKey(13, emptyZiplist),
	encodeKey(14, "\x00"), encodeKey(14, "\x01", emptyZiplist), encodeKey(16, encodeListpack("")), encodeKey(17, encodeListpack("")), encodeKey(18, "\x00"),
	encodeKey(18, "\x01\x02", encodeListpack("")), encodeKey(20, encodeListpack("")), encodeKey(22, "\x00"), encodeKey(23, encodeListpack("")), encodeKey(24, encodeUint64(1), "\x00"),
	encodeKey(25, encodeUint64(1), encodeListpack("")), encodeKey(28, "\x00\x00"),
}

var emptyZiplist = encodeString("\x0b\x00\x00\x00\x0a\x00\x00\x00\x00\x00\xff")

func TestLoad_SkipsAnEmptyCollection(t *testing.T) {
	for _, record := range emptyCollections {
		for _, thresholds := range []object.Thresholds{{}, object.NeverCompact} {
			file := encodeFile(record, "\x00"+encodeString("empty string")+encodeString(""))
			db, report, err := loadFromBytes(t, file, rdb.LoadOptions{Keyspace: keyspace.Options{Thresholds: thresholds}})
			require.NoError(t, err, "%q", record)
			assert.Equal(t, []string{"empty string"}, db.Keys(keyspace.KeyFilter{}), "%q", record)
			assert.Equal(t, rdb.Report{Version: 14, Bytes: int64(len(file)), Keys: 1, EmptyKeys: 1}, report, "%q", record)
		}
	}
}

func TestRestore_RefusesAnEmptyCollection(t *testing.T) {
	for _, record := range emptyCollections {
		payload := record[:1] + record[len(encodeKey(0)):] + "\x0e\x00" + encodeUint64(0)
		_, err := rdb.Restore([]byte(payload), nil, epoch)
		require.ErrorIs(t, err, rdb.ErrCorrupt, "%q", record)
		require.ErrorContains(t, err, "an empty")
	}
}

func TestLoad_SkipsPaddingAfterTheChecksum(t *testing.T) {
	db := newSampleDB(rdb.Version11)
	snapshot, endMark := saveToBytes(t, db, 0), strings.Repeat("0f", 20)
	for _, padding := range []string{"\n", "\r\n", " \t", strings.Repeat("\x00", 300<<10), endMark + "\n"} {
		file := slices.Concat(snapshot, []byte(padding))
		loaded, report, err := loadFromBytes(t, file, rdb.LoadOptions{})
		require.NoError(t, err, "%.9q", padding)
		assert.Equal(t, dumpContents(t, db), dumpContents(t, loaded))
		assert.EqualValues(t, len(file), report.Bytes)
		_, _, err = rdb.Load(t.Context(), iotest.OneByteReader(bytes.NewReader(file)), rdb.LoadOptions{})
		require.NoError(t, err)

		_, _, err = loadFromBytes(t, slices.Concat(file, snapshot), rdb.LoadOptions{})
		require.ErrorContains(t, err, "more bytes follow")
		file[len(snapshot)-1] ^= 1
		_, _, err = loadFromBytes(t, file, rdb.LoadOptions{})
		require.ErrorIs(t, err, rdb.ErrChecksum)
	}
}

func TestLoad_SkipsRedisEnterpriseOpcodes(t *testing.T) {
	db := mustLoad(t, encodeFile("\x79\x7f\xff", "\xfc"+encodeUint64(1_800_000_000_000), "\x6b\x80\x00\x01\x00\x00", encodeKey(0, "\x01v")), rdb.LoadOptions{})
	assert.Contains(t, dumpContents(t, db), `until 1799999999999: "v"`)
}

func TestLoad_NamesAnAppendOnlyFileWithTimestamps(t *testing.T) {
	const tail = "#TS:1800000000\r\n*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n"
	_, _, err := loadFromBytes(t, append(saveToBytes(t, newSampleDB(rdb.Version11), 0), tail...), rdb.LoadOptions{})
	require.ErrorIs(t, err, rdb.ErrNotRDB)
	require.ErrorContains(t, err, "append-only file")
}
