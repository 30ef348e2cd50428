package rdb_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// encodeFile returns a file of these records, whose checksum is turned off.
func encodeFile(records ...string) []byte {
	return []byte("REDIS0014" + strings.Join(records, "") + "\xff\x00\x00\x00\x00\x00\x00\x00\x00")
}

// encodeString encodes a string of under 16 KiB.
func encodeString(text string) string {
	return string([]byte{0x40 | byte(len(text)>>8), byte(len(text))}) + text
}

func encodeStrings(texts []string) string {
	var all strings.Builder
	for _, text := range texts {
		all.WriteString(encodeString(text))
	}
	return all.String()
}

func encodeListpack(elements string) string {
	var p listpack.Pack
	p.Append(strings.Fields(elements)...)
	return encodeString(string(p.Bytes()))
}

func encodeUint64(n uint64) string { return string(binary.LittleEndian.AppendUint64(nil, n)) }

func encodeScore(f float64) string { return encodeUint64(math.Float64bits(f)) }

// encodeKey is the record of the key "k".
func encodeKey(kind byte, value ...string) string {
	return string([]byte{kind}) + "\x01k" + strings.Join(value, "")
}

var (
	rawID      = "\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x05"
	hugeLength = "\x81\x7f\xff\xff\xff\xff\xff\xff\xff"
)

// encodeStream is a stream of the oldest kind, with one node based at 1-5 and the last ID 2-0.
func encodeStream(node, length string, groups ...string) string {
	return encodeKey(15, "\x01", encodeString(rawID), encodeListpack(node), length, "\x02\x00", string(rune(len(groups))), strings.Join(groups, ""))
}

const oneEntry = "1 0 1 f 0  2 0 0 v 4"

func TestLoad_ReadsLayoutsThatOnlyServersWrite(t *testing.T) {
	const later = 1_800_000_000_000
	for name, c := range map[string]struct{ record, expected string }{
		"LZF":             {encodeKey(0, "\xc3\x08\x10\x01ab\xe0\x02\x01\x20\x02"), `"ababababababaaba"`},
		"scores as text":  {encodeKey(3, "\x03\x01a\xfe\x01b\xff\x01c\x031.5"), `"b"=-Inf "c"=1.5 "a"=+Inf`},
		"packed scores":   {encodeKey(17, encodeListpack("a -inf b 2 c 2.5")), `"a"=-Inf "b"=2 "c"=2.5`},
		"zipmap":          {encodeKey(9, encodeString("\x01\x01f\x01\x02v..\xff")), `"f"="v"@0`},
		"ziplist":         {encodeKey(10, encodeString("\x15\x00\x00\x00\x0f\x00\x00\x00\x03\x00\x00\x01a\x03\xfd\x02\xf0\xfe\xff\xff\xff")), `["a" "12" "-2"]`},
		"intset":          {encodeKey(11, encodeString("\x02\x00\x00\x00\x02\x00\x00\x00\xff\xff\x07\x00")), `["-1" "7"]`},
		"plain node":      {encodeKey(18, "\x03\x02", encodeListpack(""), "\x01\x01a\x02", encodeListpack("b")), `["a" "b"]`},
		"early timed":     {encodeKey(22, "\x02\x81\x00\x00\x01\xa3\x18\x5c\x50\x00\x01f\x01v\x00\x01g\x01w"), `"f"="v"@1800000000000 "g"="w"@0`},
		"early pack":      {encodeKey(23, encodeListpack("f v 1800000000000 g w 0")), `"f"="v"@1800000000000 "g"="w"@0`},
		"stale hint":      {encodeKey(25, encodeUint64(5), encodeListpack("e u 5 f v 1800000000000")), `"f"="v"@1800000000000`},
		"array tags":      {encodeKey(28, "\x04\x00\x00\x01", encodeUint64(math.MaxUint64), "\x01\x02", encodeScore(100), "\x02\x02", encodeScore(-0.25), "\x09\x03\x02hi"), `cursor 0 0="-1" 1="100.0" 2="-0.25" 9="hi"`},
		"Grisu2":          {encodeKey(28, "\x02\x00\x00\x02", encodeScore(0.01270298), "\x01\x02", encodeScore(1<<63)), `cursor 0 0="0.012702979999999999" 1="9223372036854776000.0"`},
		"negative delta":  {encodeStream("2 1 1 f 0  2 0 0 v 4  3 0 1 gone 4  0 1 -5 1 g w 6", "\x02"), `1-5=["f" "v"] 2-0=["g" "w"] last 2-0`},
		"hints and notes": {"\xfa\x01a\x01b\xf4\x01\x02\x03\xfc" + encodeUint64(later) + "\xf8\x05\xf9\x07" + encodeKey(0, "\x01v"), `until 1799999999999: "v"`},
		"seconds":         {"\xfd" + encodeUint64(later / 1000)[:4] + encodeKey(0, "\x01v"), `until 1799999999999: "v"`},
	} {
		db, _, err := loadFromBytes(t, encodeFile(c.record), rdb.LoadOptions{})
		require.NoError(t, err, name)
		assert.Contains(t, dumpContents(t, db), c.expected, name)
	}
}

