package rdb_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/resp"
)

const redis812, valkey92 = "REDIS0017", "VALKEY081"

// buildFile is encodeFile with another header.
func buildFile(header string, records ...string) []byte {
	file := encodeFile(records...)
	copy(file, header)
	return file
}

// buildPayload returns a payload with no checksum for the record of the key "k".
func buildPayload(record string, version byte) []byte {
	return []byte(record[:1] + record[len(encodeKey(0)):] + string([]byte{version, 0}) + encodeUint64(0))
}

func encodeLength(n uint64) string { return "\x81" + string(binary.BigEndian.AppendUint64(nil, n)) }

var (
	templateRecord = "\xf2\x07\x02" + encodeString("z") + encodeString("aa")
	// bitNine is a Roaring bitmap of one array container.
	bitNine     = encodeString(encodeUint64(1) + "\x00\x00\x00\x00" + "\x3a\x30\x00\x00\x01\x00\x00\x00" + "\x00\x00\x00\x00\x10\x00\x00\x00\x09\x00")
	pathHash    = encodeKey(23, "\x02", encodeString(""), "\x01", encodeString("f"), encodeString("v"), encodeString("/a"), "\x00")
	newerValues = map[string]string{
		encodeKey(29, "\x00", encodeListpack("z aa"), encodeListpack("0 7 x")):                    `"aa"="x"@0 "z"="7"@0`,
		encodeKey(29, "\x01\x02", encodeString("z"), encodeString("aa"), encodeListpack("5 7 x")): `"aa"="x"@0 "z"="7"@0`,
		encodeKey(31, "\x00", encodeListpack("9 10"), encodeString("a"), "\xc0\x07"):              `"10"="7"@0 "9"="a"@0`,
		templateRecord + encodeKey(30, encodeListpack("7 1 2")):                                   `"aa"="2"@0 "z"="1"@0`,
		templateRecord + "\xfe\x01" + encodeKey(32, "\x07", encodeString(""), "\x01v"):            `"aa"="v"@0 "z"=""@0`,
		encodeKey(33, "\x03", bitNine):                                                            `"\x00@\x00"`,
		encodeKey(33, "\x00", encodeString(encodeUint64(0))):                                      `: ""`,
	}
)

func TestLoad_ReadsTemplatesAndBitmaps(t *testing.T) {
	for record, expected := range newerValues {
		for _, thresholds := range []object.Thresholds{{}, object.NeverCompact} {
			for _, header := range []string{"REDIS0015", "REDIS0016", redis812} {
				db := mustLoad(t, buildFile(header, record), rdb.LoadOptions{Keyspace: keyspace.Options{Thresholds: thresholds}})
				assert.Contains(t, dumpContents(t, db), expected)
			}
		}
		for _, header := range []string{"REDIS0014", valkey92} {
			_, _, err := loadFromBytes(t, buildFile(header, record), rdb.LoadOptions{})
			require.ErrorIs(t, err, rdb.ErrCorrupt, "%s %q", header, record)
		}
		if !strings.HasPrefix(record, templateRecord) {
			value := must(rdb.Restore(buildPayload(record, 17), nil, epoch))
			assert.Contains(t, expected, describeValue(value, epoch))
		}
	}
}