func TestLoad_RejectsSemanticallyInvalidData(t *testing.T) {
	group := "\x01g\x01\x05"
	pending := "\x01" + rawID + encodeUint64(1) + "\x01"
	for expected, records := range map[string][]string{
		"unknown type 99": {encodeKey(99)},
		"unknown type 8":  {encodeKey(8)},
		"duplicate key":   {encodeKey(0, "\x01v") + encodeKey(2, "\x01\x01a")},
		"1 duplicates": {
			encodeKey(2, "\x02\x017\xc0\x07"), encodeKey(4, "\x02\x01f\x01v\x01f\x01w"), encodeKey(5, "\x02\x01a", encodeScore(1), "\x01a", encodeScore(2)),
			encodeKey(16, encodeListpack("f v f w")), encodeKey(17, encodeListpack("a 1 a 2")), encodeKey(20, encodeListpack("a a")), encodeKey(25, encodeUint64(1), encodeListpack("f v 1 f w 0")),
			encodeKey(2, "\x47\xd1", encodeStrings(generateNames("m", 2000)), encodeString("m1999")), encodeKey(4, "\x43\xe9", encodeStrings(generateNames("f", 2000)), encodeString("f40"), encodeString("v")),
			encodeKey(17, encodeListpack(strings.Join(generateNames("", 400), " ")+" 0 999")),
		},
		"not a number":         {encodeKey(5, "\x01\x01a", encodeScore(math.NaN())), encodeKey(3, "\x01\x01a\xfd"), encodeKey(17, encodeListpack("a nan")), encodeKey(17, encodeListpack("a b"))},
		"do not make groups":   {encodeKey(16, encodeListpack("f")), encodeKey(17, encodeListpack("a")), encodeKey(25, encodeUint64(1), encodeListpack("f v"))},
		"deadline":             {encodeKey(25, encodeUint64(1), encodeListpack("f v x")), encodeKey(25, encodeUint64(1), encodeListpack("f v -5"))},
		"corrupt listpack":     {encodeKey(20, encodeString("")), encodeKey(18, "\x01\x02", encodeString(strings.Repeat("x", 600))), encodeKey(20, encodeString("\x0a\x00\x00\x00\x02\x00\x81a\x02\xff"))},
		"corrupt intset":       {encodeKey(11, encodeString("")), encodeKey(11, encodeString("\x02\x00\x00\x00\x02\x00\x00\x00\x07\x00\x07\x00"))},
		"ziplist":              {encodeKey(10, encodeString("")), encodeKey(10, encodeString("\x0e\x00\x00\x00\x0a\x00\x00\x00\x02\x00\x00\x01a\xff")), encodeKey(10, encodeString("\x0e\x00\x00\x00\x0a\x00\x00\x00\x01\x00\x01\x01a\xff"))},
		"zipmap":               {encodeKey(9, encodeString("\x02\x01f\x01\x00v\xff")), encodeKey(9, encodeString("\x01\x01f\x09\x00v\xff"))},
		"do not make a string": {encodeKey(0, "\xc3\x02\x02\x00a"), encodeKey(0, "\xc3\x02\x03\x20\x00"), encodeKey(0, "\xc3\x02\x80\x10\x00\x00\x00\x00a")},
		"no length starts":     {encodeKey(0, "\x82"), encodeKey(1, "\xc0")},
		"512 MiB":              {encodeKey(0, hugeLength), encodeKey(0, "\x80\x20\x00\x00\x01")},
		"unknown kind 3":       {encodeKey(18, "\x01\x03\x01a")},
		"out of order":         {encodeKey(28, "\x02\x00\x01\x00\x01a\x01\x00\x01b"), encodeKey(28, "\x01\x00\x81"+encodeUint64(math.MaxUint64), "\x00\x01a")},
		"unknown tag":          {encodeKey(28, "\x01\x02"), encodeKey(28, "\x01\x00\x00\x04")},
		"holds the number":     {encodeKey(28, "\x01\x00\x00\x02", encodeScore(math.Inf(1)))},

		"1 live and 0 deleted entries, but declares": {encodeStream("2 0 1 f 0  2 0 0 v 4", "\x01"), encodeStream("1 1 1 f 0  2 0 0 v 4", "\x01")},

		"4 elements, but declares 5":     {encodeStream("1 0 1 f 0  2 0 0 v 5", "\x01")},
		"too few elements":               {encodeStream("1 0 9 f 0", "\x01"), encodeStream("1 0 1 f 0  0 0 0 9 g w 6", "\x01")},
		"unknown flags 0x6":              {encodeStream("1 0 1 f 0  6 0 0 v 4", "\x01")},
		"entries declares a length of 2": {encodeStream(oneEntry, "\x02")},
		"starts at 1-5 declares":         {encodeKey(19, "\x01", encodeString(rawID), encodeListpack(oneEntry), "\x01\x02\x00\x01\x06\x00\x00\x01\x00")},
		"follows 1-5":                    {encodeStream("2 0 1 f 0  2 0 0 v 4  2 0 0 v 4", "\x02")},
		"below the last entry":           {encodeStream("1 0 1 f 0  2 7 0 v 4", "\x01")},
		"an ID of 1 bytes":               {encodeKey(15, "\x01\x01x")},
		"two groups":                     {encodeStream(oneEntry, "\x01", group+"\x00\x00", group+"\x00\x00")},
		"neither owned":                  {encodeStream(oneEntry, "\x01", group+pending+"\x00")},
		"not pending":                    {encodeStream(oneEntry, "\x01", group+"\x00\x01\x01c"+encodeUint64(1)+"\x01"+rawID)},
	} {
		for i, record := range records {
			db, _, err := loadFromBytes(t, encodeFile(record), rdb.LoadOptions{})
			require.ErrorIs(t, err, rdb.ErrCorrupt, "%s, %d", expected, i)
			require.ErrorContains(t, err, expected, i)
			assert.Nil(t, db)
			if !strings.HasPrefix(expected, "unknown type") {
				require.ErrorContains(t, err, `key "k"`)
			}
		}
	}
}

func TestLoad_NamesADuplicateKey(t *testing.T) {
	records := []string{"\xfb\x53\x89\x00"} // 5,001 keys follow
	for _, key := range append(generateNames("key", 5000), "key4000") {
		records = append(records, "\x00"+encodeString(key)+encodeString("v"))
	}
	_, _, err := loadFromBytes(t, encodeFile(records...), rdb.LoadOptions{})
	require.ErrorIs(t, err, rdb.ErrCorrupt)
	require.ErrorContains(t, err, `key "key4000": corrupt data: duplicate key`)
}

func TestLoad_ReportsALateFieldDeadlineAsErrFieldDeadline(t *testing.T) {
	valkeyFile := func(deadline object.Instant) []byte {
		file := encodeFile(encodeKey(22, "\x01\x01f\x01v", encodeUint64(uint64(deadline))))
		copy(file, "VALKEY080")
		return file
	}
	assert.Equal(t, 1, mustLoad(t, valkeyFile(object.MaxFieldDeadline), rdb.LoadOptions{}).Len())

	_, _, err := loadFromBytes(t, valkeyFile(object.MaxFieldDeadline+1), rdb.LoadOptions{})
	require.ErrorIs(t, err, rdb.ErrFieldDeadline)
	require.NotErrorIs(t, err, rdb.ErrCorrupt)
	require.ErrorContains(t, err, `key "k": a hash's field expires after the year 4199`)
}