func TestLoad_RefusesMalformedTemplatesAndBitmaps(t *testing.T) {
	for expected, records := range map[string][]string{
		"has no fields":         {"\xf2\x01\x00", encodeKey(29, "\x00", encodeListpack(""), encodeListpack("0"))},
		`the field "z" after`:   {"\xf2\x01\x02" + encodeString("aa") + encodeString("z"), encodeKey(31, "\x00", encodeListpack("z z"), encodeString("1"), encodeString("2"))},
		"repeated or negative":  {templateRecord + templateRecord, "\xf2" + encodeLength(1<<63) + "\x01\x01a"},
		"undefined template":    {encodeKey(32, "\x07"), templateRecord + encodeKey(30, encodeListpack("-7 1 2"))},
		"for a template of 2":   {templateRecord + encodeKey(30, encodeListpack("7 1")), encodeKey(29, "\x00", encodeListpack("z aa"), encodeListpack("0 1 2 3"))},
		"do not start with the": {templateRecord + encodeKey(30, encodeListpack("")), templateRecord + encodeKey(30, encodeListpack("x 1 2"))},
		"unknown format 2":      {encodeKey(31, "\x02")},
		"of 1 bytes has bit 9":  {encodeKey(33, "\x01", bitNine)},
		"has a size of":         {encodeKey(33, encodeLength(1<<60), bitNine)},
		"unknown type 37":       {encodeKey(37)},
	} {
		for _, record := range records {
			_, _, err := loadFromBytes(t, buildFile(redis812, record), rdb.LoadOptions{SkipUnsupported: true})
			require.ErrorIs(t, err, rdb.ErrCorrupt, "%q", record)
			require.ErrorContains(t, err, expected)
		}
	}
}

func TestLoad_PinsBlessedKeys(t *testing.T) {
	expired := "\xfc" + encodeUint64(1) + "\xf1\x00\x01x\x01v"
	db := mustLoad(t, buildFile(redis812, expired, "\x00\x01a\x01v", "\xfc"+encodeUint64(1<<50)+"\xf9\x05\xf1\x00\x01b\x01v", "\x00\x01c\x01v"), rdb.LoadOptions{})
	assert.Equal(t, 3, db.Len())
	assert.Equal(t, []string{"b"}, db.Keys(keyspace.KeyFilter{Marks: keyspace.Pinned}))
}

func TestSave_BlessesPinnedKeysInVersion17(t *testing.T) {
	db := must(keyspace.New(newOptionsAt(epoch)))
	mustSucceed(db.Str("k").SetEx("v", time.Hour))
	db.Key("k").Pin()
	deadline := "\xfc" + encodeUint64(uint64(epoch.Add(time.Hour).UnixMilli()))
	assert.Contains(t, string(saveToBytes(t, db, rdb.Version17)), deadline+"\xf1\x00\x01k")
	assert.Regexp(t, "^REDIS0011", string(saveToBytes(t, db, 0)))
	assert.Contains(t, string(saveToBytes(t, db, 0)), deadline+"\x00\x01k")
}

func TestLoad_NamesUnsupportedValues(t *testing.T) {
	for _, c := range []struct {
		header, record, expected string
		version                  byte
	}{
		{valkey92, pathHash, "pathhash", 81},
		{redis812, encodeKey(33, encodeLength(object.MaxLen+1), bitNine), "a Roaring bitmap of 536870913 bytes", 17},
	} {
		file := buildFile(c.header, c.record, "\x00\x01a\x01v")
		_, _, err := loadFromBytes(t, file, rdb.LoadOptions{SkipModules: true})
		require.ErrorIs(t, err, rdb.ErrUnsupported)
		require.Regexp(t, `key "k".*`+c.expected+`.*set SkipUnsupported`, err.Error())

		db, report, err := loadFromBytes(t, file, rdb.LoadOptions{SkipUnsupported: true})
		require.NoError(t, err)
		assert.Equal(t, rdb.Skipped{UnsupportedKeys: 1}, report.Skipped)
		assert.Equal(t, []string{"a"}, db.Keys(keyspace.KeyFilter{}))

		_, report, err = loadFromBytes(t, file, rdb.LoadOptions{Database: object.Some(1)})
		require.NoError(t, err)
		assert.Equal(t, rdb.Skipped{OtherDatabases: 2}, report.Skipped)

		_, err = rdb.Restore(buildPayload(c.record, c.version), nil, epoch)
		require.ErrorIs(t, err, rdb.ErrUnsupported)
		require.ErrorContains(t, err, c.expected)
	}
	_, _, err := loadFromBytes(t, buildFile(valkey92, "\xf2*2\r\n$4\r\nINCR\r\n$1\r\nk\r\n"), rdb.LoadOptions{SkipUnsupported: true})
	require.ErrorIs(t, err, rdb.ErrUnsupported)
	require.ErrorContains(t, err, `command "INCR"`)
	_, _, err = loadFromBytes(t, buildFile(redis812, encodeKey(36)), rdb.LoadOptions{SkipUnsupported: true})
	require.ErrorIs(t, err, rdb.ErrUnsupported)
	require.ErrorContains(t, err, "GCRA")
}