func TestLoad_ReportsTheOffsetOfEveryTruncation(t *testing.T) {
	testenv.SkipUnderRace(t)
	file := saveToBytes(t, newSampleDB(rdb.Version14), 0)
	for size := len("REDIS"); size < len(file); size++ {
		var err error
		for _, err = range rdb.NewReader(bytes.NewReader(file[:size]), rdb.ReadOptions{}).All(t.Context()) {
			continue
		}
		require.ErrorIs(t, err, io.ErrUnexpectedEOF, size)
		require.ErrorIs(t, err, rdb.ErrCorrupt)
		located, _ := errors.AsType[*rdb.Error](err)
		require.EqualValues(t, size, located.Offset)
	}
}

func TestLoad_DetectsEveryChangedByte(t *testing.T) {
	testenv.SkipUnderRace(t)
	file := saveToBytes(t, newSampleDB(rdb.Version14), 0)
	for i := range file {
		damaged := bytes.Clone(file)
		damaged[i] ^= 1 << (i % 8)
		db, _, err := loadFromBytes(t, damaged, rdb.LoadOptions{})
		require.Error(t, err, i)
		require.Nil(t, db)
	}
}

func TestLoad_DoesNotAllocateDeclaredLengths(t *testing.T) {
	var members, keys string
	for _, member := range generateNames("m", 3000) {
		members, keys = members+encodeString(member), keys+"\x00"+encodeString(member)+"\x01v"
	}
	records := []string{encodeKey(0, "\x80\x1f\xff\xff\xff"), encodeKey(2, hugeLength, members), "\xfb" + hugeLength + hugeLength + keys + "\x00", encodeKey(24, encodeUint64(1), hugeLength)}
	for _, kind := range []byte{1, 2, 3, 4, 5, 14, 15, 18, 22, 28} {
		records = append(records, encodeKey(kind, hugeLength))
	}
	for _, record := range records {
		file := []byte("REDIS0014" + record)
		assert.Less(t, testenv.MeasureAllocatedBytes(func() {
			_, _, err := loadFromBytes(t, file, rdb.LoadOptions{})
			require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		}), int64(3<<20), "%.20q", record)
	}
}

func TestLoad_NamesOtherFileFormats(t *testing.T) {
	file := saveToBytes(t, newSampleDB(rdb.Version9), 0)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(w.Write(file))
	mustSucceed(w.Close())
	const commands = "*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n"
	for input, expected := range map[string]string{
		"":                          "it is empty",
		zipped.String():             "gzip",
		"\xfd7zXZ\x00\x00\x04":      "xz",
		"\x28\xb5\x2f\xfd":          "zstd",
		commands:                    "append-only file",
		string(file) + commands:     "append-only file",
		"file appendonly.aof.1":     "manifest",
		"\xff\xfeR\x00E\x00D\x00":   "saved as text",
		"\xef\xbb\xbf" + "REDIS001": "saved as text",
		`{"key": "value"}`:          `starts with "{\"key\": \""`,
		"REDIS+011\xff":             "starts with",
	} {
		_, _, err := loadFromBytes(t, []byte(input), rdb.LoadOptions{})
		require.ErrorIs(t, err, rdb.ErrNotRDB, expected)
		require.ErrorContains(t, err, expected)
	}
	for _, header := range []string{"REDIS0000", "REDIS0018", "VALKEY082"} {
		_, _, err := loadFromBytes(t, []byte(header+"\xff"), rdb.LoadOptions{})
		require.ErrorIs(t, err, rdb.ErrVersion)
	}
	_, _, err := loadFromBytes(t, append(bytes.Clone(file), file...), rdb.LoadOptions{})
	require.ErrorContains(t, err, "more bytes follow")
	mustLoad(t, append(bytes.Clone(file), strings.Repeat("0f", 20)...), rdb.LoadOptions{}) // as sent to a replica
	_, _, err = rdb.LoadFile(t.Context(), t.TempDir(), rdb.LoadOptions{})
	require.ErrorContains(t, err, "it is a directory")
	_, _, err = rdb.LoadFile(t.Context(), filepath.Join(t.TempDir(), "absent"), rdb.LoadOptions{})
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestLoad_SkipsNothingByDefault(t *testing.T) {
	const (
		plain        = "\x00\x01a\x01v"
		items        = "\x01\x05\x02\x05\x03....\x04........\x05\x01s\x00"
		jsonModuleID = "\x81\x45\xe2\x52\x38\xdf\x91\x2c\x00"
	)
	for name, c := range map[string]struct {
		record  string
		cause   error
		message string
		options rdb.LoadOptions
		skipped rdb.Skipped
	}{
		"database": {"\xfe\x03" + encodeKey(7, jsonModuleID, items), rdb.ErrDatabases, "(0 and 3); set Database", rdb.LoadOptions{Database: object.Some(0)}, rdb.Skipped{OtherDatabases: 1}},
		"type":     {encodeKey(7, jsonModuleID, items), rdb.ErrModule, `"ReJSON-RL"); set SkipModules`, rdb.LoadOptions{SkipModules: true}, rdb.Skipped{ModuleKeys: 1}},
		"state":    {"\xf7" + jsonModuleID + items, rdb.ErrModule, "set SkipModules", rdb.LoadOptions{SkipModules: true}, rdb.Skipped{ModuleData: 1}},
		"metadata": {"\xf3\x01\x01\x00\x00\x00" + items, rdb.ErrModule, "set SkipModules", rdb.LoadOptions{SkipModules: true}, rdb.Skipped{ModuleData: 1}},
		"function": {"\xf5\x03lua", rdb.ErrFunctions, "set SkipFunctions", rdb.LoadOptions{SkipFunctions: true}, rdb.Skipped{Functions: 1}},
	} {
		file := encodeFile(plain, c.record)
		_, _, err := loadFromBytes(t, file, rdb.LoadOptions{})
		require.ErrorIs(t, err, c.cause, name)
		require.ErrorContains(t, err, c.message)
		db, report, err := loadFromBytes(t, file, c.options)
		require.NoError(t, err, name)
		assert.Equal(t, c.skipped, report.Skipped, name)
		assert.Equal(t, []string{"a"}, db.Keys(keyspace.KeyFilter{}), name)
	}
	assert.Equal(t, 1, mustLoad(t, encodeFile("\xfe\x00\xfe\x05", plain), rdb.LoadOptions{}).Len(), "one database, whatever its number")
}

func TestLoad_StopsOnCancellationOrAReadError(t *testing.T) {
	file := saveToBytes(t, newStringsDB(20_000), 0)
	ctx, cancel := context.WithCancel(t.Context())
	_, report, err := rdb.Load(ctx, bytes.NewReader(file), rdb.LoadOptions{Progress: func(p rdb.Progress) {
		if p.Keys > 0 {
			cancel()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.Less(t, report.Keys, 10_000)

	broken := errors.New("the disk is on fire")
	_, _, err = rdb.Load(t.Context(), io.MultiReader(bytes.NewReader(file[:1000]), iotest.ErrReader(broken)), rdb.LoadOptions{})
	require.ErrorIs(t, err, broken)
	require.NotErrorIs(t, err, rdb.ErrCorrupt)
}

// What each of these holds is checked against Redis in module compat.
func TestLoad_ReadsPublicFiles(t *testing.T) {
	const directory = "../../shared/rdb"
	if _, err := os.Stat(directory); err != nil {
		t.Skip("the public files are not at " + directory)
	}
	special := map[string]error{"function.rdb": rdb.ErrFunctions, "multiple_databases.rdb": rdb.ErrDatabases, "redis_40_with_module.rdb": rdb.ErrModule}
	for _, path := range append(must(filepath.Glob(directory+"/loads/*.rdb")), must(filepath.Glob(directory+"/special/*.rdb"))...) {
		file := must(os.ReadFile(path))
		_, _, err := loadFromBytes(t, file, rdb.LoadOptions{})
		require.ErrorIs(t, err, special[filepath.Base(path)], path)
		db := mustLoad(t, file, rdb.LoadOptions{Database: object.Some(0), SkipModules: true, SkipFunctions: true})
		checkUsable(t, db)
	}
}