func TestLoad_AllocatesNoBitmapThatItDrops(t *testing.T) {
	record, limited := encodeKey(33, encodeLength(object.MaxLen), bitNine), keyspace.Options{MaxBytes: 1 << 20}
	assert.Less(t, testenv.MeasureAllocatedBytes(func() {
		_, _, err := loadFromBytes(t, buildFile(redis812, record), rdb.LoadOptions{Keyspace: limited})
		require.ErrorIs(t, err, keyspace.ErrFull)

		_, report, err := loadFromBytes(t, buildFile(redis812, record, "\xfc"+encodeUint64(1)+record), rdb.LoadOptions{Keyspace: limited, SkipOverflow: true})
		require.NoError(t, err)
		assert.Equal(t, []int{1, 1, 0}, []int{report.Skipped.Overflow, report.ExpiredKeys, report.Keys})
	}), int64(3<<20))
}

func TestLoad_BoundsExpansion(t *testing.T) {
	const maxExpansion = 1 << 20
	bitmaps, hashes := "", "\xf2\x00\x01"+encodeString(strings.Repeat("f", 16_000))
	for _, key := range generateNames("k", 600) {
		bitmaps, hashes = bitmaps+"\x21"+encodeString(key)+encodeLength(32<<10)+bitNine, hashes+"\x20"+encodeString(key)+"\x00\x00"
	}
	zeros := compressZstd(buildFile(valkey92, encodeKey(0, encodeLength(10<<20), string(make([]byte, 10<<20)))))
	for name, file := range map[string][]byte{"bitmaps": buildFile(redis812, bitmaps), "templates": buildFile(redis812, hashes), "Zstandard": zeros} {
		_, _, err := loadFromBytes(t, file, rdb.LoadOptions{MaxExpansion: maxExpansion})
		require.ErrorIs(t, err, rdb.ErrExpansion, name)
		require.ErrorContains(t, err, "raise MaxExpansion")
		mustLoad(t, file, rdb.LoadOptions{})
	}
	_, _, err := loadFromBytes(t, encodeFile(), rdb.LoadOptions{MaxExpansion: -1})
	require.ErrorIs(t, err, object.ErrArgument)
}

func TestLoad_TrustsNoCountOfATemplate(t *testing.T) {
	for _, record := range []string{"\xf2\x00" + hugeLength, encodeKey(31, "\x01", hugeLength), encodeKey(33, "\x01\x80\x1f\xff\xff\xff")} {
		assert.Less(t, testenv.MeasureAllocatedBytes(func() {
			_, _, err := loadFromBytes(t, []byte(redis812+record), rdb.LoadOptions{})
			require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		}), int64(3<<20), "%q", record)
	}
}

func TestDump_WritesTheBacklengthOfItsVersion(t *testing.T) {
	s := object.NewStream(nil)
	for _, size := range []int{16_377, 16_378, 16_379, 2_097_146} {
		must(s.Add(epoch, "f", strings.Repeat("v", size)))
	}
	for version, backlengths := range map[rdb.Version][]string{
		rdb.Version14: {"v\x7f\xfe", "v\x7f\xff", "v\x01\x80\x80", "v\x7f\xff\xff"},
		rdb.Version17: {"v\x7f\xfe", "v\x00\xff\xff", "v\x01\x80\x80", "v\x00\xff\xff\xff"},
	} {
		payload := must(rdb.Dump(s, epoch, version))
		for _, backlength := range backlengths {
			assert.True(t, bytes.Contains(payload, []byte("vvv"+backlength)), "version %d, %q", version, backlength)
		}
		assert.True(t, describeValue(s, epoch) == describeValue(must(rdb.Restore(payload, nil, epoch)), epoch), "version %d", version)
	}
}

// replayCommands returns the databases that a dump's commands make, by number.
func replayCommands(t *testing.T, commands []redistest.Exchange, options keyspace.Options) map[int]*keyspace.DB {
	dbs := map[int]*keyspace.DB{0: must(keyspace.New(options)), 1: must(keyspace.New(options)), 2: must(keyspace.New(options)), 3: must(keyspace.New(options))}
	conn := redistest.NewConn(must(resp.NewServer(dbs[0], dbs[1], dbs[2], dbs[3]).Dial(t.Context(), "", "")))
	defer conn.Close()
	for _, command := range commands {
		if command.Args[0] != "CONFIG" { // which chooses only layouts
			reply, err := conn.Do(command.Args...)
			command.Check(t, "", reply, err)
		}
	}
	return dbs
}

// The times at which a server ran the commands are not recorded.
var commandTimes = regexp.MustCompile(`((?:consumer|pending \S+) "\w*") 1\d{12}( 1\d{12})?`)

func TestLoad_MatchesTheCommandsOfNewerDumps(t *testing.T) {
	testenv.SkipUnderRace(t)
	const directory = "../../shared/rdb/newer/"
	if _, err := os.Stat(directory); err != nil {
		t.Skip("the dumps are not at " + directory)
	}
	refusals := map[string]struct {
		message string
		skipped rdb.Skipped
	}{
		"valkey-9.2-path-hash": {"pathhash; set SkipUnsupported", rdb.Skipped{UnsupportedKeys: 1, OtherDatabases: 1}},
	}
	for _, transcript := range redistest.ReadTranscripts(t, directory) {
		name, _, _ := strings.Cut(transcript.Name, "/")
		t.Run(name, func(t *testing.T) {
			file := must(os.ReadFile(directory + name + ".rdb"))
			options := rdb.LoadOptions{Keyspace: newOptionsAt(epoch), Database: object.Some(0)}
			if refusal, isRefused := refusals[name]; isRefused {
				_, _, err := loadFromBytes(t, file, options)
				require.ErrorContains(t, err, refusal.message)
				options.SkipModules, options.SkipUnsupported = true, true
				_, report, err := loadFromBytes(t, file, options)
				require.NoError(t, err)
				require.Equal(t, refusal.skipped, report.Skipped)
				return
			}
			for number, expected := range replayCommands(t, transcript.Exchanges, options.Keyspace) {
				options.Database = object.Some(number)
				actual := mustLoad(t, file, options)
				require.Equal(t, summarize(t, expected), summarize(t, actual), "database "+strconv.Itoa(number))
				checkUsable(t, actual)
			}
		})
	}
}

func summarize(t *testing.T, db *keyspace.DB) []string {
	pinned := slices.Sorted(db.All(keyspace.KeyFilter{Marks: keyspace.Pinned}))
	return append(strings.Split(commandTimes.ReplaceAllString(roundRedisVariances(dumpContents(t, db)), "$1"), "\n"), pinned...)
}

func FuzzLoadNewer(f *testing.F) {
	for record := range newerValues {
		f.Add([]byte("\xf1"+record), false)
	}
	f.Add([]byte(pathHash), true)
	f.Add([]byte("\xf2*1\r\n$4\r\nPING\r\n"), true)
	f.Fuzz(func(t *testing.T, body []byte, isValkey bool) {
		header := redis812
		if isValkey {
			header = valkey92
		}
		loadAndUse(t, buildFile(header, string(body)), object.Thresholds{})
	})
}
